"""Where a command's files go."""

import hashlib
import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, fields
from itertools import count
from pathlib import Path
from typing import Annotated, Any, ClassVar

import typer

from deeplinear.cli.terminal import note, say
from deeplinear.errors import InputError, one_of
from deeplinear.results.folder import Analysis, ResultFolder, fingerprint
from deeplinear.results.folder import Products as Products
from deeplinear.results.writing import (
    FIGURE_FORMATS,
    files_read,
    note_read,
    require_unread,
    write_csv,
)
from deeplinear.version import __version__

_FILE_TYPES = (*FIGURE_FORMATS, "nc", "csv", "html", "parquet")
# A name that ends like this is meant as a file, and must not become a folder.
_OTHER_TYPES = ("jpg", "jpeg", "eps", "tif", "tiff", "json", "txt", "tsv", "xlsx", "npz", "mat")
_DEFAULT_FOLDER = Path("out")


def _output(text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="Output")


Json = Annotated[bool, _output("Print JSON alone, and write files only with --out.", "--json")]
Force = Annotated[bool, _output("Replace earlier results instead of moving them aside.", "--force")]


@dataclass(frozen=True)
class OutputOptions:
    """The flags for files and JSON. They are checked before any work is done."""

    #: What --out may name in place of a folder. A command that writes another type overrides it.
    file_types: ClassVar[tuple[str, ...]] = _FILE_TYPES

    #: Its `obj` is the command line as typed.
    context: typer.Context
    out: Annotated[
        Path | None, _output("A folder for all the files, or one file such as run.nc or fig.pdf.")
    ] = None
    figure_format: Annotated[str, _output("Figures as png, pdf or svg.", "--format")] = "png"
    as_json: Json = False
    force: Force = False

    def __post_init__(self) -> None:
        one_of("--format", self.figure_format.lower(), FIGURE_FORMATS)
        # This covers saved runs, and lets a clash be refused before anything is read.
        for file in self._named_files().values():
            note_read(file)
        if self.out is None:
            if self.force:
                note(["--force has no effect without --out, since nothing is replaced."])
            return
        object.__setattr__(self, "out", Path(os.path.expanduser(self.out)))  # noqa: PTH111
        self._require_writable(self.out)

    def _require_writable(self, out: Path) -> None:
        require_unread(out)
        if not self._file_type and out.suffix[1:].lower() in _OTHER_TYPES and not out.is_dir():
            raise InputError(
                f"No {out.suffix} file can be written. Give --out a folder, or a name "
                f"that ends in .{', .'.join(_FILE_TYPES[:-1])}; --json prints JSON."
            )
        folder = out.absolute().parent if self._file_type else out.absolute()
        nearest = next(place for place in (folder, *folder.parents) if place.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise InputError(f"Cannot write in {nearest}. Choose another place (--out).")
        if not self._file_type:
            ResultFolder(out, _notify).require_inputs_safe(self._command)

    def figure(self, stem: str) -> str:
        """The file name of a figure."""
        kind = self._file_type if self._file_type in FIGURE_FORMATS else self.figure_format.lower()
        return f"{stem}.{kind}"

    def expect(self, *kinds: str) -> None:
        """Refuse an --out file that is not of these types; call it before long work."""
        if self._file_type and self._file_type not in kinds:
            raise InputError(
                f"This command writes no .{self._file_type} file here, only "
                f".{', .'.join(dict.fromkeys(kinds))}. Give --out a folder, or one of those types."
            )

    def write(self, label: str, products: Products, *, unasked: bool = True) -> list[Path]:
        """Write the products and say where they went.

        Without --out they go, if wanted `unasked`, to a new folder named after `label`.
        """
        if self.out is None and (self.as_json or not unasked):
            paths = []
        elif self.out is not None and self._file_type:
            self.expect(*(name.rpartition(".")[2] for name in products))
            chosen = next(name for name in products if name.endswith(f".{self._file_type}"))
            paths = [write_file(self.out, products[chosen], force=self.force)]
        else:
            folder = ResultFolder(self.out or _new_folder(label), _notify, self.force)
            paths = folder.write(self._analysis(), products)
        kind, written = self.figure_format.lower(), {path.suffix[1:].lower() for path in paths}
        if kind != OutputOptions.figure_format and kind not in written:
            note([f"--format has no effect, since no .{kind} figure is written."])
        if paths and not self.as_json:
            names = ", ".join(path.name for path in paths)
            say(f"\nWrote {paths[0]}" if len(paths) == 1 else f"\nWrote {paths[0].parent}: {names}")
        return paths

    @property
    def _file_type(self) -> str:
        kind = "" if self.out is None or self.out.is_dir() else self.out.suffix[1:].lower()
        return kind if kind in self.file_types else ""

    @property
    def _command(self) -> str:
        return str(self.context.command.name)

    def _arguments(self) -> dict[str, Any]:
        """The command's arguments and flags, but for those that say how to write its results."""
        own = {field.name for field in fields(OutputOptions)}
        return {name: value for name, value in self.context.params.items() if name not in own}

    def _named_files(self) -> dict[str, Path]:
        """The arguments that name files, as they were typed."""
        words = [
            str(word)
            for value in self._arguments().values()
            for word in (value if isinstance(value, list | tuple) else [value])
            if isinstance(word, str | Path)
        ]
        # Path's own methods raise on text that cannot be a path.
        paths = {word: os.path.expanduser(word) for word in words}  # noqa: PTH111
        return {word: Path(path) for word, path in paths.items() if os.path.isfile(path)}  # noqa: PTH113

    def _analysis(self) -> Analysis:
        """This command with its settings and data. A file counts by its contents."""
        contents = {word: fingerprint(file) for word, file in self._named_files().items()}
        settings = {
            name: contents.get(str(value), value) for name, value in self._arguments().items()
        }
        made_from = [__version__, settings, sorted(map(fingerprint, files_read()))]
        key = hashlib.sha256(json.dumps(made_from, sort_keys=True, default=str).encode())
        return Analysis(self._command, frozenset([key.hexdigest()[:32]]))


def write_file(path: Path, product: Callable[[Path], Any], *, force: bool) -> Path:
    """Write one file. A different file of that name is moved aside, unless `force`."""
    folder = ResultFolder(path.parent, _notify, force, record=None)
    folder.write(Analysis(path.name), {path.name: product})
    return path


def _notify(text: str) -> None:
    note([text])


def csv_product(table: Callable[[], Any], *, index: bool = False) -> Callable[[Path], Any]:
    """A product that makes a table only when it is written. Lists become text."""

    def write(path: Path) -> None:
        cells = table().map(lambda cell: "; ".join(cell) if type(cell) is list else cell)
        write_csv(cells, path, index=index)

    return write


def _new_folder(label: str) -> Path:
    stem = re.sub(r"[^\w.-]+", "-", label).strip("-.")[:60]
    folders = (_DEFAULT_FOLDER / (stem if n == 1 else f"{stem}-{n}") for n in count(1))
    return next(folder for folder in folders if not folder.exists())
