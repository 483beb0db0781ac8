"""The closed form, the forecast, stability and defaults, against real training."""

import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import deeplinear as dl
from deeplinear.kernels import curves
from deeplinear.learners.defaults import default_rate
from deeplinear.learners.linear import forecast

EXAMPLE = dl.datasets.compositional()
FIG2 = dl.Network(hidden=50, init_scale=2e-4)
MISALIGNED = dl.Dataset([[1, 0], [1, 1]], [[1, 0], [0, 2]])


def worst_gap(data, network, **settings):
    predicted, trained = (
        dl.iterate(data, network, method=method, **settings) for method in ("forecast", "descent")
    )
    return max(
        np.abs(a.history[0] - b.history[0]).max() for a, b in zip(predicted, trained, strict=True)
    )


@pytest.mark.slow
def test_the_forecast_follows_descent_over_the_whole_fig2_chain():
    gaps = [
        worst_gap(EXAMPLE, FIG2, generations=10, epochs=1250, rate=0.008, seed=seed, records=51)
        for seed in range(100)
    ]
    assert np.median(gaps) < 0.003
    assert max(gaps) < 0.01


def test_the_forecast_never_trains(monkeypatch):
    monkeypatch.delattr("deeplinear.learners.linear.simulation.SimulatedRun.train")
    chain = dl.iterate(EXAMPLE, FIG2, epochs=1250, rate=0.008, method="forecast", records=1)
    assert chain.final_strengths[-1, -1] < 0.005


def test_the_forecast_equals_its_recipe_in_a_plain_loop():
    data = dl.datasets.from_spectrum([1, 0.7, 0.2], [1, 2, 0.5])
    network, settings = dl.Network(hidden=7, init_scale=1e-3), {"epochs": 150, "rate": 0.05}
    first, second = dl.learn(data, network, **settings).weights(0)
    modes = data.spectrum
    u, v = modes.output_vectors, modes.input_vectors
    growing = (first @ v + second.T @ u) / 2
    p, memory = np.diag(np.linalg.qr(growing)[1]) ** 2, np.ones(3)
    for _ in range(150):
        x = 0.05 * (modes.singular_values - modes.input_variances * p)
        memory = memory * (1 - 0.05 * modes.input_variances * p * (2 + x)) / (1 + x) ** 2
        p = p * (1 + x) ** 2
    root = np.diag(np.sqrt(memory))
    inner = root @ np.linalg.inv(growing.T @ growing) @ root + np.diag(
        (1 - memory) / modes.asymptotes
    )
    run = dl.learn(data, network, method="forecast", **settings)
    mapping = u @ np.linalg.inv(inner) @ v.T
    assert_allclose(run.mapping(), mapping, atol=1e-10)
    assert_allclose(oracles.product(run.weights(), 3), mapping, atol=1e-10)
    assert run.loss[-1] == pytest.approx(np.sum((data.targets - data.inputs @ mapping.T) ** 2) / 6)


@pytest.mark.slow
def test_on_zoo_the_forecast_needs_twice_the_rank(published):
    zoo = dl.read_table(published / "zoo" / "zoo.data", drop=["legs", "type"])
    values, variances = zoo.spectrum.singular_values, zoo.spectrum.input_variances
    rate, medians = 0.1 / values[0], {}
    for hidden in (30, 18):
        time = dl.theory.hitting_time(0.05, values[3], variances[3], hidden * 2e-4**2 / 2)
        settings = {"generations": 5, "rate": rate, "epochs": round(time / rate), "records": 41}
        network = dl.Network(hidden=hidden, init_scale=2e-4)
        medians[hidden] = np.median(
            [worst_gap(zoo, network, seed=s, **settings) for s in range(15)]
        )
    assert medians[30] == pytest.approx(0.003, abs=0.0015)
    assert medians[18] > medians[30]


def test_one_starting_strength_misses_a_real_chain_where_the_forecast_does_not():
    gaps = dl.check(dl.iterate(EXAMPLE, FIG2, epochs=1250, rate=0.008)).gaps.set_index("method")
    assert gaps.loc["forecast", "gap"] < 0.01 < 0.05 < gaps.loc["theory", "gap"]
    assert_allclose(gaps["relative_gap"], gaps["gap"] / np.sqrt(0.6))


