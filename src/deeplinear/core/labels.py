"""Turn users' arrays and DataFrames into checked float64 matrices with names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from deeplinear.arrays import Floats, Ints, frozen
from deeplinear.core.matching import Names as Names
from deeplinear.core.matching import as_pandas, by_name
from deeplinear.errors import InputError, invalid, unknown_name

Columns = Sequence[int] | Sequence[str] | Ints | slice

# Covariances square the entries, and deep learning times raise those to further powers.
LARGEST_ENTRY = 1e60


@dataclass(frozen=True)
class Table:
    """A matrix, with the row and column names that came with it, if any."""

    values: Floats
    rows: Names | None
    columns: Names | None


def as_table(table: Any, what: str) -> Table:
    """Copy an array or DataFrame; a vector becomes one column. Text and gaps are errors."""
    table = as_pandas(table)
    if hasattr(table, "to_frame"):
        table = table.to_frame()
    if hasattr(table, "toarray"):
        table = table.toarray()
    rows, columns = (axis_names(table, axis) for axis in ("index", "columns"))
    try:
        cells = np.ma.filled(table, np.nan) if np.ma.isMaskedArray(table) else np.asarray(table)
    except (ValueError, TypeError) as error:
        raise InputError(f"{what} must be a table of numbers with rows of one length.") from error
    if cells.ndim == 1:
        cells = cells[:, None]
    if cells.ndim != 2:
        raise invalid(f"The shape of {what}", "(rows, columns)", cells.shape)
    if not cells.size:
        raise InputError(f"{what} is empty (shape {cells.shape}). Give a row for each item.")
    if cells.dtype.kind not in "biufOUS":
        raise invalid(f"The type of {what}", "real numbers", str(cells.dtype))
    try:
        values = np.array(cells, dtype=np.float64, order="C")
    except (ValueError, TypeError):
        values = np.vectorize(_number_or_nan, otypes=[np.float64])(cells)
    if not (values.min() >= -LARGEST_ENTRY and values.max() <= LARGEST_ENTRY):
        row, column = map(int, np.argwhere(~(np.abs(values) <= LARGEST_ENTRY))[0])
        raise InputError(
            f"{what} has {str(cells[row, column])!r} in row {rows[row] if rows else row!r}, "
            f"column {columns[column] if columns else column!r}, where a finite number (below "
            f"{LARGEST_ENTRY:g}) is needed. Fill the cell, or drop the row or column."
        )
    return Table(frozen(values), rows, columns)


def axis_names(table: Any, axis: str) -> Names | None:
    """The labels along a DataFrame's "index" or "columns", if they name anything."""
    labels = getattr(table, axis, None)
    if labels is None or callable(labels):
        return None
    # A DataFrame's default 0, 1, 2, … names nothing.
    if type(labels).__name__ == "RangeIndex" and labels.start == 0 and labels.step == 1:
        return None
    return tuple(map(str, labels))


def _number_or_nan(cell: Any) -> float:
    try:
        return float(cell)
    except (ValueError, TypeError):
        return np.nan


def as_names(names: Sequence[object] | None, count: int, parameter: str, stem: str) -> Names:
    """`count` names as text; without any, `stem` followed by 0, 1, …."""
    if names is None:
        return tuple(f"{stem}{index}" for index in range(count))
    if len(names) != count:
        raise invalid(f"The length of {parameter}", str(count), len(names))
    return tuple(map(str, names))


def position(names: Names, name: str | int, kind: str) -> int:
    """Where `name` first stands in `names`. Letter case counts only where it tells names apart."""
    if not isinstance(name, str):
        if not 0 <= name < len(names):
            raise invalid(f"The {kind} number", f"from 0 to {len(names) - 1}", name)
        return int(name)
    if name in names:
        return names.index(name)
    alike = {known for known in names if known.casefold() == name.strip().casefold()}
    if len(alike) != 1:
        raise unknown_name(kind, name, names)
    return names.index(alike.pop())


def is_mask(chosen: Any) -> bool:
    """Whether `chosen` holds True or False for each thing, and not names or numbers."""
    return np.ndim(chosen) == 1 and np.asarray(chosen).dtype.kind == "b"


def marked(mask: Any, names: Names, parameter: str, kind: str) -> Ints:
    """The places among `names` that a mask marks. One with labels is matched by name."""
    mask = np.asarray(by_name(mask, names, parameter, kind))
    if len(mask) != len(names):
        raise invalid("The length of a mask", str(len(names)), len(mask))
    return np.flatnonzero(mask)


def as_blocks(blocks: Mapping[str, Columns] | None, names: Names, kind: str) -> dict[str, Ints]:
    """Named blocks as arrays of column numbers."""
    result = {}
    for block, columns in (blocks or {}).items():
        if isinstance(columns, slice):
            indices = np.arange(len(names))[columns]
        elif is_mask(columns):
            indices = marked(columns, names, str(block), kind)
        else:
            listed: Any = [columns] if isinstance(columns, str) else columns
            indices = np.array([position(names, one, kind) for one in listed], dtype=np.int64)
        result[str(block)] = frozen(indices)
    return result
