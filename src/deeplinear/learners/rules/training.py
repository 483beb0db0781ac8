"""Training by a rule, in the dimensions in which its weights move.

It differs from descent's reduction in three ways. The outputs must span Σy, and not only Σyx. The
Hebbian terms also move the weights from inputs that no item has. And the anti-Hebbian term treats
each hidden unit apart, so the units cannot be turned.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from deeplinear import kernels
from deeplinear.arrays import Floats
from deeplinear.core.dataset import Dataset
from deeplinear.core.schedule import Schedule
from deeplinear.errors import DivergenceError
from deeplinear.learners.linear.cost import reduced_inputs, stiff_evaluations
from deeplinear.learners.linear.reduction import from_basis, shared_span, within_eigenspaces
from deeplinear.learners.linear.simulation import Reduced, SteppedRun
from deeplinear.learners.linear.stability import rate_limit
from deeplinear.learners.linear.steppers import Stepper, StiffFlow

# Measured: multiplications a second, and seconds around a step, a batch and a flow's evaluation.
_SPEED, _PER_STEP, _PER_BATCH, _PER_EVALUATION = 1.5e10, 3e-7, 3e-6, 4e-5


def step_multiplications(inputs: int, hidden: int, outputs: int, gamma: float) -> int:
    """About how many multiplications a full-batch epoch takes."""
    further = outputs**2 * (inputs + hidden) if gamma else 2 * inputs * hidden**2
    return 3 * inputs * hidden * outputs + further


def rule_seconds(
    data: Dataset, hidden: int, gamma: float, schedule: Schedule, method: str
) -> float:
    """The time of one learner by `method`, which is "descent" or "flow"."""
    items, outputs = len(data.item_names), len(data.output_names)
    if (batch_size := schedule.batch_size) is not None:
        weights = hidden * (len(data.input_names) + outputs)
        # Each batch passes over the weights several times, whatever its size.
        batch = _PER_BATCH + 4 * (min(batch_size, items) + 4) * weights / _SPEED
        return schedule.epochs * max(items / batch_size, 1) * batch
    outputs = min(outputs, items + hidden)
    inputs = reduced_inputs(data, hidden + outputs)
    arithmetic = step_multiplications(inputs, hidden, outputs, gamma) / _SPEED
    if method == "flow":
        curvature = abs(gamma) * data.target_power + 2 / rate_limit(data, 2)
        return stiff_evaluations(curvature * schedule.time) * (_PER_EVALUATION + 2 * arithmetic)
    return schedule.epochs * (_PER_STEP + arithmetic)


@dataclass(frozen=True, eq=False)
class RuleReduction:
    """A problem with Σx = diag(`variances`), Σyx = `cross` and Σy = `power`, and the way back.

    Attributes:
        input_basis: Shape (inputs, reduced inputs with a variance). None is the identity.
        unseen_basis: The further reduced inputs, which come last and have no variance.
    """

    start: list[Floats]
    variances: Floats
    cross: Floats
    power: Floats
    input_basis: Floats | None
    unseen_basis: Floats
    output_basis: Floats | None

    @classmethod
    def of(cls, data: Dataset, layers: list[Floats]) -> Self:
        """The smallest problem whose training is that of `layers` on `data`."""
        frame, (first, second) = data.frame, layers
        roots = data.targets.T * np.sqrt(data.weights)
        if roots.shape[1] > len(roots):
            roots = np.asarray(np.linalg.qr(roots.T, mode="r")).T
        output_basis, roots, second = shared_span(roots, second)
        cross = data.moments.cross if output_basis is None else output_basis.T @ data.moments.cross

        seen = frame.enter(first)
        input_basis, variances, rows = within_eigenspaces(frame, np.vstack([seen, cross]))
        unseen_basis, unseen = np.zeros((first.shape[1], 0)), np.zeros((0, len(first)))
        if len(frame.variances) < first.shape[1]:
            unseen_basis, unseen = np.linalg.qr((first - frame.leave(seen)).T)
        return cls(
            [np.hstack([rows[: len(first)], unseen.T]), second],
            np.pad(variances, (0, len(unseen))),
            np.pad(rows[len(first) :], ((0, 0), (0, len(unseen)))),
            roots @ roots.T,
            input_basis,
            unseen_basis,
            output_basis,
        )

    def expand(self, layers: list[Floats]) -> list[Floats]:
        """Reduced layers as the full network's weights."""
        seen, unseen = np.split(layers[0].T, [len(self.variances) - self.unseen_basis.shape[1]])
        first = from_basis(self.input_basis, seen) + self.unseen_basis @ unseen
        return [first.T, from_basis(self.output_basis, layers[1])]


# Multiplications between returns to Python, which answers Ctrl-C and moves the progress bar.
_CHUNK = 2e9
# Above this many in a step, BLAS beats the compiled products.
_SMALL_STEP = 1e7


