"""Each rater's share of a long table of items and features."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from deeplinear.arrays import Floats, Ints
from deeplinear.core.dataset import Dataset
from deeplinear.core.labels import Names
from deeplinear.errors import InputError
from deeplinear.io.cells.columns import Column
from deeplinear.io.cells.name_lists import gist
from deeplinear.io.cells.reader import Cells, read_cells
from deeplinear.io.tables.joining import Joined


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
    item = Joined.of(cells, data.item_names).key if item is None else item
    if len({cells.index(column) for column in (rater, item, feature)}) < 3:
        raise InputError("`rater` must name another column than the items' or the features'.")
    raters, names = cells.levels(rater)
    if "" in names:
        row = int(np.argmax(raters == names.index("")))
        raise InputError(f"{cells.where(row, rater)}, is blank. Name each row's rater.")
    if len(names) < 2:
        raise InputError(f"{cells.source} has only one rater, so raters cannot be resampled.")
    rows, columns = (
        _places(cells, item, data.item_names),
        _places(cells, feature, data.output_names),
    )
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
