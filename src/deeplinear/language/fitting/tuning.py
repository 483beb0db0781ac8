"""Tune a speaker until its chains end as people's do.

The likeliest speaker hedges, and what it loses in each generation adds up along a chain. Six
dials make it more decided. Their effects on the chains are measured by simulation, and they are
set where the chains fit best for the bits that this costs.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import hadamard
from scipy.optimize import minimize

from deeplinear.arrays import Floats
from deeplinear.language.replay.endings import ends_of, last_measures
from deeplinear.language.replay.lessons import Trial
from deeplinear.language.replay.speakers import speaker_chains
from deeplinear.language.replay.teaching import Teaching
from deeplinear.learners.speakers.likelihood import Answers
from deeplinear.learners.speakers.speaker import Speaker
from deeplinear.lexicon.experiments import Experiment

#: For each dial, the parameters that it moves. One turn is `Speaker.scaled` by these factors.
DIALS = (
    # Meaning counts for more, and the more so for able people.
    {"focus": 3.0, "echo_focus": 3.0, "focus_spread": 2.0},
    {"echo_focus": 2.0},
    {"salience": 1.6},
    {"lapse": 1 / 3},
    {"recall": 3.0},
    {"echo": 2.0},
)
#: A spread between chains cannot be told from fewer.
FEWEST_CHAINS = 3

_LAST_GENERATIONS = 3
# A statistic that is one standard error off costs as much as this many bits a word.
_PRICE = 0.25
# The dials' effects are measured, and trusted, from no turn to twice this.
_REACH = 0.75
# Standard errors are at least these, in structure, words and transmission error.
_FINEST = np.array([0.01, 0.2, 0.005])
_DESIGN_RUNS = 8


def turned(speaker: Speaker, turns: Floats) -> Speaker:
    """The speaker with each of `DIALS` turned so far."""
    factors: dict[str, float] = {}
    for dial, turn in zip(DIALS, turns.tolist(), strict=True):
        for name, factor in dial.items():
            factors[name] = factors.get(name, 1.0) * factor**turn
    return speaker.scaled(**factors)


@dataclass(frozen=True)
class Effort:
    """The chains simulated for each run of the `design`, and for each of the `corrections`."""

    design: int
    corrections: tuple[int, ...]


#: For the speaker that is kept, and for those that only score a fold.
THOROUGH, ROUGH = Effort(96, (192, 192)), Effort(16, (96,))


class Tuner:
    """Tunes speakers to the chains of some `trials`, whose `answers` give the cost in bits."""

    def __init__(
        self,
        people: Experiment,
        trials: Sequence[Trial],
        answers: Answers,
        rng: np.random.Generator,
    ) -> None:
        self._people, self._trials, self._answers, self._rng = people, trials, answers, rng
        self._teaching = Teaching.of(trials)
        self._count = len({trial.chain for trial in trials})

    def tune(self, speaker: Speaker, effort: Effort) -> Speaker:
        """The speaker with its dials at their best turns."""
        # Turning all the dials at once, in a balanced design, lets every run measure each of them.
        signs = hadamard(_DESIGN_RUNS)[:, 1 : len(DIALS) + 1]
        settings = [turned(speaker, _REACH * (1 + row)) for row in signs]
        misses = np.array([self._misses(one, effort.design) for one in settings])
        effects = misses[:, 0].T @ signs / (len(signs) * _REACH)
        centre = np.full(len(DIALS), _REACH)
        turns = self._best_turns(speaker, centre, effects, *misses.mean(axis=0))
        for chains in effort.corrections:
            left = self._misses(turned(speaker, turns), chains)
            turns = self._best_turns(speaker, turns, effects, *left)
        return turned(speaker, turns)

    def _misses(self, speaker: Speaker, chains: int) -> tuple[Floats, Floats]:
        """The models' means and standard deviations less the people's, and the standard errors."""
        repeats = -(-chains // self._count)
        people = self._people
        models = speaker_chains(speaker, people, self._trials, self._teaching, repeats, self._rng)
        theirs, ours = (
            last_measures(experiment, ends, _LAST_GENERATIONS)
            for experiment, ends in zip((people, models), ends_of(people, models), strict=True)
        )
        # A measure may be undefined in every chain, as structure is with one attribute.
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            means = [np.nanmean(values, axis=(0, 1)) for values in (theirs, ours)]
            spreads = [
                np.sqrt(np.nanmean(np.nanvar(values, axis=0, ddof=1), axis=0))
                for values in (theirs, ours)
            ]
        errors = np.fmax(spreads[0] / np.sqrt(self._count), _FINEST)
        misses = np.concatenate([means[1] - means[0], spreads[1] - spreads[0]])
        # A standard deviation's own error is about 1/√2 of the mean's, if the chains are normal.
        # They are far from that, so the spreads are trusted no more than the means.
        return np.nan_to_num(misses), np.tile(errors, 2)

    def _best_turns(
        self, speaker: Speaker, at: Floats, effects: Floats, misses: Floats, errors: Floats
    ) -> Floats:
        """From the `misses` `at` some turns, and what a turn of each dial adds to them."""
        answers = self._answers

        def cost(turns: Floats) -> float:
            tuned = turned(speaker, turns)
            bits = (answers.bits_alone(tuned) + answers.bits_in_turn(tuned)).sum() / 2
            expected = (misses + effects @ (turns - at)) / errors
            return float(bits / answers.counts.sum() + _PRICE * expected @ expected)

        found = minimize(cost, at, method="SLSQP", bounds=[(0, 2 * _REACH)] * len(DIALS), tol=2e-3)
        return np.asarray(found.x)
