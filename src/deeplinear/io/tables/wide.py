"""Read a table with a row for each item, and work out which column plays which part."""

import re
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.labels import first_few
from deeplinear.errors import InputError
from deeplinear.io.cells.layout import ITEM_HEADING, PADDED_NUMBER, SUMMARY
from deeplinear.io.cells.table import SAMPLE, Cells, repeated
from deeplinear.io.formats.grid import FLAG, GAP, MARK, NUMBER, SMALLER
from deeplinear.io.tables.items import Request
from deeplinear.io.tables.pairs import (
    names_in_common,
    pair_count,
    refuse_if_pairwise,
    refuse_if_symmetric,
)
from deeplinear.machine import require_memory

_TEXT_CURE = "If the column is no feature, give it to `drop`, `categories` or `item`."
_FEATURE_HEADING = re.compile(r"^(feature|attribute|variable|propert(y|ie))s?([ ._]?(name|id))?$")
_WORDS_CURE = " If the file holds meanings and words, give its `meaning` and `signal` columns."
# Fewer numbers than this may be distinct, or count upwards, by chance.
_TELLING = 5


def read_wide(request: Request) -> None:
    """Fill the request's items from a wide table."""
    cells, items, rules, notes = request.cells, request.items, request.rules, request.items.notes
    inputs = request.own["inputs"] or list(cells.inputs)
    names, features = _names_and_features(request, inputs)
    headings = [cells.header[column] for column in features]
    may_be_pairs = request.given["matrix"] is None and not inputs
    if may_be_pairs and names is not None:
        refuse_if_pairwise(cells.column(names), headings, cells.source)
    require_memory(3.0 * len(cells) * len(features + inputs), f"Reading {cells.source}", SMALLER)
    values = _numbers(request, features, names)
    headings = request.listed("feature_names", len(features)) or headings
    items.targets.add_numbers(values, headings, rules.missing)
    if twice := repeated(headings):
        notes.append(f"Features that share a name were kept, and numbered: {first_few(twice)}.")
    notes += _note_outsized_features(values, headings)
    for is_text, run in groupby(inputs, cells.text_columns(inputs).__contains__):
        if is_text:
            for column in run:
                labels = cells.labels(column, notes)
                request.refuse_gaps([column], np.array(labels)[:, None] == "", names)
                items.inputs.add_labels(cells.header[column], labels, rules.missing, notes)
        else:
            values = _numbers(request, columns := list(run), names)
            items.inputs.add_numbers(values, (cells.header[c] for c in columns), rules.missing)
    codes, named = items.inputs.values, request.listed("input_names", len(items.inputs.names))
    items.inputs.names = named or items.inputs.names
    if names is not None:
        items.names = _item_names(cells, names, notes)
    elif items.inputs.blocks:
        items.names = [" ".join(row) for row in zip(*map(cells.column, inputs), strict=True)]
    elif named and np.isin(codes, (0, 1)).all() and np.isin(codes.sum(axis=1), (1, 2, 3)).all():
        # Each row switches on a few inputs, whose names can then name the item.
        items.names = [" ".join(named[place] for place in np.flatnonzero(row)) for row in codes]
    request.read_labels(cells)
    if rules.repeats != "keep":
        items.merge_repeats(rules.repeats)
    targets = items.targets.values
    items.names = request.listed("item_names", len(targets)) or items.names
    if items.names is None:
        notes.append(
            "No column names the items, so they are numbered. If one does, give `item`."
            + ("" if inputs else " If some columns are inputs, give `inputs`.")
        )
    elif twice := repeated(items.names):
        notes.append(f"Repeated items were kept as rows of their own: {first_few(twice)}.")
    if may_be_pairs:
        refuse_if_symmetric(targets, cells.source)


