import numpy as np
import oracles
import pytest

from deeplinear.kernels import small_descent


@pytest.mark.parametrize("inputs", [1, 4, 5, 8, 9])
def test_the_loop_for_each_width_equals_the_plain_one(inputs):
    rng = np.random.default_rng(inputs)
    layers = [rng.normal(0, 0.1, (19, inputs)), rng.normal(0, 0.1, (11, 19))]
    cross, variances = rng.normal(0, 0.2, (11, inputs)), rng.uniform(0.2, 1, inputs)
    rows = np.diag(np.sqrt(variances * inputs))
    expected = oracles.descend(layers, rows, rows @ (cross / variances).T, 0.05, 10)
    for layer, plain in zip(
        small_descent.descend(layers, cross, variances, 0.05, 10), expected, strict=True
    ):
        np.testing.assert_allclose(layer, plain, atol=1e-13)
