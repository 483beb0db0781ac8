"""How far does a plan made for the linear network carry over to tanh and ReLU networks?

    python benchmarks/nonlinear_plan.py

Each plan is carried out by MLPs of the linear network's width, from the same starting weights.
The zoo table is included if DEEPLINEAR_DATA names the folder of published tables.

met        seeds whose last generation meets the plan
shortfall  the largest distance of a kept mode from its asymptote, in tolerances (median)
leftover   the largest strength of any other mode, in tolerances (median)
distance   of the last outputs from the best map with only the kept modes, relative (median)
retimed    the multiple of the planned epochs that does best on three other seeds, and how many
           seeds meet the plan with it
"""

import os
from pathlib import Path

import numpy as np

import deeplinear as dl

SEEDS, TUNING_SEEDS = range(20), range(100, 103)
COARSE, FINE = 1.2 ** np.arange(-3, 7), 1.02 ** np.arange(-5, 6)


def cases():
    family = dl.datasets.compositional()
    living = dl.read_table(Path(__file__).parents[1] / "examples" / "living_things.csv")
    yield "compositional", family, 50, 2
    yield "compositional", family, 50, 3
    yield "living things", living, 32, 2
    yield "living things", living, 256, 2
    yield "living things", living, 32, 4
    if folder := os.environ.get("DEEPLINEAR_DATA"):
        yield "zoo", dl.read_table(Path(folder) / "zoo" / "zoo.data", drop=["legs", "type"]), 30, 3


def outcomes(plan, learner, epochs, seeds):
    """A row for each seed: met, shortfall, leftover and distance."""
    data, rows = plan.data, []
    kept = data.spectrum.output_vectors[:, : plan.keep]
    ideal = data.targets @ kept @ kept.T
    for seed in seeds:
        chain = dl.iterate(data, learner, plan=plan, epochs=epochs, seed=seed, records=1)
        verdict = plan.check(chain)
        gaps = np.array([verdict.shortfall, verdict.leftover]) / plan.tolerance
        distance = np.linalg.norm(chain[-1].outputs() - ideal) / np.linalg.norm(ideal)
        rows.append([verdict.met, *gaps, distance])
    return np.array(rows)


def retimed(plan, learner):
    def miss(factor):
        rows = outcomes(plan, learner, round(factor * plan.epochs), TUNING_SEEDS)
        return np.median(rows[:, 1:3].max(axis=1))

    factor = min(min(COARSE, key=miss) * FINE, key=miss)
    return factor, outcomes(plan, learner, round(factor * plan.epochs), SEEDS)


def summary(rows):
    _, shortfall, leftover, distance = np.median(rows, axis=0)
    met = f"{rows[:, 0].sum():.0f}/{len(rows)}"
    return f"{met:>6}{shortfall:10.2f}{leftover:10.2f}{distance:10.1%}"


def main():
    for name, data, hidden, keep in cases():
        plan = dl.plan(data, dl.Network(hidden=hidden), keep=keep)
        print(f"\n{name}, {hidden} hidden units, init-scale {plan.learner.scales[0]:.2g}. {plan}")
        print(f"{'':<20}{'met':>6}{'shortfall':>10}{'leftover':>10}{'distance':>10}")
        print(f"{'linear':<20}{summary(outcomes(plan, plan.learner, plan.epochs, SEEDS))}")
        for activation in ("tanh", "relu"):
            learner = dl.MLP.like(plan.learner, activation)
            print(f"{activation:<20}{summary(outcomes(plan, learner, plan.epochs, SEEDS))}")
            factor, rows = retimed(plan, learner)
            print(f"{f'  retimed ×{factor:.2f}':<20}{summary(rows)}", flush=True)


if __name__ == "__main__":
    main()
