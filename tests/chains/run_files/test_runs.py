import json
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import deeplinear as dl
from deeplinear.chains.run_files import FORMAT_VERSION

EXAMPLE = dl.datasets.compositional()
NAMED = dl.Dataset(
    targets=[[1, 0, 2], [1, 1, 0], [0, 3, 1]],
    item_names=["NA", "犬\0", "007"],
    weights=[1, 2, 3],
    output_blocks={"first": [0]},
    categories={"kind": "aab"},
    notes=["a note"],
)
SHORT = {"generations": 3, "records": 4}


class Squashed(dl.Run):
    def predict(self, inputs, epoch=None):
        return np.tanh(
            inputs @ self.data.cross_covariance.T * (1 + self.schedule.epoch(epoch)) / 99
        )


class Scaled(dl.LinearRun):
    def weights(self, epoch=None):
        return [self.data.cross_covariance * self.schedule.epoch(epoch) / 99]


def learner(kind):
    return type("Learner", (), {"fit": lambda _, data, schedule, rng: kind(data, schedule)})()


def some_items(parents, original, rng):
    return parents[0].as_dataset().subset(rng.permutation(8)[:5])


CHAINS = {
    "theory": lambda: dl.iterate(EXAMPLE, dl.Network(3), **SHORT),
    "forecast": lambda: dl.iterate(EXAMPLE, method="forecast", seed=2**70, **SHORT),
    "descent": lambda: dl.iterate(NAMED, **SHORT),
    "flow": lambda: dl.iterate(NAMED, method="flow", **SHORT),
    "online": lambda: dl.iterate(NAMED, batch_size=1, **SHORT),
    "mixed theory": lambda: dl.iterate(EXAMPLE, channel=dl.channels.Mix(0.2), **SHORT),
    "population": lambda: dl.iterate(NAMED, population=dl.Population(3, 2), **SHORT),
    "subsets": lambda: dl.iterate(EXAMPLE, channel=some_items, **SHORT),
    "own run": lambda: dl.iterate(EXAMPLE, learner(Squashed), **SHORT),
    "own linear run": lambda: dl.iterate(EXAMPLE, learner(Scaled), **SHORT),
}


@pytest.mark.parametrize("name", CHAINS)
def test_a_saved_chain_comes_back_whole_and_saves_again(name, tmp_path):
    chain = CHAINS[name]()
    loaded = dl.load(dl.load(chain.save(tmp_path / "a.nc")).save(tmp_path / "b.nc"))
    assert dict(loaded.settings) == dict(chain.settings)
    assert loaded.notes == chain.notes
    xr.testing.assert_identical(loaded.strengths, chain.strengths)
    xr.testing.assert_identical(loaded.loss, chain.loss)
    assert dl.survival(loaded).equals(dl.survival(chain))
    for saved, run in zip(sum(loaded.populations, ()), sum(chain.populations, ()), strict=True):
        assert saved.data.item_names == run.data.item_names
        assert_allclose(saved.data.targets, run.data.targets, atol=1e-14)
        assert_array_equal(saved.data.weights, run.data.weights)
        for epoch in run.epochs:
            rows = chain.data.inputs[::-1]
            assert_allclose(saved.predict(rows, epoch), run.predict(rows, epoch), atol=1e-8)


def test_a_single_run_keeps_its_labels(tmp_path):
    run = dl.learn(NAMED)
    loaded = dl.load(run.save(tmp_path / "run.nc"))
    assert isinstance(loaded, dl.LinearRun)
    assert loaded.notes == run.notes
    assert (loaded.data.notes, loaded.data.categories) == (("a note",), {"kind": ("a", "a", "b")})
    assert loaded.data.output_columns("first").tolist() == [0]
    assert_allclose(loaded.hidden(7), run.hidden(7), atol=1e-14)


@pytest.mark.parametrize(
    "data",
    [dl.datasets.compositional(nx=1000), dl.Dataset.from_covariances([[2, 1], [1, 2]], [[1, 0]])],
)
def test_data_without_rows_is_saved_too(data, tmp_path):
    chain = dl.iterate(data, channel=dl.channels.Mix(0.1), **SHORT)
    loaded = dl.load(chain.save(tmp_path / "run.nc"))
    assert (loaded.data.known_by, loaded.data.item_count) == (data.known_by, data.item_count)
    assert_allclose(loaded[2].measured(5)[0], chain[2].measured(5)[0], rtol=1e-9)


