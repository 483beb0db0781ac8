import numpy as np
import pytest
from scipy import stats

import deeplinear as dl
from deeplinear.language import statistics

FIRST, SECOND = np.array([0.1, 0.4, np.nan, 0.3, 0.9]), np.array([0.0, 0.2, 0.1, -0.1, 0.1, 0.3])


def test_an_estimate_is_students():
    found = statistics.estimate(FIRST)
    expected = stats.ttest_1samp(FIRST, 0, nan_policy="omit").confidence_interval()
    assert (found.low, found.high) == pytest.approx(tuple(expected)) and found.n == 4


def test_a_difference_is_welchs():
    found = statistics.effect(
        [one[~np.isnan(one), None] for one in (FIRST, SECOND)], np.array([[1, -1]])
    )
    welch = stats.ttest_ind(FIRST, SECOND, equal_var=False, nan_policy="omit")
    expected = (welch.statistic**2, welch.df, welch.pvalue, *welch.confidence_interval())
    assert (found.f, found.df, found.p, found.low, found.high) == pytest.approx(expected)
    cohen = stats.ttest_ind(FIRST, SECOND, nan_policy="omit").statistic * np.sqrt(1 / 4 + 1 / 6)
    assert statistics.hedges_g(*map(statistics.estimate, (FIRST, SECOND))) == pytest.approx(
        cohen * (1 - 3 / 31)
    )


def test_chains_that_differ_only_by_rounding_give_no_test():
    flat = np.array([[0.1 + 0.2], [0.3], [0.3]])
    assert np.isnan(statistics.effect([flat, np.zeros((3, 1))], np.array([[1, -1]])).p)


def test_holm_by_hand():
    found = statistics.holm(np.array([0.04, np.nan, 0.01, 0.03, 0.6]))
    assert found.tolist() == pytest.approx([0.09, np.nan, 0.04, 0.09, 0.6], nan_ok=True)


def test_slopes_pass_over_gaps():
    values = np.array([[np.nan, 1, 2, 6], [3, np.nan, np.nan, np.nan]])
    found = statistics.slopes(values, np.array([0.0, 1, 2, 4]))
    assert found[0] == pytest.approx(np.polyfit([1, 2, 4], [1, 2, 6], 1)[0]) and np.isnan(found[1])


def test_drift_fools_pages_test_but_not_the_slopes():
    walks = np.random.default_rng(0).normal(size=(400, 12, 11)).cumsum(axis=2)
    page = np.mean([statistics.page_test(one)["page_p"] < 0.025 for one in walks])
    slopes = [statistics.estimate(statistics.slopes(one, np.arange(11.0))) for one in walks]
    assert 0.1 < page < 0.25 and np.mean([one.low > 0 for one in slopes]) < 0.05


@pytest.mark.parametrize(("size", "chains"), [(0.2, 394), (0.5, 64), (0.8, 26), (1, 17), (500, 2)])
def test_chains_needed_are_the_textbooks(size, chains):
    assert dl.language.chains_needed(size * 0.12, 0.12) == chains


def test_the_chains_needed_have_that_power_in_simulation():
    count = dl.language.chains_needed(0.2, 0.12, power=0.9, alpha=0.01)
    draws = np.random.default_rng(0).normal(0, 0.12, (2, count, 20_000))
    powers = [
        np.mean(stats.ttest_ind(draws[0, :n] + 0.2, draws[1, :n]).pvalue < 0.01)
        for n in (count - 1, count)
    ]
    assert powers[0] < 0.9 <= powers[1]


def test_the_upper_limit_of_a_spread_covers_it():
    spreads = np.random.default_rng(0).normal(size=(20_000, 6)).std(axis=1, ddof=1)
    assert np.mean(statistics.upper_sd(spreads, 6) > 1) == pytest.approx(0.95, abs=0.005)


@pytest.mark.parametrize("given", [(0, 1), (1e-9, 1), (1, 0), (1, 1, 1), (1, 1, 0.8, 0)])
def test_impossible_plans_are_refused(given):
    with pytest.raises(dl.InputError):
        dl.language.chains_needed(*given)


def test_a_stretched_interval_is_bounded_and_holds_its_mean():
    values = np.array([0.0, 0.01, 0.8])
    plain, stretched = statistics.estimate(values), statistics.estimate(values, (0, np.inf))
    assert stretched.high - plain.mean == pytest.approx(3 * (plain.high - plain.mean))
    beyond = statistics.estimate(np.array([10.0, 11, 12]), (1, 9))
    assert (beyond.low, beyond.high) == pytest.approx(stats.t.interval(0.95, 2, 11, 3**-0.5))
