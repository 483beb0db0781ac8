"""Find a dataset's modes, with signs and tied bases that do not depend on the table's order."""

import numpy as np

from deeplinear.arrays import Floats, equal_stretches, svd_seconds
from deeplinear.core.inputs import ROUNDING
from deeplinear.core.labels import Names
from deeplinear.core.memory import require_memory
from deeplinear.core.moments import Moments
from deeplinear.core.progress import progress
from deeplinear.core.spectrum import TIE, Spectrum

# Naming a basis costs a Python step for each mode, and nobody reads a larger group mode by mode.
_LARGEST_NAMED_TIE = 200


def decompose(moments: Moments, output_names: Names) -> Spectrum:
    """The modes above rounding. Each mode's largest feature is positive; ties go by name."""
    outputs, values, inputs = _singular_triplets(moments)
    variances = moments.frame.variances
    by_name = np.argsort(np.array(output_names, dtype=object), kind="stable")

    for group in equal_stretches(values, TIE):
        if group.stop - group.start == 1:
            continue
        # Ascending δ is descending asymptote, the order in which simulated strengths are listed.
        within, rotation = np.linalg.eigh(inputs[:, group].T * variances @ inputs[:, group])
        for alike in equal_stretches(within, TIE):
            if 1 < alike.stop - alike.start <= _LARGEST_NAMED_TIE:
                span = outputs[:, group] @ rotation[:, alike]
                rotation[:, alike] = rotation[:, alike] @ _named_rotation(span, by_name)
        outputs[:, group] = outputs[:, group] @ rotation
        inputs[:, group] = inputs[:, group] @ rotation

    signs = np.sign(outputs[_largest(np.abs(outputs), by_name), np.arange(len(values))])
    outputs, inputs = outputs * signs, inputs * signs
    stretched = inputs * variances[:, None]
    along = np.einsum("im,im->m", inputs, stretched)
    misalignment = np.linalg.norm(stretched - inputs * along) / (np.linalg.norm(stretched) or 1.0)
    return Spectrum(
        values,
        along,
        misalignment=float(misalignment),
        vectors=(outputs, np.ascontiguousarray(moments.frame.leave(inputs.T).T)),
    )


def _singular_triplets(moments: Moments) -> tuple[Floats, Floats, Floats]:
    cure = "Ask for the strongest ones only (`top`), or use a smaller table."
    require_memory(5 * moments.left.size, "Finding all the modes", cure)
    if moments.right is None:
        # Inputs of unequal variance are decomposed again, for their dimensions and their rate.
        seconds = svd_seconds(*moments.left.shape) * (2.5 if np.ptp(moments.frame.variances) else 1)
        with progress("Finding all the modes", 1, cure, seconds):
            outputs, values, inputs = _svd(moments.left)
    else:
        basis, triangle = np.linalg.qr(moments.left)
        rotation, values, inputs = np.linalg.svd(triangle @ moments.right, full_matrices=False)
        outputs = basis @ rotation
    # Cancellation in Σyx leaves noise on the scale of the data, even when no mode is real.
    scale = np.sqrt(moments.power * moments.frame.variances.max(initial=0.0))
    floor = max(ROUNDING * values.max(initial=0.0), 4 * np.finfo(float).eps * scale)
    rank = np.count_nonzero(values > floor)
    return outputs[:, :rank], values[:rank], inputs[:rank].T


def _svd(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """A thin SVD; through the Gram matrix, which is several times faster, where that is as good."""
    rows, columns = matrix.shape
    if columns >= 256 and rows >= 2 * columns:
        squares, vectors = np.linalg.eigh(matrix.T @ matrix)
        # Squaring multiplies the rounding error by the condition number, here at most 100.
        if squares[0] > 1e-4 * squares[-1]:
            values, vectors = np.sqrt(squares[::-1]), vectors[:, ::-1]
            return matrix @ (vectors / values), values, vectors.T
    outputs, values, inputs = np.linalg.svd(matrix, full_matrices=False)
    return outputs, values, inputs


def _largest(sizes: Floats, by_name: np.ndarray) -> np.ndarray:
    """The row of each column's largest entry; of equal ones, the first by name."""
    tied = sizes >= sizes.max(axis=0) * (1 - 1e-7)
    return np.asarray(by_name[tied[by_name].argmax(axis=0)])


def _named_rotation(span: Floats, by_name: np.ndarray) -> Floats:
    """Turn a tied basis so that each vector in turn points at the feature most in what is left."""
    directions = []
    for _ in range(span.shape[1]):
        lengths = np.linalg.norm(span, axis=1)
        pivot = _largest(lengths[:, None], by_name)[0]
        directions.append(span[pivot] / lengths[pivot])
        span = span - np.outer(span @ directions[-1], directions[-1])
    return np.array(directions).T
