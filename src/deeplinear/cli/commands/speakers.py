"""The commands that put models in the place of people."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

from deeplinear.cli.command import EXPERIMENT, EXPERIMENTS, command
from deeplinear.cli.flags.declaring import argument, flag, listed, numbers
from deeplinear.cli.flags.reading import WEIGHT, FileOptions
from deeplinear.cli.flags.recipe import (
    DeclaredFlags,
    LearnerOptions,
    NetworkChainOptions,
    SpeechOptions,
    flag_for,
)
from deeplinear.cli.flags.words import CodeOptions, ExperimentFile, LexiconOptions, word_flag
from deeplinear.cli.terminal import note
from deeplinear.errors import InputError
from deeplinear.options.parts import GROUPS, given_options
from deeplinear.results.result import Result

_fitting = partial(flag, panel="Fitting")
_training = partial(flag, panel="Training")
_grid = partial(flag, panel="The grid")

_SEEN = word_flag("Marks the meanings taught; or a pattern.", "COL")
_LESSONS = word_flag("Teach the person's meanings, or distinct words.", "same|distinct")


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
    seen: str | None = _SEEN,
    lessons: str | None = _LESSONS,
    model: str | None = _fitting("deep, shallow, exemplar or blind; exemplar by default."),
    tune: bool = _fitting("Tune the speaker until its chains run like people's.", default=True),
    folds: int = _fitting("Groups of chains, each left out in turn.", default=4),
    seed: int = flag_for("seed"),
) -> Result:
    """Which speaker fits people's answers?"""
    from deeplinear.language.fitting import fitter

    experiment = columns.experiment(source, file, seen=seen)
    return fitter.fit(experiment, model=model, lessons=lessons, tune=tune, folds=folds, seed=seed)


class _ChannelOptions(DeclaredFlags, keys=GROUPS["channel"], but=["decode", "mix", "accumulate"]):
    """What passes between models, who learn whole words from their parent alone."""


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
    seen: str | None = _SEEN,
    lessons: str | None = _LESSONS,
    epochs: str | None = _training("Epochs, or a list to choose among on other chains.", "N"),
    rate: float | None = _training("The learning rate."),
    batch_size: int | None = _training("Items in a step; 1 is online learning."),
    repeats: int | None = flag(
        "Chains of models for each of people: 1, or for a speaker 120 in all.", panel="The channel"
    ),
    seed: int = flag_for("seed"),
) -> Result:
    """Does the model learn as these people did?"""
    from deeplinear.language.replay import scoring

    experiment = columns.experiment(source, file, seen=seen)
    keywords = coding.given()
    if coding.code is not None:
        keywords["code"] = listed(coding.code)
    recipe = learner.recipe(channel)
    note(recipe.notes)
    return scoring.replay(
        experiment, recipe.learner, epochs=numbers("--epochs", epochs), rate=rate,
        batch_size=batch_size, seed=seed, channel=recipe.channel, repeats=repeats,
        lessons=lessons, **keywords,
    )  # fmt: skip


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
        argument("[FILE]", "Starting lexicons; without it, random languages."),
    ] = None,
    times: str | None = _grid("Training times, rate × epochs.", "LIST"),
    taught: str | None = _grid("Numbers of meanings taught.", "LIST"),
    chains: int | None = _grid("Chains for each pair; at least 6 by default."),
    rate: float | None = _grid("The learning rate."),
    weight: str | None = WEIGHT,
    seed: int = flag_for("seed"),
) -> Result:
    """Which training times and lesson sizes make a language compositional?"""
    from deeplinear.language import regions

    if source is not None:
        experiment = columns.experiment(source, file, weight=weight)
        name, starts = experiment.name, experiment.starts
    elif columns.given() or file.given() or weight:
        raise InputError("These flags describe a file. Name it: deeplinear bottlenecks FILE ….")
    else:
        count = regions.DEFAULT_CHAINS if chains is None else max(chains, 1)
        name, starts = "random", regions.random_starts(count, seed)
    recipe = learner.recipe(chaining)
    result = regions.bottlenecks(
        [start.dataset(**coding.given()) for start in starts],
        recipe.learner,
        times=numbers("--times", times),
        taught=numbers("--taught", taught),
        chains=chains,
        rate=rate,
        seed=seed,
        channel=given_options(speech.given(), as_text=True),
        **{key: getattr(recipe, key) for key in ("generations", "same_start", "population")},
    )
    return replace(result, name=name)
