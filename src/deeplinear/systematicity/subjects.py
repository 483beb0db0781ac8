"""What the measures of systematicity share: named blocks, and members of the family."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import Run
from deeplinear.errors import invalid, unknown_name
from deeplinear.theory.family import Family

Blocks = str | Sequence[str] | None

#: Stands for every column of a side, so no block may have this name.
ALL = "all"
#: The family's blocks on either side: the paper's Ω and Γ.
FAMILY_BLOCKS = ("compositional", "holistic")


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
