"""The order in which groups of items come apart in the hidden layer."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from deeplinear.arrays import Floats, Ints
from deeplinear.core.labels import Named, name_order, places
from deeplinear.core.run import Run
from deeplinear.errors import TooLargeError
from deeplinear.learners.linear.closed_form import TheoryRun
from deeplinear.machine import require_memory
from deeplinear.measures.ages import final_factors, require_run, resolving_epochs
from deeplinear.measures.hidden import activity, as_activity
from deeplinear.measures.stages import crossing_times
from deeplinear.progress import tracked
from deeplinear.semantics.prototypes import item_vectors, nearest_modes

if TYPE_CHECKING:
    import xarray as xr

# The tree costs the square of the items. Beyond these, it is grown on the named ones alone.
_MOST_ITEMS = 100_000


def splits(
    source: "Run | xr.DataArray", *, items: Named | None = None, layer: int = 1
) -> pd.DataFrame:
    """The order in which groups of items split, earliest first.

    A split of one group into two is a unit contrast c over the items. Its size in the hidden
    activity H is ‖Hᵀc‖², which in the closed form is Σ_α π_α·(V_α·c)². The tree is Ward's, on
    the activity at which learning ends, so it puts the largest contrasts at the top. A split
    happens when its size is half grown, and never before the split that made its group. A split
    that is a mode therefore happens at that mode's half-time.

    A linear network's end is that of balanced weights after endless training. For other learners,
    for given activity, and where rare items keep that end's first split from happening though
    others do, half grown means halfway from the first size to the last.

    Args:
        source: A run with a hidden layer, or activity as `representations` gives it.
        items: Names; all by default. The tree of all items is cut down to these.
        layer: Which hidden layer, from 1.

    Returns:
        A row for each split within the run; branches that part at one moment share a row. The
        columns are `epoch`, `time` (u; missing if the source does not say), `groups` (the lists of
        names into which one group falls) and, for a run, the `mode` that holds most of the split
        and its share, `alignment`.

    Examples:
        >>> import deeplinear as dl
        >>> first = dl.semantics.splits(dl.learn(dl.datasets.toy())).iloc[0]
        >>> first["groups"], first["mode"]
        ([['canary', 'salmon'], ['oak', 'rose']], '2')
    """
    tree = _tree_of(source, items, layer)
    labels, rows = np.array(tree.names, dtype=object), []
    wanted = np.zeros(len(labels), dtype=bool)
    wanted[tree.wanted] = True
    for forks in tree.events():
        groups = [tree.order[start:stop] for start, stop in pairwise(np.unique(tree.forks[forks]))]
        named = [sorted(labels[group[wanted[group]]]) for group in groups if wanted[group].any()]
        if len(named) > 1:
            rows.append((tree.epochs[forks[0]], sorted(named), forks))
    rows.sort(key=lambda row: (round(row[0] / tree.end, 8), row[1]))
    epochs = np.array([row[0] for row in rows], dtype=float)
    columns = {"epoch": epochs, "time": epochs * tree.rate, "groups": [row[1] for row in rows]}
    if isinstance(source, Run):
        data, modes = source.data.origin, source.data.origin.spectrum.groups
        shares = np.array([tree.sizes(item_vectors(data, mode)[tree.rows]) for mode in modes])
        means = np.array([shares[:, forks].mean(axis=1) for *_, forks in rows])
        columns |= nearest_modes(data, means.reshape(-1, len(modes)))
    return pd.DataFrame(columns)


def split_epochs(
    source: "Run | xr.DataArray", *, items: Named | None = None, layer: int = 1
) -> pd.DataFrame:
    """For each pair of items, the epoch of the split that parts them. See `splits`.

    Args:
        source: A run with a hidden layer, or activity as `representations` gives it.
        items: Names; all by default.
        layer: Which hidden layer, from 1.

    Returns:
        Items × items. A pair that does not split within the run is missing, and one that starts
        apart has the first epoch.
    """
    tree = _tree_of(source, items, layer)
    require_memory(3 * len(tree.names) ** 2, "Listing all pairs of items", "Use fewer items.")
    found = np.full((len(tree.names),) * 2, np.nan)
    for (start, middle, stop), epoch in zip(tree.forks, tree.epochs, strict=True):
        found[start:middle, middle:stop] = found[middle:stop, start:middle] = epoch
    ranks, names = np.argsort(tree.order)[tree.wanted], [tree.names[row] for row in tree.wanted]
    return pd.DataFrame(found[np.ix_(ranks, ranks)], pd.Index(names, name="item"), names)


def require_few(count: int) -> None:
    """Refuse more items than a tree is grown on."""
    if count > _MOST_ITEMS:
        raise TooLargeError(f"The tree holds at most {_MOST_ITEMS:,} items. Name fewer `items`.")


def _tree_of(source: "Run | xr.DataArray", items: Named | None, layer: int) -> "_Tree":
    tree = _Tree(source, items, layer, endless=True)
    return _Tree(source, items, layer, endless=False) if tree.blocked else tree


class _Tree:
    """A binary tree over a source's items, in which every branch is a stretch of `order`.

    Attributes:
        rows: The source's items on which it is grown. Of these, `names` are the names, and
            `wanted` the places that were asked for.
        order: The items' places, from one side of the tree to the other.
        forks: From the root down, where each fork's stretch starts, divides and stops.
        parents: The fork above each; −1 for the root.
        epochs: When each fork splits; missing if it never does.
        blocked: Whether rare items keep the root from splitting, though learning splits others.
    """

    def __init__(self, source: Any, items: Named | None, layer: int, *, endless: bool) -> None:
        snapshots: Iterable[Floats]
        if hasattr(source, "dims"):
            table = as_activity(source, None, None, layer)
            names: Sequence[str] = [str(name) for name in table["item"].to_numpy()]
            values, epochs = table.to_numpy(), table["epoch"].to_numpy().tolist()
            snapshots, last, settled = values, values[-1], None
            self.end = float(epochs[-1]) or 1.0
            self.rate = float(table["time"][-1]) / self.end if "time" in table.coords else np.nan
        else:
            run = require_run(source, "The order of splits")
            names, epochs = run.data.origin.item_names, resolving_epochs(run)
            last = activity(run, None, layer)
            settled = _settled_activity(run, layer) if endless else None
            snapshots = (activity(run, epoch, layer) for epoch in tracked("Splits", epochs))
            self.end, self.rate = float(run.schedule.epochs), run.schedule.rate
        self.rows, self.wanted = np.arange(len(names)), places(names, items, "item")
        if len(names) > _MOST_ITEMS:
            self.rows, self.wanted = self.wanted, np.arange(len(self.wanted))
        self.names = [names[row] for row in self.rows.tolist()]
        final = (last if settled is None else settled)[self.rows]
        self.order, self.forks, self.parents = _ward_tree(final, self.names)

        if isinstance(source, TheoryRun):
            # Its units are the modes, whose contrasts only grow.
            loadings = source.data.origin.project(source.data.spectrum.input_vectors)[self.rows]
            power = 2 * layer / source.settings["depth"]
            growth = source.curves(self.rate * np.array(epochs)) ** power
            sizes = growth @ (self.contrasts(loadings) ** 2).T
        else:
            sizes = np.array([self.sizes(each[self.rows]) for each in snapshots])
        ends = self.sizes(final)
        goals = ends / 2 if settled is not None else (np.minimum(sizes[0], ends) + ends) / 2
        # Only rounding sets such branches apart.
        goals[ends <= 1e-11 * np.sum(final**2, axis=1).max()] = np.nan
        self.epochs = epochs[0] + crossing_times(np.array(epochs, float) - epochs[0], sizes, goals)
        missing, grown = np.isnan(self.epochs), sizes[-1].sum() > 10 * sizes[0].sum()
        may_lag = settled is not None and np.ptp(run.data.weights) > 0
        self.blocked = may_lag and grown and missing[0] and not missing.all()
        for fork, parent in enumerate(self.parents[1:], 1):
            self.epochs[fork] = np.maximum(self.epochs[fork], self.epochs[parent])

    def contrasts(self, patterns: Floats) -> Floats:
        """Hᵀc for each fork's unit contrast c; shape (forks, units)."""
        sums = np.zeros((len(patterns) + 1, patterns.shape[1]))
        np.cumsum(patterns[self.order] - patterns.mean(axis=0), axis=0, out=sums[1:])
        start, middle, stop = self.forks.T
        left, right = (middle - start)[:, None], (stop - middle)[:, None]
        gaps = (sums[middle] - sums[start]) / left - (sums[stop] - sums[middle]) / right
        return np.asarray(gaps * np.sqrt(left * right / (left + right)))

    def sizes(self, patterns: Floats) -> Floats:
        """‖Hᵀc‖² for each fork."""
        return np.asarray(np.sum(self.contrasts(patterns) ** 2, axis=1))

    def events(self) -> list[list[int]]:
        """The forks that split as one."""
        heads: dict[int, int] = {}
        together: dict[int, list[int]] = {}
        for fork in np.flatnonzero(~np.isnan(self.epochs)).tolist():
            parent = int(self.parents[fork])
            tied = parent >= 0 and self.epochs[fork] - self.epochs[parent] < 1e-8 * self.end
            heads[fork] = heads[parent] if tied else fork
            together.setdefault(heads[fork], []).append(fork)
        return list(together.values())


