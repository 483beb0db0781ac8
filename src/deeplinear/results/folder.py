"""Put a result's files in a folder, without losing or mixing with what is there.

A hidden record in the folder says which analysis wrote which files. From it, each file that is
there already gets one of these fates:

- The same analysis wrote it: it is replaced.
- Another analysis wrote it: it is moved to `earlier-N/`. If that analysis's results were read
  for this one, they stay, except where a new file needs the name.
- It is not in the record, or was edited since: it is moved if a new file needs the name.
- It was read: it is never replaced or moved.

None of that happens until all the new files are whole.
"""

import filecmp
import hashlib
import json
import shutil
import sys
import uuid
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from deeplinear.errors import InputError, one_of
from deeplinear.parallel import started
from deeplinear.results.page import page_html
from deeplinear.results.parts import Table
from deeplinear.results.wording import joined
from deeplinear.results.writing import (
    FIGURE_FORMATS,
    locked,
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

RECORD, PAGE, _STAGING = ".deeplinear.json", "report.html", ".deeplinear.partial"
# A name that ends like this is meant as a file, and must not become a folder.
_FILE_TYPES = (
    *FIGURE_FORMATS, "nc", "csv", "html", "parquet", "json", "jpg", "jpeg", "eps", "tif", "tiff",
    "txt", "tsv", "xlsx", "npz", "mat",
)  # fmt: skip

# Larger files are told apart by their size and time, since reading them again would take long.
_MOST_HASHED_BYTES = 100_000_000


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
    if not kind:
        analysis = analysis or Analysis("python", frozenset([uuid.uuid4().hex]))
        with _drawing(result, figure_format) as wait:
            products = _products(result, figure_format, wait)
            return ResultFolder(path, notify, force).write(analysis, products)
    products = _products(result, kind if kind in FIGURE_FORMATS else figure_format, lambda: None)
    require_type(path, [name.rpartition(".")[2] for name in products])
    first, *others = (name for name in products if name.endswith(f".{kind}"))
    if others:
        notify(f"{path.name} holds only {first}. A folder would get all the files.")
    one_file = ResultFolder(path.parent, notify, force, record=None)
    return one_file.write(Analysis(path.name), {path.name: products[first]})


@contextmanager
def _drawing(result: "Result", figure_format: str) -> Iterator[Callable[[], None]]:
    """Make the figures and the page's sections on other cores. Yield a function that waits."""
    jobs: list[tuple[Any, str]] = [(one, "html") for one in result.sections]
    for figure in reversed(list(result.figures.values())):
        jobs += [(figure, kind) for kind in {figure_format, *["png"] * figure.on_page}]
    jobs = [(one, kind) for one, kind in jobs if kind not in one.made]
    calls = [one.content if kind == "html" else partial(one.image, kind) for one, kind in jobs]

    @cache
    def wait() -> None:
        # One that fails does so again at its own turn, after the files before it are written.
        with suppress(Exception):
            for (one, kind), contents in zip(jobs, finish("Drawing", ""), strict=True):
                one.made[kind] = contents

    with started(calls) as finish:
        yield wait


def _products(result: "Result", figure_format: str, wait: Callable[[], None]) -> Products:
    def table(one: Table, path: Path) -> None:
        frame = one.frame.copy()
        for key in (key for key, kind in frame.dtypes.items() if kind.name == "object"):
            frame[key] = frame[key].map(lambda c: "; ".join(map(str, c)) if type(c) is list else c)
        write_csv(frame, path)

    def drawn(contents: Callable[[], bytes], path: Path) -> None:
        wait()
        write_bytes(contents(), path)

    products = dict(result.files)
    for name, one in result.tables.items():
        if len(one.frame):
            products[one.file or f"{name}.csv"] = partial(table, one)
    for name, figure in result.figures.items():
        products[f"{name}.{figure_format}"] = partial(drawn, partial(figure.image, figure_format))
    return products | {PAGE: partial(drawn, partial(page_html, result))}


def fingerprint(path: Path) -> str:
    """Text that changes when the file does. A pipe gives new text each time."""
    with suppress(OSError):
        if path.is_file():
            found = path.stat()
            if found.st_size > _MOST_HASHED_BYTES:
                return f"{found.st_size} bytes at {found.st_mtime_ns}"
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()[:32]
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
        staging = self.path / _STAGING
        with writing_errors(self.path), locked(self.path), ExitStack() as tidy:
            # Under the lock, it can only be what a killed command left.
            shutil.rmtree(staging, ignore_errors=True)
            staging.mkdir()
            tidy.callback(shutil.rmtree, staging, ignore_errors=True)
            made: dict[str, Path] = {}
            try:
                for name, product in products.items():
                    with writing_errors(self.path / name, written_as=staging / name):
                        product(file := staging / name)
                    made |= {name: file} if file.exists() else {}
            except BaseException:
                self._keep_unfinished(analysis, made)
                raise
            if made:
                self._move_in(analysis, made)
        return [self.path / name for name in made]

    def _keep_unfinished(self, analysis: Analysis, made: Mapping[str, Path]) -> None:
        """A run that took long is kept if its figure fails, but takes no earlier file's place."""
        if not made:
            return
        if not any(self._fates(analysis, made)[1:]):
            return self._move_in(analysis, made)
        beside = numbered_folder(self.path / "unfinished")
        for name, file in made.items():
            file.replace(beside / name)
        self.notify(f"The earlier results stay. The new {joined(made, 6)} went to {beside}.")

    def _move_in(self, analysis: Analysis, new: Mapping[str, Path]) -> None:
        """Even outdated files are first moved aside, so no failure or kill on the way loses one."""
        staying, outdated, displaced = self._fates(analysis, new)
        if self.force:
            outdated |= {name for name in displaced if not (self.path / name).is_dir()}
        incoming = dict(new)
        if self.record is not None:
            own = replace(analysis, files={name: fingerprint(file) for name, file in new.items()})
            left = [
                replace(one, files={name: one.files[name] for name in one.files if name not in new})
                for one in staying
            ]
            entries = [vars(one) | {"keys": sorted(one.keys)} for one in (*left, own) if one.files]
            incoming[self.record] = self.path / _STAGING / self.record
            incoming[self.record].write_text(json.dumps(entries))
        aside = numbered_folder(self.path / "earlier")
        moves = [(self.path / name, aside / name) for name in outdated | displaced]
        with ExitStack() as undo:
            undo.callback(aside.rmdir)
            for start, end in (*moves, *((file, self.path / n) for n, file in incoming.items())):
                # A file that is still there has the same contents, and is not taken back.
                fresh = not end.exists()
                start.replace(end)
                if fresh:
                    undo.callback(end.replace, start)
            undo.pop_all()
        for name in outdated:
            (aside / name).unlink()
        if not (moved := sorted(displaced - outdated)):
            return aside.rmdir()
        self.notify(
            f"Moved the earlier {joined(moved, 6)} to {aside}. "
            "Use `force=True` to replace earlier files instead."
        )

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

    def _recorded(self) -> list[Analysis]:
        """The record. If it is missing or damaged, no file is known, and so none is deleted."""
        if self.record is None:
            return []
        found = []
        try:
            for entry in json.loads((self.path / self.record).read_bytes()):
                # A record that came with someone else's folder must not reach outside it.
                files = {key: mark for key, mark in entry["files"].items() if Path(key).name == key}
                found.append(Analysis(entry["command"], frozenset(entry["keys"]), files))
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            return []
        return found


def numbered_folder(stem: Path, first: str = "-1") -> Path:
    """Make the first folder of stem-1, stem-2, … that is not there yet."""
    for number in count(1):
        with suppress(FileExistsError):
            (path := Path(f"{stem}{first if number == 1 else -number}")).mkdir(parents=True)
            break
    return path
