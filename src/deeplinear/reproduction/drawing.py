"""Pieces of figures that several studies share."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure

from deeplinear.arrays import Floats
from deeplinear.core.dataset import Dataset
from deeplinear.plot.style import GREY, PAGE_WIDTH
from deeplinear.plot.tables import heat_map


def stacked(heights: Sequence[float]) -> list[SubFigure]:
    """The rows of a new figure, each with a layout of its own. Heights are in inches."""
    figure = plt.figure(figsize=(PAGE_WIDTH, sum(heights)), layout="constrained")
    return list(figure.subfigures(len(heights), 1, squeeze=False, height_ratios=heights)[:, 0])


def draw_factors(
    row: SubFigure,
    data: Dataset,
    values: Floats,
    titles: Sequence[str],
    limit: float,
    product: Floats | None = None,
) -> list[Axes]:
    """A `product`, by default Σyx, beside U, diag(`values`) and Vᵀ, all on one colour scale."""
    modes, inputs, outputs = data.spectrum, data.input_names, data.output_names
    numbers = [str(number + 1) for number in range(len(values))]
    maps = (
        (data.cross_covariance if product is None else product, outputs, inputs),
        (modes.output_vectors, outputs, numbers),
        (np.diag(values), numbers, numbers),
        (modes.input_vectors.T, numbers, inputs),
    )
    drawn = list(row.subplots(1, 4, width_ratios=[len(columns) for *_, columns in maps]))
    for ax, title, (table, rows, columns) in zip(drawn, titles, maps, strict=True):
        heat_map(table, rows=rows, columns=columns, title=title, limit=limit, colorbar=False, ax=ax)
        ax.set(aspect="equal", anchor="N")
        ax.tick_params(labelsize=6.5)
        if columns is numbers:
            ax.tick_params("x", labelrotation=0)
            ax.set_xlabel("Mode")
    row.colorbar(drawn[-1].images[0], ax=drawn, shrink=0.8, anchor=(0, 1))
    for ax in drawn:
        ax.set_anchor("N")
    return drawn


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