@pytest.mark.parametrize("depth", [1, 2, 3, 5])
def test_aligned_descent_equals_the_finite_step_recursion(depth):
    network = dl.Network(depth, pi0=1e-3, start="aligned")
    run = dl.learn(EXAMPLE, network, epochs=2000, rate=0.01, method="descent", records=[500, 900])
    values, variances = EXAMPLE.spectrum.singular_values, EXAMPLE.spectrum.input_variances
    strengths, expected = np.full(8, 1e-3), []
    for _ in range(2000):
        strengths = (
            strengths
            * (1 + 0.01 * strengths ** (1 - 2 / depth) * (values - variances * strengths)) ** depth
        )
        expected.append(strengths)
    assert_allclose(run.strengths, np.array(expected)[[499, 899, 1999]], rtol=0, atol=1e-12)
    assert_allclose(
        dl.theory.stepped_strength(900, 0.01, values, variances, 1e-3, depth), expected[899]
    )


@pytest.mark.parametrize("depth", [1, 2, 3, 6])
def test_the_closed_form_is_the_flow_from_the_aligned_start(depth):
    network = dl.Network(depth, pi0=1e-3, start="aligned")
    theory, flow = (
        dl.iterate(EXAMPLE, network, generations=3, records=9, method=m) for m in ("theory", "flow")
    )
    assert_allclose(theory.strengths, flow.strengths, atol=1e-7)
    assert_allclose(theory.loss, flow.loss, atol=1e-7)
    assert_allclose(oracles.product(theory[-1].weights(), 27), flow[-1].mapping(), atol=1e-7)


def test_a_narrow_layer_first_learns_the_largest_lambda_and_ends_with_the_largest_gain():
    data = dl.datasets.from_spectrum([1, 0.8], [4, 1])
    run = dl.learn(
        data, dl.Network(hidden=1, init_scale=1e-30), epochs=40000, rate=0.01, records=[7600]
    )
    assert_allclose(run.strengths, [[0.25, 0], [0, 0.8]], atol=2e-3)
    assert any("narrower than the rank" in note for note in run.notes)


def test_the_example_converges_at_rate_050_and_not_at_053():
    assert dl.stable_rate(EXAMPLE) == pytest.approx(0.5164, abs=5e-5)
    run = dl.learn(EXAMPLE, FIG2, epochs=2000, rate=0.5)
    assert run.loss[-1] < 1e-20
    with pytest.raises(dl.DivergenceError, match=r"largest stable rate .* 0\.5164"):
        dl.learn(EXAMPLE, FIG2, epochs=2000, rate=0.53)
    with np.errstate(all="ignore"):
        layers = oracles.descend(run.weights(0), EXAMPLE.inputs, EXAMPLE.targets, 0.53, 2000)
    assert not np.isfinite(layers[0]).all()


@given(st.integers(0, 1000), st.integers(1, 4), st.booleans())
def test_the_stable_rate_is_two_over_the_sharpest_curvature(seed, depth, aligned):
    rng = np.random.default_rng(seed)
    data = dl.Dataset(rng.normal(size=(7, 3)), rng.normal(size=(7, 2)))
    data = (
        dl.datasets.from_spectrum(rng.uniform(0.2, 2, 3), rng.uniform(0.2, 2, 3))
        if aligned
        else data
    )
    best = np.linalg.lstsq(data.inputs, data.targets)[0].T
    u, s, vt = np.linalg.svd(best, full_matrices=False)
    layers = [np.diag(s ** (1 / depth))] * depth
    layers[0] = layers[0] @ vt
    layers[-1] = u @ layers[-1]
    jacobian = np.hstack(
        [
            np.kron(
                oracles.product(layers[i + 1 :], len(layers[i])),
                data.inputs @ oracles.product(layers[:i], 3).T,
            )
            for i in range(depth)
        ]
    )
    sharpness = np.linalg.norm(jacobian, 2) ** 2 / data.item_count
    assert dl.stable_rate(data, depth) == pytest.approx(2 / sharpness, rel=1e-8)


