"""Full-batch descent at depth 2 for a hidden layer much narrower than aligned data's rank.

W is never formed. Σyx and Σx are diagonal, so the rows of W1ᵀ and W2 that belong to one mode meet
the others only through the Gram matrices W2ᵀW2 and W1·Σx·W1ᵀ.
"""

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.kernels import large_descent
from deeplinear.kernels.compile import INTERPRETED, compiled
from deeplinear.kernels.simd import LANES, aligned_zeros, multiply

# So many rows stay in the first-level cache between their update and their share of the Grams.
_BLOCK = 32


def descend(
    layers: list[Floats], cross: Floats, variances: Floats, rate: float, epochs: int
) -> list[Floats]:
    """The layers after `epochs` steps, where `cross` is the leading diagonal of Σyx."""
    if INTERPRETED:
        return large_descent.descend(layers, cross, variances, rate, epochs)
    (hidden, inputs), outputs = layers[0].shape, len(layers[1])
    rows, width = -(-max(inputs, outputs) // _BLOCK) * _BLOCK, -(-hidden // LANES) * LANES
    memory = aligned_zeros((2 * rows + 4 * width + 2 * _BLOCK) * width)
    first, second = memory[: 2 * rows * width].reshape(2, rows, width)
    # Holding Σx^½·W1ᵀ makes both Gram matrices symmetric products, at half the arithmetic.
    roots, modes = np.sqrt(variances), len(cross)
    first[:inputs, :hidden], second[:outputs, :hidden] = (layers[0] * roots).T, layers[1]
    gains = np.zeros((3, rows))
    gains[0, :modes], gains[1, :modes] = cross * roots[:modes], cross / roots[:modes]
    gains[2, :inputs] = variances
    _descend(memory, rate * gains, rate, inputs, outputs, width, epochs)
    return [first[:inputs, :hidden].T / roots, second[:outputs, :hidden].copy()]


@compiled
def _descend(
    memory: Floats, gains: Floats, rate: float, inputs: int, outputs: int, width: int, epochs: int
) -> None:
    rows, square = gains.shape[1], width * width
    # After the two layers come their Grams, the Grams of the next step, and a block of pulls each.
    grams = 2 * rows * width
    next_grams, pulls = grams + 2 * square, grams + 4 * square
    for epoch in range(epochs + 1):
        for start in range(0, rows, _BLOCK):
            if epoch:
                for side in range(2):
                    used = width if start < (outputs if side else inputs) else 0
                    multiply(
                        memory, pulls + side * _BLOCK * width, (side * rows + start) * width, width,
                        1, grams + (1 - side) * square, _BLOCK, used, width, width, False,
                    )  # fmt: skip
                _update(memory, gains, rate, start, width, pulls)
            for side in range(2):
                if start < (outputs if side else inputs):
                    for unit in range(0, width, LANES):
                        block = (side * rows + start) * width + unit
                        multiply(
                            memory, next_grams + side * square + unit * (width + 1), block, 1,
                            width, block, LANES, _BLOCK, width - unit, width, start > 0,
                        )  # fmt: skip
        for side in range(2):
            gram = memory[next_grams + side * square :][:square].reshape((width, width))
            for i in range(LANES, width):
                for j in range(i - i % LANES):
                    gram[i, j] = gram[j, i]
        grams, next_grams = next_grams, grams


@compiled
def _update(memory: Floats, gains: Floats, rate: float, start: int, width: int, pulls: int) -> None:
    for row in range(_BLOCK):
        first = memory[(start + row) * width :]
        second = first[gains.shape[1] * width :]
        first_pull = memory[pulls + row * width :]
        second_pull = first_pull[_BLOCK * width :]
        to_first, to_second, decay = gains[:, start + row]
        for j in range(width):
            into, out_of = first[j], second[j]
            first[j] = into + to_first * out_of - decay * first_pull[j]
            second[j] = out_of + to_second * into - rate * second_pull[j]
