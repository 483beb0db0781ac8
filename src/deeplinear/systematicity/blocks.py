"""Named blocks of inputs and outputs, and the size of a network's weights between them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from deeplinear.arrays import Floats, Ints, frozen
from deeplinear.core.chain import Chain
from deeplinear.core.dataset import Dataset
from deeplinear.core.labels import Names, as_blocks, is_mask
from deeplinear.core.run import LinearRun, Run
from deeplinear.errors import InputError, NotApplicableError, invalid
from deeplinear.io.cells.columns import ColumnFinder
from deeplinear.systematicity.subjects import (
    ALL,
    FAMILY_BLOCKS,
    family_of,
    group_strengths,
)

if TYPE_CHECKING:
    import xarray as xr

_REST = "..."


def with_blocks(
    data: Dataset,
    *,
    inputs: Mapping[str, Any] | None = None,
    outputs: Mapping[str, Any] | None = None,
) -> Dataset:
    """The same data with further named blocks. Call it before training.

    Args:
        data: Any dataset with named columns. One-hot inputs go by their items' names.
        inputs: For each block's name, its columns: text such as "A,B,FIRST:LAST", a list of names
            or positions, a slice, a mask, or `...` for those in no other block.
        outputs: The same for the outputs.

    Returns:
        A new dataset, which shares its numbers with `data`.

    Examples:
        >>> import deeplinear as dl
        >>> blocks = {"motion": "move:swim", "other": ...}
        >>> data = dl.systematicity.with_blocks(dl.datasets.toy(), outputs=blocks)
        >>> list(data.output_blocks)
        ['motion', 'other']
    """
    if not inputs and not outputs:
        return data
    if data.known_by == "spectrum":
        data.require_rows("Naming blocks")
    return Dataset.of(
        replace(
            data.contents,
            input_blocks=_extended(data.input_blocks, inputs or {}, data.input_names, "input"),
            output_blocks=_extended(data.output_blocks, outputs or {}, data.output_names, "output"),
        )
    )


def block_norms(result: Run | Chain, *, through_training: bool = False) -> "xr.DataArray":
    """The Frobenius norm of the map W from each input block to each output block.

    A side without blocks counts as one block, "all". A closed-form run on the compositional family
    needs no matrix, so only the spectrum need be known.

    Args:
        result: A linear network's run, or a chain of them.
        through_training: Give every recorded epoch, not only the last.

    Returns:
        generation (of a chain) × epoch (if `through_training`) × inputs × outputs.

    Examples:
        >>> import deeplinear as dl
        >>> norms = dl.systematicity.block_norms(dl.learn(dl.datasets.compositional()))
        >>> norms.dims, norms.shape
        (('inputs', 'outputs'), (2, 2))
    """
    import xarray as xr

    runs = Chain.of(result)
    epochs = runs[0].epochs if through_training else [None]
    inputs, outputs = block_names(result.data.origin)
    norms = xr.DataArray(
        np.array([[norms_at(run, epoch) for epoch in epochs] for run in runs]),
        {"generation": np.arange(len(runs)), "inputs": inputs, "outputs": outputs},
        ("generation", "epoch", "inputs", "outputs"),
        "norm",
    )
    norms = norms.assign_coords(epoch=list(epochs)) if through_training else norms.isel(epoch=0)
    return norms if isinstance(result, Chain) else norms.isel(generation=0, drop=True)


def block_names(data: Dataset) -> tuple[list[str], list[str]]:
    """The names of the input blocks and of the output blocks."""
    if data.known_by == "spectrum" and family_of(data):
        return list(FAMILY_BLOCKS), list(FAMILY_BLOCKS)
    return list(data.input_blocks or [ALL]), list(data.output_blocks or [ALL])


def norms_at(run: Run, epoch: int | None = None) -> Floats:
    """One epoch's block norms, shape (input blocks, output blocks)."""
    data = run.data.origin
    family, strengths = family_of(data), group_strengths(run, epoch)
    if family and strengths is not None and block_names(data) == (list(FAMILY_BLOCKS),) * 2:
        return family.block_norms(strengths)
    if not isinstance(run, LinearRun):
        raise NotApplicableError("Block norms are those of a linear map, and this run has none.")
    return map_norms(
        *run.factors(epoch),
        list(data.input_blocks.values()) or [data.input_columns(None)],
        list(data.output_blocks.values()) or [data.output_columns(None)],
    )


def map_norms(
    left: Floats, right: Floats, inputs: Sequence[Ints], outputs: Sequence[Ints]
) -> Floats:
    """The norms of the blocks of `left` @ `right`, shape (inputs, outputs)."""
    # Triangular factors keep a small block's norm exact, where Gram matrices would lose it.
    columns = [_compressed(right[:, block].T).T for block in inputs]
    rows = [_compressed(left[block]) for block in outputs]
    return np.array([[np.linalg.norm(upper @ lower) for upper in rows] for lower in columns])


def _compressed(matrix: Floats) -> Floats:
    """The same lengths of all combinations of columns, in fewer rows if that is worth the work."""
    if len(matrix) > 10 * matrix.shape[1] > 0:
        return np.asarray(np.linalg.qr(matrix, mode="r"))
    return matrix


def _extended(
    known: Mapping[str, Ints], given: Mapping[str, Any], names: Names, side: str
) -> dict[str, Ints]:
    blocks, finder = dict(known), ColumnFinder(names, frozenset())
    rests = [name for name in given if given[name] is ... or str(given[name]).strip() == _REST]
    for name in sorted(given, key=lambda name: name in rests):
        if not isinstance(name, str) or name in ("", ALL) or {":", "+"} & set(name):
            raise invalid("A block's name", f"text without : or +, other than {ALL!r}", name)
        if name in blocks:
            raise InputError(f"There is already an {side} block {name!r}. Choose another name.")
        if name in rests:
            taken = np.concatenate([np.arange(0), *blocks.values()])
            columns = np.setdiff1d(np.arange(len(names)), taken)
        elif isinstance(given[name], slice) or is_mask(given[name]):
            columns = as_blocks({name: given[name]}, names, side)[name]
        else:
            try:
                columns = np.array(finder.several(given[name]), dtype=np.int64)
            except InputError as error:
                raise InputError(f"The {side} block {name!r}: {error}") from error
        if not len(columns):
            raise InputError(f"The {side} block {name!r} has no columns. List at least one.")
        blocks[name] = frozen(columns)
    return blocks
