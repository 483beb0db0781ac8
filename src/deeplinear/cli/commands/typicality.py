"""`deeplinear typicality`."""

from typing import Annotated, Any

import typer

from deeplinear.cli.options.bootstrap import BootstrapOptions
from deeplinear.cli.options.learner import LearnerOptions, TrainingOptions
from deeplinear.cli.options.output import OutputOptions, csv_product
from deeplinear.cli.options.source import SourceOptions
from deeplinear.cli.printing import semantics as sections
from deeplinear.cli.printing.console import cell_text, note, print_frame, print_json, say
from deeplinear.cli.printing.results import MOST_ROWS
from deeplinear.errors import InputError, whole_number

_NEAR_TIE = 0.05

Category = Annotated[
    str | None,
    typer.Argument(
        help="A label from --categories, a feature, or the members between commas.",
        show_default=False,
    ),
]


def typicality(
    source: sections.DataOrRun,
    learner: LearnerOptions,
    training: TrainingOptions,
    reader: SourceOptions,
    output: OutputOptions,
    resampling: BootstrapOptions,
    category: Category = None,
    against: Annotated[
        str | None, typer.Option(help="The contrast set; all other items by default.")
    ] = None,
    mode: Annotated[
        int | None, typer.Option(help="Use this mode; a category then only sets its sign.")
    ] = None,
    age: Annotated[
        int | None, typer.Option(help="Ask a learner at this epoch, not the table.")
    ] = None,
    show: sections.Show = MOST_ROWS,
) -> None:
    """Which items are typical of a category, and what is its prototype?"""
    from deeplinear import semantics

    show = whole_number("--show", show)
    if category is None and mode is None:
        raise InputError(
            "Name a category after DATA: a label from --categories, a feature, or its members "
            "between commas. For a table of one category, give --mode 1."
        )
    if against is not None and mode is not None:
        raise InputError("A mode has no contrast set. Give only one of --against and --mode.")
    seed = training.seed
    if resampling.bootstrap is not None:
        training = sections.without_seed(training)
    asks_learner = age is not None or sections.is_saved(source) or sections.given(learner, training)
    if asks_learner and resampling.bootstrap is not None:
        raise InputError(
            "--bootstrap resamples a table. Give one as DATA, without --age or a learner's flags."
        )
    run = sections.run_of(source, reader, learner, training) if asks_learner else None
    data = reader.read(source) if run is None else run.data.origin
    known = [*data.item_names, *(label for level in data.categories.values() for label in level)]
    known += data.output_names

    def named(text: str | None) -> Any:
        names = None if text is None else sections.names_in(text, known)
        return names[0] if names and len(names) == 1 else names

    keys: dict[str, Any]
    if mode is None:
        found = semantics.typicality(
            run or data, named(category), against=named(against), epoch=age
        )
        items, prototype = found.items.reset_index(), found.prototype.reset_index()
        if spread := resampling.resample(
            source,
            reader,
            data,
            modes=1,
            category=named(category),
            against=named(against),
            seed=seed,
        ):
            assert spread.category is not None
            items = spread.category[["item", "typicality", "member", "low", "high"]]
        keys = {"category": found.name, "strength": found.strength}
        keys["alignment"] = found.alignment.reset_index()
        summary = (
            f"{found.name}: {len(found.members)} members, strength {cell_text(found.strength)}. "
            f"Mode {found.alignment.round(9).idxmax()} holds the most of it: "
            f"{found.alignment.max():.0%}."
        )
        tables = {"Members": items[items["member"]], "Other items": items[~items["member"]]}
    else:
        along = semantics.mode_typicality(run or data, mode, members=named(category), epoch=age)
        items, prototype = along.items.reset_index(), along.prototype.reset_index()
        if spread := resampling.resample(
            source, reader, data, modes=mode, members=named(category), seed=seed
        ):
            items = spread.items[spread.items["mode"] == along.mode].drop(columns="mode")
        keys = {"mode": along.mode, "tied": along.tied, "strength": along.strength}
        summary = f"Mode {along.mode}: λ = {cell_text(along.strength)}."
        if along.tied:
            summary += " These modes tie, so each value is a length within the group, with no sign."
        if along.gap < _NEAR_TIE:
            note([f"Another λ is only {along.gap:.1%} away, so small changes can turn this mode."])
        tables = {"Items": items}
    if not output.as_json:
        say(summary)
        for title, table in tables.items():
            shown, headers = table.round(12), {"item": "Item", "typicality": "Typicality"}
            if spread:
                shown["interval"] = sections.between(shown, "low", "high", ".3g")
                headers["interval"] = f"95% interval over {spread.over}"
            print_frame(title, shown, headers, show)
        headers = {"feature": "Feature", "prototype": "Weight"}
        if data.has_features:
            print_frame("Prototype", prototype.round(12), headers, show)
    products = {"typicality.csv": items.copy}
    if data.has_features:
        products["prototype.csv"] = prototype.copy
    else:
        note(["The prototype is left out: it needs features, and this table gives pairs of items."])
    title = found.name if mode is None else f"Mode {along.mode}"
    figure = sections.figure_product(lambda plot: plot.typicality(items, title=title))
    written = {name: csv_product(table) for name, table in products.items()}
    files = output.write("", {**written, output.figure("typicality"): figure}, unasked=False)
    if output.as_json:
        print_json({**keys, "items": items, "prototype": prototype, "files": files})
