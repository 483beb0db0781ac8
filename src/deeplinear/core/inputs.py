"""A dataset's inputs and their covariance's eigenbasis, shared by all generations of a chain."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from deeplinear.arrays import Floats, equal_stretches, frozen
from deeplinear.core.memory import require_memory

#: Values this close are equal up to rounding, so treating them as equal changes no result.
ROUNDING = 1e-13
# Inputs of so many cells, of which at most this share is filled, are multiplied as sparse ones.
_LARGE, _SPARSE = 250_000, 0.02


@dataclass(frozen=True, eq=False)
class Frame:
    """Σx = Q diag(d) Qᵀ, without its null space.

    Attributes:
        vectors: Q, shape (inputs, rank); None stands for the identity.
        variances: d, shape (rank,).
    """

    vectors: Floats | None
    variances: Floats

    @classmethod
    def of_covariance(cls, covariance: Floats) -> "Frame":
        """The frame of a symmetric Σx."""
        variances, vectors = np.linalg.eigh(covariance)
        kept = variances > len(variances) * np.finfo(float).eps * max(variances[-1], 0.0)
        return cls(vectors[:, kept][:, ::-1].copy(), variances[kept][::-1].copy())

    def enter(self, matrix: Floats) -> Floats:
        """Rows over the inputs, in the frame's coordinates: `matrix`·Q."""
        return matrix if self.vectors is None else matrix @ self.vectors

    def leave(self, matrix: Floats) -> Floats:
        """Rows in the frame's coordinates, over the inputs: `matrix`·Qᵀ."""
        return matrix if self.vectors is None else matrix @ self.vectors.T

    @cached_property
    def eigenspaces(self) -> list[slice]:
        """Stretches of coordinates that have one variance."""
        return equal_stretches(self.variances, ROUNDING)


class Inputs:
    """Input rows with their item weights. `rows=None` means one-hot items, never written out."""

    def __init__(self, rows: Floats | None, weights: Floats, frame: Frame | None = None) -> None:
        self.given_rows = rows
        self.weights = frozen(weights)
        self._frame = frame

    @cached_property
    def rows(self) -> Floats:
        """Shape (items, inputs)."""
        if self.given_rows is not None:
            return self.given_rows
        count = len(self.weights)
        require_memory(count**2, f"Writing out {count:,} one-hot items", "Use fewer items.")
        return frozen(np.eye(count))

    def times(self, matrix: Floats) -> Floats:
        """`rows @ matrix`."""
        return matrix if self.given_rows is None else np.asarray(self._factor @ matrix)

    def summed(self, values: Floats) -> Floats:
        """The weighted sum over items of value·inputᵀ, shape (columns of `values`, inputs)."""
        weighted = values.T * self.weights
        return weighted if self.given_rows is None else np.asarray(weighted @ self._factor)

    @cached_property
    def _factor(self) -> Any:
        """The rows in the form that is quickest to multiply by."""
        rows = self.rows
        if rows.size < _LARGE or np.count_nonzero(rows) > _SPARSE * rows.size:
            return rows
        from scipy.sparse import csr_array

        return csr_array(rows)

    @property
    def frame(self) -> Frame:
        """The eigenbasis of the weighted input covariance."""
        if self._frame is None:
            self._frame = self._decompose()
        return self._frame

    def _decompose(self) -> Frame:
        if self.given_rows is None:
            seen = self.weights > 0
            return Frame(None if seen.all() else self.rows[:, seen], self.weights[seen])
        rows = self.given_rows
        require_memory(4 * rows.size, "Decomposing the inputs", "Use fewer items or inputs.")
        if self._factor is not rows and (frame := self._with_own_inputs()) is not None:
            return frame
        # The SVD of the rows keeps small variances that squaring into Σx would round away.
        _, roots, vectors = np.linalg.svd(rows * np.sqrt(self.weights)[:, None], False)
        kept = roots > max(rows.shape) * np.finfo(float).eps * roots[0]
        return Frame(np.ascontiguousarray(vectors[kept].T), roots[kept] ** 2)

    def _with_own_inputs(self) -> Frame | None:
        """The frame if, as in a lexicon, each item has an equal input of its own and few others.

        The weighted rows are then X = [A, c·I], and XXᵀ = AAᵀ + c²·I needs only the SVD of A.
        """
        seen = np.flatnonzero(self.weights)
        rows = self._factor[seen].multiply(np.sqrt(self.weights[seen])[:, None]).tocsc()
        users = np.diff(rows.indptr)
        own, shared = rows[:, users == 1].power(2).sum(axis=1), rows[:, users > 1]
        if np.ptp(own) > 0 or 2 * shared.shape[1] > len(seen):
            return None
        left, roots, _ = np.linalg.svd(shared.toarray())
        variances = own + np.pad(roots**2, (0, len(seen) - len(roots)))
        # Dividing by a far smaller root would magnify the rounding of the SVD.
        if own[0] <= 1e-6 * variances[0]:
            return None
        return Frame(rows.T @ (left / np.sqrt(variances)), variances)
