"""Figures of one learner's knowledge: its paths, beliefs, typical items, and scores."""

import math
import os
import re
import textwrap
from collections.abc import Sequence
from itertools import cycle, product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from deeplinear.core.labels import places
from deeplinear.core.run import Run
from deeplinear.errors import invalid
from deeplinear.measures import hidden
from deeplinear.plot.style import BESIDE, GREY, PAGE_WIDTH, axes, lettered, panels, plain, plain_log
from deeplinear.results.drawing import COLORS, styled

if TYPE_CHECKING:
    import xarray as xr

    from deeplinear.semantics import Damage
    from deeplinear.semantics.scoring import Scores


_MOST_NAMES, _DIRECTIONS, _MOST_SHARES = 48, 24, 5
_MOST_ROWS, _NEAREST_OTHERS, _MANY_POINTS = 40, 5, 400
# More paths than the first are a blur, and slow to place, so only the second are then drawn.
_MOST_PATHS, _SAMPLED_PATHS = 600, 150
# Where a name may stand, in radians from straight outward, and the line to one that stands off.
_TURNS = (0, 0.9, -0.9, 1.7, -1.7, np.pi)
_LEADER = {"arrowstyle": "-", "color": GREY, "linewidth": 0.4, "shrinkA": 0, "shrinkB": 2}


