"""What depth does: a shallow chain loses everything, and Theorem 1's best depth."""

from bisect import bisect_left

import numpy as np
from matplotlib.axes import Axes

from deeplinear import theory
from deeplinear.chains.generations import learn
from deeplinear.core.run import Run
from deeplinear.datasets import compositional
from deeplinear.plot.style import GREY, PAGE_WIDTH, lettered, panels
from deeplinear.reproduction.claims import Claim, Findings
from deeplinear.reproduction.iterated.example import (
    DEEP,
    KEPT,
    SHALLOW,
    TOLERANCE,
    aligned,
    by_group,
    fig2_chain,
    miss,
)
from deeplinear.results.drawing import COLORS

#: Enough generations for the shallow chain to end, and for the deep one to lose π2.
_LONG = 700
_PI0, _DEPTHS, _FINE_RATE = 1e-3, np.arange(2, 25), 0.005
_TOLERANCES = (TOLERANCE, 0.05)


def depth_is_needed() -> Findings:
    """A deep chain loses π3 and keeps π1 and π2. A shallow one cannot, and ends with nothing."""
    data = compositional()
    deep, shallow = (
        fig2_chain(data, network, generations=_LONG, records=1).final_strengths
        for network in (DEEP, SHALLOW)
    )
    stops = np.unique(np.rint(np.geomspace(1, 2500, 60)).astype(int))
    chains = (fig2_chain(data, aligned(1), epochs=n, generations=24, records=1) for n in stops)
    best = min(float(miss(data, chain.final_strengths, KEPT).min()) for chain in chains)

    modes = data.spectrum.singular_values, data.spectrum.input_variances
    predicted = theory.chain_strengths(_LONG, 1.6, *modes, pi0=1e-6, depth=1)
    ends = [_first_below(by_group(data, chain), TOLERANCE) for chain in (predicted, shallow)]
    second = _first_below(by_group(data, deep), TOLERANCE)[1]
    claims = [
        Claim.close(
            "A deep chain keeps π1 and π2 alone: furthest mode from its goal in generation 9",
            0,
            miss(data, deep[9], KEPT),
            TOLERANCE,
        ),
        Claim(
            f"No shallow chain does: the same, at best, in {len(stops)} stopping times × 24 "
            "generations",
            f"over {TOLERANCE}",
            best,
            best > TOLERANCE,
        ),
        Claim.close(
            "The shallow chain ends with nothing: generations in which π1, π2, π3 are lost",
            ends[0],
            ends[1],
            30,
        ),
        Claim.between(
            "The deep chain loses π2 too, much later: generation",
            500,
            600,
            second,
            overstated="that the modes which a bottleneck lets through are kept for good",
        ),
    ]

    def draw() -> list[Axes]:
        drawn = panels(None, 1, 2, (PAGE_WIDTH, 2.5), sharey=True)
        for ax, chain, title in zip(drawn, (deep, shallow), ("Deep", "Shallow"), strict=True):
            for group, curve in enumerate(by_group(data, chain).T, 1):
                ax.semilogx(np.arange(_LONG) + 1, curve, label=rf"$\pi_{group}$")
            ax.set(title=f"{title} chain", xlabel="Generations run", xlim=(1, _LONG))
            ax.xaxis.set_major_formatter("{x:g}")
        drawn[0].set_ylabel("Final strength")
        drawn[1].legend()
        return lettered(drawn)

    return Findings(claims, draw)


