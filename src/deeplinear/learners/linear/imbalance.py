"""Two layers with W2ᵀW2 − W1W1ᵀ = bI: their start, their width, and their default schedule."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.dataset import Dataset
from deeplinear.core.schedule import MOST_EPOCHS
from deeplinear.errors import DivergenceError, InputError
from deeplinear.learners import defaults
from deeplinear.theory.learning import imbalanced_time_to_reach, layer_sizes
from deeplinear.theory.riccati import completed

if TYPE_CHECKING:
    from deeplinear.learners.linear.network import Network

# Up to this many units, the larger layer is square by default, and so reaches every mode.
_WIDEST_DEFAULT = 300


def imbalanced_weights(
    mapping: tuple[Floats, Floats, Floats], width: int, imbalance: float, rng: np.random.Generator
) -> list[Floats]:
    """[W1, W2] with the `mapping` outputs·diag(strengths)·inputsᵀ, and a unit for each strength.

    Any further units carry only the imbalance, along random directions outside the map.
    """
    (outputs, strengths, inputs), count = mapping, len(mapping[1])
    sizes = layer_sizes(np.append(strengths, np.zeros(width - count)), imbalance)
    layers = []
    for vectors, size in zip((inputs, outputs), sizes, strict=True):
        spare = len(vectors), width - count
        if size[count:].any():
            layers.append(completed(vectors, rng.standard_normal(spare)) * size)
        else:
            layers.append(np.hstack([vectors, np.zeros(spare)]) * size)
    return [layers[0].T, layers[1]]


def rebalanced(
    layers: Sequence[Floats], modes: int, imbalance: float, rng: np.random.Generator
) -> list[Floats]:
    """Weights with the same map as `layers`, whose rank is `modes`, and with this imbalance."""
    (below, lower), (above, upper) = np.linalg.qr(layers[0].T), np.linalg.qr(layers[1])
    left, strengths, right = np.linalg.svd(upper @ lower.T, full_matrices=False)
    outputs, inputs, width = above @ left[:, :modes], below @ right[:modes].T, len(layers[0])
    first, second = imbalanced_weights((outputs, strengths[:modes], inputs), width, imbalance, rng)
    turn = np.linalg.qr(rng.standard_normal((width, width)))[0]
    return [turn @ first, second @ turn.T]


def full_width(data: Dataset, imbalance: float) -> int:
    """The width at which the larger layer is square. At b = 0, that which any map can fill."""
    inputs, outputs = len(data.input_names), len(data.output_names)
    return outputs if imbalance > 0 else inputs if imbalance < 0 else min(inputs, outputs)


def spans_modes(network: "Network", data: Dataset) -> bool:
    """Whether the larger of two imbalanced layers reaches every mode from the start."""
    full = full_width(data, network.imbalance or 0.0)
    return network.start == "aligned" or network.widths == (full,)


def default_width(data: Dataset, imbalance: float) -> int:
    """The full width, unless that is large."""
    usual = max(defaults.default_width(data.spectrum), _WIDEST_DEFAULT if imbalance else 0)
    return min(full_width(data, imbalance), usual)


def require_stable(data: Dataset, imbalance: float, rate: float) -> None:
    """Raise `DivergenceError` if `rate` is too large for this imbalance on aligned data."""
    modes = data.spectrum
    # No steps larger than 2/max δ·√(b² + 4a²) settle while keeping the imbalance.
    limit = 2 / np.max(modes.input_variances * np.hypot(imbalance, 2 * modes.asymptotes))
    if modes.aligned and rate >= limit:
        raise DivergenceError(
            f"Training diverges at rate {rate:g}. The largest stable rate for this data at an "
            f"imbalance of {imbalance:g} is {limit:.4g}. Use a smaller `rate`, such as "
            f"{default_rate(data, imbalance):g}, or leave it out."
        )


def default_rate(data: Dataset, imbalance: float) -> float:
    """The usual rate, lowered to a tenth of 2/δ|b| where the imbalance sets the curvature."""
    stiffness = 5 * defaults.largest_variance(data) * imbalance
    return defaults.round_down(1 / math.hypot(1 / defaults.default_rate(data), stiffness), 2)


def default_epochs(
    network: "Network", data: Dataset, rate: float, *, bottleneck: bool
) -> tuple[int, tuple[str, ...]]:
    """Enough epochs to learn the modes that balanced layers would by default, and a note."""
    modes, imbalance, spanning = data.spectrum, network.imbalance or 0.0, spans_modes(network, data)
    pi0 = network.pi0 or defaults.default_pi0(modes, 2)
    cut = defaults.bottleneck_time(modes, pi0, 2)[1] if bottleneck else None
    count = cut or int(np.count_nonzero(defaults.awaited_modes(modes)))
    values, variances = modes.singular_values[:count], modes.input_variances[:count]
    ends = values / variances
    times = imbalanced_time_to_reach(defaults.LEARNED * ends, values, variances, imbalance, pi0)
    # A layer that has yet to turn towards the modes does so at the pace of the smaller one.
    smaller = np.minimum(*layer_sizes(ends, imbalance))
    settling = 7 / (variances * np.hypot(imbalance, 2 * ends))
    time = np.max(np.maximum(times, settling) + (0 if spanning else 7 / (variances * smaller**2)))
    if not time / rate <= MOST_EPOCHS:
        raise InputError(
            f"At rate {rate:g} and an imbalance of {imbalance:g}, learning would take over "
            f"{MOST_EPOCHS:.0e} epochs. Give `epochs`."
        )
    epochs, last = math.ceil(time / rate), sum(modes.multiplicities[:count])
    note = f"The default bottleneck of {epochs:,} epochs stops once mode {last} is learned."
    return epochs, (note,) if bottleneck else ()
