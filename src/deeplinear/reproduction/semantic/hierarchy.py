"""Figs 2B, 4 and 8: hierarchies, and the order in which their levels are learned."""

from itertools import pairwise
from typing import Any

import numpy as np
import xarray as xr

from deeplinear import datasets, plot, semantics
from deeplinear.chains.generations import learn
from deeplinear.core.dataset import Dataset
from deeplinear.datasets.trees import Tree
from deeplinear.learners.linear.network import Network
from deeplinear.measures.agreement import rerun
from deeplinear.plot.style import GREY, lettered
from deeplinear.reproduction.claims import Claim, Findings
from deeplinear.reproduction.drawing import draw_graph, mosaic, tree_places
from deeplinear.reproduction.semantic.training import SEEDS, trained
from deeplinear.results.drawing import COLORS
from deeplinear.theory.structure import diffusion_similarities, level_eigenvalues

ITEMS = ("pine", "oak", "rose", "daisy", "robin", "canary", "sunfish", "salmon")
KINDS = ("tree", "tree", "flower", "flower", "bird", "bird", "fish", "fish")

_BRANCHING, _FLIP = (2, 2, 2), 0.15
# Rarer flips set the levels further apart, so that the paths show them.
_RARE_FLIP, _LONG = 0.05, 180
_LEVEL_OF_MODE = np.array([0, 1, 2, 2, 3, 3, 3, 3])
_LEVELS = ("superordinate", "basic", "subordinate")
_SIMILARITIES = ((0.1, 0.3, 0.6, 1.0), (-0.05, -0.2, 0.6, 1.0), (0.05, 0.0, -0.4, 1.0))


def linear_activity() -> xr.DataArray:
    """The hidden activity of a network that learns eight items at the leaves of a binary tree."""
    return semantics.representations(trained(_living_things(_RARE_FLIP), _LONG))


def differentiation() -> Findings:
    """Fig 2B: coarse splits come first in a linear network."""
    data = _living_things(_RARE_FLIP)
    claims = []
    for method in ("theory", "descent"):
        found = semantics.splits(trained(data, _LONG, method=method))
        sizes = [sum(map(len, groups)) for groups in found["groups"]]
        branches = {frozenset(ITEMS[n : n + size]) for size in (4, 2, 1) for n in range(0, 8, size)}
        along = {frozenset(group) for groups in found["groups"] for group in groups} == branches
        wanted = [8, 4, 4, 2, 2, 2, 2]
        name = f"Coarse splits come first, along the branches ({method}): sizes of the groups"
        claims.append(Claim(name, wanted, sizes, sizes == wanted and along))

    def draw() -> Any:
        ax = plot.trajectories(semantics.trajectories(linear_activity()), groups=KINDS)
        ax.set_title("Hidden representations of a linear network")
        return ax

    return Findings(claims, draw)


