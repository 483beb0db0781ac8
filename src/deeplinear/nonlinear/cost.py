"""About how long JAX takes to train a model on one core, from its sizes alone."""

import math
from dataclasses import dataclass

from deeplinear.core.schedule import Schedule

# Measured in float64; float32 is twice as fast. Operations a second in products of matrices, and
# the seconds that a step spends on each weight whatever the batch.
_PRODUCTS, _PER_WEIGHT = 2.3e10, 2.5e-9
# Seconds around one compiled step, and around the measuring of one record.
_PER_STEP, _PER_RECORD = 2e-6, 5e-4


@dataclass(frozen=True)
class Cost:
    """The cost of training one model on so many `items`.

    Attributes:
        weights: How many numbers are trained.
        multiplications: Those of one item's forward pass.
    """

    items: int
    weights: float
    multiplications: float
    precision: str

    def epoch_seconds(self, batch_size: int | None) -> float:
        """The time of one pass through the items. Going back costs twice the forward pass."""
        steps = math.ceil(self.items / (batch_size or self.items))
        each = _PER_STEP + self._width * _PER_WEIGHT * self.weights
        return steps * each + 3 * self._forward_seconds

    def seconds(self, schedule: Schedule) -> float:
        """The time of all the epochs and their records."""
        recording = len(schedule.records) * (_PER_RECORD + self._forward_seconds)
        return schedule.epochs * self.epoch_seconds(schedule.batch_size) + recording

    @property
    def _width(self) -> float:
        return 0.5 if self.precision == "float32" else 1.0

    @property
    def _forward_seconds(self) -> float:
        return self._width * 2 * self.items * self.multiplications / _PRODUCTS
