"""What the generators of tables share, and tables with a planted spectrum or planted categories."""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.dataset import Dataset
from deeplinear.core.labels import as_list
from deeplinear.core.spectrum import Spectrum
from deeplinear.errors import InputError, invalid, positive_number, share, whole_number
from deeplinear.machine import require_memory
from deeplinear.theory.structure import block_coherence

#: (one end, the other end), or with a number for the edge as well.
Edge = tuple[Any, Any] | tuple[Any, Any, float]
#: For each level of categories, every item's label.
Labels = Mapping[str, Sequence[str]] | None


class Weight(float):
    """An edge's number that its file calls a weight or a length, and so is no chance of a flip."""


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
    similarities: Floats, names: Sequence[str], name: str, given: dict[str, Any], labels: Labels
) -> Dataset:
    """One-hot items whose features have the mean products K = `similarities`.

    Without a count of `features` the table is K^½. With one, that many are drawn from N(0, K),
    or if `exact` the table is √N·K^½, which has the λ that N such features tend to. Those
    two and `seed` are `given` among a generator's arguments.
    """
    features = given["features"]
    values, vectors = np.linalg.eigh(similarities)
    root = vectors * np.sqrt(np.where(values > 1e-13 * values[-1], values, 0.0)) @ vectors.T
    count = 1 if features is None else whole_number("features", features)
    rng = np.random.default_rng(whole_number("seed", given["seed"], minimum=0))
    if flag("exact", given["exact"]) or features is None:
        table, columns = np.sqrt(count) * root, [f"like {item}" for item in names]
    else:
        table, columns = root @ rng.standard_normal((len(root), count)), numbered("feature", count)
    return Dataset(
        None, table, item_names=names, output_names=columns, categories=labels, name=name
    )


def from_spectrum(
    singular_values: Sequence[float],
    input_variances: float | Sequence[float] = 1.0,
    *,
    seed: int = 0,
) -> Dataset:
    """Aligned rows with the given λ and δ: an item for each mode, and random mode vectors.

    For the closed forms alone, `Dataset.from_spectrum` needs no rows.

    Args:
        singular_values: λ of each mode.
        input_variances: δ, one for all or one for each.
        seed: The seed of the mode vectors.

    Returns:
        Data with as many items, inputs and outputs as modes.

    Examples:
        >>> import deeplinear as dl
        >>> dl.datasets.from_spectrum([3, 1]).spectrum.singular_values.round(6).tolist()
        [3.0, 1.0]
    """
    spectrum = Spectrum.of_values(singular_values, input_variances)
    count = len(spectrum)
    require_memory(8 * count**2, f"A dataset of {count:,} modes", "Use Dataset.from_spectrum.")
    rng = np.random.default_rng(whole_number("seed", seed, minimum=0))
    items, inputs, outputs = np.linalg.qr(rng.standard_normal((3, count, count)))[0]
    activity = items * np.sqrt(count * spectrum.input_variances)
    return Dataset(activity @ inputs.T, activity * spectrum.asymptotes @ outputs.T, name="spectrum")


_DEFAULT_COHERENCE = 4.0


def planted(
    items: int = 200,
    features: int = 320,
    *,
    categories: int = 1,
    size: int | None = None,
    width: int | None = None,
    p: float | None = None,
    q: float = 0.1,
    coherence: float | None = None,
    standardize: bool = False,
    seed: int = 0,
) -> Dataset:
    """Independent entries of 0 and 1, with a 1 more likely in each category's block.

    The blocks are disjoint. Their items have the labels A, B, … (the others are blank), and
    their features are the output blocks of those names. `info["planted"]` has p, q and C.

    Args:
        items: N_o.
        features: N_f.
        categories: How many blocks.
        size: K_o, the items in a block; a tenth of all by default.
        width: K_f, the features in a block; a tenth of all by default.
        p: The chance of a 1 within a block.
        q: The chance elsewhere.
        coherence: Sets p so that C = (p − q)²/(q(1 − q))·K_o·K_f/√(N_o·N_f) is this. Without
            either, C is 4, or as near as p = 1 allows.
        standardize: Give Z = (Y − q)/√(N_f·q(1 − q)), whose top mode is the block, not the mean.
        seed: The seed of the sample.

    Returns:
        One-hot items, with their labels under "category".

    Examples:
        >>> import deeplinear as dl
        >>> round(dl.datasets.planted(coherence=3).info["planted"]["coherence"], 6)
        3.0
    """
    shape = whole_number("items", items), whole_number("features", features)
    count = whole_number("categories", categories)
    size = max(shape[0] // 10, 1) if size is None else whole_number("size", size)
    width = max(shape[1] // 10, 1) if width is None else whole_number("width", width)
    if count * size > shape[0] or count * width > shape[1]:
        raise InputError(
            f"{count} disjoint block(s) of {size} items × {width} features do not fit in "
            f"{shape[0]} × {shape[1]}. Lower categories, size or width."
        )
    require_memory(
        3.0 * min(math.prod(shape), 10**200), "The table", "Use fewer items or features."
    )
    if not 0 < share("q", q) < 1:
        raise invalid("q", "above 0 and below 1", q)
    if p is None:
        highest = block_coherence(1.0, q, (size, width), shape)
        wanted = min(_DEFAULT_COHERENCE, highest) if coherence is None else coherence
        if positive_number("coherence", wanted) > highest * (1 + 1e-12):
            raise invalid("coherence", f"at most {highest:.4g} for this size, width and q", wanted)
        p = min(q + (1 - q) * math.sqrt(wanted / highest), 1.0)
    elif coherence is not None:
        raise InputError("Give p or coherence, not both: each sets the other.")
    p = share("p", p)

    chances, labels, blocks = np.full(shape, q), [""] * shape[0], {}
    for number in range(count):
        rows, columns = (slice(number * n, (number + 1) * n) for n in (size, width))
        chances[rows, columns], labels[rows] = p, [letters(number)] * size
        blocks[letters(number)] = columns
    table = np.random.default_rng(whole_number("seed", seed, minimum=0)).random(shape) < chances
    standardize = flag("standardize", standardize)
    facts = {"p": p, "q": q, "coherence": block_coherence(p, q, (size, width), shape)}
    return Dataset(
        targets=(table - q) / math.sqrt(shape[1] * q * (1 - q)) if standardize else table,
        item_names=numbered("item", shape[0]),
        output_names=numbered("feature", shape[1]),
        output_blocks=blocks,
        categories={"category": labels},
        name="planted",
        info={"planted": facts | {"standardized": standardize}},
    )
