import dataclasses

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import deeplinear as dl

EXAMPLE = dl.datasets.compositional()
NETWORK = dl.Network(hidden=16, init_scale=1e-3)


class Ridge:
    """A learner from outside the library, whose result only predicts."""

    def fit(self, data, schedule, rng):
        shrunk = data.input_covariance + np.eye(data.input_count)
        mapping = np.linalg.solve(shrunk, data.cross_covariance.T)
        return type("Fit", (), {"predict": lambda _, inputs, epoch=None: inputs @ mapping})()


def test_a_seed_fixes_the_start_for_every_method_and_for_learn():
    chain = dl.iterate(EXAMPLE, NETWORK, generations=2, epochs=5, seed=3)
    for method in ("descent", "flow"):
        run = dl.learn(EXAMPLE, NETWORK, epochs=5, seed=3, method=method)
        assert_array_equal(run.weights(0)[0], chain[0].weights(0)[0])
    assert not np.array_equal(chain[1].weights(0)[0], chain[0].weights(0)[0])
    assert not np.array_equal(dl.learn(EXAMPLE, NETWORK, epochs=5).weights(0)[0], run.weights(0)[0])
    reused = dl.iterate(EXAMPLE, NETWORK, generations=2, epochs=5, seed=3, same_start=True)
    assert_array_equal(reused[1].weights(0)[0], chain[0].weights(0)[0])


def test_a_chain_is_labelled_and_immutable():
    chain = dl.iterate(EXAMPLE, generations=3, epochs=10, rate=0.1, records=6, seed=4)
    assert dict(chain.strengths.sizes) == {"generation": 3, "epoch": 6, "mode": 8}
    assert_allclose(chain.loss.time, np.linspace(0, 1, 6))
    assert (chain.settings["seed"], chain.settings["version"]) == (4, dl.__version__)
    with pytest.raises(dataclasses.FrozenInstanceError):
        chain[0].schedule = None


def test_a_users_own_learner_is_measured_like_any_other():
    chain = dl.iterate(EXAMPLE, Ridge(), generations=3, records=1)
    modes = EXAMPLE.spectrum
    kept = modes.input_variances / (modes.input_variances + 1)
    assert_allclose(chain.final_strengths, modes.asymptotes * kept ** np.c_[1:4])
    assert chain.loss[0, 0] == pytest.approx(
        modes.input_variances @ (modes.asymptotes * (1 - kept)) ** 2 / 2
    )


def test_a_users_own_channel_is_a_function_and_forces_simulation():
    def unchanged(parents, original, rng):
        rng.random(100)
        return dl.Dataset(original.inputs, parents[0].predict(original.inputs))

    plain = dl.iterate(EXAMPLE, generations=3, method="descent", records=1)
    own = dl.iterate(EXAMPLE, generations=3, channel=unchanged, records=1)
    assert_allclose(own.final_strengths, plain.final_strengths, atol=1e-10)
    with pytest.raises(dl.NotApplicableError, match="channel changes the modes"):
        dl.iterate(EXAMPLE, channel=unchanged, method="theory")
    with pytest.raises(dl.InputError, match="must return a Dataset"):
        dl.iterate(EXAMPLE, channel=lambda parents, original, rng: original.targets)


def test_a_child_of_several_parents_is_taught_their_mean():
    first, second = dl.iterate(EXAMPLE, NETWORK, generations=2, population=3).populations
    assert_allclose(
        second[2].data.targets, np.mean([run.outputs() for run in first], axis=0), atol=1e-14
    )
    assert not np.allclose(first[0].outputs(), first[1].outputs())


def test_a_chain_can_start_from_another_chains_language():
    whole = dl.iterate(EXAMPLE, dl.Network(pi0=1e-6), generations=6, epochs=1250, rate=0.008)
    rest = dl.iterate(
        whole[2].as_dataset(), dl.Network(pi0=1e-6), generations=3, epochs=1250, rate=0.008
    )
    assert_allclose(rest[-1].outputs(), whole[-1].outputs(), atol=1e-12)


def test_the_answer_names_a_channel_and_an_aligned_start():
    data = dl.datasets.toy()
    mixed = dl.iterate(data, channel=dl.channels.Mix(0.3), generations=2)
    assert "as changed by Mix(share=0.3)" in dl.summarise(mixed).answer[0]
    for start, told in [(None, True), ("aligned", False), ("random", False)]:
        notes = dl.learn(data, dl.Network(depth=3, start=start), epochs=5).notes
        assert any("starts aligned" in note for note in notes) == told
