"""Hidden representations over time, and their paths in a plane."""

from typing import TYPE_CHECKING

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.labels import Named, as_list, name_order, places
from deeplinear.core.run import Run
from deeplinear.errors import invalid, whole_number
from deeplinear.learners.linear.closed_form import TheoryRun
from deeplinear.machine import require_memory
from deeplinear.measures.ages import Epochs, chosen_epochs, require_run
from deeplinear.progress import tracked

if TYPE_CHECKING:
    import xarray as xr

# Stress costs the square of the points, so any beyond these are placed among them afterwards.
_MOST_LANDMARKS = 500
_MOST_POINTS, _FEWEST_SNAPSHOTS, _MOST_SNAPSHOTS = 2000, 10, 40
# The search stops once a step gains less than this share of the squared distances.
_SETTLED = 1e-7
_CACHED_NUMBERS = 16_000


def activity(run: Run, epoch: int | None = None, layer: int = 1) -> Floats:
    """`run.hidden`, without writing out the weights of a closed form."""
    depth = run.settings.get("depth", 0)
    if isinstance(run, TheoryRun) and whole_number("layer", layer) < depth:
        strengths = run.curves(run.schedule.rate * run.schedule.epoch(epoch))
        loadings = run.data.origin.project(run.data.spectrum.input_vectors)
        return np.asarray(loadings * strengths ** (layer / depth))
    return run.hidden(epoch, layer)


def representations(
    run: Run, *, items: Named | None = None, epochs: Epochs = None, layer: int = 1
) -> "xr.DataArray":
    """Hidden activity as epoch × item × unit, with `time` as a further coordinate.

    In the closed form the units are the modes: h_iα = √π_α(u)·(V_α·x_i). A trained network holds
    any rotation of that, so compare networks by `similarity`, never unit by unit.

    Args:
        run: Any run with a hidden layer.
        items: Names; all by default.
        epochs: By default up to 40 that span development, and fewer for many items.
        layer: Which hidden layer, from 1.

    Returns:
        The activity, by epoch, item and unit.

    Examples:
        >>> import deeplinear as dl
        >>> run = dl.learn(dl.datasets.toy())
        >>> dl.semantics.representations(run, epochs=[0, 100]).shape
        (2, 4, 4)
    """
    import xarray as xr

    chosen, names, values = snapshots(run, items, epochs, layer)
    times = "epoch", run.schedule.rate * np.array(chosen)
    coordinates = {"epoch": chosen, "time": times, "item": np.array(names, dtype=object)}
    return xr.DataArray(values, coordinates, ("epoch", "item", "unit"), "activity")


