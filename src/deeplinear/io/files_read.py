"""Remember the files that were read, so that no writer replaces one.

A file is known by its device and inode, so a link or another spelling of its path is the same
file. Its size and time are part of that, since a new file may be given a deleted one's inode.
"""

import os
import stat
from pathlib import Path

from deeplinear.errors import InputError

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
