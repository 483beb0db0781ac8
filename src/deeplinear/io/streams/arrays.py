"""Tables that are read a few rows at a time: what they have in common, and .npy files.

Nothing here is memory-mapped, because the pages of a map count as resident once they are read.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from deeplinear.core.labels import Names
from deeplinear.errors import InputError, invalid

Chunk = NDArray[Any]


class Stream(ABC):
    """Some columns of one file.

    Attributes:
        source: The file's name, for messages.
        rows: How many rows it has.
        width: How many columns.
        names: The columns' names, if it has any.
        kind: NumPy's letter for the type of the cells: "f", "i", "u", "b", or "U" for text.
        unlike: The columns of another sort than the bulk, as an id beside an embedding is.
    """

    source: str
    rows: int
    width: int
    kind: str
    names: Names | None = None
    unlike: Sequence[str] = ()

    @abstractmethod
    def chunks(self, size: int) -> Iterator[Chunk]:
        """All the rows in order, at most `size` at a time; each chunk has `width` columns."""

    def _take_layout(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        if len(shape) not in (1, 2):
            raise InputError(
                f"{self.source} has shape {shape}, and a table has a row for each item. "
                "Save it again as array.reshape(len(array), -1)."
            )
        if dtype.kind not in "biufSU":
            raise InputError(
                f"{self.source} holds values of type {dtype}, which are not read. Save it again "
                "with array.astype(float), or array.astype(str) for class labels."
            )
        self.rows, self.width = shape[0], math.prod(shape[1:])
        self.kind = dtype.kind.replace("S", "U")


class ArrayStream(Stream):
    """An array or DataFrame that is in memory already."""

    def __init__(self, table: Any, source: str) -> None:
        self.source = source
        if hasattr(table, "columns"):
            self.names = tuple(map(str, table.columns))
        try:
            self._values = _with_plain_gaps(table)
        except ValueError:
            raise InputError(
                f"The rows of {source} differ in length. Give each item as many numbers."
            ) from None
        if not self._values.ndim:
            raise invalid(source.capitalize(), "a dense array or a path", type(table).__name__)
        self._take_layout(self._values.shape, self._values.dtype)

    def chunks(self, size: int) -> Iterator[Chunk]:
        for first in range(0, self.rows, size):
            yield self._values[first : first + size].reshape(-1, self.width)


def _with_plain_gaps(table: Any) -> Chunk:
    """An array in which None, pandas' NA and masked cells are NaN, or "" in text."""
    values = np.asarray(table)
    if np.ma.is_masked(table):
        return np.where(table.mask, "" if values.dtype.kind in "SU" else np.nan, values)
    if values.dtype.kind != "O" or not values.ndim:
        return values
    import pandas as pd

    gaps = pd.isna(values)
    values = np.array(np.where(gaps, np.nan, values).tolist())
    if values.dtype.kind == "U":
        values[gaps] = ""
    return values


class NpyStream(Stream):
    """A .npy file of any real type or byte order, stored by rows or by columns."""

    def __init__(self, path: Path) -> None:
        self.source, self._path = path.name, path
        with path.open("rb") as file:
            try:
                old = npy.read_magic(file) == (1, 0)
                read_header = npy.read_array_header_1_0 if old else npy.read_array_header_2_0
                shape, self._by_columns, self._dtype = read_header(file)
            except Exception:  # NumPy's header parser lets several types of error through.
                raise InputError(f"{path.name} is a damaged NumPy file. Save it again.") from None
            self._start = file.tell()
        self._take_layout(shape, self._dtype)
        end = self._start + self.rows * self.width * self._dtype.itemsize
        if (size := path.stat().st_size) < end:
            raise InputError(
                f"{path.name} is cut short: it should hold {self.rows:,} rows. Copy it again."
            )
        if size > end:
            raise InputError(
                f"{path.name} goes on after its {self.rows:,} rows, as when batches are saved into "
                "one open file. Save each batch as its own file, and give a pattern such as "
                f"'{path.stem}-*.npy'."
            )

    def chunks(self, size: int) -> Iterator[Chunk]:
        with self._path.open("rb") as file:
            file.seek(self._start)
            for first in range(0, self.rows, size):
                count = min(size, self.rows - first)
                if not self._by_columns:
                    yield np.fromfile(file, self._dtype, count * self.width).reshape(count, -1)
                    continue
                columns = np.empty((self.width, count), self._dtype)
                for number, column in enumerate(columns):
                    file.seek(self._start + (number * self.rows + first) * self._dtype.itemsize)
                    column[:] = np.frombuffer(file.read(column.nbytes), self._dtype)
                yield columns.T


class Shards:
    """Streams with the same columns, one below the other."""

    def __init__(self, streams: Sequence[Stream]) -> None:
        # A shard without rows says little of its columns: not their lengths, nor always the type.
        streams = [stream for stream in streams if stream.rows] or streams[:1]
        self.streams, first = streams, streams[0]
        self.source = first.source + (f" and {len(streams) - 1} more" if streams[1:] else "")
        self.rows = sum(stream.rows for stream in streams)
        self.width, self.names = first.width, first.names
        self.kinds = {stream.kind for stream in streams}
        for stream in streams:
            texts = {stream.kind == "U", first.kind == "U"}
            if (stream.width, stream.names) != (self.width, self.names) or len(texts) > 1:
                raise InputError(
                    f"{stream.source} has other columns than {first.source}. "
                    "Files that are read as one table need the same columns in the same order."
                )
        if not self.rows or not self.width:
            raise InputError(f"{self.source} is empty. Give a row for each item.")

    def chunks(self, size: int) -> Iterator[Chunk]:
        """Exactly `size` rows at a time but for the last, so that two tables keep in step."""
        return evenly((chunk for stream in self.streams for chunk in stream.chunks(size)), size)

    def where(self, row: int, column: int) -> str:
        """A cell for a message. Rows and columns are given from 0 and printed from 1."""
        for stream in self.streams:
            if row < stream.rows:
                break
            row -= stream.rows
        name = repr(self.names[column]) if self.names else column + 1
        return f"{stream.source}, row {row + 1:,}, column {name} (counting from 1)"


def evenly(chunks: Iterable[Chunk], size: int) -> Iterator[Chunk]:
    """The same rows in chunks of exactly `size`, but for the last."""
    held: list[Chunk] = []
    count = 0
    for chunk in chunks:
        while count + len(chunk) >= size:
            head, chunk = chunk[: size - count], chunk[size - count :]
            yield np.concatenate([*held, head]) if held else head
            held, count = [], 0
        if len(chunk):
            held.append(chunk)
            count += len(chunk)
    if held:
        yield np.concatenate(held)
