"""Fig 2 and the figures of block norms: deep, shallow and modular networks on the example."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from deeplinear.arrays import Floats
from deeplinear.chains.generations import iterate, learn
from deeplinear.core.chain import Chain
from deeplinear.core.run import Run
from deeplinear.datasets import compositional, toy
from deeplinear.learners.modular import Modular, Module
from deeplinear.measures.agreement import rerun
from deeplinear.plot import dynamics
from deeplinear.plot.style import GREY, PAGE_WIDTH, axes, lettered, panels
from deeplinear.reproduction.claims import Claim, Findings
from deeplinear.reproduction.iterated.example import (
    DEEP,
    KEPT,
    RATE,
    SHALLOW,
    TOLERANCE,
    aligned,
    by_group,
    fig2_chain,
    miss,
)
from deeplinear.results.drawing import COLORS
from deeplinear.systematicity import block_norms

_SEEDS = 5
_BLOCKS = [rf"$X_\{x} \to Y_\{y}$" for x in ("Omega", "Gamma") for y in ("Omega", "Gamma")]
_SHARED, _OWN = r"Norm of the map to $Y_\Omega$", r"Norm of the map to $Y_\Gamma$"


def strengths_and_norms() -> Findings:
    """Fig 2: ten generations of deep and of shallow networks, with the theory over them."""
    data = compositional()
    chains = [fig2_chain(data, DEEP, seed=seed) for seed in range(_SEEDS)]
    forecasts = [rerun(chain, "forecast") for chain in chains]
    deep, shallow = chains[0], fig2_chain(data, SHALLOW)
    formula, shallow_formula = rerun(deep, "theory"), rerun(shallow, "theory")
    misses = [_gap(chain, formula) for chain in chains]
    ends = [by_group(data, chain.final_strengths[-1]) for chain in (deep, shallow)]
    claims = [
        Claim.between(
            f"Deep: largest gap to the paper's Eq. 5, best and worst of {_SEEDS} chains",
            0.25,
            0.5,
            [min(misses), max(misses)],
            overstated="that Eq. 5, with one starting strength, is exact for random weights",
        ),
        Claim.close(
            "Deep: largest gap to the forecast", 0, max(map(_gap, chains, forecasts)), 0.006
        ),
        Claim.close("Deep: last π1, π2, π3", [0.7746, 0.4468, 0], ends[0], TOLERANCE),
        Claim.close("Shallow: largest gap to the theory", 0, _gap(shallow, shallow_formula), 0.01),
        Claim.close("Shallow: last π1, π2, π3", [0.6439, 0.3717, 0.2231], ends[1], 0.01),
    ]

    def draw() -> list[Axes]:
        drawn = panels(None, 5, 2, (PAGE_WIDTH, 8.4), width_ratios=[1, 2.6], sharey="row")
        _draw_row(drawn[0:2], deep, formula, "Deep", "Eq. 5")
        _draw_row(drawn[2:4], deep, forecasts[0], "Deep", "forecast")
        _draw_row(drawn[4:6], deep, forecasts[0], "Deep", "forecast", norms=True)
        _draw_row(drawn[6:8], shallow, shallow_formula, "Shallow", "theory")
        _draw_row(drawn[8:], shallow, shallow_formula, "Shallow", "theory", norms=True)
        return lettered(drawn)

    return Findings(claims, draw)


def norm_paths() -> Findings:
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
    claims = [
        *(Claim.close(f"Final norms, {name}", end, path[-1], 1e-3) for name, path in paths.items()),
        Claim(
            "Y_Γ's norm when Y_Ω is learned: modular, deep, shallow",
            "rising",
            order,
            bool(np.all(np.diff(order) > 0)),
        ),
    ]

    def draw() -> Axes:
        ax = axes(None, (3.5, 3.0))
        for (name, path), color in zip(paths.items(), COLORS, strict=False):
            width = 3.0 if name == "deep" else 1.3
            ax.plot(*path.T, color=color, linewidth=width, label=name)
        ax.plot(*end, "o", color="black", label="end of training")
        ax.set(xlabel=_SHARED, ylabel=_OWN)
        ax.legend(loc="upper left")
        return ax

    return Findings(claims, draw)


def early_stopping() -> Findings:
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
    claims = [
        Claim.close(
            "The chain's last Y_Γ norm is that of π1 and π2 alone", floor, finals[-1], 0.01
        ),
        Claim(
            "The best single stop leaves more",
            f"over {floor + 0.1:.3f}",
            best,
            floor + 0.1 < best < np.inf,
        ),
    ]

    def draw() -> Axes:
        ax = axes(None, (3.5, 2.7))
        ax.plot(finals, "o-", label="iterated learning")
        ax.axhline(best, color=COLORS[1], linestyle="--", label="best single early stop")
        ax.axhline(floor, color=GREY, linestyle=":", label=r"$\pi_1$ and $\pi_2$ alone", zorder=0)
        ax.set(xlabel="Generation", ylabel=_OWN, ylim=(0, None))
        ax.legend(loc="lower left")
        return ax

    return Findings(claims, draw)


def _output_norms(result: Run | Chain, through_training: bool) -> Floats:
    """The norms of the map from all the inputs to Y_Ω and to Y_Γ, on the last axis."""
    norms = block_norms(result, through_training=through_training).to_numpy()
    return np.asarray(np.linalg.norm(norms, axis=-2))


def _gap(chain: Chain, prediction: Chain) -> float:
    return float(np.abs(chain.strengths - prediction.strengths).max())


def _draw_row(
    row: list[Axes], chain: Chain, predicted: Chain, kind: str, source: str, *, norms: bool = False
) -> None:
    """The first learner beside the whole chain, with one legend in the paper's symbols."""
    first, whole = row
    if norms:
        dynamics.block_norms(chain[0], theory=predicted[0], ax=first)
        dynamics.block_norms(chain, theory=predicted, ax=whole)
    else:
        dynamics.strengths(chain[0], theory=predicted[0], times=True, tolerance=TOLERANCE, ax=first)
        dynamics.strengths(chain, theory=predicted, ax=whole)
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


