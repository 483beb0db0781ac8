"""Results beyond the papers' text: accumulated data, imbalanced layers and other learning rules."""

from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes

from deeplinear import Chain, Dataset, LinearRun, Network, iterate, learn, rerun, theory
from deeplinear.arrays import Floats
from deeplinear.channels import Accumulate, Mix, Noise, build_channel
from deeplinear.datasets import compositional, from_spectrum
from deeplinear.learners.rules import RuleNetwork
from deeplinear.measures.stages import by_curve
from deeplinear.plot.style import GREY, PAGE_WIDTH, lettered, panels
from deeplinear.reproduction.studies import (
    DEEP,
    Claims,
    Drawing,
    aligned,
    fig2_chain,
    gap,
    relative_gap,
)
from deeplinear.results.drawing import COLORS

_MIX = 0.5
_CHANNELS: dict[str, dict[str, Any]] = {
    "replace": {},
    "mix half": {"mix": _MIX},
    "accumulate": {"accumulate": True},
}
_LONG, _SHORT = 150, 10
# With this many outputs, chance moves an error by 0.3%.
_ITEMS, _INPUTS, _OUTPUTS = 20, 4, 50_000
_NOISE = 0.3


def three_channels(claim: Claims) -> Drawing:
    """What each channel does to a mode that is cut short, and to noise in the targets."""
    data = compositional()
    weakest = data.spectrum.singular_values[-1], data.spectrum.input_variances[-1]
    formulas, trained = {}, {}
    for name, options in _CHANNELS.items():
        formulas[name] = theory.chain_strengths(_LONG, 10.0, *weakest, 1e-6, **options)
        # Small steps, because a mode's last fall magnifies any difference in the rate.
        chain = fig2_chain(
            data, aligned(), generations=_LONG, epochs=10_000, rate=0.001, records=1,
            channel=build_channel(**options),
        )  # fmt: skip
        trained[name] = chain.final_strengths[:, -1]
    half = data.spectrum.asymptotes[-1] / 2
    halved = [int(np.argmax(trained[name] < half)) for name in ("replace", "accumulate")]
    laws = {name: theory.noise_growth(_SHORT, **options) for name, options in _CHANNELS.items()}
    errors = _noisy_errors()
    claim.close(
        "Accumulating delays the loss of π3: first generation below half, replacing and "
        "accumulating",
        [6, 82],
        halved,
        1,
    )
    claim.close(
        f"Only mixing prevents it: π3 in generation {_LONG - 1}, accumulating and mixing",
        [formulas[name][-1] for name in ("accumulate", "mix half")],
        [trained[name][-1] for name in ("accumulate", "mix half")],
        0.005,
    )
    for name, law in zip(_CHANNELS, ("g + 1", "Σ(1 − m)^(2k)", "Σ1/k²"), strict=True):
        off = relative_gap(errors[name], laws[name])
        claim.zero(f"Noise, {name}: the error is {law}; largest relative gap", off, 0.01)

    def draw() -> list[Axes]:
        left, right = drawn = panels(None, 1, 2, (PAGE_WIDTH, 2.7))
        counts = np.arange(1, _LONG + 1)
        dotted = np.unique(np.rint(np.geomspace(1, _LONG, 32)).astype(int))
        for name, color in zip(_CHANNELS, (COLORS[1], COLORS[2], COLORS[0]), strict=True):
            left.semilogx(counts, formulas[name], color=color)
            left.plot(dotted, trained[name][dotted - 1], "o", color=color)
            right.plot(counts[:_SHORT], laws[name], color=color, label=name)
            right.plot(counts[:_SHORT], errors[name], "o", color=color)
        right.plot([], [], color="black", linewidth=0.9, label="closed form")
        right.plot([], [], "o", color="black", label="descent")
        left.xaxis.set_major_formatter("{x:g}")
        left.set(title="Learners that stop early", ylabel=r"Final strength of $\pi_3$")
        right.set(title="Fully trained learners, noisy targets", ylim=(0, None))
        right.set_ylabel(r"Error, in units of $\sigma^2 ND/P$")
        for ax in drawn:
            ax.set_xlabel("Generations run")
        right.legend(loc="upper left")
        return lettered(drawn)

    return draw


