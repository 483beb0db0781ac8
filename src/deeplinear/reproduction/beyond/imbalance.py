"""Imbalance is a dial from the deep chain to the shallow one (Dominé and colleagues, 2025)."""

import numpy as np
from matplotlib.axes import Axes

from deeplinear import datasets, theory
from deeplinear.chains.generations import iterate
from deeplinear.core.chain import Chain
from deeplinear.learners.linear.network import Network
from deeplinear.measures.agreement import rerun
from deeplinear.plot.style import GREY, PAGE_WIDTH, lettered, panels
from deeplinear.reproduction.claims import Claim, Findings
from deeplinear.results.drawing import COLORS

_VALUES = (1.0, 0.5)
#: Each learner stops when the first one has this share of the strong mode.
_LEARNED = 0.999
_GENERATIONS, _EPOCHS = 10, 20_000
_IMBALANCES = np.logspace(-4, 2, 13)
#: Which of those are drawn through time, and their colours.
_SHOWN = {0: COLORS[6], 6: COLORS[5], 8: COLORS[4], 12: COLORS[7]}


def depth_is_not_enough() -> Findings:
    """Two layers remove a weak mode only if they start nearly balanced."""
    chains = [_chain(imbalance) for imbalance in _IMBALANCES.tolist()]
    trained = np.array([chain.final_strengths for chain in chains])
    exact = np.array([rerun(chain, "riccati").final_strengths for chain in chains])
    formula = np.array([_formula(imbalance) for imbalance in _IMBALANCES.tolist()])
    shallow = _VALUES[1] * _LEARNED**_GENERATIONS
    claims = [
        Claim.close(
            "Nearly balanced layers remove the weak mode: left after ten generations, b = 0.0001",
            0,
            trained[0, -1, 1],
            1e-6,
        ),
        Claim.close("With b = 1 they keep it", 0.446983, trained[8, -1, 1], 0.001),
        Claim.close("With b = 100 they are a shallow chain", shallow, trained[-1, -1, 1], 0.001),
        Claim.close(
            "The Riccati solution equals the formula for one mode: largest gap",
            0,
            np.abs(exact - formula).max(),
            1e-9,
        ),
        Claim.close("Descent follows it: largest gap", 0, np.abs(trained - exact).max(), 0.005),
    ]

    def draw() -> list[Axes]:
        first, later, dial = drawn = panels(None, 1, 3, (PAGE_WIDTH, 2.5))
        for number, color in _SHOWN.items():
            imbalance, run = float(_IMBALANCES[number]), chains[number][0]
            times = np.linspace(0, run.schedule.time, 200)
            curve = theory.imbalanced_strength(times, _VALUES[1], 1.0, imbalance)
            first.plot(times / times[-1], curve, color=color, label=f"b = {imbalance:g}")
            first.plot(run.times / times[-1], run.history[0][:, 1], "o", color=color)
            later.plot(formula[number, :, 1], color=color)
            later.plot(trained[number, :, 1], "o", color=color)
        fine = np.logspace(-4, 2, 120)
        ends = [_formula(imbalance)[-1, 1] for imbalance in fine.tolist()]
        dial.semilogx(fine, ends, color="black", linewidth=0.9, label="closed form")
        dial.plot(_IMBALANCES, trained[:, -1, 1], "o", color="black", label="descent")
        dial.axhline(shallow, color=GREY, linestyle=":", label="shallow chain", zorder=0)
        first.set(title="The first learner", xlabel="Share of its training")
        later.set(title="Each generation's end", xlabel="Generation")
        dial.set(title="After ten generations", xlabel="Imbalance b")
        first.set_ylabel("Strength of the weak mode")
        for ax in drawn:
            ax.set_ylim(-0.02, 0.52)
        first.figure.legend(loc="outside lower center", ncols=7)
        return lettered(drawn)

    return Findings(claims, draw)


def _stop(imbalance: float) -> float:
    return float(theory.imbalanced_time_to_reach(_LEARNED, _VALUES[0], 1.0, imbalance))


def _formula(imbalance: float) -> np.ndarray:
    time = _stop(imbalance)
    return theory.chain_strengths(_GENERATIONS, time, _VALUES, 1.0, 0.0, imbalance=imbalance)


def _chain(imbalance: float) -> Chain:
    """Networks that start from W1 = 0 and W2 = √b·I."""
    start = [np.zeros((2, 2)), np.sqrt(imbalance) * np.eye(2)]
    return iterate(
        datasets.from_spectrum(_VALUES),
        Network(initial_weights=start, method="descent"),
        generations=_GENERATIONS,
        epochs=_EPOCHS,
        rate=_stop(imbalance) / _EPOCHS,
        records=11,
    )
