"""Figures of lexicons' measures: of experiments, of grids of bottlenecks, and of replays."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle, product
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.ticker import MaxNLocator

from deeplinear.arrays import Floats
from deeplinear.errors import InputError, invalid, positive_number, unknown_name, whole_number
from deeplinear.language.catalogue import WordMeasure, word_measures
from deeplinear.lexicon.experiments import Label, chain_name, natural_order
from deeplinear.plot.style import BESIDE, GREY, PAGE_WIDTH, axes, grid, lettered, panels, plain
from deeplinear.results.drawing import COLORS, styled

if TYPE_CHECKING:
    from deeplinear.language.comparison import Comparison
    from deeplinear.language.fitting.fitter import SpeakerFit
    from deeplinear.language.regions import BottleneckMap
    from deeplinear.language.replay.result import ChainsCompared, Replay


_MOST_LINES, _MOST_LABELS, _MOST_BANDS, _MOST_APART = 24, 30, 3, 8
_MOST_TICKS, _MOST_MODES = 8, 12
# Conditions must differ in print without colour too.
_MARKERS = "os^Dv<>PX"


@styled
def language_measures(
    tables: pd.DataFrame | Mapping[str, pd.DataFrame],
    measures: str | Sequence[str] | None = None,
    *,
    ax: Sequence[Axes] | None = None,
) -> list[Axes]:
    """A lettered panel for each measure: thin lines for chains and a thick one for their mean.

    Each condition (the reader's `by`) has a mean of its own. Without generations, each lexicon is
    a point.

    Args:
        tables: A table from `language.measure`, or several by name, to compare them.
        measures: Which to draw; by default all that are defined somewhere.
        ax: One for each measure.

    Returns:
        The panels.
    """
    named = {"": tables} if isinstance(tables, pd.DataFrame) else dict(tables)
    if not all("chain_columns" in getattr(table, "attrs", ()) for table in named.values()):
        raise InputError("This figure needs the table that language.measure returns.")
    known = {
        one.name: one
        for one in sorted(word_measures(), key=lambda one: not one.headline)
        if all(one.name in table for table in named.values())
    }
    if measures is None:
        defined = [name for name in known if any(t[name].notna().any() for t in named.values())]
        measures = [name for name in defined if known[name].averaged] or list(known)
    chosen = _chosen(measures, known)
    drawn = _grid(ax, len(chosen))
    groups = [group for label, table in named.items() for group in _by_condition(label, table)]
    # A condition has one colour in all the tables, which then differ in their dashes.
    colors = dict(zip(dict.fromkeys(own or of for of, own, _ in groups), cycle(COLORS)))
    dashes = dict(zip(named, cycle(["-", "--", ":", "-."])))
    for panel, one in zip(drawn, chosen, strict=True):
        for of, own, table in groups:
            color, label = colors[own or of], plain(", ".join(filter(None, (str(of), own))))
            if table.attrs["generation_column"] is None:
                _points(panel, table, one.name, color, label)
            else:
                _lines(panel, table, one.name, color, label, dashes[of] if own else "-")
        _finish(panel, one)
    if len(groups) > 1:
        _legend(drawn, own_figure=ax is None)
    return lettered(drawn) if ax is None and len(drawn) > 1 else drawn


@styled
def conditions(
    result: "Comparison",
    measures: str | Sequence[str] | None = None,
    *,
    order: Sequence[Label] | Mapping[Label, str] | None = None,
    apart: bool | None = None,
    width: float | None = None,
    ax: Sequence[Axes] | None = None,
) -> list[Axes]:
    """Each condition's mean and its 95% interval, with a lettered panel for each measure.

    Args:
        result: From `language.compare`.
        measures: Which to draw; by default those of `result.shown`.
        order: The conditions to draw, in order; as a dictionary, with the name to give each.
        apart: Give each condition a column of panels, with its single chains. By default that is
            done where more than three bands would share a panel.
        width: The figure's width in millimetres; by default up to a journal's full 183.
        ax: One for each measure, or if `apart`, for each measure and condition.

    Returns:
        The panels.
    """
    chosen = _chosen(measures or result.shown, {one.name: one for one in result.measures})
    known = {str(one.label): one for one in result.conditions}
    names = {
        str(key): str(order[key] if order and isinstance(order, Mapping) else key)
        for key in order or known
    }
    if stray := [label for label in names if label not in known]:
        raise unknown_name("condition", stray[0], known)
    steps = sorted(set(result.means["generation"]), key=natural_order)
    inches = None if width is None else positive_number("width", width) / 25.4
    if inches is not None and not 1.5 <= inches <= 40:
        raise invalid("width", "from 40 to 1,000 millimetres", width)
    if apart is None:
        apart = ax is None and _MOST_BANDS < len(names) <= _MOST_APART
    if apart := apart and len(steps) > 1:
        size = (inches or PAGE_WIDTH, 1.35 * len(chosen) + 0.5)
        drawn = panels(ax, len(chosen), len(names), size, sharex=True, sharey="row")
    else:
        drawn = _grid(ax, len(chosen), 2.3, inches)
    for (row, one), (number, label) in product(enumerate(chosen), enumerate(names)):
        panel = drawn[row * len(names) + number if apart else row]
        means = result.means[result.means["measure"] == one.name]
        means = means[means["condition"].map(str) == label].set_index("generation").reindex(steps)
        color, marker = COLORS[number % len(COLORS)], _MARKERS[number % len(_MARKERS)]
        if len(steps) == 1:
            panel.vlines(number, means["low"], means["high"], color=color)
            panel.plot(number, means["mean"], color=color, marker=marker)
            _name_ticks(panel, list(names.values()))
            panel.set_xlim(-0.6, len(names) - 0.4)
        else:
            places = _generation_axis(panel, steps)
            panel.fill_between(places, means["low"], means["high"], color=color, alpha=0.16, lw=0)
            (line,) = panel.plot(places, means["mean"], color=color, marker=marker, zorder=3)
            line.set(markevery=-(-len(steps) // _MOST_LABELS), label=plain(names[label]))
        _finish(panel, one)
        if apart:
            chains = pd.DataFrame(known[label].values[one.name].T, known[label].generations)
            chains = chains.reindex(steps).iloc[:, :_MOST_LINES]
            panel.plot(places, chains, color=color, lw=0.4, alpha=0.45)
            panel.set_title(plain(names[label], 20) * (row == 0))
            panel.set_ylabel(textwrap.fill(plain(one.label, 40), 18))
            panel.label_outer()
            panel.xaxis.label.set_visible(number == len(names) // 2)
    if apart:
        return drawn
    if len(names) > 1 and len(steps) > 1:
        _legend(drawn, own_figure=ax is None)
    return lettered(drawn) if len(drawn) > 1 else drawn


def _chosen(measures: str | Sequence[str], known: Mapping[str, WordMeasure]) -> list[WordMeasure]:
    names = list(map(str.strip, measures.split(","))) if isinstance(measures, str) else measures
    whole_number("The number of measures", len(names))
    for name in names:
        if name not in known:
            raise unknown_name("measure", name, known)
    return [known[name] for name in names]


def _by_condition(label: str, table: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """The table's conditions, if they are few enough to have a colour each."""
    columns = table.attrs.get("by_columns")
    parts = table.groupby(columns, sort=False) if columns else ()
    if table.attrs["generation_column"] is None or not 0 < len(parts) <= len(COLORS):
        yield label, "", table
        return
    for values, part in parts:
        part.attrs = table.attrs | {"by_columns": []}
        yield label, chain_name(values), part


def _finish(panel: Axes, measure: WordMeasure) -> None:
    panel.set_title(plain(measure.label))
    if measure.from_zero:
        panel.update_datalim([(0, 0)], updatex=False)
        panel.autoscale_view()
    if measure.name == "mantel_z":
        # Above this line a one-sided test is significant at 5%.
        panel.axhline(1.645, color=GREY, linewidth=0.7, linestyle=":")


def _legend(drawn: Sequence[Axes], *, own_figure: bool) -> None:
    if not own_figure:
        drawn[0].legend()
        return
    handles, labels = drawn[0].get_legend_handles_labels()
    # About fourteen letters fit in an inch, and each entry's line takes the room of seven.
    room = 14 * drawn[0].figure.bbox.width / drawn[0].figure.dpi // (max(map(len, labels)) + 7)
    columns = max(1, min(len(labels), int(room)))
    drawn[0].figure.legend(handles, labels, loc="outside upper center", ncols=columns)


def _grid(
    ax: Sequence[Axes] | None, count: int, height: float = 1.75, width: float | None = None
) -> list[Axes]:
    columns = {1: 1, 2: 2, 4: 2, 7: 4, 8: 4, 10: 4}.get(count, 3)
    if width is not None:
        columns, height = max(1, min(columns, int(width / 1.7))), min(height, 1.75)
    rows = -(-count // columns)
    size = (width or min(PAGE_WIDTH, 1.5 * height * columns + 0.6), height * rows + 0.6)
    return grid(ax, count, columns, size)


def _lines(ax: Axes, table: pd.DataFrame, name: str, color: str, label: str, dashes: str) -> None:
    column, keys = table.attrs["generation_column"], table.attrs["chain_columns"]
    order = sorted(table[column].unique().tolist(), key=natural_order)
    places = _generation_axis(ax, order)
    chains = [part for _, part in table.groupby(keys, sort=False)] if keys else [table]
    values = pd.concat([one.set_index(column)[name].reindex(order) for one in chains], axis=1)
    if table.attrs.get("by_columns"):
        # A mean would pool conditions, which are too many to have one each.
        ax.plot(places, values, color=color, linewidth=0.5, alpha=0.5)
        ax.plot([], [], color=color, label=label)
        return
    if len(chains) > 1:
        ax.plot(places, values.iloc[:, :_MOST_LINES], color=color, linewidth=0.5, alpha=0.3)
    marker = "o" * (len(order) <= _MOST_LABELS and dashes == "-")
    ax.plot(places, values.mean(axis=1), dashes + marker, color=color, label=label, zorder=3)


def _generation_axis(ax: Axes, order: Sequence[Label]) -> Floats:
    """Label the axis, and give each generation's place on it."""
    numbered = not any(isinstance(generation, str) for generation in order)
    places = np.array(order if numbered else range(len(order)), dtype=float)
    ax.set_xlabel("Generation")
    # Panels with an undefined first generation keep the same axis as the others.
    ax.update_datalim([(places[0], 0), (places[-1], 0)], updatey=False)
    if numbered:
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    else:
        _name_ticks(ax, order)
    return places


def _points(ax: Axes, table: pd.DataFrame, name: str, color: str, label: str) -> None:
    keys = table.attrs["chain_columns"]
    ax.plot(range(len(table)), table[name], "o", color=color, label=label, clip_on=False)
    _name_ticks(ax, [chain_name(tuple(row)) for row in table[keys].to_numpy().tolist()])
    ax.set(xlabel=",\n".join(plain(key, 20) for key in keys), xlim=(-0.6, len(table) - 0.4))


def _name_ticks(ax: Axes, names: Sequence[object]) -> None:
    shown = range(0, len(names), -(-len(names) // (_MOST_LABELS // 2)))
    labels = [plain(names[place], 14) for place in shown]
    ax.set_xticks(shown, labels, rotation=90 if sum(map(len, labels)) > 16 else 0)


_REGION_COLORS = {"collapsed": GREY, "holistic": COLORS[4], "compositional": COLORS[0]}


@styled
def bottleneck_map(result: "BottleneckMap", *, ax: Sequence[Axes] | None = None) -> list[Axes]:
    """Structure, expressivity and the regions, over training time × meanings taught.

    Hatching marks where every chain ended with one word, so that structure is undefined.

    Args:
        result: From `language.bottlenecks`.
        ax: Three axes to draw in; by default a new figure.

    Returns:
        The three axes.
    """
    drawn = panels(ax, 1, 3, (PAGE_WIDTH, 2.8), sharey=True)
    table = result.table()
    regions = dict(_REGION_COLORS)
    if "untrained" in set(table["region"]):
        regions["untrained"] = "black"
    table["region"] = table["region"].map({name: n for n, name in enumerate(regions)})
    styles = {
        "structure": ("Structure", colormaps["viridis"], (0, 1)),
        "expressivity": ("Expressivity", colormaps["magma"], (0, 1)),
        "region": ("Region", ListedColormap(list(regions.values())), (-0.5, len(regions) - 0.5)),
    }
    for panel, (name, (title, colors, ends)) in zip(drawn, styles.items(), strict=True):
        cells = table.pivot(index="taught", columns="time", values=name)
        panel.patch.set(hatch="////", edgecolor=GREY, linewidth=0)
        image = panel.imshow(cells, colors, Normalize(*ends), origin="lower", aspect="auto")
        for axis, values in ((panel.xaxis, cells.columns), (panel.yaxis, cells.index)):
            shown = np.arange(0, len(values), -(-len(values) // _MOST_TICKS))
            axis.set_ticks(shown, [f"{float(f'{values[place]:.3g}'):g}" for place in shown])
        panel.set(title=title, xlabel="Training time (rate × epochs)")
        panel.spines[:].set(visible=True, linewidth=0.4)
        bar = panel.figure.colorbar(image, ax=panel, location="bottom", aspect=25, pad=0.03)
    # Four names do not fit side by side, so every other one drops a line.
    labels = ["\n" * (len(regions) > 3 and n % 2) + name for n, name in enumerate(regions)]
    bar.set_ticks(range(len(regions)), labels=labels)
    bar.ax.tick_params(length=0)
    drawn[0].set_ylabel("Meanings taught")
    return lettered(drawn) if ax is None else drawn


@styled
def replay_errors(result: "Replay", *, ax: Axes | None = None) -> Axes:
    """Each predictor's gain over the nearest taught meaning: chains, and their 95% interval.

    Args:
        result: From `replay`.
        ax: Where to draw; by default a new figure.

    Returns:
        The axes.
    """
    table, errors = result.table().set_index("predictor"), result.by_chain
    names = [f"{plain(name)} ({error:.3f})" for name, error in table["error"].items()]
    own = [name for name in table.index if name.startswith("model")]
    ax = _gains(table, errors.rsub(errors["nearest"], axis=0), names, own, ax)
    ax.set_xlabel("Edit distance gained over “nearest”")
    ax.set_title("Predicting untaught words (mean error)")
    return ax


@styled
def speaker_bits(result: "SpeakerFit", *, ax: Axes | None = None) -> Axes:
    """Each speaker's gain in bits over the exemplar speaker: chains, and their 95% interval.

    Args:
        result: From `language.fit`.
        ax: Where to draw; by default a new figure.

    Returns:
        The axes.
    """
    table = result.table().set_index("speaker")
    bits = result.by_chain.pivot(index="chain", columns="speaker", values="bits")
    names = [f"{name} ({mean:.2f})" for name, mean in table["bits"].items()]
    ax = _gains(table, bits.rsub(bits["exemplar"], axis=0), names, [result.name], ax)
    ax.set_xlabel("Bits a word gained over “exemplar”")
    ax.set_title("Predicting left-out chains (bits a word)")
    return ax


def _gains(
    table: pd.DataFrame, by_chain: pd.DataFrame, names: list[str], own: list[str], ax: Axes | None
) -> Axes:
    ax = axes(ax, (4.8, 1.0 + 0.27 * len(table)))
    ax.axvline(0, color=GREY, linewidth=0.7)
    for place, row in enumerate(table.itertuples()):
        color, gains = COLORS[1] if row.Index in own else "black", by_chain[row.Index]
        ax.plot(gains, np.full(len(gains), place + 0.25), "|", color=color, alpha=0.45)
        ax.plot([row.gain_low, row.gain_high], [place, place], color=color)
        ax.plot(row.gain, place, "o", color=color)
    ax.set_yticks(range(len(table)), names)
    ax.set_ylim(len(table) - 0.4, -0.6)
    return ax


@styled
def replay_chains(
    result: "ChainsCompared",
    measures: Sequence[str] = ("structure", "distinct", "transmission_error"),
    *,
    ax: Sequence[Axes] | None = None,
) -> list[Axes]:
    """Model chains beside the human chains that have the same starting languages.

    Args:
        result: From `replay` or `language.fit`.
        measures: A panel for each.
        ax: One for each measure; by default a new figure.

    Returns:
        The axes.
    """
    return language_measures(result.measured(measures), measures, ax=ax)


@styled
def kept_modes(result: "ChainsCompared", *, ax: Axes | None = None) -> Axes:
    """The share of each mode of their lessons that people keep, beside the models' and a control.

    The band is the people's 95% interval over chains.

    Args:
        result: From `replay` or `language.fit`.
        ax: Where to draw; by default a new figure.

    Returns:
        The axes.
    """
    # The first colour is the people's in `replay_chains`, and the second the models'.
    table, colors = result.kept_modes.query(f"mode <= {_MOST_MODES}"), iter(COLORS[1:])
    ax = axes(ax)
    for name, rows in table.groupby("of", sort=False):
        if name == "people":
            ax.fill_between(rows["mode"], rows["low"], rows["high"], color="black", alpha=0.1, lw=0)
            ax.plot(rows["mode"], rows["share"], "o-", color="black", label=name, zorder=3)
        elif name == "shuffled":
            ax.plot(rows["mode"], rows["share"], "--", color=GREY, label="people, shuffled")
        else:
            ax.plot(rows["mode"], rows["share"], color=next(colors), linewidth=1, label=name)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="Mode of the lesson, strongest first", ylabel="Share kept")
    ax.set_title("What is kept of each mode")
    ax.legend(**BESIDE)
    return ax
