"""A result as lines for a terminal. Users' text is never read as markup, and sends no codes."""

import io
import re
import textwrap
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from deeplinear.results.parts import Table, cautions
from deeplinear.results.wording import counted, settings_text

if TYPE_CHECKING:
    from deeplinear.results.result import Result

#: Without details, everything fits in so many lines of so many columns.
MOST_LINES, WIDTH = 30, 100
_MOST_LEADING_ROWS, _FEWEST_ROWS, _MOST_ROWS = 12, 3, 200
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    """`text` with its control characters written out."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def height(lines: Iterable[str]) -> int:
    """How many lines these take once they are folded between words."""
    return sum(len(textwrap.wrap(line, WIDTH)) or 1 for line in lines)


def note_lines(notes: Iterable[str], *, details: bool) -> list[str]:
    """A line for each caution; with `details`, for each note."""
    return [f"Note: {harmless(note)}" for note in (dict.fromkeys if details else cautions)(notes)]


def lines(
    result: "Result",
    *,
    details: bool,
    beside: Sequence[str] = (),
    rows: int | None = None,
    width: int = WIDTH,
    spell: Callable[[str], str] = str,
) -> list[str]:
    """The answer, and the tables that fit `beside` some other lines.

    Args:
        result: What to show.
        details: Give every table with the meanings of its columns, and the settings.
        beside: Lines that will be printed with these, such as notes.
        rows: How many rows of each leading table to give, however long that makes the text.
        width: The columns that a table may take.
        spell: Rewrites a text for a terminal that lacks some symbols, before it is laid out.
    """
    said = [harmless(sentences) for sentences in result.answer]
    for table in result.tables.values():
        if details or (table.leads and rows):
            said += _table_lines(table, rows or _MOST_ROWS, width, spell, explained=details)
        elif table.leads:
            room = MOST_LINES - height([*said, *beside])
            tries = range(min(_MOST_LEADING_ROWS, room), _FEWEST_ROWS - 1, -1)
            drawn = (_table_lines(table, most, width, spell, explained=False) for most in tries)
            said += next((one for one in drawn if height(one) <= room), [])
    if details and (settings := settings_text(result.settings)):
        said += ["", harmless("Settings: " + ", ".join(map(" ".join, settings.items())))]
    return said


def _table_lines(
    table: Table, most: int, width: int, spell: Callable[[str], str], *, explained: bool
) -> list[str]:
    from rich import box
    from rich.console import Console
    from rich.table import Table as Grid
    from rich.text import Text

    if not (cells := table.cells(most)).rows:
        return []
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column, numeric in zip(cells.columns, cells.numeric, strict=True):
        grid.add_column(
            Text(spell(harmless(column.heading))),
            justify="right" if numeric else "left",
            no_wrap=numeric and len(column.heading) < 10,
            overflow="fold",
        )
    for row in cells.rows:
        grid.add_row(*(Text(spell(harmless(cell))) for cell in row))
    drawn = io.StringIO()
    Console(file=drawn, width=width, color_system=None, force_jupyter=False).print(grid)
    after = [f"{column.heading}: {column.meaning}" for column in cells.columns] * explained
    if cells.left_out:
        after.insert(0, f"… and {counted(cells.left_out, 'more row')}.")
    after += [table.footnote] * bool(table.footnote and explained)
    rows = [line.rstrip() for line in drawn.getvalue().rstrip("\n").split("\n")]
    return ["", harmless(table.title), *rows, *map(harmless, after)]
