"""Full-batch descent at any depth, for problems that fit in the processor's cache.

A `plan` says where things are in `memory`. Its row l has the size of layer l's output, that size
padded to whole vectors and made even, and the offsets of W_l, of the product P_l = W_l ⋯ W_1 and of
the transpose of P_(l−1). Row 0 has the inputs' sizes, and the offsets of η·Σyx and of −η·Σx.
"""

import functools
from collections.abc import Callable

import numpy as np

from deeplinear.arrays import Floats, Ints
from deeplinear.kernels import large_descent
from deeplinear.kernels.compile import INTERPRETED, compiled
from deeplinear.kernels.simd import LANES, add_scaled, aligned_zeros, multiply, transpose

_SIZE, _PADDED, _EVEN, _LAYER, _PRODUCT, _TURNED = range(6)
_CROSS, _VARIANCES = 3, 4
# Each known width is compiled apart, and beyond this it gains little.
_MOST_KNOWN_WIDTH = 8


def descend(
    layers: list[Floats], cross: Floats, variances: Floats, rate: float, epochs: int
) -> list[Floats]:
    """The layers after `epochs` steps, for Σyx = `cross`, Σx = diag(`variances`) and depth ≥ 2."""
    if INTERPRETED:
        return large_descent.descend(layers, cross, variances, rate, epochs)
    sizes = np.array([len(variances), *map(len, layers)])
    flat = np.concatenate([part.ravel() for part in (*layers, cross, variances)])
    memory, plan = _lay_out(flat, sizes, rate)
    if len(layers) == 2:
        width = int(plan[0, _PADDED])
        _two_layer_steps(width if width <= _MOST_KNOWN_WIDTH else 0)(memory, plan, epochs)
    else:
        _deep_steps(memory, plan, epochs)
    _copy_layers(flat, memory, plan, False)
    return large_descent.split_like(flat, layers)


@compiled
def _lay_out(flat: Floats, sizes: Ints, rate: float) -> tuple[Floats, Ints]:
    depth = len(sizes) - 1
    plan = np.zeros((depth + 1, 6), np.int64)
    for i in range(depth + 1):
        plan[i, _SIZE] = sizes[i]
        plan[i, _PADDED] = (sizes[i] + LANES - 1) // LANES * LANES
        plan[i, _EVEN] = sizes[i] + sizes[i] % 2
    width, end = plan[0, _PADDED], 0
    for i in range(1, depth + 1):
        plan[i, _LAYER] = end
        plan[i, _PRODUCT] = end + plan[i, _PADDED] * plan[i - 1, _PADDED]
        plan[i, _TURNED] = plan[i, _PRODUCT] + plan[i, _PADDED] * width
        end = plan[i, _TURNED] + width * plan[i - 1, _PADDED]
    plan[1, _PRODUCT] = plan[1, _LAYER]
    cross, variances = end, end + plan[depth, _PADDED] * width
    plan[0, _CROSS], plan[0, _VARIANCES] = cross, variances
    memory = aligned_zeros(variances + width)

    # A plain True would be compiled as a second version of the function.
    used = _copy_layers(flat, memory, plan, np.bool_(True))
    for row in range(sizes[depth]):
        for column in range(sizes[0]):
            memory[cross + row * width + column] = rate * flat[used]
            used += 1
    for column in range(sizes[0]):
        memory[variances + column] = -rate * flat[used + column]
    return memory, plan


@functools.cache
def _two_layer_steps(known_width: int) -> Callable[[Floats, Ints, int], None]:
    """`_deep_steps` at depth 2, for inputs padded to `known_width`; or if that is 0, to any.

    In a small problem, working out addresses takes a third of a step. With no loop over layers it
    is done once, and with a known width mostly by the compiler.
    """

    def steps(memory: Floats, plan: Ints, epochs: int) -> None:
        inputs, width, _, cross, variances, _ = plan[0]
        hidden, padded, units, first, _, _ = plan[1]
        outputs, _, rows, second, error, turned = plan[2]
        if known_width:
            width = known_width
        for _ in range(epochs):
            multiply(memory, error, second, padded, 1, first, rows, hidden, width, width, False)
            transpose(memory, turned, first, padded, width)
            add_scaled(memory, error, cross, variances, outputs, width)
            multiply(memory, first, second, 1, padded, error, units, outputs, width, width, True)
            multiply(memory, second, error, width, 1, turned, rows, inputs, padded, padded, True)

    # Numba names its symbols and cached files after the function, so the widths must not share one.
    steps.__qualname__ = f"_two_layer_steps_{known_width}"
    return compiled(steps)


@compiled
def _deep_steps(memory: Floats, plan: Ints, epochs: int) -> None:
    depth = len(plan) - 1
    inputs, width, _, cross, variances, _ = plan[0]
    for _ in range(epochs):
        for i in range(2, depth + 1):
            size, padded, _, _, below, _ = _row(plan, i - 1)
            _, _, rows, layer, product, turned = _row(plan, i)
            multiply(memory, product, layer, padded, 1, below, rows, size, width, width, False)
            transpose(memory, turned, below, padded, width)
        # P_L becomes η·E, and each P_l in turn the error passed back to it.
        add_scaled(memory, plan[depth, _PRODUCT], cross, variances, plan[depth, _SIZE], width)
        for i in range(depth, 1, -1):
            _, padded, rows_below, _, below, _ = _row(plan, i - 1)
            size, _, rows, layer, error, turned = _row(plan, i)
            multiply(memory, below, layer, 1, padded, error, rows_below, size, width, width, i == 2)
            multiply(memory, layer, error, width, 1, turned, rows, inputs, padded, padded, True)


@compiled
def _row(plan: Ints, i: int) -> tuple[int, int, int, int, int, int]:
    """A row as numbers, which cost less in every step than a view of it."""
    return plan[i, 0], plan[i, 1], plan[i, 2], plan[i, 3], plan[i, 4], plan[i, 5]


@compiled
def _copy_layers(flat: Floats, memory: Floats, plan: Ints, inward: bool | np.bool_) -> int:
    used = 0
    for i in range(1, len(plan)):
        for row in range(plan[i, _SIZE]):
            for column in range(plan[i - 1, _SIZE]):
                place = plan[i, _LAYER] + row * plan[i - 1, _PADDED] + column
                if inward:
                    memory[place] = flat[used]
                else:
                    flat[used] = memory[place]
                used += 1
    return used


# So many rows stay in the first-level cache between their update and their share of the Grams.
_BLOCK = 32


def descend_narrow(
    layers: list[Floats], cross: Floats, variances: Floats, rate: float, epochs: int
) -> list[Floats]:
    """`descend` at depth 2, for a hidden layer much narrower than aligned data's rank.

    `cross` is the leading diagonal of Σyx, and W is never formed. The rows of W1ᵀ and W2 that
    belong to one mode meet the others only through the Gram matrices W2ᵀW2 and W1·Σx·W1ᵀ.
    """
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
    _narrow_steps(memory, rate * gains, rate, inputs, outputs, width, epochs)
    return [first[:inputs, :hidden].T / roots, second[:outputs, :hidden].copy()]


@compiled
def _narrow_steps(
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
