"""Read a sheet of an Excel or OpenDocument workbook into a grid."""

import datetime
import io
import itertools
import re
import zipfile
from contextlib import suppress
from typing import Any

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from deeplinear.core.matching import folded
from deeplinear.errors import InputError, TooLargeError, unknown_name
from deeplinear.io.formats.grid import MOST_CELLS, Codes, Grid, PoolBuilder, require_room

_BYTES_PER_CELL = 100
_EXTENT = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')


def read_spreadsheet(raw: bytes, source: str, sheet: str | int | None) -> Grid:
    """The grid of the named sheet, or else of the first that holds a table."""
    _refuse_vast_sheets(raw, source)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        page, notes = _choose(book, source, sheet)
        top, left = page.start or (0, 0)
        require_room(source, top + page.height, left + page.width, _BYTES_PER_CELL)
        rows = page.to_python(skip_empty_area=False)
        merged = page.merged_cell_ranges or []
    except CalamineError as error:
        raise InputError(
            f"{source} cannot be opened as a spreadsheet ({error}). If it is damaged or has a "
            "password, save it again as xlsx or CSV; if it is an archive, unpack it."
        ) from None
    builder = PoolBuilder()
    codes = stored_cells(builder, list(itertools.chain.from_iterable(rows)))
    pool, codes = builder.finish(codes.reshape(len(rows), len(rows[0]) if rows else 0))
    # A cell merged downwards labels each of its rows, but is stored only in the first.
    for (first, column), (last, last_column) in merged:
        if column == last_column and first < len(codes) and column < codes.shape[1]:
            codes[first : last + 1, column] = codes[first, column]
    return Grid(source, pool, codes, np.arange(1, len(codes) + 1), notes=notes)


def _refuse_vast_sheets(raw: bytes, source: str) -> None:
    """Calamine allocates a sheet's whole extent, and ends the process if it cannot."""
    starts = []
    # Whatever is wrong with an archive, calamine reports it better.
    with suppress(Exception), zipfile.ZipFile(io.BytesIO(raw)) as archive:
        sheets = [name for name in archive.namelist() if name.startswith("xl/worksheets/")]
        starts = [archive.open(name).read(4000) for name in sheets]
    for extent in filter(None, map(_EXTENT.search, starts)):
        width = sum(26**place * (letter - 64) for place, letter in enumerate(extent[1][::-1]))
        if width * int(extent[2]) > MOST_CELLS:
            raise TooLargeError(
                f"A sheet of {source} reaches to cell {(extent[1] + extent[2]).decode()}, and the "
                f"limit is {MOST_CELLS:,} cells. Delete any stray cells, or save the table as CSV."
            )


def stored_cells(builder: PoolBuilder, cells: list[Any]) -> Codes:
    """Codes for a mixture of text, numbers, truth values and dates."""
    stored = np.array([type(cell) is float for cell in cells], dtype=bool)
    codes = np.empty(len(cells), dtype=np.int32)
    codes[stored] = builder.of_numbers(list(itertools.compress(cells, stored.tolist())))
    codes[~stored] = builder.of_texts(map(_text, itertools.compress(cells, (~stored).tolist())))
    return codes


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        return str(cell)
    if isinstance(cell, bool | np.bool_):
        return "TRUE" if cell else "FALSE"
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return cell.date().isoformat()
    return str(cell)


def _choose(book: Any, source: str, sheet: str | int | None) -> tuple[Any, tuple[str, ...]]:
    sheets = [entry for entry in book.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet]
    names = [entry.name for entry in sheets]
    if sheet is not None:
        return book.get_sheet_by_name(_named(names, sheet)), ()
    names = [entry.name for entry in sheets if entry.visible == SheetVisibleEnum.Visible] or names
    if not names:
        raise InputError(f"{source} has no sheet of cells. Check that it is the right file.")
    pages = (book.get_sheet_by_name(name) for name in sorted(names, key=_is_commentary))
    first = next(pages)
    tables = (page for page in itertools.chain([first], pages) if min(page.height, page.width) > 1)
    page = next(tables, first)
    others = ", ".join(repr(name) for name in names if name != page.name)
    note = f"Read the sheet {page.name!r} of {source}. `sheet` takes another: {others}."
    return page, (note,) if others else ()


def _is_commentary(name: str) -> bool:
    words = ("readme", "read me", "note", "about", "info", "cover", "legend", "codebook", "meta")
    return folded(name).startswith((*words, "instruction", "description", "contents"))


def _named(names: list[str], sheet: str | int) -> str:
    if isinstance(sheet, str):
        for name in names:
            if folded(name) == folded(sheet):
                return name
    number = sheet if isinstance(sheet, int) else int(sheet) - 1 if sheet.isdecimal() else -1
    if 0 <= number < len(names):
        return names[number]
    raise InputError(f"{unknown_name('sheet', sheet, names)} Choose one with `sheet`.")
