"""Find files by pattern or folder, and read their bytes or their text."""

import bz2
import glob
import gzip
import io
import lzma
import os
import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from charset_normalizer import from_bytes

from deeplinear.errors import InputError, TooLargeError, invalid, unknown_name
from deeplinear.io.formats.grid import SMALLER
from deeplinear.results.writing import note_read

MOST_BYTES = 500_000_000

_COMPRESSED: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh91AY": bz2, b"\xfd7zXZ\x00": lzma}
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_PROSE = ("README", "LICENSE", "LICENCE")
_PADDED = re.compile(r"0\d")


class Shard(NamedTuple):
    """One file of a table, with the columns that its folders stand for, as in year=2020/."""

    path: Path
    partition: Mapping[str, Any]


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
    """A folder's files, less hidden ones, those that mark a workbook as open, and prose."""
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


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """What a file holds, unpacked if it is compressed."""
    file = Path(os.path.expanduser(path))  # noqa: PTH111 (Path raises on an unknown ~user)
    try:
        if file.is_dir():
            raise InputError(f"{file} is a folder. Give a file in it.")
        require_size(file.stat().st_size, file.name)
        # Pipes and compressed files do not tell their size beforehand.
        with file.open("rb") as stream:
            raw = stream.read(MOST_BYTES + 1)
        note_read(file)
    except FileNotFoundError:
        raise not_found(file) from None
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror or error}.") from None
    for magic, module in _COMPRESSED.items():
        if raw.startswith(magic) and len(raw) <= MOST_BYTES:
            try:
                raw = module.open(io.BytesIO(raw)).read(MOST_BYTES + 1)
            except (OSError, EOFError, zlib.error, lzma.LZMAError):
                raise InputError(f"{file.name} is a damaged archive. Copy it again.") from None
    require_size(len(raw), file.name)
    return raw


def require_size(size: int, name: str) -> None:
    """Refuse a file of more than `MOST_BYTES`."""
    if size > MOST_BYTES:
        raise TooLargeError(
            f"{name} holds more than {MOST_BYTES / 1e6:,.0f} MB, the most that is read. {SMALLER}"
        )


def decode(raw: bytes, source: str, encoding: str | None = None) -> tuple[str, list[str]]:
    """The text of a file, and a note if it is not Unicode and `encoding` was not given."""
    if encoding:
        try:
            return raw.decode(encoding.strip()).lstrip("\ufeff"), []
        except LookupError:
            raise invalid("encoding", "a name such as utf-8, utf-16 or cp1252", encoding) from None
        except UnicodeError as error:
            line = raw.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise InputError(
                f"{source}, line {line}, is not valid {encoding}. "
                "Give another `encoding`, or save it again as UTF-8."
            ) from None
    # An empty sample leaves the choice to which encoding fits the whole file. A table is no prose:
    # judged as prose, valid UTF-8 with ticks or a few Greek names passes for a code page.
    best = from_bytes(
        raw, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    if best is None or "\x00" in str(best):
        raise InputError(
            f"{source} is a binary file, is damaged, or is text in an unusual encoding. "
            "If it is text, save it again as UTF-8. Or give `encoding`, such as cp932 or utf-16-le."
        )
    note = (
        f"{source} is not UTF-8, and was read as Windows-1252. "
        "If names look wrong, give `encoding`, such as cp1251, cp932, gb18030 or mac_roman."
    )
    return str(best).lstrip("\ufeff"), [note] if best.encoding == "cp1252" else []
