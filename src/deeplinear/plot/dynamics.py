"""Strengths and loss through training and over generations."""

import textwrap
from collections.abc import Iterable, Sequence
from itertools import cycle, islice, product
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from deeplinear.arrays import Floats, Ints
from deeplinear.core.dimensions import end_strengths
from deeplinear.core.run import Chain, Run
from deeplinear.errors import invalid, positive_number
from deeplinear.learners.defaults import default_tolerance
from deeplinear.measures.block_norms import block_names
from deeplinear.measures.block_norms import block_norms as measured_norms
from deeplinear.measures.stages import by_curve, crossing_times, first_generation
from deeplinear.measures.survival import FateRanges
from deeplinear.plot.style import BESIDE, GREY, OVER, PAGE_WIDTH, axes, panels, plain
from deeplinear.results.drawing import COLORS, styled

if TYPE_CHECKING:
    import xarray as xr

    from deeplinear.planning.result import Plan

#: Keywords for Matplotlib.
_Look = dict[str, Any]
# Beyond these counts more lines only darken the figure.
_MOST_TIED_LINES, _MOST_GREY_LINES, _MOST_GENERATIONS = 8, 30, 30
_UNDER: _Look = {"linewidth": 2.8, "alpha": 0.4}
_BAND: _Look = {"alpha": 0.22, "linewidth": 0}
_MARK: _Look = {"ls": "", "ms": 4, "mew": 0.8, "mfc": "white", "zorder": 4}
_LEGEND: _Look = BESIDE | {"labelspacing": 0.35}
_MARKERS = {"escaping time": "^", "hitting time": "o"}


@styled
def strengths(
    result: Run | Chain,
    *,
    theory: Run | Chain | None = None,
    bands: "xr.DataArray | None" = None,
    times: bool = False,
    tolerance: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Each mode's strength through training, with a prediction dashed over it if one is given.

    Of a chain, the first 30 generations are drawn side by side. Beyond the coloured modes, 30
    weaker ones are drawn in grey. The legend and the axis say what is left out.

    Args:
        result: A run or a chain.
        theory: The same solved another way, as by `rerun`.
        bands: The range across seeds to shade, from `bands(result)`.
        times: Mark when each mode reaches ρ (its escaping time) and comes within ρ of the
            asymptote that its generation was taught (its hitting time). The marks are those of
            `theory` if that is given, and are interpolated between recorded epochs.
        tolerance: ρ. By default 1% of the weakest of the first five asymptotes.
        ax: Where to draw.

    Returns:
        The axes.
    """
    edges, spectrum = _edges(result, bands), result.data.origin.spectrum
    ax = axes(ax, (PAGE_WIDTH, 2.8))
    entries: list[Line2D | Patch] = []
    for curve, color in zip(spectrum.curves, COLORS, strict=False):
        cut = f" ({_MOST_TIED_LINES} drawn)" * (curve.stop - curve.start > _MOST_TIED_LINES)
        entries.append(Line2D([], [], color=color, label=f"mode {spectrum.label(curve)}{cut}"))
    if (weaker := len(spectrum.curves) - len(COLORS)) > 0:
        cut = f"\n({_MOST_GREY_LINES} of {weaker:,})" * (weaker > _MOST_GREY_LINES)
        entries.append(Line2D([], [], color=GREY, linewidth=0.5, label=f"weaker{cut}"))
    for drawn, look in _layers(result, theory):
        histories = (run.history[0] for run in Chain.of(drawn))
        _draw_modes(ax, spectrum.curves, *_unrolled(drawn, histories), look)
        if theory is not None:
            entries.append(Line2D([], [], color="black", label=drawn.method, **look))
    if bands is not None:
        (across, low), (_, high) = (_unrolled(result, edge) for edge in edges)
        _shade(ax, spectrum.curves, across, low, high)
        label = f"{bands.attrs['coverage']:.0%} of {bands.attrs['seeds']} seeds"
        entries.append(Patch(color="black", label=label, **_BAND))
    if times:
        _mark_times(ax, result if theory is None else theory, tolerance)
        for label, marker in _MARKERS.items():
            entries.append(Line2D([], [], color="black", label=label, marker=marker, **_MARK))
    _time_axis(ax, result)
    ax.set_ylabel("Mode strength π")
    ax.legend(handles=entries, **_LEGEND)
    return ax


@styled
def final_strengths(
    chain: Chain,
    *,
    theory: Chain | None = None,
    bands: "xr.DataArray | None" = None,
    ranges: FateRanges | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The share of each mode's first asymptote that each generation ends with.

    Args:
        chain: Any chain.
        theory: The same solved another way, as by `rerun`, to be dashed over it.
        bands: The range across seeds to shade, from `bands`.
        ranges: The result of `fate_ranges`. A legend gives the fates that lie between kept and
            never learned, and the strengths are shaded unless `bands` are.
        ax: Where to draw; by default a new figure.

    Returns:
        The axes.
    """
    edges, curves = _edges(chain, bands), chain.data.origin.spectrum.curves
    ax, ends = axes(ax), end_strengths(chain.data)
    numbers = np.arange(len(chain)) + first_generation(chain)
    # The share means nothing for a mode that starts above its asymptote.
    ends = np.where(ends > (chain.settings.get("pi0") or 0), ends, np.nan)
    if edges:
        _shade(ax, curves, numbers, *(edge[:, -1] / ends for edge in edges))
    if ranges is not None:
        _draw_ranges(ax, numbers, ranges, by_curve(chain.data, ends), shaded=not edges)
    for drawn, look in _layers(chain, theory):
        marker = "o" if len(chain) <= _MOST_GENERATIONS and look is not OVER else ""
        shares = Chain.of(drawn).final_strengths / ends
        _draw_modes(ax, curves, numbers, shares, look | {"marker": marker})
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel="Generation", ylabel="Final strength / first asymptote")
    return ax


