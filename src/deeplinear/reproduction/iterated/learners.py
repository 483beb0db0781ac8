"""The other learning rules, and the Bayesian chain beside chains of networks."""

from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes

from deeplinear.arrays import Floats
from deeplinear.chains.bayesian import LEARNERS, BayesianChain
from deeplinear.chains.generations import learn
from deeplinear.core.run import LinearRun
from deeplinear.datasets import compositional
from deeplinear.learners.rules import RuleNetwork
from deeplinear.plot.comparison import three_chains
from deeplinear.plot.style import PAGE_WIDTH, lettered, panels
from deeplinear.reproduction.claims import Claim, Findings
from deeplinear.reproduction.iterated.example import (
    DEEP,
    SHALLOW,
    by_group,
    fig2_chain,
)
from deeplinear.results.drawing import COLORS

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
_SAMPLED = 2000


def other_rules() -> Findings:
    """The other rules learn in the same stages as descent, at other speeds.

    They run at the authors' strength. Their anti-Hebbian rule divides by 1 − ‖w‖², and ours by
    1 + ‖w‖², which has no pole. The two hardly differ, since no unit's ‖w‖² gets much above 0.1.
    """
    data, claims, curves = compositional(3, 1, 3, 1, 1), [], {}
    half = data.spectrum.asymptotes[0] / 2
    for rule, (strength, rate, expected, ends) in _RULES.items():
        learner: Any = DEEP if rule == "descent" else RuleNetwork(rule, DEEP, strength)
        halves = []
        for seed in range(5):
            run = learn(data, learner, epochs=2 * expected, rate=rate, records=61, seed=seed)
            halves.append(np.interp(half, np.maximum.accumulate(run.history[0][:, 0]), run.epochs))
        records = np.rint(np.geomspace(5, 8000, 250)).astype(int).tolist()
        run = learn(data, learner, epochs=8000, rate=rate, records=records)
        curves[rule] = run.times, by_group(data, run.history[0])
        name = f"{rule}: epoch of half π1 at rate {rate}, median of 5"
        claims += [
            Claim.close(name, expected, np.median(halves), min(10, round(0.035 * expected))),
            Claim.close(f"{rule}: final π1, π2, π3", ends, curves[rule][1][-1], 1e-3),
        ]
        if rule == "anti-hebbian":
            theirs = _with_authors_divisor(cast(LinearRun, run))
            gap = np.abs(theirs - run.history[0]).max()
            name = f"{rule} with the authors' divisor, 1 − ‖w‖²: largest gap to ours"
            claims.append(Claim.close(name, 0, gap, 0.01))
            curves["with 1 − ‖w‖²"] = run.times, by_group(data, theirs)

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

    return Findings(claims, draw)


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


def bayesian() -> Findings:
    """A Bayesian chain tends to its prior, or exaggerates it, whatever language it starts from."""
    sampler, maximiser = chains = [BayesianChain(learner=learner) for learner in LEARNERS]
    single = sampler.expressivity == 1
    exact = [chain.distributions(10)[-1, single].sum() for chain in chains]
    sampled = [single[chain.sample(10, chains=_SAMPLED)[:, -1]].mean() for chain in chains]
    gap = np.abs(sampler.stationary - sampler.prior).max()
    shares = [chain.stationary[single].sum() for chain in chains]
    memories = [sampler.second_eigenvalue, maximiser.second_eigenvalue]
    data = compositional()
    shallow, deep = (fig2_chain(data, net, generations=20, records=1) for net in (SHALLOW, DEEP))
    shallow_left, deep_left = (
        by_group(data, chain.final_strengths[-1] / data.spectrum.asymptotes)
        for chain in (shallow, deep)
    )
    variances = by_group(data, data.spectrum.input_variances)
    claims = [
        Claim.close("The sampler ends at its prior: largest gap", 0, gap, 1e-12),
        Claim.close("One-signal languages: sampler, maximiser", [0.114286, 0.836577], shares, 1e-6),
        Claim.close("Second eigenvalues", [0.659998, 0.960265], memories, 1e-6),
        # Three standard errors.
        Claim.close("Sampled against exact, generation 9", exact, sampled, 0.035),
        Claim.close(
            "A shallow chain wears all modes down: share of π1, π2, π3 left in generation 19",
            (1 - np.exp(-1.6 * variances)) ** 20,
            shallow_left,
            0.02,
        ),
        Claim.close("A deep chain removes π3 alone: the same shares", [1, 1, 0], deep_left, 0.01),
    ]

    def draw() -> list[Axes]:
        return lettered(three_chains(chains, shallow, deep, sampled=_SAMPLED))

    return Findings(claims, draw)
