"""`deeplinear bottlenecks`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from deeplinear.cli.options.chain import NetworkChainOptions, SpeechOptions
from deeplinear.cli.options.groups import numbers
from deeplinear.cli.options.learner import LearnerOptions, Seed
from deeplinear.cli.options.lexicon import CodeOptions, LexiconOptions, word_flag
from deeplinear.cli.options.output import OutputOptions
from deeplinear.cli.options.reader import FileOptions
from deeplinear.cli.printing.console import cell_text, note, print_json, print_table, say
from deeplinear.cli.printing.words import fixed, print_settings
from deeplinear.errors import InputError
from deeplinear.io.writing import FIGURE_FORMATS

_LETTERS = {"collapsed": "·", "holistic": "H", "compositional": "C", "untrained": "U"}


def _grid(text: str, **options: Any) -> Any:
    return typer.Option(help=text, rich_help_panel="The grid", show_default=False, **options)


def bottlenecks(
    columns: LexiconOptions,
    coding: CodeOptions,
    speech: SpeechOptions,
    chaining: NetworkChainOptions,
    learner: LearnerOptions,
    file: FileOptions,
    output: OutputOptions,
    source: Annotated[
        Path | None,
        typer.Argument(metavar="[FILE]", help="Starting lexicons; without it, random languages."),
    ] = None,
    times: Annotated[str | None, _grid("Training times, rate × epochs.", metavar="LIST")] = None,
    taught: Annotated[str | None, _grid("Numbers of meanings taught.", metavar="LIST")] = None,
    chains: Annotated[int | None, _grid("Chains for each pair; at least 6 by default.")] = None,
    rate: Annotated[float | None, _grid("The learning rate.")] = None,
    weight: Annotated[
        str | None, word_flag("--weight", "COL", "How often each meaning occurs.")
    ] = None,
    seed: Seed = 0,
) -> None:
    """Which training times and lesson sizes make a language compositional?"""
    from deeplinear.io.writing import write_csv
    from deeplinear.language import regions

    output.expect("csv", *FIGURE_FORMATS)
    if source is not None:
        experiment = columns.experiment(source, file, weight=weight)
        name, starts = experiment.name, experiment.starts
    elif columns.given or file.keywords() or weight:
        raise InputError("These flags describe a file. Name it: deeplinear bottlenecks FILE ….")
    else:
        count = regions.DEFAULT_CHAINS if chains is None else max(chains, 1)
        name, starts = "random", regions.random_starts(count, seed)
    result = regions.bottlenecks(
        [start.dataset(**coding.keywords()) for start in starts],
        learner.learner(),
        times=numbers("--times", times),
        taught=numbers("--taught", taught),
        chains=chains,
        rate=rate,
        seed=seed,
        channel=speech.keywords(),
        **chaining.keywords(),
    )
    table = result.table()
    note(result.notes)
    if not output.as_json:
        print_settings(result)
        _print_grid(table, result.chains["chain"].nunique())

    def figure(path: Path) -> None:
        from deeplinear import plot

        plot.save(plot.bottleneck_map(result), path)

    products = {
        "regions.csv": lambda path: write_csv(table, path),
        "chains.csv": lambda path: write_csv(result.chains, path),
        output.figure("bottlenecks"): figure,
    }
    files = output.write(f"bottlenecks-{name}", products)
    if output.as_json:
        keys = {"regions": table, "settings": result.settings, "notes": result.notes}
        print_json(keys | {"files": files})


def _print_grid(table: Any, chains: int) -> None:
    cells = [
        f"{_LETTERS[row.region]}{fixed(row.structure, 2)} {row.distinct:2.0f}"
        for row in table.itertuples()
    ]
    grid = table.assign(cell=cells).pivot(index="time", columns="taught", values="cell")
    headers = ["Time u", *(f"Taught {count}" for count in grid.columns)]
    rows = [(cell_text(time), *row) for time, *row in grid.itertuples()]
    print_table(f"Region, structure and words at the end (means of {chains} chains)", headers, rows)
    say(", ".join(f"{letter} {region}" for region, letter in _LETTERS.items()))
