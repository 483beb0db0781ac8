"""Take a table's weights, labels, inputs or further features from the files joined to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.dataset import Dataset
from deeplinear.core.labels import Names, first_few
from deeplinear.errors import InputError
from deeplinear.io.cells.columns import ColumnFinder
from deeplinear.io.cells.name_lists import told_apart
from deeplinear.io.cells.reader import Cells
from deeplinear.io.tables.gaps import MeanFill, fill_missing
from deeplinear.io.tables.joining import Joined, Stack, read_stacks
from deeplinear.io.tables.weights import Weighting, note_unheard

#: A column of a joined file: which stack holds it, and its name there.
Place = tuple[int, str]


@dataclass(frozen=True)
class Requested:
    """The files to join, and those of their columns that each of the reader's arguments names."""

    stacks: Sequence[Stack] = ()
    parts: Mapping[str, list[Place]] = field(default_factory=dict)

    def for_items(
        self, names: Names, missing: str | None, repeats: str, notes: list[str]
    ) -> "JoinedColumns":
        """Line the files up with the items, and note how that went."""
        joined = [Joined.of(files, names, repeats) for files in self.stacks]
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
    stacks = [] if join is None else read_stacks(join, na=cells.na, decimal=cells.decimal)
    if not stacks:
        return selections, Requested()
    places = [(stack, name) for stack, files in enumerate(stacks) for name in files[0].header]
    count = len(cells.header)
    header = [*cells.header, *(name for _, name in places)]
    unnamed = [
        count + number
        for number, (stack, name) in enumerate(places)
        if stacks[stack][0].header.index(name) in stacks[stack][0].unnamed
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
                source = stacks[places[column - count][0]][0].source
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
        weights = weighting.weights(values, lambda row: joined.where(row, column))
        self._require_values(joined, column, weights)
        self.notes.extend(weighting.doubts(column, values))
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
