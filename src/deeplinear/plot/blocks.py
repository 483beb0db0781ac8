"""The size of a network's weights between named blocks."""

from itertools import cycle, product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from deeplinear.core.chain import Chain
from deeplinear.core.run import Run
from deeplinear.measures.block_norms import block_norms as measured_norms
from deeplinear.plot.style import MOST_GENERATIONS, PAGE_WIDTH, axes, layers, plain, time_axis
from deeplinear.results.drawing import COLORS, styled

# The first three colours stand for the leading modes in the figures that this one sits beside.
_COLORS = (COLORS[6], COLORS[5], COLORS[4], COLORS[7], COLORS[3], COLORS[8], *COLORS[:3])


@styled
def block_norms(
    result: Run | Chain, *, theory: Run | Chain | None = None, ax: Axes | None = None
) -> Axes:
    """The norm of the map from each input block to each output block, through training.

    Args:
        result: A run, or a chain, of which the first 30 generations are drawn.
        theory: The same solved another way, as by `rerun`, to be dashed over it.
        ax: Where to draw; by default a new figure.

    Returns:
        The axes.
    """
    ax, entries = axes(ax, (PAGE_WIDTH, 2.8)), {}
    for drawn, look in layers(result, theory):
        for generation, run in enumerate(Chain.of(drawn)[:MOST_GENERATIONS]):
            norms = measured_norms(run, through_training=True)
            positions = np.array(run.epochs, dtype=float)
            if isinstance(drawn, Chain):
                positions = generation + positions / run.schedule.epochs
            pairs = product(norms["inputs"].values, norms["outputs"].values)
            lines = norms.to_numpy().reshape(len(positions), -1).T
            for (inputs, outputs), line, color in zip(pairs, lines, cycle(_COLORS), strict=False):
                ax.plot(positions, line, color=color, **look)
                label = f"{plain(inputs, 16)} → {plain(outputs, 16)}"
                entries[inputs, outputs] = Line2D([], [], color=color, label=label)
    time_axis(ax, result)
    ax.set_ylabel("Block norm")
    shown = list(entries.values())[: len(_COLORS)]
    ax.legend(handles=shown, loc="upper left", bbox_to_anchor=(1.0, 1.02), labelspacing=0.35)
    return ax
