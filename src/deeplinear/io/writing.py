"""Write files whole or not at all, and keep users' text as text in spreadsheets."""

import io
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from deeplinear.errors import InputError
from deeplinear.io.files_read import require_unread

if TYPE_CHECKING:
    import pandas as pd

FIGURE_FORMATS = ("png", "pdf", "svg")

_MANY_CELLS = 50_000
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


@contextmanager
def writing_errors(path: Path) -> Iterator[None]:
    """Turn the system's errors, such as a full disk, into one that names `path`."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. Choose another place."
        ) from error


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


def as_spreadsheet_text(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) and not _NUMBER.fullmatch(cell):
        return "'" + cell
    return cell


def write_csv(table: "pd.DataFrame", path: str | os.PathLike[str], *, index: bool = False) -> Path:
    """Write `table` atomically, as UTF-8 with the byte-order mark that Excel needs if not ASCII."""
    safe = table.reset_index(allow_duplicates=True) if index else table.copy()
    for number, kind in enumerate(safe.dtypes):
        # Arrow's strings are of kind U.
        if kind.kind in "OU":
            cells = safe.iloc[:, number].astype(object)
            safe.isetitem(number, cells.map(as_spreadsheet_text))
    header = [as_spreadsheet_text(str(name)) for name in safe.columns]
    if index and table.size > _MANY_CELLS and all(kind.kind == "f" for kind in table.dtypes):
        text = _matrix_text(safe, header)
    else:
        text = safe.to_csv(index=False, header=header, lineterminator="\r\n")
    with atomic(path) as temporary:
        temporary.write_bytes(text.encode("utf-8" if text.isascii() else "utf-8-sig"))
    return Path(path)


def _matrix_text(table: "pd.DataFrame", header: list[str]) -> str:
    """Arrow formats floats several times faster than pandas, and as exactly."""
    import pyarrow as pa
    from pyarrow import csv

    columns = [pa.array(column.to_numpy(), from_pandas=True) for _, column in table.items()]
    csv.write_csv(pa.Table.from_arrays(columns, header), sink := io.BytesIO())
    return sink.getvalue().decode()
