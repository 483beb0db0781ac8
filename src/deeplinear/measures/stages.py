"""What the modes are, when each is learned, and what a learner then says."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from deeplinear import theory
from deeplinear.arrays import Floats
from deeplinear.core.dataset import Dataset
from deeplinear.core.dimensions import end_strengths, learning_curves
from deeplinear.core.run import Chain, Run
from deeplinear.errors import whole_number
from deeplinear.learners.defaults import default_pi0
from deeplinear.learners.linear.closed_form import TheoryRun
from deeplinear.lexicon.lexicons import has_words
from deeplinear.measures.ages import require_run


def modes(
    data: Dataset, *, depth: int = 2, pi0: float | None = None, names: int = 3
) -> pd.DataFrame:
    """The modes, with one row for each mode or tied group.

    A mode is a pair of singular vectors of Σyx. Its singular value λ sets how soon it is learned,
    and δ is the inputs' variance along it. On aligned data its strength tends to λ/δ, and at depth
    2 it is half way there at u = ln(λ/(δ·π0) − 1)/2λ (Saxe, McClelland and Ganguli). On
    misaligned data the k-th time is an estimate, for the k-th of the `dimensions`: the same formula
    with the k-th singular value of the best linear map in place of λ/δ.

    Args:
        data: Any dataset.
        depth: The depth of the network whose learning times are given.
        pi0: Its starting strength; by default that of `learn`.
        names: How many items and features to list at each end of a mode.

    Returns:
        Columns `mode` (its numbers, as text), `multiplicity`, `lambda`, `delta`, `asymptote`,
        `half_time` (in u), `estimated` (whether that time is only an estimate), and the lists
        `items`, `features`, `opposite_items` and `opposite_features`. A tied group has no
        direction, so it lists what lies most within it, and no opposites.

    Examples:
        >>> import deeplinear as dl
        >>> table = dl.modes(dl.Dataset(targets=[[4, 0], [0, 2]]))
        >>> table[["mode", "lambda", "delta", "asymptote"]]
          mode  lambda  delta  asymptote
        0    1     2.0    0.5        4.0
        1    2     1.0    0.5        2.0
    """
    spectrum, names = data.spectrum, whole_number("names", names, minimum=0)
    table = mode_rows(data)
    firsts = [curve.start for curve in spectrum.curves]
    values, variances = spectrum.singular_values[firsts], spectrum.input_variances[firsts]
    table.insert(2, "lambda", values)
    table.insert(3, "delta", variances)
    depth = whole_number("depth", depth)
    start = default_pi0(spectrum, depth) if pi0 is None else pi0
    curves = learning_curves(data)
    times = theory.half_time(curves.singular_values, curves.input_variances, start, depth)
    table["half_time"] = times[firsts]
    items = features = np.empty(0), tuple[str, ...]()
    if data.known_by == "rows":
        items = data.project(spectrum.input_vectors), data.item_names
    if spectrum.vectors is not None and data.has_features:
        features = spectrum.output_vectors, data.output_names
    for side, loadings in {"items": items, "features": features}.items():
        ends = names_at_ends(*loadings, spectrum.curves, names)
        table[side], table[f"opposite_{side}"] = zip(*ends, strict=True)
    return table.assign(estimated=not spectrum.aligned)


def stages(run: Run) -> pd.DataFrame:
    """When each mode or tied group was learned in `run`.

    Args:
        run: One learner's run, such as the result of `learn`, or `chain[0]`.

    Returns:
        Columns `mode`, `multiplicity`, `asymptote`, `final` (strength), `half_time` and
        `half_epoch`. The last two are missing for a mode that never reached half its asymptote.
        A simulated run's are interpolated between recorded epochs.

    Examples:
        >>> import deeplinear as dl
        >>> data = dl.Dataset(targets=[[4, 0], [0, 2]])
        >>> run = dl.learn(data, dl.Network(pi0=1e-6), rate=0.01)
        >>> dl.stages(run)["half_epoch"].round().tolist()
        [380.0, 725.0]
    """
    data = require_run(run, "Stages", rows=False).data.origin
    table, strengths = mode_rows(data), by_curve(data, run.history[0])
    table["final"] = strengths[-1]
    if isinstance(run, TheoryRun) and run.data is data:
        times = exact_time(run, 0.5)
    else:
        times = crossing_times(run.times, strengths, table["asymptote"].to_numpy() / 2)
    return table.assign(half_time=times, half_epoch=times / run.schedule.rate)


def exact_time(run: TheoryRun, share: float) -> Floats:
    """When each mode or tied group has `share` of its asymptote; NaN if the run ends first."""
    spectrum, settings = run.data.spectrum, run.settings
    curve = spectrum.singular_values, spectrum.input_variances, settings["pi0"], settings["depth"]
    times = theory.time_to_reach(share * spectrum.asymptotes, *curve)
    return by_curve(run.data, np.where(times <= run.schedule.time, times, np.nan))


def first_generation(result: Run | Chain) -> int:
    """The first learner's number: 0, but 1 for a lexicon, whose generation 0 is its start."""
    return int(has_words(result.data))


