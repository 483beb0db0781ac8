"""Two layers with W2ᵀW2 − W1W1ᵀ = bI: their start, their width, and their default schedule."""

import math
from collections.abc import Sequence

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.dataset import Dataset
from deeplinear.core.schedule import MOST_EPOCHS
from deeplinear.errors import DivergenceError, InputError
from deeplinear.learners import defaults
from deeplinear.theory.learning import imbalanced_time_to_reach, layer_sizes

# Up to this many units, the larger layer is square by default, and so reaches every mode.
_WIDEST_DEFAULT = 300


def imbalanced_weights(
    outputs: Floats,
    strengths: Floats,
    inputs: Floats,
    width: int,
    imbalance: float,
    rng: np.random.Generator,
) -> list[Floats]:
    """[W1, W2] with the map `outputs`·diag(`strengths`)·`inputs`ᵀ, and a unit for each strength.

    Any further units carry only the imbalance, along random directions outside the map.
    """
    count = len(strengths)
    sizes = layer_sizes(np.append(strengths, np.zeros(width - count)), imbalance)
    layers = []
    for vectors, size in zip((inputs, outputs), sizes, strict=True):
        spare = np.zeros((len(vectors), width - count))
        if size[count:].any():
            drawn = np.hstack([vectors, rng.standard_normal(spare.shape)])
            spare = np.linalg.qr(drawn)[0][:, count:]
        layers.append(np.hstack([vectors, spare]) * size)
    return [layers[0].T, layers[1]]


def rebalanced(
    layers: Sequence[Floats], modes: int, imbalance: float, rng: np.random.Generator
) -> list[Floats]:
    """Weights with the same map as `layers`, whose rank is `modes`, and with this imbalance."""
    (below, lower), (above, upper) = np.linalg.qr(layers[0].T), np.linalg.qr(layers[1])
    left, strengths, right = np.linalg.svd(upper @ lower.T, full_matrices=False)
    outputs, inputs, width = above @ left[:, :modes], below @ right[:modes].T, len(layers[0])
    first, second = imbalanced_weights(outputs, strengths[:modes], inputs, width, imbalance, rng)
    turn = np.linalg.qr(rng.standard_normal((width, width)))[0]
    return [turn @ first, second @ turn.T]


def full_width(data: Dataset, imbalance: float) -> int:
    """The width at which the larger layer is square. At b = 0, that which any map can fill."""
    inputs, outputs = len(data.input_names), len(data.output_names)
    return outputs if imbalance > 0 else inputs if imbalance < 0 else min(inputs, outputs)


def default_width(data: Dataset, imbalance: float) -> int:
    """The full width, unless that is large."""
    usual = max(defaults.default_width(data.spectrum), _WIDEST_DEFAULT if imbalance else 0)
    return min(full_width(data, imbalance), usual)


def require_width(data: Dataset, width: int, imbalance: float) -> None:
    """Refuse a hidden layer too wide for any weights to have this imbalance."""
    if imbalance and data.known_by != "spectrum" and width > (most := full_width(data, imbalance)):
        side = "outputs" if imbalance > 0 else "inputs"
        raise InputError(
            f"An `imbalance` of {imbalance:g} needs no more hidden units than {side}, and there "
            f"are {width:,} units for {most:,} {side}. Lower `hidden`."
        )


def stable_rate(data: Dataset, imbalance: float) -> float:
    """2/max δ·√(b² + 4a²): on aligned data, no larger steps settle while keeping the imbalance."""
    modes = data.spectrum
    return float(2 / np.max(modes.input_variances * np.hypot(imbalance, 2 * modes.asymptotes)))


def require_stable(data: Dataset, imbalance: float, rate: float) -> None:
    """Raise `DivergenceError` if `rate` is too large for this imbalance on aligned data."""
    if data.spectrum.aligned and rate >= (limit := stable_rate(data, imbalance)):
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
    data: Dataset, imbalance: float, pi0: float, rate: float, *, bottleneck: bool, spanning: bool
) -> tuple[int, tuple[str, ...]]:
    """Enough epochs to learn the modes that balanced layers would by default, and a note.

    `spanning` says whether the larger layer reaches all those modes from the start.
    """
    modes = data.spectrum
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
