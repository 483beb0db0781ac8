"""The network of the semantic studies: small random weights, as the paper states."""

from deeplinear.chains.generations import learn
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import Run
from deeplinear.learners.linear.network import Network

RATE = 0.01
#: How many networks a claim is tested on. Figures show the first.
SEEDS = 5
_HIDDEN, _SCALE = 16, 1e-3
#: The deep network's mean starting strength.
PI0 = _HIDDEN * _SCALE**2 / 2


def trained(
    data: Dataset, time: float, *, depth: int = 2, seed: int = 0, method: str = "descent"
) -> Run:
    """A network that has learned until u = `time`."""
    network = Network(depth, _HIDDEN if depth > 1 else None, _SCALE, method=method)
    return learn(data, network, epochs=round(time / RATE), rate=RATE, records=201, seed=seed)
