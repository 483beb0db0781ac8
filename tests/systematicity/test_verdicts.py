import numpy as np
import pandas as pd
import pytest

import deeplinear as dl
from deeplinear.datasets import compositional
from deeplinear.systematicity import by_generation, expressivity, verdicts

NETWORK = dl.Network(2, 50, 2e-4)
SETTINGS = {"epochs": 1250, "rate": 0.008, "records": 1}
BITS = ("compositional", "compositional")


def first_group_only(data, network=None):
    network = network or dl.Network(pi0=1e-12)
    return dl.iterate(data, network, generations=3, epochs=1200, rate=0.008, records=1)


def test_the_example_with_only_the_first_group_left():
    data = compositional()
    chain = first_group_only(data)
    last = by_generation(chain, tolerance=0.005).iloc[-1]
    assert (last["rank"], last["expressivity"], last["rcr"]) == (2, 4, 0.5)
    outputs = chain[-1].outputs()
    np.testing.assert_allclose(outputs[:, :2], data.targets[:, :2], atol=1e-3)
    assert set(outputs[:, 2:].round(2).ravel()) == {-0.5, 0, 0.5}
    row = verdicts(chain).iloc[0]
    assert (row["holds"], row["output_rcr"], row["whole_output_rcr"]) == (True, 0.5, 1)


def test_every_item_keeps_its_own_signal_only_if_every_bit_is_an_output():
    assert expressivity(first_group_only(compositional(3, 3))) == 8
    assert expressivity(first_group_only(compositional(3, 1))) == 2


@pytest.mark.parametrize("seed", range(3))
def test_the_drift_of_real_networks_adds_no_signals(seed):
    chain = dl.iterate(compositional(), NETWORK, generations=4, epochs=700, rate=0.008, seed=seed)
    table = by_generation(chain)
    assert table.iloc[-1][["rank", "expressivity", "output", "weak_input"]].tolist() == [
        2,
        4,
        True,
        True,
    ]


def test_rank_falls_as_the_third_group_is_lost():
    chain = dl.iterate(compositional(), dl.Network(pi0=1e-6), **SETTINGS)
    table = by_generation(chain, tolerance=0.005)
    assert table["rank"].tolist() == [8] * 7 + [3] * 3
    assert table["output"].tolist() == table["weak_full"].tolist() == [False] * 7 + [True] * 3
    assert not table["input"].any()
    assert table.attrs["data"] == {"rank": 8, "expressivity": 8, "rcr": 1}
    expected = [np.linalg.norm(run.mapping()[:, 3:]) for run in chain]
    np.testing.assert_allclose(table["leak"], expected)


def test_the_numbers_behind_the_verdicts_on_the_data():
    table = verdicts(compositional()).set_index("verdict")
    assert table["holds"].all()
    numbers = ["input_rcr", "whole_input_rcr", "output_rcr", "whole_output_rcr"]
    assert table.loc["full", numbers].tolist() == [3 / 8, 1, 1 / 2, 1]
    assert table.loc["full", ["input_rank", "needed_rank"]].tolist() == [3, 2]
    assert not verdicts(compositional(), inputs="holistic", outputs="holistic")["holds"].any()


def test_only_weights_that_are_zero_make_a_network_input_systematic():
    data, blocks = compositional(), dict(zip(("inputs", "outputs"), BITS, strict=True))
    modular = dl.learn(data, dl.Modular([BITS, (None, "holistic")], NETWORK), **SETTINGS)
    assert verdicts(modular, **blocks)["holds"].all()
    assert verdicts(modular, **blocks)["leak"][1] == 0
    # A leak far below the tolerance is a leak all the same.
    tiny = verdicts(dl.learn(compositional(200), epochs=2000, rate=0.01), **blocks)
    assert 0 < tiny["leak"][1] < 1e-25
    assert tiny["holds"].tolist() == [True, False, False, True, True, True]


def test_a_module_that_reads_only_the_holistic_inputs_is_not_even_weakly_input_systematic():
    learner = dl.Modular([("holistic", "compositional")], NETWORK)
    table = verdicts(dl.learn(compositional(), learner, **SETTINGS))
    assert table["holds"].tolist() == [True, False, False, True, False, False]


