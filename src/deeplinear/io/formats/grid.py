"""The cells of any source before their layout is known, and what each cell stands for.

Each distinct cell is held and interpreted once, and the grid holds only its code. That keeps a
million rows small, and turns questions about the layout into array operations.
"""

import datetime
import itertools
import json
import math
import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deeplinear.arrays import Floats, Ints
from deeplinear.errors import TooLargeError
from deeplinear.machine import require_memory
from deeplinear.results.writing import as_spreadsheet_text

Codes = NDArray[np.int32]
MOST_CELLS = 200_000_000
SMALLER = "Save the rows and columns that you need as a file of their own."
#: What a spreadsheet shows for a formula that failed.
FAILED_FORMULA = re.compile(r"#(N/A|NAME\?|[A-Z]+(/0)?!)|Err:\d{3}")

# Kinds of cell. A DOUBTFUL one, such as 1,234, depends on which sign is the decimal mark.
BLANK, GAP, NUMBER, DOUBTFUL, FLAG, MARK, WORD = range(7)

_GAPS = {"na", "n/a", "n.a.", "nan", "<na>", "null", "none", "#n/a", "\\n", "?", ".", "--"}
#: A lone dash is a no among yeses, and a gap among numbers.
DASHES = {"-", "–", "—", "−"}
_YES = {"true", "yes", "y", "t", "+", "wahr", "ja", "vrai", "oui", "waar", "verdadero", "sí"}
_NO = {"false", "no", "n", "f", "falsch", "nein", "faux", "non", "onwaar", "nee", "falso"}
_MARKS = {"x", "×", "✓", "✔", "√"}
_WORDS = {
    "": (BLANK, math.nan),
    **dict.fromkeys(_GAPS | DASHES, (GAP, math.nan)),
    **dict.fromkeys(_YES, (FLAG, 1.0)),
    **dict.fromkeys(_NO, (FLAG, 0.0)),
    **dict.fromkeys(_MARKS, (MARK, 1.0)),
}
# Columns are summed to find totals and means, which must not overflow.
_LARGEST = 1e290
_NUMBER_STARTS = frozenset("0123456789+-−–.,")
_FULL_WIDTH_STARTS = frozenset("０１２３４５６７８９＋－")
_INVISIBLE = "\ufeff\u200b\x1a"
_FORCED_TEXT = re.compile(r'="([^"]*)"')
_SPACED = re.compile(r"[+-]?[1-9]\d{0,2}([ '’\u00a0\u202f\u2009]\d{3})+([.,]\d+)?")
_DOUBTFUL = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_WITH_COMMA = re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(\.\d{3})+),\d+([eE][+-]?\d+)?")
_POINT_GROUPS = re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3}){2,}")
_COMMA_GROUPS = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")


def interpret(text: str) -> tuple[int, float, str]:
    """The kind of `text`, its value (NaN if it has none), and the decimal mark that it shows.

    A doubtful number is given the value it has if its one sign is the decimal mark.
    """
    if (known := _WORDS.get(text.lower())) is not None:
        return (*known, "")
    if text[0] in _FULL_WIDTH_STARTS:
        return interpret(unicodedata.normalize("NFKC", text))
    if text[0] not in _NUMBER_STARTS or "_" in text:
        return WORD, math.nan, ""
    if text[-4:-3] in (".", ",") and _DOUBTFUL.fullmatch(text):
        return DOUBTFUL, float(text.replace(",", ".")), text[-4]
    try:
        value = float(text)
    except ValueError:
        return _interpret_formatted(text)
    if not abs(value) < _LARGEST:
        return WORD, math.nan, ""
    return NUMBER, value, "." if "." in text else ""


def _interpret_formatted(text: str) -> tuple[int, float, str]:
    if text[0] in "−–":
        return interpret("-" + text[1:])
    if text.endswith("%") and not text.endswith("%%"):
        kind, value, mark = interpret(text[:-1].rstrip())
        return (kind, value / 100, mark) if kind in (NUMBER, DOUBTFUL) else (WORD, math.nan, "")
    if _SPACED.fullmatch(text):
        return interpret(re.sub(r"[^\d.,+-]", "", text))
    if _WITH_COMMA.fullmatch(text) or _POINT_GROUPS.fullmatch(text):
        value, mark = float(text.replace(".", "").replace(",", ".")), ","
    elif _COMMA_GROUPS.fullmatch(text):
        value, mark = float(text.replace(",", "")), "."
    else:
        value, mark = math.nan, ""
    return (NUMBER, value, mark) if abs(value) < _LARGEST else (WORD, math.nan, "")


def number_text(value: float) -> str:
    """A stored number as a person would type it: 7, not 7.0."""
    return str(int(value)) if value.is_integer() and abs(value) < 1e17 else repr(value)


@dataclass(frozen=True, eq=False)
class Pool:
    """The distinct cells. Code 0 is the blank; codes past `texts` are stored numbers."""

    texts: list[str]
    kinds: NDArray[np.uint8]
    values: Floats
    # The decimal marks that the cells show beyond doubt.
    marks: frozenset[str] = frozenset()

    def text(self, code: int) -> str:
        """The cell as typed."""
        if code < len(self.texts):
            return self.texts[code]
        return number_text(float(self.values[code]))

    def all_texts(self, codes: Codes) -> list[str]:
        """The text of each of a vector of codes."""
        return list(map(self.text, codes.tolist()))


#: Some cells, as codes into a pool.
Coded = tuple[Pool, Codes]


