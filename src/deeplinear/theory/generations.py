"""Strengths over generations, and the bottlenecks that keep the first modes and remove the rest.

Each learner's asymptote comes from its ancestors' strengths. A bottleneck (Theorem 2 of Jarvis et
al.) works if after G generations each kept mode is within the tolerance ρ of its first asymptote,
and each other mode below ρ. `singular_values` lists the kept modes first; `keep` counts them.
"""

import math
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np
from numpy.typing import ArrayLike

from deeplinear import kernels
from deeplinear.arrays import Floats
from deeplinear.errors import invalid, positive_number, share, whole_number
from deeplinear.theory.learning import imbalanced_strength, strength

# `half_life` runs this many generations one by one, and treats the rest as smooth.
_COUNTED = 1000
_BISECTIONS, _POINTS = 60, 2001

#: A learner's final strengths, given the mean strengths that its ancestors pass on.
_Learner = Callable[[Floats], Floats]


def chain_strengths(
    generations: int,
    time: ArrayLike,
    singular_values: ArrayLike,
    input_variances: ArrayLike,
    pi0: ArrayLike,
    depth: int = 2,
    mix: float = 0.0,
    *,
    accumulate: bool = False,
    imbalance: float = 0.0,
) -> Floats:
    """Each generation's final strengths in a chain on aligned data.

    The next asymptote is the parent's final strength, a ← π(u) (Jarvis et al.). With accumulated
    data it is the mean over the original and all ancestors: after generation g,
    a ← a + (π(u) − a)/(g + 2) (Gerstgrasser et al., 2024). Mixing then takes m·a⁰ + (1 − m)·a.

    Args:
        generations: How many learners in turn.
        time: Each one's u = rate × epochs.
        singular_values: λ.
        input_variances: δ.
        pi0: The starting strength.
        depth: L.
        mix: m, the original data's share.
        accumulate: Keep every ancestor's outputs, in place of only the parent's.
        imbalance: b between the layers, at depth 2; see `imbalanced_strength`.

    Returns:
        The strengths, with the generations along a new first axis.

    Examples:
        >>> from deeplinear import theory
        >>> mode = 0.8660254, 1.5
        >>> theory.chain_strengths(10, 10.0, *mode, pi0=1e-6)[[0, 4, 9]].round(3).tolist()
        [0.568, 0.457, 0.0]
        >>> kept = theory.chain_strengths(10, 10.0, *mode, pi0=1e-6, accumulate=True)
        >>> kept[[0, 4, 9]].round(3).tolist()
        [0.568, 0.549, 0.534]
    """
    count = whole_number("generations", generations)
    learner, first = _learner(time, singular_values, input_variances, pi0, depth, mix, imbalance)
    passed, finals = first, []
    for generation in range(count):
        finals.append(learner(passed))
        passed = _passed_on(passed, finals[-1], generation, accumulate)
    return np.array(finals)


def half_life(
    time: float,
    singular_values: ArrayLike,
    input_variances: ArrayLike,
    pi0: float,
    depth: int = 2,
    mix: float = 0.0,
    *,
    accumulate: bool = False,
    imbalance: float = 0.0,
) -> Floats:
    """The number of generations run until each mode is below half its first asymptote.

    Args:
        time: Each learner's training time u.
        singular_values: λ for each mode.
        input_variances: δ for each mode.
        pi0: The starting strength π0.
        depth: The number of weight matrices.
        mix: The original data's share of each child's targets.
        accumulate: Whether each child is also taught every ancestor's data.
        imbalance: As in `chain_strengths`.

    Returns:
        The counts, exact up to 1,000 generations and to about 0.1% beyond. With accumulated data
        they grow exponentially, and it is their logarithm that has this accuracy. They are
        infinite where a generation takes less than 1e-13 of the mode, where mixing holds it above
        half, or beyond 1e308.

    Examples:
        >>> from deeplinear import theory
        >>> float(theory.half_life(10.0, 0.8660254, 1.5, pi0=1e-6))
        7.0
        >>> float(theory.half_life(10.0, 0.8660254, 1.5, pi0=1e-6, accumulate=True))
        83.0
    """
    learner, first = _learner(time, singular_values, input_variances, pi0, depth, mix, imbalance)
    if not accumulate and not imbalance:
        variances = np.broadcast_to(np.asarray(input_variances, dtype=float), first.shape)
        one_mode = partial(_half_life, float(time), float(pi0), depth, float(mix))
        return np.asarray(np.vectorize(one_mode, [float])(first, variances))

    lives, passed = np.full(first.shape, np.inf), first
    for generation in range(_COUNTED):
        finals = learner(passed)
        lives = np.where(finals < first / 2, np.minimum(lives, generation + 1), lives)
        if np.isfinite(lives).all():
            return lives
        passed = _passed_on(passed, finals, generation, accumulate)
    steps = _steps_to_half(learner, passed, first)
    with np.errstate(over="ignore"):
        # Accumulating, generation g takes 1/(g + 2) of a step, and those sum to ln(g + 3/2).
        later = (_COUNTED + 1.5) * np.exp(steps) - 1.5 if accumulate else _COUNTED + steps
    return np.where(np.isfinite(lives), lives, np.ceil(later) + 1)


