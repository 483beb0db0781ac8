import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import spearmanr

import deeplinear as dl
from deeplinear.planning import planner
from deeplinear.planning.search import Trials

NETWORK = dl.Network(hidden=32, pi0=1e-6)


def weighted_values(rows, weights):
    return np.linalg.svd(rows * np.sqrt(weights)[:, None], compute_uv=False)


@pytest.fixture(scope="module")
def chains(zipf_things):
    return [
        dl.iterate(zipf_things, NETWORK, epochs=1200, rate=0.05, seed=seed, records=1)
        for seed in range(10)
    ]


def test_learning_times_and_their_estimates(zipf_things):
    runs = [
        dl.learn(zipf_things, NETWORK, epochs=1500, rate=0.05, seed=seed, records=301)
        for seed in range(10)
    ]
    by_rank = [
        [weighted_values(run.outputs(n), zipf_things.weights) for n in run.epochs] for run in runs
    ]
    sizes = weighted_values(zipf_things.targets, zipf_things.weights)
    times = np.median(runs[0].times[(np.array(by_rank) / sizes >= 0.5).argmax(axis=1)], axis=0)[:5]
    # A median of ten seeds has a standard error of about 1%.
    assert_allclose(times, [7.4, 27.2, 38.2, 44.8, 59.7], rtol=0.03)
    table = dl.modes(zipf_things, pi0=1e-6)
    assert_allclose(table["half_time"][:5], [7.4, 30.5, 37.4, 44.0, 59.9], atol=0.05)
    assert table["estimated"].all()
    assert not dl.modes(dl.datasets.toy())["estimated"].any()


@pytest.mark.slow
def test_the_default_layer_is_narrow_and_gives_the_answer_of_a_wide_one(leuven_frequencies):
    table = leuven_frequencies
    data = dl.Dataset(targets=table.targets, weights=1 / np.arange(1, 130))
    chain = dl.iterate(data, records=1)
    wide = dl.iterate(data, dl.Network(hidden=258), records=1)
    assert chain.settings["hidden"] == [32]
    assert chain.schedule == wide.schedule
    assert_allclose(dl.dimensions(chain)["last"], dl.dimensions(wide)["last"], atol=0.005)
    assert_allclose(dl.item_fates(chain)["error"], dl.item_fates(wide)["error"], rtol=0.05, atol=1)
    # A learner that has the time for more gets the room for it.
    run = dl.learn(data, epochs=5000, records=1)
    assert run.settings["hidden"][0] >= dl.dimensions(run).attrs["surviving"] + 40 > 50


@pytest.mark.parametrize("learner", [dl.Network(hidden=6), dl.MLP(hidden=6, pi0=1e-3)])
def test_sizes_and_shares_are_those_of_a_least_squares_fit(learner):
    rng = np.random.default_rng(0)
    inputs, targets, weights = rng.normal(size=(12, 4)), rng.normal(size=(12, 7)), rng.random(12)
    data, weights = dl.Dataset(inputs, targets, weights=weights), weights / weights.sum()
    roots = np.sqrt(weights)[:, None]
    fitted = inputs @ np.linalg.lstsq(inputs * roots, targets * roots)[0]
    sizes = weighted_values(fitted, weights)[:4]
    chain = dl.iterate(
        data, learner, generations=2, epochs=150, rate=0.05, channel=dl.channels.Sample(9)
    )
    assert_allclose(dl.dimensions(chain)["size"], sizes)
    items, _, features = np.linalg.svd(fitted * roots, full_matrices=False)
    expected = [
        np.diag(items.T @ (run.predict(inputs) * roots) @ features.T)[:4] / sizes for run in chain
    ]
    assert_allclose(dl.dimension_shares(chain), expected, atol=1e-10)
    errors = [
        [np.sum((run.predict(x) - y) ** 2) for x, y in zip(inputs, targets, strict=True)]
        for run in chain
    ]
    assert_allclose(dl.item_errors(chain), errors)
    found = dl.item_fates(chain).attrs
    assert found["correlation"] == pytest.approx(spearmanr(weights, errors[-1]).statistic)


def test_on_aligned_data_the_dimensions_are_the_modes(living):
    chain, modes = dl.iterate(living), living.spectrum
    table = dl.dimensions(chain)
    assert_allclose(table["size"], modes.asymptotes * np.sqrt(modes.input_variances))
    assert_allclose(table["last"][:4], chain.final_strengths[-1, :4] / modes.asymptotes[:4])
    assert table["items"][:4].tolist() == dl.modes(living)["items"][:4].tolist()
    assert table["lost_in"][4] == dl.survival(chain)["half_life"][4] - 1


class Outcome:
    """A chain's answer, with its two tables."""

    def __init__(self, chain):
        self.text = " ".join(dl.summarise(chain).answer)
        self.dimensions, self.items = dl.dimensions(chain), dl.item_fates(chain)


class Says:
    """A learner whose outputs are given."""

    def __init__(self, outputs):
        self.outputs = np.array(outputs, dtype=float)

    def fit(self, data, schedule, rng):
        return self

    def predict(self, inputs, epoch=None):
        return inputs @ self.outputs


