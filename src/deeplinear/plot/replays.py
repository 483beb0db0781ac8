"""Figures of a replay."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from deeplinear.language.tables import measure
from deeplinear.plot.languages import language_measures
from deeplinear.plot.style import COLORS, GREY, axes, plain, styled

if TYPE_CHECKING:
    from deeplinear.language.replay.result import Replay


@styled
def replay_errors(result: "Replay", *, ax: Axes | None = None) -> Axes:
    """Each predictor's gain over the nearest taught meaning: chains, and their 95% interval."""
    table, errors = result.table(), result.by_chain
    ax = axes(ax, (4.8, 1.0 + 0.27 * len(table)))
    ax.axvline(0, color=GREY, linewidth=0.7)
    for place, row in enumerate(table.itertuples()):
        color = COLORS[1] if row.predictor.startswith("model") else "black"
        gains = errors["nearest"] - errors[row.predictor]
        ax.plot(gains, np.full(len(gains), place + 0.25), "|", color=color, alpha=0.45)
        ax.plot([row.gain_low, row.gain_high], [place, place], color=color)
        ax.plot(row.gain, place, "o", color=color)
    names = [f"{plain(row.predictor)} ({row.error:.3f})" for row in table.itertuples()]
    ax.set_yticks(range(len(table)), names)
    ax.set(ylim=(len(table) - 0.4, -0.6), xlabel="Edit distance gained over “nearest”")
    ax.set_title("Predicting untaught words (mean error)")
    return ax


@styled
def replay_chains(
    result: "Replay",
    measures: Sequence[str] = ("structure", "distinct", "transmission_error"),
    *,
    ax: Sequence[Axes] | None = None,
) -> list[Axes]:
    """Model chains beside the human chains that have the same starting languages."""
    permutations = 1000 if "mantel_z" in measures else 0
    experiments = {"People": result.people, "Models": result.models}
    tables = {name: measure(one, permutations) for name, one in experiments.items()}
    return language_measures(tables, measures, ax=ax)