def _noisy_errors() -> dict[str, Floats]:
    """Each generation's error against the true map, where every table has fresh noise."""
    rng = np.random.default_rng(0)
    scale = 1 / np.sqrt(_OUTPUTS)
    inputs = rng.standard_normal((_ITEMS, _INPUTS))
    truth = inputs @ rng.normal(0, scale, (_INPUTS, _OUTPUTS))
    noise = Noise(_NOISE * scale)
    noisy = Dataset(inputs, truth + rng.normal(0, noise.scale, truth.shape))
    network = Network(hidden=_INPUTS, init_scale=1e-3 * scale, method="descent")

    def errors(data: Dataset, channel: Any, count: int = _SHORT) -> Floats:
        # A chain holds a whole table for each generation, so only one is kept at a time.
        chain = iterate(
            data, network, generations=count, channel=channel, epochs=3000, rate=0.05, records=1
        )
        squares = [np.sum((run.outputs() - truth) ** 2) for run in chain[-_SHORT:]]
        return np.array(squares) / (_NOISE**2 * _INPUTS)

    return {
        "replace": errors(noisy, noise),
        # Mixing needs the true targets as the original, so noise first reaches generation 1.
        "mix half": errors(Dataset(inputs, truth), Mix(_MIX) >> noise, _SHORT + 1),
        "accumulate": errors(noisy, noise >> Accumulate()),
    }


_VALUES = (1.0, 0.5)
#: Each learner stops when the first one has this share of the strong mode.
_LEARNED = 0.999
_GENERATIONS, _EPOCHS = 10, 20_000
_IMBALANCES = np.logspace(-4, 2, 13)
#: Which of those are drawn through time, and their colours.
_SHOWN = {0: COLORS[6], 6: COLORS[5], 8: COLORS[4], 12: COLORS[7]}


def depth_is_not_enough(claim: Claims) -> Drawing:
    """Two layers remove a weak mode only if they start nearly balanced."""
    chains = [_chain(imbalance) for imbalance in _IMBALANCES.tolist()]
    trained = np.array([chain.final_strengths for chain in chains])
    exact = np.array([rerun(chain, "riccati").final_strengths for chain in chains])
    formula = np.array([_formula(imbalance) for imbalance in _IMBALANCES.tolist()])
    shallow = _VALUES[1] * _LEARNED**_GENERATIONS
    claim.zero(
        "Nearly balanced layers remove the weak mode: left after ten generations, b = 0.0001",
        trained[0, -1, 1],
        1e-6,
    )
    claim.close("With b = 1 they keep it", 0.446983, trained[8, -1, 1], 0.001)
    claim.close("With b = 100 they are a shallow chain", shallow, trained[-1, -1, 1], 0.001)
    claim.follows("The Riccati solution equals the formula for one mode", exact, formula, 1e-9)
    claim.follows("Descent follows it", trained, exact, 0.005)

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

    return draw


def _stop(imbalance: float) -> float:
    return float(theory.imbalanced_time_to_reach(_LEARNED, _VALUES[0], 1.0, imbalance))


def _formula(imbalance: float) -> np.ndarray:
    time = _stop(imbalance)
    return theory.chain_strengths(_GENERATIONS, time, _VALUES, 1.0, 0.0, imbalance=imbalance)


def _chain(imbalance: float) -> Chain:
    """Networks that start from W1 = 0 and W2 = √b·I."""
    start = [np.zeros((2, 2)), np.sqrt(imbalance) * np.eye(2)]
    return iterate(
        from_spectrum(_VALUES),
        Network(initial_weights=start, method="descent"),
        generations=_GENERATIONS,
        epochs=_EPOCHS,
        rate=_stop(imbalance) / _EPOCHS,
        records=11,
    )


