import logging
import pickle

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from scipy.special import expit

import deeplinear as dl
from deeplinear.nonlinear import learner as run_module

FAMILY = dl.datasets.compositional()
TANH = dl.MLP(hidden=20, init_scale=0.05)
SHORT = {"epochs": 60, "rate": 0.05}
UNITS = {
    "tanh": (np.tanh, lambda out: 1 - out**2),
    "relu": (lambda drive: np.maximum(drive, 0), lambda out: out > 0),
    "logistic": (expit, lambda out: out * (1 - out)),
}


def backpropagate(layers, activation, data, rate, epochs, bias):
    function, slope = UNITS[activation]
    layers, biases = [w.copy() for w in layers], [np.zeros(len(w)) for w in layers]
    for epoch in range(epochs + 1):
        activities = [data.inputs]
        for weights, offsets in zip(layers[:-1], biases, strict=False):
            activities.append(function(activities[-1] @ weights.T + offsets))
        outputs = activities[-1] @ layers[-1].T + biases[-1]
        if epoch == epochs:
            return layers, activities, outputs
        error = rate * data.weights[:, None] * (data.targets - outputs)
        for weights, offsets, below in zip(
            layers[::-1], biases[::-1], activities[::-1], strict=True
        ):
            back = error @ weights * slope(below)
            weights += error.T @ below
            offsets += bias * error.sum(axis=0)
            error = back


@pytest.mark.parametrize(("depth", "batch_size"), [(1, None), (2, None), (2, 3), (4, 1)])
def test_the_identity_equals_descent(depth, batch_size):
    network = dl.Network(depth, 20, 0.1)
    shared = {"generations": 3, "epochs": 400, "rate": 0.02, "batch_size": batch_size, "seed": 5}
    linear = dl.iterate(FAMILY, network, records=5, **shared)
    ours = dl.iterate(FAMILY, dl.MLP.like(network, "identity"), records=5, **shared)
    assert linear.final_strengths[-1, 0] > 0.5
    for left, right in zip(ours[-1].model().weights, linear[-1].weights(), strict=True):
        np.testing.assert_allclose(left, right, rtol=0, atol=1e-8)
    np.testing.assert_allclose(ours.strengths, linear.strengths, rtol=0, atol=1e-8)
    np.testing.assert_allclose(ours.loss, linear.loss, rtol=0, atol=1e-8)


def test_the_identity_equals_descent_on_some_of_the_items_and_by_default():
    some = FAMILY.subset([0, 2, 3, 5, 6])
    for batch_size in (None, 3):
        shared = {"batch_size": batch_size, "seed": 1}
        linear = dl.learn(some, dl.Network(hidden=20), **shared)
        ours = dl.learn(some, dl.MLP(hidden=20, activation="identity"), **shared)
        assert ours.schedule == linear.schedule
        np.testing.assert_allclose(ours.outputs(), linear.outputs(), rtol=0, atol=1e-8)


@pytest.mark.parametrize(("activation", "bias"), [("tanh", 0), ("relu", 1), ("logistic", 1)])
def test_training_equals_backpropagation_by_hand(activation, bias):
    rng = np.random.default_rng(0)
    data = dl.Dataset(rng.normal(size=(7, 4)), rng.normal(size=(7, 3)), weights=rng.random(7))
    start = [rng.normal(0, 0.7, shape) for shape in [(6, 4), (5, 6), (3, 5)]]
    learner = dl.MLP(activation=activation, bias=bool(bias))
    run = dl.learn(data, learner, initial_weights=start, epochs=50, rate=0.05, records=2)
    for epoch in (50, 17):
        layers, activities, outputs = backpropagate(start, activation, data, 0.05, epoch, bias)
        np.testing.assert_allclose(run.outputs(epoch), outputs, atol=1e-12)
        np.testing.assert_allclose(run.model(epoch).weights[0], layers[0], atol=1e-12)
    np.testing.assert_allclose(run.hidden(17, layer=2), activities[2], atol=1e-12)
    with pytest.raises(dl.InputError, match="from 1 to 2"):
        run.hidden(layer=3)


def test_the_global_precision_is_left_alone():
    run = dl.learn(FAMILY, TANH, **SHORT)
    assert run.model().weights[0].dtype == np.float64
    assert jnp.ones(1).dtype == np.float32


