"""Take weights, labels, inputs or further features from other files, matched by item."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.labels import Match, Names, first_few, folded, match_names
from deeplinear.errors import InputError
from deeplinear.io.cells.reader import read_second, stacked
from deeplinear.io.cells.selection import ColumnFinder
from deeplinear.io.cells.table import Cells
from deeplinear.io.formats.files import tables_in
from deeplinear.io.tables.items import Items, Rules
from deeplinear.results.parts import Detail


class Joins:
    """The files joined to a table, and which columns of all of them each argument names.

    Args:
        cells: The table.
        sources: Files, folders, patterns or DataFrames. Those with the same columns are stacked.
        rules: What to do about gaps, an item's several rows, and frequencies.
        **selections: The readers' arguments that name columns, such as `weight`.

    Attributes:
        own: For each of the `selections`, the positions of the table's own columns.
    """

    def __init__(self, cells: Cells, sources: Any, rules: Rules, **selections: Any) -> None:
        kinds: dict[frozenset[str], list[Cells]] = {}
        for source in [] if sources is None else tables_in(sources):
            one = read_second(source, na=cells.na, decimal=cells.decimal)
            kinds.setdefault(frozenset(map(folded, one.header)), []).append(one)
        self._rules = rules
        self._files = [
            stacked(files, [one.source for one in files]) if files[1:] else files[0]
            for files in kinds.values()
        ]
        places = [(cells, column) for column in range(len(cells.header))]
        places += [(file, column) for file in self._files for column in file.places]
        header = [file.header[column] for file, column in places]
        unnamed = (n for n, (file, column) in enumerate(places) if column in file.unnamed)
        finder, count = ColumnFinder(header, frozenset(unnamed)), len(cells.header)
        self.own: dict[str, list[int]] = {}
        self._wanted: dict[str, list[tuple[Cells, int]]] = {}
        for part, selection in selections.items():
            single = part == "weight" and isinstance(selection, str)
            try:
                found = finder.matches(selection) if single and self._files else []
                found = found or (
                    [finder.index(selection)] if single else finder.indices(selection)
                )
            except InputError as error:
                # Among hundreds of features, the nearest names are seldom the joined file's.
                more = f" The joined columns are {first_few(header[count:], 8)}."
                raise InputError(f"{error}{more if self._files else ''}") from None
            names = [header[place].casefold() for place in found]
            for place, name in zip(found, names, strict=True):
                if place >= count and (names.count(name) > 1 or (single and found[1:])):
                    raise InputError(
                        f"{header[place]!r} is a column both of {places[place][0].source} and of "
                        "another file. Rename one of the two; or, if the files are parts of one "
                        "list, give them the same columns."
                    )
            self.own[part] = [place for place in found if place < count]
            self._wanted[part] = [places[place] for place in found if place >= count]
        if self._wanted.get("columns") and not self.own["columns"]:
            raise InputError(
                f"`columns` names no column of {cells.source}. Read the file that holds the "
                "features as the table, and `join` the others to it."
            )

    def add_to(self, items: Items) -> None:
        """Give the `items` all that is wanted from the joined files."""
        joined = {file: _Joined(file, items, self._rules) for file in self._files}
        used = {file for places in self._wanted.values() for file, _ in places}
        for file in (file for file in self._files if file not in used):
            items.notes.append(
                f"No column of {file.source} is used. Name one with `weight` or `categories`: "
                f"{file.headings(file.spare(joined[file].key))}."
            )
        for part, places in self._wanted.items():
            for file, column in places:
                joined[file].add(part, column)
        if items.weights is not None:
            items.note(items.weights == 0, "Items with a weight of 0 are never taught: {}.")


def find_items(cells: Cells, names: Sequence[str], any_spelling: bool = False) -> tuple[int, Match]:
    """The column in which most of the items' `names` are found, and where they are in it."""
    texts, tried = cells.text_columns(cells.places), []
    for candidates in (texts, cells.spare(*texts)):
        for key in candidates:
            offered = cells.column(key)
            spellings = _other_spellings(offered, names) if any_spelling else {}
            tried.append((key, match_names(names, (spellings.get(one, one) for one in offered))))
        best = min(tried, key=lambda entry: len(entry[1].missing), default=None)
        if best is not None and (best[1].places >= 0).any():
            return best
    key, match = tried[0]
    raise InputError(
        f"No column of {cells.source} names any of the items: {match.missing_text(3)}. Its column "
        f"{cells.header[key]!r} has {first_few(match.offered, 3)}. Spell the names alike in both."
    )


