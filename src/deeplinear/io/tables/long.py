"""Read a table with a row for each pair of an item and a feature, whole or by rater."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from deeplinear.arrays import Floats, Ints
from deeplinear.core.dataset import Dataset
from deeplinear.core.labels import Names
from deeplinear.errors import InputError
from deeplinear.io.cells.layout import ITEM_HEADING
from deeplinear.io.cells.reader import read_cells
from deeplinear.io.cells.selection import Column
from deeplinear.io.cells.table import Cells, gist
from deeplinear.io.tables.items import MeanFill, Request
from deeplinear.io.tables.joining import find_items
from deeplinear.io.tables.pairs import refuse_if_pairwise
from deeplinear.results.parts import Detail

_AMOUNTS = re.compile(r"^(value|val|has|true|count|n|freq(uency)?)$|presen|respon|rating|answer")


def read_long(request: Request) -> None:
    """Fill the request's items, in order of appearance. Their targets are a sparse matrix."""
    from scipy.sparse import coo_array

    cells, items, rules, notes = request.cells, request.items, request.rules, request.items.notes
    item, value = request.column("item"), request.column("value")
    feature = cells.index(request.given["feature"])
    labels = [*request.own["weight"], *request.own["categories"]]
    if item is None:
        spare = cells.spare(feature, value, *labels)
        texts = cells.text_columns(spare) or spare
        item = cells.only_column("item", "names the items", texts, ITEM_HEADING)
    if len({item, feature, value}) < 3:
        raise InputError("`item`, `feature` and `value` must name different columns.")
    rows, names = cells.filled_names(item, [feature])
    columns, features = cells.filled_names(feature)
    if request.given["matrix"] is None:
        refuse_if_pairwise(names, features, cells.source)

    def summed(amounts: Any) -> Any:
        shape = (len(names), len(features))
        return coo_array((amounts, (rows, columns)), shape=shape, dtype=np.float64).tocsr()

    table = summed(amounts := np.ones(len(cells)))
    shares = 1 / table[rows, columns] if rules.repeats == "mean" else amounts
    if value is None:
        whole = table.nnz == len(names) * len(features) > len(names)
        value = _evident_amounts(cells, cells.spare(item, feature, *labels), whole, notes)
    if again := len(cells) - table.nnz:
        merged = f"Their values were {'averaged' if rules.repeats == 'mean' else 'summed'}"
        fate = "Each pair counts once" if value is None else merged
        notes.append(f"Rows that repeat an earlier pair of item and feature: {again:,}. {fate}.")
    if value is None:
        table.data[:] = 1
    else:
        amounts = cells.numbers(value, gaps=True)
        amounts[gaps := np.isnan(amounts)] = 0
        request.refuse_gaps([value], gaps[:, None], item)
        if rules.missing == "mean" and gaps.any():
            parts = map(summed, (amounts, ~gaps, gaps * shares))
            items.targets.fills.append(MeanFill(range(len(features)), *parts))
            means = np.bincount(columns, amounts) / np.maximum(np.bincount(columns, ~gaps), 1)
            amounts[gaps] = means[columns[gaps]]
        table = summed(amounts * shares)
    table.eliminate_zeros()
    items.names, items.targets.values, items.targets.names = names, table, list(features)
    first = np.unique(rows, return_index=True)[1]
    for column in labels:
        cell = cells.numbers(column) if column in request.own["weight"] else cells.names(column)[0]
        problem = ", unlike an earlier row for the same item. Give an item one weight or label."
        cells.refuse(cell != cell[first][rows], column, problem)
    request.read_labels(cells.only(first))


