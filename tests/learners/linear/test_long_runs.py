"""The stiff solver, and the defaults that shorten a slow simulation, against the textbook loop."""

import numpy as np
import oracles
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp

import deeplinear as dl
from deeplinear import arrays
from deeplinear.chains import settling as shortcuts
from deeplinear.core import dimensions
from deeplinear.kernels import large_descent
from deeplinear.learners import defaults
from deeplinear.learners.linear import cost, simulation
from deeplinear.learners.linear.steppers import StiffSolver


@pytest.fixture
def evaluations(monkeypatch):
    """Small problems count as slow, and each evaluation of the gradient adds to this list."""
    monkeypatch.setattr(cost, "QUICK", 0.0)
    calls, downhill = [], large_descent.downhill
    monkeypatch.setattr(large_descent, "downhill", lambda *on: calls.append(1) or downhill(*on))
    return calls


@pytest.fixture(scope="module")
def steep_things(zipf_things):
    return dl.Dataset(targets=zipf_things.targets, weights=np.arange(1, 17) ** -2.0)


def logistic(speeds):
    return lambda y, out=None: np.multiply(speeds * y, 1 - y**2, out=out)


def test_a_faint_mode_rises_on_time_beside_a_stiff_one():
    speeds, start = np.array([1e3, 1.0, 0.02]), np.full(3, 1e-5)
    solver = StiffSolver(logistic(speeds), start)
    for time in (0.01, 12.0, 300.0, 580.0, 1000.0):
        exact = (1 + (start**-2 - 1) * np.exp(-2 * speeds * time)) ** -0.5
        assert_allclose(solver.at(time), exact, rtol=1e-3)


@pytest.mark.parametrize("start", [0.0, 1.0])
def test_a_state_at_rest_stays_there(start):
    assert_allclose(StiffSolver(logistic(1.0), np.full(2, start)).at(100.0), start)


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_a_stiff_flow_solves_the_full_equation_in_few_evaluations(steep_things, evaluations, depth):
    data, network = steep_things, dl.Network(depth, hidden=4, init_scale=0.01)
    rate = dl.stable_rate(data, depth)
    run = dl.learn(data, network, epochs=10_000, rate=rate, method="flow", records=5)
    # An explicit solver needs about four for each of these epochs.
    assert len(evaluations) < 16_000
    start = run.weights(0)
    cuts = np.cumsum([layer.size for layer in start])[:-1]

    def layers(flat):
        return [part.reshape(w.shape) for part, w in zip(np.split(flat, cuts), start, strict=True)]

    def velocity(_, flat):
        changes = oracles.downhill(layers(flat), data.inputs, data.targets, data.weights)
        return np.concatenate(changes, axis=None)

    # The second was not recorded, so the solver starts again on the way to it.
    epochs = np.array([2500, 3333, 10_000])
    flat, times = np.concatenate(start, axis=None), rate * epochs
    solved = solve_ivp(velocity, (0, times[-1]), flat, "LSODA", times, rtol=1e-10, atol=1e-13)
    for epoch, state in zip(epochs, solved.y.T, strict=True):
        assert_allclose(run.mapping(epoch), oracles.product(layers(state), 16), atol=5e-5)


def plain_loop(run):
    data, schedule = run.data, run.schedule
    return oracles.descend(
        run.weights(0), data.inputs, data.targets, schedule.rate, schedule.epochs, data.weights
    )


def test_a_slow_default_follows_the_flow_to_the_plain_loops_answer(
    steep_things, evaluations, monkeypatch
):
    monkeypatch.setattr(shortcuts, "QUICK", 0.0)
    monkeypatch.setattr(cost, "AROUND_A_STEP", 3.5e7)
    run = dl.learn(steep_things)
    assert run.method == "flow"
    assert run.notes[-1].startswith("Method: flow")
    assert any("steps of descent would follow" in note for note in run.notes)
    assert_allclose(run.mapping(), oracles.product(plain_loop(run), 16), atol=2e-3)
    assert_allclose(run.recipe.run(run.data).mapping(), run.mapping(), atol=1e-12)
    for asked in ({"method": "descent"}, {"epochs": 99}, {"rate": run.schedule.rate / 2}):
        assert dl.learn(steep_things, records=1, **asked).method == "descent"


