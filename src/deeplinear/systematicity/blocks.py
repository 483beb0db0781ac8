"""Naming blocks of inputs and outputs, and choosing among them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from deeplinear.arrays import Ints, frozen
from deeplinear.core.dataset import Dataset
from deeplinear.core.labels import Names, as_blocks, is_mask
from deeplinear.errors import InputError, invalid, unknown_name
from deeplinear.io.cells.columns import ColumnFinder
from deeplinear.measures.block_norms import ALL, FAMILY_BLOCKS

Blocks = str | Sequence[str] | None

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


def listed(blocks: Blocks) -> list[str] | None:
    """One name or several as a list; None for all the columns."""
    if not isinstance(blocks, Iterable | None):
        raise invalid("A choice of blocks", "a block's name, several, or None", blocks)
    names = [blocks] if isinstance(blocks, str) else [ALL] if blocks is None else list(blocks)
    return None if names == [ALL] else names


def family_mask(blocks: Blocks, kind: str) -> list[bool]:
    """Whether each of the family's two blocks is among `blocks`; both are, for None."""
    names = listed(blocks)
    for name in names or ():
        if name not in FAMILY_BLOCKS:
            raise unknown_name(kind, name, FAMILY_BLOCKS)
    return [names is None or name in names for name in FAMILY_BLOCKS]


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
