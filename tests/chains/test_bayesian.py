from itertools import product
from math import gamma, prod

import matplotlib.pyplot as plt
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare

import deeplinear as dl


def transitions_by_enumeration(m, k, alpha, error, heard, learner):
    languages = list(product(range(k), repeat=m))
    prior = np.array([prod(gamma(alpha + h.count(s)) for s in range(k)) for h in languages])
    matrix = np.zeros((k**m, k**m))
    for lesson in product(product(range(m), range(k)), repeat=heard):
        right = np.array(
            [sum(h[meaning] == signal for meaning, signal in lesson) for h in languages]
        )
        chances = (1 - error) ** right * (error / (k - 1)) ** (heard - right) / m**heard
        if chances.any():
            posterior = chances * prior
            if learner == "maximiser":
                posterior = np.isclose(posterior / posterior.max(), 1)
            matrix += np.outer(chances, posterior / posterior.sum())
    return matrix


@pytest.mark.parametrize("learner", ["sampler", "maximiser"])
@pytest.mark.parametrize(
    "parameters",
    [(3, 2, 0.5, 0.1, 3), (2, 3, 2.0, 0.0, 2), (2, 2, 1.0, 1.0, 2), (2, 3, 1.0, 0.2, 0)],
)
def test_the_transition_matrix_matches_enumeration(parameters, learner):
    chain = dl.BayesianChain(*parameters, learner)
    expected = transitions_by_enumeration(*parameters, learner)
    np.testing.assert_allclose(chain.transition_matrix, expected, atol=1e-13)


@pytest.mark.parametrize(
    ("learner", "share", "eigenvalue"),
    [("sampler", 0.114286, 0.659998), ("maximiser", 0.836577, 0.960265)],
)
def test_the_published_chain(learner, share, eigenvalue):
    chain = dl.BayesianChain(4, 4, 1.0, 0.05, 3, learner)
    assert np.count_nonzero(chain.expressivity == 1) == 4
    assert chain.stationary[chain.expressivity == 1].sum() == pytest.approx(share, abs=1e-6)
    assert chain.second_eigenvalue == pytest.approx(eigenvalue, abs=1e-6)
    for start in ([0, 1, 2, 3], [2, 2, 2, 2]):
        np.testing.assert_allclose(
            chain.distributions(700, start)[-1], chain.stationary, atol=1e-10
        )


@settings(max_examples=30)
@given(
    st.integers(1, 3),
    st.integers(2, 3),
    st.floats(0.05, 1e6),
    st.floats(0.02, 0.6),
    st.integers(0, 4),
)
def test_a_sampler_tends_to_its_prior(m, k, alpha, error, heard):
    chain = dl.BayesianChain(m, k, alpha, error, heard)
    assert chain.prior.sum() == pytest.approx(1, abs=1e-12)
    np.testing.assert_allclose(chain.stationary, chain.prior, atol=1e-9)


@pytest.mark.parametrize("learner", ["sampler", "maximiser"])
def test_sampled_chains_follow_the_exact_distribution(learner):
    chain, start = dl.BayesianChain(2, 3, 1.0, 0.1, 3, learner), [2, 0]
    history = chain.sample(4, start, chains=20000, seed=1)
    for languages, exact in zip(history.T, chain.distributions(4, start), strict=True):
        assert chisquare(np.bincount(languages, minlength=9), 20000 * exact).pvalue > 1e-3
    np.testing.assert_array_equal(history, chain.sample(4, start, chains=20000, seed=1))


def test_sampling_goes_where_the_exact_chain_cannot():
    chain = dl.BayesianChain(7, 4, utterances=2000)
    start = [0, 1, 2, 3, 0, 1, 3]
    assert chain.languages[chain.sample(3, start)[0, -1]].tolist() == start
    with pytest.raises(dl.TooLargeError, match="sample"):
        chain.distributions(3)
    with pytest.raises(dl.TooLargeError, match="fewer meanings"):
        dl.BayesianChain(1000, 1000).sample(1)


def test_a_chain_that_never_forgets_has_no_stationary_distribution():
    with pytest.raises(dl.NotApplicableError, match="never forgets"):
        _ = dl.BayesianChain(3, 2, error=0, learner="maximiser").stationary


@pytest.mark.parametrize(
    "settings", [{"signals": 1}, {"error": 2}, {"concentration": 0}, {"learner": "map"}]
)
def test_bad_settings(settings):
    with pytest.raises(dl.InputError, match=next(iter(settings))):
        dl.BayesianChain(**settings)


@pytest.mark.parametrize("start", [[0, 1], [0, 1, 2, 4], "abcd", [0.5, 1, 2, 3]])
def test_bad_starts(start):
    with pytest.raises(dl.InputError, match="start"):
        dl.BayesianChain().sample(2, start)


def test_the_figure_beside_the_networks():
    bayesian, data = dl.BayesianChain(), dl.datasets.compositional()
    shallow, deep = (dl.iterate(data, dl.Network(depth), records=1) for depth in (1, 2))
    panels = dl.plot.three_chains(bayesian, shallow, deep, sampled=50)
    expected = bayesian.distributions(10) @ bayesian.expressivity
    np.testing.assert_allclose(panels[0].lines[0].get_ydata(), expected)
    plt.close(panels[0].figure)
