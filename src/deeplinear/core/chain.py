"""A sequence of generations."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core import display
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import Run
from deeplinear.core.schedule import Schedule
from deeplinear.errors import invalid
from deeplinear.progress import progress

if TYPE_CHECKING:
    import xarray as xr

    from deeplinear.chains.recipe import Recipe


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
        title, shares = f"Chain on {self.data.name}", np.array([run.shares() for run in self])
        numbers = range(len(self))
        return display.shares_html(title, "Generation", numbers, shares, self.settings, self.notes)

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
        values = []
        with progress("Measuring", len(self)) as advance:
            for run in self:
                values.append(run.history[part])
                advance(1)
        return first.expand_dims(generation=np.arange(len(self))).copy(data=np.array(values))
