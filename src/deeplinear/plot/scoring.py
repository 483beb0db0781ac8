"""The figure of a model against people's judgements."""

import os
import re
import textwrap
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter

from deeplinear.errors import invalid
from deeplinear.plot.style import GREY, PAGE_WIDTH, lettered, panels, plain
from deeplinear.results.drawing import COLORS, styled

if TYPE_CHECKING:
    from deeplinear.semantics.scoring import Scores

_MANY_POINTS = 400


@styled
def scores(found: "Scores", *, ax: Sequence[Axes] | None = None) -> list[Axes]:
    """People against the model, the model beside the baselines, and its fit across its age.

    Args:
        found: The result of `semantics.score`.
        ax: Three axes to draw in.

    Returns:
        The three axes. Colours stand for categories, and black for all of them together.
    """
    if not hasattr(found, "predictions"):
        raise invalid("found", "the result of semantics.score", type(found).__name__)
    drawn = panels(ax, 1, 3, (PAGE_WIDTH, 2.8))
    colors = dict(zip(_titles(found.scores).unique(), cycle(COLORS), strict=False))
    _scatter(drawn[0], found, colors)
    _intervals(drawn[1], found, colors)
    _ages(drawn[2], found, colors)
    if 1 < len(colors) <= len(COLORS):
        together = "all together" if found.kind == "acquisition" else "mean"
        drawn[2].plot([], [], "o-", color="black", label=together)
        drawn[2].legend(loc="upper left", bbox_to_anchor=(1.0, 1.02), handlelength=1.0)
    return lettered(drawn)


def _scatter(ax: Axes, found: "Scores", colors: dict[str, str]) -> None:
    table = found.predictions
    # Categories may be read by different measures, which share no scale.
    scaled = len(colors) > 1 and found.kind in ("similarity", "typicality")
    many = len(table) > _MANY_POINTS
    for title, own in table.groupby(_titles(table), sort=False):
        values = own["model"]
        if scaled:
            values = (values - values.mean()) / (values.std() or 1.0)
        size, alpha = (3, 0.45) if many else (10, 0.8)
        ax.scatter(values, own["people"], size, colors[title], alpha=alpha, lw=0, rasterized=many)
    label = "Half learned: u" if found.kind == "acquisition" else "Model"
    ax.set(xlabel=label + (" (z within category)" if scaled else ""), ylabel="People")
    if found.kind == "acquisition" and table["model"].max() > 5 * table["model"].min() > 0:
        _logarithmic(ax)
    ax.set_title(found.kind.capitalize())


def _logarithmic(ax: Axes) -> None:
    """Over a decade or so, Matplotlib labels the minor ticks too, and they run together."""
    ax.set_xscale("log")
    low, high = ax.get_xlim()
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 3) if high < 100 * low else (1,), numticks=5))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_formatter(NullFormatter())


def _intervals(ax: Axes, found: "Scores", colors: dict[str, str]) -> None:
    places = {name: place for place, name in enumerate(found.scores["predictor"].unique())}

    def draw(table: pd.DataFrame, shift: float, color: str, width: float) -> None:
        heights = table["predictor"].map(places) + shift
        ax.hlines(heights, table["low"], table["high"], color=color, linewidth=width)
        ax.plot(table["spearman"], heights, "o", color=color, markersize=1.5 + 2 * width)

    single = len(colors) == 1
    shifts = (
        [0.0] if single else np.linspace(-0.15, min(0.3, 0.15 * len(colors) - 0.3), len(colors))
    )
    groups = found.scores.groupby(_titles(found.scores), sort=False)
    for shift, (title, own) in zip(shifts, groups, strict=True):
        draw(own, shift, colors[title], 1.2 if single else 0.6)
    if not single:
        draw(found.overall, -0.3, "black", 1.2)
    if ax.get_xlim()[0] < 0:
        ax.axvline(0, color=GREY, linewidth=0.7, zorder=0)
    ax.set_yticks(list(places.values()), [textwrap.fill(name, 15) for name in places])
    ax.set(xlabel="Spearman ρ, with 95% interval", ylim=(len(places) - 0.5, -0.6))
    ax.set_title("Against baselines")


def _ages(ax: Axes, found: "Scores", colors: dict[str, str]) -> None:
    measure = found.by_age["measure"].iloc[0]
    table = found.by_age[found.by_age["measure"] == measure]
    for title, own in table.groupby(_titles(table), sort=False):
        ax.plot(own["epoch"], own["spearman"], color=colors[title], label=plain(title, 16))
    ax.set(xlabel="Age (epochs)", ylabel=f"Spearman ρ ({measure})")
    _logarithmic(ax)
    ax.set_title("Across age")


def _titles(table: pd.DataFrame) -> pd.Series:
    """For each row of a table in `Scores`: what sets its file's name apart, and its category."""
    sources = list(dict.fromkeys(table["source"]))
    words = [re.split(r"[\\/_]", os.path.splitext(source)[0]) for source in sources]  # noqa: PTH122
    common = set.intersection(*map(set, words))
    short = [" ".join(word for word in own if word not in common) for own in words]
    if len(sources) == 1:
        short = [Path(sources[0]).stem if not table["category"].all() else ""]
    elif len(set(short) - {""}) < len(short):
        short = sources
    names = table["source"].map(dict(zip(sources, short, strict=True)))
    return (names + " " + table["category"]).str.strip()