@dataclass(frozen=True, eq=False)
class Grid:
    """Every row of a source, titles and blank rows included.

    Attributes:
        source: The file's name, for messages.
        lines: Each row's line in the file, or row in the sheet, from 1.
        unit: What `lines` counts, for messages.
        lengths: In a text file, how many cells each line had, as parted by `delimiter`.
        typed: Whether the source stores types and a header, as a DataFrame does.
        indexed: Whether it stores the items' names too. They are then the first column.
        inputs: The columns that it stores as inputs.
        declares_gaps: Whether a blank was stored as missing, and so cannot mean absent.
        distances: Whether it declares its numbers to be distances.
        notes: What was guessed or left out in reading.
    """

    source: str
    pool: Pool
    codes: Codes
    lines: Ints
    unit: str = "row"
    lengths: Ints | None = None
    delimiter: str | None = None
    typed: bool = False
    indexed: bool = False
    inputs: tuple[int, ...] = ()
    declares_gaps: bool = False
    distances: bool = False
    notes: tuple[str, ...] = ()


def numbering() -> defaultdict[str, int]:
    """A dictionary that gives each new text the next code."""
    return defaultdict(itertools.count(1).__next__, {"": 0})


def of_texts(cells: Iterable[str], labels: bool = False) -> Coded:
    """Cells of text. If they are declared to be `labels`, none of them is a number or a gap."""
    known = numbering()
    codes = np.fromiter(map(known.__getitem__, map(_clean, cells)), dtype=np.int32)
    kinds, values, marks = array("B"), array("d"), set()
    for text in known:
        kind, value, mark = (WORD, math.nan, "") if labels and text else interpret(text)
        kinds.append(kind)
        values.append(value)
        if mark and kind == NUMBER:
            marks.add(mark)
    return Pool(list(known), np.array(kinds), np.array(values), frozenset(marks)), codes


def of_numbers(numbers: Any) -> Coded:
    """An array of stored numbers, in its shape. NaN is a blank."""
    distinct, places = np.unique(np.asarray(numbers, dtype=np.float64), return_inverse=True)
    codes = np.where(np.isnan(distinct), 0, np.arange(1, len(distinct) + 1)).astype(np.int32)
    kinds = np.append(BLANK, np.where(np.isfinite(distinct), NUMBER, WORD)).astype(np.uint8)
    return Pool([""], kinds, np.append(np.nan, distinct)), codes[places].reshape(np.shape(numbers))


def of_values(cells: Sequence[Any]) -> Coded:
    """A mixture of text, numbers, truth values and dates."""
    stored = np.array(list(map(_is_number, cells)), dtype=bool)
    numbers, others = (list(itertools.compress(cells, own.tolist())) for own in (stored, ~stored))
    pool, parts = pooled([of_numbers(numbers), of_texts(map(as_text, others))])
    codes = np.empty(len(cells), dtype=np.int32)
    codes[stored], codes[~stored] = parts
    return pool, codes


def pooled(parts: Sequence[Coded]) -> tuple[Pool, list[Codes]]:
    """One pool for several, and each part's codes in it. No cell is interpreted again."""
    pools = [pool for pool, _ in parts]
    is_number = np.concatenate([np.arange(len(pool.kinds)) >= len(pool.texts) for pool in pools])
    order = np.argsort(is_number, kind="stable")
    kinds = np.concatenate([pool.kinds for pool in pools])
    places = np.where(kinds == BLANK, 0, np.argsort(order, kind="stable")).astype(np.int32)
    whole = Pool(
        [text for pool in pools for text in pool.texts],
        kinds[order],
        np.concatenate([pool.values for pool in pools])[order],
        frozenset(mark for pool in pools for mark in pool.marks),
    )
    starts = itertools.accumulate((len(pool.kinds) for pool in pools), initial=0)
    return whole, [places[start:][codes] for start, (_, codes) in zip(starts, parts, strict=False)]


def _is_number(cell: Any) -> bool:
    # An integer that no float holds is an id, and keeps its digits.
    if isinstance(cell, int | np.integer):
        return not isinstance(cell, bool) and abs(int(cell)) <= 2**53
    return isinstance(cell, float | np.floating | Decimal)


def as_text(cell: Any) -> str:
    """A stored value as a spreadsheet shows it."""
    if isinstance(cell, bool | np.bool_):
        return "TRUE" if cell else "FALSE"
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return cell.date().isoformat()
    return number_text(float(cell)) if isinstance(cell, float) else str(cell)


def appearance(name: str) -> str:
    """The same text for names that look the same, such as é in its two forms."""
    return unicodedata.normalize("NFC", name).replace("\u00a0", " ")


def _clean(text: str) -> str:
    text = appearance(text).strip().strip(_INVISIBLE).strip()
    if text[:1] == "'" and as_spreadsheet_text(text[1:]) == text:
        return text[1:]
    if text[:1] == "=" and (forced := _FORCED_TEXT.fullmatch(text)):
        return forced[1]
    if text[:2] == '{"':
        # jsPsych saves a survey's answers as an object, even if there is one question.
        with suppress(ValueError, RecursionError):
            (answer,) = json.loads(text).values()
            return "" if answer is None else appearance(str(answer)).strip()
    return text


def require_room(source: str, rows: int, columns: int, bytes_per_cell: float) -> None:
    """Refuse a grid that is past the limit, or would not fit in the free memory."""
    if rows * columns > MOST_CELLS:
        raise TooLargeError(
            f"{source} has about {rows:,} rows and {columns:,} columns, and the limit is "
            f"{MOST_CELLS:,} cells. {SMALLER}"
        )
    require_memory(rows * columns * bytes_per_cell / 8, f"Reading {source}", SMALLER)