@styled
def loss(result: Run | Chain, *, theory: Run | Chain | None = None, ax: Axes | None = None) -> Axes:
    """The loss on what each learner was taught.

    Args:
        result: A run or a chain.
        theory: The same solved another way, as by `rerun`, to be dashed over it.
        ax: Where to draw; by default a new figure.

    Returns:
        The axes.
    """
    ax = axes(ax)
    for drawn, look in _layers(result, theory):
        histories = (run.history[1] for run in Chain.of(drawn))
        ax.plot(*_unrolled(drawn, histories), color="black", **look)
    _time_axis(ax, result)
    ax.set_ylabel("Loss")
    ax.set_ylim(bottom=0)
    return ax


@styled
def overview(
    result: Run | Chain,
    *,
    theory: Run | Chain | None = None,
    bands: "xr.DataArray | None" = None,
    ranges: FateRanges | None = None,
    ax: Sequence[Axes] | None = None,
) -> list[Axes]:
    """Strengths above loss; for a chain, also what survives.

    Args:
        result: A run or a chain.
        theory: The same solved another way, as by `rerun`, to be dashed over it.
        bands: The range across seeds to shade, from `bands`.
        ranges: A chain's `fate_ranges`, for the panel of what survives.
        ax: Two axes to draw in, or three for a chain; by default a new figure.

    Returns:
        The axes, from the top down.

    Examples:
        >>> import deeplinear as dl
        >>> chain = dl.iterate(dl.datasets.toy(), generations=3)
        >>> len(dl.plot.overview(chain))
        3
    """
    if not result.data.origin.has_modes:
        return [loss(result, ax=None if ax is None else ax[0])]
    if ranges is not None and not isinstance(result, Chain):
        raise invalid("ranges", "None for one learner, whose modes have no fates", "FateRanges")
    count = 3 if isinstance(result, Chain) else 2
    heights = [1.5, 0.8, 1.1][:count]
    drawn = panels(ax, count, 1, (PAGE_WIDTH, 1.8 * sum(heights) + 0.3), height_ratios=heights)
    strengths(result, theory=theory, bands=bands, ax=drawn[0])
    loss(result, theory=theory, ax=drawn[1])
    if isinstance(result, Chain):
        over = theory if isinstance(theory, Chain) else None
        final_strengths(result, theory=over, bands=bands, ranges=ranges, ax=drawn[2])
    dashed = "" if theory is None else f"; dashed: {theory.method}"
    seed = "" if result.method == "theory" else f", seed {result.settings.get('seed', 0)}"
    other = "; these modes are not its dimensions" * (not result.data.origin.spectrum.aligned)
    drawn[0].set_title(f"{plain(result.data.name, 40)} ({result.method}{seed}{dashed}){other}")
    return drawn


