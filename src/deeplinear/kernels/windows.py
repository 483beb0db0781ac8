"""How long each mode lasts in a chain, and the training time at which it just lasts."""

import math

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.kernels.compile import compiled
from deeplinear.kernels.curves import strength

#: The starting strength, the depth, and the original data's share of each child's targets.
Setting = tuple[float, int, float]


@compiled
def _lifetime(
    time: float, level: float, first: float, variance: float, setting: Setting, limit: int
) -> int:
    """Generations run until the final strength is below `level`; `limit` + 1 if that is more."""
    start, depth, mix = setting
    asymptote = first
    for generations in range(1, limit + 1):
        final = strength(time, asymptote, variance, start, depth)
        if final < level:
            return generations
        previous, asymptote = asymptote, mix * first + (1 - mix) * final
        if asymptote == previous:
            break
    return limit + 1


@compiled
def _edge(level: float, first: float, variance: float, setting: Setting, generations: int) -> float:
    """The least time at which the mode ends every generation at `level` or above."""
    if level <= setting[0]:
        return 0.0
    low, high = 0.0, 1 / (first * variance)
    while _lifetime(high, level, first, variance, setting, generations) <= generations:
        low, high = high, 2 * high
        if not math.isfinite(high):
            return np.inf
    while high - low > 1e-12 * high:
        middle = (low + high) / 2
        if _lifetime(middle, level, first, variance, setting, generations) > generations:
            high = middle
        else:
            low = middle
    return high


@compiled
def time_to_keep(
    generations: int, tolerance: float, asymptotes: Floats, variances: Floats, setting: Setting
) -> float:
    """The least time at which every mode ends within `tolerance` of its asymptote."""
    time = 0.0
    # The weakest mode usually decides, and then one run each settles the others.
    for i in range(len(asymptotes) - 1, -1, -1):
        level = asymptotes[i] - tolerance
        if _lifetime(time, level, asymptotes[i], variances[i], setting, generations) <= generations:
            time = _edge(level, asymptotes[i], variances[i], setting, generations)
            if not math.isfinite(time):
                break
    return time


@compiled
def time_to_remove(
    generations: int, tolerance: float, asymptotes: Floats, variances: Floats, setting: Setting
) -> float:
    """The time below which every mode ends under `tolerance`."""
    if len(asymptotes) and setting[0] >= tolerance:
        return 0.0
    time = np.inf
    for i in range(len(asymptotes)):
        first, variance = asymptotes[i], variances[i]
        if first > tolerance and (
            time == np.inf
            or _lifetime(time, tolerance, first, variance, setting, generations) > generations
        ):
            time = _edge(tolerance, first, variance, setting, generations)
    return time


@compiled
def generations_to_remove(
    time: float,
    tolerance: float,
    asymptotes: Floats,
    variances: Floats,
    setting: Setting,
    limit: int,
) -> int:
    """Generations run until every mode is under `tolerance`; `limit` + 1 if that is more."""
    longest = 1
    for i in range(len(asymptotes)):
        lifetime = _lifetime(time, tolerance, asymptotes[i], variances[i], setting, limit)
        longest = max(longest, lifetime)
        if longest > limit:
            break
    return longest
