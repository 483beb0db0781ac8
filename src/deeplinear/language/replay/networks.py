"""A network in the place of each person, with its settings chosen on the other chains."""

import functools
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from deeplinear.chains.loop import stream
from deeplinear.core.dataset import Dataset
from deeplinear.core.labels import as_list
from deeplinear.core.run import Run
from deeplinear.core.schedule import Schedule
from deeplinear.errors import invalid, positive_number, whole_number
from deeplinear.language.chains import word_rate, word_time
from deeplinear.language.replay.lessons import Trial, by_chain
from deeplinear.language.replay.model_chains import Design, Place, Predictions
from deeplinear.learners.defaults import round_down
from deeplinear.learners.linear.network import Network
from deeplinear.learners.protocol import Learner, fit, prepare
from deeplinear.lexicon.codes import Code, Word
from deeplinear.lexicon.experiments import Label
from deeplinear.lexicon.lexicons import Lexicon, coding_of, decode
from deeplinear.progress import tracked

# Candidate training times: for the model as multiples of `word_time`, and for the
# shallow network as times u. Where nothing can be chosen, the middle one is taken.
_MULTIPLES = np.geomspace(0.25, 4.0, 9)
_SHALLOW_TIMES = (1.0, 3.0, 10.0, 30.0, 100.0)
# `word_rate` is at most 60% of the stable rate, so this multiple of it is still stable.
_HEADROOM = 1.5
_SIMULATE = "the words are decoded"
_SCORING, _CHAINS = 0, 1

CodeChoice = str | type[Code]
# Whose it is ("model" or "shallow"), the name of its code, and its epochs.
_Setting = tuple[str, str, int]


def network_predictions(
    design: Design,
    learner: Learner | None,
    rng: np.random.Generator,
    *,
    epochs: int | Iterable[int] | None,
    rate: float | None,
    code: CodeChoice | Sequence[CodeChoice],
    holistic: float,
    batch_size: int | None,
    seed: int,
) -> Predictions:
    """Teach networks each lesson under every setting, and choose each chain's on the other chains.

    `rng` is the channel's, and the keywords are `replay`'s.
    """
    trials, teaching = design.trials, design.teaching
    codes = {one if isinstance(one, str) else one.name: one for one in as_list(code)}
    if not codes:
        raise invalid("code", "at least one code", code)
    # Defaults come from each chain's first lesson. A later one holds answers that are scored.
    first: dict[tuple[Label, ...], Trial] = {}
    for trial in trials:
        first.setdefault(trial.chain, trial)
    openings = [trial.lesson.dataset("position", holistic) for trial in first.values()]
    learner = Network() if learner is None else learner
    candidates = {
        "model": _model(openings, learner, epochs, rate, batch_size),
        "shallow": _shallow(openings),
    }

    words: defaultdict[_Setting, list[list[Word]]] = defaultdict(list)
    descriptions = {}
    for (number, trial), name in tracked("Replaying", list(product(enumerate(trials), codes))):
        lesson = trial.lesson.dataset(codes[name], holistic)
        for family, candidate in candidates.items():
            run = candidate.taught(lesson, stream(seed, number, _SCORING))
            descriptions[family] = run.description
            for epoch, own in zip(candidate.schedule.records, run.schedule.records, strict=True):
                words[family, name, epoch].append(coding_of(lesson).code.decode(run.outputs(own)))
    guesses = {one: list(map(Trial.scored_in, trials, said)) for one, said in words.items()}
    errors = {one: list(map(Trial.error, trials, own)) for one, own in guesses.items()}
    means = by_chain(trials, errors).mean()

    # For each predictor, the settings among which it chooses.
    groups = {"model": [one for one in words if one[0] == "model"]}
    for family, name in product(candidates if len(codes) > 1 else ["shallow"], codes):
        groups[f"{family}, {name}"] = [one for one in words if one[:2] == (family, name)]
    choices = {group: _chosen(means, settings) for group, settings in groups.items()}
    best, model = choices["model"], candidates["model"]
    schedule = model.schedule

    @functools.cache
    def stream_of(chain: tuple[Label, ...], repeat: int) -> np.random.Generator:
        return stream(seed, repeat * len(first) + list(first).index(chain), _CHAINS)

    def speak(place: Place) -> Lexicon:
        _, name, count = best[first[place.chain].name]
        stopping = model._replace(schedule=Schedule(count, schedule.rate, 1, batch_size))
        lesson = place.lesson.dataset(codes[name], holistic)
        run = stopping.taught(lesson, stream_of(place.chain, place.repeat))
        if teaching.production:
            return teaching.heard(run.as_dataset(), place.lesson, rng)
        return decode(run)

    settings = {"codes": list(codes), "epochs": list(schedule.records), "rate": schedule.rate}
    settings |= {"holistic": holistic, "batch_size": schedule.batch_size}
    return Predictions(
        {
            group: [guesses[chosen[trial.name]][number] for number, trial in enumerate(trials)]
            for group, chosen in choices.items()
        },
        [[words[best[trial.name]][number] for number, trial in enumerate(trials)]],
        lambda places: list(map(speak, places)),
        {**descriptions["model"], **settings},
        [(chain, name, int(count)) for chain, (_, name, count) in best.items()],
    )


