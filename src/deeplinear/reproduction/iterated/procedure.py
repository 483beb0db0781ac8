"""Fig 1: the procedure of iterated learning, and the decomposition that the theory rests on."""

from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from deeplinear.chains.generations import iterate
from deeplinear.core.chain import Chain
from deeplinear.plot.style import GREY, lettered
from deeplinear.reproduction.claims import Claim, Findings
from deeplinear.reproduction.drawing import draw_factors, stacked
from deeplinear.reproduction.iterated.example import (
    DEEP,
    RATE,
    TOLERANCE,
    by_group,
    small_example,
)
from deeplinear.results.drawing import COLORS

_LAYERS = (4, 3, 4)
_ARROW: dict[str, Any] = {"arrowstyle": "-|>", "color": "black", "linewidth": 0.8}


def procedure_and_modes() -> Findings:
    """Fig 1: each learner is taught its parent's outputs, and all learn along the same modes."""
    data = small_example()
    cross, modes = data.targets.T @ data.inputs / len(data.inputs), data.spectrum
    outputs, values, inputs = modes.output_vectors, modes.singular_values, modes.input_vectors
    found = np.linalg.svdvals(cross)[: len(values)].astype(float)
    chain = iterate(data, DEEP, generations=3, epochs=1850, rate=RATE, records=1)
    last = chain[-1].predict(np.eye(len(inputs))).T
    kept = (outputs * modes.asymptotes)[:, :3] @ inputs[:, :3].T
    on_first_groups = last @ inputs[:, :3] @ inputs[:, :3].T
    claims = [
        Claim.close(
            "λ1, λ2, λ3 by formula and SVD", by_group(data, values), by_group(data, found), 1e-12
        ),
        Claim.close(
            "The formulas' modes rebuild Σyx: largest gap",
            0,
            np.abs(outputs * values @ inputs.T - cross).max(),
            1e-12,
        ),
        Claim.close(
            "The third learner has the first one's modes 1–3: largest gap in the map",
            0,
            np.abs(on_first_groups - kept).max(),
            TOLERANCE,
        ),
    ]

    def draw() -> list[Axes]:
        top, bottom = stacked([1.6, 2.1])
        diagram = top.subplots()
        _draw_procedure(diagram, chain)
        titles = (r"$\Sigma^{yx}$  =", "$U$", r"×  diag($\lambda$)", r"×  $V^\top$")
        factors = draw_factors(bottom, data, values, titles, limit=2)
        return lettered([diagram, factors[0]])

    return Findings(claims, draw)


def _draw_procedure(ax: Axes, chain: Chain) -> None:
    """Tables and networks in turn. The tables are the chain's own."""
    tables = [chain.data.targets, *(run.outputs() for run in chain)]
    for number, table in enumerate(tables):
        left = 4.0 * number
        extent = (left, left + 1.2, -0.75, 0.75)
        ax.imshow(table.T.round(6), cmap="RdBu_r", vmin=-2, vmax=2, extent=extent)
        ax.plot(left + 1.2 * np.array([0, 1, 1, 0, 0]), 0.75 * np.array([-1, -1, 1, 1, -1]),
                color="black", linewidth=0.4)  # fmt: skip
        name = rf"Outputs $\hat Y_{number - 1}$" if number else "Language $Y$"
        ax.text(left + 0.6, 0.9, name, ha="center")
    for number in range(len(chain)):
        middle = 4.0 * number + 2.6
        _draw_network(ax, middle)
        ax.text(middle, 0.9, f"Generation {number}", ha="center")
        ax.annotate("inputs $X$", (middle, -0.7), (middle, -1.25), ha="center", arrowprops=_ARROW)
        for start, word in ((middle - 1.35, "teach"), (middle + 0.6, "stop\nearly")):
            ax.annotate("", (start + 0.75, 0), (start, 0), arrowprops=_ARROW)
            ax.text(start + 0.35, 0.12, word, ha="center", fontsize=7)
    ax.set(xlim=(-0.2, 4.0 * len(chain) + 1.4), ylim=(-1.35, 1.2))
    ax.set_title("Each network starts afresh, and learns its parent's outputs")
    ax.set_axis_off()


def _draw_network(ax: Axes, middle: float) -> None:
    rows = [
        [(middle + 0.3 * (unit - (count - 1) / 2), 0.55 * (layer - 1)) for unit in range(count)]
        for layer, count in enumerate(_LAYERS)
    ]
    for below, above in pairwise(rows):
        for pair in ((one, other) for one in below for other in above):
            ax.plot(*np.transpose(pair), color=GREY, linewidth=0.4)
    ax.plot(*np.concatenate(rows).T, "o", color=COLORS[0], markersize=5)
