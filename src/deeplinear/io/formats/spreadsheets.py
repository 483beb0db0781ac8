"""Read a sheet of an Excel or OpenDocument workbook into a grid."""

import io
import itertools
import math
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from xml.etree import ElementTree

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from deeplinear.core.labels import folded
from deeplinear.errors import InputError, TooLargeError, unknown_name
from deeplinear.io.formats.grid import FAILED_FORMULA, MOST_CELLS, Grid, of_values, require_room

_BYTES_PER_CELL = 100
_COMMENTARY = re.compile(
    r"read ?me|note|about|info|cover|legend|codebook|meta|instruction|description|contents", re.I
)
_EXTENT = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>(?!</c>)')
_ERROR_CELL = re.compile(
    rb'<c(?=[^>]* t="e")[^>]* r="([A-Z]+)(\d+)"[^>]*>(?:<f[^>]*/>|<f[^<]*</f>)?<v>([^<]+)</v>'
)
# A formula whose result was empty text is stored as the type "str".
_UNCALCULATED = re.compile(
    rb'<c(?![^>]* t="str")[^>]* r="([A-Z]+)(\d+)"[^>]*>(?:<f[^>]*/>|<f[^<]*</f>)'
    rb"(?:<v ?/>|<v></v>)?</c>"
)


def read_spreadsheet(raw: bytes, source: str, sheet: str | int | None) -> Grid:
    """The grid of the named sheet, or else of the first that holds a table."""
    sheets = _sheets_as_xml(raw)
    for xml in sheets.values():
        _refuse_vast_sheet(xml, source)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        page, notes = _choose_sheet(book, source, sheet)
        top, left = page.start or (0, 0)
        require_room(source, top + page.height, left + page.width, _BYTES_PER_CELL)
        rows = page.to_python(skip_empty_area=False)
        merged = page.merged_cell_ranges or []
    except CalamineError as error:
        raise InputError(
            f"{source} cannot be opened as a spreadsheet ({error}). If it is damaged or has a "
            "password, save it again as xlsx or CSV; if it is an archive, unpack it."
        ) from None
    # Calamine gives #REF! and its like as blanks, which may count as 0.
    failed = list(_failed_cells(raw, page.name, sheets.get(page.name)))
    height = max([len(rows), *(row + 1 for row, _, _ in failed)])
    width = max([0, *map(len, rows[:1]), *(column + 1 for _, column, _ in failed)])
    require_room(source, height, width, _BYTES_PER_CELL)
    values = np.full((height, width), "", dtype=object)
    values[: len(rows), : len(rows[0]) if rows else 0] = rows
    for row, column, text in failed:
        values[row, column] = text
    pool, codes = of_values(values.ravel().tolist())
    codes = codes.reshape(height, width)
    # A cell merged downwards labels each of its rows, but is stored only in the first.
    for (first, column), (last, last_column) in merged:
        if column == last_column and first < height and column < width:
            codes[first : last + 1, column] = codes[first, column]
    return Grid(source, pool, codes, np.arange(1, len(codes) + 1), notes=notes)


def _sheets_as_xml(raw: bytes) -> dict[str, bytes]:
    """Each sheet of an xlsx workbook by its name; nothing for another format."""
    # Whatever is wrong with an archive, calamine reports it better.
    with suppress(Exception), zipfile.ZipFile(io.BytesIO(raw)) as archive:
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        files = {link.get("Id"): link.get("Target", "").removeprefix("/xl/") for link in links}
        sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        return {
            sheet.get("name", ""): archive.read(f"xl/{files[link]}")
            for sheet in sheets
            for key, link in sheet.items()
            if key.endswith("}id")
        }
    return {}


def _place(letters: bytes, digits: bytes) -> tuple[int, int]:
    """The row and column of a cell such as B3, from 1."""
    return int(digits), sum(26**power * (sign - 64) for power, sign in enumerate(letters[::-1]))


