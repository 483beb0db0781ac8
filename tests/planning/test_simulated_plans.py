"""Plans for real networks, tested on seeds that the planner never uses."""

import numpy as np
import oracles
import pandas as pd
import pytest

import deeplinear as dl
from deeplinear.planning import planner
from deeplinear.planning.goal import Goal

pytestmark = pytest.mark.slow

EXAMPLE = dl.datasets.compositional()
ZOO_NETWORK = dl.Network(hidden=30, init_scale=2e-4)


@pytest.fixture(scope="module")
def zoo(published):
    table = pd.read_csv(published / "zoo" / "zoo.data", index_col=0)
    return dl.Dataset(targets=table.drop(columns=["legs", "type"]))


@pytest.fixture(scope="module")
def living_things(examples):
    return pd.read_csv(examples / "living_things.csv", index_col=0)


def seeds_that_hold(plan, seeds=20, **options):
    """Counted from the chains' strengths, without the plan's own check."""
    ends, keep, held = plan.data.spectrum.asymptotes, plan.keep, 0
    for seed in range(seeds):
        chain = dl.iterate(plan.data, plan=plan, seed=seed, records=1, **options)
        assert chain.method == plan.learner.method != "theory"
        last = chain.final_strengths[-1]
        kept = np.abs(last - ends)[:keep].max() <= plan.tolerance
        held += bool(kept and np.abs(last[keep:]).max() < plan.tolerance)
    return held


@pytest.mark.parametrize("keep", [2, 3])
@pytest.mark.parametrize(
    "network", [dl.Network(method="descent"), dl.Network(hidden=50, init_scale=2e-4)]
)
def test_plans_on_the_example_hold_for_19_of_20_seeds(network, keep):
    assert seeds_that_hold(dl.plan(EXAMPLE, network, keep=keep)) >= 19


@pytest.mark.parametrize("keep", [1, 2, 3, 4, 5])
@pytest.mark.parametrize("tolerance", [None, 0.005])
def test_plans_on_zoo_hold_for_19_of_20_seeds(zoo, keep, tolerance):
    plan = dl.plan(zoo, dl.Network(hidden=30), keep=keep, tolerance=tolerance)
    assert seeds_that_hold(plan) >= 19


def test_a_fixed_scale_is_kept_and_generations_are_added(zoo):
    exact = dl.plan(zoo, ZOO_NETWORK, keep=3, tolerance=0.005, method="theory")
    real = dl.plan(zoo, ZOO_NETWORK, keep=3, tolerance=0.005)
    assert (exact.generations, real.generations) == (2, 3)
    assert real.learner.scales == (2e-4, 2e-4)
    assert seeds_that_hold(real) == 20
    # The closed form's own plan, with steps small enough not to matter, misses for some seeds.
    misses = [
        not exact.check(dl.iterate(zoo, plan=exact, method="descent", rate=0.1, seed=s, records=1))
        for s in range(20)
    ]
    assert 2 <= sum(misses) < 20


def test_a_fixed_scale_that_cannot_work_is_told_one_that_does(zoo):
    plan = dl.plan(zoo, ZOO_NETWORK, keep=4, tolerance=0.005)
    assert not plan.feasible
    lower = dl.Network(hidden=30, init_scale=plan.remedies[0].changes["init_scale"])
    assert seeds_that_hold(dl.plan(zoo, lower, keep=4, tolerance=0.005)) >= 19


def test_four_modes_of_zoo_need_thousands_of_generations_or_tiny_weights(zoo):
    options = {"keep": 4, "tolerance": 0.005, "method": "theory"}
    long = dl.plan(zoo, ZOO_NETWORK, max_generations=20_000, **options)
    assert 8_000 < long.generations < 12_500
    assert dl.plan(zoo, dl.Network(hidden=30, init_scale=2e-13), **options).generations == 2


def test_a_plan_holds_for_a_chain_trained_by_plain_backpropagation():
    plan = dl.plan(EXAMPLE, dl.Network(hidden=50, init_scale=2e-4), keep=2)
    (inputs, targets), rng = oracles.family(3, 2, 3, 1, 2), np.random.default_rng(5)
    for _ in range(plan.generations):
        start = [rng.normal(0, 2e-4, shape) for shape in [(50, 27), (10, 50)]]
        first, second = oracles.descend(start, inputs, targets, plan.rate, plan.epochs)
        targets = inputs @ (second @ first).T
    values = np.linalg.svd(second @ first, compute_uv=False)
    assert values[:3] == pytest.approx([0.6**0.5, 0.6**0.5, 0], abs=plan.tolerance)


@pytest.mark.parametrize(
    ("network", "options"),
    [
        (dl.Network(depth=3, method="descent"), {}),
        (dl.Network(hidden=50, method="forecast"), {}),
        (dl.Network(hidden=50), {"same_start": True}),
    ],
)
def test_other_networks_and_chains(network, options):
    plan = dl.plan(EXAMPLE, network, keep=3, **options)
    assert seeds_that_hold(plan, **options) >= 19


def test_a_layer_that_is_too_narrow_is_named():
    plan = dl.plan(EXAMPLE, dl.Network(hidden=2), keep=3)
    assert "cannot hold 3 modes" in plan.reason
    assert plan.remedies[0].changes["hidden"] >= 3


@pytest.mark.parametrize("zipf", [False, True])
def test_weighted_items_end_at_the_best_map_of_that_rank(living_things, zipf):
    count = len(living_things)
    weights = 1 / np.arange(1, count + 1) if zipf else 1 + np.arange(count) % 2
    data = dl.Dataset(targets=living_things, weights=weights)
    # With a tolerance the plan is in strengths; this is the default one.
    plan = dl.plan(data, keep=1, tolerance=Goal.of(data, 1).tolerance)
    assert plan.learner.method == "descent"
    assert plan.windows().empty
    assert ("best map of rank 1" in " ".join(plan.notes)) == zipf
    direction = np.linalg.svd(data.targets * np.sqrt(weights)[:, None])[2][0]
    best = np.outer(data.targets @ direction, direction)
    chains = [dl.iterate(data, plan=plan, seed=seed, records=1) for seed in range(20)]
    assert sum(plan.check(chain).met for chain in chains) >= 19
    outputs = chains[0][-1].outputs()
    assert np.linalg.svd(outputs, compute_uv=False)[1] < plan.tolerance
    assert np.linalg.norm(outputs - best) < 0.1 * np.linalg.norm(best)


def test_no_closed_form_is_used_on_misaligned_data(living_things):
    data = dl.Dataset(targets=living_things, weights=1 + np.arange(len(living_things)))
    with pytest.raises(dl.NotApplicableError, match="misaligned"):
        dl.plan(data, keep=1, method="theory")
    with pytest.raises(dl.NotApplicableError, match="misaligned"):
        dl.planning.least_mix(data, dl.Network(method="theory"))


@pytest.mark.parametrize("learner", [None, dl.Network(init_scale=1e-4)])
def test_trials_on_a_large_weighted_table_get_a_narrow_layer(learner, monkeypatch):
    rng = np.random.default_rng(0)
    targets = np.linalg.qr(rng.normal(size=(70, 70)))[0] * np.r_[20, np.linspace(1, 0.5, 69)]
    data = dl.Dataset(targets=targets, weights=1 + np.arange(70) % 2)
    monkeypatch.setattr(planner, "_answer", lambda *posed: posed)
    request, notes = dl.plan(data, learner, keep=1)
    assert request.network.widths == (32,)
    assert any("32 hidden units" in note for note in notes)
