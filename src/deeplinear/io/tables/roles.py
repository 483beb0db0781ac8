"""Work out which column of a table names the items, which hold features, and which the raters."""

import re
from typing import Any

import numpy as np

from deeplinear.arrays import Ints
from deeplinear.core.labels import first_few
from deeplinear.errors import InputError
from deeplinear.io.cells.layout import ITEM_HEADING, PADDED_NUMBER, SUMMARY
from deeplinear.io.cells.table import SAMPLE, Cells, gist
from deeplinear.io.formats.grid import FLAG, GAP, MARK, NUMBER

_FEATURE_HEADING = re.compile(r"^(feature|attribute|variable|propert(y|ie))s?([ ._]?(name|id))?$")
RATER_HEADING = re.compile(
    r"^(rater|participant|subject|subj|respondent|worker|judge|annotator|pp|who|id)"
    r"([ ._]?(id|nr|no|number|code))?$"
)
_CONDITION_HEADING = re.compile(r"cond|language|measure|task|group")
_REPETITION_HEADING = re.compile(r"trial|order|repe|block|\brun\b|time|date|\brt\b|side|position")
_WORDS_CURE = " If the file holds meanings and words, give its `meaning` and `signal` columns."
# Fewer numbers than this may be distinct, or count upwards, by chance.
_TELLING = 5


def names_in_common(cells: Cells, first: int, second: int) -> int:
    """How many names two columns share, if that is most of them, as in a list of pairs; else 0."""
    one, other = (set(map(gist, cells.levels(column)[1])) for column in (first, second))
    return len(one & other) if 2 * len(one & other) >= max(len(one), len(other)) else 0


def find_item_column(cells: Cells, free: list[int], notes: list[str]) -> int | None:
    """The column among `free` that names the items, if any does."""
    if not free:
        return None
    first, texts = free[0], cells.text_columns(free)
    if cells.grid.indexed and first == 0:
        return 0
    if cells.grid.typed and len(cells.unnamed) == len(cells.header):
        return None
    if first in texts:
        return first
    if texts:
        item = (cells.headed(ITEM_HEADING, texts) or texts)[0]
        # Distinct names in the first column outrank a class label further along.
        if len(cells.levels(item)[1]) <= len(cells) / 2 and _is_labelled(cells, first):
            return first
        notes.append(f"Item names come from {cells.header[item]!r}. To change that, give `item`.")
        return item
    if _is_labelled(cells, first) or (not cells.grid.typed and _counts_rows(cells, first)):
        notes.append(
            f"Item names come from {cells.header[first]!r}. If it is a feature, give `item=False`."
        )
        return first
    if first == 0 and _stands_out(cells, free):
        raise InputError(
            f"{cells.header[0]!r} in {cells.source} has a different whole number in each row, so "
            f"it may number the items. If so, give `item={cells.header[0]!r}`; if it is a feature, "
            "give `item=False`."
        )
    return None


def find_features(cells: Cells, free: list[int], item: int | None, notes: list[str]) -> list[int]:
    """The `free` columns, less those that number the rows, are blank, or sum up the others."""

    def leave_out(unwanted: list[int], why: str) -> None:
        if unwanted:
            free[:] = sorted(set(free) - set(unwanted))
            names = cells.headings(unwanted)
            notes.append(f"Left out {names}, as it {why}. To keep it, give `columns`.")

    if item is not None:
        first = [column for column in free[:1] if column == 0]
        ids = [*cells.headed(ITEM_HEADING, free), *cells.unnamed.intersection(first)]
        ids = [c for c in ids if _is_labelled(cells, c) and _distinct_integers(cells, c)]
        counts = [column for column in first if _counts_rows(cells, column)]
        leave_out(sorted({*ids, *counts}), "only numbers the rows")
    filled = cells.grid.codes[:, free] > 0
    blank = [free[place] for place in np.flatnonzero(~filled.any(axis=0))]
    # Where only presence is marked, a blank column is a feature that no item has.
    if blank and not (cells.kinds(free) == MARK).any() and (cells.values(free)[filled] != 1).any():
        leave_out(blank, "is blank")
    totals = cells.headed(SUMMARY, free)
    if totals and len(others := [column for column in free if column not in totals]) > 1:
        values = np.nan_to_num(cells.values(others))
        for column in totals:
            own = np.nan_to_num(cells.values(column))
            if any(np.allclose(own, fit, 2e-3, 6e-3) for fit in (values.sum(1), values.mean(1))):
                leave_out([column], "sums up the others")
    return free


def _is_labelled(cells: Cells, column: int) -> bool:
    """Whether the heading, or numbers such as 007, mark `column` as names."""
    if column == 0 and cells.unnamed == {0} and len(cells.header) > 1:
        return True
    if cells.headed(ITEM_HEADING, [column]):
        # "word" or "object" may also be a feature that items have or lack.
        return len(cells) <= 2 or not np.isin(cells.values(column), (0, 1)).all()
    texts = cells.grid.pool.all_texts(cells.grid.codes[:SAMPLE, column])
    only_gaps = (cells.kinds(column) == GAP).all() and len(set(texts)) == len(texts)
    return bool(only_gaps) or any(map(PADDED_NUMBER.fullmatch, texts))


def _distinct_integers(cells: Cells, column: int) -> bool:
    values = cells.values(column)
    whole = (cells.kinds(column) == NUMBER).all() and not (values % 1).any()
    return bool(whole) and len(np.unique(values)) == len(values)


