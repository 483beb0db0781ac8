"""Printing. Users' text is never read as markup, and cannot send codes to the terminal."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

from deeplinear.cli.terminal import _send, say, spelled, with_flags
from deeplinear.results.text import harmless
from deeplinear.results.wording import cell_text as cell_text
from deeplinear.results.wording import to_plain

# Wide enough that a table sent to a file or pipe does not fold its names.
_FILE_WIDTH = 160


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


def _safe(text: str) -> str:
    return harmless(spelled(text))
