"""The forecast of many chains at once, each from random starting weights of its own.

Everything is held on the original modes, and only those that can rise are followed, so the cost
does not grow with the items, the features or the width. Arrays have the networks along axis 0.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from deeplinear import kernels, theory
from deeplinear.arrays import Floats
from deeplinear.core.progress import progress
from deeplinear.core.schedule import Schedule
from deeplinear.core.spectrum import Spectrum
from deeplinear.learners.linear.forecast import forecast_core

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
        ties = sum(150 * size**2 + size**3 for size in map(_size, self._ties))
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
                finals[generation, :, :first] = self._strengths(maps)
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
        return [tie for tie in groups if _size(tie) > 1 and tie.stop <= self.followed[0]]

    def _learned(self, values: Floats, variances: Floats, triangles: Floats) -> Floats:
        """Each network's M at the last epoch."""
        starts = np.diagonal(triangles, axis1=1, axis2=2).ravel() ** 2
        state = np.array([starts, np.ones_like(starts), np.zeros_like(starts)])
        _, memory, learned = kernels.curves.forecast_steps(
            values.flatten(), variances.flatten(), state, self.schedule.rate, self.schedule.epochs
        ).reshape(3, *values.shape)
        inverse = np.linalg.inv(triangles)
        return forecast_core(inverse @ inverse.swapaxes(1, 2), memory, learned)

    def _strengths(self, maps: Floats) -> Floats:
        """As `Spectrum.strengths` measures one map."""
        strengths: Floats = np.diagonal(maps, axis1=1, axis2=2).copy()
        for tie in self._ties:
            strengths[:, tie] = np.linalg.svd(maps[:, tie, tie], compute_uv=False)
        return strengths


def _size(modes: slice) -> int:
    return int(modes.stop - modes.start)