def _names_and_features(request: Request, inputs: list[int]) -> tuple[int | None, list[int]]:
    """The column of names and the features' columns: those that were named, or else evident."""
    cells, notes, names = request.cells, request.items.notes, request.column("item")
    own = {**request.own, "inputs": inputs, "item": [] if names is None else [names]}
    for part in ("item", "inputs", "weight", "categories"):
        if clash := cells.headings(column for column in own[part] if column in own["drop"]):
            raise InputError(f"{clash} is given to both `drop` and `{part}`. Choose one.")
    free = cells.spare(*(column for places in own.values() for column in places))
    if guessed := request.given["item"] is None:
        names = _find_item_column(cells, free, notes)
    if own["columns"]:
        features = [column for column in own["columns"] if column not in own["drop"]]
    else:
        features = _find_features(cells, [c for c in free if c != names], names, notes)
    _require_wide(cells, names, features, guessed and not inputs)
    if not features:
        raise InputError(
            f"{cells.source} has no column left for features; its columns are "
            f"{first_few(cells.header)}. Check `drop` and `inputs`, or give `delimiter` if the "
            "columns were not told apart."
        )
    return names, features


def _numbers(request: Request, columns: list[int], item: int | None) -> Floats:
    """The values of `columns`, with NaN for each gap that is to be filled."""
    cells = request.cells
    gaps = np.isnan(values := cells.block(columns, _TEXT_CURE))
    blank = gaps.any() and not (cells.declares_gaps or cells.codes[:, columns][gaps].any())
    if blank and request.rules.missing is None and (values[~gaps] == 1).all():
        request.items.notes.append("The table marks only what is present, so blanks count as 0.")
    else:
        request.refuse_gaps(columns, gaps, item)
    return values


def _note_outsized_features(targets: Floats, names: Sequence[str]) -> list[str]:
    """A note on a few counts or class numbers among features that are otherwise 0 or 1."""
    large = np.flatnonzero(targets.max(axis=0) > 1)
    binary = np.count_nonzero(((targets == 0) | (targets == 1)).all(axis=0))
    if not len(large) or binary < 0.8 * len(names):
        return []
    listed = first_few([names[column] for column in large.tolist()])
    return [
        f"Most features are 0 or 1, so the larger numbers in {listed} weigh more. "
        "To leave a column out, give it to `drop` or `categories`."
    ]


def _item_names(cells: Cells, column: int, notes: list[str]) -> list[str]:
    given = list(zip(cells.column(column), cells.lines.tolist(), strict=True))
    if places := [f"{cells.unit} {line}" for name, line in given if not name]:
        notes.append(f"Items without a name are called after their row: {first_few(places)}.")
    return [name or f"{cells.unit} {line}" for name, line in given]


def _find_item_column(cells: Cells, free: list[int], notes: list[str]) -> int | None:
    """The column among `free` that names the items, if any does."""
    if not free:
        return None
    first, texts = free[0], cells.text_columns(free)
    if cells.indexed and first == 0:
        return 0
    if cells.typed and len(cells.unnamed) == len(cells.header):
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
    if _is_labelled(cells, first) or (not cells.typed and _counts_rows(cells, first)):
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


def _find_features(cells: Cells, free: list[int], item: int | None, notes: list[str]) -> list[int]:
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
    filled = cells.codes[:, free] > 0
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
    texts = cells.pool.all_texts(cells.codes[:SAMPLE, column])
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
    values = cells.pool.values[cells.codes[:SAMPLE, free]]
    first, rest = values[:, 0], np.nan_to_num(values[:, 1:])
    if np.isin(rest, (0, 1)).all():
        return len(cells) >= _TELLING or bool((np.diff(first) > 0).all())
    return len(cells) >= _TELLING and bool(first.min() > 10 * np.abs(rest).max())


def _require_wide(cells: Cells, item: int | None, features: list[int], guessed: bool) -> None:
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
    transposed = cells.unit == "column"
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
    found = [c for c in candidates if pair_count(cells, groups, c) >= 0.9 * len(cells)]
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
        finer = len(names) < pair_count(cells, groups, column) == count <= 0.75 * len(cells)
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
