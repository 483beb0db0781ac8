"""Make a dataset of a table with a row for each item."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from deeplinear.arrays import Floats, Ints
from deeplinear.core.dataset import Dataset
from deeplinear.core.labels import as_names, first_few, told_apart
from deeplinear.errors import InputError
from deeplinear.io.cells.columns import Column, Selection
from deeplinear.io.cells.layout import is_summary
from deeplinear.io.cells.name_lists import (
    NameList,
    read_names,
    repeated,
)
from deeplinear.io.cells.numerals import MARK
from deeplinear.io.cells.reader import Cells
from deeplinear.io.formats.grid import SMALLER
from deeplinear.io.tables import roles
from deeplinear.io.tables.gaps import MeanFill, fill_missing, note_empty_items, read_with_gaps
from deeplinear.io.tables.weights import Weighting, note_unheard
from deeplinear.machine import require_memory

_TEXT_CURE = "If the column is no feature, give it to `drop`, `categories` or `item`."


@dataclass(frozen=True)
class Parts:
    """The part that each column plays, by position."""

    item: int | None
    features: list[int]
    inputs: list[int]
    weight: int | None
    categories: list[int]


@dataclass(frozen=True, eq=False)
class Rows:
    """What the columns hold, with one row for each item."""

    targets: Floats
    inputs: Floats | None
    names: Sequence[str] | None
    weights: Floats | None
    categories: Mapping[str, Sequence[str]]
    fills: list[MeanFill]


def assign_parts(
    cells: Cells,
    notes: list[str],
    *,
    item: Column | Literal[False] | None,
    columns: Selection,
    drop: Selection,
    inputs: Selection,
    weight: Column | None,
    categories: Selection,
) -> Parts:
    """Give each column the part that the user named, or else the one it evidently has."""
    given = {
        "item": [] if item is None or item is False else [cells.index(item)],
        "columns": cells.indices(columns),
        "drop": cells.indices(drop),
        "inputs": cells.indices(inputs) or list(cells.grid.inputs),
        "weight": [] if weight is None else [cells.index(weight)],
        "categories": cells.indices(categories),
    }
    for part in ("item", "inputs", "weight", "categories"):
        if clash := [cells.header[column] for column in given[part] if column in given["drop"]]:
            raise InputError(
                f"{first_few(clash)} is given to both `drop` and `{part}`. Choose one."
            )
    taken = {column for places in given.values() for column in places}
    free = [column for column in cells.places if column not in taken]
    names = next(iter(given["item"]), None)
    if item is None:
        names = roles.find_item_column(cells, free, notes)
    free = [column for column in free if column != names]
    if given["columns"]:
        free = [column for column in given["columns"] if column not in given["drop"]]
    elif names is not None and (numbering := roles.numbering_columns(cells, free)):
        free = _leave_out(cells, free, numbering, "as it only numbers the rows", notes)
    roles.require_wide(cells, names, free, guessed=item is None and not given["inputs"])
    if not free:
        raise InputError(
            f"{cells.source} has no column left for features; its columns are "
            f"{first_few(cells.header)}. Check `drop` and `inputs`, or give `delimiter` if the "
            "columns were not told apart."
        )
    if not given["columns"]:
        free = _without_fillers(cells, free, notes)
    return Parts(
        names, free, given["inputs"], next(iter(given["weight"]), None), given["categories"]
    )


def _without_fillers(cells: Cells, features: list[int], notes: list[str]) -> list[int]:
    pool, codes = cells.grid.pool, cells.grid.codes[:, features]
    blank = ~codes.any(axis=0)
    # Where only presence is marked, a blank column is a feature that no item has.
    if (
        blank.any()
        and not (pool.kinds[codes] == MARK).any()
        and (pool.values[codes[codes > 0]] != 1).any()
    ):
        empty = [features[place] for place in np.flatnonzero(blank)]
        features = _leave_out(cells, features, empty, "as it is blank", notes)
    labelled = [column for column in features if is_summary(cells.header[column])]
    if labelled and len(features) > len(labelled) + 1:
        others = [column for column in features if column not in labelled]
        values = np.nan_to_num(pool.values[cells.grid.codes[:, others]])
        for column in labelled:
            own = np.nan_to_num(pool.values[cells.grid.codes[:, column]])
            if any(np.allclose(own, fit, 2e-3, 6e-3) for fit in (values.sum(1), values.mean(1))):
                features = _leave_out(cells, features, [column], "as it sums up the others", notes)
    return features


def _leave_out(
    cells: Cells, features: list[int], unwanted: list[int], why: str, notes: list[str]
) -> list[int]:
    names = first_few([cells.header[column] for column in unwanted])
    notes.append(f"Left out {names}, {why}. `columns` names the features outright.")
    return sorted(set(features) - set(unwanted))


def wide_dataset(
    cells: Cells,
    parts: Parts,
    notes: list[str],
    *,
    missing: str | None,
    repeats: str,
    weighting: Weighting,
    item_names: NameList | None,
    feature_names: NameList | None,
    input_names: NameList | None,
) -> tuple[Dataset, list[MeanFill]]:
    """The dataset that `cells` hold, given each column's part; and the means that fill it."""
    size = len(cells) * (len(parts.features) + len(parts.inputs))
    require_memory(3.0 * size, f"Reading {cells.source}", SMALLER)
    targets = read_with_gaps(cells, parts.features, missing, notes, parts.item, _TEXT_CURE)
    fills = fill_missing(targets, missing, notes, "targets", range(len(parts.features)))
    outputs = [cells.header[column] for column in parts.features]
    if feature_names is not None:
        outputs = read_names(feature_names, len(outputs), "feature_names", "features", notes)
    if twice := repeated(outputs):
        notes.append(f"Features that share a name were kept, and numbered: {first_few(twice)}.")
    notes += _note_outsized_features(targets, outputs)
    inputs, ins, blocks = _read_inputs(cells, parts, missing, notes, fills)
    if input_names is not None:
        ins = read_names(input_names, len(ins), "input_names", "inputs (`inputs`)", notes)
    names: Sequence[str] | None = None
    if parts.item is not None:
        names = _item_names(cells, parts.item, notes)
    elif blocks:
        names = [" ".join(row) for row in zip(*map(cells.column, parts.inputs), strict=True)]
    elif inputs is not None and input_names is not None and _is_sparse_code(inputs):
        names = [" ".join(ins[place] for place in np.flatnonzero(row)) for row in inputs]
    rows = Rows(
        targets,
        inputs,
        names,
        None if parts.weight is None else weighting.read(cells, parts.weight),
        cells.categories(parts.categories, notes),
        fills,
    )
    if repeats != "keep":
        rows = _merge_repeats(rows, repeats, notes)
    if item_names is not None:
        rows = replace(
            rows, names=read_names(item_names, len(rows.targets), "item_names", "items", notes)
        )
    if rows.names is None:
        notes.append(
            "No column names the items, so they are numbered; `item` names one."
            + ("" if parts.inputs else " If some columns are inputs, give `inputs`.")
        )
    elif twice := repeated(rows.names):
        notes.append(f"Repeated items were kept as rows of their own: {first_few(twice)}.")
    items = as_names(rows.names, len(rows.targets), "item_names", "item")
    notes += note_unheard(items, rows.weights)
    if rows.inputs is None and rows.targets.any():
        notes += note_empty_items(items, np.count_nonzero(rows.targets, axis=1) == 0)
    data = Dataset(
        rows.inputs,
        rows.targets,
        item_names=rows.names,
        input_names=told_apart(ins) or None,
        output_names=told_apart(outputs),
        weights=rows.weights,
        input_blocks=blocks,
        categories=rows.categories,
        name=cells.name,
        notes=notes,
    )
    return data, rows.fills


