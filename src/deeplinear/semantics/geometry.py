"""Representational similarity: between networks, and between hidden layer and behaviour."""

import os
from collections.abc import Iterable, Sequence
from itertools import combinations, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from deeplinear.arrays import Floats, product_singular_values
from deeplinear.core.run import LinearRun, Run
from deeplinear.errors import InputError, invalid, one_of, whole_number
from deeplinear.machine import require_memory
from deeplinear.measures.ages import Epochs, chosen_epochs, require_run
from deeplinear.measures.agreement import rerun
from deeplinear.measures.hidden import activity, squared_distances
from deeplinear.measures.hidden import representations as representations  # For the stub.
from deeplinear.measures.hidden import trajectories as trajectories
from deeplinear.progress import tracked
from deeplinear.results.writing import atomic

if TYPE_CHECKING:
    import xarray as xr

_KINDS, _PAIRS_AT_A_TIME = ("hidden", "output"), 200_000
_METRICS = ("euclidean", "squared euclidean", "cosine", "correlation")


def similarity(
    run: Run, of: str = "hidden", *, epoch: int | None = None, layer: int = 1
) -> pd.DataFrame:
    """Items × items: the inner products Σh of the "hidden" activity, or Σŷ of the "output".

    Args:
        run: Any run on data with rows.
        of: "hidden" or "output".
        epoch: The age; the last by default.
        layer: Which hidden layer, from 1.

    Returns:
        The matrix, by name. For one-hot items and a small start, Σh ends at (YᵀY)^½.

    Examples:
        >>> import deeplinear as dl
        >>> run = dl.learn(dl.datasets.toy())
        >>> dl.semantics.similarity(run)["canary"].round(2).tolist()
        [1.59, 0.59, 0.23, 0.23]
    """
    patterns, names = _patterns(run, of, epoch, layer), run.data.origin.item_names
    return pd.DataFrame(patterns @ patterns.T, pd.Index(names, name="item"), list(names))


def compare_seeds(
    runs: Run | Sequence[Run], *, seeds: int = 4, epoch: int | None = None, layer: int = 1
) -> pd.DataFrame:
    """How far networks that learned the same data differ. Small starts agree on similarity.

    Args:
        runs: Two or more runs; or one of a linear network, to be simulated from several seeds.
        seeds: How many, in that case, counting up from the run's own.
        epoch: The age; each run's last by default.
        layer: Which hidden layer.

    Returns:
        A row for each pair: their places `first` and `second`, and the relative differences
        ‖A − B‖/‖B‖ in hidden `activity` (missing if the widths differ), in `hidden_similarity`
        and in `output_similarity`.
    """
    if isinstance(runs, Run):
        method = "flow" if runs.method == "flow" else "descent"
        own, numbers = runs.seed or 0, range(whole_number("seeds", seeds, minimum=2))
        fresh = (rerun(runs, method, own + number) for number in tracked("Seeds", numbers))
    elif isinstance(runs, Sequence) and len(runs) > 1:
        fresh = (run for run in runs)
    else:
        raise invalid("runs", "a run, or a list of two or more", type(runs).__name__)
    measured, items = [], set()
    for run in fresh:
        hidden, outputs = (_patterns(run, of, epoch, layer) for of in _KINDS)
        measured.append((hidden, hidden @ hidden.T, outputs @ outputs.T))
        items.add(run.data.origin.item_names)
    if len(items) > 1:
        raise InputError("The runs must have the same items in the same order.")
    rows = [
        (first, second, *map(_difference, measured[first], measured[second]))
        for first, second in combinations(range(len(measured)), 2)
    ]
    columns = ["first", "second", "activity", "hidden_similarity", "output_similarity"]
    return pd.DataFrame(rows, columns=columns)


