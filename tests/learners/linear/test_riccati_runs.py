import numpy as np
import pytest

import deeplinear as dl
from deeplinear.theory.riccati import measured_imbalance

S = np.array([[1, 0.5], [0, 1], [0.5, -0.5]])
A = [[[0.3, 0.1], [-0.2, 0.4]], [[0.1, 0.4], [0, 0], [0.3, -0.2]]]
TOY, FAMILY = dl.datasets.toy(), dl.datasets.compositional()


def white(cross, variance=1.0):
    return dl.Dataset.from_covariances(variance * np.eye(2), cross)


def similarities(run, epoch=None):
    first, second = run.weights(epoch)
    stack = np.vstack([first.T, second])
    return stack @ stack.T


def test_given_weights_and_a_second_task():
    run = dl.learn(white(S), initial_weights=A, method="riccati", epochs=30, rate=0.1)
    expected = [[0.968319498, 0.519759477], [0.030160572, 0.965372917], [0.508229585, -0.513926]]
    np.testing.assert_allclose(run.mapping(), expected, rtol=0, atol=1e-9)
    other = white([[0, 1], [1, 0], [-0.5, 0.5]])
    run = dl.learn(other, initial_weights=run.weights(), method="riccati", epochs=2, rate=1.0)
    expected = [[0.465277639, 0.65493497], [0.358325465, 0.485950967], [0.056633118, 0.056588891]]
    np.testing.assert_allclose(run.mapping(), expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize(("hidden", "imbalance"), [(2, 0), (9, 0), (3, -0.7), (2, 0.4), (7, 2)])
def test_a_chain_from_large_weights_is_the_flow(hidden, imbalance):
    network = dl.Network(hidden=hidden, init_scale=0.5, imbalance=imbalance)
    exact = dl.iterate(TOY, network, method="riccati", generations=3, epochs=300, rate=0.01)
    flow = dl.rerun(exact, "flow")
    np.testing.assert_allclose(exact.strengths, flow.strengths, atol=1e-7)
    np.testing.assert_allclose(exact.loss, flow.loss, atol=1e-7)
    np.testing.assert_allclose(similarities(exact[2], 77), similarities(flow[2], 77), atol=1e-7)


@pytest.mark.parametrize("channel", [dl.channels.Noise(0.1), dl.channels.Accumulate()])
def test_any_channel_that_keeps_the_items(channel):
    exact = dl.iterate(TOY, method="riccati", generations=3, channel=channel, records=3)
    np.testing.assert_allclose(exact.strengths, dl.rerun(exact, "flow").strengths, atol=1e-6)


def test_descent_differs_in_proportion_to_the_rate():
    gaps = []
    for rate in (0.01, 0.001):
        network = dl.Network(hidden=3, init_scale=0.3, imbalance=0)
        run = dl.learn(TOY, network, method="riccati", epochs=round(10 / rate), rate=rate)
        agreement = dl.check(run)
        assert set(agreement.refusals) == {"theory", "forecast"}
        gaps.append(agreement.gaps.set_index("method")["gap"]["riccati"])
    assert gaps[0] / gaps[1] == pytest.approx(10, rel=0.05)


def test_gaussian_weights_are_refused_and_balancing_keeps_their_map():
    run = dl.learn(TOY, dl.Network(2, 16, 0.3), epochs=1)
    with pytest.raises(dl.NotApplicableError, match="`imbalance=0`"):
        dl.rerun(run, "riccati")
    balanced = dl.learn(TOY, dl.Network(2, 16, 0.3, imbalance=0), epochs=1)
    np.testing.assert_allclose(balanced.mapping(0), run.mapping(0), atol=1e-14)
    assert measured_imbalance(balanced.weights(0)) == pytest.approx((0, 0), abs=1e-14)


def test_epochs_do_not_depend_on_the_order_of_asking():
    one, other = (dl.learn(TOY, method="riccati", epochs=20_000, rate=0.1) for _ in range(2))
    one.mapping(4000), one.mapping(15_000)
    assert np.array_equal(one.mapping(9000), other.mapping(9000))


@pytest.mark.parametrize(
    ("data", "network", "settings", "cause"),
    [
        (FAMILY, dl.Network(), {}, "span only 8 of the 27 inputs"),
        (dl.Dataset(targets=TOY.targets, weights=[1, 2, 3, 4]), dl.Network(), {}, "variances"),
        (TOY, dl.Network(3), {}, "depth 2"),
        (TOY, dl.Network(1), {}, "depth 2"),
        (TOY, dl.Network(), {"batch_size": 2}, "batches"),
        (TOY, dl.Network(), {"channel": dl.channels.Sample(3)}, "span only 3 of the 4"),
        (white(S), dl.Network(initial_weights=[np.eye(2), S]), {}, "not balanced"),
        (TOY, dl.Network(), {"epochs": 10**12}, "Lower `epochs`"),
        (dl.datasets.compositional(spectrum_only=True), dl.Network(), {}, "spectrum"),
    ],
)
def test_it_is_refused_where_it_does_not_hold(data, network, settings, cause):
    with pytest.raises(dl.NotApplicableError, match=cause):
        dl.iterate(data, network, method="riccati", **settings)


@pytest.mark.parametrize("method", ["riccati", "theory"])
@pytest.mark.parametrize("modular", [False, True])
def test_saved_chains(method, modular, tmp_path):
    learner = dl.Network(imbalance=0.2)
    learner = dl.Modular([dl.Module(None, None)], learner) if modular else learner
    chain = dl.iterate(TOY, learner, method=method, generations=3)
    loaded = dl.load(chain.save(tmp_path / "run.nc"))
    np.testing.assert_allclose(similarities(loaded[2], 7), similarities(chain[2], 7), atol=1e-12)
    np.testing.assert_allclose(dl.rerun(loaded).strengths, chain.strengths, atol=1e-12)


def test_the_command_line(cli, examples):
    flags = "--method", "riccati", "--hidden", 3, "--imbalance", -0.5
    result = cli("learn", examples / "living_things.csv", *flags, "--check", "--json").json()
    assert result["settings"]["imbalance"] == -0.5
    assert [row["method"] for row in result["check"]["gaps"]] == ["riccati"]
    refused = cli("learn", "toy", "--method", "riccati", "--init-scale", 0.3)
    assert refused.code == 2
    assert "--imbalance 0" in refused.err


@pytest.mark.parametrize("imbalance", [0, 30])
def test_start_from_a_saved_run(imbalance, tmp_path):
    network = dl.Network(hidden=3, init_scale=0.3, imbalance=imbalance)
    first = dl.learn(TOY, network, method="riccati", epochs=500, rate=0.01)
    names = {"item_names": TOY.item_names, "output_names": TOY.output_names}
    other = dl.Dataset(targets=TOY.targets[[2, 1, 0, 3]], **names)
    earlier = dl.load(first.save(tmp_path / "first.nc"))
    second = dl.learn(other, start_from=earlier, method="riccati", records=11)
    np.testing.assert_allclose(second.mapping(0), first.mapping(), atol=1e-12)
    np.testing.assert_allclose(second.loss, dl.rerun(second, "flow").loss, atol=1e-7)
    np.testing.assert_allclose(second.mapping(), dl.rerun(second, "descent").mapping(), atol=0.05)


def test_the_sweep_keys():
    network = {"method": "riccati", "imbalance": [0, 1]}
    bottleneck = {"epochs": 200, "rate": 0.1, "generations": 3}
    grid = {"dataset": {"source": "toy"}, "network": network, "bottleneck": bottleneck}
    table = dl.sweep(grid | {"channel": {"accumulate": [False, True]}}, workers=1)
    last = table[table["generation"] == 2].set_index(["imbalance", "accumulate"])
    direct = dl.iterate(
        TOY,
        dl.Network(imbalance=1, method="riccati"),
        channel=dl.channels.Accumulate(),
        **bottleneck,
    )
    assert last["loss"].nunique() == 4
    assert last["loss"][1, True] == pytest.approx(float(direct.loss[-1, -1]))
