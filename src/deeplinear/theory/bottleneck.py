"""Bottlenecks that keep the first modes and remove the rest (Theorem 2 of Jarvis et al.).

After G generations each kept mode must be within the tolerance ρ of its first asymptote, and each
other mode below ρ. `singular_values` lists the kept modes first, and `keep` counts its entries.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from deeplinear import kernels
from deeplinear.arrays import Floats
from deeplinear.errors import invalid, positive_number, share, whole_number
from deeplinear.theory.learning import strength

_Modes = tuple[Floats, Floats]


def window(
    generations: int,
    keep: int,
    tolerance: float,
    singular_values: ArrayLike,
    input_variances: ArrayLike,
    pi0: float,
    depth: int = 2,
    mix: float = 0.0,
) -> tuple[float, float]:
    """The least time u that keeps the first `keep` modes, and the time below which the rest go.

    A bottleneck exists for this many generations if the first is less than the second. Both grow
    with the number of generations. The second is infinite where no other mode ever reaches ρ, and
    0 where π0 is not below ρ.

    Args:
        generations: G.
        keep: How many entries of `singular_values` to keep.
        tolerance: ρ.
        singular_values: λ.
        input_variances: δ.
        pi0: The starting strength π0.
        depth: L, the number of weight matrices.
        mix: The original data's share in each generation's targets.

    Returns:
        The two times. The window is open if the first is below the second.

    Examples:
        >>> from deeplinear import theory
        >>> modes = [1.93649, 1.11803, 0.86603], [2.5, 2.5, 1.5]
        >>> [round(time, 2) for time in theory.window(3, 2, 0.005, *modes, pi0=1e-6)]
        [8.35, 8.86]
    """
    count, tolerance = (
        whole_number("generations", generations),
        positive_number("tolerance", tolerance),
    )
    kept, others, setting = _split(keep, singular_values, input_variances, pi0, depth, mix)
    return (
        kernels.curves.time_to_keep(count, tolerance, *kept, setting),
        kernels.curves.time_to_remove(count, tolerance, *others, setting),
    )


def least_generations(
    keep: int,
    tolerance: float,
    singular_values: ArrayLike,
    input_variances: ArrayLike,
    pi0: float,
    depth: int = 2,
    mix: float = 0.0,
    limit: int = 100,
) -> int | None:
    """The fewest generations whose `window` is open; None if that is more than `limit`.

    Args:
        keep: How many of the modes are to be kept.
        tolerance: ρ.
        singular_values: λ for each mode.
        input_variances: δ for each mode.
        pi0: The starting strength π0.
        depth: The number of weight matrices.
        mix: The original data's share of each child's targets.
        limit: Where the search stops.

    Returns:
        The number of generations, or None.

    Examples:
        >>> from deeplinear import theory
        >>> modes = [1.93649, 1.11803, 0.86603], [2.5, 2.5, 1.5]
        >>> theory.least_generations(2, 0.005, *modes, pi0=1e-6)
        3
    """
    limit, tolerance = whole_number("limit", limit), positive_number("tolerance", tolerance)
    kept, others, setting = _split(keep, singular_values, input_variances, pi0, depth, mix)
    if len(others[0]) and pi0 >= tolerance:
        return None
    count = 1
    while count <= limit:
        time = kernels.curves.time_to_keep(count, tolerance, *kept, setting)
        if math.isinf(time):
            break
        needed = kernels.curves.generations_to_remove(time, tolerance, *others, setting, limit)
        if needed <= count:
            return count
        # A longer chain needs at least this time, so none shorter than `needed` can do.
        count = needed
    return None


def _split(
    keep: int,
    singular_values: ArrayLike,
    input_variances: ArrayLike,
    pi0: float,
    depth: int,
    mix: float,
) -> tuple[_Modes, _Modes, "kernels.curves.Setting"]:
    pi0 = positive_number("pi0", pi0)
    shape = strength(0.0, singular_values, input_variances, pi0, depth).shape
    values, variances = (
        np.broadcast_to(np.asarray(array, dtype=float), shape).flatten()
        for array in (singular_values, input_variances)
    )
    if (keep := whole_number("keep", keep)) > len(values):
        raise invalid("keep", f"at most the number of modes, {len(values)}", keep)
    asymptotes = values / variances
    kept, others = (asymptotes[:keep], variances[:keep]), (asymptotes[keep:], variances[keep:])
    return kept, others, (pi0, whole_number("depth", depth), share("mix", mix))
