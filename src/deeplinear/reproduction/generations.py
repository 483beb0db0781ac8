"""Jarvis et al. on what generations of deep and of shallow networks keep: Fig 2, Theorems 1–2."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from deeplinear import Chain, Modular, Module, Run, iterate, learn, plot, rerun, theory
from deeplinear.arrays import Floats
from deeplinear.chains.bayesian import LEARNERS, BayesianChain
from deeplinear.datasets import compositional, from_spectrum, toy
from deeplinear.measures.stages import by_curve
from deeplinear.plot.style import GREY, PAGE_WIDTH, axes, lettered, panels
from deeplinear.reproduction.studies import (
    DEEP,
    OURS,
    RATE,
    SEEDS,
    SHALLOW,
    TOLERANCE,
    Claims,
    Drawing,
    aligned,
    crossing,
    fig2_chain,
    miss,
    relative_gap,
    run_gap,
)
from deeplinear.results.drawing import COLORS
from deeplinear.systematicity import block_norms

#: The modes of the example's first two groups.
_KEPT = 3
_BLOCKS = [rf"$X_\{x} \to Y_\{y}$" for x in ("Omega", "Gamma") for y in ("Omega", "Gamma")]
_SHARED, _OWN = r"Norm of the map to $Y_\Omega$", r"Norm of the map to $Y_\Gamma$"


def strengths_and_norms(claim: Claims) -> Drawing:
    """Fig 2: ten generations of deep and of shallow networks, with the theory over them."""
    data = compositional()
    chains = [fig2_chain(data, DEEP, seed=seed) for seed in range(SEEDS)]
    forecasts = [rerun(chain, "forecast") for chain in chains]
    deep, shallow = chains[0], fig2_chain(data, SHALLOW)
    formula, shallow_formula = rerun(deep, "theory"), rerun(shallow, "theory")
    misses = [run_gap(chain, formula) for chain in chains]
    ends = [by_curve(data, chain.final_strengths[-1]) for chain in (deep, shallow)]
    even = fig2_chain(data, aligned(), epochs=12_500, rate=RATE / 10, records=26)
    goals = list(enumerate(data.spectrum.asymptotes / 2))
    halves = np.array(
        [[crossing(chain[0], *goal) for goal in goals] for chain in (formula, *chains)]
    )
    # Epochs × input blocks × output blocks, for the first learner and the last.
    first, last = (block_norms(deep[n], through_training=True).to_numpy() for n in (0, -1))
    speeds = np.diff(last[:, :, 1], axis=0)
    stages = np.sum(np.diff(speeds > 0.05 * speeds.max(axis=0), axis=0), axis=0) / 2
    leak = np.min(first[:, 1, 0] / first[:, 0, 0])
    claim.citing("Eq. 5").zero(
        "Deep, every mode starting at π0: largest gap to Eq. 5",
        run_gap(even, rerun(even, "theory")),
        0.02,
    )
    claim.citing("Eq. 5 and Fig 2A").zero(
        f"Deep, {SEEDS} random starts: largest relative gap to its first half-times",
        relative_gap(halves[1:], halves[0]),
        0.1,
    )
    claim.citing(OURS).between(
        f"Deep: largest gap to the paper's Eq. 5, best and worst of {SEEDS} chains",
        0.25,
        0.5,
        [min(misses), max(misses)],
    )
    claim.citing(OURS).zero(
        "Deep: largest gap to the forecast", max(map(run_gap, chains, forecasts)), 0.006
    )
    claim.close("Deep: last π1, π2, π3", [0.7746, 0.4468, 0], ends[0], TOLERANCE)
    claim.citing("Eq. 3").zero(
        "Shallow: largest gap to the theory", run_gap(shallow, shallow_formula), 0.01
    )
    claim.close("Shallow: last π1, π2, π3", [0.6439, 0.3717, 0.2231], ends[1], 0.01)
    claim.close("Last learner: stages of X_Ω→Y_Γ, X_Γ→Y_Γ", [2, 2], stages, 0)
    claim.over("Y_Ω always draws on X_Γ: least ratio to X_Ω", 0.5, leak)

    def draw() -> list[Axes]:
        drawn = panels(None, 5, 2, (PAGE_WIDTH, 8.4), width_ratios=[1, 2.6], sharey="row")
        _draw_row(drawn[0:2], deep, formula, "Deep", "Eq. 5")
        _draw_row(drawn[2:4], deep, forecasts[0], "Deep", "forecast")
        _draw_row(drawn[4:6], deep, forecasts[0], "Deep", "forecast", norms=True)
        _draw_row(drawn[6:8], shallow, shallow_formula, "Shallow", "theory")
        _draw_row(drawn[8:], shallow, shallow_formula, "Shallow", "theory", norms=True)
        return lettered(drawn)

    return draw


def norm_paths(claim: Claims) -> Drawing:
    """The norm of the map to Y_Ω against that to Y_Γ, through one learner's training."""
    data = compositional()
    modular = Modular([Module(None, "compositional"), Module(None, "holistic")], DEEP)
    records = np.unique(np.rint(2500 * np.linspace(0, 1, 251) ** 1.5)).astype(int).tolist()
    paths = {
        name: _output_norms(learn(data, learner, epochs=2500, rate=RATE, records=records), True)
        for name, learner in (("deep", DEEP), ("shallow", SHALLOW), ("modular", modular))
    }
    end = [np.sqrt(0.8), 1.505545]
    # How much of Y_Γ each has taken on by the time that it has learned 99% of Y_Ω.
    along = {name: path[np.argmax(path[:, 0] >= 0.99 * end[0]), 1] for name, path in paths.items()}
    order = [float(along[name]) for name in ("modular", "deep", "shallow")]
    for name, path in paths.items():
        claim.close(f"Final norms, {name}", end, path[-1], 1e-3)
    claim.rising("Y_Γ's norm when Y_Ω is learned: modular, deep, shallow", order)

    def draw() -> Axes:
        ax = axes(None, (3.5, 3.0))
        for (name, path), color in zip(paths.items(), COLORS, strict=False):
            width = 3.0 if name == "deep" else 1.3
            ax.plot(*path.T, color=color, linewidth=width, label=name)
        ax.plot(*end, "o", color="black", label="end of training")
        ax.set(xlabel=_SHARED, ylabel=_OWN)
        ax.legend(loc="upper left")
        return ax

    return draw


