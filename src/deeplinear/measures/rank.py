"""The rank-cardinality ratio (Definition 1 of Jarvis, Klein, Rosman and Saxe), on plain arrays."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.inputs import Inputs
from deeplinear.core.labels import as_table, by_name, labels_of
from deeplinear.errors import InputError, positive_number

# Without a tolerance, what is smaller than this share of the data's size counts as rounding.
_NOISE = 1e-9
# Distances come from inner products, which resolve only half the digits.
_RESOLUTION = 1e-6
_ROWS_AT_ONCE = 512


@dataclass(frozen=True)
class Ratio:
    """The counts behind a rank-cardinality ratio."""

    rank: int
    distinct_inputs: int
    distinct_outputs: int

    @property
    def value(self) -> Fraction:
        """rank/min(distinct inputs, distinct outputs), exact so that verdicts never round."""
        return Fraction(self.rank, min(self.distinct_inputs, self.distinct_outputs))


class Meanings:
    """Inputs against which many sets of outputs are measured."""

    def __init__(self, inputs: Inputs) -> None:
        self._inputs = inputs

    @cached_property
    def distinct(self) -> int:
        """How many of the inputs differ by more than rounding."""
        rows = self._inputs.given_rows
        return len(self._inputs.weights) if rows is None else distinct_rows(rows)

    @property
    def own_ratio(self) -> Ratio:
        """RCR(X, X)."""
        return Ratio(len(self._inputs.eigenbasis.variances), self.distinct, self.distinct)

    def ratio(
        self, outputs: Floats, tolerance: float | None = None, rank: int | None = None
    ) -> Ratio:
        """RCR(X, Y) for `outputs`, shape (items, outputs); see `rank_cardinality_ratio`.

        Giving the `rank`, where it is known, spares a decomposition.
        """
        rank = self._rank(outputs, tolerance) if rank is None else rank
        distinct = distinct_rows(outputs, tolerance and tolerance * self._spacing)
        # A mode at the very tolerance may count in the rank and yet tell no outputs apart.
        return Ratio(min(rank, self.distinct, distinct), self.distinct, distinct)

    def _rank(self, outputs: Floats, tolerance: float | None) -> int:
        inputs, frame = self._inputs, self._inputs.eigenbasis
        cross = frame.enter(inputs.summed(outputs))
        if tolerance is not None:
            return _count_above(cross / frame.variances, tolerance)
        size = math.sqrt(np.einsum("ij,ij->i", outputs, outputs) @ inputs.weights)
        return _count_above(cross / np.sqrt(frame.variances), _NOISE * size)

    @cached_property
    def _spacing(self) -> float:
        """The distance between two orthogonal inputs as long as the longest."""
        rows = self._inputs.given_rows
        return math.sqrt(2 * (1 if rows is None else np.einsum("ij,ij->i", rows, rows).max()))


def rank_cardinality_ratio(inputs: Any, outputs: Any, tolerance: float | None = None) -> float:
    """RCR(X, Y) = rank(YXᵀ)/min(distinct inputs, distinct outputs).

    It is 1 where every item needs a dimension of its own, and smaller where a few dimensions
    combine to tell many items apart.

    Args:
        inputs: X, shape (items, inputs). None gives one-hot items.
        outputs: Y, shape (items, outputs).
        tolerance: ρ, a strength. The rank counts the singular values above ρ of the least-squares
            map from X to Y. Two outputs are the same if they lie within ρ·√2·max‖x‖, which is how
            far a map of strength ρ can part two orthogonal inputs. By default only rounding is
            ignored.

    Returns:
        The ratio, from 0 to 1 (Definition 1 of Jarvis, Klein, Rosman and Saxe).

    Examples:
        Two bits tell four items apart.

        >>> import deeplinear as dl
        >>> bits = [[1, 1], [1, -1], [-1, 1], [-1, -1]]
        >>> dl.systematicity.rank_cardinality_ratio(None, bits)
        0.5
    """
    y = as_table(outputs, "outputs").values
    if (items := labels_of(outputs)) is not None:
        inputs = by_name(inputs, items, "inputs")
    x = None if inputs is None else as_table(inputs, "inputs").values
    if x is not None and len(x) != len(y):
        raise InputError(
            f"inputs has {len(x)} rows and outputs has {len(y)}. Both need one row for each item."
        )
    if tolerance is not None:
        tolerance = positive_number("tolerance", tolerance)
    return float(Meanings(Inputs(x, np.full(len(y), 1 / len(y)))).ratio(y, tolerance).value)


def distinct_rows(rows: Floats, radius: float | None = None) -> int:
    """How many rows are left when each, shortest first, absorbs the later ones within `radius`.

    Joining neighbours of neighbours instead would make one signal of a whole continuum.
    """
    if radius is None:
        sizes = np.abs(rows).max(axis=0, initial=0.0)
        floor = _NOISE / _RESOLUTION * sizes.max(initial=0.0)
        rows, radius = rows / np.maximum(sizes, floor or 1.0), 0.0
    rows = rows - rows.mean(axis=0)
    squares = np.einsum("ij,ij->i", rows, rows)
    order = np.argsort(squares, kind="stable")
    rows, squares = rows[order], squares[order]
    lengths = np.sqrt(squares)
    radius = max(radius, _RESOLUTION * lengths[-1]) if radius else _RESOLUTION * max(lengths[-1], 1)

    def near(first: Any, second: Any) -> Any:
        products = rows[first] @ rows[second].T
        return squares[first, None] + squares[second] - 2 * products <= radius**2

    counted = np.zeros(len(rows), dtype=bool)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        block = slice(start, start + _ROWS_AT_ONCE)
        # Rows whose lengths differ by more than the radius cannot be near.
        reach = int(np.searchsorted(lengths, lengths[start] - radius))
        free = ~near(block, reach + np.flatnonzero(counted[reach:start])).any(axis=1)
        for row, neighbours in enumerate(near(block, block)):
            if free[row]:
                counted[start + row] = True
                free &= ~neighbours
    return int(counted.sum())


def _count_above(matrix: Floats, threshold: float) -> int:
    """How many singular values exceed `threshold`."""
    if not matrix.any():
        return 0
    if threshold < _RESOLUTION * np.linalg.norm(matrix):
        return int(np.count_nonzero(np.linalg.svd(matrix, compute_uv=False) > threshold))
    gram = matrix @ matrix.T if len(matrix) < matrix.shape[1] else matrix.T @ matrix
    return int(np.count_nonzero(np.linalg.eigvalsh(gram) > threshold**2))
