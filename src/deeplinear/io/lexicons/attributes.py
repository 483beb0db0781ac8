"""The meanings of an experiment's file: their attributes, and a user's own distances."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from rapidfuzz.distance import LCSseq

from deeplinear.arrays import Floats
from deeplinear.core.labels import first_few, folded
from deeplinear.errors import InputError
from deeplinear.io.cells.reader import read_second, without_reading_advice
from deeplinear.io.formats.grid import interpret, number_text
from deeplinear.io.lexicons.columns import LexiconColumns
from deeplinear.lexicon.meanings import label_text

_BETWEEN_VALUES = re.compile(r"(?<=\w)[\s_,;/|-]+(?=\w)")
# These follow the computer that saved both files. The other options describe one file's layout.
_SHARED_OPTIONS = ("encoding", "decimal")
# Values that span under this share of their period, as radians do of 360, are hardly on a circle.
_LEAST_ARC = 0.02
# Up to so many numbers may well be the labels of a designed attribute.
_MOST_LABELS = 6
_ANGLE_HEADING = re.compile(r"(?<![a-z])angle|degree|direction|orientation|rotation|\bhue")
_STEM_SAMPLE, _FEWEST_STEMS = 500, 5


def read_attribute(
    columns: LexiconColumns, place: int, matters: bool, notes: list[str]
) -> list[str]:
    """Each row's value of an attribute. Whether it is an amount `matters` if it gives distances."""
    cells, name = columns.cells, columns.cells.header[place]
    if place in columns.numeric or place in columns.circular:
        values, period = cells.numbers(place), columns.circular.get(place)
        if period and (np.ptp(values) > 2 * period or 0 < np.ptp(values) < _LEAST_ARC * period):
            raise InputError(
                f"{name!r} runs from {values.min():g} to {values.max():g}, but its period is "
                f"given as {period:g}. Give `circular` in the column's units."
            )
        return [number_text(number) for number in values.tolist()]
    labels = columns.labels(place)
    levels = list(dict.fromkeys(labels))
    numbers = np.array([interpret(text)[1] for text in levels])
    words = [text for text, number in zip(levels, numbers, strict=True) if np.isnan(number)]
    slip = len(words) == 1 and len(levels) > 2 and labels.count(words[0]) == 1
    if matters and (odd := words if slip else [text for text in words if text in ("?", "NA")]):
        notes.append(f"In the column {name!r}, {first_few(odd)} is read as a value of its own.")
    many = len(levels) > _MOST_LABELS and not words and not cells.text_columns([place])
    if matters and many and not columns.no_amounts:
        cure = f"For amounts give `numeric='{name}'`, for angles `circular='{name}=360'`"
        # Designs and agents number their categories 0, 1, 2, ….
        counts = not (numbers % 1).any() and np.ptp(numbers) < 2 * len(levels)
        if not columns.numeric and (not counts or cells.headed(_ANGLE_HEADING, [place])):
            raise InputError(
                f"{name!r} holds {len(levels):,} different numbers, from {numbers.min():g} to "
                f"{numbers.max():g}, so near ones may mean similar things. {cure}, and for "
                "unordered categories `numeric='none'`."
            )
        notes.append(f"The numbers in {name!r} are taken as unordered categories. {cure}.")
    return labels


def stem_hint(columns: LexiconColumns) -> list[str]:
    """A note that points to `inflect`, if most words hold nearly all of one attribute's value."""
    cells = columns.cells
    words = cells.column(next(iter(columns.signals.values())))[:_STEM_SAMPLE]
    for place in columns.meaning:
        values = cells.column(place)[:_STEM_SAMPLE]
        held = {
            value
            for value, word in zip(values, words, strict=True)
            if len(value) > 1 and LCSseq.similarity(value, word) >= max(2, 2 * len(value) / 3)
        }
        if len(set(values)) >= _FEWEST_STEMS and len(held) > 0.8 * len(set(values)):
            return [
                f"The words look like inflected forms of {cells.header[place]!r}. Here a stem is "
                "only a label, whose letters a network cannot copy. To learn rules of inflection, "
                "use deeplinear inflect."
            ]
    return []


class DistanceTable:
    """A file or DataFrame with the meanings' names above and to the left, in any order.

    One triangle, and the diagonal, may be left blank. `file_options` are the lexicons' own.
    """

    def __init__(self, source: Any, file_options: Mapping[str, Any]) -> None:
        if isinstance(source, np.ndarray | list):
            raise InputError(
                "`distances` needs the meanings' names. Give a file, or a DataFrame with the "
                "names as its index and columns."
            )
        if hasattr(source, "iloc") and len(source) == len(source.columns):
            index, header = (list(map(label_text, axis)) for axis in source.axes)
            source = source.set_axis(index).set_axis(header, axis=1)
        shared = {name: value for name, value in file_options.items() if name in _SHARED_OPTIONS}
        reword = partial(without_reading_advice, shared=_SHARED_OPTIONS)
        cells = read_second(source, reword, header=True, **shared)
        rows, columns = list(map(_key, cells.column(0))), list(map(_key, cells.header[1:]))
        if sorted(rows) != sorted(columns) or len(set(rows)) < len(rows):
            odd = sorted(set(rows) ^ set(columns))
            raise InputError(
                f"{cells.source} must be a square table of distances, with each meaning's name "
                f"once in its first row and once in its first column. It has {len(rows):,} rows "
                f"and {len(columns):,} columns"
                + (f", which differ in {first_few(odd)}." if odd else ".")
            )
        column_of = {name: place for place, name in enumerate(columns, 1)}
        values = cells.block([column_of[name] for name in rows])
        np.fill_diagonal(values, np.nan_to_num(values.diagonal()))
        self.source, self.places = cells.source, {name: place for place, name in enumerate(rows)}
        self.values = np.where(np.isnan(values), values.T, values)

    def among(self, meanings: Sequence[tuple[str, ...]]) -> Floats:
        """The distances between `meanings`, each of which is named by its attributes' values."""
        names = [" ".join(meaning) for meaning in meanings]
        if absent := [name for name in names if _key(name) not in self.places]:
            raise InputError(
                f"{self.source} has no distances for {first_few(absent)}. It names "
                f"{first_few(list(self.places))}. Name each of its rows and columns by a meaning's "
                "values, in the order of the meaning's columns."
            )
        places = [self.places[_key(name)] for name in names]
        if len(set(places)) < len(places):
            alike = [name for name, at in zip(names, places, strict=True) if places.count(at) > 1]
            raise InputError(f"{self.source} cannot tell {first_few(alike)} apart. Rename one.")
        return self.values[np.ix_(places, places)]


def _key(name: str) -> str:
    """A name without regard to case, or to the sign between its values, as in red_circle."""
    return _BETWEEN_VALUES.sub(" ", folded(name))
