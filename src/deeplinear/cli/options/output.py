"""Where a command's files go."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Annotated, Any

import typer

from deeplinear.cli.printing.console import say
from deeplinear.errors import InputError, one_of
from deeplinear.io.writing import FIGURE_FORMATS, write_csv

#: For each file name, a function that writes that file at the path it is given.
Products = Mapping[str, Callable[[Path], Any]]

_FILE_TYPES = (*FIGURE_FORMATS, "nc", "csv", "html", "parquet")
# A name that ends like this is meant as a file, and must not become a folder.
_OTHER_TYPES = ("jpg", "jpeg", "eps", "tif", "tiff", "json", "txt", "tsv", "xlsx", "npz", "mat")
_DEFAULT_FOLDER = Path("out")


def _output(text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="Output")


Json = Annotated[bool, _output("Print JSON alone, and write files only with --out.", "--json")]


@dataclass(frozen=True)
class OutputOptions:
    """The flags for files and JSON. They are checked before any work is done."""

    #: Its `obj` is the command line as typed.
    context: typer.Context
    out: Annotated[
        Path | None, _output("A folder for all the files, or one file such as run.nc or fig.pdf.")
    ] = None
    figure_format: Annotated[str, _output("Figures as png, pdf or svg.", "--format")] = "png"
    as_json: Json = False

    def __post_init__(self) -> None:
        one_of("--format", self.figure_format.lower(), FIGURE_FORMATS)
        if self.out is not None:
            if self.out.suffix[1:].lower() in _OTHER_TYPES and not self.out.is_dir():
                raise InputError(
                    f"No {self.out.suffix} file can be written. Give --out a folder, or a name "
                    f"that ends in .{', .'.join(_FILE_TYPES[:-1])}; --json prints JSON."
                )
            folder = self.out.absolute().parent if self._file_type else self.out.absolute()
            nearest = next(place for place in (folder, *folder.parents) if place.exists())
            if not nearest.is_dir() or not os.access(nearest, os.W_OK):
                raise InputError(f"Cannot write in {nearest}. Choose another place (--out).")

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

        Without --out they go, if wanted `unasked`, to a new folder named after `label`, so that no
        earlier result is overwritten.
        """
        if self.out is None and (self.as_json or not unasked):
            return []
        if self.out is not None and self._file_type:
            self.expect(*(name.rpartition(".")[2] for name in products))
            targets = {next(n for n in products if n.endswith(f".{self._file_type}")): self.out}
        else:
            folder = self.out or _new_folder(label)
            targets = {name: folder / name for name in products}
        for name, path in targets.items():
            products[name](path)
        paths = list(targets.values())
        if not self.as_json:
            names = ", ".join(path.name for path in paths)
            say(f"\nWrote {paths[0]}" if len(paths) == 1 else f"\nWrote {paths[0].parent}: {names}")
        return paths

    @property
    def _file_type(self) -> str:
        kind = "" if self.out is None or self.out.is_dir() else self.out.suffix[1:].lower()
        return kind if kind in _FILE_TYPES else ""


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
