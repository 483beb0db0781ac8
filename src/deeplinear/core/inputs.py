"""A dataset's inputs, dense or sparse, their covariance's eigenbasis, and the covariances in it."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from deeplinear.arrays import Floats, equal_stretches, frozen
from deeplinear.core.labels import LARGEST_ENTRY
from deeplinear.errors import InputError
from deeplinear.machine import require_memory

if TYPE_CHECKING:
    from scipy.sparse import csr_array
    from scipy.sparse.linalg import LinearOperator


#: Orthonormal columns. Those of large sparse inputs are an operator, which can only be multiplied.
Basis: TypeAlias = "Floats | LinearOperator"

#: Values this close are equal up to rounding, so treating them as equal changes no result.
ROUNDING = 1e-13
# Inputs of so many cells, of which at most this share is filled, are multiplied as sparse ones.
_LARGE, _SPARSE = 250_000, 0.02


@dataclass(frozen=True, eq=False)
class Eigenbasis:
    """Σx = Q diag(d) Qᵀ, without its null space.

    Attributes:
        vectors: Q, shape (inputs, rank); None stands for the identity.
        variances: d, shape (rank,).
    """

    vectors: "Basis | None"
    variances: Floats

    @classmethod
    def of_covariance(cls, covariance: Floats) -> "Eigenbasis":
        """The eigenbasis of a symmetric Σx."""
        variances, vectors = np.linalg.eigh(covariance)
        kept = variances > len(variances) * np.finfo(float).eps * max(variances[-1], 0.0)
        return cls(vectors[:, kept][:, ::-1].copy(), variances[kept][::-1].copy())

    def enter(self, matrix: Floats) -> Floats:
        """Rows over the inputs, in the eigenbasis's coordinates: `matrix`·Q."""
        return matrix if self.vectors is None else matrix @ self.vectors

    def leave(self, matrix: Floats) -> Floats:
        """Rows in the eigenbasis's coordinates, over the inputs: `matrix`·Qᵀ."""
        return matrix if self.vectors is None else matrix @ self.vectors.T

    @cached_property
    def eigenspaces(self) -> list[slice]:
        """Stretches of coordinates that have one variance."""
        return equal_stretches(self.variances, ROUNDING)


class Inputs:
    """Input rows with their item weights. They are written out only if something asks.

    Attributes:
        held: The rows as they were given: an array, a sparse matrix, or None for one-hot items.
    """

    def __init__(self, held: Any, weights: Floats, eigenbasis: Eigenbasis | None = None) -> None:
        self.held, self.weights = held, frozen(weights)
        if eigenbasis is not None:
            self.eigenbasis = eigenbasis

    @cached_property
    def rows(self) -> Floats:
        """Shape (items, inputs)."""
        count = len(self.weights)
        if self.held is None:
            require_memory(count**2, f"Writing out {count:,} one-hot items", "Use fewer items.")
            return frozen(np.eye(count))
        if not is_sparse(self.held):
            return np.asarray(self.held)
        # Whatever needs them in full goes on to make a copy or two.
        require_memory(
            3 * count * self.held.shape[1],
            f"Writing out the {self.held.shape[1]:,} sparse inputs of {count:,} items",
            "A linear network that is trained on the full batch does without that. "
            "For a lexicon, `holistic=0` leaves out the input that each meaning has to itself.",
        )
        return frozen(np.asarray(self.held.toarray()))

    def times(self, matrix: Floats) -> Floats:
        """`rows @ matrix`."""
        return matrix if self.held is None else np.asarray(self._factor @ matrix)

    def summed(self, values: Floats) -> Floats:
        """The weighted sum over items of value·inputᵀ, shape (columns of `values`, inputs)."""
        weighted = values.T * self.weights
        return weighted if self.held is None else np.asarray(weighted @ self._factor)

    @cached_property
    def _factor(self) -> Any:
        """The rows in the form that is quickest to multiply by."""
        rows = self.held
        if is_sparse(rows) or rows.size < _LARGE or np.count_nonzero(rows) > _SPARSE * rows.size:
            return rows
        from scipy.sparse import csr_array

        return csr_array(rows)

    @cached_property
    def eigenbasis(self) -> Eigenbasis:
        """The eigenbasis of the weighted input covariance."""
        if self.held is None:
            seen = self.weights > 0
            return Eigenbasis(None if seen.all() else self.rows[:, seen], self.weights[seen])
        rows = self._factor
        if not isinstance(rows, np.ndarray):
            from deeplinear.core.eigenvectors import Eigenvectors

            operator = Eigenvectors(rows, self.weights)
            return Eigenbasis(operator, operator.variances)
        require_memory(4 * rows.size, "Decomposing the inputs", "Use fewer items or inputs.")
        # The SVD of the rows keeps small variances that squaring into Σx would round away.
        _, roots, vectors = np.linalg.svd(rows * np.sqrt(self.weights)[:, None], False)
        kept = roots > max(rows.shape) * np.finfo(float).eps * roots[0]
        return Eigenbasis(np.ascontiguousarray(vectors[kept].T), roots[kept] ** 2)


