"""`deeplinear induce`."""

from typing import Annotated, Any

import typer

from deeplinear.cli.options.groups import numbers
from deeplinear.cli.options.learner import LearnerOptions, TrainingOptions
from deeplinear.cli.options.output import OutputOptions, csv_product
from deeplinear.cli.options.source import SourceOptions
from deeplinear.cli.printing import semantics as sections
from deeplinear.cli.printing.console import cell_text, print_json, print_table, say
from deeplinear.cli.printing.results import MOST_ROWS, print_header
from deeplinear.errors import InputError, invalid, whole_number

_SHOWN_AGES = 8

Items = Annotated[
    str | None,
    typer.Argument(
        help="The items that have a new property: canary, or canary,salmon=0.", show_default=False
    ),
]


def induce(
    source: sections.DataOrRun,
    learner: LearnerOptions,
    training: TrainingOptions,
    reader: SourceOptions,
    output: OutputOptions,
    items: Items = None,
    new_item: Annotated[
        str | None,
        typer.Option(help="Instead, the features of a new item: fly,swim=0.", metavar="FEATURES"),
    ] = None,
    ages: Annotated[
        str | None, typer.Option(help="The epochs to ask at, between commas.", metavar="EPOCHS")
    ] = None,
    show: sections.Show = MOST_ROWS,
) -> None:
    """This item has a new property: who else has it, at each age?"""
    from deeplinear import semantics

    show, epochs = whole_number("--show", show), numbers("--ages", ages)
    if (items is None) == (new_item is None):
        raise InputError(
            "Name the item that has the new property after DATA, or the features of a new item "
            "with --new-item" + ("." if items is None else "; not both.")
        )
    run = sections.run_of(source, reader, learner, training)
    data = run.data.origin
    if items is not None:
        table = semantics.project_feature(run, _facts(items, data.item_names), epochs=epochs)
    else:
        table = semantics.project_item(
            run, _facts(new_item or "", data.output_names), epochs=epochs
        )

    if not output.as_json:
        print_header(run)
        _print(table, show, every_age=ages is not None)
    products = {
        "induction.csv": csv_product(table.copy, index=True),
        "induction_long.csv": csv_product(lambda: semantics.long_table(table)),
        output.figure("induction"): sections.figure_product(lambda plot: plot.projection(table)),
    }
    files = output.write("", products, unasked=False)
    if output.as_json:
        print_json(
            {
                "stated": table.attrs["stated"],
                "epochs": table.index,
                "names": table.columns,
                "projection": table.to_numpy(),
                "settings": run.settings,
                "files": files,
            }
        )


def _facts(text: str, known: tuple[str, ...]) -> dict[str, float]:
    facts: dict[str, float] = {}
    for part in sections.names_in(text, known):
        name, sign, value = part.rpartition("=")
        if not sign or part in known:
            name, value = part, "1"
        if name.strip() in facts:
            raise InputError(f"{name.strip()!r} is stated twice. Give it one value.")
        try:
            facts[name.strip()] = float(value)
        except ValueError:
            raise invalid(f"The value for {name!r}", "a number", value) from None
    return facts


def _print(table: Any, most: int, *, every_age: bool) -> None:
    from deeplinear.semantics.ages import spread
    from deeplinear.semantics.naming import ranked

    if not every_age:
        # An untrained network projects nothing, or noise.
        table = table.loc[spread(list(table.index), _SHOWN_AGES + 1)[1:] or table.index]
    order = ranked(table.to_numpy()[-1], list(table.columns))
    values = table.to_numpy().round(3) + 0.0
    rows = [(table.columns[column], *values[:, column]) for column in order[:most]]
    headers = [table.columns.name.capitalize(), *map(cell_text, table.index)]
    print_table(f"{table.attrs['title']}, by age in epochs", headers, rows)
    if len(order) > most:
        say(f"… and {len(order) - most:,} more rows; --json has them all.")