def test_later_generations_and_other_schedules_compile_nothing(caplog):
    def some_items(parents, original, rng):
        return parents[0].as_dataset().subset(rng.permutation(8)[: rng.integers(3, 8)])

    def compilations(**settings):
        caplog.clear()
        with jax.log_compiles(), caplog.at_level(logging.WARNING):
            chain = dl.iterate(FAMILY, dl.MLP(hidden=11), records=3, **settings)
            assert np.isfinite(chain.final_strengths).all()
        return sum("Compiling" in record.message for record in caplog.records)

    assert compilations(generations=1, epochs=20, rate=0.05) > 0
    assert compilations(generations=6, epochs=33, rate=0.02, channel=some_items) == 0


def test_a_run_too_large_to_keep_rebuilds_its_epochs(monkeypatch):
    kept = dl.learn(FAMILY, TANH, **SHORT)
    monkeypatch.setattr(run_module, "_SNAPSHOT_BUDGET", 0)
    rebuilt = dl.learn(FAMILY, TANH, **SHORT)
    np.testing.assert_array_equal(rebuilt.strengths, kept.strengths)
    for epoch in (40, 10):
        np.testing.assert_array_equal(rebuilt.hidden(epoch), kept.hidden(epoch))


@pytest.mark.parametrize("activation", UNITS)
def test_the_defaults_learn_the_data_and_a_bottleneck_stops_early(activation):
    learner = dl.MLP(hidden=20, activation=activation)
    run = dl.learn(FAMILY, learner, seed=3, records=1)
    assert run.loss[-1] < 0.01 * FAMILY.target_power / 2
    first = dl.iterate(FAMILY, learner, generations=1, records=1)[0]
    assert 0.2 < first.loss[-1] / (FAMILY.target_power / 2) < 0.6


def test_the_pilot_lowers_a_rate_that_suits_only_the_linear_network():
    wide = dl.MLP(hidden=400, activation="logistic")
    linear_rate = dl.learn(FAMILY).schedule.rate
    with pytest.raises(dl.DivergenceError):
        dl.learn(FAMILY, wide, epochs=100, rate=linear_rate)
    run = dl.learn(FAMILY, wide, epochs=100)
    assert run.schedule.rate < linear_rate and (np.diff(run.loss) <= 0).all()


def test_a_pilot_that_cannot_fit_says_so():
    run = dl.learn(FAMILY, dl.MLP(hidden=1), records=1)
    assert "gave up" in " ".join(run.notes)


@pytest.mark.parametrize("activation", ["identity", "relu", "tanh"])
@pytest.mark.parametrize("epochs", [None, 200])
def test_divergence_is_reported(activation, epochs):
    with pytest.raises(dl.DivergenceError, match="`rate`"):
        dl.learn(FAMILY, dl.MLP(hidden=20, activation=activation), epochs=epochs, rate=5.0)


def test_steps_that_overshoot_get_a_caution():
    assert "overshoot" in dl.learn(FAMILY, TANH, epochs=300, rate=0.7).notes[-1]
    assert not dl.learn(FAMILY, TANH, epochs=300, rate=0.05).notes


def test_channels_measures_plots_and_files_work_unchanged(tmp_path):
    chain = dl.iterate(
        FAMILY, TANH, generations=3, channel=dl.channels.Mix(0.25), population=2, records=4, **SHORT
    )
    parents = np.mean([run.outputs() for run in chain.populations[0]], axis=0)
    np.testing.assert_allclose(chain[1].data.targets, 0.75 * parents + 0.25 * FAMILY.targets)
    loaded = dl.load(chain.save(tmp_path / "run.nc"))
    assert loaded.settings["activation"] == "tanh"
    np.testing.assert_array_equal(loaded.strengths, chain.strengths)
    np.testing.assert_array_equal(loaded[2].hidden(20), chain[2].hidden(20))
    assert dl.survival(loaded).equals(dl.survival(chain))
    assert dl.stages(loaded[0]).equals(dl.stages(chain[0]))
    assert dl.plot.save(dl.plot.overview(loaded), tmp_path / "figure.png").stat().st_size
    assert pickle.loads(pickle.dumps(TANH)) == TANH


WORDS = dl.lexicon.random_language((3, 3), seed=0)


@pytest.mark.parametrize(("depth", "hidden"), [(2, 200), (3, 18)])
def test_logistic_units_keep_a_vocabulary_by_default(depth, hidden):
    learner = dl.MLP(depth, hidden, activation="logistic")
    run = dl.language.iterate_words(WORDS, learner, generations=1, records=1)[0]
    assert not run.notes
    assert dl.language.distinct(dl.lexicon.decode(run)) >= 5


