"""What is known of each item, gathered from one file or several: values, gaps, weight, labels."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from deeplinear.arrays import Bools, Floats, Ints
from deeplinear.core.dataset import Dataset
from deeplinear.core.labels import LARGEST_ENTRY, Names, as_names, first_few, folded, told_apart
from deeplinear.core.transforms import fitted, with_rows
from deeplinear.errors import InputError, invalid, one_of
from deeplinear.io.cells.reader import read_names
from deeplinear.io.cells.table import Cells
from deeplinear.machine import require_memory

FILL_GAPS = "Fill in the value, or give `missing='zero'` or `missing='mean'`."

# As in log(freq), Lg10WF, WordLogFreq and Zipf-value, but not in logins or catalog.
_LOGARITHMS = re.compile(r"(?<![a-z])(log(?![aeiou])|ln|lg)|log.?freq|zipf")
_RANKS = re.compile(r"(?<![a-z])ranks?(?![a-z])|freqrank")
# No corpus has e^30 words.
_LARGEST_LOGARITHM = 30


class Rules:
    """The arguments `missing`, `repeats`, `weight_log` and `weight_power` of a reader, checked.

    An item's weight is f^`power`, where its cell holds f, or its logarithm to the `base`.
    """

    def __init__(self, given: Mapping[str, Any]) -> None:
        self.missing = given.get("missing")
        if self.missing is not None:
            self.missing = one_of("missing", folded(str(self.missing)), ("zero", "mean"))
        repeats = folded(str(given.get("repeats", "keep")))
        self.repeats = one_of("repeats", repeats, ("keep", "sum", "mean"))
        log, power = given.get("weight_log"), given.get("weight_power")
        if given.get("weight") is None and (log is not None or power is not None):
            name = "weight_power" if log is None else "weight_log"
            raise InputError(f"`{name}` describes a column of frequencies. Name it with `weight`.")
        self.base, self.power = _as_number(log), _as_number(power)
        if self.base is not None and not 1 < self.base < math.inf:
            raise invalid("weight_log", "the logarithms' base, such as 10, 2 or e", log)
        if self.power is not None and not math.isfinite(self.power):
            raise invalid("weight_power", "a finite number", power)

    def filled(self, count: int, source: str) -> str:
        """The note on missing cells that were filled."""
        filler = "the mean over the other items" if self.missing == "mean" else "0"
        return f"Missing cells of {source} ({count:,}) were filled with {filler}."

    def read_weights(self, cells: Cells, column: int) -> Floats:
        """The weights in a column that has no gaps."""
        values = cells.numbers(column)
        return self.weights(cells.header[column], values, lambda row: cells.where(row, column))

    def weights(self, heading: str, values: Floats, where: Callable[[int], str]) -> Floats:
        """The weights of a column's `values`. NaN stays NaN; `where` names a row's cell."""
        self._require_frequencies(heading, values)
        power = 1.0 if self.power is None else self.power

        def refuse(wrong: Any, cure: str) -> None:
            if wrong.any():
                row = int(np.argmax(wrong))
                raise InputError(f"{where(row)}, has {values[row]:g}. {cure}")

        if self.base is None:
            refuse(values < 0, "`weight` must be 0 or more. For logarithms, give `weight_log`.")
            cure = "With a negative `weight_power`, every frequency must be more than 0."
            refuse((values == 0) & (power < 0), cure)
        with np.errstate(over="ignore"):
            weights = values**power if self.base is None else self.base ** (values * power)
        cure = "If the column holds counts, leave out `weight_log` or lower `weight_power`."
        refuse(weights > LARGEST_ENTRY, f"Its weight would be above {LARGEST_ENTRY:g}. {cure}")
        weights[np.isnan(values)] = np.nan
        if not (weights > 0).any():
            refuse(weights == 0, "The values of `weight` must not all be 0.")
        return weights

    def _require_frequencies(self, heading: str, values: Floats) -> None:
        if self.base is not None or self.power is not None:
            return
        as_they_stand = "To use the numbers as they stand, give `weight_power=1`."
        largest = np.nanmax(values, initial=0)
        if _LOGARITHMS.search(folded(heading)) and 1 < largest < _LARGEST_LOGARITHM:
            raise InputError(
                f"{heading!r} looks like logarithms of frequencies. Give their base, as in "
                f"`weight_log=10`. {as_they_stand}"
            )
        if _RANKS.search(folded(heading)):
            raise InputError(
                f"{heading!r} looks like ranks, by which the commonest item would weigh least. For "
                f"Zipf's law, give `weight_power=-1`. {as_they_stand}"
            )


def _as_number(given: Any) -> float | None:
    """None for None, and NaN for what is no number."""
    try:
        return None if given is None else math.e if folded(str(given)) == "e" else float(str(given))
    except ValueError:
        return math.nan


@dataclass
class MeanFill:
    """What went into the means that fill some columns, so that items can be taken out of them.

    The matrices, dense or sparse, have a row for each item and a column for each of `columns`.

    Attributes:
        columns: Where the columns stand among the inputs, or among the targets.
        totals: The sum of the item's own values.
        counts: How many values that is.
        shares: How many times the mean is in the item's cell.
    """

    columns: Sequence[int]
    totals: Any
    counts: Any
    shares: Any

    def change(self, seen: Bools) -> Any:
        """What each cell gains when the means are those of the `seen` items, and not of all."""
        return self.shares * (self._means(seen) - self._means(np.ones_like(seen)))

    def _means(self, seen: Bools) -> Any:
        chosen = seen.astype(np.float64)
        return chosen @ self.totals / np.maximum(chosen @ self.counts, 1)


def _with_means_of_seen_items(data: Dataset, fills: Sequence[list[MeanFill]]) -> Dataset:
    """`data`, whose gaps were filled from all items, filled from those with a weight above 0."""
    if not any(fills):
        return data
    contents, seen = data.contents, data.weights > 0
    if not seen.all():
        sides: list[Any] = [None if data.one_hot else data.inputs.copy(), data.targets.copy()]
        for values, own in zip(sides, fills, strict=True):
            for fill in own:
                gain = fill.change(seen)
                values[:, fill.columns] += gain.toarray() if hasattr(gain, "toarray") else gain
        contents = with_rows(data, *sides)
    return fitted(contents, partial(_with_means_of_seen_items, fills=fills), data)


@dataclass
class Side:
    """The inputs or the targets of a dataset, gathered a few columns at a time."""

    values: Any = None
    names: list[str] = field(default_factory=list)
    blocks: dict[str, Any] = field(default_factory=dict)
    fills: list[MeanFill] = field(default_factory=list)

    def add_numbers(self, values: Floats, names: Iterable[str], missing: str | None = None) -> None:
        """Add columns, whose NaNs become 0, or their column's mean if `missing` says so."""
        values[gaps := np.isnan(values)] = 0
        if missing == "mean" and (some := gaps.any(axis=0)).any():
            places = (len(self.names) + np.flatnonzero(some)).tolist()
            own = gaps[:, some]
            self.fills.append(MeanFill(places, values[:, some], ~own, own))
            np.copyto(values, values.sum(axis=0) / np.maximum((~gaps).sum(axis=0), 1), where=gaps)
        self.values = values if self.values is None else np.hstack([self.values, values])
        self.names += names

    def add_labels(self, name: str, labels: Names, missing: str | None, notes: list[str]) -> None:
        """Add a block with a column for each of the labels. A blank is missing in all of them."""
        levels = [label for label in dict.fromkeys(labels) if label]
        require_memory(3.0 * len(labels) * len(levels), f"One-hot {name!r}", "Check `inputs`.")
        self.blocks[name] = slice(len(self.names), len(self.names) + len(levels))
        codes = np.array(labels)[:, None] == np.array(levels, dtype=str)
        values = np.where(codes.any(axis=1, keepdims=True), codes, np.nan)
        self.add_numbers(values, (f"{name}={level}" for level in levels), missing)
        notes.append(f"{name!r} became {len(levels):,} inputs, one for each of its values.")


