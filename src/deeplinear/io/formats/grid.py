"""The cells of any source before their layout is known.

Each distinct cell is held and interpreted once, and the grid holds only its code. That keeps a
million rows small, and turns questions about the layout into array operations.
"""

import itertools
import json
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deeplinear.arrays import Floats, Ints
from deeplinear.errors import TooLargeError
from deeplinear.io.cells.numerals import NUMBER, WORD, interpret, number_text
from deeplinear.machine import require_memory
from deeplinear.results.writing import as_spreadsheet_text

Codes = NDArray[np.int32]

MOST_CELLS = 200_000_000
SMALLER = "Save the rows and columns that you need as a file of their own."

_INVISIBLE = "\ufeff\u200b\x1a"
_FORCED_TEXT = re.compile(r'="([^"]*)"')


@dataclass(frozen=True, eq=False)
class Pool:
    """The distinct cells. Code 0 is the blank; codes past `texts` are stored numbers."""

    texts: list[str]
    kinds: NDArray[np.uint8]
    values: Floats
    # The decimal marks that the cells show beyond doubt.
    marks: frozenset[str]

    def text(self, code: int) -> str:
        """The cell as typed."""
        if code < len(self.texts):
            return self.texts[code]
        return number_text(float(self.values[code]))

    def all_texts(self, codes: Codes) -> list[str]:
        """The text of each of a vector of codes."""
        return list(map(self.text, codes.tolist()))


@dataclass(frozen=True, eq=False)
class Grid:
    """Every row of a source, titles and blank rows included."""

    source: str
    pool: Pool
    codes: Codes
    lines: Ints
    # What `lines` counts, for messages.
    unit: str = "row"
    # Only for text files: how many cells each line had, and what parted them.
    lengths: Ints | None = None
    delimiter: str | None = None
    # Set by sources that know their layout: a header, and item names in the first column.
    header: bool | None = None
    indexed: bool = False
    inputs: tuple[int, ...] = ()
    # Whether a blank was stored as missing, and so cannot mean absent.
    typed: bool = False
    # Whether the file declares its numbers to be distances.
    distances: bool = False
    notes: tuple[str, ...] = ()


@dataclass
class PoolBuilder:
    """Gives out codes. A stored number's code is negative until `finish`."""

    known: defaultdict[str, int] = field(
        default_factory=lambda: defaultdict(itertools.count(1).__next__, {"": 0})
    )
    _numbers: list[Floats] = field(default_factory=list)
    _number_count: int = 0

    def of_texts(self, texts: Iterable[str]) -> Codes:
        """Codes for cells of text."""
        return np.fromiter(map(self.known.__getitem__, texts), dtype=np.int32)

    def of_numbers(self, numbers: Any) -> Codes:
        """Codes for an array of stored numbers, in its shape. NaN is a blank."""
        values = np.asarray(numbers, dtype=np.float64)
        distinct, places = np.unique(values.ravel(), return_inverse=True)
        codes = -1 - self._number_count - np.arange(len(distinct), dtype=np.int32)
        codes[np.isnan(distinct)] = 0
        self._numbers.append(distinct)
        self._number_count += len(distinct)
        return np.asarray(codes[places].reshape(values.shape), dtype=np.int32)

    def finish(self, codes: Codes) -> tuple[Pool, Codes]:
        """The pool, and `codes` as indices into it."""
        cleaned = PoolBuilder()
        renumbered = cleaned.of_texts(map(_clean, self.known))
        texts = list(cleaned.known)
        kinds, values, marks = bytearray(), array("d"), set()
        for kind, value, mark in map(interpret, texts):
            kinds.append(kind)
            values.append(value)
            if mark and kind == NUMBER:
                marks.add(mark)
        stored = np.concatenate([np.empty(0), *self._numbers])
        pool = Pool(
            texts,
            np.concatenate([kinds, np.where(np.isfinite(stored), NUMBER, WORD)]).astype(np.uint8),
            np.concatenate([values, stored]),
            frozenset(marks),
        )
        # Negative codes index from the end, so the stored numbers go there in reverse.
        behind = len(texts) + np.arange(len(stored), dtype=np.int32)[::-1]
        return pool, np.concatenate([renumbered, behind])[codes]


def _clean(text: str) -> str:
    text = text.strip().strip(_INVISIBLE).strip()
    if text[:1] == "'" and as_spreadsheet_text(text[1:]) == text:
        return text[1:]
    if text[:1] == "=" and (forced := _FORCED_TEXT.fullmatch(text)):
        return forced[1]
    if text[:2] == '{"':
        # jsPsych saves a survey's answers as an object, even if there is one question.
        with suppress(ValueError, RecursionError):
            (answer,) = json.loads(text).values()
            return "" if answer is None else str(answer).strip()
    return text


def require_room(source: str, rows: int, columns: int, bytes_per_cell: float) -> None:
    """Refuse a grid that is past the limit, or would not fit in the free memory."""
    if rows * columns > MOST_CELLS:
        raise TooLargeError(
            f"{source} has about {rows:,} rows and {columns:,} columns, and the limit is "
            f"{MOST_CELLS:,} cells. {SMALLER}"
        )
    require_memory(rows * columns * bytes_per_cell / 8, f"Reading {source}", SMALLER)