def test_a_slow_chain_takes_longer_steps_to_the_same_shares(leuven_frequencies):
    chain = dl.iterate(leuven_frequencies, dl.Network(pi0=1e-6), time=4592 * 0.004, records=1)
    assert (chain.method, round(chain.schedule.rate, 3)) == ("descent", 0.004)
    # As at the usual rate of 0.0025.
    assert_allclose(dl.dimensions(chain)["last"][:4], [0.992, 0.956, 0.08, 0.68], atol=0.01)


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_dimensions_are_measured_in_the_one_training(zipf_things, monkeypatch, depth):
    monkeypatch.setattr(simulation, "_SNAPSHOT_BUDGET", 0)
    network = dl.Network(depth, hidden=8, init_scale=0.05)
    run = dl.learn(zipf_things, network, epochs=300, rate=0.05, records=4)
    roots = np.sqrt(zipf_things.weights)[:, None]
    items, _, features = np.linalg.svd(zipf_things.targets * roots, full_matrices=False)
    sizes = [np.diag(items.T @ (run.outputs(n) * roots) @ features.T) for n in run.epochs]
    monkeypatch.delattr(simulation.SteppedRun, "_advanced")
    stages = dl.dimension_stages(run)
    found = dl.dimension_shares(run) * stages["size"].to_numpy()
    assert_allclose(found, np.array(sizes)[:, : len(stages)], atol=1e-12)


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_the_defaults_of_a_large_table_are_those_of_whole_decompositions(depth, monkeypatch):
    def found():
        targets = np.random.default_rng(0).random((60, 25)) < 0.3
        data = dl.Dataset(targets=targets, weights=1 / np.arange(1, 61))
        rates = dl.stable_rate(data, depth), defaults.stable_until(data, depth, 50.0)
        return [*rates, *dl.modes(data)["half_time"]]

    whole = found()
    for module in (arrays, dimensions, defaults):
        monkeypatch.setattr(module, "LARGE_MATRIX", 0)
    assert found() == pytest.approx(whole, rel=1e-9)


def test_a_large_lexicon_gets_half_the_width_unless_a_lesson_outgrows_it():
    lexicon = dl.lexicon.random_language((8, 6, 5, 4), syllables=20)
    narrow = dl.language.iterate_words(lexicon, generations=2, records=1)
    full = 2 * narrow.data.spectrum.rank
    assert narrow.settings["hidden"] == [full // 2]
    assert_allclose(dl.rerun(narrow).final_strengths, narrow.final_strengths, atol=1e-12)

    # Noise this loud gives the second learner every dimension to learn.
    loud = dl.channels.Noise(3.0)
    schedule = {"epochs": 3 * narrow.schedule.epochs, "rate": narrow.schedule.rate / 5}
    for generations, width in ((1, full // 2), (2, full)):
        chain = dl.iterate(
            narrow.data, channel=loud, generations=generations, records=1, **schedule
        )
        assert chain.settings["hidden"] == [width]


def test_a_check_needs_no_units_beyond_the_rank_where_few_modes_are_learned():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(40, 3)) @ rng.normal(size=(3, 60)) + 0.1 * rng.normal(size=(40, 60))
    chain = dl.iterate(dl.Dataset(targets=table), generations=2, records=10)
    checked, wide = dl.check(chain), dl.rerun(chain, "descent")
    assert (checked.simulation.settings["hidden"], wide.settings["hidden"]) == ([40], [80])
    assert checked.gaps.set_index("method").at["forecast", "relative_gap"] < 0.01
    assert_allclose(checked.simulation[-1].shares()[:2], wide[-1].shares()[:2], atol=0.01)
