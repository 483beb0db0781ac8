"""The eigenvectors of Σx for sparse inputs, as an operator that is never written out.

In a lexicon each item has an input of its own, and k inputs are shared. The weighted rows are then
[A, diag(c)]. Among items of equal c, an orthogonal H turns their rows of A into at most k rows, and
leaves c·I as it is if it turns their own inputs too. Every other row is then c times an axis, which
is an eigenvector already. So only a core of k rows for each value of c needs an SVD.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csr_array, diags_array, eye_array, vstack
from scipy.sparse.linalg import LinearOperator

from deeplinear.arrays import Floats, Ints, equal_stretches
from deeplinear.machine import require_memory
from deeplinear.progress import progress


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


class Eigenvectors(_Operator):
    """Q, shape (inputs, rank), with the falling `variances` d of Σx = Q diag(d) Qᵀ."""

    def __init__(self, rows: csr_array, weights: Floats) -> None:
        self._axes, shared, sizes = _shared_and_own(rows, weights)
        count, width = shared.shape
        groups = equal_stretches(sizes, 0.0)
        # Of each group, the first `width` items stand for all in the core.
        leading = np.concatenate([np.arange(group.stop - group.start) < width for group in groups])
        height = int(np.count_nonzero(leading))
        what, cure = f"Decomposing the inputs of {count:,} items", "Use fewer items or inputs."
        if (distinct := len(np.unique(weights[weights > 0]))) > 1 and height > width:
            what += f" with {distinct:,} different weights"
            cure = (
                "Items with inputs of their own are cheap only where many have the same weight. "
                "Round the weights to a few values. For a lexicon, `holistic=0` leaves those "
                "inputs out."
            )
        require_memory(3 * count * width + 9 * height * (height + width), what, cure)

        # For each large group, its axes and the V and T of its reflections, H = I − V·T·Vᵀ.
        self._reflections, blocks = [], []
        with progress(what, 1, cure):
            for group in groups:
                block = shared[group].toarray()
                if len(block) > width > 0:
                    packed, coupling, _ = lapack.dgeqrt(width, block)
                    normals = np.tril(packed, -1) + np.eye(len(block), width)
                    axes = slice(width + group.start, width + group.stop)
                    self._reflections.append((axes, normals, np.triu(coupling)))
                    block = np.triu(packed[:width])
                blocks.append(block[:width])
            own = np.diag(sizes[leading])[:, sizes[leading] > 0]
            _, roots, vectors = np.linalg.svd(np.hstack([np.vstack(blocks), own]), False)

        # The turned axes that the core has, and those that are eigenvectors themselves.
        self._in_core = np.concatenate([np.ones(width, bool), leading & (sizes > 0)])
        self._alone = np.concatenate([np.zeros(width, bool), ~leading])
        roots = np.concatenate([roots, sizes[~leading]])
        rank = np.count_nonzero(roots > max(rows.shape) * np.finfo(float).eps * roots.max())
        # Which eigenvector each column of Q is, counting the core's first.
        self._order = np.argsort(-roots, kind="stable")[:rank]
        self._core_vectors, self.variances = vectors.T, roots[self._order] ** 2
        super().__init__(float, (rows.shape[1], len(self._order)))

    def _matmat(self, columns: Floats) -> Floats:
        split, width = self._core_vectors.shape[1], columns.shape[1]
        listed = np.zeros((split + np.count_nonzero(self._alone), width))
        listed[self._order] = columns
        turned = np.zeros((len(self._alone), width))
        turned[self._in_core] = self._core_vectors @ listed[:split]
        turned[self._alone] = listed[split:]
        for axes, normals, coupling in self._reflections:
            turned[axes] -= normals @ (coupling @ (normals.T @ turned[axes]))
        return np.asarray(self._axes.T @ turned)

    def _rmatmat(self, columns: Floats) -> Floats:
        turned = self._axes @ columns
        for axes, normals, coupling in self._reflections:
            turned[axes] -= normals @ (coupling.T @ (normals.T @ turned[axes]))
        listed = np.vstack([self._core_vectors.T @ turned[self._in_core], turned[self._alone]])
        return np.asarray(listed[self._order])


def _shared_and_own(rows: csr_array, weights: Floats) -> tuple[csr_array, csr_array, Floats]:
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
