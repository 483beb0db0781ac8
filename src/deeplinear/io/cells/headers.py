"""Find where a table starts, and whether its first row names the columns."""

import re

import numpy as np

from deeplinear.arrays import Bools, Floats, Ints
from deeplinear.core.labels import folded
from deeplinear.errors import InputError
from deeplinear.io.cells.numerals import DOUBTFUL, FLAG, GAP, MARK, NUMBER, WORD
from deeplinear.io.formats.grid import Codes, Grid, Pool

PADDED_NUMBER = re.compile(r"0\d+")

_SAMPLE, _MOST_TITLES = 500, 100
_ITEM_HEADING = re.compile(
    r"(item|name|concept|exemplar|word|object|stimulus|stimuli|label|id|index|code|row ?name)s?"
    r"|.*[ ._](id|name)|(item|row)[ ._]?(id|no\.?|nr\.?|number)|#|no\.|nr\.?|unnamed: \d+|\.\.\.1"
)


def heads_items(name: str) -> bool:
    """Whether `name` is a usual heading for the items' names or numbers."""
    return bool(_ITEM_HEADING.fullmatch(folded(name)))


def is_comment(first_cell: str) -> bool:
    """Whether a line starts as a comment does. An item may be called #1."""
    return first_cell[:2] in ("#", "# ")


def count_titles(grid: Grid, rows: Ints) -> int:
    """How many of the filled `rows` stand above the table."""
    codes = grid.codes[rows[:_SAMPLE]]
    filled = np.count_nonzero(codes, axis=1)
    lengths = None if grid.lengths is None else grid.lengths[rows[:_SAMPLE]]
    width = int(filled.max())
    usual = None if lengths is None else int(np.median(lengths[len(lengths) // 2 :]))
    if usual is not None and usual > 1:
        width = min(width, usual)
    for row in range(min(len(codes) - 1, _MOST_TITLES)):
        words = _words_over_values(grid.pool, codes[row], codes[row + 1 :])
        next_words = _words_over_values(grid.pool, codes[row + 1], codes[row + 2 :])
        apart = rows[row + 1] > rows[row] + 1
        odd = lengths is not None and lengths[row] != usual
        comment = is_comment(grid.pool.text(codes[row, 0]))
        if next_words.any() and next_words.all() and filled[row + 1] >= width - 1:
            # The next row would do as the header, so this one goes if it is any less fit.
            if apart or odd or comment or filled[row] < filled[row + 1]:
                continue
            return row
        # A header may lack only its corner, and a row of data may be mostly blank.
        corner = filled[row] == width - 1 and codes[row, np.argmax(codes.any(axis=0))] == 0
        if corner or (words.size and words.all() and filled[row] >= width - 1 > 1):
            return row
        thin = filled[row] <= width / 2 or comment
        if not (thin or (odd and apart)):
            return row
        if not (apart or odd or _header_follows(grid.pool, codes[row + 1 :], width)):
            return row
    return int(np.argmax(filled))


def _header_follows(pool: Pool, codes: Codes, width: int) -> bool:
    wide = np.flatnonzero(np.count_nonzero(codes, axis=1) > width / 2)
    return bool(len(wide)) and _is_header(pool, codes[wide[0] :]) is not False


def _words_over_values(pool: Pool, first: Codes, body: Codes) -> Bools:
    """For each column of values, whether `first` holds something of another kind there."""
    kinds, top = pool.kinds[body], pool.kinds[first]
    numbers = ((kinds == NUMBER) | (kinds == DOUBTFUL)).sum(axis=0)
    flags = ((kinds == FLAG) | (kinds == MARK)).sum(axis=0)
    valued = numbers + flags > (kinds == WORD).sum(axis=0)
    words = top == WORD
    # A column may well be called x, y or n; as a value, the letter would come again.
    for column in np.flatnonzero((top == FLAG) | (top == MARK)):
        letter = len(pool.text(first[column])) == 1
        words[column] = flags[column] == 0 or (letter and not (body == first[column]).any())
    return np.asarray(words[valued])


def has_header(grid: Grid, codes: Codes, line: int) -> bool:
    """Whether the first row of `codes`, at `line`, names the columns."""
    verdict = _is_header(grid.pool, codes[:_SAMPLE])
    if verdict is None:
        shown = ", ".join(grid.pool.all_texts(codes[0, :6]))
        raise InputError(
            f"{grid.source}, {grid.unit} {line} ({shown}), could name the columns or be the "
            "first item. Say which with `header=True` or `header=False`."
        )
    return verdict


def _is_header(pool: Pool, codes: Codes) -> bool | None:
    first, body = codes[0], codes[1:]
    top, kinds = pool.kinds[first], pool.kinds[body]
    if not len(body):
        return bool((top[1:] == WORD).any() or (top == WORD).all())
    numeric = (top == NUMBER) | (top == DOUBTFUL)
    numbers = pool.values[first[numeric]]
    distinct = len(np.unique(numbers)) == len(numbers)
    words = _words_over_values(pool, first, body)
    if not words.size:
        # In a table of text, only a row of data has cells that all come again below.
        again = body == first
        return not again[~again.all(axis=1)].any(axis=0).all()
    if words.any():
        # One slip in a row of repeating numbers does not make it a header.
        return distinct or bool(words.mean() >= 0.5)
    named_rows = bool((kinds[:, 0] == WORD).mean() > 0.5)
    labelled = named_rows or len(np.unique(body[:, 0])) == len(body)
    if first[0] == 0 and first[1:].all() and (kinds[:, 0] > GAP).all() and distinct and labelled:
        return True
    if not distinct or not first.all() or len(np.unique(first)) < len(first):
        return False
    if named_rows and heads_items(pool.text(first[0])):
        return True
    # Features may be called NA or 007, but values are seldom written so.
    texts = pool.all_texts(first[1:])
    padded = any(map(PADDED_NUMBER.fullmatch, texts)) and not any(
        map(PADDED_NUMBER.fullmatch, pool.all_texts(body[0, 1:]))
    )
    if padded or (len(texts) > 1 and (top[1:] == GAP).all()):
        return True
    if len(numbers) < 2 or (top[1:] > DOUBTFUL).any():
        return False
    return _are_headings(numbers, pool.values[body[:, numeric]])


def _are_headings(numbers: Floats, below: Floats) -> bool | None:
    """Numbers as names, such as 0, 1, 2 or years, rise where the rows below do not."""
    steps = np.diff(numbers)
    binary = np.isin(below[~np.isnan(below)], (0, 1)).all()
    if (numbers % 1).any() or (steps <= 0).any() or len(numbers) < 3:
        return None if binary and len(below) > 1 and (numbers > 1).sum() > 1 else False
    if (np.diff(below, axis=1) > 0).all(axis=1).mean() >= 0.5:
        return False
    unlike = binary or (below % 1 > 0).mean() > 0.5
    if (steps == 1).all() and (unlike or len(numbers) >= 6):
        return True
    return None if unlike or (steps == 1).all() or len(numbers) >= 6 else False
