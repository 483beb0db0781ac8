"""Figures of a sweep's table: lines and heat maps of means over the seeds."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.ticker import MaxNLocator

from deeplinear.errors import InputError, NotApplicableError, unknown_name
from deeplinear.plot.style import BESIDE, PAGE_WIDTH, axes, grid, plain
from deeplinear.results.drawing import COLORS, styled
from deeplinear.results.wording import counted

_SEEDS = ("seed", "dataset_seed")
_SELF_EXPLAINING = ("source", "dataset", "network", "bottleneck", "channel")
#: The rows to draw in each panel.
_Parts = dict[Axes, pd.DataFrame]
_MOST_PANELS, _MOST_TICKS, _MOST_MARKERS, _MOST_LEGEND = 12, 12, 30, 12


@styled
def sweep_lines(
    table: pd.DataFrame, x: str, measure: str, *, by: str | None = None, ax: Axes | None = None
) -> Axes:
    """The mean of `measure` against the setting `x`, with a band of one standard deviation.

    Args:
        table: From `deeplinear.sweep`, or read back from its file.
        x: A setting, or "generation". Otherwise each cell's last generation is drawn.
        measure: The column to draw.
        by: A setting whose values each get a line.
        ax: Where to draw.

    Returns:
        The axes.
    """
    rows = _rows(table, measure, [x, by])
    ax = axes(ax)
    _lines({ax: rows}, rows, x, measure, by, legend=ax)
    ax.set_title(_title(rows, [x, by], lines=True))
    return ax


@styled
def sweep_map(table: pd.DataFrame, x: str, y: str, measure: str, *, ax: Axes | None = None) -> Axes:
    """The mean of `measure` over the settings `x` and `y`. Where no cell has one, it is grey.

    Args:
        table: From `deeplinear.sweep`, or read back from its file.
        x: The setting along the bottom.
        y: The setting up the side.
        measure: The column to draw.
        ax: Where to draw; by default a new figure.

    Returns:
        The axes.
    """
    rows = _rows(table, measure, [x, y])
    ax = axes(ax)
    _maps({ax: rows}, rows, x, y, measure)
    ax.set_title(_title(rows, [x, y], lines=False))
    return ax


@styled
def sweep_figure(
    table: pd.DataFrame,
    *,
    measure: str | None = None,
    x: str | None = None,
    y: str | None = None,
    by: str | None = None,
    ax: Sequence[Axes] | None = None,
) -> list[Axes]:
    """The figure that `deeplinear.sweep` writes: a heat map given `y`, else lines.

    What is left open comes from the grid's [figure], or else from the axes with the most values.
    The remaining axes get a panel for each combination, as far as twelve panels go.

    Args:
        table: From `deeplinear.sweep`, or read back from its file.
        measure: The column to draw.
        x: The setting along the bottom.
        y: The setting up the side of a heat map.
        by: A setting whose values each get a line.
        ax: One axes for each panel; by default a new figure.

    Returns:
        The panels' axes.
    """
    keys = dict(table.attrs.get("figure", {}))
    if x or y or by:
        keys = {"measure": keys.get("measure"), "x": x, "y": y, "by": by}
    measure = measure or keys.get("measure")
    leading = ("structure", "surviving_dimensions")
    measure = measure or next((name for name in leading if name in table), "surviving_modes")
    x, y, by = _roles(table, keys.get("x"), keys.get("y"), keys.get("by"))
    rows = _rows(table, measure, [x, y, by])
    split: list[str] = []
    for name in _varying(rows, [x, y, by]):
        if name not in _SEEDS and len(rows[[*split, name]].drop_duplicates()) <= _MOST_PANELS:
            split.append(name)
    groups = list(rows.groupby(split, sort=False, dropna=False)) if split else [((), rows)]
    across = len(groups) if len(groups) < 4 else 2 if len(groups) == 4 else 3
    down = math.ceil(len(groups) / across)
    size = (4.8, 3.2) if len(groups) == 1 else (PAGE_WIDTH, 0.7 + (2 + 0.12 * len(split)) * down)
    drawn = grid(ax, len(groups), across, size, sharey=y is None)
    parts = {panel: part for panel, (_, part) in zip(drawn, groups, strict=True)}
    if y:
        _maps(parts, rows, x, y, measure)
    else:
        _lines(parts, rows, x, measure, by, legend=drawn[across - 1])
    for number, (panel, (values, _)) in enumerate(zip(drawn, groups, strict=True)):
        if ax is None and number % across:
            panel.set_ylabel("")
        named = (
            f"{name} = " * (name not in _SELF_EXPLAINING) + _text(value)
            for name, value in zip(split, values, strict=True)
        )
        panel.set_title("\n".join(_short(text, 84 // across) for text in named), fontsize=8)
    title = _title(rows, [x, y, by, *split], lines=y is None)
    if not split:
        drawn[0].set_title(title)
    elif ax is None:
        drawn[0].figure.suptitle(title, fontsize=9, x=0.01, ha="left")
    return drawn


def _roles(
    table: pd.DataFrame, x: str | None, y: str | None, by: str | None
) -> tuple[str, str | None, str | None]:
    if y and by:
        raise InputError("Give y for a heat map, or by for lines, not both.")
    free = [name for name in _varying(table, [x, y, by]) if name not in _SEEDS]
    free.sort(key=lambda name: (not _numeric(table[name]), -table[name].nunique()))
    if not x and "generation" not in (y, by) and "cell" in table and not table["cell"].is_unique:
        x = "generation"
    x = x or (free.pop(0) if free else "seed")
    if free and not (y or by):
        many = table[free[0]].nunique() > (len(COLORS) if x == "generation" else 4)
        y, by = (free[0], None) if many else (None, free[0])
    return x, y, by


def _rows(table: pd.DataFrame, measure: str, shown: list[str | None]) -> pd.DataFrame:
    """The rows to draw, with `measure` as floats. Failed cells stay, so that they leave a gap."""
    if "status" in table and not (table["status"] == "done").any():
        raise NotApplicableError("Every cell failed; the table has their reasons.")
    for name in filter(None, shown):
        if name not in table:
            raise unknown_name("column", name, table.columns)
    if measure not in table or not _numeric(table[measure]):
        numbers = [name for name in table if _numeric(table[name])]
        raise NotApplicableError(str(unknown_name("measure", measure, numbers)))
    if table[measure].isna().all():
        raise NotApplicableError(f"No cell has a value for {measure!r}. Draw another measure.")
    if "cell" in table and "generation" not in shown:
        table = table.drop_duplicates("cell", keep="last")
    # A generation, or a setting that is worked out, is unknown for a cell that failed.
    unplaced = table[[name for name in shown if name]].isna().any(axis=1) & table[measure].isna()
    rows = table[~unplaced].astype({measure: float})
    rows.attrs["failures"] = int(np.sum(table.get("status", "") == "failed"))
    return rows


def _varying(rows: pd.DataFrame, shown: list[str | None]) -> list[str]:
    names = [*(rows.attrs["axes"] if "axes" in rows.attrs else _axes(rows)), "seed"]
    return [n for n in names if n in rows and n not in shown and rows[n].nunique(dropna=False) > 1]


def _axes(table: pd.DataFrame) -> list[str]:
    """For a table read back from CSV: the given settings that the earlier ones do not fix."""
    found: list[str] = []
    names, combinations = list(table.columns), 1
    if "cell" in names and "seed" in names:
        for name in names[names.index("cell") + 1 : names.index("seed")]:
            if (more := len(table[[*found, name]].drop_duplicates())) > combinations:
                found.append(name)
                combinations = more
    return found


def _title(rows: pd.DataFrame, shown: list[str | None], lines: bool) -> str:
    """What was averaged, so that no axis vanishes unremarked."""
    parts = []
    if "generation" in rows and "generation" not in shown:
        parts.append("last generation")
    if hidden := [
        f"{rows[name].nunique():,} " + ("seeds" if name == "seed" else f"values of {name}")
        for name in _varying(rows, shown)
    ]:
        parts.append(f"mean{' ± SD' * lines} over {', '.join(hidden)}")
    if failed := rows.attrs["failures"]:
        parts.append(f"{counted(failed, 'failed cell')} left out")
    text = "; ".join(parts)
    return "\n".join(plain(line, 70) for line in textwrap.wrap(text[:1].upper() + text[1:], 68))


def _numeric(column: pd.Series) -> bool:
    return bool(column.dtype.kind in "iuf")


def _levels(column: pd.Series) -> tuple[list[Any], pd.Series]:
    """A setting's values in order, and each row's place among them."""
    places, values = pd.factorize(column, sort=_numeric(column), use_na_sentinel=False)
    return list(values), pd.Series(places, column.index)


def _text(value: Any) -> str:
    if pd.isna(value):
        return "unset"
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _short(text: str, longest: int) -> str:
    """Long paths and generators differ at their ends, so it is the start that is cut."""
    return plain(text if len(text) <= longest else "…" + text[1 - longest :], longest)


def _label(name: str) -> str:
    text = name.replace("strength_", "strength of mode ").replace("share_", "share of dimension ")
    text = text.replace("_", " ")
    return plain(text[:1].upper() + text[1:] if len(text) > 2 and text != "pi0" else text)


def _ticks(axis: Any, values: list[Any]) -> None:
    step = -(-len(values) // _MOST_TICKS) if not isinstance(values[0], str) else 1
    shown = range(0, len(values), step)
    texts = [_short(_text(values[place]), 24) for place in shown]
    inches = axis.axes.get_position().width * axis.axes.figure.get_figwidth()
    crowded = axis.axis_name == "x" and len(texts) * (max(map(len, texts)) + 1) > 16 * inches
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    axis.set_ticks(shown, texts, **slant)


def _lines(
    parts: _Parts, whole: pd.DataFrame, x: str, measure: str, by: str | None, legend: Axes
) -> None:
    """Draw each panel's rows, placed and coloured as in the `whole` table, so that panels agree."""
    values, places = _levels(whole[x])
    on_scale = _numeric(whole[x]) and not whole[x].isna().any()
    positions = np.array(values if on_scale else range(len(values)), dtype=float)
    names, lines = _levels(whole[by] if by else pd.Series(0, whole.index))
    colors: Any = COLORS
    if len(names) > (4 if by and _numeric(whole[by]) else len(COLORS)):
        colors = mpl.colormaps["viridis"](np.linspace(0, 0.9, len(names)))
    for ax, rows in parts.items():
        for line, part in rows[measure].groupby(lines):
            summary, color = part.groupby(places).agg(["mean", "std"]), colors[line]
            where, mean, sd = positions[summary.index], summary["mean"], summary["std"].fillna(0)
            if on_scale and len(values) > 1:
                ax.plot(where, mean, color=color, marker="o" * (len(where) <= _MOST_MARKERS))
                ax.fill_between(where, mean - sd, mean + sd, color=color, alpha=0.18, lw=0)
            else:
                # Nothing lies between categories, so no line joins them.
                where = where + (line - (len(names) - 1) / 2) * 0.4 / len(names)
                ax.errorbar(where, mean, sd, color=color, fmt="o")
        if not on_scale:
            _ticks(ax.xaxis, values)
            ax.set_xlim(-0.5, len(values) - 0.5)
        elif positions[0] > 0 and np.median(positions) < positions[-1] / 5:
            ax.set_xscale("log")
        elif whole[x].dtype.kind != "f":
            ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
        ax.set(xlabel=_label(x), ylabel=_label(measure))
    if by:
        entries = [
            mpl.lines.Line2D([], [], color=colors[line], label=_short(_text(names[line]), 32))
            for line in range(0, len(names), -(-len(names) // _MOST_LEGEND))
        ]
        legend.legend(handles=entries, title=_label(by), **BESIDE)


def _maps(parts: _Parts, whole: pd.DataFrame, x: str, y: str, measure: str) -> None:
    """A heat map of each panel's rows, with the cells of the `whole` table and one colour scale."""
    (across, columns), (up, lines) = _levels(whole[x]), _levels(whole[y])
    means = np.full((len(parts), len(up), len(across)), np.nan)
    for cells, rows in zip(means, parts.values(), strict=True):
        own = rows[measure].groupby([lines, columns]).mean()
        cells[tuple(own.index.get_level_values(level).astype(int) for level in (0, 1))] = own
    colors = mpl.colormaps["viridis"].with_extremes(bad="0.85")
    norm = Normalize(np.nanmin(means), np.nanmax(means))
    for ax, cells in zip(parts, means, strict=True):
        ax.imshow(cells, colors, norm, aspect="auto", origin="lower", interpolation="nearest")
        _ticks(ax.xaxis, across)
        _ticks(ax.yaxis, up)
        ax.tick_params(length=0)
        ax.spines[:].set_visible(False)
        ax.set(xlabel=_label(x), ylabel=_label(y))
    ax.figure.colorbar(ax.images[-1], ax=list(parts), aspect=25, label=_label(measure))
