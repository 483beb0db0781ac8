"""Read a table with a row for each item."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.labels import first_few
from deeplinear.errors import InputError
from deeplinear.io.cells.table import Cells, repeated
from deeplinear.io.formats.grid import SMALLER
from deeplinear.io.tables import roles
from deeplinear.io.tables.items import Request
from deeplinear.io.tables.pairs import refuse_if_pairwise, refuse_if_symmetric
from deeplinear.machine import require_memory

_TEXT_CURE = "If the column is no feature, give it to `drop`, `categories` or `item`."


def read_wide(request: Request) -> None:
    """Fill the request's items from a wide table."""
    cells, items, rules, notes = request.cells, request.items, request.rules, request.items.notes
    inputs = request.own["inputs"] or list(cells.grid.inputs)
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
        names = roles.find_item_column(cells, free, notes)
    if own["columns"]:
        features = [column for column in own["columns"] if column not in own["drop"]]
    else:
        features = roles.find_features(cells, [c for c in free if c != names], names, notes)
    roles.require_wide(cells, names, features, guessed and not inputs)
    if not features:
        raise InputError(
            f"{cells.source} has no column left for features; its columns are "
            f"{first_few(cells.header)}. Check `drop` and `inputs`, or give `delimiter` if the "
            "columns were not told apart."
        )
    return names, features


def _numbers(request: Request, columns: list[int], item: int | None) -> Floats:
    """The values of `columns`, with NaN for each gap that is to be filled."""
    values, grid = request.cells.block(columns, _TEXT_CURE), request.cells.grid
    gaps = np.isnan(values)
    blank = gaps.any() and not (grid.declares_gaps or grid.codes[:, columns][gaps].any())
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
    if places := [f"{cells.grid.unit} {line}" for name, line in given if not name]:
        notes.append(f"Items without a name are called after their row: {first_few(places)}.")
    return [name or f"{cells.grid.unit} {line}" for name, line in given]
