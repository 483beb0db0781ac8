"""What all nonlinear learners share, their run, and the learner for a model of the user's own.

No formula gives them a default rate or epochs, so a pilot run does. Only `engine` imports the
optional dependencies, and only once in use.
"""

import importlib
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

import numpy as np

from deeplinear.arrays import Floats, frozen
from deeplinear.chains.generations import learn
from deeplinear.chains.loop import as_origin
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import Run
from deeplinear.core.schedule import Schedule
from deeplinear.errors import (
    DivergenceError,
    MissingExtraError,
    NotApplicableError,
    invalid,
    whole_number,
)
from deeplinear.learners import defaults
from deeplinear.learners.linear.network import Network
from deeplinear.learners.protocol import Filled, Learner, require_descent
from deeplinear.options.declaring import UNRECORDED, Declared, Option
from deeplinear.progress import progress, progress_through

if TYPE_CHECKING:
    from deeplinear.nonlinear.engine import State, Trainer


def require_extra(what: str, packages: tuple[str, ...] = ("jax", "equinox", "optax")) -> None:
    """Raise `MissingExtraError` unless `packages`, which `what` needs, can be imported."""
    try:
        for package in packages:
            importlib.import_module(package)
    except ImportError as error:
        raise MissingExtraError.of("nonlinear", what) from error


#: A run's generator; or a pilot's seed, so that it does not depend on the run's.
Seed = np.random.Generator | int
Precision = Annotated[Literal["float64", "float32"], Option()]
# How many numbers a run may spend on keeping the weights of its recorded epochs.
_SNAPSHOT_BUDGET = 1e6
# Rises of the loss above its lowest, as shares of the loss at the start.
_OSCILLATING, _DIVERGED = 0.01, 100.0
# The pilot gives up after this many times the linear network's time.
_PATIENCE = 20
# A mode counts as learned when this share of its power is left: its strength is then at 90%.
_LEFT = 0.01
# A larger rise of the loss above its lowest, as a share of the starting loss, rejects the rate.
_SMOOTH = 1e-3
_SLOWER, _MOST_TRIES = 3, 30
# Other seeds may need longer than the pilot's.
_SPARE = 1.5
_NEAR_ONE = (0.1, 10)
_ADVICE = (
    "It trains a network to find the defaults, and ends sooner if that fits the data. Give both "
    "`epochs` and `rate` to skip it. Fewer `epochs` or `hidden` units would shorten it."
)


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
    precision: Precision = "float64"
    on_record: Callable[[Run, int], object] | None = field(
        default=None, repr=False, compare=False, metadata=UNRECORDED
    )

    public_name = "nonlinear.NonlinearLearner"
    _title: ClassVar[str] = "A nonlinear network"

    def __post_init__(self) -> None:
        super().__post_init__()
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
        trainer = learner._trainer(data, rate, None, 0)
        return rate * _train(trainer, data, _PATIENCE * epochs, float(goal), strict=False)[0]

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
        """Find by a pilot run what the user left open. It does not depend on the seed.

        The rate is the linear network's, divided by three until the loss falls steadily. The epochs
        are those after which the network fits as well as the modes that the linear one would
        learn: about five in a `bottleneck`.
        """
        if epochs is not None and rate is not None:
            return epochs, rate, batch_size, ()
        guide, depth = guide_for(data), self.depth
        pi0 = min(self.pi0 or math.inf, defaults.default_pi0(guide.spectrum, depth))
        time, modes = defaults.development_time(guide.spectrum, pi0, depth), None
        if bottleneck and guide is data:
            time, modes = defaults.bottleneck_time(data.spectrum, pi0, depth)
        goal = _goal(guide, modes)
        tried = first = defaults.default_rate(guide, depth) if rate is None else rate
        # A cut in the rate lengthens the wait, but not without bound.
        most = math.ceil(_PATIENCE * time / first)
        for attempt in range(_MOST_TRIES):
            if epochs is None:
                limit = most * min(attempt + 1, 3)
            else:
                limit, goal = whole_number("epochs", epochs), -math.inf
            pilot = self._trainer(data, tried, batch_size, 0)
            reached, steady, loss = _train(pilot, data, limit, goal, rate is None)
            # If the user's rate diverges, the real run says so.
            if steady or rate is not None:
                break
            tried = defaults.round_down(tried / _SLOWER, 2)
        else:
            raise DivergenceError(
                f"A pilot run found no stable rate from {first:g} down to {tried * _SLOWER:g}. "
                "Use smaller starting weights, or rescale the data."
            )
        notes = []
        if tried != first:
            notes.append(f"The rate is {tried:g}: in a pilot run, larger ones made the loss rise.")
        if epochs is not None:
            return epochs, tried, batch_size, tuple(notes)
        if loss > goal and guide is not data:
            # With no linear part to lead them, the units of an unlucky start can miss an item.
            pilot = self._trainer(data, tried, batch_size, 1)
            reached, _, loss = _train(pilot, data, limit, goal, strict=False)
        if loss > goal:
            left = 2 * loss / data.target_power
            notes.append(
                f"A pilot run gave up after {reached:,} epochs with {left:.2%} of the targets "
                "still unlearned, so training stops there. Try more `epochs` or `hidden` units, a "
                f"larger `init_scale`, or `bias=True`. {_units_advice(data)}".strip()
            )
        elif modes is not None:
            notes.append(
                f"The default bottleneck is {reached:,} epochs: by then a pilot run fitted the "
                f"data as well as the top {modes} modes do."
            )
        else:
            notes.append(
                f"A pilot run fitted the data in {reached:,} epochs; the default is {_SPARE}× that."
            )
            reached = math.ceil(_SPARE * reached)
            notes += defaults.slow_mode_notes(guide)
        return reached, tried, batch_size, tuple(notes)

    def fit(self, data: Dataset, schedule: Schedule, rng: np.random.Generator) -> NonlinearRun:
        """Train a fresh network on `data`."""
        learner, _ = self.prepare(data.origin)
        trainer = learner._trainer(data, schedule.rate, schedule.batch_size, rng)
        description = {
            "method": "descent",
            **learner.description(),
            "optimizer": getattr(self.optimizer, "__name__", "custom") if self.optimizer else "sgd",
            "precision": self.precision,
        }
        return NonlinearRun(data, schedule, description, trainer=trainer).train(self.on_record)

    def predictor(self, data: Dataset, weights: Sequence[Floats]) -> Callable[[Floats], Floats]:
        """The function from rows of inputs to outputs of the model for `data` with `weights`."""
        trainer = replace(self, optimizer=None).prepare(data)[0]._trainer(data, 1.0, None, 0)
        return partial(trainer.evaluate, trainer.state_with(weights))

    def _trainer(self, data: Dataset, rate: float, batch_size: int | None, rng: Seed) -> "Trainer":
        from deeplinear.nonlinear.engine import Trainer

        return Trainer(self, data, rate, batch_size, rng)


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
        from deeplinear.nonlinear.engine import own_model

        return own_model(self.model, data, rng, self.precision)

    def description(self) -> dict[str, Any]:
        name = getattr(self.model, "__name__", type(self.model).__name__)
        return {"learner": "equinox", "model": name}


