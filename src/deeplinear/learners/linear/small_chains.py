"""Chains on the leading dimensions alone, for searches that need hundreds of learners.

A learner has a hidden unit for each dimension that it can reach in time, and only the part of its
start that grows. That is not exact: tests/measures/test_staircase.py bounds the effect.
"""

import itertools
from collections.abc import Iterator
from functools import partial

import numpy as np

from deeplinear import theory
from deeplinear.arrays import Floats, product
from deeplinear.core.dataset import Dataset
from deeplinear.core.dimensions import dimensions_of, learning_curves
from deeplinear.kernels.large_descent import downhill
from deeplinear.learners.defaults import stable_until
from deeplinear.learners.linear import cost
from deeplinear.learners.linear.conditions import rate_limit
from deeplinear.learners.linear.network import Network
from deeplinear.learners.linear.steppers import Advance, StiffFlow, descend

# A dimension's estimated time is rough, so those due somewhat later are trained too.
_LATER = 1.6
# A short training still takes so many steps, so that they follow the flow.
_FEWEST_STEPS = 200


class SmallChains:
    """Maps are held in the eigenbasis of Σx, and along the data's own output vectors."""

    def __init__(self, data: Dataset, network: Network) -> None:
        assert network.pi0 is not None
        self.pi0, self._depth, self._width = network.pi0, network.depth, min(network.widths)
        self._data, self._own, self._random = data, dimensions_of(data), network.start == "random"
        self._variances, self._stable_until, self._stable = data.eigenbasis.variances, 0.0, 0.0
        self._best = (self._own.whitened_vectors * self._own.sizes).T / self._own.roots
        self._probes = self._own.probes

    @classmethod
    def of(cls, data: Dataset, network: Network) -> "SmallChains | None":
        """None unless the network is deep, and starts small: at random at depth 2, or aligned."""
        if network.depth == 1 or network.imbalance or network.initial_weights is not None:
            return None
        network = network.prepare(data, "descent")[0]
        large = (network.pi0 or 0) > 0.01 * data.spectrum.asymptotes[0]
        if large or (network.depth > 2 and network.start == "random"):
            return None
        return cls(data, network)

    def first_learner(self, top: float) -> tuple[Floats, Floats]:
        """Some moments up to `top`, and a first learner's shares at each."""
        moments = top * np.linspace(0, 1, 101) ** 2
        maps = self._train(self._best[: 2 * self._due(top)], moments, self._rate(top), None)
        return moments, np.array([self._shares(learned) for learned in maps])

    def shares(
        self,
        time: float,
        mix: float = 0.0,
        accumulate: bool = False,
        *,
        rate: float | None = None,
        rng: np.random.Generator | None = None,
    ) -> Iterator[Floats]:
        """Each generation's shares in turn, for as long as they are asked for.

        Without `rng` every dimension starts at π0, as it nearly does in a wide layer.
        """
        lesson = passed = original = self._best[: 2 * self._due(time)]
        for generation in itertools.count():
            learned = self._train(lesson, np.array([0, time]), rate or self._rate(time), rng)[-1]
            yield self._shares(learned)
            passed = passed + (learned - passed) / (generation + 2 if accumulate else 1)
            lesson = mix * original + (1 - mix) * passed

    def operations(self, time: float) -> float:
        """About how much arithmetic an heir takes. It has half of the first learner's units."""
        return min(self._costs(time / self._rate(time), (self._due(time) + 1) // 2))

    def _due(self, time: float) -> int:
        curves = learning_curves(self._data)
        halves = theory.half_time(
            curves.singular_values, curves.input_variances, self.pi0, self._depth
        )
        return int(np.count_nonzero(halves <= _LATER * time)) + 2

    def _rate(self, time: float) -> float:
        if time > self._stable_until:
            data, depth = self._data, self._depth
            self._stable = max(rate_limit(data, depth), stable_until(data, depth, time))
            self._stable_until = time
        return min(0.5 * self._stable, time / _FEWEST_STEPS)

    def _costs(self, steps: float, units: int) -> tuple[float, float]:
        """Of training one learner by steps, and by the stiff solver."""
        step = 12 * units**2 * len(self._variances)
        flow = cost.stiff_evaluations(steps) * (cost.AROUND_AN_EVALUATION + step)
        return steps * (cost.AROUND_A_STEP + step), flow

    def _train(
        self, lesson: Floats, moments: Floats, rate: float, rng: np.random.Generator | None
    ) -> list[Floats]:
        """The maps at these moments of a fresh learner of the map `lesson`."""
        time, depth, cross = moments[-1], self._depth, lesson * self._variances
        outputs, speeds, inputs = np.linalg.svd(cross, full_matrices=False)
        spreads = inputs**2 @ self._variances
        halves = theory.half_time(np.maximum(speeds, 1e-200), spreads, self.pi0, depth)
        due = (halves <= _LATER * time) & (speeds > 100 * self.pi0 * spreads)
        units = min(int(due.sum()) + 1, len(speeds), self._width)
        start = np.eye(units)
        if rng is not None and self._random:
            # Only the inner products of the modes' hidden vectors matter.
            start = np.linalg.qr(rng.standard_normal((self._width, units)), "r") / self._width**0.5
        start = start * self.pi0 ** (1 / depth)
        # The outputs never leave the span of the lesson, of which the weakest part is left out.
        basis = outputs[:, : 2 * units]
        layers = [
            start @ inputs[:units],
            *[start] * (depth - 2),
            np.eye(basis.shape[1], units) @ start.T,
        ]
        cross, (by_steps, by_flow) = basis.T @ cross, self._costs(time / rate, units)
        task = {"cross": cross, "variances": self._variances}
        advance: Advance = partial(descend, **task, rate=rate)
        if by_flow < by_steps:
            advance = StiffFlow(partial(downhill, **task), layers, rate)
        maps = [basis @ product(layers)]
        for first, last in itertools.pairwise(np.rint(moments / rate).astype(int).tolist()):
            layers = advance(layers, range(first, last))
            maps.append(basis @ product(layers))
        return maps

    def _shares(self, learned: Floats) -> Floats:
        strengths, count = np.zeros(len(self._own.sizes)), len(learned)
        strengths[:count] = np.einsum("ki,ik->k", learned, self._probes[:, :count])
        return self._own.shares(strengths)
