"""Read a user's own table of distances between meanings."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.labels import first_few, folded
from deeplinear.errors import InputError
from deeplinear.io.cells.reader import read_cells
from deeplinear.io.formats.opening import without_reading_advice
from deeplinear.lexicon.meanings import label_text

_BETWEEN_VALUES = re.compile(r"(?<=\w)[\s_,;/|-]+(?=\w)")
# These follow the computer that saved both files. The other options describe one file's layout.
_SHARED_OPTIONS = ("encoding", "decimal")


@dataclass(frozen=True)
class DistanceTable:
    """A square table, and the place in it of each meaning's name."""

    source: str
    places: dict[str, int]
    values: Floats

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


def read_distances(source: Any, file_options: Mapping[str, Any]) -> DistanceTable:
    """A file or DataFrame with the meanings' names above and to the left, in any order.

    One triangle, and the diagonal, may be left blank. `file_options` are the lexicons' own.
    """
    if isinstance(source, np.ndarray | list):
        raise InputError(
            "`distances` needs the meanings' names. Give a file, or a DataFrame with the names as "
            "its index and columns."
        )
    if hasattr(source, "iloc") and len(source) == len(source.columns):
        source = source.set_axis([label_text(label) for label in source.index]).rename_axis(
            "meaning"
        )
        source = source.set_axis([label_text(label) for label in source.columns], axis=1)
    shared = {name: value for name, value in file_options.items() if name in _SHARED_OPTIONS}
    try:
        cells = read_cells(source, header=True, **shared)
    except InputError as error:
        raise InputError(without_reading_advice(str(error), _SHARED_OPTIONS)) from None
    rows, columns = list(map(_key, cells.column(0))), list(map(_key, cells.header[1:]))
    if sorted(rows) != sorted(columns) or len(set(rows)) < len(rows):
        odd = sorted(set(rows) ^ set(columns))
        raise InputError(
            f"{cells.source} must be a square table of distances, with each meaning's name once "
            f"in its first row and once in its first column. It has {len(rows):,} rows and "
            f"{len(columns):,} columns" + (f", which differ in {first_few(odd)}." if odd else ".")
        )
    column_of = {name: place for place, name in enumerate(columns, 1)}
    values = cells.block([column_of[name] for name in rows])
    np.fill_diagonal(values, np.nan_to_num(values.diagonal()))
    values = np.where(np.isnan(values), values.T, values)
    return DistanceTable(cells.source, {name: place for place, name in enumerate(rows)}, values)


def _key(name: str) -> str:
    """A name without regard to case, or to the sign between its values, as in red_circle."""
    return _BETWEEN_VALUES.sub(" ", folded(name))