def _ward_tree(patterns: Floats, names: Sequence[str]) -> tuple[Ints, Ints, Ints]:
    """The `order`, `forks` and `parents` of a `_Tree`."""
    if (count := len(names)) < 2:
        return np.arange(count), np.zeros((0, 3), dtype=int), np.zeros(0, dtype=int)
    require_few(count)
    # Sorted by name, so that ties fall the same way in any order of the rows.
    by_name = name_order(names, lambda marks: patterns @ (marks @ patterns))
    merges, sizes = _ward_merges(patterns[by_name])
    starts, parents = np.zeros(len(sizes), dtype=int), np.full(len(sizes), -1)
    forks: list[tuple[int, int, int]] = []
    for node, children in zip(range(len(sizes) - 1, 0, -1), merges[::-1], strict=False):
        start, middle = starts[node], starts[node] + sizes[children[0]]
        starts[children], parents[children] = (start, middle), len(forks)
        forks.append((start, middle, start + sizes[node]))
    return by_name[np.argsort(starts[:count])], np.array(forks), parents[: count - 1 : -1]


def _ward_merges(points: Floats) -> tuple[list[list[int]], list[int]]:
    """The pairs of nodes that Ward's method joins, and each node's size. The items come first.

    It follows chains of nearest neighbours as SciPy does, but holds no table of all distances.
    """
    centres = points - points.mean(axis=0)
    # On this scale, costs that differ only by rounding are tied.
    centres /= 1e-4 * np.linalg.norm(centres, axis=1).max() or 1.0
    squares, shares = np.sum(centres**2, axis=1), np.ones(len(points))
    nodes, sizes = np.arange(len(points)), [1] * len(points)
    merges, chain = list[list[int]](), list[int]()
    for done in tracked("Growing the tree of splits", range(len(points) - 1)):
        if not done % 100:
            live = np.isfinite(squares)
            chain = (np.cumsum(live)[chain] - 1).tolist()
            centres, squares, shares, nodes = (a[live] for a in (centres, squares, shares, nodes))
        chain = chain or [int(np.isfinite(squares).argmax())]
        while True:
            last = chain[-1]
            costs = squares + squares[last] - centres @ (2 * centres[last])
            costs /= shares + shares[last]
            # Nearly tied costs could lead back to an earlier link, and round for ever.
            costs[chain[:-2]], costs[last] = np.inf, np.inf
            tied = costs.min() + 0.1
            if len(chain) > 1 and costs[chain[-2]] <= tied + 0.1:
                break
            chain.append(int(np.argmax(costs <= tied)))
        gone, kept = sorted([chain.pop(), chain.pop()])
        merges.append(nodes[[gone, kept]].tolist())
        sizes.append(sizes[nodes[gone]] + sizes[nodes[kept]])
        centres[kept] += (centres[gone] - centres[kept]) / (shares[gone] * sizes[-1])
        squares[gone], squares[kept] = np.inf, centres[kept] @ centres[kept]
        nodes[kept], shares[kept] = len(sizes) - 1, 1 / sizes[-1]
    return merges, sizes


def _settled_activity(run: Run, layer: int) -> Floats | None:
    """The activity at which the balanced weights of a linear network end."""
    if (factors := final_factors(run)) is None:
        return None
    triangle = np.linalg.qr(factors[0], mode="r")
    _, strengths, vectors = np.linalg.svd(triangle @ factors[1], full_matrices=False)
    return run.data.origin.project(vectors.T * strengths ** (layer / run.settings["depth"]))
