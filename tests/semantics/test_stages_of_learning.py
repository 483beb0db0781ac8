"""The toy's modes, its learning curves, and learning times."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import deeplinear as dl
from deeplinear import semantics


def test_the_toys_modes(toy):
    spectrum = toy.spectrum
    assert_allclose(4 * spectrum.singular_values, np.sqrt([7, 3, 1, 1]))
    assert_allclose(spectrum.singular_values, [0.661438, 0.433013, 0.25, 0.25], atol=1e-6)
    assert_allclose(spectrum.input_variances, 0.25)
    assert_allclose(spectrum.input_vectors[:, :2].T, np.array([[1, 1, 1, 1], [1, 1, -1, -1]]) / 2)


def test_the_toy_needs_all_seven_features(toy):
    five = dl.Dataset(targets=toy.targets[:, [1, 3, 4, 5, 6]]).spectrum
    assert_allclose(4 * five.singular_values, np.sqrt([3, 1, 1, 1]))
    assert_allclose(five.input_vectors[:, 0], np.array([1, 1, 0, 0]) / np.sqrt(2), atol=1e-12)


def test_strengths_at_time_ten(toy, aligned):
    def at_ten(method, depth):
        return aligned(toy, 10, method, depth).final_strengths

    assert_allclose(at_ten("theory", 2), [2.52560, 0.43278, 0.01463, 0.01463], atol=1e-5)
    assert_allclose(at_ten("descent", 2), [2.52545, 0.43223, 0.01462, 0.01462], atol=1e-5)
    assert_allclose(at_ten("theory", 1), [2.42858, 1.58988, 0.91792, 0.91792], atol=1e-5)
    assert_allclose(at_ten("descent", 1), at_ten("theory", 1), atol=7e-5)


@pytest.mark.parametrize(("rate", "gap"), [(0.1, 0.177), (0.01, 0.0178), (0.001, 0.00178)])
def test_the_gap_to_descent_is_of_first_order(toy, aligned, rate, gap):
    one, other = (aligned(toy, 40, m, rate=rate, records=401) for m in ("theory", "descent"))
    assert np.abs(one.history[0] - other.history[0]).max() == pytest.approx(gap, rel=0.005)


@pytest.mark.parametrize(("step", "gap"), [(0.025, 0.018), (0.0025, 0.0018), (0.00025, 0.00017)])
def test_online_learning_follows_the_batch(toy, aligned, step, gap):
    batch, online = (aligned(toy, 40, rate=4 * step, batch_size=size) for size in (None, 1))
    worst = max(np.abs(batch.outputs(e) - online.outputs(e)).max() for e in batch.epochs)
    assert worst == pytest.approx(gap, rel=0.15)


def test_half_times_from_small_random_weights(toy):
    spectrum, own, mean = toy.spectrum, [], []
    for seed in range(20):
        network = dl.Network(hidden=16, init_scale=0.001)
        run = dl.learn(toy, network, epochs=4000, rate=0.01, seed=seed, records=401)
        first, second = run.weights(0)
        left, right = spectrum.output_vectors, spectrum.input_vectors
        starts = np.sum((first @ right + second.T @ left) ** 2, axis=0) / 4
        along = np.array([np.diag(left.T @ run.mapping(e) @ right) for e in run.epochs])
        halves = [
            np.interp(a / 2, c, run.times)
            for a, c in zip(spectrum.asymptotes, along.T, strict=True)
        ]
        for errors, pi0 in ((own, starts), (mean, 8e-6)):
            errors.append(
                np.abs(halves / dl.theory.half_time(spectrum.singular_values, 0.25, pi0) - 1)
            )
    assert np.max(own) < 0.047
    # A start of its own moves a half-time by 3% (one sd), so the worst of 80 varies by sample:
    # it is 9.7% for these seeds and 8.5% for the reference ones.
    assert np.quantile(mean, 0.95) < 0.085


@pytest.mark.parametrize(("method", "within"), [("theory", 0.0006), ("descent", 0.006)])
def test_learning_times(toy, aligned, method, within):
    table = semantics.learning_times(aligned(toy, method=method))
    assert list(table["mode"]) == ["1", "2", "3–4"]
    assert_allclose(table["half_time"], [7.698, 11.269, 18.420], atol=within)
    assert_allclose(table["width"], [3.322, 5.074, 8.789], atol=within)


@pytest.mark.parametrize(
    ("depth", "times"), [(2, [15.396, 22.539, 36.841]), (1, [40.733, 39.038, 36.841])]
)
def test_times_from_epsilon_to_the_end(toy, aligned, depth, times):
    spectrum = toy.spectrum
    formula = dl.theory.hitting_time(1e-4, spectrum.singular_values, 0.25, 1e-4, depth)[:3]
    assert_allclose(formula, times, atol=6e-4)
    run = aligned(toy, 45, depth=depth)
    for mode, time in enumerate(formula):
        before, after = (run.measured(round(1000 * time) + shift)[0][mode] for shift in (-7, 6))
        assert before < spectrum.asymptotes[mode] - 1e-4 <= after


@pytest.mark.parametrize("method", ["theory", "flow"])
def test_deep_against_shallow(toy, method):
    table = semantics.deep_and_shallow(toy, pi0=1e-4, method=method)
    assert_allclose(table["shallow_half_time"], 2.772, atol=1e-3 if method == "theory" else 0.01)
    assert_allclose(table["deep_half_time"], [7.698, 11.269, 18.420], rtol=0.1)
    assert table["deep_sharpness"].max() < table["shallow_sharpness"].min() / 4


@pytest.mark.parametrize("method", ["theory", "descent"])
@pytest.mark.parametrize(("pi0", "sharpness"), [(1e-2, 0.788), (1e-4, 0.432), (1e-8, 0.227)])
def test_sharpness_falls_slowly_with_the_start(toy, aligned, method, pi0, sharpness):
    table = semantics.learning_times(aligned(toy, 20, method, pi0=pi0))
    assert table["sharpness"][0] == pytest.approx(sharpness, abs=1e-3)


@pytest.mark.parametrize(
    ("values", "interval", "window"),
    [
        ((1.1, 1), 0.375, False),
        ((2, 1), 2.129, True),
        ((11, 10), 0.048, False),
        ((101, 1), 4.537, True),
    ],
)
def test_the_interval_between_two_modes(aligned, values, interval, window):
    run = aligned(
        dl.Dataset.from_spectrum(dl.Spectrum.of_values(values)),
        10,
        "theory",
        rate=1e-4,
        records=5001,
    )
    table = semantics.learning_times(run)
    assert table["half_time"].diff()[1] == pytest.approx(interval, abs=6e-4)
    assert (interval > table["width"].mean()) == window
    shares = run.history[0] / values
    assert np.any((shares[:, 0] > 0.9) & (shares[:, 1] < 0.1)) == window


def test_what_the_run_does_not_reach_is_missing(toy, aligned):
    for method in ("theory", "descent"):
        table = semantics.learning_times(aligned(toy, 12, method))
        assert table["half_time"].isna().tolist() == [False, False, True]
        assert table["width"].isna().tolist() == [False, True, True]


@pytest.mark.parametrize("method", ["theory", "descent"])
def test_acquisition_is_when_the_true_facts_are_half_known(living, aligned, method):
    run = aligned(living, 300, method, rate=0.01)
    table = semantics.acquisition(run)
    assert list(table["kind"]) == ["item"] * 16 + ["feature"] * 28
    assert table.groupby("kind")["time"].diff().min() > -1e-6
    for row in table.itertuples():
        cells = (
            np.s_[living.item_index(row.name)]
            if row.kind == "item"
            else np.s_[:, living.output_index(row.name)]
        )
        known = run.outputs(round(row.epoch))[cells][living.targets[cells] == 1]
        assert known.mean() == pytest.approx(0.5, abs=0.002)


def test_acquisition_of_nothing_is_missing():
    data = dl.Dataset(targets=[[1, 0, 0], [1, 1, 0]], output_names=["a", "b", "never"])
    table = semantics.acquisition(dl.learn(data)).set_index("name")
    assert table["time"].isna().to_dict() == {
        "item1": False,
        "item0": False,
        "a": False,
        "b": False,
        "never": True,
    }
    with pytest.raises(dl.InputError, match="criterion"):
        semantics.acquisition(dl.learn(data), criterion=1)


@pytest.mark.parametrize("method", ["theory", "descent"])
def test_a_mode_that_starts_above_a_tenth_has_no_width(toy, aligned, method):
    table = semantics.learning_times(aligned(toy, 20, method, pi0=0.2))
    assert_allclose(table["width"], [3.322, np.nan, np.nan], atol=0.01)
    assert table["sharpness"].isna().tolist() == [False, True, True]
