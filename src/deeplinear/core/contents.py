"""What is known of a dataset, and how users' arguments are matched to its items."""

from collections.abc import Callable, Mapping, Sized
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from deeplinear.arrays import Bools, Floats, Ints
from deeplinear.core.inputs import Eigenbasis, Inputs, Moments, Sparse
from deeplinear.core.labels import (
    Names,
    are_placeholders,
    as_names,
    as_table,
    by_name,
    labels_of,
)
from deeplinear.core.spectrum import Spectrum
from deeplinear.errors import invalid

if TYPE_CHECKING:
    from deeplinear.core.dataset import Dataset

#: Every form in which the targets may be known, and how they were made, as unknown.
NO_TARGETS: dict[str, Any] = dict.fromkeys(("targets", "mapping", "moments", "spectrum", "refit"))


class Refit:
    """Makes a dataset again from its raw rows, given which items must leave no trace in it."""

    def __init__(self, without: "Callable[[Bools], Dataset]") -> None:
        self.without = without

    def __repr__(self) -> str:
        # Sweeps hash a dataset's fields, so this must not hold an address.
        return "Refit()"


@dataclass(frozen=True, eq=False)
class Contents:
    """What is known of a dataset. `Dataset` works out the rest on demand."""

    item_count: int | None = None
    input_count: int | None = None
    output_count: int | None = None
    item_names: Names = ()
    input_names: Names = ()
    output_names: Names = ()
    input_blocks: Mapping[str, Ints] = field(default_factory=dict)
    output_blocks: Mapping[str, Ints] = field(default_factory=dict)
    categories: Mapping[str, Names] = field(default_factory=dict)
    name: str = "data"
    notes: tuple[str, ...] = ()
    info: Mapping[str, Any] = field(default_factory=dict)
    inputs: Inputs | None = None
    # The targets: as rows, sparse rows, a factored map of the inputs, covariances, or modes.
    targets: "Floats | Sparse | None" = None
    mapping: tuple[Floats, Floats] | None = None
    moments: Moments | None = None
    spectrum: Spectrum | None = None
    # Only for data known by its covariances, which has no `inputs` to hold it.
    eigenbasis: Eigenbasis | None = None
    # Only for a later generation's data.
    origin: "Dataset | None" = None
    origin_rows: Ints | None = None
    # Only for data that was centred, whitened, filled with means or cut to its top modes.
    refit: Refit | None = None

    def remade(self, **changes: Any) -> "Contents":
        """Those of a dataset of its own, with the same names and labels but other numbers."""
        known = replace(self, **{**NO_TARGETS, "origin": None, "origin_rows": None, **changes})
        # The family's formulas describe the rows, weights and modes as they were.
        return replace(known, info={key: one for key, one in known.info.items() if key != "family"})


def in_items_order(
    inputs: Any, targets: Any, item_names: Any, weights: Any, categories: Any, notes: list[str]
) -> tuple[Any, Any, Any, Any]:
    """The other arguments of `Dataset`, each in the order of the targets' rows if it has labels."""
    if hasattr(categories, "to_frame"):
        categories = {"category" if categories.name is None else categories.name: categories}
    levels = {} if categories is None else dict(categories.items())
    index = _index_of_items(targets, inputs, item_names)
    if hasattr(item_names, "iloc"):
        item_names = by_name(item_names, index, "item_names")
    namings = [index] if item_names is None else [tuple(map(str, item_names)), index]

    def ordered(value: Any, parameter: str) -> Any:
        labels = labels_of(value) or ()
        if all(map(are_placeholders, namings)) and not all(map(str.isdecimal, labels)):
            notes.append(f"The items have no names to match, so `{parameter}` went by position.")
        return by_name(value, namings[0], parameter, aliases=namings[1:])

    return (
        ordered(inputs, "inputs"),
        item_names,
        ordered(weights, "weights"),
        {level: ordered(labels, "categories") for level, labels in levels.items()},
    )


def _index_of_items(targets: Any, *others: Any) -> Names:
    """The targets' index; or, if that names nothing, the first of the others' that does."""
    own = labels_of(targets)
    if own is None or are_placeholders(own):
        for labels in filter(None, map(labels_of, others)):
            if own is None or not all(map(str.isdecimal, labels)):
                return labels
    return own or as_names(None, _row_count(targets), "", "item")


def _row_count(table: Any) -> int:
    """0 for what is no table, which is refused later with a better message."""
    if hasattr(table, "shape"):
        return int(next(iter(table.shape), 0))
    return len(table) if isinstance(table, Sized) else 0


def item_weights(weights: Any, count: int) -> Floats:
    """Item frequencies as shares that sum to 1; equal shares for None."""
    if weights is None:
        return np.full(count, 1 / count)
    values = as_table(weights, "weights").values
    if values.shape != (count, 1):
        raise invalid("The number of weights", f"{count}, one for each item", values.size)
    if values.min() < 0 or not values.any():
        raise invalid("weights", "0 or more, and not all 0", float(values.min()))
    return np.asarray(values[:, 0] / values.sum())
