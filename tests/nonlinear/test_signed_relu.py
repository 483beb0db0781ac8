"""On data that hold (−x, −y) with every (x, y), a ReLU network can be a linear one."""

import numpy as np
import pytest

import deeplinear as dl

pytest.importorskip("jax")

S = np.array([[1, 0.5], [0, 1], [0.5, -0.5]])
A, B = np.array([[0.3, 0.1], [-0.2, 0.4]]), np.array([[0.1, 0.4], [0, 0], [0.3, -0.2]])
MIRRORED = dl.MLP(activation="relu", initial_weights=[np.vstack([A, -A]), np.hstack([B, -B])])


def signed(data):
    return dl.Dataset(*(np.vstack([table, -table]) for table in (data.inputs, data.targets)))


def distance(outputs, others):
    return np.linalg.norm(outputs - others) / np.linalg.norm(others)


def test_a_mirrored_relu_chain_is_the_linear_one_at_half_the_rate():
    data = signed(dl.Dataset(np.eye(2), S.T))
    relu = dl.iterate(data, MIRRORED, generations=4, epochs=50, rate=0.2, records=6)
    linear = dl.iterate(data, initial_weights=[A, B], generations=4, epochs=50, rate=0.1)
    expected = [[0.931183536, 0.535454034], [0.055434587, 0.928773365], [0.49724413, -0.512397617]]
    np.testing.assert_allclose(relu[0].outputs()[:2].T, expected, rtol=0, atol=1e-9)
    for one, other in zip(relu, linear, strict=True):
        for epoch in one.epochs:
            np.testing.assert_allclose(one.outputs(epoch), other.outputs(epoch), atol=1e-12)


@pytest.mark.parametrize("sign", [True, False])
def test_a_rescaled_linear_plan_carries_over_to_signed_data_only(examples, sign):
    data = dl.read_table(examples / "living_things.csv")
    data = signed(data) if sign else data
    plan = dl.plan(data, dl.Network(hidden=256, pi0=1e-6), keep=2)
    relu = dl.MLP(hidden=256, init_scale=np.sqrt(2) * plan.learner.scales[0], activation="relu")
    kept = data.spectrum.output_vectors[:, :2]
    distances = []
    for seed in range(5 if sign else 1):
        chain = dl.iterate(
            data, relu, plan=plan, epochs=plan.epochs, rate=2 * plan.rate, seed=seed, records=1
        )
        distances.append(distance(chain[-1].outputs(), data.targets @ kept @ kept.T))
    assert max(distances) < 0.012 if sign else min(distances) > 0.5
