"""The figure of Compositional MNIST."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from deeplinear.errors import one_of
from deeplinear.plot.style import PAGE_WIDTH, panels
from deeplinear.results.drawing import COLORS, styled

if TYPE_CHECKING:
    from deeplinear.nonlinear.mnist import MnistResult

_ARCHITECTURES = {"dense": COLORS[0], "split": COLORS[1]}
_IMAGES: dict[str, Any] = {"training": "-", "new handwriting": "--", "held-out numbers": ":"}
_LABELS = {"error": "Error (silence is 1)", "accuracy": "Accuracy", "power": "Output power"}


@styled
def mnist_scores(
    result: "MnistResult", *, score: str = "error", ax: Sequence[Axes] | None = None
) -> list[Axes]:
    """Each block's "error", "accuracy" or "power", through generation 0 and over generations.

    Args:
        result: From `nonlinear.compositional_mnist`.
        score: Which of the three to draw.
        ax: Four axes to draw in; by default a new figure.

    Returns:
        The four axes, row by row.
    """
    label = _LABELS[one_of("score", score, _LABELS)]
    drawn = panels(ax, 2, 2, (PAGE_WIDTH, 4.4), sharey="row")
    views = {
        "epoch": (result.scores[result.scores["generation"] == 0], "first generation"),
        "generation": (result.final_scores, "over generations"),
    }
    cells = [(block, across) for block in ("compositional", "holistic") for across in views]
    for panel, (block, across) in zip(drawn, cells, strict=True):
        table, title = views[across]
        curves = table[table["block"] == block].groupby(["architecture", "images"])
        for (architecture, images), rows in curves:
            color, style = _ARCHITECTURES[architecture], _IMAGES[images]
            panel.plot(rows[across], rows[score], color=color, linestyle=style, marker=".")
        panel.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        panel.set(xlabel=across.capitalize(), title=f"{block.capitalize()} outputs, {title}")
        if across == "epoch":
            panel.set_ylabel(label)
    entries = [
        *(Line2D([], [], color=_ARCHITECTURES[name], label=name) for name in result.chains),
        *(Line2D([], [], color="black", linestyle=s, label=name) for name, s in _IMAGES.items()),
    ]
    drawn[1].legend(handles=entries, loc="upper left", bbox_to_anchor=(1.0, 1.02))
    return drawn
