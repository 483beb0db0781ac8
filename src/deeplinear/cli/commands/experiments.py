"""The commands that measure a language experiment."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from deeplinear.cli.command import EXPERIMENT, EXPERIMENTS, command
from deeplinear.cli.flags.reading import FileOptions
from deeplinear.cli.flags.words import ExperimentFile, LexiconOptions, MeasureOptions
from deeplinear.cli.printing.comparison import print_comparison, print_power
from deeplinear.cli.printing.console import print_json
from deeplinear.cli.printing.output import OutputOptions, csv_product
from deeplinear.cli.printing.words import print_measures, print_undefined
from deeplinear.cli.terminal import call_flag, note, say
from deeplinear.errors import invalid
from deeplinear.results.writing import FIGURE_FORMATS, write_csv

if TYPE_CHECKING:
    import pandas as pd

    from deeplinear.lexicon.experiments import Experiment

# Beyond so many lexicons, their rows would bury the notes and the means.
_MOST_LEXICONS = 60


@command(
    EXPERIMENTS,
    [EXPERIMENT, f"{EXPERIMENT} --measures topsim,posdis"],
    usual="meaning signal chain generation by measures",
)
def language(
    source: ExperimentFile,
    columns: LexiconOptions,
    measuring: MeasureOptions,
    file: FileOptions,
    output: OutputOptions,
) -> None:
    """How structured is each lexicon?"""
    from deeplinear.language import measure
    from deeplinear.language.measures import USUAL_PERMUTATIONS

    output.expect("csv", *FIGURE_FORMATS)
    keywords = measuring.keywords()
    experiment = columns.experiment(source, file)
    table = measure(experiment, **keywords)
    has_z, has_p = (
        name in table and table[name].notna().any() for name in ("mantel_z", "mantel_p")
    )
    if measuring.seed and not (has_p or (has_z and measuring.permutations)):
        note(["--seed has no effect, since no permutations were made."])
    if "_error" in ",".join(measuring.measures or ()) and experiment.generation_column is None:
        note(["An error is measured against the generation before, so it needs --generation."])
    if not output.as_json:
        _print_tables(experiment, table)
        if measuring.permutations and (has_z or has_p):
            count = measuring.permutations
            say(f"\nz and p: the Mantel test of structure, with {count:,} permutations.")
        elif has_z or has_p:
            drawn = f", and p takes {USUAL_PERMUTATIONS:,} permutations" * bool(has_p)
            say(f"\nIn the Mantel test of structure, z is exact{drawn}.")

    def figure(path: Path) -> None:
        from deeplinear import plot

        plot.save(plot.language_measures(table), path)

    files = {"measures.csv": lambda path: write_csv(table, path), output.figure("measures"): figure}
    output.write(f"language-{experiment.name}", files)
    if output.as_json:
        print_json(table)


def _print_tables(experiment: "Experiment", table: "pd.DataFrame") -> None:
    """Each lexicon's measures, unless they are many, and their means over chains."""
    from deeplinear.language import means

    averaged = means(table) if len(experiment.generations) > 1 else table
    if len(averaged) == len(table):
        print_measures(experiment.name, table)
        return
    if len(table) <= _MOST_LEXICONS:
        print_measures(experiment.name, table)
    else:
        say(f"{experiment.name}: {len(table):,} lexicons; measures.csv and --json have each one.")
        print_undefined(table)
    whose = f"the chains of each {' and '.join(experiment.by_columns)}"
    whose = whose if experiment.by_columns else f"{len(experiment.chains):,} chains"
    print_measures(f"Means over {whose}", averaged)


def _compare_option(flag: str, metavar: str, text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=text, show_default=False)


@command(
    EXPERIMENTS,
    [EXPERIMENT, f"{EXPERIMENT} --power structure=0.1"],
    usual="meaning signal chain generation condition power",
)
def compare(
    source: ExperimentFile,
    condition: Annotated[
        list[str] | None, _compare_option("--condition", "COLS", "The conditions to compare.")
    ] = None,
    at: Annotated[
        str,
        _compare_option(
            "--at", "WHEN", "What is contrasted: a generation, last (default), mean or slope."
        ),
    ] = "last",
    power: Annotated[
        list[str] | None,
        _compare_option(
            "--power", "EFFECT", "Give the chains needed for a difference: structure=0.1."
        ),
    ] = None,
    *,
    columns: LexiconOptions,
    measuring: MeasureOptions,
    file: FileOptions,
    output: OutputOptions,
) -> None:
    """How do the conditions differ, and how many chains are needed?"""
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
