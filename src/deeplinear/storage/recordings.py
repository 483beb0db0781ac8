"""Runs of learners that a file cannot rebuild, kept as what they did at the recorded epochs.

A run file never holds code, so that opening one is safe.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.memory import require_memory
from deeplinear.core.run import LinearRun, Run
from deeplinear.errors import InputError, NotApplicableError

# A learner that ignores `layer` would never say that it has no more.
_MOST_UNDECLARED_LAYERS = 4


def record(run: Run) -> dict[str, Floats]:
    """A linear run's weights, or another's outputs and hidden activity, at each recorded epoch."""
    last = _snapshot(run, run.schedule.epochs)
    size = sum(array.size for array in last.values()) * len(run.epochs)
    require_memory(3 * size, "Saving the run", "Record fewer epochs (--records).")
    snapshots = [*(_snapshot(run, epoch) for epoch in run.epochs[:-1]), last]
    return {name: np.array([snapshot[name] for snapshot in snapshots]) for name in last}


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
        rows = [items.get((row + 0.0).tobytes(), -1) for row in self._input_rows(inputs)]
        if -1 in rows:
            raise NotApplicableError(
                "This saved run holds its outputs for the original items only. "
                "To predict for other inputs, train it again from its settings."
            )
        return np.asarray(self.outputs(epoch)[rows[0] if np.ndim(inputs) == 1 else rows])
