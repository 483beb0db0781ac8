"""Open a file by what it holds, whatever its name ends in."""

import io
import os
import re
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from deeplinear.errors import InputError, invalid
from deeplinear.io.formats import dataframes, delimited, matrices, r_files, spreadsheets
from deeplinear.io.formats.files import as_shards, parquet_files, read_bytes, require_size
from deeplinear.io.formats.grid import Grid

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
# .RData, and .rds in versions 2 and 3, binary or as text.
_R_FILE = re.compile(rb"RD[XAB][23]\r?\n|X\n\0\0\0[\2\3]|A\r?\n[23]\r?\n\d{6}\r?\n\d{6}")
_WITH_VARIABLES = {
    "mat": matrices.read_mat,
    "numpy": matrices.read_numpy,
    "hdf5": matrices.read_rdms,
    "r": r_files.read_r,
}


def open_grid(
    source: Any,
    sheet: str | int | None,
    variable: str | None,
    encoding: str | None,
    delimiter: str | None,
) -> Grid:
    """The grid of a file or a DataFrame."""
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        return dataframes.read_frame(source, "the table")
    if not isinstance(source, str | os.PathLike):
        raise invalid("The table", "a path or a pandas DataFrame", type(source).__name__)
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path raises on an unknown ~user)
    # A folder of Parquet files is one table.
    files = parquet_files(path) if os.path.isdir(path) else []  # noqa: PTH112
    raw, name = read_bytes(files[0] if files else path), path.name
    kind = _format(raw, name)
    if sheet is not None and kind != "spreadsheet":
        raise InputError(f"{name} is not a workbook, so it has no sheets. Leave out `sheet`.")
    if variable is not None and kind not in _WITH_VARIABLES:
        raise InputError(f"{name} holds one table, and no variables. Leave out `variable`.")
    match kind:
        case "text":
            return delimited.read_delimited(raw, name, encoding, delimiter)
        case "spreadsheet":
            return spreadsheets.read_spreadsheet(raw, name, sheet)
        case "spss":
            grid = dataframes.read_spss(raw, name)
        case "arrow":
            parts = ((read_bytes(shard.path), shard.partition) for shard in as_shards(files, path))
            grid = dataframes.read_arrow(parts if files else [(raw, {})], name)
        case _:
            grid = _WITH_VARIABLES[kind](raw, name, variable)
    return replace(grid, declares_gaps=True)


def _format(raw: bytes, name: str) -> str:
    if raw.startswith(b"PK\x03\x04"):
        try:
            members = zipfile.ZipFile(io.BytesIO(raw)).infolist()
        except (zipfile.BadZipFile, NotImplementedError, ValueError):
            raise InputError(f"{name} is damaged or cut short. Save or copy it again.") from None
        require_size(sum(member.file_size for member in members), f"{name}, unpacked,")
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
