"""Decide which column of a wide table names the items, and which hold features."""

import re

import numpy as np

from deeplinear.arrays import Ints
from deeplinear.core.labels import first_few, folded
from deeplinear.errors import InputError
from deeplinear.io.cells.headers import PADDED_NUMBER, heads_items
from deeplinear.io.cells.numerals import FLAG, GAP, NUMBER, WORD
from deeplinear.io.cells.reader import Cells
from deeplinear.io.cells.values import holds_flags

_FEATURE_HEADING = re.compile(r"(feature|attribute|variable|propert(y|ie))s?([ ._]?(name|id))?")
RATER_HEADING = re.compile(
    r"(rater|participant|subject|subj|respondent|worker|judge|annotator|pp|who|id)"
    r"([ ._]?(id|nr|no|number|code))?"
)
_CONDITION_HEADING = re.compile(r"cond|language|measure|task|group")
_REPETITION_HEADING = re.compile(r"trial|order|repe|block|\brun\b|time|date|\brt\b|side|position")
_WORDS_CURE = " If the file holds meanings and words, give its `meaning` and `signal` columns."
_SAMPLE = 2000
# Fewer numbers than this may be distinct, or count upwards, by chance.
_TELLING = 5


def heads_features(name: str) -> bool:
    """Whether `name` is a usual heading for a column of features' names."""
    return bool(_FEATURE_HEADING.fullmatch(folded(name)))


def text_columns(cells: Cells, columns: list[int]) -> list[int]:
    """Those of `columns` that hold names, as against values with a slip or two among them."""
    pool, codes = cells.grid.pool, cells.grid.codes[:_SAMPLE, columns]
    kinds, found = pool.kinds[codes], []
    for place in np.flatnonzero((kinds >= FLAG).any(axis=0)):
        filled = codes[kinds[:, place] > GAP, place]
        if cells.na:
            gaps = set(map(str.casefold, cells.na))
            filled = filled[[text.casefold() not in gaps for text in pool.all_texts(filled)]]
        words = pool.kinds[filled] == WORD
        if not holds_flags(pool, filled[~words]):
            words = pool.kinds[filled] >= FLAG
        if words.sum() > len(filled) / 2:
            found.append(columns[place])
    return found


def share_of_names_in_common(cells: Cells, first: int, second: int) -> float:
    """How far two columns name the same things, as those of a list of pairs do; from 0 to 1."""
    one, other = (set(cells.levels(column)[1]) for column in (first, second))
    return len(one & other) / max(len(one), len(other))


def find_item_column(cells: Cells, free: list[int], notes: list[str]) -> int | None:
    """The column among `free` that names the items, if any does."""
    if not free:
        return None
    first, texts = free[0], text_columns(cells, free)
    if cells.grid.indexed and first == 0:
        return 0
    if cells.grid.header and len(cells.unnamed) == len(cells.header):
        return None
    if first in texts:
        return first
    if texts:
        item = next((column for column in texts if heads_items(cells.header[column])), texts[0])
        # Distinct names in the first column outrank a class label further along.
        if len(cells.levels(item)[1]) <= len(cells) / 2 and _is_labelled(cells, first):
            return first
        notes.append(f"Item names come from {cells.header[item]!r}; `item` takes another column.")
        return item
    if _is_labelled(cells, first) or (not cells.grid.header and _counts_rows(cells, first)):
        notes.append(
            f"Item names come from {cells.header[first]!r}. If it is a feature, give `item=False`."
        )
        return first
    if first == 0 and _stands_out(cells, free):
        raise InputError(
            f"{cells.header[0]!r} in {cells.source} has another whole number in each row, so it "
            f"may number the items. If so, give `item={cells.header[0]!r}`; if it is a feature, "
            "give `item=False`."
        )
    return None


def numbering_columns(cells: Cells, free: list[int]) -> list[int]:
    """Those of `free` that only number the rows, beside the column of names."""
    return [
        column
        for column in free
        if (column == 0 and _counts_rows(cells, 0))
        or (_is_labelled(cells, column, by_cells=False) and _distinct_integers(cells, column))
    ]