def _draw_ranges(ax: Axes, numbers: Ints, ranges: FateRanges, ends: Floats, shaded: bool) -> None:
    if ranges.low.shape != (len(numbers), len(ends)):
        raise invalid("ranges", "deeplinear.fate_ranges of the chain drawn", ranges.low.shape)
    lows, highs, entries = (ranges.low / ends).T, (ranges.high / ends).T, []
    for row, low, high, color in zip(ranges.table.itertuples(), lows, highs, COLORS, strict=False):
        if shaded:
            ax.fill_between(numbers, low, high, color=color, **_BAND)
        if row.range not in ("kept", "never learned"):
            label = textwrap.fill(f"{row.mode}: {row.range}", 24)
            entries.append(Patch(color=color, label=label, alpha=0.5, linewidth=0))
    title = f"Modes in {ranges.how_many}{' (shaded)' * shaded}".replace(" net", "\nnet")
    ax.legend(handles=entries, title=title, alignment="left", handlelength=1.0, **_LEGEND)


def _layers(result: Run | Chain, theory: Run | Chain | None) -> list[tuple[Run | Chain, _Look]]:
    """What to draw, from the bottom up, each with the look of its lines."""
    return [(result, {})] if theory is None else [(result, _UNDER), (theory, OVER)]


def _time_axis(ax: Axes, result: Run | Chain) -> None:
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
    count = min(len(result), _MOST_GENERATIONS)
    for boundary in range(1, count):
        ax.axvline(boundary, color="0.88", linewidth=0.6, zorder=0)
    numbers = np.arange(0, count, 1 if count <= 15 else 2)
    ax.set_xticks(numbers + 0.5, map(str, numbers + first_generation(result)))
    ax.tick_params("x", length=0)
    cut = f"; the first {count} of {len(result):,}" * (count < len(result))
    ax.set(xlabel=f"Generation ({schedule.epochs:,} epochs each{cut})", xlim=(0, count))


def _shade(ax: Axes, curves: list[slice], across: np.ndarray, low: Floats, high: Floats) -> None:
    for curve, color in zip(curves, COLORS, strict=False):
        lowest, highest = low[:, curve].min(axis=1), high[:, curve].max(axis=1)
        ax.fill_between(across, lowest, highest, color=color, **_BAND)


def _edges(result: Run | Chain, bands: "xr.DataArray | None") -> list[Floats]:
    """The lower and upper edge of any bands, by generation, epoch and mode."""
    if bands is None:
        return []
    if np.shape(bands)[1:] != result.strengths.shape:
        raise invalid("bands", "deeplinear.bands of the result that is drawn", np.shape(bands))
    return [np.array(bands[end], ndmin=3) for end in (0, -1)]


def _mark_times(ax: Axes, result: Run | Chain, tolerance: float | None) -> None:
    data, schedule = result.data.origin, result.schedule
    if tolerance is None:
        tolerance = default_tolerance(data.spectrum, 5)
    tolerance = positive_number("tolerance", tolerance)
    for generation, run in enumerate(Chain.of(result)[:_MOST_GENERATIONS]):
        modes = None if run.data.keeps_modes else data.spectrum
        taught = by_curve(data, end_strengths(run.data, modes))
        curves = by_curve(data, run.history[0])
        levels = np.full(len(taught), tolerance), taught - tolerance
        for level, marker in zip(levels, _MARKERS.values(), strict=True):
            epochs = crossing_times(np.array(run.epochs, dtype=float), curves, level)
            # A mode that is already gone has nothing to reach.
            epochs[taught < 2 * tolerance] = np.nan
            places = generation + epochs / schedule.epochs if isinstance(result, Chain) else epochs
            for place, height, color in zip(places, level, COLORS, strict=False):
                ax.plot(place, height, marker=marker, color=color, **_MARK)


