"""Labelled inputs and targets: what a learner is taught."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from operator import attrgetter
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

import numpy as np

from deeplinear.arrays import Bools, Floats, Ints, frozen
from deeplinear.core import display, labels
from deeplinear.core.inputs import Eigenbasis, Inputs, Moments, Sparse, as_sparse, is_sparse
from deeplinear.core.labels import Columns, Names, as_names, as_table, axis_names, by_name
from deeplinear.core.spectrum import Spectrum, decompose
from deeplinear.errors import InputError, NotApplicableError, invalid, unknown_name
from deeplinear.machine import require_memory

_Function = TypeVar("_Function", bound=Callable[..., Any])
#: Every form in which the targets may be known, and how they were made, as unknown.
_NO_TARGETS: dict[str, Any] = dict.fromkeys(("targets", "mapping", "moments", "spectrum", "refit"))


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
    # Only for data that was centred, whitened, filled with means or cut to its top modes: makes it
    # again from its raw rows, given which items must leave no trace in it.
    refit: "Callable[[Bools], Dataset] | None" = None

    def remade(self, **changes: Any) -> "Contents":
        """Those of a dataset of its own, with the same names and labels but other numbers."""
        known = replace(self, **{**_NO_TARGETS, "origin": None, "origin_rows": None, **changes})
        # The family's formulas describe the rows, weights and modes as they were.
        return replace(known, info={key: one for key, one in known.info.items() if key != "family"})


def _of_contents(name: str) -> Any:
    """A read-only attribute that is the field of this name in `Dataset.contents`."""
    return property(attrgetter(f"contents.{name}"))


class Dataset:
    """Inputs and targets with one row for each item. Immutable.

    A dataset is known by its rows, by its covariances (`from_covariances`) or by its spectrum
    (`from_spectrum`). Asking for more than is known raises `NotApplicableError`.

    `inputs`, `weights` and `categories` that carry labels (a Series, DataFrame or dictionary) are
    matched to the items by name, and a name that they lack is an error. Arrays go by position.

    Args:
        inputs: Array or DataFrame, shape (items, inputs). None gives one-hot items.
        targets: Array or DataFrame, shape (items, outputs).
        item_names: Defaults to the DataFrame's index. Names may repeat.
        input_names: Defaults to the DataFrame's columns, or the items' names if one-hot.
        output_names: Defaults to the DataFrame's columns.
        weights: How often each item occurs; only the ratios count.
        input_blocks: Named sets of inputs, each given by names, numbers or a slice.
        output_blocks: Named sets of outputs.
        categories: Labels that are not features: for each level, a label for each item.
        name: A title for reports.
        notes: What a reader of the results should know about the data.
        info: Further facts, fit for JSON; they are saved with a run.
        sparse: Keep `inputs` and `targets` as SciPy sparse matrices. They are written out only
            for a learner or measure that needs them in full.

    Attributes:
        name: A title for reports.
        notes: What a reader of the results should know about the data.
        info: Further facts, such as a generator's parameters.
        item_count: The number of items, if known.
        input_count: The number of inputs, if known.
        output_count: The number of outputs, if known.
        item_names: Empty unless the rows are known.
        input_names: Empty if only the spectrum is known.
        output_names: The features' names. Empty if only the spectrum is known.
        input_blocks: Named sets of input columns.
        output_blocks: Named sets of output columns.
        categories: For each level of labels, every item's label.

    Examples:
        >>> import pandas as pd
        >>> import deeplinear as dl
        >>> table = pd.DataFrame({"flies": [1, 0], "swims": [0, 1]}, index=["robin", "otter"])
        >>> data = dl.Dataset(targets=table, weights=pd.Series({"otter": 1, "robin": 3}))
        >>> data.item_names, data.weights.tolist()
        (('robin', 'otter'), [0.75, 0.25])
    """

    name: str = _of_contents("name")
    notes: tuple[str, ...] = _of_contents("notes")
    info: Mapping[str, Any] = _of_contents("info")
    item_count: int | None = _of_contents("item_count")
    input_count: int | None = _of_contents("input_count")
    output_count: int | None = _of_contents("output_count")
    item_names: Names = _of_contents("item_names")
    input_names: Names = _of_contents("input_names")
    output_names: Names = _of_contents("output_names")
    input_blocks: Mapping[str, Ints] = _of_contents("input_blocks")
    output_blocks: Mapping[str, Ints] = _of_contents("output_blocks")
    categories: Mapping[str, Names] = _of_contents("categories")

    def __init__(
        self,
        inputs: Any = None,
        targets: Any = None,
        *,
        item_names: Sequence[object] | None = None,
        input_names: Sequence[object] | None = None,
        output_names: Sequence[object] | None = None,
        weights: Any = None,
        input_blocks: Mapping[str, Columns] | None = None,
        output_blocks: Mapping[str, Columns] | None = None,
        categories: Mapping[str, Sequence[object]] | None = None,
        name: str = "data",
        notes: Sequence[str] = (),
        info: Mapping[str, Any] | None = None,
        sparse: bool = False,
    ) -> None:
        if targets is None:
            raise InputError(
                "A dataset needs targets. For a table of items and features, "
                "write Dataset(targets=table)."
            )
        notes = list(notes)
        inputs, item_names, weights, levels = labels.in_items_order(
            inputs, targets, item_names, weights, categories, notes
        )
        y = _checked(targets, "targets", sparse)
        x = None if inputs is None and not sparse else _checked(inputs, "inputs", sparse)
        count = y.values.shape[0]
        if x and x.values.shape[0] != count:
            raise InputError(
                f"inputs has {x.values.shape[0]} rows and targets has {count}. "
                "Both need one row for each item; transpose a table whose items are columns."
            )
        if item_names is None:
            item_names = y.rows or (x.rows if x else None)
        items = as_names(item_names, count, "item_names", "item")
        if input_names is None:
            input_names = x.columns if x else items
        ins = as_names(input_names, x.values.shape[1] if x else count, "input_names", "x")
        output_names = y.columns if output_names is None else output_names
        outs = as_names(output_names, y.values.shape[1], "output_names", "y")
        self.contents = Contents(
            count,
            len(ins),
            len(outs),
            items,
            ins,
            outs,
            inputs=Inputs(x.values if x else None, labels.item_weights(weights, count)),
            targets=y.values,
            input_blocks=labels.as_blocks(input_blocks, ins, "input"),
            output_blocks=labels.as_blocks(output_blocks, outs, "feature"),
            categories={
                str(level): as_names(list(own), count, f"categories[{level!r}]", "")
                for level, own in levels.items()
            },
            name=name,
            notes=tuple(notes),
            info=dict(info or {}),
        )

    @classmethod
    def of(cls, contents: Contents) -> "Dataset":
        """Wrap contents that are already checked."""
        data = cls.__new__(cls)
        data.contents = contents
        return data

    @classmethod
    def from_covariances(
        cls,
        input_covariance: Any,
        cross_covariance: Any,
        *,
        target_power: float | None = None,
        item_count: int | None = None,
        input_names: Sequence[object] | None = None,
        output_names: Sequence[object] | None = None,
        name: str = "covariances",
    ) -> "Dataset":
        """A dataset known only by Σx (inputs × inputs) and Σyx (outputs × inputs).

        `target_power` is the mean of ‖y‖². Without it the loss leaves out the part that no
        linear map can fit.
        """
        order = labels.labels_of(cross_covariance, "columns") or labels.labels_of(input_covariance)
        for axis in ("index", "columns"):
            input_covariance = by_name(
                input_covariance, order or (), "input_covariance", "input", axis=axis
            )
        sigma_x = as_table(input_covariance, "input_covariance").values
        sigma_yx = as_table(cross_covariance, "cross_covariance")
        outputs, inputs = sigma_yx.values.shape
        if sigma_x.shape != (inputs, inputs):
            raise invalid("The shape of input_covariance", str((inputs, inputs)), sigma_x.shape)
        eigenbasis = Eigenbasis.of_covariance(sigma_x)
        rebuilt = eigenbasis.leave(eigenbasis.enter(np.eye(inputs)) * eigenbasis.variances)
        if np.linalg.norm(rebuilt - sigma_x) > 1e-6 * np.linalg.norm(sigma_x):
            raise InputError("input_covariance must be symmetric and positive semi-definite.")
        moments = Moments.of_cross(eigenbasis, eigenbasis.enter(sigma_yx.values))
        if not moments.cross.any():
            raise InputError("The covariances are all zero, so there is nothing to learn.")
        if target_power is not None:
            moments = replace(moments, power=float(target_power))
        input_names = sigma_yx.columns if input_names is None else input_names
        output_names = sigma_yx.rows if output_names is None else output_names
        ins = as_names(input_names, inputs, "input_names", "x")
        outs = as_names(output_names, outputs, "output_names", "y")
        known = Contents(item_count, inputs, outputs, (), ins, outs, name=name)
        return cls.of(replace(known, moments=moments, eigenbasis=eigenbasis))

    @classmethod
    def from_spectrum(cls, spectrum: Spectrum, *, name: str = "spectrum") -> "Dataset":
        """A dataset known only by its λ and δ, which is enough for the closed forms."""
        return cls.of(Contents(name=name, spectrum=replace(spectrum, vectors=None)))

    def target_block(self, rows: Sequence[int] | Ints, columns: Sequence[int] | Ints) -> Floats:
        """Part of the targets, without writing out a table that is held as factors."""
        if self.contents.targets is not None:
            return np.asarray(self.targets[np.ix_(np.asarray(rows), np.asarray(columns))])
        left, right = self._factors
        return np.asarray(self.project(right.T)[np.asarray(rows)] @ left[np.asarray(columns)].T)

    def _repr_html_(self) -> str:
        return display.dataset_html(self)

    def __repr__(self) -> str:
        counts = {
            "items": self.item_count,
            "inputs": self.input_count,
            "outputs": self.output_count,
        }
        sizes = "".join(f", {count:.6g} {kind}" for kind, count in counts.items() if count)
        return f"Dataset({self.name!r}{sizes}, known by its {self.known_by})"

    @property
    def known_by(self) -> str:
        """ "rows", "covariances" or "spectrum"."""
        if self.contents.inputs is not None:
            return "rows"
        return "spectrum" if self.contents.eigenbasis is None else "covariances"

    @property
    def has_features(self) -> bool:
        """False if it was read from similarities or distances; its outputs are then coordinates."""
        return not isinstance(self.info.get("matrix"), Mapping)

    @property
    def origin(self) -> "Dataset":
        """The first generation's data, on whose items and modes runs are measured."""
        return self.contents.origin or self

    @property
    def origin_rows(self) -> Ints:
        """Which of the origin's items each row is."""
        rows = self.contents.origin_rows
        return np.arange(len(self.weights)) if rows is None else rows

    @property
    def keeps_modes(self) -> bool:
        """Whether `spectrum` lists the origin's very modes, in the origin's order."""
        given = self.contents.spectrum
        return self.origin is self or (
            given is not None and given.vectors is self.origin.spectrum.vectors
        )

    @property
    def one_hot(self) -> bool:
        """Whether each item has an input of its own and no other."""
        inputs = self.contents.inputs
        return inputs is not None and inputs.held is None

    @property
    def sparse(self) -> bool:
        """Whether the inputs are held as a sparse matrix, as those of a large lexicon are."""
        return self.contents.inputs is not None and is_sparse(self.contents.inputs.held)

    @property
    def sparse_inputs(self) -> Sparse:
        """`inputs` as a SciPy `csr_array`. Do not change it."""
        return self._rows.held if self.sparse else as_sparse(self.inputs, "inputs")

    @property
    def sparse_targets(self) -> Sparse:
        """`targets` as a SciPy `csr_array`, with any zeros that were stored. Do not change it."""
        held = self.contents.targets
        return held if is_sparse(held) else as_sparse(self.targets, "targets")

    @property
    def inputs(self) -> Floats:
        """Shape (items, inputs)."""
        return self._rows.rows

    @property
    def held_inputs(self) -> "Floats | Sparse":
        """`sparse_inputs` if the data are `sparse`, and otherwise `inputs`."""
        return self.sparse_inputs if self.sparse else self.inputs

    @property
    def weights(self) -> Floats:
        """The items' shares of the training data; they sum to 1."""
        return self._rows.weights

    @property
    def targets(self) -> Floats:
        """Shape (items, outputs)."""
        held: Any = self.contents.targets
        if is_sparse(held):
            rows, columns = held.shape
            require_memory(rows * columns, "Writing out the sparse targets", "Use less data.")
            return frozen(np.asarray(held.toarray()))
        if held is not None:
            return np.asarray(held)
        left, right = self._factors
        activity = self.project(right.T)
        require_memory(len(activity) * len(left), "Writing out the targets", "Use less data.")
        return frozen(activity @ left.T)

    @property
    def eigenbasis(self) -> Eigenbasis:
        """The eigenbasis of the input covariance."""
        if self.contents.eigenbasis is not None:
            return self.contents.eigenbasis
        return self._rows.eigenbasis

    @cached_property
    def moments(self) -> Moments:
        """The covariances, in the form that the simulator uses."""
        if self.contents.moments is not None:
            return self.contents.moments
        if self.contents.targets is None:
            return Moments.of_mapping(self.eigenbasis, *self._factors)
        cross = self.eigenbasis.enter(self._rows.summed(self.targets))
        return Moments(self.eigenbasis, cross, None, self.target_power)

    @cached_property
    def target_power(self) -> float:
        """The weighted mean of ‖y‖², which is twice the loss of a silent network."""
        known = self.contents
        if is_sparse(known.targets):
            return float(self.sparse_targets.power(2).sum(axis=1) @ self.weights)
        if known.targets is not None:
            return float(np.einsum("ij,ij->i", known.targets, known.targets) @ self.weights)
        if known.moments is None and known.mapping is None and known.spectrum is not None:
            return known.spectrum.power
        return self.moments.power

    @property
    def input_covariance(self) -> Floats:
        """Σx, shape (inputs, inputs)."""
        eigenbasis = self.eigenbasis
        return eigenbasis.leave(eigenbasis.leave(np.diag(eigenbasis.variances)).T)

    @property
    def cross_covariance(self) -> Floats:
        """Σyx, shape (outputs, inputs)."""
        return self.eigenbasis.leave(self.moments.cross)

    @cached_property
    def modes_if_any(self) -> Spectrum:
        """`spectrum`, but empty where Σyx is zero, as it is for XOR."""
        if self.contents.spectrum is not None:
            return self.contents.spectrum
        return decompose(self.moments, self.output_names)

    @cached_property
    def spectrum(self) -> Spectrum:
        """The modes."""
        if not len(self.modes_if_any) and self.contents.origin is None:
            raise InputError(
                "The targets have no linear relation to the inputs (Σyx is zero), so there are no "
                "modes, and a linear network has nothing to learn. Check the columns, or leave out "
                "centring. For a nonlinear network, use `activation='relu'`."
            )
        return self.modes_if_any

    @property
    def has_modes(self) -> bool:
        """Whether a linear network has anything to learn."""
        return len(self.modes_if_any) > 0

    def project(self, directions: Floats) -> Floats:
        """`inputs @ directions`, without writing out one-hot inputs."""
        return self._rows.times(directions)

    def item_index(self, name: str | int) -> int:
        """The row of an item; an unknown name raises an error that offers the nearest ones."""
        self.require_rows("Looking up an item")
        return labels.position(self.item_names, name, "item")

    def in_items_order(self, values: Any, parameter: str) -> Any:
        """A Series, DataFrame or dictionary put in the items' order; an array as it is.

        Args:
            values: Something with an entry for each item.
            parameter: What to call it in the error about names that it lacks.
        """
        return by_name(values, self.item_names, parameter)

    def output_index(self, name: str | int) -> int:
        """The column of a feature; an unknown name raises an error that offers the nearest."""
        if isinstance(name, str) and name not in self.output_names:
            self.require_features("Looking up a feature")
        return labels.position(self.output_names, name, "feature")

    def input_columns(self, blocks: str | Sequence[str] | None) -> Ints:
        """The input columns in the named blocks; all of them for None."""
        return _columns(self.input_blocks, blocks, len(self.input_names), "input block")

    def output_columns(self, blocks: str | Sequence[str] | None) -> Ints:
        """The output columns in the named blocks; all of them for None."""
        return _columns(self.output_blocks, blocks, len(self.output_names), "output block")

    def require_rows(self, what: str) -> None:
        """Raise `NotApplicableError` unless the items' rows are known; `what` needs them."""
        if self.contents.inputs is None:
            raise NotApplicableError(
                f"{what} needs the items' rows, and {self.name!r} is known only by its "
                f"{self.known_by}. Use a dataset small enough to hold in full."
            )

    def require_features(self, what: str) -> None:
        """Raise `NotApplicableError` unless the data `has_features`; `what` needs them."""
        if not self.has_features:
            raise NotApplicableError(
                f"{what} needs the items' features, and {self.name!r} gives only the "
                f"{self.info['matrix']['kind']} of each pair of items. Use a table of features."
            )

    def annotated(self, *, notes: Sequence[str] = (), name: str = "", **info: Any) -> "Dataset":
        """The same data with further notes or facts, or another name."""
        notes, name, info = (*self.notes, *notes), name or self.name, {**self.info, **info}
        return Dataset.of(replace(self.contents, notes=notes, name=name, info=info))

    def with_targets(self, targets: Any) -> "Dataset":
        """A later generation's data: the same items with other targets.

        A DataFrame's rows and columns are matched to the items and features by name.
        """
        self.require_rows("Replacing the targets")
        targets = self.in_items_order(targets, "targets")
        targets = by_name(targets, self.output_names, "targets", "feature", axis="columns")
        sparse = self.sparse and is_sparse(targets)
        values = as_sparse(targets, "targets") if sparse else as_table(targets, "targets").values
        if values.shape != (shape := (self.item_count, self.output_count)):
            raise invalid("The shape of targets", str(shape), values.shape)
        return self._descendant(targets=values)

    def with_weights(self, weights: Any) -> "Dataset":
        """A later generation's data: the same items and targets, met at other frequencies."""
        self.require_rows("Replacing the weights")
        shares = labels.item_weights(self.in_items_order(weights, "weights"), len(self.weights))
        inputs = Inputs(self._rows.held, shares)
        return self._descendant(inputs=inputs, targets=self._held_targets)

    def with_mapping(self, left: Floats, right: Floats) -> "Dataset":
        """A later generation's data, whose targets are the map `left` @ `right` of the inputs."""
        return self._descendant(mapping=(left, right))

    def with_asymptotes(self, asymptotes: Floats) -> "Dataset":
        """A later generation's data, with the same modes ending at other strengths."""
        return self._descendant(spectrum=self.spectrum.with_asymptotes(asymptotes))

    def subset(self, items: Sequence[int] | Sequence[str] | Ints) -> "Dataset":
        """Only these items (names, row numbers or a mask). A run on them still answers for all."""
        if labels.is_mask(items):
            items = labels.marked(items, self.item_names, "items", "item")
        rows = np.array([self.item_index(item) for item in items], dtype=np.int64)
        if not len(rows) or not self.weights[rows].any():
            raise InputError("A subset needs at least one item with a weight above 0.")
        weights = self.weights[rows]
        inputs, targets = (
            held[rows] if is_sparse(held) else frozen(held[rows])
            for held in (self.held_inputs, self._held_targets)
        )
        return self._descendant(
            item_count=len(rows),
            item_names=tuple(self.item_names[row] for row in rows),
            categories={
                level: tuple(own[row] for row in rows) for level, own in self.categories.items()
            },
            origin_rows=self.origin_rows[rows],
            inputs=Inputs(inputs, weights / weights.sum()),
            targets=targets,
        )

    def descended_from(self, origin: "Dataset") -> "Dataset":
        """This data as a later generation of `origin`, which has the same inputs and outputs."""
        if self.origin is origin:
            return self
        if (self.input_count, self.output_count) != (origin.input_count, origin.output_count):
            raise InputError(
                f"A channel must keep the {origin.input_count} inputs and {origin.output_count} "
                f"outputs; it gave {self.input_count} and {self.output_count}."
            )
        return Dataset.of(replace(self.contents, origin=origin))

    @property
    def _held_targets(self) -> Any:
        """`targets`, but what is sparse stays so."""
        return self.contents.targets if is_sparse(self.contents.targets) else self.targets

    def _descendant(self, **changes: Any) -> "Dataset":
        # A chain makes one in each generation, and `replace` takes twice as long.
        changes = {**vars(self.contents), "origin": self.origin, **_NO_TARGETS, **changes}
        return Dataset.of(Contents(**changes))

    @property
    def _rows(self) -> Inputs:
        self.require_rows("This analysis")
        assert self.contents.inputs is not None
        return self.contents.inputs

    @property
    def _factors(self) -> tuple[Floats, Floats]:
        if self.contents.mapping is not None:
            return self.contents.mapping
        modes = self.spectrum
        return modes.output_vectors * modes.asymptotes, modes.input_vectors.T


