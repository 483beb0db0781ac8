"""The order in which items come apart in the hidden layer."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from deeplinear.arrays import Floats, Ints
from deeplinear.core.memory import require_memory
from deeplinear.core.run import Run
from deeplinear.semantics.ages import final_factors, require_run, resolving_epochs, visiting
from deeplinear.semantics.hidden import activity, as_activity, squared_distances
from deeplinear.semantics.naming import Named, name_order, places

if TYPE_CHECKING:
    import xarray as xr


def split_epochs(
    source: "Run | xr.DataArray", *, items: Named | None = None, layer: int = 1
) -> pd.DataFrame:
    """Items × items: the epoch at which each pair's squared hidden distance is half grown.

    For a linear network that is half the distance at which balanced weights end, so a pair that
    one mode separates splits at that mode's half-time. For other learners, and for activity as
    `representations` gives it, it is halfway from the first distance to the last. A pair that
    never splits is missing, and one that starts apart has the first epoch.
    """
    if hasattr(source, "dims"):
        table = as_activity(source, items, None, layer)
        names = [str(name) for name in table["item"].to_numpy()]
        values, epochs = table.to_numpy(), table["epoch"].to_numpy().tolist()
        goals = _halfway(values[0], values[-1], np.arange(len(names)))
        snapshots: Iterable[Floats] = iter(values)
    else:
        run = require_run(source, "The order of splits")
        rows = places(run.data.origin.item_names, items, "item")
        names, epochs = [run.data.origin.item_names[row] for row in rows], resolving_epochs(run)
        require_memory(10 * len(rows) ** 2, "Comparing all pairs of items", "Name fewer items.")
        last = activity(run, None, layer)
        if (settled := _settled_activity(run, layer)) is not None:
            goals = _real_distances(settled, rows) / 2
        else:
            goals = _halfway(activity(run, epochs[0], layer), last, rows)
        snapshots = (activity(run, epoch, layer)[rows] for epoch in visiting(epochs, "Splits"))

    found, before = np.full(goals.shape, np.nan), None
    for number, snapshot in enumerate(snapshots):
        now = squared_distances(snapshot)
        new = (now >= goals) & np.isnan(found)
        found[new] = epochs[number]
        if before is not None:
            late = (now[new] - goals[new]) / (now[new] - before[new])
            found[new] -= late * (epochs[number] - epochs[number - 1])
        before = now
    index = pd.Index(names, name="item")
    return pd.DataFrame(np.fmin(found, found.T), index=index, columns=names)


def splits(
    source: "Run | xr.DataArray", *, items: Named | None = None, layer: int = 1
) -> pd.DataFrame:
    """The order in which the items split, earliest first.

    The tree is the average linkage of `split_epochs`. Branches that part at the same moment share
    a row. A pair that never splits counts as splitting at the end, and items that never split
    from each other stay in one group.

    Returns:
        Columns `epoch`, `time` (u; missing if the source does not say) and `groups`: the lists of
        names into which one group falls.
    """
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform

    pairs = split_epochs(source, items=items, layer=layer)
    if isinstance(source, Run):
        end, rate = float(source.schedule.epochs), source.schedule.rate
    else:
        end = float(source["epoch"][-1]) or 1.0
        rate = float(source["time"][-1]) / end if "time" in source.coords else np.nan
    # How long a pair has been apart at the end; rounded, so that ties are ties in any row order.
    apart = np.round(np.nan_to_num(1 - pairs.to_numpy() / end), 9)
    order = name_order(list(pairs.index), apart.dot)
    apart = apart[np.ix_(order, order)]
    merges = linkage(squareform(apart, checks=False), "average") if len(order) > 1 else []
    members = [[str(pairs.index[row])] for row in order]
    nodes: dict[int, tuple[float, list[list[str]]]] = {}
    for first, second, height, _ in merges:
        groups = []
        for child in (int(first), int(second)):
            tied = child in nodes and height - nodes[child][0] < 1e-8
            groups += nodes.pop(child)[1] if tied else [members[child]]
        nodes[len(members)] = height, sorted(groups)
        members.append(sorted(members[int(first)] + members[int(second)]))
    rows = sorted((-round(height, 8), groups) for height, groups in nodes.values() if height > 0)
    epochs = np.array([end * (1 + lead) for lead, _ in rows])
    return pd.DataFrame({"epoch": epochs, "time": epochs * rate, "groups": [g for _, g in rows]})


def _settled_activity(run: Run, layer: int) -> Floats | None:
    """The activity at which the balanced weights of a linear network end."""
    if (factors := final_factors(run)) is None:
        return None
    triangle = np.linalg.qr(factors[0], mode="r")
    _, strengths, vectors = np.linalg.svd(triangle @ factors[1], full_matrices=False)
    return run.data.origin.project(vectors.T * strengths ** (layer / run.settings["depth"]))


def _halfway(first: Floats, last: Floats, rows: Ints) -> Floats:
    end = _real_distances(last, rows)
    return (np.minimum(squared_distances(first[rows]), end) + end) / 2


def _real_distances(patterns: Floats, rows: Ints) -> Floats:
    """Squared distances among `rows`; missing where only rounding sets a pair apart."""
    squares = squared_distances(patterns[rows])
    return np.where(squares > 1e-11 * np.sum(patterns**2, axis=1).max(), squares, np.nan)