def forgetting_speeds_up() -> Findings:
    """A doomed mode loses a larger share in each generation, until it nears π0."""
    data = compositional()
    finals = fig2_chain(data, aligned(), records=1).final_strengths[:, -1]
    taught = np.concatenate([data.spectrum.asymptotes[-1:], finals[:-1]])
    lost = (1 - finals / taught)[taught > TOLERANCE]
    rising = len(lost) > 2 and bool(np.all(np.diff(lost) > 0)) and finals[-1] < TOLERANCE
    name = "Share of π3 lost (every third generation shown)"
    return Findings([Claim(name, "always rising", lost[::3].tolist(), rising)])


def illusions_stay() -> Findings:
    """A parent that stops before telling salmon from canary says that salmon fly; so do heirs."""
    data = toy()
    cell = data.item_index("salmon"), data.output_index("fly")
    network, rate = aligned(pi0=1e-12), 0.05
    chain = iterate(data, network, generations=10, epochs=860, rate=rate, records=1)
    patient = learn(chain[-1].as_dataset(), network, epochs=8600, rate=rate, records=1)
    taught = learn(data, network, epochs=8600, rate=rate, records=1)
    rows = (
        ("Salmon–fly: a learner of the true data, trained in full", 0.0, taught.outputs()),
        ("In the targets of a stopped parent's child", 0.5, chain[1].data.targets),
        ("After ten generations", 0.5, chain[-1].outputs()),
        ("In an heir that trains ten times as long", 0.5, patient.outputs()),
    )
    return Findings([Claim.close(name, value, table[cell], 0.01) for name, value, table in rows])


def generations_are_needed() -> Findings:
    """Theorem 2: at π0 = 1e-6 no single stopping time removes π3 alone; three generations do."""
    data = compositional()
    single = learn(data, aligned(), epochs=2000, rate=RATE, records=2001)
    once = float(miss(data, single.history[0], KEPT).min())
    chain = fig2_chain(data, aligned(), generations=3, epochs=1080, records=1)
    thrice = float(miss(data, chain.final_strengths[-1], KEPT))
    ends = by_group(data, single.final_strengths)
    return Findings(
        [
            Claim.close(
                "One learner, trained in full: π1, π2, π3",
                by_group(data, data.spectrum.asymptotes),
                ends,
                TOLERANCE,
            ),
            Claim(
                "No single stop keeps π1 and π2 alone: furthest mode from its goal, at best",
                f"over {TOLERANCE}",
                once,
                once > TOLERANCE,
            ),
            Claim.close("Three generations do: furthest mode", 0, thrice, TOLERANCE),
        ]
    )
