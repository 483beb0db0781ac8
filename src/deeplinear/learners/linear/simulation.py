"""`descent` and `flow`: really train the network, in the reduced space."""

from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Self

import numpy as np

from deeplinear.arrays import Floats, frozen
from deeplinear.core.dataset import Dataset
from deeplinear.errors import DivergenceError
from deeplinear.kernels.large_descent import downhill
from deeplinear.learners.linear.cost import Cost
from deeplinear.learners.linear.reduction import Reduction, reduce, reduce_items
from deeplinear.learners.linear.stability import divergence, require_stable
from deeplinear.learners.linear.stepped_run import SteppedRun
from deeplinear.learners.linear.steppers import Batches, Flow, FullBatch, Stepper, StiffFlow


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SimulatedRun(SteppedRun):
    """A network trained by gradient descent, or by its flow."""

    _output_sizes: dict[int, Floats] = field(default_factory=dict)

    def train(self) -> Self:
        """Run the whole schedule now, so that divergence is reported at once."""
        data, schedule, depth = self.data, self.schedule, len(self.start)
        stepped = self.method == "descent"
        known_stable = data.frame is data.origin.frame and data.origin.spectrum.aligned
        if stepped and known_stable:
            require_stable(data.origin, depth, schedule.rate)
        # Where the modes say little, a first learner is described by its dimensions over time.
        follows_dimensions = data is data.origin and not data.modes_if_any.aligned
        for epoch in self._passing_epochs():
            self.measured(epoch)
            if follows_dimensions:
                self.output_sizes(epoch)
        if stepped and not known_stable and self._overshoots(self._reduced(schedule.epochs)):
            require_stable(data, depth, schedule.rate)
        return self

    @property
    def training_seconds(self) -> float:
        return self._cost.seconds(self.method)

    def as_dataset(self) -> Dataset:
        origin = self.data.origin
        if len(self.start) != 2 or self.data.frame is not origin.frame or self.saved_end:
            return super().as_dataset()
        return origin.with_mapping(*self._solver[0].factors(self._reduced(self.schedule.epochs)))

    def output_sizes(self, epoch: int | None = None) -> Floats:
        epoch = self.schedule.epoch(epoch)
        saved = epoch == self.schedule.epochs and self.saved_end is not None
        if saved or self.data.frame is not self.data.origin.frame:
            return super().output_sizes(epoch)
        if epoch not in self._output_sizes:
            self._output_sizes[epoch] = frozen(self._solver[0].output_sizes(self._reduced(epoch)))
        return self._output_sizes[epoch]

    @property
    def _cost(self) -> Cost:
        return Cost(self.data.origin, [len(layer) for layer in self.start[:-1]], self.schedule)

    @cached_property
    def _solver(self) -> tuple[Reduction, Stepper]:
        rate, batch_size = self.schedule.rate, self.schedule.batch_size
        if batch_size is None:
            problem = reduce(self.data, self.start)
            steps = FullBatch(problem, rate)
            if self.method != "flow":
                return problem, steps
            velocity = partial(downhill, cross=problem.cross, variances=problem.variances)
            solver = StiffFlow if self._cost.stiff else Flow
            return problem, solver(velocity, problem.start, rate, steps.chunk())
        problem, inputs, targets = reduce_items(self.data, self.start)
        size = sum(layer.size for layer in problem.start)
        rates = rate * self.data.weights
        return problem, Batches(inputs, targets, rates, batch_size, self.shuffle_seed, size)

    def _divergence(self) -> DivergenceError:
        return divergence(self.data, len(self.start), self.schedule.rate)

    def _overshoots(self, layers: list[Floats]) -> bool:
        """Whether further steps would raise the loss, as they do when they oscillate."""
        problem = self._solver[0]
        stepper, loss = FullBatch(problem, self.schedule.rate), problem.loss(layers)
        with np.errstate(all="ignore"):
            for _ in range(4):
                layers = stepper.advance(layers, range(1))
                before, loss = loss, problem.loss(layers)
                if not loss <= before + 1e-12 * self.data.target_power:
                    return True
        return False

    def _measure(self, epoch: int) -> tuple[Floats, float]:
        problem, layers = self._solver[0], self._reduced(epoch)
        return problem.strengths(layers), problem.loss(layers)