@dataclass(frozen=True)
class FullBatch:
    """The rule (γ, κ) on the covariances."""

    problem: RuleReduction
    rate: float
    gamma: float
    kappa: float

    def velocity(self, layers: list[Floats]) -> list[Floats]:
        """Each layer's change in one epoch, over the rate."""
        (first, second), problem = layers, self.problem
        mapping = second @ first
        fitted = mapping * problem.variances
        error = problem.cross - fitted
        lower, upper = second.T @ error, error @ first.T
        if self.gamma:
            upper += self.gamma * ((problem.power - fitted @ mapping.T) @ second)
        if self.kappa:
            hebbian = self.kappa * problem.variances * first
            if self.kappa > 0:
                lower += hebbian - hebbian @ first.T @ first
            else:
                lower += hebbian / (1 + np.sum(first**2, axis=1, keepdims=True))
        return [lower, upper]

    def advance(self, layers: list[Floats], epochs: range) -> list[Floats]:
        if self._multiplications < _SMALL_STEP and not kernels.compile.INTERPRETED:
            moments = self.problem.variances, self.problem.cross, self.problem.power
            rule = self.rate, self.gamma, self.kappa
            return kernels.small_rules.follow_rule(layers, moments, *rule, len(epochs))
        for _ in epochs:
            changes = zip(layers, self.velocity(layers), strict=True)
            layers = [layer + self.rate * change for layer, change in changes]
        return layers

    def chunk(self) -> int:
        return max(1, int(_CHUNK / max(self._multiplications, 1e4)))

    @property
    def _multiplications(self) -> int:
        (hidden, inputs), outputs = self.problem.start[0].shape, len(self.problem.cross)
        return step_multiplications(inputs, hidden, outputs, self.gamma)


@dataclass(frozen=True)
class Batches:
    """The rule on shuffled batches of items, whose rows are scaled by the roots of their weights.

    Its layers are the network's own, so it is also its own reduction.
    """

    start: list[Floats]
    inputs: Floats
    targets: Floats
    rate: float
    gamma: float
    kappa: float
    batch_size: int
    seed: int

    def advance(self, layers: list[Floats], epochs: range) -> list[Floats]:
        first, second = (np.array(layer, order="C") for layer in layers)
        rule, order = (self.rate, self.gamma, self.kappa), (self.batch_size, self.seed)
        kernels.rules.follow_rule(
            first, second, self.inputs, self.targets, *rule, *order, epochs.start, len(epochs)
        )
        return [first, second]

    def chunk(self) -> int:
        work = 10 * len(self.inputs) * max(sum(layer.size for layer in self.start), 1000)
        return max(1, int(_CHUNK / work))

    def expand(self, layers: list[Floats]) -> list[Floats]:
        """The layers as they are."""
        return layers


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RuleRun(SteppedRun):
    """Its description holds the rule's `gamma` and `kappa`."""

    def train(self) -> Self:
        """Run the whole schedule now, so that divergence is reported at once."""
        for epoch in self._passing_epochs():
            self.measured(epoch)
        if isinstance(self._solver[1], FullBatch) and self._swings():
            raise self._divergence()
        return self

    @property
    def training_seconds(self) -> float:
        hidden, gamma = len(self.start[0]), self.description["gamma"]
        return rule_seconds(self.data.origin, hidden, gamma, self.schedule, self.method)

    @cached_property
    def _solver(self) -> tuple[Reduced, Stepper]:
        data, rate, batch_size = self.data, self.schedule.rate, self.schedule.batch_size
        rule = rate, float(self.description["gamma"]), float(self.description["kappa"])
        if batch_size is not None:
            roots = np.sqrt(data.weights)[:, None]
            rows = (np.ascontiguousarray(table * roots) for table in (data.inputs, data.targets))
            inputs, targets = rows
            batches = Batches(self.start, inputs, targets, *rule, batch_size, self.shuffle_seed)
            return batches, batches
        problem = RuleReduction.of(data, self.start)
        steps = FullBatch(problem, *rule)
        if self.method == "flow":
            return problem, StiffFlow(steps.velocity, problem.start, rate, steps.chunk())
        return problem, steps

    def _swings(self) -> bool:
        """Steps that are too large may stay finite, and go to and fro."""
        end = self._reduced(self.schedule.epochs)
        once = self._advanced(end, range(1))
        twice = self._advanced(once, range(1))
        before, between, after = (np.hstack([w1, w2.T]) for w1, w2 in (end, once, twice))
        step, following = between - before, after - between
        moving = np.linalg.norm(step) > 1e-6 * np.linalg.norm(before)
        return bool(moving and np.vdot(step, following) < 0)

    def _divergence(self) -> DivergenceError:
        return DivergenceError(
            f"Training by the {self.description['rule']} rule does not settle at rate "
            f"{self.schedule.rate:g}. Lower `rate` or `rule_strength`, or leave both out."
        )
