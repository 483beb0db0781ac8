"""One mode of a two-layer network whose layers differ in size: dπ/du = √(b² + 4π²)·(λ − δπ).

The imbalance b is W2ᵀW2 − W1W1ᵀ = bI, which gradient flow conserves. At b = 0 this is the deep
curve. Where |b| is far above π it is the shallow curve, sped up by |b|.
"""

import numpy as np
from numpy.typing import ArrayLike

from deeplinear.arrays import Floats
from deeplinear.errors import invalid
from deeplinear.theory.learning import checked_modes, strength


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
