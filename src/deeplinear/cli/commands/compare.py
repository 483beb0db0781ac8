"""`deeplinear compare`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from deeplinear.cli.options.lexicon import ExperimentFile, LexiconOptions, MeasureOptions
from deeplinear.cli.options.output import OutputOptions, csv_product
from deeplinear.cli.options.reader import FileOptions
from deeplinear.cli.printing.comparison import print_comparison, print_power
from deeplinear.cli.printing.console import note, print_json
from deeplinear.cli.printing.flags import call_flag
from deeplinear.errors import invalid
from deeplinear.io.writing import FIGURE_FORMATS


def _option(flag: str, metavar: str, text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=text, show_default=False)


def compare(
    source: ExperimentFile,
    condition: Annotated[
        list[str] | None, _option("--condition", "COLS", "The conditions to compare.")
    ] = None,
    at: Annotated[
        str,
        _option("--at", "WHEN", "What is contrasted: a generation, last (default), mean or slope."),
    ] = "last",
    power: Annotated[
        list[str] | None,
        _option("--power", "EFFECT", "Give the chains needed for a difference: structure=0.1."),
    ] = None,
    *,
    columns: LexiconOptions,
    measuring: MeasureOptions,
    file: FileOptions,
    output: OutputOptions,
) -> None:
    """How do the conditions of an experiment differ, and how do they change?"""
    from deeplinear import language

    output.expect("csv", *FIGURE_FORMATS)
    effect = _effect(power or [])
    call_flag("effect", "--power")
    keywords = measuring.keywords()
    if measuring.seed and not measuring.permutations:
        note(["--seed has no effect without --permutations, since z is exact."])
    # As part of a chain's name, a condition is not mistaken for a column of partners.
    chain = [*(condition or []), *filter(None, [columns.chain])]
    experiment = columns.experiment(source, file, chain=chain)
    result = language.compare(experiment, condition or None, at=at, **keywords)
    tables = {"means": result.means, "trends": result.trends, "contrasts": result.contrasts}
    if effect is not None:
        tables["power"] = result.power(effect)
    note(result.notes)
    if not output.as_json:
        print_comparison(result)
        if effect is not None:
            print_power(result, tables["power"])

    def figure(path: Path) -> None:
        from deeplinear import plot

        plot.save(plot.conditions(result), path)

    written = {name: table for name, table in tables.items() if len(table)}
    written["measures"] = result.chains
    products = {f"{name}.csv": csv_product(table.copy) for name, table in written.items()}
    products[output.figure("conditions")] = figure
    files = output.write(f"compare-{experiment.name}", products)
    if output.as_json:
        print_json(tables | {"notes": [*experiment.notes, *result.notes], "files": files})


def _effect(entries: list[str]) -> float | dict[str, float] | None:
    """A lone number, or a number for each measure."""
    from deeplinear.io.lexicons.columns import assignments

    try:
        if len(entries) == 1 and "=" not in entries[0]:
            return float(entries[0])
        given = assignments("power", entries, "structure=0.1")
        return {name: float(str(size)) for name, size in given.items()} or None
    except ValueError:
        allowed = "the difference to be shown, such as structure=0.1"
        raise invalid("--power", allowed, ",".join(entries)) from None