class _Joined:
    """A file lined up with the items. An item's several rows must agree, unless they are merged."""

    def __init__(self, cells: Cells, items: Items, rules: Rules) -> None:
        names, notes = items.item_names, items.notes
        self._items, self._rules, self._notes = items, rules, notes
        self.key, match = find_items(cells, names, rules.repeats != "keep")
        self._match, unused = match, set(match.unused)
        # The items' rows alone, so that a slip in another row does no harm.
        self._cells = cells.only(np.array([name not in unused for name in match.offered]))
        rows: dict[str, list[int]] = {}
        for row, name in enumerate(name for name in match.offered if name not in unused):
            rows.setdefault(name, []).append(row)
        self._rows = [[] if place < 0 else rows[match.offered[place]] for place in match.places]
        passed = first_few(list(_other_spellings(match.unused, names)))
        self._passed_over = [
            f"Rows of {cells.source} that differ from an item only in case or spacing are not "
            f"used: {passed}. To count them too, give `repeats='sum'`."
        ] * bool(passed)
        text = f"Joined {cells.source} by {cells.header[self.key]!r}: "
        text += f"{np.count_nonzero(match.places >= 0):,} of {len(names):,} items."
        if match.missing:
            text += f" Not found there: {match.missing_text()}."
        if unused:
            text += f" It also lists names that are not among the items: {first_few(match.unused)}."
        notes += [*cells.notes, text if match.missing else Detail(text), *self._passed_over]
        several = first_few([name for name, own in rows.items() if own[1:]])
        if several and rules.repeats != "keep":
            notes.append(
                f"Items with several rows in {cells.source} have their {rules.repeats}: {several}."
            )

    def add(self, part: str, column: int) -> None:
        """Give the items a column, in the `part` that it was named for."""
        items, heading = self._items, self._cells.header[column]
        if part == "weight":
            items.weights = self._weights(column)
        elif part == "categories":
            items.categories[heading] = self._labels(column)
        elif part == "inputs" and self._cells.text_columns([column]):
            labels = self._labels(column)
            self._require_values(column, np.array(labels) == "")
            items.inputs.add_labels(heading, labels, self._rules.missing, self._notes)
        elif part != "drop":
            values = self._numbers(column)
            self._require_values(column, gaps := np.isnan(values))
            if gaps.any():
                self._notes.append(self._rules.filled(int(gaps.sum()), self._cells.source))
            side = items.inputs if part == "inputs" else items.targets
            side.add_numbers(values[:, None], [heading], self._rules.missing)

    def _weights(self, column: int) -> Floats:
        cells, values = self._cells, self._numbers(column, self._rules.base)
        weights = self._rules.weights(
            cells.header[column], values, lambda item: cells.where(self._rows[item][0], column)
        )
        self._require_values(column, gaps := np.isnan(weights))
        if mean := self._rules.missing == "mean":
            self._items.note(gaps, "Items without a frequency were given the mean weight: {}.")
        return np.where(gaps, weights[~gaps].mean() if mean else 0.0, weights)

    def _numbers(self, column: int, base: float | None = None) -> Floats:
        """Each item's number, or NaN. Logarithms to a `base` are merged as what they stand for."""
        values, repeats, found = self._cells.numbers(column, gaps=True), self._rules.repeats, []
        for item, rows in enumerate(self._rows):
            own = values[rows][~np.isnan(values[rows])]
            count = len(own) if repeats == "mean" else 1
            if repeats == "keep" or len(own) < 2:
                cure = " To add them up, as for a word's parts of speech, give `repeats='sum'`."
                found.append(self._agreed(set(own), item, column, math.nan, cure))
            elif base is None:
                found.append(own.sum() / count)
            else:
                total = np.logaddexp.reduce(own * math.log(base))
                found.append((total - math.log(count)) / math.log(base))
        return np.array(found)

    def _labels(self, column: int) -> Names:
        """Each item's label; a blank where the file lacks the item."""
        texts = self._cells.labels(column, self._notes)
        each = ({texts[row] for row in rows} - {""} for rows in self._rows)
        return tuple(self._agreed(own, item, column, "") for item, own in enumerate(each))

    def _agreed(self, values: set[Any], item: int, column: int, gap: Any, cure: str = "") -> Any:
        if len(values) > 1:
            places = "; ".join(self._cells.where(row, column) for row in self._rows[item][:4])
            raise InputError(
                f"{self._match.wanted[item]!r} has different values in {places}. "
                f"Keep one row for each item.{cure}"
            )
        return next(iter(values), gap)

    def _require_values(self, column: int, gaps: Any) -> None:
        """Refuse the items' `gaps`, unless the rules fill them."""
        if gaps.all() or (gaps.any() and self._rules.missing is None):
            lacking = first_few([self._match.wanted[row] for row in np.flatnonzero(gaps)], 10)
            raise InputError(
                f"{self._cells.source} has no {self._cells.header[column]!r} for {gaps.sum():,} of "
                f"the {len(gaps):,} items: {self._match.missing_text(10) or lacking}. Correct the "
                "names, add the rows, or `join` a further file with the same columns. To go on "
                "without, give `missing='mean'` or `missing='zero'`."
                + "".join(f" {note}" for note in self._passed_over)
            )


def _other_spellings(names: Iterable[str], item_names: Sequence[str]) -> dict[str, str]:
    """Those of `names` that are an item but for case or spacing, each with that item."""
    items = set(item_names)
    match = match_names(dict.fromkeys(name for name in names if name not in items), item_names)
    found = zip(match.wanted, match.places, strict=True)
    return {name: item_names[place] for name, place in found if place >= 0}