def test_a_faded_item_is_not_said_to_be_like_the_smallest_one():
    data = dl.Dataset(targets=[[5, 5, 0], [0, 0, 1]], item_names=["whale", "gnat"])
    outcome = Outcome(dl.iterate(data, Says([[0.5, 0.5, 0], [0, 0, 1]]), generations=1))
    assert outcome.items["most_like"].count() == 0
    assert_allclose(outcome.items["volume"], [0.1, 1])
    assert outcome.text.endswith("Even the first learner had 1 item at under half strength.")


def test_an_item_that_takes_on_its_category():
    data = dl.Dataset(
        targets=[[1, 1, 0], [1, 1, 0], [1, 0, 1], [0, 0, 1]],
        item_names=["robin", "wren", "penguin", "trout"],
        output_names=["wings", "flies", "swims"],
        categories={"kind": ["bird", "bird", "bird", "fish"]},
    )
    says = Says([[1, 1, 0], [1, 1, 0], [1, 0.9, 0.2], [0, 0, 1]])
    outcome = Outcome(dl.iterate(data, says, generations=1))
    penguin = outcome.items.iloc[2]
    assert penguin["error"] == pytest.approx(0.81 + 0.64)
    assert penguin[["most_like", "never_learned", "gained"]].tolist() == ["robin", ["swims"], []]
    assert outcome.items["took_on_category"].tolist() == [False, False, True, False]
    assert outcome.items["most_like"].count() == 1
    assert outcome.text.endswith("1 item has taken on a category's features: penguin (bird).")


ZOO = dl.Dataset(
    targets=[[1, 1, 0, 1, 0], [1, 1, 0, 0, 0], [1, 0, 1, 0, 1], [1, 0, 1, 0, 0]],
    item_names=["robin", "wren", "salmon", "trout"],
    output_names=["lives", "flies", "swims", "sings", "leaps"],
    categories={"kind": ["bird", "bird", "fish", "fish"]},
)


@pytest.mark.parametrize(
    ("robin", "took_on"),
    [
        ([1, 1, 0, 0.1, 0], True),
        # The average of the others, and a fish that flies a little.
        ([1, 0.5, 0.5, 0, 0.2], False),
        ([1, 0.3, 1, 0, 0.5], False),
        # Noise that happens to leave it a little nearer to the wren than to itself.
        ([1, 1, -3, -0.5, -3], False),
    ],
)
def test_only_a_move_towards_its_own_category_is_taking_it_on(robin, took_on):
    chain = dl.iterate(ZOO, Says([robin, *ZOO.targets[1:]]), generations=1)
    assert dl.item_fates(chain)["took_on_category"].tolist() == [took_on, False, False, False]


def test_what_was_never_learned_is_told_from_what_was_lost_or_brought_in():
    class InTurn(Says):
        def fit(self, data, schedule, rng):
            return Says([robins.pop(0), *ZOO.targets[1:]])

    robins = [[1, 1, 0.8, 0, 0], [1.3, 0, 0.9, -2, 1]]
    chain = dl.iterate(ZOO, InTurn([]), generations=2)
    found = dl.item_fates(chain).loc[0, ["never_learned", "lost", "gained"]].tolist()
    assert found == [["sings"], ["flies"], ["leaps"]]
    beliefs = dl.semantics.inherited_illusions(chain)
    assert (beliefs["feature"].tolist(), beliefs.attrs["from_the_start"]) == (["leaps"], 1)


def test_items_that_were_never_taught_have_not_drifted_and_name_no_dimension(zipf_things, tmp_path):
    names = zipf_things.item_names
    weights = [*zipf_things.weights[:-1], 0]
    data = dl.Dataset(targets=zipf_things.targets, weights=weights, item_names=names)
    chain = dl.iterate(data, channel=dl.systematicity.HoldOut([names[0]]), records=1)
    outcome = Outcome(dl.load(chain.save(tmp_path / "run.nc")))
    assert f"2 items have never been taught: {names[0]} and {names[-1]}." in outcome.text
    assert outcome.dimensions["opposite_items"][0] == []
    taught = outcome.items[1:-1]
    expected = spearmanr(taught["weight"], taught["error"]).statistic
    assert outcome.items.attrs["correlation"] == pytest.approx(expected)


def test_what_no_linear_map_can_fit_is_not_drift():
    rng = np.random.default_rng(0)
    inputs, targets = rng.normal(size=(20, 2)), rng.normal(size=(20, 3))
    best = np.linalg.lstsq(inputs, targets)[0]
    outcome = Outcome(dl.iterate(dl.Dataset(inputs, targets), Says(best), generations=2))
    assert_allclose(outcome.items["unavoidable"], np.sum((inputs @ best - targets) ** 2, axis=1))
    assert "No linear network could avoid 100% of the error" in outcome.text


def test_a_small_dimension_that_is_learned_first_is_reported():
    # The first input is large, so its mode is fast, although it explains less of the targets.
    data = dl.Dataset([[10, 0], [0, 1]], [[0.3, 0], [0, 1]], weights=[1, 1])
    chain = dl.iterate(data, dl.Network(pi0=1e-8), generations=1, epochs=1600, rate=0.005)
    outcome = Outcome(chain)
    assert_allclose(outcome.dimensions["last"], [0, 1], atol=0.01)
    assert "It keeps dimension 2." in outcome.text


