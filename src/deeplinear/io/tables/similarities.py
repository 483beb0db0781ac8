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
from deeplinear.errors import InputError
from deeplinear.machine import require_memory
from deeplinear.results.parts import Detail
from deeplinear.results.wording import counted

MATRICES = ("features", "similarity", "distance")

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
    own = distances.diagonal().copy()
    # Measured distances, such as confusions, put an item a little way from itself.
    np.fill_diagonal(distances, 0)
    usual = distances.sum(axis=1) / (len(own) - 1)
    if (own > usual + rounding).any() or distances.min() < -rounding:
        raise InputError(
            f"{source} has a distance below 0, or an item that is farther from itself than from "
            "the others. If these are similarities, give `matrix='similarity'`."
        )
    if np.abs(own).max() > rounding:
        notes.append(Detail("Each item's distance from itself was taken to be 0."))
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


def refuse_if_pairwise(rows: Sequence[str], columns: Sequence[str], source: str) -> None:
    """Refuse to take as features a table that has the same names on both sides."""
    if len(rows) != len(columns) or len(rows) < 2:
        return
    # A list of pairs, or one triangle, has a first and a last item on one side only.
    named = not all(name.isdecimal() for name in rows)
    if named and len(match_names(rows, columns).missing) <= (len(rows) > 2):
        raise _maybe_pairwise(f"{source} has the same names on both sides ({first_few(rows, 2)})")


def refuse_if_symmetric(values: Floats, source: str) -> None:
    """Refuse to take as features what has the form of similarities, unless chance may give it."""
    if values.shape[0] != values.shape[1] or np.ptp(values.diagonal()):
        return
    telling = len(values) >= (3 if (values % 1).any() else 5)
    if telling and np.triu(values, 1).any() and np.allclose(values, values.T):
        raise _maybe_pairwise(f"{source} is square and symmetric")


def _maybe_pairwise(sign: str) -> InputError:
    return InputError(
        f"{sign}, so it may compare items with each other. Say what its numbers are with "
        "`matrix='similarity'`, `matrix='distance'` or `matrix='features'`."
    )
