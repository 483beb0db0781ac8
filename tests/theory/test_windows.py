"""The closed forms behind a plan: windows, the least mix, and the best depth."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import deeplinear as dl
from deeplinear import theory

GROUPS = dl.datasets.compositional(spectrum_only=True).spectrum
MODES = GROUPS.singular_values, GROUPS.input_variances


def plain_chain(generations, time, asymptotes, variances, pi0, mix=0.0):
    """The last generation's strengths at depth 2, straight from the logistic curve."""
    taught = asymptotes
    for _ in range(generations):
        final = taught / (1 + (taught / pi0 - 1) * np.exp(-2 * taught * variances * time))
        taught = mix * asymptotes + (1 - mix) * final
    return final


@given(
    nx=st.integers(2, 6),
    kx=st.integers(1, 4),
    ky=st.integers(1, 3),
    r=st.floats(0.5, 3),
    generations=st.integers(1, 12),
    keep=st.integers(1, 2),
    mix=st.sampled_from([0.0, 0.02]),
)
@settings(max_examples=60)
def test_the_edges_of_a_window_are_where_a_plain_chain_changes(
    nx, kx, ky, r, generations, keep, mix
):
    modes = dl.datasets.compositional(nx, 1, kx, ky, r, spectrum_only=True).spectrum
    ends, variances, tolerance = modes.asymptotes, modes.input_variances, 0.002
    low, high = theory.window(
        generations, keep, tolerance, modes.singular_values, variances, 1e-7, mix=mix
    )

    def finals(time):
        return plain_chain(generations, time, ends, variances, 1e-7, mix)

    assert (ends - finals(low * 1.000001))[:keep].max() < tolerance
    assert (ends - finals(low * 0.999999))[:keep].max() > tolerance
    assert finals(high * 0.999999)[keep:].max() < tolerance
    assert finals(high * 1.000001)[keep:].max() > tolerance


@given(ratio=st.floats(0.5, 0.95), variance=st.floats(0.3, 3), power=st.integers(4, 12))
@settings(max_examples=40)
def test_no_shorter_chain_than_the_least_has_a_window(ratio, variance, power):
    problem = (1, 0.005, [1.0, ratio], [1.0, variance], 10.0**-power)
    open_windows = [count for count in range(1, 31) if np.less(*theory.window(count, *problem))]
    assert theory.least_generations(*problem, limit=30) == min(open_windows, default=None)


def test_a_start_above_the_tolerance_is_never_removed():
    assert theory.window(5, 1, 0.005, *MODES, 0.01)[1] == 0
    assert theory.least_generations(1, 0.005, *MODES, 0.01) is None


def test_modes_that_never_reach_the_tolerance_set_no_upper_edge():
    assert theory.window(1, 1, 0.005, [1.0, 0.001], 1.0, 1e-6)[1] == np.inf


def test_mixing_over_2000_generations():
    last = {
        mix: theory.chain_strengths(2000, 10, *MODES, 1e-6, mix=mix)[-1] for mix in (0, 0.05, 0.5)
    }
    assert last[0][1:] == pytest.approx([1e-6, 1e-6], rel=1e-6)
    assert last[0.05][1] == pytest.approx(0.446408, abs=5e-7)
    assert last[0.05][2] == pytest.approx(2.377e-6, abs=5e-10)
    assert last[0.5][2] == pytest.approx(0.548882, abs=5e-7)


def test_a_chain_with_the_mix_step_follows_the_recursion():
    chain = dl.iterate(
        dl.datasets.compositional(), dl.Network(pi0=1e-6), generations=200, epochs=1250,
        rate=0.008, records=1, channel=dl.channels.Mix(0.5),
    )  # fmt: skip
    assert chain.final_strengths[-1, 3:] == pytest.approx([0.548882] * 5, abs=5e-7)


@pytest.mark.parametrize(("group", "level"), [(1, 0.5), (1, 0.997), (2, 0.5), (2, 0.96)])
def test_the_least_mix_divides_keeping_from_losing(group, level):
    end, variance = GROUPS.asymptotes[group], GROUPS.input_variances[group]
    least = float(theory.least_mix(10, end * variance, variance, 1e-6, level=level))
    assert plain_chain(40_000, 10, end, variance, 1e-6, 1.001 * least) > level * end
    assert plain_chain(40_000, 10, end, variance, 1e-6, 0.99 * least) < level * end


@pytest.mark.parametrize(("depth", "time"), [(1, 1.0), (3, 13.0)])
def test_the_least_mix_at_other_depths(depth, time):
    mode = MODES[0][2], MODES[1][2]
    least = float(theory.least_mix(time, *mode, 1e-3, depth))
    above, below = (
        theory.chain_strengths(400, time, *mode, 1e-3, depth, factor * least)[-1]
        for factor in (1.01, 0.95)
    )
    assert below < GROUPS.asymptotes[2] / 2 < above


def test_no_mix_keeps_what_the_first_generation_does_not_learn():
    assert np.isnan(theory.least_mix(5, *MODES, 1e-6)).tolist() == [False, True, True]


def test_the_starting_speed_is_least_at_depth_14():
    # Measured as the first growth of each depth's curve, not from the formula for the speed.
    growth = [theory.strength(1e-3, 1.0, 1.0, 1e-3, depth) - 1e-3 for depth in range(1, 31)]
    assert 1 + np.argmin(growth) == theory.best_depth(1e-3) == 14


@given(st.floats(-30, -1))
def test_the_best_depth_is_next_to_minus_two_log_pi0(power):
    pi0, depths = 10.0**power, np.arange(1, 200)
    best = theory.best_depth(pi0)
    assert best == depths[np.argmin(depths * pi0 ** (2 - 2 / depths))]
    assert abs(best + 2 * np.log(pi0)) < 1


@pytest.mark.parametrize(("tolerance", "depth"), [(0.005, 13), (0.05, 12)])
def test_the_gap_between_escaping_times_peaks_below_the_best_depth(tolerance, depth):
    times = np.array([theory.escaping_time(tolerance, *MODES, 1e-3, L) for L in range(1, 31)])
    assert 1 + np.argmax(times[:, 1] - times[:, 0]) == depth
