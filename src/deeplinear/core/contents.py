"""What is known of a dataset, and the checks that users' arrays pass to become that."""

from collections.abc import Callable, Mapping, Sequence, Sized
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from deeplinear.arrays import Bools, Floats, Ints
from deeplinear.core.inputs import Eigenbasis, Inputs, Moments, Sparse, as_sparse
from deeplinear.core.labels import (
    Columns,
    Labelled,
    Names,
    are_placeholders,
    as_blocks,
    as_names,
    as_table,
    axis_names,
    by_name,
    labels_of,
)
from deeplinear.core.spectrum import Spectrum
from deeplinear.errors import InputError, invalid

if TYPE_CHECKING:
    from deeplinear.core.dataset import Dataset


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

    def labelled(
        self,
        input_blocks: Mapping[str, Columns] | None,
        output_blocks: Mapping[str, Columns] | None,
        categories: Mapping[str, Sequence[object]] | None,
    ) -> "Contents":
        """The same rows, with named blocks of columns and labels for the items."""
        count = len(self.item_names)
        return replace(
            self,
            input_blocks=as_blocks(input_blocks, self.input_names, "input"),
            output_blocks=as_blocks(output_blocks, self.output_names, "feature"),
            categories={
                str(level): as_names(list(labels), count, f"categories[{level!r}]", "")
                for level, labels in ({} if categories is None else categories).items()
            },
        )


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


def contents_of_rows(
    inputs: Any,
    targets: Any,
    weights: Any,
    item_names: Sequence[object] | None,
    input_names: Sequence[object] | None,
    output_names: Sequence[object] | None,
    sparse: bool,
) -> Contents:
    """Check the arguments of `Dataset`."""
    if targets is None:
        raise InputError(
            "A dataset needs targets. For a table of items and features, "
            "write Dataset(targets=table)."
        )
    checked = _sparse_table if sparse else as_table
    y = checked(targets, "targets")
    x = None if inputs is None and not sparse else checked(inputs, "inputs")
    count = y.values.shape[0]
    if x is not None and x.values.shape[0] != count:
        raise InputError(
            f"inputs has {x.values.shape[0]} rows and targets has {count}. "
            "Both need one row for each item; transpose a table whose items are columns."
        )
    for what, table in (("targets", y), ("inputs", x)):
        if table is not None and not sparse and not table.values.any():
            raise InputError(
                f"The {what} are all zero, so there is nothing to learn. "
                "Check that the right columns were read."
            )
    if item_names is None:
        item_names = y.rows or (x.rows if x else None)
    items = as_names(item_names, count, "item_names", "item")
    if input_names is None:
        input_names = x.columns if x else items
    ins = as_names(input_names, x.values.shape[1] if x else count, "input_names", "x")
    if output_names is None:
        output_names = y.columns
    outs = as_names(output_names, y.values.shape[1], "output_names", "y")
    rows = Inputs(x.values if x else None, item_weights(weights, count))
    return Contents(count, len(ins), len(outs), items, ins, outs, inputs=rows, targets=y.values)


def _sparse_table(table: Any, what: str) -> Labelled:
    names = (axis_names(table, axis) for axis in ("index", "columns"))
    return Labelled(as_sparse(table, what), *names)


def contents_of_covariances(
    input_covariance: Any,
    cross_covariance: Any,
    target_power: float | None,
    input_names: Sequence[object] | None,
    output_names: Sequence[object] | None,
) -> Contents:
    """Check the arguments of `Dataset.from_covariances`."""
    if (order := labels_of(cross_covariance, "columns") or labels_of(input_covariance)) is not None:
        for axis in ("index", "columns"):
            input_covariance = by_name(
                input_covariance, order, "input_covariance", "input", axis=axis
            )
    sigma_x = as_table(input_covariance, "input_covariance").values
    named = as_table(cross_covariance, "cross_covariance")
    sigma_yx = named.values
    input_names = named.columns if input_names is None else input_names
    output_names = named.rows if output_names is None else output_names
    outputs, inputs = sigma_yx.shape
    if sigma_x.shape != (inputs, inputs):
        raise invalid("The shape of input_covariance", str((inputs, inputs)), sigma_x.shape)
    eigenbasis = Eigenbasis.of_covariance(sigma_x)
    rebuilt = eigenbasis.leave(eigenbasis.enter(np.eye(inputs)) * eigenbasis.variances)
    if np.linalg.norm(rebuilt - sigma_x) > 1e-6 * np.linalg.norm(sigma_x):
        raise InputError("input_covariance must be symmetric and positive semi-definite.")
    cross = eigenbasis.enter(sigma_yx)
    if not cross.any():
        raise InputError("The covariances are all zero, so there is nothing to learn.")
    if target_power is None:
        target_power = float(np.vdot(cross, cross / eigenbasis.variances))
    return Contents(
        input_count=inputs,
        output_count=outputs,
        input_names=as_names(input_names, inputs, "input_names", "x"),
        output_names=as_names(output_names, outputs, "output_names", "y"),
        moments=Moments(eigenbasis, cross, None, float(target_power)),
        eigenbasis=eigenbasis,
    )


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
