import numpy as np
import pytest

import deeplinear as dl

TOY, FAMILY = dl.datasets.toy(), dl.datasets.compositional()


@pytest.mark.parametrize("method", ["theory", "forecast", "riccati", "descent", "flow"])
@pytest.mark.parametrize(("imbalance", "hidden"), [(1e-3, 4), (1e-3, 6), (-1e-3, 4)])
def test_every_method_starts_with_the_imbalance(method, imbalance, hidden):
    network = dl.Network(hidden=hidden, start="aligned", pi0=1e-4, imbalance=imbalance)
    run = dl.learn(TOY, network, method=method, epochs=4000, rate=0.01)
    exact = dl.rerun(run, "flow")
    np.testing.assert_allclose(
        run.strengths, exact.strengths, atol=0.02 if method in ("forecast", "descent") else 1e-6
    )
    if method != "forecast":
        first, second = run.weights(0)
        difference = second.T @ second - first @ first.T
        np.testing.assert_allclose(difference, imbalance * np.eye(hidden), atol=1e-15)


def test_the_forecast_takes_only_an_imbalance_that_the_weakest_mode_bears():
    data = dl.Dataset(targets=np.diag([20.0, 5, 1]))
    with pytest.raises(dl.NotApplicableError, match="not small against the asymptote 1"):
        dl.learn(data, dl.Network(imbalance=0.5), method="forecast")
    run = dl.learn(data, dl.Network(imbalance=0.039), method="forecast")
    np.testing.assert_allclose(run.strengths, dl.rerun(run, "descent").strengths, atol=0.04)


@pytest.mark.parametrize("imbalance", [-3, 0.5])
def test_the_closed_form_holds_on_any_aligned_data(imbalance):
    chain = dl.iterate(FAMILY, dl.Network(imbalance=imbalance), method="theory", generations=4)
    flow = dl.rerun(chain, "flow")
    np.testing.assert_allclose(chain.strengths, flow.strengths, atol=1e-7)
    hidden = [run.hidden(20) for run in (chain[3], flow[3])]
    np.testing.assert_allclose(*(units @ units.T for units in hidden), atol=1e-6)


@pytest.mark.parametrize("method", ["theory", "riccati", "flow"])
@pytest.mark.parametrize(("imbalance", "time", "weak"), [(0.01, 6.4465, 0), (1, 3.5934, 0.446983)])
def test_depth_alone_removes_no_mode(method, imbalance, time, weak):
    data = dl.datasets.from_spectrum([1, 0.5])
    network = dl.Network(imbalance=imbalance, pi0=1e-14, method=method)
    chain = dl.iterate(data, network, epochs=1000, rate=time / 1000, records=1)
    assert chain.final_strengths[-1, 1] == pytest.approx(weak, abs=1e-5)


@pytest.mark.parametrize("imbalance", [1e-3, 1, -20, 100])
@pytest.mark.parametrize("hidden", [None, 4])
def test_the_default_schedule_learns_the_table(imbalance, hidden):
    run = dl.learn(TOY, dl.Network(hidden=hidden, imbalance=imbalance), records=1)
    np.testing.assert_allclose(run.outputs(), TOY.targets, atol=0.01)


def test_half_lives_allow_for_the_imbalance():
    network, schedule = dl.Network(imbalance=1, method="theory"), {"epochs": 1500, "rate": 0.01}
    short, long = (
        dl.survival(dl.iterate(TOY, network, generations=n, **schedule)) for n in (2, 400)
    )
    assert (short["half_life_from"][2], long["half_life_from"][2]) == ("theory", "chain")
    assert short["half_life"][2] == long["half_life"][2]


def test_what_is_refused():
    for settings, error, cause in (
        ({"hidden": 8, "imbalance": 1}, dl.InputError, "8 units for 7 outputs"),
        ({"hidden": 5, "imbalance": -1}, dl.InputError, "5 units for 4 inputs"),
        ({"depth": 3, "imbalance": 1}, dl.InputError, "depth 2"),
        ({"imbalance": np.nan}, dl.InputError, "imbalance"),
        ({"imbalance": 1, "method": "forecast"}, dl.NotApplicableError, "not small"),
        ({"imbalance": 100}, dl.DivergenceError, "imbalance of 100"),
        (
            {"hidden": 5, "start": "random", "imbalance": 1, "method": "theory"},
            dl.NotApplicableError,
            "does not span",
        ),
    ):
        with pytest.raises(error, match=cause):
            dl.learn(TOY, dl.Network(**settings), epochs=10, rate=0.1)
    with pytest.raises(dl.NotApplicableError, match="imbalance"):
        dl.plan(TOY, dl.Network(imbalance=1), keep=2)
    with pytest.raises(dl.InputError, match="imbalance"):
        dl.MLP.like(dl.Network(imbalance=1))


def test_given_weights_say_that_it_has_no_effect():
    network = dl.Network(imbalance=1, initial_weights=[np.eye(4), np.eye(7, 4)])
    assert any("`imbalance` has no effect" in note for note in dl.learn(TOY, network).notes)
