"""Read a number for each pair of items: from a square matrix, one triangle, or a list of pairs."""

import itertools
import math
import re
from dataclasses import dataclass, replace

import numpy as np

from deeplinear.arrays import Floats, Ints
from deeplinear.core.labels import Names, first_few, folded, match_names
from deeplinear.errors import InputError
from deeplinear.io.cells.name_lists import appearance, repeated
from deeplinear.io.cells.reader import Cells
from deeplinear.io.tables.roles import rater_column, share_of_names_in_common, text_columns
from deeplinear.machine import require_memory

_VALUE_HEADING = re.compile(r"sim|dist|related|rating")


@dataclass(frozen=True, eq=False)
class Pairs:
    """A square of values as the file gives them, with NaN for each pair that it lacks.

    Attributes:
        names: The items' names, if the file has them.
        by_row: Whether the file has exactly one row for each item, in this order.
    """

    values: Floats
    names: Names | None
    by_row: bool = False


def read_pairs(
    cells: Cells,
    free: list[int],
    notes: list[str],
    *,
    item: int | None,
    other: int | None,
    value: int | None,
) -> Pairs:
    """The pairs in the `free` columns. `item`, `other` and `value` are those named by the user."""
    texts = text_columns(cells, free)
    if other is None and value is None and not _two_of_names(cells, texts, item):
        item = _sides(cells, free, item)[0]
        if len(free) != 3 or texts or has_matrix_shape(cells, free, item):
            return read_matrix(cells, free, notes, item=item)
    ends = [column for column in (item, other) if column is not None]
    if len(ends) < 2:
        # Items that go by number are in the first columns.
        spare = [column for column in free if column not in (value, *ends)]
        ends = [*(_two_of_names(cells, texts, next(iter(ends), None)) or (*ends, *spare)[:2])]
    if len(set(ends) - {value}) != 2:
        raise InputError("A list of pairs needs three columns: `item`, `feature` and `value`.")
    first, second = ends
    if value is None:
        spare = [column for column in free if column not in (first, second, *texts)]
        value = _value_column(cells, spare)
    notes.append(
        f"Each row is a pair of {cells.header[first]!r} and {cells.header[second]!r}, with its "
        f"value in {cells.header[value]!r}."
    )
    return _without_zero_triangle(_listed_pairs(cells, first, second, value, notes), notes)


def has_matrix_shape(cells: Cells, free: list[int], item: int | None = None) -> bool:
    """Whether the `free` columns are a square or a vector of numbers, beside any row names."""
    item, columns = _sides(cells, free, item)
    fits = len(columns) == len(cells) or (item is None and 1 in (len(cells), len(columns)))
    return fits and not text_columns(cells, columns)


def read_matrix(
    cells: Cells, free: list[int], notes: list[str], *, item: int | None = None, whole: bool = True
) -> Pairs:
    """The pairs of a matrix, one triangle or a vector.

    Unless it has to be `whole`, its rows and columns may name different items.
    """
    item, columns = _sides(cells, free, item)
    if item is None and 1 in (len(cells), len(columns)):
        return Pairs(_unfolded(cells, columns, notes), None)
    pairs = _square(cells, item, columns) if whole or item is None else _block(cells, item, columns)
    return _without_zero_triangle(pairs, notes)


def _sides(cells: Cells, free: list[int], item: int | None) -> tuple[int | None, list[int]]:
    """A matrix's column of row names, if it has one, and its other columns."""
    texts = text_columns(cells, free)
    if item is None and (texts or cells.grid.indexed or len(free) == len(cells) + 1):
        item = (texts or free)[0]
    return item, [column for column in free if column != item]


def _without_zero_triangle(pairs: Pairs, notes: list[str]) -> Pairs:
    """Programs fill the unused half of a triangle with zeros."""
    values = pairs.values
    upper = np.triu(np.ones(values.shape, dtype=bool), 1)
    for side in (upper, upper.T):
        given = side & ~np.isnan(values)
        mirrored = values.T[given]
        if not values[given].any() and mirrored.any() and not np.isnan(mirrored).any():
            notes.append("One triangle holds only zeros, so the other was used alone.")
            return replace(pairs, values=np.where(side, np.nan, values))
    return pairs


def _two_of_names(cells: Cells, texts: list[int], item: int | None) -> tuple[int, int] | None:
    """The two columns of text that name the most items in common."""
    pairs = [pair for pair in itertools.combinations(texts, 2) if item is None or item in pair]
    shared = [
        (len(set(cells.levels(first)[1]) & set(cells.levels(second)[1])), (first, second))
        for first, second in pairs
        if share_of_names_in_common(cells, first, second) >= 0.5
    ]
    return max(shared, key=lambda entry: entry[0])[1] if shared else None


def _value_column(cells: Cells, numeric: list[int]) -> int:
    headed = [column for column in numeric if _VALUE_HEADING.search(folded(cells.header[column]))]
    for candidates in (numeric, headed):
        if len(candidates) == 1:
            return candidates[0]
    among = f": one of {first_few([cells.header[c] for c in numeric])}" if numeric else ""
    raise InputError(f"Say with `value` which column of {cells.source} rates the pairs{among}.")