@dataclass
class Items:
    """A dataset in the making. Without inputs, its items are one-hot."""

    name: str
    #: What was guessed or left out.
    notes: list[str]
    targets: Side = field(default_factory=Side)
    inputs: Side = field(default_factory=Side)
    names: Sequence[str] | None = None
    weights: Floats | None = None
    categories: dict[str, Sequence[str]] = field(default_factory=dict)
    info: dict[str, Any] = field(default_factory=dict)

    @property
    def item_names(self) -> Names:
        """The `names`, or else numbers."""
        count = self.targets.values.shape[0] if self.names is None else len(self.names)
        return as_names(self.names, count, "item_names", "item")

    def note(self, chosen: Any, text: str) -> None:
        """Add a note that names the `chosen` items in place of "{}", if there are any."""
        names = self.item_names
        if listed := first_few([names[row] for row in np.flatnonzero(chosen).tolist()], 10):
            self.notes.append(text.format(listed))

    def merge_repeats(self, how: str) -> None:
        """Make one item of all rows with the same name and inputs, by their "sum" or "mean"."""
        inputs, count = self.inputs.values, len(self.targets.values)
        if self.names is None and inputs is None:
            raise InputError("`repeats` needs `item` or `inputs`, to tell which rows are one item.")
        seen: dict[tuple[str, bytes], int] = {}
        codes = [b""] * count if inputs is None else [row.tobytes() for row in inputs]
        keys = zip(self.names or [""] * count, codes, strict=True)
        groups: Ints = np.array([seen.setdefault(key, len(seen)) for key in keys])
        first = np.unique(groups, return_index=True)[1]

        def merged(values: Any, how: str) -> Floats:
            sums = np.zeros((len(first), values.shape[1]))
            np.add.at(sums, groups, values)
            return sums / np.bincount(groups)[:, None] if how == "mean" else sums

        for side, rule in ((self.targets, how), (self.inputs, "mean")):
            for fill in side.fills:
                fill.totals, fill.counts = merged(fill.totals, "sum"), merged(fill.counts, "sum")
                fill.shares = merged(fill.shares, rule)
        self.targets.values = merged(self.targets.values, how)
        self.inputs.values = None if inputs is None else inputs[first]
        self.names = self.names and [self.names[row] for row in first]
        self.weights = None if self.weights is None else merged(self.weights[:, None], "sum")[:, 0]
        self.categories = {key: [own[row] for row in first] for key, own in self.categories.items()}
        if len(first) < count:
            self.notes.append(f"The {count:,} rows became {len(first):,} items, by their {how}.")

    def dataset(self) -> Dataset:
        """The dataset. Sparse targets are written out in full."""
        if hasattr(self.targets.values, "toarray"):
            count, width = self.targets.values.shape
            require_memory(
                2.0 * count * width,
                f"A table of {count:,} items and {width:,} features",
                "Keep fewer items or features, or ask only for the leading modes (`top`).",
            )
        data = Dataset(
            self.inputs.values,
            self.targets.values,
            item_names=self.names,
            input_names=told_apart(self.inputs.names) or None,
            output_names=told_apart(self.targets.names),
            weights=self.weights,
            input_blocks=self.inputs.blocks,
            categories=self.categories,
            name=self.name,
            notes=self.notes,
            info=self.info,
        )
        return _with_means_of_seen_items(data, [self.inputs.fills, self.targets.fills])


