"""How long and how fast one learner trains."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from deeplinear.errors import invalid, positive_number, whole_number
from deeplinear.machine import require_memory
from deeplinear.options.declaring import Declared
from deeplinear.options.parts import MOST_EPOCHS as MOST_EPOCHS

# The least room that a recorded epoch takes, with its measures and its place in the run file.
_NUMBERS_A_RECORD = 200


def whole_epochs(epochs: int) -> int:
    """`epochs`, checked to be a whole number from 1 to `MOST_EPOCHS`."""
    if (count := whole_number("epochs", epochs)) > MOST_EPOCHS:
        raise invalid("epochs", f"at most {MOST_EPOCHS:.0e}", epochs)
    return count


@dataclass(frozen=True, init=False)
class Schedule(Declared):
    """The learning bottleneck.

    Args:
        epochs: Passes through the data.
        rate: η, the total step of one epoch. A batch of b of the P items steps by η·b/P on its
            mean gradient.
        records: How many evenly spaced epochs to record, or which. The last is always recorded.
        batch_size: Items in a step: 1 is online learning, and None the full batch.
    """

    public_name = "Schedule"

    epochs: int
    rate: float
    records: tuple[int, ...]
    batch_size: int | None

    def __init__(
        self,
        epochs: int,
        rate: float,
        records: int | Iterable[int] = 101,
        batch_size: int | None = None,
    ) -> None:
        epochs = whole_epochs(epochs)
        if isinstance(records, Iterable):
            listed = [whole_number("records", epoch, minimum=0) for epoch in records]
            if max(listed, default=0) > epochs:
                raise invalid("records", f"epochs from 0 to {epochs}", max(listed))
        else:
            count = min(whole_number("records", records), epochs + 1)
            require_memory(
                _NUMBERS_A_RECORD * count, f"Recording {count:,} epochs", "Ask for fewer `records`."
            )
            listed = np.rint(np.linspace(epochs, 0, count)).astype(int).tolist()
        if batch_size is not None:
            batch_size = whole_number("batch_size", batch_size)
        object.__setattr__(self, "epochs", epochs)
        object.__setattr__(self, "rate", positive_number("rate", rate))
        object.__setattr__(self, "records", tuple(sorted({*listed, epochs})))
        object.__setattr__(self, "batch_size", batch_size)

    @property
    def time(self) -> float:
        """u = rate × epochs."""
        return self.rate * self.epochs

    def epoch(self, epoch: int | None) -> int:
        """`epoch`, checked to lie within training; the last one for None."""
        if epoch is None:
            return self.epochs
        if (number := whole_number("epoch", epoch, minimum=0)) > self.epochs:
            raise invalid("epoch", f"from 0 to {self.epochs}", epoch)
        return number

    def settings(self) -> dict[str, Any]:
        """The schedule as a run's settings list it."""
        return {
            "epochs": self.epochs,
            "rate": self.rate,
            "time": float(f"{self.time:.15g}"),
            "batch_size": self.batch_size,
        }
