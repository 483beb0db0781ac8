from pathlib import Path

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import deeplinear as dl
from deeplinear.datasets import compositional
from deeplinear.kernels.batches import epoch_order
from deeplinear.learners import rules as training

RULES = {
    "contrastive-hebbian": (1, 0),
    "predictive-coding": (-1, 0),
    "hebbian": (0, 0.1),
    "anti-hebbian": (0, -0.1),
}
EXACT = [0.9045, 0.3015, 0.5774]


def step(layers, inputs, targets, weights, rate, gamma, kappa):
    """The rule as it is written, on the covariances."""
    first, second = layers
    sigma_x, sigma_yx = inputs.T * weights @ inputs, targets.T * weights @ inputs
    sigma_y, mapping = targets.T * weights @ targets, second @ first
    error, h = sigma_yx - mapping @ sigma_x, first @ sigma_x
    if kappa > 0:
        q = kappa * (h - h @ first.T @ first)
    else:
        q = kappa * h / (1 + (first**2).sum(axis=1, keepdims=True))
    upper = error @ first.T + gamma * (sigma_y - mapping @ sigma_x @ mapping.T) @ second
    return [first + rate * (second.T @ error + q), second + rate * upper]


def random_table(items):
    rng = np.random.default_rng(0)
    weights = rng.uniform(1, 2, items)
    return dl.Dataset(rng.normal(size=(items, 5)), rng.normal(size=(items, 3)), weights=weights)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(("items", "batch"), [(4, None), (30, None), (7, 3)])
def test_a_chain_matches_the_rule_as_written(rule, items, batch):
    data, learner = random_table(items), dl.RuleNetwork(rule, dl.Network(2, 4, 0.2))
    chain = dl.iterate(data, learner, generations=2, epochs=30, rate=0.03, batch_size=batch)
    targets = data.targets
    for run in chain:
        layers = run.weights(0)
        for epoch in range(30):
            order = epoch_order(run.shuffle_seed, epoch, items)
            for rows in np.split(order, range(batch or items, items, batch or items)):
                lesson = data.inputs[rows], targets[rows], data.weights[rows]
                layers = step(layers, *lesson, 0.03, *RULES[rule])
        for found, expected in zip(run.weights(), layers, strict=True):
            np.testing.assert_allclose(found, expected, atol=1e-12)
        targets = data.inputs @ (layers[1] @ layers[0]).T


@pytest.mark.parametrize(
    ("rule", "half", "ends"),
    [
        (None, 279, EXACT),
        ("contrastive-hebbian", 180, EXACT),
        ("predictive-coding", 448, EXACT),
        ("hebbian", 265, EXACT),
        ("anti-hebbian", 296, [0.8935, 0.2899, 0.5543]),
    ],
)
def test_the_published_speeds_and_ends(rule, half, ends):
    data, network = compositional(3, 1, 3, 1, 1), dl.Network(2, 50, 2e-4)
    learner, records = (
        dl.RuleNetwork(rule, network) if rule else network,
        range(half - 30, half + 30),
    )
    runs = [
        dl.learn(data, learner, epochs=8000, rate=0.02, records=records, seed=s) for s in range(5)
    ]
    goal = data.spectrum.asymptotes[0] / 2
    halves = [run.epochs[np.argmax(run.history[0][:, 0] >= goal)] for run in runs]
    # The start moves a median of five by a few epochs.
    assert np.median(halves) == pytest.approx(half, abs=5)
    finals = np.median([run.final_strengths for run in runs], axis=0)
    np.testing.assert_allclose(finals, np.repeat(ends, [1, 2, 5]), atol=3e-4)


def test_without_its_term_a_rule_is_descent_from_the_same_seed():
    data, network = random_table(6), dl.Network(2, 4, 0.1)
    runs = [
        dl.learn(data, learner, epochs=100, rate=0.05, seed=3)
        for learner in (network, dl.RuleNetwork("Predictive coding", network, strength=0))
    ]
    np.testing.assert_allclose(runs[0].strengths, runs[1].strengths, atol=1e-12)
    np.testing.assert_allclose(runs[0].loss, runs[1].loss, atol=1e-12)
    start = runs[0].weights(0)
    given = dl.learn(data, dl.RuleNetwork("hebbian"), epochs=1, initial_weights=start)
    np.testing.assert_array_equal(given.weights(0)[0], start[0])


@pytest.mark.parametrize("rule", RULES)
def test_the_defaults_learn_a_table_with_large_strengths(rule, examples):
    data = dl.read_table(examples / "living_things.csv")
    loss = dl.learn(data, dl.RuleNetwork(rule), records=2).history[1]
    assert loss[-1] < 0.01 * loss[0]


