"""`riccati`: gradient flow in closed form, from balanced weights of any size and alignment."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from deeplinear.arrays import Floats, frozen
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import LinearRun
from deeplinear.core.schedule import Schedule
from deeplinear.theory.riccati import RiccatiFlow


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RiccatiRun(LinearRun):
    """The map and the hidden similarities are exact. The weights are, up to a rotation."""

    start: list[Floats]

    def solved(self) -> Self:
        """Work out the last epoch now, so that too long a time is refused at once."""
        self.factors()
        return self

    def state(self) -> dict[str, Floats]:
        """The arrays that `restore` needs."""
        return {"start_1": self.start[0], "start_2": self.start[1]}

    @classmethod
    def restore(
        cls,
        data: Dataset,
        schedule: Schedule,
        description: Mapping[str, Any],
        state: Mapping[str, Floats],
    ) -> Self:
        """Rebuild a saved run."""
        return cls(data, schedule, description, start=[state["start_1"], state["start_2"]])

    def weights(self, epoch: int | None = None) -> list[Floats]:
        layers = self.start if epoch == 0 else self._flow.weights(self._at(epoch))
        return [frozen(layer.view()) for layer in layers]

    def factors(self, epoch: int | None = None) -> tuple[Floats, Floats]:
        return self._flow.factors(self._at(epoch))

    def _at(self, epoch: int | None) -> Floats:
        if (epoch := self.schedule.epoch(epoch)) == self.schedule.epochs:
            return self._end
        return self._flow.state_at(self.schedule.rate * epoch)

    @cached_property
    def _end(self) -> Floats:
        return self._flow.state_at(self.schedule.time)

    @cached_property
    def _flow(self) -> RiccatiFlow:
        modes, variance = self.data.spectrum, float(self.data.frame.variances.mean())
        task = modes.output_vectors, modes.singular_values, modes.input_vectors
        return RiccatiFlow.of(*task, variance, self.start)
