import numpy as np
import pytest
from scipy.integrate import solve_ivp

import deeplinear as dl
from deeplinear import theory
from deeplinear.theory.learning import layer_sizes
from deeplinear.theory.riccati import measured_imbalance

S = np.array([[1, 0.5], [0, 1], [0.5, -0.5]])
A = [[0.3, 0.1], [-0.2, 0.4]], [[0.1, 0.4], [0, 0], [0.3, -0.2]]
CASES = {
    "A": (
        3,
        1,
        A,
        [[0.968319498, 0.519759477], [0.030160572, 0.965372917], [0.508229585, -0.513926]],
    ),
    "B": (
        2,
        0.5,
        ([[0, 0.75], [0, 0]], [[1.25, 0], [0, 0], [0, 1]]),
        [[1.73188206, 1.29034217], [0.381813277, 1.417752672], [0.939123104, -1.024342819]],
    ),
    "C": (
        4,
        1,
        ([[0.6, -0.8]], [[0], [0], [1]]),
        [[-0.011713885, 0.033280284], [-0.29984439, 0.851886995], [0.224608379, -0.638134191]],
    ),
}


def integrated(time, cross, variance, start):
    """Gradient flow on the raw weights."""
    shapes, cut = [layer.shape for layer in start], start[0].size

    def layers(flat):
        return flat[:cut].reshape(shapes[0]), flat[cut:].reshape(shapes[1])

    def slope(_, flat):
        first, second = layers(flat)
        error = cross - variance * second @ first
        return np.append(second.T @ error, error @ first.T)

    flat = np.append(*start)
    return layers(solve_ivp(slope, (0, time), flat, "DOP853", rtol=1e-13, atol=1e-15).y[:, -1])


def similarities(weights):
    stack = np.vstack([weights[0].T, weights[1]])
    return stack @ stack.T


@pytest.mark.parametrize("case", CASES)
def test_the_worked_cases(case):
    time, variance, start, expected = CASES[case]
    first, second = theory.riccati_weights(time, S, variance, start)
    np.testing.assert_allclose(second @ first, expected, rtol=0, atol=1e-9)


def test_a_second_task():
    learned = theory.riccati_weights(3, S, 1, A)
    first, second = theory.riccati_weights(2, [[0, 1], [1, 0], [-0.5, 0.5]], 1, learned)
    expected = [[0.465277639, 0.65493497], [0.358325465, 0.485950967], [0.056633118, 0.056588891]]
    np.testing.assert_allclose(second @ first, expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("time", [100, 300, 1e5])
def test_long_times_end_at_the_task(time):
    first, second = theory.riccati_weights(time, S, 1, A)
    np.testing.assert_allclose(second @ first, S, rtol=0, atol=1e-12)


def test_120_random_cases_follow_an_integration_of_the_weights():
    rng, gaps = np.random.default_rng(0), []
    for _ in range(120):
        inputs, outputs = rng.integers(1, 7, 2)
        imbalance = rng.choice([-1, 0, 1]) * rng.uniform(0.01, 2)
        hidden = rng.integers(1, 1 + (outputs if imbalance > 0 else inputs if imbalance else 8))
        rank, held = rng.integers(1, 7), min(inputs, outputs, hidden)
        cross = rng.normal(size=(outputs, rank)) @ rng.normal(size=(rank, inputs)) / rank
        strengths = np.zeros(hidden)
        strengths[:held] = 10 ** rng.uniform(-3, 0.5, held)
        below, above, turn = (
            np.linalg.qr(rng.normal(size=(n, n)))[0] for n in (inputs, outputs, hidden)
        )
        lower, upper = layer_sizes(strengths, imbalance)
        first = turn * lower @ np.eye(hidden, inputs) @ below
        second = above @ np.eye(outputs, hidden) * upper @ turn.T
        task = rng.uniform(0.1, 6), cross, rng.uniform(0.2, 2), [first, second]
        found = theory.riccati_weights(*task)
        gaps.append(np.abs(similarities(found) - similarities(integrated(*task))).max())
        assert measured_imbalance(found)[0] == pytest.approx(imbalance, abs=1e-10)
    assert max(gaps) < 1e-10


def test_the_weights_start_where_they_were_put_and_move_smoothly():
    path = np.array([np.append(*theory.riccati_weights(u, S, 1, A)) for u in np.linspace(0, 4, 81)])
    np.testing.assert_allclose(path[0], np.append(*A), atol=1e-14)
    assert np.abs(np.diff(path, axis=0)).max() < 0.05


def test_what_is_refused():
    with pytest.raises(dl.NotApplicableError, match="balanced"):
        theory.riccati_weights(1, S, 1, [2 * np.array(A[0]), A[1]])
    with pytest.raises(dl.InputError, match="initial_weights"):
        theory.riccati_weights(1, S.T, 1, A)
    with pytest.raises(dl.InputError, match="time"):
        theory.riccati_weights(-1, S, 1, A)
    with pytest.raises(dl.NotApplicableError, match="up to a time"):
        theory.riccati_weights(1e12, S, 1, A)


def test_one_imbalanced_mode():
    assert theory.imbalanced_strength(2, 0.7, 0.25, 0.3) == pytest.approx(0.883307384, abs=1e-9)


@pytest.mark.parametrize("imbalance", [-2, 1e-6, 0, 0.3, 50])
@pytest.mark.parametrize(("value", "pi0"), [(0.7, 1e-3), (0.7, 5.0), (0.0, 0.5)])
def test_an_imbalanced_mode_follows_its_two_weights(imbalance, value, pi0):
    start = [np.array([[size]]) for size in layer_sizes(pi0, imbalance)]
    first, second = integrated(0.8, np.array([[value]]), 0.25, start)
    found = theory.imbalanced_strength(0.8, value, 0.25, imbalance, pi0)
    assert found == pytest.approx((second @ first).item(), rel=1e-9)
    time = theory.imbalanced_time_to_reach([found, 9.0], value, 0.25, imbalance, pi0)
    assert time.tolist() == [pytest.approx(0.8 if found > pi0 else 0, rel=1e-8), np.inf]


@pytest.mark.parametrize(
    ("imbalance", "time", "weak", "within"),
    [
        (1e-4, 8.7517, 7e-29, 0.5e-29),
        (0.01, 6.4465, 8e-11, 0.5e-11),
        (1, 3.5934, 0.446983, 1e-6),
        (100, 0.0691, 0.495018, 1e-6),
    ],
)
def test_imbalance_is_a_dial_from_the_deep_chain_to_the_shallow(imbalance, time, weak, within):
    stop = theory.imbalanced_time_to_reach(0.999, 1, 1, imbalance)
    assert stop == pytest.approx(time, abs=5e-5)
    finals = theory.chain_strengths(10, stop, [1, 0.5], 1, 0.0, imbalance=imbalance)
    assert finals[-1, 1] == pytest.approx(weak, rel=0, abs=within)
