"""How much arithmetic a simulation takes, from its sizes. That decides how it is solved."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from deeplinear.core.dataset import Dataset
from deeplinear.core.schedule import Schedule
from deeplinear.learners.linear.conditions import rate_limit

#: Below so many operations a job is quick, whichever way it is done.
QUICK = 7e10
#: What surrounds one compiled step, and one evaluation of a flow, counted as operations.
AROUND_A_STEP, AROUND_AN_EVALUATION = 1750, 2.1e6
# The loop over a batch's items is so many times slower than a product of matrices.
_ITEM_LOOP = 9


@dataclass(frozen=True)
class Cost:
    """The cost of training one network on `data`, which is a first generation's.

    Attributes:
        later: Whether it learns its parent's map in place of the data. That has a lower rank.
    """

    data: Dataset
    widths: Sequence[int]
    schedule: Schedule
    later: bool = False

    def operations(self, method: str, generations: int = 1) -> float:
        """Those of a chain by "descent" or "flow", in which each learns its parent's map."""
        if generations > 1:
            heir = replace(self, later=True).operations(method)
            return self.operations(method) + (generations - 1) * heir
        if method == "flow":
            return self._flow_operations()[self.stiff]
        return self.schedule.epochs * self._epoch_operations()

    @property
    def stiff(self) -> bool:
        """Whether to leave the flow to the stiff solver. It is less exact, so it must save much."""
        explicit, implicit = self._flow_operations()
        return bool(explicit > 2 * max(QUICK, implicit))

    def _flow_operations(self) -> tuple[float, float]:
        """By the explicit solver, and by the stiff one. Both depend on curvature × time."""
        data, depth = self.data, len(self.widths) + 1
        stiffness = 2 * self.schedule.time / rate_limit(data, depth) if data.has_modes else 0.0
        each = AROUND_AN_EVALUATION + 1.3 * self._step_operations()
        return each * (1000 + 2 * stiffness), each * stiff_evaluations(stiffness)

    def _epoch_operations(self) -> float:
        if self.schedule.batch_size is not None:
            sizes = [len(self.data.eigenbasis.variances), *self.widths, self._outputs()]
            weights = sum(below * above for below, above in pairwise(sizes))
            return len(self.data.item_names) * (AROUND_A_STEP + 6 * _ITEM_LOOP * weights)
        # Any number of a shallow network's steps has a closed form.
        return AROUND_A_STEP + self._step_operations() if self.widths else 0.0

    def _rank(self) -> int:
        rank = len(self.data.modes_if_any)
        return min([rank, *self.widths]) if self.later else rank

    def _outputs(self) -> int:
        count = len(self.data.output_names)
        return min(count, self._rank() + self.widths[-1]) if self.widths else count

    def _step_operations(self) -> float:
        """The arithmetic of one step, in about the sizes that `reduce` leaves."""
        eigenbasis, widths, outputs = self.data.eigenbasis, self.widths, self._outputs()
        if not widths:
            return float(len(eigenbasis.variances) * outputs)
        inputs = reduced_inputs(self.data, widths[0] + self._rank())
        hidden = min(widths[0], inputs + outputs) if len(widths) == 1 else widths[-1]
        inner = 6 * inputs * sum(below * above for below, above in pairwise(widths))
        by_mapping = 6 * outputs * hidden * inputs
        if self.data.modes_if_any.aligned and self._rank() > 2 * hidden:
            return float(inner + min(by_mapping, 3 * hidden**2 * (inputs + outputs)))
        return float(inner + by_mapping)


def stiff_evaluations(stiffness: float) -> float:
    """How often the stiff solver evaluates a flow whose curvature × time is `stiffness`."""
    return 1000 + 45 * math.sqrt(stiffness)


def reduced_inputs(data: Dataset, most: int) -> int:
    """How many inputs are left if each eigenspace of Σx keeps at `most` so many."""
    if (count := len(data.eigenbasis.variances)) <= most:
        return count
    return sum(min(span.stop - span.start, most) for span in data.eigenbasis.eigenspaces)
