"""Fig 6: typicality and prototypes."""

from typing import Any

import numpy as np
import pandas as pd

from deeplinear import plot, semantics
from deeplinear.core.dataset import Dataset
from deeplinear.plot.style import lettered
from deeplinear.reproduction.claims import Claim, Findings
from deeplinear.reproduction.drawing import mosaic
from deeplinear.reproduction.semantic.training import trained
from deeplinear.results.drawing import COLORS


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
