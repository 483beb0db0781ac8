"""Figs 3 and 4: the data, and the language that a chain ends with."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from deeplinear.arrays import Floats
from deeplinear.chains.generations import iterate, learn
from deeplinear.core.dataset import Dataset
from deeplinear.learners.modular import Modular, Module
from deeplinear.measures.rank import rank_cardinality_ratio
from deeplinear.plot.style import PAGE_WIDTH, lettered, panels
from deeplinear.plot.tables import heat_map
from deeplinear.reproduction.claims import Claim, Findings
from deeplinear.reproduction.iterated.example import (
    DEEP,
    RATE,
    TOLERANCE,
    aligned,
    small_example,
)
from deeplinear.systematicity import by_generation


def dataset() -> Findings:
    """Fig 3: the inputs and targets, each with a compositional and a holistic block."""
    data = small_example()
    inputs, targets = data.inputs, data.targets
    ratios = [
        rank_cardinality_ratio(inputs, targets),
        rank_cardinality_ratio(inputs, targets[:, data.output_blocks["compositional"]]),
    ]
    learned = learn(data, DEEP, epochs=4000, rate=RATE, records=1).outputs()
    claims = [
        Claim.close("RCR of Y and of Y_Ω", [1, 0.5], ratios, 1e-12),
        Claim.close(
            "Without a bottleneck a network learns all of Y: largest error",
            0,
            np.abs(learned - targets).max(),
            TOLERANCE,
        ),
    ]

    def draw() -> list[Axes]:
        drawn = panels(None, 1, 2, (5.4, 2.9))
        _features(drawn[0], inputs.T, data, "input", "Inputs $X$")
        _features(drawn[1], targets.T, data, "output", "Targets $Y$")
        drawn[1].figure.colorbar(drawn[1].images[0], ax=drawn, shrink=0.7, ticks=[-2, -1, 0, 1, 2])
        return lettered(drawn)

    return Findings(claims, draw)


def final_language() -> Findings:
    """Fig 4: the language when only the first group survives, beside a modular network's."""
    data = small_example()
    chain = iterate(data, aligned(pi0=1e-12), generations=3, epochs=1500, rate=RATE, records=1)
    modular = Modular([Module("compositional", "compositional")], DEEP)
    split = learn(data, modular, epochs=2000, rate=RATE, records=1).outputs()
    language, last = chain[-1].outputs(), by_generation(chain, tolerance=TOLERANCE).iloc[-1]
    shared, own = (data.output_blocks[name] for name in ("compositional", "holistic"))
    sizes = np.abs(language[:, own])
    gaps = [np.abs(outputs - data.targets)[:, shared].max() for outputs in (language, split)]
    claims = [
        Claim.close(
            "Final rank, signals, RCR", [2, 4, 0.5], last[["rank", "expressivity", "rcr"]], 0
        ),
        Claim.close("Y_Ω is kept by chain and module: largest gaps", [0, 0], gaps, TOLERANCE),
        Claim.close("Y_Γ holds only 0 and ±0.5", [0, 0.5], _levels(sizes), TOLERANCE),
        Claim.close("The module leaves Y_Γ empty", 0, np.abs(split[:, own]).max(), 0),
    ]

    def draw() -> list[Axes]:
        drawn = panels(None, 1, 3, (PAGE_WIDTH, 2.6))
        titles = ("Original language", "After iterated learning", "Modular network")
        for panel, table, title in zip(drawn, (data.targets, language, split), titles, strict=True):
            # The colour map has a step at ±1, which would show errors of 1e-8.
            _features(panel, table.T.round(6), data, "output", title)
        drawn[2].figure.colorbar(drawn[2].images[0], ax=drawn, shrink=0.7, ticks=[-2, -1, 0, 1, 2])
        return lettered(drawn)

    return Findings(claims, draw)


def _levels(sizes: Floats) -> Sequence[float]:
    """Of the entries nearer to 0 and of those nearer to 0.5, the one that is furthest off."""
    low, high = sizes[sizes < 0.25], sizes[sizes >= 0.25]
    return low.max(initial=0.0), high[np.abs(high - 0.5).argmax()] if len(high) else np.nan


def _features(ax: Axes, table: Any, data: Dataset, side: str, title: str) -> None:
    """Features × items, with a rule between the two blocks."""
    names, symbol = (data.input_names, "X") if side == "input" else (data.output_names, "Y")
    split = len(getattr(data, f"{side}_blocks")["compositional"])
    heat_map(
        table, rows=names, columns=data.item_names, title=title, limit=2, colorbar=False, ax=ax
    )
    ax.axhline(split - 0.5, color="black", linewidth=0.8)
    ax.set_xlabel("Item")
    for letter, middle in ((r"\Omega", (split - 1) / 2), (r"\Gamma", (split + len(names) - 1) / 2)):
        place = ax.get_yaxis_transform()
        ax.text(1.02, middle, f"${symbol}_{letter}$", transform=place, va="center")
