"""Read the similarities or distances between items: a matrix, one triangle, or a list of pairs.

With one-hot items, learning depends on the table only through its rows' inner products K. So any
coordinates with those inner products stand in for the features. Distances D give
K = −½·J·(D∘D)·J, where J centres, as in classical scaling.
"""

import itertools
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from deeplinear.arrays import Floats, Ints
from deeplinear.core.labels import Names, as_names, first_few, match_names
from deeplinear.errors import InputError
from deeplinear.io.cells.table import Cells, gist, repeated
from deeplinear.io.tables.items import Request
from deeplinear.machine import require_memory
from deeplinear.results.parts import Detail
from deeplinear.results.wording import counted

RATER_HEADING = re.compile(
    r"^(rater|participant|subject|subj|respondent|worker|judge|annotator|pp|who|id)"
    r"([ ._]?(id|nr|no|number|code))?$"
)
_CONDITION_HEADING = re.compile(r"cond|language|measure|task|group")
_REPETITION_HEADING = re.compile(r"trial|order|repe|block|\brun\b|time|date|\brt\b|side|position")
_VALUE_HEADING = re.compile(r"sim|dist|related|rating")
# Differences below this share of the largest value come from saving with few digits.
_ROUNDING = 1e-6
_SAY_WHICH = (
    "so it may compare items with each other. Say what its numbers are with "
    "`matrix='similarity'`, `matrix='distance'` or `matrix='features'`."
)


@dataclass(frozen=True, eq=False)
class Pairs:
    """A square of values as the file gives them, with NaN for each pair that it lacks.

    Attributes:
        names: The items' names, if the file has them.
        by_row: Whether the file has exactly one row for each item, in this order.
    """

    values: Floats
    names: Names | None
    by_row: bool = False


def read_compared(request: Request, kind: str) -> None:
    """Give the request's items coordinates with the table's "similarity" or "distance"."""
    cells, items, notes = request.cells, request.items, request.items.notes
    labels = [*request.own["weight"], *request.own["categories"]]
    pairs = _read_pairs(request, cells.spare(*labels, *request.own["drop"]))
    if labels and not pairs.by_row:
        raise InputError(
            f"{cells.source} does not have a row for each item, so it cannot hold their `weight` "
            "or `categories`. Put those in a file of their own, and `join` it."
        )
    count, source = len(pairs.values), cells.source
    if count < 2:
        raise InputError(f"{source} holds one item, so it has no pairs. Give two or more.")
    require_memory(8.0 * count**2, f"All pairs of {count:,} items", "Use fewer items.")
    items.names = request.listed("item_names", count) or pairs.names
    request.read_labels(cells)
    square = _completed(request, pairs.values)
    products = (_of_distances if kind == "distance" else _of_similarities)(square, source, notes)
    eigenvalues, vectors = np.linalg.eigh(products)
    floor = count * np.finfo(float).eps * np.abs(eigenvalues).max()
    if not len(kept := np.flatnonzero(eigenvalues > floor)[::-1]):
        raise InputError(f"The values in {source} tell no items apart. Check `matrix`.")
    coordinates = vectors[:, kept] * np.sqrt(eigenvalues[kept])
    # The solver's signs are arbitrary; as with modes, the largest entry is made positive.
    coordinates *= np.sign(coordinates[np.abs(coordinates).argmax(axis=0), np.arange(len(kept))])
    items.targets.add_numbers(coordinates, (f"coordinate {n}" for n in range(1, len(kept) + 1)))
    negative = eigenvalues[eigenvalues < -floor]
    dropped = float(np.abs(negative).sum() / np.abs(eigenvalues).sum())
    items.info["matrix"] = {"kind": kind, "dropped": dropped}
    notes.append(
        f"Read as {'distances' if kind == 'distance' else 'similarities'}, so the items have no "
        f"features; {counted(len(kept), 'coordinate')} stand in for them. Illusions, "
        "prototypes and whatever else needs features are left out."
    )
    if len(negative):
        notes.append(
            f"No coordinates fit these values exactly. The negative eigenvalues ({len(negative):,})"
            f" were dropped; they hold {100 * dropped:.2g}% of the sum of all eigenvalues' sizes."
        )


