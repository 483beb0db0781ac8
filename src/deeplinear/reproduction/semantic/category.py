"""Figs 6 and 7: typicality, and the coherence that a category needs to be found."""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import qr

from deeplinear import datasets, plot, semantics
from deeplinear.arrays import Floats, Ints
from deeplinear.core.dataset import Dataset
from deeplinear.plot.style import COLORS, GREY, lettered
from deeplinear.reproduction.claims import Claim, Findings
from deeplinear.reproduction.semantic.common import mosaic, trained
from deeplinear.semantics.detection import leading_modes
from deeplinear.theory.structure import block_recovery

_ITEMS, _FEATURES, _DRAWS = 1000, 1600, 5
_RATIOS = (0.04, 0.16, 0.64)
_COHERENCES = (0.25, 0.6, 1.0, 1.5, 2.0, 3.0, 4.5)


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
    learned = semantics.mode_typicality(trained(data, 120, start="random"), 2, members=["sparrow"])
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
        drawn["C"].set(ylim=drawn["B"].get_ylim(), yticks=[], xlabel="V", title="Typicality")
        drawn["C"].spines["left"].set_visible(False)
        return lettered(drawn[letter] for letter in "ABC")

    return Findings(claims, draw)


def coherence() -> Findings:
    """Fig 7: recovery curves collapse onto one function of C, with a threshold at C = 1."""
    curves = [_curve(ratio, seed) for seed, ratio in enumerate(_RATIOS)]
    points = pd.concat(curves)
    above, below = points[points["coherence"] > 1.8], points[points["coherence"] < 0.8]
    gaps = [
        (above[side] - above[f"predicted_{side}"]).abs().max() for side in ("items", "features")
    ]
    spread = np.ptp([curve["items"] for curve in curves], axis=0)[np.array(_COHERENCES) >= 2].max()

    data = datasets.planted(
        _ITEMS, _FEATURES, categories=3, size=130, width=210, p=0.4, standardize=True
    )
    rng = np.random.default_rng(1)
    rows, columns = rng.permutation(_ITEMS), rng.permutation(_FEATURES)
    shuffled = data.targets[np.ix_(rows, columns)]
    item_vectors, _, feature_vectors = leading_modes(shuffled, 3)
    # Equally coherent blocks mix, so turn the modes until each points at one item's block.
    pivots = qr(item_vectors.T, mode="r", pivoting=True)[1][:3]
    turn = np.linalg.inv(item_vectors[pivots])
    item_groups, feature_groups = (_groups(v @ turn) for v in (item_vectors, feature_vectors))
    labels = np.array(data.categories["category"])[rows]
    right = pd.crosstab(item_groups, labels).max(axis=1).sum() / _ITEMS
    claims = [
        Claim.close(
            f"Below C = 1 nothing is recovered at {_ITEMS} × {_FEATURES}: largest overlap",
            0,
            below[["items", "features"]].max().max(),
            0.03,
        ),
        Claim.close(
            "From C = 2 the overlaps follow the formula: largest gap for items, features",
            [0, 0],
            gaps,
            0.04,
        ),
        Claim.close(
            "There the curves of three SNRs collapse: largest spread at one C", 0, spread, 0.05
        ),
        Claim.close(
            "The top three modes sort a shuffled table: share of items in the right group",
            1,
            right,
            0.01,
        ),
    ]

    def draw() -> Any:
        drawn = mosaic("AB;CD", 4.9)
        order = np.ix_(*(np.argsort(g, kind="stable") for g in (item_groups, feature_groups)))
        titles = "Three categories, shuffled", "Sorted by the top three modes"
        for letter, table, title in zip("AB", (shuffled, shuffled[order]), titles, strict=True):
            drawn[letter].imshow(
                table > 0, cmap="Greys", aspect="auto", vmax=0.7, interpolation_stage="data"
            )
            drawn[letter].set(title=title, xlabel="Features", ylabel="Items", xticks=[], yticks=[])
            drawn[letter].spines[:].set_visible(True)
        fine = np.linspace(0, 4.7, 300)
        formula = block_recovery(fine, _ITEMS / _FEATURES).items
        drawn["D"].plot(fine, formula, color="black", linewidth=1.0, label="formula")
        drawn["D"].axvline(1, color=GREY, linewidth=0.7, linestyle=":")
        for ratio, curve, color, marker in zip(_RATIOS, curves, COLORS, "os^", strict=False):
            look: dict[str, Any] = {
                "color": color,
                "marker": marker,
                "label": f"SNR {ratio}",
                "elinewidth": 0.7,
            }
            drawn["C"].errorbar(curve["size"], curve["items"], curve["items_sd"], **look)
            drawn["D"].errorbar(
                curve["coherence"],
                curve["items"],
                curve["items_sd"],
                linestyle="",
                fillstyle="none",
                **look,
            )
        overlap = "Squared overlap with the items"
        drawn["C"].set(xlabel="Items in the category", ylabel=overlap, title="Recovery by size")
        drawn["D"].set(xlabel="Coherence C", ylabel=overlap, title="Recovery by coherence")
        for letter in "CD":
            drawn[letter].set(xlim=(0, None), ylim=(-0.04, 0.9))
            drawn[letter].legend(loc="lower right")
        return lettered(drawn.values())

    return Findings(claims, draw)


def _curve(ratio: float, seed: int) -> pd.DataFrame:
    """Recovery at one signal-to-noise ratio, of blocks with the table's own proportions."""
    scale, rows = math.sqrt(_ITEMS * _FEATURES), []
    for number, wanted in enumerate(_COHERENCES):
        size = round(math.sqrt(wanted * scale / ratio * _ITEMS / _FEATURES))
        width = round(wanted * scale / ratio / size)
        found = semantics.recovery_curve(
            [ratio * size * width / scale],
            draws=_DRAWS,
            seed=seed * len(_COHERENCES) + number,
            items=_ITEMS,
            features=_FEATURES,
            size=size,
            width=width,
            q=0.5,
        )
        rows.append(found.assign(size=size))
    return pd.concat(rows, ignore_index=True)


def _groups(loadings: Floats) -> Ints:
    """Each row's strongest column; one more than the last for a row that is weak in all."""
    shares = loadings / np.quantile(loadings, 0.95, axis=0)
    return np.asarray(np.where(shares.max(axis=1) > 0.5, shares.argmax(axis=1), shares.shape[1]))
