"""Shrink a training problem to the few dimensions in which its weights move, with no approximation.

Every step multiplies blocks of weights from one side only, so each block stays in the span that
it starts in, and a QR factorisation gives coordinates for that span.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from deeplinear.arrays import Floats, product
from deeplinear.core.dataset import Dataset
from deeplinear.core.dimensions import dimensions_of
from deeplinear.core.inputs import ROUNDING, Basis, Eigenbasis
from deeplinear.core.run import loss_floor
from deeplinear.kernels.large_descent import written_out
from deeplinear.machine import require_memory


def shared_span(first: Floats, second: Floats) -> tuple[Floats | None, Floats, Floats]:
    """A basis for the columns of both matrices, and each one's coordinates in it."""
    split = first.shape[1]
    if len(first) <= split + second.shape[1]:
        return None, first, second
    basis, coordinates = thin_qr(np.concatenate([first, second], axis=1))
    return basis, coordinates[:, :split], coordinates[:, split:]


def within_eigenspaces(
    eigenbasis: Eigenbasis, rows: Floats
) -> tuple["Basis | None", Floats, Floats]:
    """A basis for `rows` that keeps Σx diagonal, its variances, and the rows' coordinates."""
    if len(eigenbasis.variances) <= len(rows):
        return eigenbasis.vectors, eigenbasis.variances, rows
    turns = stretch_turns(rows, eigenbasis.eigenspaces)
    if all(turn is None for _, turn in turns):
        return eigenbasis.vectors, eigenbasis.variances, rows
    if eigenbasis.vectors is None:
        from scipy.linalg import block_diag

        basis = block_diag(*(np.eye(s.stop - s.start) if t is None else t for s, t in turns))
    elif isinstance(eigenbasis.vectors, np.ndarray):
        basis = turned(eigenbasis.vectors, turns)
    else:
        from deeplinear.core.eigenvectors import BlockDiagonal

        blocks = [s.stop - s.start if turn is None else turn for s, turn in turns]
        basis = eigenbasis.vectors @ BlockDiagonal(blocks)
    return basis, eigenbasis.variances[kept_columns(turns)], turned(rows, turns)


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


@dataclass(frozen=True, eq=False)
class Reduction:
    """A problem with Σx = diag(`variances`), and the way back from it.

    Attributes:
        start: The starting layers in reduced coordinates.
        cross: Σyx: a matrix, or the leading diagonal of one that is otherwise zero.
        input_basis: Shape (inputs, reduced inputs). None, here and below, is the identity.
        output_basis: Shape (outputs, reduced outputs).
        hidden_basis: Shape (units, reduced units), at depth 2.
        rows: For training in batches, the items' reduced inputs and targets.
    """

    data: Dataset
    full_start: list[Floats]
    start: list[Floats]
    cross: Floats
    variances: Floats
    input_basis: "Basis | None"
    output_basis: Floats | None
    hidden_basis: Floats | None = None
    rows: tuple[Floats, ...] = ()

    def expand(self, layers: list[Floats]) -> list[Floats]:
        """Reduced layers as the full network's weights."""
        full = list(layers)
        full[-1] = from_basis(self.output_basis, full[-1])
        full[0] = from_basis(self.input_basis, full[0].T).T
        if self.hidden_basis is not None:
            full = [self.hidden_basis @ full[0], full[1] @ self.hidden_basis.T]
        if self._unseen is not None:
            full[0] = full[0] + self._unseen
        return full

    def factors(self, layers: list[Floats]) -> tuple[Floats, Floats]:
        """Factors of a map that gives the taught items the outputs of two reduced layers."""
        return from_basis(self.output_basis, layers[1]), from_basis(self.input_basis, layers[0].T).T

    def loss(self, layers: list[Floats]) -> float:
        """Half the mean squared error of reduced layers."""
        best, floor = self._best
        error = best - product(layers) * np.sqrt(self.variances)
        return floor + float(np.vdot(error, error)) / 2

    def strengths(self, layers: list[Floats]) -> Floats:
        """The strengths of reduced layers on the first generation's modes."""
        modes = self.data.origin.spectrum
        if len(layers) == 1:
            left = modes.output_vectors.T @ self.expand(layers)[0]
            return modes.strengths(left, modes.input_vectors)
        outputs, inputs, unseen = self._modes
        right = product([layers[0] @ inputs + unseen, *layers[1:-1]])
        return modes.strengths(outputs @ layers[-1], right)

    def shares(self, layers: list[Floats]) -> Floats:
        """The share of each dimension in reduced layers that are taught all the items."""
        outputs, inputs = self._dimensions
        below = product([layers[0] @ inputs, *layers[1:-1]]) if len(layers) > 1 else inputs
        strengths = np.einsum("kh,hk->k", outputs @ layers[-1], below)
        return dimensions_of(self.data.origin).shares(strengths)

    @cached_property
    def _dimensions(self) -> tuple[Floats, Floats]:
        own = dimensions_of(self.data.origin)
        inputs = in_basis(self.input_basis, self.data.eigenbasis.leave(own.probes.T).T)
        return in_basis(self.output_basis, own.output_vectors).T, inputs

    @cached_property
    def _unseen(self) -> Floats | None:
        """The part of W1 that no taught item touches. It never changes."""
        first, eigenbasis = self.full_start[0], self.data.eigenbasis
        if len(eigenbasis.variances) == first.shape[1]:
            return None
        return first - eigenbasis.leave(eigenbasis.enter(first))

    @cached_property
    def _best(self) -> tuple[Floats, float]:
        shape = len(self.start[-1]), len(self.variances)
        best = written_out(self.cross, *shape) / np.sqrt(self.variances)
        return best, loss_floor(self.data.target_power, float(np.vdot(best, best)))

    @cached_property
    def _modes(self) -> tuple[Floats, Floats, Floats | float]:
        modes = self.data.origin.spectrum
        outputs = in_basis(self.output_basis, modes.output_vectors).T
        inputs = in_basis(self.input_basis, modes.input_vectors)
        if self._unseen is None:
            return outputs, inputs, 0.0
        return outputs, inputs, in_basis(self.hidden_basis, self._unseen @ modes.input_vectors)


