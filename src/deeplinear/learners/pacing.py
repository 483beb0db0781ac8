"""Default schedules for linear learners whose modes do not grow at the speeds of the data's own."""

from dataclasses import dataclass

from deeplinear.core.dataset import Dataset
from deeplinear.core.spectrum import Spectrum
from deeplinear.learners.defaults import make_schedule
from deeplinear.learners.linear.network import Network
from deeplinear.learners.protocol import Filled


@dataclass(frozen=True)
class Pace:
    """A plain network, on modes of this `spectrum`, that takes as long as the learner does."""

    spectrum: Spectrum
    depth: int
    pi0: float | None
    rate: float

    def fill(
        self, bottleneck: bool, epochs: int | None, rate: float | None, batch_size: int | None
    ) -> Filled:
        """The schedule, with what is None worked out."""
        schedule, _ = make_schedule(
            Dataset.from_spectrum(self.spectrum),
            Network(self.depth, pi0=self.pi0),
            bottleneck=bottleneck,
            epochs=epochs,
            rate=self.rate if rate is None else rate,
            records=1,
        )
        # The plain network's note would number the modes in an order that no table shows.
        note = (
            f"The default bottleneck of {schedule.epochs:,} epochs suits this learner's own pace."
        )
        notes = (note,) if bottleneck and epochs is None else ()
        return schedule.epochs, schedule.rate, batch_size, notes
