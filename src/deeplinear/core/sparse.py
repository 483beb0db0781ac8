"""Inputs and targets that are mostly zeros, and are written out only if something asks."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from deeplinear.arrays import Floats, frozen
from deeplinear.core.inputs import Inputs
from deeplinear.core.labels import LARGEST_ENTRY
from deeplinear.errors import InputError
from deeplinear.machine import require_memory

if TYPE_CHECKING:
    from scipy.sparse import csr_array

#: A SciPy matrix in compressed rows. Its stored zeros are kept.
Sparse: TypeAlias = "csr_array"


class SparseInputs(Inputs):
    """`Inputs` whose rows are a sparse `matrix`."""

    def __init__(self, matrix: Sparse, weights: Floats) -> None:
        self.matrix = matrix
        self.weights = frozen(weights)
        self._eigenbasis = None

    @cached_property
    def given_rows(self) -> Floats:  # type: ignore[override]
        count, width = self.matrix.shape
        # Whatever needs them in full goes on to make a copy or two.
        require_memory(
            3 * count * width,
            f"Writing out the {width:,} sparse inputs of {count:,} items",
            "A linear network that is trained on the full batch does without that. "
            "For a lexicon, `holistic=0` leaves out the input that each meaning has to itself.",
        )
        return frozen(np.asarray(self.matrix.toarray()))

    @property
    def held(self) -> Sparse:
        return self.matrix

    @cached_property
    def _factor(self) -> Sparse:
        return self.matrix


def inputs_of(rows: "Floats | Sparse | None", weights: Floats) -> Inputs:
    """`Inputs` that hold `rows` in the form in which they come."""
    return SparseInputs(rows, weights) if is_sparse(rows) else Inputs(rows, weights)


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
