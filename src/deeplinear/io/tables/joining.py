"""Line up the rows of other files, such as frequency lists or ratings, with a table's items."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.matching import Match, Names, first_few, folded, match_names
from deeplinear.errors import InputError
from deeplinear.io.cells.reader import Cells, read_cells
from deeplinear.io.formats.folders import matching_paths
from deeplinear.io.formats.opening import without_reading_advice
from deeplinear.io.tables.roles import text_columns
from deeplinear.io.wording import counted

#: Files with the same columns, one below the other.
Stack = tuple[Cells, ...]


@dataclass(frozen=True, eq=False)
class Joined:
    """A stack of files whose rows are found by item.

    Attributes:
        files: The files, whole.
        key: The column that names the items.
        match: The items against that column, through all the files. `match.missing` are the
            items without a row, and `match.unused` the rows without an item.
    """

    files: Stack
    key: str
    match: Match

    @classmethod
    def of(cls, files: Stack, item_names: Sequence[str]) -> "Joined":
        """Join on the column in which most of the items are found."""
        first = files[0]
        columns = list(range(len(first.header)))
        texts = text_columns(first, columns)
        tried: list[Joined] = []
        for candidates in (texts, [column for column in columns if column not in texts]):
            for key in (first.header[column] for column in candidates):
                names = [name for cells in files for name in cells.column(key)]
                tried.append(cls(files, key, match_names(item_names, names)))
            best = min(tried, key=lambda joined: len(joined.match.missing), default=None)
            if best is not None and (best.match.places >= 0).any():
                return best
        raise InputError(
            f"No column of {tried[0].source} names any of the items: "
            f"{tried[0].match.missing_text(3)}. Its column {tried[0].key!r} has "
            f"{first_few(tried[0].match.offered, 3)}. Spell the names alike in both."
        )

    @property
    def source(self) -> str:
        """The files' names, for messages."""
        others = len(self.files) - 1
        return self.files[0].source + (f" and {counted(others, 'more file')}" if others else "")

    @property
    def columns(self) -> Names:
        """The columns beside the names."""
        return tuple(name for name in self.files[0].header if name != self.key)

    @property
    def notes(self) -> list[str]:
        """What was guessed in reading, and the names that did not match on either side."""
        match = self.match
        notes = [without_reading_advice(note) for cells in self.files for note in cells.notes]
        found = np.count_nonzero(match.places >= 0)
        text = f"Joined {self.source} by {self.key!r}: {found:,} of {len(match.wanted):,} items."
        if match.missing:
            text += f" Not found there: {match.missing_text()}."
        if match.unused:
            text += f" Named there, but no items: {first_few(match.unused)}."
        return [*notes, text]

    def numbers(self, column: str) -> Floats:
        """A column's number for each item; NaN where the item or its cell is missing."""
        parts = [cells.numbers(column, gaps=True) for cells in self._used()]
        return np.array(self._for_items(np.concatenate(parts).tolist(), column, np.nan))

    def labels(self, column: str) -> Names:
        """A column's text for each item; blank where the item is missing."""
        texts = [text for cells in self._used() for text in cells.column(column)]
        return tuple(self._for_items(texts, column, ""))

    def holds_text(self, column: str) -> bool:
        """Whether a column holds names, and not numbers."""
        return any(text_columns(cells, [cells.index(column)]) for cells in self._used())

    def where(self, item: int, column: str) -> str:
        """The cell of an item that was found, for a message."""
        return self._cells_of(self.match.offered[self.match.places[item]], column)[0]

    def _cells_of(self, name: str, column: str) -> list[str]:
        return [
            cells.where(row, column)
            for cells in self.files
            for row, key in enumerate(cells.column(self.key))
            if key == name
        ]

    def _used(self) -> list[Cells]:
        """The files cut to the items' rows, so that a slip in another row does no harm."""
        unused, parts = set(self.match.unused), []
        for cells in self.files:
            used = np.array([name not in unused for name in cells.column(self.key)])
            if used.any():
                parts.append(cells.only(used))
        return parts

    def _for_items(self, values: list[Any], column: str, gap: Any) -> list[Any]:
        """One of `values` for each item. An item may have several rows only if they agree."""
        unused = set(self.match.unused)
        names = [name for name in self.match.offered if name not in unused]
        known: dict[str, Any] = {}
        for name, value in zip(names, values, strict=True):
            # NaN is unequal to itself.
            if value == value and value != "" and known.setdefault(name, value) != value:
                raise InputError(
                    f"{name!r} has different values in {'; '.join(self._cells_of(name, column))}. "
                    "Keep one row for each item."
                )
        offered = self.match.offered
        return [gap if place < 0 else known.get(offered[place], gap) for place in self.match.places]


def read_stacks(sources: Any, **file_options: Any) -> list[Stack]:
    """Read files, and put those with the same columns together.

    Args:
        sources: A path, a pattern such as "frequency/*.csv", a DataFrame or a Series; or a list.
        **file_options: Passed to `read_cells`.
    """
    stacks: dict[frozenset[str], list[Cells]] = {}
    for source in expand_patterns(sources):
        table = source.to_frame() if hasattr(source, "to_frame") else source
        try:
            cells = read_cells(table, **file_options)
        except InputError as error:
            raise InputError(without_reading_advice(str(error))) from None
        stacks.setdefault(frozenset(map(folded, cells.header)), []).append(cells)
    return [tuple(files) for files in stacks.values()]


def join_files(sources: Any, item_names: Sequence[str], **file_options: Any) -> list[Joined]:
    """The stacks of `read_stacks`, each lined up with the items."""
    return [Joined.of(files, item_names) for files in read_stacks(sources, **file_options)]


def expand_patterns(sources: Any) -> list[Any]:
    """One source or several as a list, with the files that a pattern matches in its place."""
    several = isinstance(sources, Iterable) and not isinstance(sources, str)
    expanded = []
    for source in sources if several and not hasattr(sources, "iloc") else [sources]:
        matches = matching_paths(source) if isinstance(source, str | os.PathLike) else []
        expanded += matches or [source]
    return expanded
