"""The size of a network's weights between named blocks, in closed form on the family."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from deeplinear.arrays import Floats, Ints
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import Chain, LinearRun, Run
from deeplinear.errors import NotApplicableError
from deeplinear.theory.structure import Family

if TYPE_CHECKING:
    import xarray as xr

#: Stands for every column of a side, so no block may have this name.
ALL = "all"
#: The family's blocks on either side: the paper's Ω and Γ.
FAMILY_BLOCKS = ("compositional", "holistic")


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
        np.array([[_norms_at(run, epoch) for epoch in epochs] for run in runs]),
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


def _norms_at(run: Run, epoch: int | None = None) -> Floats:
    """One epoch's block norms, shape (input blocks, output blocks)."""
    data = run.data.origin
    family, strengths = family_of(data), group_strengths(run, epoch)
    if family and strengths is not None and block_names(data) == (list(FAMILY_BLOCKS),) * 2:
        return family.block_norms(strengths)
    if not isinstance(run, LinearRun):
        raise NotApplicableError("Block norms are those of a linear map, and this run has none.")
    inputs = list(data.input_blocks.values()) or [data.input_columns(None)]
    outputs = list(data.output_blocks.values()) or [data.output_columns(None)]
    return map_norms(*run.factors(epoch), inputs, outputs)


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


def family_of(data: Dataset) -> Family | None:
    """The member of the compositional family that `data` is, if any."""
    parameters = data.info.get("family")
    if parameters is None or data.origin is not data:
        return None
    family = Family(**parameters)
    # A chain may start from some of the items, or from a learner's outputs, which keep the info.
    altered = data.known_by == "rows" and not (
        data.item_count == 2**family.nx
        and math.isclose(data.target_power, family.ny + family.ky * family.r**2, rel_tol=1e-12)
    )
    return None if altered else family


def by_group(family: Family, data: Dataset, values: Floats) -> Floats:
    """Of a value for each entry of the spectrum, one for each group; 0 if the group is absent."""
    counts = [family.sizes[group] if data.known_by == "rows" else 1 for group in family.modes]
    full = np.zeros(3)
    full[family.modes] = values[np.cumsum(counts) - 1]
    return full


def on_first_modes(run: Run) -> bool:
    """Whether the run's map is exactly U diag(π) Vᵀ, on the first generation's modes."""
    closed = run.method == "theory" and run.description.get("learner") == "linear"
    return closed and run.data.keeps_modes


def group_strengths(run: Run, epoch: int | None = None) -> Floats | None:
    """The three groups' strengths, if `run` is on the family and they are all there is to it."""
    data = run.data.origin
    family = family_of(data) if on_first_modes(run) else None
    return None if family is None else by_group(family, data, run.measured(epoch)[0])
