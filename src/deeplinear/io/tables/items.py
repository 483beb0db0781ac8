"""What is known of each item, gathered from one file or several: values, gaps, weight, labels."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from deeplinear.arrays import Bools, Floats, Ints
from deeplinear.core.dataset import Dataset
from deeplinear.core.labels import LARGEST_ENTRY, as_names, first_few, folded, told_apart
from deeplinear.core.transforms import fitted, with_rows
from deeplinear.errors import InputError, invalid, one_of
from deeplinear.io.cells.table import Cells
from deeplinear.machine import require_memory

FILL_GAPS = "Fill in the value, or give `missing='zero'` or `missing='mean'`."

# As in log(freq), Lg10WF, WordLogFreq and Zipf-value, but not in logins or catalog.
_LOGARITHMS = re.compile(r"(?<![a-z])(log(?![aeiou])|ln|lg)|log.?freq|zipf")
_RANKS = re.compile(r"(?<![a-z])ranks?(?![a-z])|freqrank")
# No corpus has e^30 words.
_LARGEST_LOGARITHM = 30


@dataclass(frozen=True)
class Rules:
    """The readers' arguments on gaps, on an item's several rows, and on frequencies.

    An item's weight is f^`power`, where its cell holds f, or its logarithm to the `base`.
    """

    missing: str | None
    repeats: str
    base: float | None
    power: float | None

    @classmethod
    def of(
        cls,
        missing: str | None,
        repeats: str = "keep",
        weight: Any = None,
        log: Any = None,
        power: Any = None,
    ) -> "Rules":
        """Check the arguments `missing`, `repeats`, `weight`, `weight_log` and `weight_power`."""
        if missing is not None:
            missing = one_of("missing", str(missing).strip().lower(), ("zero", "mean"))
        repeats = one_of("repeats", str(repeats).strip().lower(), ("keep", "sum", "mean"))
        if weight is None and (log is not None or power is not None):
            given = "weight_power" if log is None else "weight_log"
            raise InputError(f"`{given}` describes a column of frequencies. Name it with `weight`.")
        rules = cls(missing, repeats, _as_number(log), _as_number(power))
        if rules.base is not None and not 1 < rules.base < math.inf:
            raise invalid("weight_log", "the logarithms' base, such as 10, 2 or e", log)
        if rules.power is not None and not math.isfinite(rules.power):
            raise invalid("weight_power", "a finite number", power)
        return rules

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
            refuse(
                values < 0,
                "Weights must be 0 or more. If `weight` holds logarithms, give `weight_log`.",
            )
            refuse(
                (values == 0) & (power < 0),
                "A negative `weight_power` needs frequencies of more than 0.",
            )
        with np.errstate(over="ignore"):
            weights = values**power if self.base is None else self.base ** (values * power)
        refuse(
            weights > LARGEST_ENTRY,
            f"Its weight would be above {LARGEST_ENTRY:g}. "
            "If the column holds counts, leave out `weight_log` or lower `weight_power`.",
        )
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


@dataclass(frozen=True, eq=False)
class MeanFill:
    """What went into the means that fill some columns, so that items can be taken out of them.

    The matrices, dense or sparse, have a row for each item and a column for each of `columns`.

    Attributes:
        side: "inputs" or "targets".
        columns: Where the columns stand on that side.
        totals: The sum of the item's own values.
        counts: How many values that is.
        shares: How many times the mean is in the item's cell.
    """

    side: str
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


def with_means_of_seen_items(data: Dataset, fills: Sequence[MeanFill]) -> Dataset:
    """`data`, whose gaps were filled from all items, filled from those with a weight above 0."""
    if not fills:
        return data
    contents, seen = data.contents, data.weights > 0
    if not seen.all():
        targets, inputs = data.targets.copy(), None if data.one_hot else data.inputs.copy()
        for fill in fills:
            values: Any = inputs if fill.side == "inputs" else targets
            change = fill.change(seen)
            values[:, fill.columns] += change.toarray() if hasattr(change, "toarray") else change
        contents = with_rows(data, inputs, targets)
    return fitted(contents, partial(with_means_of_seen_items, fills=fills), data)


@dataclass
class Side:
    """The "inputs" or the "targets" of a dataset, gathered a few columns at a time."""

    kind: str
    values: Any = None
    names: list[str] = field(default_factory=list)
    blocks: dict[str, Any] = field(default_factory=dict)
    fills: list[MeanFill] = field(default_factory=list)

    def add_numbers(self, values: Floats, names: Iterable[str], missing: str | None = None) -> None:
        """Add columns, whose NaNs become 0, or their column's mean if `missing` says so."""
        values[gaps := np.isnan(values)] = 0
        if missing == "mean" and (some := gaps.any(axis=0)).any():
            places = (len(self.names) + np.flatnonzero(some)).tolist()
            self.fills += [
                MeanFill(self.kind, places, values[:, some], ~gaps[:, some], gaps[:, some])
            ]
            np.copyto(values, values.sum(axis=0) / np.maximum((~gaps).sum(axis=0), 1), where=gaps)
        self.values = values if self.values is None else np.hstack([self.values, values])
        self.names += names

    def add_labels(self, heading: str, labels: Sequence[str], notes: list[str]) -> None:
        """Add a block with a column for each of the labels. A blank switches none on."""
        levels = [label for label in dict.fromkeys(labels) if label]
        require_memory(3.0 * len(labels) * len(levels), f"One-hot {heading!r}", "Check `inputs`.")
        self.blocks[heading] = slice(len(self.names), len(self.names) + len(levels))
        codes = np.array(labels)[:, None] == np.array(levels, dtype=str)
        self.add_numbers(codes.astype(float), (f"{heading}={level}" for level in levels))
        notes.append(f"{heading!r} became {len(levels):,} inputs, one for each of its values.")


