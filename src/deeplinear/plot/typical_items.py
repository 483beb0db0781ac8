"""The figure of how typical each item is."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from deeplinear.errors import invalid
from deeplinear.plot.style import GREY, axes, plain
from deeplinear.results.drawing import COLORS, styled

_MOST_ROWS, _NEAREST_OTHERS = 40, 5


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
    table = table.sort_values("typicality", ascending=False, kind="stable", key=_to_rounding)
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


def _to_rounding(values: pd.Series) -> Any:
    """Equal values keep their order, which is by name."""
    return np.round(values, 12)