@pytest.mark.parametrize("keep", [2, 3])
def test_a_plan_in_dimensions_holds_for_19_of_20_seeds(zipf_things, keep):
    plan = dl.plan(zipf_things, keep=keep)
    assert plan.unit == "dimension"
    met = 0
    for seed in range(20):
        chain = dl.iterate(zipf_things, plan=plan, seed=seed, records=1)
        own = weighted_values(chain[-1].outputs(), zipf_things.weights)
        shares = own / weighted_values(zipf_things.targets, zipf_things.weights)
        holds = shares[:keep].min() >= 0.5 and shares[keep:].max() < 0.01
        met += holds and plan.check(chain).met
    assert met >= 19


def test_a_slow_plan_needs_far_fewer_trials(zipf_things, monkeypatch):
    trials, run = [], Trials._run
    monkeypatch.setattr(Trials, "_run", lambda *given: trials.append(1) or run(*given))
    monkeypatch.setattr(planner, "operations_of_a_learner", lambda request: 1e10)
    plan = dl.plan(zipf_things, keep=2)
    assert len(trials) < 150
    assert any("no larger share was tried" in note for note in plan.notes)
    chains = (dl.iterate(zipf_things, plan=plan, seed=seed, records=1) for seed in range(20))
    assert sum(plan.check(chain).met for chain in chains) >= 19


def test_the_flags_of_a_plan_in_dimensions_give_an_answer_in_dimensions(cli, examples):
    words = [examples / "living_things.csv", "--weight", "per_million"]
    words += ["--join", examples / "living_things_frequencies.csv"]
    flags = cli("plan", *words, "--keep", 1).out.split("the same data and:")[1].split()
    out = cli("iterate", *words, *flags).out
    assert "It keeps dimension 1." in out
    assert "weakened" not in out


def test_no_plan_in_dimensions_says_why_and_what_would_make_one(zipf_things):
    plan = dl.plan(zipf_things, dl.Network(pi0=1e-6), keep=3, generations=1)
    said = "Dimension 3 is half learned at a training time of about 37.4, and the next at 44"
    assert said in plan.reason
    assert any(remedy.changes.get("generations", 0) > 1 for remedy in plan.remedies)


def test_a_sweep_counts_and_draws_dimensions(zipf_things, chains):
    grid = {"dataset": zipf_things, "bottleneck": {"epochs": [300, 1200], "rate": 0.05}}
    table = dl.sweep(grid | {"network": {"hidden": 32, "pi0": 1e-6}}, workers=1)
    assert table["surviving_dimensions"].tolist() == [
        1,
        dl.dimensions(chains[0]).attrs["surviving"],
    ]
    assert table["share_3"][1] == pytest.approx(dl.dimensions(chains[0])["last"][2])
    assert "dimensions" in np.ravel(dl.plot.sweep_figure(table))[0].get_ylabel()


@pytest.mark.parametrize("measure", [dl.stages, dl.dimension_stages])
def test_stages_of_a_chain_say_how_to_get_a_run(measure):
    with pytest.raises(dl.InputError, match=r"chain\[0\]"):
        measure(dl.iterate(dl.datasets.toy(), generations=2))


def test_a_dimension_that_few_items_hold_is_not_called_shared():
    targets = np.kron(np.diag([3.0, 1, 1.5, 2]), np.ones((4, 3))) + 0.01
    data = dl.Dataset(targets=targets)
    assert dl.dimensions(dl.learn(data))["name"][0].endswith("against the rest")
    assert dl.dimensions(dl.learn(dl.Dataset(targets=targets + 1)))["name"][0].endswith("share")


def test_the_weighted_example_keeps_four_dimensions(chains):
    tables = [dl.dimensions(chain) for chain in chains]
    assert_allclose(tables[0]["size"][:5], [2.4068, 0.9547, 0.7799, 0.7138, 0.5631], atol=5e-5)
    assert {table.attrs["surviving"] for table in tables} == {4}
    correlations = [dl.item_fates(chain).attrs["correlation"] for chain in chains]
    assert np.median(correlations) == pytest.approx(-0.94, abs=0.005)


@pytest.mark.slow
def test_leuvens_rare_animals_drift_most(leuven_frequencies):
    chain = dl.iterate(leuven_frequencies, NETWORK, epochs=7348, rate=0.0025, records=1)
    assert dl.item_fates(chain).attrs["correlation"] == pytest.approx(-0.80, abs=0.005)


def test_the_json_keeps_the_keys_of_dimensions_and_items(cli, examples):
    weights = "--join", examples / "living_things_frequencies.csv", "--weight", "per_million"
    keys = cli("iterate", examples / "living_things.csv", *weights, "--json").json()
    assert {"dimension", "size", "first", "last", "fate"} <= set(keys["dimensions"][0])
    assert {"item", "weight", "error"} <= set(keys["item_fates"][0])
    assert len(keys["survival"]) == 16
