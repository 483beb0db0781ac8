"""Generated datasets. Each one in `GENERATORS` also serves as DATA on the command line."""

from collections.abc import Callable

from deeplinear.core.dataset import Dataset
from deeplinear.datasets.family import compositional
from deeplinear.datasets.forms import (
    chain,
    clusters,
    cross_cutting,
    graph,
    grid,
    ordering,
    ring,
    tree,
)
from deeplinear.datasets.making import from_spectrum, planted
from deeplinear.datasets.trees import diffusion, hierarchy, toy

GENERATORS: dict[str, Callable[..., Dataset]] = {
    "compositional": compositional,
    "spectrum": from_spectrum,
    "toy": toy,
    "diffusion": diffusion,
    "hierarchy": hierarchy,
    "planted": planted,
    "clusters": clusters,
    "tree": tree,
    "ring": ring,
    "chain": chain,
    "grid": grid,
    "ordering": ordering,
    "cross_cutting": cross_cutting,
    "graph": graph,
}

__all__ = [
    "GENERATORS",
    "chain",
    "clusters",
    "compositional",
    "cross_cutting",
    "diffusion",
    "from_spectrum",
    "graph",
    "grid",
    "hierarchy",
    "ordering",
    "planted",
    "ring",
    "toy",
    "tree",
]
