"""Read CSV and its relatives into a grid."""

import csv
import io
import re
from array import array
from dataclasses import replace
from typing import Any

import numpy as np

from deeplinear.errors import InputError, invalid
from deeplinear.io.formats.files import decode
from deeplinear.io.formats.grid import Grid, numbering, of_texts, require_room

#: As a delimiter, any run of spaces and tabs.
SPACES = " "

_DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": SPACES}
# Detection takes two seconds a megabyte.
_DETECTION_SAMPLE = 16_000
_SAMPLE = 1_000_000
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t ]*(?=[\r\n])', re.IGNORECASE)
_OTHER_FORMAT = re.compile(
    r'\s*(<(!doctype|html|\?xml|table)|[\[{]\s*["{\[]|%PDF|version https)', re.I
)
# NumPy's savetxt writes its header as a comment, just above the numbers.
_COMMENTED_HEADER = re.compile(r"((?:#.*\n)*)# (?=.*\n *[-+.\d])")
_MOST_ARROW_COLUMNS, _FIRST_ROW = 200, 50_000
_BYTES_PER_CELL, _BYTES_PER_DISTINCT_CELL = 16, 250


def read_delimited(raw: bytes, source: str, encoding: str | None, delimiter: str | None) -> Grid:
    """The grid of a text file's bytes."""
    text, notes = decode(raw, source, encoding)
    if _OTHER_FORMAT.match(text) and delimiter is None:
        raise InputError(
            f"{source} starts with {text.lstrip()[:20]!r}, like a web page or document and not "
            "a table. Save the table as CSV or xlsx; if this is one, give `delimiter`."
        )
    if hint := _EXCEL_HINT.match(text):
        text, delimiter = text[hint.end() :], delimiter or hint[1]
    if delimiter is None:
        from clevercsv import Detector

        dialect = Detector().detect(text[:_DETECTION_SAMPLE], delimiters=_DELIMITERS.values())
        # A single column has no delimiter.
        delimiter = dialect.delimiter if dialect and dialect.delimiter else ","
    sign = _DELIMITERS.get(delimiter.strip().lower().removesuffix("s"), delimiter)
    sign = sign.replace("\\t", "\t")
    if len(sign) != 1 or sign in '"\r\n':
        raise invalid("delimiter", "one character, or comma, semicolon, tab or space", delimiter)
    if sign == SPACES and (mark := _COMMENTED_HEADER.match(text)):
        text = mark[1] + text[mark.end() :]
    _require_room_for(text, sign, source)
    content = text.encode(errors="replace")
    del text
    grid = _read_even_rows(content, sign, source) if len(content) > _SAMPLE else None
    return replace(grid or _read_rows(content, sign, source), notes=tuple(notes))


def _require_room_for(text: str, delimiter: str, source: str) -> None:
    if len(text) <= _SAMPLE:
        return
    middle = text[len(text) // 2 :][:_SAMPLE]
    cells = (
        middle.split() if delimiter == SPACES else re.split(f"[\r\n{re.escape(delimiter)}]", middle)
    )
    rows = max(text.count("\n"), text.count("\r"), 1)
    columns = max(round(len(cells) * len(text) / len(middle) / rows), 1)
    distinct = len(set(cells)) / max(len(cells), 1)
    require_room(source, rows, columns, _BYTES_PER_CELL + _BYTES_PER_DISTINCT_CELL * distinct)


def _read_even_rows(content: bytes, delimiter: str, source: str) -> Grid | None:
    """The grid of `_read_rows`, several times faster; None unless each line is one full row."""
    # Arrow does not skip spaces before an opening quote, nor take a run of them as one.
    if delimiter == SPACES or not delimiter.isascii() or b' "' in content:
        return None
    import pyarrow as pa
    from pyarrow import csv as arrow_csv

    width = len(next(_rows(content[:_FIRST_ROW].decode(errors="ignore").encode(), delimiter)))
    if not 1 < width <= _MOST_ARROW_COLUMNS:
        return None
    names = list(map(str, range(width)))
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(content),
            arrow_csv.ReadOptions(column_names=names),
            arrow_csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowException:
        return None
    breaks = content.count(b"\n") + content.count(b"\r") - content.count(b"\r\n")
    if len(table) != breaks + (content[-1] not in b"\r\n"):
        return None
    known, codes = numbering(), np.empty((len(table), width), dtype=np.int32)
    for place, column in enumerate(table.columns):
        coded = column.combine_chunks().dictionary_encode()
        distinct = np.fromiter(map(known.__getitem__, coded.dictionary.to_pylist()), np.int32)
        codes[:, place] = distinct[coded.indices.to_numpy()]
    pool, cleaned = of_texts(known)
    lines, lengths = np.arange(1, len(codes) + 1), np.full(len(codes), width)
    return Grid(source, pool, cleaned[codes], lines, "line", lengths, delimiter)


def _rows(content: bytes, delimiter: str) -> Any:
    # StringIO would take four bytes for each character.
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
    tidied = map(_with_plain_spaces, lines) if delimiter == SPACES else lines
    return csv.reader(tidied, delimiter=delimiter, skipinitialspace=True)


def _with_plain_spaces(line: str) -> str:
    line = line.replace("\t", " ").strip()
    # Files of word vectors quote nothing, and the quotation mark is one of their words.
    if line.startswith('"') and line.count('"') == 1:
        word, _, rest = line.partition(" ")
        line = f'"""{word[1:]}" {rest}'
    return line + "\n"


def _read_rows(content: bytes, delimiter: str, source: str) -> Grid:
    known, flat, counts, ends = numbering(), array("i"), array("q"), array("q", [0])
    reader = _rows(content, delimiter)
    try:
        for row in reader:
            flat.extend(map(known.__getitem__, row))
            counts.append(len(row))
            ends.append(reader.line_num)
    except csv.Error:
        raise _open_quote(source, ends[-1] + 1) from None
    lengths, last_lines = np.array(counts), np.array(ends)
    width = int(lengths.max(initial=0))
    require_room(source, len(lengths), width, _BYTES_PER_CELL)
    codes = np.zeros((len(lengths), width), dtype=np.int32)
    pool, cleaned = of_texts(known)
    codes[np.arange(width) < lengths[:, None]] = cleaned[np.asarray(flat)]
    lines = last_lines[:-1] + 1
    # A quoted cell may hold a line break, but one that holds whole rows has lost its quote.
    for row in np.flatnonzero(np.diff(last_lines) > 1):
        for cell in pool.all_texts(codes[row]):
            later = cell.splitlines()[1:]
            if any(part.count(delimiter) >= max(width - 1, 1) for part in later):
                raise _open_quote(source, int(lines[row]))
    return Grid(source, pool, codes, lines, "line", lengths, delimiter)


def _open_quote(source: str, line: int) -> InputError:
    return InputError(
        f'{source}, line {line}, has a quotation mark (") that is not closed, or a cell that is '
        "far too long. Close or remove the mark."
    )
