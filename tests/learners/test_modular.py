import numpy as np
import pytest
from oracles import descend, product

import deeplinear as dl
from deeplinear.datasets import compositional
from deeplinear.systematicity import HoldOut, block_norms

NETWORK = dl.Network(2, 12, 2e-4)
BY_OUTPUT = [(None, "compositional"), (None, "holistic")]


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    return dl.Dataset(
        rng.normal(size=(9, 5)),
        rng.normal(size=(9, 6)),
        weights=rng.uniform(1, 2, 9),
        input_blocks={"a": [0, 3], "b": [1], "c": [2, 4]},
        output_blocks={"x": [5, 1], "y": [0], "z": [2, 4]},
    )


@pytest.mark.parametrize(
    ("module", "values"),
    [
        (("compositional", "compositional"), [1, 1]),
        ((None, "compositional"), [1.581139] * 2),
        ((None, "holistic"), [1.118034] * 3 + [0.866025] * 5),
    ],
)
def test_each_module_has_its_own_modes(module, values):
    part = dl.learn(compositional(), dl.Modular([module])).parts[0]
    np.testing.assert_allclose(part.data.spectrum.singular_values, values, atol=1e-6)


@pytest.mark.parametrize("method", ["theory", "forecast", "descent", "flow"])
def test_the_holistic_module_ends_at_its_norm(method):
    learner = dl.Modular(BY_OUTPUT, NETWORK)
    run = dl.learn(compositional(), learner, epochs=3000, rate=0.01, method=method, records=1)
    assert run.method == method
    assert np.linalg.norm(block_norms(run).sel(outputs="holistic")) == pytest.approx(
        1.505545, abs=1e-5
    )


@pytest.mark.parametrize("channel", [None, HoldOut([2, 7])])
def test_a_chain_matches_plain_descent_module_by_module(table, channel):
    modules = [
        dl.Module(["a", "b"], "x"),
        dl.Module("a", "y", dl.Network(1, init_scale=0.1)),
        dl.Module(None, "z", dl.Network(3, 4, 0.3)),
    ]
    learner = dl.Modular(modules, dl.Network(2, 3, 0.1))
    chain = dl.iterate(table, learner, generations=3, epochs=40, rate=0.05, channel=channel)
    wiring = [([0, 1, 3], [1, 5]), ([0, 3], [0]), ([0, 1, 2, 3, 4], [2, 4])]
    targets, rows = table.targets, np.delete(np.arange(9), [2, 7] if channel else [])
    for run in chain:
        mapping = np.zeros((6, 5))
        for part, (ins, outs) in zip(run.parts, wiring, strict=True):
            lesson = table.inputs[rows][:, ins], targets[rows][:, outs]
            layers = descend(part.weights(0), *lesson, 0.05, 40, table.weights[rows])
            mapping[np.ix_(outs, ins)] = product(layers, len(ins))
        np.testing.assert_allclose(run.mapping(), mapping, atol=1e-12)
        np.testing.assert_allclose(product(run.weights(), 5), mapping, atol=1e-12)
        assert np.all(run.mapping()[mapping == 0] == 0)
        targets = table.inputs @ mapping.T


def test_the_closed_form_follows_each_module_along_a_chain():
    learner = dl.Modular(BY_OUTPUT, dl.Network(pi0=1e-6))
    chain = dl.iterate(
        compositional(), learner, epochs=1000, rate=0.01, channel=dl.channels.Mix(0.02)
    )
    values, variances = [1.118034] * 3 + [0.8660254] * 5, [2.5] * 3 + [1.5] * 5
    expected = dl.theory.chain_strengths(10, 10.0, values, variances, 1e-6, mix=0.02)
    found = [run.parts[1].final_strengths for run in chain]
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("method", ["theory", "forecast", "descent"])
@pytest.mark.parametrize("modules", [BY_OUTPUT, [("compositional", "holistic")]])
def test_strengths_and_loss_are_those_of_the_whole_map(method, modules):
    data, settings = compositional(), {"generations": 2, "epochs": 900, "rate": 0.01}
    learner, mixing = dl.Modular(modules, dl.Network(2, 16, 2e-4)), dl.channels.Mix(0.1)
    run = dl.iterate(data, learner, method=method, channel=mixing, records=2, **settings)[1]
    mapping, modes = run.mapping(), data.spectrum
    on_modes = modes.output_vectors.T @ mapping @ modes.input_vectors
    expected = [np.linalg.svdvals(on_modes[group, group]) for group in modes.groups]
    np.testing.assert_allclose(run.final_strengths, np.concatenate(expected), atol=1e-12)
    error = run.data.targets - data.inputs @ mapping.T
    assert run.history[1][-1] == pytest.approx((error**2).sum() / 16)


def test_the_default_epochs_suit_the_items_that_are_taught():
    taught, blocks = HoldOut([0]).taught(compositional()), ("compositional", "compositional")
    alone = dl.learn(dl.select(taught, *blocks))
    assert dl.learn(taught, dl.Modular([blocks])).schedule == alone.schedule


def test_the_default_bottleneck_suits_the_modules():
    data = compositional()
    chain = dl.iterate(data, dl.Modular([("compositional", "compositional")]))
    np.testing.assert_allclose(chain[-1].outputs()[:, :2], data.targets[:, :2], atol=0.02)


@pytest.mark.parametrize(
    "settings",
    [{"method": "theory"}, {"method": "forecast"}, {"batch_size": 3}, {"channel": HoldOut([1])}],
)
def test_a_saved_chain_answers_at_any_epoch(settings, tmp_path):
    learner = dl.Modular([("compositional", "compositional"), (None, "holistic")], NETWORK)
    chain = dl.iterate(
        compositional(), learner, generations=3, epochs=1200, rate=0.01, records=3, **settings
    )
    loaded = dl.load(chain.save(tmp_path / "chain.nc"))
    np.testing.assert_array_equal(loaded.strengths, chain.strengths)
    for epoch in (777, None):
        np.testing.assert_allclose(loaded[2].mapping(epoch), chain[2].mapping(epoch), atol=1e-9)
    assert loaded.settings["modules"] == chain.settings["modules"]


def test_a_chain_can_lose_one_module_and_keep_the_other():
    learner = dl.Modular(BY_OUTPUT)
    chain = dl.iterate(compositional(), learner, generations=30, epochs=660, rate=0.01, records=1)
    assert np.abs(chain[-1].outputs()[:, 2:]).max() < 1e-5
    assert np.abs(chain[-1].outputs()[:, :2]).min() > 0.9


def test_bad_input(table):
    for modules in ([], "a", ["ab"], [("a", "x", "y")], [(3, "x")], [([], "x")]):
        with pytest.raises(dl.InputError, match="must be"):
            dl.Modular(modules)
    with pytest.raises(dl.InputError, match="more than one module"):
        dl.learn(table, dl.Modular([("a", "x"), ("b", ["x", "y"])]))
    with pytest.raises(dl.NotApplicableError, match=r"Module a → x: .*misaligned"):
        dl.learn(table, dl.Modular([("a", "x")]), method="theory")
    with pytest.raises(dl.NotApplicableError, match="rows"):
        dl.learn(compositional(100), dl.Modular(BY_OUTPUT))
    with pytest.raises(dl.DivergenceError, match="Module all → compositional"):
        dl.learn(compositional(), dl.Modular(BY_OUTPUT, NETWORK), rate=5)