def mode_rows(data: Dataset) -> pd.DataFrame:
    """The columns that begin every table of modes: `mode`, `multiplicity` and `asymptote`."""
    spectrum = data.spectrum
    counts = [sum(spectrum.multiplicities[curve]) for curve in spectrum.curves]
    return pd.DataFrame(
        {
            "mode": [spectrum.label(curve) for curve in spectrum.curves],
            "multiplicity": pd.Series(counts, dtype=object if max(counts) >= 2**63 else None),
            "asymptote": by_curve(data, end_strengths(data)),
        }
    )


def by_curve(data: Dataset, values: Floats) -> Floats:
    """Values over the modes (the last axis), averaged within each tied group."""
    firsts = np.array([curve.start for curve in data.spectrum.curves])
    sizes = np.diff(firsts, append=len(data.spectrum))
    return np.asarray(np.add.reduceat(values, firsts, axis=-1) / sizes)


def crossing_times(times: Floats, values: Floats, goals: Floats | float) -> Floats:
    """When each column of `values` first reaches its goal, interpolated; NaN if it never does.

    Also NaN if it is there at the first of `times` and that is not 0: the moment was not recorded.
    """
    reached, columns = values >= goals, np.arange(values.shape[1])
    after = reached.argmax(axis=0)
    before = np.maximum(after - 1, 0)
    low, high = values[before, columns], values[after, columns]
    part = np.divide(goals - low, high - low, out=np.zeros(len(columns)), where=after > 0)
    seen = reached.any(axis=0) & ((after > 0) | (times[0] == 0))
    return np.where(seen, times[before] + part * (times[after] - times[before]), np.nan)


def names_at_ends(
    loadings: Floats, labels: Sequence[str], stretches: Sequence[slice], count: int
) -> list[tuple[list[str], list[str]]]:
    """The `count` labels at each end of each stretch of columns. Ties go by name."""
    if not labels or not count:
        return [([], []) for _ in stretches]
    order = np.argsort(np.array(labels, dtype=object), kind="stable")
    loadings, labels = loadings[order], [labels[index] for index in order]

    def end(side: Floats) -> list[str]:
        least = np.partition(side, -count)[-count] if count < len(side) else -np.inf
        # What lies a tenth as far out as the first is at no end, however few are further.
        leading = np.flatnonzero((side >= least) & (side > max(side.max() / 10, 0)))
        return [labels[row] for row in leading[np.argsort(-side[leading], kind="stable")[:count]]]

    ends = []
    for own in (loadings[:, stretch] for stretch in stretches):
        along = own[:, 0] if own.shape[1] == 1 else np.linalg.norm(own, axis=1)
        along = np.round(along / np.abs(along).max(), 9)
        ends.append((end(along), end(-along)))
    return ends


def output_table(result: Run | Chain, epoch: int | None = None) -> pd.DataFrame:
    """Items × features: what a run, or the last generation of a chain, says of every item.

    Args:
        result: A run or chain on data with rows.
        epoch: The moment of training; by default its end.

    Returns:
        A row for each of the original items, taught or not, and a column for each feature.

    Examples:
        >>> import deeplinear as dl
        >>> data = dl.Dataset(targets=[[1, 0], [1, 1]], item_names=["oak", "rose"])
        >>> dl.output_table(dl.learn(data)).loc["rose"].round(2).tolist()
        [1.0, 1.0]
    """
    run = Chain.of(result)[-1]
    data = run.data.origin
    data.require_rows("A table of outputs")
    items = pd.Index(data.item_names, name="item")
    return pd.DataFrame(run.outputs(epoch), index=items, columns=list(data.output_names))
