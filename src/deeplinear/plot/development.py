"""Figures of semantic development: hidden paths, single beliefs, induction and damage."""

import math
from collections.abc import Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from deeplinear.core.run import Run
from deeplinear.errors import invalid
from deeplinear.measures import hidden
from deeplinear.measures.naming import places
from deeplinear.plot.style import GREY, axes, lettered, panels, plain
from deeplinear.results.drawing import COLORS, styled

if TYPE_CHECKING:
    from deeplinear.semantics import Damage

_MOST_NAMES, _DIRECTIONS, _MOST_SHARES = 48, 24, 5
# More paths than the first are a blur, and slow to place, so only the second are then drawn.
_MOST_PATHS, _SAMPLED_PATHS = 600, 150
# Where a name may stand, in radians from straight outward, and the line to one that stands off.
_TURNS = (0, 0.9, -0.9, 1.7, -1.7, np.pi)
_LEADER = {"arrowstyle": "-", "color": GREY, "linewidth": 0.4, "shrinkA": 0, "shrinkB": 2}


@styled
def trajectories(
    source: Run | xr.DataArray,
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
    if isinstance(source, Run):
        levels = sorted(source.data.origin.categories.values(), key=lambda labels: len(set(labels)))
        fitting = [labels for labels in levels if len(set(labels)) <= len(COLORS)]
        groups = fitting[-1] if groups is None and fitting else groups
    paths: Run | xr.DataArray
    count = len(source.data.origin.item_names) if isinstance(source, Run) else 0
    if isinstance(source, Run) and count > _MOST_PATHS:
        paths, groups = _some_paths(source, groups)
    else:
        paths = source if "axis" in getattr(source, "dims", ()) else hidden.trajectories(source)
    assert isinstance(paths, xr.DataArray)
    items = [str(name) for name in paths["item"].to_numpy()]
    groups = items if groups is None else groups
    if isinstance(groups, str) or len(groups) != len(items):
        raise invalid("groups", f"a list with a label for each of the {len(items)} items", groups)
    ax, values = axes(ax, (4.4, 4.0)), paths.to_numpy()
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


def _some_paths(
    run: Run, groups: Sequence[str] | None
) -> tuple[xr.DataArray, Sequence[str] | None]:
    """The paths and groups of as many items as one figure can show."""
    names = run.data.origin.item_names
    distinct = sorted(set(names))
    shown = distinct[:: math.ceil(len(distinct) / _SAMPLED_PATHS)]
    if groups is not None and len(groups) == len(names):
        labels = list(groups)
        groups = [labels[row] for row in places(names, shown, "item")]
    return hidden.trajectories(run, items=shown), groups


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
    facts: Mapping[Any, Any] = table.attrs
    ax.axhline(facts["target"], color=GREY, linewidth=0.7, linestyle=":", label="truth", zorder=0)
    title = f"{plain(facts['item'])}: {plain(facts['feature'])}"
    ax.set(xlabel="Epoch", ylabel="Output", title=title, xmargin=0)
    ax.legend(loc="upper left", bbox_to_anchor=(1.0, 1.02))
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
    ax.legend(loc="upper left", bbox_to_anchor=(1.0, 1.02))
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
