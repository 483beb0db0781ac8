"""What one learner did, and a chain of such runs."""

import copy
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, Self, overload

import numpy as np

from deeplinear.arrays import Floats, frozen, product
from deeplinear.core import display
from deeplinear.core.dataset import Dataset
from deeplinear.core.dimensions import shares_of_map, shares_of_outputs
from deeplinear.core.inputs import Moments
from deeplinear.core.labels import as_table, by_name
from deeplinear.core.schedule import Schedule
from deeplinear.errors import NotApplicableError, invalid, whole_number
from deeplinear.machine import require_memory
from deeplinear.progress import tracked
from deeplinear.version import __version__

if TYPE_CHECKING:
    import xarray as xr

    from deeplinear.chains.recipe import Recipe


@dataclass(frozen=True, eq=False, repr=False)
class Run(ABC):
    """One learner's development. Immutable. A subclass needs only `predict`.

    Wherever an epoch is optional, None means the last.

    Attributes:
        data: What the learner was taught. Outputs and strengths refer to `data.origin`, the first
            generation's items and modes; the loss refers to `data` itself.
        schedule: How it was trained.
        description: The learner's own settings, fit for JSON.
        notes: Choices made for the user, and cautions.
    """

    data: Dataset
    schedule: Schedule
    description: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    # No field, since a subclass's own fields follow `notes` in its constructor.
    _maker: ClassVar["tuple[Recipe, tuple[int, int]] | None"] = None

    @abstractmethod
    def predict(self, inputs: Any, epoch: int | None = None) -> Floats:
        """Outputs, shape (rows, outputs), for `inputs` of shape (rows, inputs)."""

    def _repr_html_(self) -> str:
        epochs = self.epochs[:: -max(len(self.epochs) // 50, 1)][::-1]
        shares = np.array([self.shares(epoch) for epoch in epochs])
        return display.shares_html(self, "Run", "Epoch", epochs, shares)

    def __repr__(self) -> str:
        return f"Run({self.data.name!r}, method={self.method!r}, epochs={self.schedule.epochs})"

    @property
    def settings(self) -> Mapping[str, Any]:
        """Everything that made the run, with the seed and the library's version."""
        merged = {"version": __version__, **self.description, **self.schedule.settings()}
        return MappingProxyType(merged)

    @property
    def recipe(self) -> "Recipe":
        """What made the run: `run.recipe.run(run.data)` gives the same numbers."""
        if self._maker is None:
            raise NotApplicableError(
                "This run comes straight from a learner's fit, so it has no recipe. "
                "Make it with deeplinear.learn."
            )
        recipe, place = self._maker
        return recipe if recipe.generations is None else recipe.of_one_learner(place)

    @property
    def method(self) -> str:
        """How the run was solved."""
        return str(self.description.get("method", "custom"))

    @property
    def seed(self) -> int | None:
        """The seed given to `learn` or `iterate`."""
        seed: int | None = self.description.get("seed")
        return seed

    @property
    def epochs(self) -> tuple[int, ...]:
        """The recorded epochs."""
        return self.schedule.records

    @property
    def times(self) -> Floats:
        """The recorded epochs as times, u = rate × epoch."""
        return np.asarray(self.schedule.rate * np.array(self.epochs, dtype=float))

    def outputs(self, epoch: int | None = None) -> Floats:
        """The outputs for all the original items, taught or not; shape (items, outputs)."""
        return self.predict(self.data.origin.inputs, epoch=epoch)

    def hidden(self, epoch: int | None = None, layer: int = 1) -> Floats:
        """A hidden layer's activity for all the original items; shape (items, units)."""
        raise NotApplicableError("This run does not expose hidden activity.")

    def shares(self, epoch: int | None = None) -> Floats:
        """How much of each of the original data's dimensions the outputs hold; 1 is all of it."""
        origin = self.data.origin
        return shares_of_outputs(origin, self.outputs(epoch)) if origin.has_modes else np.empty(0)

    def as_dataset(self) -> Dataset:
        """The final outputs for all the original items, as the next generation's data."""
        return self.data.origin.with_targets(self.outputs())

    @property
    def final_strengths(self) -> Floats:
        """The last epoch's strengths, shape (modes,)."""
        return self.measured(None)[0]

    @property
    def strengths(self) -> "xr.DataArray":
        """π on the first generation's modes: epoch × mode, with `time` as a further coordinate.

        For a nonlinear learner these are the strengths of the linear map nearest its outputs.
        """
        return self._labelled(self.history[0], "strength")

    @property
    def loss(self) -> "xr.DataArray":
        """Half the mean squared error on the taught items, at each recorded epoch."""
        return self._labelled(self.history[1], "loss")

    @cached_property
    def history(self) -> tuple[Floats, Floats]:
        """`strengths` and `loss` as plain arrays."""
        count = len(self.epochs)
        modes = len(self.data.origin.modes_if_any)
        require_memory(3 * count * modes, f"Recording {count:,} epochs", "Record fewer.")
        strengths, losses = self._measure_records()
        return frozen(strengths), frozen(losses)

    def measured(self, epoch: int | None) -> tuple[Floats, float]:
        """The strengths and the loss at one epoch."""
        epoch = self.schedule.epoch(epoch)
        if epoch not in self._measured:
            strengths, loss = self._measure(epoch)
            self._measured[epoch] = frozen(strengths), loss
        return self._measured[epoch]

    def remember(self, strengths: Floats, losses: Floats) -> None:
        """Take a saved `history`, so that it is returned as it was saved."""
        self.__dict__["history"] = frozen(strengths), frozen(losses)
        for epoch, row, loss in zip(self.epochs, strengths, losses, strict=True):
            self._measured[epoch] = frozen(row), float(loss)

    def annotated(self, notes: Sequence[str] = (), **description: Any) -> Self:
        """The same run with further notes or settings."""
        run, description = copy.copy(self), {**self.description, **description}
        vars(run).update(notes=(*notes, *self.notes), description=description)
        return run

    def made_by(self, recipe: "Recipe", place: tuple[int, int]) -> Self:
        """Record on a new run its recipe, or its chain's, and whose random start it took."""
        object.__setattr__(self, "_maker", (recipe, place))
        return self

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the run as netCDF; `deeplinear.load` reads it back."""
        return self.recipe.save(self, path)

    @cached_property
    def _measured(self) -> dict[int, tuple[Floats, float]]:
        return {}

    def _measure_records(self) -> tuple[Floats, Floats]:
        strengths, losses = zip(*map(self.measured, tracked("Measuring", self.epochs)), strict=True)
        return np.array(strengths), np.array(losses)

    def _measure(self, epoch: int) -> tuple[Floats, float]:
        data, origin = self.data, self.data.origin
        outputs = self.outputs(epoch)
        modes, eigenbasis = origin.modes_if_any, origin.eigenbasis
        cross = origin.with_targets(outputs).moments.cross
        right = (eigenbasis.enter(modes.input_vectors.T) / eigenbasis.variances).T
        strengths = modes.strengths(modes.output_vectors.T @ cross, right)
        if data.contents.inputs is not origin.contents.inputs:
            outputs = self.predict(data.inputs, epoch=epoch)
        return strengths, float(data.weights @ np.sum((data.targets - outputs) ** 2, axis=1) / 2)

    def _labelled(self, values: Floats, name: str) -> "xr.DataArray":
        import xarray as xr

        coordinates: dict[str, Any] = {"epoch": list(self.epochs), "time": ("epoch", self.times)}
        if values.ndim == 2:
            coordinates["mode"] = np.arange(1, values.shape[1] + 1)
        return xr.DataArray(values, coordinates, ("epoch", "mode")[: values.ndim], name)

    def _input_rows(self, inputs: Any) -> Floats:
        """`inputs` as a matrix; a vector is one row. Labelled inputs are matched by name."""
        axis = "columns" if getattr(inputs, "ndim", 1) == 2 else "index"
        inputs = by_name(inputs, self.data.input_names, "inputs", "input", axis=axis)
        rows = as_table(np.atleast_2d(inputs), "inputs").values
        if rows.shape[1] != self.data.input_count:
            raise invalid("The number of input columns", str(self.data.input_count), rows.shape[1])
        return rows


class LinearRun(Run):
    """The run of a linear network. A subclass needs only `weights`."""

    @abstractmethod
    def weights(self, epoch: int | None = None) -> list[Floats]:
        """[W_1, …, W_L], each of shape (its outputs, its inputs)."""

    def factors(self, epoch: int | None = None) -> tuple[Floats, Floats]:
        """Two matrices whose product is `mapping`, and which are often far smaller."""
        *lower, last = self.weights(epoch)
        return last, product(lower) if lower else np.eye(last.shape[1])

    def mapping(self, epoch: int | None = None) -> Floats:
        """W = W_L ⋯ W_1, shape (outputs, inputs)."""
        left, right = self.factors(epoch)
        require_memory(len(left) * right.shape[1], "Writing out the map", "Use its factors.")
        return left @ right

    def predict(self, inputs: Any, epoch: int | None = None) -> Floats:
        left, right = self.factors(epoch)
        outputs: Floats = (self._input_rows(inputs) @ right.T) @ left.T
        return outputs[0] if np.ndim(inputs) == 1 else outputs

    def outputs(self, epoch: int | None = None) -> Floats:
        return self.data.origin.with_mapping(*self.factors(epoch)).targets

    def hidden(self, epoch: int | None = None, layer: int = 1) -> Floats:
        layers = self.weights(epoch)
        if len(layers) == 1:
            raise NotApplicableError("A network of depth 1 has no hidden layer. Use depth 2.")
        if whole_number("layer", layer) >= len(layers):
            raise invalid("layer", f"from 1 to {len(layers) - 1}", layer)
        return self.data.origin.project(product(layers[:layer]).T)

    def as_dataset(self) -> Dataset:
        return self.data.origin.with_mapping(*self.factors())

    def shares(self, epoch: int | None = None) -> Floats:
        return shares_of_map(self.data.origin, *self.factors(epoch))

    def _measure(self, epoch: int) -> tuple[Floats, float]:
        left, right = self.factors(epoch)
        modes = self.data.origin.spectrum
        strengths = modes.strengths(modes.output_vectors.T @ left, right @ modes.input_vectors)
        return strengths, loss_of_map(self.data.moments, left, right)


def loss_of_map(moments: Moments, left: Floats, right: Floats) -> float:
    """Half the mean squared error of the map `left` @ `right`, on data with these `moments`."""
    if moments.right is not None:
        # Wide data must not be written out, so the outputs shrink to the span of both factors.
        triangle = np.linalg.qr(np.hstack([moments.left, left]), mode="r")
        own, left = np.hsplit(triangle, [moments.left.shape[1]])
        moments = replace(moments, left=own)
    roots = np.sqrt(moments.eigenbasis.variances)
    best = moments.cross / roots
    error = best - left @ (moments.eigenbasis.enter(right) * roots)
    return loss_floor(moments.power, float(np.vdot(best, best))) + float(np.vdot(error, error)) / 2


def loss_floor(target_power: float, fitted_power: float) -> float:
    """The loss that is left when `fitted_power` of the targets is learned; 0 if only rounding."""
    left = target_power - fitted_power
    return left / 2 if left > 1e-12 * target_power else 0.0


@dataclass(frozen=True, eq=False, repr=False)
class Chain(Sequence[Run]):
    """The runs of successive generations, counted from 0. Immutable.

    Attributes:
        populations: Every generation's learners. Indexing the chain, and its strengths and loss,
            follow the first learner of each generation.
        description: The chain's own settings, fit for JSON.
        notes: Choices made for the user, and cautions.
    """

    populations: tuple[tuple[Run, ...], ...]
    description: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, result: "Run | Chain") -> "Chain":
        """A chain as it is, and a run as a chain of one generation. All else is refused."""
        if not isinstance(result, Run | Chain):
            raise invalid("result", "a Run or a Chain", type(result).__name__)
        return result if isinstance(result, Chain) else cls(((result,),), notes=result.notes)

    def __len__(self) -> int:
        return len(self.populations)

    @overload
    def __getitem__(self, index: int) -> Run: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Run]: ...
    def __getitem__(self, index: int | slice) -> Run | Sequence[Run]:
        if isinstance(index, slice):
            return tuple(runs[0] for runs in self.populations[index])
        return self.populations[index][0]

    def _repr_html_(self) -> str:
        shares = np.array([run.shares() for run in self])
        return display.shares_html(self, "Chain", "Generation", range(len(self)), shares)

    def __repr__(self) -> str:
        return f"Chain({self.data.name!r}, method={self.method!r}, generations={len(self)})"

    @property
    def data(self) -> Dataset:
        """The original data."""
        return self[0].data.origin

    @property
    def schedule(self) -> Schedule:
        """Every generation's schedule."""
        return self[0].schedule

    @property
    def recipe(self) -> "Recipe":
        """What made the chain: `chain.recipe.run(chain.data)` gives the same numbers."""
        recipe, place = self[0]._maker or (None, None)
        if recipe is None or place != (0, 0):
            recipe = self[0].recipe
        return replace(recipe, generations=len(self))

    @property
    def method(self) -> str:
        """How the runs were solved."""
        return self[0].method

    @property
    def settings(self) -> Mapping[str, Any]:
        """Everything that made the chain, with the seed and the library's version."""
        return MappingProxyType({**self[0].settings, "generations": len(self), **self.description})

    @property
    def final_strengths(self) -> Floats:
        """Each generation's last strengths, shape (generations, modes)."""
        return np.array([run.final_strengths for run in self])

    @property
    def strengths(self) -> "xr.DataArray":
        """π on the first generation's modes: generation × epoch × mode."""
        return self._stacked(0, self[0].strengths)

    @property
    def loss(self) -> "xr.DataArray":
        """Each generation's loss on what it was taught: generation × epoch."""
        return self._stacked(1, self[0].loss)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the chain as netCDF; `deeplinear.load` reads it back."""
        return self.recipe.save(self, path)

    def _stacked(self, part: int, first: "xr.DataArray") -> "xr.DataArray":
        values = [run.history[part] for run in tracked("Measuring", self)]
        return first.expand_dims(generation=np.arange(len(self))).copy(data=np.array(values))