def _evident_amounts(cells: Cells, spare: list[int], whole: bool, notes: list[str]) -> int | None:
    """The column of amounts where a pair's being listed says nothing, as in a melted table."""
    numeric = sorted(set(spare) - set(cells.text_columns(spare)))
    headed = cells.headed(_AMOUNTS, numeric)
    zeros = [column for column in headed if (cells.values(column) == 0).any()]
    if found := zeros or ((headed or numeric) if whole else []):
        column = cells.only_column("value", "says whether an item has a feature", found)
        notes.append(Detail(f"The column {cells.header[column]!r} was taken as `value`."))
        return column
    if numeric:
        names = cells.headings(numeric)
        notes.append(f"Each listed pair counts as 1. For amounts, give `value` one of {names}.")
    return None


@dataclass(frozen=True, eq=False, repr=False)
class Raters:
    """The rows of a long table, each with its rater.

    Attributes:
        data: The table that they make.
        names: The raters.
        cells: For each row, the places of its rater, item and feature; shape (3, rows).
        amounts: Each row's amount; None if a pair counts once, however many raters list it.
    """

    data: Dataset
    names: Names
    cells: Ints
    amounts: Floats | None

    def table(self, counts: Floats) -> Floats:
        """The table in which each rater counts so many times; shape (items, features).

        Where raters saw only some items, an item's sums are scaled back to its own number of
        raters. An item that is left with none keeps its row.
        """
        rater, item, feature = self.cells
        shape = len(self.data.item_names), len(self.data.output_names)
        seen = np.unique(item * len(self.names) + rater)
        seen_items, seen_raters = np.divmod(seen, len(self.names))
        usual, drawn = (np.bincount(seen_items, w, shape[0]) for w in (None, counts[seen_raters]))
        scales = usual / np.maximum(drawn, 1)
        weights = np.where(drawn[item] > 0, counts[rater] * scales[item], 1.0)
        weights = weights if self.amounts is None else weights * self.amounts
        sums = np.bincount(item * shape[1] + feature, weights, shape[0] * shape[1]).reshape(shape)
        return np.asarray(sums > 0 if self.amounts is None else sums, dtype=float)


def read_raters(
    source: Any,
    data: Dataset,
    *,
    rater: Column,
    feature: Column,
    item: Column | None = None,
    value: Column | None = None,
    **file_options: Any,
) -> Raters:
    """Read who gave each row of a long table, for `semantics.bootstrap`.

    Args:
        source: The path or DataFrame from which `data` was read.
        data: The table, as `read_table` gave it.
        rater: The column that names the raters.
        feature: As in `read_table`.
        item: As in `read_table`.
        value: As in `read_table`.
        **file_options: How the file was saved, as in `read_table`.

    Returns:
        The rows by rater.

    Raises:
        InputError: There are under two raters, or the rows do not add up to `data`.
    """
    cells = read_cells(source, **file_options)
    item = find_items(cells, data.item_names)[0] if item is None else item
    if len({cells.index(column) for column in (rater, item, feature)}) < 3:
        raise InputError("`rater` must name another column than `item` and `feature`.")
    raters, names = cells.levels(rater)
    cells.refuse(cells.codes[:, cells.index(rater)] == 0, rater, ". Name each row's rater.")
    if len(names) < 2:
        raise InputError(f"{cells.source} has only one rater, so raters cannot be resampled.")
    rows = _places(cells, item, data.item_names)
    columns = _places(cells, feature, data.output_names)
    amounts = None if value is None else np.nan_to_num(cells.numbers(value, gaps=True))
    found = Raters(data, names, np.array([raters, rows, columns]), amounts)
    if found.cells.min() < 0 or not np.allclose(found.table(np.ones(len(names))), data.targets):
        raise InputError(
            f"The rows of {cells.source} do not add up to the table, so its raters cannot be "
            "resampled. Read both alike, without centring, filling by the mean or cutting modes."
        )
    return found


def _places(cells: Cells, column: Column, names: Names) -> Ints:
    places, levels = cells.levels(column)
    known = {spelling(name): n for spelling in (gist, str) for n, name in enumerate(names)}
    return np.array([known.get(one, known.get(gist(one), -1)) for one in levels])[places]
