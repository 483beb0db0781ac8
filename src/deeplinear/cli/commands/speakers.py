"""The commands that put models in the place of people."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import typer

from deeplinear.cli.command import EXPERIMENT, EXPERIMENTS, command
from deeplinear.cli.flags.declaring import listed, numbers
from deeplinear.cli.flags.reading import FileOptions
from deeplinear.cli.flags.recipe import (
    DeclaredFlags,
    LearnerOptions,
    NetworkChainOptions,
    Seed,
    SpeechOptions,
    with_keys,
)
from deeplinear.cli.flags.words import CodeOptions, ExperimentFile, LexiconOptions, word_flag
from deeplinear.cli.printing import people
from deeplinear.cli.printing.console import print_json, print_table
from deeplinear.cli.printing.output import OutputOptions
from deeplinear.cli.printing.people import span
from deeplinear.cli.printing.words import fixed, print_settings
from deeplinear.cli.terminal import note, say
from deeplinear.errors import InputError
from deeplinear.options.table import GROUPS
from deeplinear.results.wording import cell_text
from deeplinear.results.writing import FIGURE_FORMATS

if TYPE_CHECKING:
    from deeplinear.language.fitting.result import SpeakerFit
    from deeplinear.language.replay.result import Replay


@dataclass(frozen=True)
class _SpeakerOutput(OutputOptions):
    file_types: ClassVar[tuple[str, ...]] = (*OutputOptions.file_types, "json")


def _fitting(text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="Fitting")


@command(
    EXPERIMENTS,
    [f"{EXPERIMENT} --seen seen", f"{EXPERIMENT} --seen seen --out speaker.json"],
    usual="meaning signal chain generation seen model",
    writes=["json"],
)
def fit(
    source: ExperimentFile,
    columns: LexiconOptions,
    file: FileOptions,
    output: _SpeakerOutput,
    seen: Annotated[
        str | None, word_flag("--seen", "COL", "Marks the meanings taught; or a pattern.")
    ] = None,
    model: Annotated[
        str | None, _fitting("deep, shallow, exemplar or blind; by default the better network.")
    ] = None,
    tune: Annotated[bool, _fitting("Tune the speaker until its chains end like people's.")] = True,
    folds: Annotated[int, _fitting("Groups of chains, each left out in turn.")] = 4,
    seed: Seed = 0,
) -> None:
    """Which speaker fits people's answers?"""
    from deeplinear.language.fitting import fitter
    from deeplinear.results.writing import write_csv

    output.expect("json", "csv", *FIGURE_FORMATS)
    experiment = columns.experiment(source, file, seen=seen)
    result = fitter.fit(experiment, model=model, tune=tune, folds=folds, seed=seed)
    note(result.notes)
    if not output.as_json:
        _fit_print(result)
    products = {
        "speaker.json": result.speaker.save,
        "bits.csv": lambda path: write_csv(result.table(), path),
        "by_chain.csv": lambda path: write_csv(result.by_chain, path),
        **people.comparison_products(result, output),
        output.figure("bits"): people.figure_product("speaker_bits", result),
    }
    files = output.write(f"fit-{experiment.name}", products)
    if output.as_json:
        print_json(
            {
                "bits": result.bits,
                "parameters": result.speaker.parameters,
                "speakers": result.table(),
                "speakers_in_turn": result.table("bits_in_turn"),
                "likeliest": {name: one.parameters for name, one in result.likeliest.items()},
                "by_chain": result.by_chain,
                **people.comparison_keys(result),
                "settings": result.settings,
                "notes": [*experiment.notes, *result.notes],
                "files": files,
            }
        )


def _fit_print(result: "SpeakerFit") -> None:
    own = result.by_chain[result.by_chain["speaker"] == result.name]
    say(f"{result.people.name}: {own['answers'].sum():,} answers, {len(own):,} chains")
    rows = [
        (alone.speaker, fixed(alone.bits, 2), people.span(alone.low, alone.high, 2),
         fixed(alone.gain), people.span(alone.gain_low, alone.gain_high), fixed(in_turn.bits, 2))
        for alone, in_turn in zip(
            result.table().itertuples(), result.table("bits_in_turn").itertuples(), strict=True
        )
    ]  # fmt: skip
    headers = ["Speaker", "Bits", "95% by chain", "Gain over exemplar", "95% by chain", "In turn"]
    print_table("Bits a word on chains left out (lower is better)", headers, rows)
    say("In turn: given the person's earlier answers too.")
    parameters = result.speaker.parameters
    salience = parameters.pop("salience")
    which = f"the {parameters.pop('model')} one" + ", tuned to the chains" * (
        result.name == "tuned"
    )
    values = parameters | {f"salience of {name}": value for name, value in salience.items()}
    say(f"\nThe speaker kept is {which}: {result.bits:.2f} bits.")
    say(", ".join(f"{name} {value:.3g}" for name, value in values.items()))
    people.print_comparison(result)


