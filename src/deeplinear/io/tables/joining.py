"""Take weights, labels, inputs or further features from other files, matched by item."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.dataset import Dataset
from deeplinear.core.labels import Match, Names, first_few, folded, match_names, told_apart
from deeplinear.errors import InputError
from deeplinear.io.cells.columns import ColumnFinder
from deeplinear.io.cells.name_lists import as_labels
from deeplinear.io.cells.reader import Cells, read_cells, stacked
from deeplinear.io.formats.folders import tables_in
from deeplinear.io.formats.opening import without_reading_advice
from deeplinear.io.tables.gaps import MeanFill, checked_rules, fill_missing
from deeplinear.io.tables.roles import text_columns
from deeplinear.io.tables.weights import Weighting, note_unheard
from deeplinear.results.parts import Detail, reworded


@dataclass(frozen=True, eq=False)
class Joined:
    """A table whose rows are found by item.

    Attributes:
        cells: The table, whole.
        key: The column that names the items.
        match: The items against that column. `match.missing` are the
            items without a row, and `match.unused` the rows without an item.
        repeats: "sum" or "mean" merges the numbers of an item's rows, in any case or spacing.
            With "keep", its rows must agree.
    """

    cells: Cells
    key: str
    match: Match
    repeats: str = "keep"

    @classmethod
    def of(cls, cells: Cells, item_names: Sequence[str], repeats: str = "keep") -> "Joined":
        """Join on the column in which most of the items are found."""
        texts, tried = text_columns(cells, cells.places), []
        for candidates in (texts, [column for column in cells.places if column not in texts]):
            for key in (cells.header[column] for column in candidates):
                names = list(cells.column(key))
                if repeats != "keep":
                    spellings = _other_spellings(names, item_names)
                    names = [spellings.get(name, name) for name in names]
                tried.append(cls(cells, key, match_names(item_names, names), repeats))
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
        return self.cells.source

    @property
    def columns(self) -> Names:
        """The columns beside the names."""
        return tuple(name for n in self.cells.places if (name := self.cells.header[n]) != self.key)

    @property
    def notes(self) -> list[str]:
        """What was guessed in reading, and the names that did not match on either side."""
        match = self.match
        notes = [reworded(note, without_reading_advice(note)) for note in self.cells.notes]
        found = np.count_nonzero(match.places >= 0)
        text = f"Joined {self.source} by {self.key!r}: {found:,} of {len(match.wanted):,} items."
        if match.missing:
            text += f" Not found there: {match.missing_text()}."
        if match.unused:
            text += f" It also lists names that are not among the items: {first_few(match.unused)}."
        notes += [text if match.missing else Detail(text), *self.note_other_spellings()]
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
        values, known = self._used.numbers(column, gaps=True), {}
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
        texts, known = as_labels(self._used.column(column), column, notes, self.cells.na), {}
        for name, rows in self._rows.items():
            if len(own := {texts[row] for row in rows} - {""}) > 1:
                raise InputError(self._disagreement(name, column))
            known[name] = own.pop() if own else ""
        return tuple(self._for_items(known, ""))

    def holds_text(self, column: str) -> bool:
        """Whether a column holds names, and not numbers."""
        return bool(text_columns(self._used, [self.cells.index(column)]))

    def where(self, item: int, column: str) -> str:
        """The cell of an item that was found, for a message."""
        return self._cells_of(self.match.offered[self.match.places[item]], column)[0]

    def _cells_of(self, name: str, column: str) -> list[str]:
        return [self._used.where(row, column) for row in self._rows[name]]

    def _disagreement(self, name: str, column: str) -> str:
        cells = "; ".join(self._cells_of(name, column)[:4])
        return f"{name!r} has different values in {cells}. Keep one row for each item."

    @cached_property
    def _used(self) -> Cells:
        """The items' rows alone, so that a slip in another row does no harm."""
        unused = set(self.match.unused)
        return self.cells.only(np.array([name not in unused for name in self.match.offered]))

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


def _read_joined(sources: Any, **file_options: Any) -> list[Cells]:
    """Read files, folders, patterns or DataFrames, and stack those with the same columns."""
    kinds: dict[frozenset[str], list[Cells]] = {}
    for table in tables_in(sources):
        try:
            cells = read_cells(table, **file_options)
        except InputError as error:
            raise InputError(without_reading_advice(str(error))) from None
        kinds.setdefault(frozenset(map(folded, cells.header)), []).append(cells)
    return [
        stacked(files, [one.source for one in files]) if files[1:] else files[0]
        for files in kinds.values()
    ]


#: A column of a joined file: which stack holds it, and its name there.
Place = tuple[int, str]


@dataclass(frozen=True)
class Requested:
    """The files to join, and those of their columns that each of the reader's arguments names."""

    tables: Sequence[Cells] = ()
    parts: Mapping[str, list[Place]] = field(default_factory=dict)

    def for_items(
        self, names: Names, missing: str | None, repeats: str, notes: list[str]
    ) -> "JoinedColumns":
        """Line the files up with the items, and note how that went."""
        missing, repeats = checked_rules(missing, repeats)
        joined = [Joined.of(cells, names, repeats) for cells in self.tables]
        used = {stack for places in self.parts.values() for stack, _ in places}
        for number, one in enumerate(joined):
            notes += one.notes
            if number not in used:
                notes.append(
                    f"No column of {one.source} is used; it has {first_few(one.columns)}. "
                    "Name one with `weight` or `categories`."
                )
        columns = {
            part: [(joined[stack], name) for stack, name in places]
            for part, places in self.parts.items()
        }
        return JoinedColumns(columns, missing, notes)


