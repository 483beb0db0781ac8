"""What the verdicts rest on: rank-cardinality ratios and norms, from rows or in closed form."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from deeplinear.arrays import Floats, Ints
from deeplinear.core.dataset import Dataset
from deeplinear.core.inputs import Inputs
from deeplinear.core.labels import as_table, by_name, labels_of
from deeplinear.core.run import LinearRun, Run
from deeplinear.errors import InputError, positive_number
from deeplinear.measures.block_norms import (
    FAMILY_BLOCKS,
    by_group,
    family_of,
    group_strengths,
    map_norms,
    on_first_modes,
)
from deeplinear.systematicity.held_out import family_mask
from deeplinear.theory.structure import Family

# Without a tolerance, what is smaller than this share of the data's size counts as rounding.
_NOISE = 1e-9
# Distances come from inner products, which resolve only half the digits.
_RESOLUTION = 1e-6
_ROWS_AT_ONCE = 512


@dataclass(frozen=True)
class Ratio:
    """The counts behind a rank-cardinality ratio."""

    rank: int
    distinct_inputs: int
    distinct_outputs: int

    @property
    def value(self) -> Fraction:
        """rank/min(distinct inputs, distinct outputs), exact so that verdicts never round."""
        return Fraction(self.rank, min(self.distinct_inputs, self.distinct_outputs))


class Ratios:
    """The ratios of many sets of outputs to one set of inputs.

    Attributes:
        distinct: How many of the inputs differ by more than rounding.
        own_ratio: RCR(X, X).
    """

    def __init__(self, inputs: Inputs) -> None:
        self._inputs, rows = inputs, None if inputs.held is None else inputs.rows
        self.distinct = len(inputs.weights) if rows is None else distinct_rows(rows)
        self.own_ratio = Ratio(len(inputs.eigenbasis.variances), self.distinct, self.distinct)
        # The distance between two orthogonal inputs as long as the longest.
        self._spacing = math.sqrt(2 * (1 if rows is None else np.vecdot(rows, rows).max()))

    def ratio(
        self, outputs: Floats, tolerance: float | None = None, rank: int | None = None
    ) -> Ratio:
        """RCR(X, Y) for `outputs`, shape (items, outputs); see `rank_cardinality_ratio`.

        Giving the `rank`, where it is known, spares a decomposition.
        """
        rank = self._rank(outputs, tolerance) if rank is None else rank
        distinct = distinct_rows(outputs, tolerance and tolerance * self._spacing)
        # A mode at the very tolerance may count in the rank and yet tell no outputs apart.
        return Ratio(min(rank, self.distinct, distinct), self.distinct, distinct)

    def _rank(self, outputs: Floats, tolerance: float | None) -> int:
        inputs, basis = self._inputs, self._inputs.eigenbasis
        cross = basis.enter(inputs.summed(outputs))
        if tolerance is not None:
            return _count_above(cross / basis.variances, tolerance)
        size = math.sqrt(np.einsum("ij,ij->i", outputs, outputs) @ inputs.weights)
        return _count_above(cross / np.sqrt(basis.variances), _NOISE * size)


def rank_cardinality_ratio(inputs: Any, outputs: Any, tolerance: float | None = None) -> float:
    """RCR(X, Y) = rank(YXᵀ)/min(distinct inputs, distinct outputs).

    It is 1 where every item needs a dimension of its own, and smaller where a few dimensions
    combine to tell many items apart.

    Args:
        inputs: X, shape (items, inputs). None gives one-hot items.
        outputs: Y, shape (items, outputs).
        tolerance: ρ, a strength. The rank counts the singular values above ρ of the least-squares
            map from X to Y. Two outputs are the same if they lie within ρ·√2·max‖x‖, which is how
            far a map of strength ρ can part two orthogonal inputs. By default only rounding is
            ignored.

    Returns:
        The ratio, from 0 to 1 (Definition 1 of Jarvis, Klein, Rosman and Saxe).

    Examples:
        Two bits tell four items apart.

        >>> import deeplinear as dl
        >>> bits = [[1, 1], [1, -1], [-1, 1], [-1, -1]]
        >>> dl.systematicity.rank_cardinality_ratio(None, bits)
        0.5
    """
    y = as_table(outputs, "outputs").values
    if (items := labels_of(outputs)) is not None:
        inputs = by_name(inputs, items, "inputs")
    x = None if inputs is None else as_table(inputs, "inputs").values
    if x is not None and len(x) != len(y):
        raise InputError(
            f"inputs has {len(x)} rows and outputs has {len(y)}. Both need one row for each item."
        )
    if tolerance is not None:
        tolerance = positive_number("tolerance", tolerance)
    return float(Ratios(_unweighted(x, len(y))).ratio(y, tolerance).value)


def _unweighted(rows: Floats | None, count: int) -> Inputs:
    """The ratio counts items, so their frequencies play no part."""
    return Inputs(rows, np.full(count, 1 / count))


def distinct_rows(rows: Floats, radius: float | None = None) -> int:
    """How many rows are left when each, shortest first, absorbs the later ones within `radius`.

    Joining neighbours of neighbours instead would make one signal of a whole continuum.
    """
    if radius is None:
        sizes = np.abs(rows).max(axis=0, initial=0.0)
        floor = _NOISE / _RESOLUTION * sizes.max(initial=0.0)
        rows, radius = rows / np.maximum(sizes, floor or 1.0), 0.0
    rows = rows - rows.mean(axis=0)
    squares = np.einsum("ij,ij->i", rows, rows)
    order = np.argsort(squares, kind="stable")
    rows, squares = rows[order], squares[order]
    lengths = np.sqrt(squares)
    radius = max(radius, _RESOLUTION * lengths[-1]) if radius else _RESOLUTION * max(lengths[-1], 1)

    def near(first: Any, second: Any) -> Any:
        products = rows[first] @ rows[second].T
        return squares[first, None] + squares[second] - 2 * products <= radius**2

    counted = np.zeros(len(rows), dtype=bool)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        block = slice(start, start + _ROWS_AT_ONCE)
        # Rows whose lengths differ by more than the radius cannot be near.
        reach = int(np.searchsorted(lengths, lengths[start] - radius))
        free = ~near(block, reach + np.flatnonzero(counted[reach:start])).any(axis=1)
        for row, neighbours in enumerate(near(block, block)):
            if free[row]:
                counted[start + row] = True
                free &= ~neighbours
    return int(counted.sum())


def _count_above(matrix: Floats, threshold: float) -> int:
    """How many singular values exceed `threshold`."""
    if not matrix.any():
        return 0
    if threshold < _RESOLUTION * np.linalg.norm(matrix):
        return int(np.count_nonzero(np.linalg.svd(matrix, compute_uv=False) > threshold))
    gram = matrix @ matrix.T if len(matrix) < matrix.shape[1] else matrix.T @ matrix
    return int(np.count_nonzero(np.linalg.eigvalsh(gram) > threshold**2))


#: The member of the family that stands for the limit: 2^−nx/2 is far below rounding there.
LIMIT_BITS = 1000
# Weights below this share of the map's norm are rounding.
_ZERO = 1e-13
_EMPTY = "The chosen blocks hold no {}. Name a block that has some."


@dataclass(frozen=True)
class Evidence:
    """X and Y are the original data, and X_θ and Y_θ the substructure.

    Attributes:
        data: RCR(X, Y).
        outputs: RCR(X, Y_θ).
        part: RCR(X, X), RCR(X_θ, X_θ), RCR(X_θ, Y) and RCR(X_θ, Y_θ); None if no X_θ is named.
        leak: The norm of the weights from the other inputs to Y_θ; None without a linear network.
        sealed: Whether there are no such weights; None if a network's cannot be read.
    """

    data: Ratio
    outputs: Ratio
    part: tuple[Ratio, Ratio, Ratio, Ratio] | None = None
    leak: float | None = None
    sealed: bool | None = True


class Substructure:
    """Some input and output blocks. Its methods take a run, or None for the data's own targets."""

    def __init__(
        self,
        data: Dataset,
        inputs: list[str] | None,
        outputs: list[str] | None,
        tolerance: float | None,
    ) -> None:
        self.data, self.inputs, self.outputs, self.tolerance = data, inputs, outputs, tolerance
        self.family = family_of(data)
        if self.family is None:
            data.require_rows("Systematicity")
        self._own_blocks = {*(inputs or ()), *(outputs or ())} <= {*FAMILY_BLOCKS}

    def evidence(self, run: Run | None) -> Evidence:
        """The evidence at the data's own size."""
        strengths = group_strengths(run) if run is not None else None
        if self.data.known_by == "rows" and (strengths is None or not self._own_blocks):
            return self._from_rows(run)
        family, spoken = self.family, self._spoken(run)
        assert family is not None
        assert spoken is not None
        evidence = self._from_groups(family, spoken)
        if strengths is None or self.inputs is None:
            return evidence
        norms = family.block_norms(strengths)
        others = np.logical_not(family_mask(self.inputs, "input block"))
        block = norms[others][:, family_mask(self.outputs, "output block")]
        leak = float(np.hypot.reduce(block, axis=None, initial=0.0))
        return replace(evidence, leak=leak, sealed=leak == 0)

    def limit(self, run: Run | None, now: Evidence) -> Evidence | str:
        """The evidence as nx → ∞ with the same groups of modes kept, or why there is none."""
        family = self.family
        if family is None or not self._own_blocks:
            return "the limit is defined only on the compositional family and its own blocks"
        whole = isinstance(run, LinearRun) and run.data.contents.inputs is self.data.contents.inputs
        if run is not None and not whole:
            return "the limit is known only for linear networks that are taught every item"
        spoken = self._spoken(run)
        if spoken is None:
            return "a tied group of modes is partly kept, which has no counterpart at larger nx"
        ny = LIMIT_BITS if family.ny == family.nx else family.ny
        limit = replace(family, nx=LIMIT_BITS, ny=ny)
        evidence = self._from_groups(limit, spoken)
        if now.leak is None or now.sealed:
            return replace(evidence, leak=now.leak and 0.0)
        # A bit's mode moves wholly into the compositional inputs, as 2^(−nx/2), if they are read.
        assert run is not None
        sealed = self.inputs == ["compositional"] and 2 not in spoken and self._reads_bits(run)
        return replace(evidence, leak=0.0 if sealed else None, sealed=sealed)

    def _from_rows(self, run: Run | None) -> Evidence:
        columns, tolerance = self._output_columns, self.tolerance
        spoken = self.data.targets[:, columns] if run is None else self._language(run)
        evidence = Evidence(self._data_ratio, self._ratios.ratio(spoken, tolerance))
        if self.inputs is None:
            return evidence
        part, to_data = self._part
        ratios = self._ratios.own_ratio, part.own_ratio, to_data, part.ratio(spoken, tolerance)
        evidence = replace(evidence, part=ratios)
        if not isinstance(run, LinearRun):
            return evidence if run is None else replace(evidence, sealed=None)
        read = self.data.input_columns(self.inputs)
        others = np.setdiff1d(self.data.input_columns(None), read)
        inside, leak = map_norms(*run.factors(), [read, others], [columns])[:, 0]
        return replace(evidence, leak=float(leak), sealed=bool(leak <= _ZERO * inside))

    def _language(self, run: Run) -> Floats:
        """Y_θ up to a rotation, which changes no rank or distance, in fewer columns."""
        if not isinstance(run, LinearRun):
            return run.outputs()[:, self._output_columns]
        if self.outputs is None and on_first_modes(run):
            # The output vectors are orthonormal, so they are the rotation.
            strengths = run.final_strengths
            kept = self._significant(strengths)
            return self.data.project(self.data.spectrum.input_vectors[:, kept] * strengths[kept])
        left, right = run.factors()
        left = left if self.outputs is None else left[self._output_columns]
        kept = self._significant(np.linalg.norm(left, axis=0) * np.linalg.norm(right, axis=1))
        left, right = left[:, kept], right[kept]
        if len(left) > left.shape[1] > 0:
            left = np.asarray(np.linalg.qr(left, mode="r"))
        return np.asarray(self.data.project(right.T) @ left.T)

    def _significant(self, sizes: Floats) -> Ints:
        """Most of a large table's modes are lost: all but these move nothing by 1% of ρ."""
        order = np.argsort(sizes)
        return order[np.cumsum(sizes[order]) > 0.01 * (self.tolerance or 0.0)]

    def _from_groups(self, family: Family, spoken: set[int]) -> Evidence:
        def ratio(inputs: set[int], outputs: set[int]) -> Ratio:
            return Ratio(family.rank(inputs & outputs), *map(family.distinct, (inputs, outputs)))

        everything = family.groups_in("inputs", True, True)
        targets = family.groups_in("outputs", True, True) - self._faint
        evidence = Evidence(ratio(everything, targets), ratio(everything, spoken))
        if self.inputs is None:
            return evidence
        part = family.groups_in("inputs", *family_mask(self.inputs, "input block"))
        if not part:
            raise InputError(_EMPTY.format("inputs"))
        own = ratio(everything, everything), ratio(part, part)
        return replace(evidence, part=(*own, ratio(part, targets), ratio(part, spoken)))

    def _spoken(self, run: Run | None) -> set[int] | None:
        """The family's groups that Y_θ holds; None if it holds only part of one."""
        family, spectrum = self.family, self.data.spectrum
        assert family is not None
        mask = family_mask(self.outputs, "output block")
        held = family.groups_in("outputs", *mask)
        if not held:
            raise InputError(_EMPTY.format("outputs"))
        if run is None:
            return held - self._faint
        assert self.tolerance is not None
        if (strengths := group_strengths(run)) is not None:
            # One mode of each group, cut to Y_θ.
            alone = np.diag(strengths)
            norms = np.hypot.reduce(family.block_norms(alone)[:, :, mask], axis=(1, 2))
            sizes = np.sqrt(np.array(family.sizes, dtype=float))
            return {group for group in held if norms[group] > self.tolerance * sizes[group]}
        assert isinstance(run, LinearRun)
        left, right = run.factors()
        left, outputs = left[self._output_columns], spectrum.output_vectors[self._output_columns]
        spoken, start = set(), 0
        for group in family.modes:
            size = family.sizes[group]
            modes, start = slice(start, start + size), start + size
            if group not in held:
                continue
            # Measuring along the group's own outputs leaves out the drift of the other groups.
            along = outputs[:, modes] / np.linalg.norm(outputs[:, modes], axis=0)
            block = (along.T @ left) @ (right @ spectrum.input_vectors[:, modes])
            kept = np.count_nonzero(np.linalg.svd(block, compute_uv=False) > self.tolerance)
            if 0 < kept < size:
                return None
            spoken |= {group} if kept else set()
        return spoken

    @cached_property
    def _faint(self) -> set[int]:
        """The family's groups whose asymptote is within the tolerance of 0."""
        assert self.family is not None
        ends = by_group(self.family, self.data, self.data.spectrum.asymptotes)
        return {group for group in self.family.modes if ends[group] <= (self.tolerance or 0)}

    def _reads_bits(self, run: Run) -> bool:
        """Whether every module that produces some of Y_θ reads the compositional inputs."""
        wanted = set(self.outputs or FAMILY_BLOCKS)
        return all(
            module["inputs"] is None or "compositional" in module["inputs"]
            for module in run.settings.get("modules", ())
            if module["outputs"] is None or wanted & set(module["outputs"])
        )

    @cached_property
    def _output_columns(self) -> Ints:
        columns = self.data.output_columns(self.outputs)
        if not len(columns):
            raise InputError(_EMPTY.format("outputs"))
        return columns

    @cached_property
    def _ratios(self) -> Ratios:
        data = self.data
        assert data.contents.inputs is not None
        if np.ptp(data.weights) == 0:
            return Ratios(data.contents.inputs)
        return Ratios(_unweighted(None if data.one_hot else data.inputs, len(data.weights)))

    @cached_property
    def _data_ratio(self) -> Ratio:
        data, rank = self.data, None
        if self.tolerance is not None and np.ptp(data.weights) == 0 and data.spectrum.aligned:
            # The asymptotes are then the singular values of the least-squares map.
            rank = int(np.count_nonzero(data.spectrum.asymptotes > self.tolerance))
        return self._ratios.ratio(data.targets, self.tolerance, rank)

    @cached_property
    def _part(self) -> tuple[Ratios, Ratio]:
        columns = self.data.input_columns(self.inputs)
        if not len(columns):
            raise InputError(_EMPTY.format("inputs"))
        part = Ratios(_unweighted(self.data.inputs[:, columns], len(self.data.weights)))
        return part, part.ratio(self.data.targets, self.tolerance)
