"""Meanings: rows of attribute values, their distances, and their input vectors."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deeplinear.arrays import Floats, Ints, frozen
from deeplinear.core.labels import by_name
from deeplinear.errors import InputError, invalid, positive_number, unknown_name
from deeplinear.machine import require_memory


@dataclass(frozen=True, init=False, eq=False)
class Meanings:
    """What the words of a lexicon stand for. Immutable.

    Args:
        attributes: For each attribute, every meaning's value: a dictionary or a DataFrame. Series
            are paired by their index.
        numeric: Attributes whose values lie on a line. The others are categories.
        circular: Attributes whose values lie on a circle, each with its period, such as 360.
        distances: Your own distances, shape (meanings, meanings), in place of those that the
            attributes give. They are divided by the largest. A DataFrame is matched by name.

    Examples:
        >>> import deeplinear as dl
        >>> attributes = {"shape": ["dot", "dot", "box"], "size": [1, 3, 2]}
        >>> meanings = dl.lexicon.Meanings(attributes, numeric="size")
        >>> meanings.distances[0].tolist()
        [0.0, 0.5, 0.75]
    """

    attributes: Mapping[str, tuple[str, ...]]
    numeric: tuple[str, ...]
    circular: Mapping[str, float]
    own_distances: Floats | None
    #: The index of the table that the attributes came from, if it had one.
    _index: tuple[str, ...]

    def __init__(
        self,
        attributes: Mapping[str, Any],
        numeric: str | Sequence[str] = (),
        circular: Mapping[str, float] | None = None,
        distances: Any = None,
    ) -> None:
        if not hasattr(attributes, "items"):
            raise invalid("meanings", "a dictionary or DataFrame of attributes", attributes)
        indexes = (values.index for _, values in attributes.items() if hasattr(values, "iloc"))
        index = tuple(map(str, next(indexes, ())))
        object.__setattr__(self, "_index", index)
        columns = {
            str(name): _values(name, by_name(values, index, "meanings", "row") if index else values)
            for name, values in attributes.items()
        }
        lengths = sorted({len(values) for values in columns.values()})
        if len(lengths) != 1 or not lengths[0]:
            raise invalid("The attributes' lengths", "equal, and above 0", lengths)
        periods = {
            name: positive_number(f"The period of {name!r}", period)
            for name, period in (circular or {}).items()
        }
        lines = [numeric] if isinstance(numeric, str) else numeric
        object.__setattr__(self, "attributes", MappingProxyType(columns))
        object.__setattr__(self, "numeric", tuple(name for name in lines if name not in periods))
        object.__setattr__(self, "circular", MappingProxyType(periods))
        for name in (*self.numeric, *periods):
            if name not in columns:
                raise unknown_name("attribute", name, columns)
            self._numbers(name)
        row, count = Counter(self.rows).most_common(1)[0]
        if count > 1:
            raise InputError(
                f"The meaning {' '.join(row)!r} occurs {count} times. Give each meaning once, or "
                "add the attribute that tells them apart."
            )
        if distances is not None:
            for axis in ("index", "columns"):
                distances = self.in_order(distances, "distances", axis)
            distances = _checked_distances(distances, self.names)
        object.__setattr__(self, "own_distances", distances)

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return f"Meanings({len(self)} of {', '.join(self.attributes)})"

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        given = dict(self.attributes), self.numeric, dict(self.circular), self.own_distances
        return Meanings, given

    @cached_property
    def rows(self) -> tuple[tuple[str, ...], ...]:
        """Each meaning's values."""
        return tuple(zip(*self.attributes.values(), strict=True))

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Each meaning's values as one text."""
        return tuple(" ".join(row) for row in self.rows)

    @cached_property
    def levels(self) -> Ints:
        """Each value's number within its attribute, shape (meanings, attributes)."""
        return frozen(np.array([numbered(values) for values in self.attributes.values()]).T)

    @cached_property
    def distances(self) -> Floats:
        """The mean difference over attributes, shape (meanings, meanings).

        A category differs by 0 or 1, a numeric attribute by |a − b| ÷ its range, and a circular
        one by the shorter arc ÷ half the period.
        """
        require_memory(4 * len(self) ** 2, f"Comparing {len(self):,} meanings", "Use fewer.")
        everything = np.arange(len(self))
        return frozen(self.between(everything, everything))

    @property
    def categorical(self) -> bool:
        """Whether a distance is only the share of attributes that differ."""
        return not (self.numeric or self.circular) and self.own_distances is None

    def between(self, rows: Ints, columns: Ints) -> Floats:
        """A block of `distances`, without the memory that all of them would take."""
        if self.own_distances is not None:
            return self.own_distances[np.ix_(rows, columns)]
        total = self.differing(rows, columns).astype(float)
        for name, places in self._places.items():
            gaps = np.abs(places[rows, None] - places[columns])
            total += 2 * np.minimum(gaps, 1 - gaps) if name in self.circular else gaps
        # Equal distances must tie when they are ranked.
        return np.asarray(np.round(total / len(self.attributes), 13))

    def differing(self, rows: Ints, columns: Ints) -> NDArray[np.unsignedinteger]:
        """How many of the attributes that are categories differ, shape (rows, columns)."""
        counts = np.zeros((len(rows), len(columns)), np.min_scalar_type(len(self.attributes)))
        for levels in self._categories:
            counts += levels[rows, None] != levels[columns]
        return counts

    def in_order(self, values: Any, parameter: str, axis: str = "index") -> Any:
        """An argument in the order of the meanings, if it has labels; otherwise as it is.

        A label is a meaning's name, a tuple of its values, or its row's label in the table that
        the attributes came from.
        """
        if isinstance(values, Mapping):
            named = {label_text(label): value for label, value in values.items()}
            return by_name(named, self.names, parameter, "meaning")
        if not (hasattr(values, "iloc") and hasattr(values, axis)):
            return by_name(values, self.names, parameter, "meaning", axis=axis)
        labels = getattr(values, axis)
        if set(labels.names) == set(self.attributes):
            if labels.nlevels > 1:
                labels = labels.reorder_levels(list(self.attributes))
        elif self._index and set(self._index) <= set(map(str, labels)):
            return by_name(values, self._index, parameter, "meaning", axis=axis)
        elif labels.name is None and list(labels) == list(range(len(self))):
            # Row numbers must not be taken for the values of a lone numeric attribute.
            return values
        if labels.nlevels > 1:
            values = values.set_axis(list(map(label_text, labels)), axis=axis)
        return by_name(values, self.names, parameter, "meaning", axis=axis)

    def places_of(self, others: "Meanings") -> list[int | None]:
        """Where each of `others` stands among these meanings; None if it is not among them."""
        if others is self:
            return list(range(len(self)))
        rows: Iterable[tuple[str, ...]] = others.rows
        if others.attributes.keys() == self.attributes.keys():
            rows = zip(*(others.attributes[name] for name in self.attributes), strict=True)
        places = {row: place for place, row in enumerate(self.rows)}
        return [places.get(row) for row in rows]

    def inputs(self, *, sparse: bool = False) -> dict[str, tuple[list[str], Any]]:
        """For each attribute, the names of its input columns and their values.

        A category is one-hot. A numeric value at the share t of its range is (1 − t, t), and a
        circular one is its cosine and sine, so that near values have near inputs. If `sparse`,
        each category's values come as a SciPy matrix.
        """
        blocks = {}
        for (name, values), levels in zip(self.attributes.items(), self.levels.T, strict=True):
            if name in self.circular:
                angles = 2 * math.pi * self._places[name]
                labels, block = ["cos", "sin"], np.column_stack([np.cos(angles), np.sin(angles)])
            elif name in self.numeric:
                places = self._places[name]
                labels, block = ["low", "high"], np.column_stack([1 - places, places])
            else:
                labels, block = list(dict.fromkeys(values)), _one_hot(levels, sparse)
            blocks[name] = [f"{name}={label}" for label in labels], block
        return blocks

    @cached_property
    def _categories(self) -> list[NDArray[np.unsignedinteger]]:
        """Their levels, in the narrowest type, which is the quickest to compare."""
        named = zip(self.attributes, self.levels.T, strict=True)
        kept = [levels for name, levels in named if name not in self._places]
        return [levels.astype(np.min_scalar_type(levels.max())) for levels in kept]

    @cached_property
    def _places(self) -> dict[str, Floats]:
        """Numeric and circular values, as shares of the range or of the period."""
        places = {name: self._numbers(name) / period % 1 for name, period in self.circular.items()}
        for name in self.numeric:
            values = self._numbers(name)
            places[name] = (values - values.min()) / (np.ptp(values) or 1.0)
        return places

    def _numbers(self, name: str) -> Floats:
        for value in self.attributes[name]:
            try:
                finite = math.isfinite(float(value))
            except ValueError:
                finite = False
            if not finite:
                raise invalid(f"Each value of the numeric or circular {name!r}", "a number", value)
        return np.array(self.attributes[name], dtype=float)


