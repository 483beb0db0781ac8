"""What figures through training share: the axis of time, and a prediction over a result."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from deeplinear.core.chain import Chain
from deeplinear.core.run import Run
from deeplinear.measures.stages import first_generation

#: How many generations fit side by side.
MOST_GENERATIONS = 30
_UNDER: dict[str, Any] = {"linewidth": 2.8, "alpha": 0.4}
OVER: dict[str, Any] = {"linewidth": 1.0, "linestyle": (0, (3.5, 1.5))}


def layers(
    result: Run | Chain, theory: Run | Chain | None
) -> list[tuple[Run | Chain, dict[str, Any]]]:
    """What to draw, from the bottom up, each with the look of its lines."""
    return [(result, {})] if theory is None else [(result, _UNDER), (theory, OVER)]


def time_axis(ax: Axes, result: Run | Chain) -> None:
    """Label the x axis in epochs for a run, or in generations for a chain. Draw first."""
    schedule = result.schedule
    if len(schedule.records) == 1:
        for line in ax.lines:
            line.set_marker("o")
    if isinstance(result, Run):
        ax.set(xlabel=f"Epoch (rate {schedule.rate:g})", xlim=(0, schedule.epochs))
        if not result.data.origin.has_modes:
            return
        first_stage = 1 / (schedule.rate * result.data.origin.spectrum.singular_values[0])
        if schedule.epochs > 100 * first_stage:
            ax.set_xscale("log")
            ax.set_xlim(max(first_stage, 1), schedule.epochs)
        return
    count = min(len(result), MOST_GENERATIONS)
    for boundary in range(1, count):
        ax.axvline(boundary, color="0.88", linewidth=0.6, zorder=0)
    numbers = np.arange(0, count, 1 if count <= 15 else 2)
    ax.set_xticks(numbers + 0.5, map(str, numbers + first_generation(result)))
    ax.tick_params("x", length=0)
    cut = f"; the first {count} of {len(result):,}" * (count < len(result))
    ax.set(xlabel=f"Generation ({schedule.epochs:,} epochs each{cut})", xlim=(0, count))
