"""The dimensions of the data in sentences and tables: in `contents`, and wherever they appear."""

from typing import Any

import numpy as np
import pandas as pd

from deeplinear import plot, theory
from deeplinear.core.dataset import Dataset
from deeplinear.core.dimensions import dimensions_of, learning_curves
from deeplinear.core.display import MODE_COLUMNS, size_text
from deeplinear.learners.defaults import default_pi0, default_rate
from deeplinear.measures.dimensions import above_noise, dimension_names
from deeplinear.measures.stages import modes
from deeplinear.results.parts import Column, Figure, Table
from deeplinear.results.result import Result
from deeplinear.results.wording import cell_text, counted, decimals, joined, percent, rough


def _two_ends(what: str) -> Column:
    def text(*ends: list[str]) -> str:
        return " ↔ ".join(map(cell_text, filter(None, ends)))

    return Column(what.capitalize(), f"The {what} at its two ends.", text)


TIME = "Training time is rate × epochs."
DIMENSION = {
    "dimension": Column("Dimension", "One distinction in the data, numbered from the largest."),
    "name": Column("What it tells apart", "The items at its two ends."),
}
SIZE = {"size": Column("Size", "Its singular value, with items weighted by frequency.", rough)}
NOISE = {"above_noise": Column("Above noise", "Whether it is larger than in a shuffled table.")}
ENDS = {("features", "opposite_features"): _two_ends("features")}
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
    ("items", "opposite_items"): _two_ends("items"),
    **ENDS,
}
NO_MODES = "The targets have no linear relation to the inputs, so the data have no dimensions."
_MOST_HEAVY = 10
# Times within this factor give no order.
_AT_ONCE = 1.01


def contents(data: Dataset, *, depth: int = 2, pi0: float | None = None) -> Result:
    """The dimensions of the data, and when a network learns each.

    Args:
        data: Any dataset with modes.
        depth: The depth of the network whose learning times are given.
        pi0: Its starting strength; by default that of `learn`.

    Returns:
        The answer, with the tables `dimensions` and `modes`.

    Examples:
        >>> import deeplinear as dl
        >>> dl.contents(dl.datasets.toy()).tables["dimensions"].frame["name"][0]
        'what all items share'
    """
    spectrum, by_mode = data.spectrum, modes(data, depth=depth, pi0=pi0)
    pi0, rate = pi0 or default_pi0(spectrum, depth), default_rate(data, depth)
    by_mode.insert(6, "half_epoch", by_mode["half_time"] / rate)
    curves, order = learning_curves(data), dimensions_of(data).modes
    times = theory.half_time(curves.singular_values, curves.input_variances, pi0, depth)
    table = dimension_names(data).assign(half_time=times if order is None else times[order])
    first = in_turn(table, "half_time")
    steps = joined(f"{row.label} at {rough(row.half_time)}" for row in first.itertuples())
    opening = f"{data.name} has {size_text(data)} and {counted(spectrum.rank, 'dimension')}."
    answer = [
        " ".join(filter(None, [opening, noise_sentence(data), weight_sentence(data)])),
        f"A network of depth {depth} half learns dimension {steps}. {TIME}",
    ]
    notes = list(data.notes)
    if not spectrum.aligned:
        notes.append(
            "No formula holds for these weights or inputs, so the times are rough, and may be in "
            "the wrong order. The command learn measures them."
        )
    settings = {"depth": depth, "pi0": pi0, "rate": rate}
    columns = DIMENSION | SIZE | HALF_LEARNED
    caption = "The singular values of the covariance of features with inputs, largest first."
    return Result(
        f"{weighted_name(data)}: what the table holds",
        answer,
        name=data.name,
        tables={
            "modes": Table("Modes, for theorists", by_mode, MODES),
            "dimensions": Table("Dimensions", table, columns, leads=True),
        },
        figures={"modes": Figure("The modes", caption, lambda: plot.singular_values(data))},
        notes=notes,
        settings=settings,
        values={
            "items": data.item_count,
            "inputs": data.input_count,
            "outputs": data.output_count,
            "item_names": data.item_names,
            "output_names": data.output_names,
            "lambda": spectrum.singular_values,
            "delta": spectrum.input_variances,
            "multiplicity": spectrum.multiplicities,
            "misalignment": spectrum.misalignment,
            "settings": settings,
            "info": data.info,
        },
    )


def count_of(rows: pd.DataFrame) -> int:
    """How many dimensions these rows stand for."""
    return sum(map(int, rows["multiplicity"])) if "multiplicity" in rows else len(rows)


def numbered(rows: pd.DataFrame) -> str:
    """Such as "dimensions 1–3 and 5"; only their count, if they are scattered."""
    rows = rows.sort_index()
    stretches: list[Any] = []
    for _, own in rows.groupby(rows.index - np.arange(len(rows))):
        first = int(own["dimension"].iloc[0])
        last = first + count_of(own) - 1
        stretches += [f"{first}–{cell_text(last)}"] if last > first + 1 else range(first, last + 1)
    if len(stretches) > 5:
        return counted(count_of(rows), "dimension")
    return f"dimension{'s' * (count_of(rows) > 1)} {joined(map(str, stretches))}"


def in_turn(rows: pd.DataFrame, time: str, most: int = 3) -> pd.DataFrame:
    """The first rows by that time, with one for each tied group, and its `label` for a sentence.

    Where more than `most` come at once, as in a shallow network, one row stands for them all.
    """
    rows = rows.dropna(subset=time).sort_values(time, kind="stable")
    tied = rows["name"].str.startswith("tied in ")
    everyone, rows = rows, rows[~(tied & rows["name"].duplicated())][: most + 1]
    if len(rows) > most and rows[time].iloc[most] <= (soon := _AT_ONCE * rows[time].iloc[0]):
        together = everyone[everyone[time] <= soon]
        label = f"{together['dimension'].min()} and {count_of(together) - 1:,} others together"
        return rows[:1].assign(label=label)
    rows = rows[:most]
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