_EXACT = [0.9045, 0.3015, 0.5774]
#: The authors' γ = ±1 multiplies YYᵀ, and ours YYᵀ/P. These data have P = 8 items.
_AUTHORS_GAMMA = 8.0
#: Each rule's strength and rate, the epoch at which mode 1 is half learned, and the groups' ends.
_RULES = {
    "descent": (None, 0.02, 279, _EXACT),
    "contrastive-hebbian": (_AUTHORS_GAMMA, 0.04, 23, _EXACT),
    "predictive-coding": (_AUTHORS_GAMMA, 0.08, 609, _EXACT),
    "hebbian": (None, 0.02, 265, _EXACT),
    "anti-hebbian": (None, 0.02, 296, [0.8935, 0.2899, 0.5543]),
}


def other_rules(claim: Claims) -> Drawing:
    """The other rules learn in the same stages as descent, at other speeds.

    They run at the authors' strength. Their anti-Hebbian rule divides by 1 − ‖w‖², and ours by
    1 + ‖w‖², which has no pole. The two hardly differ, since no unit's ‖w‖² gets much above 0.1.
    """
    data, curves = compositional(3, 1, 3, 1, 1), {}
    half = data.spectrum.asymptotes[0] / 2
    for rule, (strength, rate, expected, ends) in _RULES.items():
        learner: Any = DEEP if rule == "descent" else RuleNetwork(rule, DEEP, strength)
        halves = []
        for seed in range(5):
            run = learn(data, learner, epochs=2 * expected, rate=rate, records=61, seed=seed)
            halves.append(np.interp(half, np.maximum.accumulate(run.history[0][:, 0]), run.epochs))
        records = np.rint(np.geomspace(5, 8000, 250)).astype(int).tolist()
        run = learn(data, learner, epochs=8000, rate=rate, records=records)
        curves[rule] = run.times, by_curve(data, run.history[0])
        name = f"{rule}: epoch of half π1 at rate {rate}, median of 5"
        claim.close(name, expected, np.median(halves), min(10, round(0.035 * expected)))
        claim.close(f"{rule}: final π1, π2, π3", ends, curves[rule][1][-1], 1e-3)
        if rule == "anti-hebbian":
            theirs = _with_authors_divisor(cast(LinearRun, run))
            name = f"{rule} with the authors' divisor, 1 − ‖w‖²: largest gap to ours"
            claim.zero(name, gap(theirs, run.history[0]), 0.01)
            curves["with 1 − ‖w‖²"] = run.times, by_curve(data, theirs)

    def draw() -> list[Axes]:
        drawn = panels(None, 1, 3, (PAGE_WIDTH, 2.5), sharey=True)
        for group, panel in enumerate(drawn):
            for (rule, (times, strengths)), color in zip(
                curves.items(), ("black", *COLORS[:4], "black"), strict=True
            ):
                label = rule.replace("hebbian", "Hebbian").replace("e-", "e ")
                look: dict[str, Any] = {"color": color, "linestyle": "-" if rule in _RULES else ":"}
                panel.semilogx(times, strengths[:, group], label=label, linewidth=1.0, **look)
            panel.set(xlabel="Time $u$ = rate × epochs", title=rf"$\pi_{group + 1}$")
            panel.xaxis.set_major_formatter("{x:g}")
        drawn[0].set_ylabel("Mode strength")
        drawn[1].legend(loc="upper left")
        return lettered(drawn)

    return draw


def _with_authors_divisor(run: LinearRun) -> Floats:
    """The strengths of an anti-Hebbian run, had it divided by 1 − ‖w‖², which has a pole."""
    data, rate, kappa = run.data, run.schedule.rate, run.settings["kappa"]
    weighted = data.inputs * data.weights[:, None]
    covariance, cross = data.inputs.T @ weighted, data.targets.T @ weighted
    (first, second), modes, strengths = run.weights(0), data.spectrum, []
    for steps in np.diff([0, *run.epochs]):
        for _ in range(steps):
            hebbian = first @ covariance / (1 - np.sum(first**2, axis=1, keepdims=True))
            error = cross - second @ first @ covariance
            change = second.T @ error + kappa * hebbian
            first, second = first + rate * change, second + rate * error @ first.T
        strengths.append(
            modes.strengths(modes.output_vectors.T @ second, first @ modes.input_vectors)
        )
    return np.array(strengths)