def snapshots(
    run: Run, items: Named | None, epochs: Epochs = None, layer: int = 1
) -> tuple[list[int], list[str], Floats]:
    """The epochs, items and values of `representations`, without xarray's slow import."""
    names = require_run(run, "Hidden activity").data.origin.item_names
    rows = places(names, items, "item")
    count = int(np.clip(_MOST_POINTS // len(rows), _FEWEST_SNAPSHOTS, _MOST_SNAPSHOTS))
    chosen = chosen_epochs(run, epochs, count)
    size = len(chosen) * len(rows) * activity(run, None, layer).shape[1]
    require_memory(3 * size, "Holding the hidden activity", "Ask for fewer items or epochs.")
    values = [activity(run, epoch, layer)[rows] for epoch in tracked("Representations", chosen)]
    return chosen, [names[row] for row in rows], np.array(values)


def trajectories(
    source: "Run | xr.DataArray",
    *,
    items: Named | None = None,
    epochs: Epochs = None,
    layer: int = 1,
    seed: int = 0,
) -> "xr.DataArray":
    """The items' paths through hidden space, in a plane: epoch × item × axis.

    Every item at every epoch is embedded at once by stress-minimising MDS, because classical MDS
    hides the finest splits. Beyond 500 points, 500 are embedded and the others placed among them.
    `attrs["stress"]` is the root of Σ(plane distance − true distance)²/Σ(true distance)².

    Args:
        source: A run, or activity as `representations` gives it.
        items: As in `representations`.
        epochs: As in `representations`.
        layer: As in `representations`.
        seed: Picks the starts of the search, which finds a local minimum.

    Returns:
        The positions, by epoch, item and axis. `plot.trajectories` draws them.
    """
    table = as_activity(source, items, epochs, layer)
    paths, stress = in_a_plane(table.to_numpy(), list(map(str, table["item"].to_numpy())), seed)
    result = table.isel(unit=[0, 0]).drop_vars("unit", errors="ignore").copy(data=paths)
    return result.rename(unit="axis").rename("position").assign_attrs(stress=stress)


def in_a_plane(values: Floats, names: list[str], seed: int = 0) -> tuple[Floats, float]:
    """The positions and the stress of `trajectories`, from `snapshots`."""
    order = name_order(names, lambda marks: values[-1] @ (marks @ values[-1]))
    rng = np.random.default_rng(whole_number("seed", seed, minimum=0))
    plane, stress = _embedded(values[:, order], rng)
    return plane.reshape(len(values), -1, 2)[:, np.argsort(order)], stress


def as_activity(
    source: "Run | xr.DataArray", items: Named | None, epochs: Epochs, layer: int
) -> "xr.DataArray":
    """The representations of a run, or a check that `source` is such a table."""
    import xarray as xr

    if not isinstance(source, xr.DataArray):
        return representations(source, items=items, epochs=epochs, layer=layer)
    if source.dims != ("epoch", "item", "unit"):
        raise invalid("The dimensions of the activity", "epoch, item and unit", source.dims)
    rows = places([str(name) for name in source["item"].to_numpy()], items, "item")
    if epochs is None:
        return source.isel(item=rows)
    wanted, held = set(as_list(epochs)), source["epoch"].to_numpy().tolist()
    if not wanted or not wanted <= set(held):
        raise invalid("epochs", "among those that the activity holds", epochs)
    return source.isel(item=rows).sel(epoch=sorted(wanted))


def squared_distances(rows: Floats, others: Floats | None = None) -> Floats:
    """Squared Euclidean distances from each of `rows` to each of `others`, or to each other.

    The latter are exactly symmetric, since NumPy mirrors a product with its own transpose.
    """
    centre = rows.mean(axis=0)
    rows = rows - centre
    others = rows if others is None else others - centre
    own, theirs = np.sum(rows**2, axis=1), np.sum(others**2, axis=1)
    squares: Floats = rows @ others.T
    # A few rows at a time stay in the processor's cache through all the passes.
    step = max(1, _CACHED_NUMBERS // len(others))
    for start in range(0, len(rows), step):
        block, sizes = squares[start : start + step], own[start : start + step, None] + theirs
        block *= -2
        block += sizes
        np.putmask(block, block <= 1e-13 * sizes, 0)
    return squares


def _embedded(snapshots: Floats, rng: np.random.Generator) -> tuple[Floats, float]:
    points = snapshots.reshape(-1, snapshots.shape[2])
    last = snapshots[-1] - snapshots[-1].mean(axis=0)
    marks = np.sort(rng.permutation(len(points))[:_MOST_LANDMARKS])
    squares = squared_distances(points[marks])
    if not (scale := np.sqrt(squares.mean())):
        return np.zeros((len(points), 2)), 0.0
    distances = np.sqrt(squares) / scale
    centred = points[marks] - points[marks].mean(axis=0)
    fits = []
    for steps in (0, 1, 2, 4, 12):
        # Views of the last snapshot, from a random one to nearly that of classical MDS. They
        # depend on its distances alone, so not on a rotation of the units.
        view = rng.standard_normal((len(last), 2))
        for _ in range(steps if len(last) > 2 else 0):
            view = np.linalg.qr(last @ (last.T @ view) + 1e-6 * np.vdot(last, last) * view)[0]
        # A little of a view of all the points keeps apart those that the last one does not.
        jitter = centred @ (centred.T @ rng.standard_normal((len(marks), 2))) / len(marks)
        start = centred @ (last.T @ view) + 1e-3 * jitter
        fits.append(_least_stress(distances, start / start.std(), 25))
    best = min(fits, key=lambda fit: round(fit[1], 6))[0]
    plane = _least_stress(distances, best, 150)[0]
    stress = np.linalg.norm(np.sqrt(squared_distances(plane)) - distances)
    plane = plane * scale
    if len(marks) < len(points):
        blocks = np.array_split(points, -(-len(points) // 200))
        plane = np.vstack([_placed(block, points[marks], plane) for block in blocks])
    plane -= plane.mean(axis=0)
    plane = plane @ np.linalg.svd(plane, full_matrices=False)[2].T
    signs = np.where(plane[-1] < 0, -1.0, 1.0)
    return plane * signs, float(stress / np.linalg.norm(distances))


def _least_stress(distances: Floats, plane: Floats, most_steps: int) -> tuple[Floats, float]:
    """The SMACOF search from `plane`, and its stress.

    It takes scikit-learn's steps, whose import alone would take longer than the search.
    """
    from scipy.spatial.distance import cdist

    apart, stress, total = cdist(plane, plane), np.inf, np.vdot(distances, distances)
    for _ in range(most_steps):
        plane = _pushed(plane, plane, apart, distances)
        size, before = np.vdot(cdist(plane, plane, out=apart), apart), stress
        stress = float((size + total) / 2 - np.vdot(apart, distances))
        if before - stress < _SETTLED * size / 2:
            break
    return plane, stress


def _placed(points: Floats, landmarks: Floats, plane: Floats) -> Floats:
    """The least-stress places of `points` among landmarks that stay put."""
    from scipy.spatial.distance import cdist

    distances = np.sqrt(squared_distances(points, landmarks))
    spots = plane[distances.argmin(axis=1)]
    for _ in range(30):
        spots = plane.mean(axis=0) + _pushed(spots, plane, cdist(spots, plane), distances)
    return np.asarray(spots)


def _pushed(spots: Floats, plane: Floats, apart: Floats, distances: Floats) -> Floats:
    """Guttman's step: the mean of the offsets from `plane`, each stretched to its true distance.

    It overwrites `apart`.
    """
    np.putmask(apart, apart == 0, np.inf)
    sums = np.divide(distances, apart, out=apart) @ np.c_[plane, np.ones(len(plane))]
    return np.asarray((spots * sums[:, 2:] - sums[:, :2]) / len(plane))
