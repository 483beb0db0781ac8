"""Saxe et al. on the categories and structural forms that a network finds: Figs 6 to 9."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, cast

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.linalg import qr

from deeplinear import Dataset, LinearRun, Network, Run, datasets, learn, plot, rerun, semantics
from deeplinear.arrays import Floats, Ints
from deeplinear.core.spectrum import Spectrum
from deeplinear.plot.style import GREY, PAGE_WIDTH, lettered
from deeplinear.reproduction.development import BRANCHING, ITEMS
from deeplinear.reproduction.studies import (
    OURS,
    SEEDS,
    Claims,
    Drawing,
    draw_graph,
    mosaic,
    relative_gap,
    trained,
    tree_places,
)
from deeplinear.results.drawing import COLORS
from deeplinear.semantics.coherence import leading_modes
from deeplinear.theory.structure import block_recovery, level_eigenvalues


def birds_and_fish() -> Dataset:
    """Six animals, of which the penguin and the eel are untypical."""
    has = {
        "grow": "111111",
        "feathers": "111000",
        "fly": "110000",
        "sing": "100000",
        "swim": "001111",
        "gills": "000111",
        "scales": "000110",
    }
    table = pd.DataFrame({feature: list(map(float, row)) for feature, row in has.items()})
    items = ["sparrow", "pigeon", "penguin", "salmon", "trout", "eel"]
    return Dataset(targets=table, item_names=items, name="birds and fish")


def typicality(claim: Claims) -> Drawing:
    """Fig 6: each of typicality and prototype gives the other."""
    data = birds_and_fish()
    run = trained(data, 120)
    learned = semantics.mode_typicality(run, 2, members=["sparrow"])
    responses = pd.Series(run.outputs() @ data.spectrum.output_vectors[:, 1], data.item_names).abs()
    table = pd.DataFrame(data.targets, data.item_names, data.output_names)
    scores, prototype = learned.items, learned.prototype
    table, size = table.loc[scores.index, prototype.index], len(table) * learned.strength
    wanted = ["sparrow", "pigeon", "penguin"]
    birds = [item for item in scores.index if item in wanted]
    claim.citing("Eq. 13").close(
        "Typicality is similarity to the prototype, in a trained network",
        scores,
        table @ prototype / size,
        0.001,
    )
    claim.citing("Eq. 14").close(
        "The prototype is the items' sum, weighted by typicality",
        prototype,
        scores @ table / size,
        0.001,
    )
    claim.equal("Birds, from the most typical", wanted, birds)
    claim.citing("Eq. 12").rising("Their responses, from the least typical", responses[birds[::-1]])

    def draw() -> Any:
        drawn = mosaic("A.;BC", 3.9, 5.4, height_ratios=[1, 2], width_ratios=[2, 1])
        above, grid, beside = drawn.values()
        plot.heat_map(table, title="Items' features", limit=1.6, colorbar=False, ax=grid)
        grid.hlines(np.arange(1, 6) - 0.5, -0.5, 6.5, color="white")
        grid.vlines(np.arange(1, 7) - 0.5, -0.5, 5.5, color="white")
        signs = [[COLORS[1] if v > 0 else COLORS[0] for v in side] for side in (prototype, scores)]
        above.bar(range(len(prototype)), prototype, color=signs[0])
        above.axhline(0, color="black", linewidth=0.6)
        above.set(xlim=grid.get_xlim(), xticks=[], ylabel="Weight U")
        above.set_title("Prototype of bird against fish")
        above.spines["bottom"].set_visible(False)
        beside.barh(range(len(scores)), scores, color=signs[1])
        beside.axvline(0, color="black", linewidth=0.6)
        beside.set(ylim=grid.get_ylim(), yticks=[], xlabel="Weight V", title="Typicality")
        beside.spines["left"].set_visible(False)
        return lettered(drawn.values())

    return draw


#: The paper's table, for its two examples.
_ITEMS, _FEATURES = 1000, 1600
#: The curves take 84 networks, so their tables have half the height and width.
_CURVE_ITEMS, _CURVE_FEATURES, _DRAWS = 500, 800, 4
_RATIOS = (0.04, 0.16, 0.64)
_COHERENCES = (0.25, 0.6, 1.0, 1.5, 2.0, 3.0, 4.5)


def coherence(claim: Claims) -> Drawing:
    """Fig 7: recovery curves collapse onto one function of C, with a threshold at C = 1."""
    curves = [_curve(ratio, seed) for seed, ratio in enumerate(_RATIOS)]
    points = pd.concat(curves)
    above, below = points[points["coherence"] > 1.8], points[points["coherence"] < 0.8]
    gaps = [
        (above[side] - above[f"predicted_{side}"]).abs().max() for side in ("items", "features")
    ]
    spread = np.ptp([curve["items"] for curve in curves], axis=0)[np.array(_COHERENCES) >= 2].max()
    small = _recovery(0, _ITEMS, _FEATURES, size=40, width=40, p=0.4)

    data = datasets.planted(
        _ITEMS, _FEATURES, categories=3, size=130, width=210, p=0.4, standardize=True
    )
    item_groups, feature_groups = _learned_groups(_trained(data, 3))
    labels = np.array(data.categories["category"])
    right = pd.crosstab(item_groups, labels).max(axis=1).sum() / _ITEMS
    rises = points[points["coherence"] > 0.8].groupby(level=0)["items"].mean()
    shapes = [
        _recovery(0, rows, columns, size=rows // 5, width=columns // 5, q=0.5, coherence=3)["items"]
        for rows, columns in ((100, 800), (800, 100))
    ]
    claim.zero(
        "Below C = 1 networks recover nothing: largest overlap",
        below[["items", "features"]].max().max(),
        # The overlap that chance gives falls only as one over the table's size.
        30 / _CURVE_ITEMS,
    )
    claim.zero(
        "From C = 2 their overlaps follow the formula: largest gap for items, features", gaps, 0.04
    )
    claim.citing("Fig 7F").zero(
        "There the curves of three SNRs collapse: largest spread at one C", spread, 0.05
    )
    claim.rising("Above the threshold recovery grows with C: mean overlaps", rises)
    claim.between(
        "The table's shape matters too: overlap at C = 3 in 100 × 800, less 800 × 100",
        0.15,
        0.6,
        shapes[0] - shapes[1],
        overstated="that the table's size and shape affect recovery through C alone",
    )
    claim.citing("§ Category coherence").between(
        f"The paper's 40 × 40 category (C = {small['coherence']:.3f}) is only partly "
        "recovered: overlap for items, features",
        0.1,
        0.4,
        [small["items"], small["features"]],
        overstated="that a category of 40 items and 40 features is easy to learn at SNR 1",
    )
    claim.citing("Fig 7A to D").close(
        "Three hidden units sort a shuffled table: share of items in the right group",
        1,
        right,
        0.01,
    )

    def draw() -> Any:
        drawn = mosaic("AB;CD", 4.9)
        rng = np.random.default_rng(1)
        shuffles = [rng.permutation(count) for count in data.targets.shape]
        sorts = [
            order[np.argsort(groups[order], kind="stable")]
            for order, groups in zip(shuffles, (item_groups, feature_groups), strict=True)
        ]
        titles = "Three categories, shuffled", "Sorted by a trained network"
        for ax, orders, title in zip(drawn.values(), (shuffles, sorts), titles, strict=False):
            table = data.targets[np.ix_(*orders)] > 0
            ax.imshow(table, cmap="Greys", aspect="auto", vmax=0.7, interpolation_stage="data")
            ax.set(title=title, xlabel="Features", ylabel="Items", xticks=[], yticks=[])
            ax.spines[:].set_visible(True)
        _draw_curves(drawn["C"], drawn["D"], curves, small)
        return lettered(drawn.values())

    return draw


def _draw_curves(
    by_size: Axes, by_coherence: Axes, curves: list[pd.DataFrame], small: pd.Series
) -> None:
    fine = np.linspace(0, 4.7, 300)
    formula = block_recovery(fine, _ITEMS / _FEATURES).items
    by_coherence.plot(fine, formula, color="black", linewidth=1.0, label="formula")
    by_coherence.axvline(1, color=GREY, linewidth=0.7, linestyle=":")
    for ratio, curve, color, marker in zip(_RATIOS, curves, COLORS, "os^", strict=False):
        look: dict[str, Any] = {"color": color, "marker": marker, "elinewidth": 0.7}
        look["label"] = f"SNR {ratio}"
        by_size.errorbar(curve["size"], curve["items"], curve["items_sd"], **look)
        look |= {"linestyle": "", "fillstyle": "none"}
        by_coherence.errorbar(curve["coherence"], curve["items"], curve["items_sd"], **look)
    by_coherence.errorbar(
        small["coherence"], small["items"], small["items_sd"], fmt="D", color=COLORS[3],
        elinewidth=0.7, label=f"40 × 40 in {_ITEMS:,} × {_FEATURES:,}",
    )  # fmt: skip
    by_size.set(xlabel=f"Items in the category, of {_CURVE_ITEMS}", title="Recovery by size")
    by_coherence.set(xlabel="Coherence C", title="Recovery by coherence")
    for ax in (by_size, by_coherence):
        ax.set(xlim=(0, None), ylim=(-0.04, 0.9), ylabel="Squared overlap with the items")
        ax.legend(loc="lower right")


def _trained(data: Dataset, units: int) -> LinearRun:
    """A network with a unit for each category. Noise modes lie close behind, so it trains long."""
    # Noise keeps the singular values close, so the Gram matrix is as exact as an SVD, and faster.
    table, count = data.targets, len(data.targets)
    squares, items = (part[..., ::-1] for part in np.linalg.eigh(table @ table.T))
    values, items = np.sqrt(squares[: min(table.shape)]), items[:, : min(table.shape)].copy()
    vectors = table.T @ items / values, items
    modes = Spectrum(values / count, np.full(len(values), 1 / count), vectors=vectors)
    data = Dataset.of(replace(data.contents, spectrum=modes))
    rate = 0.5 / data.spectrum.singular_values[0]
    network = Network(hidden=units, init_scale=1e-3, method="descent")
    return cast(LinearRun, learn(data, network, epochs=1500, rate=rate, records=1))


def _recovery(seed: int, items: int, features: int, **block: Any) -> pd.Series:
    """Squared overlaps of one unit's weights with the block: means over tables, and the formula."""
    found = []
    for own in range(seed * _DRAWS, (seed + 1) * _DRAWS):
        data = datasets.planted(items, features, standardize=True, seed=own, **block)
        into, out_of = (layer.ravel() for layer in _trained(data, 1).weights())
        sides = (into, block["size"]), (out_of, block["width"])
        found.append([weights[:n].sum() ** 2 / (n * weights @ weights) for weights, n in sides])
    table = pd.DataFrame(found, columns=["items", "features"])
    strength = data.info["planted"]["coherence"]
    formula = block_recovery(strength, items / features)
    predicted = {f"predicted_{side}": float(getattr(formula, side)) for side in table}
    return pd.Series(
        {**table.mean(), **predicted, "items_sd": table["items"].std(), "coherence": strength}
    )


