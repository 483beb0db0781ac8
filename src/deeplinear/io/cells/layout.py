"""Cut a grid down to its table: find its header, and leave out titles, footnotes and totals."""

import re
from dataclasses import replace
from itertools import dropwhile

import numpy as np

from deeplinear.arrays import Bools, Floats, Ints
from deeplinear.core.labels import first_few, folded
from deeplinear.errors import InputError
from deeplinear.io.cells.table import Cells
from deeplinear.io.formats.delimited import SPACES
from deeplinear.io.formats.grid import DOUBTFUL, FLAG, GAP, MARK, NUMBER, WORD, Codes, Grid, Pool
from deeplinear.results.wording import counted

PADDED_NUMBER = re.compile(r"0\d+")
#: Usual labels of a row or column of totals or means.
SUMMARY = re.compile(
    r"^((grand|row|column) )?(totals?|sum|summe|gesamt|totaal|totale|all|mean|average):?$"
)
#: Usual headings of the items' names or numbers.
ITEM_HEADING = re.compile(
    r"^((item|name|concept|exemplar|word|object|stimulus|stimuli|label|id|index|code|row ?name)s?"
    r"|.*[ ._](id|name)|(item|row)[ ._]?(id|no\.?|nr\.?|number)|#|no\.|nr\.?"
    r"|unnamed: \d+|\.\.\.1)$"
)

_STATISTIC = re.compile(
    r"(s\.?d\.?|st(d|dev|d\.? dev\.?)|standard (deviation|error)|sem?|var(iance)?|median"
    r"|min(imum)?|max(imum)?|count|n):?$"
)
# An item may be called #1.
_COMMENT = re.compile("#( |$)")
_SAMPLE, _MOST_TITLES = 500, 100


def lay_out(grid: Grid, header: bool | None, skip: int, transpose: bool) -> Cells:
    """The rows of data below `skip` lines, with their headings."""
    known = grid.typed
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
        if (header := _is_header(grid.pool, codes[:_SAMPLE])) is None:
            shown = ", ".join(grid.pool.all_texts(codes[0, :6]))
            raise InputError(
                f"{grid.source}, {grid.unit} {lines[0]} ({shown}), could name the columns or be "
                "the first item. Say which with `header=True` or `header=False`."
            )
        if not header:
            notes.append(f"{grid.source} seems to have no header. If it has, give `header=True`.")
    names = codes[0] if header else np.zeros_like(codes[0])
    if header:
        codes, lines = codes[1:], lines[1:]
    if not len(codes):
        raise InputError(
            f"{grid.source} has a header ({first_few(grid.pool.all_texts(names))}) and no rows "
            "below it. Add a row for each item, or give `header=False`."
        )
    if not known:
        keep = (codes != names).any(axis=1) | ((grid.pool.kinds[names] == WORD).sum() < 2)
        if keep.any() and not keep.all():
            notes.append(f"Left out {counted(int((~keep).sum()), 'row')} with the header again.")
        keep |= not keep.any()
        keep[keep] = ~_summary_rows(grid, codes[keep], lines[keep], notes)
        if not keep.all():
            codes, lines = codes[keep], lines[keep]
    grid = replace(grid, codes=codes, lines=lines, lengths=None, notes=tuple(notes))
    # Item names that came apart from a matrix do not count among its columns.
    numbers, word = (numbers, "row") if transpose else (numbers - grid.indexed, "column")
    given = grid.pool.all_texts(names)
    headings = tuple(name or f"{word} {n}" for name, n in zip(given, numbers, strict=True))
    return Cells(
        **vars(grid), header=headings, unnamed=frozenset(np.flatnonzero(names == 0).tolist())
    )