def early_stopping(claim: Claims) -> Drawing:
    """The final norm of the map to Y_Γ by generation, beside the best that one early stop can do.

    The best stop is the earliest at which the first two groups are learned.
    """
    data = compositional()
    chain = fig2_chain(data, aligned(), epochs=1090, generations=6, records=1)
    single = learn(data, aligned(), epochs=1250, rate=RATE, records=range(800, 1251))
    kept = np.abs(single.history[0] - data.spectrum.asymptotes)[:, :3].max(axis=1) <= TOLERANCE
    best = _output_norms(single, True)[kept, 1].min(initial=np.inf)
    finals = _output_norms(chain, False)[:, 1]
    # What the first two groups alone put into Y_Γ.
    floor = np.sqrt(0.6)
    claim.close("The chain's last Y_Γ norm is that of π1 and π2 alone", floor, finals[-1], 0.01)
    claim.over("The best single stop leaves more", floor + 0.1, best)

    def draw() -> Axes:
        ax = axes(None, (3.5, 2.7))
        ax.plot(finals, "o-", label="iterated learning")
        ax.axhline(best, color=COLORS[1], linestyle="--", label="best single early stop")
        ax.axhline(floor, color=GREY, linestyle=":", label=r"$\pi_1$ and $\pi_2$ alone", zorder=0)
        ax.set(xlabel="Generation", ylabel=_OWN, ylim=(0, None))
        ax.legend(loc="lower left")
        return ax

    return draw


