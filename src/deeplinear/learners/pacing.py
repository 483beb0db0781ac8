"""Default schedules for linear learners whose modes do not grow at the speeds of the data's own."""

import math
from dataclasses import dataclass

from deeplinear.core.dataset import Dataset
from deeplinear.core.schedule import MOST_EPOCHS
from deeplinear.core.spectrum import Spectrum
from deeplinear.errors import positive_number
from deeplinear.learners.defaults import (
    MOST_SIMULATED,
    bottleneck_time,
    learning_times,
    round_down,
    unawaited_notes,
)
from deeplinear.learners.protocol import Filled
from deeplinear.learners.waiting import scale_advice

# Up to this many epochs there is no wait, and so no reason for larger steps.
_QUICK = 50_000


@dataclass(frozen=True)
class Pace:
    """How long a learner takes.

    Attributes:
        spectrum: Modes that a plain network of this `depth` and `pi0` learns at the same times.
        rate: The default rate.
        time: When the learner has every mode that `learn` waits for.
        largest_rate: A rate that is coarser but still stable, for runs that would be long.
        most_epochs: Where the default stops short, to save a wait.
        cure: What would speed the learner up, if it is slow for a reason of its own.
    """

    spectrum: Spectrum
    depth: int
    pi0: float
    rate: float
    time: float
    largest_rate: float = 0.0
    most_epochs: int = MOST_SIMULATED
    cure: str = ""

    def fill(
        self,
        data: Dataset,
        bottleneck: bool,
        epochs: int | None,
        rate: float | None,
        batch_size: int | None,
    ) -> Filled:
        """The schedule, with what is None worked out."""
        if epochs is not None:
            return epochs, self.rate if rate is None else rate, batch_size, ()
        time = bottleneck_time(self.spectrum, self.pi0, self.depth)[0] if bottleneck else self.time
        most = self.most_epochs if rate is None else MOST_EPOCHS
        if rate is None:
            rate = max(self.rate, round_down(min(time / _QUICK, self.largest_rate or self.rate), 2))
        needed = time / positive_number("rate", rate)
        if needed > most:
            epochs = self._worthwhile_epochs(rate, most)
            said = (
                f"The default stops short, at {epochs:,} of the {needed:.1e} epochs needed.",
                scale_advice(data) or self.cure,
            )
            return epochs, rate, batch_size, (" ".join(said).strip(),)
        epochs = math.ceil(needed)
        # The plain network's note would number the modes in an order that no table shows.
        note = f"The default bottleneck of {epochs:,} epochs suits this learner's own pace."
        return epochs, rate, batch_size, (note,) if bottleneck else tuple(unawaited_notes(data))

    def _worthwhile_epochs(self, rate: float, most: int) -> int:
        """Enough for the last mode that can be learned in `most` epochs; more would add nothing."""
        values, variances = self.spectrum.singular_values, self.spectrum.input_variances
        epochs = learning_times(values, variances, self.pi0, self.depth) / rate
        return math.ceil(float(epochs[epochs <= most].max(initial=_QUICK)))
