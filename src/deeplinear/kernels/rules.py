"""Two-layer learning in batches, by rules other than gradient descent."""

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.kernels.batches import epoch_order
from deeplinear.kernels.compile import compiled


@compiled
def follow_rule(
    first: Floats,
    second: Floats,
    inputs: Floats,
    targets: Floats,
    rate: float,
    contrast: float,
    hebbian: float,
    batch_size: int,
    seed: int,
    first_epoch: int,
    epochs: int,
) -> None:
    """Change W1 (`first`) and W2 (`second`) in place; `contrast` is γ and `hebbian` κ.

    The rows are scaled so that inputsᵀ·inputs = Σx, targetsᵀ·inputs = Σyx and
    targetsᵀ·targets = Σy.
    """
    for epoch in range(first_epoch, first_epoch + epochs):
        order = epoch_order(seed, epoch, len(inputs))
        for start in range(0, len(inputs), batch_size):
            batch = order[start : start + batch_size]
            _step(first, second, inputs[batch], targets[batch], rate, contrast, hebbian)


@compiled
def _step(
    first: Floats,
    second: Floats,
    inputs: Floats,
    targets: Floats,
    rate: float,
    contrast: float,
    hebbian: float,
) -> None:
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
