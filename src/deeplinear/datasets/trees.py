"""Hierarchies: the four-item toy, branching diffusion, and trees with given similarities."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.dataset import Dataset
from deeplinear.core.labels import as_list, as_names
from deeplinear.datasets.making import (
    Edge,
    checked_edges,
    counts,
    flag,
    from_similarities,
    letters,
    numbered,
    require_room,
)
from deeplinear.errors import InputError, invalid, share, whole_number
from deeplinear.theory.structure import level_eigenvalues


@dataclass(frozen=True)
class Tree:
    """Nodes from the root down, each with its parent's place (−1 for the root) and its level."""

    names: list[str]
    parents: list[int]
    levels: list[int]

    @classmethod
    def regular(cls, branching: Sequence[int]) -> "Tree":
        """Each node of level l − 1 has `branching[l − 1]` children, named A, A.1, A.1.1, …."""
        require_room(math.prod(branching) + len(branching))
        edges, above = list[tuple[str, str]](), ["root"]
        for count in branching:
            pairs = [
                (node, f"{node}.{n + 1}" if edges else letters(n))
                for node in above
                for n in range(count)
            ]
            edges, above = edges + pairs, [child for _, child in pairs]
        return cls.of_edges(edges)

    @classmethod
    def of_edges(cls, edges: Sequence[tuple[str, str]]) -> "Tree":
        """The tree with these (parent, child) edges."""
        children: dict[str, list[str]] = {}
        seen: set[str] = set()
        for parent, child in edges:
            if child in seen:
                raise InputError(f"{child!r} has two parents. List each edge once: parent, child.")
            seen.add(child)
            children.setdefault(parent, []).append(child)
        names = [node for node in children if node not in seen]
        if len(names) != 1:
            raise invalid("The nodes without a parent", "one root (edges are parent, child)", names)
        parents, levels = [-1], [0]
        for place, node in enumerate(names):
            below = children.get(node, [])
            names += below
            parents += [place] * len(below)
            levels += [levels[place] + 1] * len(below)
        if lost := sorted(seen - set(names)):
            raise InputError(f"{lost[0]!r} is cut off from the root by a cycle. Remove the cycle.")
        return cls(names, parents, levels)

    @property
    def leaves(self) -> list[int]:
        """The places of the nodes without children, which are the items."""
        return sorted(set(range(len(self.names))) - set(self.parents))

    @property
    def edges(self) -> list[tuple[str, str]]:
        """(parent, child), from the root down."""
        pairs = zip(self.parents[1:], self.names[1:], strict=True)
        return [(self.names[parent], name) for parent, name in pairs]

    def ancestors(self, level: int) -> list[int]:
        """Each leaf's ancestor at `level`; the leaf itself if it lies no deeper."""
        nodes = self.leaves
        for _ in range(max(self.levels) - level):
            nodes = [self.parents[node] if self.levels[node] > level else node for node in nodes]
        return nodes

    def categories(self) -> dict[str, list[str]]:
        """The leaves' labels at each level between the root and the deepest leaves."""
        return {
            f"level {level}": [self.names[node] for node in self.ancestors(level)]
            for level in range(1, max(self.levels))
        }

    def item_names(self, given: Sequence[str] | None = None) -> Sequence[str]:
        """The leaves' names, or the `given` ones."""
        own = [self.names[leaf] for leaf in self.leaves]
        return own if given is None else as_names(as_list(given), len(own), "names", "")


def toy() -> Dataset:
    """Canary, salmon, oak and rose with seven features: Fig 3 of Saxe, McClelland and Ganguli.

    Returns:
        One-hot items, with their labels under "kingdom".

    Examples:
        >>> import deeplinear as dl
        >>> dl.datasets.toy().item_names
        ('canary', 'salmon', 'oak', 'rose')
    """
    has = {
        "grow": "1111",
        "move": "1100",
        "roots": "0011",
        "fly": "1000",
        "swim": "0100",
        "bark": "0010",
        "petals": "0001",
    }
    return Dataset(
        targets=np.array([[float(cell) for cell in row] for row in has.values()]).T,
        item_names=["canary", "salmon", "oak", "rose"],
        output_names=list(has),
        categories={"kingdom": ["animal", "animal", "plant", "plant"]},
        name="toy",
    )


