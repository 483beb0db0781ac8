"""`forecast`: what two-layer networks will do, from their starting weights alone.

Everything is held on the original modes, and only those that can rise are followed, so the cost
does not grow with the items, the features or the width. Arrays have the networks along axis 0.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from deeplinear import kernels, theory
from deeplinear.arrays import Floats
from deeplinear.core.run import LinearRun
from deeplinear.core.schedule import Schedule
from deeplinear.core.spectrum import Spectrum
from deeplinear.errors import NotApplicableError
from deeplinear.progress import progress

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
        eigenbasis = self.data.eigenbasis
        inputs = eigenbasis.enter(self.data.spectrum.input_vectors.T)
        return np.asarray(inputs * eigenbasis.variances @ inputs.T)

    def _measure(self, epoch: int) -> tuple[Floats, float]:
        core, (left, right) = self._core(epoch), self._overlaps
        gain = self.data.spectrum.singular_values @ np.diag(core)
        spent = np.vdot(core @ self._mode_covariance, core)
        loss = max(self.data.target_power / 2 - gain + spent / 2, 0.0)
        return self.data.origin.spectrum.strengths(left @ core, right), float(loss)


#: From a lesson's output and input vectors (as columns), to R in the growing part C = QR.
Starts = Callable[[Floats, Floats], Floats]
#: From the parents' maps, the original map and the parents' generation, to the children's targets.
Blend = Callable[[Floats, Floats, int], Floats]

# A mode is followed if, from this many times the typical start, it would reach this share of the
# smallest strength that matters.
_LUCKY_START, _NEGLIGIBLE = 10, 0.1


@dataclass(frozen=True)
class Ensemble:
    """Chains of two-layer networks that differ only in their Gaussian starting weights.

    Attributes:
        spectrum: The original data's modes, which must be aligned.
        schedule: Every generation's.
        generations: The length of each chain.
        hidden: The width, at least the rank.
        scales: Each layer's σ.
        same_start: Whether a chain reuses its first weights.
        resolution: The smallest strength that matters. Modes far below it are left at 0.
        blend: The channel, unless a child is taught just its parent's outputs.
    """

    spectrum: Spectrum
    schedule: Schedule
    generations: int
    hidden: int
    scales: tuple[float, ...]
    same_start: bool
    resolution: float
    blend: Blend | None = None

    @cached_property
    def followed(self) -> list[int]:
        """How many modes each generation follows."""
        spectrum, start = self.spectrum, _LUCKY_START * self.hidden * self._growing_variance
        # A channel that blends can bring back whatever the first generation learns.
        lucky = theory.chain_strengths(
            self.generations if self.blend is None else 1,
            self.schedule.time,
            spectrum.singular_values,
            spectrum.input_variances,
            start,
        )
        group_ends = np.concatenate(
            [np.full(group.stop - group.start, group.stop) for group in spectrum.groups]
        )
        counts = np.where(lucky > _NEGLIGIBLE * self.resolution, group_ends, 1).max(axis=1)
        counts = np.maximum.accumulate(counts[::-1])[::-1]
        return [int(count) for count in np.broadcast_to(counts, self.generations)]

    @property
    def cost(self) -> float:
        """The work for one chain, in units of about a nanosecond."""
        counts = np.array(self.followed, dtype=float)
        first, taught = counts[0], np.append(0, counts[:-1])
        stepping = 1.5 * self.schedule.epochs * counts
        solving = 10_000 + 60 * counts**2 + 0.4 * counts**3
        decomposing = taught * first * (150 + 1.5 * taught)
        sizes = [tie.stop - tie.start for tie in self._ties]
        ties = sum(150 * size**2 + size**3 for size in sizes)
        reusing = self.same_start * self.hidden * counts * (20 + first)
        judging = 40 * len(self.spectrum)
        return float(np.sum(stepping + solving + decomposing + ties + reusing + judging))

    @property
    def numbers_kept(self) -> float:
        """How many numbers one chain holds at a time."""
        first = self.followed[0]
        reused = 4 * self.hidden * first * self.same_start
        return 16 * first**2 + reused + 12 * self.generations * len(self.spectrum)

    def random_starts(self, networks: int, rng: np.random.Generator) -> Starts:
        """The starts of so many chains."""
        if self.same_start:
            shape = networks, self.hidden, self.followed[0]
            entering, leaving = (rng.normal(0.0, scale, shape) for scale in self.scales)

            def reused(left: Floats, right: Floats) -> Floats:
                return np.asarray(np.linalg.qr((entering @ right + leaving @ left) / 2, "r"))

            return reused

        def fresh(left: Floats, right: Floats) -> Floats:
            # New Gaussian weights look alike on any modes, and Bartlett gave the law of their R.
            count = left.shape[-1]
            triangle, diagonal = np.triu(rng.normal(size=(networks, count, count))), range(count)
            squares = rng.chisquare(self.hidden - np.arange(count), (networks, count))
            triangle[:, diagonal, diagonal] = np.sqrt(squares)
            return np.asarray(triangle * np.sqrt(self._growing_variance))

        return fresh

    def final_strengths(self, starts: Starts, networks: int) -> Floats:
        """Each generation's last strengths, shape (generations, networks, modes)."""
        first = self.followed[0]
        variances = self.spectrum.input_variances[:first]
        original = np.diag(self.spectrum.asymptotes[:first])
        identity = np.broadcast_to(np.eye(first), (networks, first, first))
        # The modes of the lesson: Σyx = left · diag(values) · rightᵀ.
        left = right = identity
        values = np.broadcast_to(self.spectrum.singular_values[:first], (networks, first))
        finals = np.zeros((self.generations, networks, len(self.spectrum)))
        with progress("Forecasting other networks", self.generations) as advance:
            for generation, count in enumerate(self.followed):
                left, values, right = left[..., :count], values[:, :count], right[..., :count]
                core = self._learned(values, variances @ right**2, starts(left, right))
                rows = core @ right.swapaxes(1, 2)
                maps = left @ rows
                # The maps are measured as `Spectrum.strengths` measures one.
                finals[generation, :, :first] = np.diagonal(maps, axis1=1, axis2=2)
                for tie in self._ties:
                    finals[generation, :, tie] = np.linalg.svdvals(maps[:, tie, tie])
                if self.blend is not None:
                    left, rows = identity, self.blend(maps, original, generation)
                if generation + 1 < self.generations:
                    turn, values, across = np.linalg.svd(rows * variances, full_matrices=False)
                    left, right = left @ turn, across.swapaxes(1, 2)
                advance(1)
        return finals

    @property
    def _growing_variance(self) -> float:
        """Of each entry of C = (W1V + W2ᵀU)/2."""
        return sum(scale**2 for scale in self.scales) / 4

    @property
    def _ties(self) -> list[slice]:
        groups = self.spectrum.groups
        return [tie for tie in groups if tie.start + 1 < tie.stop <= self.followed[0]]

    def _learned(self, values: Floats, variances: Floats, triangles: Floats) -> Floats:
        """Each network's M at the last epoch."""
        starts = np.diagonal(triangles, axis1=1, axis2=2).ravel() ** 2
        state = np.array([starts, np.ones_like(starts), np.zeros_like(starts)])
        _, memory, learned = kernels.curves.forecast_steps(
            values.flatten(), variances.flatten(), state, self.schedule.rate, self.schedule.epochs
        ).reshape(3, *values.shape)
        inverse = np.linalg.inv(triangles)
        return forecast_core(inverse @ inverse.swapaxes(1, 2), memory, learned)
