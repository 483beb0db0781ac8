"""A forecast of any learner's later generations from its first two."""

import warnings
from collections.abc import Callable

import numpy as np
from scipy import optimize, special

from deeplinear.arrays import Floats
from deeplinear.core.dimensions import dimensions_of
from deeplinear.core.run import Chain
from deeplinear.errors import InputError, NotApplicableError, invalid, whole_number

# Kept shares are squeezed this far from 0 and 1, so that they have a logit.
_EDGE = 1e-3
# A parent's share below this says nothing of what its child keeps.
_HELD = 0.05


def extrapolate(chain: Chain, generations: int = 10) -> Floats:
    """Forecast the shares of a chain's later generations from its first two.

    The second learner shows how much of a dimension a learner keeps, given its size. That curve is
    applied again and again. A deep learner goes by the size in its lesson, and a shallow one does
    not, so the size counts as size × share^θ, with the θ at which the two learners agree best.
    A dimension that lies off the curve, as unequal weights make some do, stays as far off it.

    Args:
        chain: A chain of any learner, each taught its parent's outputs. Only two generations count.
        generations: How many rows to give, with those two.

    Returns:
        The shares, generations × dimensions. A warning says if there is too little to go on.

    Examples:
        >>> import deeplinear as dl
        >>> chain = dl.iterate(dl.read_table("examples/living_things.csv"), generations=2)
        >>> (dl.extrapolate(chain, generations=10)[-1] > 0.5).tolist()[:6]
        [True, True, True, True, False, False]
    """
    if not isinstance(chain, Chain):
        raise invalid("chain", "the result of deeplinear.iterate", type(chain).__name__)
    if len(chain) < 2:
        raise InputError("A forecast needs a chain of at least two generations.")
    if chain.settings.get("channel"):
        raise NotApplicableError(
            "The forecast is for learners that are taught their parent's outputs, and this chain's "
            "channel changes them. Run the whole chain."
        )
    count, sizes = whole_number("generations", generations), dimensions_of(chain.data).sizes
    rows = [run.shares() for run in chain[:2]]
    first, second = (np.clip(row, 1e-9, None) for row in rows)
    held, kept = first > _HELD, second / first
    if np.count_nonzero(held) < 2 or len(np.unique(sizes[held].round(9))) < 2:
        warnings.warn(
            "The first learner has fewer than two dimensions of different sizes, which is too "
            "little to go on. The forecast only repeats what the second learner kept.",
            stacklevel=2,
        )
        held = np.ones_like(held)
    by_first = _rising(sizes, first, np.ones(len(sizes)))
    power = min(
        np.linspace(0, 1, 11),
        key=lambda power: np.sum((first * _share(by_first(sizes * first**power)) - second) ** 2),
    )
    # Below the second learner's smallest dimension, only the first learner shows what is kept.
    effective = sizes * first**power
    below = sizes < effective[held].min()
    keeps = _rising(
        np.r_[effective[held], sizes[below]],
        np.r_[kept[held], first[below]],
        np.r_[first[held] ** 2, np.full(below.sum(), _HELD**2)],
    )
    offsets = held * (_logit(kept) - keeps(effective))
    while len(rows) < count:
        rows.append(rows[-1] * _share(offsets + keeps(sizes * rows[-1].clip(1e-9, 1) ** power)))
    return np.array(rows[:count])


def _rising(sizes: Floats, kept: Floats, weights: Floats) -> Callable[[Floats], Floats]:
    """The logits of the rising curve nearest these points, straight between them."""
    order = np.argsort(sizes, kind="stable")
    logits = _logit(optimize.isotonic_regression(kept[order], weights=weights[order]).x)
    return lambda at: np.asarray(np.interp(at, sizes[order], logits))


def _logit(share: Floats) -> Floats:
    return np.asarray(special.logit(_EDGE + (1 - 2 * _EDGE) * share.clip(0, 1)))


def _share(logit: Floats) -> Floats:
    return np.asarray((special.expit(logit) - _EDGE) / (1 - 2 * _EDGE)).clip(0, 1)
