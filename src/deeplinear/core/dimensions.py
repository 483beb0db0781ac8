"""The best linear map of a dataset, and its dimensions: the axes of reduced-rank regression.

On misaligned data a network does not keep to the modes of Σyx, but what it has learned is still
the first few dimensions. On aligned data the dimensions are the modes.
"""

from dataclasses import dataclass

import numpy as np

from deeplinear.arrays import LARGE_MATRIX, Floats, Ints, equal_stretches
from deeplinear.core.dataset import Dataset, per_dataset
from deeplinear.core.spectrum import TIE, Spectrum


def best_map(data: Dataset, spectrum: Spectrum | None = None) -> Floats:
    """The least-squares map, from the eigenvectors of Σx to the modes' output vectors."""
    outputs = (data.spectrum if spectrum is None else spectrum).output_vectors
    return data.moments.seen_by(outputs.T) / data.eigenbasis.variances


@per_dataset
def best_map_axes(data: Dataset) -> tuple[Floats, Floats]:
    """That map's singular values s, and its right singular vectors as rows.

    A large map goes through its Gram matrix, which is several times faster. Values below 1e-8 of
    the largest are then noise, which does no harm to a rate or to an estimate of a time.
    """
    best = best_map(data)
    if best.size < LARGE_MATRIX:
        return np.linalg.svd(best, full_matrices=False)[1:]
    squares, turn = np.linalg.eigh(best @ best.T)
    values = np.sqrt(np.maximum(squares[::-1], 1e-16 * squares[-1]))
    return values, (turn[:, ::-1] / values).T @ best


def end_strengths(data: Dataset, spectrum: Spectrum | None = None) -> Floats:
    """The best linear map's strengths on some modes; by default the data's own (λ/δ if aligned)."""
    if spectrum is None:
        spectrum = data.spectrum
        if spectrum.aligned:
            return spectrum.asymptotes
    inputs = data.eigenbasis.enter(spectrum.input_vectors.T).T
    return spectrum.strengths(best_map(data, spectrum), inputs)


@dataclass(frozen=True, eq=False)
class Dimensions:
    """Σyx·Σx^(−1/2) = U·diag(c)·Vᵀ, largest first, with Σx^(−1/2) taken in the eigenbasis of Σx.

    A learner's share of a dimension is its outputs' strength along U and V, over c. Dimensions
    that the data do not tell apart are tied, and each has the mean share of its group.

    Attributes:
        sizes: c, the singular values of the best linear fit to the targets, with each item's row
            scaled by the root of its weight.
        groups: The dimensions in stretches: one alone, or several that are tied.
        modes: On aligned data, the place in the spectrum of the mode that each one is; else None.
        output_vectors: U, shape (outputs, dimensions). This and the next two have no rows where
            only the spectrum is known, and a dimension then stands for one of its entries.
        whitened_vectors: V, shape (rank of Σx, dimensions).
        roots: The roots of the eigenvalues of Σx.
    """

    sizes: Floats
    groups: list[slice]
    modes: Ints | None
    output_vectors: Floats
    whitened_vectors: Floats
    roots: Floats

    def shares(self, strengths: Floats) -> Floats:
        """The shares for strengths along U and V, which are the last axis."""
        firsts = np.array([group.start for group in self.groups], dtype=int)
        counts = np.diff(firsts, append=len(self.sizes))
        means = np.add.reduceat(strengths / self.sizes, firsts, axis=-1) / counts
        return np.repeat(means, counts, axis=-1)

    @property
    def probes(self) -> Floats:
        """Σx^(1/2)·V in the eigenbasis of Σx. A map W has the strengths diag(Uᵀ·W·`probes`)."""
        return self.whitened_vectors * self.roots[:, None]


@per_dataset
def dimensions_of(data: Dataset) -> Dimensions:
    """The data's dimensions, one for each mode."""
    return _of_modes(data) if data.spectrum.aligned else _of_best_fit(data)


def _of_modes(data: Dataset) -> Dimensions:
    spectrum = data.spectrum
    sizes = spectrum.singular_values / np.sqrt(spectrum.input_variances)
    # Modes of one size keep their order, and are tied only if they are learned together.
    ranked = np.argsort(-sizes, kind="stable")
    order = np.concatenate([np.sort(ranked[tie]) for tie in equal_stretches(sizes[ranked], TIE)])
    groups = [
        slice(tie.start + alike.start, tie.start + alike.stop)
        for tie in equal_stretches(sizes[order], TIE)
        for alike in equal_stretches(spectrum.singular_values[order[tie]], TIE)
    ]
    if spectrum.vectors is None:
        none = np.empty((0, len(sizes)))
        return Dimensions(sizes[order], groups, order, none, none, np.empty(0))
    roots = np.sqrt(data.eigenbasis.variances)
    inputs = data.eigenbasis.enter(spectrum.input_vectors.T).T * roots[:, None]
    inputs /= np.sqrt(spectrum.input_variances)
    outputs = spectrum.output_vectors[:, order]
    return Dimensions(sizes[order], groups, order, outputs, inputs[:, order], roots)


def _of_best_fit(data: Dataset) -> Dimensions:
    roots, modes = np.sqrt(data.eigenbasis.variances), data.spectrum.output_vectors
    turn, sizes, inputs = np.linalg.svd(data.moments.seen_by(modes.T) / roots, False)
    outputs = modes @ turn
    # As for modes, the largest feature is positive, so that the ends do not swap by chance.
    signs = np.sign(outputs[np.abs(outputs).argmax(axis=0), np.arange(len(sizes))])
    groups = equal_stretches(sizes, TIE)
    return Dimensions(sizes, groups, None, outputs * signs, inputs.T * signs, roots)


def shares_of_outputs(data: Dataset, outputs: Floats) -> Floats:
    """The share of each dimension in `outputs`, shape (…, items, features), for data with rows."""
    own = dimensions_of(data)
    places = data.project(data.eigenbasis.leave(own.whitened_vectors.T / own.roots).T)
    along = outputs @ own.output_vectors
    return own.shares(np.einsum("...ik,ik->...k", along, places * data.weights[:, None]))


def shares_of_map(data: Dataset, left: Floats, right: Floats) -> Floats:
    """The share of each dimension in the outputs of the map `left` @ `right`."""
    own = dimensions_of(data)
    inputs = data.eigenbasis.enter(right) @ own.probes
    return own.shares(np.einsum("kh,hk->k", own.output_vectors.T @ left, inputs))


def shares_of_strengths(data: Dataset, strengths: Floats) -> Floats:
    """The share of each dimension of aligned data, from strengths by mode on the last axis."""
    own = dimensions_of(data)
    return own.shares((strengths * np.sqrt(data.spectrum.input_variances))[..., own.modes])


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
