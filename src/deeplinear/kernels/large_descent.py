"""Full-batch descent through BLAS, for Σx = diag(`variances`).

`cross` is Σyx: a matrix, or the leading diagonal of one that is otherwise zero.
"""

import numpy as np

from deeplinear.arrays import Floats


def step_costs(layers: list[Floats], cross: Floats) -> tuple[int, int]:
    """The arithmetic of one step when W is formed, and when Gram matrices stand in for it."""
    inputs, (outputs, hidden) = layers[0].shape[1], layers[-1].shape
    inner = 6 * inputs * sum(layer.size for layer in layers[1:-1])
    by_grams = 3 * hidden**2 * (inputs + outputs) + (4 * cross.size * hidden) * (cross.ndim - 1)
    return inner + 6 * outputs * hidden * inputs, inner + by_grams


def written_out(cross: Floats, outputs: int, inputs: int) -> Floats:
    """`cross` as a matrix."""
    if cross.ndim == 2:
        return cross
    matrix = np.zeros((outputs, inputs))
    np.fill_diagonal(matrix[: len(cross), : len(cross)], cross)
    return matrix


def split_like(flat: Floats, layers: list[Floats]) -> list[Floats]:
    """The start of `flat` as matrices of the shapes of `layers`."""
    parts, start = [], 0
    for layer in layers:
        parts.append(flat[start : start + layer.size].reshape(layer.shape))
        start += layer.size
    return parts


def downhill(layers: list[Floats], cross: Floats, variances: Floats) -> list[Floats]:
    """Minus the loss's gradient, for each layer."""
    last = layers[-1]
    if len(layers) == 1:
        return [written_out(cross, *last.shape) - last * variances]
    products = [layers[0]]
    for layer in layers[1:-1]:
        products.append(layer @ products[-1])
    below = products[-1]

    by_mapping, by_grams = step_costs(layers, cross)
    if cross.ndim == 2 and by_mapping <= by_grams:
        error = last @ (below * -variances)
        error += cross
        changes, back = [error @ below.T], last.T @ error
    else:
        scaled = below * np.sqrt(variances)
        change, back = last @ -(scaled @ scaled.T), (last.T @ last) @ (below * -variances)
        if cross.ndim == 2:
            change += cross @ below.T
            back += last.T @ cross
        else:
            change[: len(cross)] += (below[:, : len(cross)] * cross).T
            back[:, : len(cross)] += last[: len(cross)].T * cross
        changes = [change]

    for layer, below in zip(layers[-2:0:-1], products[-2::-1], strict=True):
        changes.append(back @ below.T)
        back = layer.T @ back
    return [back, *changes[::-1]]


def descend(
    layers: list[Floats], cross: Floats, variances: Floats, rate: float, epochs: int
) -> list[Floats]:
    """The layers after `epochs` steps."""
    layers = [layer.copy() for layer in layers]
    cross, variances = rate * cross, rate * variances
    for _ in range(epochs):
        for layer, change in zip(layers, downhill(layers, cross, variances), strict=True):
            layer += change
    return layers


def descend_shallow(
    layer: Floats, cross: Floats, variances: Floats, rate: float, epochs: int
) -> Floats:
    """One layer after `epochs` steps. Each entry's error shrinks by one factor every step."""
    steps = rate * variances
    # 1 − (1 − x)^n loses its digits for small x.
    gentle = -np.expm1(epochs * np.log1p(-np.minimum(steps, 0.5)))
    learned = np.where(steps < 0.5, gentle, 1 - (1 - steps) ** epochs)
    return np.asarray(layer + (written_out(cross, *layer.shape) / variances - layer) * learned)