@pytest.mark.parametrize(("depth", "excess"), [(1, 1.02), (2, 5)])
def test_misaligned_data_that_oscillate_or_explode_are_reported(depth, excess):
    limit, network = dl.stable_rate(MISALIGNED, depth), dl.Network(depth)
    assert dl.learn(MISALIGNED, network, epochs=3000, rate=0.95 * limit).loss[-1] < 1e-12
    with pytest.raises(dl.DivergenceError, match=f"{limit:.4g}"):
        dl.learn(MISALIGNED, network, epochs=3000, rate=excess * limit)


def test_weights_too_large_for_a_stable_rate_are_named_as_the_cause():
    with pytest.raises(dl.DivergenceError, match="starting weights are too large"):
        dl.learn(EXAMPLE, dl.Network(init_scale=5.0))


@pytest.mark.parametrize(
    ("data", "network", "settings", "message"),
    [
        (MISALIGNED, dl.Network(method="theory"), {}, "misaligned"),
        (MISALIGNED, dl.Network(method="forecast"), {}, "misaligned"),
        (EXAMPLE, dl.Network(3, method="forecast"), {}, "for depth 2"),
        (EXAMPLE, dl.Network(3, init_scale=0.01, method="theory"), {}, "only the aligned start"),
        (EXAMPLE, dl.Network(hidden=4, method="forecast"), {}, "narrower than the rank"),
        (EXAMPLE, dl.Network(init_scale=0.5, method="theory"), {}, "not small"),
        (EXAMPLE, dl.Network(method="forecast"), {"rate": 0.3}, "not below 0.5"),
        (EXAMPLE, dl.Network(method="flow"), {"batch_size": 1}, "batches"),
    ],
)
def test_a_method_is_refused_where_it_does_not_hold(data, network, settings, message):
    with pytest.raises(dl.NotApplicableError, match=message):
        dl.learn(data, network, **settings)


@pytest.mark.parametrize(
    ("data", "network", "method", "reason"),
    [
        (EXAMPLE, dl.Network(), "theory", "aligned"),
        (EXAMPLE, dl.Network(4, pi0=0.01), "theory", "aligned"),
        (EXAMPLE, dl.Network(hidden=20), "descent", "a width"),
        (MISALIGNED, dl.Network(), "descent", "misaligned"),
    ],
)
def test_auto_says_what_it_takes_and_why(data, network, method, reason):
    run = dl.learn(data, network)
    assert run.method == method
    assert reason in run.notes[0]


def test_widths_and_scales_may_differ_by_layer():
    run = dl.learn(EXAMPLE, dl.Network(3, [200, 100], [1e-2, 1e-3, 2e-2]), epochs=1)
    assert [layer.shape for layer in run.weights(0)] == [(200, 27), (100, 200), (10, 100)]
    assert_allclose([layer.std() for layer in run.weights(0)], [1e-2, 1e-3, 2e-2], rtol=0.1)


@pytest.mark.parametrize(
    ("records", "epochs"),
    [(1, (10,)), (3, (0, 5, 10)), ([4, 2], (2, 4, 10)), (99, tuple(range(11)))],
)
def test_records_always_include_the_last_epoch(records, epochs):
    assert tuple(dl.learn(EXAMPLE, epochs=10, records=records).strengths.epoch) == epochs


@pytest.mark.parametrize("units", [1e-8, 1.0, 1e6])
@pytest.mark.parametrize("depth", [2, 3])
def test_defaults_give_a_meaningful_run_in_any_units(examples, units, depth):
    table = dl.read_table(examples / "living_things.csv").targets
    data, network = dl.Dataset(targets=table * units), dl.Network(depth)
    asymptotes = data.spectrum.asymptotes
    assert default_rate(data, depth) <= 0.100001 * dl.stable_rate(data, depth)
    assert_allclose(dl.learn(data, network).final_strengths, asymptotes, rtol=2e-3)
    learned = dl.iterate(data, network, records=1).final_strengths > asymptotes / 2
    assert 3 <= learned[0].sum() <= 7
    assert learned[-1].any()


