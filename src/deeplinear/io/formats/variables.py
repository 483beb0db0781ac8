"""Files of MATLAB, NumPy and rsatoolbox: the table and its names among a file's variables.

Nothing is unpickled.
"""

import io
import math
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from deeplinear.core.labels import by_name
from deeplinear.errors import InputError, MissingExtraError, unknown_name
from deeplinear.io.formats.dataframes import BYTES_PER_CELL, as_file, read_frame, reading_with
from deeplinear.io.formats.grid import Grid, require_room
from deeplinear.results.parts import Detail

_FEATURE_WORDS = re.compile(r"feat|col|attr|prop|output|target|var", re.IGNORECASE)
_ITEM_WORDS = re.compile(r"item|row|obj|concept|word|^names?$", re.IGNORECASE)
_PAIRS = (("inputs", "targets"), ("inputs", "outputs"), ("X", "Y"), ("x", "y"))
# The element of an array that a variable is part of, as in rdms(2).RDM or models{3}.
_ELEMENT = re.compile(r".*[)}]")
_MOST_LISTED = 12
_DAMAGE = (ValueError, TypeError, IndexError, OSError, EOFError, zlib.error, zipfile.BadZipFile)


def read_mat(raw: bytes, source: str, variable: str | None) -> Grid:
    """The grid of a MATLAB file's bytes."""
    notes = []
    try:
        found = _load_with_scipy(raw, source)
    except NotImplementedError:  # SciPy's word for format 7.3.
        found = _load_with_matio(raw, source)
    if "__function_workspace__" in found:
        # That is where MATLAB keeps strings, tables and other objects, which SciPy cannot read.
        try:
            found = _load_with_matio(raw, source)
        except (MissingExtraError, InputError) as error:
            notes.append(f"The strings and tables in {source} were left out. {error}")
    variables = {name: value for name, value in found.items() if not name.startswith("__")}
    return grid_of_variables(variables, source, variable, notes)


def _load_with_scipy(raw: bytes, source: str) -> dict[str, Any]:
    from scipy.io import loadmat, whosmat
    from scipy.io.matlab import MatReadError

    # It cannot list a file with objects in it; and damage is for `loadmat` to report.
    with suppress(*_DAMAGE, MatReadError):
        for _, shape, kind in whosmat(io.BytesIO(raw)):
            if kind != "sparse" and len(shape) > 1:
                require_room(source, shape[0], int(np.prod(shape[1:])), 8)
    try:
        # Older SciPy calls every object "None", and warns that the name repeats.
        with warnings.catch_warnings(action="ignore"):
            return dict(loadmat(io.BytesIO(raw)))
    except (*_DAMAGE, MatReadError) as error:
        raise InputError(f"{source} is a damaged MATLAB file ({error}). Save it again.") from None


def _load_with_matio(raw: bytes, source: str) -> dict[str, Any]:
    with reading_with("matio", source, "a MATLAB file") as matio, as_file(raw) as path:
        return dict(matio.load_from_mat(path))


def read_numpy(raw: bytes, source: str, variable: str | None) -> Grid:
    """The grid of the bytes of an .npz or .npy file."""
    arrays: dict[str, Any] = {}
    notes: list[str] = []
    try:
        loaded = np.load(stream := io.BytesIO(raw), allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            loaded = {"array": loaded}
        elif {"format", "shape", "data"} <= set(loaded):
            from scipy.sparse import load_npz

            loaded = {"array": load_npz(io.BytesIO(raw))}
        for name in loaded:
            try:
                arrays[name] = loaded[name]
            except ValueError:
                notes.append(
                    f"{name!r} in {source} was left out: it is damaged or holds pickled objects, "
                    "which are unsafe to load. Save names with dtype=str."
                )
    except _DAMAGE:
        raise InputError(
            f"{source} is a damaged NumPy file, or holds pickled objects, which are unsafe to "
            "load. Save it again with plain arrays of numbers and of text."
        ) from None
    if raw.startswith(b"\x93NUMPY") and stream.read(1):
        raise InputError(f"{source} holds several arrays, one after another. Save them as one.")
    return grid_of_variables(arrays, source, variable, notes)


def read_rdms(raw: bytes, source: str, variable: str | None) -> Grid:
    """The grid of one dissimilarity matrix in the HDF5 file that rsatoolbox saves."""
    import h5py

    try:
        with h5py.File(io.BytesIO(raw)) as file:
            pairs = file["dissimilarities"]
            require_room(source, len(pairs), 2 * pairs.shape[1], 8)
            stack, measure = pairs[:], str(file.attrs.get("dissimilarity_measure"))
            # `calc_rdm_unbalanced` leaves this descriptor, and does not call its squares so.
            unbalanced = "cv_descriptor" in {*file["descriptors"], *file["descriptors"].attrs}
            count = len(square_of_pairs(stack[0], None))
            patterns = file["pattern_descriptors"]
            # Other descriptors, such as a category, do not tell the patterns apart.
            labels = [
                [name.decode() if isinstance(name, bytes) else str(name) for name in names[:]]
                for key, names in (dict(patterns.attrs) | dict(patterns)).items()
                if key != "index" and getattr(names, "shape", None) == (count,)
            ]
    except (*_DAMAGE, KeyError):
        raise InputError(
            f"{source} is an HDF5 file, but not one of rsatoolbox's dissimilarity matrices. "
            "Save the table as CSV, Parquet or .npz."
        ) from None
    notes: list[str] = []
    squares = ("crossnobis", "euclidean", "mahalanobis") if unbalanced else ("crossnobis",)
    if "squared" in measure.lower() or measure in squares:
        stack = np.sqrt(np.maximum(stack, 0))
        taken = "their square roots were taken, and negative ones count as 0"
        notes.append(Detail(f"{source} holds squared distances ({measure}), so {taken}."))
    names = next((names for names in labels if len(set(names)) == len(names)), None)
    arrays = {f"rdm({n})": square_of_pairs(row, names) for n, row in enumerate(stack, 1)}
    return grid_of_variables(arrays, source, variable, notes)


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