class _Candidate(NamedTuple):
    """A learner with the epochs at which it is tested.

    Attributes:
        own_rate: Whether the user gave the rate. A default one is split into smaller steps, over
            the same training time, for a lesson on which it might not be stable.
    """

    learner: Learner
    schedule: Schedule
    own_rate: bool = False

    def taught(self, lesson: Dataset, rng: np.random.Generator) -> Run:
        """A fresh learner's run, which has a record for each of the schedule's."""
        usual, most = self.schedule, _HEADROOM * word_rate(lesson, self.learner)
        parts = 1 if self.own_rate else math.ceil(usual.rate / most)
        records = [parts * epoch for epoch in usual.records]
        schedule = Schedule(parts * usual.epochs, usual.rate / parts, records, usual.batch_size)
        return fit(prepare(self.learner, lesson, None, _SIMULATE)[0], lesson, schedule, rng)


def _model(
    openings: Sequence[Dataset],
    learner: Learner,
    epochs: int | Iterable[int] | None,
    rate: float | None,
    batch_size: int | None,
) -> _Candidate:
    """The model, with the same settings for every person."""
    richest = max(openings, key=lambda lesson: lesson.spectrum.rank)
    if isinstance(learner, Network):
        learner = learner.prepare(richest, None, _SIMULATE)[0]
    step = min(word_rate(lesson, learner) for lesson in openings) if rate is None else rate
    step = positive_number("rate", step)
    if epochs is None:
        usual = word_time(richest, learner) / step
        epochs = [math.ceil(round_down(multiple * usual, 2)) for multiple in _MULTIPLES]
    counts = [whole_number("epochs", count) for count in as_list(epochs) or [0]]
    return _Candidate(learner, Schedule(max(counts), step, counts, batch_size), rate is not None)


def _shallow(openings: Sequence[Dataset]) -> _Candidate:
    learner = Network(depth=1, init_scale=1e-3)
    rate = min(word_rate(lesson, learner) for lesson in openings)
    counts = [math.ceil(time / rate) for time in _SHALLOW_TIMES]
    return _Candidate(learner, Schedule(max(counts), rate, counts))


def _chosen(errors: pd.DataFrame, settings: list[_Setting]) -> dict[str, _Setting]:
    """For each chain, the setting with the least error on all the others."""
    if len(errors) == 1:
        first = [one for one in settings if one[1] == settings[0][1]]
        return {errors.index[0]: first[len(first) // 2]}
    return {chain: errors[settings].drop(index=chain).mean().idxmin() for chain in errors.index}