def _one_hot(levels: Ints, sparse: bool) -> Any:
    if not sparse:
        return (levels[:, None] == np.arange(levels.max() + 1)).astype(float)
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(levels)), (np.arange(len(levels)), levels)))


def label_text(label: object) -> str:
    """A label as a meaning's name: a tuple's values are parted by spaces."""
    return " ".join(map(str, label)) if isinstance(label, tuple) else str(label)


def _values(name: object, values: Iterable[object]) -> tuple[str, ...]:
    cells = list(values)
    for row, cell in enumerate(cells):
        if is_missing(cell):
            raise InputError(
                f"The attribute {name!r} has no value ({cell}) for meaning {row}, counted from 0. "
                "Fill the cell, or drop the row."
            )
    return tuple(map(str, cells))


def is_missing(cell: object) -> bool:
    """Whether a cell is None, NaN, or one of pandas' marks of a missing value."""
    return cell is None or type(cell).__name__ == "NAType" or bool(cell != cell)


def _checked_distances(distances: Any, names: Sequence[str]) -> Floats:
    try:
        values = np.array(distances, dtype=float)
    except (TypeError, ValueError):
        raise invalid("distances", "a square table of numbers", type(distances).__name__) from None
    if values.shape != (len(names), len(names)):
        raise invalid("The shape of `distances`", str((len(names), len(names))), values.shape)
    rounding = 1e-6 * np.abs(values).max(where=np.isfinite(values), initial=0.0)
    faults = {
        "Give a number for every pair.": ~np.isfinite(values),
        "A meaning's distance to itself must be 0; if these are similarities, subtract them from "
        "the largest.": np.diag(np.abs(values.diagonal()) > rounding),
        "No distance can be below 0.": values < -rounding,
    }
    if np.isfinite(values).all():
        faults["It must be the same in both directions."] = np.abs(values - values.T) > rounding
    for cure, wrong in faults.items():
        if wrong.any():
            row, column = np.argwhere(wrong)[0]
            raise InputError(
                f"The distance from {names[row]!r} to {names[column]!r} is "
                f"{values[row, column]:g}. {cure}"
            )
    values = np.maximum(values + values.T, 0)
    np.fill_diagonal(values, 0)
    return frozen(np.asarray(np.round(values / (values.max() or 1.0), 13), dtype=np.float64))


def numbered(values: Iterable[object]) -> Ints:
    """Each value's number among the distinct ones, in order of appearance."""
    seen: dict[object, int] = {}
    return np.array([seen.setdefault(value, len(seen)) for value in values], dtype=np.int64)
