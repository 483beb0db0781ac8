"""Fig 9: the item vectors that a network finds in each structural form."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import matplotlib as mpl
import numpy as np

from deeplinear import datasets, plot, semantics
from deeplinear.arrays import Floats
from deeplinear.chains.generations import learn
from deeplinear.core.dataset import Dataset
from deeplinear.learners.linear.network import Network
from deeplinear.plot.style import PAGE_WIDTH, lettered
from deeplinear.reproduction.claims import Claim, Findings
from deeplinear.reproduction.drawing import draw_graph, mosaic, tree_places

# 1/σ² at the generators' default σ; their default edge weight is 1.
_LEAK = 0.25


@dataclass(frozen=True)
class _Form:
    """A form with its predicted item vectors (rows), their κ if known, and its nodes' places."""

    name: str
    data: Dataset
    vectors: np.ndarray
    eigenvalues: Floats | None
    places: dict[str, Any]


def structural_forms() -> Findings:
    """Fig 9: a trained network's hidden similarities have the vectors that each form predicts."""
    forms, claims = _forms(), []
    for form in forms:
        run = learn(form.data, Network(pi0=1e-8), epochs=5000, method="descent", records=1)
        learned = semantics.similarity(run).to_numpy()
        vectors = form.vectors / np.linalg.norm(form.vectors, axis=1, keepdims=True)
        along = np.sum(vectors @ learned * vectors, axis=1)
        values = along if form.eigenvalues is None else np.sqrt(form.eigenvalues)
        residual = np.linalg.norm(vectors @ learned - values[:, None] * vectors, axis=1) / values
        what = "vectors" if form.eigenvalues is None else "vectors and values"
        name = f"{form.name}: the learned similarities have the predicted {what}; largest residual"
        claims.append(Claim.close(name, 0, residual.max(), 1e-4))

    def draw() -> Any:
        rows = ("Graph", "Similarities", "Modes × items", "Hidden paths")
        drawn = mosaic([[f"{row} {form.name}" for form in forms] for row in rows], 4.5, PAGE_WIDTH)
        for form in forms:
            graph, products, vectors, paths = (drawn[f"{row} {form.name}"] for row in rows)
            data, names = form.data, form.data.item_names
            colors = mpl.colormaps["viridis"](np.linspace(0, 0.9, len(names)))
            edges = data.info.get("edges") or list(pairwise(form.places))
            draw_graph(graph, edges, form.places, dict(zip(names, colors, strict=True)))
            graph.set_title(form.name)
            similarities = data.targets @ data.targets.T
            plot.heat_map(similarities / similarities.max(), limit=1, colorbar=False, ax=products)
            plot.heat_map(data.spectrum.input_vectors.T, limit=1, colorbar=False, ax=vectors)
            plot.trajectories(learn(data), names=False, ax=paths)
            for line, color in zip(paths.lines, colors, strict=False):
                line.set(color=color, linewidth=0.8, markersize=3)
            paths.set(xlabel="", ylabel="")
            paths.spines[:].set_visible(False)
        for row in rows:
            drawn[f"{row} {forms[0].name}"].set_ylabel(row)
        for ax, label in ((products, "Share of the largest"), (vectors, "Weight V")):
            ax.figure.colorbar(ax.images[0], ax=ax, label=label, ticks=[-1, 0, 1], aspect=12)
        graphs = lettered(drawn[f"Graph {form.name}"] for form in forms)
        for ax in graphs:
            ax.set_title(ax.get_title("left"), fontsize=8)
        return graphs

    return Findings(claims, draw)


def _forms() -> list[_Form]:
    sizes = np.array([4, 3, 2])
    clusters, tree, crossed = (
        datasets.clusters(sizes.tolist()),
        datasets.tree(),
        datasets.cross_cutting(),
    )
    ring, chain, grid, order = (
        datasets.ring(8),
        datasets.chain(8),
        datasets.grid(2, 3),
        datasets.ordering(6),
    )

    branches = np.array(
        [np.ones(8), *(_split(size, start) for size in (8, 4, 2) for start in range(0, 8, size))]
    )
    angles, waves = 2 * np.pi * np.arange(8) / 8, np.array([0, 1, 2, 3, 4, 1, 2, 3])
    phases = np.outer(waves, angles)
    (line, line_costs), (down, down_costs), (across, across_costs) = map(_cosines, (8, 2, 3))
    odd = 2 * np.arange(1, 7) - 1
    hubs = {"attribute 1": (2.0, -1.3), "attribute 2": (5.0, -1.3)}
    return [
        _Form(
            "Clusters",
            clusters,
            np.repeat(np.eye(3), sizes, axis=1),
            1 / (1 + _LEAK - sizes / (sizes + _LEAK)),
            tree_places(clusters.info["edges"], clusters.item_names),
        ),
        _Form("Tree", tree, branches, None, tree_places(tree.info["edges"], tree.item_names)),
        _Form(
            "Ring",
            ring,
            np.vstack([np.cos(phases[:5]), np.sin(phases[5:])]),
            1 / (_LEAK + 2 * (1 - np.cos(2 * np.pi * waves / 8))),
            {name: (np.cos(a), np.sin(a)) for name, a in zip(ring.item_names, angles, strict=True)},
        ),
        _Form(
            "Chain",
            chain,
            line,
            1 / (_LEAK + line_costs),
            {name: (n, 0) for n, name in enumerate(chain.item_names)},
        ),
        _Form(
            "Grid",
            grid,
            np.kron(down, across),
            1 / (_LEAK + np.add.outer(down_costs, across_costs).ravel()),
            {name: (n % 3, -(n // 3)) for n, name in enumerate(grid.item_names)},
        ),
        _Form(
            "Ordering",
            order,
            np.sin(np.outer(odd, np.arange(1, 7)) * np.pi / 13),
            1 / (2 * np.sin(odd * np.pi / 26)) ** 2,
            {name: (n, n) for n, name in enumerate(order.item_names)},
        ),
        _Form(
            "Cross-cutting",
            crossed,
            np.vstack([branches[:4], np.tile([1.0, -1.0], 4)]),
            None,
            tree_places(tree.info["edges"], tree.item_names) | hubs,
        ),
    ]


def _split(size: int, start: int) -> Floats:
    vector = np.zeros(8)
    vector[start : start + size] = np.repeat([1.0, -1.0], size // 2)
    return vector


def _cosines(count: int) -> tuple[Floats, Floats]:
    """A chain's vectors, and its Laplacian's eigenvalues."""
    angles = np.pi * np.arange(count) / count
    return np.cos(np.outer(angles, np.arange(count) + 0.5)), 2 * (1 - np.cos(angles))