def _output_norms(result: Run | Chain, through_training: bool) -> Floats:
    """The norms of the map from all the inputs to Y_Ω and to Y_Γ, on the last axis."""
    norms = block_norms(result, through_training=through_training).to_numpy()
    return np.asarray(np.linalg.norm(norms, axis=-2))


def _draw_row(
    row: list[Axes], chain: Chain, predicted: Chain, kind: str, source: str, *, norms: bool = False
) -> None:
    """The first learner beside the whole chain, with one legend in the paper's symbols."""
    first, whole = row
    if norms:
        plot.block_norms(chain[0], theory=predicted[0], ax=first)
        plot.block_norms(chain, theory=predicted, ax=whole)
    else:
        plot.strengths(chain[0], theory=predicted[0], times=True, tolerance=TOLERANCE, ax=first)
        plot.strengths(chain, theory=predicted, ax=whole)
    symbols = _BLOCKS if norms else [r"$\pi_1$", r"$\pi_2$", r"$\pi_3$", "simulation", source]
    legend = first.get_legend()
    assert legend is not None
    handles: list[Any] = legend.legend_handles
    labels = symbols + [text.get_text() for text in legend.get_texts()[len(symbols) :]]
    legend.remove()
    whole.legend(handles, labels, loc="upper left", bbox_to_anchor=(1.0, 1.02), labelspacing=0.3)
    first.set(title=f"{kind}: first learner", xlabel="Epoch")
    whole.set(title=f"{kind}: ten generations, {source} dashed", ylabel="")
    # The lines of a tied group pile up, and would hide a prediction of their own colour.
    for line in (line for panel in row for line in panel.lines if line.is_dashed()):
        line.set(color="black", linewidth=0.5)


def forgetting_speeds_up(claim: Claims) -> None:
    """A doomed mode loses a larger share in each generation, until it nears π0."""
    data = compositional()
    finals = fig2_chain(data, aligned(), records=1).final_strengths[:, -1]
    taught = np.concatenate([data.spectrum.asymptotes[-1:], finals[:-1]])
    lost = (1 - finals / taught)[taught > TOLERANCE]
    rising = len(lost) > 2 and bool(np.all(np.diff(lost) > 0)) and finals[-1] < TOLERANCE
    name = "Share of π3 lost (every third generation shown)"
    claim.that(name, "always rising", lost[::3].tolist(), rising)


def illusions_stay(claim: Claims) -> None:
    """A parent that stops before telling salmon from canary says that salmon fly; so do heirs."""
    data = toy()
    cell = data.item_index("salmon"), data.output_index("fly")
    network, rate = aligned(pi0=1e-12), 0.05
    chain = iterate(data, network, generations=10, epochs=860, rate=rate, records=1)
    patient = learn(chain[-1].as_dataset(), network, epochs=8600, rate=rate, records=1)
    taught = learn(data, network, epochs=8600, rate=rate, records=1).outputs()
    claim.close("Salmon–fly: a learner of the true data, trained in full", 0, taught[cell], 0.01)
    lesson = chain[1].data.targets
    claim.close("In the targets of a stopped parent's child", 0.5, lesson[cell], 0.01)
    claim.close("After ten generations", 0.5, chain[-1].outputs()[cell], 0.01)
    claim.close("In an heir that trains ten times as long", 0.5, patient.outputs()[cell], 0.01)


def generations_are_needed(claim: Claims) -> None:
    """Theorem 2: at π0 = 1e-6 no single stopping time removes π3 alone; three generations do."""
    data = compositional()
    single = learn(data, aligned(), epochs=2000, rate=RATE, records=2001)
    once = float(miss(data, single.history[0], _KEPT).min())
    chain = fig2_chain(data, aligned(), generations=3, epochs=1080, records=1)
    thrice = float(miss(data, chain.final_strengths[-1], _KEPT))
    goals, ends = by_curve(data, np.array([data.spectrum.asymptotes, single.final_strengths]))
    claim.close("One learner, trained in full: π1, π2, π3", goals, ends, TOLERANCE)
    claim.over(
        "No single stop keeps π1 and π2 alone: furthest mode from its goal, at best",
        TOLERANCE,
        once,
    )
    claim.zero("Three generations do: furthest mode", thrice, TOLERANCE)


