"""Bands across seeds, and the marks in the strengths figure."""

import matplotlib.pyplot as plt
import numpy as np
import pytest

import deeplinear as dl

EXAMPLE = dl.datasets.compositional()
NETWORK = dl.Network(hidden=50, init_scale=2e-4)
SCHEDULE = {"generations": 4, "epochs": 500, "rate": 0.02, "records": 6}


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def test_the_forecast_band_covers_its_share_of_real_runs():
    band = dl.bands(dl.iterate(EXAMPLE, NETWORK, **SCHEDULE), 150, coverage=0.8)
    assert band.dims == ("quantile", "generation", "epoch", "mode")
    assert band.attrs["method"] == "forecast"
    low, _, high = band.isel(generation=-1, epoch=-1, mode=slice(3, None)).to_numpy()
    real = np.array(
        [
            dl.iterate(EXAMPLE, NETWORK, seed=1000 + s, **SCHEDULE)[-1].final_strengths[3:]
            for s in range(80)
        ]
    )
    assert np.mean((low <= real) & (real <= high)) == pytest.approx(0.8, abs=0.1)


def test_a_run_of_the_closed_form_gets_the_band_of_its_starting_strength():
    run = dl.learn(EXAMPLE, dl.Network(pi0=1e-6), epochs=500, rate=0.008, records=2)
    low, _, high = dl.bands(run).isel(epoch=-1, mode=2)
    assert low < run.final_strengths[2] < high < 10 * low


def test_descent_stands_in_where_the_forecast_does_not_hold():
    run = dl.learn(dl.Dataset(targets=[[1, 1], [1, 0]], weights=[1, 3]), epochs=50, records=3)
    assert dl.bands(run, 3).attrs["method"] == "descent"
    with pytest.raises(dl.NotApplicableError, match="misaligned"):
        dl.bands(run, 3, method="forecast")


def test_bands_need_random_weights():
    given = dl.learn(EXAMPLE, initial_weights=[np.full((10, 27), 0.01)], epochs=5)
    with pytest.raises(dl.NotApplicableError, match="given"):
        dl.bands(given)
    with pytest.raises(dl.NotApplicableError, match="spectrum"):
        dl.bands(dl.learn(dl.datasets.compositional(spectrum_only=True), epochs=5))


def test_the_figure_shades_each_group_up_to_its_band():
    chain = dl.iterate(EXAMPLE, NETWORK, **SCHEDULE)
    band = dl.bands(chain, 5)
    shaded = dl.plot.strengths(chain, bands=band).collections
    assert len(shaded) == 3
    tops = [path.vertices[:, 1].max() for path in shaded[2].get_paths()]
    assert tops == pytest.approx(band[-1, :, :, 3:].max(["epoch", "mode"]).to_numpy())
    with pytest.raises(dl.InputError, match="bands"):
        dl.plot.strengths(chain[0], bands=band)


def test_the_marks_are_at_the_escaping_and_hitting_times():
    run = dl.learn(EXAMPLE, dl.Network(pi0=1e-3), epochs=1000, rate=0.01, records=1001)
    lines = dl.plot.strengths(run, times=True, tolerance=0.005).lines
    escaping, hitting = (
        [0.01 * line.get_xdata()[0] for line in lines if line.get_marker() == marker]
        for marker in "^o"
    )
    assert [*escaping[:2], hitting[0]] == pytest.approx([0.417, 0.724, 3.018], abs=1e-3)


@pytest.mark.parametrize("method", ["theory", "descent"])
def test_the_aligned_start_has_no_band(method):
    run = dl.learn(EXAMPLE, dl.Network(depth=3), method=method, epochs=5)
    with pytest.raises(dl.NotApplicableError, match="`start='random'`"):
        dl.bands(run)
    random = dl.learn(EXAMPLE, dl.Network(depth=3, start="random"), epochs=5)
    assert dl.bands(random, 2).attrs["method"] == "descent"


@pytest.mark.parametrize(
    "settings", [{"learner": dl.RuleNetwork("hebbian")}, {"channel": dl.channels.Noise(0.1)}]
)
def test_bands_follow_any_learner_and_channel(settings):
    chains = [dl.iterate(EXAMPLE, generations=2, epochs=200, seed=s, **settings) for s in range(4)]
    median = dl.bands(chains[0], 3).sel(quantile=0.5)
    np.testing.assert_allclose(median, np.median([one.strengths for one in chains[1:]], axis=0))


def test_a_simulated_child_hits_what_its_parent_ended_with():
    chain = dl.iterate(EXAMPLE, NETWORK, generations=2, epochs=520, rate=0.008)
    lines = dl.plot.strengths(chain, times=True, tolerance=0.005).lines
    heights = [line.get_ydata()[0] for line in lines if line.get_marker() == "o"]
    assert heights[3] + 0.005 == pytest.approx(chain[0].final_strengths[:2].mean(), abs=1e-4)
