"""What survives: the staircase, the dimensions' shares, and each item's error."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from deeplinear.core.run import Chain, Run
from deeplinear.measures.dimensions import SURVIVES, share_history
from deeplinear.measures.item_fates import can_follow_items, error_history
from deeplinear.measures.stages import first_generation
from deeplinear.measures.staircase import Steps
from deeplinear.plot.style import (
    BESIDE,
    GREY,
    OVER,
    PAGE_WIDTH,
    axes,
    lettered,
    name_points,
    panels,
    plain,
    plain_log,
)
from deeplinear.results.drawing import COLORS, styled
from deeplinear.results.wording import counted, rough

if TYPE_CHECKING:
    from deeplinear.observing.observation import Observation

_MOST_GREY_LINES, _MOST_GENERATIONS, _NAMED_ITEMS, _MOST_TICKS = 30, 4, 12, 24
# A dimension that never reaches this share would only thicken the axis.
_VISIBLE, _SYMBOLS = 0.02, "os^Dvp<>h"


@styled
def staircase(steps: Steps, *, time: float | None = None, ax: Axes | None = None) -> Axes:
    """The dimensions as steps over training time: when one learner has each, and when it lasts.

    Args:
        steps: The `steps` of `deeplinear.staircase`, or that result itself.
        time: A training time to mark.
        ax: Where to draw; by default a new figure.

    Returns:
        The axes.
    """
    steps = getattr(steps, "steps", steps)
    rows, end = steps.leading(time)
    ax = axes(ax, (PAGE_WIDTH, 1.2 + 0.2 * len(rows)))
    places = np.arange(len(rows))
    learned, survives = (rows[name].fillna(end).clip(upper=end) for name in ("learned", "survives"))
    lost = f"one learner has it, but {counted(steps.generations, 'generation')} lose it"
    ax.barh(places, survives - learned, 1, learned, color=COLORS[4], label=lost)
    ax.barh(places, end - survives, 1, survives, color=COLORS[0], label="it survives")
    ax.hlines(places + 0.5, 0, end, color="white", linewidth=0.8)
    if time is not None and time <= end:
        ax.axvline(time, color="black", linewidth=0.9, linestyle="--", label="this chain")
    ax.set_yticks(places, [plain(f"{row.dimension}  {row.name}", 52) for row in rows.itertuples()])
    for label, signal in zip(ax.get_yticklabels(), rows["above_noise"], strict=True):
        label.set_color("0.45" if signal is False else "black")
    noise = "; grey names are within the noise" * any(one is False for one in rows["above_noise"])
    ax.set(xlim=(0, end), ylim=(-0.5, len(rows) - 0.5))
    ax.set_xlabel(f"Each learner's training time (rate × epochs){noise}")
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, borderaxespad=0.1)
    return ax


@styled
def dimensions(
    result: Run | Chain, *, theory: Run | Chain | None = None, ax: Axes | None = None
) -> Axes:
    """The share of each dimension: by generation for a chain, and by epoch for a run.

    Args:
        result: Any run or chain.
        theory: The same solved another way, as by `rerun`, to be dashed over it.
        ax: Where to draw; by default a new figure.

    Returns:
        The axes.
    """
    (axis, across, values), ax = share_history(result), axes(ax)
    visible = np.flatnonzero(values.max(axis=0) >= _VISIBLE)
    colored, entries = visible[visible < len(COLORS)], []
    predicted = None if theory is None else share_history(theory)[2]
    for column in colored:
        # Lines that coincide still show their own symbols.
        look: dict[str, Any] = {"marker": _SYMBOLS[column] * (len(across) <= 30), "mfc": "none"}
        look |= {"color": COLORS[column], "label": str(column + 1), "ms": 3 + column / 3}
        entries += ax.plot(across, values[:, column], markeredgewidth=0.7, **look)
        if predicted is not None:
            ax.plot(across, predicted[:, column], color=COLORS[column], zorder=2.1, **OVER)
    if len(rest := visible[len(colored) :]):
        ax.plot(across, values[:, rest[:_MOST_GREY_LINES]], color=GREY, linewidth=0.5, zorder=1)
        cut = f"\n({_MOST_GREY_LINES} of {len(rest):,})" * (len(rest) > _MOST_GREY_LINES)
        entries.append(Line2D([], [], color=GREY, linewidth=0.5, label=f"smaller{cut}"))
    ax.axhline(SURVIVES, color="black", linewidth=0.5, linestyle=":")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel=axis.capitalize(), ylabel="Share of the dimension")
    ax.set_title(f"Training time {rough(result.schedule.time)}")
    if entries:
        ax.legend(handles=entries, title="Dimension", **BESIDE)
    return ax


@styled
def item_errors(result: Run | Chain, *, ax: Axes | None = None) -> Axes:
    """Each item's error against its frequency, in up to four generations.

    The items with the largest last errors are named. Where all items are equally frequent, they
    are set out in the order of their last errors instead.

    Args:
        result: Any run or chain on data with rows.
        ax: Where to draw; by default a new figure.

    Returns:
        The axes.
    """
    values, ax = error_history(result), axes(ax)
    weights, names = result.data.origin.weights, np.array(result.data.origin.item_names, object)
    by_frequency = np.ptp(weights[weights > 0]) > 0
    across = weights if by_frequency else np.argsort(np.argsort(values[-1])) + 1.0
    shown = np.unique(np.rint(np.geomspace(1, len(values), _MOST_GENERATIONS)).astype(int) - 1)
    # A logarithmic axis has no place for an item that is never met.
    met = across > 0
    ax.vlines(across[met], *values[[0, -1]][:, met], color=GREY, linewidth=0.3, zorder=1)
    colors = mpl.colormaps["viridis_r"](np.linspace(1, 0.15, len(shown))[::-1])
    size = 12 if len(across) < 100 else 5
    for generation, color in zip(shown, colors, strict=True):
        label = str(generation + first_generation(result))
        ax.scatter(across[met], values[generation, met], size, color=color, lw=0, label=label)
    if by_frequency:
        ax.set_xscale("log")
    label = "Frequency (share of the data)" if by_frequency else "Items, by their last error"
    unmet = f"; {np.sum(~met):,} at 0 not drawn" * (not met.all())
    ax.set(xlabel=label + unmet, ylabel="Squared error", title="Each item's error")
    ax.set_ylim(0, 1.12 * values.max() or 1)
    if by_frequency or len(names) > _MOST_TICKS:
        worst = np.argsort(-values[-1] * met, kind="stable")[:_NAMED_ITEMS]
        worst = worst[met[worst] & (values[-1, worst] > 0)]
        name_points(ax, np.c_[across, values[-1]][worst], names[worst])
    else:
        ax.set_xticks(across, [plain(name, 14) for name in names], rotation=90)
    ax.legend(title="Generation", handletextpad=0, **BESIDE)
    return ax


@styled
def what_survives(chain: Chain, *, ax: Sequence[Axes] | None = None) -> list[Axes]:
    """`dimensions` beside `item_errors`; the first alone if the items are unknown or too many.

    Args:
        chain: Any chain.
        ax: The axes to draw in; by default a new figure.

    Returns:
        The axes.
    """
    if not can_follow_items(chain.data):
        return [dimensions(chain, ax=None if ax is None else ax[0])]
    left, right = panels(ax, 1, 2, (PAGE_WIDTH, 2.9))
    return lettered([dimensions(chain, ax=left), item_errors(chain, ax=right)])


@styled
def observation(found: "Observation", *, ax: Sequence[Axes] | None = None) -> list[Axes]:
    """A logged learner's shares with the better law dashed, beside half-time against size.

    Args:
        found: The result of `observe`.
        ax: Two axes to draw in; by default a new figure.

    Returns:
        The axes.
    """
    course, (left, right) = found.course, panels(ax, 1, 2, (PAGE_WIDTH, 2.9), width_ratios=[3, 2])
    numbers = [tie.start + 1 for tie in course.ties]
    for column, color in zip(np.flatnonzero(course.measurable), COLORS, strict=False):
        left.plot(course.steps, course.shares[:, column], color=color, label=str(numbers[column]))
    if found.better is not None:
        curves = course.fitted[found.better]
        left.plot(course.steps, curves, color="black", linewidth=0.5, linestyle="--")
    left.axhline(SURVIVES, color="black", linewidth=0.5, linestyle=":")
    title = f"Dashed: the {found.better} law" if found.better else "Shares"
    left.set(xlabel="Step", ylabel="Share of the dimension", title=title)
    if left.get_legend_handles_labels()[0]:
        left.legend(title="Dimension", **BESIDE)
    timed = np.isfinite(course.half_times) & (course.half_times > 0)
    right.plot(course.sizes[timed], course.half_times[timed], "o", color=GREY)
    sizes, times = course.sizes[timed & course.lawful], course.half_times[timed & course.lawful]
    right.plot(sizes, times, "o", color="black")
    title = "Half-times"
    if len(sizes) > 1:
        line = sizes**-found.exponent
        right.plot(sizes, line * np.exp(np.log(times / line).mean()), color="black", linewidth=0.7)
        # Times that are all the same would otherwise have their rounding errors magnified.
        right.update_datalim([(sizes[0], times.min() / 1.3), (sizes[0], times.max() * 1.3)])
        right.set(xscale="log", yscale="log")
        for axis in (right.xaxis, right.yaxis):
            plain_log(axis, (1, 2, 5))
        title = f"Exponent {found.exponent:z.2f}"
    right.set(xlabel="Size of the dimension", ylabel="Half learned at step", title=title)
    return lettered([left, right])
