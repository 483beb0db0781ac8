"""The commands that put models in the place of people."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from deeplinear.cli.command import EXPERIMENT, EXPERIMENTS, command
from deeplinear.cli.flags.declaring import listed, numbers
from deeplinear.cli.flags.reading import FileOptions, Weight
from deeplinear.cli.flags.recipe import (
    DeclaredFlags,
    LearnerOptions,
    NetworkChainOptions,
    Seed,
    SpeechOptions,
    with_keys,
)
from deeplinear.cli.flags.words import CodeOptions, ExperimentFile, LexiconOptions, Seen, word_flag
from deeplinear.cli.terminal import note
from deeplinear.errors import InputError
from deeplinear.options.parts import GROUPS
from deeplinear.results.result import Result

Lessons = Annotated[
    str | None,
    word_flag("--lessons", "same|distinct", "Teach the person's meanings, or distinct words."),
]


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
    seen: Seen = None,
    lessons: Lessons = None,
    model: Annotated[
        str | None, _fitting("deep, shallow, exemplar or blind; exemplar by default.")
    ] = None,
    tune: Annotated[bool, _fitting("Tune the speaker until its chains run like people's.")] = True,
    folds: Annotated[int, _fitting("Groups of chains, each left out in turn.")] = 4,
    seed: Seed = 0,
) -> Result:
    """Which speaker fits people's answers?"""
    from deeplinear.language.fitting import fitter

    experiment = columns.experiment(source, file, seen=seen)
    return fitter.fit(experiment, model=model, lessons=lessons, tune=tune, folds=folds, seed=seed)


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
    seen: Seen = None,
    lessons: Lessons = None,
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
) -> Result:
    """Does the model learn as these people did?"""
    from deeplinear.language.replay import scoring

    experiment = columns.experiment(source, file, seen=seen)
    keywords = coding.keywords()
    if coding.code is not None:
        keywords["code"] = listed(coding.code)
    recipe = learner.recipe(channel)
    note(recipe.notes)
    return scoring.replay(
        experiment, recipe.learner, epochs=numbers("--epochs", epochs), rate=rate,
        batch_size=batch_size, seed=seed, channel=recipe.channel, repeats=repeats,
        lessons=lessons, **keywords,
    )  # fmt: skip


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
    source: Annotated[
        Path | None,
        typer.Argument(metavar="[FILE]", help="Starting lexicons; without it, random languages."),
    ] = None,
    times: Annotated[str | None, _grid("Training times, rate × epochs.", metavar="LIST")] = None,
    taught: Annotated[str | None, _grid("Numbers of meanings taught.", metavar="LIST")] = None,
    chains: Annotated[int | None, _grid("Chains for each pair; at least 6 by default.")] = None,
    rate: Annotated[float | None, _grid("The learning rate.")] = None,
    weight: Weight = None,
    seed: Seed = 0,
) -> Result:
    """Which training times and lesson sizes make a language compositional?"""
    from deeplinear.language import regions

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
    return replace(result, name=name)
