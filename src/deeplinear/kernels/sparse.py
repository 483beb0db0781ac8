"""Linear networks on sparse inputs, one item at a time.

`rows` is (bounds, offsets, values): item i has the inputs `values[bounds[i]:bounds[i + 1]]`, and
each one's outgoing weights start at its offset in a flat array. `targets` is a matrix in
compressed rows, (bounds, columns, values). Item i is taught the outputs from `spans[i, 0]` up to
`spans[i, 1]`.
"""

import numpy as np

from deeplinear.arrays import Floats, Ints
from deeplinear.kernels.batches import epoch_order
from deeplinear.kernels.compile import compiled
from deeplinear.kernels.simd import LANES, aligned_zeros, project

Compressed = tuple[Ints, Ints, Floats]


@compiled
def _add_activity(total: Floats, sign: float, flat: Floats, rows: Compressed, item: int) -> None:
    """Add to `total` the item's activity in the first layer, times `sign`."""
    bounds, offsets, values = rows
    for entry in range(bounds[item], bounds[item + 1]):
        # An unsigned index needs no check for wrapping round, so the loop runs in vector registers.
        start, value = np.uint64(offsets[entry]), sign * values[entry]
        for unit in range(len(total)):
            total[unit] += value * flat[start + np.uint64(unit)]


@compiled
def _move_weights(flat: Floats, step: float, error: Floats, rows: Compressed, item: int) -> None:
    """Move the first layer's weights from the item's inputs by `step` × input × `error`."""
    bounds, offsets, values = rows
    for entry in range(bounds[item], bounds[item + 1]):
        start, value = np.uint64(offsets[entry]), step * values[entry]
        for unit in range(len(error)):
            flat[start + np.uint64(unit)] += value * error[unit]


@compiled
def _add_targets(total: Floats, scale: float, first: int, targets: Compressed, item: int) -> None:
    """Add the item's targets, times `scale`, to `total`, which starts at the output `first`."""
    bounds, columns, values = targets
    for entry in range(bounds[item], bounds[item + 1]):
        if 0 <= columns[entry] - first < len(total):
            total[columns[entry] - first] += scale * values[entry]


@compiled
def solve_ridge(
    shared: Compressed,
    own: Floats,
    slack: Floats,
    items: Ints,
    span: Ints,
    targets: Compressed,
    tolerance: float,
    most_sweeps: int,
    wanted: Compressed,
    outputs: Floats,
) -> tuple[Floats, bool]:
    """Minimise Σ ‖y − Wx‖²/slack + ‖W‖² over `items` of one `span`, and fill in their `outputs`.

    This is coordinate ascent on the dual: W = Σ α·xᵀ, and each visit solves exactly for one
    item's α. It stops after a sweep in which no y − Wx − slack·α is longer than `tolerance`.

    Args:
        shared: The inputs that several of the items have, by their columns.
        own: The squared length of each item's other inputs, which act as one.
        slack: It acts as a further input of the item's own, and is infinite for an untaught one.

    Returns:
        Each item's α, and whether they settled.
    """
    (bounds, columns, values), width = shared, span[1] - span[0]
    padded, taught = (width + LANES - 1) // LANES * LANES, np.flatnonzero(np.isfinite(slack))
    # Memory holds each item's step and inputs, then a row for each item and each shared input.
    starts = bounds + 2 * np.arange(len(bounds))
    first_own = (starts[-1] + LANES) // LANES * LANES
    first_shared = first_own + len(items) * padded
    memory = aligned_zeros(first_shared + (columns.max() + 1 if len(columns) else 0) * padded)
    places, roots = np.empty(starts[-1], np.int64), np.sqrt(own + slack)
    for place in taught:
        at, length = starts[place], roots[place] ** 2
        row = places[at + 1] = first_own + place * padded
        for entry in range(bounds[place], bounds[place + 1]):
            memory[entry + 2 * place + 2] = values[entry]
            places[entry + 2 * place + 2] = first_shared + columns[entry] * padded
            length += values[entry] ** 2
        memory[at], memory[at + 1] = 1 / length, roots[place]
        # The item's own row starts with the target taken off, so that the sum to reach is zero.
        _add_targets(memory[row : row + width], -1 / roots[place], span[0], targets, items[place])
    worst = np.inf
    for sweep in range(most_sweeps):
        if worst <= tolerance**2:
            break
        worst, order = 0.0, taught[epoch_order(0, sweep, len(taught))]
        for turn, place in enumerate(order):
            at, coming = starts[place], first_own + order[min(turn + 2, len(order) - 1)] * padded
            miss = project(memory, padded, places, at + 1, starts[place + 1], at, coming)
            worst = max(worst, miss)
    duals = memory[first_own:first_shared].reshape(len(items), padded)
    for place in np.arange(len(items)):
        item, scale = items[place], 1 / roots[place]
        _add_targets(duals[place, :width], scale, span[0], targets, item)
        for output in range(padded):
            duals[place, output] *= scale
        for at in range(wanted[0][item], wanted[0][item + 1]):
            output = wanted[1][at] - span[0]
            total = own[place] * duals[place, output]
            for entry in range(bounds[place], bounds[place + 1]):
                total += values[entry] * memory[first_shared + columns[entry] * padded + output]
            outputs[at] = total
    return duals, worst <= tolerance**2


