"""The one reader behind every command: any file as a header and rows of text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from deeplinear.arrays import Bools, Floats, Ints
from deeplinear.core.labels import first_few
from deeplinear.errors import InputError, invalid, whole_number
from deeplinear.io.cells.columns import Column, ColumnFinder, Selection
from deeplinear.io.cells.layout import lay_out
from deeplinear.io.cells.name_lists import appearance, as_labels
from deeplinear.io.cells.numerals import WORD
from deeplinear.io.cells.values import CellError, parse_block
from deeplinear.io.formats.grid import Grid
from deeplinear.io.formats.opening import open_grid

_DECIMALS = {".": ".", "point": ".", "dot": ".", ",": ",", "comma": ","}


@dataclass(frozen=True, eq=False)
class Cells:
    """A table's cells as typed, less stray spaces. Columns go by name or by position from 0.

    Attributes:
        name: The file's stem.
        header: The columns' names. One without a name is called "column 3", counted from 1.
        unnamed: The positions of the columns without a name.
        na: What the user said marks a missing cell; None if they said nothing.
        decimal: The decimal mark that the user gave, if any.
        grid: The rows of data, as codes.
    """

    name: str
    header: tuple[str, ...]
    unnamed: frozenset[int]
    na: tuple[str, ...] | None
    decimal: str | None
    grid: Grid

    def __len__(self) -> int:
        return len(self.grid.codes)

    def __contains__(self, name: str) -> bool:
        return bool(self._finder.matches(name))

    @property
    def source(self) -> str:
        """The file's name, for messages."""
        return self.grid.source

    @property
    def notes(self) -> tuple[str, ...]:
        """What was guessed or left out in reading."""
        return self.grid.notes

    @property
    def lines(self) -> Ints:
        """Each row's line in the file, or row in the sheet, from 1."""
        return self.grid.lines

    @cached_property
    def rows(self) -> tuple[tuple[str, ...], ...]:
        """Every row as text."""
        return tuple(tuple(self.grid.pool.all_texts(row)) for row in self.grid.codes)

    @cached_property
    def _finder(self) -> ColumnFinder:
        return ColumnFinder(self.header, self.unnamed)

    def index(self, name: Column) -> int:
        """A column's position. Case and spacing count only where they tell names apart."""
        return self._finder.one(name)

    def indices(self, names: Selection | None) -> list[int]:
        """The positions of columns given as names, as "A,B", or as ranges ("A:C", "1-12")."""
        return self._finder.several(names)

    def text(self, row: int, name: Column) -> str:
        """One cell."""
        return self.grid.pool.text(self.grid.codes[row, self.index(name)])

    def column(self, name: Column) -> tuple[str, ...]:
        """A column as text."""
        return tuple(self.grid.pool.all_texts(self.grid.codes[:, self.index(name)]))

    def words(self, name: Column) -> tuple[str | None, ...]:
        """A column as text, with None for a blank and for upper-case NA (or `na`, if given)."""
        gaps = {"", *(("NA",) if self.na is None else self.na)}
        return tuple(None if cell in gaps else cell for cell in self.column(name))

    def levels(self, name: Column) -> tuple[Ints, tuple[str, ...]]:
        """Each row's place among a column's distinct cells, and those in order of appearance."""
        codes = self.grid.codes[:, self.index(name)]
        # Scattering, unlike sorting, is linear in the rows.
        first = np.full(len(self.grid.pool.kinds), len(codes))
        np.minimum.at(first, codes, np.arange(len(codes)))
        distinct = codes[np.sort(first[first < len(codes)])]
        # Cells that look the same are one name: a stored 7 and a typed 7, or é in its two forms.
        seen: dict[str, int] = {}
        texts = self.grid.pool.all_texts(distinct)
        numbers = np.array([seen.setdefault(appearance(text), len(seen)) for text in texts])
        spellings = np.unique(numbers, return_index=True)[1].tolist()
        places = np.zeros(len(first), dtype=np.int64)
        places[distinct] = numbers
        return places[codes], tuple(texts[place] for place in spellings)

    def categories(self, columns: Sequence[int], notes: list[str]) -> dict[str, tuple[str, ...]]:
        """Columns of labels, by their headings."""
        headed = {self.header[column]: self.column(column) for column in columns}
        return {name: as_labels(texts, name, notes, self.na) for name, texts in headed.items()}

    def only(self, rows: Bools) -> "Cells":
        """The same table with only the marked rows."""
        grid = replace(self.grid, codes=self.grid.codes[rows], lines=self.lines[rows])
        return replace(self, grid=grid)

    def where(self, row: int, name: Column | None = None) -> str:
        """A row or cell for a message, such as "zoo.csv, line 7, column 'legs'"."""
        place = f"{self.source}, {self.grid.unit} {self.lines[row]}"
        if name is None:
            return place
        column = self.index(name)
        if self.grid.unit == "column":
            return f"{place}, row {self.header[column]!r}"
        if column in self.unnamed:
            return f"{place}, {self.header[column]}"
        return f"{place}, column {first_few([self.header[column]])}"

    def numbers(self, name: Column, *, gaps: bool = False) -> Floats:
        """A column as numbers. A missing cell is NaN if `gaps`, and otherwise an error."""
        values = self.block([self.index(name)])[:, 0]
        if not gaps and np.isnan(values).any():
            row = int(np.argmax(np.isnan(values)))
            raise InputError(
                f"{self.where(row, name)}, has no number ({self.text(row, name) or 'blank'}). "
                "Fill the cell, or delete the row."
            )
        return values

    def flags(self, name: Column) -> Bools:
        """A column of 1/0, yes/no, TRUE/FALSE or x/blank. A blank or missing cell is a no."""
        try:
            values = parse_block(self.grid, [self.index(name)], self.decimal, self.na or ())[:, 0]
            wrong = np.flatnonzero(~np.isnan(values) & (values != 0) & (values != 1)).tolist()
        except CellError as error:
            wrong = [error.row]
        if wrong:
            raise InputError(
                f"{self.where(wrong[0], name)}, has {self.text(wrong[0], name)!r}, where 1 or 0, "
                "yes or no, TRUE or FALSE, or x or a blank is needed. Correct the cell."
            )
        return np.asarray(values == 1)

    def block(self, columns: Sequence[int], cure: str = "") -> Floats:
        """Columns as numbers, with NaN for gaps. `cure` is added to the error about text."""
        try:
            return parse_block(self.grid, columns, self.decimal, self.na or ())
        except CellError as error:
            text = self.text(error.row, error.column)
            start = f"{self.where(error.row, error.column)}, has {first_few([text])}"
            if error.doubtful:
                raise InputError(
                    f"{start}, which could be {text.replace(',', '.')} or "
                    f"{text.replace(',', '').replace('.', '')}. "
                    "Name the decimal mark with `decimal='comma'` or `decimal='point'`."
                ) from None
            filled = self.grid.codes[error.row][self.grid.codes[error.row] > 0]
            if (
                error.row == 0
                and self.lines[0] > 1
                and (self.grid.pool.kinds[filled] == WORD).all()
            ):
                cure = (
                    f"If this {self.grid.unit} is the header, give `skip={self.lines[0] - 1}`; "
                    f"if it holds units or remarks, delete it. {cure}"
                )
            raise InputError(
                f"{start}, where a number is needed. Correct the cell, or name it with `na` if "
                f"it marks a missing value. {cure}".strip()
            ) from None


