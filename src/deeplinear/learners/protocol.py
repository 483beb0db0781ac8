"""What `learn` and `iterate` need of a learner."""

import inspect
import math
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, cast

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import Run
from deeplinear.core.schedule import Schedule
from deeplinear.errors import InputError, NotApplicableError, invalid

#: The epochs, the rate and the batch size, each None if still open; and notes on the choices.
Filled = tuple[int | None, float | None, int | None, tuple[str, ...]]


class Learner(Protocol):
    """Anything with `fit`. The other members are hooks, with the defaults given here.

    A learner need not inherit from this class: a hook that it lacks takes its default. To take
    the `initial_weights` of `learn` and `iterate`, it must be a dataclass with such a field.

    Attributes:
        depth: The depth of the linear network whose default rate and epochs suit the learner.
        pi0: That network's starting strength; None for the default.
        largest_rate: A limit that the prepared learner puts on the default rate for words.

    Examples:
        >>> import deeplinear as dl
        >>> class Guess(dl.LinearRun):
        ...     def weights(self, epoch=None):
        ...         return [self.data.cross_covariance]
        >>> class Hebbian:
        ...     def fit(self, data, schedule, rng):
        ...         return Guess(data, schedule)
        >>> len(dl.iterate(dl.datasets.compositional(), Hebbian(), generations=3))
        3
    """

    depth: int = 2
    pi0: float | None = None
    largest_rate: float = math.inf

    def fit(self, data: Dataset, schedule: Schedule, rng: np.random.Generator) -> Run:
        """Train a fresh learner on `data`, drawing all randomness from `rng`.

        It may return a `Run`, or any object with `predict(inputs, epoch=)`.
        """
        ...

    def prepare(
        self, data: Dataset, method: str | None = None, must_simulate: str | None = None
    ) -> tuple["Learner", tuple[str, ...]]:
        """The learner with its defaults worked out, and notes for the user.

        It is called once, on the first generation's data. `must_simulate` is None, or the reason
        why no closed form applies. By default any `method` but descent is refused.
        """
        require_descent(type(self).__name__, method)
        return self, ()

    def fill_schedule(
        self,
        data: Dataset,
        bottleneck: bool,
        epochs: int | None,
        rate: float | None,
        batch_size: int | None,
    ) -> Filled:
        """The last three with the learner's own defaults in place of None, and notes.

        `bottleneck` is true in a chain. What stays None follows from `depth` and `pi0`.
        """
        return epochs, rate, batch_size, ()

    def default_records(self, data: Dataset, epochs: int, rate: float) -> int | None:
        """How many epochs to record unless told; None for a number that suits the data's modes."""
        return None

    def matching_time(self, data: Dataset, time: float, rate: float) -> float:
        """How long it takes at `rate` to fit `data` as well as a linear network does at `time`."""
        return time

    def numbers_kept(self, data: Dataset, schedule: Schedule) -> float:
        """About how many numbers one of its runs holds, so that too long a chain is refused."""
        return 1000.0 + len(schedule.records) * (2 * len(data.modes_if_any) + 40)


class _WithHooks(Learner):
    """A user's learner, with the default for each hook that it lacks."""

    def __init__(self, own: Any) -> None:
        hooks = [name for name in vars(Learner) if not name.startswith("_")]
        # The default must name and return the user's learner, and not this stand-in.
        vars(self)["prepare"] = partial(Learner.prepare, own)
        vars(self).update({name: getattr(own, name) for name in hooks if hasattr(own, name)})


def with_hooks(learner: Any) -> Learner:
    """`learner` as an object that has every member of `Learner`; an error if it is no learner."""
    if Learner in type(learner).__mro__:
        return cast(Learner, learner)
    try:
        inspect.signature(learner.fit).bind("data", "schedule", "rng")
    except (AttributeError, TypeError):
        allowed = (
            "a Network, a scikit-learn estimator (with get_params, as BaseEstimator gives), "
            "or an object with fit(data, schedule, rng) "
            "or, in iterate_words and replay, with speak(lesson, seed=)"
        )
        raise invalid("learner", allowed, learner) from None
    return _WithHooks(learner)  # type: ignore[abstract]


def prepare(
    learner: Learner, data: Dataset, method: str | None, must_simulate: str | None
) -> tuple[Learner, tuple[str, ...]]:
    """Call the learner's `prepare`."""
    prepared, notes = with_hooks(learner).prepare(data, method, must_simulate)
    return prepared, tuple(notes)


def require_descent(what: str, method: str | None) -> None:
    """Refuse any method but simulation by descent for the learner described as `what`."""
    if method not in (None, "auto", "descent"):
        raise NotApplicableError(f"{what} cannot be solved by {method!r}. Use `method='descent'`.")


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
