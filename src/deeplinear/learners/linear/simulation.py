"""`descent` and `flow`: really train the network, in the reduced space."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

import numpy as np

from deeplinear import kernels
from deeplinear.arrays import Floats, frozen
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import LinearRun
from deeplinear.errors import DivergenceError
from deeplinear.kernels.large_descent import downhill, step_costs
from deeplinear.learners.linear.conditions import divergence, require_stable
from deeplinear.learners.linear.cost import QUICK, Cost
from deeplinear.learners.linear.reduction import Reduction, reduce, reduce_items
from deeplinear.learners.linear.steppers import Advance, Flow, StiffFlow, descend
from deeplinear.progress import progress, progress_through

# How many numbers a run may spend on keeping the weights of its recorded epochs. The first
# generation is the one that analyses go through, so it may spend more if it is slow to train.
_SNAPSHOT_BUDGET, _SLOW_SNAPSHOT_BUDGET = 1e6, 5e7
# Work between returns to Python, which answers Ctrl-C and moves the progress bar.
_CHUNK = 1e10


class Solver(NamedTuple):
    """Trains smaller layers that stand for a network's.

    Attributes:
        start: The starting layers in reduced coordinates.
        expand: Gives reduced layers as the full network's weights.
        chunk: About how many epochs take a fraction of a second.
    """

    start: list[Floats]
    expand: Callable[[list[Floats]], list[Floats]]
    advance: Advance
    chunk: float


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SteppedRun(LinearRun):
    """A trained network. The weights of any epoch are rebuilt from the nearest one kept."""

    start: list[Floats]
    shuffle_seed: int = 0
    saved_end: list[Floats] | None = None
    _snapshots: dict[int, list[Floats]] = field(default_factory=dict)
    # The latest epoch asked for, so that stepping through the records costs one pass.
    _cursor: dict[int, list[Floats]] = field(default_factory=dict)

    @property
    @abstractmethod
    def _operations(self) -> float:
        """The arithmetic of the whole schedule."""

    @property
    @abstractmethod
    def _solver(self) -> Solver: ...

    @abstractmethod
    def _divergence(self) -> DivergenceError: ...

    @property
    def slow_to_train(self) -> bool:
        """Whether a look at an epoch that was not kept is worth avoiding."""
        return self._operations > QUICK / 8

    def weights(self, epoch: int | None = None) -> list[Floats]:
        epoch = self.schedule.epoch(epoch)
        if epoch == 0:
            layers = self.start
        elif epoch == self.schedule.epochs and self.saved_end is not None:
            layers = self.saved_end
        else:
            layers = self._solver.expand(self._reduced(epoch))
        return [frozen(layer.view()) for layer in layers]

    def _passing_epochs(self) -> Iterator[int]:
        """Run the schedule. Yield each recorded epoch that is not kept, while it is at hand."""
        numbers = sum(layer.size for layer in self._solver.start) * len(self.epochs)
        first = self.data is self.data.origin
        keep_all = numbers <= _SNAPSHOT_BUDGET or (
            numbers <= _SLOW_SNAPSHOT_BUDGET and first and self.slow_to_train
        )
        # The stiff solver's steps grow longer as it goes.
        power = 0.4 if isinstance(self._solver.advance, StiffFlow) else 1
        with progress_through("Training", self.epochs, power) as epochs:
            for epoch in epochs:
                layers = self._reduced(epoch)
                if keep_all or epoch == self.schedule.epochs:
                    self._snapshots[epoch] = layers
                else:
                    yield epoch

    def _reduced(self, epoch: int) -> list[Floats]:
        if epoch in self._snapshots:
            return self._snapshots[epoch]
        known = {0: self._solver.start, **self._snapshots, **self._cursor}
        now = max(reached for reached in known if reached <= epoch)
        layers, chunk = known[now], max(1, int(self._solver.chunk))
        if epoch - now > chunk:
            with progress("Training", epoch - now) as advance:
                for first in range(now, epoch, chunk):
                    epochs = range(first, min(first + chunk, epoch))
                    layers = self._advanced(layers, epochs)
                    advance(len(epochs))
        elif epoch > now:
            layers = self._advanced(layers, range(now, epoch))
        self._cursor.clear()
        self._cursor[epoch] = layers
        return layers

    def _advanced(self, layers: list[Floats], epochs: range) -> list[Floats]:
        with np.errstate(all="ignore"):
            layers = self._solver.advance(layers, epochs)
            # A BLAS call would wake its threads, which then spin on the kernels' second core.
            if not sum(np.einsum("ij,ij", layer, layer) for layer in layers) < 1e150:
                raise self._divergence()
        return layers


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SimulatedRun(SteppedRun):
    """A network trained by gradient descent, or by its flow."""

    _shares: dict[int, Floats] = field(default_factory=dict)

    def train(self) -> Self:
        """Run the whole schedule now, so that divergence is reported at once."""
        data, schedule, depth = self.data, self.schedule, len(self.start)
        stepped = self.method == "descent"
        known_stable = data.eigenbasis is data.origin.eigenbasis and data.origin.spectrum.aligned
        if stepped and known_stable:
            require_stable(data.origin, depth, schedule.rate)
        # Where the modes say little, a first learner is described by its dimensions over time.
        follows_dimensions = data is data.origin and not data.modes_if_any.aligned
        for epoch in self._passing_epochs():
            self.measured(epoch)
            if follows_dimensions:
                self.shares(epoch)
        if stepped and not known_stable and self._overshoots(self._reduced(schedule.epochs)):
            require_stable(data, depth, schedule.rate)
        return self

    @property
    def _operations(self) -> float:
        return self._cost.operations(self.method)

    def as_dataset(self) -> Dataset:
        origin = self.data.origin
        if len(self.start) != 2 or self.data.eigenbasis is not origin.eigenbasis or self.saved_end:
            return super().as_dataset()
        return origin.with_mapping(*self._problem.factors(self._reduced(self.schedule.epochs)))

    def shares(self, epoch: int | None = None) -> Floats:
        epoch = self.schedule.epoch(epoch)
        saved = epoch == self.schedule.epochs and self.saved_end is not None
        if saved or self.data.eigenbasis is not self.data.origin.eigenbasis:
            return super().shares(epoch)
        if epoch not in self._shares:
            self._shares[epoch] = frozen(self._problem.shares(self._reduced(epoch)))
        return self._shares[epoch]

    @property
    def _cost(self) -> Cost:
        return Cost(self.data.origin, [len(layer) for layer in self.start[:-1]], self.schedule)

    @cached_property
    def _problem(self) -> Reduction:
        return (reduce_items if self.schedule.batch_size else reduce)(self.data, self.start)

    @cached_property
    def _solver(self) -> Solver:
        problem, rate = self._problem, self.schedule.rate
        start, cross, variances = problem.start, problem.cross, problem.variances
        advance: Advance = partial(descend, cross=cross, variances=variances, rate=rate)
        chunk = 1e15 if len(start) == 1 else _CHUNK / max(min(step_costs(start, cross)), 1e4)
        if size := self.schedule.batch_size:
            rows: Any = (*problem.rows, rate * self.data.weights)
            seed, weights = self.shuffle_seed, sum(layer.size for layer in start)
            advance = partial(kernels.batches.descend, rows=rows, batch_size=size, seed=seed)
            chunk = _CHUNK / (60 * len(rows[0]) * max(weights, 1000))
        elif self.method == "flow":
            velocity = partial(downhill, cross=cross, variances=variances)
            advance = (StiffFlow if self._cost.stiff else Flow)(velocity, start, rate)
        return Solver(start, problem.expand, advance, chunk)

    def _divergence(self) -> DivergenceError:
        return divergence(self.data, len(self.start), self.schedule.rate)

    def _overshoots(self, layers: list[Floats]) -> bool:
        """Whether further steps would raise the loss, as they do when they oscillate."""
        problem, rate = self._problem, self.schedule.rate
        loss = problem.loss(layers)
        with np.errstate(all="ignore"):
            for _ in range(4):
                layers = descend(layers, range(1), problem.cross, problem.variances, rate)
                before, loss = loss, problem.loss(layers)
                if not loss <= before + 1e-12 * self.data.target_power:
                    return True
        return False

    def _measure(self, epoch: int) -> tuple[Floats, float]:
        problem, layers = self._problem, self._reduced(epoch)
        return problem.strengths(layers), problem.loss(layers)
