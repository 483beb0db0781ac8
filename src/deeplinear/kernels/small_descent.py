"""Full-batch descent at any depth, for problems that fit in the processor's cache."""

import numpy as np

from deeplinear.arrays import Floats, Ints
from deeplinear.kernels.compile import compiled
from deeplinear.kernels.simd import LANES, add_scaled, aligned_zeros, multiply, transpose


def descend(
    layers: list[Floats], cross: Floats, variances: Floats, rate: float, epochs: int
) -> list[Floats]:
    """The layers after `epochs` steps, for Σyx = `cross`, Σx = diag(`variances`) and depth ≥ 2."""
    sizes = np.array([len(variances), *map(len, layers)])
    flat = np.concatenate([part.ravel() for part in (*layers, cross, variances)])
    _descend(flat, sizes, rate, epochs)
    result, start = [], 0
    for layer in layers:
        result.append(flat[start : start + layer.size].reshape(layer.shape))
        start += layer.size
    return result


@compiled
def _descend(flat: Floats, sizes: Ints, rate: float, epochs: int) -> None:
    depth = len(sizes) - 1
    # Columns: size, padded size, even size; then the offsets of W_l, of the product
    # P_l = W_l ⋯ W_1, and of the transpose of P_(l−1).
    plan = np.zeros((depth + 1, 6), np.int64)
    end = 0
    for i in range(depth + 1):
        plan[i, 0] = sizes[i]
        plan[i, 1] = (sizes[i] + LANES - 1) // LANES * LANES
        plan[i, 2] = sizes[i] + sizes[i] % 2
        if i:
            plan[i, 3] = end
            plan[i, 4] = end + plan[i, 1] * plan[i - 1, 1]
            plan[i, 5] = plan[i, 4] + plan[i, 1] * plan[0, 1]
            end = plan[i, 5] + plan[0, 1] * plan[i - 1, 1]
    plan[1, 4] = plan[1, 3]
    width = plan[0, 1]
    cross, variances = end, end + plan[depth, 1] * width
    memory = aligned_zeros(variances + width)

    used = _copy_layers(flat, memory, plan, True)
    for row in range(sizes[depth]):
        for column in range(sizes[0]):
            memory[cross + row * width + column] = rate * flat[used]
            used += 1
    for column in range(sizes[0]):
        memory[variances + column] = -rate * flat[used + column]

    for _ in range(epochs):
        for i in range(2, depth + 1):
            below = plan[i - 1]
            multiply(
                memory, plan[i, 4], plan[i, 3], below[1], 1, below[4], plan[i, 2], below[0], width,
                width, False,
            )  # fmt: skip
            transpose(memory, plan[i, 5], below[4], below[1], width)
        # P_L becomes η·E, and each P_l in turn the error passed back to it.
        add_scaled(memory, plan[depth, 4], cross, variances, sizes[depth], width)
        for i in range(depth, 1, -1):
            below = plan[i - 1]
            multiply(
                memory, below[4], plan[i, 3], 1, below[1], plan[i, 4], below[2], plan[i, 0], width,
                width, i == 2,
            )  # fmt: skip
            multiply(
                memory, plan[i, 3], plan[i, 4], width, 1, plan[i, 5], plan[i, 2], sizes[0],
                below[1], below[1], True,
            )  # fmt: skip
    _copy_layers(flat, memory, plan, False)


@compiled
def _copy_layers(flat: Floats, memory: Floats, plan: Ints, inward: bool) -> int:
    used = 0
    for i in range(1, len(plan)):
        for row in range(plan[i, 0]):
            for column in range(plan[i - 1, 0]):
                place = plan[i, 3] + row * plan[i - 1, 1] + column
                if inward:
                    memory[place] = flat[used]
                else:
                    flat[used] = memory[place]
                used += 1
    return used
