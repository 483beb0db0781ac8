"""Answers do not depend on a table's order, nor on how its run was made or kept."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import deeplinear as dl
from deeplinear import datasets, semantics


def answers(run, hidden=True):
    data = run.data.origin
    item, feature = min(data.item_names), min(data.output_names)
    named, last = semantics.typicality(run, item), len(data.spectrum)
    found = {
        "times": semantics.learning_times(run),
        "acquisition": semantics.acquisition(run),
        "illusions": semantics.illusions(run),
        "top": semantics.illusions(run, top=3),
        "belief": semantics.belief(run, item, feature),
        "typicality": named.items,
        "prototype": named.prototype.to_frame(),
        "alignment": named.alignment.to_frame(),
        "mode 2": semantics.mode_typicality(run, 2).items.to_frame(),
        "last mode": semantics.mode_typicality(data, last).prototype.to_frame(),
        "feature": semantics.project_feature(run, item).sort_index(axis=1),
    }
    if data.categories:
        found |= {"categories": semantics.categories(run), "levels": semantics.levels(run)}
    if isinstance(run, dl.LinearRun):
        found["item"] = semantics.project_item(run, feature).sort_index(axis=1)
    if hidden:
        found["splits"] = semantics.splits(run)
        found["behaviour"] = semantics.compare_behaviour(run).to_frame()
        found["similarity"] = semantics.similarity(run).sort_index().sort_index(axis=1)
    return found


def assert_same(first, second):
    assert first.keys() == second.keys()
    for name in first:
        pd.testing.assert_frame_equal(first[name], second[name], rtol=1e-6, atol=1e-8, obj=name)


@pytest.mark.parametrize(
    "name", ["toy", "living", "diffusion", "ring", "clusters", "cross_cutting"]
)
def test_shuffling_changes_no_answer(living, shuffled, name):
    data = living if name == "living" else dl.read_data(name)
    first = answers(dl.learn(data))
    inherited = semantics.inherited_illusions(dl.iterate(data), top=5)
    for seed in range(2):
        other = shuffled(data, seed)
        assert_same(first, answers(dl.learn(other)))
        pd.testing.assert_frame_equal(
            inherited, semantics.inherited_illusions(dl.iterate(other), top=5)
        )


@pytest.mark.parametrize("name", ["toy", "diffusion", "ring"])
def test_shuffling_changes_no_path(shuffled, name):
    data = dl.read_data(name)
    first, second = (
        semantics.trajectories(dl.learn(table), epochs=range(0, 220, 15)).sortby("item")
        for table in (data, shuffled(data, 0))
    )
    assert_allclose(first, second, atol=1e-5)


def test_a_repeated_name_stands_for_all_its_rows(shuffled):
    data = dl.Dataset(targets=np.tri(4), item_names=["frog", "newt", "frog", "toad"])
    tables = [semantics.project_feature(dl.learn(shuffled(data, s)), "frog") for s in range(4)]
    for table in tables:
        assert_allclose(table["toad"], tables[0]["toad"], atol=1e-9)
    assert len(semantics.typicality(data, "frog").members) == 2


def test_a_belief_needs_the_row_of_a_repeated_name():
    run = dl.learn(dl.Dataset(targets=np.tri(4), item_names=["frog", "newt", "frog", "toad"]))
    with pytest.raises(dl.InputError, match=r"names 2 items.*0, 2\."):
        semantics.belief(run, "frog", "y1")
    with pytest.raises(dl.InputError, match="one name or number"):
        semantics.belief(run, ["newt"], "y1")
    for row in (0, 2):
        ends = semantics.belief(run, row, "y1")["output"].iloc[-1]
        assert ends == pytest.approx(run.outputs()[row, 1], abs=1e-9)


def test_a_repeated_name_changes_no_path(shuffled):
    targets = np.random.default_rng(0).random((6, 9)) < 0.5
    data = dl.Dataset(targets=targets, item_names=["frog", "newt", "frog", "toad", "frog", "eel"])
    ends = []
    for seed in range(4):
        paths = semantics.trajectories(dl.learn(shuffled(data, seed)), epochs=range(0, 200, 2))
        ends.append(np.sort(paths.to_numpy()[-1], axis=0))
        assert_allclose(ends[-1], ends[0], atol=1e-4)


@pytest.mark.parametrize("method", ["theory", "forecast", "descent"])
def test_a_loaded_run_answers_alike(toy, tmp_path, method):
    run = dl.learn(toy, method=method, records=1)
    assert_same(answers(run), answers(dl.load(run.save(tmp_path / "run.nc"))))


def test_a_later_generation_is_measured_on_what_it_was_taught(living):
    exact, stepped = (
        dl.iterate(living, dl.Network(start="aligned"), generations=3, method=method, rate=0.01)[-1]
        for method in ("theory", "descent")
    )
    first, second = answers(exact), answers(stepped)
    assert_allclose(first["top"]["rise"], second["top"]["rise"], atol=0.01)
    assert_allclose(first["categories"]["half_time"], second["categories"]["half_time"], rtol=0.01)


def test_weighted_and_shallow_runs(living):
    data = dl.Dataset(targets=living.targets, item_names=living.item_names, weights=[9] + [1] * 15)
    assert answers(dl.learn(data))["acquisition"]["name"][0] == "robin"
    shallow = dl.learn(living, dl.Network(1))
    assert answers(shallow, hidden=False)["illusions"].empty
    with pytest.raises(dl.NotApplicableError, match="depth 1"):
        semantics.splits(shallow)


def test_a_nonlinear_run(toy, tmp_path):
    pytest.importorskip("jax")
    run = dl.learn(toy, dl.MLP(), records=40)
    found = answers(run)
    assert found["splits"]["groups"][0] == [["canary", "salmon"], ["oak", "rose"]]
    assert found["feature"].iloc[-1]["salmon"] > found["feature"].iloc[-1]["oak"]
    assert found["acquisition"]["time"].notna().all()
    assert_same(found, answers(dl.load(run.save(tmp_path / "run.nc"))))
    with pytest.raises(dl.NotApplicableError, match="linear network"):
        semantics.project_item(run, "fly")


@pytest.mark.parametrize(
    "analysis", ["illusions", "acquisition", "splits", "trajectories", "similarity", "categories"]
)
def test_analyses_say_what_they_need(toy, analysis):
    with pytest.raises(dl.NotApplicableError, match="rows"):
        getattr(semantics, analysis)(dl.learn(datasets.compositional(spectrum_only=True)))
    with pytest.raises(dl.InputError, match=r"chain\[0\]"):
        getattr(semantics, analysis)(dl.iterate(toy))


@pytest.mark.parametrize(
    ("name", "options"),
    [("kemp/animals.mat", {}), ("zoo/zoo.data", {"drop": "legs", "categories": "type"})],
)
def test_shuffling_real_norms(published, shuffled, name, options):
    data = dl.read_table(published / name, **options)
    assert_same(answers(dl.learn(data)), answers(dl.learn(shuffled(data, 0))))
