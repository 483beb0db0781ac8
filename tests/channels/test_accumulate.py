import numpy as np
import pytest

import deeplinear as dl
from deeplinear.channels import Accumulate, Decode, Mix, Noise, Sample

FAMILY, TOY = dl.datasets.compositional(), dl.datasets.toy()
FIG2 = {"epochs": 1250, "rate": 0.008, "records": 1}
RNG = np.random.default_rng(0)
MISALIGNED = dl.Dataset(RNG.normal(size=(9, 4)), RNG.normal(size=(9, 3)))
START = [RNG.normal(0, 0.1, shape) for shape in ((5, 4), (3, 5))]
SHORT = {"epochs": 40, "rate": 0.05, "initial_weights": START}


@pytest.mark.parametrize("spectrum_only", [False, True])
def test_the_closed_form_of_the_example(spectrum_only):
    data = dl.datasets.compositional(spectrum_only=spectrum_only)
    chain = dl.iterate(data, dl.Network(pi0=1e-6), generations=100, channel=Accumulate(), **FIG2)
    assert chain.method == "theory"
    expected = [0.567505, 0.561239, 0.548652, 0.534164, 0.156873]
    np.testing.assert_allclose(chain.final_strengths[[0, 1, 4, 9, 99], -1], expected, atol=1e-6)


def test_the_half_life_is_predicted_beyond_the_chain():
    chain = dl.iterate(FAMILY, dl.Network(pi0=1e-6), generations=3, channel=Accumulate(), **FIG2)
    assert dl.survival(chain)["half_life"][2] == 83


def test_it_equals_learning_from_a_table_that_really_grows():
    chain = dl.iterate(MISALIGNED, generations=5, channel=Accumulate(), **SHORT)
    tables = [MISALIGNED.targets]
    for run in chain:
        grown = dl.Dataset(np.tile(MISALIGNED.inputs, (len(tables), 1)), np.vstack(tables))
        literal = dl.learn(grown, **SHORT)
        np.testing.assert_allclose(run.mapping(), literal.mapping(), atol=1e-12)
        spread = np.var(tables, axis=0).sum(axis=1).mean() / 2
        np.testing.assert_allclose(literal.loss - run.loss, spread, atol=1e-12)
        tables.append(literal.predict(MISALIGNED.inputs))
    assert any("the loss is lower" in note for note in chain.notes)


def test_later_steps_do_not_enter_the_history():
    channel = Decode() >> Accumulate() >> Mix(0.2) >> Sample(3)
    chain = dl.iterate(TOY, dl.Network(hidden=8), generations=4, channel=channel)
    said = [TOY.targets, *((run.outputs() > 0.5) * 1.0 for run in chain[:3])]
    expected = 0.2 * TOY.targets + 0.8 * np.mean(said, axis=0)
    # Everything grows, so decoding has no other value for that feature.
    expected[:, 0] = 1
    np.testing.assert_allclose(chain[3].data.targets, expected[chain[3].data.origin_rows])


def test_a_population_s_child_accumulates_its_own_ancestors():
    chain = dl.iterate(TOY, dl.Network(hidden=8), generations=3, channel=Accumulate(), population=3)
    said = [np.mean([run.outputs() for run in runs], axis=0) for runs in chain.populations[:2]]
    for child in chain.populations[2]:
        np.testing.assert_allclose(child.data.targets, (TOY.targets + sum(said)) / 3, atol=1e-12)


def test_a_channel_of_one_s_own_may_come_first():
    def rebuilt(parents, original, rng):
        return dl.Dataset(original.inputs, parents[0].outputs())

    own, plain = (
        dl.iterate(MISALIGNED, generations=4, channel=[*first, Accumulate()], **SHORT)
        for first in ([rebuilt], [])
    )
    np.testing.assert_allclose(own.final_strengths, plain.final_strengths, atol=1e-12)


def test_no_history_passes_between_chains_or_reruns(tmp_path):
    channel = Noise(0.1) >> Accumulate()
    first, second = (dl.iterate(MISALIGNED, generations=4, channel=channel, **SHORT) for _ in "ab")
    loaded = dl.load(first.save(tmp_path / "run.nc"))
    for again in (second, dl.rerun(first), loaded, dl.rerun(loaded)):
        np.testing.assert_array_equal(again.final_strengths, first.final_strengths)
    # A chain that starts from another's lesson takes that as its original.
    heir = dl.iterate(first[3].data, generations=2, channel=Accumulate(), **SHORT)
    np.testing.assert_allclose(heir[1].data.targets, (heir.data.targets + heir[0].outputs()) / 2)


def test_the_forecast_follows_descent():
    network = dl.Network(hidden=50, init_scale=2e-4)
    chain = dl.iterate(FAMILY, network, channel=Accumulate(), **FIG2)
    assert dl.check(chain).gaps.set_index("method")["gap"]["forecast"] < 0.006


def test_what_is_refused():
    with pytest.raises(dl.NotApplicableError, match="full batch"):
        dl.iterate(TOY, channel=Accumulate(), batch_size=2)
    with pytest.raises(dl.NotApplicableError, match="all the original items"):
        dl.iterate(TOY, channel=Sample(3) >> Accumulate())
    with pytest.raises(dl.InputError, match="only once"):
        Accumulate() >> Accumulate()
    with pytest.raises(dl.NotApplicableError, match="ancestors"):
        Accumulate()([dl.iterate(TOY, generations=2)[1]], TOY, RNG)


def test_the_flag(cli):
    flags = "--pi0", 1e-6, "--epochs", 1250, "--rate", 0.008, "--accumulate", "--json"
    result = cli("iterate", "compositional", *flags).json()
    assert result["final_strengths"][9][-1] == pytest.approx(0.534164, abs=1e-6)
