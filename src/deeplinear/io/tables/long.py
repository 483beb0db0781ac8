"""Read a table with a row for each pair of an item and a feature."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from deeplinear.arrays import Bools, Floats, Ints
from deeplinear.core.dataset import Dataset
from deeplinear.core.labels import Names, first_few, folded
from deeplinear.errors import InputError
from deeplinear.io.cells.columns import Column, Selection
from deeplinear.io.cells.headers import heads_items
from deeplinear.io.cells.name_lists import as_labels
from deeplinear.io.cells.reader import Cells, read_cells
from deeplinear.io.tables.gaps import (
    MeanFill,
    checked_rules,
    gap_error,
    note_empty_items,
    with_means_of_seen_items,
)
from deeplinear.io.tables.joining import divide_columns
from deeplinear.io.tables.roles import text_columns
from deeplinear.io.tables.similarities import refuse_if_pairwise
from deeplinear.io.tables.weights import Weighting, note_unheard
from deeplinear.machine import require_memory
from deeplinear.results.parts import Detail

_AMOUNTS = re.compile(r"^(value|val|has|true|count|n|freq(uency)?)$|presen|respon|rating|answer")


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
        repeats: "mean" averages a repeated pair. It or "sum" merges an item's joined rows.
        matrix: "features" allows a table that has the same names on both sides.
        **file_options: Passed to `read_cells`.
    """
    from scipy.sparse import coo_array

    weighting = Weighting.of(weight, weight_log, weight_power)
    missing, repeats = checked_rules(missing, repeats)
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
    rows, item_names = _read_name_column(cells, item, [feature])
    columns, feature_names = _read_name_column(cells, feature, None)
    if matrix is None:
        refuse_if_pairwise(item_names, feature_names, cells.source)
    spare = [c for c in cells.places if c not in (item, feature, weight, *labels)]
    if value is None:
        pairs = len(np.unique(rows * len(feature_names) + columns))
        whole = pairs == len(item_names) * len(feature_names) > len(item_names)
        value = _evident_amounts(cells, spare, whole, notes)

    def summed(amounts: Any) -> Any:
        shape = (len(item_names), len(feature_names))
        return coo_array((amounts, (rows, columns)), shape=shape, dtype=np.float64).tocsr()

    fills, shares = [], np.ones(len(cells))
    if repeats == "mean":
        shares /= summed(shares)[rows, columns]
    if value is None:
        amounts = np.ones(len(cells))
    else:
        amounts, gaps = _read_amounts(cells, value, item, columns, missing, notes)
        if missing == "mean" and gaps.any():
            parts = map(summed, (np.where(gaps, 0, amounts), ~gaps, gaps * shares))
            fills.append(MeanFill("targets", range(len(feature_names)), *parts))
    if repeats == "mean":
        amounts = amounts * shares
    table = summed(amounts)
    if again := len(cells) - table.nnz:
        merged = f"Their values were {'averaged' if repeats == 'mean' else 'summed'}"
        fate = "Each pair counts once" if value is None else merged
        notes.append(f"Rows that repeat an earlier pair of item and feature: {again:,}. {fate}.")
    if value is None:
        table.data[:] = 1
    table.eliminate_zeros()
    notes += note_empty_items(item_names, np.diff(table.indptr) == 0)
    first = np.unique(rows, return_index=True)[1]
    joined = requested.for_items(item_names, missing, repeats, notes)
    weights, levels = joined.weights(weighting), {}
    if weight is not None:
        weights = _of_each_item(cells, weight, weighting.read(cells, weight), rows, first)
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
    free = [column for column in cells.places if column not in taken]
    texts = text_columns(cells, free) or free
    headed = [column for column in free if heads_items(cells.header[column])]
    for candidates in ([column for column in texts if column in headed], texts):
        if len(candidates) == 1:
            return candidates[0]
    among = f": one of {first_few([cells.header[column] for column in texts])}" if texts else ""
    raise InputError(f"Say with `item` which column of {cells.source} names the items{among}.")


def _read_name_column(cells: Cells, column: int, beside: list[int] | None) -> tuple[Ints, Names]:
    places, names = cells.names(column, beside)
    if "" in names:
        row = int(np.argmax(places == names.index("")))
        raise InputError(
            f"{cells.where(row, column)}, is blank. Each row of a long table needs its item and "
            "its feature: fill the cell, or delete the row."
        )
    return places, names


def _evident_amounts(cells: Cells, spare: list[int], whole: bool, notes: list[str]) -> int | None:
    """The column of amounts where a pair's being listed says nothing, as in a melted table."""
    numeric = [column for column in spare if column not in text_columns(cells, spare)]
    headed = [column for column in numeric if _AMOUNTS.search(folded(cells.header[column]))]
    zeros = [c for c in headed if (cells.grid.pool.values[cells.grid.codes[:, c]] == 0).any()]
    found = zeros or ((headed or numeric) if whole else [])
    names = first_few([cells.header[column] for column in found or numeric])
    if found[1:]:
        raise InputError(
            f"{cells.source} also lists features that an item lacks. Say with `value` which "
            f"column has the amounts: {names}."
        )
    if found:
        notes.append(Detail(f"The amounts are in {names}; `value` takes another column."))
    elif numeric:
        notes.append(f"Each listed pair counts as 1. For amounts, give `value` one of {names}.")
    return next(iter(found), None)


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
