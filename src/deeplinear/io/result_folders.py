"""Put an analysis's files in a folder, without losing or mixing with what is there.

A hidden record in the folder says which analysis wrote which files. From it, each file that is
there already gets one of these fates:

- The same analysis wrote it: it is replaced.
- Another analysis wrote it: it is moved to `earlier-N/`. If that analysis's results were read
  for this one, they stay, except where a new file needs the name.
- It is not in the record, or was edited since: it is moved if a new file needs the name.
- It was read: it is never replaced or moved.
"""

import filecmp
import hashlib
import json
import shutil
import tempfile
import uuid
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any

from deeplinear.io.files_read import require_unread, was_read
from deeplinear.io.writing import atomic, writing_errors

#: For each file name, a function that writes that file at the path it is given.
Products = Mapping[str, Callable[[Path], Any]]

RECORD = ".deeplinear.json"

# Larger files are told apart by their size and time, since reading them again would take long.
_MOST_HASHED_BYTES = 100_000_000
_MOST_NAMED = 6


@dataclass(frozen=True)
class Analysis:
    """What made a set of files.

    Attributes:
        command: Its command's name.
        keys: Digests of its data and settings: one for a command, and one for each cell of a sweep.
        files: The `fingerprint` of each file that it wrote, by name.
    """

    command: str
    keys: frozenset[str] = frozenset()
    files: Mapping[str, str] = field(default_factory=dict)

    def repeats(self, earlier: "Analysis") -> bool:
        """Whether its results hold all that those of `earlier` did."""
        return self.command == earlier.command and self.keys >= earlier.keys

    def without(self, names: Collection[str]) -> "Analysis":
        """It, once these of its files are gone."""
        files = {name: mark for name, mark in self.files.items() if name not in names}
        return replace(self, files=files)


def fingerprint(path: Path) -> str:
    """Text that changes when the file does. A pipe gives new text each time."""
    try:
        if path.is_file():
            found = path.stat()
            if found.st_size > _MOST_HASHED_BYTES:
                return f"{found.st_size} bytes at {found.st_mtime_ns}"
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    except OSError:
        pass
    return uuid.uuid4().hex


@dataclass(frozen=True)
class ResultFolder:
    """A folder that results go to.

    Attributes:
        path: The folder.
        notify: Is told of what was moved aside.
        force: Delete earlier results instead of moving them aside.
        record: The record's name. With None there is no record, as for one file in a folder that
            is not its own; only a file of the same name and other contents is then moved aside.
    """

    path: Path
    notify: Callable[[str], None]
    force: bool = False
    record: str | None = RECORD

    def require_inputs_safe(self, command: str) -> None:
        """Refuse, before long work, where `command` has read what it wrote here the last time."""
        for earlier in self._recorded():
            if earlier.command == command:
                for name in earlier.files:
                    require_unread(self.path / name)

    def write(self, analysis: Analysis, products: Products) -> list[Path]:
        """Write the products, and give their paths. A product may decide to write nothing."""
        for name in products:
            require_unread(self.path / name)
        with writing_errors(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
            # Nothing in the folder is touched until there is something to take its place.
            with tempfile.TemporaryDirectory(".partial", ".", self.path) as staging:
                made = []
                try:
                    for name, product in products.items():
                        product(file := Path(staging, name))
                        made += [file] if file.exists() else []
                finally:
                    # A run that took long is kept even if its figure then fails.
                    if made:
                        self._move_in(analysis, made)
        return [self.path / file.name for file in made]

    def _move_in(self, analysis: Analysis, made: list[Path]) -> None:
        new = {file.name: file for file in made}
        staying, outdated, displaced = self._fates(analysis, new)
        if self.force:
            outdated |= {name for name in displaced if not (self.path / name).is_dir()}
        self._move_aside(sorted(displaced - outdated))
        for name in outdated - set(new):
            (self.path / name).unlink()
        files = {name: fingerprint(file) for name, file in new.items()}
        for name, file in new.items():
            file.replace(self.path / name)
        staying = [earlier.without(new) for earlier in staying]
        self._save_record([*staying, replace(analysis, files=files)])

    def _fates(
        self, analysis: Analysis, new: Mapping[str, Path]
    ) -> tuple[list[Analysis], set[str], set[str]]:
        """The earlier analyses that stay, the files to delete, and the files to move aside."""
        staying, outdated, displaced = [], set[str](), set[str]()
        for earlier in self._recorded():
            files = earlier.files
            intact = {name for name in files if fingerprint(self.path / name) == files[name]}
            if any(was_read(self.path / name) for name in files):
                staying.append(earlier)
            elif not analysis.repeats(earlier):
                displaced |= intact
            elif earlier.repeats(analysis):
                # What is not written again, such as a figure in another format, still holds.
                staying.append(earlier)
                outdated |= intact & set(new)
            else:
                outdated |= intact
        for name, file in new.items():
            old = self.path / name
            if old.exists() and name not in outdated and not filecmp.cmp(old, file, shallow=False):
                displaced.add(name)
        return staying, outdated, displaced

    def _move_aside(self, names: list[str]) -> None:
        if not names:
            return
        folders = (self.path / f"earlier-{number}" for number in count(1))
        aside = next(folder for folder in folders if not folder.exists())
        aside.mkdir()
        for name in names:
            shutil.move(self.path / name, aside / name)
        more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
        self.notify(
            f"Moved the earlier {', '.join(names[:_MOST_NAMED])}{more} to {aside}. "
            "Use `force=True` to replace earlier files instead."
        )

    def _recorded(self) -> list[Analysis]:
        """The record. If it is missing or damaged, no file is known, and so none is deleted."""
        if self.record is None:
            return []
        try:
            return [
                Analysis(
                    entry["command"],
                    frozenset(entry["keys"]),
                    {name: mark for name, mark in entry["files"].items() if _is_plain(name)},
                )
                for entry in json.loads((self.path / self.record).read_bytes())
            ]
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            return []

    def _save_record(self, analyses: list[Analysis]) -> None:
        if self.record is None:
            return
        entries = [vars(one) | {"keys": sorted(one.keys)} for one in analyses if one.files]
        with atomic(self.path / self.record) as temporary:
            temporary.write_text(json.dumps(entries))


def _is_plain(name: str) -> bool:
    """A record that came with someone else's folder must not reach outside it."""
    return Path(name).name == name
