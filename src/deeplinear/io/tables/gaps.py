"""What to do about cells without a value."""

from collections.abc import Sequence

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.errors import InputError
from deeplinear.io.cells.reader import Cells


def fill_gaps(
    cells: Cells,
    columns: Sequence[int],
    values: Floats,
    missing: str | None,
    notes: list[str],
    item: int | None = None,
) -> None:
    """Fill the NaNs among the `values` of `columns` with 0 or their column's mean, or refuse."""
    gaps = np.isnan(values)
    if not gaps.any():
        return
    if missing is None:
        if not cells.grid.codes[:, columns][gaps].any() and (values[~gaps] == 1).all():
            notes.append("The table marks only what is present, so blank cells count as 0.")
            values[gaps] = 0
            return
        raise gap_error(cells, columns, values, item)
    means = np.nansum(values, axis=0) / np.maximum((~gaps).sum(axis=0), 1)
    np.copyto(values, means if missing == "mean" else 0.0, where=gaps)
    filler = "their column's mean" if missing == "mean" else "0"
    notes.append(f"Missing cells ({gaps.sum():,} of {gaps.size:,}) were filled with {filler}.")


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
