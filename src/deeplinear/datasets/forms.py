"""Structural forms: features that vary smoothly over a graph.

Each feature is a draw from N(0, Φ⁻¹), with Φ = Laplacian + I/σ², kept at the items. The items'
similarities K are the item block of Φ⁻¹. Every form takes these arguments:

- `weight`: w = 1/length of each edge.
- `sigma`: σ, the spread of a feature at a node with no edges.
- `features`: How many to sample. Without it the table is K^½, which is exact.
- `exact`: With `features` = N, give √N·K^½ and do not sample.
- `seed`: The seed of the sample.

The dataset's `info["edges"]` lists the graph.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from deeplinear.core.dataset import Dataset
from deeplinear.core.labels import as_list
from deeplinear.datasets.making import (
    Edge,
    Labels,
    checked_edges,
    counts,
    from_similarities,
    letters,
    numbered,
    require_room,
)
from deeplinear.datasets.trees import Tree
from deeplinear.errors import InputError, invalid, positive_number, unknown_name, whole_number


def graph(
    edges: Iterable[Edge],
    *,
    items: Sequence[str] | None = None,
    latent: Sequence[str] = (),
    weight: float = 1.0,
    sigma: float = 2.0,
    features: int | None = None,
    exact: bool = False,
    seed: int = 0,
) -> Dataset:
    """Your own undirected graph. Repeated edges add their weights.

    Args:
        edges: (node, node), or (node, node, weight). `deeplinear.read_edges` reads a file.
        items: The nodes that are items, in order; by default all that are not `latent`.
        latent: The nodes that shape the features, and are not items.
        weight: w = 1/length, for the edges that have none of their own.
        sigma: σ, the spread of a feature at a node with no edges.
        features: How many to sample. Without it the table is K^½, which is exact.
        exact: With `features` = N, give √N·K^½ and do not sample.
        seed: The seed of the sample.

    Returns:
        One-hot items whose features have the mean products K, the items' block of
        (Laplacian + I/σ²)⁻¹ (Kemp and Tenenbaum, 2008).

    Examples:
        >>> import deeplinear as dl
        >>> dl.datasets.graph([("a", "hub"), ("b", "hub")], latent=["hub"]).item_names
        ('a', 'b')
    """
    listed = checked_edges(edges, positive_number("weight", weight))
    nodes = list(dict.fromkeys(end for edge in listed for end in edge[:2]))
    hidden = set(map(str, as_list(latent)))
    shown = [n for n in nodes if n not in hidden] if items is None else as_list(items)
    shown = list(dict.fromkeys(map(str, shown)))
    if unknown := sorted({*hidden, *shown} - set(nodes)):
        raise unknown_name("node", unknown[0], nodes)
    if not shown or hidden & set(shown):
        raise InputError("The graph needs at least one item, and no node both an item and latent.")
    data = _form("graph", listed, shown, locals())
    one, other, _ = listed[0]
    if len(listed) == 1 or any({one, other} & {*edge[:2]} for edge in listed[1:]):
        return data
    stray = f"The first edge, {one!r} to {other!r}, touches no other."
    return data.annotated(notes=[f"{stray} If it is a file's header, write that as from,to."])


def clusters(
    sizes: int | Sequence[int] = (4, 3, 2),
    *,
    weight: float = 1.0,
    sigma: float = 2.0,
    features: int | None = None,
    exact: bool = False,
    seed: int = 0,
) -> Dataset:
    """Clusters of these `sizes`, each item tied to its cluster's latent hub. See `graph`.

    Args:
        sizes: The number of items in each cluster.
        weight: w = 1/length of each edge.
        sigma: σ, the spread of a feature at a node with no edges.
        features: How many to sample. Without it the table is K^½, which is exact.
        exact: With `features` = N, give √N·K^½ and do not sample.
        seed: The seed of the sample.

    Returns:
        One-hot items, with their labels under "cluster".
    """
    sizes = counts("sizes", sizes)
    require_room(sum(sizes) + len(sizes))
    edges = [
        (letters(c), f"{letters(c)}.{n + 1}") for c, size in enumerate(sizes) for n in range(size)
    ]
    hubs, items = zip(*edges, strict=True)
    return _form("clusters", edges, items, locals(), {"cluster": hubs})


def tree(
    branching: int | Sequence[int] = (2, 2, 2),
    *,
    weight: float = 1.0,
    sigma: float = 2.0,
    features: int | None = None,
    exact: bool = False,
    seed: int = 0,
) -> Dataset:
    """Items at the leaves of a tree with `branching` children at each level. See `graph`.

    Args:
        branching: The children of a node at each level.
        weight: w = 1/length of each edge.
        sigma: σ, the spread of a feature at a node with no edges.
        features: How many to sample. Without it the table is K^½, which is exact.
        exact: With `features` = N, give √N·K^½ and do not sample.
        seed: The seed of the sample.

    Returns:
        One-hot items, labelled by their ancestor at each level.
    """
    shape = Tree.regular(counts("branching", branching))
    edges, items = shape.edges, shape.item_names()
    return _form("tree", edges, items, locals(), shape.categories())


def cross_cutting(
    branching: int | Sequence[int] = (2, 2, 2),
    *,
    weight: float = 1.0,
    sigma: float = 2.0,
    features: int | None = None,
    exact: bool = False,
    seed: int = 0,
) -> Dataset:
    """A `tree`, with a latent hub for all first children, one for all second ones, and so on.

    Args:
        branching: The children of a node at each level.
        weight: w = 1/length of each edge.
        sigma: σ, the spread of a feature at a node with no edges.
        features: How many to sample. Without it the table is K^½, which is exact.
        exact: With `features` = N, give √N·K^½ and do not sample.
        seed: The seed of the sample.

    Returns:
        One-hot items, labelled by their ancestors and under "attribute".
    """
    sizes = counts("branching", branching)
    shape = Tree.regular(sizes)
    items = shape.item_names()
    hubs = [f"attribute {number % sizes[-1] + 1}" for number in range(len(items))]
    edges = [*shape.edges, *zip(hubs, items, strict=True)]
    labels = {**shape.categories(), "attribute": hubs}
    return _form("cross_cutting", edges, items, locals(), labels)


def ring(
    items: int = 8,
    *,
    weight: float = 1.0,
    sigma: float = 2.0,
    features: int | None = None,
    exact: bool = False,
    seed: int = 0,
) -> Dataset:
    """So many `items` in a circle. See `graph`.

    Args:
        items: At least 3.
        weight: w = 1/length of each edge.
        sigma: σ, the spread of a feature at a node with no edges.
        features: How many to sample. Without it the table is K^½, which is exact.
        exact: With `features` = N, give √N·K^½ and do not sample.
        seed: The seed of the sample.

    Returns:
        One-hot items, whose modes are tied pairs of a sine and a cosine.
    """
    names = _in_a_row(items, 3)
    return _form("ring", pairwise([*names, names[0]]), names, locals())


def chain(
    items: int = 8,
    *,
    weight: float = 1.0,
    sigma: float = 2.0,
    features: int | None = None,
    exact: bool = False,
    seed: int = 0,
) -> Dataset:
    """So many `items` in a line. See `graph`.

    Args:
        items: At least 2.
        weight: w = 1/length of each edge.
        sigma: σ, the spread of a feature at a node with no edges.
        features: How many to sample. Without it the table is K^½, which is exact.
        exact: With `features` = N, give √N·K^½ and do not sample.
        seed: The seed of the sample.

    Returns:
        One-hot items, whose modes are cosines along the line.
    """
    names = _in_a_row(items, 2)
    return _form("chain", pairwise(names), names, locals())


def grid(
    rows: int = 2,
    columns: int = 3,
    *,
    weight: float = 1.0,
    sigma: float = 2.0,
    features: int | None = None,
    exact: bool = False,
    seed: int = 0,
) -> Dataset:
    """Items in `rows` and `columns`, each tied to its neighbours. See `graph`.

    Args:
        rows: Lettered from A.
        columns: Numbered from 1.
        weight: w = 1/length of each edge.
        sigma: σ, the spread of a feature at a node with no edges.
        features: How many to sample. Without it the table is K^½, which is exact.
        exact: With `features` = N, give √N·K^½ and do not sample.
        seed: The seed of the sample.

    Returns:
        One-hot items, whose modes are products of two chains' modes.
    """
    rows, columns = whole_number("rows", rows), whole_number("columns", columns)
    if rows * columns < 2:
        raise invalid("rows × columns", "at least 2", rows * columns)
    require_room(rows * columns)
    lines = [[f"{letters(row)}{column + 1}" for column in range(columns)] for row in range(rows)]
    edges = [edge for line in (*lines, *zip(*lines, strict=True)) for edge in pairwise(line)]
    names = [name for line in lines for name in line]
    return _form("grid", edges, names, locals())


def ordering(items: int = 6) -> Dataset:
    """Ranked items with threshold features: item j has feature m if j ≥ m.

    A graph that joined every ordered pair would be complete, and lose the order.

    Args:
        items: At least 2.

    Returns:
        One-hot items, with as many features.
    """
    names = _in_a_row(items, 2)
    return Dataset(
        targets=np.tri(len(names)),
        item_names=names,
        output_names=numbered("at least", len(names)),
        name="ordering",
    )


def _in_a_row(items: int, fewest: int) -> list[str]:
    require_room(count := whole_number("items", items, fewest))
    return numbered("item", count)


def _form(
    name: str, edges: Iterable[Edge], items: Sequence[str], given: Any, labels: Labels = None
) -> Dataset:
    """The dataset of a graph, for the arguments that every form is `given`."""
    listed, sigma = checked_edges(edges, positive_number("weight", given["weight"])), given["sigma"]
    nodes = dict.fromkeys([*items, *(end for edge in listed for end in edge[:2])])
    places = {node: place for place, node in enumerate(nodes)}
    require_room(len(nodes), None if given["exact"] else given["features"])
    laplacian = np.zeros((len(nodes), len(nodes)))
    for one, other, strength in listed:
        ends = [places[one], places[other]]
        pull = positive_number(f"The weight between {one!r} and {other!r}", strength)
        laplacian[np.ix_(ends, ends)] += [[pull, -pull], [-pull, pull]]
    if not 1e-6 <= positive_number("sigma", sigma) * np.sqrt(laplacian.max()) <= 1e6:
        raise invalid("sigma × √weight", "from about 1e-6 to 1e6", sigma)
    # Invert first: the latent nodes shape the items' similarities before they are dropped.
    covariance = np.linalg.inv(laplacian + np.eye(len(nodes)) / sigma / sigma)
    similarities = np.asarray(covariance[: len(items), : len(items)], dtype=np.float64)
    data = from_similarities(similarities, items, name, given, labels)
    return data.annotated(edges=[list(edge) for edge in listed])