def _curve(ratio: float, seed: int) -> pd.DataFrame:
    """Recovery at one signal-to-noise ratio, of blocks with the table's own proportions."""
    items, features = _CURVE_ITEMS, _CURVE_FEATURES
    scale, rows = math.sqrt(items * features), []
    for number, wanted in enumerate(_COHERENCES, seed * len(_COHERENCES)):
        size = round(math.sqrt(wanted * scale / ratio * items / features))
        width = round(wanted * scale / ratio / size)
        block = {"size": size, "width": width, "coherence": ratio * size * width / scale}
        rows.append({**_recovery(number, items, features, q=0.5, **block), "size": size})
    return pd.DataFrame(rows)


def _learned_groups(run: Run) -> tuple[Ints, Ints]:
    """The group of each item and of each feature, by the three modes of a network's outputs."""
    item_vectors, _, feature_vectors = leading_modes(run.outputs(), 3)
    # Equally coherent blocks mix, so turn the modes until each points at one item's block.
    pivots = qr(item_vectors.T, mode="r", pivoting=True)[1][:3]
    turn = np.linalg.pinv(item_vectors[pivots])
    return _strongest(item_vectors @ turn), _strongest(feature_vectors @ turn)


def _strongest(loadings: Floats) -> Ints:
    """Each row's strongest column; one more than the last for a row that is weak in all."""
    shares = loadings / np.quantile(loadings, 0.95, axis=0)
    return np.asarray(np.where(shares.max(axis=1) > 0.5, shares.argmax(axis=1), shares.shape[1]))