def unevenly_scaled(seed):
    """A regression whose columns differ in size and offset, as raw measurements do."""
    rng = np.random.default_rng(seed)
    items, ins, outs = rng.integers(8, 40), rng.integers(2, 7), rng.integers(1, 6)
    inputs = rng.normal(size=(items, ins))
    targets = inputs @ rng.normal(size=(ins, outs)) + 0.3 * rng.normal(size=(items, outs))
    return dl.Dataset(
        (inputs + rng.choice([0, 0, 3, 100], ins)) * 10 ** rng.uniform(-1.5, 1.5, ins),
        (targets + rng.choice([0, 0, 5], outs)) * 10 ** rng.uniform(-1, 1, outs),
    )


# On these, the map outgrows the asymptotes λ/δ, and a rate taken from those alone diverges.
@pytest.mark.parametrize("seed", [14, 19, 31, 59, 64, 108, 110])
@pytest.mark.parametrize("epochs", [None, 30_000])
def test_the_default_rate_is_stable_on_unevenly_scaled_inputs(seed, epochs):
    data = unevenly_scaled(seed)
    run = dl.iterate(data, generations=1, epochs=epochs, records=20)[0]
    assert run.schedule.epochs <= 1_000_000
    assert (np.diff(run.loss) <= 1e-9 * data.target_power).all()
    assert run.loss[-1] < run.loss[0]


def test_nearly_collinear_inputs_do_not_slow_the_default_rate():
    rng = np.random.default_rng(0)
    inputs, targets = rng.normal(size=(2, 40, 3))
    twice = np.column_stack([inputs, inputs[:, 0] + 1e-7 * rng.normal(size=40)])
    plain, collinear = (default_rate(dl.Dataset(x, inputs + targets)) for x in (inputs, twice))
    assert collinear > plain / 3


def test_defaults_that_stop_short_say_so(examples):
    table = dl.read_table(examples / "living_things.csv").targets
    assert "`center`" not in " ".join(dl.learn(dl.Dataset(targets=table)).notes)
    assert "do not wait for mode 2" in dl.learn(dl.Dataset(targets=table + 1000)).notes[-1]
    stiff = unevenly_scaled(110)
    assert "stops at 1,000,000 epochs" in " ".join(dl.learn(stiff, records=1).notes)


def test_a_width_at_depth_one_gets_a_note():
    assert "no hidden layer" in dl.learn(EXAMPLE, dl.Network(1, hidden=5)).notes[-1]


def test_the_forecast_passes_through_its_records_once_and_in_short_calls(monkeypatch):
    settings = {"epochs": 1250, "rate": 0.008, "method": "forecast"}
    halfway = dl.learn(EXAMPLE, FIG2, **settings).measured(625)[0]
    steps, calls = curves.forecast_steps, []
    monkeypatch.setattr(forecast, "_CHUNK", 80)
    monkeypatch.setattr(curves, "forecast_steps", lambda *a: calls.append(a[-1]) or steps(*a))
    assert_allclose(dl.learn(EXAMPLE, FIG2, **settings).strengths.sel(epoch=625), halfway, 1e-14)
    assert (sum(calls), max(calls)) == (1250, 10)


@pytest.mark.parametrize(
    "make",
    [
        lambda: dl.Network(depth=0),
        lambda: dl.Network(hidden=2.5),
        lambda: dl.Network(3, hidden=[4]),
        lambda: dl.Network(init_scale=float("nan")),
        lambda: dl.Network(method="exact"),
        lambda: dl.learn(EXAMPLE, dl.Network(init_scale=1e-3, pi0=0.5)),
        lambda: dl.learn(EXAMPLE, initial_weights=[np.eye(3)]),
        lambda: dl.learn(EXAMPLE, epochs=5, records=[6]),
        lambda: dl.learn(EXAMPLE, seed=-1),
        lambda: dl.learn(np.eye(3)),
    ],
)
def test_bad_settings_are_input_errors(make):
    with pytest.raises(dl.InputError):
        make()


def test_a_job_too_large_for_memory_is_refused_before_it_allocates():
    with pytest.raises(dl.TooLargeError, match="`hidden`"):
        dl.learn(EXAMPLE, dl.Network(3, hidden=10**7))
    with pytest.raises(dl.TooLargeError, match="`generations`"):
        dl.iterate(EXAMPLE, generations=10**12)
