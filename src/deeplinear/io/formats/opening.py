"""Open a file by what it holds, whatever its name ends in."""

import bz2
import gzip
import io
import lzma
import os
import re
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

from deeplinear.errors import InputError, TooLargeError, invalid
from deeplinear.io.formats import dataframes as frames
from deeplinear.io.formats import delimited, extras, matrices, spreadsheets
from deeplinear.io.formats.folders import as_shards, not_found, parquet_files
from deeplinear.io.formats.grid import SMALLER, Grid
from deeplinear.results.writing import note_read

MOST_BYTES = 500_000_000

_COMPRESSED: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh91AY": bz2, b"\xfd7zXZ\x00": lzma}
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
# .RData, and .rds in versions 2 and 3, binary or as text.
_R_FILE = re.compile(rb"RD[XAB][23]\r?\n|X\n\0\0\0[\2\3]|A\r?\n[23]\r?\n\d{6}\r?\n\d{6}")
_WITH_VARIABLES = {
    "mat": matrices.read_mat,
    "numpy": matrices.read_numpy,
    "hdf5": matrices.read_rdms,
    "r": extras.read_r,
}
_READING_ADVICE = re.compile(
    r"(?<=\.) [^.]*`(header|skip|sheet|delimiter|variable|encoding)\b[^.]*\."
)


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
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path raises on an unknown ~user)
    # A folder of Parquet files is one table.
    files = parquet_files(path) if os.path.isdir(path) else []  # noqa: PTH112
    raw, name = read_bytes(files[0] if files else path), path.name
    kind = _format(raw, name)
    if sheet is not None and kind != "spreadsheet":
        raise InputError(f"{name} is not a workbook, so it has no sheets. Leave out `sheet`.")
    if kind in _WITH_VARIABLES:
        return replace(_WITH_VARIABLES[kind](raw, name, variable), typed=True)
    if variable is not None:
        raise InputError(f"{name} holds one table, and no variables. Leave out `variable`.")
    match kind:
        case "spreadsheet":
            return spreadsheets.read_spreadsheet(raw, name, sheet)
        case "spss":
            return replace(extras.read_spss(raw, name), typed=True)
        case "arrow":
            parts = ((read_bytes(shard.path), shard.partition) for shard in as_shards(files, path))
            return replace(frames.read_arrow(parts if files else [(raw, {})], name), typed=True)
    return delimited.read_delimited(raw, name, encoding, delimiter)


def without_reading_advice(message: str, shared: tuple[str, ...] = ()) -> str:
    """A message about a second file, less advice on the table's options that are not `shared`."""
    return _READING_ADVICE.sub(lambda found: found[0] if found[1] in shared else "", message)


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
        raise not_found(file) from None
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
    if raw.startswith((b"PAR1", b"ARROW1", b"FEA1")) and b"\x00" in raw:
        return "arrow"
    if _R_FILE.match(raw):
        return "r"
    if raw.startswith((b"$FL2", b"$FL3")):
        return "spss"
    if raw.startswith(b"\x89HDF"):
        if name.lower().endswith(".nc"):
            raise InputError(
                f"{name} is named as a saved run, and a table is needed here. Give the table that "
                "it was made from. A run can be opened by report, develop, typicality, induce and "
                "score, or in Python by deeplinear.load."
            )
        return "hdf5"
    if re.match(rb"\x80[\2-\5]", raw):
        raise InputError(
            f"{name} is a pickle, which is unsafe to load. Save a table as CSV or Parquet, and "
            "rsatoolbox's matrices with file_type='hdf5'."
        )
    # MATLAB's format 4 has no signature.
    if b"\x00" in raw[:200] and (raw.startswith(b"MATLAB") or name.lower().endswith(".mat")):
        return "mat"
    return "text"