def _count_titles(grid: Grid, rows: Ints) -> int:
    """How many of the filled `rows` stand above the table."""
    pool, codes = grid.pool, grid.codes[rows[:_SAMPLE]]
    filled = np.count_nonzero(codes, axis=1)
    lengths = None if grid.lengths is None else grid.lengths[rows[:_SAMPLE]]
    width = int(filled.max())
    usual = None if lengths is None else int(np.median(lengths[len(lengths) // 2 :]))
    if usual is not None and usual > 1:
        width = min(width, usual)
    for row in range(min(len(codes) - 1, _MOST_TITLES)):
        words = _words_over_values(pool, codes[row], codes[row + 1 :])
        next_words = _words_over_values(pool, codes[row + 1], codes[row + 2 :])
        apart = rows[row + 1] > rows[row] + 1
        odd = lengths is not None and lengths[row] != usual
        comment = _COMMENT.match(pool.text(codes[row, 0]))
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
        # A thin row that runs on into the table is a title only if a header follows.
        wide = row + 1 + np.flatnonzero(filled[row + 1 :] > width / 2)
        if not (apart or odd or (len(wide) and _is_header(pool, codes[wide[0] :]) is not False)):
            return row
    return int(np.argmax(filled))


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
    if named_rows and ITEM_HEADING.match(folded(pool.text(first[0]))):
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


def _without_remarks(grid: Grid, rows: Ints, notes: list[str], titles: bool) -> Ints:
    remark = np.zeros(len(rows), dtype=bool)
    if titles:
        remark[: _count_titles(grid, rows)] = True
    above = int(remark.sum())
    filled = np.count_nonzero(grid.codes, axis=1)[rows]
    width = int(filled[above])
    if width > 1:
        remark[_first_footnote(grid, rows, filled, above) :] = True
        if grid.lengths is not None:
            for row in np.flatnonzero(grid.lengths[rows] < grid.lengths[rows[above]]):
                first = grid.pool.text(grid.codes[rows[row], 0])
                remark[row] |= row > above and bool(_COMMENT.match(first))
    for where, part, cure in (
        ("above the table", rows[:above], " If that is wrong, give `skip`."),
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
        notes.append("The header is one cell short, as R writes it, so names are in column 1.")
        return codes
    wrong = codes[:, width:].any(axis=1)
    if grid.delimiter == SPACES:
        wrong |= lengths < width
    if wrong.any():
        row = int(np.argmax(wrong))
        raise InputError(
            f"{grid.source}, line {grid.lines[rows[row]]}, has {lengths[row]} cells, and line "
            f"{grid.lines[rows[0]]} has {width}. Put quotation marks round any cell that holds "
            f"{grid.delimiter!r}. If another sign separates the cells, give `delimiter`; if the "
            "table starts lower down, give `skip`."
        )
    short = rows[lengths < np.flatnonzero(codes[0])[-1] + 1]
    if len(short):
        notes.append(
            f"{len(short):,} of the lines end early, such as line {grid.lines[short[0]]}. "
            "Their last cells were taken as blank."
        )
    return codes


def _lacks_corner(grid: Grid, codes: Codes, width: int) -> bool:
    """Whether a header is one cell short because the rows' names have no heading."""
    pool, names = grid.pool, codes[1:, 0]
    if not codes[1:, width].any() or pool.kinds[codes[0, 0]] == NUMBER:
        return False
    # A heading for names that would land on numbers means that the extra cell is elsewhere.
    if ITEM_HEADING.match(folded(pool.text(codes[0, 0]))) and pool.kinds[codes[1, 1]] != WORD:
        return False
    return len(np.unique(names)) == len(names)


def _summary_rows(grid: Grid, codes: Codes, lines: Ints, notes: list[str]) -> Bools:
    """Last rows that are labelled as totals or means and add up. An item may be called 'total'."""
    pool, found = grid.pool, np.zeros(len(codes), dtype=bool)
    labels: list[str] = []
    for row in codes[:0:-1][:8]:
        # The label N reads as a no, so it counts only in a row with no other word.
        kinds = pool.kinds[row]
        words = pool.all_texts(row[kinds == WORD]) or pool.all_texts(row[kinds == FLAG])
        if len(words) != 1 or not any(p.match(folded(words[0])) for p in (SUMMARY, _STATISTIC)):
            break
        labels.insert(0, words[0])
    # Max or SD may well be an item, unless it stands below a total or mean.
    labels = list(dropwhile(lambda label: not SUMMARY.match(folded(label)), labels))
    start = len(codes) - len(labels)
    for row, label in enumerate(labels, start):
        given = ~np.isnan(pool.values[codes[row]])
        summary, above = pool.values[codes[row, given]], pool.values[codes[:start, given]]
        sums = np.nansum(above, axis=0)
        means = sums / np.maximum((~np.isnan(above)).sum(axis=0), 1)
        fits = np.isclose(summary, sums, 2e-3, 6e-3) | np.isclose(summary, means, 2e-3, 6e-3)
        found[row] = (start > 1 and fits.all()) if SUMMARY.match(folded(label)) else found[start]
        place = f"{grid.unit.capitalize()} {lines[row]} ({label!r})"
        notes.append(
            f"{place} sums up the rows above it, and was left out."
            if found[row]
            else f"{place} is not the sum or mean of the rows above it, so it was kept as an item."
        )
    return found
