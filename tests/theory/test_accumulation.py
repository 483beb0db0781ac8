import numpy as np
import pytest

import deeplinear as dl
from deeplinear import theory

THIRD = np.sqrt(0.75), 1.5


@pytest.mark.parametrize(
    ("accumulate", "expected", "first_below"),
    [
        (False, [0.567505, 0.554795, 0.456544, 0.000001, 0.000001], 6),
        (True, [0.567505, 0.561239, 0.548652, 0.534164, 0.156873], 82),
    ],
)
def test_the_example_s_third_group(accumulate, expected, first_below):
    finals = theory.chain_strengths(100, 10, *THIRD, 1e-6, accumulate=accumulate)
    np.testing.assert_allclose(finals[[0, 1, 4, 9, 99]], expected, rtol=0, atol=1e-6)
    assert theory.half_life(10, *THIRD, 1e-6, accumulate=accumulate) == first_below + 1


@pytest.mark.parametrize(
    ("time", "setting"),
    [
        (10.5, {"accumulate": True}),
        (10.4, {"accumulate": True, "mix": 0.05}),
        (7.2, {"imbalance": 0.5}),
    ],
)
def test_long_half_lives_match_a_chain_run_to_its_end(time, setting):
    life = theory.half_life(time, *THIRD, 1e-6, **setting)
    assert 1000 < life < 40_000
    finals = theory.chain_strengths(int(1.02 * life), time, *THIRD, 1e-6, **setting)
    assert np.argmax(finals < np.divide(*THIRD) / 2) + 1 == pytest.approx(life, rel=2e-3)


def test_a_mode_that_is_held_has_no_half_life():
    lives = theory.half_life(10, [1.94, THIRD[0]], [2.5, 1.5], 1e-6, mix=0.5, accumulate=True)
    assert np.isinf(lives).all()


def test_the_noise_laws_by_hand():
    assert theory.noise_growth(3).tolist() == [1, 2, 3]
    assert theory.noise_growth(3, 0.5).tolist() == [1, 1 + 1 / 4, 1 + 1 / 4 + 1 / 16]
    assert theory.noise_growth(10**6, accumulate=True)[-1] == pytest.approx(np.pi**2 / 6, abs=2e-6)
    with pytest.raises(dl.InputError, match="mix"):
        theory.noise_growth(3, 0.5, accumulate=True)


def test_a_half_life_under_mixing_is_the_chains_own():
    finals = theory.chain_strengths(60, 20.0, 0.3, 1.0, 1e-4, mix=0.3)
    assert theory.half_life(20.0, 0.3, 1.0, 1e-4, mix=0.3) == np.argmax(finals < 0.15) + 1 == 42
