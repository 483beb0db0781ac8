import dataclasses
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import deeplinear as dl
from deeplinear.io.tables import top_modes as wide


def random_table(items, features, density=0.1):
    return sparse.random_array((items, features), density=density, rng=np.random.default_rng(0))


@pytest.fixture(params=["dense solver", "Lanczos"])
def solver(request, monkeypatch):
    if request.param == "Lanczos":
        monkeypatch.setattr(wide, "_SMALL_SIDE", 0)


@pytest.fixture
def long_file(tmp_path):
    table = random_table(60, 90, 0.2)
    rows = {"item": table.row, "feature": table.col, "n": table.data, "often": 1 + table.row % 3}
    rows = pd.DataFrame(rows).astype({"item": str, "feature": str})
    rows.assign(item="i" + rows["item"]).to_csv(tmp_path / "long.csv", index=False)
    return tmp_path / "long.csv"


LONG = {"item": "item", "feature": "feature", "value": "n"}


@pytest.mark.parametrize("shape", [(70, 120), (120, 70)])
@pytest.mark.parametrize("center", [False, True])
def test_the_top_modes_are_those_of_a_full_svd(solver, shape, center):
    table = random_table(*shape)
    rows = table.toarray() - center * table.toarray().mean(axis=0)
    left, values, right = np.linalg.svd(rows / shape[0], full_matrices=False)
    data = dl.top_modes(table, 5, center=center)
    np.testing.assert_allclose(data.spectrum.singular_values, values[:5], rtol=1e-11)
    np.testing.assert_allclose(
        data.targets, shape[0] * left[:, :5] * values[:5] @ right[:5], atol=1e-9
    )
    left_out = np.sum(values[5:] ** 2) / np.sum(values**2)
    assert data.info["top"] == pytest.approx(
        {"modes": 5, "left_out": left_out, "next_lambda": values[5]}
    )
    assert f"{100 * left_out:.3g}%" in data.notes[0]


def test_every_copy_of_a_repeated_value_is_found(solver):
    block = random_table(25, 40, 0.3)
    table = sparse.block_diag([block] * 9)
    values = np.linalg.svd(table.toarray() / 225, compute_uv=False)
    whole = dl.top_modes(table, 18)
    np.testing.assert_allclose(whole.spectrum.singular_values, values[:18], rtol=1e-10)
    assert len(whole.notes) == 1
    assert "the last 3 kept are an arbitrary part" in dl.top_modes(table, 12).notes[1]


def test_fewer_modes_than_were_asked_for(solver):
    table = sparse.csr_array(np.tile([[1.0, 0, 2], [0, 3, 1]], (50, 40)))
    data = dl.top_modes(table, 6)
    np.testing.assert_allclose(data.targets, table.toarray(), atol=1e-12)
    assert data.info["top"] == {"modes": 2, "left_out": 0, "next_lambda": 0}


@pytest.mark.parametrize("options", [{}, {"weight": "often"}, {"center": True}, {"whiten": True}])
def test_a_long_file_keeps_the_modes_that_it_has_when_read_whole(long_file, options):
    whole = dl.read_table(long_file, **LONG, **options)
    top = dl.read_data(long_file, top=4, **LONG, **options)
    assert (top.item_names, top.output_names) == (whole.item_names, whole.output_names)
    for part in ("singular_values", "input_variances", "output_vectors", "input_vectors"):
        expected = getattr(whole.spectrum, part)[..., :4]
        np.testing.assert_allclose(getattr(top.spectrum, part), expected, atol=1e-9)


def test_any_dataset_can_be_cut():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(30, 6)), rng.normal(size=(30, 5))
    for data in (dl.Dataset(targets=y), dl.Dataset(x, y), dl.read_tall(x, y)):
        left, values, right = np.linalg.svd(data.cross_covariance, full_matrices=False)
        expected = left[:, :2] * values[:2] @ right[:2]
        np.testing.assert_allclose(dl.top_modes(data, 2).cross_covariance, expected, atol=1e-12)


@pytest.mark.parametrize("method", ["theory", "forecast", "descent"])
def test_a_chain_on_the_factors_is_the_chain_on_their_product(method, tmp_path):
    top = dl.top_modes(random_table(60, 90), 4)
    chains = [
        dl.iterate(data, method=method, generations=3, records=3)
        for data in (top, dl.Dataset(targets=top.targets))
    ]
    loaded = dl.load(chains[0].save(tmp_path / "run.nc"))
    for chain in (chains[0], loaded):
        np.testing.assert_allclose(chain.strengths, chains[1].strengths, atol=1e-8)
        np.testing.assert_allclose(chain.loss, chains[1].loss, atol=1e-8)


def test_the_table_is_never_written_out(tmp_path):
    def work(items, features):
        sparse.save_npz(tmp_path / "t.npz", random_table(items, features, 0.004).tocsr())
        data = dl.read_data(tmp_path / "t.npz", top=3)
        dl.modes(data)
        for method in ("theory", "forecast", "descent"):
            dl.iterate(data, method=method, generations=2, epochs=50, records=2).save(
                tmp_path / "run.nc"
            )

    work(100, 100)
    tracemalloc.start()
    work(2500, 6000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 2500 * 6000 / 4


def test_bad_input_is_named():
    for table, count, message in [
        (random_table(9, 9), 0, "top must be"),
        (sparse.csr_array((4, 5)), 2, "Every target is zero"),
        (sparse.csr_array((0, 5)), 2, "Every target is zero"),
        (sparse.csr_array([[1, 0], [0, 1e200]]), 1, "must be below 1e"),
        (sparse.csr_array([[1, 0], [0, np.nan]]), 1, "row 2, column 2"),
        (np.eye(3), 1, "a Dataset or a SciPy sparse matrix"),
    ]:
        with pytest.raises(dl.InputError, match=message):
            dl.top_modes(table, count)


def test_the_commands_take_top(cli, long_file, examples):
    flags = ["--item", "item", "--feature", "feature", "--value", "n", "--top", 4]
    result = cli("modes", long_file, *flags, "--json")
    assert len(result.json()["lambda"]) == 4
    assert "Kept the top 4 modes" in result.err
    assert len(cli("learn", long_file, *flags, "--json").json()["final_strengths"]) == 4
    assert "--drop is for tables" in cli("modes", long_file, *flags, "--drop", "n").err
    whole = cli("modes", examples / "living_things.csv", "--json").json()["lambda"]
    top = cli("modes", examples / "living_things.csv", "--top", 2, "--json").json()["lambda"]
    assert top == pytest.approx(whole[:2])


def test_the_top_modes_of_published_norms(published):
    file = next((published / "mcrae").glob("*.xlsx"))
    data = dl.read_data(file, item="Concept", feature="Feature", top=3)
    assert data.spectrum.singular_values == pytest.approx([0.036269, 0.029177, 0.026383], abs=1e-6)


def test_mixing_and_item_weights_stay_factored():
    table = wide._as_items(random_table(2500, 6000, 0.004), "table")
    weighted = dataclasses.replace(table, weights=1 + np.arange(2500.0) % 7)

    def work(data):
        dl.modes(data)
        mix = dl.channels.Mix(0.1)
        return dl.iterate(data, method="descent", generations=3, epochs=20, records=1, channel=mix)

    work(dl.top_modes(random_table(50, 60), 3))
    tracemalloc.start()
    chains = [work(dl.top_modes(one, 3)) for one in (table, weighted)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [chain.data.spectrum.aligned for chain in chains] == [True, False]
    assert peak < 8 * 2500 * 6000
