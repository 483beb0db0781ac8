"""Small orthonormal bases for the spans in which blocks of weights move."""

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.inputs import Basis, Frame


def shared_span(first: Floats, second: Floats) -> tuple[Floats | None, Floats, Floats]:
    """A basis for the columns of both matrices, and each one's coordinates in it."""
    split = first.shape[1]
    if len(first) <= split + second.shape[1]:
        return None, first, second
    basis, coordinates = thin_qr(np.concatenate([first, second], axis=1))
    return basis, coordinates[:, :split], coordinates[:, split:]


def within_eigenspaces(frame: Frame, rows: Floats) -> tuple["Basis | None", Floats, Floats]:
    """A basis for `rows` that keeps Σx diagonal, its variances, and the rows' coordinates."""
    if len(frame.variances) <= len(rows):
        return frame.vectors, frame.variances, rows
    turns = stretch_turns(rows, frame.eigenspaces)
    if all(turn is None for _, turn in turns):
        return frame.vectors, frame.variances, rows
    if frame.vectors is None:
        from scipy.linalg import block_diag

        basis = block_diag(*(np.eye(s.stop - s.start) if t is None else t for s, t in turns))
    elif isinstance(frame.vectors, np.ndarray):
        basis = turned(frame.vectors, turns)
    else:
        from deeplinear.core.eigenvectors import BlockDiagonal

        blocks = [s.stop - s.start if turn is None else turn for s, turn in turns]
        basis = frame.vectors @ BlockDiagonal(blocks)
    return basis, frame.variances[kept_columns(turns)], turned(rows, turns)


Turns = list[tuple[slice, Floats | None]]


def stretch_turns(rows: Floats, stretches: list[slice]) -> Turns:
    """For each stretch of columns longer than there are rows, a basis for the rows within it."""
    turns: Turns = []
    for stretch in stretches:
        if stretch.stop - stretch.start > len(rows):
            turns.append((stretch, thin_qr(rows[:, stretch].T)[0]))
        elif turns and turns[-1][1] is None:
            turns[-1] = (slice(turns[-1][0].start, stretch.stop), None)
        else:
            turns.append((stretch, None))
    return turns


def turned(matrix: Floats, turns: Turns) -> Floats:
    """The rows of `matrix` in those bases."""
    return np.hstack([matrix[:, s] if turn is None else matrix[:, s] @ turn for s, turn in turns])


def kept_columns(turns: Turns) -> np.ndarray:
    """For each turned column, an original column of the same stretch."""
    ends = [(s.start, s.stop if turn is None else s.start + turn.shape[1]) for s, turn in turns]
    return np.concatenate([np.arange(*pair) for pair in ends])


def thin_qr(matrix: Floats) -> tuple[Floats, Floats]:
    """A thin QR. NumPy's wrapper takes longer than the factorisation of a small matrix."""
    if matrix.size > 4096 or len(matrix) < matrix.shape[1]:
        basis, triangle = np.linalg.qr(matrix)
        return basis, triangle
    from scipy.linalg import lapack

    basis = lapack.dorgqr(*lapack.dgeqrf(matrix)[:2])[0]
    return basis, basis.T @ matrix


def from_basis(basis: "Basis | None", matrix: Floats) -> Floats:
    """The columns that have these coordinates. None, here and below, is the identity."""
    return matrix if basis is None else basis @ matrix


def in_basis(basis: "Basis | None", matrix: Floats) -> Floats:
    """The coordinates of these columns."""
    return matrix if basis is None else basis.T @ matrix
