"""The networks that the studies of both papers train, and measures that they share."""

from bisect import bisect_left
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from deeplinear.arrays import Floats
from deeplinear.chains.generations import iterate, learn
from deeplinear.core.chain import Chain
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import Run
from deeplinear.datasets import compositional
from deeplinear.learners.linear.network import Network

#: The paper's ρ.
TOLERANCE = 0.005
RATE = 0.008
#: The modes of the example's first two groups.
KEPT = 3
#: Fig 2's networks. The deep one's mean starting strength is 1e-6.
DEEP = Network(2, 50, 2e-4, method="descent")
SHALLOW = Network(1, init_scale=2e-4, method="descent")


def small_example() -> Dataset:
    """The data of Figs 1, 3 and 4, with one copy of the holistic inputs."""
    return compositional(nx=3, ny=2, kx=1, ky=1, r=2)


def aligned(depth: int = 2, pi0: float = 1e-6, hidden: int | None = None) -> Network:
    """A network to be trained from the aligned start, which the theorems assume."""
    return Network(depth, hidden, pi0=pi0, start="aligned", method="descent")


def fig2_chain(data: Dataset, network: Network, **settings: Any) -> Chain:
    """Ten generations of 1250 epochs, or of 200 if the network is shallow."""
    epochs = 200 if network.depth == 1 else 1250
    settings = {"generations": 10, "epochs": epochs, "rate": RATE, **settings}
    return iterate(data, network, **settings)


def by_group(data: Dataset, strengths: Floats) -> Floats:
    """The mean of each tied group along the last axis."""
    return np.stack([strengths[..., group].mean(axis=-1) for group in data.spectrum.groups], -1)


def miss(data: Dataset, strengths: Floats, keep: int) -> Floats:
    """The largest distance of a mode from its goal: the first `keep` learned, and the rest 0."""
    goal = np.where(np.arange(len(data.spectrum)) < keep, data.spectrum.asymptotes, 0.0)
    return np.asarray(np.abs(strengths - goal).max(axis=-1))


SEMANTIC_RATE = 0.01
#: How many networks a claim is tested on. Figures show the first.
SEEDS = 5
_HIDDEN, _SCALE = 16, 1e-3
#: The deep network's mean starting strength.
PI0 = _HIDDEN * _SCALE**2 / 2


def trained(
    data: Dataset, time: float, depth: int = 2, scale: float = _SCALE, **settings: Any
) -> Run:
    """A network that has learned until u = `time`. The `settings` are those of `learn`."""
    network = Network(depth, _HIDDEN if depth > 1 else None, scale, method="descent")
    epochs = round(time / SEMANTIC_RATE)
    return learn(data, network, epochs=epochs, rate=SEMANTIC_RATE, records=201, **settings)


def gap(one: ArrayLike, other: ArrayLike) -> float:
    """The largest difference between two arrays."""
    return float(np.abs(np.subtract(one, other)).max())


def run_gap(one: Run | Chain, other: Run | Chain) -> float:
    """Likewise, between the strengths of two runs or chains."""
    return gap(one.strengths, other.strengths)


def relative_gap(measured: ArrayLike, expected: ArrayLike) -> float:
    """Likewise, as a share of what is expected."""
    return gap(np.divide(measured, expected), 1)


def crossing(run: Run, mode: int, level: float) -> float:
    """The time at which a mode passes `level`, between the two epochs on either side."""
    epochs = range(run.schedule.epochs + 1)
    after = bisect_left(epochs, level, key=lambda epoch: run.measured(epoch)[0][mode])
    if after not in epochs[1:]:
        return np.nan
    low, high = (run.measured(epoch)[0][mode] for epoch in (after - 1, after))
    return float(run.schedule.rate * (after - (high - level) / (high - low)))
