"""Starting weights: balanced or given ones, and how strong a start is."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from deeplinear.arrays import Floats, product
from deeplinear.core.dataset import Dataset
from deeplinear.core.labels import Names, are_placeholders, as_table, by_name, labels_of
from deeplinear.core.spectrum import Spectrum
from deeplinear.errors import InputError, invalid


def balanced_weights(spectrum: Spectrum, strengths: Floats, bases: list[Floats]) -> list[Floats]:
    """W_l = R_l·diag(π^(1/L))·R_(l−1)ᵀ, with R_0 = V, R_L = U, and the hidden R_l in `bases`."""
    modes = len(strengths)
    frames = [spectrum.input_vectors[:, :modes], *bases, spectrum.output_vectors[:, :modes]]
    roots = strengths ** (1 / (len(bases) + 1))
    return [(above * roots) @ below.T for below, above in pairwise(frames)]


def given_weights(weights: Sequence[Any]) -> tuple[Floats, ...]:
    """The user's weights as read-only matrices that can be multiplied in order."""
    if not len(weights) or any(np.ndim(layer) != 2 for layer in weights):
        raise invalid("initial_weights", "a list of matrices [W1, …, WL]", type(weights).__name__)
    ends = labels_of(weights[0], "columns"), labels_of(weights[-1])
    if not all(map(are_placeholders, filter(None, ends))):
        raise InputError(
            "A learner has no data by which to match the labels of `initial_weights`. Give them "
            "to learn or iterate, which match them by name, or give plain arrays."
        )
    layers = tuple(as_table(layer, "initial_weights").values for layer in weights)
    if any(len(below) != above.shape[1] for below, above in pairwise(layers)):
        shapes = [layer.shape for layer in layers]
        raise invalid("initial_weights", "outputs × inputs, from the first layer up", shapes)
    return layers


def weights_by_name(weights: Sequence[Any], data: Dataset) -> Sequence[Any]:
    """Arrays of any layers that carry labels, in the order of the data and of the layer below."""
    if not isinstance(weights, list | tuple) or not any(map(labels_of, weights)):
        return weights
    layers: list[Any] = []
    units: Names | None = data.input_names
    for number, layer in enumerate(weights, 1):
        if units is not None:
            kind = "input" if number == 1 else "hidden unit"
            layer = by_name(layer, units, "initial_weights", kind, axis="columns")
        if number == len(weights):
            layer = by_name(layer, data.output_names, "initial_weights", "feature")
        units = labels_of(layer)
        layers.append(np.asarray(layer))
    return layers


def mean_start(widths: Sequence[int], scales: Sequence[float]) -> float:
    """The typical starting strength of random weights: hσ²/2 at depth 2."""
    if len(scales) == 2:
        return widths[0] * sum(scale * scale for scale in scales) / 4
    return math.prod(scales) * math.sqrt(math.prod(widths))


def growing_parts(layers: Sequence[Floats], spectrum: Spectrum) -> Floats:
    """(W1·V + W2ᵀ·U)/2, shape (hidden, modes): the part of a small start that training grows."""
    return (layers[0] @ spectrum.input_vectors + layers[1].T @ spectrum.output_vectors) / 2


def measured_start(layers: Sequence[Floats], spectrum: Spectrum) -> float:
    """The typical starting strength of given weights."""
    if len(layers) == 2:
        return float(np.sum(growing_parts(layers, spectrum) ** 2) / len(spectrum))
    along = product([spectrum.input_vectors, *layers]) * spectrum.output_vectors
    return float(np.abs(along.sum(axis=0)).mean())
