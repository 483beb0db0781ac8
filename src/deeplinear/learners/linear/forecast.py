"""`forecast`: what a two-layer network will do, from its starting weights alone."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from deeplinear import kernels
from deeplinear.arrays import Floats
from deeplinear.core.dataset import Dataset
from deeplinear.core.progress import progress
from deeplinear.core.run import LinearRun
from deeplinear.core.schedule import Schedule
from deeplinear.errors import NotApplicableError

# Steps of one mode between returns to Python, which answers Ctrl-C and moves the progress bar.
_CHUNK = 50_000_000


def forecast_core(inverse_gram: Floats, memory: Floats, learned: Floats) -> Floats:
    """M from G⁻¹, ε and (1 − ε)/a. Leading axes hold separate networks."""
    roots, diagonal = np.sqrt(memory), range(memory.shape[-1])
    precision = inverse_gram * roots[..., None, :] * roots[..., :, None]
    precision[..., diagonal, diagonal] += learned
    # The diagonal spans many orders of magnitude; invert on a common scale.
    sizes = 1 / np.sqrt(precision[..., diagonal, diagonal])
    scales = sizes[..., :, None] * sizes[..., None, :]
    return np.asarray(np.linalg.inv(precision * scales) * scales)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ForecastRun(LinearRun):
    """W = U·M·Vᵀ with M = [√ε·G⁻¹·√ε + diag((1 − ε)/a)]⁻¹.

    G = CᵀC for the growing part C = (W1V + W2ᵀU)/2 of the start. Each mode's ε falls from 1 to 0
    as the mode is learned from the strength that the stronger modes leave it: the square of its
    diagonal entry of R, in C = QR.
    """

    growing: Floats
    # The recursion at the last epoch and the latest other, so that the records cost one pass.
    _reached: dict[int, Floats] = field(default_factory=dict)

    def state(self) -> dict[str, Floats]:
        """The arrays that `restore` needs."""
        return {"growing": self.growing}

    @classmethod
    def restore(
        cls,
        data: Dataset,
        schedule: Schedule,
        description: Mapping[str, Any],
        state: Mapping[str, Floats],
    ) -> Self:
        """Rebuild a saved run."""
        return cls(data, schedule, description, growing=state["growing"])

    def factors(self, epoch: int | None = None) -> tuple[Floats, Floats]:
        modes = self.data.spectrum
        return modes.output_vectors @ self._core(epoch), modes.input_vectors.T

    def weights(self, epoch: int | None = None) -> list[Floats]:
        """The balanced weights of the forecast map; they are right up to a rotation of units."""
        modes = self.data.spectrum
        values, vectors = np.linalg.eigh(self._core(epoch))
        root = self._start[0] @ (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T
        return [root @ modes.input_vectors.T, modes.output_vectors @ root.T]

    @cached_property
    def _start(self) -> tuple[Floats, Floats, Floats]:
        """Q, the effective starting strengths, and G⁻¹."""
        basis, triangle = np.linalg.qr(self.growing)
        starts = np.diag(triangle) ** 2
        if len(starts) < self.growing.shape[1] or not starts.min() > 1e-26 * starts.max():
            raise NotApplicableError(
                "The forecast needs starting weights with a part along every mode. "
                "Use `method='descent'`, or random weights in a layer as wide as the rank."
            )
        inverse = np.linalg.inv(triangle)
        return basis, starts, inverse @ inverse.T

    def _recursion(self, epoch: int) -> Floats:
        """Each mode's p, ε and (1 − ε)/a."""
        modes, schedule, starts = self.data.spectrum, self.schedule, self._start[1]
        known = {0: np.array([starts, np.ones_like(starts), np.zeros_like(starts)])} | self._reached
        now = max(reached for reached in known if reached <= epoch)
        state, chunk = known[now], _CHUNK // len(starts)
        with progress("Forecasting", epoch - now) as advance:
            for first in range(now, epoch, chunk):
                count = min(chunk, epoch - first)
                state = kernels.curves.forecast_steps(
                    modes.singular_values, modes.input_variances, state, schedule.rate, count
                )
                advance(count)
        for reached in known.keys() - {schedule.epochs}:
            self._reached.pop(reached, None)
        self._reached[epoch] = state
        return state

    def _core(self, epoch: int | None) -> Floats:
        _, memory, learned = self._recursion(self.schedule.epoch(epoch))
        return forecast_core(self._start[2], memory, learned)

    @cached_property
    def _overlaps(self) -> tuple[Floats, Floats]:
        own, first = self.data.spectrum, self.data.origin.spectrum
        return (
            first.output_vectors.T @ own.output_vectors,
            own.input_vectors.T @ first.input_vectors,
        )

    @cached_property
    def _mode_covariance(self) -> Floats:
        frame = self.data.frame
        inputs = frame.enter(self.data.spectrum.input_vectors.T)
        return np.asarray(inputs * frame.variances @ inputs.T)

    def _measure(self, epoch: int) -> tuple[Floats, float]:
        core, (left, right) = self._core(epoch), self._overlaps
        gain = self.data.spectrum.singular_values @ np.diag(core)
        spent = np.vdot(core @ self._mode_covariance, core)
        loss = max(self.data.target_power / 2 - gain + spent / 2, 0.0)
        return self.data.origin.spectrum.strengths(left @ core, right), float(loss)
