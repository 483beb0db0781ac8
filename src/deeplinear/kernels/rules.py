"""Two-layer learning by rules other than gradient descent: in batches, and on small covariances."""

from typing import Any

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.kernels.batches import Span, epoch_order
from deeplinear.kernels.compile import compiled
from deeplinear.kernels.simd import LANES, add_scaled, aligned_zeros, multiply, transpose

#: The rate, γ (`contrast`) and κ (`hebbian`).
Rule = tuple[float, float, float]
_Pair = tuple[Floats, Floats]


def follow_in_batches(
    layers: list[Floats], epochs: range, rows: _Pair, rule: Rule, batch_size: int, seed: int
) -> list[Floats]:
    """[W1, W2] after the given `epochs`.

    The `rows` are scaled so that inputsᵀ·inputs = Σx, targetsᵀ·inputs = Σyx and
    targetsᵀ·targets = Σy.
    """
    first, second = (np.array(layer, order="C") for layer in layers)
    _batches(first, second, rows, rule, batch_size, seed, (epochs.start, epochs.stop))
    return [first, second]


@compiled
def _batches(
    first: Floats, second: Floats, rows: _Pair, rule: Rule, batch_size: int, seed: int, epochs: Span
) -> None:
    inputs, targets = rows
    for epoch in range(epochs[0], epochs[1]):
        order = epoch_order(seed, epoch, len(inputs))
        for start in range(0, len(inputs), batch_size):
            batch = order[start : start + batch_size]
            _step(first, second, inputs[batch], targets[batch], rule)


@compiled
def _step(first: Floats, second: Floats, inputs: Floats, targets: Floats, rule: Rule) -> None:
    rate, contrast, hebbian = rule
    hidden = np.dot(inputs, first.T)
    outputs = np.dot(hidden, second.T)
    error = _added(targets.copy(), -1.0, outputs)
    lower, upper = np.dot(np.dot(error, second).T, inputs), np.dot(error.T, hidden)
    if contrast:
        _added(upper, contrast, np.dot(targets.T, np.dot(targets, second)))
        _added(upper, -contrast, np.dot(outputs.T, np.dot(outputs, second)))
    if hebbian:
        correlation = np.dot(hidden.T, inputs)
        if hebbian > 0:
            _added(correlation, -1.0, np.dot(np.dot(hidden.T, hidden), first))
        else:
            for unit in range(len(first)):
                length = 1 + np.dot(first[unit], first[unit])
                for column in range(first.shape[1]):
                    correlation[unit, column] /= length
        _added(lower, hebbian, correlation)
    _added(first, rate, lower)
    _added(second, rate, upper)


@compiled
def _added(total: Floats, factor: float, part: Floats) -> Floats:
    """`total` += `factor`·`part`. Plain loops compile much faster than array expressions."""
    for row in range(total.shape[0]):
        for column in range(total.shape[1]):
            total[row, column] += factor * part[row, column]
    return total


def follow_rule(
    layers: list[Floats], moments: tuple[Floats, Floats, Floats], rule: Rule, epochs: int
) -> list[Floats]:
    """[W1, W2] after `epochs`.

    `moments` holds the diagonal of Σx, which must have nothing else; Σyx; and Σy.
    """
    (first, second), (variances, cross, power), rate = layers, moments, rule[0]
    (hidden, inputs), outputs = first.shape, len(second)
    shapes = {
        "first": first.shape,
        "second": second.shape,
        "variances": (1, inputs),
        "cross": cross.shape,
        "power": power.shape,
        "error": cross.shape,
        "back": (inputs, hidden),
        "weighted": (max(outputs, hidden), inputs),
        "turned": (inputs, outputs),
        "square": (max(outputs, hidden),) * 2,
        "change": second.shape,
    }
    sizes = [_padded(rows) * _padded(columns) for rows, columns in shapes.values()]
    offsets = np.cumsum([0, *sizes])
    memory = aligned_zeros(offsets[-1])
    views = [
        memory[start : start + size].reshape(-1, _padded(columns))[:rows, :columns]
        for start, size, (rows, columns) in zip(offsets, sizes, shapes.values(), strict=False)
    ]
    given = first, second, -rate * variances, rate * cross, rate * power
    for view, values in zip(views, given, strict=False):
        view[:] = values
    places = tuple(int(offset) for offset in offsets[:-1])
    widths = _padded(inputs), _padded(hidden), _padded(outputs), outputs + outputs % 2
    _follow(memory, places, widths, rule, epochs)
    return [views[0].copy(), views[1].copy()]


