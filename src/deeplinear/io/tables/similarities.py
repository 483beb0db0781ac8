"""Make a dataset of the similarities or distances between items.

With one-hot items, learning depends on the table only through its rows' inner products K. So any
coordinates with those inner products stand in for the features. Distances D give
K = −½·J·(D∘D)·J, where J centres, as in classical scaling.
"""

from collections.abc import Sequence

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.dataset import Dataset
from deeplinear.core.labels import Names, as_names, first_few, match_names
from deeplinear.core.machine import require_memory
from deeplinear.errors import InputError
from deeplinear.results.wording import counted

MATRICES = ("features", "similarity", "distance")

_MATRIX_CURE = "If so, give `matrix='similarity'` or `matrix='distance'`."
# Differences below this share of the largest value come from saving with few digits.
_ROUNDING = 1e-6


def similarity_dataset(
    values: Floats,
    names: Sequence[str] | None,
    kind: str,
    missing: str | None,
    source: str,
    notes: list[str],
) -> Dataset:
    """One-hot items, whose targets are coordinates with the given similarities or distances."""
    if len(values) < 2:
        raise InputError(f"{source} holds one item, so it has no pairs. Give two or more.")
    require_memory(8.0 * values.size, f"All pairs of {len(values):,} items", "Use fewer items.")
    items = as_names(names, len(values), "item_names", "item")
    square = _symmetric(values, notes)
    _fill_pairs(square, items, missing, source, notes)
    products = (_of_distances if kind == "distance" else _of_similarities)(square, source, notes)
    eigenvalues, vectors = np.linalg.eigh(products)
    floor = len(products) * np.finfo(float).eps * np.abs(eigenvalues).max()
    kept = np.flatnonzero(eigenvalues > floor)[::-1]
    if not len(kept):
        raise InputError(f"The values in {source} tell no items apart. Check `matrix`.")
    coordinates = vectors[:, kept] * np.sqrt(eigenvalues[kept])
    # The solver's signs are arbitrary; as with modes, the largest entry is made positive.
    coordinates *= np.sign(coordinates[np.abs(coordinates).argmax(axis=0), np.arange(len(kept))])
    negative = eigenvalues[eigenvalues < -floor]
    dropped = float(np.abs(negative).sum() / np.abs(eigenvalues).sum())
    notes.append(
        f"Read as {'distances' if kind == 'distance' else 'similarities'}, so the items have no "
        f"features; {counted(len(kept), 'coordinate')} stand in for them. Illusions, "
        "prototypes and whatever else needs features are left out."
    )
    if len(negative):
        notes.append(
            f"No coordinates fit these values exactly. The negative eigenvalues ({len(negative):,})"
            f" were dropped; they hold {100 * dropped:.2g}% of the sum of all eigenvalues' sizes."
        )
    return Dataset(
        targets=coordinates,
        item_names=items,
        output_names=[f"coordinate {number}" for number in range(1, len(kept) + 1)],
        notes=notes,
        info={"matrix": {"kind": kind, "dropped": dropped}},
    )


def _symmetric(values: Floats, notes: list[str]) -> Floats:
    """The mean of each pair's two orders, or the one that is given."""
    gap = np.nan_to_num(np.abs(values - values.T)).max()
    if gap > _ROUNDING * np.nan_to_num(np.abs(values)).max():
        notes.append(f"A pair's two orders differ by up to {gap:.3g}, and were averaged.")
    values = np.where(np.isnan(values), values.T, values)
    return (values + values.T) / 2


def _fill_pairs(
    square: Floats, items: Names, missing: str | None, source: str, notes: list[str]
) -> None:
    apart = ~np.eye(len(square), dtype=bool)
    gaps = np.isnan(square) & apart
    if not gaps.any():
        return
    lacking = f"{gaps.sum() // 2:,} of the {apart.sum() // 2:,} pairs"
    if missing is None or gaps.sum() == apart.sum():
        first, second = np.argwhere(gaps)[0]
        raise InputError(
            f"{source} has no value for {lacking}, such as {items[first]!r} with "
            f"{items[second]!r}. Fill them in, or give `missing='mean'` or `missing='zero'`."
        )
    square[gaps] = square[apart & ~gaps].mean() if missing == "mean" else 0.0
    notes.append(f"The missing {lacking} were filled with {square[gaps][0]:.3g}.")


def _of_distances(distances: Floats, source: str, notes: list[str]) -> Floats:
    distances = np.nan_to_num(distances)
    rounding = _ROUNDING * np.abs(distances).max()
    if np.abs(distances.diagonal()).max() > rounding or distances.min() < -rounding:
        raise InputError(
            f"{source} has a distance below 0, or an item at a distance from itself. "
            "If these are similarities, give `matrix='similarity'`."
        )
    squares = distances**2
    squares -= squares.mean(axis=0)
    return np.asarray(-(squares - squares.mean(axis=1, keepdims=True)) / 2)


def _of_similarities(similarities: Floats, source: str, notes: list[str]) -> Floats:
    own, largest = similarities.diagonal(), np.nanmax(similarities)
    if largest > 0 and (np.abs(own) <= _ROUNDING * largest).all():
        raise InputError(
            f"In {source} each item's similarity to itself is 0. If these are distances, give "
            "`matrix='distance'`. Otherwise fill in the diagonal, or leave it blank."
        )
    if np.isnan(own).any():
        notes.append(
            "Where an item's similarity to itself is not given, it is taken to be the largest "
            f"value, {largest:.3g}. To use another, list each item with itself."
        )
    return np.asarray(np.nan_to_num(similarities, nan=largest))


def note_if_pairwise(rows: Sequence[str], columns: Sequence[str], source: str) -> list[str]:
    """A note if a table that is read as features has the same names on both sides."""
    # A list of pairs, or one triangle, has a first and a last item on one side only.
    if len(rows) != len(columns) or len(rows) < 2:
        return []
    if len(match_names(rows, columns).missing) > (len(rows) > 2):
        return []
    return [_pairwise_note(f"{source} has the same names on both sides ({first_few(rows, 2)})")]


def note_if_symmetric(values: Floats, source: str) -> list[str]:
    """A note if a table without names on both sides has the form of similarities or distances."""
    if values.shape[0] != values.shape[1] or len(values) < 3 or np.ptp(values.diagonal()):
        return []
    if not np.triu(values, 1).any() or not np.allclose(values, values.T):
        return []
    return [_pairwise_note(f"{source} is square and symmetric")]


def _pairwise_note(sign: str) -> str:
    return (
        f"{sign}. It is read as items and features, but may compare items with each other. "
        f"{_MATRIX_CURE} Otherwise `matrix='features'` omits this note."
    )
