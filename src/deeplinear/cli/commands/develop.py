"""`deeplinear develop`."""

import math
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from deeplinear.cli.options.groups import numbers
from deeplinear.cli.options.learner import LearnerOptions, TrainingOptions
from deeplinear.cli.options.output import OutputOptions, csv_product
from deeplinear.cli.options.source import SourceOptions
from deeplinear.cli.printing import semantics as sections
from deeplinear.cli.printing.console import cell_text, note, print_frame, print_json, say
from deeplinear.cli.printing.flags import call_flag
from deeplinear.cli.printing.results import print_header
from deeplinear.errors import InputError, NotApplicableError, TooLargeError, whole_number
from deeplinear.io.writing import write_csv

if TYPE_CHECKING:
    from deeplinear.core.run import Run

_KEPT_ILLUSIONS, _NAMES_IN_GROUP, _MATRICES = 1000, 4, 10
# Over all ages. More would take longer to write than the whole analysis does.
_PAIRS_IN_H5, _PAIRS_IN_CSV = 10_000_000, 500_000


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
    damage: Annotated[
        str | None,
        typer.Option(help="Also damage the network: which knowledge goes?", metavar="units|noise"),
    ] = None,
    amounts: Annotated[
        str | None,
        typer.Option(help="Shares of units to remove, or sizes of noise.", metavar="NUMBERS"),
    ] = None,
    show: sections.Show = 8,
) -> None:
    """In what order do items split, and when is each item, feature and category learned?"""
    from deeplinear import semantics

    show = whole_number("--show", show)
    if amounts is not None and damage is None:
        raise InputError("--amounts says how much damage. Also give --damage units or noise.")
    call_flag("kind", "--damage")
    run = sections.run_of(source, reader, learner, training)
    data = run.data.origin
    items = None if about is None else sections.names_in(about, data.item_names)
    tables: dict[str, Any] = {
        "learning_times": semantics.learning_times(run),
        "acquisition": semantics.acquisition(run),
    }
    if data.has_features or items is not None:
        found = semantics.illusions(run, item=items, top=_KEPT_ILLUSIONS)
        tables["illusions"] = found.drop(columns="terms")
    else:
        note(["Illusions are left out: they need features, and this table gives pairs of items."])
    if run.method == "theory" and run.settings["depth"] > 1 and run.data is data:
        shallow = semantics.deep_and_shallow(data, pi0=run.settings["pi0"])["shallow_half_time"]
        tables["learning_times"]["shallow_half_time"] = shallow
    tables |= sections.category_tables(run)
    if seeds is not None:
        tables["seeds"] = semantics.compare_seeds(run, seeds=seeds)
    lesions = None
    if damage is not None:
        lesions = semantics.damage(
            run, damage.strip().lower(), amounts=numbers("--amounts", amounts), seed=run.seed or 0
        )
        tables["damage"] = lesions.summary
        tables |= {"damaged_features": lesions.features, "damaged_items": lesions.items}
    products = {f"{name}.csv": csv_product(table.copy) for name, table in tables.items()}
    products = {"acquisition.csv": products["acquisition.csv"]} | products
    products["strengths_long.csv"] = lambda path: write_csv(semantics.long_table(run), path)
    try:
        tables |= {"splits": semantics.splits(run), "behaviour": semantics.compare_behaviour(run)}
        products |= _hidden_products(run, tables["splits"], output)
    except (NotApplicableError, TooLargeError) as error:
        note([f"Splits and hidden paths are left out. {error}"])
    if len(illusions := tables.get("illusions", ())):
        products[output.figure("illusion")] = sections.figure_product(
            lambda plot: plot.belief(semantics.belief(run, *_cell(run, illusions.iloc[0])))
        )
    if lesions is not None:
        products[output.figure("damage")] = sections.figure_product(lambda p: p.damage(lesions))
    if not output.as_json:
        print_header(run)
        _print(tables, show)
        if lesions is not None:
            sections.print_damage(lesions, show)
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


def _hidden_products(
    run: "Run", splits: Any, output: OutputOptions
) -> dict[str, Callable[[Path], Any]]:
    from deeplinear import semantics

    groups = [" | ".join("; ".join(group) for group in row) for row in splits["groups"]]
    pairs = max(math.comb(len(run.data.origin.item_names), 2), 1)

    def matrices(most_pairs: int) -> Any:
        return semantics.dissimilarities(run, epochs=_ages(run, most_pairs // pairs))

    def long_pairs(path: Path) -> None:
        write_csv(semantics.long_table(matrices(_PAIRS_IN_CSV)), path)

    products = {
        "splits.csv": csv_product(lambda: splits.assign(groups=groups)),
        "splits_long.csv": csv_product(lambda: semantics.long_table(splits)),
        output.figure("trajectories"): sections.figure_product(lambda plot: plot.trajectories(run)),
        "dissimilarities.h5": lambda path: semantics.save_dissimilarities(
            matrices(_PAIRS_IN_H5), path
        ),
    }
    if pairs <= _PAIRS_IN_CSV:
        products["dissimilarities_long.csv"] = long_pairs
    elif output.out or not output.as_json:
        note([f"The {pairs:,} pairs of items are too many for a CSV; see dissimilarities.h5."])
    return products


def _ages(run: "Run", affordable: int) -> list[int]:
    """The epochs of the saved dissimilarities. If there is room for few, none is the start."""
    from deeplinear.semantics.ages import chosen_epochs

    if affordable >= _MATRICES:
        return chosen_epochs(run, None, _MATRICES)
    count = max(affordable, 1)
    return chosen_epochs(run, None, count + 1)[-count:]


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
        headers = {"epoch": "Epoch", "mode": "Mode", "groups": "Groups"}
        print_frame("Order of splits", splits.assign(groups=groups), headers, most)
    learned = sections.whole_epochs(tables["acquisition"], "epoch")
    for kind in learned["kind"].unique():
        headers = {"name": kind.capitalize(), "epoch": "Half learned: epoch"}
        print_frame(f"First {kind}s learned", learned[learned["kind"] == kind], headers, most)
    if "illusions" in tables:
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
