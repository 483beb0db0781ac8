"""From the names that a user types to rows and columns, and back in an order that names fix."""

from collections.abc import Iterable, Sequence

import numpy as np

from deeplinear.arrays import Floats, Ints
from deeplinear.core.labels import position
from deeplinear.datasets.making import as_list
from deeplinear.errors import invalid

Named = str | Iterable[str]


def places(names: Sequence[str], wanted: Named | None, kind: str) -> Ints:
    """Where the `wanted` names stand, all of them for None. A repeated name gives every place."""
    if wanted is None:
        return np.arange(len(names))
    known = tuple(names)
    found = dict.fromkeys(known[position(known, str(name), kind)] for name in as_list(wanted))
    if not found:
        raise invalid(f"The list of {kind}s", "at least one name", [])
    labels = np.array(known, dtype=object)
    return np.concatenate([np.flatnonzero(labels == name) for name in found])


def name_order(names: Sequence[str]) -> Ints:
    """The places of `names`, sorted by name."""
    return np.argsort(np.array(names, dtype=object), kind="stable")


def ranked(values: Floats, *tie_breakers: Sequence[str] | np.ndarray) -> Ints:
    """Places from the largest value down. Values equal to rounding go by name."""
    scale = np.abs(values[np.isfinite(values)]).max(initial=0.0) or 1.0
    keys = [np.unique(np.array(names, dtype=str), return_inverse=True)[1] for names in tie_breakers]
    return np.asarray(np.lexsort(np.vstack([*keys[::-1], -np.round(values / scale, 9)])))
