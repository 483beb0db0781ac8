"""A finished run, measured on other data with the same inputs and outputs."""

from dataclasses import dataclass
from typing import Any

from deeplinear.arrays import Floats
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import LinearRun, Run


def measured_on(data: Dataset, run: Run) -> Run:
    """The learner of `run`, with strengths and shares that refer to the modes of `data`."""
    if isinstance(run, LinearRun):
        return _Linear(data, run.schedule, source=run)
    return _Nonlinear(data, run.schedule, source=run)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _Linear(LinearRun):
    source: LinearRun

    def weights(self, epoch: int | None = None) -> list[Floats]:
        return self.source.weights(epoch)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _Nonlinear(Run):
    source: Run

    def predict(self, inputs: Any, epoch: int | None = None) -> Floats:
        return self.source.predict(inputs, epoch=epoch)
