"""The scalar flow dπ/du = L·π^c·(λ − δπ), c = 2 − 2/L, for one learner and through a chain.

For L ≥ 3, with z = π/a, the time is u = [F(z) − F(z0)]/(L·δ·a^c), where F′ = z^(−c)/(1 − z).
Substituting w = z^(1/L) makes F elementary, by partial fractions over the L-th roots of unity.
"""

import math

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.kernels.compile import compiled

# Past this logit, z rounds to 1.
_SATURATED = 38.0


@compiled
def _clock(log_z: float, depth: int) -> float:
    """F(z)."""
    power = 1 - 2 / depth
    w = math.exp(log_z / depth)
    total = -math.exp(-power * log_z) / power - math.log(abs(math.expm1(log_z / depth)))
    for k in range(1, depth):
        angle = 2 * math.pi * k / depth
        real, imaginary = 1 - w * math.cos(angle), w * math.sin(angle)
        total -= math.cos(2 * angle) * math.log(math.hypot(real, imaginary))
        total += math.sin(2 * angle) * math.atan2(imaginary, real)
    return total


@compiled
def _falling_clock(log_z: float, depth: int) -> float:
    """F(z) − F(∞) for z > 1. Far out, F's terms cancel, and a series in 1/z takes over."""
    far = max(log_z, math.log(2.0))
    total = _clock(log_z, depth) - _clock(far, depth) if log_z < far else 0.0
    for j in range(56):
        total += math.exp(-(2 - 2 / depth + j) * far) / (2 - 2 / depth + j)
    return total


@compiled
def _rise(start: float, duration: float, depth: int) -> float:
    """z after `duration` on F's scale, from `start` < 1, by Newton's method in logit z."""
    power = 1 - 2 / depth
    lowest = math.log(start) - math.log1p(-start)
    goal = _clock(math.log(start), depth) + duration
    guess = min(0.5, (-power * goal) ** (-1 / power)) if goal < 0 else 0.5
    logit = max(lowest, math.log(guess) - math.log1p(-guess))
    for _ in range(100):
        log_z = -math.log1p(math.exp(-logit))
        step = (goal - _clock(log_z, depth)) * math.exp(power * log_z)
        logit = max(lowest, logit + step)
        if abs(step) < 1e-9 or logit > _SATURATED:
            break
    return 1 / (1 + math.exp(-logit))


@compiled
def _fall(start: float, duration: float, depth: int) -> float:
    """z after `duration` on F's scale, from `start` > 1, by bisection in ln z."""
    low, high = 0.0, math.log(start)
    goal = _falling_clock(high, depth) + duration
    for _ in range(60):
        middle = (low + high) / 2
        if _falling_clock(middle, depth) > goal:
            low = middle
        else:
            high = middle
    return math.exp(low)


@compiled
def strength(time: float, asymptote: float, variance: float, start: float, depth: int) -> float:
    """π at `time`."""
    if time == 0 or start == asymptote:
        return start
    if depth == 1:
        return start - (asymptote - start) * math.expm1(-variance * time)
    power = 2 - 2 / depth
    if asymptote < 1e-17 * start:
        return float((start**-power + power * depth * variance * time) ** (-1 / power))
    duration = depth * variance * asymptote**power * time
    if depth == 2:
        return 1 / (math.exp(-duration) / start - math.expm1(-duration) / asymptote)
    if start < asymptote:
        return asymptote * _rise(start / asymptote, duration, depth)
    return asymptote * _fall(start / asymptote, duration, depth)


@compiled
def strengths(
    times: Floats, asymptotes: Floats, variances: Floats, starts: Floats, depth: int
) -> Floats:
    """`strength` for each entry of four arrays of one length."""
    result = np.empty(len(times))
    for i in range(len(times)):
        result[i] = strength(times[i], asymptotes[i], variances[i], starts[i], depth)
    return result


@compiled
def durations(starts: Floats, goals: Floats, depth: int) -> Floats:
    """F(goal) − F(start), for values of z below 1."""
    result = np.empty(len(goals))
    for i in range(len(goals)):
        result[i] = _clock(math.log(goals[i]), depth) - _clock(math.log(starts[i]), depth)
    return result


@compiled
def forecast_steps(
    singular_values: Floats, variances: Floats, state: Floats, rate: float, epochs: int
) -> Floats:
    """The forecast's `state`, whose rows are p, ε and (1 − ε)/a, after `epochs` further steps.

    The last is carried by its own recursion, because 1 − ε cancels for weak modes.
    """
    state = state.copy()
    strengths, memory, learned = state[0], state[1], state[2]
    for _ in range(epochs):
        for i in range(len(strengths)):
            growth = rate * (singular_values[i] - variances[i] * strengths[i])
            gain = (2 + growth) * rate * variances[i]
            factor = (1 + growth) ** 2
            kept = (1 - gain * strengths[i]) / factor
            # Arithmetic on subnormal numbers is many times slower, and ε would stay among them.
            memory[i] = memory[i] * kept if abs(memory[i]) > 1e-290 else 0.0
            learned[i] = learned[i] * kept + gain / factor
            strengths[i] *= factor
    return state


#: The starting strength, the depth, and the original data's share of each child's targets.
Setting = tuple[float, int, float]
#: Some modes' asymptotes and input variances.
Modes = tuple[Floats, Floats]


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
def time_to_keep(generations: int, tolerance: float, modes: Modes, setting: Setting) -> float:
    """The least time at which every mode ends within `tolerance` of its asymptote."""
    (asymptotes, variances), time = modes, 0.0
    # The weakest mode usually decides, and then one run each settles the others.
    for i in range(len(asymptotes) - 1, -1, -1):
        level = asymptotes[i] - tolerance
        if _lifetime(time, level, asymptotes[i], variances[i], setting, generations) <= generations:
            time = _edge(level, asymptotes[i], variances[i], setting, generations)
            if not math.isfinite(time):
                break
    return time


@compiled
def time_to_remove(generations: int, tolerance: float, modes: Modes, setting: Setting) -> float:
    """The time below which every mode ends under `tolerance`."""
    asymptotes, variances = modes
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
    time: float, tolerance: float, modes: Modes, setting: Setting, limit: int
) -> int:
    """Generations run until every mode is under `tolerance`; `limit` + 1 if that is more."""
    (asymptotes, variances), longest = modes, 1
    for i in range(len(asymptotes)):
        lifetime = _lifetime(time, tolerance, asymptotes[i], variances[i], setting, limit)
        longest = max(longest, lifetime)
        if longest > limit:
            break
    return longest
