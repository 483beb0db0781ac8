"""Named blocks of columns, and items that no learner is taught."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from deeplinear.arrays import Bools, Ints, frozen
from deeplinear.channels.pipeline import Step
from deeplinear.core.dataset import Dataset
from deeplinear.core.labels import Names, as_blocks, as_list, is_mask
from deeplinear.core.run import Chain, Run
from deeplinear.core.transforms import refitted
from deeplinear.errors import InputError, NotApplicableError, invalid, unknown_name, whole_number
from deeplinear.io.cells.selection import ColumnFinder
from deeplinear.measures.block_norms import ALL, FAMILY_BLOCKS
from deeplinear.options.declaring import Declared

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
    names = [ALL] if blocks is None else as_list(blocks)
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
                columns = np.array(finder.indices(given[name]), dtype=np.int64)
            except InputError as error:
                raise InputError(f"The {side} block {name!r}: {error}") from error
        if not len(columns):
            raise InputError(f"The {side} block {name!r} has no columns. List at least one.")
        blocks[name] = frozen(columns)
    return blocks


_NONE_LEFT = "Every item is held out, so none is left to teach. Hold out fewer."


@dataclass(frozen=True)
class HoldOut(Declared, Step):
    """A channel step that teaches no generation these items, not even the first.

    The items leave no trace. If the data were centred, whitened, filled with means or cut to their
    top modes, that is done again without the items, which keep their true targets and get a weight
    of 0. Default settings follow from the other items too.

    Args:
        items: Names or row numbers. A name that repeats holds out all its rows.

    Examples:
        >>> import deeplinear as dl
        >>> data = dl.Dataset([[1, 0], [0, 1], [1, 1]], [[1], [3], [50]])
        >>> lesson = dl.systematicity.HoldOut([2]).taught(dl.center(data))
        >>> lesson.targets.tolist()
        [[-1.0], [1.0]]
    """

    public_name = "systematicity.HoldOut"

    items: Sequence[str] | Sequence[int]
    applies_at_start: ClassVar[bool] = True

    def __post_init__(self) -> None:
        items = tuple(
            str(item) if isinstance(item, str) else whole_number("An item's row", item, minimum=0)
            for item in as_list(self.items)
        )
        if not items:
            raise invalid("The items to hold out", "at least one name or row number", self.items)
        object.__setattr__(self, "items", items)

    def __repr__(self) -> str:
        shown = ", ".join(map(str, self.items)) if len(self.items) <= 4 else ""
        return f"HoldOut({shown or f'{len(self.items):,} items'})"

    @classmethod
    def random(cls, data: Dataset, size: float, seed: int = 0) -> "HoldOut":
        """Hold out `size` items of `data`, or that share of them if it is below 1, drawn once."""
        data.require_rows("Holding out items")
        total = len(data.item_names)
        count = float(size) if isinstance(size, Real) else 0.0
        count = max(1, round(count * total)) if 0 < count < 1 else count
        if not (1 <= count < total and count == int(count)):
            allowed = f"a number from 1 to {total - 1:,}, or a share that leaves an item to teach"
            raise invalid("The number of items to hold out", allowed, size)
        rng = np.random.default_rng(whole_number("seed", seed, minimum=0))
        return cls(sorted(rng.choice(total, int(count), replace=False).tolist()))

    def withheld(self, original: Dataset) -> Bools:
        """For each item of `original`, whether it is held out."""
        original.require_rows("Holding out items")
        rows = [original.item_index(item) for item in self.items]
        pairs = zip(self.items, rows, strict=True)
        names = {original.item_names[row] for item, row in pairs if isinstance(item, str)}
        unseen = np.array([name in names for name in original.item_names])
        unseen[rows] = True
        if not original.weights[~unseen].any():
            raise InputError(_NONE_LEFT)
        return unseen

    def taught(self, data: Dataset) -> Dataset:
        """`data` without the items, for `learn`. The run still answers for them."""
        unseen = self.withheld(data.origin)
        if data.origin is data:
            data = refitted(data, unseen)
        elif data.origin.contents.refit is not None and data.origin.weights[unseen].any():
            raise NotApplicableError(
                "These data come from others whose means, whitening or top modes were fitted to "
                "the items to hold out. Hold the items out of those first."
            )
        return _seen_part(data, unseen).annotated(held_out=int(unseen.sum()))

    def apply(self, lesson: Dataset, original: Dataset, rng: np.random.Generator) -> Dataset:
        return _seen_part(lesson, self.withheld(lesson.origin))


def _seen_part(data: Dataset, unseen: Bools) -> Dataset:
    kept = np.flatnonzero(~unseen[data.origin_rows])
    if not len(kept):
        raise InputError(_NONE_LEFT)
    return data.subset(kept)


def untaught(run: Run) -> Bools:
    """For each original item, whether the run never saw it, or saw it with a weight of 0."""
    data = run.data
    data.require_rows("The error on held-out items")
    return ~np.isin(data.origin.origin_rows, data.origin_rows[data.weights > 0])


def held_out_error(result: Run | Chain) -> pd.DataFrame:
    """Each generation's error against the original targets, on the items that it was not taught.

    The error is ‖y − ŷ‖²/2 over an output block, averaged with every item counting alike. Items
    are held out by `HoldOut`, by any other channel that teaches only some, or by a weight of 0.
    In data cut to their top modes, items held out by `HoldOut` are scored against their whole
    targets, and the taught ones against what they were taught.

    Args:
        result: A run or chain in which some items were not taught.

    Returns:
        A row for each generation and output block, and for "all" outputs. Columns: `generation`,
        `outputs`, `items` (how many were held out), `held_out_error`, `taught_error`, and
        `silent_error`, which is the held-out error of a learner that always answers 0.
    """
    runs = Chain.of(result)
    masks = [untaught(run) for run in runs]
    if not any(mask.any() for mask in masks):
        raise NotApplicableError(
            "Every item was taught. Hold some out with iterate(channel=HoldOut(items)) or "
            "learn(HoldOut(items).taught(data))."
        )
    data = result.data.origin
    targets, rows = data.targets, []
    blocks = {ALL: data.output_columns(None), **data.output_blocks}
    for generation, (run, unseen) in enumerate(zip(runs, masks, strict=True)):
        squares = (run.outputs() - targets) ** 2
        for name, columns in blocks.items():
            parts = squares[unseen], squares[~unseen], targets[unseen] ** 2
            errors = [
                part[:, columns].sum() / 2 / len(part) if len(part) else np.nan for part in parts
            ]
            rows.append((generation, name, int(unseen.sum()), *errors))
    names = ["generation", "outputs", "items", "held_out_error", "taught_error", "silent_error"]
    return pd.DataFrame(rows, columns=names)
