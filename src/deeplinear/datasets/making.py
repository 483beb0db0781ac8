"""What the generators of structured tables share."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.dataset import Dataset
from deeplinear.core.machine import require_memory
from deeplinear.errors import InputError, invalid, whole_number

#: (one end, the other end), or with a number for the edge as well.
Edge = tuple[Any, Any] | tuple[Any, Any, float]


class Weight(float):
    """An edge's number that its file calls a weight or a length, and so is no chance of a flip."""


def as_list(value: Any) -> list[Any]:
    """A list, from one value too: that is how a list of one arrives from the command line."""
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def counts(parameter: str, value: Any) -> list[int]:
    """One or more whole numbers of at least 1."""
    return [whole_number(parameter, count) for count in as_list(value) or [value]]


def flag(parameter: str, value: object) -> bool:
    """`value`, or an error if it is neither true nor false."""
    if value not in (True, False):
        raise invalid(parameter, "true or false", value)
    return bool(value)


def require_room(nodes: int, features: int | None = None) -> None:
    """Refuse a structure whose similarities, or sampled features, would not fit in memory."""
    nodes, features = min(nodes, 10**100), 0 if features is None else features
    numbers = 4.0 * nodes * (nodes + min(whole_number("features", features, minimum=0), 10**100))
    require_memory(numbers, f"A structure of {nodes:,.6g} nodes", "Use fewer items or features.")


def checked_edges(
    edges: Iterable[Edge], default: float, *, flips: bool = False
) -> list[tuple[str, str, float]]:
    """Edges with text for their ends, and `default` where they have no number."""
    rows = edges.to_numpy().tolist() if hasattr(edges, "to_numpy") else as_list(edges)
    checked = []
    for edge in rows or [rows]:
        parts = as_list(edge)
        if len(parts) not in (2, 3) or not all(isinstance(part, Real) for part in parts[2:]):
            allowed = "(node, node) or (node, node, number); read_edges reads them from a file"
            raise invalid("Each of the edges", allowed, edge)
        if str(parts[0]) == str(parts[1]):
            raise InputError(f"An edge joins {parts[0]!r} to itself. Remove it.")
        if flips and isinstance(parts[-1], Weight):
            raise InputError(
                "The edges' third column holds lengths or weights, and diffusion needs the chance "
                "of a flip. Give those under the header flip, drop the column, or use graph."
            )
        checked.append((str(parts[0]), str(parts[1]), float([*parts, default][2])))
    return checked


def letters(number: int) -> str:
    """A, B, …, Z, AA, … for 0, 1, …."""
    return (letters(number // 26 - 1) if number >= 26 else "") + chr(ord("A") + number % 26)


def numbered(stem: str, count: int) -> list[str]:
    """Names that sort in their own order."""
    return [f"{stem} {number:0{len(str(count))}}" for number in range(1, count + 1)]


def from_similarities(
    similarities: Floats,
    names: Sequence[str],
    name: str,
    *,
    features: int | None = None,
    exact: bool = False,
    seed: int = 0,
    categories: Mapping[str, Sequence[str]] | None = None,
) -> Dataset:
    """One-hot items whose features have the mean products K = `similarities`.

    Without a count of `features` the table is K^½. With one, that many are drawn from N(0, K),
    or if `exact` the table is √N·K^½, which has the λ that N such features tend to.
    """
    values, vectors = np.linalg.eigh(similarities)
    root = vectors * np.sqrt(np.where(values > 1e-13 * values[-1], values, 0.0)) @ vectors.T
    count = 1 if features is None else whole_number("features", features)
    rng = np.random.default_rng(whole_number("seed", seed, minimum=0))
    if flag("exact", exact) or features is None:
        table, labels = np.sqrt(count) * root, [f"like {item}" for item in names]
    else:
        table, labels = root @ rng.standard_normal((len(root), count)), numbered("feature", count)
    return Dataset(
        targets=table, item_names=names, output_names=labels, categories=categories, name=name
    )