def _is_labelled(cells: Cells, column: int, by_cells: bool = True) -> bool:
    """Whether the heading, or numbers such as 007, mark `column` as names."""
    if column == 0 and cells.unnamed == {0} and len(cells.header) > 1:
        return True
    pool, codes = cells.grid.pool, cells.grid.codes[:_SAMPLE, column]
    if heads_items(cells.header[column]):
        # "word" or "object" may also be a feature that items have or lack.
        return len(cells) <= 2 or not np.isin(pool.values[codes], (0, 1)).all()
    if not by_cells:
        return False
    texts = pool.all_texts(codes)
    only_gaps = (pool.kinds[codes] == GAP).all() and len(set(texts)) == len(texts)
    return bool(only_gaps) or any(map(PADDED_NUMBER.fullmatch, texts))


def _distinct_integers(cells: Cells, column: int) -> bool:
    pool, codes = cells.grid.pool, cells.grid.codes[:, column]
    values = pool.values[codes]
    if (pool.kinds[codes] != NUMBER).any() or (values % 1).any():
        return False
    return len(np.unique(values)) == len(values)


def _counts_rows(cells: Cells, column: int) -> bool:
    values = cells.grid.pool.values[cells.grid.codes[:, column]]
    steady = values[0] in (0, 1) and (values == values[0] + np.arange(len(values))).all()
    return len(values) >= _TELLING and bool(steady)


def _stands_out(cells: Cells, free: list[int]) -> bool:
    """Whether the first column's distinct integers are unlike the values beside them."""
    if len(free) < 2 or len(cells) < 3 or not _distinct_integers(cells, 0):
        return False
    values = cells.grid.pool.values[cells.grid.codes[:_SAMPLE, free]]
    first, rest = values[:, 0], np.nan_to_num(values[:, 1:])
    if np.isin(rest, (0, 1)).all():
        return len(cells) >= _TELLING or bool((np.diff(first) > 0).all())
    return len(cells) >= _TELLING and bool(first.min() > 10 * np.abs(rest).max())


def require_wide(cells: Cells, item: int | None, features: list[int], guessed: bool) -> None:
    """Refuse a long or transposed table, and columns of text among the features."""
    texts = text_columns(cells, features)
    if item is not None and texts and share_of_names_in_common(cells, item, texts[0]) >= 0.5:
        raise InputError(
            f"In {cells.source}, {cells.header[item]!r} and {cells.header[texts[0]]!r} name the "
            "same things, as in a list of pairs of items. If so, give `matrix='similarity'` or "
            "`matrix='distance'`. For a long table of features, give `item` and `feature`. To "
            f"leave the column out, give `drop={cells.header[texts[0]]!r}`.{_WORDS_CURE}"
        )
    if item is not None and (feature := _long_feature(cells, item, features, texts, guessed)) >= 0:
        raise _long_table_error(cells, item, feature, features, texts, guessed)
    if texts:
        column = texts[0]
        row = int(np.argmax(cells.grid.pool.kinds[cells.grid.codes[:, column]] >= FLAG))
        others = [cells.header[other] for other in texts[1:]]
        also = f" There is text in {first_few(others)} too." if others else ""
        raise InputError(
            f"{cells.where(row, column)}, has the text {first_few([cells.text(row, column)])}, "
            f"where a number is needed.{also} Keep such a column as labels with `categories`, "
            "leave it out with `drop`, or take it as names with `item` (or `feature`, in a long "
            f"table).{_WORDS_CURE}"
        )
    transposed = cells.grid.unit == "column"
    if guessed and not transposed and item is not None and heads_features(cells.header[item]):
        raise InputError(
            f"The first column of {cells.source} is headed {cells.header[item]!r}, so its rows "
            "may be features and its columns items. If so, give `transpose=True`; if the rows are "
            f"items, give `item={cells.header[item]!r}`."
        )


