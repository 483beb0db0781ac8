"""What all nonlinear learners share, and the learner for a model of the user's own."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.chains.generations import learn
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import Run
from deeplinear.core.schedule import Schedule
from deeplinear.errors import invalid, one_of, whole_number
from deeplinear.learners.linear.network import Network
from deeplinear.learners.protocol import Filled as Filled
from deeplinear.learners.protocol import Learner, require_descent
from deeplinear.nonlinear.cost import Cost
from deeplinear.nonlinear.extra import require_extra
from deeplinear.nonlinear.pilot import pilot_epochs, pilot_schedule
from deeplinear.nonlinear.run import NonlinearRun
from deeplinear.options.declaring import UNRECORDED, Declared

if TYPE_CHECKING:
    from deeplinear.nonlinear.engine import Trainer


@dataclass(frozen=True, kw_only=True)
class NonlinearLearner(Declared, Learner, ABC):
    """Trains an Equinox model on half the squared error, as `descent` trains a linear network.

    If the rate or the epochs are left open, a pilot run finds them, always from the same seed. It
    gives up after 20 to 60 times the linear network's epochs. Training that diverges raises
    `DivergenceError`, and steps that only overshoot get a note.

    Args:
        optimizer: A function from the step size to an Optax optimizer, such as `optax.adam`.
            By default, plain gradient descent. The step size is the rate, or rate × b/P for
            batches of b of the P items.
        precision: "float64" or "float32". JAX's global setting is left as it is.
        on_record: Called with the run and the epoch at each recorded epoch, during training.
    """

    optimizer: Callable[[Any], Any] | None = None
    precision: str = "float64"
    on_record: Callable[[Run, int], object] | None = field(
        default=None, repr=False, compare=False, metadata=UNRECORDED
    )

    public_name = "nonlinear.NonlinearLearner"
    _title: ClassVar[str] = "A nonlinear network"

    def __post_init__(self) -> None:
        super().__post_init__()
        one_of("precision", self.precision, ("float64", "float32"))
        if self.optimizer is not None and not callable(self.optimizer):
            allowed = "a function of the step size, such as optax.adam (not optax.adam(0.01))"
            raise invalid("optimizer", allowed, type(self.optimizer).__name__)

    @abstractmethod
    def starting_model(self, data: Dataset, rng: np.random.Generator) -> Any:
        """A fresh Equinox model for `data`."""

    @abstractmethod
    def description(self) -> dict[str, Any]:
        """The learner's own entries in a run's settings."""

    @property
    def network(self) -> Network:
        """The linear network whose pace guides the defaults."""
        return Network(method="descent")

    def matching_time(self, data: Dataset, time: float, rate: float) -> float:
        """How long a pilot run at `rate` takes to fit `data` as well as `network` does at `time`.

        This carries a training time that was chosen for a linear network over to this learner.
        """
        learner, _ = self.prepare(data)
        guide, epochs = self.network, math.ceil(time / rate)
        if guide.init_scale is None and guide.initial_weights is None:
            # `time` counts from the prepared start, which may not be the linear default.
            guide = replace(guide, pi0=learner.pi0)
        goal = learn(data, guide, epochs=epochs, rate=rate, records=1).loss[-1]
        model = learner.starting_model(data, np.random.default_rng(0))
        trainer = self._trainer(model, data, None, 0, rate)
        return rate * pilot_epochs(
            trainer, data, epochs, float(goal), learner._epoch_seconds(data, None)
        )

    def prepare(
        self, data: Dataset, method: str | None = None, must_simulate: str | None = None
    ) -> tuple[Self, tuple[str, ...]]:
        """The learner with every setting worked out for `data`, and notes on the choices."""
        require_descent(self._title, method)
        data.require_rows(self._title)
        require_extra(self._title)
        return self, ()

    def fill_schedule(
        self,
        data: Dataset,
        bottleneck: bool,
        epochs: int | None,
        rate: float | None,
        batch_size: int | None,
    ) -> Filled:
        """Find by a pilot run what the user left open. It does not depend on the seed."""
        if epochs is not None and rate is not None:
            return epochs, rate, batch_size, ()
        if batch_size is not None:
            batch_size = whole_number("batch_size", batch_size)

        def trainer(step: float, seed: int) -> "Trainer":
            model = self.starting_model(data, np.random.default_rng(seed))
            return self._trainer(model, data, batch_size, 0, step)

        pace = self._epoch_seconds(data, batch_size)
        epochs, rate, notes = pilot_schedule(
            trainer, data, (self.depth, self.pi0), bottleneck, epochs, rate, pace
        )
        return epochs, rate, batch_size, tuple(notes)

    def expected_seconds(
        self, data: Dataset, schedule: Schedule, later: bool = False
    ) -> float | None:
        """Known on a CPU only. Every generation costs the same."""
        cost = self._cost(data)
        return None if cost is None else cost.seconds(schedule)

    def fit(self, data: Dataset, schedule: Schedule, rng: np.random.Generator) -> NonlinearRun:
        """Train a fresh network on `data`."""
        learner, _ = self.prepare(data.origin)
        # The draws come in the linear network's order, so one seed gives both the same batches.
        model = learner.starting_model(data, rng)
        seed = int(rng.integers(2**52)) if schedule.batch_size else 0
        trainer = self._trainer(model, data, schedule.batch_size, seed, schedule.rate)
        description = {
            "method": "descent",
            **learner.description(),
            "optimizer": getattr(self.optimizer, "__name__", "custom") if self.optimizer else "sgd",
            "precision": self.precision,
        }
        return NonlinearRun(data, schedule, description, trainer=trainer).train(self.on_record)

    def predictor(self, data: Dataset, weights: Sequence[Floats]) -> Callable[[Floats], Floats]:
        """The function from rows of inputs to outputs of the model for `data` with `weights`."""
        learner, _ = replace(self, optimizer=None).prepare(data)
        model = learner.starting_model(data, np.random.default_rng(0))
        trainer = learner._trainer(model, data, None, 0, 1.0)
        return partial(trainer.evaluate, trainer.state_with(weights))

    def _cost(self, data: Dataset) -> Cost | None:
        from deeplinear.nonlinear.engine import on_cpu, weight_count

        if not on_cpu():
            return None
        model = self.starting_model(data, np.random.default_rng(0))
        weights = weight_count(model)
        multiplications = weights + self._further_multiplications(model)
        return Cost(len(data.weights), weights, multiplications, self.precision)

    def _further_multiplications(self, model: Any) -> float:
        """Those of a forward pass beyond one for each weight."""
        return 0.0

    def _epoch_seconds(self, data: Dataset, batch_size: int | None) -> float:
        """0 where it is unknown."""
        cost = self._cost(data)
        return 0.0 if cost is None else cost.epoch_seconds(batch_size)

    def _trainer(
        self, model: Any, data: Dataset, batch_size: int | None, seed: int, rate: float
    ) -> "Trainer":
        from deeplinear.nonlinear.engine import Trainer

        return Trainer(model, data, rate, batch_size, seed, self.optimizer, self.precision)


@dataclass(frozen=True)
class EquinoxLearner(NonlinearLearner):
    """A learner from an Equinox model of your own.

    The model maps one input vector to one output vector, with no key and no state. All its
    floating-point arrays are trained. If it has a method `activities(inputs)` that returns a list
    with an array for each hidden layer, the run has hidden activity.

    Args:
        model: A function from a JAX key to a model, which gives each generation new weights; or
            a model, from which every generation starts.
    """

    model: Any

    public_name = "nonlinear.EquinoxLearner"
    _title = "An Equinox model"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not callable(self.model):
            allowed = "an Equinox model, or a function from a key to one"
            raise invalid("model", allowed, type(self.model).__name__)

    def starting_model(self, data: Dataset, rng: np.random.Generator) -> Any:
        from deeplinear.nonlinear.engine import build, check_model

        model = build(self.model, rng, self.precision)
        check_model(model, data, self.precision)
        return model

    def description(self) -> dict[str, Any]:
        name = getattr(self.model, "__name__", type(self.model).__name__)
        return {"learner": "equinox", "model": name}
