"""Datasets made from other datasets, and made again without the items that are held out.

A mean, a covariance or a set of modes that was fitted to all the items carries a trace of each.
Items that are held out must leave none, so a fitted dataset remembers how it was made.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from deeplinear.arrays import Bools, Floats, Ints, frozen
from deeplinear.core.dataset import Contents, Dataset
from deeplinear.core.inputs import Inputs, Moments, is_sparse
from deeplinear.errors import InputError


def fitted(result: Contents, transform: Callable[[Dataset], Dataset], source: Dataset) -> Dataset:
    """`result`, which remembers that it is `transform` of `source`."""
    return Dataset.of(replace(result, refit=partial(_transform_without, transform, source)))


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
        again = data.contents.refit(unseen).contents
    numbers = {key: getattr(again, key) for key in ("inputs", "targets", "mapping", "refit")}
    # Names and labels may have been added since the transform.
    return Dataset.of(data.contents.remade(**numbers, info={**data.info, **again.info}))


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


def center(data: Dataset) -> Dataset:
    """Subtract the weighted mean over items from each input and each target.

    Args:
        data: A dataset with rows.

    Returns:
        A dataset of its own. If items are later held out, the means are taken again without them.

    Examples:
        >>> import deeplinear as dl
        >>> dl.center(dl.Dataset(targets=[[1.0], [3.0]])).targets.tolist()
        [[-1.0], [1.0]]
    """
    data.require_rows("Centring")
    inputs, targets = (rows - data.weights @ rows for rows in (data.inputs, data.targets))
    for what, before, after in (("input", data.inputs, inputs), ("target", data.targets, targets)):
        if np.abs(after).max() <= 1e-13 * np.abs(before).max():
            raise InputError(f"Every {what} is constant, so centring leaves nothing to learn.")
    return fitted(with_rows(data, inputs, targets), center, data)


def whiten(data: Dataset) -> Dataset:
    """Multiply the inputs by Σx^(−1/2), which aligns any data and keeps the inputs' names.

    Args:
        data: A dataset with rows.

    Returns:
        A dataset whose Σx is the identity on the span of its inputs. If items are later held out,
        Σx is taken again without them.

    Examples:
        >>> import deeplinear as dl
        >>> data = dl.Dataset([[1, 0], [1, 1], [0, 2]], [[1], [2], [3]])
        >>> dl.whiten(data).input_covariance.diagonal().round(6).tolist()
        [1.0, 1.0]
    """
    data.require_rows("Whitening")
    eigenbasis = data.eigenbasis
    inputs = eigenbasis.leave(eigenbasis.enter(data.inputs) / np.sqrt(eigenbasis.variances))
    return fitted(with_rows(data, inputs, data.targets), whiten, data)


def select(
    data: Dataset,
    inputs: str | Sequence[str] | None = None,
    outputs: str | Sequence[str] | None = None,
) -> Dataset:
    """A dataset of its own from some blocks of inputs and outputs.

    Args:
        data: A dataset with rows.
        inputs: The names of the input blocks to keep; None keeps every input.
        outputs: The same for the outputs.

    Returns:
        The same items, with those columns alone.
    """
    data.require_rows("Selecting blocks")
    ins, outs = data.input_columns(inputs), data.output_columns(outputs)
    if not len(ins) or not len(outs):
        raise InputError("The selected blocks must hold at least one input and one output.")
    cut = replace(
        with_rows(data, data.inputs[:, ins], data.targets[:, outs]),
        input_count=len(ins),
        output_count=len(outs),
        input_names=tuple(data.input_names[column] for column in ins),
        output_names=tuple(data.output_names[column] for column in outs),
        input_blocks=_renumbered(data.input_blocks, ins),
        output_blocks=_renumbered(data.output_blocks, outs),
        info={key: value for key, value in data.info.items() if key == "matrix"},
    )
    if data.contents.refit is None:
        return Dataset.of(cut)
    return fitted(cut, partial(select, inputs=inputs, outputs=outputs), data)


def blend(parts: Sequence[Dataset], shares: Sequence[float]) -> Dataset:
    """The weighted sum of several generations' targets, on the items of the first part.

    The other parts must have those same items, or all of the origin's.
    """
    first, origin = parts[0], parts[0].origin
    pairs = list(zip(shares, parts, strict=True))
    if first is not origin and all(part.keeps_modes for part in parts):
        return origin.with_asymptotes(
            np.sum([share * part.spectrum.asymptotes for share, part in pairs], axis=0)
        )
    mappings = [part.contents.mapping for part in parts if part.contents.mapping is not None]
    if len(mappings) == len(parts):
        # Factored maps stay factored, since a wide table may not fit in memory.
        lefts, rights = zip(*mappings, strict=True)
        if sum(map(len, rights)) < min(len(lefts[0]), rights[0].shape[1]):
            scaled = [share * left for share, left in zip(shares, lefts, strict=True)]
            return origin.with_mapping(np.hstack(scaled), np.vstack(rights))
    known = [part.contents for part in parts]
    if all(is_sparse(one.targets) and one.origin_rows is None for one in known):
        return first.with_targets(sum(share * part.sparse_targets for share, part in pairs))
    if first.known_by == "rows":
        return first.with_targets(sum(share * _targets_for(first, part) for share, part in pairs))
    fit = partial(Moments.of_cross, origin.eigenbasis)
    moments = fit(np.sum([share * part.moments.cross for share, part in pairs], axis=0))
    # Of the original targets, the part that no linear map fits is orthogonal to all the rest.
    unfit = sum(
        share**2 * (one.moments.power - fit(one.moments.cross).power) for share, one in pairs
    )
    moments = replace(moments, power=moments.power + max(unfit, 0.0))
    return Dataset.of(replace(origin.contents, moments=moments, spectrum=None, origin=origin))


def _targets_for(wanted: Dataset, part: Dataset) -> Floats:
    if np.array_equal(part.origin_rows, wanted.origin_rows):
        return part.targets
    if part.contents.origin_rows is None:
        return part.targets[wanted.origin_rows]
    raise InputError("Datasets can be blended only if they hold the same items.")


def with_rows(data: Dataset, inputs: Floats | None, targets: Floats) -> Contents:
    """The contents of `data` with other numbers in its rows; `inputs` is None if one-hot."""
    rows = Inputs(None if inputs is None else frozen(inputs), data.weights)
    return data.contents.remade(inputs=rows, targets=frozen(targets))


def _renumbered(blocks: Mapping[str, Ints], kept: Ints) -> dict[str, Ints]:
    inside = {name: np.flatnonzero(np.isin(kept, columns)) for name, columns in blocks.items()}
    return {name: columns for name, columns in inside.items() if len(columns)}