def divide_columns(cells: Cells, join: Any, **selections: Any) -> tuple[dict[str, Any], Requested]:
    """The `selections` as far as they name the table's own columns; and the rest."""
    stacks = [] if join is None else _read_joined(join, na=cells.na, decimal=cells.decimal)
    if not stacks:
        return selections, Requested()
    places = [
        (stack, name)
        for stack, one in enumerate(stacks)
        for name in (one.header[n] for n in one.places)
    ]
    count = len(cells.header)
    header = [*cells.header, *(name for _, name in places)]
    unnamed = [
        count + number
        for number, (stack, name) in enumerate(places)
        if stacks[stack].header.index(name) in stacks[stack].unnamed
    ]
    finder = ColumnFinder(header, cells.unnamed | frozenset(unnamed))
    own: dict[str, Any] = {}
    parts: dict[str, list[Place]] = {}
    for part, selection in selections.items():
        one = part == "weight"
        try:
            if one and isinstance(selection, str):
                found = finder.matches(selection) or [finder.one(selection)]
            else:
                found = finder.several(selection)
        except InputError as error:
            # Among hundreds of features, the nearest names are seldom the joined file's.
            raise InputError(
                f"{error} The joined columns are {first_few(header[count:], 8)}."
            ) from None
        names = [header[column].casefold() for column in found]
        for column, name in zip(found, names, strict=True):
            if column >= count and (names.count(name) > 1 or (one and found[1:])):
                source = stacks[places[column - count][0]].source
                raise InputError(
                    f"{header[column]!r} is a column both of {source} and of another file. Rename "
                    "one of the two; or, if the files should stack, give them the same columns."
                )
        kept = [column for column in found if column < count]
        parts[part] = [places[column - count] for column in found if column >= count]
        own[part] = (None if parts[part] else selection) if one else kept
    if parts.get("columns") and not own["columns"]:
        raise InputError(
            f"`columns` names no column of {cells.source}. Read the file that holds the features "
            "as the table, and `join` the others to it."
        )
    return own, Requested(stacks, parts)


@dataclass(frozen=True)
class JoinedColumns:
    """Columns of other files with a cell for each item, by the part that they play."""

    parts: Mapping[str, list[tuple[Joined, str]]]
    missing: str | None
    notes: list[str]

    def weights(self, weighting: Weighting) -> Floats | None:
        """The items' weights, if a joined file has them."""
        if not self.parts.get("weight"):
            return None
        joined, column = self.parts["weight"][0]
        values = joined.numbers(column, weighting.base)
        weights = weighting.weights(column, values, lambda row: joined.where(row, column))
        self._require_values(joined, column, weights)
        self.notes.extend(note_unheard(joined.match.wanted, weights))
        if (gaps := np.isnan(weights)).any():
            weights[gaps] = weights[~gaps].mean() if self.missing == "mean" else 0.0
            filler = "the mean weight" if self.missing == "mean" else "a weight of 0"
            self.notes.append(f"Given {filler}: {_items(joined, gaps)}.")
        return weights

    def categories(self) -> dict[str, Names]:
        """Each joined column of labels. An item that the file lacks has a blank."""
        return {
            column: joined.labels(column, self.notes)
            for joined, column in self.parts.get("categories", ())
        }

    def added_to(self, data: Dataset, weighting: Weighting, fills: list[MeanFill]) -> Dataset:
        """`data` with all the joined columns. `fills` gains those filled with their means."""
        targets, outputs = [data.targets], list(data.output_names)
        for joined, column in self.parts.get("columns", ()):
            targets.append(self._numbers(joined, column, "targets", len(outputs), fills))
            outputs.append(column)
        inputs, ins = ([], []) if data.one_hot else ([data.inputs], list(data.input_names))
        blocks: dict[str, Any] = dict(data.input_blocks)
        for joined, column in self.parts.get("inputs", ()):
            if not joined.holds_text(column):
                inputs.append(self._numbers(joined, column, "inputs", len(ins), fills))
                ins.append(column)
                continue
            labels = np.array(joined.labels(column, self.notes))
            self._require_values(joined, column, np.where(labels == "", np.nan, 0.0))
            levels = [level for level in dict.fromkeys(labels.tolist()) if level]
            inputs.append(labels[:, None] == np.array(levels))
            blocks[column] = slice(len(ins), len(ins) + len(levels))
            ins += [f"{column}={level}" for level in levels]
        weights, categories = self.weights(weighting), self.categories()
        return Dataset(
            np.hstack(inputs) if inputs else None,
            np.hstack(targets),
            item_names=data.item_names,
            input_names=told_apart(ins) or None,
            output_names=told_apart(outputs),
            weights=data.weights if weights is None else weights,
            input_blocks=blocks,
            categories={**data.categories, **categories},
            name=data.name,
            notes=[*data.notes, *self.notes],
            info=data.info,
        )

    def _numbers(
        self, joined: Joined, column: str, side: str, place: int, fills: list[MeanFill]
    ) -> Floats:
        values = joined.numbers(column)[:, None]
        self._require_values(joined, column, values[:, 0])
        fills += fill_missing(values, self.missing, self.notes, side, [place])
        return values

    def _require_values(self, joined: Joined, column: str, values: Floats) -> None:
        gaps = np.isnan(values)
        if gaps.all() or (gaps.any() and self.missing is None):
            names = joined.match.missing_text(10) or _items(joined, gaps)
            raise InputError(
                f"{joined.source} has no {column!r} for {gaps.sum():,} of the {len(gaps):,} "
                f"items: {names}. Correct the names, add the rows, or `join` a further file with "
                "the same columns. To go on without, give `missing='mean'` or `missing='zero'`."
                + "".join(f" {note}" for note in joined.note_other_spellings())
            )


def _items(joined: Joined, chosen: Any) -> str:
    return first_few([joined.match.wanted[row] for row in np.flatnonzero(chosen)], 10)
