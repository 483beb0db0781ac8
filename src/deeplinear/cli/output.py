"""The flags that every command has, and how its result is printed and written."""

import hashlib
import json
import os
import re
import shlex
import shutil
import sys
import textwrap
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path
from typing import Any

import typer

from deeplinear.cli.command import COMMANDS
from deeplinear.cli.flags.declaring import flag
from deeplinear.cli.terminal import note, say, say_aside, spelled, take_notes, with_flags
from deeplinear.errors import InputError, one_of, whole_number
from deeplinear.results import folder, text
from deeplinear.results.result import Result, in_other_words
from deeplinear.results.wording import joined
from deeplinear.results.writing import (
    FIGURE_FORMATS,
    files_read,
    note_read,
    require_unread,
    writing_errors,
)
from deeplinear.version import __version__

_flag = partial(flag, panel="Output")
_DEFAULT_FOLDER = Path("out")


@dataclass(frozen=True)
class Output:
    """What to print and where to write. The flags are checked before any work is done."""

    #: Its `obj` is the command line as typed.
    context: typer.Context
    out: Path | None = _flag("A folder for all the files, or one file such as fig.pdf.", "PATH")
    figure_format: str = _flag(
        "The type of the figures' files.", "png|pdf|svg", default="png", name="--format"
    )
    details: bool = _flag("Print every table, setting and note.", default=False)
    rows: int | None = _flag("Print so many rows of each table that is shown.", "N", name="--show")
    as_json: bool = _flag(
        "Print JSON alone, and write files only with --out.", default=False, name="--json"
    )
    force: bool = _flag("Delete earlier results instead of moving them aside.", default=False)
    help_all: bool = _flag("Show every flag.", default=False)

    def __post_init__(self) -> None:
        one_of("--format", self.figure_format.lower(), FIGURE_FORMATS)
        if self.rows is not None:
            whole_number("--show", self.rows)
        # This covers saved runs, and lets a clash be refused before anything is read.
        for file in self._named_files().values():
            note_read(file)
        if self.out is None:
            if self.force:
                note(["--force has no effect without --out, since nothing is replaced."])
            return
        object.__setattr__(self, "out", Path(os.path.expanduser(self.out)))  # noqa: PTH111
        self._require_writable(self.out)

    @property
    def command_line(self) -> str:
        """As it was typed."""
        return shlex.join(["deeplinear", *self.context.obj])

    def show(self, result: Result, written: list[Path] | None = None) -> None:
        """Write the result's files unless they are `written`, and print it, even if that fails."""
        result = in_other_words(
            result, with_flags, take_notes(), result.repeat or self.command_line
        )
        try:
            paths = self._write(result) if written is None else written
        except InputError:
            if not self.as_json:
                self._print(result, [])
            raise
        self._print(result, paths)

    def _print(self, result: Result, paths: list[Path]) -> None:
        result = in_other_words(result, str, take_notes())
        notes = text.note_lines(result.notes, details=self.details)
        if self.as_json:
            plain = result.to_json()
            files = {"files": list(map(str, paths))}
            say(json.dumps(plain | files if isinstance(plain, dict) else plain, allow_nan=False))
        else:
            closing = ["", _written(paths)] if paths else []
            width = shutil.get_terminal_size().columns if sys.stdout.isatty() else text.WIDTH
            lines = text.lines(
                result,
                details=self.details,
                beside=[*closing, *notes],
                rows=self.rows,
                width=width,
                spell=spelled,
            )
            for line in [*lines, *closing]:
                # A pipe gets whole sentences on a line, for searching.
                folded = sys.stdout.isatty() and len(line) > width
                say(textwrap.fill(line, width, break_on_hyphens=False) if folded else line)
        for line in notes:
            say_aside(line)

    def _write(self, result: Result) -> list[Path]:
        paths = []
        if self.out is not None or (COMMANDS[self._command].folder and not self.as_json):
            paths = folder.write(
                result,
                self.out or _new_folder(f"{self._command}-{result.name}"),
                self.figure_format,
                force=self.force,
                analysis=self._analysis(),
                notify=lambda said: note([with_flags(said)]),
            )
        kind, written = self.figure_format.lower(), {path.suffix[1:].lower() for path in paths}
        if kind != "png" and kind not in written:
            note([f"--format has no effect, since no .{kind} figure is written."])
        return paths

    def _require_writable(self, out: Path) -> None:
        require_unread(out)
        folder.require_type(out, COMMANDS[self._command].file_types)
        place = out.absolute().parent if folder.file_type(out) else out.absolute()
        nearest = next(one for one in (place, *place.parents) if one.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise InputError(f"Cannot write in {nearest}. Choose another place (--out).")
        if not folder.file_type(out):
            folder.ResultFolder(out, print).require_inputs_safe(self._command)

    @property
    def _command(self) -> str:
        return str(self.context.command.name)

    def _arguments(self) -> dict[str, Any]:
        """The command's arguments and flags, but for those that say how to write its results."""
        own = {field.name for field in fields(Output)}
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

    def _analysis(self) -> folder.Analysis:
        """This command with its settings and data. A file counts by its contents."""
        contents = {word: folder.fingerprint(file) for word, file in self._named_files().items()}
        settings = {
            name: contents.get(str(value), value) for name, value in self._arguments().items()
        }
        made_from = [__version__, settings, sorted(map(folder.fingerprint, files_read()))]
        key = hashlib.sha256(json.dumps(made_from, sort_keys=True, default=str).encode())
        return folder.Analysis(self._command, frozenset([key.hexdigest()[:32]]))


def _written(paths: list[Path]) -> str:
    if len(paths) == 1:
        return f"Wrote {paths[0]}"
    names = sorted((path.name for path in paths), key=lambda name: name != folder.PAGE)
    return f"Wrote {paths[0].parent}: {joined(names, 4)}"


def _new_folder(label: str) -> Path:
    stem = re.sub(r"[^\w.-]+", "-", label).strip("-.")[:60]
    with writing_errors(_DEFAULT_FOLDER / stem):
        return folder.numbered_folder(_DEFAULT_FOLDER / stem, first="")