def _read_pairs(request: Request, free: list[int]) -> Pairs:
    """The pairs in the `free` columns, of a matrix or a list."""
    cells, notes = request.cells, request.items.notes
    item, other, value = map(request.column, ("item", "feature", "value"))
    texts = cells.text_columns(free)
    if other is None and value is None and not _two_of_names(cells, texts, item):
        item = _sides(cells, free, item)[0]
        if len(free) != 3 or texts or has_matrix_shape(cells, free, item):
            return read_matrix(cells, free, notes, item=item)
    ends = [column for column in (item, other) if column is not None]
    if len(ends) < 2:
        # Items that go by number are in the first columns.
        spare = [column for column in free if column not in (value, *ends)]
        ends = [*(_two_of_names(cells, texts, next(iter(ends), None)) or (*ends, *spare)[:2])]
    if len(set(ends) - {value}) != 2:
        raise InputError("A list of pairs needs three columns: `item`, `feature` and `value`.")
    first, second = ends
    if value is None:
        spare = [column for column in free if column not in (first, second, *texts)]
        value = cells.only_column("value", "rates the pairs", spare, _VALUE_HEADING)
    notes.append(
        f"Each row is a pair of {cells.header[first]!r} and {cells.header[second]!r}, with its "
        f"value in {cells.header[value]!r}."
    )
    return _without_zero_triangle(_listed_pairs(cells, first, second, value, notes), notes)


def has_matrix_shape(cells: Cells, free: list[int], item: int | None = None) -> bool:
    """Whether the `free` columns are a square or a vector of numbers, beside any row names."""
    item, columns = _sides(cells, free, item)
    fits = len(columns) == len(cells) or (item is None and 1 in (len(cells), len(columns)))
    return fits and not cells.text_columns(columns)


def read_matrix(
    cells: Cells, free: list[int], notes: list[str], *, item: int | None = None, whole: bool = True
) -> Pairs:
    """The pairs of a matrix, one triangle or a vector.

    Unless it has to be `whole`, its rows and columns may name different items.
    """
    item, columns = _sides(cells, free, item)
    if item is None and 1 in (len(cells), len(columns)):
        return Pairs(_unfolded(cells, columns, notes), None)
    pairs = _square(cells, item, columns) if whole or item is None else _block(cells, item, columns)
    return _without_zero_triangle(pairs, notes)


def _sides(cells: Cells, free: list[int], item: int | None) -> tuple[int | None, list[int]]:
    """A matrix's column of row names, if it has one, and its other columns."""
    texts = cells.text_columns(free)
    if item is None and (texts or cells.indexed or len(free) == len(cells) + 1):
        item = (texts or free)[0]
    return item, [column for column in free if column != item]


def _without_zero_triangle(pairs: Pairs, notes: list[str]) -> Pairs:
    """Programs fill the unused half of a triangle with zeros."""
    values = pairs.values
    upper = np.triu(np.ones(values.shape, dtype=bool), 1)
    for side in (upper, upper.T):
        given = side & ~np.isnan(values)
        mirrored = values.T[given]
        if not values[given].any() and mirrored.any() and not np.isnan(mirrored).any():
            notes.append("One half of the matrix holds only zeros, so the other was used alone.")
            return replace(pairs, values=np.where(side, np.nan, values))
    return pairs


def _two_of_names(cells: Cells, texts: list[int], item: int | None) -> tuple[int, int] | None:
    """The two columns of text that name the most items in common."""
    pairs = [pair for pair in itertools.combinations(texts, 2) if item is None or item in pair]
    shared = {pair: names_in_common(cells, *pair) for pair in pairs}
    return max(filter(shared.get, shared), key=shared.__getitem__, default=None)


def _listed_pairs(cells: Cells, first: int, second: int, value: int, notes: list[str]) -> Pairs:
    if not cells.text(0, first) and not cells.text(0, second) and len(cells) > 1:
        # pandas heads a stacked matrix ",,0", which passes for a row.
        cells = cells.only(np.arange(len(cells)) > 0)
    rows, columns, names = cells.pair_names(first, second)
    count = len(names)
    require_memory(8.0 * count**2, f"All pairs of {count:,} items", "Use fewer items.")
    values = cells.numbers(value, gaps=True)
    rater_column(cells, rows * count + columns, [first, second, value])
    known = ~np.isnan(values)
    flat = (rows * count + columns)[known]
    totals, counts = (np.bincount(flat, part, count**2) for part in (values[known], None))
    if counts.max() > 1:
        notes.append(f"Pairs listed more than once ({(counts > 1).sum():,}) were averaged.")
    means = np.where(counts > 0, totals / np.maximum(counts, 1), np.nan)
    return Pairs(means.reshape(count, count), names)