# A result asks several times, and tied modes repeat.
@lru_cache(maxsize=10_000)
def _half_life(
    time: float, start: float, depth: int, mix: float, first: float, variance: float
) -> float:
    """Of one mode, in plain Python: loading compiled code would take longer than the count."""

    def final(asymptote: float) -> float:
        if depth == 1:
            return start - (asymptote - start) * math.expm1(-variance * time)
        if depth > 2:
            return kernels.curves.strength(time, asymptote, variance, start, depth)
        duration = 2 * variance * (asymptote := max(asymptote, 1e-17 * start)) * time
        return 1 / (math.exp(-duration) / start - math.expm1(-duration) / asymptote)

    asymptote, generations = first, 1
    while (reached := final(asymptote)) >= first / 2:
        drop = asymptote - (mix * first + (1 - mix) * reached)
        if drop < 1e-13 * first or not first:
            return math.inf
        if generations > _COUNTED and drop < 1e-5 * first:
            # Slow erosion is smooth, so cross many generations at the rate of their midpoint.
            middle = asymptote - 5e-5 * first
            if (slope := middle - (mix * first + (1 - mix) * final(middle))) <= 0:
                return math.inf
            if slope > drop / 2:
                generations += (crossed := round(1e-4 * first / slope)) - 1
                drop = crossed * slope
        asymptote, generations = asymptote - drop, generations + 1
    return generations


def noise_growth(generations: int, mix: float = 0.0, *, accumulate: bool = False) -> Floats:
    """How the error of fully trained learners grows when each one's targets have fresh noise.

    The error is E‖(W_g − W*)X‖²/P, in units of the first learner's, σ²ND/P, for P items, N inputs
    and D outputs. In generation g it is g + 1 if outputs replace the data, and Σ_{k=1…g+1} 1/k²
    if they accumulate (Gerstgrasser et al., 2024). If a share m of the true targets is mixed in
    before the noise is added, it is Σ_{k=0…g} (1 − m)^(2k).

    Args:
        generations: How many learners in turn.
        mix: m.
        accumulate: Keep every ancestor's outputs. It cannot be combined with `mix`.

    Returns:
        Each generation's expected error.

    Examples:
        >>> from deeplinear import theory
        >>> theory.noise_growth(3).tolist(), theory.noise_growth(3, mix=0.5).tolist()
        ([1.0, 2.0, 3.0], [1.0, 1.25, 1.3125])
    """
    ages, mix = np.arange(whole_number("generations", generations)), share("mix", mix)
    if accumulate and mix:
        raise invalid("mix", "0 where data accumulate", mix)
    return np.cumsum(1 / (ages + 1.0) ** 2 if accumulate else (1 - mix) ** (2.0 * ages))


def _learner(
    time: ArrayLike,
    singular_values: ArrayLike,
    input_variances: ArrayLike,
    pi0: ArrayLike,
    depth: int,
    mix: float,
    imbalance: float,
) -> tuple[_Learner, Floats]:
    """One generation as a function, and the first asymptotes."""
    mix, variances = share("mix", mix), np.asarray(input_variances, dtype=float)
    if imbalance and depth != 2:
        raise invalid("depth", "2 where there is an imbalance", depth)

    def trained(values: ArrayLike) -> Floats:
        if imbalance:
            return imbalanced_strength(time, values, variances, imbalance, pi0)
        return strength(time, values, variances, pi0, depth)

    shape = trained(singular_values).shape
    first = np.broadcast_to(np.divide(singular_values, variances), shape)
    return lambda passed: trained(variances * (mix * first + (1 - mix) * passed)), first


def _passed_on(passed: Floats, finals: Floats, generation: int, accumulate: bool) -> Floats:
    return passed + (finals - passed) / (generation + 2) if accumulate else finals


def _steps_to_half(learner: _Learner, passed: Floats, first: Floats) -> Floats:
    """How many slow steps a ← f(a) lead from `passed` until f(a) is half of `first`."""
    low, high = np.zeros(first.shape), passed
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        above = learner(middle) >= first / 2
        low, high = np.where(above, low, middle), np.where(above, middle, high)
    path = np.linspace(high, passed, _POINTS)
    drops = path - learner(path)
    moving = (drops > 1e-13 * first).all(axis=0)
    steps = np.trapezoid(1 / np.where(moving, drops, 1.0), path, axis=0)
    return np.where(moving, steps, np.inf)


_MIX_POINTS, _ZOOMS = 33, 10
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
    steps = np.linspace(0, 1, _MIX_POINTS).reshape(-1, *[1] * first.ndim)
    for _ in range(_ZOOMS):
        asymptotes = low + steps * (high - low)
        ends = strength(time, asymptotes * variances, variances, start, depth)
        shares = np.divide(
            asymptotes - ends, first - ends, out=np.ones(ends.shape), where=ends < first
        )
        shares[ends < goal] = np.inf
        best = np.take_along_axis(asymptotes, shares.argmin(axis=0)[None], axis=0)[0]
        step = (high - low) / (_MIX_POINTS - 1)
        low, high = np.maximum(best - step, low), np.minimum(best + step, high)
    least = np.where(start >= goal, 0.0, np.clip(shares.min(axis=0), _SMALLEST_SHARE, 1.0))
    return np.where(finals >= goal, least, np.nan)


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
    count = whole_number("generations", generations)
    tolerance = positive_number("tolerance", tolerance)
    kept, others, setting = _split(keep, singular_values, input_variances, pi0, depth, mix)
    return (
        kernels.curves.time_to_keep(count, tolerance, kept, setting),
        kernels.curves.time_to_remove(count, tolerance, others, setting),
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
        time = kernels.curves.time_to_keep(count, tolerance, kept, setting)
        if math.isinf(time):
            break
        needed = kernels.curves.generations_to_remove(time, tolerance, others, setting, limit)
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
) -> "tuple[kernels.curves.Modes, kernels.curves.Modes, kernels.curves.Setting]":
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
