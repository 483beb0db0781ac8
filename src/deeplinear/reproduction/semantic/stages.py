"""Figs 3 and 5: stages and illusions in the four-item toy."""

from typing import Any

import numpy as np

from deeplinear import datasets, plot, semantics
from deeplinear.core.run import Run
from deeplinear.measures.agreement import rerun
from deeplinear.plot.style import lettered
from deeplinear.reproduction.claims import Claim, Findings
from deeplinear.reproduction.drawing import draw_factors, mosaic, stacked
from deeplinear.reproduction.semantic.training import PI0, RATE, SEEDS, trained

_TIME = 45
#: The age of Fig 3B: two modes are learned, and two are not.
_MIDWAY = 18


def learning_curves() -> Findings:
    """Fig 3: deep learning times go as 1/λ, in stages; shallow ones hardly differ."""
    data = datasets.toy()
    spectrum = data.spectrum
    networks = [trained(data, _TIME, seed=seed) for seed in range(SEEDS)]
    deep, shallow = networks[0], trained(data, _TIME, depth=1)
    forecasts = [rerun(run, "forecast") for run in networks]
    formula, shallow_formula = rerun(deep, "theory"), rerun(shallow, "theory")
    misses = [_gap(run, formula) for run in networks]

    times = [semantics.learning_times(run) for run in networks]
    flat = semantics.learning_times(shallow)
    leaders = [curve.start for curve in spectrum.curves]
    unit = np.log(spectrum.asymptotes / PI0 - 1) / (2 * spectrum.singular_values)
    scaled = np.array([table["half_time"] for table in times]) / unit[leaders]
    sharpness = [
        float(np.max([table["sharpness"].to_numpy() for table in times])),
        float(flat["sharpness"].min()),
    ]

    midway = round(_MIDWAY / RATE)
    mapping, strengths = deep.outputs(midway).T, deep.measured(midway)[0]
    along_modes = spectrum.output_vectors * strengths @ spectrum.input_vectors.T
    claims = [
        Claim.close(
            f"Deep: largest gap to the forecast in {SEEDS} networks",
            0,
            max(map(_gap, networks, forecasts)),
            0.001,
        ),
        Claim.between(
            "Deep: largest gap to the closed form, best and worst network",
            0.15,
            0.5,
            [min(misses), max(misses)],
            overstated="that one starting strength gives the curves of small random weights",
        ),
        Claim.close(
            "Shallow: largest gap to the closed form", 0, _gap(shallow, shallow_formula), 0.02
        ),
        Claim.close(
            f"The map is U·diag(π)·Vᵀ midway, at u = {_MIDWAY}: largest gap",
            0,
            np.abs(mapping - along_modes).max(),
            0.02,
        ),
        Claim.close(
            "Deep half-times go as 1/λ: least and greatest × 2λ/ln(a/π0 − 1)",
            [1, 1],
            [scaled.min(), scaled.max()],
            0.085,
        ),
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
        top, middle, bottom = stacked([2.15, 2.15, 2.3])
        titles = ("Σyx  =", "U", "×  diag(λ)", "×  Vᵀ")
        task = draw_factors(top, data, spectrum.singular_values, titles, limit=0.8)
        titles = (f"W(u = {_MIDWAY})  =", "U", "×  diag(π)", "×  Vᵀ")
        learned = draw_factors(middle, data, strengths, titles, limit=2.7, product=mapping)
        curves = bottom.subplots(1, 3, sharey=True)
        for ax, run, prediction, title in (
            (curves[0], deep, formula, "Deep: closed form"),
            (curves[1], deep, forecasts[0], "Deep: forecast"),
            (curves[2], shallow, shallow_formula, "Shallow: closed form"),
        ):
            plot.strengths(run, theory=prediction, ax=ax).set_title(title)
        for ax in curves[:2]:
            ax.get_legend().remove()
        curves[2].get_legend().get_texts()[-1].set_text("prediction")
        for ax in curves[1:]:
            ax.set_ylabel("")
        return lettered([task[0], learned[0], *curves])

    return Findings(claims, draw)


def illusion() -> Findings:
    """Fig 5: only the deep network believes for a while that salmon fly."""
    data = datasets.toy()
    networks = [trained(data, _TIME, seed=seed) for seed in range(SEEDS)]
    shallow, ages = trained(data, _TIME, depth=1), networks[0].epochs
    beliefs, forecasts = (
        [semantics.belief(run, "salmon", "fly", epochs=ages) for run in runs]
        for runs in (networks, [rerun(run, "forecast") for run in networks])
    )
    formula = semantics.belief(rerun(networks[0], "theory"), "salmon", "fly", epochs=ages)
    outputs, predicted = (np.array([t["output"] for t in side]) for side in (beliefs, forecasts))
    peaks, peak = outputs.max(axis=1), formula["output"].max()

    found = [semantics.illusions(run, tolerance=0.1) for run in networks]
    false_facts = [int((table["target"] == 0).sum()) for table in found]
    zeros = int(np.sum(data.targets == 0))
    rises = len(semantics.illusions(shallow, tolerance=0.01))
    claims = [
        Claim.close(
            f"Deep: 'salmon fly' follows the forecast in {SEEDS} networks: largest gap",
            0,
            np.abs(outputs - predicted).max(),
            0.002,
        ),
        Claim.close(
            "It rises to about the closed form's peak: lowest and highest",
            [peak, peak],
            [peaks.min(), peaks.max()],
            0.05,
        ),
        Claim.close(
            "It falls back to 0: largest at the end", 0, np.abs(outputs[:, -1]).max(), 0.002
        ),
        Claim.close(
            "Deep: every false fact is believed for a time, in each network",
            [zeros] * SEEDS,
            false_facts,
            0,
        ),
        Claim("Shallow: no output's error rises by 0.01", 0, rises, not rises),
    ]

    def draw() -> Any:
        drawn = mosaic("AB", 2.6, sharey=True)
        curves = beliefs[0], semantics.belief(shallow, "salmon", "fly", epochs=ages)
        for ax, curve, name in zip(drawn.values(), curves, ("Deep", "Shallow"), strict=True):
            plot.belief(curve, ax=ax).set_title(f"{name}: can a salmon fly?")
        deep = drawn["A"]
        deep.plot(formula["output"], "--", color="black", linewidth=0.7, label="closed form")
        deep.plot(forecasts[0]["output"][::8], "o", color="black", markerfacecolor="white",
                  markersize=3, markeredgewidth=0.6, label="forecast")  # fmt: skip
        deep.legend().remove()
        entries = deep.get_legend_handles_labels()
        drawn["B"].legend(*entries, loc="upper left", bbox_to_anchor=(1.0, 1.02))
        drawn["B"].set_ylabel("")
        return lettered(drawn.values())

    return Findings(claims, draw)


def _gap(run: Run, prediction: Run) -> float:
    return float(np.abs(run.history[0] - prediction.history[0]).max())
