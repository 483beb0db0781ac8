"""`deeplinear language`."""

from pathlib import Path
from typing import Annotated

import typer

from deeplinear.cli.options.lexicon import ExperimentFile, LexiconOptions
from deeplinear.cli.options.output import OutputOptions
from deeplinear.cli.options.reader import FileOptions
from deeplinear.cli.printing.console import print_json, say
from deeplinear.cli.printing.words import print_measures


def language(
    source: ExperimentFile,
    columns: LexiconOptions,
    file: FileOptions,
    output: OutputOptions,
    permutations: Annotated[int, typer.Option(help="For each Mantel test; 0 for none.")] = 1000,
    seed: Annotated[int, typer.Option(help="The seed of the permutations.")] = 0,
) -> None:
    """How structured is this lexicon?"""
    from deeplinear.io.writing import write_csv
    from deeplinear.language import means, measure

    experiment = columns.experiment(source, file)
    table = measure(experiment, permutations, seed)
    if not output.as_json:
        print_measures(experiment.name, table)
        if len(experiment.chains) > 1 and len(experiment.generations) > 1:
            print_measures(f"Means over {len(experiment.chains):,} chains", means(table))
        if permutations:
            say(f"\nz and p: the Mantel test of structure, with {permutations:,} permutations.")

    def figure(path: Path) -> None:
        from deeplinear import plot

        plot.save(plot.language_measures(table), path)

    files = {"measures.csv": lambda path: write_csv(table, path), output.figure("measures"): figure}
    output.write(f"language-{experiment.name}", files)
    if output.as_json:
        print_json(table)
