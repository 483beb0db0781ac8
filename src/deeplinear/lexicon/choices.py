"""Data in which each item chooses one of several outputs, as a stem chooses a rule."""

from typing import Any

import numpy as np

from deeplinear.arrays import Floats, Ints
from deeplinear.core.dataset import Dataset
from deeplinear.core.sparse import Sparse, is_sparse


def has_choices(data: Dataset) -> bool:
    """Whether the entries of the original's `sparse_targets` are the choices open to each item."""
    return bool(data.origin.info.get("choices"))


def open_outputs(lesson: Dataset) -> Sparse:
    """The targets of `lesson`, stored for just the choices that are open to its items."""
    choices, held = lesson.origin.sparse_targets, lesson.contents.targets
    if lesson.contents.origin_rows is not None:
        choices = choices[lesson.origin_rows]
    targets: Any = held if is_sparse(held) else lesson.targets
    if is_sparse(targets) and all(
        np.array_equal(getattr(targets, part), getattr(choices, part))
        for part in ("indptr", "indices")
    ):
        return targets
    rows = np.repeat(np.arange(choices.shape[0]), np.diff(choices.indptr))
    values = np.asarray(targets[rows, choices.indices], dtype=float).reshape(-1)
    return type(choices)((values, choices.indices, choices.indptr), shape=choices.shape)


def largest_entries(bounds: Ints, values: Floats) -> Ints:
    """The place in `values` of each row's largest, or the first of several; −1 for an empty row."""
    sizes = np.diff(bounds)
    starts = bounds[:-1][sizes > 0]
    largest = np.repeat(np.maximum.reduceat(values, starts), sizes[sizes > 0])
    winners = np.flatnonzero(values == largest)
    places = np.full(len(sizes), -1)
    places[sizes > 0] = winners[np.searchsorted(winners, starts)]
    return places


def chosen(lesson: Dataset, temperature: float, rng: np.random.Generator) -> Sparse:
    """One-hot targets: each item's largest open output, or a draw by softmax(outputs/T)."""
    outputs = open_outputs(lesson)
    values = outputs.data
    if temperature:
        values = values + temperature * rng.gumbel(size=len(values))
    places = largest_entries(outputs.indptr, values)
    bounds, columns = np.r_[0, np.cumsum(places >= 0)], outputs.indices[places[places >= 0]]
    return type(outputs)((np.ones(len(columns)), columns, bounds), shape=outputs.shape)
