"""What to do about cells without a value."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from deeplinear.arrays import Bools, Floats
from deeplinear.core.dataset import Dataset
from deeplinear.core.labels import first_few
from deeplinear.core.transforms import fitted, with_rows
from deeplinear.errors import InputError, one_of
from deeplinear.io.cells.reader import Cells


@dataclass(frozen=True, eq=False)
class MeanFill:
    """What went into the means that fill some columns, so that items can be taken out of them.

    The matrices, dense or sparse, have a row for each item and a column for each of `columns`.

    Attributes:
        side: "inputs" or "targets".
        columns: Where the columns stand on that side.
        totals: The sum of the item's own values.
        counts: How many values that is.
        shares: How many times the mean is in the item's cell.
    """

    side: str
    columns: Sequence[int]
    totals: Any
    counts: Any
    shares: Any

    def change(self, seen: Bools) -> Any:
        """What each cell gains when the means are those of the `seen` items, and not of all."""
        return self.shares * (self._means(seen) - self._means(np.ones_like(seen)))

    def _means(self, seen: Bools) -> Any:
        chosen = seen.astype(np.float64)
        return chosen @ self.totals / np.maximum(chosen @ self.counts, 1)


def with_means_of_seen_items(data: Dataset, fills: Sequence[MeanFill]) -> Dataset:
    """`data`, whose gaps were filled from all items, filled from those with a weight above 0."""
    if not fills:
        return data
    contents, seen = data.contents, data.weights > 0
    if not seen.all():
        targets, inputs = data.targets.copy(), None if data.one_hot else data.inputs.copy()
        for fill in fills:
            values: Any = inputs if fill.side == "inputs" else targets
            change = fill.change(seen)
            values[:, fill.columns] += change.toarray() if hasattr(change, "toarray") else change
        contents = with_rows(data, inputs, targets)
    return fitted(contents, partial(with_means_of_seen_items, fills=fills), data)


def read_with_gaps(
    cells: Cells,
    columns: Sequence[int],
    missing: str | None,
    notes: list[str],
    item: int | None,
    cure: str = "",
) -> Floats:
    """The values of `columns`. Gaps stay NaN if `missing` says how to fill them, or are refused."""
    values = cells.block(columns, cure)
    gaps = np.isnan(values)
    if missing is None and gaps.any():
        declared = cells.grid.typed or cells.grid.codes[:, columns][gaps].any()
        if declared or (values[~gaps] != 1).any():
            raise gap_error(cells, columns, values, item)
        notes.append("The table marks only what is present, so blank cells count as 0.")
        values[gaps] = 0
    return values


def fill_missing(
    values: Floats, missing: str | None, notes: list[str], side: str, columns: Sequence[int]
) -> list[MeanFill]:
    """Fill the NaNs among `values` with 0 or their column's mean. The last two are `MeanFill`'s."""
    gaps = np.isnan(values)
    if not gaps.any():
        return []
    filler = "their column's mean" if missing == "mean" else "0"
    notes.append(f"Missing cells ({gaps.sum():,} of {gaps.size:,}) were filled with {filler}.")
    values[gaps] = 0
    if missing != "mean":
        return []
    some = gaps.any(axis=0)
    places = np.asarray(columns)[some].tolist()
    fill = MeanFill(side, places, values[:, some], ~gaps[:, some], gaps[:, some])
    np.copyto(values, values.sum(axis=0) / np.maximum((~gaps).sum(axis=0), 1), where=gaps)
    return [fill]


def note_empty_items(names: Sequence[str], empty: Bools) -> list[str]:
    """A note on one-hot items whose targets are all 0."""
    if not empty.any():
        return []
    listed = first_few([names[row] for row in np.flatnonzero(empty).tolist()])
    return [
        f"Every feature is 0 for {listed}. A network learns nothing of such an item, and its "
        "cosines and correlations with other items are undefined."
    ]


def gap_error(cells: Cells, columns: Sequence[int], values: Floats, item: int | None) -> InputError:
    """The error that names the first NaN among the `values` of `columns`."""
    gaps = np.isnan(values)
    row, place = map(int, np.unravel_index(np.argmax(gaps), gaps.shape))
    text = cells.text(row, columns[place])
    whose = "" if item is None or not cells.text(row, item) else f" for {cells.text(row, item)!r}"
    others = f" ({gaps.sum():,} cells are missing in all)" if gaps.sum() > 1 else ""
    if row == 0 and len(cells.unnamed) == len(cells.header) and cells.grid.header is None:
        others += f". If this {cells.grid.unit} names the columns, give `header=True`"
    return InputError(
        f"{cells.where(row, columns[place])}, {f'has {text!r}' if text else 'is blank'}{whose}"
        f"{others}. Fill in the value, or give `missing='zero'` or `missing='mean'`."
    )


def checked_rules(missing: str | None, repeats: str) -> tuple[str | None, str]:
    """What fills a gap, and what becomes of an item's several rows, as the readers spell them."""
    if missing is not None:
        missing = one_of("missing", str(missing).strip().lower(), ("zero", "mean"))
    return missing, one_of("repeats", str(repeats).strip().lower(), ("keep", "sum", "mean"))
