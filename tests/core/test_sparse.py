import numpy as np
import pytest
from scipy.sparse import csr_array

import deeplinear as dl
from deeplinear.core import inputs as held_inputs
from deeplinear.core.transforms import blend


@pytest.fixture
def pair():
    rng = np.random.default_rng(0)
    inputs, targets = (rng.random((9, n)) * (rng.random((9, n)) < 0.5) for n in (6, 4))
    weights = np.arange(1, 10)
    return (
        dl.Dataset(csr_array(inputs), csr_array(targets), weights=weights, sparse=True),
        dl.Dataset(inputs, targets, weights=weights),
    )


@pytest.mark.parametrize(
    "change",
    [
        lambda data: data,
        lambda data: data.subset([7, 1, 2]),
        lambda data: data.with_weights([0, 1, 2] * 3),
        lambda data: data.with_targets(data.sparse_targets * 2),
        lambda data: data.with_targets(data.targets + 1).subset([3, 4]),
        lambda data: blend([data.with_targets(-data.sparse_targets), data], [0.25, 0.75]),
    ],
)
def test_sparse_data_have_the_numbers_of_dense_data(pair, change):
    kept, dense = map(change, pair)
    assert kept.sparse and not dense.sparse
    for name in ("inputs", "targets", "weights", "cross_covariance", "target_power"):
        np.testing.assert_allclose(getattr(kept, name), getattr(dense, name), atol=1e-12)


def test_a_network_learns_the_same_from_either(pair):
    kept, dense = (dl.learn(data, dl.Network(hidden=5), epochs=50, rate=0.1) for data in pair)
    np.testing.assert_allclose(kept.outputs(), dense.outputs(), atol=1e-12)


def test_later_generations_write_nothing_out(pair, monkeypatch):
    monkeypatch.setattr(held_inputs, "require_memory", pytest.fail)
    data = pair[0]
    lesson = blend([data.with_targets(data.sparse_targets * 3), data], [0.5, 0.5])
    lesson = lesson.with_weights(np.ones(9)).subset([0, 5])
    assert not lesson.one_hot
    np.testing.assert_allclose(lesson.sparse_targets.toarray(), 2 * pair[1].targets[[0, 5]])


def test_new_weights_keep_items_one_hot():
    data = dl.Dataset(targets=np.eye(3) + 1).with_weights([2, 0, 6])
    assert data.one_hot
    assert data.weights.tolist() == [0.25, 0, 0.75]


def test_stored_zeros_are_kept():
    targets = csr_array(([0.0, 1.0], [0, 1], [0, 2, 2]), shape=(2, 2))
    assert dl.Dataset(np.eye(2), targets, sparse=True).sparse_targets.nnz == 2


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        (np.eye(3), "inputs has 3 rows"),
        (np.full((2, 2), np.nan), "finite"),
        (None, "matrix"),
    ],
)
def test_bad_sparse_data_are_refused(inputs, cause):
    with pytest.raises(dl.InputError, match=cause):
        dl.Dataset(inputs, np.eye(2), sparse=True)