def _checked(table: Any, what: str, sparse: bool) -> labels.Labelled:
    """The inputs or the targets of a new dataset."""
    if sparse:
        names = axis_names(table, "index"), axis_names(table, "columns")
        return labels.Labelled(as_sparse(table, what), *names)
    if not (checked := as_table(table, what)).values.any():
        raise InputError(
            f"The {what} are all zero, so there is nothing to learn. "
            "Check that the right columns were read."
        )
    return checked


def _columns(
    known: Mapping[str, Ints], blocks: str | Sequence[str] | None, count: int, kind: str
) -> Ints:
    if blocks is None:
        return np.arange(count)
    names = [blocks] if isinstance(blocks, str) else blocks
    for name in names:
        if name not in known:
            raise unknown_name(kind, name, known)
    return np.unique(np.concatenate([known[name] for name in names] or [np.arange(0)]))


def per_dataset(compute: _Function) -> _Function:
    """Keep a function's results for as long as its first argument, a dataset, lives."""
    known: WeakKeyDictionary[Dataset, dict[Any, Any]] = WeakKeyDictionary()

    @wraps(compute)
    def remembered(data: Dataset, *arguments: Any) -> Any:
        if arguments not in (results := known.setdefault(data, {})):
            results[arguments] = compute(data, *arguments)
        return results[arguments]

    return cast(_Function, remembered)
