"""Figs 3 and 5: stages and illusions in the four-item toy."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np

from deeplinear import datasets, plot, semantics
from deeplinear.measures.agreement import rerun
from deeplinear.plot.style import PAGE_WIDTH, lettered
from deeplinear.reproduction.claims import Claim, Findings
from deeplinear.reproduction.semantic.common import PI0, mosaic, trained


def learning_curves() -> Findings:
    """Fig 3: deep learning times go as 1/λ, in stages; shallow ones hardly differ."""
    data = datasets.toy()
    spectrum = data.spectrum
    deep, shallow = (trained(data, 40, depth=depth) for depth in (2, 1))
    formulas = [rerun(run, "theory") for run in (deep, shallow)]
    times, flat = (semantics.learning_times(run) for run in (deep, shallow))
    values = spectrum.singular_values[[curve.start for curve in spectrum.curves]]
    scaled = times["half_time"] * 2 * values / np.log(times["asymptote"] / PI0 - 1)
    gaps = [
        np.abs(run.history[0] - formula.history[0]).max()
        for run, formula in zip((deep, shallow), formulas, strict=True)
    ]
    sharpness = [float(times["sharpness"].max()), float(flat["sharpness"].min())]
    claims = [
        Claim.close(
            "Descent follows the closed form, deep and shallow: largest gap", [0, 0], gaps, 0.02
        ),
        Claim.close("Deep half-times go as 1/λ: each × 2λ/ln(a/π0 − 1)", [1, 1, 1], scaled, 0.01),
        Claim.close(
            "Shallow half-times hardly differ: longest over shortest",
            1,
            flat["half_time"].max() / flat["half_time"].min(),
            0.01,
        ),
        Claim(
            "Only deep learning has stages: width over half-time, worst deep and best shallow",
            "below 0.5, above 3",
            sharpness,
            sharpness[0] < 0.5 and sharpness[1] > 3,
        ),
    ]

    def draw() -> Any:
        figure = plt.figure(figsize=(PAGE_WIDTH, 4.7), layout="constrained")
        top, bottom = figure.subfigures(2, 1, squeeze=False, height_ratios=[1, 1.05])[:, 0]
        modes, items, features = ["1", "2", "3", "4"], data.item_names, data.output_names
        maps = (
            ("Σyx  =", data.cross_covariance, features, items),
            ("U", spectrum.output_vectors, features, modes),
            ("×  S", np.diag(spectrum.singular_values), modes, modes),
            ("×  Vᵀ", spectrum.input_vectors.T, modes, items),
        )
        factors = top.subplots(1, 4)
        for ax, (title, table, rows, columns) in zip(factors, maps, strict=True):
            last = title.endswith("Vᵀ")
            plot.heat_map(
                table, rows=rows, columns=columns, title=title, limit=0.8, colorbar=last, ax=ax
            )
            ax.set_aspect("equal")
            ax.set_anchor("N")
            if columns is modes:
                ax.tick_params("x", labelrotation=0)
                ax.set_xlabel("Mode")
        pair = bottom.subplots(1, 2, sharey=True)
        titles = ("Deep", "Shallow")
        for ax, run, formula, title in zip(pair, (deep, shallow), formulas, titles, strict=True):
            plot.strengths(run, theory=formula, ax=ax).set_title(title)
        pair[0].get_legend().remove()
        pair[1].set_ylabel("")
        lettered([factors[0], *pair])
        return figure

    return Findings(claims, draw)


def illusion() -> Findings:
    """Fig 5: only the deep network believes for a while that salmon fly."""
    data = datasets.toy()
    deep, shallow = (trained(data, 40, depth=depth) for depth in (2, 1))
    found, none = (semantics.illusions(run, tolerance=0.01) for run in (deep, shallow))
    curves = [semantics.belief(run, "salmon", "fly") for run in (deep, shallow)]
    formula = semantics.illusions(rerun(deep, "theory"), item="salmon", feature="fly")
    outputs = curves[0]["output"]
    zeros = int(np.sum(data.targets == 0))
    claims = [
        Claim.close(
            "Deep: 'salmon fly' rises to the closed form's peak, then falls to 0",
            [formula["peak"].max(), 0],
            [outputs.max(), outputs.iloc[-1]],
            0.002,
        ),
        Claim(
            "Deep: every false fact is believed for a time",
            zeros,
            len(found),
            len(found) == zeros and not found["target"].any(),
        ),
        Claim("Shallow: no output's error rises by 0.01", 0, len(none), not len(none)),
    ]

    def draw() -> Any:
        drawn = mosaic("AB", 2.6, sharey=True)
        for ax, curve, name in zip(drawn.values(), curves, ("Deep", "Shallow"), strict=True):
            plot.belief(curve, ax=ax).set_title(f"{name}: can a salmon fly?")
        drawn["A"].legend().remove()
        drawn["B"].set_ylabel("")
        return lettered(drawn.values())

    return Findings(claims, draw)
