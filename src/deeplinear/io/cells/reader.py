"""The one reader behind every command: any file as a header and rows of text."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from deeplinear.arrays import Bools, Floats, Ints
from deeplinear.core.labels import Names, first_few, folded, told_apart
from deeplinear.errors import InputError, invalid, unknown_name, whole_number
from deeplinear.io.cells.columns import Column, ColumnFinder, Selection
from deeplinear.io.cells.conditions import ORDERINGS, Assignments, Condition, conditions
from deeplinear.io.cells.layout import lay_out
from deeplinear.io.cells.name_lists import appearance, as_labels, gist
from deeplinear.io.cells.numerals import FAILED_FORMULA, WORD, interpret
from deeplinear.io.cells.values import CellError, parse_block
from deeplinear.io.formats.folders import tables_in
from deeplinear.io.formats.grid import Grid, PoolBuilder
from deeplinear.io.formats.opening import open_grid
from deeplinear.results.wording import counted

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
        files: Of stacked files, the column that names each row's.
        aside: Columns that are read only if they are named: `files`, and those that chose rows.
    """

    name: str
    header: tuple[str, ...]
    unnamed: frozenset[int]
    na: tuple[str, ...] | None
    decimal: str | None
    grid: Grid
    files: int | None = None
    aside: frozenset[int] = frozenset()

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

    @property
    def places(self) -> list[int]:
        """The positions of all columns that are not set `aside`."""
        return [place for place in range(len(self.header)) if place not in self.aside]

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

    def names(self, name: Column, beside: Sequence[int] | None = None) -> tuple[Ints, Names]:
        """`levels`, with one spelling for names that differ only in case, spacing or a full stop.

        Two such names stay apart if they are mere letters, or if they occur with the same values
        `beside` them and so seem to be meant. If that holds of only a few longer names, it is as
        likely a slip, and is refused.
        """
        places, names = self.levels(name)
        first: dict[str, int] = {}
        merged = np.array([first.setdefault(gist(one), n) for n, one in enumerate(names)])
        twins = np.flatnonzero(merged != np.arange(len(names))).tolist()
        if not twins:
            return places, names
        columns = [self.levels(column)[0] for column in beside or ()]
        contexts = np.unique([0 * places, *columns], axis=1, return_inverse=True)[1].ravel()
        apart = [
            twin
            for twin in twins
            if (len(gist(names[twin])) < 3 and beside is None)
            or (
                beside is not None
                and np.isin(contexts[places == twin], contexts[places == merged[twin]]).any()
            )
        ]
        if 0 < len(longer := [twin for twin in apart if len(gist(names[twin])) > 2]) < 3:
            raise InputError(
                f"{self.where(int(np.argmax(places == longer[0])), name)}, has "
                f"{names[longer[0]]!r}, and other rows have {names[merged[longer[0]]]!r}. If they "
                "are one, spell them alike; if not, rename one."
            )
        merged[apart] = apart
        kept, numbers = np.unique(merged, return_inverse=True)
        return numbers[places], tuple(names[place] for place in kept)

    def meeting(self, wanted: Sequence[Condition]) -> "Cells":
        """The rows that meet all the conditions. A column that only served to choose is aside."""
        cells, aside = self, set(self.aside)
        for one in wanted:
            cells, place = cells.only(cells._meets(one)), self.index(one.column)
            if one.sign not in ORDERINGS and len(self.levels(place)[1]) < len(self):
                aside.add(place)
        return replace(cells, aside=frozenset(aside)) if wanted else self

    def _meets(self, one: Condition) -> Bools:
        if one.sign in ORDERINGS:
            if np.isnan(bound := interpret(str(one.value))[1]):
                raise invalid(f"What follows {one.column}{one.sign}", "a number", one.value)
            met = ORDERINGS[one.sign](self.numbers(one.column, gaps=True), bound)
        else:
            places, names = self.levels(one.column)
            known, chosen = [appearance(name) for name in names], np.zeros(len(names), dtype=bool)
            whole = appearance(str(one.value).strip())
            for value in [whole] if whole in known else map(appearance, one.values):
                # Longer names count in any spelling, as in `names`.
                exact = value in known and len(gist(value)) < 3
                alike = [name == value if exact else gist(name) == gist(value) for name in known]
                if not any(alike) and one.sign == "=":
                    raise unknown_name(f"row with {one.column} =", value, names)
                chosen |= alike
            met = chosen[places] == (one.sign == "=")
        if not met.any():
            raise InputError(f"No row of {self.source} is left with {one}. Check `where`.")
        return np.asarray(met)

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
        source = self.source if self.files is None else self.text(row, self.files)
        place = f"{source}, {self.grid.unit} {self.lines[row]}"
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
            if FAILED_FORMULA.fullmatch(text):
                raise InputError(
                    f"{start}: its formula failed, or has no stored value. Correct it, or open "
                    "the file in a spreadsheet program and save it again."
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
    where: Assignments | None = None,
) -> Cells:
    """Read a text file, a workbook, a file of another program, or a DataFrame.

    Whatever is left as None is worked out from the contents.

    Args:
        source: A path or a pandas DataFrame. The files of a folder or pattern are stacked.
        sheet: A sheet's name, or its position from 0.
        variable: The table in a file that holds several, or "INPUTS,TARGETS".
        encoding: The text's encoding, such as "cp1252".
        delimiter: One character, or "comma", "semicolon", "tab" or "space".
        decimal: "." or ",": which of them is the decimal mark in a number such as 1,234.
        header: Whether the first row names the columns.
        skip: How many lines stand above the table.
        na: What marks a missing cell, as a list or comma-separated.
        transpose: Swap rows and columns.
        where: Keep only these rows, as in "chain=1,2" or "age>3".
    """
    if decimal is not None and decimal.strip().lower() not in _DECIMALS:
        raise invalid("decimal", "point or comma", decimal)
    mark = None if decimal is None else _DECIMALS[decimal.strip().lower()]
    skip = whole_number("skip", skip, 0)
    if header is not None and not isinstance(header, bool):
        raise invalid("header", "True, False or None (skip= passes over lines)", header)
    wanted, files, tables = conditions("where", where), [], tables_in([source])
    for table in tables:
        grid = open_grid(
            table, sheet=sheet, variable=variable, encoding=encoding, delimiter=delimiter
        )
        layout = lay_out(grid, header, skip, transpose)
        typed = grid.pool.all_texts(layout.header)
        # Item names that came apart from a matrix do not count among its columns.
        numbers = layout.numbers - (layout.grid.indexed and not transpose)
        word = "row" if transpose else "column"
        names = tuple(name or f"{word} {n}" for name, n in zip(typed, numbers, strict=True))
        unnamed = frozenset(place for place, name in enumerate(typed) if not name)
        stem = "table" if hasattr(table, "iloc") else Path(table).stem
        files.append(Cells(stem, names, unnamed, _gap_words(na), mark, layout.grid))
    if len(files) == 1 and (hasattr(source, "iloc") or not Path(source).is_dir()):
        return files[0].meeting(wanted)
    root = Path(os.path.commonpath([table.parent for table in tables]))
    cells = stacked(files, [table.relative_to(root).as_posix() for table in tables])
    return replace(cells, name=root.absolute().name).meeting(wanted)


