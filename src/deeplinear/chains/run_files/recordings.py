"""Runs of learners that a file cannot rebuild, kept as what they did at the recorded epochs.

A run file never holds code, so that opening one is safe.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.machine import require_memory
from deeplinear.core.run import LinearRun, Run
from deeplinear.errors import InputError, NotApplicableError
from deeplinear.nonlinear.learner import NonlinearLearner
from deeplinear.nonlinear.run import NonlinearRun

# A learner that ignores `layer` would never say that it has no more.
_MOST_UNDECLARED_LAYERS = 4
_TRAINED = "trained_"


def record(run: Run) -> dict[str, Floats]:
    """A linear run's weights, or another's outputs and hidden activity, at each recorded epoch.

    Of a nonlinear network it also keeps the final weights.
    """
    last = _snapshot(run, run.schedule.epochs)
    size = sum(array.size for array in last.values()) * len(run.epochs)
    require_memory(3 * size, "Saving the run", "Record fewer epochs (`records`).")
    snapshots = [*(_snapshot(run, epoch) for epoch in run.epochs[:-1]), last]
    arrays = {name: np.array([snapshot[name] for snapshot in snapshots]) for name in last}
    if isinstance(run, NonlinearRun | RecordedOutputs):
        arrays |= {f"{_TRAINED}{n}": array for n, array in enumerate(run.trained_arrays())}
    return arrays


def _snapshot(run: Run, epoch: int) -> dict[str, Floats]:
    if isinstance(run, LinearRun):
        return {f"layer_{number}": layer for number, layer in enumerate(run.weights(epoch), 1)}
    arrays = {"outputs": run.outputs(epoch)}
    with suppress(NotApplicableError, InputError):
        for layer in range(1, max(run.settings.get("depth", 0), _MOST_UNDECLARED_LAYERS)):
            arrays[f"hidden_{layer}"] = run.hidden(epoch, layer)
    return arrays


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _Recording(Run):
    arrays: Mapping[str, Floats]

    def _at(self, name: str, epoch: int | None) -> Floats:
        if (epoch := self.schedule.epoch(epoch)) not in self.epochs:
            nearest = min(self.epochs, key=lambda recorded: abs(recorded - epoch))
            raise NotApplicableError(
                f"This saved run holds only its recorded epochs. Nearest to {epoch}: {nearest}."
            )
        return np.asarray(self.arrays[name][self.epochs.index(epoch)])


class RecordedWeights(_Recording, LinearRun):
    """A saved linear run that is known by its weights."""

    def weights(self, epoch: int | None = None) -> list[Floats]:
        return [self._at(f"layer_{number + 1}", epoch) for number in range(len(self.arrays))]


class RecordedOutputs(_Recording):
    """A saved run that is known by its outputs for the original items."""

    def outputs(self, epoch: int | None = None) -> Floats:
        return self._at("outputs", epoch)

    def hidden(self, epoch: int | None = None, layer: int = 1) -> Floats:
        if f"hidden_{layer}" not in self.arrays:
            raise NotApplicableError(f"This saved run holds no activity of hidden layer {layer}.")
        return self._at(f"hidden_{layer}", epoch)

    def predict(self, inputs: Any, epoch: int | None = None) -> Floats:
        items = {(row + 0.0).tobytes(): item for item, row in enumerate(self.data.origin.inputs)}
        rows, epoch = self._input_rows(inputs), self.schedule.epoch(epoch)
        known = [items.get((row + 0.0).tobytes(), -1) for row in rows]
        if -1 not in known:
            outputs = self.outputs(epoch)[known]
        elif epoch == self.schedule.epochs and self.trained_arrays():
            outputs = self._predictor(rows)
        else:
            outputs = self._trained_again.predict(rows, epoch)
        return np.asarray(outputs[0] if np.ndim(inputs) == 1 else outputs)

    def trained_arrays(self) -> list[Floats]:
        """A nonlinear network's final weights; none for another learner, or in format 1."""
        return [array for name, array in self.arrays.items() if name.startswith(_TRAINED)]

    @cached_property
    def _predictor(self) -> Callable[[Floats], Floats]:
        learner = self.recipe.learner
        if not isinstance(learner, NonlinearLearner):
            return self._trained_again.predict
        return learner.predictor(self.data.origin, self.trained_arrays())

    @cached_property
    def _trained_again(self) -> Run:
        try:
            return cast(Run, self.recipe.run(self.data))
        except NotApplicableError as error:
            raise NotApplicableError(
                "This saved run holds its outputs for the original items only, and must be "
                f"trained again to predict for others. {error}"
            ) from error
