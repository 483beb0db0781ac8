"""Full-batch descent at depth 2, for a hidden layer much narrower than aligned data's rank.

W is never formed. The rows of W1ᵀ and W2 that belong to one mode meet the others only through the
Gram matrices W2ᵀW2 and W1·Σx·W1ᵀ. So each step falls into two halves of the rows, which two cores
can take. The sums are the same on one core.
"""

import threading
from typing import Any

import numpy as np
from numba import types

from deeplinear.arrays import Floats, Ints
from deeplinear.kernels.compile import compiled, intrinsic
from deeplinear.kernels.simd import LANES, aligned_zeros, multiply
from deeplinear.parallel import has_spare_core

# So many rows stay in the first-level cache between their update and their share of the Grams.
_BLOCK = 32
# A second thread pays from so many products in a step, and in all the steps.
_SHARED_STEP, _SHARED_WORK = 5e5, 2e7
# A wait of so many looks, about a millisecond, means that the other thread has lost its core.
_STALL = 50_000


def descend(
    layers: list[Floats], cross: Floats, variances: Floats, rate: float, epochs: int
) -> list[Floats]:
    """The layers after `epochs` steps. `cross` is the leading diagonal of Σyx."""
    (hidden, inputs), outputs = layers[0].shape, len(layers[1])
    rows, width = -(-max(inputs, outputs) // _BLOCK) * _BLOCK, hidden + -hidden % LANES
    memory = aligned_zeros((2 * rows + 12 * width + 4 * _BLOCK) * width)
    first, second = memory[: 2 * rows * width].reshape(2, rows, width)
    # Holding Σx^½·W1ᵀ makes both Gram matrices symmetric products, at half the arithmetic.
    roots, modes = np.sqrt(variances), len(cross)
    first[:inputs, :hidden], second[:outputs, :hidden] = (layers[0] * roots).T, layers[1]
    gains = np.zeros((4, rows))
    gains[0, :modes], gains[1, :modes] = cross * roots[:modes], cross / roots[:modes]
    gains[2, :inputs], gains[3] = variances, 1
    job = memory, rate * gains, (inputs, outputs), width, epochs, np.zeros(5, np.int64)
    products = (inputs + outputs) * width**2
    if products > max(_SHARED_STEP, _SHARED_WORK / (epochs + 1)) and has_spare_core():
        threading.Thread(target=_steps, args=(*job, 1)).start()
    _steps(*job, 0)
    return [first[:inputs, :hidden].T / roots, second[:outputs, :hidden].copy()]


@intrinsic
def _raise_to(_: Any, counts: Any, place: Any, least: Any) -> Any:
    """Raise counts[place] to at least `least` atomically, and give what it was."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = context.make_array(counts)(context, builder, arguments[0]).data
        return builder.atomic_rmw(
            "max", builder.gep(start, arguments[1:2]), arguments[2], "acq_rel"
        )

    return types.int64(counts, types.int64, types.int64), emit


@compiled
def _steps(
    memory: Floats,
    gains: Floats,
    sizes: tuple[int, int],
    width: int,
    epochs: int,
    counts: Ints,
    own: int,
) -> None:
    """`counts` has how many steps each half has begun, how many each has finished, and the stalls.

    A thread takes the other half too if that is not yet begun, so none waits for an absent one.
    """
    for epoch in range(epochs + 1):
        for half in (own, 1 - own):
            if _raise_to(counts, half, epoch + 1) == epoch:
                _half_step(memory, gains, sizes, width, epoch, half)
                _raise_to(counts, 2 + half, epoch + 1)
        looks = 0
        while min(_raise_to(counts, 2, 0), _raise_to(counts, 3, 0)) <= epoch:
            looks += 1
        if looks > _STALL:
            counts[4] += 1
        if own and counts[4] > 1:
            return


@compiled
def _half_step(
    memory: Floats, gains: Floats, sizes: tuple[int, int], width: int, epoch: int, half: int
) -> None:
    rows, square = gains.shape[1], width * width
    # After the layers come each half's pair of Grams, its shares of those of even and of odd
    # epochs, and its blocks of pulls.
    pairs = memory[2 * rows * width :][: 12 * square].reshape((3, 2, 2, width, width))
    grams = 2 * rows * width + 2 * half * square
    shares = grams + 4 * (1 + epoch % 2) * square
    pulls = (2 * rows + 12 * width + 2 * half * _BLOCK) * width
    for side in range(2):
        gram, parts = pairs[0, half, side], pairs[2 - epoch % 2, :, side]
        for i in range(width):
            for j in range(width):
                gram[i, j] = parts[0, i, j] + parts[1, i, j]
        for i in range(LANES, width):
            for j in range(i - i % LANES):
                gram[i, j] = gram[j, i]
    for start in range(half * _BLOCK, rows, 2 * _BLOCK):
        if epoch:
            for side in range(2):
                multiply(
                    memory, pulls + side * _BLOCK * width, (side * rows + start) * width, width, 1,
                    grams + (1 - side) * square, _BLOCK, width * (start < sizes[side]), width,
                    width, False,
                )  # fmt: skip
            _update(memory, gains, start, width, pulls)
        for side in range(2):
            for unit in range(0, width * (start < sizes[side]), LANES):
                block = (side * rows + start) * width + unit
                multiply(
                    memory, shares + side * square + unit * (width + 1), block, 1, width, block,
                    LANES, _BLOCK, width - unit, width, start > _BLOCK,
                )  # fmt: skip


@compiled
def _update(memory: Floats, gains: Floats, start: int, width: int, pulls: int) -> None:
    for row in range(_BLOCK):
        first = memory[(start + row) * width :]
        second = first[gains.shape[1] * width :]
        first_pull = memory[pulls + row * width :]
        second_pull = first_pull[_BLOCK * width :]
        to_first, to_second, decay, rate = gains[:, start + row]
        for j in range(width):
            into, out_of = first[j], second[j]
            first[j] = into + to_first * out_of - decay * first_pull[j]
            second[j] = out_of + to_second * into - rate * second_pull[j]
