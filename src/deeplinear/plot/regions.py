"""The figure of both bottlenecks."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, Normalize

from deeplinear.plot.style import GREY, PAGE_WIDTH, lettered, panels
from deeplinear.results.drawing import COLORS, styled

if TYPE_CHECKING:
    from deeplinear.language.regions import BottleneckMap

_REGION_COLORS = {
    "collapsed": GREY,
    "holistic": COLORS[4],
    "compositional": COLORS[0],
    "untrained": "black",
}
_MOST_TICKS = 8


@styled
def bottleneck_map(result: "BottleneckMap", *, ax: Sequence[Axes] | None = None) -> list[Axes]:
    """Structure, expressivity and the regions, over training time × meanings taught.

    Hatching marks where every chain ended with one word, so that structure is undefined.

    Args:
        result: From `language.bottlenecks`.
        ax: Three axes to draw in; by default a new figure.

    Returns:
        The three axes.
    """
    drawn = panels(ax, 1, 3, (PAGE_WIDTH, 2.8), sharey=True)
    table = result.table()
    regions = dict(_REGION_COLORS)
    if "untrained" not in set(table["region"]):
        del regions["untrained"]
    table["region"] = table["region"].map({name: n for n, name in enumerate(regions)})
    styles = {
        "structure": ("Structure", colormaps["viridis"], (0, 1)),
        "expressivity": ("Expressivity", colormaps["magma"], (0, 1)),
        "region": ("Region", ListedColormap(list(regions.values())), (-0.5, len(regions) - 0.5)),
    }
    for panel, (name, (title, colors, ends)) in zip(drawn, styles.items(), strict=True):
        grid = table.pivot(index="taught", columns="time", values=name)
        panel.patch.set(hatch="////", edgecolor=GREY, linewidth=0)
        image = panel.imshow(grid, colors, Normalize(*ends), origin="lower", aspect="auto")
        for axis, values in ((panel.xaxis, grid.columns), (panel.yaxis, grid.index)):
            shown = np.arange(0, len(values), -(-len(values) // _MOST_TICKS))
            axis.set_ticks(shown, [f"{float(f'{values[place]:.3g}'):g}" for place in shown])
        panel.set(title=title, xlabel="Training time u")
        panel.spines[:].set(visible=True, linewidth=0.4)
        bar = panel.figure.colorbar(image, ax=panel, location="bottom", aspect=25, pad=0.03)
    # Four names do not fit side by side, so every other one drops a line.
    labels = ["\n" * (len(regions) > 3 and n % 2) + name for n, name in enumerate(regions)]
    bar.set_ticks(range(len(regions)), labels=labels)
    bar.ax.tick_params(length=0)
    drawn[0].set_ylabel("Meanings taught")
    return lettered(drawn) if ax is None else drawn
