"""Where endless training of a linear network ends."""

from weakref import WeakKeyDictionary

import numpy as np

from deeplinear.arrays import LARGE_MATRIX, Floats
from deeplinear.core.dataset import Dataset
from deeplinear.core.spectrum import Spectrum

# The stable rate and the learning times both ask, and so does every trial chain.
_known: WeakKeyDictionary[Dataset, tuple[Floats, Floats]] = WeakKeyDictionary()


def best_map(data: Dataset, spectrum: Spectrum | None = None) -> Floats:
    """The least-squares map, from the eigenvectors of Σx to the modes' output vectors."""
    outputs = (data.spectrum if spectrum is None else spectrum).output_vectors
    return data.moments.seen_by(outputs.T) / data.frame.variances


def best_map_axes(data: Dataset) -> tuple[Floats, Floats]:
    """That map's singular values s, and its right singular vectors as rows.

    A large map goes through its Gram matrix, which is several times faster. Values below 1e-8 of
    the largest are then noise, which does no harm to a rate or to an estimate of a time.
    """
    if data not in _known:
        best = best_map(data)
        if best.size < LARGE_MATRIX:
            _, values, vectors = np.linalg.svd(best, full_matrices=False)
        else:
            squares, turn = np.linalg.eigh(best @ best.T)
            values = np.sqrt(np.maximum(squares[::-1], 1e-16 * squares[-1]))
            vectors = (turn[:, ::-1] / values).T @ best
        _known[data] = values, vectors
    return _known[data]


def end_strengths(data: Dataset, spectrum: Spectrum | None = None) -> Floats:
    """The best linear map's strengths on some modes; by default the data's own (λ/δ if aligned)."""
    if spectrum is None:
        spectrum = data.spectrum
        if spectrum.aligned:
            return spectrum.asymptotes
    inputs = data.frame.enter(spectrum.input_vectors.T).T
    return spectrum.strengths(best_map(data, spectrum), inputs)