def reduce(data: Dataset, layers: list[Floats]) -> Reduction:
    """The smallest problem whose full-batch training is that of `layers` on `data`."""
    if len(layers) == 1:
        eigenbasis = data.eigenbasis
        start = [eigenbasis.enter(layers[0])]
        return Reduction(
            data, layers, start, data.moments.cross, eigenbasis.variances, eigenbasis.vectors, None
        )
    width = len(layers[0]) + layers[-1].shape[1]
    parents = data.contents.mapping
    rank_bound = min(len(layers[-1]), len(data.eigenbasis.variances))
    if parents is not None:
        rank_bound = min(rank_bound, len(parents[1]))
    if rank_bound > width and isinstance(targets := data.contents.targets, np.ndarray):
        # Most of a lexicon's outputs are never on, and knowing that can spare each lesson's SVD.
        rank_bound = min(rank_bound, int(np.count_nonzero(targets.any(axis=0))))
    if rank_bound > width and data.spectrum.misalignment < ROUNDING and len(data.spectrum) > width:
        return _fewer_units(_on_modes(data, layers))
    return _fewer_units(_on_spans(data, layers))


def reduce_items(data: Dataset, layers: list[Floats]) -> Reduction:
    """The same for training item by item, with the items' reduced `rows`."""
    data.require_rows("Training in batches")
    if data.sparse:
        require_memory(
            7 * len(data.item_names) * len(data.input_names),
            f"Training in batches on {len(data.input_names):,} inputs",
            "Leave out `batch_size`. For a lexicon, `holistic=0` leaves far fewer inputs.",
        )
    eigenbasis, start = data.eigenbasis, list(layers)
    start[0] = eigenbasis.enter(start[0])
    basis, targets = None, data.targets
    if len(layers) > 1:
        basis, columns, start[-1] = shared_span(targets.T, start[-1])
        targets = columns.T
    inputs = eigenbasis.enter(data.inputs)
    cross = targets.T * data.weights @ inputs
    rows = np.array(inputs, order="C"), np.array(targets, order="C")
    way_back = eigenbasis.variances, eigenbasis.vectors, basis
    return _fewer_units(Reduction(data, layers, start, cross, *way_back, rows=rows))


def _on_spans(data: Dataset, layers: list[Floats]) -> Reduction:
    """For any data: keep the spans of Σyx and of the starting weights."""
    moments, eigenbasis = data.moments, data.eigenbasis
    left, right, first = moments.left, moments.right, eigenbasis.enter(layers[0])
    # Outputs that are never on, as most of a lexicon's are, add nothing to the span.
    if right is None and np.count_nonzero(used := left.any(axis=1)) < min(left.shape):
        left, right = 1.0 * (np.arange(len(left))[:, None] == np.flatnonzero(used)), left[used]
    output_basis, left, last = shared_span(left, layers[-1])
    rows = np.concatenate([first, left if right is None else right])
    input_basis, variances, rows = within_eigenspaces(eigenbasis, rows)
    cross = rows[len(first) :] if right is None else left @ rows[len(first) :]
    start = [rows[: len(first)], *layers[1:-1], last]
    return Reduction(data, layers, start, cross, variances, input_basis, output_basis)


def _on_modes(data: Dataset, layers: list[Floats]) -> Reduction:
    """For exactly aligned data: Σyx is diagonal, and a large tied group shrinks as one block."""
    modes, eigenbasis = data.spectrum, data.eigenbasis
    outputs, inputs = modes.output_vectors, modes.input_vectors
    first, last = layers[0] @ inputs, layers[-1].T @ outputs
    stacked = np.vstack([first, last])
    turns = stretch_turns(stacked, modes.stretches(ROUNDING))
    kept = kept_columns(turns)
    coordinates = turned(stacked, turns)
    firsts, lasts = [coordinates[: len(first)]], [coordinates[len(first) :]]
    input_bases, output_bases = [turned(inputs, turns)], [turned(outputs, turns)]
    variances = [modes.input_variances[kept]]

    if len(modes) < len(eigenbasis.variances):
        rest = eigenbasis.enter(layers[0] - first @ inputs.T)
        basis, rest_variances, rest = within_eigenspaces(eigenbasis, rest)
        if not isinstance(basis, np.ndarray):
            basis = from_basis(basis, np.eye(len(rest_variances)))
        input_bases.append(basis)
        variances.append(rest_variances)
        firsts.append(rest)
    if len(modes) < len(outputs):
        basis, rest = thin_qr(layers[-1] - outputs @ last.T)
        output_bases.append(basis)
        lasts.append(rest.T)
    return Reduction(
        data,
        layers,
        [np.hstack(firsts), *layers[1:-1], np.hstack(lasts).T],
        modes.singular_values[kept],
        np.concatenate(variances),
        np.hstack(input_bases),
        np.hstack(output_bases),
    )


def _fewer_units(problem: Reduction) -> Reduction:
    """At depth 2, hidden units beyond the number of inputs and outputs add nothing."""
    if len(problem.start) != 2:
        return problem
    basis, first, second = shared_span(problem.start[0], problem.start[1].T)
    return replace(problem, start=[first, second.T], hidden_basis=basis)
