"""Ways to carry a rule's layers from one epoch to a later one."""

from dataclasses import dataclass

import numpy as np

from deeplinear import kernels
from deeplinear.arrays import Floats
from deeplinear.learners.rules.cost import step_multiplications
from deeplinear.learners.rules.reduction import RuleReduction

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