def tree_modes() -> Findings:
    """Fig 4: λ falls with the level, and the item vectors follow the branches."""
    count = 20_000
    data = datasets.diffusion(_BRANCHING, _FLIP, features=count, names=ITEMS)
    similarities = diffusion_similarities([_FLIP] * 3)
    formula = np.sqrt(level_eigenvalues(_BRANCHING, similarities)) / len(ITEMS)
    values, vectors = data.spectrum.singular_values / np.sqrt(count), data.spectrum.input_vectors
    by_level = np.array([values[level == _LEVEL_OF_MODE].mean() for level in range(4)])
    spans = [
        np.kron(np.eye(2**level), np.ones((2 ** (3 - level),) * 2)) / 2 ** (3 - level)
        for level in range(4)
    ]
    own = np.diff([np.zeros((8, 8)), *spans], axis=0)[_LEVEL_OF_MODE]
    within = np.einsum("im,mij,jm->m", vectors, own, vectors)
    times = semantics.levels(trained(_living_things(), 110))["half_time"].tolist()
    claims = [
        Claim.close(
            f"λ/√N falls with the level as the formula says ({count:,} features)",
            formula,
            by_level,
            0.002,
        ),
        Claim.close(
            "Each item vector lies within its level's branches: least share", 1, within.min(), 0.01
        ),
        Claim(
            "Descent learns the levels in order: half-times",
            "rising",
            times,
            all(a < b for a, b in pairwise(times)),
        ),
    ]

    def draw() -> Any:
        drawn = mosaic("AB;CD", 5.0, 6.0)
        tree = Tree.regular(_BRANCHING)
        places = tree_places(tree.edges, tree.item_names())
        colors = {leaf: COLORS[n // 2] for n, leaf in enumerate(tree.item_names())}
        draw_graph(drawn["A"], tree.edges, places, colors)
        drawn["A"].set_xticks(range(8), ITEMS, rotation=90)
        drawn["A"].set_yticks(range(4), [f"level {level}" for level in (3, 2, 1, 0)])
        drawn["A"].tick_params(length=0)
        drawn["A"].set_title(f"Tree, flip chance {_FLIP}")
        products = data.targets @ data.targets.T / count
        plot.heat_map(products, rows=ITEMS, columns=ITEMS, title="Item similarities", ax=drawn["B"])
        exact = _living_things().spectrum.input_vectors
        rows = [f"mode {mode + 1}" for mode in range(8)]
        plot.heat_map(exact.T, rows=rows, columns=ITEMS, title="Item vectors", ax=drawn["C"])
        ax = drawn["D"]
        ax.bar(range(4), formula, color=COLORS[5], width=0.7, label="formula")
        offsets = 0.14 * np.array([0, 0, -0.5, 0.5, -1.5, -0.5, 0.5, 1.5])
        ax.plot(_LEVEL_OF_MODE + offsets, values, "o", color="black", label="sampled modes")
        ax.set(xticks=range(4), xlabel="Level", ylabel="λ/√N", title="Singular values")
        ax.legend()
        return lettered(drawn.values())

    return Findings(claims, draw)


def basic_level() -> Findings:
    """Fig 8: the level with the largest λ is learned first."""
    tables = [datasets.hierarchy(similarities, names=ITEMS) for similarities in _SIMILARITIES]
    runs = [[trained(data, 110, seed=seed) for seed in range(SEEDS)] for data in tables]
    levels = [[semantics.levels(run) for run in networks] for networks in runs]
    times = np.array([[table["half_time"] for table in networks] for networks in levels])
    forecasts = [semantics.levels(rerun(first, "forecast"))["half_time"] for first, *_ in runs]
    found, firsts = [first for first, *_ in levels], [_first_level(part) for part in times]
    largest = [_LEVELS[level_eigenvalues(_BRANCHING, q)[1:].argmax()] for q in _SIMILARITIES]
    excess = [max(_excess_loss(data, units) for units in (1, 2, 3, 4)) for data in tables]
    claims = [
        Claim(
            f"The level with the largest λ is learned first, in each of {SEEDS} networks",
            largest,
            firsts,
            firsts == largest,
        ),
        Claim.close(
            "The levels' half-times follow the forecast: largest relative gap",
            0,
            np.abs(times[:, 0] / forecasts - 1).max(),
            0.001,
        ),
        Claim.close(
            "k = 1…4 hidden units end at the loss of the top k modes: largest relative gap",
            [0, 0, 0],
            excess,
            1e-4,
        ),
    ]

    def draw() -> Any:
        drawn = mosaic("ABC;abc", 4.4, height_ratios=[1.25, 1])
        for letter, data, table, first in zip("ABC", tables, found, largest, strict=True):
            plot.heat_map(
                data.targets @ data.targets.T,
                rows=ITEMS if letter == "A" else None,
                columns=ITEMS,
                title=f"{first.capitalize()} level leads",
                limit=1,
                colorbar=False,
                ax=drawn[letter],
            )
            ax = drawn[letter.lower()]
            colors = [COLORS[1] if basic else GREY for basic in table["basic"]]
            bars = ax.bar(
                ["super-\nordinate", "basic", "sub-\nordinate"],
                table["strength"],
                0.7,
                color=colors,
            )
            ax.bar_label(bars, [f"u½ = {time:.0f}" for time in table["half_time"]], fontsize=7)
            ax.set_title("Strength of each level")
            ax.set(ylim=(0, 0.2), ylabel="Singular value λ" if letter == "A" else "")
        drawn["C"].figure.colorbar(drawn["C"].images[0], ax=drawn["C"], label="Similarity")
        return lettered(drawn.values())

    return Findings(claims, draw)


def _first_level(times: np.ndarray) -> str:
    """The level that every network learns first, given their half-times as networks × levels."""
    firsts = set(times.argmin(axis=1).tolist())
    return _LEVELS[firsts.pop()] if len(firsts) == 1 and np.isfinite(times).all() else "none"


def _living_things(flip: float = _FLIP) -> Dataset:
    return datasets.diffusion(_BRANCHING, flip, names=ITEMS)


def _excess_loss(data: Dataset, units: int) -> float:
    run = learn(data, Network(hidden=units), epochs=6000, rate=0.5, method="descent", records=1)
    least = np.sum(np.linalg.svd(data.targets, compute_uv=False)[units:] ** 2) / (2 * len(ITEMS))
    return float(abs(run.measured(None)[1] / least - 1))
