"""The statistics of `compare`, `replay` and `fit`, all of which take the chain as their unit."""

from functools import partial

import numpy as np
from calibration.simulation import Simulation
from scipy.signal import lfilter

from deeplinear.language import statistics

TIMES = np.arange(11.0)
DIFFERENCE = np.array([[1.0, -1.0]])


def misses(low, high, truth):
    return None if np.isnan(low) else not low <= truth <= high


def rejects(p, level=0.05):
    return None if np.isnan(p) else p <= level


def course(rng, effect, chains, memory, skewed=False):
    """Each learner keeps `memory` of its parent's value. The first makes a step of 1."""
    noise = rng.exponential(size=(chains, 11)) - 1 if skewed else rng.normal(size=(chains, 11))
    values = noise.copy()
    if memory < 1:
        values[:, 1] /= np.sqrt(1 - memory**2)
    for generation in range(2, 11):
        values[:, generation] += memory * values[:, generation - 1]
    values[:, 1:] += 1 + 0.3 * effect * TIMES[:-1]
    found = statistics.course_of(values.round() if skewed else values, TIMES, True)
    verdicts = {
        "trend p": rejects(found["p"]),
        "slope": misses(found["slope_low"], found["slope_high"], 0),
        "first step": misses(found["first_step_low"], found["first_step_high"], 1 - effect),
    }
    if not skewed:
        verdicts["carry-over"] = misses(
            found["carry_over_low"], found["carry_over_high"], memory * (not effect)
        )
    return verdicts


def skewed_carry_over(rng, effect, chains, memory):
    """Lognormal noise, in chains that have run long enough to forget their start."""
    values = lfilter([1], [1, -memory - 0.6 * effect], rng.lognormal(size=(chains, 50)))[:, 40:]
    return {"carry-over": misses(*statistics.carry_over(values, TIMES[:10])[1:], memory)}


def bounded_mean(rng, effect, chains, zeros):
    """Values that crowd against 0, with a mean of a fifth. With `zeros`, two in five are 0."""
    values = (
        rng.beta(1, 2, chains) * (rng.random(chains) < 0.6) if zeros else rng.beta(1, 4, chains)
    )
    found = statistics.estimate(values, (0, 1))
    return {"mean": misses(found.low, found.high, 0.45 if effect else 0.2)}


def contrast(rng, effect, chains, paired):
    """Skewed and tied values. Paired conditions share a starting language's own level."""
    values = (2 * rng.gamma(3, size=(chains, 2))).round() * [1, 1] + [5 * effect, 0]
    groups = (
        [values + 6 * rng.normal(size=(chains, 1))] if paired else [values[:, :1], values[:, 1:]]
    )
    return {"contrast p": rejects(statistics.effect(groups, DIFFERENCE).p)}


def interaction(rng, effect, chains):
    """Two by two, with both main effects, and spreads that differ threefold."""
    cells = zip((0, 1, 2, 3 + 4 * effect), (1, 1, 2, 3), strict=True)
    groups = [rng.normal(mean, sd, (chains, 1)) for mean, sd in cells]
    return {"interaction p": rejects(statistics.effect(groups, np.array([[1.0, -1, -1, 1]])).p)}


def planned_power(rng, effect, size, paired):
    """Wrong if, of 200 experiments of the advised size, clearly fewer than 80% show the effect."""
    chains = statistics.chains_needed(size, 1, paired=paired)
    shown = 0
    for _ in range(200 - 199 * effect):
        values = rng.normal(size=(chains, 2)) / np.sqrt(1 + paired) + [size, 0]
        shown += (
            statistics.effect([values] if paired else [values[:, :1], values[:, 1:]], DIFFERENCE).p
            <= 0.05
        )
    return {"chains needed": bool(shown) if effect else shown < 150}


RISE = "a rise of 0.3 SD a generation"
SIMULATIONS = [
    *(
        Simulation(
            "compare",
            f"{chains} chains, lognormal, carry-over {memory}",
            "0.6 more",
            partial(skewed_carry_over, chains=chains, memory=memory),
            2000,
        )
        for chains in (4, 6, 12)
        for memory in (0, 0.4)
    ),
    *(
        Simulation(
            "compare", f"{chains} chains, {name}", RISE, partial(course, chains=chains, **how)
        )
        for chains in (4, 12)
        for name, how in {
            "random walks": {"memory": 1},
            "carry-over 0.6": {"memory": 0.6},
            "skewed and tied": {"memory": 0, "skewed": True},
        }.items()
    ),
    *(
        Simulation(
            "compare",
            f"{chains} chains, {'often' if zeros else 'crowded at'} 0",
            "0.25 more",
            partial(bounded_mean, chains=chains, zeros=zeros),
            4000,
        )
        for chains in (4, 12)
        for zeros in (False, True)
    ),
    *(
        Simulation(
            "compare",
            f"{chains} {name}, skewed and tied",
            "1.4 SD",
            partial(contrast, chains=chains, paired=name == "pairs"),
            4000,
        )
        for chains in (4, 12)
        for name in ("chains", "pairs")
    ),
    Simulation(
        "compare",
        "2 × 2 of 6 chains, unequal spreads",
        "2 SD",
        partial(interaction, chains=6),
        4000,
    ),
    *(
        Simulation(
            "compare",
            f"an effect of {size} SD{', paired' * paired}",
            "that effect",
            partial(planned_power, size=size, paired=paired),
            400,
            5,
        )
        for size, paired in ((6, False), (1, False), (1, True))
    ),
]
