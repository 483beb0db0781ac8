"""What a study returns: claims that were measured, and perhaps a figure."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Claim:
    """One row of the table. `expected` and `measured` are numbers, lists of numbers or text."""

    name: str
    expected: Any
    measured: Any
    holds: bool

    @classmethod
    def close(cls, name: str, expected: ArrayLike, measured: ArrayLike, within: float) -> "Claim":
        """The claim that every measured value lies `within` so much of the expected one."""
        wanted, found = np.asarray(expected, dtype=float), np.asarray(measured, dtype=float)
        holds = wanted.shape == found.shape and bool(np.all(np.abs(found - wanted) <= within))
        return cls(f"{name} (±{within:g})", wanted.tolist(), found.tolist(), holds)


@dataclass(frozen=True)
class Findings:
    """`draw` makes the figure (or its axes) from what was measured; it runs only if asked for."""

    claims: Sequence[Claim]
    draw: Callable[[], Any] | None = None


Study = Callable[[], Findings]