def _refuse_vast_sheet(xml: bytes, source: str) -> None:
    """Calamine allocates all up to the farthest value, and ends the process if it cannot."""
    declared = _EXTENT.search(xml[:4000])
    if not declared or math.prod(_place(*declared.groups())) <= MOST_CELLS:
        return
    # The declared extent also counts cells that are only formatted.
    filled = [cell.groups() for cell in _FILLED_CELL.finditer(xml)] or [(b"A", b"1")]
    letters = max((cell[0] for cell in filled), key=lambda name: (len(name), name))
    digits = max((cell[1] for cell in filled), key=int)
    if math.prod(_place(letters, digits)) > MOST_CELLS:
        raise TooLargeError(
            f"A sheet of {source} reaches to cell {(letters + digits).decode()}, and the limit "
            f"is {MOST_CELLS:,} cells. Delete any stray cells, or save the table as CSV."
        )


def _failed_cells(raw: bytes, sheet: str, xml: bytes | None) -> Iterator[tuple[int, int, str]]:
    """The row, column and text of each formula that failed, or that has no stored value."""
    if xml is not None:
        found = _ERROR_CELL.findall(xml) if b't="e"' in xml else []
        if b"<f" in xml:
            found += [(*cell, b"#UNCALCULATED!") for cell in _UNCALCULATED.findall(xml)]
        for letters, digits, text in found:
            row, column = _place(letters, digits)
            yield row - 1, column - 1, text.decode(errors="replace")
    elif not zipfile.is_zipfile(io.BytesIO(raw)):
        import xlrd

        page = xlrd.open_workbook(file_contents=raw, logfile=io.StringIO()).sheet_by_name(sheet)
        for row in range(page.nrows):
            failed = np.equal(page.row_types(row), xlrd.XL_CELL_ERROR)
            for column in np.flatnonzero(failed).tolist():
                yield row, column, xlrd.error_text_from_code[page.cell_value(row, column)]
    elif "content.xml" in (archive := zipfile.ZipFile(io.BytesIO(raw))).namelist():
        yield from _failed_cells_of_ods(archive.read("content.xml"), sheet)


def _failed_cells_of_ods(xml: bytes, sheet: str) -> Iterator[tuple[int, int, str]]:
    def value(element: Any, name: str, default: str) -> str:
        return str(next((v for key, v in element.items() if key.endswith(f"}}{name}")), default))

    tables = ElementTree.fromstring(xml).iterfind(".//{*}table") if b":formula=" in xml else ()
    for table in (one for one in tables if value(one, "name", "") == sheet):
        row = 0
        for line in table.iterfind(".//{*}table-row"):
            column = 0
            for cell in line:
                text = "".join(cell.itertext()).strip()
                if value(cell, "formula", "") and FAILED_FORMULA.fullmatch(text):
                    yield row, column, text
                column += int(value(cell, "number-columns-repeated", "1"))
            row += int(value(line, "number-rows-repeated", "1"))


def _choose_sheet(book: Any, source: str, sheet: str | int | None) -> tuple[Any, tuple[str, ...]]:
    sheets = [entry for entry in book.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet]
    names = [entry.name for entry in sheets]
    if sheet is not None:
        # A number that is typed counts from 1, and a position in Python from 0.
        known = {str(n + isinstance(sheet, str)): name for n, name in enumerate(names)}
        known |= {folded(name): name for name in names if isinstance(sheet, str)}
        if (chosen := known.get(folded(str(sheet)))) is None:
            raise InputError(f"{unknown_name('sheet', sheet, names)} Choose one with `sheet`.")
        return book.get_sheet_by_name(chosen), ()
    names = [entry.name for entry in sheets if entry.visible == SheetVisibleEnum.Visible] or names
    if not names:
        raise InputError(f"{source} has no sheet of cells. Check that it is the right file.")
    pages = map(book.get_sheet_by_name, sorted(names, key=lambda n: bool(_COMMENTARY.match(n))))
    first = next(pages)
    tables = (page for page in itertools.chain([first], pages) if min(page.height, page.width) > 1)
    page = next(tables, first)
    others = " or ".join(repr(name) for name in names if name != page.name)
    note = f"Read the sheet {page.name!r} of {source}. To read {others} instead, give `sheet`."
    return page, (note,) if others else ()
