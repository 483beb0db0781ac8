"""Turn a column of frequencies, or of their logarithms, into items' weights."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.labels import LARGEST_ENTRY, first_few, folded
from deeplinear.errors import InputError, invalid
from deeplinear.io.cells.reader import Cells

# As in log(freq), Lg10WF, WordLogFreq and Zipf-value, but not in logins or catalog.
_LOGARITHMS = re.compile(r"(?<![a-z])(log(?![aeiou])|ln|lg)|log.?freq|zipf")
_RANKS = re.compile(r"(?<![a-z])ranks?(?![a-z])|freqrank")
# No corpus has e^30 words.
_LARGEST_LOGARITHM = 30


@dataclass(frozen=True)
class Weighting:
    """An item's weight is f^`power`, where its cell holds f, or its logarithm to the `base`."""

    base: float | None = None
    power: float | None = None

    @classmethod
    def of(cls, weight: Any, weight_log: float | str | None, weight_power: Any) -> "Weighting":
        """Check the readers' arguments."""
        for parameter, given in (("weight_log", weight_log), ("weight_power", weight_power)):
            if given is not None and weight is None:
                raise InputError(
                    f"`{parameter}` describes a column of frequencies. Name it with `weight`."
                )
        base, power = _as_number(weight_log), _as_number(weight_power)
        if base is not None and not 1 < base < math.inf:
            raise invalid("weight_log", "the logarithms' base, such as 10, 2 or e", weight_log)
        if power is not None and not math.isfinite(power):
            raise invalid("weight_power", "a finite number", weight_power)
        return cls(base, power)

    def read(self, cells: Cells, column: int) -> Floats:
        """The weights in a column that has no gaps."""
        values = cells.numbers(column)
        return self.weights(cells.header[column], values, lambda row: cells.where(row, column))

    def _require_frequencies(self, heading: str, values: Floats) -> None:
        if self.base is not None or self.power is not None:
            return
        as_they_stand = "To use the numbers as they stand, give `weight_power=1`."
        largest = np.nanmax(values, initial=0)
        if _LOGARITHMS.search(folded(heading)) and 1 < largest < _LARGEST_LOGARITHM:
            raise InputError(
                f"{heading!r} looks like logarithms of frequencies. Give their base, as in "
                f"`weight_log=10`. {as_they_stand}"
            )
        if _RANKS.search(folded(heading)):
            raise InputError(
                f"{heading!r} looks like ranks, by which the commonest item would weigh least. For "
                f"Zipf's law, give `weight_power=-1`. {as_they_stand}"
            )

    def weights(self, heading: str, values: Floats, where: Callable[[int], str]) -> Floats:
        """The weights of a column's `values`. NaN stays NaN; `where` names a row's cell."""
        self._require_frequencies(heading, values)
        power = 1.0 if self.power is None else self.power

        def refuse(wrong: Any, cure: str) -> None:
            if wrong.any():
                row = int(np.argmax(wrong))
                raise InputError(f"{where(row)}, has {values[row]:g}. {cure}")

        if self.base is None:
            refuse(
                values < 0,
                "The values of `weight` must be 0 or more. "
                "If they are logarithms, give their base with `weight_log`.",
            )
            refuse((values == 0) & (power < 0), "A negative `weight_power` needs more than 0.")
        with np.errstate(over="ignore"):
            weights = values**power if self.base is None else self.base ** (values * power)
        refuse(
            weights > LARGEST_ENTRY,
            f"Its weight would be above {LARGEST_ENTRY:g}. "
            "If the column holds counts, leave out `weight_log` or lower `weight_power`.",
        )
        weights[np.isnan(values)] = np.nan
        if not (weights > 0).any():
            refuse(weights == 0, "The values of `weight` must not all be 0.")
        return weights


def note_unheard(names: Sequence[str], weights: Floats | None) -> list[str]:
    """A note on the items whose weight is 0, as a word that a corpus lacks often has."""
    if weights is None or not (rows := np.flatnonzero(weights == 0).tolist()):
        return []
    return [f"Items with a weight of 0 are never taught: {first_few([names[r] for r in rows])}."]


def _as_number(given: Any) -> float | None:
    """None for None, and NaN for what is no number."""
    if given is None or isinstance(given, bool) or not isinstance(given, Real | str):
        return None if given is None else math.nan
    try:
        return math.e if str(given).strip().lower() == "e" else float(given)
    except ValueError:
        return math.nan
