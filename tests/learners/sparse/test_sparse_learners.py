import numpy as np
import pytest
from scipy.sparse import csr_array

import deeplinear as dl
from deeplinear.learners.sparse import _tokens

COUNTS = np.array([3, 0, 1, 7, 2, 1, 0, 4, 1, 2, 5, 1])
HEADS = np.array(["a", "b"] * 6)
BLOCKS = {"a": [0, 1], "b": [2, 3, 4]}


def make(heads):
    rng = np.random.default_rng(0)
    inputs = rng.random((12, 8)) * (rng.random((12, 8)) < 0.5)
    mask = np.ones((12, 5))
    if heads:
        mask = np.array([np.isin(range(5), BLOCKS[head]) for head in HEADS], dtype=float)
    labels = {"categories": {"head": HEADS}, "output_blocks": BLOCKS} if heads else {}
    targets = csr_array(rng.normal(size=(12, 5)) * mask)
    data = dl.Dataset(csr_array(inputs), targets, sparse=True, **labels)
    return data.with_weights(COUNTS).annotated(tokens=int(COUNTS.sum())), mask


@pytest.mark.parametrize("heads", [False, True])
def test_ridge_solves_the_normal_equations(heads):
    data, mask = make(heads)
    x, y = data.inputs, data.targets
    expected = np.array(
        [
            np.linalg.solve(x.T * n @ x + 0.7 * np.eye(8), x.T @ (n * column))
            for n, column in zip(COUNTS * mask.T, y.T, strict=True)
        ]
    )
    run = dl.learn(data, dl.Ridge(0.7, tolerance=1e-11))
    np.testing.assert_allclose(run.mapping(), expected, atol=1e-9)
    np.testing.assert_allclose(run.as_dataset().targets, x @ expected.T * mask, atol=1e-9)
    np.testing.assert_allclose(dl.learn(data, dl.Ridge(0.7)).mapping(), expected, atol=0.05)


def test_a_subset_is_as_good_as_weights_of_zero():
    data = make(True)[0].origin
    rows = [0, 3, 4, 9]
    one, other = (
        dl.learn(lesson, dl.Ridge(tolerance=1e-11)).mapping()
        for lesson in (data.subset(rows), data.with_weights(np.isin(range(12), rows)))
    )
    np.testing.assert_allclose(one, other, atol=1e-9)


@pytest.mark.parametrize("heads", [False, True])
@pytest.mark.parametrize("depth", [1, 2, 4])
def test_online_learning_is_the_textbook_loop(depth, heads, monkeypatch):
    data, mask = make(heads)
    order = np.repeat(np.arange(12), COUNTS)[::-1].copy()
    monkeypatch.setattr("deeplinear.learners.sparse._tokens", lambda _, n, rng: [order] * n)
    learner = dl.OnlineNetwork(depth, 6 if depth > 1 else None, 0.3)
    run = dl.learn(data, learner, epochs=3, rate=0.02)
    layers = [layer.copy() for layer in run.weights(0)]
    for item in np.tile(order, 3):
        activity = [data.inputs[item]]
        for layer in layers:
            activity.append(layer @ activity[-1])
        error = (data.targets[item] - activity.pop()) * mask[item]
        for layer in layers[::-1]:
            passed = error @ layer
            layer += 0.02 * np.outer(error, activity.pop())
            error = passed
    for found, expected in zip(run.weights(), layers, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-12)
    np.testing.assert_allclose(run.as_dataset().targets, run.outputs() * mask, atol=1e-12)


def test_with_small_steps_it_is_the_plain_network():
    data, _ = make(False)
    online = dl.learn(data, dl.OnlineNetwork(2, 6, 0.3), epochs=2000, rate=1e-4)
    start = online.weights(0)
    plain = dl.learn(data, epochs=2000, rate=1e-4 * COUNTS.sum(), initial_weights=start)
    assert np.abs(plain.outputs() - plain.outputs(0)).max() > 0.5
    np.testing.assert_allclose(online.outputs(), plain.outputs(), atol=2e-3)


def test_an_epoch_is_a_pass_or_a_draw():
    rng = np.random.default_rng(0)
    assert np.bincount(next(_tokens(COUNTS * 1.0, 1, rng))).tolist() == COUNTS.tolist()
    drawn = np.concatenate(list(_tokens(np.array([0.1, 0, 0.9]), 20_000, rng)))
    np.testing.assert_allclose(np.bincount(drawn) / 20_000, [0.1, 0, 0.9], atol=0.01)


@pytest.mark.parametrize("tokens", [27, 1])
def test_records_are_those_of_one_course_of_training(tokens):
    data = make(False)[0].annotated(tokens=tokens)
    run = dl.learn(data, dl.OnlineNetwork(), epochs=9, records=[2, 5])
    items = np.array([4, 1])
    rows, columns = data.sparse_targets[items].tocoo().coords
    for epoch, spoken in zip(run.epochs, run.course(items), strict=True):
        np.testing.assert_allclose(spoken, run.outputs(epoch)[items[rows], columns], atol=1e-12)


@pytest.mark.parametrize(
    ("learner", "settings", "cause"),
    [
        (dl.Ridge(), {"epochs": 3}, "`epochs` has no effect"),
        (dl.OnlineNetwork(), {"batch_size": 4}, "one token at a time"),
        (dl.OnlineNetwork(1), {"rate": 50.0}, "diverged"),
        (dl.OnlineNetwork(3), {"rate": 50.0}, "diverged"),
    ],
)
def test_settings_that_cannot_work_are_named(learner, settings, cause):
    with pytest.raises(dl.DeeplinearError, match=cause):
        dl.learn(make(False)[0], learner, **settings).outputs()


@pytest.mark.parametrize("outputs", [1, 9, 70])
def test_ridge_with_inputs_that_repeat_or_that_one_item_has(outputs):
    rng = np.random.default_rng(outputs)
    shared = rng.random((12, 4)) * (rng.random((12, 4)) < 0.6)
    x = np.hstack([shared, shared[:, :2], 2 * shared[:, :1], np.ones((12, 3)), 2.5 * np.eye(12)])
    y = rng.normal(size=(12, outputs))
    data = dl.Dataset(csr_array(x), csr_array(y), sparse=True)
    lesson = data.with_weights(COUNTS).annotated(tokens=int(COUNTS.sum()))
    run = dl.learn(lesson, dl.Ridge(0.7, tolerance=1e-11))
    expected = np.linalg.solve(x.T * COUNTS @ x + 0.7 * np.eye(x.shape[1]), x.T * COUNTS @ y)
    np.testing.assert_allclose(run.mapping(), expected.T, atol=1e-9)
    np.testing.assert_allclose(run.as_dataset().targets, x @ expected, atol=1e-9)