def compare_behaviour(run: Run, *, epoch: int | None = None, layer: int = 1) -> pd.Series:
    """How far the hidden layer's similarities Σh mirror those of the outputs, Σŷ.

    Balanced weights have the least norm that gives their map. With two layers and inputs of one
    variance δ they make Σŷ = (Σh)²/(Pδ), a matrix square.

    Args:
        run: Any run with a hidden layer.
        epoch: The age; the last by default.
        layer: Which hidden layer, from 1.

    Returns:
        `correlation`, of hidden and output distances over all pairs of items. For a linear
        network also `squared_norm` (Σ‖W_l‖²), `least_squared_norm` (L·Σπ^(2/L)), `imbalance`
        (the largest ‖W_lW_lᵀ − W_(l+1)ᵀW_(l+1)‖ over the second term's norm), and, where the
        conditions above hold, `square_law`: ‖(Σh)²/(Pδ) − Σŷ‖/‖Σŷ‖. The rest is missing.
    """
    hidden, outputs = (_patterns(run, of, epoch, layer, square=False) for of in _KINDS)
    keys = ("square_law", "squared_norm", "least_squared_norm", "imbalance")
    found = {"correlation": _correlation(hidden, outputs), **dict.fromkeys(keys, np.nan)}
    if isinstance(run, LinearRun):
        layers, data = run.weights(epoch), run.data.origin
        values = product_singular_values(*run.factors(epoch))
        values = values[values > 1e-14 * values[0]]
        found["squared_norm"] = sum(float(np.vdot(weights, weights)) for weights in layers)
        found["least_squared_norm"] = len(layers) * np.sum(values ** (2 / len(layers)))
        found["imbalance"] = max(_difference(a @ a.T, b.T @ b) for a, b in pairwise(layers))
        variances = data.eigenbasis.variances
        even = all(np.ptp(v) <= 1e-9 * v.max() for v in (variances, data.weights))
        if len(layers) == 2 and even:
            # Both sides lie in the span of these columns, which may be far fewer than the items.
            triangle = np.linalg.qr(np.hstack([hidden, outputs]), mode="r")
            hidden, outputs = np.hsplit(triangle, [hidden.shape[1]])
            inner = hidden @ hidden.T
            square = inner @ inner / (len(data.item_names) * variances[0])
            found["square_law"] = _difference(square, outputs @ outputs.T)
    return pd.Series(found, dtype=float)


def dissimilarities(
    run: Run,
    of: str = "hidden",
    *,
    epochs: Epochs = None,
    layer: int = 1,
    metric: str = "euclidean",
) -> "xr.DataArray":
    """Representational dissimilarity matrices: epoch × item × other.

    `rsatoolbox.rdm.RDMs(result.values)` takes them as they are; see also `save_dissimilarities`.

    Args:
        run: Any run on data with rows.
        of: "hidden" or "output".
        epochs: By default the last alone.
        layer: Which hidden layer.
        metric: "euclidean", "squared euclidean", "cosine" or "correlation". The correlation over
            hidden units changes when they are rotated, and so from seed to seed. Both are missing
            for an item with no activity, such as one without features.

    Returns:
        The matrices, with `time` as a further coordinate.

    Examples:
        >>> import deeplinear as dl
        >>> run = dl.learn(dl.datasets.toy())
        >>> dl.semantics.dissimilarities(run, epochs=[50, 100]).shape
        (2, 4, 4)
    """
    import xarray as xr

    one_of("metric", metric, _METRICS)
    names = np.array(require_run(run, "Dissimilarity").data.origin.item_names, dtype=object)
    chosen = chosen_epochs(run, run.schedule.epochs if epochs is None else epochs, 1)
    require_memory(2 * len(chosen) * len(names) ** 2, "Dissimilarity", "Ask for fewer epochs.")
    matrices = np.empty((len(chosen), len(names), len(names)))
    for matrix, epoch in zip(matrices, tracked("Dissimilarities", chosen), strict=True):
        matrix[:] = _distances(_patterns(run, of, epoch, layer), metric)
    times = ("epoch", run.schedule.rate * np.array(chosen))
    coordinates = {"epoch": chosen, "time": times, "item": names, "other": names}
    facts = {"of": of, "metric": metric, "data": run.data.name}
    return xr.DataArray(matrices, coordinates, ("epoch", "item", "other"), attrs=facts)


def save_dissimilarities(matrices: "xr.DataArray", path: str | os.PathLike[str]) -> Path:
    """Write the result of `dissimilarities` as the HDF5 file that `rsatoolbox.rdm.load_rdm` reads.

    Its patterns have the descriptor `item`, and its matrices `epoch` and `time`.

    Args:
        matrices: The result of `dissimilarities`.
        path: A file that ends in .h5 or .hdf5.

    Returns:
        The path.
    """
    if getattr(matrices, "dims", None) != ("epoch", "item", "other"):
        raise invalid("matrices", "the result of dissimilarities", type(matrices).__name__)
    if not np.array_equal(matrices["item"], matrices["other"]):
        raise InputError(
            "The matrices' rows and columns must list the same items in the same order. "
            "Select on both: matrices.sel(item=names, other=names)."
        )
    one_of("The file type that rsatoolbox reads", Path(path).suffix, (".h5", ".hdf5"))
    labels = {key: matrices[key].to_numpy() for key in ("item", "epoch", "time")}
    return _write_matrices(Path(path), matrices.to_numpy(), {**matrices.attrs, **labels})