@dataclass(frozen=True)
class Request:
    """A table, with what the user said of it and the `items` that are made of it.

    Attributes:
        given: The arguments of `read_table`.
        own: For each argument that names columns, those that it names in this table.
    """

    cells: Cells
    given: Mapping[str, Any]
    own: Mapping[str, list[int]]
    rules: Rules
    items: Items

    def column(self, parameter: str) -> int | None:
        """The column that "item", "feature" or "value" names, if it is given."""
        name = self.given[parameter]
        return None if name is None or name is False else self.cells.index(name)

    def listed(self, parameter: str, count: int) -> list[str]:
        """The names that an argument such as "item_names" gives; none if it is not given."""
        names = self.given[parameter]
        return [] if names is None else read_names(names, count, parameter, self.items.notes)

    def read_labels(self, rows: Cells) -> None:
        """Give the items their weights and categories, from one of these `rows` for each."""
        for column in self.own["weight"]:
            self.items.weights = self.rules.read_weights(rows, column)
        for column in self.own["categories"]:
            self.items.categories[rows.header[column]] = rows.labels(column, self.items.notes)

    def refuse_gaps(self, columns: Sequence[int], gaps: Bools, item: int | None) -> None:
        """Name the first of the `gaps` in `columns`; or only note them, if the rules fill them."""
        cells = self.cells
        if gaps.any() and self.rules.missing is not None:
            self.items.notes.append(self.rules.filled(int(gaps.sum()), cells.source))
        elif gaps.any():
            row, place = divmod(int(np.argmax(gaps)), len(columns))
            said = f" for {name!r}" if item is not None and (name := cells.text(row, item)) else ""
            said += f" ({gaps.sum():,} cells are missing in all)." if gaps.sum() > 1 else "."
            if row == 0 and len(cells.unnamed) == len(cells.header) and not cells.typed:
                said += f" If this {cells.unit} names the columns, give `header=True`."
            cells.refuse(gaps[:, place], columns[place], f"{said} {FILL_GAPS}")