@styled
def trajectories(
    source: "Run | xr.DataArray",
    *,
    groups: Sequence[str] | None = None,
    names: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Each item's path through hidden space, from the hollow dot to its own.

    Args:
        source: A run, or the result of `semantics.trajectories`. Of a run's items, if over 600,
            150 are drawn, spread evenly by name.
        groups: A label for each item; items with one label share a colour. For a run, the finest
            of its category levels that has no more labels than there are colours.
        names: Write the items' names; of more than 48, those furthest out in each direction.
        ax: Where to draw.

    Returns:
        The axes.
    """
    count, shown = 0, None
    if isinstance(source, Run):
        data, count = source.data.origin, len(source.data.origin.item_names)
        levels = sorted(data.categories.values(), key=lambda labels: len(set(labels)))
        fitting = [labels for labels in levels if len(set(labels)) <= len(COLORS)]
        groups = fitting[-1] if groups is None and fitting else groups
        if count > _MOST_PATHS:
            distinct = sorted(set(data.item_names))
            shown = distinct[:: math.ceil(len(distinct) / _SAMPLED_PATHS)]
            if groups is not None and len(groups) == count:
                labels = list(groups)
                groups = [labels[row] for row in places(data.item_names, shown, "item")]
        items, hidden_activity = hidden.snapshots(source, shown)[1:]
        values = hidden.in_a_plane(hidden_activity, items)[0]
    else:
        paths = source if "axis" in getattr(source, "dims", ()) else hidden.trajectories(source)
        items, values = list(map(str, paths["item"].to_numpy())), paths.to_numpy()
    groups = items if groups is None else groups
    if isinstance(groups, str) or len(groups) != len(items):
        raise invalid("groups", f"a list with a label for each of the {len(items)} items", groups)
    ax = axes(ax, (4.4, 4.0))
    colors = dict(zip(dict.fromkeys(groups), COLORS * len(items), strict=False))
    many = len(items) > _MOST_NAMES
    look: dict[str, Any] = {"linewidth": 0.4, "alpha": 0.5, "markersize": 1.5} if many else {}
    for number, group in enumerate(groups):
        color = GREY if many and len(colors) > len(COLORS) else colors[group]
        ax.plot(*values[:, number].T, "o-", color=color, markevery=[-1], **look)
    ax.set(xticks=[], yticks=[], xlabel="MDS 1", ylabel="MDS 2")
    if count > len(items):
        ax.set_title(f"{len(items):,} of the {count:,} items")
    ax.set_aspect("equal", adjustable="datalim")
    ax.plot(*values[0].mean(axis=0), "o", color="black", markerfacecolor="white")
    if names:
        # An equal aspect gives up margins, so the room for names has to count as data.
        room = np.ptp(values, axis=(0, 1)).max() * np.array([0.17, 0.04])
        ax.update_datalim([values.min(axis=(0, 1)) - room, values.max(axis=(0, 1)) + room])
        _name_ends(ax, values[-1], items)
    return ax


def _name_ends(ax: Axes, ends: np.ndarray, items: Sequence[str]) -> None:
    """Write each name beyond its dot, or on whichever side of it is still free."""
    outward = ends - ends.mean(axis=0)
    angles, radii = np.arctan2(outward[:, 1], outward[:, 0]), np.hypot(*outward.T)
    shown = np.argsort(-radii)
    if len(items) > _MOST_NAMES:
        sectors = np.floor(angles[shown] / (2 * np.pi) * _DIRECTIONS)
        shown = shown[np.unique(sectors, return_index=True)[1]]
    ax.figure.get_figure(root=True).draw_without_rendering()
    taken: list[Any] = []
    # A name beside another item's dot seems to be that item's. In a crowd none could avoid that.
    centres = ax.transData.transform(ends if len(items) <= _MOST_NAMES else ends[:0])
    dots = [Bbox([centre, centre]).padded(3 * ax.figure.dpi / 72) for centre in centres]
    for number in shown:
        others = [dot for place, dot in enumerate(dots) if place != number]
        for avoided, distance, turn in product((others, []), (4, 11), _TURNS):
            x, y = np.cos(angles[number] + turn), np.sin(angles[number] + turn)
            text = ax.annotate(
                plain(items[number], 18),
                tuple(ends[number]),
                (distance * x, distance * y),
                textcoords="offset points",
                ha="left" if x > 0.6 else "right" if x < -0.6 else "center",
                va="bottom" if y > 0.4 else "top" if y < -0.4 else "center",
                fontsize=7,
                arrowprops=_LEADER if distance > 4 else None,
            )
            text.set_in_layout(False)
            # This places the text, but the extent that it gives takes in the line too.
            text.get_window_extent()
            if not (box := Text.get_window_extent(text)).count_overlaps([*taken, *avoided]):
                taken.append(box)
                break
            text.remove()


@styled
def belief(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """The result of `semantics.belief`: one output, and the largest shares of modes in it.

    Args:
        table: What `semantics.belief` gave.
        ax: Where to draw; by default a new figure.

    Returns:
        The axes.
    """
    if "target" not in getattr(table, "attrs", ()):
        raise invalid("table", "the result of semantics.belief", type(table).__name__)
    ax, shares = axes(ax), table.drop(columns=["time", "output"])
    largest = shares.abs().max().nlargest(_MOST_SHARES).index
    _curves(ax, shares.loc[:, shares.columns.isin(largest)], linewidth=1.0)
    ax.plot(table.index, table["output"], color="black", linewidth=1.8, label="output")
    facts = table.attrs
    ax.axhline(facts["target"], color=GREY, linewidth=0.7, linestyle=":", label="truth", zorder=0)
    title = f"{plain(facts['item'])}: {plain(facts['feature'])}"
    ax.set(xlabel="Epoch", ylabel="Output", title=title, xmargin=0)
    ax.legend(**BESIDE)
    return ax


@styled
def projection(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """The result of `semantics.project_feature` or `project_item`, against age.

    The nine items or features that end highest are named, and up to 60 more are grey.

    Args:
        table: What `semantics.project_feature` or `project_item` gave.
        ax: Where to draw; by default a new figure.

    Returns:
        The axes.
    """
    if not isinstance(table, pd.DataFrame):
        wanted = "the result of semantics.project_feature or project_item"
        raise invalid("table", wanted, type(table).__name__)
    ax, values = axes(ax), table.to_numpy()
    order = np.argsort(-np.round(values[-1], 9), kind="stable")
    _curves(ax, table.iloc[:, order[: len(COLORS)]], marker="o" if len(table) < 15 else "")
    if len(rest := order[len(COLORS) :]):
        rest = rest[:: -(-len(rest) // 60)]
        ax.plot(table.index, values[:, rest], color=GREY, linewidth=0.4, zorder=0)
    ax.set(xlabel="Age (epochs)", ylabel="Projection", xmargin=0)
    ax.set_title(plain(table.attrs.get("title", ""), 60))
    ax.legend(**BESIDE)
    return ax


@styled
def damage(found: "Damage", *, ax: Sequence[Axes] | None = None) -> list[Axes]:
    """What damage leaves of specific, middling and general features.

    Args:
        found: The result of `semantics.damage`.
        ax: Two axes to draw in.

    Returns:
        The axes of fidelity, and of the facts kept.
    """
    if not hasattr(found, "rotated"):
        raise invalid("found", "the result of semantics.damage", type(found).__name__)
    drawn = panels(ax, 1, 2, (5.6, 2.6), sharey=True)
    table = found.summary[found.summary["of"] == "feature"]
    amount = "Share of units removed" if found.kind == "units" else "Noise ÷ size of the weights"
    titles = {"fidelity": "Cosine with the intact outputs", "kept": "Share of facts kept"}
    for panel, (measure, title) in zip(drawn, titles.items(), strict=True):
        for group, own in table.groupby("group", sort=False):
            color = COLORS[found.groups.index(group)]
            panel.plot(own["amount"], own[measure], "o-", color=color, label=f"{group} features")
        panel.set(xlabel=amount, ylim=(0, 1.03), title=title)
    drawn[0].legend(loc="lower left")
    return lettered(drawn)


def _curves(ax: Axes, table: pd.DataFrame, **look: Any) -> None:
    """Each column against the epochs, on a log axis if most of them lie early."""
    values, epochs = table.to_numpy().T, table.index.to_numpy()
    for number, (name, curve) in enumerate(zip(table.columns, values, strict=True)):
        # Dashes let a curve show through another that it equals.
        hides = any(np.allclose(curve, other, atol=1e-3) for other in values[:number])
        dashes = (0, (2.5, 2.5)) if hides else "-"
        ax.plot(epochs, curve, label=plain(name, 22), linestyle=dashes, **look)
    if len(epochs) > 15 and epochs[-1] > 5 * np.median(epochs):
        ax.set_xscale("log")
        ax.set_xlim(max(epochs[1], epochs[len(epochs) // 10] / 4), epochs[-1])


@styled
def typicality(items: pd.DataFrame | pd.Series, *, title: str = "", ax: Axes | None = None) -> Axes:
    """A category's members from the most typical down, with the five nearest other items in grey.

    Of more than 40 members, the 20 at each end are drawn.

    Args:
        items: The `items` of `semantics.typicality` or `mode_typicality`; or the `category` of
            `semantics.bootstrap`, whose intervals are then drawn too.
        title: The category's name.
        ax: Where to draw; by default a new figure.

    Returns:
        The axes.

    Examples:
        >>> import deeplinear as dl
        >>> animals = dl.semantics.typicality(dl.datasets.toy(), "animal")
        >>> dl.plot.typicality(animals.items).get_xlabel()
        'Typicality'
    """
    table = items.reset_index() if isinstance(items, pd.DataFrame | pd.Series) else pd.DataFrame()
    if not {"item", "typicality"} <= set(table):
        raise invalid("items", "the items of semantics.typicality", type(items).__name__)
    # Equal values keep their order, which is by name.
    table = table.iloc[np.argsort(-table["typicality"].round(12).to_numpy(), kind="stable")]
    table["member"] = table.get("member", True)
    members, title = table.index[table["member"]], plain(title, 40)
    if len(members) > _MOST_ROWS:
        title += f" (the {_MOST_ROWS // 2} at each end of {len(members):,})"
        members = members[: _MOST_ROWS // 2].append(members[-_MOST_ROWS // 2 :])
    others = table.index[~table["member"]][:_NEAREST_OTHERS]
    shown = table[table.index.isin(members.append(others))].reset_index(drop=True)
    ax = axes(ax, (3.6, 1.0 + 0.13 * len(shown)))
    for member, label, color in ((True, "members", COLORS[0]), (False, "nearest others", GREY)):
        own = shown[shown["member"] == member]
        if "low" in own:
            ax.hlines(own.index, own["low"], own["high"], color=color, linewidth=0.8)
        ax.plot(own["typicality"], own.index, "o", color=color, label=label)
    ax.set_yticks(shown.index, [plain(name, 22) for name in shown["item"]])
    ax.locator_params(axis="x", nbins=5)
    ax.grid(axis="y", color="0.92", linewidth=0.5)
    ax.set(axisbelow=True, ylim=(len(shown) - 0.5, -0.5), title=title.strip())
    ax.set_xlabel("Typicality" + ", with 95% interval" * ("low" in shown))
    if len(others):
        ax.legend(loc="best")
    return ax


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
    measure = found.by_age["measure"].iloc[0]
    by_age = found.by_age[found.by_age["measure"] == measure]
    for title, own in by_age.groupby(_titles(by_age), sort=False):
        drawn[2].plot(own["epoch"], own["spearman"], color=colors[title], label=plain(title, 16))
    drawn[2].set(xlabel="Age (epochs)", ylabel=f"Spearman ρ ({measure})", title="Across age")
    _logarithmic(drawn[2])
    if 1 < len(colors) <= len(COLORS):
        together = "all together" if found.kind == "acquisition" else "mean"
        drawn[2].plot([], [], "o-", color="black", label=together)
        drawn[2].legend(handlelength=1.0, **BESIDE)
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
    label = "Time to half learn it" if found.kind == "acquisition" else "Model"
    ax.set(xlabel=label + (" (z within category)" if scaled else ""), ylabel="People")
    if found.kind == "acquisition" and table["model"].max() > 5 * table["model"].min() > 0:
        _logarithmic(ax)
    ax.set_title(found.kind.capitalize())


def _logarithmic(ax: Axes) -> None:
    ax.set_xscale("log")
    low, high = ax.get_xlim()
    plain_log(ax.xaxis, (1, 3) if high < 100 * low else (1,), numticks=5)


def _intervals(ax: Axes, found: "Scores", colors: dict[str, str]) -> None:
    places = {name: place for place, name in enumerate(found.scores["predictor"].unique())}

    def draw(table: pd.DataFrame, shift: float, color: str, width: float) -> None:
        heights = table["predictor"].map(places) + shift
        ax.hlines(heights, table["low"], table["high"], color=color, linewidth=width)
        ax.plot(table["spearman"], heights, "o", color=color, markersize=1.5 + 2 * width)

    single = len(colors) == 1
    shifts = np.linspace(0 if single else -0.15, min(0.3, 0.15 * len(colors) - 0.3), len(colors))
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
