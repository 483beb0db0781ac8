"""Figures of a dataset: its spectrum, and labelled heat maps."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from deeplinear.core.dataset import Dataset
from deeplinear.plot.style import axes, plain
from deeplinear.results.drawing import styled

_MOST_LABELS = 40


@styled
def singular_values(data: Dataset, *, ax: Axes | None = None) -> Axes:
    """λ of each mode; of each group, if only the spectrum is known.

    Args:
        data: Any dataset.
        ax: Where to draw; by default a new figure.

    Returns:
        The axes.

    Examples:
        >>> import deeplinear as dl
        >>> dl.plot.singular_values(dl.datasets.toy()).get_xlabel()
        'Mode'
    """
    ax, spectrum = axes(ax), data.spectrum
    values, numbers = spectrum.singular_values, np.arange(1, len(spectrum) + 1)
    ax.plot(numbers, values, "o-", linewidth=0.7, markersize=3.5 if len(values) < 60 else 1.5)
    ax.set(xlabel="Mode", ylabel="Singular value λ", title=plain(data.name, 60))
    if spectrum.rank > len(spectrum):
        ax.set_xticks(numbers, [spectrum.label(slice(n - 1, n)) for n in numbers])
    else:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    if values.max() > 100 * values.min():
        ax.set_yscale("log")
    else:
        ax.set_ylim(bottom=0)
    return ax


@styled
def heat_map(
    table: Any,
    *,
    rows: Sequence[str] | None = None,
    columns: Sequence[str] | None = None,
    title: str = "",
    limit: float | None = None,
    colorbar: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """An array or DataFrame, from blue at −`limit` through white to red at `limit`.

    Args:
        table: The values.
        rows: The rows' labels; by default a DataFrame's index. At most 40 are written.
        columns: The columns' labels, likewise.
        title: The title.
        limit: The size of the strongest colours; by default that of the largest value.
        colorbar: Whether to draw the scale.
        ax: Where to draw; by default a new figure.

    Returns:
        The axes.
    """
    values = np.asarray(table, dtype=float)
    if hasattr(table, "columns"):
        rows = list(table.index) if rows is None else rows
        columns = list(table.columns) if columns is None else columns
    height, width = (1.6 + 0.13 * min(max(count, 8), _MOST_LABELS) for count in values.shape)
    ax = axes(ax, (width + 0.6, height))
    limit = limit or float(np.nanmax(np.abs(values))) or 1.0
    image = ax.imshow(values, cmap="RdBu_r", vmin=-limit, vmax=limit, aspect="auto")
    for axis, names in ((ax.yaxis, rows), (ax.xaxis, columns)):
        names = [] if names is None else names
        shown = range(0, len(names), -(-len(names) // _MOST_LABELS) or 1)
        axis.set_ticks(shown, [plain(names[index], 24) for index in shown])
    ax.tick_params(length=0)
    ax.tick_params("x", labelrotation=90)
    ax.spines[:].set(visible=True, linewidth=0.4)
    ax.set_title(title)
    if colorbar:
        ax.figure.colorbar(image, ax=ax, shrink=0.8)
    return ax
