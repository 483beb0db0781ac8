"""Put a result's files in a folder, without losing or mixing with what is there.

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
import sys
import tempfile
import uuid
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from deeplinear.errors import InputError, one_of
from deeplinear.results.page import page_html
from deeplinear.results.parts import Figure, Table
from deeplinear.results.writing import (
    FIGURE_FORMATS,
    atomic,
    require_unread,
    was_read,
    write_bytes,
    write_csv,
    writing_errors,
)

if TYPE_CHECKING:
    from deeplinear.results.result import Result

#: For each file name, a function that writes that file at the path it is given.
Products = Mapping[str, Callable[[Path], Any]]

RECORD, PAGE = ".deeplinear.json", "report.html"
# A name that ends like this is meant as a file, and must not become a folder.
_FILE_TYPES = (
    *FIGURE_FORMATS, "nc", "csv", "html", "parquet", "json", "jpg", "jpeg", "eps", "tif", "tiff",
    "txt", "tsv", "xlsx", "npz", "mat",
)  # fmt: skip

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


def file_type(path: Path) -> str:
    """The type of the file that `path` asks for; empty if it names a folder."""
    kind = path.suffix[1:].lower()
    return kind if kind in _FILE_TYPES and not path.is_dir() else ""


def require_type(path: Path, kinds: Collection[str]) -> None:
    """Refuse a `path` that asks for a file of another type than these."""
    if (kind := file_type(path)) and kind not in kinds:
        raise InputError(
            f"No .{kind} file can be written here, only .{', .'.join(dict.fromkeys(kinds))}. "
            "Name a folder, or a file of one of those types. `json` prints JSON."
        )


def _tell(text: str) -> None:
    print(f"Note: {text}", file=sys.stderr)


def write(
    result: "Result",
    path: Path,
    figure_format: str,
    *,
    force: bool,
    analysis: Analysis | None = None,
    notify: Callable[[str], None] = _tell,
) -> list[Path]:
    """Write all of a result into the folder `path`, or its first product of that file's type.

    Without an `analysis`, no earlier results count as the same, so all are moved aside.
    """
    kind, figure_format = file_type(path), one_of("`format`", figure_format.lower(), FIGURE_FORMATS)
    products = _products(result, kind if kind in FIGURE_FORMATS else figure_format)
    if not kind:
        analysis = analysis or Analysis("python", frozenset([uuid.uuid4().hex]))
        return ResultFolder(path, notify, force).write(analysis, products)
    require_type(path, [name.rpartition(".")[2] for name in products])
    first, *others = (name for name in products if name.endswith(f".{kind}"))
    if others:
        notify(f"{path.name} holds only {first}. A folder would get all the files.")
    one_file = ResultFolder(path.parent, notify, force, record=None)
    return one_file.write(Analysis(path.name), {path.name: products[first]})


def _products(result: "Result", figure_format: str) -> Products:
    def table(one: Table, path: Path) -> None:
        frame = one.frame.copy()
        for key in (key for key, kind in frame.dtypes.items() if kind.name == "object"):
            frame[key] = frame[key].map(lambda cell: _listed(cell) if type(cell) is list else cell)
        write_csv(frame, path)

    def figure(one: Figure, path: Path) -> None:
        write_bytes(one.image(figure_format), path)

    def page(path: Path) -> None:
        write_bytes(page_html(result).encode("utf-8", errors="xmlcharrefreplace"), path)

    tables, figures = result.tables.items(), result.figures.items()
    return {
        **result.files,
        **{
            one.file or f"{name}.csv": partial(table, one) for name, one in tables if len(one.frame)
        },
        **{f"{name}.{figure_format}": partial(figure, one) for name, one in figures},
        PAGE: page,
    }


def _listed(cell: list[Any]) -> str:
    return "; ".join(map(str, cell))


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