def _listed_pairs(cells: Cells, first: int, second: int, value: int, notes: list[str]) -> Pairs:
    if not cells.text(0, first) and not cells.text(0, second) and len(cells) > 1:
        # pandas heads a stacked matrix ",,0", which passes for a row.
        cells = cells.only(np.arange(len(cells)) > 0)
    places: dict[str, int] = {}
    spellings: dict[str, str] = {}
    ends: list[Ints] = []
    for column in (first, second):
        rows, names = cells.names(column, [first + second - column])
        if "" in names:
            row = int(np.argmax(rows == names.index("")))
            raise InputError(f"{cells.where(row, column)}, is blank. Name both items of a pair.")
        names = tuple(spellings.setdefault(appearance(name), name) for name in names)
        ends.append(np.array([places.setdefault(name, len(places)) for name in names])[rows])
    count = len(places)
    require_memory(8.0 * count**2, f"All pairs of {count:,} items", "Use fewer items.")
    values = cells.block([value])[:, 0]
    rater_column(cells, ends[0] * count + ends[1], [first, second, value])
    known = ~np.isnan(values)
    flat = (ends[0] * count + ends[1])[known]
    totals, counts = (np.bincount(flat, part, count**2) for part in (values[known], None))
    if counts.max() > 1:
        notes.append(f"Pairs listed more than once ({(counts > 1).sum():,}) were averaged.")
    means = np.where(counts > 0, totals / np.maximum(counts, 1), np.nan)
    return Pairs(means.reshape(count, count), tuple(places))


def _unfolded(cells: Cells, columns: list[int], notes: list[str]) -> Floats:
    """The square of a vector of pairs, in the order of `pdist` in SciPy and MATLAB."""
    vector = cells.block(columns).ravel()
    count = (1 + math.isqrt(1 + 8 * len(vector))) // 2
    if count * (count - 1) // 2 != len(vector):
        raise _not_square(cells, len(columns))
    notes.append(f"The {len(vector):,} numbers were read as the upper triangle, row by row.")
    square = np.full((count, count), np.nan)
    square[np.triu_indices(count, 1)] = vector
    return square


def _names(cells: Cells, item: int | None, columns: list[int]) -> tuple[Names | None, Names | None]:
    """The names of a matrix's rows and of its columns, where it has them."""
    rows = None if item is None else cells.column(item)
    headed = not set(columns) <= cells.unnamed
    headings = tuple(cells.header[column] for column in columns) if headed else None
    for names in filter(None, (rows, headings)):
        if twice := repeated(names):
            raise InputError(
                f"{cells.source} names {first_few(twice)} more than once. In a square matrix each "
                "item has one row and one column. For a list of pairs, name its columns with "
                "`item`, `feature` and `value`."
            )
    return rows, headings


def _block(cells: Cells, item: int, columns: list[int]) -> Pairs:
    """Any rows against any columns, within the square of all the items that they name."""
    rows, headings = (names or () for names in _names(cells, item, columns))
    names = (*match_names(headings, rows).missing, *rows)
    require_memory(8.0 * len(names) ** 2, f"All pairs of {len(names):,} items", "Use fewer items.")
    square = np.full((len(names), len(names)), np.nan)
    square[len(names) - len(rows) :, match_names(headings, names).places] = cells.block(columns)
    return Pairs(square, names)


def _square(cells: Cells, item: int | None, columns: list[int]) -> Pairs:
    rows, headings = _names(cells, item, columns)
    if len(columns) != len(cells):
        extra = match_names(headings or (), rows or ()).missing if len(columns) > len(cells) else ()
        raise _not_square(cells, len(columns), extra if rows and len(extra) < len(columns) else ())
    values = cells.block(columns, "If the column holds labels, give it to `categories` or `drop`.")
    if rows is None or headings is None:
        return Pairs(values, rows or headings, by_row=True)
    match = match_names(rows, headings)
    if not match.missing:
        return Pairs(values[:, match.places], rows, by_row=True)
    if (match.places < 0).all():
        # Such as V1, V2, …, which say nothing of the items.
        return Pairs(values, rows, by_row=True)
    # One triangle without its diagonal lacks the first item on one side and the last on the other.
    for names, shift in (((headings[0], *rows), (1, 0)), ((rows[0], *headings), (0, 1))):
        if names[:-1] == (headings if shift[0] else rows):
            padding = [(ahead, 1 - ahead) for ahead in shift]
            return Pairs(np.pad(values, padding, constant_values=np.nan), names)
    raise InputError(
        f"{cells.source} has a row but no column for {match.missing_text()}. "
        "Name the items alike on both sides."
    )


def _not_square(cells: Cells, columns: int, extra: Names = ()) -> InputError:
    cure = (
        f"No row is called {first_few(extra)}; give such a column to `drop` or `weight`."
        if extra
        else "To set its layout, give `header=True`, `header=False` or `item`."
    )
    return InputError(
        f"{cells.source} has {len(cells):,} rows and {columns:,} columns of values, so it is no "
        f"square matrix. {cure} For a list of pairs, name its `item`, `feature` and `value`."
    )
