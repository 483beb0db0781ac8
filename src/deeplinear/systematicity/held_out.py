"""Keep items from the learners, and score the learners on them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import ClassVar

import numpy as np
import pandas as pd

from deeplinear.arrays import Bools
from deeplinear.channels.pipeline import Step
from deeplinear.core.chain import Chain
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import Run
from deeplinear.errors import InputError, NotApplicableError, invalid, whole_number
from deeplinear.options.declaring import Declared
from deeplinear.systematicity.subjects import ALL, runs_of


@dataclass(frozen=True)
class HoldOut(Declared, Step):
    """A channel step that teaches no generation these items, not even the first.

    Args:
        items: Names or row numbers. A name that repeats holds out all its rows.
    """

    public_name = "systematicity.HoldOut"

    items: Sequence[str] | Sequence[int]
    applies_at_start: ClassVar[bool] = True

    def __post_init__(self) -> None:
        single = isinstance(self.items, str) or not isinstance(self.items, Iterable)
        items = tuple(
            str(item) if isinstance(item, str) else whole_number("An item's row", item, minimum=0)
            for item in ([self.items] if single else self.items)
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

    def taught(self, data: Dataset) -> Dataset:
        """`data` without the items, for `learn`. The run still answers for them."""
        origin = data.origin
        origin.require_rows("Holding out items")
        rows = [origin.item_index(item) for item in self.items]
        pairs = zip(self.items, rows, strict=True)
        names = {origin.item_names[row] for item, row in pairs if isinstance(item, str)}
        rows += [row for row, name in enumerate(origin.item_names) if name in names]
        kept = np.flatnonzero(~np.isin(data.origin_rows, rows))
        if not len(kept):
            raise InputError("Every item is held out, so none is left to teach. Hold out fewer.")
        return data.subset(kept)

    def apply(self, lesson: Dataset, original: Dataset, rng: np.random.Generator) -> Dataset:
        return self.taught(lesson)


def untaught(run: Run) -> Bools:
    """For each original item, whether the run never saw it, or saw it with a weight of 0."""
    data = run.data
    data.require_rows("The error on held-out items")
    unseen = np.ones(len(data.origin.item_names), dtype=bool)
    unseen[data.origin_rows[data.weights > 0]] = False
    return unseen


def held_out_error(result: Run | Chain) -> pd.DataFrame:
    """Each generation's error against the original targets, on the items that it was not taught.

    The error is ‖y − ŷ‖²/2 over an output block, averaged with every item counting alike. Items
    are held out by `HoldOut`, by any other channel that teaches only some, or by a weight of 0.

    Returns:
        A row for each generation and output block, and for "all" outputs. Columns: `generation`,
        `outputs`, `items` (how many were held out), `held_out_error`, `taught_error`, and
        `silent_error`, which is the held-out error of a learner that always answers 0.
    """
    runs = runs_of(result)
    masks = [untaught(run) for run in runs]
    if not any(mask.any() for mask in masks):
        raise NotApplicableError(
            "Every item was taught. Hold some out with iterate(channel=HoldOut(items)), "
            "learn(HoldOut(items).taught(data)) or `hold_out`."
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
