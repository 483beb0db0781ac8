"""`deeplinear language`."""

from pathlib import Path
from typing import TYPE_CHECKING

from deeplinear.cli.options.lexicon import ExperimentFile, LexiconOptions, MeasureOptions
from deeplinear.cli.options.output import OutputOptions
from deeplinear.cli.options.reader import FileOptions
from deeplinear.cli.printing.console import note, print_json, say
from deeplinear.cli.printing.words import print_measures, print_undefined
from deeplinear.io.writing import FIGURE_FORMATS, write_csv

if TYPE_CHECKING:
    import pandas as pd

    from deeplinear.lexicon.experiments import Experiment

# Beyond so many lexicons, their rows would bury the notes and the means.
_MOST_LEXICONS = 60


def language(
    source: ExperimentFile,
    columns: LexiconOptions,
    measuring: MeasureOptions,
    file: FileOptions,
    output: OutputOptions,
) -> None:
    """How structured is this lexicon?"""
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