def stacked(files: Sequence[Cells], names: Sequence[str]) -> Cells:
    """Tables one below the other, matched by heading, with a column that has their `names`."""
    first, builder, blocks = files[0], PoolBuilder(), []
    keys = [told_apart(list(map(folded, cells.header))) for cells in files]
    headings: dict[str, str] = {}
    for cells, own in zip(files, keys, strict=True):
        if 2 * len(set(own) & set(keys[0])) <= max(len(own), len(keys[0])):
            raise InputError(
                f"{first.source} has the columns {first_few(first.header)}, and {cells.source} "
                f"has {first_few(cells.header)}, so they cannot be stacked. Name one file, or a "
                "pattern that fits only files of one kind."
            )
        headings = headings | dict(zip(own, cells.header, strict=True)) | headings
    order = {key: place for place, key in enumerate(headings)}
    for cells, own, name in zip(files, keys, names, strict=True):
        pool = cells.grid.pool
        stored = builder.of_numbers(pool.values[len(pool.texts) :])
        block = np.tile(builder.of_texts([*["NA"] * len(order), name]), (len(cells), 1))
        codes = np.concatenate([builder.of_texts(pool.texts), stored])[cells.grid.codes]
        block[:, [order[key] for key in own]] = codes
        blocks.append(block)
    pool, codes = builder.finish(np.concatenate(blocks))
    grid = replace(
        first.grid,
        source=first.source + f" and {counted(len(files) - 1, 'more file')}" * (len(files) > 1),
        pool=pool,
        codes=codes,
        lines=np.concatenate([cells.lines for cells in files]),
        notes=tuple(dict.fromkeys(note for cells in files for note in cells.notes)),
    )
    header = (*headings.values(), "file" if "file" not in order else "stacked file")
    return replace(first, header=header, grid=grid, files=len(order), aside=frozenset([len(order)]))


def _gap_words(na: str | float | Sequence[str | float] | None) -> tuple[str, ...] | None:
    if na is None:
        return None
    words = na.split(",") if isinstance(na, str) else na if isinstance(na, Sequence) else [na]
    return tuple(text for word in words if (text := str(word).strip()))
