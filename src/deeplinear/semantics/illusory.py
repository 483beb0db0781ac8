"""Illusions: false beliefs that one learner passes through, and those that a chain brings in."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from deeplinear.arrays import Bools, Floats, Ints
from deeplinear.core.dataset import Dataset
from deeplinear.core.labels import Named, place, places, ranked
from deeplinear.core.run import Chain, LinearRun, Run
from deeplinear.errors import invalid, positive_number, whole_number
from deeplinear.learners.linear.closed_form import TheoryRun
from deeplinear.lexicon.lexicons import has_words
from deeplinear.machine import require_memory
from deeplinear.measures import ages
from deeplinear.measures.item_fates import belief_levels
from deeplinear.progress import tracked

# The coarse search of a closed form finds at least this share of every rise.
_SCREENED = 0.85
# Numbers in a block of work: few enough to stay in the processor's cache.
_BLOCK = 2**18
# Pairs, as rows and columns of the table, with the rise, time and output at their peak.
_Peaks = tuple[Ints, Ints, Floats, Floats, Floats]


def illusions(
    run: Run,
    *,
    item: Named | None = None,
    feature: Named | None = None,
    tolerance: float | None = None,
    top: int | None = None,
) -> pd.DataFrame:
    """The item–feature pairs whose error rises during learning, strongest first.

    With err(u) = |ŷ(u) − ŷ(∞)|, a pair's rise is the largest err(u) − err(u′) with u′ ≤ u.
    Measuring from ŷ(∞) keeps out the facts that the network cannot fit. An output that
    strays from ŷ(∞) towards the table's own value is no illusion.

    Args:
        run: Any run on data with rows.
        item: Only this item, or these.
        feature: Only this feature, or these.
        tolerance: The least rise to report. By default a tenth of the median size of the table's
            nonzero entries, so 0.1 for a table of 0 and 1. It is in the result's `attrs`.
        top: At most so many rows; all by default.

    Returns:
        Columns `item`, `feature`, `target` (the table's entry), `rise`, then the output `peak`
        with its `time` (u) and `epoch`, and `terms`: the signed part of ŷ(∞) that each mode or
        tied group carries, in the order of `attrs["modes"]`.

    Examples:
        >>> import deeplinear as dl
        >>> run = dl.learn(dl.datasets.toy())
        >>> found = dl.semantics.illusions(run, item="salmon", top=1)
        >>> found[["feature", "target", "peak"]].round(1)
          feature  target  peak
        0     fly     0.0   0.5
    """
    data = ages.require_run(run, "Finding illusions").data.origin
    data.require_features("Finding illusions")
    rows = places(data.item_names, item, "item")
    columns = places(data.output_names, feature, "feature")
    least = illusion_tolerance(data, tolerance)
    top = None if top is None else whole_number("top", top)
    require_memory(9 * len(rows) * len(columns), "Finding illusions", "Name an item or a feature.")
    # Given weights go on deciding the outputs of items that are not taught.
    continued = run.data is not data and run.description.get("start") == "given"
    final = run.outputs() if continued else ages.final_outputs(run)
    if isinstance(run, TheoryRun):
        # Unless the run ends at the table, some of the highest peaks may be dropped below.
        ends_true = np.abs(final - data.targets).max() < least / 2
        peaks = _closed_form_peaks(run, rows, columns, least, top if ends_true else None)
    else:
        peaks = _simulated_peaks(run, rows, columns, least, final)
    items, features, rises, times, values = peaks
    targets, ends = data.targets[items, features], final[items, features]
    false = (np.abs(values - targets) > np.abs(ends - targets)) & _has_truth(data)[items]
    false &= rises > least
    found = {"rise": rises[false], "peak": values[false], "time": times[false]}
    table, cells = _strongest(data, items[false], features[false], top, **found)
    table["epoch"] = np.rint(table["time"] / run.schedule.rate).astype(int)
    table["terms"] = list(_by_group(run.data, final, *cells))
    spectrum = run.data.spectrum
    table.attrs = {"tolerance": least, "modes": tuple(map(spectrum.label, spectrum.groups))}
    return table


def belief(
    run: Run, item: str | int, feature: str | int, *, epochs: ages.Epochs = None
) -> pd.DataFrame:
    """One output through learning, with the share of each mode or tied group.

    Args:
        run: Any run on data with rows.
        item: Its name; or its row, from 0, which a name that occurs twice needs.
        feature: Its name, or its column.
        epochs: By default up to 600 that span development.

    Returns:
        A row for each epoch. Columns `time`, `output`, and one such as "mode 3–4" for each group:
        Σ_α π_α(u)·U_mα·(V_α·x_i) in the closed form, and the output's part along U_α in general.

    Examples:
        >>> import deeplinear as dl
        >>> curve = dl.semantics.belief(dl.learn(dl.datasets.toy()), "salmon", "fly")
        >>> list(curve.columns)
        ['time', 'output', 'mode 1', 'mode 2', 'mode 3–4']
    """
    data = ages.require_run(run, "Following a belief").data.origin
    data.require_features("Following a belief")
    row, column = place(data.item_names, item, "item"), place(data.output_names, feature, "feature")
    chosen, spectrum = ages.chosen_epochs(run, epochs, 600), run.data.spectrum
    times = run.schedule.rate * np.array(chosen)
    if isinstance(run, TheoryRun):
        loadings = data.project(spectrum.input_vectors)[row]
        outputs = run.curves(times) * loadings @ spectrum.output_vectors.T
    else:
        inputs = np.eye(1, len(data.item_names), row) if data.one_hot else data.inputs[[row]]
        outputs = np.vstack([run.predict(inputs, e) for e in tracked("Belief", chosen)])
    shares = _by_group(run.data, outputs, np.arange(len(chosen)), np.full(len(chosen), column))
    labels = ["time", "output", *(f"mode {spectrum.label(group)}" for group in spectrum.groups)]
    values = np.column_stack([times, outputs[:, column], shares])
    table = pd.DataFrame(values, pd.Index(chosen, name="epoch"), labels)
    table.attrs = {
        "item": data.item_names[row],
        "feature": data.output_names[column],
        "target": float(data.targets[row, column]),
    }
    return table


def illusion_tolerance(data: Dataset, tolerance: float | None) -> float:
    """`tolerance`, checked; by default a tenth of the median size of the nonzero targets."""
    if tolerance is not None:
        return positive_number("tolerance", tolerance)
    sizes = np.abs(data.targets)
    return float(f"{np.median(sizes[sizes > 1e-9 * sizes.max()]) / 10:.3g}")


def _strongest(
    data: Dataset, items: Ints, features: Ints, top: int | None, **columns: Floats
) -> tuple[pd.DataFrame, tuple[Ints, Ints]]:
    """The `top` pairs by their `rise`, as a table with their names and as cells of the data."""
    names = np.array(data.item_names, dtype=object)[items]
    labels = np.array(data.output_names, dtype=object)[features]
    order = ranked(columns["rise"], names, labels)[:top]
    columns = {"item": names, "feature": labels, "target": data.targets[items, features], **columns}
    table = pd.DataFrame({key: values[order] for key, values in columns.items()})
    return table, (items[order], features[order])


def _has_truth(data: Dataset) -> Bools:
    """Which items can be believed wrongly: all but a lexicon's meanings that have no word."""
    return np.asarray(data.targets.any(axis=1) | (not has_words(data)))


def _by_group(data: Dataset, outputs: Floats, rows: Ints, features: Ints) -> Floats:
    """The parts of `outputs[rows, features]` along each group of modes; shape (pairs, groups)."""
    spectrum = data.spectrum
    require_memory(len(rows) * len(spectrum), "Listing every illusion", "Ask for the top ones.")
    vectors, starts = spectrum.output_vectors, [group.start for group in spectrum.groups]
    distinct, rows = np.unique(rows, return_inverse=True)
    along, parts = outputs[distinct] @ vectors, np.empty((len(rows), len(starts)))
    for block in _blocks(len(rows), len(spectrum)):
        parts[block] = np.add.reduceat(along[rows[block]] * vectors[features[block]], starts, 1)
    return parts


def _simulated_peaks(run: Run, rows: Ints, columns: Ints, least: float, final: Floats) -> _Peaks:
    whole = all(map(np.array_equal, (rows, columns), map(np.arange, final.shape)))
    cells = np.s_[:, :] if whole else np.ix_(rows, columns)
    final = final[cells]
    lowest, first = np.full(final.shape, np.inf), None
    rises, times, values = np.zeros((3, *final.shape))
    for epoch in tracked("Finding illusions", ages.resolving_epochs(run)):
        outputs = run.outputs(epoch)[cells]
        errors = outputs - final
        first = np.sign(errors) if first is None else first
        _subtract_lowest(errors, first, lowest)
        higher = errors > rises
        np.maximum(rises, errors, out=rises)
        np.putmask(times, higher, epoch * run.schedule.rate)
        np.putmask(values, higher, outputs)
    found = np.nonzero(rises > least)
    return rows[found[0]], columns[found[1]], rises[found], times[found], values[found]


def _closed_form_peaks(
    run: TheoryRun, rows: Ints, columns: Ints, least: float, top: int | None
) -> _Peaks:
    """Screen all pairs at a few times, then follow the likely ones closely."""
    spectrum = run.data.spectrum
    loadings, vectors = run.data.origin.project(spectrum.input_vectors), spectrum.output_vectors
    rough = _rough_rises(run, loadings[rows], vectors[columns])
    if top is not None and top < rough.size:
        least = max(least, float(np.partition(rough.ravel(), -top)[-top]))
    found = np.nonzero(rough > _SCREENED * least)
    items, features = rows[found[0]], columns[found[1]]

    times = ages.resolving_times(run, int(np.clip(2e5 / len(spectrum), 400, 6000)))
    missing = (run.curves(times) - spectrum.asymptotes).T
    rises, moments, values = np.empty((3, len(items)))
    for block in _blocks(len(items), max(missing.shape)):
        terms = loadings[items[block]] * vectors[features[block]]
        signed = terms @ missing
        uncrossed = np.fmin.accumulate(signed * np.copysign(1, signed[:, :1]), axis=1)
        errors = np.abs(signed) - np.maximum(uncrossed, 0, out=uncrossed)
        # On a flat top, take the first moment, and not the one that rounding favours.
        peak = (errors >= errors.max(axis=1, keepdims=True) * (1 - 1e-9)).argmax(axis=1)
        at_peak = np.arange(len(peak)), peak
        rises[block], moments[block] = errors[at_peak], times[peak]
        values[block] = signed[at_peak] + terms @ spectrum.asymptotes
    return items, features, rises, moments, values


def _rough_rises(run: TheoryRun, loadings: Floats, vectors: Floats) -> Floats:
    """Each pair's rise on a coarse grid, in single precision; shape (items, features)."""
    asymptotes = run.data.spectrum.asymptotes
    scale = asymptotes.max() * np.abs(loadings).max() or 1.0
    missing = run.curves(ages.resolving_times(run)) - asymptotes
    # Modes that are already learned add nothing, and they come first.
    firsts = (np.abs(missing) > 1e-6 * asymptotes).argmax(axis=1)
    right = np.ascontiguousarray(vectors.T, dtype=np.float32)
    rises = np.zeros((len(loadings), len(vectors)), dtype=np.float32)
    lowest, sides = np.full_like(rises, np.inf), None
    for number in tracked("Finding illusions", range(len(missing))):
        first = firsts[number]
        left = (loadings[:, first:] * (missing[number, first:] / scale)).astype(np.float32)
        errors = left @ right[first:]
        sides = np.sign(errors) if sides is None else sides
        for block in _blocks(len(rises), 8 * len(vectors)):
            _subtract_lowest(errors[block], sides[block], lowest[block])
            np.maximum(rises[block], errors[block], out=rises[block])
    return np.asarray(rises * np.float64(scale))


def _subtract_lowest(errors: np.ndarray, sides: np.ndarray, lowest: np.ndarray) -> None:
    """Turn signed `errors` into their rise over the `lowest` size so far, updating both in place.

    `sides` holds the first errors' signs. One that has changed sides has passed through 0.
    """
    np.minimum(lowest, np.maximum(errors * sides, 0), out=lowest)
    np.abs(errors, out=errors)
    errors -= lowest


def _blocks(count: int, width: int) -> Iterator[slice]:
    step = max(_BLOCK // max(width, 1), 1)
    return (slice(start, start + step) for start in range(0, count, step))


def inherited_illusions(
    chain: Chain, *, tolerance: float | None = None, top: int | None = None
) -> pd.DataFrame:
    """False beliefs that the generations brought in, strongest first.

    A learner believes that an item has a feature if its output is past `belief_levels`, which is a
    half in a table of 0 and 1. The belief is false if the table's own value is under half that
    level. It was brought in if the last generation holds it, and the first did not.

    Args:
        chain: Any chain on data with rows. A single generation brings nothing in.
        tolerance: The least distance from the table's value, as in `illusions`.
        top: At most so many rows; all by default.

    Returns:
        Columns `item`, `feature`, `target`, `rise` (the last output's distance from it), the
        outputs of the `first` and the `last` generation, and `since`: the generation from which
        the belief has been held throughout. `attrs` has the `tolerance`, their `count`, and how
        many more false beliefs were there `from_the_start`.
    """
    if not isinstance(chain, Chain):
        raise invalid("chain", "the result of deeplinear.iterate", type(chain).__name__)
    data = chain.data
    data.require_rows("Finding illusions")
    data.require_features("Finding illusions")
    top = None if top is None else whole_number("top", top)
    size = len(data.item_names) * len(data.output_names)
    require_memory(6 * size, "Finding illusions", "Use a smaller table.")
    least, (low, high) = illusion_tolerance(data, tolerance), belief_levels(data)

    def is_false(outputs: Floats, items: Any = np.s_[:], features: Any = np.s_[:]) -> Bools:
        truth, below, above = data.targets[items, features], low[features], high[features]
        false = (outputs > above) & (truth < above / 2) | (outputs < below) & (truth > below / 2)
        return np.asarray(false & (np.abs(outputs - truth) > least))

    first, last = chain[0].outputs(), chain[-1].outputs()
    held, at_first = is_false(last) & _has_truth(data)[:, None], is_false(first)
    new = held & ~at_first
    items, features = np.nonzero(new)
    columns = {"rise": np.abs(last - data.targets)[new], "first": first[new], "last": last[new]}
    table, cells = _strongest(data, items, features, top, **columns)
    since = np.zeros(len(table), dtype=int)
    for generation, run in enumerate(chain if len(table) else ()):
        since[~is_false(_outputs_at(run, *cells), *cells)] = generation + 1
    earlier = int(np.sum(held & at_first))
    table.attrs = {"tolerance": least, "count": len(items), "from_the_start": earlier}
    return table.assign(since=since)


def _outputs_at(run: Run, items: Ints, features: Ints) -> Floats:
    if not isinstance(run, LinearRun) or len(items) > len(run.data.output_names):
        return np.asarray(run.outputs()[items, features])
    left, right = run.factors()
    return np.asarray(np.sum(run.data.origin.project(right.T)[items] * left[features], axis=1))
