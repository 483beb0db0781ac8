"""Meanings: rows of attribute values, their distances, and their input vectors."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType

import numpy as np

from deeplinear.arrays import Floats, Ints, frozen
from deeplinear.core.memory import require_memory
from deeplinear.errors import InputError, invalid, positive_number, unknown_name


@dataclass(frozen=True, init=False, eq=False)
class Meanings:
    """What the words of a lexicon stand for. Immutable.

    Args:
        attributes: For each attribute, every meaning's value: a dictionary or a DataFrame.
        numeric: Attributes whose values lie on a line. The others are categories.
        circular: Attributes whose values lie on a circle, each with its period, such as 360.
    """

    attributes: Mapping[str, tuple[str, ...]]
    numeric: tuple[str, ...]
    circular: Mapping[str, float]

    def __init__(
        self,
        attributes: Mapping[str, Iterable[object]],
        numeric: str | Sequence[str] = (),
        circular: Mapping[str, float] | None = None,
    ) -> None:
        if not hasattr(attributes, "items"):
            raise invalid("meanings", "a dictionary or DataFrame of attributes", attributes)
        columns = {str(name): tuple(map(str, values)) for name, values in attributes.items()}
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

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return f"Meanings({len(self)} of {', '.join(self.attributes)})"

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Meanings, (dict(self.attributes), self.numeric, dict(self.circular))

    @cached_property
    def rows(self) -> tuple[tuple[str, ...], ...]:
        """Each meaning's values."""
        return tuple(zip(*self.attributes.values(), strict=True))

    @property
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
        total = np.zeros((len(self), len(self)))
        for name, levels in zip(self.attributes, self.levels.T, strict=True):
            if name not in self.numeric and name not in self.circular:
                total += levels[:, None] != levels
                continue
            places = self._places(name)
            gaps = np.abs(places[:, None] - places)
            total += 2 * np.minimum(gaps, 1 - gaps) if name in self.circular else gaps
        # Equal distances must tie when they are ranked.
        return frozen(np.round(total / len(self.attributes), 13))

    def inputs(self) -> dict[str, tuple[list[str], Floats]]:
        """For each attribute, the names of its input columns and their values.

        A category is one-hot. A numeric value at the share t of its range is (1 − t, t), and a
        circular one is its cosine and sine, so that near values have near inputs.
        """
        blocks = {}
        for (name, values), levels in zip(self.attributes.items(), self.levels.T, strict=True):
            if name in self.circular:
                angles = 2 * math.pi * self._places(name)
                labels, block = ["cos", "sin"], np.column_stack([np.cos(angles), np.sin(angles)])
            elif name in self.numeric:
                places = self._places(name)
                labels, block = ["low", "high"], np.column_stack([1 - places, places])
            else:
                labels = list(dict.fromkeys(values))
                block = (levels[:, None] == np.arange(len(labels))).astype(float)
            blocks[name] = [f"{name}={label}" for label in labels], block
        return blocks

    def _places(self, name: str) -> Floats:
        """Values as shares of the period or of the range."""
        values = self._numbers(name)
        if name in self.circular:
            return values / self.circular[name] % 1
        return np.asarray((values - values.min()) / (np.ptp(values) or 1.0))

    def _numbers(self, name: str) -> Floats:
        for value in self.attributes[name]:
            try:
                finite = math.isfinite(float(value))
            except ValueError:
                finite = False
            if not finite:
                raise invalid(f"Each value of the numeric or circular {name!r}", "a number", value)
        return np.array(self.attributes[name], dtype=float)


def numbered(values: Iterable[object]) -> Ints:
    """Each value's number among the distinct ones, in order of appearance."""
    seen: dict[object, int] = {}
    return np.array([seen.setdefault(value, len(seen)) for value in values], dtype=np.int64)
