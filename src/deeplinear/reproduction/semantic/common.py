"""What the semantic studies share: one way to simulate, and small pieces of figures."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes

from deeplinear.core.dataset import Dataset
from deeplinear.core.run import Run
from deeplinear.learners.linear.network import Network
from deeplinear.plot.style import GREY, PAGE_WIDTH
from deeplinear.transmission.generations import learn

PI0, RATE = 1e-4, 0.01


def trained(
    data: Dataset, time: float, *, depth: int = 2, start: str = "aligned", method: str = "descent"
) -> Run:
    """A network that has learned until u = `time`, from the strength `PI0`."""
    network = Network(depth, pi0=PI0, start=start)
    return learn(data, network, epochs=round(time / RATE), rate=RATE, method=method, records=201)


def mosaic(
    layout: Any, height: float, width: float = PAGE_WIDTH, **options: Any
) -> dict[Any, Axes]:
    """The axes of a new figure, by the names in `layout`."""
    drawn: dict[Any, Axes] = plt.subplot_mosaic(
        layout, figsize=(width, height), layout="constrained", **options
    )[1]
    return drawn


def draw_graph(
    ax: Axes,
    edges: Iterable[Sequence[Any]],
    places: Mapping[str, tuple[float, float]],
    colors: Mapping[str, Any],
) -> None:
    """Nodes at their `places`: the items in their `colors`, and the latent ones hollow."""
    for one, other, *_ in edges:
        ax.plot(*zip(places[one], places[other], strict=True), color=GREY, linewidth=0.7)
    for node, (x, y) in places.items():
        fill, rim = colors.get(node, "white"), colors.get(node, GREY)
        ax.plot(x, y, "o", markerfacecolor=fill, markeredgecolor=rim, markersize=4.5, clip_on=False)
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set_visible(False)
    ax.margins(0.1)


def tree_places(edges: Sequence[Sequence[Any]], leaves: Sequence[str]) -> dict[str, Any]:
    """Leaves in a row, and each parent above the middle of its children."""
    places = {leaf: (float(number), 0.0) for number, leaf in enumerate(leaves)}
    for parent in dict.fromkeys(edge[0] for edge in reversed(edges)):
        across, up = zip(*(places[edge[1]] for edge in edges if edge[0] == parent), strict=True)
        places[parent] = sum(across) / len(across), max(up) + 1
    return places