def _units_advice(data: Dataset) -> str:
    size = float(np.abs(data.targets).max())
    if (advice := defaults.scale_advice(data)) or _NEAR_ONE[0] <= size <= _NEAR_ONE[1]:
        return advice
    return f"Saturating units suit targets near 1, and the largest is {size:.3g}: rescale them."


def _goal(data: Dataset, modes: int | None) -> float:
    """The loss once so many modes are learned; for None, once all that `learn` awaits are."""
    fitted = np.linalg.svdvals(data.moments.cross / np.sqrt(data.eigenbasis.variances))
    powers = fitted**2 / 2
    if modes is not None:
        return float(data.target_power / 2 - powers[:modes].sum() + _LEFT * powers[modes - 1])
    # A nonlinear network may also fit what no linear map can, so that part is awaited too.
    modes = int(np.sum(fitted >= 0.01 * fitted[0]))
    return float(powers[modes:].sum() + _LEFT * powers[modes - 1])


def _train(
    trainer: "Trainer", data: Dataset, most: int, goal: float, strict: bool
) -> tuple[int, bool, float]:
    """The epochs until `goal` (or the most), whether the loss fell steadily, and the least loss."""
    state, epoch, allowed = trainer.start, 0, math.inf
    with progress("The pilot run", most, _ADVICE) as advance:
        while epoch < most and state.loss > goal and state.rise < allowed:
            stride = min(max(epoch // 50, 5), most - epoch) if epoch else 1
            state = trainer.advance(state, range(epoch, epoch + stride))
            if strict and not epoch:
                allowed = _SMOOTH * max(state.loss, data.target_power / 2)
            epoch += stride
            advance(stride)
    return epoch, state.rise < allowed, state.loss


# If a linear map fits less than this share of the targets' power, its modes do not set the pace.
_LEAST_LINEAR = 1e-3


def guide_for(data: Dataset) -> Dataset:
    """`data` itself; or, as for XOR, the same inputs with linear targets of the same size."""
    eigenbasis, roots = data.eigenbasis, np.sqrt(data.eigenbasis.variances)
    if (
        data.one_hot
        or np.sum((data.moments.cross / roots) ** 2) >= _LEAST_LINEAR * data.target_power
    ):
        return data
    weighted = data.targets * np.sqrt(data.weights)[:, None]
    _, sizes, outputs = np.linalg.svd(weighted, full_matrices=False)
    # The targets' leading directions go with the inputs' leading ones.
    leading = np.argsort(-roots)[: len(sizes)]
    inputs = eigenbasis.leave(np.eye(len(roots))[leading] / roots[leading, None])
    return as_origin(data.with_mapping((outputs.T * sizes)[:, : len(leading)], inputs))
