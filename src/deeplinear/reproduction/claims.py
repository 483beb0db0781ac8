"""What a study returns: claims that were measured, and perhaps a figure."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

#: The source of a row that tests this library's own result, and not a paper's.
OURS = "deeplinear"


@dataclass(frozen=True)
class Claim:
    """One row of the table. `expected` and `measured` are numbers, lists of numbers or text.

    Attributes:
        holds: Whether the measurement is as expected. If not, the library is at fault, unless
            the row is a `known_miss`.
        overstated: What the paper says, where that is too strong. The row then states what does
            hold, and its expected value leaves out what the paper's wording would give.
        known_miss: Whether this is a paper's finding that our model is known not to reach.
        source: The passage that the row tests, if not that of its whole study.
    """

    name: str
    expected: Any
    measured: Any
    holds: bool
    overstated: str = ""
    known_miss: bool = False
    source: str = ""

    @property
    def verdict(self) -> str:
        """One of "holds", "overstated" (only the row's weaker form holds), "missed" and "fails"."""
        if self.holds:
            return "overstated" if self.overstated else "holds"
        return "missed" if self.known_miss else "fails"

    def citing(self, source: str) -> "Claim":
        """The same claim, as a test of that passage."""
        return replace(self, source=source)

    @classmethod
    def close(cls, name: str, expected: ArrayLike, measured: ArrayLike, within: float) -> "Claim":
        """The claim that every measured value lies `within` so much of the expected one."""
        wanted, found = np.asarray(expected, dtype=float), np.asarray(measured, dtype=float)
        holds = wanted.shape == found.shape and bool(np.all(np.abs(found - wanted) <= within))
        return cls(f"{name} (±{within:g})", wanted.tolist(), found.tolist(), holds)

    @classmethod
    def zero(cls, name: str, measured: ArrayLike, within: float) -> "Claim":
        """The claim that every measured gap or error is at most `within`."""
        return cls.close(name, np.zeros(np.shape(measured)), measured, within)

    @classmethod
    def follows(cls, name: str, one: ArrayLike, other: ArrayLike, within: float) -> "Claim":
        """The claim that two arrays agree. They are too long to show, so the row has their gap."""
        return cls.zero(f"{name}: largest gap", np.abs(np.subtract(one, other)).max(), within)

    @classmethod
    def equal(cls, name: str, expected: Any, measured: Any) -> "Claim":
        """The claim that a count, or a list, is the expected one."""
        return cls(name, expected, measured, measured == expected)

    @classmethod
    def over(cls, name: str, bound: float, measured: float) -> "Claim":
        """The claim that a finite value exceeds the `bound`."""
        return cls(name, f"over {bound:.3g}", float(measured), bool(bound < measured < np.inf))

    @classmethod
    def rising(cls, name: str, measured: ArrayLike) -> "Claim":
        """The claim that each value exceeds the one before it."""
        found = np.asarray(measured, dtype=float)
        return cls(name, "rising", found.tolist(), bool(np.all(np.diff(found) > 0)))

    @classmethod
    def between(
        cls, name: str, low: float, high: float, measured: ArrayLike, overstated: str = ""
    ) -> "Claim":
        """The claim that every measured value lies from `low` to `high`."""
        found = np.asarray(measured, dtype=float)
        holds = bool(np.all((low <= found) & (found <= high)))
        return cls(name, f"{low:g} to {high:g}", found.tolist(), holds, overstated)


@dataclass(frozen=True)
class Findings:
    """`draw` makes the figure (or its axes) from what was measured; `images` has any made yet."""

    claims: Sequence[Claim]
    draw: Callable[[], Any] | None = None
    images: Mapping[str, bytes] = field(default_factory=dict, repr=False)


Study = Callable[[], Findings]