@pytest.mark.parametrize("rule", RULES)
def test_the_loop_for_large_tables_follows_the_rule_as_written(rule, monkeypatch):
    monkeypatch.setattr(training, "_SMALL_STEP", 0)
    data = random_table(30)
    run = dl.learn(data, dl.RuleNetwork(rule, dl.Network(2, 4, 0.2)), epochs=30, rate=0.03)
    layers = run.weights(0)
    for _ in range(30):
        layers = step(layers, data.inputs, data.targets, data.weights, 0.03, *RULES[rule])
    np.testing.assert_allclose(run.mapping(), layers[1] @ layers[0], atol=1e-12)


def reducible_tables():
    """Many items of one weight; and many features, with inputs that no item has."""
    rng = np.random.default_rng(1)
    many_items = dl.Dataset(targets=rng.normal(size=(25, 3)), weights=[1] * 20 + [2, 2, 3, 0, 0])
    return many_items, dl.Dataset(rng.normal(size=(3, 12)), rng.normal(size=(3, 15)))


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("data", reducible_tables(), ids=["items", "features"])
def test_the_reduced_problem_follows_the_rule_as_written(rule, data):
    run = dl.learn(data, dl.RuleNetwork(rule, dl.Network(2, 4, 0.2)), epochs=40, rate=0.02)
    layers = run.weights(0)
    assert sum(w.size for w in run._solver.start) < 0.7 * sum(w.size for w in layers)
    for _ in range(40):
        layers = step(layers, data.inputs, data.targets, data.weights, 0.02, *RULES[rule])
    for found, expected in zip(run.weights(), layers, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-12)


@pytest.mark.parametrize("rule", RULES)
def test_the_flow_matches_an_integration_of_the_rule_as_written(rule):
    data = dl.Dataset(targets=np.random.default_rng(0).integers(1, 8, (5, 3)))
    learner = dl.RuleNetwork(rule, dl.Network(2, 4, 0.01))
    run = dl.learn(data, learner, method="flow", epochs=1000, rate=0.08, records=21)

    def layers(flat):
        return [flat[:20].reshape(4, 5), flat[20:].reshape(3, 4)]

    def velocity(_, flat):
        stepped = step(layers(flat), data.inputs, data.targets, data.weights, 1, *RULES[rule])
        return np.concatenate(stepped, axis=None) - flat

    start, times = np.concatenate(run.weights(0), axis=None), 0.08 * np.array(run.epochs)
    exact = solve_ivp(velocity, (0, times[-1]), start, "LSODA", times, rtol=1e-10, atol=1e-13).y.T
    expected = [second @ first for first, second in map(layers, exact)]
    assert np.abs(expected[-1] - data.targets.T).max() < 0.5
    np.testing.assert_allclose([run.mapping(n) for n in run.epochs], expected, atol=1e-3)


def test_a_slow_default_takes_the_flow_and_any_setting_keeps_the_steps():
    data = dl.read_table(Path(__file__).parents[1] / "cases" / "ratings.csv")
    learner = dl.RuleNetwork("predictive-coding")
    run = dl.learn(data, learner, records=2)
    assert run.method == "flow" and "`method='descent'`" in run.notes[-1]
    assert run.recipe.learner.method == "flow"
    np.testing.assert_allclose(run.final_strengths, data.spectrum.asymptotes, rtol=0.02)
    assert dl.learn(data, learner, epochs=10).method == "descent"
    with pytest.raises(dl.NotApplicableError, match="batches"):
        dl.learn(data, learner, method="flow", batch_size=2)


@pytest.mark.parametrize("method", ["descent", "flow"])
def test_a_saved_chain_answers_at_any_epoch(tmp_path, method):
    learner = dl.RuleNetwork("hebbian")
    chain = dl.iterate(compositional(), learner, generations=2, records=2, method=method)
    loaded = dl.load(chain.save(tmp_path / "chain.nc"))
    assert loaded.settings["rule"] == "hebbian"
    for epoch in (111, None):
        np.testing.assert_allclose(loaded[1].mapping(epoch), chain[1].mapping(epoch), atol=1e-12)


@pytest.mark.parametrize("rate", [0.35, 0.5, 5])
def test_a_rate_that_does_not_settle_is_refused(rate):
    with pytest.raises(dl.DivergenceError, match="Lower `rate`"):
        dl.learn(compositional(), dl.RuleNetwork("contrastive-hebbian"), epochs=500, rate=rate)


def test_bad_input():
    with pytest.raises(dl.InputError, match=r"strength.* at least 0"):
        dl.RuleNetwork("anti-hebbian", strength=-0.1)
    with pytest.raises(dl.InputError, match="depth 2"):
        dl.RuleNetwork("hebbian", dl.Network(1))
    with pytest.raises(dl.NotApplicableError, match="cannot be solved by 'theory'"):
        dl.learn(compositional(), dl.RuleNetwork("hebbian"), method="theory")
    with pytest.raises(dl.NotApplicableError, match="rows"):
        dl.learn(compositional(100), dl.RuleNetwork("hebbian"))
