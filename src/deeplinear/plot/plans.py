"""Figures of a plan."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from deeplinear.plot.style import axes, plain
from deeplinear.results.drawing import COLORS, styled

if TYPE_CHECKING:
    from deeplinear.planning.result import Plan

_FEWEST_GENERATIONS, _MOST_GENERATIONS = 10, 200
_GENERATIONS_WITHOUT_PLAN = 30


@styled
def plan_window(plan: "Plan", *, ax: Axes | None = None) -> Axes:
    """The closed form's window of training time against the length of the chain, and the plan.

    Where the closed form does not hold, the plan's own simulated window is drawn alone.

    Args:
        plan: From `deeplinear.plan`.
        ax: Where to draw; by default a new figure.

    Returns:
        The axes.
    """
    count = max(2 * (plan.generations or _GENERATIONS_WITHOUT_PLAN // 2), _FEWEST_GENERATIONS)
    lengths = np.unique(np.linspace(1, count, _MOST_GENERATIONS).round().astype(int))
    table = plan.windows(lengths.tolist())
    ax = axes(ax, (5.6, 3.0))
    if len(table):
        low, high = table["time_min"], table["time_max"].replace(np.inf, np.nan)
        ax.plot(lengths, high, color=COLORS[1], label="longest that removes the others")
        ax.plot(lengths, low, color=COLORS[0], label="shortest that keeps the strongest")
        shade: dict[str, Any] = {"color": COLORS[2], "alpha": 0.2, "linewidth": 0}
        shade["label"] = "window (theory)"
        if (low < high).any():
            ax.fill_between(lengths, low, high, where=low < high, interpolate=True, **shade)
    if plan.generations and plan.epochs and plan.rate:
        ax.plot(plan.generations, plan.epochs * plan.rate, "o", color="black", label="plan")
        if plan.seeds_confirmed:
            ends = np.array([plan.time_min, plan.time_max], dtype=float)
            ax.plot([plan.generations] * 2, ends, "_-", color="black", label="window (simulated)")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="Generations", ylabel="Training time u = rate × epochs", xlim=(0.5, count + 0.5))
    outcome = f"Keeping {plan.keep:,}" if plan.feasible else f"No plan keeps {plan.keep:,}"
    name = plain(plan.data.name, 44)
    ax.set_title(f"{outcome} of the {plan.unit}s of {name}, at depth {plan.learner.depth}")
    if ax.lines:
        ax.legend(loc="upper left", bbox_to_anchor=(1.0, 1.02))
    return ax
