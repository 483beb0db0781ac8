"""Open a file by what it holds, whatever its name ends in."""

import bz2
import gzip
import io
import lzma
import os
import zipfile
import zlib
from pathlib import Path
from typing import Any

from deeplinear.errors import InputError, TooLargeError, invalid, unknown_name
from deeplinear.io.files_read import note_read
from deeplinear.io.formats import dataframes as frames
from deeplinear.io.formats import delimited, matrices, spreadsheets
from deeplinear.io.formats.grid import SMALLER, Grid

MOST_BYTES = 500_000_000

_COMPRESSED: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh91AY": bz2, b"\xfd7zXZ\x00": lzma}
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


def open_grid(
    source: Any,
    *,
    sheet: str | int | None = None,
    variable: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
) -> Grid:
    """The grid of a file or a DataFrame."""
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        return frames.read_frame(source, "the table")
    if not isinstance(source, str | os.PathLike):
        raise invalid("The table", "a path or a pandas DataFrame", type(source).__name__)
    raw, name = read_bytes(source), Path(source).name
    kind = _format(raw, name)
    if sheet is not None and kind != "spreadsheet":
        raise InputError(f"{name} is not a workbook, so it has no sheets. Leave out `sheet`.")
    if variable is not None and kind not in ("mat", "numpy"):
        raise InputError(f"{name} is not a .mat or .npz file. Leave out `variable`.")
    match kind:
        case "spreadsheet":
            return spreadsheets.read_spreadsheet(raw, name, sheet)
        case "mat":
            return matrices.read_mat(raw, name, variable)
        case "numpy":
            return matrices.read_numpy(raw, name, variable)
        case "parquet":
            return frames.read_parquet(raw, name)
    return delimited.read_delimited(raw, name, encoding, delimiter)


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """What a file holds, unpacked if it is compressed."""
    file = Path(os.path.expanduser(path))  # noqa: PTH111 (Path raises on an unknown ~user)
    try:
        if file.is_dir():
            inside = sorted(entry.name for entry in file.glob("[!.]*.*") if entry.is_file())
            such = f", such as {', '.join(inside[:4])}" if inside else ""
            raise InputError(f"{file} is a folder. Give a file in it{such}.")
        _require_size(file.stat().st_size, file.name)
        raw = _read_limited(file.open("rb"), file.name)
        note_read(file)
    except FileNotFoundError:
        beside = [entry.name for entry in file.parent.iterdir()] if file.parent.is_dir() else []
        hint = unknown_name("file", file.name, beside) if beside else "Check the path."
        raise InputError(f"Cannot read {file}. {hint}") from None
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror or error}.") from None
    for magic, module in _COMPRESSED.items():
        if raw.startswith(magic):
            try:
                raw = _read_limited(module.open(io.BytesIO(raw)), file.name)
            except (OSError, EOFError, zlib.error, lzma.LZMAError):
                raise InputError(f"{file.name} is a damaged archive. Copy it again.") from None
    return raw


def _read_limited(stream: Any, name: str) -> bytes:
    """Pipes and compressed files do not tell their size beforehand."""
    parts, size = [], 0
    with stream:
        while part := stream.read(1 << 24):
            parts.append(part)
            size += len(part)
            _require_size(size, name)
    return b"".join(parts)


def _require_size(size: int, name: str) -> None:
    if size > MOST_BYTES:
        raise TooLargeError(
            f"{name} holds more than {MOST_BYTES / 1e6:,.0f} MB, the most that is read. {SMALLER}"
        )


def _format(raw: bytes, name: str) -> str:
    if raw.startswith(b"PK\x03\x04"):
        try:
            members = zipfile.ZipFile(io.BytesIO(raw)).infolist()
        except (zipfile.BadZipFile, NotImplementedError, ValueError):
            raise InputError(f"{name} is damaged or cut short. Save or copy it again.") from None
        _require_size(sum(member.file_size for member in members), f"{name}, unpacked,")
        return "numpy" if all(m.filename.endswith(".npy") for m in members) else "spreadsheet"
    if raw.startswith(_OLD_EXCEL):
        return "spreadsheet"
    if raw.startswith(b"\x93NUMPY"):
        return "numpy"
    if raw.startswith(b"PAR1") and b"\x00" in raw:
        return "parquet"
    # MATLAB's format 4 has no signature.
    if b"\x00" in raw[:200] and (raw.startswith(b"MATLAB") or name.lower().endswith(".mat")):
        return "mat"
    return "text"
