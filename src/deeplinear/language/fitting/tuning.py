"""Tune a speaker until its chains run as people's do.

The likeliest speaker hedges, and what it loses in each generation adds up along a chain. Three
dials make it more decided. Their effects on the chains are measured by simulation, and they are
set where the chains fit best for the bits that this costs.
"""

import warnings
from collections.abc import Callable, Sequence

import numpy as np
from scipy.linalg import hadamard
from scipy.optimize import minimize

from deeplinear.arrays import Floats
from deeplinear.language.replay.model_chains import courses
from deeplinear.language.statistics import pooled_carry_over
from deeplinear.learners.speakers.likelihood import Answers
from deeplinear.learners.speakers.speaker import Speaker
from deeplinear.lexicon.experiments import Experiment

#: For each dial, the parameters that it moves. One turn is `Speaker.scaled` by these factors.
DIALS = (
    # Attention follows the evidence more closely, which raises the carry-over.
    {"trust": 2.0, "selectivity": 3.0},
    # Meaning is ignored less often, so that a structured language stays so.
    {"lapse": 0.2, "echo_focus": 1.2},
    # More words are said whole, so that fewer are made up.
    {"recall": 2.5, "repeat": 1.5},
)
#: A spread between chains cannot be told from fewer.
FEWEST_CHAINS = 3

# A statistic that is one standard error off costs as much as this many bits a word.
_PRICE = 0.25
# The dials' effects are measured, and trusted, from no turn to twice this.
_REACH = 0.75
# Standard errors are at least these, in structure, words and transmission error.
_FINEST = np.array([0.01, 0.2, 0.005])
_DESIGN_RUNS = 4
#: The chains that are simulated for each run of the design, and then for each correction: for the
#: speaker that is kept, and for those that only score a fold.
THOROUGH, ROUGH = (96, 192, 192), (24, 96)


def turned(speaker: Speaker, turns: Floats) -> Speaker:
    """The speaker with each of `DIALS` turned so far."""
    dials = zip(DIALS, turns.tolist(), strict=True)
    return speaker.scaled(**{name: dial[name] ** turn for dial, turn in dials for name in dial})


def tune_to(
    people: Experiment,
    speaker: Speaker,
    simulate: Callable[[Speaker, int], Experiment],
    answers: Answers,
    chains: Sequence[int],
) -> Speaker:
    """The speaker with its dials at their best turns.

    `simulate` makes so many of a speaker's `chains`, and people's `answers` give the cost in bits.
    """

    def measured(turns: Floats, count: int) -> tuple[Floats, Floats]:
        return _misses(people, simulate(turned(speaker, turns), count))

    def best_turns(at: Floats, misses: Floats, errors: Floats) -> Floats:
        def cost(turns: Floats) -> float:
            tuned = turned(speaker, turns)
            bits = (answers.bits_alone(tuned) + answers.bits_in_turn(tuned)).sum() / 2
            expected = (misses + effects @ (turns - at)) / errors
            return float(bits / answers.counts.sum() + _PRICE * expected @ expected)

        found = minimize(cost, at, method="SLSQP", bounds=[(0, 2 * _REACH)] * len(DIALS), tol=2e-3)
        return np.asarray(found.x)

    # Turning all the dials at once, in a balanced design, lets every run measure each of them.
    signs = hadamard(_DESIGN_RUNS)[:, 1 : len(DIALS) + 1]
    design = np.array([measured(_REACH * (1 + row), chains[0]) for row in signs])
    effects = design[:, 0].T @ signs / (len(signs) * _REACH)
    turns = best_turns(np.full(len(DIALS), _REACH), *design.mean(axis=0))
    for count in chains[1:]:
        turns = best_turns(turns, *measured(turns, count))
    return turned(speaker, turns)


def _misses(people: Experiment, models: Experiment) -> tuple[Floats, Floats]:
    """The models' statistics less the people's, and the standard errors of the people's."""
    theirs, ours = (np.array(list(side.values())) for side in courses(people, models))
    # A measure may be undefined in every chain, as structure is with one attribute.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        without = [_statistics(np.delete(theirs, chain, 0)) for chain in range(len(theirs))]
        errors = np.nanstd(without, axis=0) * np.sqrt(len(theirs) - 1)
        misses = np.nan_to_num(_statistics(ours) - _statistics(theirs))
    return misses, np.fmax(errors, [*np.tile(_FINEST, 3), _FINEST[0], 0.05])


def _statistics(values: Floats) -> Floats:
    """What is tuned to, from chains × generations × measures.

    That is each measure's mean for the first learner, the last third and those between; the spread
    of structure between chains in the last third; and its carry-over.
    """
    learners = values[:, 1:]
    last = max(learners.shape[1] // 3, 1)
    parts = learners[:, :1], learners[:, 1:-last], learners[:, -last:]
    spread = np.sqrt(np.nanmean(np.nanvar(parts[-1][..., 0], axis=0, ddof=1)))
    carried = pooled_carry_over(np.stack([learners[:, :-1, 0], learners[:, 1:, 0]]))
    return np.hstack([*(np.nanmean(part, axis=(0, 1)) for part in parts), spread, carried])