_LEVELS = ("superordinate", "basic", "subordinate")
_SIMILARITIES = ((0.1, 0.3, 0.6, 1.0), (-0.05, -0.2, 0.6, 1.0), (0.05, 0.0, -0.4, 1.0))


def basic_level(claim: Claims) -> Drawing:
    """Fig 8: the level with the largest λ is learned first."""
    tables = [datasets.hierarchy(similarities, names=ITEMS) for similarities in _SIMILARITIES]
    runs = [[trained(data, 110, seed=seed) for seed in range(SEEDS)] for data in tables]
    levels = [[semantics.levels(run) for run in networks] for networks in runs]
    times = np.array([[table["half_time"] for table in networks] for networks in levels])
    forecasts = [semantics.levels(rerun(first, "forecast"))["half_time"] for first, *_ in runs]
    found, firsts = [first for first, *_ in levels], [_first_level(part) for part in times]
    largest = [_LEVELS[level_eigenvalues(BRANCHING, q)[1:].argmax()] for q in _SIMILARITIES]
    excess = [max(_excess_loss(data, units) for units in (1, 2, 3, 4)) for data in tables]
    flips = np.random.default_rng(0).uniform(0.02, 0.45, (10, 3)).tolist()
    trees = (semantics.levels(datasets.diffusion(BRANCHING, flip)) for flip in flips)
    coarsest = sum(table["strength"].argmax() == 0 for table in trees)
    plain, opposed = (semantics.levels(datasets.hierarchy((0, q, 0.6, 1))) for q in (0, -0.2))
    signs = np.sign((opposed["strength"] - plain["strength"]).round(9))
    claim.equal(
        f"The level with the largest λ is learned first, in each of {SEEDS} networks",
        largest,
        firsts,
    )
    claim.citing(OURS).zero(
        "The levels' half-times follow the forecast: largest relative gap",
        relative_gap(times[:, 0], forecasts),
        0.001,
    )
    claim.zero(
        "k = 1…4 hidden units end at the loss of the top k modes: largest relative gap",
        excess,
        1e-4,
    )
    claim.close("Random diffusion trees whose top level leads", len(flips), coarsest, 0)
    claim.close("Opposed basic categories: change in each level's λ", [-1, 1, 0], signs, 0)

    def draw() -> Any:
        drawn = mosaic("ABC;abc", 4.4, height_ratios=[1.25, 1])
        for letter, data, table, first in zip("ABC", tables, found, largest, strict=True):
            products, rows = data.targets @ data.targets.T, ITEMS if letter == "A" else None
            plot.heat_map(
                products, rows=rows, columns=ITEMS, limit=1, colorbar=False, ax=drawn[letter]
            ).set_title(f"{first.capitalize()} level leads")
            ax, labels = drawn[letter.lower()], ["super-\nordinate", "basic", "sub-\nordinate"]
            colors = [COLORS[1] if basic else GREY for basic in table["basic"]]
            bars = ax.bar(labels, table["strength"], 0.7, color=colors)
            ax.bar_label(bars, [f"u½ = {time:.0f}" for time in table["half_time"]], fontsize=7)
            ax.set_title("Strength of each level")
            ax.set(ylim=(0, 0.2), ylabel="Singular value λ" if letter == "A" else "")
        drawn["C"].figure.colorbar(drawn["C"].images[0], ax=drawn["C"], label="Similarity")
        return lettered(drawn.values())

    return draw


