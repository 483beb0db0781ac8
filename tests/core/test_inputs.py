import numpy as np
import pytest

from deeplinear.core.inputs import Inputs
from deeplinear.lexicon.generators import all_meanings


@pytest.mark.parametrize("weights", ["equal", "some", "uneven"])
@pytest.mark.parametrize("own", [1.0, 1e-5, 0.0])
def test_large_sparse_inputs_equal_the_plain_products(weights, own):
    blocks = [block for _, block in all_meanings((10, 9, 6)).inputs().values()]
    rows, rng = np.hstack([*blocks, own * np.eye(540)]), np.random.default_rng(0)
    shares = {"equal": np.ones(540), "some": rng.random(540) < 0.3, "uneven": rng.random(540)}
    shares = shares[weights] / shares[weights].sum()
    inputs, values = Inputs(rows, shares), rng.normal(size=(565, 3))
    vectors, variances = inputs.frame.vectors, inputs.frame.variances
    np.testing.assert_allclose(vectors * variances @ vectors.T, rows.T * shares @ rows, atol=1e-14)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(len(variances)), atol=1e-13)
    assert (np.diff(variances) <= 0).all()
    np.testing.assert_allclose(inputs.times(values), rows @ values, atol=1e-14)
    expected = values[:540].T * shares @ rows
    np.testing.assert_allclose(inputs.summed(values[:540]), expected, atol=1e-14)