def _long_table_error(
    cells: Cells, item: int, feature: int, features: list[int], texts: list[int], guessed: bool
) -> InputError:
    """The error that spells out how to read a long table."""
    if heads_features(cells.header[item]):
        item, feature = feature, item
    elif not heads_features(cells.header[feature]):
        feature = next((c for c in texts if heads_features(cells.header[c])), feature)
    if guessed:
        item = _finest_grouping(cells, item, [c for c in texts if c not in (item, feature)])
    values = [c for c in features if c not in (item, feature) and c not in texts]
    value = f"`value={cells.header[values[0]]!r}`" if len(values) == 1 else None
    wide = f"`categories` or `drop={cells.header[feature]!r}`" if texts else "`item` alone"
    return InputError(
        f"{cells.source} looks like a long table, with a row for each pair of an item and a "
        f"feature. Read it with `item={cells.header[item]!r}` `feature={cells.header[feature]!r}` "
        f"{value or '(and `value` for amounts)'}. "
        f"If each row is an item, give {wide}.{_WORDS_CURE if texts else ''}"
    )


def _finest_grouping(cells: Cells, item: int, others: list[int]) -> int:
    """`item`, or a column that divides it further, as concepts divide a domain."""
    for column in others:
        if heads_items(cells.header[item]):
            break
        (groups, group_names), (places, names) = cells.levels(item), cells.levels(column)
        nested = len(np.unique(places * len(group_names) + groups)) == len(names)
        finer = nested and len(group_names) < len(names) <= 0.75 * len(cells)
        if finer or heads_items(cells.header[column]):
            item = column
    return item


def _long_feature(
    cells: Cells, item: int, features: list[int], texts: list[int], guessed: bool
) -> int:
    """The column that tells apart the rows of each item, as features do; -1 if there is none."""
    items, names = cells.levels(item)
    if len(names) > 0.75 * len(cells):
        return -1
    headed = [column for column in features if heads_features(cells.header[column])]
    # Features known by number leave only the shape to go by: item, feature and value.
    numbered = features[:1] if guessed and len(features) <= 2 and len(cells) > _TELLING else []
    for column in texts[:3] or (headed if guessed else []) or numbered:
        places, levels = cells.levels(column)
        if not texts and (cells.grid.pool.values[cells.grid.codes[:, column]] % 1).any():
            continue
        if len(np.unique(items * len(levels) + places)) >= 0.9 * len(cells):
            return column
    return headed[0] if headed and headed[0] in texts else -1


def rater_column(
    cells: Cells, cases: Ints, used: list[int], rater: int | None = None
) -> int | None:
    """The column of raters, once it is sure that rows of one of the `cases` may be averaged."""
    spare = [column for column in range(len(cells.header)) if column not in used]
    headings = {column: folded(cells.header[column]) for column in spare}
    if rater is None:
        rater = next((c for c in spare if RATER_HEADING.fullmatch(headings[c])), cells.files)

    def differs(column: int, within: Ints) -> bool:
        places, levels = cells.levels(column)
        return len(np.unique(within * len(levels) + places)) > len(np.unique(within))

    if len(np.unique(cases)) == len(cases):
        return rater
    own = cases if rater is None else cases * len(cells) + cells.levels(rater)[0]
    texts, differing = text_columns(cells, spare), []
    for column in spare:
        is_label = column in texts or len(cells.levels(column)[1]) <= len(cells) / 4
        # What describes a rater, such as age, differs only as raters do; a condition is more.
        within = cases if _CONDITION_HEADING.search(headings[column]) else own
        counts = column == rater or _REPETITION_HEADING.search(headings[column])
        if is_label and not counts and differs(column, within):
            differing.append(cells.header[column])
    if differing:
        raise InputError(
            f"Rows of {cells.source} that judge the same thing differ in {first_few(differing)}, "
            f"so they are not averaged. Choose among them, as in `where='{differing[0]}="
            f"{cells.text(0, differing[0])}'`. If that column names the raters, head it 'rater'."
        )
    return rater