def _unfolded(cells: Cells, columns: list[int], notes: list[str]) -> Floats:
    """The square of a vector of pairs, in the order of `pdist` in SciPy and MATLAB."""
    vector = cells.block(columns).ravel()
    count = (1 + math.isqrt(1 + 8 * len(vector))) // 2
    if count * (count - 1) // 2 != len(vector):
        raise _not_square(cells, len(columns))
    notes.append(f"The {len(vector):,} numbers were read as a matrix's upper half, row by row.")
    square = np.full((count, count), np.nan)
    square[np.triu_indices(count, 1)] = vector
    return square


def _names(cells: Cells, item: int | None, columns: list[int]) -> tuple[Names | None, Names | None]:
    """The names of a matrix's rows and of its columns, where it has them."""
    rows = None if item is None else cells.column(item)
    headed = not set(columns) <= cells.unnamed
    headings = tuple(cells.header[column] for column in columns) if headed else None
    for names in filter(None, (rows, headings)):
        if twice := repeated(names):
            raise InputError(
                f"{cells.source} names {first_few(twice)} more than once. In a square matrix each "
                "item has one row and one column. For a list of pairs, name its columns with "
                "`item`, `feature` and `value`."
            )
    return rows, headings


def _block(cells: Cells, item: int, columns: list[int]) -> Pairs:
    """Any rows against any columns, within the square of all the items that they name."""
    rows, headings = (names or () for names in _names(cells, item, columns))
    names = (*match_names(headings, rows).missing, *rows)
    require_memory(8.0 * len(names) ** 2, f"All pairs of {len(names):,} items", "Use fewer items.")
    square = np.full((len(names), len(names)), np.nan)
    square[len(names) - len(rows) :, match_names(headings, names).places] = cells.block(columns)
    return Pairs(square, names)


def _square(cells: Cells, item: int | None, columns: list[int]) -> Pairs:
    rows, headings = _names(cells, item, columns)
    if len(columns) != len(cells):
        extra = match_names(headings or (), rows or ()).missing if len(columns) > len(cells) else ()
        raise _not_square(cells, len(columns), extra if rows and len(extra) < len(columns) else ())
    values = cells.block(columns, "If the column holds labels, give it to `categories` or `drop`.")
    if rows is None or headings is None:
        return Pairs(values, rows or headings, by_row=True)
    match = match_names(rows, headings)
    if not match.missing:
        return Pairs(values[:, match.places], rows, by_row=True)
    if (match.places < 0).all():
        # Such as V1, V2, …, which say nothing of the items.
        return Pairs(values, rows, by_row=True)
    # One triangle without its diagonal lacks the first item on one side and the last on the other.
    for names, shift in (((headings[0], *rows), (1, 0)), ((rows[0], *headings), (0, 1))):
        if names[:-1] == (headings if shift[0] else rows):
            padding = [(ahead, 1 - ahead) for ahead in shift]
            return Pairs(np.pad(values, padding, constant_values=np.nan), names)
    raise InputError(
        f"{cells.source} has a row but no column for {match.missing_text()}. "
        "Name the items alike on both sides."
    )


def _not_square(cells: Cells, columns: int, extra: Names = ()) -> InputError:
    cure = (
        f"No row is called {first_few(extra)}; give such a column to `drop` or `weight`."
        if extra
        else "To set its layout, give `header=True`, `header=False` or `item`."
    )
    return InputError(
        f"{cells.source} has {len(cells):,} rows and {columns:,} columns of values, so it is no "
        f"square matrix. {cure} For a list of pairs, name its `item`, `feature` and `value`."
    )


def _completed(request: Request, values: Floats) -> Floats:
    """The mean of each pair's two orders, or the one that is given, or what `missing` says."""
    missing, notes = request.rules.missing, request.items.notes
    gap = np.nan_to_num(np.abs(values - values.T)).max()
    if gap > _ROUNDING * np.nan_to_num(np.abs(values)).max():
        notes.append(f"A pair's two orders differ by up to {gap:.3g}, and were averaged.")
    square = np.where(np.isnan(values), values.T, values)
    square, apart = (square + square.T) / 2, ~np.eye(len(square), dtype=bool)
    if (gaps := np.isnan(square) & apart).any():
        lacking = f"{gaps.sum() // 2:,} of the {apart.sum() // 2:,} pairs"
        if missing is None or gaps.sum() == apart.sum():
            names = as_names(request.items.names, len(square), "item_names", "item")
            first, second = (names[place] for place in np.argwhere(gaps)[0])
            raise InputError(
                f"{request.cells.source} has no value for {lacking}, such as {first!r} with "
                f"{second!r}. Fill them in, or give `missing='mean'` or `missing='zero'`."
            )
        square[gaps] = square[apart & ~gaps].mean() if missing == "mean" else 0.0
        notes.append(f"The missing {lacking} were filled with {square[gaps][0]:.3g}.")
    return np.asarray(square)


