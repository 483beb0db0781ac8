"""Inputs and targets that are mostly zeros, and are written out only if something asks."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from deeplinear.arrays import Floats, frozen
from deeplinear.core.inputs import Inputs
from deeplinear.core.labels import LARGEST_ENTRY
from deeplinear.core.memory import require_memory
from deeplinear.errors import InputError

if TYPE_CHECKING:
    from scipy.sparse import csr_array

#: A SciPy matrix in compressed rows. Its stored zeros are kept.
Sparse: TypeAlias = "csr_array"


class SparseInputs(Inputs):
    """`Inputs` whose rows are a sparse `matrix`."""

    def __init__(self, matrix: Sparse, weights: Floats) -> None:
        self.matrix = matrix
        self.weights = frozen(weights)
        self._frame = None

    @cached_property
    def given_rows(self) -> Floats:  # type: ignore[override]
        return written_out(self.matrix, "inputs")

    def times(self, matrix: Floats) -> Floats:
        return np.asarray(self.matrix @ matrix)

    def summed(self, values: Floats) -> Floats:
        return np.asarray((values.T * self.weights) @ self.matrix)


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


def with_entries(pattern: Sparse, values: Floats) -> Sparse:
    """A matrix that stores `values` in the places where `pattern` stores its own."""
    return type(pattern)((values, pattern.indices, pattern.indptr), shape=pattern.shape)


def written_out(matrix: Sparse, what: str) -> Floats:
    """`matrix` as a read-only array, if it fits in memory."""
    rows, columns = matrix.shape
    require_memory(rows * columns, f"Writing out the sparse {what}", "Use less data.")
    return frozen(np.asarray(matrix.toarray()))
