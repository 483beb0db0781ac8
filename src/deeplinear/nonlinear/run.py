"""The run of a nonlinear learner."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from deeplinear.arrays import Floats, frozen
from deeplinear.core.progress import progress_through
from deeplinear.core.run import Run
from deeplinear.errors import DivergenceError, NotApplicableError, whole_number

if TYPE_CHECKING:
    from deeplinear.nonlinear.engine import State, Trainer

# How many numbers a run may spend on keeping the weights of its recorded epochs.
_SNAPSHOT_BUDGET = 1e6
# Rises of the loss above its lowest, as shares of the loss at the start.
_OSCILLATING, _DIVERGED = 0.01, 100.0


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class NonlinearRun(Run):
    """A trained Equinox model. The weights of any epoch are rebuilt from the nearest one kept.

    Its strengths are those of the linear map nearest its outputs. A saved run keeps its final
    weights, and its outputs and hidden activity at the recorded epochs. It loads without JAX,
    which it needs only to predict for new inputs.
    """

    trainer: "Trainer"
    _snapshots: dict[int, "State"] = field(default_factory=dict)
    # The latest epoch asked for, so that stepping through the records costs one pass.
    _cursor: dict[int, "State"] = field(default_factory=dict)
    _latest_outputs: dict[int, Floats] = field(default_factory=dict)

    def train(self, on_record: Callable[[Run, int], object] | None = None) -> Self:
        """Run the whole schedule now, so that divergence is reported at once."""
        size = sum(array.size for array in self.trainer.start.weights)
        keep_all = size * len(self.epochs) <= _SNAPSHOT_BUDGET
        start = max(self.measured(0)[1], self.data.target_power / 2)
        with progress_through("Training", self.epochs) as epochs:
            for epoch in epochs:
                state = self._state(epoch)
                if state.rise > _DIVERGED * start:
                    raise self._divergence(epoch)
                if keep_all or epoch == self.schedule.epochs:
                    self._snapshots[epoch] = state
                else:
                    self.measured(epoch)
                if on_record is not None:
                    on_record(self, epoch)
        if not np.abs(self.outputs()).max() < 1e50:
            raise self._divergence(epoch)
        if state.rise > _OSCILLATING * start:
            caution = (
                f"The loss rose by {state.rise / start:.0%} of its starting value during "
                "training, so the steps overshoot. Lower `rate`."
            )
            return self.annotated([caution])
        return self

    def model(self, epoch: int | None = None) -> Any:
        """The Equinox model at `epoch`, holding NumPy arrays. An MLP's has `weights`."""
        return self.trainer.model(self._state(epoch))

    def trained_arrays(self, epoch: int | None = None) -> list[Floats]:
        """The model's floating-point arrays at `epoch`; by default at the end of training."""
        return [np.asarray(array, dtype=float) for array in self._state(epoch).weights]

    def predict(self, inputs: Any, epoch: int | None = None) -> Floats:
        outputs = self.trainer.evaluate(self._state(epoch), self._input_rows(inputs))
        return outputs[0] if np.ndim(inputs) == 1 else outputs

    def outputs(self, epoch: int | None = None) -> Floats:
        epoch = self.schedule.epoch(epoch)
        if epoch not in self._latest_outputs:
            outputs = self.trainer.evaluate(self._state(epoch), self.data.origin.inputs)
            self._latest_outputs.clear()
            self._latest_outputs[epoch] = frozen(outputs)
        return self._latest_outputs[epoch]

    def hidden(self, epoch: int | None = None, layer: int = 1) -> Floats:
        if self.description.get("depth") == 1:
            raise NotApplicableError("A network of depth 1 has no hidden layer. Use depth 2.")
        if not self.trainer.has_activities:
            raise NotApplicableError(
                "This model does not expose hidden activity. Give it a method "
                "activities(inputs) that returns a list with one array for each hidden layer."
            )
        layer = whole_number("layer", layer)
        return self.trainer.evaluate(self._state(epoch), self.data.origin.inputs, layer)

    def _measure(self, epoch: int) -> tuple[Floats, float]:
        if not np.abs(self.outputs(epoch)).max() < 1e50:
            raise self._divergence(epoch)
        return super()._measure(epoch)

    def _state(self, epoch: int | None) -> "State":
        epoch = self.schedule.epoch(epoch)
        if epoch in self._snapshots:
            return self._snapshots[epoch]
        # Snapshots are kept in order, and while training the last one is the nearest.
        kept = next((reached for reached in reversed(self._snapshots) if reached < epoch), 0)
        known = {kept: self._snapshots.get(kept, self.trainer.start), **self._cursor}
        if epoch in known:
            return known[epoch]
        now = max(reached for reached in known if reached < epoch)
        state = self.trainer.advance(known[now], range(now, epoch))
        self._cursor.clear()
        self._cursor[epoch] = state
        return state

    def _divergence(self, epoch: int) -> DivergenceError:
        if not epoch:
            return DivergenceError(
                "The untrained model's outputs are not finite. Use smaller starting weights."
            )
        return DivergenceError(
            f"Training diverged by epoch {epoch:,} at rate {self.schedule.rate:g}. Lower `rate` "
            "or `init_scale`."
        )
