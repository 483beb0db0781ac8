"""Find the table, and the lists that name its rows and columns, among a file's variables."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from deeplinear.core.labels import by_name
from deeplinear.errors import InputError, unknown_name
from deeplinear.io.formats.dataframes import BYTES_PER_CELL, read_frame
from deeplinear.io.formats.grid import Grid, require_room

_FEATURE_WORDS = re.compile(r"feat|col|attr|prop|output|target|var", re.IGNORECASE)
_ITEM_WORDS = re.compile(r"item|row|obj|concept|word|^names?$", re.IGNORECASE)
_PAIRS = (("inputs", "targets"), ("inputs", "outputs"), ("X", "Y"), ("x", "y"))
# The element of an array that a variable is part of, as in rdms(2).RDM or models{3}.
_ELEMENT = re.compile(r".*[)}]")
_MOST_LISTED = 12


def square_of_pairs(pairs: Any, names: Any, distances: bool = True) -> Any:
    """A vector in the order of `pdist` as a DataFrame, which says whether it holds `distances`."""
    import pandas as pd
    from scipy.spatial.distance import squareform

    square = squareform(np.ma.filled(pairs.astype(float), np.nan).ravel(), checks=False)
    np.fill_diagonal(square, np.nan)
    names = None if names is None or len(names) != len(square) else list(map(str, names))
    frame = pd.DataFrame(square, names, names or [""] * len(square))
    frame.attrs["distances"] = distances
    return frame


def grid_of_variables(
    variables: Mapping[str, Any], source: str, variable: str | None, notes: list[str]
) -> Grid:
    """The grid of the table called `variable`, or of the only one."""
    import pandas as pd

    arrays = dict(part for name, value in variables.items() for part in _flattened(name, value))
    chosen = _choose_tables(arrays, source, variable, notes)
    if len(arrays) > 1:
        parts = ", as inputs and targets" if chosen[1:] else ""
        notes.append(f"Read {' and '.join(map(repr, chosen))} from {source}{parts}.")
    tables, lists = [arrays[name] for name in chosen], {}
    for name, value in arrays.items():
        if _element(name) in ("", _element(chosen[0])):
            lists[name] = _strings(value)
    if len(tables) == 1 and isinstance(tables[0], np.ndarray) and 1 in tables[0].shape:
        # A vector holds pairs if a list names just their items.
        fitting = [one for one in lists.values() if 1 < math.comb(len(one), 2) == tables[0].size]
        tables = [square_of_pairs(tables[0], fitting[0], False)] if fitting else tables
    distances = getattr(tables[0], "attrs", {}).get("distances", False)
    for table in tables:
        require_room(source, table.shape[0], table.shape[1], BYTES_PER_CELL)
    tables = [table.toarray() if hasattr(table, "toarray") else table for table in tables]
    if bare := not any(hasattr(table, "columns") for table in tables):
        frame = _named_matrices(tables, lists)
    else:
        *inputs, frame = map(pd.DataFrame, tables)
        inputs = [by_name(one, tuple(map(str, frame.index)), chosen[0]) for one in inputs]
        frame = pd.concat([*(one.set_axis(frame.index) for one in inputs), frame], axis=1)
    grid = read_frame(frame, source, empty_rows=bare or distances)
    places = range(grid.indexed, grid.indexed + tables[0].shape[1]) if tables[1:] else ()
    return replace(grid, inputs=tuple(places), notes=tuple(notes), distances=distances)


def _named_matrices(matrices: list[Any], lists: dict[str, list[str]]) -> Any:
    """The matrices side by side as a DataFrame, named by those of the `lists` that fit."""
    import pandas as pd

    def take(count: int, words: re.Pattern[str], others: Iterable[str]) -> list[str]:
        """The first list of this length whose variable has one of `words`, or is among `others`."""
        fitting = [*filter(words.search, lists), *others]
        return next((lists.pop(name) for name in fitting if len(lists[name]) == count), [])

    rows, widths = len(matrices[0]), [matrix.shape[1] for matrix in matrices]
    of_features = {name: lists.pop(name) for name in list(filter(_FEATURE_WORDS.search, lists))}
    items = take(rows, _ITEM_WORDS, () if rows in widths else lists)
    lists |= of_features
    header = take(widths[-1], _FEATURE_WORDS, lists) or [""] * widths[-1]
    # Features may run down the rows, for `transpose=True` to put right.
    items = items or take(rows, _FEATURE_WORDS, lists)
    if widths[1:]:
        header = (take(widths[0], re.compile("input"), ()) or [""] * widths[0]) + header
    return pd.DataFrame(np.hstack(matrices).astype(float, copy=False), items or None, header)


def _flattened(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """What structs, lists, cells and stacks of square matrices hold, named as in MATLAB."""
    parts: dict[str, Any] = {}
    if isinstance(value, Mapping):
        parts = {f"{name}.{key}": part for key, part in value.items()}
    elif isinstance(value, np.ndarray) and value.dtype.names:
        for number, element in enumerate(value.ravel(order="F"), 1):
            prefix = name if value.size == 1 else f"{name}({number})"
            parts |= {f"{prefix}.{field}": element[field] for field in value.dtype.names}
    elif isinstance(value, list) or (_is_array(value, "O") and not _strings(value)):
        cells = value if isinstance(value, list) else value.ravel(order="F")
        parts = {f"{name}{{{number}}}": cell for number, cell in enumerate(cells, 1)}
    elif _is_array(value, "biuf") and value.ndim == 3:
        stack = value if value.shape[0] != value.shape[1] else np.moveaxis(value, 2, 0)
        if stack.shape[1] == stack.shape[2]:
            parts = {f"{name}({number})": matrix for number, matrix in enumerate(stack, 1)}
    if not parts:
        is_vector = _is_array(value, "biuf") and value.ndim == 1
        yield name, value[:, None] if is_vector else value
    for inner, part in parts.items():
        yield from _flattened(inner, part)


def _is_array(value: Any, kinds: str) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind in kinds


def _element(name: str) -> str:
    found = _ELEMENT.match(name)
    return found[0] if found else ""


def _choose_tables(
    arrays: dict[str, Any], source: str, variable: str | None, notes: list[str]
) -> list[str]:
    """The name of the table, or those of the inputs and the targets."""
    shapes = {
        name: value.shape
        for name, value in arrays.items()
        if hasattr(value, "columns")
        or (getattr(value, "ndim", 0) == 2 and value.dtype.kind in "biuf")
    }
    if variable is not None:
        chosen = [name.strip() for name in variable.split(",")]
        for name in chosen:
            if name not in shapes:
                raise InputError(f"{unknown_name('matrix', name, shapes)} Choose with `variable`.")
        if len(chosen) > 2 or shapes[chosen[0]][0] != shapes[chosen[-1]][0]:
            raise InputError(
                "`variable` takes one matrix, or INPUTS,TARGETS with a row for each item in both."
            )
        return chosen
    tables = [name for name, shape in shapes.items() if min(shape) > 1]
    tables = tables or [name for name, shape in shapes.items() if max(shape) > 1] or list(shapes)
    tables = [name for name in tables if not _element(name)] or tables
    for first, second in _PAIRS:
        if set(tables) == {first, second} and shapes[first][0] == shapes[second][0]:
            return [first, second]
    if not tables:
        cure = "Save one with a row for each item."
        raise InputError(" ".join([f"{source} holds no matrix of numbers.", cure, *notes]))
    if len(tables) > 1:
        sized = [f"{name} ({shapes[name][0]} × {shapes[name][1]})" for name in tables]
        listed = ", ".join(sized[:_MOST_LISTED]) + (", …" if sized[_MOST_LISTED:] else "")
        raise InputError(f"{source} holds several matrices: {listed}. Choose with `variable`.")
    return tables


def _strings(value: Any) -> list[str]:
    """The strings of a vector or cell array of text; nothing for any other variable."""
    if not isinstance(value, np.ndarray) or value.size not in value.shape:
        return []
    if value.dtype.kind == "S":
        return [name.decode(errors="replace") for name in value.ravel().tolist()]
    if value.dtype.kind in "UT":
        return list(map(str, value.ravel().tolist()))
    if value.dtype.kind == "O":
        cells = [np.asarray(cell) for cell in value.ravel()]
        if all(cell.dtype.kind == "U" for cell in cells):
            return ["".join(cell.ravel().tolist()) for cell in cells]
    return []
