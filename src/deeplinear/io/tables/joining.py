"""Line up the rows of other files, such as frequency lists or ratings, with a table's items."""

import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.labels import Match, Names, first_few, folded, match_names
from deeplinear.errors import InputError
from deeplinear.io.cells.name_lists import as_labels
from deeplinear.io.cells.reader import Cells, read_cells
from deeplinear.io.formats.folders import files_in, matching_paths, parquet_files
from deeplinear.io.formats.opening import without_reading_advice
from deeplinear.io.tables.roles import text_columns
from deeplinear.results.wording import counted

#: Files with the same columns, one below the other.
Stack = tuple[Cells, ...]
REPEATS = ("keep", "sum", "mean")


@dataclass(frozen=True, eq=False)
class Joined:
    """A stack of files whose rows are found by item.

    Attributes:
        files: The files, whole.
        key: The column that names the items.
        match: The items against that column, through all the files. `match.missing` are the
            items without a row, and `match.unused` the rows without an item.
        repeats: "sum" or "mean" merges the numbers of an item's rows, in any case or spacing.
            With "keep", its rows must agree.
    """

    files: Stack
    key: str
    match: Match
    repeats: str = "keep"

    @classmethod
    def of(cls, files: Stack, item_names: Sequence[str], repeats: str = "keep") -> "Joined":
        """Join on the column in which most of the items are found."""
        first = files[0]
        columns = list(range(len(first.header)))
        texts = text_columns(first, columns)
        tried: list[Joined] = []
        for candidates in (texts, [column for column in columns if column not in texts]):
            for key in (first.header[column] for column in candidates):
                names = [name for cells in files for name in cells.column(key)]
                if repeats != "keep":
                    spellings = _other_spellings(names, item_names)
                    names = [spellings.get(name, name) for name in names]
                tried.append(cls(files, key, match_names(item_names, names), repeats))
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
        notes += [text, *self.note_other_spellings()]
        if self.repeats != "keep":
            several = [name for name, rows in self._rows.items() if len(rows) > 1]
            if several:
                notes.append(
                    f"Items with several rows in {self.source} have their {self.repeats}: "
                    f"{first_few(several)}."
                )
        return notes

    def note_other_spellings(self) -> list[str]:
        """A note on unused rows that may be items too, as in a list that counts Dog and dog."""
        if not (passed := list(_other_spellings(self.match.unused, self.match.wanted))):
            return []
        return [
            f"Rows of {self.source} that differ from an item only in case or spacing are not used: "
            f"{first_few(passed)}. To count them too, give `repeats='sum'`."
        ]

    def numbers(self, column: str, base: float | None = None) -> Floats:
        """A column's number for each item; NaN where the item or its cell is missing.

        If the numbers are logarithms to a `base`, an item's rows are merged as what they stand for.
        """
        parts = [cells.numbers(column, gaps=True) for cells in self._used]
        values, known = np.concatenate(parts), {}
        for name, rows in self._rows.items():
            own = values[rows][~np.isnan(values[rows])].tolist()
            if self.repeats == "keep" and len(set(own)) > 1:
                cure = "To add them up, as for a word's parts of speech, give `repeats='sum'`."
                raise InputError(f"{self._disagreement(name, column)} {cure}")
            if own:
                known[name] = _merged(own, self.repeats, base)
        return np.array(self._for_items(known, np.nan))

    def labels(self, column: str, notes: list[str]) -> Names:
        """A column's label for each item; blank where the item is missing."""
        typed = [text for cells in self._used for text in cells.column(column)]
        texts, known = as_labels(typed, column, notes, self.files[0].na), {}
        for name, rows in self._rows.items():
            if len(own := {texts[row] for row in rows} - {""}) > 1:
                raise InputError(self._disagreement(name, column))
            known[name] = own.pop() if own else ""
        return tuple(self._for_items(known, ""))

    def holds_text(self, column: str) -> bool:
        """Whether a column holds names, and not numbers."""
        return any(text_columns(cells, [cells.index(column)]) for cells in self._used)

    def where(self, item: int, column: str) -> str:
        """The cell of an item that was found, for a message."""
        return self._cells_of(self.match.offered[self.match.places[item]], column)[0]

    def _cells_of(self, name: str, column: str) -> list[str]:
        places = [(cells, row) for cells in self._used for row in range(len(cells))]
        return [cells.where(row, column) for cells, row in (places[n] for n in self._rows[name])]

    def _disagreement(self, name: str, column: str) -> str:
        cells = "; ".join(self._cells_of(name, column)[:4])
        return f"{name!r} has different values in {cells}. Keep one row for each item."

    @cached_property
    def _used(self) -> list[Cells]:
        """The files cut to the items' rows, so that a slip in another row does no harm."""
        unused = set(self.match.unused)
        used = np.array([name not in unused for name in self.match.offered])
        marks = np.split(used, np.cumsum([len(cells) for cells in self.files])[:-1])
        return [cells.only(own) for cells, own in zip(self.files, marks, strict=True) if own.any()]

    @cached_property
    def _rows(self) -> dict[str, list[int]]:
        """Each name's rows, counted through `_used`."""
        unused = set(self.match.unused)
        rows: dict[str, list[int]] = {}
        for row, name in enumerate(name for name in self.match.offered if name not in unused):
            rows.setdefault(name, []).append(row)
        return rows

    def _for_items(self, known: dict[str, Any], gap: Any) -> list[Any]:
        offered = self.match.offered
        return [gap if place < 0 else known.get(offered[place], gap) for place in self.match.places]


def _other_spellings(names: Iterable[str], item_names: Sequence[str]) -> dict[str, str]:
    """Those of `names` that are an item but for case or spacing, each with that item."""
    items = set(item_names)
    match = match_names(dict.fromkeys(name for name in names if name not in items), item_names)
    found = zip(match.wanted, match.places, strict=True)
    return {name: item_names[place] for name, place in found if place >= 0}


def _merged(values: list[float], repeats: str, base: float | None) -> float:
    if repeats == "keep" or len(values) == 1:
        return values[0]
    count = len(values) if repeats == "mean" else 1
    if base is None:
        return sum(values) / count
    total = np.logaddexp.reduce(np.multiply(values, math.log(base)))
    return float(total - math.log(count)) / math.log(base)


def read_stacks(sources: Any, **file_options: Any) -> list[Stack]:
    """Read files, and put those with the same columns together.

    Args:
        sources: A file, a folder, a pattern such as "*.csv", a DataFrame or a Series; or a list.
        **file_options: Passed to `read_cells`.
    """
    stacks: dict[frozenset[str], list[Cells]] = {}
    for source in (one for given in expand_patterns(sources) for one in _tables_in(given)):
        table = source.to_frame() if hasattr(source, "to_frame") else source
        try:
            cells = read_cells(table, **file_options)
        except InputError as error:
            raise InputError(without_reading_advice(str(error))) from None
        stacks.setdefault(frozenset(map(folded, cells.header)), []).append(cells)
    return [tuple(files) for files in stacks.values()]


def _tables_in(source: Any) -> list[Any]:
    """The files of a folder, unless they are the parts of one Parquet table. Prose is no table."""
    if isinstance(source, Path) and source.is_dir() and not parquet_files(source):
        return [file for file in files_in(source) if not _is_prose(file)] or [source]
    return [source]


def _is_prose(file: Path) -> bool:
    return file.suffix.lower() == ".md" or file.stem.upper() in ("README", "LICENSE", "LICENCE")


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
