"""A network in the place of each person, with its settings chosen on the other chains."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from deeplinear.chains.loop import stream
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import Run
from deeplinear.core.schedule import Schedule
from deeplinear.errors import invalid, positive_number, whole_number
from deeplinear.language.chains import word_rate, word_time
from deeplinear.language.replay.lessons import Predictions, Trial
from deeplinear.language.replay.model_chains import Generation, Place
from deeplinear.language.replay.teaching import Teaching
from deeplinear.learners.defaults import round_down
from deeplinear.learners.linear.network import Network
from deeplinear.learners.protocol import Learner, fit, prepare
from deeplinear.lexicon.codes import Code, Word, paired_distances
from deeplinear.lexicon.experiments import Label
from deeplinear.lexicon.lexicons import Lexicon, coding_of, decode
from deeplinear.progress import progress

# Candidate training times: for the model as multiples of `word_time`, and for the
# shallow network as times u. Where nothing can be chosen, the middle one is taken.
_MULTIPLES = np.geomspace(0.25, 4.0, 9)
_SHALLOW_TIMES = (1.0, 3.0, 10.0, 30.0, 100.0)
# `word_rate` is at most 60% of the stable rate, so this multiple of it is still stable.
_HEADROOM = 1.5
_SIMULATE = "the words are decoded"


@dataclass(frozen=True)
class Candidate:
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

    def stopping_at(self, epochs: int) -> "Candidate":
        """The same learner, trained for `epochs` and tested only then."""
        usual = self.schedule
        return replace(self, schedule=Schedule(epochs, usual.rate, 1, usual.batch_size))


def make_candidates(
    openings: Sequence[Dataset],
    learner: Learner | None,
    epochs: int | Iterable[int] | None,
    rate: float | None,
    batch_size: int | None,
) -> dict[str, Candidate]:
    """The model and the shallow baseline, with the same settings for every person.

    Args:
        openings: Each chain's first lesson, from which the defaults are worked out. A later lesson
            would not do, since it holds answers on which the model is scored.
        learner: As in `replay`.
        epochs: As in `replay`.
        rate: As in `replay`.
        batch_size: As in `replay`.
    """
    richest = max(openings, key=lambda lesson: lesson.spectrum.rank)
    learner = Network() if learner is None else learner
    if isinstance(learner, Network):
        learner = learner.prepare(richest, None, _SIMULATE)[0]
    shallow = Network(depth=1, init_scale=1e-3)
    shallow_rate = min(word_rate(lesson, shallow) for lesson in openings)
    own_rate = rate is not None
    if rate is None:
        rate = min(word_rate(lesson, learner) for lesson in openings)
    rate = positive_number("rate", rate)
    if epochs is None:
        usual = word_time(richest, learner) / rate
        epochs = [math.ceil(round_down(multiple * usual, 2)) for multiple in _MULTIPLES]
    listed = list(epochs) if isinstance(epochs, Iterable) else [epochs]
    counts = [whole_number("epochs", count) for count in listed or [0]]
    short = [math.ceil(time / shallow_rate) for time in _SHALLOW_TIMES]
    return {
        "model": Candidate(learner, Schedule(max(counts), rate, counts, batch_size), own_rate),
        "shallow": Candidate(shallow, Schedule(max(short), shallow_rate, short)),
    }


CodeChoice = str | type[Code]

_SCORING, _CHAINS = 0, 1


@dataclass(frozen=True)
class _Setting:
    family: str
    code: str
    epochs: int


class Networks:
    """Networks taught each trial's lesson under every setting. The arguments are `replay`'s."""

    def __init__(
        self,
        trials: Sequence[Trial],
        names: pd.Index,
        learner: Learner | None,
        *,
        epochs: int | Iterable[int] | None,
        rate: float | None,
        code: CodeChoice | Sequence[CodeChoice],
        holistic: float,
        batch_size: int | None,
        seed: int,
    ) -> None:
        listed = [code] if isinstance(code, str | type) else code
        self._codes = {one if isinstance(one, str) else one.name: one for one in listed}
        if not self._codes:
            raise invalid("code", "at least one code", code)
        self._trials, self._names, self._holistic, self._seed = trials, names, holistic, seed
        first: dict[tuple[Label, ...], Lexicon] = {}
        for trial in trials:
            first.setdefault(trial.chain, trial.lesson)
        openings = [lesson.dataset("position", holistic) for lesson in first.values()]
        self._candidates = make_candidates(openings, learner, epochs, rate, batch_size)
        self._settings: dict[tuple[Label, ...], _Setting] = {}

    def predict(self) -> Predictions:
        """Choose each chain's settings on the other chains, and give their predictions."""
        trials, names = self._trials, self._names
        words, description = self._words(trials)
        guesses = {
            setting: [
                [said[row] for row in t.scored] for said, t in zip(all_said, trials, strict=True)
            ]
            for setting, all_said in words.items()
        }
        errors = {
            setting: [
                paired_distances(w, t.answers).mean() for w, t in zip(own, trials, strict=True)
            ]
            for setting, own in guesses.items()
        }
        table = pd.DataFrame(errors, names).groupby("chain", sort=False).mean()
        choices = {group: _chosen(table, ones) for group, ones in self._groups(errors).items()}
        best = [choices["model"][name] for name in names]
        self._settings = {trial.chain: setting for trial, setting in zip(trials, best, strict=True)}
        schedule = self._candidates["model"].schedule
        return Predictions(
            pd.DataFrame(
                {g: {c: table.at[c, s] for c, s in chosen.items()} for g, chosen in choices.items()}
            ),
            pd.DataFrame(
                [(name, one.code, one.epochs) for name, one in choices["model"].items()],
                columns=["chain", "code", "epochs"],
            ),
            [guesses[setting][number] for number, setting in enumerate(best)],
            [[words[setting][number] for number, setting in enumerate(best)]],
            description
            | {"codes": list(self._codes), "epochs": list(schedule.records), "rate": schedule.rate}
            | {"holistic": self._holistic, "batch_size": schedule.batch_size},
        )

    def generation(self, teaching: Teaching, rng: np.random.Generator) -> Generation:
        """Generations of networks, with `predict`'s settings. `rng` is the channel's."""
        numbers = {chain: number for number, chain in enumerate(self._settings)}
        streams: dict[int, np.random.Generator] = {}

        def speak(place: Place) -> Lexicon:
            number = place.repeat * len(numbers) + numbers[place.chain]
            if number not in streams:
                streams[number] = stream(self._seed, number, _CHAINS)
            setting, candidate = self._settings[place.chain], self._candidates["model"]
            lesson = place.lesson.dataset(self._codes[setting.code], self._holistic)
            run = candidate.stopping_at(setting.epochs).taught(lesson, streams[number])
            if teaching.production:
                return teaching.heard(run.as_dataset(), place.lesson, rng)
            return decode(run)

        return lambda places: [speak(place) for place in places]

    def _words(
        self, trials: Sequence[Trial]
    ) -> tuple[dict[_Setting, list[list[Word]]], dict[str, Any]]:
        """For each setting, every trial's words for all meanings; and the model's description."""
        words: dict[_Setting, list[list[Word]]] = {}
        descriptions = {}
        with progress("Replaying", len(trials) * len(self._codes)) as advance:
            for number, trial in enumerate(trials):
                for name, code in self._codes.items():
                    lesson = trial.lesson.dataset(code, self._holistic)
                    for family, candidate in self._candidates.items():
                        run = candidate.taught(lesson, stream(self._seed, number, _SCORING))
                        descriptions[family] = run.description
                        records = zip(candidate.schedule.records, run.schedule.records, strict=True)
                        for epoch, own in records:
                            said = coding_of(lesson).code.decode(run.outputs(own))
                            words.setdefault(_Setting(family, name, epoch), []).append(said)
                    advance(1)
        model_first = sorted(words, key=lambda setting: setting.family != "model")
        return {setting: words[setting] for setting in model_first}, dict(descriptions["model"])

    def _groups(self, settings: Iterable[_Setting]) -> dict[str, list[_Setting]]:
        """For each predictor, the settings among which it chooses."""
        groups: dict[str, list[_Setting]] = {"model": []}
        for one in settings:
            if one.family == "model":
                groups["model"].append(one)
            if one.family != "model" or len(self._codes) > 1:
                groups.setdefault(f"{one.family}, {one.code}", []).append(one)
        return groups


def _chosen(errors: pd.DataFrame, settings: list[_Setting]) -> dict[str, _Setting]:
    """For each chain, the setting with the least error on all the others."""
    if len(errors) == 1:
        first = [one for one in settings if one.code == settings[0].code]
        return {errors.index[0]: first[len(first) // 2]}
    return {chain: errors[settings].drop(index=chain).mean().idxmin() for chain in errors.index}
