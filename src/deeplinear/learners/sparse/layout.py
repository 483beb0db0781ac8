"""A sparse dataset in the form that the compiled loops take."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from deeplinear.arrays import Floats, Ints
from deeplinear.core.dataset import Dataset
from deeplinear.core.machine import require_memory
from deeplinear.core.sparse import Sparse
from deeplinear.errors import InputError, NotApplicableError

if TYPE_CHECKING:
    from deeplinear.kernels.sparse import Compressed

#: The level of `categories` that names, for each item, the one output block that it is taught.
HEAD = "head"


@dataclass(frozen=True, eq=False)
class Head:
    """Items that are taught the same outputs, those from `span[0]` up to `span[1]`."""

    items: Ints
    span: Ints


@dataclass(frozen=True, eq=False)
class Layout:
    """What all generations share: the original items' inputs, and their heads."""

    inputs: Sparse
    output_count: int
    heads: tuple[Head, ...]

    @cached_property
    def spans(self) -> Ints:
        """Each item's outputs, shape (items, 2)."""
        spans = np.zeros((self.inputs.shape[0], 2), dtype=np.int64)
        for head in self.heads:
            spans[head.items] = head.span
        return spans

    def deep_rows(self, width: int) -> "Compressed":
        """The inputs of a first layer that is stored as inputs × `width`."""
        bounds, columns, values = compressed(self.inputs)
        return bounds, columns * width, values

    @property
    def shallow_rows(self) -> "Compressed":
        """The inputs of a single layer, which holds for each head only the inputs that reach it."""
        return self._shallow[0]

    @property
    def shallow_size(self) -> int:
        """How many weights that layer has."""
        return sum(len(used) * int(np.ptp(head.span)) for head, used in self._used)

    def shallow_zeros(self) -> Floats:
        """That layer, with every weight 0."""
        require_memory(2 * self.shallow_size, "Training this network", "Use less data.")
        return np.zeros(self.shallow_size)

    def shallow_matrix(self, flat: Floats) -> Floats:
        """That layer in full, outputs × inputs."""
        shape = self.output_count, self.inputs.shape[1]
        require_memory(shape[0] * shape[1], "Writing out the weights", "Use less data.")
        matrix, start = np.zeros(shape), 0
        for head, used in self._used:
            stop = start + len(used) * int(np.ptp(head.span))
            matrix[slice(*head.span), used] = flat[start:stop].reshape(len(used), -1).T
            start = stop
        return matrix

    @property
    def _used(self) -> list[tuple[Head, Ints]]:
        return self._shallow[1]

    @cached_property
    def _shallow(self) -> tuple["Compressed", list[tuple[Head, Ints]]]:
        bounds, columns, values = compressed(self.inputs)
        offsets, used_by_head, start = np.zeros_like(columns), [], 0
        numbered = type(self.inputs)((np.arange(len(columns)), columns, bounds), self.inputs.shape)
        for head in self.heads:
            entries, width = numbered[head.items].data, int(np.ptp(head.span))
            used, places = np.unique(columns[entries], return_inverse=True)
            offsets[entries] = start + places * width
            start += len(used) * width
            used_by_head.append((head, used))
        return (bounds, offsets, values), used_by_head


# Every learner of every chain asks about the same original data.
_layouts: WeakKeyDictionary[Dataset, Layout] = WeakKeyDictionary()


def layout_of(data: Dataset) -> Layout:
    """The layout of the first generation's data."""
    origin = data.origin
    if origin not in _layouts:
        origin.require_rows("Learning from tokens")
        _layouts[origin] = Layout(origin.sparse_inputs, len(origin.output_names), _heads(origin))
    return _layouts[origin]


def compressed(matrix: Sparse) -> "Compressed":
    """The three arrays of a matrix in compressed rows, in the types that are compiled."""
    bounds, columns = (np.asarray(part, dtype=np.int64) for part in (matrix.indptr, matrix.indices))
    return bounds, columns, matrix.data


def token_count(data: Dataset) -> int:
    """How many tokens `data` stands for: those that a channel drew, or one of each item."""
    return int(data.info.get("tokens") or np.count_nonzero(data.weights))


def taught(data: Dataset) -> tuple[Floats, "Compressed"]:
    """For each original item, how many tokens of it `data` holds, and its targets there."""
    inputs, rows = layout_of(data).inputs, data.origin_rows
    if data.sparse_inputs is not inputs and (data.sparse_inputs != inputs[rows]).nnz:
        raise NotApplicableError("This learner needs a channel that keeps the items' inputs.")
    counts = np.bincount(rows, token_count(data) * data.weights, minlength=inputs.shape[0])
    targets = data.sparse_targets
    if data.contents.origin_rows is not None:
        # An item that is not taught has no tokens, so any row will do for it.
        places = np.zeros(inputs.shape[0], dtype=np.int64)
        places[rows] = np.arange(len(rows))
        targets = targets[places]
    return np.asarray(counts, dtype=float), compressed(targets)


def _heads(data: Dataset) -> tuple[Head, ...]:
    if HEAD not in data.categories:
        return (Head(np.arange(len(data.weights)), np.array([0, len(data.output_names)])),)
    names, numbers = np.unique(data.categories[HEAD], return_inverse=True)
    heads, targets = [], data.sparse_targets
    for number, name in enumerate(names.tolist()):
        items, columns = np.flatnonzero(numbers == number), data.output_columns(name)
        if np.ptp(columns) >= len(columns) or not np.isin(targets[items].indices, columns).all():
            raise InputError(
                f"The output block {name!r} must be one stretch of outputs that holds all the "
                "targets of its items."
            )
        heads.append(Head(items, np.array([columns[0], columns[-1] + 1])))
    return tuple(heads)
