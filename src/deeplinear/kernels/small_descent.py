"""Full-batch descent at any depth, for problems that fit in the processor's cache.

A `plan` says where things are in `memory`. Its row l has the size of layer l's output, that size
padded to whole vectors and made even, and the offsets of W_l, of the product P_l = W_l ⋯ W_1 and of
the transpose of P_(l−1). Row 0 has the inputs' sizes, and the offsets of η·Σyx and of −η·Σx.
"""

import functools
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from deeplinear.arrays import Floats, Ints
from deeplinear.kernels.compile import compiled
from deeplinear.kernels.simd import LANES, add_scaled, aligned_zeros, multiply, transpose

# Two layers with at most so many inputs have a loop of their own.
_FEW_INPUTS = 8


def descend(
    layers: list[Floats], cross: Floats, variances: Floats, rate: float, epochs: int
) -> list[Floats]:
    """The layers after `epochs` steps, for Σyx = `cross`, Σx = diag(`variances`) and depth ≥ 2."""
    steps, plan, places, size = _lay_out(len(variances), *map(len, layers))
    memory = aligned_zeros(size)
    views = [np.ndarray(shape, float, memory, *bytewise) for shape, *bytewise in places]
    for view, values in zip(views, (*layers, rate * cross, -rate * variances), strict=True):
        view[:] = values
    steps(memory, plan, epochs)
    return [view.copy() for view in views[:-2]]


@functools.lru_cache
def _lay_out(*sizes: int) -> tuple[Callable[[Floats, Ints, int], None], Ints, list[Any], int]:
    """The loop for these sizes, its plan, where `descend` puts its arrays, and the room for all."""
    few = len(sizes) == 3 and sizes[0] <= _FEW_INPUTS
    padded = [size + -size % LANES for size in sizes]
    width = padded[0] = _FEW_INPUTS if few else padded[0]
    cross, variances, end = width, 0, width * (1 + padded[-1])
    plan, places = [[sizes[0], width, 0, cross, variances, 0]], list[Any]()
    for (inputs, below), (size, above) in pairwise(zip(sizes, padded, strict=True)):
        product, turned = end + above * below, end + above * (below + width)
        plan.append([size, above, size + size % 2, end, product if places else end, turned])
        places.append(((size, inputs), 8 * end, (8 * below, 8)))
        end = turned + width * below
    places += [((sizes[-1], sizes[0]), 8 * cross, (8 * width, 8)), (sizes[:1], variances)]
    return _few_input_steps if few else _steps, np.array(plan), places, end


@compiled
def _few_input_steps(memory: Floats, plan: Ints, epochs: int) -> None:
    """`_steps` at depth 2 and a known width, where addresses would take a third of the time."""
    (inputs, _, _, cross, variances, _), width = plan[0], _FEW_INPUTS
    hidden, padded, units, first, _, _ = plan[1]
    outputs, _, rows, second, error, turned = plan[2]
    for _ in range(epochs):
        multiply(memory, error, second, padded, 1, first, rows, hidden, width, width, False)
        transpose(memory, turned, first, padded, width)
        add_scaled(memory, error, cross, variances, outputs, width)
        multiply(memory, first, second, 1, padded, error, units, outputs, width, width, True)
        multiply(memory, second, error, width, 1, turned, rows, inputs, padded, padded, True)


@compiled
def _steps(memory: Floats, plan: Ints, epochs: int) -> None:
    depth = len(plan) - 1
    inputs, width, _, cross, variances, _ = plan[0]
    outputs, _, _, _, top, _ = plan[depth]
    for _ in range(epochs):
        for i in range(2, depth + 1):
            size, padded, _, _, below, _ = _row(plan, i - 1)
            _, _, rows, layer, product, turned = _row(plan, i)
            multiply(memory, product, layer, padded, 1, below, rows, size, width, width, False)
            transpose(memory, turned, below, padded, width)
        # P_L becomes η·E, and each P_l in turn the error passed back to it.
        add_scaled(memory, top, cross, variances, outputs, width)
        for i in range(depth, 1, -1):
            _, padded, rows_below, _, below, _ = _row(plan, i - 1)
            size, _, rows, layer, error, turned = _row(plan, i)
            multiply(memory, below, layer, 1, padded, error, rows_below, size, width, width, i == 2)
            multiply(memory, layer, error, width, 1, turned, rows, inputs, padded, padded, True)


@compiled
def _row(plan: Ints, i: int) -> tuple[int, int, int, int, int, int]:
    """A row as numbers, which cost less in every step than a view of it."""
    return plan[i, 0], plan[i, 1], plan[i, 2], plan[i, 3], plan[i, 4], plan[i, 5]