def save_hidden_distances(run: Run, epochs: list[int], path: Path) -> Path:
    """`save_dissimilarities` of `dissimilarities`, with one matrix in memory at a time."""
    matrices = (_distances(_patterns(run, "hidden", epoch, 1), "euclidean") for epoch in epochs)
    times, names = run.schedule.rate * np.array(epochs), run.data.origin.item_names
    facts = {"of": "hidden", "metric": "euclidean", "item": names, "epoch": epochs, "time": times}
    return _write_matrices(path, matrices, facts)


def _write_matrices(path: Path, matrices: Iterable[Floats], facts: dict[str, Any]) -> Path:
    """`facts` has the coordinates and attributes that `dissimilarities` gives."""
    import h5py

    names, epochs, times = facts["item"], facts["epoch"], facts["time"]
    with atomic(path) as temporary, h5py.File(temporary, "w", libver="v108") as file:
        pairs = ~np.tri(len(names), dtype=bool)
        rows = file.create_dataset("dissimilarities", (len(epochs), pairs.sum()), float)
        for number, matrix in enumerate(matrices):
            rows[number] = matrix[pairs]
        file.attrs["dissimilarity_measure"] = facts["metric"]
        file.create_group("descriptors").attrs["of"] = facts["of"]
        for key, values in {"index": range(len(epochs)), "epoch": epochs, "time": times}.items():
            file[f"rdm_descriptors/{key}"] = np.array(values)
        file["pattern_descriptors/index"] = np.arange(len(names))
        # rsatoolbox decodes a dataset of text as ASCII, and an attribute as UTF-8.
        file["pattern_descriptors"].attrs["item"] = np.array(names, dtype=h5py.string_dtype())
    return path


def _patterns(run: Run, of: str, epoch: int | None, layer: int, *, square: bool = True) -> Floats:
    """Each item's activity or outputs. If `square`, there must be room for a table of all pairs."""
    count = len(require_run(run, "Similarity").data.origin.item_names)
    require_memory(5 * count**2 * square, "Comparing all pairs of items", "Use fewer items.")
    hidden = one_of("of", of, _KINDS) == "hidden"
    return activity(run, epoch, layer) if hidden else run.outputs(epoch)


def _correlation(first: Floats, second: Floats) -> float:
    """That of the rows' distances in two tables, a block of pairs at a time. NaN if one is even."""
    count, step = len(first), max(_PAIRS_AT_A_TIME // len(first), 100)
    sums, products, origins = np.zeros(2), np.zeros((2, 2)), None
    for start in tracked("Comparing distances", range(0, count - 1, step)):
        both = np.sqrt([squared_distances(t[start:][:step], t[start:]) for t in (first, second)])
        # Measured from one pair's distances, distances that are all equal leave only rounding.
        origins = both[:, 0, 1].copy() if origins is None else origins
        both -= origins[:, None, None]
        both[:, :, : both.shape[1]] *= ~np.tri(both.shape[1], dtype=bool)
        sums += (flat := both.reshape(2, -1)).sum(axis=1)
        products += [[one @ other for one in flat] for other in flat]
    pairs = max(count * (count - 1) // 2, 1)
    covariance = products / pairs - np.outer(sums, sums) / pairs**2
    spreads = np.sqrt(np.abs(covariance.diagonal()))
    even = origins is None or np.any(spreads <= 1e-9 * (origins + sums / pairs))
    return np.nan if even else float(np.clip(covariance[0, 1] / spreads.prod(), -1, 1))


def _distances(patterns: Floats, metric: str) -> Floats:
    if metric == "correlation":
        patterns = patterns - patterns.mean(axis=1, keepdims=True)
    if metric in ("cosine", "correlation"):
        lengths = np.linalg.norm(patterns, axis=1, keepdims=True)
        silent = lengths <= 1e-12 * lengths.max()
        squares = squared_distances(patterns / np.where(silent, 1.0, lengths)) / 2
        squares[(silent | silent.T) & ~np.eye(len(squares), dtype=bool)] = np.nan
    else:
        squares = squared_distances(patterns)
    return np.sqrt(squares, out=squares) if metric == "euclidean" else squares


def _difference(first: Floats, second: Floats) -> float:
    if first.shape != second.shape or not second.any():
        return np.nan
    return float(np.linalg.norm(first - second) / np.linalg.norm(second))
