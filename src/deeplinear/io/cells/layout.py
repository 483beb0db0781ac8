"""Cut a grid down to its table: no titles, footnotes, totals, or blank rows and columns."""

import re
from dataclasses import dataclass, replace
from itertools import dropwhile

import numpy as np

from deeplinear.arrays import Bools, Ints
from deeplinear.core.labels import first_few, folded
from deeplinear.errors import InputError
from deeplinear.io.cells.headers import count_titles, has_header, heads_items, is_comment
from deeplinear.io.cells.numerals import FLAG, NUMBER, WORD
from deeplinear.io.formats.delimited import SPACES
from deeplinear.io.formats.grid import Codes, Grid

_SUMMARY = re.compile(
    r"((grand|row|column) )?(totals?|sum|summe|gesamt|totaal|totale|all|mean|average):?"
)
_STATISTIC = re.compile(
    r"(s\.?d\.?|st(d|dev|d\.? dev\.?)|standard (deviation|error)|sem?|var(iance)?|median"
    r"|min(imum)?|max(imum)?|count|n):?"
)


@dataclass(frozen=True, eq=False)
class Layout:
    """A grid that holds only rows of data, and the codes of its header (blank if it has none)."""

    grid: Grid
    header: Codes
    # Where each column stood in the source, from 1.
    numbers: Ints


def is_summary(name: str) -> bool:
    """Whether `name` is a usual label for a row or column of totals or means."""
    return bool(_SUMMARY.fullmatch(folded(name)))


def lay_out(grid: Grid, header: bool | None, skip: int, transpose: bool) -> Layout:
    """Find the table in `grid`, below its first `skip` lines."""
    known = grid.header is not None
    rows = np.flatnonzero((grid.codes.any(axis=1) | known) & (known | (grid.lines > skip)))
    if not len(rows) or not grid.codes.size:
        below = f" below {grid.unit} {skip} (`skip`)" if skip else ""
        raise InputError(f"{grid.source} is empty{below}. Give a table with a row for each item.")
    notes = list(grid.notes)
    if not known:
        rows = _without_remarks(grid, rows, notes, titles=not skip)
    codes, lines = _codes_under_headings(grid, rows, notes), grid.lines[rows]
    # A file of arrays keeps even its blank columns, since positions matter there.
    numbers = np.flatnonzero(codes.any(axis=0) | known) + 1
    if len(numbers) < codes.shape[1]:
        codes = codes[:, numbers - 1]
    if transpose:
        codes, lines, numbers = codes.T, numbers, lines
        if known and not grid.indexed:
            codes, lines = np.vstack([np.zeros_like(codes[0]), codes]), np.append(0, lines)
        indexed = known and bool(codes[:, 0].any())
        if known and not indexed:
            codes, numbers = codes[:, 1:], numbers[1:]
        grid = replace(grid, unit="column", indexed=indexed, inputs=())
    if known:
        header = True
    elif header is None:
        header = has_header(grid, codes, int(lines[0]))
        if not header:
            notes.append(
                f"{grid.source} has no header. If its first row is one, give `header=True`."
            )
    names = codes[0] if header else np.zeros_like(codes[0])
    if header:
        codes, lines = codes[1:], lines[1:]
    if not len(codes):
        raise InputError(
            f"{grid.source} has a header ({first_few(grid.pool.all_texts(names))}) and no rows "
            "below it. Add a row for each item, or give `header=False`."
        )
    if not known:
        keep = ~_repeated_headers(grid, codes, names, notes)
        keep[keep] = ~_summary_rows(grid, codes[keep], lines[keep], notes)
        if not keep.all():
            codes, lines = codes[keep], lines[keep]
    grid = replace(grid, codes=codes, lines=lines, lengths=None, notes=tuple(notes))
    return Layout(grid, names, numbers)


def _without_remarks(grid: Grid, rows: Ints, notes: list[str], titles: bool) -> Ints:
    remark = np.zeros(len(rows), dtype=bool)
    if titles:
        remark[: count_titles(grid, rows)] = True
    above = int(remark.sum())
    filled = np.count_nonzero(grid.codes, axis=1)[rows]
    width = int(filled[above])
    if width > 1:
        remark[_first_footnote(grid, rows, filled, above) :] = True
        if grid.lengths is not None:
            for row in np.flatnonzero(grid.lengths[rows] < grid.lengths[rows[above]]):
                remark[row] |= row > above and is_comment(grid.pool.text(grid.codes[rows[row], 0]))
    for where, part, cure in (
        ("above the table", rows[:above], " `skip` sets how many lines to pass over."),
        ("as remarks", rows[above:][remark[above:]], ""),
    ):
        if len(part):
            texts = [" ".join(grid.pool.all_texts(grid.codes[row])).strip() for row in part[:2]]
            places = ", ".join(map(str, grid.lines[part[:6]])) + (", …" if len(part) > 6 else "")
            unit = grid.unit + "s" * (len(part) > 1)
            notes.append(f"Passed over {unit} {places} {where}: {first_few(texts)}.{cure}")
    return np.asarray(rows[~remark])


