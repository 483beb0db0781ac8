"""How fast the other learning rules take up each mode, and so their default rate and time.

Gradient descent is the same in any units. These rules are not: γ multiplies the square of the
targets, and κ drives the first layer towards weights of size 1, however small the targets are.
"""

import math

import numpy as np

from deeplinear.arrays import largest_singular_value
from deeplinear.core.dataset import Dataset
from deeplinear.core.spectrum import Spectrum
from deeplinear.learners.defaults import (
    MOST_SIMULATED,
    awaited_modes,
    default_rate,
    learning_times,
    round_down,
)
from deeplinear.learners.pacing import Pace

# η·|γ|·‖Σy‖. With γ > 0 it is the first mode's growth in one step, and is stable below 2/3. With
# γ < 0 it only damps, which needs no accuracy, and is stable below 1.
_CAREFUL, _BOLD_GROWTH, _BOLD_DAMPING = 0.1, 0.25, 0.8
# With κ < 0 a mode creeps up on its asymptote: four fifths take a time of about 8|κ|/δa².
_CREEP = 8
# Outside this range of the top asymptote, a rule is far slower than it is in other units.
_NATURAL = (1, 20)
# The flow's cost grows as the root of the epochs, and up to here it is a matter of seconds.
_MOST_FLOWED = 10_000_000


def rule_pace(data: Dataset, gamma: float, kappa: float, pi0: float, *, flow: bool) -> Pace:
    """The pace of the rule (γ, κ) on `data` from the strength `pi0`, by steps or by `flow`."""
    modes = data.spectrum
    values, variances, ends = modes.singular_values, modes.input_variances, modes.asymptotes
    targets = data.targets * np.sqrt(data.weights)[:, None]
    powers = np.sum((targets @ modes.output_vectors) ** 2, axis=0)

    # Small weights on a mode grow by the top eigenvalue of [[κδ, λ], [λ, γ·UᵀΣyU]].
    mean = (kappa * variances + gamma * powers) / 2
    spread = np.abs(mean) + np.hypot(mean, values)
    growth = np.where(mean >= 0, spread, values**2 / spread)
    # One layer outgrows the other, and has further to go than √a.
    squared_size = np.maximum(ends, np.maximum(abs(gamma) * powers / variances, abs(kappa)))
    speeds = growth * np.log(math.e + ends / pi0) / np.log(math.e + squared_size / pi0)

    times = learning_times(speeds, speeds / ends, pi0, 2)
    if kappa < 0:
        times = times + _CREEP * -kappa / (values * ends)
    if gamma < 0:
        # The final approach is at half the speed of the rise.
        times = times + 2 / variances
    time = float(times[awaited_modes(modes)].max())

    delay = (1 + 3 * abs(kappa)) / default_rate(data)
    if kappa:
        # However small the targets, squared weights reach 1 (κ > 0) or several times |κ|.
        reached = 1 + 2 * kappa if kappa > 0 else -12 * kappa
        delay = max(delay, 5 * reached * data.frame.variances.max())
    if kappa < 0:
        # W2 never stops growing: its squared size nears a·(1 + 2√(δ|κ|u)), and sharpens the loss.
        drift = 1 + 2 * np.sqrt(variances * -kappa * min(time, MOST_SIMULATED / delay))
        delay = max(delay, float(np.max(values * drift)))
    stiffness = abs(gamma) * largest_singular_value(targets) ** 2 if gamma else 0.0
    bold = _BOLD_GROWTH if gamma > 0 else _BOLD_DAMPING
    rate, largest = (round_down(1 / (delay + stiffness / step), 2) for step in (_CAREFUL, bold))
    spectrum, cure = Spectrum.of_values(speeds, speeds / ends), _cure(ends.max(), gamma, kappa)
    most = _MOST_FLOWED if flow else MOST_SIMULATED
    return Pace(spectrum, 2, pi0, rate, time, largest_rate=largest, most_epochs=most, cure=cure)


def _cure(top: float, gamma: float, kappa: float) -> str:
    if not ((gamma and top > _NATURAL[1]) or (kappa < 0 and top < _NATURAL[0])):
        return ""
    return (
        f"This rule's speed depends on the targets' units, and the top asymptote is {top:.3g}. "
        f"Multiply the targets by about {10.0 ** -round(np.log10(top) - 0.3):g}. "
        f"Or use `strength={round_down(abs(gamma) / top if gamma else -kappa * top / 10, 1):g}`."
    )