#: Enough generations for the shallow chain to end, and for the deep one to lose π2.
_LONG = 700
_PI0, _DEPTHS, _FINE_RATE = 1e-3, np.arange(2, 25), 0.005
_TOLERANCES = (TOLERANCE, 0.05)


def depth_is_needed(claim: Claims) -> Drawing:
    """A deep chain loses π3 and keeps π1 and π2. A shallow one cannot, and ends with nothing."""
    data = compositional()
    deep, shallow = (
        fig2_chain(data, network, generations=_LONG, records=1).final_strengths
        for network in (DEEP, SHALLOW)
    )
    stops = np.unique(np.rint(np.geomspace(1, 2500, 60)).astype(int))
    chains = (fig2_chain(data, aligned(1), epochs=n, generations=24, records=1) for n in stops)
    best = min(float(miss(data, chain.final_strengths, _KEPT).min()) for chain in chains)

    modes = data.spectrum.singular_values, data.spectrum.input_variances
    predicted = theory.chain_strengths(_LONG, 1.6, *modes, pi0=1e-6, depth=1)
    wanted, lost, (_, second, _) = (
        _lost(by_curve(data, one)) for one in (predicted, shallow, deep)
    )
    kept = data.spectrum.asymptotes[:_KEPT]
    slowing = [_escape_time(depth, 1.0) / _escape_time(depth, 4.0) for depth in (2, 1)]
    claim.zero(
        "A deep chain keeps π1 and π2 alone: furthest mode from its goal in generation 9",
        miss(data, deep[9], _KEPT),
        TOLERANCE,
    )
    claim.over(
        f"No shallow chain does: the same, at best, in {len(stops)} stopping times × 24 "
        "generations",
        TOLERANCE,
        best,
    )
    claim.citing("Eq. 3").close(
        "The shallow chain ends with nothing: generations in which π1, π2, π3 are lost",
        wanted,
        lost,
        30,
    )
    claim.follows("The first deep learner has π1 and π2 within ρ", deep[0, :_KEPT], kept, TOLERANCE)
    claim.close(f"π1 is still there after {_LONG} generations", kept[0], deep[-1, 0], 1e-5)
    claim.between(
        "The deep chain loses π2 too, much later: generation",
        500,
        600,
        second,
        overstated="that a mode which has converged stays the same in later generations",
    )
    claim.citing("Eqs 2 and 5").close(
        "Speed-up of the start when δ is 4 times as large: deep, shallow", [1, 4], slowing, 0.1
    )

    def draw() -> list[Axes]:
        drawn = panels(None, 1, 2, (PAGE_WIDTH, 2.5), sharey=True)
        for ax, chain, title in zip(drawn, (deep, shallow), ("Deep", "Shallow"), strict=True):
            for group, curve in enumerate(by_curve(data, chain).T, 1):
                ax.semilogx(np.arange(_LONG) + 1, curve, label=rf"$\pi_{group}$")
            ax.set(title=f"{title} chain", xlabel="Generations run", xlim=(1, _LONG))
            ax.xaxis.set_major_formatter("{x:g}")
        drawn[0].set_ylabel("Final strength")
        drawn[1].legend()
        return lettered(drawn)

    return draw


def _escape_time(depth: int, variance: float) -> float:
    """When a mode with λ = 1 and this δ reaches a tenth of its asymptote."""
    data = from_spectrum([1.0], variance)
    run = learn(data, aligned(depth, 1e-12), epochs=20_000, rate=0.001, records=41)
    return crossing(run, 0, 0.1 / variance)


