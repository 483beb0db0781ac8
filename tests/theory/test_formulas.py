import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp

import deeplinear as dl
from deeplinear import theory

EXAMPLE = dl.datasets.compositional(spectrum_only=True)
MODES = EXAMPLE.spectrum.singular_values, EXAMPLE.spectrum.input_variances


@settings(max_examples=50)
@given(
    st.integers(1, 14), st.floats(-3, 1), st.floats(-1, 1), st.floats(-6, 0.5), st.floats(0.001, 1)
)
def test_the_curve_solves_its_equation_rising_or_falling(depth, log_a, log_delta, log_pi0, part):
    a, delta, pi0 = 10.0**log_a, 10.0**log_delta, 10.0**log_pi0
    # Long enough to pass the rise: the time scale of the start, and that of the end.
    time = part * sum(3 / (delta * max(a, pi0) * p ** (1 - 2 / depth)) for p in (a, pi0))
    time = part * 5 / delta if depth == 1 else time

    def speed(_, log_pi):
        pi = np.exp(np.minimum(log_pi, 5))
        return depth * pi ** (1 - 2 / depth) * delta * (a - pi)

    solved = solve_ivp(speed, (0, time), [np.log(pi0)], method="Radau", rtol=1e-9, atol=1e-10)
    found = theory.strength(time, a * delta, delta, pi0, depth)
    assert found == pytest.approx(np.exp(solved.y[0, -1]), rel=1e-5)


@given(st.integers(1, 30), st.floats(-12, -2), st.floats(0.02, 0.999))
def test_time_to_reach_inverts_the_curve(depth, log_pi0, goal):
    pi0 = 10 ** max(log_pi0, -6 if depth > 2 else -12)
    time = theory.time_to_reach(goal, 2.0, 2.0, pi0, depth)
    assert theory.strength(time, 2.0, 2.0, pi0, depth) == pytest.approx(goal, rel=1e-7)


def test_a_mode_that_the_data_lack_decays():
    # At depth 2, dπ/du = −2δπ².
    assert theory.strength(3.0, 0.0, 2.0, 0.5) == pytest.approx(1 / (2 + 12))
    assert theory.time_to_reach([0.1, 2.0], 1.0, 1.0, 0.5).tolist() == [0, np.inf]


@pytest.mark.parametrize(
    ("depth", "times"),
    [
        (1, [0.002, 2.017, 0.004]),
        (2, [0.417, 3.018, 0.724]),
        (4, [4.527, 8.803, 7.857]),
        (14, [12.036, 16.406, 20.888]),
    ],
)
def test_escaping_and_hitting_times_of_the_example(depth, times):
    escaping = theory.escaping_time(0.005, *MODES, 1e-3, depth)
    hitting = theory.hitting_time(0.005, *MODES, 1e-3, depth)
    assert_allclose([escaping[0], hitting[0], escaping[1]], times, atol=5e-4)


def test_the_deep_chain_of_the_example():
    finals = dl.iterate(EXAMPLE, dl.Network(pi0=1e-6), epochs=1250, rate=0.008).final_strengths
    third = [0.56750545, 0.55479482, 0.5371783, 0.50972189, 0.4565438, 0.30148095, 0.00823971]
    assert_allclose(finals[:7, 2], third, atol=5e-8)
    assert_allclose(finals[7:, 2], [1.28038053e-6, 1.00000841e-6, 1e-6], rtol=1e-8)
    assert_allclose(finals[-1, :2], [0.77459667, 0.44682153], atol=5e-9)
    assert_allclose(theory.chain_strengths(10, 10.0, *MODES, 1e-6), finals, rtol=1e-9)


def test_the_shallow_chain_of_the_example():
    chain = dl.iterate(EXAMPLE, dl.Network(depth=1, pi0=1e-6), epochs=200, rate=0.008)
    assert_allclose(chain.final_strengths[-1], [0.64386447, 0.3717354, 0.22306258], atol=5e-9)


def test_half_lives_of_the_example():
    table = dl.survival(dl.iterate(EXAMPLE, dl.Network(pi0=1e-6), epochs=1250, rate=0.008), 0.005)
    assert table["half_life"][0] > 300_000
    assert table["half_life"][1:].tolist() == [573, 7]
    assert table["half_life_from"].tolist() == ["theory", "theory", "chain"]
    assert table["fate"].tolist() == ["kept", "kept", "lost"]


@pytest.mark.parametrize(("time", "mix"), [(12.0, 0.0), (13.0, 0.0), (12.0, 1e-5)])
def test_long_half_lives_match_a_plain_loop(time, mix):
    strength, generations = 1.0, 0
    while strength >= 0.5:
        asymptote = mix + (1 - mix) * strength
        strength = asymptote / (1 + (asymptote / 1e-5 - 1) * np.exp(-2 * asymptote * time))
        generations += 1
    assert generations > 5000
    assert theory.half_life(time, 1.0, 1.0, 1e-5, mix=mix) == pytest.approx(generations, rel=1e-3)


def test_enough_mixing_keeps_a_mode_for_ever():
    assert theory.half_life(10.0, *MODES, 1e-6, mix=0.5)[2] == np.inf
