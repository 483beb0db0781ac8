"""What figures share: their panels, their labels, the axis of time, and saving them."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from string import ascii_uppercase
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from deeplinear.arrays import Floats
from deeplinear.errors import invalid
from deeplinear.results.drawing import image
from deeplinear.results.writing import write_bytes

GREY = "#9a9a9a"
#: A journal's full text width, in inches.
PAGE_WIDTH = 7.2
#: The look of a prediction that is drawn over a result.
OVER: dict[str, Any] = {"linewidth": 1.0, "linestyle": (0, (3.5, 1.5))}
#: Where a legend stands so that it covers nothing.
BESIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1.0, 1.02)}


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


def grid(
    ax: Sequence[Axes] | None, count: int, columns: int, size: tuple[float, float], **options: Any
) -> list[Axes]:
    """As `panels`, for a `count` that need not fill the last row."""
    shape = (-(-count // columns), columns) if ax is None else (1, count)
    drawn = panels(ax, *shape, size, **options)
    for spare in drawn[count:]:
        spare.remove()
    return drawn[:count]


def plain_log(axis: Axis, subs: tuple[int, ...], **options: Any) -> None:
    """Label a log axis in plain numbers. Matplotlib's labels of minor ticks would run together."""
    axis.set_major_locator(LogLocator(subs=subs, **options))
    axis.set(major_formatter="{x:g}", minor_formatter=NullFormatter())


def name_points(ax: Axes, points: Floats, names: Iterable[str], **look: Any) -> None:
    """Name them in turn, but for any whose name would run into an earlier one."""
    ax.autoscale_view()
    places, named = (ax.transData - ax.transAxes).transform(points), list[Floats]()
    for name, point, place in zip(names, points, places, strict=True):
        if not any(np.all(abs(place - other) < (0.3, 0.06)) for other in named):
            offset, side = ((-3, 2), "right") if place[0] > 0.7 else ((3, 2), "left")
            text = ax.annotate(plain(name, 16), point, offset, textcoords="offset points", ha=side)
            text.set(fontsize=6.5, **look)
            named.append(place)
