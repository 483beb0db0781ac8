import numpy as np
import pytest
from scipy import optimize, stats

from deeplinear.errors import NotApplicableError
from deeplinear.language.inflection.half_lives import fit_power_law, half_lives


def test_a_half_life_counts_first_changes_even_if_undone():
    changed = np.zeros((4, 5, 3), dtype=bool)
    changed[0, 0, 0] = changed[1, 2, 0] = changed[0, :, 1] = changed[:2, 0, 2] = True
    np.testing.assert_array_equal(half_lives(changed), [3, np.nan, 1])


def sample(seed, count=120):
    rng = np.random.default_rng(seed)
    frequencies = 10 ** rng.uniform(0, 5, count)
    lives = np.ceil(0.7 * frequencies**0.5 * rng.lognormal(0, 0.6, count))
    return frequencies, np.where(lives > 20, np.nan, lives)


def test_the_fit_is_the_maximum_of_the_plain_likelihood():
    frequencies, lives = sample(0)

    def cost(parameters):
        law = stats.lognorm(parameters[2], scale=parameters[0] * frequencies ** parameters[1])
        chances = np.where(np.isnan(lives), law.sf(20), law.cdf(lives) - law.cdf(lives - 1))
        return -np.log(chances).sum()

    best = optimize.minimize(cost, [0.7, 0.5, 0.6], method="Nelder-Mead").x
    law = fit_power_law(frequencies, lives, 20, np.arange(120))
    np.testing.assert_allclose([law.scale, law.exponent, law.spread], best, atol=1e-3)
    assert law.censored == np.isnan(lives).sum() > 30


def test_the_interval_covers_a_square_root_that_dropping_survivors_would_flatten():
    laws, flattened = [], []
    for seed in range(100):
        frequencies, lives = sample(seed)
        laws.append(fit_power_law(frequencies, lives, 20, np.arange(120)))
        seen = ~np.isnan(lives)
        flattened.append(np.polyfit(np.log(frequencies[seen]), np.log(lives[seen]), 1)[0])
    assert 89 <= sum(law.low < 0.5 < law.high for law in laws) <= 99
    assert abs(np.mean([law.exponent for law in laws]) - 0.5) < 0.015
    assert np.mean(flattened) < 0.4


def test_a_stems_cells_do_not_narrow_the_interval():
    frequencies, lives = sample(1)
    once = fit_power_law(frequencies, lives, 20, np.arange(120))
    often = fit_power_law(np.tile(frequencies, 5), np.tile(lives, 5), 20, np.tile(range(120), 5))
    assert often.high - often.low == pytest.approx(once.high - once.low, rel=1e-3)


@pytest.mark.parametrize("lives", [[1] * 4 + [np.nan] * 4, [3] * 8])
def test_half_lives_that_fix_no_line_are_refused(lives):
    with pytest.raises(NotApplicableError, match="No exponent"):
        fit_power_law(np.arange(1.0, 9), np.array(lives, dtype=float), 20, np.arange(8))
