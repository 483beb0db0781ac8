"""From the names that a user types to rows and columns, and back in an order that names fix."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from deeplinear.arrays import Floats, Ints
from deeplinear.core.labels import position
from deeplinear.datasets.making import as_list
from deeplinear.errors import InputError, invalid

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


def place(names: Sequence[str], wanted: str | int, kind: str) -> int:
    """The one place that a name or a number stands for. A repeated name is an error."""
    if isinstance(wanted, int | np.integer):
        return position(tuple(names), int(wanted), kind)
    if not isinstance(wanted, str):
        raise invalid(kind, "one name or number", wanted)
    found = places(names, wanted, kind).tolist()
    if len(found) > 1:
        raise InputError(
            f"{wanted!r} names {len(found)} {kind}s. Give the number of one, counting from 0: "
            f"{', '.join(map(str, found[:8]))}{', …' if len(found) > 8 else ''}."
        )
    return int(found[0])


def name_order(names: Sequence[str], related: Callable[[Floats], Floats]) -> Ints:
    """The places of `names`, sorted by name, and those of one name by how they relate to the rest.

    `related` multiplies a vector by some items × items matrix that no shuffle changes.
    """
    ranks = np.unique(np.array(names, dtype=object), return_inverse=True)[1]
    marks = related(np.sqrt(2.0 + ranks))
    return np.asarray(np.lexsort((np.round(marks / (np.abs(marks).max() or 1.0), 9), ranks)))


def ranked(values: Floats, *tie_breakers: Sequence[str] | np.ndarray) -> Ints:
    """Places from the largest value down. Values equal to rounding go by name."""
    scale = np.abs(values[np.isfinite(values)]).max(initial=0.0) or 1.0
    keys = [np.unique(np.array(names, dtype=str), return_inverse=True)[1] for names in tie_breakers]
    return np.asarray(np.lexsort(np.vstack([*keys[::-1], -np.round(values / scale, 9)])))
