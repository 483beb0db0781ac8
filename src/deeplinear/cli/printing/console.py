"""Printing. Users' text is never read as markup, and cannot send codes to the terminal."""

import errno
import json
import os
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any, TextIO

from deeplinear.cli.printing.flags import with_flags
from deeplinear.cli.printing.spelling import SPELL_OUT
from deeplinear.io.strict_json import to_plain
from deeplinear.io.wording import cell_text as cell_text

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# Wide enough that a table sent to a file or pipe does not fold its names.
_FILE_WIDTH = 160


def say(text: str = "") -> None:
    """A line of results, on stdout."""
    _send(_safe(text), sys.stdout)


def note(notes: Iterable[str]) -> None:
    """Notes for the user, on stderr, each once."""
    for text in dict.fromkeys(notes):
        _send(f"Note: {_safe(with_flags(text))}", sys.stderr)


def complain(text: str) -> None:
    """The one message about bad input, on stderr."""
    _send(f"Error: {_safe(with_flags(text))}", sys.stderr)


def print_json(value: Any) -> None:
    """Strict JSON on stdout: null, never NaN."""
    if isinstance(value, Mapping) and "notes" in value:
        value = {**value, "notes": [with_flags(text) for text in value["notes"]]}
    _send(json.dumps(to_plain(value), allow_nan=False), sys.stdout)


def print_table(title: str, headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """A table on stdout. Numbers are rounded and set to the right."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column, header in enumerate(headers):
        numeric = any(isinstance(row[column], Real) for row in rows)
        table.add_column(
            Text(_safe(header)),
            justify="right" if numeric else "left",
            no_wrap=numeric and len(header) < 10,
            overflow="fold",
        )
    for row in rows:
        table.add_row(*(Text(_safe(cell_text(cell))) for cell in row))
    say(f"\n{title}")
    console = Console(width=None if sys.stdout.isatty() else _FILE_WIDTH)
    with console.capture() as drawn:
        console.print(table)
    _send(drawn.get().removesuffix("\n"), sys.stdout)


def print_frame(
    title: str, frame: Any, headers: Mapping[str, str], most: int | None = None
) -> None:
    """The first `most` rows of a DataFrame; `headers` picks its columns and names them."""
    shown = frame[list(headers)].iloc[:most]
    print_table(title, list(headers.values()), shown.itertuples(index=False))
    if len(shown) < len(frame):
        say(f"… and {len(frame) - len(shown):,} more rows; --json has them all.")


def _send(text: str, stream: TextIO) -> None:
    """Print a line. A closed pipe, as after `| head`, must not cost the command its files."""
    try:
        print(text, file=stream, flush=True)
    except OSError as error:
        # Windows reports a closed pipe as an invalid argument.
        if error.errno not in (errno.EPIPE, errno.EINVAL):
            raise
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())


def _safe(text: str) -> str:
    # Symbols are spelled out before a table is laid out, so that its columns stay in line.
    encoding = sys.stdout.encoding or "utf-8"
    text = text.encode(encoding, SPELL_OUT).decode(encoding)
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)