def _note_outsized_features(targets: Floats, names: Sequence[str]) -> list[str]:
    """A note on a few counts or class numbers among features that are otherwise 0 or 1."""
    large = np.flatnonzero(targets.max(axis=0) > 1)
    binary = np.count_nonzero(((targets == 0) | (targets == 1)).all(axis=0))
    if not len(large) or binary < 0.8 * len(names):
        return []
    listed = first_few([names[column] for column in large.tolist()])
    return [
        f"Most features are 0 or 1, so the larger numbers in {listed} weigh more. "
        "`drop` or `categories` leaves a column out."
    ]


def _item_names(cells: Cells, column: int, notes: list[str]) -> list[str]:
    names = list(cells.column(column))
    blank = [row for row, name in enumerate(names) if not name]
    for row in blank:
        names[row] = f"{cells.grid.unit} {cells.lines[row]}"
    if blank:
        notes.append(
            f"Items without a name go by their place: {first_few([names[r] for r in blank])}."
        )
    return names


def _is_sparse_code(inputs: Floats) -> bool:
    """Whether each row switches on a few inputs, whose names can then name the item."""
    active = inputs.sum(axis=1)
    return bool(np.isin(inputs, (0, 1)).all() and active.min() >= 1 and active.max() <= 3)


def _read_inputs(
    cells: Cells, parts: Parts, missing: str | None, notes: list[str], fills: list[MeanFill]
) -> tuple[Floats | None, list[str], dict[str, slice]]:
    """The inputs, their names, and a block for each column of text, which becomes one-hot."""
    if not parts.inputs:
        return None, [], {}
    texts = roles.text_columns(cells, parts.inputs)
    numeric = [column for column in parts.inputs if column not in texts]
    values = read_with_gaps(cells, numeric, missing, notes, parts.item)
    numbers = dict(zip(numeric, values.T, strict=True))
    pieces, blocks = [], {}
    names: list[str] = []
    for column in parts.inputs:
        heading = cells.header[column]
        if column in numbers:
            pieces.append(numbers[column])
            names.append(heading)
            continue
        places, levels = cells.names(column)
        require_memory(3.0 * len(cells) * len(levels), f"One-hot {heading!r}", "Check `inputs`.")
        pieces.append(places[:, None] == np.arange(len(levels)))
        blocks[heading] = slice(len(names), len(names) + len(levels))
        names += [f"{heading}={level}" for level in levels]
        notes.append(f"{heading!r} became {len(levels):,} inputs, one for each of its values.")
    inputs = np.column_stack(pieces).astype(np.float64)
    fills += fill_missing(inputs, missing, notes, "inputs", range(len(names)))
    return inputs, names, blocks


