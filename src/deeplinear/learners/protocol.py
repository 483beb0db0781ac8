"""What `learn` and `iterate` need of a learner."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import Run
from deeplinear.core.schedule import Schedule
from deeplinear.errors import InputError, NotApplicableError, invalid


class Learner(Protocol):
    """Anything with `fit`. It may return a `Run`, or any object with `predict(inputs, epoch=)`.

    A learner may also have:

    - `prepare(data, method, must_simulate)`, called once on the first generation's data. It
      returns the learner with its defaults worked out, and notes for the user. `must_simulate`
      is None, or the reason why no closed form applies.
    - `fill_schedule(data, bottleneck, epochs, rate, batch_size)`, which returns the last three
      with its own defaults in place of None, and notes. `bottleneck` is true in a chain.
    - `depth` and `pi0`, from which the default rate and epochs follow as for a linear network.
    """

    def fit(self, data: Dataset, schedule: Schedule, rng: np.random.Generator) -> Run:
        """Train a fresh learner on `data`, drawing all randomness from `rng`."""
        ...


def prepare(
    learner: Learner, data: Dataset, method: str | None, must_simulate: str | None
) -> tuple[Learner, tuple[str, ...]]:
    """Call the learner's `prepare`, if it has one."""
    if not hasattr(learner, "fit"):
        raise invalid("learner", "a Network, or an object with fit(data, schedule, rng)", learner)
    if hasattr(learner, "prepare"):
        prepared, notes = learner.prepare(data, method, must_simulate)
        return prepared, tuple(notes)
    require_descent(type(learner).__name__, method)
    return learner, ()


def require_descent(what: str, method: str | None) -> None:
    """Refuse any method but simulation by descent for the learner described as `what`."""
    if method not in (None, "auto", "descent"):
        raise NotApplicableError(f"{what} cannot be solved by {method!r}. Use --method descent.")


def fit(learner: Learner, data: Dataset, schedule: Schedule, rng: np.random.Generator) -> Run:
    """Call the learner's `fit`, and make a `Run` of a result that only predicts."""
    result: Any = learner.fit(data, schedule, rng)
    if isinstance(result, Run):
        return result
    if not hasattr(result, "predict"):
        raise InputError(
            f"{type(learner).__name__}.fit must return an object with predict(inputs, epoch=); "
            f"got {type(result).__name__}."
        )
    return _PredictorRun(data, schedule, {"learner": type(learner).__name__}, predictor=result)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _PredictorRun(Run):
    predictor: Any

    def predict(self, inputs: Any, epoch: int | None = None) -> Floats:
        return np.asarray(self.predictor.predict(inputs, epoch=epoch), dtype=float)