def _draw_modes(
    ax: Axes, curves: list[slice], across: np.ndarray, values: Floats, look: _Look
) -> None:
    """The leading modes in colour, which a tied group shares, and the weaker ones in grey."""
    for curve, color in zip(curves, COLORS, strict=False):
        spread = np.linspace(curve.start, curve.stop - 1, _MOST_TIED_LINES)
        ax.plot(across, values[:, np.unique(spread.round().astype(int))], color=color, **look)
    if rest := curves[len(COLORS) :][:_MOST_GREY_LINES]:
        thin: _Look = look | {"linewidth": 0.5, "zorder": 1, "marker": ""}
        ax.plot(across, values[:, [curve.start for curve in rest]], color=GREY, **thin)


def _unrolled(result: Run | Chain, histories: Iterable[Floats]) -> tuple[Floats, Floats]:
    """The first generations' histories along one axis, with a gap between generations."""
    drawn = np.array(list(islice(histories, _MOST_GENERATIONS)))
    if isinstance(result, Run):
        return np.array(result.epochs, dtype=float), drawn[0]
    within = np.array([*result.schedule.records, np.nan]) / result.schedule.epochs
    with_gaps = np.concatenate([drawn, drawn[:, :1] * np.nan], axis=1)
    return (np.arange(len(drawn))[:, None] + within).ravel(), np.concatenate(with_gaps)


# The first three colours stand for the leading modes in the figures that this one sits beside.
_COLORS = (COLORS[6], COLORS[5], COLORS[4], COLORS[7], COLORS[3], COLORS[8], *COLORS[:3])


@styled
def block_norms(
    result: Run | Chain, *, theory: Run | Chain | None = None, ax: Axes | None = None
) -> Axes:
    """The norm of the map from each input block to each output block, through training.

    Args:
        result: A run, or a chain, of which the first 30 generations are drawn.
        theory: The same solved another way, as by `rerun`, to be dashed over it.
        ax: Where to draw; by default a new figure.

    Returns:
        The axes.
    """
    ax, pairs = axes(ax, (PAGE_WIDTH, 2.8)), product(*block_names(Chain.of(result).data))
    for drawn, look in _layers(result, theory):
        histories = (measured_norms(run, through_training=True).values for run in Chain.of(drawn))
        across, norms = _unrolled(drawn, histories)
        for line, color in zip(norms.reshape(len(across), -1).T, cycle(_COLORS)):
            ax.plot(across, line, color=color, **look)
    _time_axis(ax, result)
    ax.set_ylabel("Block norm")
    entries = [
        Line2D([], [], color=color, label=f"{plain(inputs, 16)} → {plain(outputs, 16)}")
        for (inputs, outputs), color in zip(pairs, _COLORS, strict=False)
    ]
    ax.legend(handles=entries, **_LEGEND)
    return ax


_FEWEST_GENERATIONS, _GENERATIONS_WITHOUT_PLAN, _MOST_LENGTHS = 10, 30, 200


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
    lengths = np.unique(np.linspace(1, count, _MOST_LENGTHS).round().astype(int))
    table = plan.windows(lengths.tolist())
    ax = axes(ax, (5.6, 3.0))
    if len(table):
        low, high = table["time_min"], table["time_max"].replace(np.inf, np.nan)
        ax.plot(lengths, high, color=COLORS[1], label="longest that removes the others")
        ax.plot(lengths, low, color=COLORS[0], label="shortest that keeps the strongest")
        shade: _Look = _BAND | {"color": COLORS[2], "label": "window (theory)"}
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
        ax.legend(**BESIDE)
    return ax
