"""Runs that train no network: `theory`, one scalar curve for each mode, and `riccati`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from deeplinear import theory
from deeplinear.arrays import Floats, frozen
from deeplinear.core.dataset import Dataset
from deeplinear.core.dimensions import shares_of_strengths
from deeplinear.core.run import LinearRun, loss_floor
from deeplinear.learners.linear.imbalance import imbalanced_weights
from deeplinear.learners.linear.starts import balanced_weights
from deeplinear.theory.riccati import RiccatiFlow


class _ScalarCurves(LinearRun):
    """W(u) = U diag(π(u)) Vᵀ. A subclass needs `weights`."""

    def curves(self, time: Any) -> Floats:
        """π on the modes of `data` at any times; the modes are the last axis."""
        modes, settings = self.data.spectrum, self.description
        task = np.asarray(time, float)[..., None], modes.singular_values, modes.input_variances
        if imbalance := settings.get("imbalance"):
            return theory.imbalanced_strength(*task, imbalance, settings["pi0"])
        return theory.strength(*task, settings["pi0"], settings["depth"])

    def factors(self, epoch: int | None = None) -> tuple[Floats, Floats]:
        modes = self.data.spectrum
        return modes.output_vectors * self._at(epoch), modes.input_vectors.T

    def shares(self, epoch: int | None = None) -> Floats:
        if self.data.keeps_modes:
            return shares_of_strengths(self.data.origin, self._at(epoch))
        return super().shares(epoch)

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


class TheoryRun(_ScalarCurves):
    """The closed form of balanced layers. Its hidden units are the modes themselves."""

    def weights(self, epoch: int | None = None) -> list[Floats]:
        """Balanced weights with one mode in each hidden unit.

        A trained network holds a random rotation of these. Rotate them before treating units one
        by one, as `semantics.damage` does.
        """
        modes = self.data.spectrum
        widths = self.description["hidden"] or [len(modes)] * (self.description["depth"] - 1)
        bases = [np.eye(width, len(modes)) for width in widths]
        return balanced_weights(modes, self._at(epoch), bases)


class ImbalancedTheoryRun(_ScalarCurves):
    """The closed form of two imbalanced layers.

    It is no `TheoryRun`, because analyses of one take each layer to hold the same root of π.
    """

    def weights(self, epoch: int | None = None) -> list[Floats]:
        modes, settings = self.data.spectrum, self.description
        mapping = modes.output_vectors, self._at(epoch), modes.input_vectors
        # Spare units point anywhere outside the modes, but the same way at every epoch.
        rng = np.random.default_rng(0)
        return imbalanced_weights(mapping, settings["hidden"][0], settings["imbalance"], rng)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RiccatiRun(LinearRun):
    """The map and the hidden similarities are exact. The weights are, up to a rotation."""

    start: list[Floats]

    def weights(self, epoch: int | None = None) -> list[Floats]:
        layers = self.start if epoch == 0 else self._flow.weights(self._at(epoch))
        return [frozen(layer.view()) for layer in layers]

    def factors(self, epoch: int | None = None) -> tuple[Floats, Floats]:
        return self._flow.factors(self._at(epoch))

    def _at(self, epoch: int | None) -> Floats:
        if (epoch := self.schedule.epoch(epoch)) == self.schedule.epochs:
            return self._end
        return self._flow.state_at(self.schedule.rate * epoch)

    @cached_property
    def _end(self) -> Floats:
        return self._flow.state_at(self.schedule.time)

    @cached_property
    def _flow(self) -> RiccatiFlow:
        modes, variance = self.data.spectrum, float(self.data.eigenbasis.variances.mean())
        task = modes.output_vectors, modes.singular_values, modes.input_vectors
        return RiccatiFlow(task, variance, self.start)
