"""Read columns of a Parquet file a few rows at a time, however large its row groups are."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from deeplinear.core.labels import first_few
from deeplinear.errors import InputError
from deeplinear.io.cells.selection import ColumnFinder, Selection
from deeplinear.io.formats.files import Shard
from deeplinear.io.streams.arrays import Chunk, Stream, evenly

# Arrow holds up to 2.5 MB of pages for each open column. More columns than this, in a row group
# too large to hold, are read in bands that meet again in temporary files.
_BAND = 64
_SMALL_GROUP = 64e6
_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)


class ParquetStream(Stream):
    """Some columns of a Parquet file. A column of lists, such as an embedding, counts as many."""

    def __init__(self, shard: Shard, columns: Sequence[str]) -> None:
        path = shard.path
        self.source, self._path, self._columns = path.name, path, list(columns)
        with _opened(path) as file:
            self.rows, schema = file.metadata.num_rows, file.schema_arrow
            self._constants = {
                name: pa.scalar(value, pa.float64() if value is None else None)
                for name, value in shard.partition.items()
                if name not in schema.names
            }
            for name, constant in self._constants.items():
                schema = schema.append(pa.field(name, constant.type))
            if absent := set(columns) - set(schema.names):
                raise InputError(
                    f"{path.name} lacks {first_few(sorted(absent))}. Files that are read as one "
                    "table need the same columns."
                )
            types = {name: schema.field(name).type for name in columns}
            lists = [name for name in columns if isinstance(types[name], _LISTS)]
            self._lengths = {name: _list_length(file, name, path.name) for name in lists}
        kinds = {name: _kind(kind) for name, kind in types.items()}
        for name, kind in kinds.items():
            if self.rows and (kind is None or (kind == "U" and (columns[1:] or self._lengths))):
                raise InputError(
                    f"{path.name}, column {name!r}, holds {types[name]}, where numbers are "
                    "needed. Leave it out with `drop`, or name the columns to use with `inputs`."
                )
        self.kind = "f" if len(set(kinds.values())) > 1 else str(kinds[columns[0]])
        self.names = tuple(
            f"{name}[{place}]" if name in self._lengths else name
            for name in columns
            for place in range(self._lengths.get(name, 1))
        )
        self.width = len(self.names)
        bulk = set(self._lengths) or {name for name in columns if kinds[name] == "f"}
        self.unlike = [name for name in columns if bulk and name not in bulk]

    def chunks(self, size: int) -> Iterator[Chunk]:
        with _opened(self._path) as file:
            first = 0
            for group in range(file.num_row_groups):
                rows = file.metadata.row_group(group).num_rows
                if len(self._columns) <= _BAND or 8 * rows * self.width <= _SMALL_GROUP:
                    yield from self._band(file, group, first, self._columns, size)
                else:
                    yield from self._in_bands(file, group, first, rows, size)
                first += rows

    def _in_bands(self, file: Any, group: int, first: int, rows: int, size: int) -> Iterator[Chunk]:
        with ExitStack() as stack:
            spills = []
            for start in range(0, len(self._columns), _BAND):
                band = self._band(file, group, first, self._columns[start : start + _BAND], size)
                for number, chunk in enumerate(evenly(band, size)):
                    try:
                        if not number:
                            spills.append(stack.enter_context(tempfile.TemporaryFile()))
                        np.save(spills[-1], chunk)
                    except OSError as error:
                        raise InputError(
                            f"Reading {self.source} needs temporary space on a disk "
                            f"({error}). Set TMPDIR to a folder with more room."
                        ) from None
                spills[-1].seek(0)
            for _ in range(0, rows, size):
                yield np.hstack([np.load(spill) for spill in spills])

    def _band(
        self, file: Any, group: int, first: int, columns: list[str], size: int
    ) -> Iterator[Chunk]:
        stored = [name for name in columns if name not in self._constants]
        # With no column to read, Arrow still counts the rows.
        for batch in file.iter_batches(size, [group], stored, use_threads=False):
            for name, constant in self._constants.items():
                batch = batch.append_column(name, pa.repeat(constant, len(batch)))
            parts = [self._values(batch.column(name), name, first) for name in columns]
            yield np.vstack(parts).T
            first += len(batch)

    def _values(self, column: Any, name: str, first: int) -> Chunk:
        """Shape (the column's width, rows). A gap is NaN, or "" in text."""
        rows = len(column)
        if name in self._lengths:
            lengths = pc.list_value_length(column).fill_null(0).to_numpy()
            if len(wrong := np.flatnonzero(lengths != self._lengths[name])):
                raise InputError(
                    f"{self.source}, row {first + wrong[0] + 1:,} (counting from 1), column "
                    f"{name!r}, has {lengths[wrong[0]]} numbers, and the first row has "
                    f"{self._lengths[name]}. Fill in the list, or delete the row."
                )
            column = column.flatten()
        if pa.types.is_dictionary(column.type):
            column = column.dictionary_decode()
        if self.kind == "U":
            column = column.cast(pa.large_string()).fill_null("")
        elif column.null_count or pa.types.is_decimal(column.type):
            column = column.cast(pa.float64(), safe=False)
        return np.asarray(column.to_numpy(zero_copy_only=False)).reshape(rows, -1).T


def find_columns(shard: Shard, selection: Selection | None) -> list[str]:
    """The columns that a user named; for None, all but the index that pandas may have saved."""
    with _opened(shard.path) as file:
        schema = file.schema_arrow
    names = [*schema.names, *(name for name in shard.partition if name not in schema.names)]
    if len(set(names)) < len(names):
        raise InputError(f"{shard.path.name} has columns that share a name. Rename all but one.")
    if selection is None:
        index = (schema.pandas_metadata or {}).get("index_columns", [])
        return [name for name in names if name not in index]
    return [names[place] for place in ColumnFinder(names, frozenset()).indices(selection)]


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        # Without a buffer, Arrow reads each column of a row group whole.
        with pq.ParquetFile(path, pre_buffer=False, buffer_size=1 << 16) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        cure = "Save it again."
        raise InputError(f"{path.name} is a damaged Parquet file ({error}). {cure}") from None


def _list_length(file: Any, name: str, source: str) -> int:
    for batch in file.iter_batches(1, columns=[name], use_threads=False):
        if not (first := batch.column(name)[0].as_py()):
            place = f"{source}, row 1 (counting from 1), column {name!r}"
            raise InputError(f"{place}, has no numbers. Fill in the list, or delete the row.")
        return len(first)
    return 0


def _kind(kind: Any) -> str | None:
    """NumPy's letter for an Arrow type; None if it is neither number nor text."""
    types = pa.types
    if isinstance(kind, _LISTS) or types.is_dictionary(kind):
        kind = kind.value_type
    if types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind):
        return "U"
    if types.is_floating(kind) or types.is_decimal(kind):
        return "f"
    return "i" if types.is_integer(kind) else "b" if types.is_boolean(kind) else None
