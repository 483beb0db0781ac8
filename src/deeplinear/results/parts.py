"""The parts of a result: notes, tables, figures and sections. Each is made when first used."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from deeplinear.results.wording import MISSING, cell_text

if TYPE_CHECKING:
    import pandas as pd


class Detail(str):
    """A note that asks nothing of the user and leaves the reading of the answer as it is.

    It tells of a choice that was made for them, so the terminal prints it only under `details`.
    """


class Idle(str):
    """A caution that a setting which was given has no effect."""


def cautions(notes: Iterable[str]) -> list[str]:
    """The notes that a reader of the answer has to see, each once."""
    return [note for note in dict.fromkeys(notes) if not isinstance(note, Detail)]


def reworded(note: str, text: str) -> str:
    """`text`, as a note of the same kind as `note`."""
    return type(note)(text)


@dataclass(frozen=True)
class Column:
    """How a column of a table is shown.

    Attributes:
        heading: A word or two, in place of the column's key.
        meaning: A sentence that explains the column to a stranger.
        text: Turns a value that is present into what a person reads.
    """

    heading: str
    meaning: str
    text: Callable[..., str] = cell_text


@dataclass(frozen=True)
class Cells:
    """The first rows of a table as text. `numeric` columns are set to the right."""

    columns: list[Column]
    numeric: list[bool]
    rows: list[list[str]]
    left_out: int


@dataclass(frozen=True, eq=False)
class Table:
    """A DataFrame with what a person needs to read it.

    Its name in a result is its key in the JSON, and the stem of its CSV file. Those hold every
    column; the terminal and the page show the `columns`.

    Attributes:
        title: What the rows are.
        source: The DataFrame, or a function that makes it.
        columns: The columns to show, by their keys. One that is absent or empty is left out. A
            tuple of keys shows several as one, such as an interval; its `text` gets their values.
        footnote: What else it takes to read the table.
        leads: Whether the terminal prints its first rows under the answer, as far as they fit.
        file: The CSV file's name, if not the table's.
        in_json: Whether the JSON has its rows under its name.
    """

    title: str
    source: "pd.DataFrame | Callable[[], pd.DataFrame]"
    columns: Mapping[Any, Column]
    footnote: str = ""
    leads: bool = False
    file: str | None = None
    in_json: bool = True

    @cached_property
    def frame(self) -> "pd.DataFrame":
        """All the rows and columns."""
        return self.source() if callable(self.source) else self.source

    def cells(self, most: int) -> Cells:
        """The first `most` rows, as every renderer shows them."""
        head, columns, numeric, texts = self.frame.iloc[:most], [], [], []
        for key, column in self.columns.items():
            keys = list(key) if isinstance(key, tuple) else [key]
            if not set(keys) <= set(head.columns):
                continue
            rows = zip(head[keys[0]].isna(), *(head[one] for one in keys), strict=True)
            cells = [MISSING if absent else column.text(*row) for absent, *row in rows]
            if set(cells) - {"", MISSING}:
                columns.append(column)
                numeric.append(head[keys[0]].dtype.kind in "iuf")
                texts.append(cells)
        left_out = len(self.frame) - len(head)
        return Cells(columns, numeric, list(map(list, zip(*texts, strict=True))), left_out)


@dataclass(frozen=True, eq=False)
class Figure:
    """A Matplotlib figure, which is drawn only when it is asked for.

    Attributes:
        title: What it shows.
        caption: How to read it.
        draw: Draws it afresh, and returns its axes.
        on_page: Whether the page shows it. A `Section` may draw the same thing better.
    """

    title: str
    caption: str
    draw: Callable[[], Any]
    on_page: bool = True
    # A copy with another caption shares the files that were made.
    made: dict[str, bytes] = field(default_factory=dict, kw_only=True, repr=False)

    def image(self, kind: str = "png") -> bytes:
        """The figure as a PNG, PDF or SVG file."""
        if kind not in self.made:
            from deeplinear.results.drawing import image, styled

            self.made[kind] = image(styled(self.draw)(), kind)
        return self.made[kind]


@dataclass(frozen=True)
class Section:
    """An interactive part of the page, such as the explorer.

    Attributes:
        title: Its heading.
        html: Makes its HTML and scripts, in which users' text must be escaped already.
        leads: Whether it stands right under the answer, and not after the tables.
    """

    title: str
    html: Callable[[], str]
    leads: bool = False
    made: dict[str, str] = field(default_factory=dict, init=False, repr=False, compare=False)

    def content(self) -> str:
        """Its HTML."""
        if "html" not in self.made:
            self.made["html"] = self.html()
        return self.made["html"]
