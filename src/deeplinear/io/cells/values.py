"""Turn columns of cells into numbers, reading each cell in the light of its column."""

from collections.abc import Sequence

import numpy as np

from deeplinear.arrays import Bools, Floats
from deeplinear.io.cells.numerals import (
    BLANK,
    DOUBTFUL,
    FLAG,
    GAP,
    MARK,
    NUMBER,
    WORD,
    interpret,
    is_dash,
)
from deeplinear.io.formats.grid import Codes, Grid, Pool


class CellError(Exception):
    """A cell is no number. `Cells` words this for the user."""

    def __init__(self, row: int, column: int, doubtful: bool = False) -> None:
        self.row, self.column, self.doubtful = row, column, doubtful


def parse_block(
    grid: Grid, columns: Sequence[int], decimal: str | None, na: Sequence[str]
) -> Floats:
    """The values of `columns`, with NaN for each missing cell."""
    pool, codes = grid.pool, grid.codes[:, columns]
    by_code, kind_by_code = pool.values.copy(), pool.kinds.copy()
    unsettled = _settle_doubts(grid, decimal, by_code)
    if na:
        marked = _marked_missing(pool, na)
        by_code[marked], kind_by_code[marked], unsettled[marked] = np.nan, GAP, False
    values, kinds = by_code[codes], kind_by_code[codes]
    wrong = kinds == WORD
    writes_no = (values[kinds == FLAG] == 0).any()
    for place in np.flatnonzero(((kinds == FLAG) | (kinds == MARK)).any(axis=0)):
        column, kind = codes[:, place], kinds[:, place]
        if not holds_flags(pool, column[(kind > GAP) & (kind != WORD)]):
            wrong[:, place] |= kind >= FLAG
            continue
        dashes = [
            code
            for code in np.unique(column)
            if is_dash(text := pool.text(code)) and text not in na
        ]
        values[np.isin(column, dashes), place] = 0
        # Where only the yeses are written, a blank is the no.
        only_yeses = (kind == MARK).any() or not (writes_no or grid.typed)
        if only_yeses and not (values[:, place] == 0).any():
            values[kind == BLANK, place] = 0
    for doubtful, faults in ((False, wrong), (True, unsettled[codes])):
        if faults.any():
            row, place = np.unravel_index(np.argmax(faults), faults.shape)
            raise CellError(int(row), columns[int(place)], doubtful)
    return values


def holds_flags(pool: Pool, codes: Codes) -> bool:
    """Whether these filled cells are yeses and noes, and not numbers or names that look alike."""
    distinct = np.unique(codes)
    kinds, values = pool.kinds[distinct], pool.values[distinct]
    if not np.isin(values, (0, 1)).all():
        return False
    letters = {text.lower() for text in pool.all_texts(distinct[kinds >= FLAG]) if len(text) == 1}
    if letters and (values[kinds == NUMBER] == 1).any():
        return False
    if (kinds == MARK).any():
        return not letters & {"y", "t", "f"}
    return not (letters & {"y", "n"} and letters & {"t", "f"})


def _settle_doubts(grid: Grid, decimal: str | None, values: Floats) -> Bools:
    """Scale the numbers such as 1,234 whose sign groups thousands; tell which stay in doubt."""
    pool = grid.pool
    unsettled = np.zeros(len(values), dtype=bool)
    if decimal is None and len(pool.marks) == 1:
        (decimal,) = pool.marks
    # A point is taken on trust, except where decimal commas are usual.
    trusted = "" if "," in pool.marks or grid.delimiter == ";" else "."
    for code in np.flatnonzero(pool.kinds == DOUBTFUL).tolist():
        sign = "," if "," in pool.texts[code] else "."
        if decimal is None:
            unsettled[code] = sign != trusted
        elif sign != decimal:
            values[code] = interpret(pool.texts[code].replace(sign, ""))[1]
    return unsettled


def _marked_missing(pool: Pool, na: Sequence[str]) -> Bools:
    """The cells that are one of the words `na`, or equal to one of its numbers."""
    numbers = [value for kind, value, _ in map(interpret, na) if kind == NUMBER]
    marked = np.isin(pool.values, numbers) & (pool.kinds == NUMBER)
    words = {word.casefold() for word in na}
    for infinity in (np.inf, -np.inf):
        if words & {f"{infinity}", f"{infinity:+}", f"{infinity}inity"}:
            marked |= pool.values == infinity
    marked[: len(pool.texts)] |= [text.casefold() in words for text in pool.texts]
    return np.asarray(marked)