def _counts_rows(cells: Cells, column: int) -> bool:
    values = cells.values(column)
    steady = values[0] in (0, 1) and (values == values[0] + np.arange(len(values))).all()
    return len(values) >= _TELLING and bool(steady)


def _stands_out(cells: Cells, free: list[int]) -> bool:
    """Whether the first column's distinct integers are unlike the values beside them."""
    if len(free) < 2 or len(cells) < 3 or not _distinct_integers(cells, 0):
        return False
    values = cells.grid.pool.values[cells.grid.codes[:SAMPLE, free]]
    first, rest = values[:, 0], np.nan_to_num(values[:, 1:])
    if np.isin(rest, (0, 1)).all():
        return len(cells) >= _TELLING or bool((np.diff(first) > 0).all())
    return len(cells) >= _TELLING and bool(first.min() > 10 * np.abs(rest).max())


def require_wide(cells: Cells, item: int | None, features: list[int], guessed: bool) -> None:
    """Refuse a long or transposed table, and columns of text among the features."""
    texts = cells.text_columns(features)
    if item is not None and texts and names_in_common(cells, item, texts[0]):
        raise InputError(
            f"In {cells.source}, {cells.header[item]!r} and {cells.header[texts[0]]!r} name the "
            "same things, as in a list of pairs of items. If so, give `matrix='similarity'` or "
            "`matrix='distance'`. For a long table of features, give `item` and `feature`. To "
            f"leave the column out, give `drop={cells.header[texts[0]]!r}`.{_WORDS_CURE}"
        )
    if item is not None:
        _refuse_long(cells, item, features, texts, guessed)
    if texts:
        also = f" There is text in {cells.headings(texts[1:])} too." if texts[1:] else ""
        cells.refuse(
            cells.kinds(texts[0]) >= FLAG,
            texts[0],
            f", which is text or a category, where a number is needed.{also} Keep it as labels "
            "with `categories`, leave it out with `drop`, or take it as names with `item` (or "
            f"`feature`, in a long table).{_WORDS_CURE}",
        )
    transposed = cells.grid.unit == "column"
    if guessed and not transposed and item is not None and cells.headed(_FEATURE_HEADING, [item]):
        raise InputError(
            f"The first column of {cells.source} is headed {cells.header[item]!r}, so its rows "
            "may be features and its columns items. If so, give `transpose=True`; if the rows are "
            f"items, give `item={cells.header[item]!r}`."
        )


def _refuse_long(
    cells: Cells, item: int, features: list[int], texts: list[int], guessed: bool
) -> None:
    """If a column tells apart the rows of each item, as features do, say how to read the table."""
    headed, (groups, names) = cells.headed(_FEATURE_HEADING, features), cells.levels(item)
    if len(names) > 0.75 * len(cells):
        return
    # Features known by number leave only the shape to go by: item, feature and value.
    numbered = headed or (features[:1] if len(features) <= 2 and len(cells) > _TELLING else [])
    candidates = texts[:3] or [c for c in numbered if guessed and not (cells.values(c) % 1).any()]
    found = [c for c in candidates if _pair_count(cells, groups, c) >= 0.9 * len(cells)]
    if not (found := found or [column for column in headed[:1] if column in texts]):
        return
    feature, usual = found[0], cells.headed(ITEM_HEADING, [item, *features])
    if cells.headed(_FEATURE_HEADING, [item]):
        item, feature = feature, item
    elif feature not in headed:
        feature = next((column for column in texts if column in headed), feature)
    # The items are the finest grouping, as concepts divide a domain.
    for column in [c for c in texts if guessed and c not in (item, feature)]:
        (groups, names), count = cells.levels(item), len(cells.levels(column)[1])
        finer = len(names) < _pair_count(cells, groups, column) == count <= 0.75 * len(cells)
        if item not in usual and (finer or column in usual):
            item = column
    values = [c for c in features if c not in (item, feature, *texts)]
    value = f"`value={cells.header[values[0]]!r}`" if len(values) == 1 else None
    wide = f"`categories` or `drop={cells.header[feature]!r}`" if texts else "`item` alone"
    raise InputError(
        f"{cells.source} looks like a long table, with a row for each pair of an item and a "
        f"feature. Read it with `item={cells.header[item]!r}` `feature={cells.header[feature]!r}` "
        f"{value or '(and `value` for amounts)'}. "
        f"If each row is an item, give {wide}.{_WORDS_CURE if texts else ''}"
    )


def _pair_count(cells: Cells, groups: Ints, column: int) -> int:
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
        if is_label and _pair_count(cells, within, column) > len(np.unique(within)):
            differing.append(cells.header[column])
    if differing:
        raise InputError(
            f"Rows of {cells.source} that judge the same thing differ in {first_few(differing)}, "
            f"so they are not averaged. Choose among them, as in `where='{differing[0]}="
            f"{cells.text(0, differing[0])}'`. If that column names the raters, rename it 'rater'."
        )
    return rater


def only_column(cells: Cells, parameter: str, does: str, among: list[int], usual: Any = "") -> int:
    """The one column `among` some, or the one with a `usual` heading; or an error that asks."""
    if len(found := cells.headed(usual, among) or among) == 1:
        return found[0]
    choice = f": one of {cells.headings(among)}" if among else ""
    raise InputError(f"Say with `{parameter}` which column of {cells.source} {does}{choice}.")
