"""Ways to carry reduced layers from one epoch to a later one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from deeplinear import kernels
from deeplinear.arrays import Floats
from deeplinear.errors import DivergenceError
from deeplinear.kernels import large_descent
from deeplinear.learners.linear.reduction import Reduction
from deeplinear.learners.linear.stiff_solver import StiffSolver

# Above this much arithmetic in a step, BLAS's blocking and threads beat the compiled loop.
_SMALL_STEP = 2e7
# Work between returns to Python, which answers Ctrl-C and moves the progress bar.
_CHUNK = 1e10


class Stepper(Protocol):
    """Advances a reduced problem."""

    def advance(self, layers: list[Floats], epochs: range) -> list[Floats]:
        """The layers after `epochs`, given those before."""
        ...

    def chunk(self) -> int:
        """How many epochs take a fraction of a second."""
        ...


@dataclass(frozen=True)
class FullBatch:
    """Gradient descent on the covariances."""

    problem: Reduction
    rate: float

    def advance(self, layers: list[Floats], epochs: range) -> list[Floats]:
        cross, variances, count = self.problem.cross, self.problem.variances, len(epochs)
        if len(layers) == 1:
            return [large_descent.descend_shallow(layers[0], cross, variances, self.rate, count)]
        by_mapping, by_grams = large_descent.step_costs(layers, cross)
        if len(layers) == 2 and cross.ndim == 1 and by_grams < min(_SMALL_STEP, by_mapping):
            return kernels.narrow_descent.descend(layers, cross, variances, self.rate, count)
        if by_mapping < min(_SMALL_STEP, 2 * by_grams):
            cross = large_descent.written_out(cross, len(layers[-1]), len(variances))
            return kernels.small_descent.descend(layers, cross, variances, self.rate, count)
        return large_descent.descend(layers, cross, variances, self.rate, count)

    def chunk(self) -> int:
        if len(self.problem.start) == 1:
            return 10**15
        cost = min(large_descent.step_costs(self.problem.start, self.problem.cross))
        return max(1, int(_CHUNK / max(cost, 1e4)))


@dataclass(frozen=True)
class Batches:
    """Descent on shuffled batches of items."""

    inputs: Floats
    targets: Floats
    steps: Floats
    batch_size: int
    seed: int
    weight_count: int

    def advance(self, layers: list[Floats], epochs: range) -> list[Floats]:
        return kernels.batches.descend(
            layers, self.inputs, self.targets, self.steps, self.batch_size, self.seed, epochs
        )

    def chunk(self) -> int:
        return max(1, int(_CHUNK / (60 * len(self.inputs) * max(self.weight_count, 1000))))


class Flow:
    """The limit of small steps, by an adaptive Runge–Kutta method of order 8.

    Args:
        velocity: Each layer's change in a unit of time, given the layers.
        start: The layers at epoch 0.
        chunk: How many epochs of descent take a fraction of a second.
    """

    def __init__(
        self,
        velocity: Callable[[list[Floats]], list[Floats]],
        start: list[Floats],
        rate: float,
        chunk: int,
    ) -> None:
        self._velocity, self._start, self._rate, self._chunk = velocity, start, rate, chunk

    def advance(self, layers: list[Floats], epochs: range) -> list[Floats]:
        from scipy.integrate import DOP853

        # Errors must stay small against the starting weights, which set when each mode rises.
        size = max(np.abs(layer).max() for layer in self._start) or 1.0
        solver = DOP853(
            lambda _, flat: self._flat_velocity(flat),
            0.0,
            _joined(layers),
            self._rate * len(epochs),
            rtol=1e-10,
            atol=1e-10 * size,
        )
        while solver.status == "running":
            message = solver.step()
        if solver.status == "failed":
            raise DivergenceError(f"The flow could not be followed: {message} Lower `init_scale`.")
        return self._split(solver.y)

    def chunk(self) -> int:
        return self._chunk

    def _flat_velocity(self, flat: Floats) -> Floats:
        return _joined(self._velocity(self._split(flat)))

    def _split(self, flat: Floats) -> list[Floats]:
        layers, start = [], 0
        for layer in self._start:
            layers.append(flat[start : start + layer.size].reshape(layer.shape))
            start += layer.size
        return layers


class StiffFlow(Flow):
    """The same limit, where the strong modes' curvature would hold `Flow` to short steps."""

    _solver: StiffSolver | None = None
    _latest: list[Floats] | None = None
    _first_epoch = 0

    def advance(self, layers: list[Floats], epochs: range) -> list[Floats]:
        # A solver builds on its last steps, so it goes on from its own answer where it can.
        if self._solver is None or layers is not self._latest:
            self._solver = StiffSolver(self._flat_velocity, _joined(layers))
            self._first_epoch = epochs.start
        self._latest = self._split(self._solver.at(self._rate * (epochs.stop - self._first_epoch)))
        return self._latest


def _joined(layers: list[Floats]) -> Floats:
    return np.concatenate(layers, axis=None)