def test_a_partly_kept_group_has_no_limit():
    chain = dl.iterate(
        compositional(), dl.Network(2, 5, 2e-4), generations=1, epochs=4000, rate=0.008
    )
    table = verdicts(chain)
    assert table["holds"].tolist() == [True, False, False, None, None, None]
    assert "partly kept" in table["reason"][3]


def test_the_family_formulas_are_not_used_on_altered_data():
    data = compositional()
    for altered in (data.subset(range(6)), first_group_only(data)[-1].as_dataset()):
        for subject in (altered, dl.iterate(altered, generations=2, records=1)):
            assert verdicts(subject)["holds"].tolist()[3:] == [None] * 3


def test_silence_is_not_systematic():
    table = verdicts(dl.learn(compositional(), epochs=1))
    assert not table["holds"].any()
    assert "empty" in table["reason"][0]


def test_a_table_of_ones_own():
    # Three animals, each told by its own input, in two sizes that the first output reports.
    size = np.array([[1.0], [-1]] * 3)
    data = dl.Dataset(
        np.hstack([size, np.eye(6)]),
        np.hstack([size, np.eye(6)]),
        input_blocks={"size": [0]},
        output_blocks={"word": [0]},
    )
    assert verdicts(data)["holds"].tolist() == [False, None, None, None, None, None]
    table = verdicts(data, inputs="size", outputs="word")
    assert table["holds"].tolist() == [True, True, True, None, None, None]
    assert table["input_rcr"][1] == 1 / 2
    assert expressivity(data) == 6
    assert expressivity(data, outputs="word") == 2


def test_a_wide_table_matches_the_plain_ratio_of_its_outputs():
    rng = np.random.default_rng(0)
    data = dl.Dataset(targets=rng.integers(0, 2, (30, 80)))
    chain = dl.iterate(data, generations=4)
    table = by_generation(chain)
    ratio, tolerance = dl.systematicity.rank_cardinality_ratio, table.attrs["tolerance"]
    assert table["rcr"].tolist() == [ratio(None, run.outputs(), tolerance) for run in chain]
    assert table["rank"].iloc[-1] < 30


def test_a_learner_without_weights_gets_no_input_verdict():
    class Parrot:
        def fit(self, data, schedule, rng):
            return self

        def predict(self, inputs, epoch=None):
            return inputs[:, :2] @ np.eye(2, 10)

    run = dl.learn(compositional(), Parrot())
    assert verdicts(run)["holds"].tolist() == [True, None, None, None, None, None]
    with pytest.raises(dl.NotApplicableError, match="linear map"):
        dl.systematicity.block_norms(run)


@pytest.mark.parametrize("nx", [3, 100])
def test_a_loaded_chain_gives_the_same_table(nx, tmp_path):
    chain = dl.iterate(compositional(nx), NETWORK if nx == 3 else None, generations=3, records=2)
    loaded = dl.load(chain.save(tmp_path / "chain.nc"))
    pd.testing.assert_frame_equal(by_generation(loaded), by_generation(chain))


def test_bad_input():
    for nx in (3, 100):
        with pytest.raises(dl.InputError, match="Nearest: 'holistic'"):
            verdicts(compositional(nx), outputs="holistc")
    with pytest.raises(dl.InputError, match="a Run or a Chain"):
        by_generation(compositional())
    with pytest.raises(dl.NotApplicableError, match="rows"):
        verdicts(dl.Dataset.from_covariances(np.eye(2), np.eye(2)))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("epochs", [1, 150, 400])
def test_the_closed_form_counts_as_its_written_outputs_do(seed, epochs):
    table = np.random.default_rng(seed).random((14, 20)) < 0.3
    data = dl.Dataset(targets=table[[*range(14), 0, 1]])
    chain = dl.iterate(data, generations=3, epochs=epochs, rate=0.2, method="theory", records=1)
    found = by_generation(chain, tolerance=0.5)
    ratio = dl.systematicity.rank_cardinality_ratio
    assert list(found["rcr"]) == [ratio(None, run.outputs(), 0.5) for run in chain]
    assert found.attrs["data"]["rcr"] == ratio(None, data.targets, 0.5)
    assert found.attrs["data"]["rank"] == np.linalg.matrix_rank(data.targets, tol=0.5)
