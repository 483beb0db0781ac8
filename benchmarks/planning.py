"""How long plans take, and how often a plan for a real network holds on seeds it never saw.

DEEPLINEAR_DATA=... python benchmarks/planning.py [SEEDS]
"""

import os
import sys
import time
from pathlib import Path

import deeplinear as dl

DATA = Path(os.environ["DEEPLINEAR_DATA"])
SEEDS = int(sys.argv[1]) if len(sys.argv) > 1 else 200


def timed(data, network, **options):
    start = time.perf_counter()
    plan = dl.plan(data, network, **options)
    return plan, time.perf_counter() - start


def closed_form():
    path = DATA / "mcrae/CONCS_FEATS_concstats_brm.xlsx"
    data = dl.read_table(path, item="Concept", feature="Feature")
    count = len(data.spectrum)
    print(f"First plan in a process, with imports: {timed(data, None, keep=1)[1]:.2f} s")
    for label, network in (("start open", None), ("pi0 = 1e-6", dl.Network(pi0=1e-6))):
        results = [timed(data, network, keep=keep) for keep in [*range(1, 21), 100, 300, 500]]
        print(
            f"mcrae ({count} modes), closed form, {label}, K = 1–20, 100, 300, 500: "
            f"{sum(plan.feasible for plan, _ in results)} of {len(results)} have a plan; "
            f"the slowest answer took {max(seconds for _, seconds in results):.2f} s"
        )


def simulated():
    zoo = dl.read_table(DATA / "zoo/zoo.data", drop=["legs", "type"])
    example = dl.datasets.compositional()
    weighted = dl.Dataset(targets=zoo.targets, weights=[1 + row % 3 for row in range(101)])
    cases = [("example", example, keep) for keep in (2, 3)]
    cases += [("zoo", zoo, keep) for keep in range(1, 6)]
    cases += [("weighted zoo", weighted, keep) for keep in (1, 3)]
    print(f"\nDescent, default settings\n{'data':14}K  generations  init-scale  seconds  seeds met")
    for name, data, keep in cases:
        plan, seconds = timed(data, dl.Network(method="descent"), keep=keep)
        chains = (dl.iterate(data, plan=plan, seed=seed, records=1) for seed in range(SEEDS))
        met = sum(plan.check(chain).met for chain in chains)
        print(
            f"{name:14}{keep}{plan.generations:13}{plan.learner.scales[0]:12.1e}{seconds:9.1f}"
            f"  {met} of {SEEDS}"
        )


if __name__ == "__main__":
    closed_form()
    simulated()
