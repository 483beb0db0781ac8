"""About how long a simulation takes on one core of a laptop, from its sizes alone."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from deeplinear.core.dataset import Dataset
from deeplinear.core.schedule import Schedule
from deeplinear.learners.linear.conditions import rate_limit

# Measured: operations a second in products of matrices, and in the loop over a batch's items.
_PRODUCTS, _ITEM_LOOP = 3.5e10, 4e9
# Seconds around one compiled step, evaluation of a flow, recorded epoch, and learner.
_PER_STEP, _PER_EVALUATION, _PER_RECORD, _PER_LEARNER = 5e-8, 6e-5, 1e-4, 4e-4
# The stiff solver is the less exact, so it is taken only where the other would be this slow.
_SLOW_FLOW_SECONDS = 4.0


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

    def seconds(self, method: str) -> float:
        """The time by `method`, which is "descent" or "flow"."""
        if method == "flow":
            explicit, implicit = self._flow_seconds()
            return _PER_LEARNER + (implicit if self.stiff else explicit)
        return _PER_LEARNER + self.schedule.epochs * self._epoch_seconds()

    def measuring_seconds(self) -> float:
        """The time to find the loss and every mode's strength at the recorded epochs."""
        inputs, outputs = len(self.data.eigenbasis.variances), self._outputs()
        width = self.widths[-1] if self.widths else outputs
        operations = (
            2 * width * (len(self.data.modes_if_any) * (inputs + outputs) + inputs * outputs)
        )
        return len(self.schedule.records) * (_PER_RECORD + operations / _PRODUCTS)

    def chain_seconds(self, method: str, generations: int, *, plain: bool) -> float:
        """The time of so many networks in turn. In a `plain` chain each learns its parent's map."""
        later = replace(self, later=plain).seconds(method) if generations > 1 else 0.0
        return self.seconds(method) + (generations - 1) * later

    @property
    def stiff(self) -> bool:
        """Whether the flow is better left to the stiff solver."""
        explicit, implicit = self._flow_seconds()
        return explicit > max(_SLOW_FLOW_SECONDS, 2 * implicit)

    def _flow_seconds(self) -> tuple[float, float]:
        """By the explicit solver, and by the stiff one. Both depend on curvature × time."""
        data, depth = self.data, len(self.widths) + 1
        stiffness = 2 * self.schedule.time / rate_limit(data, depth) if data.has_modes else 0.0
        each = _PER_EVALUATION + 1.3 * self._step_operations() / _PRODUCTS
        return each * (1000 + 2 * stiffness), each * stiff_evaluations(stiffness)

    def _epoch_seconds(self) -> float:
        if self.schedule.batch_size is not None:
            sizes = [len(self.data.eigenbasis.variances), *self.widths, self._outputs()]
            weights = sum(below * above for below, above in pairwise(sizes))
            return len(self.data.item_names) * (_PER_STEP + 6 * weights / _ITEM_LOOP)
        # Any number of a shallow network's steps has a closed form.
        return _PER_STEP + self._step_operations() / _PRODUCTS if self.widths else 0.0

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
