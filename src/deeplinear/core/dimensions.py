"""The best linear map of a dataset, and its dimensions: the axes of reduced-rank regression.

On misaligned data a network does not keep to the modes of Σyx, but what it has learned is still
the first few dimensions. On aligned data the dimensions are the modes.
"""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from deeplinear.arrays import LARGE_MATRIX, Floats
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import LinearRun, Run
from deeplinear.core.spectrum import Spectrum

# The stable rate and the learning times both ask, and so does every trial chain.
_best_maps: WeakKeyDictionary[Dataset, tuple[Floats, Floats]] = WeakKeyDictionary()


def best_map(data: Dataset, spectrum: Spectrum | None = None) -> Floats:
    """The least-squares map, from the eigenvectors of Σx to the modes' output vectors."""
    outputs = (data.spectrum if spectrum is None else spectrum).output_vectors
    return data.moments.seen_by(outputs.T) / data.eigenbasis.variances


def best_map_axes(data: Dataset) -> tuple[Floats, Floats]:
    """That map's singular values s, and its right singular vectors as rows.

    A large map goes through its Gram matrix, which is several times faster. Values below 1e-8 of
    the largest are then noise, which does no harm to a rate or to an estimate of a time.
    """
    if data not in _best_maps:
        best = best_map(data)
        if best.size < LARGE_MATRIX:
            _, values, vectors = np.linalg.svd(best, full_matrices=False)
        else:
            squares, turn = np.linalg.eigh(best @ best.T)
            values = np.sqrt(np.maximum(squares[::-1], 1e-16 * squares[-1]))
            vectors = (turn[:, ::-1] / values).T @ best
        _best_maps[data] = values, vectors
    return _best_maps[data]


def end_strengths(data: Dataset, spectrum: Spectrum | None = None) -> Floats:
    """The best linear map's strengths on some modes; by default the data's own (λ/δ if aligned)."""
    if spectrum is None:
        spectrum = data.spectrum
        if spectrum.aligned:
            return spectrum.asymptotes
    inputs = data.eigenbasis.enter(spectrum.input_vectors.T).T
    return spectrum.strengths(best_map(data, spectrum), inputs)


# Every generation and every trial chain asks about the same original data.
_known: WeakKeyDictionary[Dataset, "Dimensions"] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Dimensions:
    """Σyx·Σx^(−1/2) = U·diag(c)·Vᵀ, with Σx^(−1/2) taken in the eigenbasis of Σx.

    Attributes:
        sizes: c, the singular values of the best linear fit to the targets, with each item's row
            scaled by the root of its weight.
        output_vectors: U, shape (outputs, dimensions).
        whitened_vectors: V, shape (rank of Σx, dimensions).
        roots: The roots of the eigenvalues of Σx.
    """

    sizes: Floats
    output_vectors: Floats
    whitened_vectors: Floats
    roots: Floats


def dimensions_of(data: Dataset) -> Dimensions:
    """The dimensions of data that are known by their rows or covariances; one for each mode."""
    if data not in _known:
        roots, modes = np.sqrt(data.eigenbasis.variances), data.spectrum.output_vectors
        turn, sizes, inputs = np.linalg.svd(data.moments.seen_by(modes.T) / roots, False)
        _known[data] = Dimensions(sizes, modes @ turn, inputs.T, roots)
    return _known[data]


def fitted_along(data: Dataset, vectors: Floats) -> Floats:
    """The best linear fit to each item's targets along some directions, shape (items, vectors)."""
    best = data.eigenbasis.leave(data.moments.seen_by(vectors.T) / data.eigenbasis.variances)
    return data.project(best.T)


def learning_curves(data: Dataset) -> Spectrum:
    """A spectrum whose closed-form curves estimate when each dimension is learned.

    Dimension k grows at the speed λ_k of mode k, and must grow to the k-th singular value of the
    best linear map. That is exact only where the data are aligned.
    """
    if data.spectrum.aligned:
        return data.spectrum
    speeds = data.spectrum.singular_values
    return Spectrum(speeds, speeds / best_map_axes(data)[0])


def output_factors(run: Run, epoch: int | None = None) -> tuple[Floats, Floats]:
    """L with orthonormal columns, and R, such that L·R has the dimensions of the run's outputs."""
    data = run.data.origin
    if isinstance(run, LinearRun):
        left, right = run.factors(epoch)
        right = data.eigenbasis.enter(right) * np.sqrt(data.eigenbasis.variances)
        basis, triangle = np.linalg.qr(left)
        return basis, triangle @ right
    basis, triangle = np.linalg.qr(run.outputs(epoch).T * np.sqrt(data.weights))
    return basis, triangle


def shares_of(run: Run, epoch: int | None = None) -> Floats:
    """The k-th singular value of the run's weighted outputs over the data's, for each dimension."""
    sizes = dimensions_of(run.data.origin).sizes
    closed_form = run.method == "theory" and run.description.get("learner") == "linear"
    if closed_form and run.data.keeps_modes:
        # Its map lies exactly along the modes, so there is nothing to decompose.
        roots = np.sqrt(run.data.origin.spectrum.input_variances)
        own = -np.sort(-run.measured(epoch)[0] * roots)
    elif isinstance(run, LinearRun):
        own = run.output_sizes(epoch)[: len(sizes)]
    else:
        values = np.linalg.svd(output_factors(run, epoch)[1], compute_uv=False)
        own = np.asarray(values[: len(sizes)], dtype=float)
    return np.asarray(np.pad(own, (0, len(sizes) - len(own))) / sizes)
