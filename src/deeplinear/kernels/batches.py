"""Minibatch and online descent at any depth."""

import numpy as np

from deeplinear.arrays import Floats, Ints
from deeplinear.kernels.compile import compiled
from deeplinear.kernels.large_descent import split_like

#: The items' inputs, targets and `steps`.
Rows = tuple[Floats, Floats, Floats]
#: The first epoch, and the one after the last.
Span = tuple[int, int]


@compiled
def epoch_order(seed: int, epoch: int, count: int) -> Ints:
    """The order of the items in one epoch.

    A SplitMix64 shuffle of its own lets a run resume at any epoch, and keeps saved runs
    independent of NumPy's generators, whose streams may change between releases.
    """
    order = np.arange(count)
    state = np.uint64(seed) + np.uint64(epoch) * np.uint64(count) * np.uint64(0x9E3779B97F4A7C15)
    for i in range(count - 1, 0, -1):
        state += np.uint64(0x9E3779B97F4A7C15)
        bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        j = np.int64((bits ^ (bits >> np.uint64(31))) % np.uint64(i + 1))
        order[i], order[j] = order[j], order[i]
    return order


def descend(
    layers: list[Floats], epochs: range, rows: Rows, batch_size: int, seed: int
) -> list[Floats]:
    """The layers after the given `epochs`. Item i's gradient counts with the weight `steps[i]`."""
    sizes = np.array([layers[0].shape[1], *map(len, layers)])
    offsets = np.cumsum([0, *(layer.size for layer in layers)])
    flat = np.concatenate([layer.ravel() for layer in layers])
    _descend(flat, sizes, offsets, rows, batch_size, seed, (epochs.start, epochs.stop))
    return split_like(flat, layers)


@compiled
def _descend(
    flat: Floats, sizes: Ints, offsets: Ints, rows: Rows, batch_size: int, seed: int, epochs: Span
) -> None:
    inputs, targets, steps = rows
    depth = len(sizes) - 1
    layers = [flat[offsets[i] : offsets[i + 1]].reshape((-1, sizes[i])) for i in range(depth)]
    for epoch in range(epochs[0], epochs[1]):
        order = epoch_order(seed, epoch, len(inputs))
        for start in range(0, len(order), batch_size):
            batch = order[start : start + batch_size]
            activities = [inputs[batch]]
            for layer in layers:
                activities.append(np.dot(activities[-1], layer.T))
            error = activities[-1]
            for row in range(len(batch)):
                for j in range(error.shape[1]):
                    error[row, j] = steps[batch[row]] * (targets[batch[row], j] - error[row, j])
            for i in range(depth - 1, -1, -1):
                back = np.dot(error, layers[i]) if i else error
                _add_outer(layers[i], error, activities[i])
                error = back


@compiled
def _add_outer(layer: Floats, errors: Floats, activities: Floats) -> None:
    for i in range(len(layer)):
        weights = layer[i]
        for row in range(len(errors)):
            error, activity = errors[row, i], activities[row]
            for j in range(len(weights)):
                weights[j] += error * activity[j]
