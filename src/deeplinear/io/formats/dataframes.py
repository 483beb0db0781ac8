"""Read a DataFrame or a Parquet file into a grid."""

import io
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from deeplinear.errors import InputError
from deeplinear.io.formats.grid import Codes, Grid, PoolBuilder, require_room
from deeplinear.io.formats.spreadsheets import stored_cells

_BYTES_PER_CELL = 60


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
                require_room(source, rows, about.num_columns, _BYTES_PER_CELL)
            read = pq.read_table if raw.startswith(b"PAR1") else feather.read_table
            frame = (table := read(pa.BufferReader(raw))).to_pandas()
            frames.append(frame.assign(**{k: v for k, v in partition.items() if k not in frame}))
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{source} is a damaged file ({error}). Save it again.") from None
    notes = tuple(
        f"{field.name!r} holds lists, which are read as text. For embeddings, name the `targets`."
        for field in table.schema
        if pa.types.is_nested(field.type)
    )
    renumber = len(frames) > 1 and frame.index.name is None and frame.index.dtype.kind in "iu"
    return replace(read_frame(pd.concat(frames, ignore_index=renumber), source), notes=notes)


def read_frame(frame: Any, source: str) -> Grid:
    """The grid of a DataFrame. Its index comes first, unless it only numbers the rows."""
    index = frame.index
    # Beside a column of text, bare integers are only what filtering has left of 0, 1, 2, ….
    counts = index.dtype.kind in "iu" and (
        np.array_equal(index, np.arange(len(index))) or any(t.kind in "OU" for t in frame.dtypes)
    )
    indexed = index.name is not None or not counts
    levels = [index.get_level_values(level) for level in range(index.nlevels)] if indexed else []
    header = ["" if level.name is None else str(level.name) for level in levels]
    header += [" ".join(map(str, name)) if type(name) is tuple else str(name) for name in frame]
    require_room(source, len(frame), len(header), _BYTES_PER_CELL)
    builder = PoolBuilder()
    codes = np.empty((len(frame) + 1, len(header)), dtype=np.int32)
    codes[0] = builder.of_texts(header)
    for number, column in enumerate([*levels, *(column for _, column in frame.items())]):
        codes[1:, number] = _column_codes(builder, column)
    pool, codes = builder.finish(codes)
    # As in a text file, an empty row is no item.
    lines = np.flatnonzero(codes.any(axis=1) | (np.arange(len(codes)) == 0))
    # In a column of floats NaN may only fill a pivot, but pandas' own NA is always declared.
    typed = any(str(kind).startswith(("boolean", "Int", "UInt", "Float")) for kind in frame.dtypes)
    return Grid(source, pool, codes[lines], lines, header=True, indexed=indexed, typed=typed)


def _column_codes(builder: PoolBuilder, column: Any) -> Codes:
    if column.dtype.kind == "f":
        return builder.of_numbers(column.to_numpy(dtype=np.float64, na_value=np.nan))
    try:
        places, distinct = column.factorize()
    except TypeError:
        places, distinct = column.map(str).factorize()
    # A missing cell has place -1, and so takes the blank at the end.
    return np.asarray(stored_cells(builder, [*distinct.tolist(), ""])[places])