def _of_distances(distances: Floats, source: str, notes: list[str]) -> Floats:
    distances = np.nan_to_num(distances)
    rounding = _ROUNDING * np.abs(distances).max()
    own = distances.diagonal().copy()
    # Measured distances, such as confusions, put an item a little way from itself.
    np.fill_diagonal(distances, 0)
    usual = distances.sum(axis=1) / (len(own) - 1)
    if (own > usual + rounding).any() or distances.min() < -rounding:
        raise InputError(
            f"{source} has a distance below 0, or an item that is farther from itself than from "
            "the others. If these are similarities, give `matrix='similarity'`."
        )
    if np.abs(own).max() > rounding:
        notes.append(Detail("Each item's distance from itself was taken to be 0."))
    squares = distances**2
    squares -= squares.mean(axis=0)
    return np.asarray(-(squares - squares.mean(axis=1, keepdims=True)) / 2)


def _of_similarities(similarities: Floats, source: str, notes: list[str]) -> Floats:
    own, largest = similarities.diagonal(), np.nanmax(similarities)
    if largest > 0 and (np.abs(own) <= _ROUNDING * largest).all():
        raise InputError(
            f"In {source} each item's similarity to itself is 0. If these are distances, give "
            "`matrix='distance'`. Otherwise fill in the diagonal, or leave it blank."
        )
    if np.isnan(own).any():
        notes.append(
            "Where an item's similarity to itself is not given, it is taken to be the largest "
            f"value, {largest:.3g}. To use another, list each item with itself."
        )
    return np.asarray(np.nan_to_num(similarities, nan=largest))


def refuse_if_pairwise(rows: Sequence[str], columns: Sequence[str], source: str) -> None:
    """Refuse to take as features a table that has the same names on both sides."""
    if len(rows) != len(columns) or len(rows) < 2:
        return
    # A list of pairs, or one triangle, has a first and a last item on one side only.
    named = not all(name.isdecimal() for name in rows)
    if named and len(match_names(rows, columns).missing) <= (len(rows) > 2):
        raise InputError(f"{source} has the same names on both sides, {_SAY_WHICH}")


def refuse_if_symmetric(values: Floats, source: str) -> None:
    """Refuse to take as features what has the form of similarities, unless chance may give it."""
    if values.shape[0] != values.shape[1] or np.ptp(values.diagonal()):
        return
    telling = len(values) >= (3 if (values % 1).any() else 5)
    if telling and np.triu(values, 1).any() and np.allclose(values, values.T):
        raise InputError(f"{source} is square and symmetric, {_SAY_WHICH}")


def names_in_common(cells: Cells, first: int, second: int) -> int:
    """How many names two columns share, if that is most of them, as in a list of pairs; else 0."""
    one, other = (set(map(gist, cells.levels(column)[1])) for column in (first, second))
    return len(one & other) if 2 * len(one & other) >= max(len(one), len(other)) else 0


def pair_count(cells: Cells, groups: Ints, column: int) -> int:
    """How many different pairs there are of a row's group and its cell in `column`."""
    places, levels = cells.levels(column)
    return len(np.unique(groups * len(levels) + places))


def rater_column(
    cells: Cells, cases: Ints, used: list[int], rater: int | None = None
) -> int | None:
    """The column of raters, once it is sure that rows of one of the `cases` may be averaged."""
    spare = [column for column in range(len(cells.header)) if column not in used]
    if rater is None:
        rater = next(iter(cells.headed(RATER_HEADING, spare)), cells.files)
    if len(np.unique(cases)) == len(cases):
        return rater
    own = cases if rater is None else cases * len(cells) + cells.levels(rater)[0]
    texts, differing = cells.text_columns(spare), []
    for column in sorted(set(spare) - {rater, *cells.headed(_REPETITION_HEADING, spare)}):
        is_label = column in texts or len(cells.levels(column)[1]) <= len(cells) / 4
        # What describes a rater, such as age, differs only as raters do; a condition is more.
        within = cases if cells.headed(_CONDITION_HEADING, [column]) else own
        if is_label and pair_count(cells, within, column) > len(np.unique(within)):
            differing.append(cells.header[column])
    if differing:
        raise InputError(
            f"Rows of {cells.source} that judge the same thing differ in {first_few(differing)}, "
            f"so they are not averaged. Choose among them, as in `where='{differing[0]}="
            f"{cells.text(0, differing[0])}'`. If that column names the raters, rename it 'rater'."
        )
    return rater