def read_cells(
    source: Any,
    *,
    sheet: str | int | None = None,
    variable: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    skip: int = 0,
    na: str | float | Sequence[str | float] | None = None,
    transpose: bool = False,
) -> Cells:
    """Read a text file, a workbook, a file of another program, or a DataFrame.

    Whatever is left as None is worked out from the contents.

    Args:
        source: A path or a pandas DataFrame.
        sheet: A sheet's name, or its position from 0.
        variable: The table in a file that holds several, or "INPUTS,TARGETS".
        encoding: The text's encoding, such as "cp1252".
        delimiter: One character, or "comma", "semicolon", "tab" or "space".
        decimal: "." or ",": which of them is the decimal mark in a number such as 1,234.
        header: Whether the first row names the columns.
        skip: How many lines stand above the table.
        na: What marks a missing cell, as a list or comma-separated.
        transpose: Swap rows and columns.
    """
    if decimal is not None and decimal.strip().lower() not in _DECIMALS:
        raise invalid("decimal", "point or comma", decimal)
    mark = None if decimal is None else _DECIMALS[decimal.strip().lower()]
    skip = whole_number("skip", skip, 0)
    if header is not None and not isinstance(header, bool):
        raise invalid("header", "True, False or None (skip= passes over lines)", header)
    grid = open_grid(source, sheet=sheet, variable=variable, encoding=encoding, delimiter=delimiter)
    layout = lay_out(grid, header, skip, transpose)
    typed = grid.pool.all_texts(layout.header)
    # Item names that came apart from a matrix do not count among its columns.
    numbers = layout.numbers - (layout.grid.indexed and not transpose)
    word = "row" if transpose else "column"
    return Cells(
        "table" if hasattr(source, "iloc") else Path(source).stem,
        tuple(name or f"{word} {number}" for name, number in zip(typed, numbers, strict=True)),
        frozenset(place for place, name in enumerate(typed) if not name),
        _gap_words(na),
        mark,
        layout.grid,
    )


def _gap_words(na: str | float | Sequence[str | float] | None) -> tuple[str, ...] | None:
    if na is None:
        return None
    words = na.split(",") if isinstance(na, str) else na if isinstance(na, Sequence) else [na]
    return tuple(text for word in words if (text := str(word).strip()))