def best_depth(claim: Claims) -> Drawing:
    """Theorem 1: the gap between the escaping times of π1 and π2 is widest near L = −2 ln π0."""
    data = compositional()
    leaders = [0, _KEPT - 1]
    modes = data.spectrum.singular_values[leaders], data.spectrum.input_variances[leaders]
    push = modes[0][0] - modes[1][0] * _PI0
    measured, predicted, speeds = [], [], []
    for depth in _DEPTHS.tolist():
        times = np.array([theory.escaping_time(rho, *modes, _PI0, depth) for rho in _TOLERANCES])
        epochs = round(1.1 * times.max() / _FINE_RATE)
        run = learn(data, aligned(depth, _PI0), epochs=epochs, rate=_FINE_RATE, records=41)
        measured.append([[crossing(run, mode, rho) for mode in leaders] for rho in _TOLERANCES])
        predicted.append(times)
        first_step = learn(data, aligned(depth, _PI0), epochs=1, rate=1e-4, records=2)
        speeds.append(np.diff(first_step.history[0][:, 0])[0] / (1e-4 * push))
    gaps, formula = (np.diff(times)[..., 0] for times in (measured, predicted))
    stated, slowest = theory.best_depth(_PI0), theory.starting_speed(_PI0, _DEPTHS)
    peaks = _DEPTHS[np.nan_to_num(gaps).argmax(axis=0)].tolist()
    claim.close(
        f"The escapes lie furthest apart near −2 ln π0: depth, ρ = {TOLERANCE}", stated, peaks[0], 1
    )
    claim.citing(OURS).equal(
        f"Its exact peaks for ρ = {_TOLERANCES[0]} and {_TOLERANCES[1]}", [13, 12], peaks
    )
    claim.zero(
        "Their gaps follow the closed form: largest relative difference",
        relative_gap(gaps, formula),
        0.01,
    )
    claim.close(
        "The first step is smallest at −2 ln π0: depth", stated, _DEPTHS[np.argmin(speeds)], 0
    )
    claim.zero(
        "Its speed is L·π0^(2−2/L): largest relative difference",
        relative_gap(speeds, slowest),
        1e-3,
    )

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

    return draw


def _lost(curves: Floats) -> list[float]:
    """For each column, the first row that is below ρ; NaN if none is."""
    below = curves < TOLERANCE
    return list(np.where(below.any(axis=0), below.argmax(axis=0), np.nan))


_SAMPLED = 2000


def bayesian(claim: Claims) -> Drawing:
    """A Bayesian chain tends to its prior, or exaggerates it, whatever language it starts from."""
    sampler, maximiser = chains = [BayesianChain(learner=learner) for learner in LEARNERS]
    single = sampler.expressivity == 1
    exact = [chain.distributions(10)[-1, single].sum() for chain in chains]
    sampled = [single[chain.sample(10, chains=_SAMPLED)[:, -1]].mean() for chain in chains]
    shares = [chain.stationary[single].sum() for chain in chains]
    memories = [sampler.second_eigenvalue, maximiser.second_eigenvalue]
    data = compositional()
    shallow, deep = (fig2_chain(data, net, generations=20, records=1) for net in (SHALLOW, DEEP))
    shallow_left, deep_left = (
        by_curve(data, chain.final_strengths[-1] / data.spectrum.asymptotes)
        for chain in (shallow, deep)
    )
    variances = by_curve(data, data.spectrum.input_variances)
    claim.follows("The sampler ends at its prior", sampler.stationary, sampler.prior, 1e-12)
    claim.citing(OURS).close(
        "One-signal languages: sampler, maximiser", [0.114286, 0.836577], shares, 1e-6
    )
    claim.citing(OURS).close("Second eigenvalues", [0.659998, 0.960265], memories, 1e-6)
    claim.citing(OURS).close("Sampled against exact, generation 9", exact, sampled, 0.035)
    claim.citing("Eq. 3").close(
        "A shallow chain wears all modes down: share of π1, π2, π3 left in generation 19",
        (1 - np.exp(-1.6 * variances)) ** 20,
        shallow_left,
        0.02,
    )
    claim.citing("Fig 2A").close(
        "A deep chain removes π3 alone: the same shares", [1, 1, 0], deep_left, 0.01
    )
    return lambda: lettered(plot.three_chains(chains, shallow, deep, sampled=_SAMPLED))
