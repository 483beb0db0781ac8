"""Write files whole or not at all, and never over a file that was read.

A file is known by its device and inode, so a link or another spelling of its path is the same
file. Its size and time are part of that, since a new file may be given a deleted one's inode.
"""

import codecs
import io
import os
import re
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from deeplinear.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_Identity = tuple[int, int, int, int]

_read: dict[_Identity, Path] = {}


def note_read(path: str | os.PathLike[str]) -> None:
    """Protect the file at `path`, if there is one, for as long as it stays unchanged."""
    if (identity := _identity(path)) is not None:
        _read.setdefault(identity, Path(path).expanduser().absolute())


def files_read() -> list[Path]:
    """The files that were read, in that order."""
    return list(_read.values())


def forget_files_read() -> None:
    """Start afresh, as a command does."""
    _read.clear()


def was_read(path: str | os.PathLike[str]) -> bool:
    """Whether `path` is a file that was read, under any name."""
    return _identity(path) in _read


def require_unread(path: str | os.PathLike[str]) -> None:
    """Refuse a place to write that is a file which was read."""
    # A path such as new/../data.csv leads to the file only once the writer has made its folders.
    if (identity := _identity(os.path.realpath(Path(path).expanduser()))) in _read:
        read = _read[identity]
        alias = "" if read == Path(path).expanduser().absolute() else f" (as {read})"
        raise InputError(
            f"{os.fspath(path)} was read{alias}, and results never replace their own data. "
            "Choose another place for them."
        )


def _identity(path: str | os.PathLike[str]) -> _Identity | None:
    try:
        found = Path(path).expanduser().stat()
    except (OSError, ValueError, RuntimeError):
        return None
    if stat.S_ISDIR(found.st_mode):
        return None
    return found.st_dev, found.st_ino, found.st_size, found.st_mtime_ns


FIGURE_FORMATS = ("png", "pdf", "svg")

_MANY_CELLS = 50_000
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


@contextmanager
def writing_errors(path: Path, written_as: Path | None = None) -> Iterator[None]:
    """Make errors, such as a full disk, name `path`, and not the place where it is prepared."""
    try:
        yield
    except OSError as error:
        # HDF5 puts its temporary file's name, and much else, into its own text.
        cause = os.strerror(error.errno) if error.errno else error
        raise InputError(f"Cannot write {path}: {cause}. Choose another place.") from error
    except InputError as error:
        raise InputError(str(error).replace(str(written_as or path), str(path))) from error


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make the folder, and wait until no other process or thread is writing results into it."""
    from locket import lock_file

    folder.mkdir(parents=True, exist_ok=True)
    path = folder / ".deeplinear.lock"
    while True:
        with path.open("ab") as file, lock_file(path):
            # Whoever held the lock has deleted its file, so those who waited start again.
            if os.fstat(file.fileno()).st_nlink:
                try:
                    yield
                finally:
                    with suppress(OSError):
                        path.unlink()
                return


@contextmanager
def atomic(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which replaces `path` once the block ends.

    A file that was read as data is never replaced.
    """
    target = Path(path).expanduser()
    require_unread(target)
    temporary = target.parent / f".{uuid.uuid4().hex}.partial{target.suffix}"
    try:
        with writing_errors(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            yield temporary
            temporary.replace(target)
    finally:
        with suppress(OSError):
            temporary.unlink()


def write_bytes(contents: bytes, path: str | os.PathLike[str]) -> Path:
    """Write a file whole or not at all."""
    with atomic(path) as temporary:
        temporary.write_bytes(contents)
    return Path(path).expanduser()


def as_spreadsheet_text(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) and not _NUMBER.fullmatch(cell):
        return "'" + cell
    return cell


def write_csv(table: "pd.DataFrame", path: str | os.PathLike[str], *, index: bool = False) -> Path:
    """Write `table` atomically, as UTF-8 with the byte-order mark that Excel needs if not ASCII."""
    safe = table.reset_index(allow_duplicates=True) if index else table.copy()
    plain = True
    for number, kind in enumerate(safe.dtypes):
        # Arrow's strings are of kind U.
        if kind.kind in "OU":
            cells = safe.iloc[:, number]
            # Cells of any type, such as lists, need not be hashable.
            found = map(_text_or_type, cells) if kind.name == "object" else cells.dropna().unique()
            texts = [cell for cell in set(found) if cell is not None]
            if any(as_spreadsheet_text(cell) != cell for cell in texts):
                safe.isetitem(number, cells.astype(object).map(as_spreadsheet_text))
            plain &= all(isinstance(cell, str) for cell in texts)
        else:
            plain &= kind.kind in "fiu"
    header = [as_spreadsheet_text(str(name)) for name in safe.columns]
    if plain and table.size > _MANY_CELLS:
        contents = _by_arrow(safe, header)
    else:
        contents = safe.to_csv(index=False, header=header, lineterminator="\r\n").encode()
    return write_bytes(contents if contents.isascii() else codecs.BOM_UTF8 + contents, path)


def _text_or_type(cell: Any) -> Any:
    return cell if cell is None or isinstance(cell, str) else type(cell)


def _by_arrow(table: "pd.DataFrame", header: list[str]) -> bytes:
    """Arrow formats floats several times faster than pandas, and as exactly."""
    import pyarrow as pa
    from pyarrow import csv

    columns = [pa.array(column, from_pandas=True) for _, column in table.items()]
    csv.write_csv(pa.Table.from_arrays(columns, header), sink := io.BytesIO())
    return sink.getvalue()
