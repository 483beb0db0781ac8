"""Read a matrix and its names from a MATLAB or NumPy file into a grid. Nothing is unpickled."""

import io
import re
import zipfile
import zlib
from contextlib import suppress
from typing import Any

import numpy as np

from deeplinear.errors import InputError, unknown_name
from deeplinear.io.formats.grid import Grid, PoolBuilder, require_room

_BYTES_PER_CELL = 60
_FEATURE_WORDS = re.compile(r"feat|col|attr|prop|output|target|var", re.IGNORECASE)
_ITEM_WORDS = re.compile(r"item|row|obj|concept|word|^names?$", re.IGNORECASE)
_PAIRS = (("inputs", "targets"), ("inputs", "outputs"), ("X", "Y"), ("x", "y"))
_DAMAGE = (ValueError, TypeError, IndexError, OSError, EOFError, zlib.error, zipfile.BadZipFile)


def read_mat(raw: bytes, source: str, variable: str | None) -> Grid:
    """The grid of a MATLAB file's bytes."""
    from scipy.io import loadmat, whosmat
    from scipy.io.matlab import MatReadError

    try:
        for _, shape, kind in whosmat(io.BytesIO(raw)):
            if kind != "sparse" and len(shape) > 1:
                require_room(source, shape[0], int(np.prod(shape[1:])), 8)
        found = loadmat(io.BytesIO(raw))
    except NotImplementedError:
        raise InputError(
            f"{source} is in MATLAB's format 7.3, which is not read. "
            "Save it again with save(file, '-v7')."
        ) from None
    except (*_DAMAGE, MatReadError) as error:
        raise InputError(f"{source} is a damaged MATLAB file ({error}). Save it again.") from None
    arrays: dict[str, Any] = {}
    for name, value in found.items():
        fields = getattr(getattr(value, "dtype", None), "names", None)
        if fields and value.size == 1:
            arrays |= {f"{name}.{field}": value[field].item() for field in fields}
        elif not name.startswith("__"):
            arrays[name] = value
    return _grid(arrays, source, variable, [])


def read_numpy(raw: bytes, source: str, variable: str | None) -> Grid:
    """The grid of the bytes of an .npz or .npy file."""
    arrays: dict[str, Any] = {}
    notes: list[str] = []
    try:
        loaded = np.load(stream := io.BytesIO(raw), allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            if stream.read(1):
                raise InputError(f"{source} holds several arrays in a row. Save them as one.")
            return _grid({"array": loaded}, source, variable, notes)
        if {"format", "shape", "data"} <= set(loaded):
            from scipy.sparse import load_npz

            return _grid({"array": load_npz(io.BytesIO(raw))}, source, variable, notes)
        for name in loaded:
            with suppress(ValueError):
                arrays[name] = loaded[name]
            if name not in arrays:
                notes.append(
                    f"{name!r} in {source} was left out: it is damaged or holds pickled objects, "
                    "which are unsafe to load. Save names with dtype=str."
                )
    except InputError:
        raise
    except _DAMAGE:
        raise InputError(
            f"{source} is a damaged NumPy file, or holds pickled objects, which are unsafe to "
            "load. Save it again with plain arrays of numbers and of text."
        ) from None
    return _grid(arrays, source, variable, notes)


def _grid(arrays: dict[str, Any], source: str, variable: str | None, notes: list[str]) -> Grid:
    chosen = _choose(arrays, source, variable, notes)
    rows = arrays[chosen[0]].shape[0]
    widths = [arrays[name].shape[1] for name in chosen]
    require_room(source, rows, sum(widths), _BYTES_PER_CELL)
    lists = {name: names for name, value in arrays.items() if (names := _names(value))}
    others = {name: names for name, names in lists.items() if not _FEATURE_WORDS.search(name)}
    items = _take(lists, others, rows, _ITEM_WORDS, rows not in widths)
    header = _take(lists, lists, widths[-1], _FEATURE_WORDS, True) or [""] * widths[-1]
    if not items:
        # Features may run down the rows, for `transpose=True` to put right.
        items = _take(lists, lists, rows, _FEATURE_WORDS, True)
    if len(chosen) == 2:
        header = (
            _take(lists, lists, widths[0], re.compile("input"), False) or [""] * widths[0]
        ) + header
    used = " and ".join(map(repr, chosen))
    if len(arrays) > 1:
        notes.append(
            f"Read {used} from {source}" + (", as inputs and targets." if chosen[1:] else ".")
        )
    builder = PoolBuilder()
    dense = [
        arrays[name].toarray() if hasattr(arrays[name], "toarray") else arrays[name]
        for name in chosen
    ]
    codes = np.vstack([builder.of_texts(header), builder.of_numbers(np.hstack(dense))])
    if items:
        codes = np.column_stack([builder.of_texts(["", *items]), codes])
    pool, codes = builder.finish(codes)
    inputs = tuple(range(bool(items), bool(items) + widths[0])) if len(chosen) == 2 else ()
    return Grid(
        source,
        pool,
        codes,
        np.arange(len(codes)),
        header=True,
        indexed=bool(items),
        inputs=inputs,
        notes=tuple(notes),
    )


def _choose(
    arrays: dict[str, Any], source: str, variable: str | None, notes: list[str]
) -> list[str]:
    """The name of the table, or those of the inputs and the targets."""
    shapes = {
        name: value.shape
        for name, value in arrays.items()
        if getattr(value, "ndim", 0) == 2 and value.dtype.kind in "biuf"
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
    tables = [name for name, shape in shapes.items() if min(shape) > 1] or list(shapes)
    for first, second in _PAIRS:
        if set(tables) == {first, second} and shapes[first][0] == shapes[second][0]:
            return [first, second]
    if not tables:
        raise InputError(
            " ".join(
                [f"{source} holds no matrix of numbers. Save one with a row for each item.", *notes]
            )
        )
    if len(tables) > 1:
        listed = ", ".join(f"{name} ({shapes[name][0]} × {shapes[name][1]})" for name in tables)
        raise InputError(f"{source} holds several matrices: {listed}. Choose with `variable`.")
    return tables


def _names(value: Any) -> list[str]:
    """The strings of a vector or cell array of text; nothing for any other variable."""
    if not isinstance(value, np.ndarray) or value.size not in value.shape:
        return []
    if value.dtype.kind == "S":
        return [name.decode(errors="replace") for name in value.ravel().tolist()]
    if value.dtype.kind == "U":
        return list(value.ravel().tolist())
    if value.dtype.kind == "O":
        cells = [np.asarray(cell) for cell in value.ravel()]
        if all(cell.dtype.kind == "U" for cell in cells):
            return ["".join(cell.ravel().tolist()) for cell in cells]
    return []


def _take(
    lists: dict[str, list[str]],
    among: dict[str, list[str]],
    count: int,
    words: re.Pattern[str],
    by_length: bool,
) -> list[str]:
    """Remove from `lists` the names that fit, known by their variable or by length alone."""
    fitting = [name for name, names in among.items() if len(names) == count]
    fitting = [name for name in fitting if words.search(name)] or (fitting if by_length else [])
    return lists.pop(fitting[0]) if fitting else []
