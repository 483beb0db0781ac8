"""How dimensions are named in sentences and shown in tables, wherever they appear."""

from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from deeplinear.core.dataset import Dataset
from deeplinear.core.display import MODE_COLUMNS
from deeplinear.measures.dimensions import above_noise
from deeplinear.results.parts import Column
from deeplinear.results.wording import cell_text, counted, decimals, joined, percent, rough

TIME = "Training time is rate × epochs."
DIMENSION = {
    "dimension": Column("Dimension", "One distinction in the data, numbered from the largest."),
    "name": Column("What it tells apart", "The items at its two ends."),
}
SIZE = {"size": Column("Size", "Its singular value, with items weighted by frequency.", rough)}
NOISE = {"above_noise": Column("Above noise", "Whether it is larger than in a shuffled table.")}
ENDS: dict[Any, Column] = {
    ("features", "opposite_features"): Column(
        "Features", "The features at its two ends.", lambda *ends: _contrast(ends)
    )
}
HALF_LEARNED = {
    "half_time": Column("Learned", f"When a learner has half of it. {TIME}", rough),
    "half_epoch": Column("Epoch", "The same moment, in epochs.", decimals(0)),
}
MODES: dict[Any, Column] = {
    **MODE_COLUMNS,
    **HALF_LEARNED,
    "final": Column("Final", "Its strength at the end of training."),
    "first": Column("First", "Its strength in the first generation."),
    "last": Column("Last", "Its strength in the last generation."),
    "half_life": Column("Half-life", "The learners in turn until one has under half of it."),
    ("items", "opposite_items"): Column(
        "Items", "The items at its two ends.", lambda *ends: _contrast(ends)
    ),
    **ENDS,
}
NO_MODES = "The targets have no linear relation to the inputs, so the data have no dimensions."
_MOST_HEAVY = 10


def _contrast(ends: tuple[list[str], ...]) -> str:
    return " ↔ ".join(cell_text(end) for end in ends if end)


def count_of(rows: pd.DataFrame) -> int:
    """How many dimensions these rows stand for."""
    return sum(map(int, rows["multiplicity"]))


def numbered(rows: pd.DataFrame) -> str:
    """Such as "dimensions 1–3 and 5"; only their count, if they are scattered."""
    rows = rows.sort_index()
    stretches: list[Any] = []
    for _, group in groupby(enumerate(rows.index), lambda pair: pair[1] - pair[0]):
        own = rows.loc[[index for _, index in group]]
        first = int(own["dimension"].iloc[0])
        last = first + count_of(own) - 1
        stretches += [f"{first}–{cell_text(last)}"] if last > first + 1 else range(first, last + 1)
    if len(stretches) > 5:
        return counted(count_of(rows), "dimension")
    return f"dimension{'s' * (count_of(rows) > 1)} {joined(map(str, stretches))}"


def in_turn(rows: pd.DataFrame, time: str, most: int = 3) -> pd.DataFrame:
    """The first rows by that time, with one for each tied group, and its `label` for a sentence."""
    rows = rows.dropna(subset=time).sort_values(time, kind="stable")
    tied = rows["name"].str.startswith("tied in ")
    rows = rows[~(tied & rows["name"].duplicated())][:most]
    labels = [
        row.name.removeprefix("tied in ").replace(", among", " (tied, among", 1)
        + (")" if ", among" in row.name else " (tied)")
        if row.name.startswith("tied in ")
        else f"{row.dimension}" + f" ({row.name})" * bool(row.name)
        for row in rows.itertuples()
    ]
    return rows.assign(label=labels)


def noise_sentence(data: Dataset) -> str:
    """Which dimensions stand above a shuffled table's; nothing where that cannot be told."""
    if (count := above_noise(data)) is None:
        return ""
    if count == data.spectrum.rank > 1:
        return "All are larger than those of a shuffled table."
    which = {0: "None is", 1: "Only the first is"}.get(count, f"The first {count:,} are")
    return f"{which} larger than in a shuffled table, so the rest may be noise."


def weight_sentence(data: Dataset) -> str:
    """The few items that hold most of the weight, if there are such."""
    if data.known_by != "rows":
        return ""
    order = np.argsort(-data.weights, kind="stable")
    held = np.cumsum(data.weights[order])
    count = int(np.searchsorted(held, 0.5 + 1e-9)) + 1
    if count > min(_MOST_HEAVY, np.count_nonzero(data.weights) / 4):
        return ""
    names = joined((data.item_names[row] for row in order[:count]), 4)
    return (
        f"This rests on few items: {names} hold{'s' * (count == 1)} {percent(held[count - 1])} of "
        f"the weight, so the table counts as {1 / np.sum(data.weights**2):.1f} equal ones."
    )


def weighted_name(data: Dataset) -> str:
    """The data's name in a title, which tells a weighted table from the same one unweighted."""
    weighted = data.known_by == "rows" and np.ptp(data.weights[data.weights > 0]) > 1e-12
    return data.name + ", weighted by frequency" * bool(weighted)