def best_depth() -> Findings:
    """Theorem 1: the gap between the escaping times of π1 and π2 is widest near L = −2 ln π0."""
    data = compositional()
    leaders = [0, KEPT - 1]
    modes = data.spectrum.singular_values[leaders], data.spectrum.input_variances[leaders]
    push = modes[0][0] - modes[1][0] * _PI0
    measured, predicted, speeds = [], [], []
    for depth in _DEPTHS.tolist():
        times = np.array([theory.escaping_time(rho, *modes, _PI0, depth) for rho in _TOLERANCES])
        epochs = round(1.1 * times.max() / _FINE_RATE)
        run = learn(data, aligned(depth, _PI0), epochs=epochs, rate=_FINE_RATE, records=41)
        measured.append([[_escape(run, mode, rho) for mode in leaders] for rho in _TOLERANCES])
        predicted.append(times)
        first_step = learn(data, aligned(depth, _PI0), epochs=1, rate=1e-4, records=2)
        speeds.append(np.diff(first_step.history[0][:, 0])[0] / (1e-4 * push))
    gaps, formula = (np.diff(times)[..., 0] for times in (measured, predicted))
    stated, slowest = theory.best_depth(_PI0), theory.starting_speed(_PI0, _DEPTHS)
    peaks = _DEPTHS[np.nan_to_num(gaps).argmax(axis=0)].tolist()
    claims = [
        Claim(
            f"Trained networks: the gap between escaping times peaks near L = {stated}, not at "
            f"it; depth for ρ = {_TOLERANCES[0]} and {_TOLERANCES[1]}",
            [13, 12],
            peaks,
            peaks == [13, 12],
            overstated="that the gap between escaping times is widest at the depth −2 ln π0",
        ),
        Claim.close(
            "Their gaps follow the closed form: largest relative difference",
            0,
            np.abs(gaps / formula - 1).max(),
            0.01,
        ),
        Claim.close(
            "The first step is smallest at that depth", stated, _DEPTHS[np.argmin(speeds)], 0
        ),
        Claim.close(
            "Its speed is L·π0^(2−2/L): largest relative difference",
            0,
            np.abs(speeds / slowest - 1).max(),
            1e-3,
        ),
    ]

    def draw() -> list[Axes]:
        left, right = drawn = panels(None, 1, 2, (PAGE_WIDTH, 2.7))
        left.plot(_DEPTHS, formula, color="black", linewidth=0.8, label=["closed form", "_"])
        for rho, found, peak, color in zip(_TOLERANCES, gaps.T, peaks, COLORS, strict=False):
            left.plot(_DEPTHS, found, "o", color=color, label=f"trained networks, ρ = {rho}")
            top = found[peak - _DEPTHS[0]]
            left.annotate(f"peak at {peak}", (peak, top), (2, 5), textcoords="offset points",
                          ha="right", color=color, fontsize=7)  # fmt: skip
        left.set(title=r"Gap between the escapes of $\pi_1$ and $\pi_2$", ylabel="Time $u$")
        left.margins(y=0.1)
        # Shallower networks are faster by orders of magnitude, and would flatten the minimum.
        shown = _DEPTHS >= 5
        symbol = r"$L\,\pi_0^{2-2/L}$"
        right.plot(_DEPTHS[shown], 1e5 * slowest[shown], color="black", linewidth=0.8, label=symbol)
        right.plot(_DEPTHS[shown], 1e5 * np.array(speeds)[shown], "o", label="one gradient step")
        right.set(title="Starting speed", ylabel=r"Speed ($\times 10^{-5}$)")
        for ax in drawn:
            ax.axvline(-2 * np.log(_PI0), color=GREY, linestyle=":", label=r"$-2\ln\pi_0$")
            ax.set(xlabel="Depth $L$", xticks=range(4, 25, 4))
        left.legend(loc="lower right", frameon=True, edgecolor="none", framealpha=1)
        right.legend(loc="upper right")
        return lettered(drawn)

    return Findings(claims, draw)


def _first_below(curves: np.ndarray, level: float) -> list[float]:
    """For each column, the first row that is below `level`; NaN if none is."""
    below = curves < level
    return list(np.where(below.any(axis=0), below.argmax(axis=0), np.nan))


def _escape(run: Run, mode: int, level: float) -> float:
    """The time at which a mode passes `level`, between the two epochs on either side."""
    epochs = range(run.schedule.epochs + 1)
    after = bisect_left(epochs, level, key=lambda epoch: run.measured(epoch)[0][mode])
    if after not in epochs[1:]:
        return np.nan
    low, high = (run.measured(epoch)[0][mode] for epoch in (after - 1, after))
    return float(run.schedule.rate * (after - (high - level) / (high - low)))
