import pickle

import numpy as np
import pytest
from scipy.sparse import csr_array, eye_array, hstack

from deeplinear.core.inputs import Inputs
from deeplinear.errors import TooLargeError
from deeplinear.lexicon.lexicons import all_meanings


def shares_of(kind, count, rng):
    shares = {
        "equal": np.ones(count),
        "some": rng.random(count) < 0.3,
        "counts": count // np.arange(1, count + 1),
        "uneven": rng.random(count),
    }[kind]
    return shares / shares.sum()


def assert_is_frame_of(inputs, rows):
    frame, rank = inputs.eigenbasis, len(inputs.eigenbasis.variances)
    weighted = rows * np.sqrt(inputs.weights)[:, None]
    vectors = frame.leave(np.eye(rank)).T
    assert rank == np.linalg.matrix_rank(weighted)
    assert (np.diff(frame.variances) <= 0).all()
    covariance = vectors * frame.variances @ vectors.T
    np.testing.assert_allclose(covariance, weighted.T @ weighted, atol=1e-14)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(rank), atol=1e-13)
    for some in (rows, rows[:1], rows[0]):
        np.testing.assert_allclose(frame.enter(some), some @ vectors, atol=1e-13)


@pytest.mark.parametrize("weights", ["equal", "some", "counts", "uneven"])
@pytest.mark.parametrize("own", [1.0, 1e-5, 0.0])
def test_sparse_inputs_have_the_frame_of_their_plain_covariance(weights, own):
    blocks = [block for _, block in all_meanings((6, 5, 4)).inputs().values()]
    rows = np.hstack([*blocks, own * np.eye(120)])
    shares = shares_of(weights, 120, np.random.default_rng(0))
    assert_is_frame_of(Inputs(csr_array(rows), shares), rows)


@pytest.mark.parametrize("shape", [(1, 4), (30, 1), (40, 6), (20, 60), (30, 300)])
@pytest.mark.parametrize("filled", [0.02, 0.3])
def test_any_sparse_inputs_have_that_frame(shape, filled):
    """Items have several inputs of their own, of either sign, or none, or no input at all."""
    rng = np.random.default_rng(1)
    rows = rng.choice([-1.0, 0.5], shape) * (rng.random(shape) < filled)
    rows[0, 0] = 1
    assert_is_frame_of(Inputs(csr_array(rows), shares_of("equal", shape[0], rng)), rows)


def test_inputs_that_no_items_share_have_that_frame():
    rows = np.hstack([np.eye(9), -2 * np.eye(9)])
    assert_is_frame_of(Inputs(csr_array(rows), shares_of("counts", 9, np.random)), rows)


def test_large_arrays_of_mostly_zeros_equal_the_plain_products():
    blocks = [block for _, block in all_meanings((10, 9, 6)).inputs().values()]
    rows, rng = np.hstack([*blocks, np.eye(540)]), np.random.default_rng(0)
    shares = shares_of("some", 540, rng)
    inputs, values = Inputs(rows, shares), rng.normal(size=(565, 3))
    assert_is_frame_of(pickle.loads(pickle.dumps(inputs)), rows)
    np.testing.assert_allclose(inputs.times(values), rows @ values, atol=1e-14)
    expected = values[:540].T * shares @ rows
    np.testing.assert_allclose(inputs.summed(values[:540]), expected, atol=1e-14)


def test_what_must_be_quadratic_is_refused_from_its_sizes():
    count, rng = 100_000, np.random.default_rng(0)
    rows = hstack([csr_array(np.ones((count, 1))), eye_array(count)], "csr")
    inputs = Inputs(rows, shares_of("equal", count, rng))
    np.testing.assert_allclose(inputs.eigenbasis.variances[[0, -1]], [1 + 1 / count, 1 / count])
    with pytest.raises(TooLargeError, match=r"Writing out .* `holistic=0`"):
        _ = inputs.rows
    with pytest.raises(TooLargeError, match=r"100,000 different weights .* `holistic=0`"):
        _ = Inputs(rows, shares_of("uneven", count, rng)).eigenbasis
