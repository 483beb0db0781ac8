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
def _add_targets(total: Floats, first: int, targets: Compressed, item: int) -> None:
    """Add the item's targets to `total`, which starts at the output `first`."""
    bounds, columns, values = targets
    for entry in range(bounds[item], bounds[item + 1]):
        if 0 <= columns[entry] - first < len(total):
            total[columns[entry] - first] += values[entry]


@compiled
def solve_ridge(
    flat: Floats,
    rows: Compressed,
    targets: Compressed,
    items: Ints,
    slack: Floats,
    span: Ints,
    tolerance: float,
    most_sweeps: int,
) -> bool:
    """Minimise Σ ‖y − Wx‖²/slack + ‖W‖² over `items` of one `span`; tell whether it settled.

    This is coordinate ascent on the dual: W = Σ α·xᵀ, and each visit solves exactly for one
    item's α. It stops after a sweep in which no y − Wx − slack·α is longer than `tolerance`.
    The slack acts as an input of the item's own, and any input that no other item has joins it.
    """
    (bounds, offsets, values), width, count = rows, span[1] - span[0], len(items)
    padded, low, high, entries = (width + LANES - 1) // LANES * LANES, len(flat), 0, count
    for item in items:
        for entry in range(bounds[item], bounds[item + 1]):
            low, high, entries = min(low, offsets[entry]), max(high, offsets[entry]), entries + 1
    uses = np.zeros(max(high - low, 0) + 1, np.int32)
    for item in items:
        for entry in range(bounds[item], bounds[item + 1]):
            uses[offsets[entry] - low] += 1
    # Memory holds the inputs, the steps, each item's targets and own row, and the shared rows.
    wanted = (entries + count + LANES) // LANES * LANES
    end = wanted + 2 * count * padded
    memory = aligned_zeros(end + np.sum(uses > 1) * padded)
    places, starts = np.empty(entries, np.int64), np.zeros(count + 1, np.int64)
    row_of = np.zeros(len(uses), np.int64)
    for place, item in enumerate(items):
        at, own, shared = starts[place], slack[place], 0.0
        for entry in range(bounds[item], bounds[item + 1]):
            key = offsets[entry] - low
            if uses[key] == 1:
                own += values[entry] ** 2
                continue
            if not row_of[key]:
                row_of[key], end = end, end + padded
            places[at], memory[at], at = row_of[key], values[entry], at + 1
            shared += values[entry] ** 2
        target = wanted + 2 * place * padded
        places[at], memory[at], starts[place + 1] = target + padded, np.sqrt(own), at + 1
        memory[entries + place] = 1 / (own + shared)
        _add_targets(memory[target : target + width], span[0], targets, item)
    for sweep in range(most_sweeps):
        worst = 0.0
        for place in epoch_order(0, sweep, count):
            target, first, last = wanted + 2 * place * padded, starts[place], starts[place + 1]
            worst = max(
                worst, project(memory, target, padded, places, first, last, entries + place)
            )
        if worst <= tolerance**2:
            for place, item in enumerate(items):
                at = starts[place + 1] - 1
                _move_weights(flat, 1 / memory[at], memory[places[at] :][:width], rows, item)
            return True
    return False


@compiled
def descend_shallow(
    flat: Floats, rows: Compressed, targets: Compressed, spans: Ints, tokens: Ints, rate: float
) -> None:
    """One step of a network of depth 1 for each of the items `tokens`."""
    scratch = np.empty(np.max(spans[:, 1] - spans[:, 0]))
    for item in tokens:
        error = scratch[: spans[item, 1] - spans[item, 0]]
        error[:] = 0.0
        _add_targets(error, spans[item, 0], targets, item)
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
        _add_targets(error, spans[item, 0], targets, item)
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
def shallow_outputs(flat: Floats, rows: Compressed, spans: Ints, wanted: Compressed) -> Floats:
    """The outputs of a network of depth 1 at the entries of `wanted`."""
    bounds, columns, _ = wanted
    outputs, scratch = np.zeros(len(columns)), np.empty(np.max(spans[:, 1] - spans[:, 0]))
    for item in range(len(spans)):
        activity = scratch[: spans[item, 1] - spans[item, 0]]
        activity[:] = 0.0
        _add_activity(activity, 1.0, flat, rows, item)
        for entry in range(bounds[item], bounds[item + 1]):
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