@with_keys(key for key in GROUPS["channel"] if key not in ("decode", "mix", "accumulate"))
class _ChannelOptions(DeclaredFlags):
    """What passes between models, who learn whole words from their parent alone."""


def _training(text: str, **options: Any) -> Any:
    return typer.Option(help=text, rich_help_panel="Training", **options)


@command(
    EXPERIMENTS,
    [f"{EXPERIMENT} --seen seen", f"{EXPERIMENT} --seen seen --speaker speaker.json"],
    usual="meaning signal chain generation seen speaker",
)
def replay(
    source: ExperimentFile,
    columns: LexiconOptions,
    coding: CodeOptions,
    learner: LearnerOptions,
    channel: _ChannelOptions,
    file: FileOptions,
    output: OutputOptions,
    seen: Annotated[
        str | None, word_flag("--seen", "COL", "Marks the meanings taught; or a pattern.")
    ] = None,
    epochs: Annotated[
        str | None, _training("Epochs, or a list to choose among on other chains.", metavar="N")
    ] = None,
    rate: Annotated[float | None, _training("The learning rate.")] = None,
    batch_size: Annotated[int | None, _training("Items in a step; 1 is online learning.")] = None,
    repeats: Annotated[
        int | None,
        typer.Option(
            help="Chains of models for each of people: 1, or for a speaker 120 in all.",
            rich_help_panel="The channel",
        ),
    ] = None,
    seed: Seed = 0,
) -> None:
    """Does the model learn as these people did?"""
    from deeplinear.language.replay import scoring

    output.expect("csv", *FIGURE_FORMATS)
    experiment = columns.experiment(source, file, seen=seen)
    keywords = coding.keywords()
    if coding.code is not None:
        keywords["code"] = listed(coding.code)
    recipe = learner.recipe(channel)
    result = scoring.replay(
        experiment, recipe.learner, epochs=numbers("--epochs", epochs), rate=rate,
        batch_size=batch_size, seed=seed, channel=recipe.channel, repeats=repeats, **keywords,
    )  # fmt: skip
    note([*recipe.notes, *result.notes])
    if not output.as_json:
        _replay_print(result)
    files = output.write(f"replay-{experiment.name}", _replay_products(result, output))
    if output.as_json:
        print_json(
            {
                "errors": result.errors,
                "intervals": result.table(),
                "by_chain": result.by_chain.reset_index(),
                "chosen": result.chosen,
                "bits": result.bits,
                "bits_in_turn": result.bits_in_turn,
                **people.comparison_keys(result),
                "settings": result.settings,
                "notes": [*experiment.notes, *recipe.notes, *result.notes],
                "files": files,
            }
        )


def _replay_print(result: "Replay") -> None:
    chains = len(result.by_chain)
    say(f"{result.people.name}: {len(result.answers):,} untaught answers, {chains:,} chains")
    print_settings(result)
    rows = [
        (r.predictor, fixed(r.error), span(r.low, r.high), fixed(r.gain), span(*r[-2:]))
        for r in result.table().itertuples()
    ]
    headers = ["Predictor", "Error", "95% by chain", "Gain over nearest", "95% by chain"]
    print_table("Edit distance to people's untaught words (lower is better)", headers, rows)
    say(
        "nearest: the word of a nearest taught meaning. central: the most typical of those. "
        "random: any taught word."
    )
    if result.bits is None:
        counts = Counter(zip(result.chosen["code"], result.chosen["epochs"], strict=True))
        choices = [f"{code} code, {epochs:,} epochs ({n})" for (code, epochs), n in counts.items()]
        chosen = ", chosen on other chains" * (chains > 1)
        say(f"The model's settings{chosen}: {'; '.join(choices)}.")
    else:
        say(
            f"All answers, taught or not, cost {result.bits:.2f} bits a word; "
            f"{result.bits_in_turn:.2f} given the person's earlier answers."
        )
    people.print_comparison(result)


def _replay_products(result: "Replay", output: OutputOptions) -> dict[str, Any]:
    from deeplinear.results.writing import write_csv

    return {
        "errors.csv": lambda path: write_csv(result.table(), path),
        "by_chain.csv": lambda path: write_csv(result.by_chain, path, index=True),
        "answers.csv": lambda path: write_csv(result.answers, path),
        **people.comparison_products(result, output),
        output.figure("errors"): people.figure_product("replay_errors", result),
    }


_LETTERS = {"collapsed": "·", "holistic": "H", "compositional": "C", "untrained": "U"}


def _grid(text: str, **options: Any) -> Any:
    return typer.Option(help=text, rich_help_panel="The grid", show_default=False, **options)


@command(
    EXPERIMENTS,
    ["--times 15,30,80 --taught 4,14,27 --chains 2", f"{EXPERIMENT} --filter"],
    usual="times taught chains filter",
)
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
    from deeplinear.language import regions
    from deeplinear.results.writing import write_csv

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
