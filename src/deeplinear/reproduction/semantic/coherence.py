"""Fig 7: the coherence that a category needs for a network to find it."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.linalg import qr

from deeplinear import datasets, plot, semantics
from deeplinear.arrays import Floats, Ints
from deeplinear.chains.generations import learn
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import Run
from deeplinear.learners.linear.network import Network
from deeplinear.plot.style import GREY, lettered
from deeplinear.reproduction.claims import Claim, Findings
from deeplinear.reproduction.drawing import mosaic
from deeplinear.reproduction.semantic.training import trained
from deeplinear.results.drawing import COLORS
from deeplinear.semantics.coherence import leading_modes
from deeplinear.theory.structure import block_recovery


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


def typicality() -> Findings:
    """Fig 6: each of typicality and prototype gives the other."""
    data = birds_and_fish()
    learned = semantics.mode_typicality(trained(data, 120), 2, members=["sparrow"])
    table = pd.DataFrame(data.targets, data.item_names, data.output_names)
    scores, prototype = learned.items, learned.prototype
    table, size = table.loc[scores.index, prototype.index], len(table) * learned.strength
    birds = [item for item in scores.index if item in data.item_names[:3]]
    wanted = ["sparrow", "pigeon", "penguin"]
    claims = [
        Claim.close(
            "Typicality is similarity to the prototype, in a trained network",
            scores,
            table @ prototype / size,
            0.001,
        ),
        Claim.close(
            "The prototype is the items' sum, weighted by typicality",
            prototype,
            scores @ table / size,
            0.001,
        ),
        Claim("Birds, from the most typical", wanted, birds, birds == wanted),
    ]

    def draw() -> Any:
        drawn = mosaic("A.;BC", 3.9, 5.4, height_ratios=[1, 2], width_ratios=[2, 1])
        plot.heat_map(table, title="Items' features", limit=1.6, colorbar=False, ax=drawn["B"])
        drawn["B"].hlines(np.arange(1, 6) - 0.5, -0.5, 6.5, color="white")
        drawn["B"].vlines(np.arange(1, 7) - 0.5, -0.5, 5.5, color="white")
        signs = [[COLORS[1] if v > 0 else COLORS[0] for v in side] for side in (prototype, scores)]
        drawn["A"].bar(range(len(prototype)), prototype, color=signs[0])
        drawn["A"].axhline(0, color="black", linewidth=0.6)
        drawn["A"].set(
            xlim=drawn["B"].get_xlim(),
            xticks=[],
            ylabel="Weight U",
            title="Prototype of bird against fish",
        )
        drawn["A"].spines["bottom"].set_visible(False)
        drawn["C"].barh(range(len(scores)), scores, color=signs[1])
        drawn["C"].axvline(0, color="black", linewidth=0.6)
        drawn["C"].set(ylim=drawn["B"].get_ylim(), yticks=[], xlabel="Weight V", title="Typicality")
        drawn["C"].spines["left"].set_visible(False)
        return lettered(drawn[letter] for letter in "ABC")

    return Findings(claims, draw)


#: The paper's table, for its two examples.
_ITEMS, _FEATURES = 1000, 1600
#: The curves take 84 networks, so their tables have half the height and width.
_CURVE_ITEMS, _CURVE_FEATURES, _DRAWS = 500, 800, 4
_RATIOS = (0.04, 0.16, 0.64)
_COHERENCES = (0.25, 0.6, 1.0, 1.5, 2.0, 3.0, 4.5)


def coherence() -> Findings:
    """Fig 7: recovery curves collapse onto one function of C, with a threshold at C = 1."""
    curves = [_curve(ratio, seed) for seed, ratio in enumerate(_RATIOS)]
    points = pd.concat(curves)
    above, below = points[points["coherence"] > 1.8], points[points["coherence"] < 0.8]
    gaps = [
        (above[side] - above[f"predicted_{side}"]).abs().max() for side in ("items", "features")
    ]
    spread = np.ptp([curve["items"] for curve in curves], axis=0)[np.array(_COHERENCES) >= 2].max()
    small = _recovery(_DRAWS, 0, _ITEMS, _FEATURES, size=40, width=40, p=0.4)

    data = datasets.planted(
        _ITEMS, _FEATURES, categories=3, size=130, width=210, p=0.4, standardize=True
    )
    item_groups, feature_groups = _learned_groups(_trained(data, 3))
    labels = np.array(data.categories["category"])
    right = pd.crosstab(item_groups, labels).max(axis=1).sum() / _ITEMS
    claims = [
        Claim.close(
            "Below C = 1 networks recover nothing: largest overlap",
            0,
            below[["items", "features"]].max().max(),
            # The overlap that chance gives falls only as one over the table's size.
            30 / _CURVE_ITEMS,
        ),
        Claim.close(
            "From C = 2 their overlaps follow the formula: largest gap for items, features",
            [0, 0],
            gaps,
            0.04,
        ),
        Claim.close(
            "There the curves of three SNRs collapse: largest spread at one C", 0, spread, 0.05
        ),
        Claim.between(
            f"The paper's 40 × 40 category (C = {small['coherence']:.3f}) is only partly "
            "recovered: overlap for items, features",
            0.1,
            0.4,
            [small["items"], small["features"]],
            overstated="that a category of 40 items and 40 features is easily learned",
        ),
        Claim.close(
            "Three hidden units sort a shuffled table: share of items in the right group",
            1,
            right,
            0.01,
        ),
    ]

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

    return Findings(claims, draw)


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


def _trained(data: Dataset, units: int) -> Run:
    """A network with a unit for each category. Noise modes lie close behind, so it trains long."""
    rate = 0.5 / data.spectrum.singular_values[0]
    network = Network(hidden=units, init_scale=1e-3, method="descent")
    return learn(data, network, epochs=1500, rate=rate, records=1)


def _recovery(draws: int, seed: int, items: int, features: int, **block: Any) -> pd.Series:
    """The mean of `semantics.recovery` over networks, each trained on a table of its own."""
    tables = (
        datasets.planted(items, features, standardize=True, seed=seed * draws + draw, **block)
        for draw in range(draws)
    )
    found = pd.concat(semantics.recovery(_trained(data, 1)) for data in tables)
    means = found.drop(columns="category").mean()
    means["items_sd"] = found["items"].std()
    return means


def _curve(ratio: float, seed: int) -> pd.DataFrame:
    """Recovery at one signal-to-noise ratio, of blocks with the table's own proportions."""
    items, features = _CURVE_ITEMS, _CURVE_FEATURES
    scale, rows = math.sqrt(items * features), []
    for number, wanted in enumerate(_COHERENCES, seed * len(_COHERENCES)):
        size = round(math.sqrt(wanted * scale / ratio * items / features))
        width = round(wanted * scale / ratio / size)
        block = {"size": size, "width": width, "coherence": ratio * size * width / scale}
        rows.append({**_recovery(_DRAWS, number, items, features, q=0.5, **block), "size": size})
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