def _first_footnote(grid: Grid, rows: Ints, filled: Ints, header: int) -> int:
    """Footnotes are thin rows at the end that stand apart or read like a sentence."""
    first = len(rows)
    # Where blank rows part all the rows, standing apart means nothing.
    spaced = len(rows) > header + 2 and np.median(np.diff(rows[header:][:200])) > 1
    for row in range(len(rows) - 1, max(header + 1, len(rows) - 50), -1):
        cells = grid.codes[rows[row]]
        cells = cells[cells > 0]
        short = grid.lengths is not None and grid.lengths[rows[row]] < grid.lengths[rows[header]]
        # A comma or space in a sentence cuts it into several cells.
        if filled[row] > 1 and not (short and (grid.pool.kinds[cells] == WORD).mean() >= 0.5):
            break
        text = grid.pool.text(cells[0])
        apart = rows[row] > rows[row - 1] + 1 and not spaced
        sentence = bool(re.match(r"(#|\*|[^:]+:)( |$)|\(?\d+ rows|```", text))
        only_words = (grid.pool.kinds[cells] == WORD).all()
        if sentence or (apart and only_words and (short or " " in text)):
            first = row
    return first


def _codes_under_headings(grid: Grid, rows: Ints, notes: list[str]) -> Codes:
    """The codes of `rows`, once it is certain that each cell is under its own heading."""
    codes = grid.codes[rows]
    if grid.lengths is None or len(rows) < 2:
        return codes
    lengths = grid.lengths[rows]
    width = int(lengths[0])
    if (lengths[1:] == width + 1).all() and _lacks_corner(grid, codes, width):
        codes[0] = np.roll(codes[0], 1)
        notes.append("The header is one cell short, as R writes it: the first column names rows.")
        return codes
    wrong = codes[:, width:].any(axis=1)
    if grid.delimiter == SPACES:
        wrong |= lengths < width
    if wrong.any():
        row = int(np.argmax(wrong))
        raise InputError(
            f"{grid.source}, line {grid.lines[rows[row]]}, has {lengths[row]} cells, and line "
            f"{grid.lines[rows[0]]} has {width}. Put quotation marks round any cell that holds "
            f"{grid.delimiter!r}. If that is not what parts the cells, give `delimiter`; if the "
            "table starts lower down, give `skip`."
        )
    short = rows[lengths < np.flatnonzero(codes[0])[-1] + 1]
    if len(short):
        notes.append(
            f"{len(short):,} of the lines end early, first line {grid.lines[short[0]]}. "
            "Their last cells were taken as blank."
        )
    return codes


def _lacks_corner(grid: Grid, codes: Codes, width: int) -> bool:
    """Whether a header is one cell short because the rows' names have no heading."""
    pool, names = grid.pool, codes[1:, 0]
    if not codes[1:, width].any() or pool.kinds[codes[0, 0]] == NUMBER:
        return False
    # A heading for names that would land on numbers means that the extra cell is elsewhere.
    if heads_items(pool.text(codes[0, 0])) and pool.kinds[codes[1, 1]] != WORD:
        return False
    return len(np.unique(names)) == len(names)


def _repeated_headers(grid: Grid, codes: Codes, names: Codes, notes: list[str]) -> Bools:
    repeated = np.asarray((codes == names).all(axis=1))
    if len(names) < 2 or repeated.all() or (grid.pool.kinds[names] == WORD).sum() < 2:
        return np.zeros(len(codes), dtype=bool)
    if repeated.any():
        notes.append(f"The header comes again further down; {repeated.sum()} such rows left out.")
    return repeated


def _summary_rows(grid: Grid, codes: Codes, lines: Ints, notes: list[str]) -> Bools:
    """Last rows that are labelled as totals or means and add up. An item may be called 'total'."""
    pool, found = grid.pool, np.zeros(len(codes), dtype=bool)
    labels: list[str] = []
    for row in codes[:0:-1][:8]:
        # The label N reads as a no, so it counts only in a row with no other word.
        kinds = pool.kinds[row]
        words = pool.all_texts(row[kinds == WORD]) or pool.all_texts(row[kinds == FLAG])
        if len(words) != 1 or not (is_summary(words[0]) or _STATISTIC.fullmatch(folded(words[0]))):
            break
        labels.insert(0, words[0])
    # Max or SD may well be an item, unless it stands below a total or mean.
    labels = list(dropwhile(lambda label: not is_summary(label), labels))
    start = len(codes) - len(labels)
    for row, label in enumerate(labels, start):
        given = ~np.isnan(pool.values[codes[row]])
        summary, above = pool.values[codes[row, given]], pool.values[codes[:start, given]]
        sums = np.nansum(above, axis=0)
        means = sums / np.maximum((~np.isnan(above)).sum(axis=0), 1)
        fits = np.isclose(summary, sums, 2e-3, 6e-3) | np.isclose(summary, means, 2e-3, 6e-3)
        found[row] = (start > 1 and fits.all()) if is_summary(label) else found[start]
        place = f"{grid.unit.capitalize()} {lines[row]} ({label!r})"
        notes.append(
            f"{place} sums up the others, and was left out."
            if found[row]
            else f"{place} does not sum up the others, so it was kept. If it is no item, delete it."
        )
    return found