def _first_level(times: np.ndarray) -> str:
    """The level that every network learns first, given their half-times as networks × levels."""
    firsts = set(times.argmin(axis=1).tolist())
    return _LEVELS[firsts.pop()] if len(firsts) == 1 and np.isfinite(times).all() else "none"


def _excess_loss(data: Dataset, units: int) -> float:
    run = learn(data, Network(hidden=units), epochs=6000, rate=0.5, method="descent", records=1)
    least = np.sum(np.linalg.svd(data.targets, compute_uv=False)[units:] ** 2) / (2 * len(ITEMS))
    return float(abs(run.measured(None)[1] / least - 1))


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


def structural_forms(claim: Claims) -> Drawing:
    """Fig 9: a trained network's hidden similarities have the vectors that each form predicts."""
    forms = list(_forms())
    for form in forms:
        run = learn(form.data, Network(pi0=1e-8), epochs=5000, method="descent", records=1)
        learned = semantics.similarity(run).to_numpy()
        vectors = form.vectors / np.linalg.norm(form.vectors, axis=1, keepdims=True)
        along = np.sum(vectors @ learned * vectors, axis=1)
        values = along if form.eigenvalues is None else np.sqrt(form.eigenvalues)
        residual = np.linalg.norm(vectors @ learned - values[:, None] * vectors, axis=1) / values
        what = "vectors" if form.eigenvalues is None else "vectors and values"
        name = f"{form.name}: the learned similarities have the predicted {what}; largest residual"
        claim.zero(name, residual.max(), 1e-4)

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

    return draw