def test_other_programs_can_read_the_file(tmp_path):
    chain = CHAINS["theory"]()
    with xr.open_dataset(chain.save(tmp_path / "run.nc"), engine="h5netcdf") as file:
        xr.testing.assert_equal(file["strengths"], chain.strengths)
        assert json.loads(file.attrs["settings"])["depth"] == 3
        assert file.attrs["format_version"] == FORMAT_VERSION


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
@pytest.mark.parametrize("name", ["theory", "forecast", "online", "subsets", "own-run"])
def test_files_of_every_format_version_open_and_rebuild(version, name):
    # Each file is the chain of that name above, saved when its format was current.
    path = Path(__file__).parent / f"format-{version}" / f"{name}.nc"
    chain = dl.load(path)
    with xr.open_dataset(path, engine="h5netcdf") as file:
        stored = file["strengths"].to_numpy()
    assert_array_equal(chain.strengths, stored)
    # Measure afresh from the outputs, which the loaded runs have to rebuild.
    for run, rows in zip(chain, stored, strict=True):
        assert_allclose([dl.Run._measure(run, epoch)[0] for epoch in run.epochs], rows, atol=1e-8)


def test_damage_anywhere_is_reported_or_harmless(tmp_path):
    chain, path = CHAINS["descent"](), tmp_path / "run.nc"
    whole, refused = chain.save(path).read_bytes(), 0
    for start in range(0, len(whole) - 64, 257):
        path.write_bytes(whole[:start] + b"\xff" * 64 + whole[start + 64 :])
        try:
            assert_array_equal(dl.load(path).strengths, chain.strengths)
        except dl.InputError:
            refused += 1
    assert refused > 20
    for contents in (b"", b"item,a\n", whole[: len(whole) // 2]):
        path.write_bytes(contents)
        with pytest.raises(dl.InputError, match="damaged, or is not"):
            dl.load(path)


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    path = dl.learn(EXAMPLE).save(tmp_path / "run.nc")
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = 99
    with pytest.raises(dl.InputError, match="Upgrade"):
        dl.load(path)


def test_a_failed_save_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    run, path = dl.learn(EXAMPLE), tmp_path / "run.nc"
    path.write_text("old")

    def full_disk(self, contents):
        self.write_text("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full_disk)
    with pytest.raises(dl.InputError, match="No space left"):
        run.save(path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("run.nc", "old")]


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
@pytest.mark.parametrize("name", ["theory", "forecast", "online"])
def test_files_of_every_format_version_have_a_recipe_that_repeats_them(version, name):
    chain = dl.load(Path(__file__).parent / f"format-{version}" / f"{name}.nc")
    assert_allclose(dl.rerun(chain).strengths, chain.strengths, atol=1e-9)


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_an_old_file_with_a_channel_of_ones_own_runs_only_with_it(version):
    path = Path(__file__).parent / f"format-{version}" / "subsets.nc"
    with pytest.raises(dl.NotApplicableError, match="needs some_items"):
        dl.rerun(dl.load(path))
    chain = dl.load(path, own=[some_items])
    assert_allclose(dl.rerun(chain).strengths, chain.strengths, atol=1e-9)


def test_a_loaded_nonlinear_run_predicts_for_new_inputs_from_its_weights(tmp_path, monkeypatch):
    chain = dl.iterate(
        EXAMPLE, dl.MLP(hidden=6, pi0=0.01, bias=True), epochs=80, rate=0.02, **SHORT
    )
    loaded = dl.load(dl.load(chain.save(tmp_path / "a.nc")).save(tmp_path / "b.nc"))
    new = np.random.default_rng(0).normal(size=(3, EXAMPLE.input_count))
    assert_allclose(loaded[2].predict(new, 41), chain[2].predict(new, 41), atol=1e-12)
    monkeypatch.setattr(dl.MLP, "fit", None)
    assert_allclose(loaded[1].predict(new), chain[1].predict(new), atol=1e-12)
    assert_allclose(loaded[1].predict(new[0]), chain[1].predict(new[0]), atol=1e-12)


def test_a_file_of_format_1_with_held_out_items_runs_again():
    chain = dl.load(Path(__file__).parent / "format-1" / "held-out.nc")
    assert chain.recipe.channel.steps[-1] == dl.systematicity.HoldOut([0, 2, 3, 5, 6])
    assert_allclose(dl.rerun(chain).strengths, chain.strengths, atol=1e-12)


def test_a_folder_is_no_run_file(tmp_path):
    with pytest.raises(dl.InputError, match=r"is a folder.*run\.nc"):
        dl.load(tmp_path)
