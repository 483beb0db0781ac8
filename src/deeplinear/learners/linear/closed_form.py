"""`theory`: every mode follows the scalar curve from one starting strength."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from deeplinear import theory
from deeplinear.arrays import Floats
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import LinearRun, loss_floor
from deeplinear.core.schedule import Schedule
from deeplinear.learners.linear.starts import balanced_weights


@dataclass(frozen=True, eq=False, repr=False)
class TheoryRun(LinearRun):
    """W(u) = U diag(π(u)) Vᵀ. Its hidden units are the modes themselves."""

    def state(self) -> dict[str, Floats]:
        """The arrays that `restore` needs."""
        return {}

    @classmethod
    def restore(
        cls,
        data: Dataset,
        schedule: Schedule,
        description: Mapping[str, Any],
        state: Mapping[str, Floats],
    ) -> Self:
        """Rebuild a saved run."""
        return cls(data, schedule, description)

    def curves(self, time: Any) -> Floats:
        """π on the modes of `data` at any times; the modes are the last axis."""
        modes, settings = self.data.spectrum, self.description
        return theory.strength(
            np.asarray(time, dtype=float)[..., None],
            modes.singular_values,
            modes.input_variances,
            settings["pi0"],
            settings["depth"],
        )

    def factors(self, epoch: int | None = None) -> tuple[Floats, Floats]:
        modes = self.data.spectrum
        return modes.output_vectors * self._at(epoch), modes.input_vectors.T

    def weights(self, epoch: int | None = None) -> list[Floats]:
        modes = self.data.spectrum
        widths = self.description["hidden"] or [len(modes)] * (self.description["depth"] - 1)
        bases = [np.eye(width, len(modes)) for width in widths]
        return balanced_weights(modes, self._at(epoch), bases)

    def as_dataset(self) -> Dataset:
        if self.data.keeps_modes:
            return self.data.origin.with_asymptotes(self._at(None))
        return super().as_dataset()

    def _at(self, epoch: int | None) -> Floats:
        return self.curves(self.schedule.rate * self.schedule.epoch(epoch))

    @cached_property
    def _floor(self) -> float:
        return loss_floor(self.data.target_power, self.data.spectrum.power)

    def _measure(self, epoch: int) -> tuple[Floats, float]:
        if not self.data.keeps_modes:
            return super()._measure(epoch)
        strengths = self._at(epoch)
        return strengths, float(self._loss(strengths))

    def _measure_records(self) -> tuple[Floats, Floats]:
        if not self.data.keeps_modes:
            return super()._measure_records()
        strengths = self.curves(self.times)
        return strengths, self._loss(strengths)

    def _loss(self, strengths: Floats) -> Floats:
        modes = self.data.spectrum
        errors = modes.total_variances * (modes.asymptotes - strengths) ** 2
        return np.asarray(self._floor + errors.sum(axis=-1) / 2)
