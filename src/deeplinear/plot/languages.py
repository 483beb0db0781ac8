"""Figures of lexicons' measures."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from deeplinear.errors import InputError, unknown_name, whole_number
from deeplinear.language.catalogue import word_measures
from deeplinear.lexicon.experiments import chain_name, natural_order
from deeplinear.plot.style import COLORS, GREY, PAGE_WIDTH, panels, plain, styled

_MOST_LINES, _MOST_LABELS = 24, 30


@styled
def language_measures(
    tables: pd.DataFrame | Mapping[str, pd.DataFrame],
    measures: str | Sequence[str] | None = None,
    *,
    ax: Sequence[Axes] | None = None,
) -> list[Axes]:
    """A panel for each measure: thin lines for chains and a thick one for their mean.

    Without generations, each lexicon is a point.

    Args:
        tables: A table from `language.measure`, or several by name, to compare them.
        measures: Which to draw; by default all that are defined somewhere.
        ax: One for each measure.
    """
    named = {"": tables} if isinstance(tables, pd.DataFrame) else dict(tables)
    if not all("chain_columns" in getattr(table, "attrs", ()) for table in named.values()):
        raise InputError("This figure needs the table that language.measure returns.")
    known = {
        one.name: one
        for one in sorted(word_measures(), key=lambda one: not one.headline)
        if one.averaged and all(one.name in table for table in named.values())
    }
    if measures is None:
        measures = [name for name in known if any(t[name].notna().any() for t in named.values())]
    measures = [measures] if isinstance(measures, str) else measures
    for name in measures:
        if name not in known:
            raise unknown_name("measure", name, known)
    count = whole_number("The number of measures", len(measures))
    drawn = _grid(count) if ax is None else panels(ax, 1, count, (0, 0))
    for panel, name in zip(drawn, measures, strict=True):
        for number, (label, table) in enumerate(named.items()):
            draw = _points if table.attrs["generation_column"] is None else _lines
            draw(panel, table, name, COLORS[number % len(COLORS)], plain(label))
        panel.set_title(plain(known[name].label))
        if known[name].from_zero:
            panel.update_datalim([(0, 0)], updatex=False)
            panel.autoscale_view()
        if name == "mantel_z":
            # Above this line a one-sided test is significant at 5%.
            panel.axhline(1.645, color=GREY, linewidth=0.7, linestyle=":")
    if len(named) > 1 and ax is None:
        entries = drawn[0].get_legend_handles_labels()
        drawn[0].figure.legend(*entries, loc="outside upper center", ncols=len(named))
    elif len(named) > 1:
        drawn[0].legend()
    return drawn


def _grid(count: int) -> list[Axes]:
    columns = {1: 1, 2: 2, 4: 2, 7: 4, 8: 4, 10: 4}.get(count, 3)
    rows = -(-count // columns)
    size = (min(PAGE_WIDTH, 2.6 * columns + 0.6), 1.75 * rows + 0.6)
    grid = panels(None, rows, columns, size)
    for spare in grid[count:]:
        spare.remove()
    return grid[:count]


def _lines(ax: Axes, table: pd.DataFrame, name: str, color: str, label: str) -> None:
    column, keys = table.attrs["generation_column"], table.attrs["chain_columns"]
    order = sorted(table[column].unique().tolist(), key=natural_order)
    numbered = not any(isinstance(generation, str) for generation in order)
    places = np.array(order if numbered else range(len(order)))
    chains = [part for _, part in table.groupby(keys, sort=False)] if keys else [table]
    values = pd.concat([one.set_index(column)[name].reindex(order) for one in chains], axis=1)
    if len(chains) > 1:
        ax.plot(places, values.iloc[:, :_MOST_LINES], color=color, linewidth=0.5, alpha=0.3)
    marker = "o" if len(order) <= _MOST_LABELS else ""
    ax.plot(places, values.mean(axis=1), color=color, marker=marker, label=label, zorder=3)
    ax.set_xlabel("Generation")
    # Panels with an undefined first generation keep the same axis as the others.
    ax.update_datalim([(places[0], 0), (places[-1], 0)], updatey=False)
    if numbered:
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    else:
        _name_ticks(ax, order)


def _points(ax: Axes, table: pd.DataFrame, name: str, color: str, label: str) -> None:
    keys = table.attrs["chain_columns"]
    ax.plot(range(len(table)), table[name], "o", color=color, label=label, clip_on=False)
    _name_ticks(ax, [chain_name(tuple(row)) for row in table[keys].to_numpy().tolist()])
    ax.set(xlabel=plain(", ".join(keys)), xlim=(-0.6, len(table) - 0.4))


def _name_ticks(ax: Axes, names: Sequence[object]) -> None:
    shown = range(0, len(names), -(-len(names) // (_MOST_LABELS // 2)))
    labels = [plain(names[place], 14) for place in shown]
    ax.set_xticks(shown, labels, rotation=90 if sum(map(len, labels)) > 16 else 0)
