"""`deeplinear develop`."""

from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from deeplinear.cli.options.learner import LearnerOptions, TrainingOptions
from deeplinear.cli.options.output import OutputOptions, csv_product
from deeplinear.cli.options.source import SourceOptions
from deeplinear.cli.printing import semantics as sections
from deeplinear.cli.printing.console import cell_text, note, print_frame, print_json, say
from deeplinear.cli.printing.results import print_header
from deeplinear.errors import NotApplicableError, TooLargeError, whole_number

if TYPE_CHECKING:
    from deeplinear.core.run import Run

_KEPT_ILLUSIONS, _NAMES_IN_GROUP, _MATRICES = 1000, 4, 10


def develop(
    source: sections.DataOrRun,
    learner: LearnerOptions,
    training: TrainingOptions,
    reader: SourceOptions,
    output: OutputOptions,
    about: Annotated[
        str | None, typer.Option(help="List the illusions about these items only.", metavar="ITEMS")
    ] = None,
    seeds: Annotated[
        int | None,
        typer.Option(help="Also simulate so many seeds, and compare their similarities."),
    ] = None,
    show: sections.Show = 8,
) -> None:
    """In what order do items split, and when is each item, feature and category learned?"""
    from deeplinear import semantics

    show = whole_number("--show", show)
    run = sections.run_of(source, reader, learner, training)
    data = run.data.origin
    items = None if about is None else sections.names_in(about, data.item_names)
    illusions = semantics.illusions(run, item=items, top=_KEPT_ILLUSIONS).drop(columns="terms")
    tables: dict[str, Any] = {
        "learning_times": semantics.learning_times(run),
        "acquisition": semantics.acquisition(run),
        "illusions": illusions,
    }
    if run.method == "theory" and run.settings["depth"] > 1 and run.data is data:
        shallow = semantics.deep_and_shallow(data, pi0=run.settings["pi0"])["shallow_half_time"]
        tables["learning_times"]["shallow_half_time"] = shallow
    tables |= sections.category_tables(run)
    if seeds is not None:
        tables["seeds"] = semantics.compare_seeds(run, seeds=seeds)
    products = {f"{name}.csv": csv_product(table.copy) for name, table in tables.items()}
    products = {"acquisition.csv": products["acquisition.csv"]} | products
    try:
        tables |= {"splits": semantics.splits(run), "behaviour": semantics.compare_behaviour(run)}
        products |= _hidden_products(run, tables["splits"], output)
    except (NotApplicableError, TooLargeError) as error:
        note([f"Splits and hidden paths are left out. {error}"])
    if len(illusions):
        products[output.figure("illusion")] = _figure(
            lambda plot: plot.belief(semantics.belief(run, *_cell(run, illusions.iloc[0])))
        )
    if not output.as_json:
        print_header(run)
        _print(tables, show)
    files = output.write(f"develop-{data.name}", products)
    if output.as_json:
        if "behaviour" in tables:
            tables["behaviour"] = tables["behaviour"].to_dict()
        print_json({"method": run.method, "settings": run.settings, **tables, "files": files})


def _cell(run: "Run", illusion: Any) -> tuple[int, int]:
    """The row and column of an illusion. Of those with its names, the one that has its peak."""
    from deeplinear.semantics.naming import places

    data, outputs = run.data.origin, run.outputs(illusion["epoch"])
    rows = places(data.item_names, illusion["item"], "item")
    columns = places(data.output_names, illusion["feature"], "feature")
    truths = data.targets
    return min(
        product(rows, columns),
        key=lambda cell: (
            abs(outputs[cell] - illusion["peak"]) + abs(truths[cell] - illusion["target"])
        ),
    )


def _figure(draw: Callable[[Any], Any]) -> Callable[[Path], Any]:
    def write(path: Path) -> None:
        from deeplinear import plot

        plot.save(draw(plot), path)

    return write


def _hidden_products(
    run: "Run", splits: Any, output: OutputOptions
) -> dict[str, Callable[[Path], Any]]:
    from deeplinear import semantics
    from deeplinear.semantics.ages import chosen_epochs

    def matrices(path: Path) -> None:
        epochs = chosen_epochs(run, None, _MATRICES)
        semantics.save_dissimilarities(semantics.dissimilarities(run, epochs=epochs), path)

    groups = [" | ".join("; ".join(group) for group in row) for row in splits["groups"]]
    return {
        "splits.csv": csv_product(lambda: splits.assign(groups=groups)),
        output.figure("trajectories"): _figure(lambda plot: plot.trajectories(run)),
        "dissimilarities.h5": matrices,
    }


def _print(tables: dict[str, Any], most: int) -> None:
    headers = {"mode": "Mode", "half_time": "Half learned: u", "width": "10–90%"}
    headers["sharpness"] = "Sharpness"
    if "shallow_half_time" in tables["learning_times"]:
        headers["shallow_half_time"] = "Half learned if shallow"
    print_frame("Learning times", tables["learning_times"], headers, most)
    if "splits" in tables:
        splits = sections.whole_epochs(tables["splits"], "epoch")
        groups = [
            "  ↔  ".join(map(_group, row[:_NAMES_IN_GROUP])) + _more(row)
            for row in splits["groups"]
        ]
        headers = {"epoch": "Epoch", "groups": "Groups"}
        print_frame("Order of splits", splits.assign(groups=groups), headers, most)
    learned = sections.whole_epochs(tables["acquisition"], "epoch")
    for kind in ("item", "feature"):
        headers = {"name": kind.capitalize(), "epoch": "Half learned: epoch"}
        print_frame(f"First {kind}s learned", learned[learned["kind"] == kind], headers, most)
    sections.print_illusions(tables["illusions"], most)
    if "categories" in tables:
        sections.print_categories(tables["categories"], tables["levels"], most)
    if "behaviour" in tables:
        correlation = cell_text(tables["behaviour"]["correlation"])
        say(f"\nCorrelation of hidden and output distances at the end: {correlation}.")
    if "seeds" in tables:
        medians = tables["seeds"].median()
        say(
            f"Median relative difference between seeds: {medians['activity']:.2g} in hidden "
            f"activity, {medians['hidden_similarity']:.2g} in hidden similarity."
        )


def _group(names: list[str]) -> str:
    return ", ".join(names[:_NAMES_IN_GROUP]) + _more(names)


def _more(listed: list[Any]) -> str:
    return f" (+{len(listed) - _NAMES_IN_GROUP})" if len(listed) > _NAMES_IN_GROUP else ""