def diffusion(
    branching: int | Sequence[int] | None = None,
    flip: float | Sequence[float] = 0.15,
    *,
    edges: Iterable[Edge] | None = None,
    features: int | None = None,
    exact: bool = False,
    binary: bool = False,
    names: Sequence[str] | None = None,
    seed: int = 0,
) -> Dataset:
    """Features that start as ±1 at the root of a tree and may flip on each edge down to the items.

    Two items' features have the mean product K = Π(1 − 2e) over the edges between them.

    Args:
        branching: The children of a node at each level; (2, 2, 2) by default.
        flip: e, the chance of a flip on an edge: one for all, or one for each level.
        edges: Any tree, in place of `branching`: (parent, child), or (parent, child, flip).
        features: How many to sample. Without it the table is K^½, which is exact.
        exact: With `features` = N, give √N·K^½ and do not sample.
        binary: Features of 0 and 1, not ±1.
        names: The items' names, in order.
        seed: The seed of the sample.

    Returns:
        One-hot items at the leaves, labelled by their ancestor at each level.

    Examples:
        >>> import deeplinear as dl
        >>> dl.datasets.diffusion((2, 2), features=100).item_names
        ('A.1', 'A.2', 'B.1', 'B.2')
    """
    if edges is None:
        sizes = counts("branching", (2, 2, 2) if branching is None else branching)
        tree, own = Tree.regular(sizes), {}
    elif branching is not None:
        raise InputError("Give the tree by branching or by edges, not both.")
    else:
        listed = checked_edges(edges, math.nan, flips=True)
        tree = Tree.of_edges([edge[:2] for edge in listed])
        own = {child: share("An edge's flip", e) for _, child, e in listed if not math.isnan(e)}
    depth, by_level = max(tree.levels), [share("flip", chance) for chance in as_list(flip)]
    if len(by_level) not in (1, depth):
        raise invalid("flip", f"one number, or one for each of the {depth} levels", flip)
    by_level = [0.5, *(by_level * depth)]
    flips = [
        own.get(name, by_level[level]) for name, level in zip(tree.names, tree.levels, strict=True)
    ]
    require_room(len(flips), None if exact else features)
    items, binary = tree.item_names(names), flag("binary", binary)
    if flag("exact", exact) or features is None:
        products = _mean_products(tree, flips)
        products = (products + 1) / 4 if binary else products
        return from_similarities(products, items, "diffusion", locals(), tree.categories())
    rng = np.random.default_rng(whole_number("seed", seed, minimum=0))
    values = np.empty((len(flips), whole_number("features", features)))
    for node, parent in enumerate(tree.parents):
        signs = np.where(rng.random(values.shape[1]) < flips[node], -1.0, 1.0)
        values[node] = signs * values[parent] if node else signs
    return Dataset(
        targets=values[tree.leaves] > 0 if binary else values[tree.leaves],
        item_names=items,
        output_names=numbered("feature", values.shape[1]),
        categories=tree.categories(),
        name="diffusion",
    )


def hierarchy(
    similarities: Sequence[float] = (0.1, 0.3, 0.6, 1.0),
    branching: int | Sequence[int] = 2,
    *,
    features: int | None = None,
    exact: bool = False,
    names: Sequence[str] | None = None,
    seed: int = 0,
) -> Dataset:
    """A tree in which items are as alike as their deepest common ancestor's level says.

    Args:
        similarities: q_0 … q_D: the mean product of two items' features if they share only the
            root, a node of level 1, …; last, that of an item with itself.
        branching: The children of a node: one number, or one for each level.
        features: How many normal features to sample. Without it the table is K^½, which is exact.
        exact: With `features` = N, give √N·K^½ and do not sample.
        names: The items' names, in order.
        seed: The seed of the sample.

    Returns:
        One-hot items at the leaves, labelled by their ancestor at each level.
    """
    values, sizes = as_list(similarities), counts("branching", branching)
    if len(values) < 2 or not all(isinstance(q, Real) and math.isfinite(q) for q in values):
        raise invalid("similarities", "two or more finite numbers", similarities)
    sizes = sizes * (len(values) - 1) if len(sizes) == 1 else sizes
    tree = Tree.regular(sizes)
    eigenvalues = level_eigenvalues(sizes, values)
    # A level with one child for each node has no modes.
    eigenvalues[1:][np.array(sizes) == 1] = 0
    if eigenvalues.min() < -1e-12 * eigenvalues.max():
        raise InputError(
            f"No features have these similarities: level {eigenvalues.argmin()} would have the "
            f"eigenvalue {eigenvalues.min():.3g}. Raise the last similarity by at least "
            f"{-eigenvalues.min():.3g}."
        )
    require_room(len(tree.names), None if exact else features)
    matrix = np.zeros((len(tree.leaves),) * 2)
    for level, value in enumerate(values):
        nodes = np.array(tree.ancestors(level))
        matrix[nodes[:, None] == nodes] = value
    items = tree.item_names(names)
    return from_similarities(matrix, items, "hierarchy", locals(), tree.categories())


def _mean_products(tree: Tree, flips: Sequence[float]) -> Floats:
    products = np.eye(len(flips))
    for node, parent in enumerate(tree.parents[1:], 1):
        row = (1 - 2 * flips[node]) * products[parent, :node]
        products[node, :node] = products[:node, node] = row
    return products[np.ix_(tree.leaves, tree.leaves)]
