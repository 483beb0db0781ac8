"""The eigenvectors of Σx for sparse inputs, as an operator that is never written out.

In a lexicon each item has an input of its own, and k inputs are shared. The weighted rows are then
[A, diag(c)]. Among items of equal c, an orthogonal H turns their rows of A into at most k rows, and
leaves c·I as it is if it turns their own inputs too. Every other row is then c times an axis, which
is an eigenvector already. So only a core of k rows for each value of c needs an SVD.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csr_array, diags_array, eye_array, vstack
from scipy.sparse.linalg import LinearOperator

from deeplinear.arrays import Bools, Floats, Ints, equal_stretches
from deeplinear.machine import require_memory
from deeplinear.progress import progress

if TYPE_CHECKING:
    from deeplinear.core.inputs import Sparse


class _Operator(LinearOperator):  # type: ignore[misc]
    """A real matrix that is known by its products, `_matmat` and `_rmatmat`."""

    def _rmatvec(self, column: Floats) -> Floats:
        return np.asarray(self._rmatmat(column.reshape(-1, 1)))


class BlockDiagonal(_Operator):
    """Matrices along a diagonal. A number stands for an identity of that size."""

    def __init__(self, blocks: Sequence[Floats | int]) -> None:
        shapes = [(one, one) if isinstance(one, int) else one.shape for one in blocks]
        self._blocks = blocks
        self._ends: Ints = np.cumsum(shapes, axis=0)
        super().__init__(float, tuple(map(int, self._ends[-1])))

    def _matmat(self, columns: Floats) -> Floats:
        pairs = zip(self._blocks, np.split(columns, self._ends[:-1, 1]), strict=True)
        return np.vstack([part if isinstance(one, int) else one @ part for one, part in pairs])

    def _rmatmat(self, columns: Floats) -> Floats:
        pairs = zip(self._blocks, np.split(columns, self._ends[:-1, 0]), strict=True)
        return np.vstack([part if isinstance(one, int) else one.T @ part for one, part in pairs])


@dataclass(frozen=True)
class _Reflections:
    """H = I − V·T·Vᵀ, a product of Householder reflections that acts on some `coordinates`."""

    coordinates: slice
    normals: Floats
    coupling: Floats

    @classmethod
    def of_qr(cls, matrix: Floats, first: int) -> tuple[Self, Floats]:
        """H and R in the QR factorisation of a tall matrix, whose rows count from `first`."""
        count, width = matrix.shape
        packed, coupling, _ = lapack.dgeqrt(width, matrix)
        normals = np.tril(packed, -1) + np.eye(count, width)
        return cls(slice(first, first + count), normals, np.triu(coupling)), np.triu(packed[:width])

    def apply(self, columns: Floats, *, transposed: bool) -> None:
        """Multiply `columns` by H or Hᵀ, in place."""
        part, coupling = columns[self.coordinates], self.coupling.T if transposed else self.coupling
        part -= self.normals @ (coupling @ (self.normals.T @ part))


class _Eigenvectors(_Operator):
    """Q, shape (inputs, rank).

    Args:
        axes: Rows over the inputs: each shared input, and then each item's own direction.
        reflections: What turns those axes, for each large group of items.
        in_core: Which of the turned axes the core has.
        core_vectors: Its eigenvectors over those, a column each.
        alone: Which of the turned axes are eigenvectors themselves.
        order: Which of the eigenvectors, counting the core's first, each column of Q is.
    """

    def __init__(
        self,
        axes: "Sparse",
        reflections: list[_Reflections],
        in_core: Bools,
        core_vectors: Floats,
        alone: Bools,
        order: Ints,
    ) -> None:
        super().__init__(float, (axes.shape[1], len(order)))
        self._axes, self._reflections = axes, reflections
        self._in_core, self._core_vectors = in_core, core_vectors
        self._alone, self._order = alone, order

    def _matmat(self, columns: Floats) -> Floats:
        split, width = self._core_vectors.shape[1], columns.shape[1]
        listed = np.zeros((split + np.count_nonzero(self._alone), width))
        listed[self._order] = columns
        turned = np.zeros((len(self._alone), width))
        turned[self._in_core] = self._core_vectors @ listed[:split]
        turned[self._alone] = listed[split:]
        for reflections in self._reflections:
            reflections.apply(turned, transposed=False)
        return np.asarray(self._axes.T @ turned)

    def _rmatmat(self, columns: Floats) -> Floats:
        turned = self._axes @ columns
        for reflections in self._reflections:
            reflections.apply(turned, transposed=True)
        listed = np.vstack([self._core_vectors.T @ turned[self._in_core], turned[self._alone]])
        return np.asarray(listed[self._order])


def decompose_sparse(rows: "Sparse", weights: Floats) -> tuple[LinearOperator, Floats]:
    """Q and the falling d of Σx = Q diag(d) Qᵀ, without its null space."""
    axes, shared, sizes = _shared_and_own(rows, weights)
    count, width = shared.shape
    groups = equal_stretches(sizes, 0.0)
    # Of each group, the first `width` items stand for all in the core.
    leading = np.concatenate([np.arange(group.stop - group.start) < width for group in groups])
    height = int(np.count_nonzero(leading))

    what, cure = _task_and_cure(weights, height > width)
    require_memory(3 * count * width + 9 * height * (height + width), what, cure)
    with progress(what, 1, cure):
        reflections, blocks = [], []
        for group in groups:
            block = shared[group].toarray()
            if len(block) > width > 0:
                turn, block = _Reflections.of_qr(block, width + group.start)
                reflections.append(turn)
            blocks.append(block[:width])
        own = np.diag(sizes[leading])[:, sizes[leading] > 0]
        _, roots, vectors = np.linalg.svd(np.hstack([np.vstack(blocks), own]), False)

    in_core = np.concatenate([np.ones(width, bool), leading & (sizes > 0)])
    alone = np.concatenate([np.zeros(width, bool), ~leading])
    roots = np.concatenate([roots, sizes[~leading]])
    rank = np.count_nonzero(roots > max(rows.shape) * np.finfo(float).eps * roots.max())
    order = np.argsort(-roots, kind="stable")[:rank]
    return _Eigenvectors(axes, reflections, in_core, vectors.T, alone, order), roots[order] ** 2


def _shared_and_own(rows: "Sparse", weights: Floats) -> tuple["Sparse", "Sparse", Floats]:
    """The axes on which the weighted rows are [A, diag(c)], and A and c, in the order of c."""
    seen = np.flatnonzero(weights)
    weighted = csr_array(diags_array(np.sqrt(weights[seen])) @ rows[seen])
    weighted.eliminate_zeros()
    users = np.bincount(weighted.indices, minlength=rows.shape[1])
    own = csr_array(weighted @ diags_array((users == 1).astype(float)))
    sizes = np.sqrt(own.power(2).sum(axis=1))
    order = np.argsort(sizes, kind="stable")
    directions = diags_array(1 / np.where(sizes > 0, sizes, 1.0)) @ own
    shared = np.flatnonzero(users > 1)
    axes = vstack([eye_array(rows.shape[1], format="csr")[shared], directions[order]], "csr")
    return axes, weighted[order][:, shared], sizes[order]


def _task_and_cure(weights: Floats, several_groups: bool) -> tuple[str, str]:
    """What to call the work, and what would shrink it."""
    what = f"Decomposing the inputs of {np.count_nonzero(weights):,} items"
    distinct = len(np.unique(weights[weights > 0]))
    if distinct == 1 or not several_groups:
        return what, "Use fewer items or inputs."
    return (
        f"{what} with {distinct:,} different weights",
        "Items with inputs of their own are cheap only where many have the same weight. Round the "
        "weights to a few values. For a lexicon, `holistic=0` leaves those inputs out.",
    )