def test_the_identity_passes_on_the_linear_networks_words_through_a_file(tmp_path, cli):
    channel = [dl.channels.Decode(temperature=0.05), dl.channels.Mutate(0.1), dl.channels.Sample(6)]
    linear, ours = (
        dl.language.iterate_words(
            WORDS, learner, channel=channel, population=2, generations=3, records=2
        )
        for learner in (dl.Network(), dl.MLP(activation="identity"))
    )
    loaded = dl.load(ours.save(tmp_path / "words.nc"))
    assert dl.language.word_table(loaded).equals(dl.language.word_table(linear))
    assert cli("report", "words.nc", "--out", "page.html").code == 0
    page = (tmp_path / "page.html").read_text()
    assert all(word in page for word in dl.language.word_table(linear)[3][:9].dropna())


def own_model(key):
    return eqx.nn.MLP(27, 10, 12, 1, jnp.tanh, use_bias=False, use_final_bias=False, key=key)


def test_a_model_of_ones_own_trains_as_the_mlp_does():
    with jax.enable_x64():
        start = own_model(jax.random.key(0))
    weights = [np.asarray(layer.weight, float) for layer in start.layers]
    own = dl.learn(FAMILY, dl.nonlinear.EquinoxLearner(start), **SHORT)
    _, _, outputs = backpropagate(weights, "tanh", FAMILY, 0.05, 60, 0)
    np.testing.assert_allclose(own.outputs(), outputs, atol=1e-12)
    np.testing.assert_array_equal(own.model(0).layers[0].weight, weights[0])
    with pytest.raises(dl.NotApplicableError, match="activities"):
        own.hidden()


def test_a_function_gives_each_generation_new_weights_and_optax_trains_them():
    learner = dl.nonlinear.EquinoxLearner(own_model, optimizer=optax.adam)
    chain = dl.iterate(FAMILY, learner, generations=2, epochs=5, rate=0.01)
    assert np.abs(chain[0].outputs(0) - chain[1].outputs(0)).max() > 0.1
    # Adam's first step moves each weight by the step size.
    before, after = (chain[0].model(epoch).layers[1].weight for epoch in (0, 1))
    np.testing.assert_allclose(np.abs(after - before), 0.01, rtol=1e-3)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: dl.MLP(activation="sigmoid"), "one of tanh, relu, logistic"),
        (lambda: dl.MLP(hidden=0), "hidden"),
        (lambda: dl.MLP(bias="yes"), "bias"),
        (lambda: dl.MLP(precision="float16"), "precision"),
        (lambda: dl.MLP(optimizer=optax.adam(0.1)), "not optax.adam"),
        (lambda: dl.nonlinear.EquinoxLearner("model"), "an Equinox model"),
        (lambda: dl.nonlinear.EquinoxLearner(lambda key: 3), "an Equinox module"),
        (lambda: dl.nonlinear.EquinoxLearner(lambda key: own_model(key).layers[0]), "gave"),
        (lambda: dl.nonlinear.EquinoxLearner(lambda key: own_model(key).layers[1]), "27 in"),
        (lambda: dl.nonlinear.EquinoxLearner(eqx.nn.Linear), "a JAX key alone"),
        (lambda: dl.nonlinear.EquinoxLearner(eqx.nn.Identity()), "nothing to train"),
    ],
)
def test_bad_learners_are_refused(make, message):
    with pytest.raises(dl.InputError, match=message):
        dl.learn(FAMILY, make(), **SHORT)


def test_formulas_and_data_without_rows_are_refused():
    with pytest.raises(dl.NotApplicableError, match="`method='descent'`"):
        dl.learn(FAMILY, TANH, method="theory")
    with pytest.raises(dl.NotApplicableError, match="rows"):
        dl.learn(dl.Dataset.from_covariances(np.eye(2), np.eye(2)), TANH)


def test_the_command_line_gives_the_librarys_answer(cli):
    flags = ["--hidden", 20, "--init-scale", 0.05, "--epochs", 60, "--rate", 0.05, "--json"]
    result = cli("iterate", "compositional", "--activation", "tanh", "--generations", 2, *flags)
    expected = dl.iterate(FAMILY, TANH, generations=2, **SHORT).final_strengths
    np.testing.assert_allclose(result.json()["final_strengths"], expected, atol=1e-12)
    for bad in (["--activation", "swish"], ["--activation", "relu", "--method", "forecast"]):
        assert cli("learn", "compositional", *bad).code == 2