@compiled
def descend_shallow(
    flat: Floats, rows: Compressed, targets: Compressed, spans: Ints, tokens: Ints, rate: float
) -> None:
    """One step of a network of depth 1 for each of the items `tokens`."""
    scratch = np.empty(np.max(spans[:, 1] - spans[:, 0]))
    for item in tokens:
        error = scratch[: spans[item, 1] - spans[item, 0]]
        error[:] = 0.0
        _add_targets(error, 1.0, spans[item, 0], targets, item)
        _add_activity(error, -1.0, flat, rows, item)
        _move_weights(flat, rate, error, rows, item)


@compiled
def descend_deep(
    flat: Floats,
    middle: Floats,
    last: Floats,
    rows: Compressed,
    targets: Compressed,
    spans: Ints,
    tokens: Ints,
    rate: float,
) -> None:
    """Likewise with hidden layers. `middle` stacks the square layers between `flat` and `last`."""
    hidden = np.empty((len(middle) + 1, last.shape[1]))
    passed = np.empty_like(hidden)
    scratch = np.empty(np.max(spans[:, 1] - spans[:, 0]))
    for item in tokens:
        hidden[0] = 0.0
        _add_activity(hidden[0], 1.0, flat, rows, item)
        for layer in range(len(middle)):
            np.dot(middle[layer], hidden[layer], hidden[layer + 1])
        head = last[spans[item, 0] : spans[item, 1]]
        error = scratch[: len(head)]
        np.dot(head, hidden[-1], error)
        error *= -1.0
        _add_targets(error, 1.0, spans[item, 0], targets, item)
        _pass_back(head, hidden[-1], error, rate, passed[-1])
        for layer in range(len(middle) - 1, -1, -1):
            _pass_back(middle[layer], hidden[layer], passed[layer + 1], rate, passed[layer])
        _move_weights(flat, rate, passed[0], rows, item)


@compiled
def _pass_back(layer: Floats, below: Floats, error: Floats, rate: float, passed: Floats) -> None:
    """Put into `passed` the `error` as it reaches the units `below`, then step the `layer`."""
    np.dot(error, layer, passed)
    for above in range(len(layer)):
        step = rate * error[above]
        for unit in range(len(below)):
            layer[above, unit] += step * below[unit]


@compiled
def shallow_outputs(
    flat: Floats, rows: Compressed, spans: Ints, items: Ints, wanted: Compressed
) -> Floats:
    """The outputs of a network of depth 1 at the entries of `wanted`, whose rows are `items`."""
    bounds, columns, _ = wanted
    outputs, scratch = np.zeros(len(columns)), np.empty(np.max(spans[:, 1] - spans[:, 0]))
    for place, item in enumerate(items):
        activity = scratch[: spans[item, 1] - spans[item, 0]]
        activity[:] = 0.0
        _add_activity(activity, 1.0, flat, rows, item)
        for entry in range(bounds[place], bounds[place + 1]):
            outputs[entry] = activity[columns[entry] - spans[item, 0]]
    return outputs


@compiled
def deep_outputs(hidden: Floats, last: Floats, wanted: Compressed) -> Floats:
    """The entries of `hidden` @ `last`ᵀ that `wanted` has."""
    bounds, columns, _ = wanted
    outputs = np.empty(len(columns))
    for item in range(len(hidden)):
        for entry in range(bounds[item], bounds[item + 1]):
            outputs[entry] = np.dot(hidden[item], last[columns[entry]])
    return outputs