@dataclass
class Items:
    """A dataset in the making. Without inputs, its items are one-hot."""

    name: str
    #: What was guessed or left out.
    notes: list[str]
    targets: Side = field(default_factory=lambda: Side("targets"))
    inputs: Side = field(default_factory=lambda: Side("inputs"))
    names: Sequence[str] | None = None
    weights: Floats | None = None
    categories: dict[str, Sequence[str]] = field(default_factory=dict)
    info: dict[str, Any] = field(default_factory=dict)

    @property
    def item_names(self) -> tuple[str, ...]:
        """The `names`, or else numbers."""
        count = self.targets.values.shape[0] if self.names is None else len(self.names)
        return as_names(self.names, count, "item_names", "item")

    def read_labels(self, cells: Cells, own: dict[str, list[int]], rules: Rules) -> None:
        """Take the `own` columns of "weight" and "categories" from a row for each item."""
        for column in own["weight"]:
            self.weights = rules.read_weights(cells, column)
        self.categories = {cells.header[c]: cells.labels(c, self.notes) for c in own["categories"]}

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
            for place, fill in enumerate(side.fills):
                totals, counts = merged(fill.totals, "sum"), merged(fill.counts, "sum")
                side.fills[place] = replace(
                    fill, totals=totals, counts=counts, shares=merged(fill.shares, rule)
                )
        self.targets.values = merged(self.targets.values, how)
        self.inputs.values = None if inputs is None else inputs[first]
        self.names = self.names and [self.names[row] for row in first]
        self.weights = None if self.weights is None else merged(self.weights[:, None], "sum")[:, 0]
        self.categories = {key: [own[row] for row in first] for key, own in self.categories.items()}
        if len(first) < count:
            self.notes.append(
                f"The {count:,} rows became {len(first):,} items, each the {how} of its rows."
            )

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
        return with_means_of_seen_items(data, [*self.targets.fills, *self.inputs.fills])


def refuse_gaps(
    cells: Cells,
    columns: Sequence[int],
    gaps: Bools,
    rules: Rules,
    notes: list[str],
    item: int | None,
) -> None:
    """Name the first of the `gaps` in `columns`; or only note them, if the rules fill them."""
    if gaps.any() and rules.missing is not None:
        notes.append(rules.filled(int(gaps.sum()), cells.source))
    elif gaps.any():
        row, place = divmod(int(np.argmax(gaps)), len(columns))
        said = (
            f" for {cells.text(row, item)!r}" if item is not None and cells.text(row, item) else ""
        )
        said += f" ({gaps.sum():,} cells are missing in all)." if gaps.sum() > 1 else "."
        if row == 0 and len(cells.unnamed) == len(cells.header) and not cells.grid.typed:
            said += f" If this {cells.grid.unit} names the columns, give `header=True`."
        cells.refuse(gaps[:, place], columns[place], f"{said} {FILL_GAPS}")


def note_empty_items(names: Sequence[str], empty: Bools) -> list[str]:
    """A note on one-hot items whose targets are all 0."""
    listed = first_few([names[row] for row in np.flatnonzero(empty).tolist()])
    return [
        f"Every feature is 0 for {listed}. A network learns nothing of such an item, and its "
        "cosines and correlations with other items are undefined."
    ] * bool(listed)


def note_unheard(names: Sequence[str], weights: Floats | None) -> list[str]:
    """A note on the items whose weight is 0, as a word that a corpus lacks often has."""
    if weights is None or not (rows := np.flatnonzero(weights == 0).tolist()):
        return []
    return [f"Items with a weight of 0 are never taught: {first_few([names[r] for r in rows])}."]
