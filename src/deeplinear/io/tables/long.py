"""Read a table with a row for each pair of an item and a feature."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from deeplinear.arrays import Bools, Floats, Ints
from deeplinear.core.dataset import Dataset
from deeplinear.core.labels import Names, first_few
from deeplinear.core.machine import require_memory
from deeplinear.errors import InputError, one_of
from deeplinear.io.cells.columns import Column, Selection
from deeplinear.io.cells.headers import heads_items
from deeplinear.io.cells.name_lists import as_labels, note_near_repeats
from deeplinear.io.cells.reader import Cells, read_cells
from deeplinear.io.tables.gaps import (
    MeanFill,
    gap_error,
    note_empty_items,
    with_means_of_seen_items,
)
from deeplinear.io.tables.joined_columns import divide_columns
from deeplinear.io.tables.joining import REPEATS
from deeplinear.io.tables.roles import text_columns
from deeplinear.io.tables.similarities import note_if_pairwise
from deeplinear.io.tables.weights import Weighting, note_unheard


@dataclass(frozen=True, eq=False)
class LongTable:
    """A sparse table. Items and features are in order of first appearance.

    Attributes:
        matrix: A float64 `scipy.sparse.csr_array`, shape (items, features).
        weights: How often each item occurs, if a column says so.
        fills: The means, of all the items, that stand in `matrix` for missing amounts.
    """

    matrix: Any
    item_names: Names
    feature_names: Names
    weights: Floats | None
    categories: dict[str, Names]
    name: str
    notes: tuple[str, ...]
    fills: Sequence[MeanFill] = ()

    def dataset(self) -> Dataset:
        """The table written out in full, with one-hot items."""
        items, features = self.matrix.shape
        require_memory(
            2.0 * items * features,
            f"A table of {items:,} items and {features:,} features",
            "Keep fewer items or features, or ask only for the leading modes (`top`).",
        )
        data = Dataset(
            targets=self.matrix,
            item_names=self.item_names,
            output_names=self.feature_names,
            weights=self.weights,
            categories=self.categories,
            name=self.name,
            notes=self.notes,
        )
        return with_means_of_seen_items(data, self.fills)


def read_long(
    source: Any,
    *,
    feature: Column,
    item: Column | None = None,
    value: Column | None = None,
    weight: Column | None = None,
    weight_log: float | str | None = None,
    weight_power: float | None = None,
    categories: Selection = (),
    join: Any = None,
    missing: str | None = None,
    repeats: str = "keep",
    matrix: str | None = None,
    **file_options: Any,
) -> LongTable:
    """Read a long table without writing out its zeros.

    Args:
        source: A path or a pandas DataFrame.
        feature: The column of features' names.
        item: The column of items' names. Defaults to the only other column of text.
        value: The column of amounts, summed over repeated pairs. Without it, a pair counts as 1.
        weight: The column that says how often each item occurs.
        weight_log: As in `read_table`.
        weight_power: As in `read_table`.
        categories: Columns that label each item.
        join: Files that hold `weight` or `categories`, as in `read_table`.
        missing: "zero", or "mean" (of the feature's other amounts), for missing amounts.
        repeats: "sum" or "mean" merges an item's several rows in a joined file.
        matrix: "features" omits the note on a table that has the same names on both sides.
        **file_options: Passed to `read_cells`.
    """
    from scipy.sparse import coo_array

    weighting = Weighting.of(weight, weight_log, weight_power)
    if missing is not None:
        missing = one_of("missing", missing.strip().lower(), ("zero", "mean"))
    repeats = one_of("repeats", str(repeats).strip().lower(), REPEATS)
    if repeats != "keep" and join is None:
        raise InputError(
            "`repeats` is for tables with a row for each item, and for joined files. With "
            "`feature`, the amounts of a repeated pair are summed; leave it out."
        )
    cells = read_cells(source, **file_options)
    notes = list(cells.notes)
    own, requested = divide_columns(cells, join, weight=weight, categories=categories)
    feature = cells.index(feature)
    value, weight = (None if name is None else cells.index(name) for name in (value, own["weight"]))
    labels = cells.indices(own["categories"])
    item = (
        _item_column(cells, {feature, value, weight, *labels})
        if item is None
        else cells.index(item)
    )
    if len({item, feature, value}) < 3:
        raise InputError("`item`, `feature` and `value` must name different columns.")
    rows, item_names = _read_name_column(cells, item, notes)
    columns, feature_names = _read_name_column(cells, feature, notes)
    if matrix is None:
        notes += note_if_pairwise(item_names, feature_names, cells.source)

    def summed(amounts: Any) -> Any:
        shape = (len(item_names), len(feature_names))
        return coo_array((amounts, (rows, columns)), shape=shape, dtype=np.float64).tocsr()

    fills = []
    if value is None:
        amounts = np.ones(len(cells))
        _note_unused_amounts(cells, {item, feature, weight, *labels}, notes)
    else:
        amounts, gaps = _read_amounts(cells, value, item, columns, missing, notes)
        if missing == "mean" and gaps.any():
            parts = map(summed, (np.where(gaps, 0, amounts), ~gaps, gaps))
            fills.append(MeanFill("targets", range(len(feature_names)), *parts))
    table = summed(amounts)
    if again := len(cells) - table.nnz:
        fate = "Each pair counts once" if value is None else "Their values were summed"
        notes.append(f"Rows that repeat an earlier pair of item and feature: {again:,}. {fate}.")
    if value is None:
        table.data[:] = 1
    table.eliminate_zeros()
    notes += note_empty_items(item_names, np.diff(table.indptr) == 0)
    first = np.unique(rows, return_index=True)[1]
    joined = requested.for_items(item_names, missing, repeats, notes)
    weights, levels = joined.weights(weighting), {}
    if weight is not None:
        weights = _of_each_item(cells, weight, weighting.read(cells, weight, notes), rows, first)
        notes += note_unheard(item_names, weights)
    for column in labels:
        places, names = cells.levels(column)
        names = as_labels(names, cells.header[column], notes, cells.na)
        places = _of_each_item(cells, column, places, rows, first)
        levels[cells.header[column]] = tuple(names[place] for place in places)
    levels |= joined.categories()
    return LongTable(
        table, item_names, feature_names, weights, levels, cells.name, tuple(notes), fills
    )


def _item_column(cells: Cells, taken: set[int | None]) -> int:
    free = [column for column in range(len(cells.header)) if column not in taken]
    texts = text_columns(cells, free) or free
    headed = [column for column in free if heads_items(cells.header[column])]
    for candidates in ([column for column in texts if column in headed], texts):
        if len(candidates) == 1:
            return candidates[0]
    among = f": one of {first_few([cells.header[column] for column in texts])}" if texts else ""
    raise InputError(f"Say with `item` which column of {cells.source} names the items{among}.")


def _read_name_column(cells: Cells, column: int, notes: list[str]) -> tuple[Ints, Names]:
    places, names = cells.levels(column)
    if "" in names:
        row = int(np.argmax(places == names.index("")))
        raise InputError(
            f"{cells.where(row, column)}, is blank. Each row of a long table needs its item and "
            "its feature: fill the cell, or delete the row."
        )
    notes += note_near_repeats(names, cells.header[column])
    return places, names


def _note_unused_amounts(cells: Cells, taken: set[int | None], notes: list[str]) -> None:
    free = [column for column in range(len(cells.header)) if column not in taken]
    texts = text_columns(cells, free)
    if unused := [cells.header[column] for column in free if column not in texts]:
        notes.append(
            f"Each listed pair counts as 1. For amounts, give `value` one of {first_few(unused)}."
        )


def _read_amounts(
    cells: Cells, column: int, item: int, features: Ints, missing: str | None, notes: list[str]
) -> tuple[Floats, Bools]:
    """A column's amounts, and which of them had to be filled in."""
    block = cells.block([column])
    amounts = block[:, 0]
    gaps = np.isnan(amounts)
    if gaps.any():
        if missing is None:
            raise gap_error(cells, [column], block, item)
        amounts[gaps] = 0
        if missing == "mean":
            means = np.bincount(features, amounts) / np.maximum(np.bincount(features, ~gaps), 1)
            amounts[gaps] = means[features[gaps]]
        filler = "their feature's mean" if missing == "mean" else "0"
        notes.append(f"Missing values ({gaps.sum():,} of {gaps.size:,}) were filled with {filler}.")
    return amounts, gaps


def _of_each_item(cells: Cells, column: int, values: Any, items: Ints, first: Ints) -> Any:
    """One of `values` for each item, whose rows must all agree."""
    differs = values != values[first][items]
    if differs.any():
        row = int(np.argmax(differs))
        earlier = int(first[items[row]])
        raise InputError(
            f"{cells.where(row, column)}, has {cells.text(row, column)!r}, and {cells.grid.unit} "
            f"{cells.lines[earlier]} has {cells.text(earlier, column)!r} for the same item. "
            "A column for `weight` or `categories` needs one value for each item."
        )
    return values[first]
