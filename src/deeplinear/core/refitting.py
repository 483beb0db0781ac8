"""Fit a dataset's centring, whitening and the like again, without some of its items.

A mean, a covariance or a set of modes that was fitted to all the items carries a trace of each.
Items that are held out must leave none, so a fitted dataset remembers how it was made.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from deeplinear.arrays import Bools
from deeplinear.core.contents import Contents, Refit
from deeplinear.core.dataset import Dataset


def fitted(result: Contents, transform: Callable[[Dataset], Dataset], source: Dataset) -> Dataset:
    """`result`, which remembers that it is `transform` of `source`."""
    return Dataset.of(replace(result, refit=Refit(partial(_transform_without, transform, source))))


def _transform_without(
    transform: Callable[[Dataset], Dataset], source: Dataset, unseen: Bools
) -> Dataset:
    return transform(without_items(source, unseen))


def refitted(data: Dataset, unseen: Bools) -> Dataset:
    """`without_items` if anything in `data` was fitted to them; otherwise `data` itself."""
    if data.contents.refit is None or not data.weights[unseen].any():
        return data
    note = (
        "The means, whitening or top modes were fitted again without the held-out items. "
        "The modes are those of the taught items."
    )
    return without_items(data, unseen).annotated(notes=[note])


def without_items(data: Dataset, unseen: Bools) -> Dataset:
    """`data` as it would be had the `unseen` items had a weight of 0 from the start."""
    if not data.weights[unseen].any():
        return data
    if data.contents.refit is None:
        again = data.with_weights(np.where(unseen, 0.0, data.weights)).contents
    else:
        again = data.contents.refit.without(unseen).contents
    info = {**data.info, **again.info}
    # The family's formulas describe equally frequent items.
    info.pop("family", None)
    # Names and labels may have been added since the transform.
    return Dataset.of(
        replace(
            data.contents,
            inputs=again.inputs,
            targets=again.targets,
            mapping=again.mapping,
            refit=again.refit,
            info=info,
            moments=None,
            spectrum=None,
            origin=None,
            origin_rows=None,
        )
    )


def apart_from_held_out(data: Dataset, unseen: Bools | None) -> tuple[Dataset, Dataset]:
    """The data to learn from, and those to take default settings from, if `unseen` is held out.

    A lesson from `HoldOut.taught` already lacks its items, but its origin does not.
    """
    if unseen is not None:
        data = refitted(data, unseen)
        return data, without_items(data, unseen)
    if "held_out" in data.info and data.origin is not data:
        lacking = ~np.isin(data.origin.origin_rows, data.origin_rows)
        return data, data.descended_from(without_items(data.origin, lacking))
    return data, data
