"""The modes of a dataset, Σyx = U diag(λ) Vᵀ, found so that they do not depend on its order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from deeplinear.arrays import Floats, equal_stretches, frozen
from deeplinear.core import display
from deeplinear.core.inputs import ROUNDING, Moments
from deeplinear.core.labels import Names
from deeplinear.errors import InputError, NotApplicableError, invalid, whole_number
from deeplinear.machine import require_memory
from deeplinear.progress import progress

#: Modes whose λ agree to this relative tolerance form a tied group.
TIE = 1e-9
#: Below this misalignment the closed forms hold.
ALIGNED = 1e-6


@dataclass(frozen=True, eq=False, repr=False)
class Spectrum:
    """A dataset's modes, strongest first. Arrays count from 0; labels and reports from 1.

    Attributes:
        singular_values: λ, shape (modes,).
        input_variances: δ = VᵀΣxV, shape (modes,).
        multiplicities: How many modes each entry stands for: all 1, unless only the spectrum is
            known and an entry is a whole tied group.
        misalignment: ‖ΣxV − V diag(δ)‖/‖ΣxV‖. The closed forms need it to be 0.
        vectors: (U, V), with a column for each mode; None if only the spectrum is known.
    """

    singular_values: Floats
    input_variances: Floats
    multiplicities: tuple[int, ...] = ()
    misalignment: float = 0.0
    vectors: tuple[Floats, Floats] | None = None

    def __post_init__(self) -> None:
        count = len(self.singular_values)
        object.__setattr__(self, "multiplicities", self.multiplicities or (1,) * count)
        for array in (self.singular_values, self.input_variances, *(self.vectors or ())):
            frozen(array)

    @classmethod
    def of_values(
        cls,
        singular_values: Any,
        input_variances: Any = 1.0,
        multiplicities: Sequence[int] | None = None,
    ) -> "Spectrum":
        """A spectrum from λ, δ (one for all, or one each) and optional multiplicities."""
        try:
            values = np.array(singular_values, dtype=float, ndmin=1)
            variances = np.broadcast_to(np.array(input_variances, dtype=float), values.shape)
        except (ValueError, TypeError) as error:
            raise InputError(
                "singular_values and input_variances must be lists of numbers of one length."
            ) from error
        for name, array in (("singular_values", values), ("input_variances", variances)):
            if array.ndim != 1 or not array.size or not np.all((array > 0) & np.isfinite(array)):
                raise invalid(name, "a list of finite numbers above 0", array.tolist())
        counts = [1] * len(values) if multiplicities is None else list(multiplicities)
        if len(counts) != len(values):
            raise invalid("The length of multiplicities", str(len(values)), len(counts))
        order = np.argsort(-values, kind="stable")
        ordered = tuple(whole_number("multiplicities", counts[index]) for index in order)
        return cls(values[order], variances[order], ordered)

    def _repr_html_(self) -> str:
        return display.spectrum_html(self)

    def __len__(self) -> int:
        return len(self.singular_values)

    def __repr__(self) -> str:
        top = ", ".join(f"{value:.4g}" for value in self.singular_values[:5])
        more = ", …" if len(self) > 5 else ""
        return f"Spectrum(λ=[{top}{more}], misalignment={self.misalignment:.2g})"

    @property
    def rank(self) -> int:
        """The number of modes, counting multiplicities."""
        return sum(self.multiplicities)

    @property
    def asymptotes(self) -> Floats:
        """a = λ/δ, the strength at which each mode of aligned data ends."""
        return self.singular_values / self.input_variances

    @property
    def total_variances(self) -> Floats:
        """δ times the multiplicity: each entry's weight in the loss."""
        return np.asarray(self.input_variances * np.array(self.multiplicities, dtype=float))

    @property
    def power(self) -> float:
        """Σλ²/δ: the part of the targets' mean square that the modes of aligned data carry."""
        return float(self.total_variances @ self.asymptotes**2)

    @property
    def aligned(self) -> bool:
        """Whether each mode's input vector is an eigenvector of Σx."""
        return self.misalignment < ALIGNED

    @property
    def output_vectors(self) -> Floats:
        """U, shape (outputs, modes)."""
        return self._known_vectors()[0]

    @property
    def input_vectors(self) -> Floats:
        """V, shape (inputs, modes)."""
        return self._known_vectors()[1]

    @cached_property
    def groups(self) -> list[slice]:
        """The modes in stretches of equal λ. Within a stretch only the span is defined."""
        return equal_stretches(self.singular_values, TIE)

    @cached_property
    def curves(self) -> list[slice]:
        """The modes in stretches of equal λ and δ, which all follow one learning curve."""
        return self.stretches(TIE)

    def stretches(self, tolerance: float) -> list[slice]:
        """The modes in stretches whose λ and δ both agree to a relative `tolerance`."""
        return [
            slice(tie.start + alike.start, tie.start + alike.stop)
            for tie in equal_stretches(self.singular_values, tolerance)
            for alike in equal_stretches(self.input_variances[tie], tolerance)
        ]

    def label(self, modes: slice) -> str:
        """The numbers of `modes` as reports print them, such as "3" or "4–8"."""
        first = sum(self.multiplicities[: modes.start]) + 1
        last = sum(self.multiplicities[: modes.stop])
        ends = [str(end) if end < 10**9 else f"{end:.3g}" for end in (first, last)]
        return ends[0] if first == last else "–".join(ends)

    def with_asymptotes(self, asymptotes: Floats) -> "Spectrum":
        """The same modes in the same order, ending at other strengths."""
        return replace(self, singular_values=asymptotes * self.input_variances)

    def strengths(self, left: Floats, right: Floats) -> Floats:
        """The strengths of a map W on these modes, given the factors UᵀWV = `left` @ `right`.

        A mode's strength is its diagonal entry; a tied group's are its block's singular values.
        """
        result: Floats = np.einsum("mk,km->m", left, right)
        for group in self._ties:
            rows, columns = left[group], right[:, group]
            if len(rows) > rows.shape[1]:
                rows, columns = np.linalg.qr(rows)[1], np.linalg.qr(columns.T)[1].T
            values = np.zeros(group.stop - group.start)
            values[: len(rows)] = np.linalg.svd(rows @ columns, compute_uv=False)
            # Within a tie the modes are ordered by asymptote, so the largest value goes first.
            result[group] = values
        return result

    @cached_property
    def _ties(self) -> list[slice]:
        return [group for group in self.groups if group.stop - group.start > 1]

    def _known_vectors(self) -> tuple[Floats, Floats]:
        if self.vectors is None:
            raise NotApplicableError(
                "Only the spectrum of this dataset is known, so its modes have no vectors. "
                "Use the closed form's strengths, or a dataset small enough to write down."
            )
        return self.vectors


