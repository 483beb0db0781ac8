"""One learner's strength on one mode: dπ/du = L·π^(2−2/L)·(λ − δπ), from π0.

Throughout, `singular_values` is λ, `input_variances` is δ, `depth` is L (the number of weight
matrices), and time is u = rate × epochs. Sources: Saxe, McClelland and Ganguli (2019); Jarvis,
Klein, Rosman and Saxe.

Two layers may differ in size by an imbalance b, with W2ᵀW2 − W1W1ᵀ = bI, which gradient flow
conserves. Then dπ/du = √(b² + 4π²)·(λ − δπ). At b = 0 this is the deep curve. Where |b| is far
above π it is the shallow curve, sped up by |b|.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from deeplinear import kernels
from deeplinear.arrays import Floats
from deeplinear.errors import invalid, positive_number, whole_number


def strength(
    time: ArrayLike,
    singular_values: ArrayLike,
    input_variances: ArrayLike,
    pi0: ArrayLike,
    depth: int = 2,
) -> Floats:
    """π(u). With a = λ/δ it is a + (π0 − a)e^(−δu) at depth 1 and a/[1 + (a/π0 − 1)e^(−2λu)] at 2.

    Beyond depth 2 it is the inverse of `time_to_reach`, and networks follow it from the aligned
    start only. Source: Saxe, McClelland and Ganguli (2019).

    Args:
        time: u = rate × epochs.
        singular_values: λ.
        input_variances: δ.
        pi0: The starting strength π0.
        depth: L, the number of weight matrices.

    Returns:
        π, in the shape to which the arguments broadcast.

    Examples:
        >>> import deeplinear as dl
        >>> modes = dl.datasets.toy().spectrum
        >>> found = dl.theory.strength(10.0, modes.singular_values, modes.input_variances, 1e-4)
        >>> found.round(3).tolist()
        [2.526, 0.433, 0.015, 0.015]
    """
    if not np.all(np.asarray(time) >= 0):
        raise invalid("time", "0 or more", time)
    arrays = _by_mode(time, singular_values, input_variances, pi0)
    times, ends, variances, starts = (array.flatten() for array in arrays)
    # The usual depths need no compiled code, whose loading is a fifth of a short command.
    if whole_number("depth", depth) == 1:
        found = starts - (ends - starts) * np.expm1(-variances * times)
    elif depth == 2:
        # The floor on the asymptote gives the limit for one of 0.
        ends = np.maximum(ends, 1e-17 * starts)
        duration = 2 * variances * ends * times
        found = 1 / (np.exp(-duration) / starts - np.expm1(-duration) / ends)
        found = np.where((times == 0) | (starts == ends), starts, found)
    else:
        found = kernels.curves.strengths(times, ends, variances, starts, depth)
    return found.reshape(arrays[0].shape)


def time_to_reach(
    goal: ArrayLike,
    singular_values: ArrayLike,
    input_variances: ArrayLike,
    pi0: ArrayLike,
    depth: int = 2,
) -> Floats:
    """The time at which π first is at least `goal`: ∫ dπ/[L·π^(2−2/L)·(λ − δπ)] from π0.

    For the goal p that is ln[(a − π0)/(a − p)]/δ at depth 1, and ln[p(a − π0)/(π0(a − p))]/2λ at 2.

    Args:
        goal: The strength to reach.
        singular_values: λ.
        input_variances: δ.
        pi0: The starting strength π0.
        depth: L, the number of weight matrices.

    Returns:
        The times u. They are 0 where π0 is at the goal already, and infinite where π never is.
    """
    depth = whole_number("depth", depth)
    goals, ends, variances, starts = _by_mode(goal, singular_values, input_variances, pi0)
    times = np.where(goals <= starts, 0.0, np.inf)
    reached = ~((goals <= starts) | (goals >= ends))
    goals, ends, variances, starts = (array[reached] for array in (goals, ends, variances, starts))
    with np.errstate(all="ignore"):
        if depth > 2:
            durations = kernels.curves.durations(starts / ends, goals / ends, depth)
        else:
            durations = np.log((ends - starts) / (ends - goals))
            durations += np.log(goals / starts) if depth == 2 else 0.0
        times[reached] = durations / (depth * variances * ends ** (2 - 2 / depth))
    return times


def escaping_time(
    tolerance: float,
    singular_values: ArrayLike,
    input_variances: ArrayLike,
    pi0: ArrayLike,
    depth: int = 2,
) -> Floats:
    """The time at which π reaches the tolerance ρ (Jarvis et al.).

    Args:
        tolerance: ρ.
        singular_values: λ.
        input_variances: δ.
        pi0: The starting strength π0.
        depth: L, the number of weight matrices.

    Returns:
        The times u, as from `time_to_reach`.

    Examples:
        >>> from deeplinear import theory
        >>> theory.escaping_time(0.005, [1.9365, 1.118], 2.5, pi0=1e-3).round(3).tolist()
        [0.417, 0.724]
    """
    return time_to_reach(tolerance, singular_values, input_variances, pi0, depth)


def hitting_time(
    tolerance: float,
    singular_values: ArrayLike,
    input_variances: ArrayLike,
    pi0: ArrayLike,
    depth: int = 2,
) -> Floats:
    """The time at which π comes within the tolerance ρ of its asymptote (Jarvis et al.).

    Args:
        tolerance: ρ.
        singular_values: λ for each mode.
        input_variances: δ for each mode.
        pi0: The starting strength π0.
        depth: The number of weight matrices.

    Returns:
        The time u for each mode.
    """
    goal = np.divide(singular_values, input_variances) - tolerance
    return time_to_reach(goal, singular_values, input_variances, pi0, depth)


def half_time(
    singular_values: ArrayLike, input_variances: ArrayLike, pi0: ArrayLike, depth: int = 2
) -> Floats:
    """The time at which π reaches half its asymptote: ln(a/π0 − 1)/2λ at depth 2.

    Args:
        singular_values: λ.
        input_variances: δ.
        pi0: The starting strength π0.
        depth: L, the number of weight matrices.

    Returns:
        The times u, as from `time_to_reach`.
    """
    goal = np.divide(singular_values, input_variances) / 2
    return time_to_reach(goal, singular_values, input_variances, pi0, depth)


def stepped_strength(
    epochs: int,
    rate: float,
    singular_values: ArrayLike,
    input_variances: ArrayLike,
    pi0: ArrayLike,
    depth: int = 2,
) -> Floats:
    """π after finite steps from the aligned start: π ← π·[1 + η·π^(1−2/L)·(λ − δπ)]^L, exactly.

    Args:
        epochs: The number of steps.
        rate: η.
        singular_values: λ.
        input_variances: δ.
        pi0: The starting strength π0.
        depth: L, the number of weight matrices.

    Returns:
        π, in the shape to which the modes broadcast.
    """
    values, variances, result = checked_modes(singular_values, input_variances, pi0)
    rate, depth = positive_number("rate", rate), whole_number("depth", depth)
    for _ in range(whole_number("epochs", epochs, minimum=0)):
        push = rate * result ** (1 - 2 / depth) * (values - variances * result)
        result = result * (1 + push) ** depth
    return result


def stable_rate(largest_asymptote: float, largest_variance: float, depth: int = 2) -> float:
    """2/(L·δ_max·a_max^(2−2/L)): steps below this rate are stable near the solution.

    Args:
        largest_asymptote: a_max, the largest λ/δ.
        largest_variance: δ_max.
        depth: L.

    Returns:
        The rate η.
    """
    depth = whole_number("depth", depth)
    return float(2 / (depth * largest_variance * largest_asymptote ** (2 - 2 / depth)))


def starting_speed(pi0: ArrayLike, depth: ArrayLike) -> Floats:
    """L·π0^(2−2/L), the factor by which depth scales the first growth of every mode.

    Args:
        pi0: The starting strength π0.
        depth: L; one depth, or many.

    Returns:
        The factor.
    """
    layers = np.asarray(depth, dtype=float)
    return np.asarray(layers * np.asarray(pi0, dtype=float) ** (2 - 2 / layers))


def best_depth(pi0: float) -> int:
    """The depth with the least starting speed, next to −2 ln π0 (Theorem 1 of Jarvis et al.).

    The paper counts layers of units, which is one more. The gap between two modes' escaping times
    peaks near this depth, not at it.

    Args:
        pi0: The starting strength π0.

    Returns:
        The depth L.

    Examples:
        >>> from deeplinear import theory
        >>> theory.best_depth(1e-3)
        14
    """
    below = max(1, math.floor(-2 * math.log(positive_number("pi0", pi0))))
    return below + int(np.argmin(starting_speed(pi0, [below, below + 1])))


def checked_modes(
    singular_values: ArrayLike, input_variances: ArrayLike, pi0: ArrayLike
) -> tuple[Floats, Floats, Floats]:
    """λ, δ and π0 as arrays, or an error that names the one out of range."""
    values, variances, starts = (
        np.asarray(array, dtype=float) for array in (singular_values, input_variances, pi0)
    )
    if not np.all((values >= 0) & np.isfinite(values)):
        raise invalid("singular_values", "finite, and 0 or more", singular_values)
    for name, array in (("input_variances", variances), ("pi0", starts)):
        if not np.all((array > 0) & np.isfinite(array)):
            raise invalid(name, "finite, and above 0", array.tolist())
    return values, variances, starts


def _by_mode(
    first: ArrayLike, singular_values: ArrayLike, input_variances: ArrayLike, pi0: ArrayLike
) -> tuple[Floats, ...]:
    """`first`, a, δ and π0 in one shape."""
    values, variances, starts = checked_modes(singular_values, input_variances, pi0)
    return np.broadcast_arrays(np.asarray(first, float), values / variances, variances, starts)


def imbalanced_strength(
    time: ArrayLike,
    singular_values: ArrayLike,
    input_variances: ArrayLike,
    imbalance: float,
    pi0: ArrayLike = 0.0,
) -> Floats:
    """π(u) at depth 2, from the aligned start with an imbalance b between the layers.

    From π0 = 0, with f = √(λ² + δ²b²/4), ε = e^(−2fu) and
    q = b(1 − ε)·[(f + δb/2) + (f − δb/2)ε], it is π = λq/(4f²ε + δq). The sign of b does not
    matter. Source: Dominé and colleagues (2025).

    Args:
        time: u = rate × epochs.
        singular_values: λ.
        input_variances: δ.
        imbalance: b.
        pi0: The starting strength. It may be 0 unless b is.

    Returns:
        π, in the shape to which the arguments broadcast.

    Examples:
        >>> from deeplinear import theory
        >>> round(float(theory.imbalanced_strength(2.0, 0.7, 0.25, imbalance=0.3)), 6)
        0.883307
    """
    if not np.isfinite(imbalance):
        raise invalid("imbalance", "a finite number", imbalance)
    if not imbalance:
        return strength(time, singular_values, input_variances, pi0)
    values, variances, _ = checked_modes(singular_values, input_variances, 1.0)
    time, start = np.asarray(time, dtype=float), np.asarray(pi0, dtype=float)
    for name, array in (("time", time), ("pi0", start)):
        if not np.all(array >= 0):
            raise invalid(name, "0 or more", array.tolist())

    # With the mode's weights w1 and w2, z = (w1 + w2)² − |b| has
    # dz/du = 2λ|b| + slope·z − δz²/2. Every term below is positive, so nothing cancels.
    size = abs(imbalance)
    slope, speed = 2 * values - variances * size, np.hypot(2 * values, variances * size)
    larger = speed + np.abs(slope)
    smaller = 4 * variances * values * size / larger
    plus, minus = np.where(slope > 0, larger, smaller), np.where(slope > 0, smaller, larger)
    left, done = np.exp(-speed * time), -np.expm1(-speed * time)
    first = 2 * start * (1 + 2 * start / (np.hypot(2 * start, size) + size))
    excess = (first * (plus + minus * left) + 4 * values * size * done) / (
        minus + plus * left + variances * first * done
    )
    return np.asarray(excess * ((excess + 2 * size) / (excess + size)) / 4)


def imbalanced_time_to_reach(
    goal: ArrayLike,
    singular_values: ArrayLike,
    input_variances: ArrayLike,
    imbalance: float,
    pi0: ArrayLike = 0.0,
) -> Floats:
    """The time at which `imbalanced_strength` first is at least `goal`; infinite if it never is.

    Args:
        goal: The strength to reach.
        singular_values: λ.
        input_variances: δ.
        imbalance: b.
        pi0: The starting strength. It may be 0 unless b is.

    Returns:
        The time u for each mode.
    """
    start = imbalanced_strength(0.0, singular_values, input_variances, imbalance, pi0)
    values, variances, _ = checked_modes(singular_values, input_variances, 1.0)
    goal, speed = np.asarray(goal, dtype=float), np.hypot(2 * values, variances * imbalance)

    def clock(level: Floats) -> Floats:
        """An antiderivative of 1/[√(b² + 4π²)·(λ − δπ)], times `speed`."""
        size = np.hypot(imbalance, 2 * level)
        above = variances * imbalance**2 + 4 * values * level + speed * size
        return np.asarray(np.log(above / (values - variances * level)))

    with np.errstate(divide="ignore", invalid="ignore"):
        times = (clock(goal) - clock(start)) / speed
    return np.where(goal <= start, 0.0, np.where(variances * goal < values, times, np.inf))


def layer_sizes(strengths: ArrayLike, imbalance: float) -> tuple[Floats, Floats]:
    """w1 and w2 with w1·w2 = π and w2² − w1² = b: √(r ∓ b/2), where r = √(π² + b²/4)."""
    strengths = np.asarray(strengths, dtype=float)
    larger = np.sqrt(np.hypot(strengths, imbalance / 2) + abs(imbalance) / 2)
    # Subtracting |b|/2 would round a weak mode away.
    smaller = np.divide(strengths, larger, out=np.zeros_like(larger), where=larger > 0)
    return (smaller, larger) if imbalance >= 0 else (larger, smaller)
