"""How much of the original data stops a chain from losing a mode."""

import numpy as np
from numpy.typing import ArrayLike

from deeplinear.arrays import Floats
from deeplinear.errors import invalid
from deeplinear.theory.learning import strength

_POINTS, _ZOOMS = 33, 10
# Below this, what one generation takes from a mode is lost in rounding.
_SMALLEST_SHARE = 1e-14


def least_mix(
    time: ArrayLike,
    singular_values: ArrayLike,
    input_variances: ArrayLike,
    pi0: ArrayLike,
    depth: int = 2,
    level: ArrayLike = 0.5,
) -> Floats:
    """The least share m of original data that holds a mode at `level` × its asymptote for ever.

    A learner whose asymptote is a ends at f(a), and its child's is m·a⁰ + (1 − m)·f(a). The chain
    falls from a⁰ to the largest fixed point, and a is one at m = (a − f(a))/(a⁰ − f(a)). The answer
    is the least such m over all a up to a⁰ with f(a) ≥ `level`·a⁰.

    Args:
        time: Each learner's u = rate × epochs.
        singular_values: λ.
        input_variances: δ.
        pi0: The starting strength π0.
        depth: L, the number of weight matrices.
        level: The share of the first asymptote to hold.

    Returns:
        The shares. They are NaN where even the first generation ends below the level, so that no
        share is enough. Shares under 1e-14 are given as 1e-14.

    Examples:
        >>> from deeplinear import theory
        >>> round(float(theory.least_mix(10.0, 0.8660254, 1.5, pi0=1e-6)), 3)
        0.406
    """
    if not np.all((np.asarray(level) > 0) & (np.asarray(level) < 1)):
        raise invalid("level", "above 0 and below 1", level)
    finals = strength(time, singular_values, input_variances, pi0, depth)
    time, values, variances, start, level = (
        np.asarray(array, dtype=float)
        for array in np.broadcast_arrays(time, singular_values, input_variances, pi0, level)
    )
    first = values / variances
    goal = level * first
    low, high = goal, first
    steps = np.linspace(0, 1, _POINTS).reshape(-1, *[1] * first.ndim)
    for _ in range(_ZOOMS):
        asymptotes = low + steps * (high - low)
        ends = strength(time, asymptotes * variances, variances, start, depth)
        shares = np.divide(
            asymptotes - ends, first - ends, out=np.ones(ends.shape), where=ends < first
        )
        shares[ends < goal] = np.inf
        best = np.take_along_axis(asymptotes, shares.argmin(axis=0)[None], axis=0)[0]
        step = (high - low) / (_POINTS - 1)
        low, high = np.maximum(best - step, low), np.minimum(best + step, high)
    least = np.where(start >= goal, 0.0, np.clip(shares.min(axis=0), _SMALLEST_SHARE, 1.0))
    return np.where(finals >= goal, least, np.nan)
