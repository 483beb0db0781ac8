"""Tables as weighted sums of outer products, small enough to ship in a page.

A frame is the table Σ_k w_k·l_k·r_kᵀ over a stretch of the terms (l_k, r_k). The frames of a closed
form all share one stretch, the modes; any other frame brings its own, from its SVD.
"""

import base64
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deeplinear.arrays import Floats

#: A table, or two thin factors whose product it is.
Table = Floats | tuple[Floats, Floats]

_FULL_SCALE = 32767


class Terms:
    """Collects frames. The vectors are held as 16-bit integers, and the weights as 32-bit floats.

    Args:
        negligible: The largest change to a value that leaving out weak terms may make.

    Attributes:
        error: A bound on the distance of any value of any frame from the exact one.
    """

    def __init__(self, negligible: float) -> None:
        self.error, self._negligible = 0.0, negligible
        self._lefts: list[NDArray[np.int16]] = []
        self._rights: list[NDArray[np.int16]] = []
        self._weights: list[Floats] = []
        self._frames: list[tuple[int, int]] = []
        self._count = 0

    @property
    def size(self) -> int:
        """How many numbers the vectors take."""
        return sum(part.size for part in self._lefts + self._rights)

    def add(self, left: Floats, right: Floats, weights: Floats, dropped: float = 0.0) -> list[int]:
        """Add the frames `left`.T @ diag(w) @ `right` for each row w, and give their numbers."""
        (lefts, left_units), (rights, right_units) = quantised(left), quantised(right)
        weights = weights * left_units * right_units
        # Each weight is now the largest cell of its term.
        tails = _tail_sums(np.abs(weights).T).T
        kept = tails > self._negligible
        counts = kept.sum(axis=1)
        used = int(counts.max())
        lefts, rights = lefts[:used], rights[:used]
        largest = np.abs(weights[:, :used]).max(axis=0)
        reach = sum((largest @ np.abs(side)).max() for side in (lefts, rights)) / _FULL_SCALE
        rounding = reach / (2 * _FULL_SCALE) + largest.sum() * 1e-7
        self.error = max(self.error, dropped + np.max(tails, where=~kept, initial=0) + rounding)
        first = len(self._frames)
        self._frames += [(self._count, count) for count in counts.tolist()]
        self._weights.append(weights[kept])
        self._lefts.append(lefts)
        self._rights.append(rights)
        self._count += used
        return list(range(first, len(self._frames)))

    def add_table(self, table: Table) -> int:
        """Add one frame, and give its number."""
        left, right = self.factored(table)
        whole = table[0] @ table[1] if isinstance(table, tuple) else table
        dropped = float(np.abs(whole - left.T @ right).max())
        return self.add(left, right, np.ones((1, len(left))), dropped)[0]

    def factored(self, table: Table) -> tuple[Floats, Floats]:
        """The leading terms of the SVD of `table`, each a row of the two results."""
        basis, parts = None, table if isinstance(table, tuple) else (table,)
        if len(parts[0]) > parts[-1].shape[1]:
            turned = (table[1].T, table[0].T) if isinstance(table, tuple) else table.T
            return self.factored(turned)[::-1]
        if isinstance(table, tuple):
            basis, triangle = np.linalg.qr(table[0])
            table = triangle @ table[1]
        turn = np.linalg.eigh(table @ table.T)[1].T[::-1]
        left, right = turn if basis is None else turn @ basis.T, turn @ table
        # By Cauchy and Schwarz, no cell of the terms from k on exceeds this.
        tails = np.sqrt(_tail_sums(left**2).max(axis=1) * _tail_sums(right**2).max(axis=1))
        count = np.count_nonzero(tails > self._negligible)
        return left[:count], right[:count]

    def payload(self) -> dict[str, Any]:
        """What `assets/store.js` reads."""
        return {
            "left": packed(np.concatenate(self._lefts), "<i2"),
            "right": packed(np.concatenate(self._rights), "<i2"),
            "weights": packed(np.concatenate(self._weights), "<f4"),
            "frames": packed(np.array(self._frames), "<i4"),
        }


def quantised(rows: Floats) -> tuple[NDArray[np.int16], Floats]:
    """Each row as 16-bit integers, and the size that the largest integer stands for."""
    units = np.abs(rows).max(axis=1)
    scaled = rows / np.where(units > 0, units, 1.0)[:, None] * _FULL_SCALE
    return np.rint(scaled).astype(np.int16), units


def packed(array: NDArray[Any], kind: str, *, sparse: bool = False) -> dict[str, Any]:
    """An array as text. Only `sparse` ones are worth the time of compressing."""
    raw = np.ascontiguousarray(array, dtype=kind).tobytes()
    text = base64.b64encode(zlib.compress(raw, 1) if sparse else raw).decode()
    return {"kind": kind, "deflated": sparse, "text": text}


def _tail_sums(values: Floats) -> Floats:
    """Row k is the sum of the rows from k on."""
    return np.cumsum(values[::-1], axis=0)[::-1]
