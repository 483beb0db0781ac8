"""Work out what parts the cells of a text file."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from deeplinear.errors import invalid
from deeplinear.io.cells.numerals import WORD, interpret

SPACES = " "

_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": SPACES, "pipe": "|"}
# Commas and spaces also occur inside cells, so they need a little more evidence.
_HANDICAPS = {"\t": 0.0, ";": 0.01, "|": 0.02, ",": 0.03, SPACES: 0.15}
_OTHER_DELIMITER = re.compile(r"[;\t|]|,(?! \w)")
_SAMPLE_LINES, _SAMPLE_CELLS = 100, 40


def named_delimiter(given: str) -> str:
    """The character that a user's `--delimiter` stands for."""
    delimiter = _NAMES.get(given.strip().lower().removesuffix("s"), given)
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise invalid("delimiter", "one character, or comma, semicolon, tab or space", given)
    return delimiter


def split_lines(lines: Iterable[str], delimiter: str) -> Any:
    """A `csv.reader`, for which a run of spaces and tabs is one space."""
    if delimiter == SPACES:
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def sniff_delimiter(start: str) -> str:
    """The delimiter that cuts the start of a file into the most even rows of the cleanest cells.

    `csv.Sniffer` is misled by titles, decimal commas and names with spaces.
    """
    filled = filter(str.strip, io.StringIO(start, newline=""))
    lines = list(itertools.islice(filled, _SAMPLE_LINES))
    lines = [line for line in lines if not line.startswith("#")] or lines
    scores = {sign: _score(lines, sign) - handicap for sign, handicap in _HANDICAPS.items()}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] > 0 else ","


def _score(lines: list[str], delimiter: str) -> float:
    try:
        rows = list(split_lines(lines, delimiter))
    except csv.Error:
        # A quote that is never closed is reported by the reader, with its line.
        rows = [line.split(delimiter) for line in lines]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0.0
    if delimiter in "\t;|" and widths.total() > 1:
        # These signs are rare in prose, so lines above their first use are titles.
        rows = list(itertools.dropwhile(lambda row: len(row) < 2, rows))
    even = max(widths.values()) / len(rows)
    if delimiter == SPACES and even < 0.5:
        return 0.0
    cells = [cell.strip() for row in rows for cell in row[:_SAMPLE_CELLS]]
    words = [cell for cell in cells if interpret(cell)[0] == WORD]
    unclean = sum(1 for word in words if _OTHER_DELIMITER.search(word))
    return 2 + even - (unclean + 0.5 * len(words)) / len(cells)
