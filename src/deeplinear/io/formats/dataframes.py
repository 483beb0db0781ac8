"""Read a DataFrame into a grid with its types; and Parquet, Feather and SPSS files through one."""

import importlib
import io
import itertools
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from deeplinear.core.labels import first_few
from deeplinear.errors import InputError, MissingExtraError
from deeplinear.io.formats import grid
from deeplinear.io.formats.grid import FLAG, Coded, Grid, interpret, require_room
from deeplinear.results.parts import Detail

BYTES_PER_CELL = 60


def read_frame(frame: Any, source: str, empty_rows: bool = False) -> Grid:
    """The grid of a DataFrame. Its index comes first, unless it only numbers the rows.

    As in a text file, an empty row is no item; but a matrix keeps its `empty_rows`.
    """
    index, types = frame.index, list(frame.dtypes)
    # Beside a column of text, bare integers are only what filtering has left of 0, 1, 2, ….
    counts = index.dtype.kind in "iu" and (
        np.array_equal(index, np.arange(len(index))) or any(kind.kind in "OU" for kind in types)
    )
    indexed = index.name is not None or not counts
    levels = [index.get_level_values(level) for level in range(index.nlevels)] if indexed else []
    header = ["" if level.name is None else str(level.name) for level in levels]
    header += [" ".join(map(str, name)) if type(name) is tuple else str(name) for name in frame]
    require_room(source, len(frame), len(header), BYTES_PER_CELL)
    parts = [grid.of_texts(header), *map(_of_column, levels)]
    has_numbers = any(kind.kind in "iuf" for kind in types)
    for floats, run in itertools.groupby(range(len(types)), lambda n: types[n].kind == "f"):
        if floats:
            parts.append(grid.of_numbers(frame.iloc[:, list(run)].to_numpy(float, na_value=np.nan)))
        else:
            parts += [_of_column(frame.iloc[:, n], has_numbers and not n + indexed) for n in run]
    pool, (top, *columns) = grid.pooled(parts)
    codes = np.vstack([top, np.column_stack(columns)]) if columns else top[None]
    lines = np.flatnonzero(codes.any(axis=1) | (np.arange(len(codes)) == 0) | empty_rows)
    # In a column of floats NaN may only fill a pivot, but pandas' own NA is always declared.
    gaps = any(str(kind).startswith(("boolean", "Int", "UInt", "Float")) for kind in set(types))
    return Grid(source, pool, codes[lines], lines, typed=True, indexed=indexed, declares_gaps=gaps)


def _of_column(column: Any, may_be_ids: bool = False) -> Coded:
    """Unordered categories are labels even if they are digits, and so is text that holds ids."""
    try:
        places, distinct = column.factorize()
    except TypeError:
        places, distinct = column.map(str).factorize()
    # A missing cell has place -1, and so takes the blank at the end.
    values = [*distinct.tolist(), ""]
    pool, codes = grid.of_values(values)
    factor = getattr(column.dtype, "ordered", None) is False
    ids = may_be_ids and len(distinct) == len(column)
    ids = ids and all(isinstance(one, str) and one.isdecimal() for one in values[:-1])
    # But 0 and 1, or yes and no, are a feature's absence and presence.
    if (factor or ids) and not np.isin(pool.values[codes[:-1]], (0, 1)).all():
        pool, codes = grid.of_texts(map(grid.as_text, values), labels=True)
    return pool, codes[places]


def read_arrow(parts: Iterable[tuple[bytes, Mapping[str, Any]]], source: str) -> Grid:
    """The grid of Parquet or Feather files, each as its bytes and the values of its partition."""
    import pandas as pd
    import pyarrow as pa
    import pyarrow.parquet as pq
    from pyarrow import feather

    frames, rows = [], 0
    try:
        for raw, partition in parts:
            if raw.startswith(b"PAR1"):
                about = pq.read_metadata(io.BytesIO(raw))
                rows += about.num_rows
                require_room(source, rows, about.num_columns, BYTES_PER_CELL)
            read = pq.read_table if raw.startswith(b"PAR1") else feather.read_table
            frame = (table := read(pa.BufferReader(raw))).to_pandas(integer_object_nulls=True)
            frames.append(frame.assign(**{k: v for k, v in partition.items() if k not in frame}))
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{source} is a damaged file ({error}). Save it again.") from None
    notes = tuple(
        f"{field.name!r} holds lists, which are read as text. If they are embeddings, name the "
        "`targets`: each place in a list then becomes an input."
        for field in table.schema
        if pa.types.is_nested(field.type)
    )
    renumber = len(frames) > 1 and frame.index.name is None and frame.index.dtype.kind in "iu"
    return replace(read_frame(pd.concat(frames, ignore_index=renumber), source), notes=notes)


def read_spss(raw: bytes, source: str) -> Grid:
    """The grid of a .sav file. What SPSS counts as missing is blank."""
    with reading_with("pyreadstat", source, "an SPSS file") as pyreadstat, as_file(raw) as path:
        frame, about = pyreadstat.read_sav(path)
    labelled = about.variable_value_labels
    # Labels that leave some answer out only anchor a scale, in every variable that shares them.
    scales = [own for name, own in labelled.items() if not frame[name].dropna().isin(own).all()]
    for name, labels in labelled.items():
        nominal = about.variable_measure[name] == "nominal" and labels not in scales
        frame[name] = with_value_labels(frame[name], labels, nominal)
    named = list(frame.select_dtypes("category"))
    note = Detail(
        f"The nominal variables {first_few(named)} were read by their value labels. "
        "To use a variable's numbers, set its measure in SPSS to ordinal or scale."
    )
    return replace(read_frame(frame, source), notes=(note,) if named else ())


def with_value_labels(column: Any, labels: Mapping[Any, str], nominal: bool) -> Any:
    """Codes as 1 and 0 if their labels say yes and no, or else as their labels if `nominal`."""
    meant, given = (
        {code: interpret(str(text).strip()) for code, text in labels.items()},
        column.dropna(),
    )
    answers = {code: value for code, (kind, value, _) in meant.items() if kind == FLAG}
    if answers and given.isin(answers).all():
        return column.map(answers)
    # Whatever their labels, 0 and 1 are a feature's absence and presence.
    if nominal and given.isin(labels).all() and not given.isin((0, 1)).all():
        return column.map(labels).astype("category")
    return column


@contextmanager
def reading_with(library: str, source: str, kind: str) -> Iterator[Any]:
    """Yield a library of the extra `formats`, and word its failures for the user."""
    try:
        module = importlib.import_module(library)
    except ImportError:
        raise MissingExtraError.of("formats", f"Reading {source}") from None
    try:
        # They warn of every class that they do not know, wanted or not.
        with warnings.catch_warnings(action="ignore"):
            yield module
    except MemoryError:
        raise
    except Exception as error:  # These parsers let any type of error through.
        raise InputError(
            f"{source} cannot be read as {kind} ({error}). Save the table again, alone or as CSV."
        ) from None


@contextmanager
def as_file(raw: bytes) -> Iterator[str]:
    """The path of a temporary copy, for a library that reads only from disk."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "copy").write_bytes(raw)
        yield str(path)
