"""What figures share: their panels, their labels, the axis of time, and saving them."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from string import ascii_uppercase
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from deeplinear.core.run import Chain, Run
from deeplinear.errors import invalid
from deeplinear.measures.stages import first_generation
from deeplinear.results.drawing import image
from deeplinear.results.writing import write_bytes

GREY = "#9a9a9a"
#: A journal's full text width, in inches.
PAGE_WIDTH = 7.2


def axes(ax: Axes | None, size: tuple[float, float] = (4.8, 3.0)) -> Axes:
    """`ax`, or the axes of a new figure."""
    return panels(None if ax is None else [ax], 1, 1, size)[0]


def panels(
    ax: Sequence[Axes] | None, rows: int, columns: int, size: tuple[float, float], **options: Any
) -> list[Axes]:
    """The given axes, or those of a new figure, row by row. `options` go to `subplots`."""
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(rows, columns, figsize=size, layout="constrained", **options)[1]
    flat = list(np.ravel(np.array(ax, dtype=object)))
    if len(flat) != rows * columns:
        raise invalid("The number of axes in ax", str(rows * columns), len(flat))
    return flat


def lettered(drawn: Iterable[Axes]) -> list[Axes]:
    """Put a bold A, B, … before the panels' titles. Call it once they are set."""
    drawn = list(drawn)
    for letter, panel in zip(ascii_uppercase, drawn, strict=False):
        panel.set_title(rf"$\bf{{{letter}}}$  {panel.get_title('left')}", loc="left")
    return drawn


def plain(name: object, longest: int = 32) -> str:
    """A user's name as a label: never mathtext, never hidden from a legend, and not too long."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    text = text if len(text) <= longest else text[: longest - 1] + "…"
    return ("\u200b" if text.startswith("_") else "") + text.replace("$", r"\$")


def save(drawn: Figure | Axes | Sequence[Axes], path: str | os.PathLike[str]) -> Path:
    """Write a figure, given itself or its axes, as PNG, PDF or SVG; then close it.

    Args:
        drawn: A figure, or what any function of `deeplinear.plot` returns.
        path: The file. Its ending sets the format. In PDF and SVG, text stays text.

    Returns:
        The path.
    """
    return write_bytes(image(drawn, Path(path).suffix[1:].lower()), path)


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