@dataclass(frozen=True, eq=False)
class Moments:
    """Σx as an eigenbasis, and Σyx·Q = `left` @ `right`.

    Attributes:
        eigenbasis: The eigenbasis of Σx.
        left: Shape (outputs, k).
        right: Shape (k, rank of Σx); None stands for the identity.
        power: The trace of Σy, which is twice the loss of a silent network.
    """

    eigenbasis: Eigenbasis
    left: Floats
    right: Floats | None
    power: float

    @classmethod
    def of_mapping(cls, eigenbasis: Eigenbasis, left: Floats, right: Floats) -> "Moments":
        """The moments of targets that are the linear map `left` @ `right` of the inputs."""
        right = eigenbasis.enter(right)
        cross = right * eigenbasis.variances
        if left.shape[1] < min(len(left), right.shape[1]):
            return cls(eigenbasis, left, cross, float(np.vdot(left.T @ left, cross @ right.T)))
        return cls.of_cross(eigenbasis, left @ cross)

    @classmethod
    def of_cross(cls, eigenbasis: Eigenbasis, cross: Floats) -> "Moments":
        """The moments of targets that a linear map fits exactly, from their Σyx·Q."""
        return cls(eigenbasis, cross, None, float(np.vdot(cross, cross / eigenbasis.variances)))

    @property
    def cross(self) -> Floats:
        """Σyx·Q, shape (outputs, rank of Σx)."""
        return self.left if self.right is None else self.left @ self.right

    def seen_by(self, rows: Floats) -> Floats:
        """`rows` @ `cross`, without writing `cross` out."""
        return rows @ self.left if self.right is None else rows @ self.left @ self.right


#: A SciPy matrix in compressed rows. Its stored zeros are kept.
Sparse: TypeAlias = "csr_array"


def is_sparse(table: Any) -> bool:
    """Whether `table` is one of SciPy's sparse matrices, without the cost of importing SciPy."""
    return hasattr(table, "tocsr")


def as_sparse(table: Any, what: str) -> Sparse:
    """A checked copy of a sparse or dense matrix."""
    from scipy.sparse import csr_array

    try:
        matrix = csr_array(table, dtype=np.float64, copy=True)
    except (ValueError, TypeError) as error:
        raise InputError(f"{what} must be a matrix of numbers.") from error
    if matrix.ndim != 2 or not (np.abs(matrix.data) <= LARGEST_ENTRY).all():
        raise InputError(f"{what} must be a matrix of finite numbers (below {LARGEST_ENTRY:g}).")
    matrix.sum_duplicates()
    return matrix


def with_entries(pattern: Sparse, values: np.ndarray) -> Sparse:
    """A matrix that stores `values` in the places where `pattern` stores its own."""
    return type(pattern)((values, pattern.indices, pattern.indptr), shape=pattern.shape)