def _forms() -> Iterator[_Form]:
    sizes = np.array([4, 3, 2])
    data, values = datasets.clusters(sizes.tolist()), 1 / (1 + _LEAK - sizes / (sizes + _LEAK))
    places = tree_places(data.info["edges"], data.item_names)
    yield _Form("Clusters", data, np.repeat(np.eye(3), sizes, axis=1), values, places)

    data = datasets.tree()
    splits = [np.kron(np.eye(nodes), np.repeat([1, -1], 4 // nodes)) for nodes in (1, 2, 4)]
    branches = np.vstack([np.ones(8), *splits])
    nodes = tree_places(data.info["edges"], data.item_names)
    yield _Form("Tree", data, branches, None, nodes)

    data = datasets.ring(8)
    angles, waves = 2 * np.pi * np.arange(8) / 8, np.array([0, 1, 2, 3, 4, 1, 2, 3])
    phases, values = np.outer(waves, angles), 1 / (_LEAK + 2 * (1 - np.cos(2 * np.pi * waves / 8)))
    places = {name: (np.cos(a), np.sin(a)) for name, a in zip(data.item_names, angles, strict=True)}
    yield _Form("Ring", data, np.vstack([np.cos(phases[:5]), np.sin(phases[5:])]), values, places)

    data, (line, costs) = datasets.chain(8), _cosines(8)
    places = {name: (n, 0) for n, name in enumerate(data.item_names)}
    yield _Form("Chain", data, line, 1 / (_LEAK + costs), places)

    data, (down, down_costs), (across, across_costs) = datasets.grid(2, 3), _cosines(2), _cosines(3)
    values = 1 / (_LEAK + np.add.outer(down_costs, across_costs).ravel())
    places = {name: (n % 3, -(n // 3)) for n, name in enumerate(data.item_names)}
    yield _Form("Grid", data, np.kron(down, across), values, places)

    data, odd = datasets.ordering(6), 2 * np.arange(1, 7) - 1
    vectors = np.sin(np.outer(odd, np.arange(1, 7)) * np.pi / 13)
    places = {name: (n, n) for n, name in enumerate(data.item_names)}
    yield _Form("Ordering", data, vectors, 1 / (2 * np.sin(odd * np.pi / 26)) ** 2, places)

    vectors = np.vstack([branches[:4], np.tile([1.0, -1.0], 4)])
    hubs = {"attribute 1": (2.0, -1.3), "attribute 2": (5.0, -1.3)}
    yield _Form("Cross-cutting", datasets.cross_cutting(), vectors, None, nodes | hubs)


def _cosines(count: int) -> tuple[Floats, Floats]:
    """A chain's vectors, and its Laplacian's eigenvalues."""
    angles = np.pi * np.arange(count) / count
    return np.cos(np.outer(angles, np.arange(count) + 0.5)), 2 * (1 - np.cos(angles))
