"""The one reader behind every command: any file, folder or DataFrame as a table of cells."""

import io
import os
import re
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from deeplinear.core.labels import first_few, folded, told_apart
from deeplinear.errors import InputError, invalid, whole_number
from deeplinear.io.cells.layout import lay_out
from deeplinear.io.cells.selection import Assignments, conditions
from deeplinear.io.cells.table import Cells
from deeplinear.io.formats import dataframes, delimited, r_files, spreadsheets, variables
from deeplinear.io.formats.files import (
    as_shards,
    decode,
    parquet_files,
    read_bytes,
    require_size,
    tables_in,
)
from deeplinear.io.formats.grid import GAP, Grid, Pool, of_texts, pooled
from deeplinear.results.parts import reworded
from deeplinear.results.wording import counted

NameList = str | os.PathLike[str] | Sequence[str] | Sequence[os.PathLike[str]]

_DECIMALS = {".": ".", "point": ".", "dot": ".", ",": ",", "comma": ","}
_NUMBERED = re.compile(r"(\d{1,9})(?:[.):]?\s+|[,;]\s*)(.+)")
_ADVICE = re.compile(r"(?<=\.) [^.]*`(header|skip|sheet|delimiter|variable|encoding)\b[^.]*\.")
_SIGNATURES = {
    "spreadsheet": rb"\xd0\xcf\x11\xe0",
    "numpy": rb"\x93NUMPY",
    "arrow": rb"(PAR1|ARROW1|FEA1)[^\0]*\0",
    # .RData, and .rds in versions 2 and 3, binary or as text.
    "r": rb"RD[XAB][23]\r?\n|X\n\0\0\0[\2\3]|A\r?\n[23]\r?\n\d{6}\r?\n\d{6}",
    "spss": rb"\$FL[23]",
    "hdf5": rb"\x89HDF",
}
_WITH_VARIABLES = {
    "mat": variables.read_mat,
    "numpy": variables.read_numpy,
    "hdf5": variables.read_rdms,
    "r": r_files.read_r,
}


def read_cells(
    source: Any,
    *,
    sheet: str | int | None = None,
    variable: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    skip: int = 0,
    na: str | float | Sequence[str | float] | None = None,
    transpose: bool = False,
    where: Assignments | None = None,
) -> Cells:
    """Read a text file, a workbook, a file of another program, or a DataFrame.

    The arguments are those of `read_table`. What is left as None is worked out from the contents.
    """
    if decimal is not None and decimal.strip().lower() not in _DECIMALS:
        raise invalid("decimal", "point or comma", decimal)
    mark = None if decimal is None else _DECIMALS[decimal.strip().lower()]
    skip = whole_number("skip", skip, 0)
    if header is not None and not isinstance(header, bool):
        raise invalid("header", "True, False or None (skip= passes over lines)", header)
    words = na.split(",") if isinstance(na, str) else na if isinstance(na, Sequence) else [na]
    gaps = None if na is None else tuple(text for word in words if (text := str(word).strip()))
    wanted, tables = conditions("where", where), tables_in([source])
    grids = (_open_grid(table, sheet, variable, encoding, delimiter) for table in tables)
    cells, *others = (lay_out(grid, header, skip, transpose) for grid in grids)
    if hasattr(source, "iloc"):
        name = cells.name
    elif others or Path(source).is_dir():
        root = Path(os.path.commonpath([table.parent for table in tables]))
        cells = stacked([cells, *others], [table.relative_to(root).as_posix() for table in tables])
        name = root.absolute().name
    else:
        name = Path(tables[0]).stem
    return replace(cells, name=name, na=gaps, decimal=mark).meeting(wanted)


