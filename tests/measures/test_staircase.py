"""The staircase against the closed form's check values, and against trained networks."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import deeplinear as dl
from deeplinear.channels import Mix
from deeplinear.measures.dimensions import above_noise

PINNED = dl.Network(pi0=1e-6)


@pytest.fixture(scope="module")
def leuven_table(published):
    return dl.read_table(published / "leuven" / "animal_exemplar_features_sum.csv")


def zipf(data):
    return dl.Dataset(targets=data.targets, weights=1 / np.arange(1, data.item_count + 1))


def last_shares(data, time, seed=0, **options):
    chain = dl.iterate(data, dl.Network(hidden=48), time=time, seed=seed, records=1, **options)
    return chain[-1].shares()


def test_the_closed_forms_times(living):
    table = dl.staircase(living, PINNED).table[:6]
    assert_allclose(table["learned"], [17.08, 24.46, 34.80, 37.13, 42.36, 55.06], atol=0.006)
    assert_allclose(table["survives"], [22.39, 32.23, 46.08, 49.21, 56.24, 73.40], atol=0.006)
    longer = dl.staircase(living, PINNED, generations=100).table["survives"][:6]
    assert_allclose(longer, [25.31, 36.52, 52.34, 55.92, 63.98, 83.65], atol=0.006)


def test_leuvens_times(leuven_table):
    table = dl.staircase(leuven_table, PINNED).table[:6]
    assert_allclose(table["survives"], [5.86, 14.90, 16.25, 18.78, 20.90, 28.13], atol=0.006)


@pytest.mark.parametrize(("weighted", "margin"), [(False, 0.1), (True, 0.2)])
@pytest.mark.parametrize("channel", [None, Mix(0.3)])
def test_real_networks_keep_a_dimension_just_above_its_time_and_not_below(
    living, weighted, margin, channel
):
    data = zipf(living) if weighted else living
    for place, time in enumerate(dl.staircase(data, channel=channel).table["survives"][:6]):
        assert last_shares(data, time * (1 + margin), channel=channel)[place] > 0.5
        assert last_shares(data, time * (1 - margin), channel=channel)[place] < 0.5


@pytest.mark.slow
def test_leuven_with_zipf_weights(leuven_table):
    data, network = zipf(leuven_table), dl.Network(hidden=24, pi0=1e-6)
    wanted = {
        4: [0.80, 0.61, 0.06, 0.01],
        8: [0.97, 0.87, 0.68, 0],
        16: [1, 0.97, 0.85, 0.73, 0.29],
    }
    for time, shares in wanted.items():
        chain = dl.iterate(data, network, time=time, rate=0.004, records=1)
        assert_allclose(chain[-1].shares()[: len(shares)], shares, atol=0.02)
    steps = dl.staircase(data, network, longest=26).steps
    assert [steps.survivors(time) for time in (4, 8, 24)] == [2, 3, 8]


def test_a_dimension_keeps_its_number_when_a_later_one_overtakes_it(leuven_frequencies):
    chain = dl.iterate(leuven_frequencies, PINNED, epochs=4592, rate=0.004, records=1)
    assert_allclose(dl.dimension_shares(chain)[:3, 2], [0.71, 0.43, 0.11], atol=0.03)
    found = dl.summarise(chain)
    said, table = " ".join(found.answer), found.tables["dimensions"].frame
    assert "keeps dimensions 1, 2 and 4. The first learner also had dimension 3" in said
    assert "bee holds 76% of the weight, so the table counts as 1.7" in said
    assert table["name"][0] == "what all items share" and "herring" in table["name"][2]
    items = found.tables["item_fates"].frame
    assert items["most_like"][items["volume"] < 0.5].count() == 0
    assert (found.tables["illusions"].frame["since"] > 0).all()


def test_any_learner_has_a_ladder_of_whole_chains(living):
    steps = dl.staircase(living, dl.Network(hidden=3), generations=3, longest=60).steps
    assert steps.longest == 60 and steps.table["survives"].count() == 3


def test_signal_and_noise(living, leuven_table, published):
    kemp = dl.read_table(next((published / "kemp").glob("*.mat")))
    assert list(map(above_noise, (leuven_table, kemp, living))) == [10, 6, 4]
    rng = np.random.default_rng(0)
    shuffled = (dl.Dataset(targets=rng.permuted(kemp.targets, axis=0)) for _ in range(20))
    # The second dimension passes a 5% test once in 20 by chance.
    assert list(map(above_noise, shuffled)).count(1) >= 17


@settings(max_examples=24)
@given(st.integers(1, 3), st.booleans(), st.floats(-3, 3), st.floats(-1, 1))
def test_no_share_depends_on_the_units(living, depth, weighted, of_targets, of_inputs):
    weights = 1 / np.arange(1, 17) ** (0.5 * weighted)

    def shares(targets, inputs):
        data = dl.Dataset(inputs * np.eye(16), targets * living.targets, weights=weights)
        return dl.dimension_shares(dl.iterate(data, dl.Network(depth), generations=4, records=1))

    assert_allclose(shares(10**of_targets, 10**of_inputs), shares(1, 1), atol=2e-3)


def typed_back(cli, *words):
    first = cli(*words, "--json").json()
    for key in (
        "method",
        "depth",
        "hidden",
        "start",
        "init_scale",
        "pi0",
        "epochs",
        "rate",
        "time",
    ):
        if value := first["settings"][key]:
            text = f"{np.ravel(value)[0]:.12g}" if key not in ("method", "start") else value
            again = cli(*words, f"--{key.replace('_', '-')}", text, "--json").json()
            assert again["settings"]["epochs"] == first["settings"]["epochs"], key
            assert_allclose(
                again["final_strengths"], first["final_strengths"], atol=1e-5, err_msg=key
            )
    longer = cli(*words, "--epochs", 2 * first["settings"]["epochs"], "--json").json()
    assert longer["settings"]["rate"] == first["settings"]["rate"]


@pytest.mark.parametrize("flags", ["", "--weight per_million", "--weight per_million --depth 3"])
def test_typing_a_printed_setting_changes_nothing(cli, examples, flags):
    joined = ["--join", examples / "living_things_frequencies.csv"] * bool(flags)
    typed_back(
        cli, "iterate", examples / "living_things.csv", "--generations", 2, *joined, *flags.split()
    )


@pytest.mark.slow
def test_nor_does_it_where_the_defaults_take_shortcuts(cli, published):
    folder = published / "leuven"
    weights = ["--join", folder / "frequency", "--weight", "log(lemmaFreq)", "--weight-log", 10]
    typed_back(
        cli, "iterate", folder / "animal_exemplar_features_sum.csv", *weights, "--generations", 1
    )


@pytest.mark.slow
def test_the_default_layer_is_not_narrowed_at_depth_3():
    data = dl.read_table(Path(__file__).parents[1] / "cases/zipf70.csv", weight="w")
    chain = dl.iterate(data, dl.Network(3, start="random"), generations=4, records=1)
    wide = dl.iterate(data, dl.Network(3, 140, start="random"), generations=4, records=1)
    assert chain.recipe == wide.recipe


@pytest.mark.slow
@pytest.mark.parametrize(("weighted", "mode"), [(False, 5), (True, 4)])
def test_the_advised_mix_holds_in_19_of_20_networks(living, weighted, mode):
    data, epochs = (zipf(living), 600) if weighted else (living, None)
    table = dl.planning.least_mix(data, mode=mode, epochs=epochs)
    options = {"method": "descent", "epochs": epochs, "generations": 100, "records": 1}
    chains = (
        dl.iterate(data, channel=Mix(table["least_mix"][0]), seed=n, **options) for n in range(20)
    )
    assert sum(chain[-1].shares()[mode - 1] >= 0.5 for chain in chains) >= 19
    less = dl.iterate(data, channel=Mix(table["least_mix"][0] - 0.15), **options)
    assert less[-1].shares()[mode - 1] < 0.5


def test_the_json_has_the_librarys_staircase(cli, examples, living):
    rows = cli("iterate", examples / "living_things.csv", "--epochs", 100, "--json").json()[
        "staircase"
    ]
    assert rows == json.loads(json.dumps(dl.staircase(living).to_json()["staircase"]))