# Naming a basis costs a Python step for each mode, and nobody reads a larger group mode by mode.
_LARGEST_NAMED_TIE = 200


def decompose(moments: Moments, output_names: Names) -> Spectrum:
    """The modes above rounding. Each mode's largest feature is positive; ties go by name."""
    outputs, values, inputs = _singular_triplets(moments)
    variances = moments.eigenbasis.variances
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
        vectors=(outputs, np.ascontiguousarray(moments.eigenbasis.leave(inputs.T).T)),
    )


def _singular_triplets(moments: Moments) -> tuple[Floats, Floats, Floats]:
    cure = "Ask for the strongest ones only (`top`), or use a smaller table."
    require_memory(5 * moments.left.size, "Finding all the modes", cure)
    if moments.right is None:
        with progress("Finding all the modes", 1, cure):
            outputs, values, inputs = _svd(moments.left)
    else:
        basis, triangle = np.linalg.qr(moments.left)
        rotation, values, inputs = np.linalg.svd(triangle @ moments.right, full_matrices=False)
        outputs = basis @ rotation
    # Cancellation in Σyx leaves noise on the scale of the data, even when no mode is real.
    scale = np.sqrt(moments.power * moments.eigenbasis.variances.max(initial=0.0))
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
    return np.linalg.svd(matrix, full_matrices=False)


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
