"""A network in the place of each person, with its settings chosen on the other chains."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from deeplinear.chains.loop import stream
from deeplinear.core.progress import progress
from deeplinear.errors import invalid
from deeplinear.language.replay.lessons import Trial
from deeplinear.language.replay.model_chains import Generation, Seat
from deeplinear.language.replay.predictions import Predictions
from deeplinear.language.replay.pupils import make_pupils
from deeplinear.language.replay.teaching import Teaching
from deeplinear.learners.protocol import Learner
from deeplinear.lexicon.codes import Code
from deeplinear.lexicon.decoding import coding_of, decode
from deeplinear.lexicon.experiments import Label
from deeplinear.lexicon.lexicons import Lexicon
from deeplinear.lexicon.symbols import Word, paired_distances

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
        self._pupils = make_pupils(openings, learner, epochs, rate, batch_size)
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
        schedule = self._pupils["model"].schedule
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

        def speak(seat: Seat) -> Lexicon:
            number = seat.repeat * len(numbers) + numbers[seat.chain]
            if number not in streams:
                streams[number] = stream(self._seed, number, _CHAINS)
            setting, pupil = self._settings[seat.chain], self._pupils["model"]
            lesson = seat.lesson.dataset(self._codes[setting.code], self._holistic)
            run = pupil.stopping_at(setting.epochs).taught(lesson, streams[number])
            if teaching.production:
                return teaching.heard(run.as_dataset(), seat.lesson, rng)
            return decode(run)

        return lambda seats: [speak(seat) for seat in seats]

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
                    for family, pupil in self._pupils.items():
                        run = pupil.taught(lesson, stream(self._seed, number, _SCORING))
                        descriptions[family] = run.description
                        records = zip(pupil.schedule.records, run.schedule.records, strict=True)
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