def stacked(files: Sequence[Cells], names: Sequence[str]) -> Cells:
    """Tables one below the other, matched by heading, with a column that has their `names`."""
    first = files[0]
    keys = [told_apart(list(map(folded, cells.header))) for cells in files]
    headings: dict[str, str] = {}
    for cells, own in zip(files, keys, strict=True):
        if 2 * len(set(own) & set(keys[0])) <= max(len(own), len(keys[0])):
            raise InputError(
                f"{first.source} has the columns {first_few(first.header)}, and {cells.source} "
                f"has {first_few(cells.header)}, so they cannot be stacked. Name one file, or a "
                "pattern that fits only files of one kind."
            )
        headings = headings | dict(zip(own, cells.header, strict=True)) | headings
    order = {key: place for place, key in enumerate(headings)}
    # A column that a file lacks is missing there, and cannot be taken for absent as a blank may.
    lacking = Pool([""], np.array([GAP], dtype=np.uint8), np.array([np.nan])), np.zeros(1, np.int32)
    parts = [(cells.pool, cells.codes) for cells in files]
    pool, (labels, gap, *codes) = pooled([of_texts(names, labels=True), lacking, *parts])
    blocks = [np.full((len(cells), len(order) + 1), gap[0]) for cells in files]
    for block, own, part, label in zip(blocks, keys, codes, labels, strict=True):
        block[:, [order[key] for key in own]], block[:, -1] = part, label
    return replace(
        first,
        source=first.source + f" and {counted(len(files) - 1, 'more file')}" * (len(files) > 1),
        pool=pool,
        codes=np.concatenate(blocks),
        lines=np.concatenate([cells.lines for cells in files]),
        declares_gaps=any(cells.declares_gaps for cells in files),
        notes=tuple(dict.fromkeys(note for cells in files for note in cells.notes)),
        header=(*headings.values(), "file" if "file" not in order else "stacked file"),
        files=len(order),
        aside=frozenset([len(order)]),
    )


def without_reading_advice(message: str, shared: tuple[str, ...] = ()) -> str:
    """A message about a second file, less advice on the table's options that are not `shared`."""
    return _ADVICE.sub(lambda found: found[0] if found[1] in shared else "", message)


def read_second(
    source: Any, reword: Callable[[str], str] = without_reading_advice, **options: Any
) -> Cells:
    """`read_cells` for a command's second file, whose messages name only options that reach it."""
    try:
        cells = read_cells(source, **options)
    except InputError as error:
        raise InputError(reword(str(error))) from None
    return replace(cells, notes=tuple(reworded(note, reword(note)) for note in cells.notes))


def read_names(given: NameList, count: int, parameter: str, notes: list[str]) -> list[str]:
    """`count` names from a list, or from files with one a line (Paths, or "A.txt,B.txt")."""
    if isinstance(given, str):
        whole = os.path.isfile(given)  # noqa: PTH113 (Path raises on a name that is too long)
        given = [Path(part.strip()) for part in ([given] if whole else given.split(","))]
    names: list[str] = []
    for entry in [given] if isinstance(given, os.PathLike) else given:
        if isinstance(entry, os.PathLike):
            names += _names_in_file(Path(entry), notes)
        else:
            names.append(str(entry))
    if len(names) != count:
        what = parameter.removesuffix("_names")
        raise InputError(
            f"`{parameter}` gives {len(names):,} names, and the table has {count:,} {what}s. "
            "Give one name a line, with no heading."
        )
    return names


def _names_in_file(path: Path, notes: list[str]) -> list[str]:
    try:
        text, guessed = decode(read_bytes(path), path.name)
    except InputError as error:
        raise InputError(without_reading_advice(str(error))) from None
    notes += map(without_reading_advice, guessed)
    lines = list(filter(None, map(str.strip, text.splitlines())))
    numbered = [match for line in lines if (match := _NUMBERED.fullmatch(line))]
    numbers = [int(match[1]) for match in numbered]
    if len(lines) > 1 and any(numbers == list(range(n, len(lines) + n)) for n in (0, 1)):
        notes.append(f"The numbers before the names in {path.name} were left out.")
        return [match[2] for match in numbered]
    return lines


def _open_grid(
    source: Any,
    sheet: str | int | None,
    variable: str | None,
    encoding: str | None,
    delimiter: str | None,
) -> Grid:
    """The grid of a DataFrame, or of a file by what it holds, whatever its name ends in."""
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
    kind = next((kind for kind, start in _SIGNATURES.items() if re.match(start, raw)), None)
    if kind == "hdf5" and name.lower().endswith(".nc"):
        raise InputError(
            f"{name} is named as a saved run, and a table is needed here. Give the table that "
            "it was made from. A run can be opened by report, develop, typicality, induce and "
            "score, or in Python by deeplinear.load."
        )
    if re.match(rb"\x80[\2-\5]", raw):
        raise InputError(
            f"{name} is a pickle, which is unsafe to load. Save a table as CSV or Parquet, and "
            "rsatoolbox's matrices with file_type='hdf5'."
        )
    # MATLAB's format 4 has no signature.
    matlab = b"\x00" in raw[:200] and (raw.startswith(b"MATLAB") or name.lower().endswith(".mat"))
    return kind or ("mat" if matlab else "text")
