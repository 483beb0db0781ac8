"""Strengths and loss through training and over generations."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from deeplinear.arrays import Floats
from deeplinear.core.chain import Chain
from deeplinear.core.run import Run
from deeplinear.measures.stages import end_strengths
from deeplinear.plot.style import COLORS, GREY, PAGE_WIDTH, axes, panels, plain, styled

# Beyond these counts more lines only darken the figure.
_MOST_TIED_LINES, _MOST_GREY_LINES, _MOST_GENERATIONS = 8, 30, 30
_UNDER: dict[str, Any] = {"linewidth": 2.8, "alpha": 0.4}
_OVER: dict[str, Any] = {"linewidth": 1.0, "linestyle": (0, (3.5, 1.5))}


@styled
def strengths(
    result: Run | Chain, *, theory: Run | Chain | None = None, ax: Axes | None = None
) -> Axes:
    """Each mode's strength through training, with a prediction dashed over it if one is given.

    Of a chain, the first 30 generations are drawn side by side.
    """
    ax = axes(ax, (PAGE_WIDTH, 2.8))
    for drawn, look in _layers(result, theory):
        positions, values = _unrolled(drawn, 0)
        for columns, color in _lines(result):
            thin: dict[str, Any] = {"linewidth": 0.5, "zorder": 1} if color == GREY else {}
            ax.plot(positions, values[:, columns], color=color, **(look | thin))
    _time_axis(ax, result)
    ax.set_ylabel("Mode strength π")
    _legend(ax, result, theory)
    return ax


@styled
def final_strengths(chain: Chain, *, theory: Chain | None = None, ax: Axes | None = None) -> Axes:
    """The share of each mode's first asymptote that each generation ends with."""
    ax, ends = axes(ax), end_strengths(chain.data)
    # The share means nothing for a mode that starts above its asymptote.
    ends = np.where(ends > (chain.settings.get("pi0") or 0), ends, np.nan)
    for drawn, look in _layers(chain, theory):
        marker = "o" if len(chain) <= _MOST_GENERATIONS and look is not _OVER else ""
        shares = np.array([run.final_strengths for run in _runs(drawn)]) / ends
        for columns, color in _lines(chain):
            thin: dict[str, Any] = (
                {"linewidth": 0.5, "zorder": 1, "marker": ""} if color == GREY else {}
            )
            ax.plot(shares[:, columns], color=color, **(look | {"marker": marker} | thin))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel="Generation", ylabel="Final strength / first asymptote")
    return ax


@styled
def loss(result: Run | Chain, *, theory: Run | Chain | None = None, ax: Axes | None = None) -> Axes:
    """The loss on what each learner was taught."""
    ax = axes(ax)
    for drawn, look in _layers(result, theory):
        ax.plot(*_unrolled(drawn, 1), color="black", **look)
    _time_axis(ax, result)
    ax.set_ylabel("Loss")
    ax.set_ylim(bottom=0)
    return ax


@styled
def overview(
    result: Run | Chain, *, theory: Run | Chain | None = None, ax: Sequence[Axes] | None = None
) -> list[Axes]:
    """Strengths above loss; for a chain, also what survives. `ax` takes two axes, or three."""
    count = 3 if isinstance(result, Chain) else 2
    heights = [1.5, 0.8, 1.1][:count]
    drawn = panels(ax, count, 1, (PAGE_WIDTH, 1.8 * sum(heights) + 0.3), height_ratios=heights)
    strengths(result, theory=theory, ax=drawn[0])
    loss(result, theory=theory, ax=drawn[1])
    if isinstance(result, Chain):
        final_strengths(result, theory=theory if isinstance(theory, Chain) else None, ax=drawn[2])
    drawn[0].set_title(f"{plain(result.data.name, 60)} ({result.method})")
    return drawn


def _runs(result: Run | Chain) -> Sequence[Run]:
    return result if isinstance(result, Chain) else [result]


def _layers(
    result: Run | Chain, theory: Run | Chain | None
) -> list[tuple[Run | Chain, dict[str, Any]]]:
    return [(result, {})] if theory is None else [(result, _UNDER), (theory, _OVER)]


def _lines(result: Run | Chain) -> Iterator[tuple[np.ndarray, str]]:
    """Which modes to draw in which colour. A tied group shares one."""
    spectrum = result.data.origin.spectrum
    for curve, color in zip(spectrum.curves, COLORS, strict=False):
        spread = np.linspace(curve.start, curve.stop - 1, _MOST_TIED_LINES)
        yield np.unique(spread.round().astype(int)), color
    if rest := spectrum.curves[len(COLORS) :][:_MOST_GREY_LINES]:
        yield np.array([curve.start for curve in rest]), GREY


def _unrolled(result: Run | Chain, part: int) -> tuple[Floats, Floats]:
    """A history along one axis, with a gap between generations."""
    if isinstance(result, Run):
        return np.array(result.epochs, dtype=float), result.history[part]
    within = np.array([*result.schedule.records, np.nan]) / result.schedule.epochs
    runs = result[:_MOST_GENERATIONS]
    values = [np.concatenate([run.history[part], run.history[part][:1] * np.nan]) for run in runs]
    return (np.arange(len(runs))[:, None] + within).ravel(), np.concatenate(values)


def _time_axis(ax: Axes, result: Run | Chain) -> None:
    schedule = result.schedule
    if len(schedule.records) == 1:
        for line in ax.lines:
            line.set_marker("o")
    if isinstance(result, Run):
        ax.set(xlabel=f"Epoch (rate {schedule.rate:g})", xlim=(0, schedule.epochs))
        first_stage = 1 / (schedule.rate * result.data.origin.spectrum.singular_values[0])
        if schedule.epochs > 100 * first_stage:
            ax.set_xscale("log")
            ax.set_xlim(max(first_stage, 1), schedule.epochs)
        return
    count = min(len(result), _MOST_GENERATIONS)
    for boundary in range(1, count):
        ax.axvline(boundary, color="0.88", linewidth=0.6, zorder=0)
    numbers = np.arange(0, count, 1 if count <= 15 else 2)
    ax.set_xticks(numbers + 0.5, map(str, numbers))
    ax.tick_params("x", length=0)
    ax.set(xlabel=f"Generation ({schedule.epochs:,} epochs each)", xlim=(0, count))


def _legend(ax: Axes, result: Run | Chain, theory: Run | Chain | None) -> None:
    spectrum = result.data.origin.spectrum
    entries = [
        Line2D([], [], color=color, label=f"mode {spectrum.label(curve)}")
        for curve, color in zip(spectrum.curves, COLORS, strict=False)
    ]
    if len(spectrum.curves) > len(COLORS):
        entries.append(Line2D([], [], color=GREY, linewidth=0.5, label="weaker"))
    if theory is not None:
        for drawn, look in _layers(result, theory):
            entries.append(Line2D([], [], color="black", label=drawn.method, **look))
    ax.legend(handles=entries, loc="upper left", bbox_to_anchor=(1.0, 1.02), labelspacing=0.35)
