"""Write files whole or not at all, and keep users' text as text in spreadsheets."""

import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from deeplinear.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


@contextmanager
def atomic(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which replaces `path` once the block ends."""
    target = Path(path).expanduser()
    temporary = target.parent / f".{uuid.uuid4().hex}.partial{target.suffix}"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield temporary
        temporary.replace(target)
    except OSError as error:
        raise InputError(
            f"Cannot write {target}: {error.strerror or error}. Choose another place (--out)."
        ) from error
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
        if kind.kind == "O":
            cells = safe.iloc[:, number].astype(object)
            safe.isetitem(number, cells.map(as_spreadsheet_text))
    header = [as_spreadsheet_text(str(name)) for name in safe.columns]
    text = safe.to_csv(index=False, header=header, lineterminator="\r\n")
    with atomic(path) as temporary:
        temporary.write_bytes(text.encode("utf-8" if text.isascii() else "utf-8-sig"))
    return Path(path)
