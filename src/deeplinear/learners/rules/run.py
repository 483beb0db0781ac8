"""A network that was trained by a rule."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from deeplinear.errors import DivergenceError
from deeplinear.learners.linear.stepped_run import Reduced, SteppedRun
from deeplinear.learners.linear.steppers import Stepper, StiffFlow
from deeplinear.learners.rules.cost import rule_seconds
from deeplinear.learners.rules.reduction import RuleReduction
from deeplinear.learners.rules.steppers import Batches, FullBatch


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