def _padded(size: int) -> int:
    return -(-size // LANES) * LANES


@compiled
def _follow(
    memory: Floats, places: tuple[int, ...], widths: tuple[int, ...], rule: Rule, epochs: int
) -> None:
    """The first three `widths` are padded. `rows` is the true number of outputs, made even.

    The covariances come multiplied by the rate, and the variances by minus the rate.
    """
    first, second, variances, cross, power, error, back, weighted, turned, square, change = places
    (inputs, hidden, outputs, rows), (_, contrast, hebbian) = widths, rule
    # Variables, where literals would have Numba compile `_product` once for each.
    one: Any = np.int64(1)
    fresh: Any = np.bool_(False)
    added = not fresh
    for _ in range(epochs):
        # `error` holds W until it becomes ηE = η(Σyx − WΣx).
        _product(memory, error, second, hidden, one, first, rows, hidden, inputs, fresh)
        if contrast:
            transpose(memory, turned, error, outputs, inputs)
            _scale_columns(memory, weighted, error, variances, rows, inputs)
            _product(memory, square, weighted, inputs, one, turned, rows, inputs, outputs, fresh)
            _combine(memory, square, contrast, contrast, power, rows * outputs)
            _product(memory, change, square, outputs, one, second, rows, rows, hidden, fresh)
        add_scaled(memory, error, cross, variances, rows, inputs)
        transpose(memory, back, first, hidden, inputs)
        if hebbian:
            # `weighted` becomes −ηW1Σx.
            _scale_columns(memory, weighted, first, variances, hidden, inputs)
            if hebbian > 0:
                _product(memory, square, weighted, inputs, one, back, hidden, inputs, hidden, fresh)
                _combine(memory, square, 0.0, -1.0, square, hidden * hidden)
                _product(
                    memory, weighted, square, hidden, one, first, hidden, hidden, inputs, added
                )
            else:
                _shrink_rows(memory, weighted, first, hidden, inputs)
            _combine(memory, first, 1.0, -hebbian, weighted, hidden * inputs)
        _product(memory, first, second, one, hidden, error, hidden, rows, inputs, added)
        _product(memory, second, error, inputs, one, back, rows, inputs, hidden, added)
        if contrast:
            _combine(memory, second, 1.0, 1.0, change, rows * hidden)


@compiled
def _product(
    memory: Floats,
    target: int,
    left: int,
    row_stride: int,
    column_stride: int,
    right: int,
    rows: int,
    inner: int,
    columns: int,
    add: bool,
) -> None:
    """`simd.multiply`, compiled once for all its uses."""
    multiply(
        memory, target, left, row_stride, column_stride, right, rows, inner, columns, columns, add
    )


@compiled
def _combine(
    memory: Floats, target: int, factor: float, weight: float, other: int, size: int
) -> None:
    """target = factor·target + weight·other."""
    # Slices let LLVM vectorise, since their indices cannot be negative.
    results, others = memory[target:], memory[other:]
    for place in range(size):
        results[place] = factor * results[place] + weight * others[place]


@compiled
def _scale_columns(
    memory: Floats, target: int, source: int, scales: int, rows: int, width: int
) -> None:
    factors = memory[scales:]
    for row in range(rows):
        results, values = memory[target + row * width :], memory[source + row * width :]
        for column in range(width):
            results[column] = values[column] * factors[column]


@compiled
def _shrink_rows(memory: Floats, target: int, weights: int, rows: int, width: int) -> None:
    """Divide each row of `target` by 1 + the squared length of that row of `weights`."""
    for row in range(rows):
        results, values = memory[target + row * width :], memory[weights + row * width :]
        length = 1.0
        for column in range(width):
            length += values[column] ** 2
        for column in range(width):
            results[column] /= length
