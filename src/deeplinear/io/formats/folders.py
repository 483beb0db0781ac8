"""Find files: by pattern, or as the parts of a Parquet table that is kept in a folder."""

import glob
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from deeplinear.errors import InputError, unknown_name

_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_PROSE = ("README", "LICENSE", "LICENCE")
_PADDED = re.compile(r"0\d")


@dataclass(frozen=True)
class Shard:
    """One file of a table, with the columns that its folders stand for, as in year=2020/."""

    path: Path
    partition: Mapping[str, Any] = field(default_factory=dict)


def matching_paths(pattern: str | os.PathLike[str]) -> list[Path]:
    """The path if it exists, or else those that match it as a pattern, in natural order."""
    # Path raises on long names and unknown users, and refuses absolute patterns.
    path = os.path.expanduser(pattern)  # noqa: PTH111
    found = [path] if os.path.exists(path) else glob.glob(path)  # noqa: PTH110, PTH207
    return _in_natural_order(map(Path, found))


def tables_in(sources: Any) -> list[Any]:
    """One source or several as a list, with a folder's or a pattern's files in its place."""
    several = isinstance(sources, Iterable) and not isinstance(sources, str)
    found: list[Any] = []
    for source in sources if several and not hasattr(sources, "iloc") else [sources]:
        paths = matching_paths(source) if isinstance(source, str | os.PathLike) else []
        for path in paths:
            # The parts of a Parquet table stay together, since their folders hold columns.
            whole = not path.is_dir() or parquet_files(path)
            found += [path] if whole else _files_in(path) or [path]
        found += [] if paths else [source.to_frame() if hasattr(source, "to_frame") else source]
    return found


def _files_in(folder: Path) -> list[Path]:
    """But for hidden files, those that mark a workbook as open, and prose."""
    return _in_natural_order(
        file
        for file in folder.glob("[!.~]*")
        if file.is_file() and file.suffix.lower() != ".md" and file.stem.upper() not in _PROSE
    )


def parquet_files(folder: Path) -> list[Path]:
    """The Parquet files at any depth of a folder, in natural order."""
    # As for Arrow and Spark, such names mark logs, checkpoints and unfinished parts.
    return _in_natural_order(
        path
        for path in folder.rglob("*.parquet")
        if path.is_file()
        and not any(name.startswith((".", "_")) for name in path.relative_to(folder).parts)
    )


def _in_natural_order(paths: Iterable[Path]) -> list[Path]:
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), str(path)))


def as_shards(paths: Sequence[Path], root: Path) -> list[Shard]:
    """The files, each with the values that the folders between `root` and it are named for."""
    partitions: list[dict[str, Any]] = []
    for path in paths:
        folders = [name.partition("=") for name in path.relative_to(root).parts[:-1]]
        partitions.append({unquote(key): unquote(value) for key, sign, value in folders if sign})
    for key in {key for partition in partitions for key in partition}:
        texts = [partition.get(key, _NO_VALUE) for partition in partitions]
        for partition, value in zip(partitions, _typed(texts), strict=True):
            partition[key] = value
    return [Shard(*pair) for pair in zip(paths, partitions, strict=True)]


def _typed(texts: list[str]) -> list[Any]:
    """Numbers if every text is one; but 007 stays a name."""
    given = set(texts) - {_NO_VALUE}
    values: dict[str, Any] = {text: text for text in given}
    if not any(map(_PADDED.match, given)):
        for kind in (float, int):
            with suppress(ValueError):
                values = {text: kind(text) for text in given}
    return [values.get(text) for text in texts]


def not_found(path: Path) -> InputError:
    """The error for a file that is not there, which offers the nearest names beside it."""
    beside = [entry.name for entry in path.parent.iterdir()] if path.parent.is_dir() else []
    hint = unknown_name("file", path.name, beside) if beside else "Check the path."
    return InputError(f"Cannot read {path}. {hint}")
