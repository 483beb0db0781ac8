"""The page's finding, figures and tables on dimensions and items."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from deeplinear.core.chain import Chain
from deeplinear.measures.dimensions import share_history
from deeplinear.measures.outcome import Outcome
from deeplinear.reporting.charts import Chart, line_chart
from deeplinear.reporting.findings import Finding
from deeplinear.reporting.templates import Table

_NAMED, _MOST_LINES, _MOST_POINTS, _MOST_ROWS = 3, 32, 2000, 12


def finding(outcome: Outcome) -> Finding:
    """The headline, and what the first dimensions that survive, or are lost, tell apart."""
    table, said = outcome.dimensions.assign(ends=outcome.contrasts()), [str(outcome)]
    for row in table[table["fate"] == "survives"][:_NAMED].itertuples():
        said.append(f"{_subject(row)} ends at {row.last:.0%}.")
    for row in table[table["fate"] == "lost"][:_NAMED].itertuples():
        said.append(f"{_subject(row)} falls below a half in generation {row.lost_in:,.0f}.")
    terms = (
        "The dimensions are the singular vectors of the table, with each item weighted by its "
        "frequency. One survives if the last generation has at least half of it. Here a network "
        "does not keep to the modes, so the fates in the table of modes say less."
    )
    return Finding("What survives", " ".join(said), terms)


def charts(chain: Chain, outcome: Outcome) -> Iterator[Chart]:
    """The dimensions' shares by generation, and each item's error against its frequency."""
    _, generations, shares = share_history(chain)
    numbers = generations.astype(float)
    count = min(int((outcome.dimensions["fate"] != "never learned").sum()) + 2, _MOST_LINES)
    labels = [f"dimension {number}" for number in outcome.dimensions["dimension"][:count]]
    caption = "The share of each dimension that each generation ends with."
    if count < shares.shape[1]:
        caption += f" The largest {count} of the {shares.shape[1]:,} are drawn."
    axis, lines = {"label": "Generation", "whole": True}, [shares[:, :count]]
    yield line_chart("Dimensions", caption, axis, "Share", numbers, lines, labels, "smaller ones")
    if outcome.items is None or not outcome.items.attrs:
        return
    items = outcome.items[outcome.items["weight"] > 0]
    caption = "Each item's squared error against its frequency."
    if len(items) > _MOST_POINTS:
        items = items.iloc[np.linspace(0, len(items) - 1, _MOST_POINTS).astype(int)]
        caption += f" {_MOST_POINTS:,} items are drawn, evenly spread through the table."
    # A gap after each item makes points of the lines.
    points = np.full((2 * len(items), 3), np.nan)
    points[::2] = np.c_[np.log10(items["weight"]), items["first_error"], items["error"]]
    axis, labels = (
        {"label": "Frequency (log₁₀ of the share)"},
        ["first generation", "last generation"],
    )
    yield line_chart("Items", caption, axis, "Error", points[:, 0], [points[:, 1:]], labels)


def tables(outcome: Outcome) -> list[Table]:
    """The largest dimensions, and the items that drift most."""
    headers = {
        "dimension": "Dimension",
        "size": "Size",
        "first": "First generation",
        "last": "Last generation",
        "fate": "Fate",
        "ends": "Ends",
    }
    shown = outcome.dimensions.assign(ends=outcome.contrasts())
    shown = shown.round({"first": 3, "last": 3, "original": 2})
    found = [Table.of("Dimensions", shown, headers, _MOST_ROWS)]
    if outcome.items is not None and len(drifted := outcome.drifted()):
        headers = {"item": "Item", "weight": "Weight", "error": "Error"}
        headers |= {"most_like": "Now most like", "gained": "Gained", "lost": "Lost"}
        found.append(Table.of("The items that drift most", drifted, headers, _MOST_ROWS))
    return found


def _subject(row: pd.Series) -> str:
    return f"Dimension {row.dimension}" + f" ({row.ends})" * bool(row.ends)