def _merge_repeats(rows: Rows, how: str, notes: list[str]) -> Rows:
    """One row for all those with the same name and inputs."""
    if rows.names is None and rows.inputs is None:
        raise InputError("`repeats` needs `item` or `inputs`, to tell which rows are one item.")
    seen: dict[tuple[str, bytes], int] = {}
    keys = (
        (
            "" if rows.names is None else rows.names[row],
            b"" if rows.inputs is None else rows.inputs[row].tobytes(),
        )
        for row in range(len(rows.targets))
    )
    groups: Ints = np.array([seen.setdefault(key, len(seen)) for key in keys])
    first = np.unique(groups, return_index=True)[1]

    def merged(values: Any, how: str) -> Floats:
        sums = np.zeros((len(first), values.shape[1]))
        np.add.at(sums, groups, values)
        return sums / np.bincount(groups)[:, None] if how == "mean" else sums

    fills = [
        replace(
            fill,
            totals=merged(fill.totals, "sum"),
            counts=merged(fill.counts, "sum"),
            shares=merged(fill.shares, how if fill.side == "targets" else "mean"),
        )
        for fill in rows.fills
    ]
    if len(first) < len(groups):
        notes.append(f"The {len(groups):,} rows became {len(first):,} items, each its rows' {how}.")
    else:
        notes.append("No item has several rows in the table itself, so none are merged there.")
    return Rows(
        merged(rows.targets, how),
        None if rows.inputs is None else rows.inputs[first],
        None if rows.names is None else [rows.names[row] for row in first],
        None if rows.weights is None else np.bincount(groups, rows.weights).astype(np.float64),
        {level: [labels[row] for row in first] for level, labels in rows.categories.items()},
        fills,
    )
