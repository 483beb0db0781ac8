"""The tuned simulator against the textbook loop."""

import os
import subprocess
import sys
import threading
from types import SimpleNamespace

import numpy as np
import oracles
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp

import deeplinear as dl
from deeplinear.kernels import large_descent, narrow_descent, small_descent
from deeplinear.kernels.batches import epoch_order
from deeplinear.learners.linear import simulation
from deeplinear.learners.linear.reduction import reduce

KINDS = ["one-hot", "weighted one-hot", "misaligned", "duplicates", "white", "tied", "low rank"]


@st.composite
def problems(draw):
    """A dataset, starting weights up to the size of the solution, and a safe rate."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    items, inputs, outputs = rng.integers(1, draw(st.sampled_from([6, 40])), 3)
    kind, rank = draw(st.sampled_from(KINDS)), rng.integers(1, min(items, outputs) + 1)
    y, x, weights = rng.normal(size=(items, outputs)), rng.normal(size=(items, inputs)), None
    if draw(st.booleans()):
        y = y[:, :rank] @ rng.normal(size=(rank, outputs))
    if kind == "tied":
        u, _, vt = np.linalg.svd(y, full_matrices=False)
        y = u * np.where(np.arange(len(vt)) < 2, 2.0, 1.0) @ vt
    if kind == "duplicates":
        x = x[rng.integers(0, max(1, items // 2), items)]
    if kind == "low rank":
        x = x[:, :2] @ rng.normal(size=(min(2, inputs), inputs))
    if kind in ("weighted one-hot", "duplicates"):
        weights = np.r_[1, rng.integers(0, 3, items - 1)]
    data = dl.Dataset(None if "one-hot" in kind or kind == "tied" else x, y, weights=weights)
    data = dl.whiten(data) if kind == "white" else data
    widest = draw(st.sampled_from([4, 60]))
    sizes = [data.input_count, *rng.integers(1, widest, draw(st.integers(0, 3))), outputs]
    scale = draw(st.sampled_from([1e-3, 0.3, 1.0]))
    layers = [rng.normal(size=shape) for shape in zip(sizes[1:], sizes, strict=False)]
    layers = [layer * scale * 2 / np.linalg.norm(layer, 2) for layer in layers]
    curvature = np.linalg.norm(data.input_covariance, 2) * len(layers) * 4.0 ** (len(layers) - 1)
    return data, layers, min(0.3 * dl.stable_rate(data, len(layers)), 0.5 / curvature)


def assert_same_layers(found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        assert_allclose(ours, theirs, rtol=0, atol=1e-10)


@settings(max_examples=400)
@given(problems())
def test_reduced_descent_equals_the_plain_loop(problem):
    data, layers, rate = problem
    run = dl.learn(data, initial_weights=layers, epochs=60, rate=rate, records=3)
    expected = oracles.descend(layers, data.inputs, data.targets, rate, 60, data.weights)
    assert_same_layers(run.weights(), expected)
    mapping = oracles.product(expected, data.input_count)
    errors = data.targets - data.inputs @ mapping.T
    assert run.loss[-1] == pytest.approx(data.weights @ (errors**2).sum(axis=1) / 2, abs=1e-9)
    modes = data.spectrum
    block = modes.output_vectors.T @ mapping @ modes.input_vectors
    for group in modes.groups:
        part = block[group, group]
        wanted = part[0] if len(part) == 1 else np.linalg.svd(part, compute_uv=False)
        assert_allclose(run.final_strengths[group], wanted, atol=1e-10)


@settings(max_examples=120)
@given(problems())
def test_a_chain_equals_plain_loops_fed_each_others_outputs(problem):
    data, layers, rate = problem
    chain = dl.iterate(data, initial_weights=layers, generations=3, epochs=30, rate=rate, records=1)
    targets = data.targets
    for run in chain:
        expected = oracles.descend(layers, data.inputs, targets, rate, 30, data.weights)
        assert_same_layers(run.weights(), expected)
        targets = data.inputs @ oracles.product(expected, data.input_count).T
    assert_allclose(chain[-1].outputs(), targets, atol=1e-9)


@settings(max_examples=100)
@given(problems(), st.sampled_from([1, 2, 5, 100]))
def test_batches_equal_the_plain_loop(problem, size):
    data, layers, rate = problem
    rate = rate / 3
    run = dl.learn(data, initial_weights=layers, epochs=8, rate=rate, records=3, batch_size=size)

    def batches(epoch):
        order = epoch_order(run.shuffle_seed, epoch, data.item_count)
        return [order[start : start + size] for start in range(0, len(order), size)]

    expected = oracles.descend(layers, data.inputs, data.targets, rate, 8, data.weights, batches)
    assert_same_layers(run.weights(), expected)


def test_every_order_of_the_items_is_equally_likely():
    orders = np.array([epoch_order(7, epoch, 3) for epoch in range(6000)])
    kinds, counts = np.unique(orders, axis=0, return_counts=True)
    assert np.all(np.sort(kinds) == [0, 1, 2])
    assert_allclose(counts, [1000] * 6, atol=120)


@given(st.integers(0, 10**6), st.integers(2, 4), st.booleans())
def test_each_kernel_equals_the_plain_loop(seed, depth, diagonal):
    rng = np.random.default_rng(seed)
    inputs, outputs = rng.integers(1, 75, 2)
    sizes = [inputs, *rng.integers(1, rng.choice([6, 45]), depth - 1), outputs]
    layers = [rng.normal(0, 0.1, shape) for shape in zip(sizes[1:], sizes, strict=False)]
    variances = rng.uniform(0.2, 1, inputs)
    cross = rng.random(rng.integers(1, min(inputs, outputs) + 1))
    cross = cross if diagonal else rng.normal(0, 0.2, (outputs, inputs))
    matrix, x = (
        large_descent.written_out(cross, outputs, inputs),
        np.diag(np.sqrt(variances * inputs)),
    )
    expected = oracles.descend(layers, x, x @ (matrix / variances).T, 0.05, 10)
    assert_same_layers(small_descent.descend(layers, matrix, variances, 0.05, 10), expected)
    assert_same_layers(large_descent.descend(layers, cross, variances, 0.05, 10), expected)
    if diagonal and depth == 2:
        assert_same_layers(narrow_descent.descend(layers, cross, variances, 0.05, 10), expected)


@pytest.mark.parametrize("parameters", [(6, 2, 3, 1, 2), (6, 6, 1, 2, 1), (6, 3, 2, 0, 1)])
@pytest.mark.parametrize("depth", [2, 3])
def test_the_familys_large_tied_group_shrinks_exactly(parameters, depth):
    data, network = dl.datasets.compositional(*parameters), dl.Network(depth, 5, 0.05)
    run = dl.learn(data, network, epochs=200, rate=0.05)
    assert len(reduce(data, run.weights(0)).variances) <= 6 + 2 * 5
    expected = oracles.descend(run.weights(0), *oracles.family(*parameters), 0.05, 200)
    assert_same_layers(run.weights(), expected)


def test_epochs_that_were_not_kept_are_rebuilt(monkeypatch):
    monkeypatch.setattr(simulation, "_SNAPSHOT_BUDGET", 0)
    data = dl.datasets.compositional()
    run = dl.learn(data, dl.Network(hidden=9, init_scale=0.01), epochs=200, rate=0.02, records=5)
    for epoch in (150, 37, 38):
        expected = oracles.descend(run.weights(0), data.inputs, data.targets, 0.02, epoch)
        assert_same_layers(run.weights(epoch), expected)
        assert_allclose(run.hidden(epoch), data.inputs @ expected[0].T, atol=1e-10)


def test_covariances_alone_give_the_same_chain():
    rng = np.random.default_rng(1)
    x, y = rng.normal(size=(30, 5)), rng.normal(size=(30, 4))
    known = dl.Dataset.from_covariances(x.T @ x / 30, y.T @ x / 30, target_power=np.sum(y**2) / 30)
    rows, moments = (
        dl.iterate(data, generations=3, channel=dl.channels.Mix(0.3))
        for data in (dl.Dataset(x, y), known)
    )
    assert_allclose(moments[-1].mapping(), rows[-1].mapping(), atol=1e-10)
    assert_allclose(moments.loss, rows.loss, atol=1e-10)


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_the_flow_solves_the_full_equation_and_is_the_limit_of_descent(depth):
    rng = np.random.default_rng(depth)
    data = dl.Dataset(rng.normal(size=(6, 4)), rng.normal(size=(6, 3)))
    network = dl.Network(depth, 3, 0.2)
    flow = dl.learn(data, network, epochs=4, rate=1.0, method="flow")
    start = flow.weights(0)

    def velocity(_, flat):
        parts = np.split(flat, np.cumsum([layer.size for layer in start])[:-1])
        layers = [part.reshape(layer.shape) for part, layer in zip(parts, start, strict=True)]
        changes = oracles.downhill(layers, data.inputs, data.targets, data.weights)
        return np.concatenate(changes, axis=None)

    solved = solve_ivp(velocity, (0, 4), np.concatenate(start, axis=None), rtol=1e-11, atol=1e-13)
    assert_allclose(np.concatenate(flow.weights(), axis=None), solved.y[:, -1], atol=1e-8)
    gaps = [
        np.linalg.norm(dl.learn(data, network, epochs=n, rate=4 / n).mapping() - flow.mapping())
        for n in (400, 4000)
    ]
    assert np.log10(gaps[0] / gaps[1]) == pytest.approx(1, abs=0.05)


@pytest.mark.slow
def test_the_kernels_also_hold_with_the_narrower_vectors_of_other_processors(tmp_path):
    script = (
        "import sys, pytest; from deeplinear.kernels.simd import LANES; assert LANES == 4\n"
        f"sys.exit(pytest.main([{__file__!r}, '-q', '-k', 'each_kernel']))"
    )
    settings = {"NUMBA_CPU_FEATURES": "-avx512f", "NUMBA_CACHE_DIR": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | settings, capture_output=True
    )
    assert b"1 passed" in done.stdout, done.stdout + done.stderr


def test_outputs_that_are_never_on_take_no_room_and_change_nothing():
    data = dl.lexicon.random_language((6, 6, 3)).dataset()
    rng, used = np.random.default_rng(0), np.count_nonzero(data.targets.any(axis=0))
    layers = [rng.normal(0, 0.05, shape) for shape in [(4, 123), (len(data.output_names), 4)]]
    # Thirteen directions belong to the attributes, and all the others have one variance.
    assert len(reduce(data, layers).variances) <= 13 + 4 + used < 13 + len(data.output_names)
    run = dl.learn(data, initial_weights=layers, epochs=60, rate=0.1, records=1)
    expected = oracles.descend(layers, data.inputs, data.targets, 0.1, 60, data.weights)
    assert_same_layers(run.weights(), expected)


@pytest.mark.parametrize("helper", ["at once", "late", "never"])
def test_two_threads_take_exactly_the_steps_of_one(monkeypatch, helper):
    rng = np.random.default_rng(0)
    layers = [rng.normal(0, 0.01, shape) for shape in [(37, 300), (330, 37)]]
    problem = layers, rng.random(290), rng.uniform(0.2, 1, 300), 0.05, 300
    monkeypatch.setattr(narrow_descent, "has_spare_core", lambda: False)
    alone = narrow_descent.descend(*problem)
    assert_same_layers(alone, large_descent.descend(*problem))

    threads = []

    def thread(target, args):
        wait = {"at once": 0, "late": 0.003, "never": 60}[helper]
        threads.append(threading.Timer(wait, target, args))
        return threads[-1]

    monkeypatch.setattr(narrow_descent, "has_spare_core", lambda: True)
    monkeypatch.setattr(narrow_descent, "threading", SimpleNamespace(Thread=thread))
    for _ in range(5):
        assert all(map(np.array_equal, narrow_descent.descend(*problem), alone))
        threads[-1].cancel()
        threads[-1].join(10)
        assert not threads[-1].is_alive()
    assert len(threads) == 5
