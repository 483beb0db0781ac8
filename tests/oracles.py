"""Textbook loops on the items' rows, against which the tuned code is tested."""

from functools import reduce

import numpy as np


def product(layers, size):
    return reduce(lambda below, layer: layer @ below, layers, np.eye(size))


def downhill(layers, inputs, targets, weights):
    """Minus the gradient of the sum over items of weight × ‖y − Wx‖²/2, by backpropagation."""
    activities = [inputs.T]
    for layer in layers:
        activities.append(layer @ activities[-1])
    error = (targets.T - activities[-1]) * weights
    changes = []
    for layer, below in zip(layers[::-1], activities[-2::-1], strict=True):
        changes.append(error @ below.T)
        error = layer.T @ error
    return changes[::-1]


def descend(layers, inputs, targets, rate, epochs, weights=None, batches=None):
    """`batches(epoch)` lists each step's items; by default one step takes them all."""
    weights = np.ones(len(inputs)) if weights is None else np.asarray(weights, dtype=float)
    weights = weights / weights.sum()
    for epoch in range(epochs):
        for batch in batches(epoch) if batches else [slice(None)]:
            changes = downhill(layers, inputs[batch], targets[batch], weights[batch])
            layers = [layer + rate * change for layer, change in zip(layers, changes, strict=True)]
    return layers


def family(nx, ny, kx, ky, r):
    """The compositional family's rows, straight from its definition."""
    bits = np.array([[1.0 if c == "1" else -1.0 for c in f"{i:0{nx}b}"] for i in range(2**nx)])
    own = r * np.eye(2**nx)
    return np.hstack([bits, *[own] * kx]), np.hstack([bits[:, :ny], *[own] * ky])
