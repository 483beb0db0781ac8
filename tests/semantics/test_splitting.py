"""The order of splits agrees with the modes."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.cluster.hierarchy import linkage
from scipy.optimize import brentq
from scipy.spatial.distance import pdist

import deeplinear as dl
from deeplinear import semantics
from deeplinear.semantics.splitting import _ward_merges


@pytest.fixture(scope="module")
def uneven():
    """Six a, six b and two identical c, which a late mode sets apart."""
    return dl.learn(
        dl.read_table(Path(__file__).parents[1] / "cases" / "split_order.csv"), dl.Network(pi0=1e-6)
    )


def test_a_splits_from_b_before_c_splits_off(uneven):
    table = semantics.splits(uneven)[:2]
    letters = [["".join(sorted({n[0] for n in group})) for group in row] for row in table["groups"]]
    assert letters == [["a", "bc"], ["b", "c"]]
    assert table["mode"].tolist() == ["2", "3"]
    assert_allclose(table["time"], [20.8, 26.9], rtol=0.015)


def test_a_split_is_timed_by_its_contrast(uneven):
    inside = np.array([name[0] == "a" for name in uneven.data.item_names])
    contrast = inside / inside.sum() - ~inside / (~inside).sum()
    shares = (contrast @ uneven.data.spectrum.input_vectors) ** 2
    ends = uneven.data.spectrum.asymptotes
    half = brentq(lambda time: (uneven.curves(time) - ends / 2) @ shares, 0, 100)
    first = semantics.splits(uneven).iloc[0]
    assert first["time"] == pytest.approx(half, abs=0.01)
    assert first["alignment"] == pytest.approx(shares[1] / (contrast @ contrast))


def test_pairs_and_named_items_follow_the_one_tree(uneven):
    table, pairs = semantics.splits(uneven), semantics.split_epochs(uneven)
    assert pairs.loc["c1", "a3"] == pairs.loc["a0", "b0"] == table["epoch"][0]
    assert pairs.loc["b2", "c0"] == table["epoch"][1]
    few = semantics.splits(uneven, items=["c0", "b0", "a0"])
    assert few["groups"].tolist() == [[["a0"], ["b0", "c0"]], [["b0"], ["c0"]]]
    assert few["epoch"].tolist() == table["epoch"][:2].tolist()


def test_leuven_splits_into_its_classes_first(published):
    run = dl.learn(dl.read_table(published / "leuven" / "animal_exemplar_features_sum.csv"))
    first, pairs = semantics.splits(run)[:4], semantics.split_epochs(run)
    assert first["mode"].tolist() == ["2", "3", "4", "5"]
    assert_allclose(first["time"], semantics.learning_times(run)["half_time"][1:5], rtol=0.03)
    classes = ["robin", "salmon", "bee", "cow", "crocodile"]
    assert pairs.loc[classes, classes].max(axis=None) == first["epoch"].max()
    assert pairs.loc["lion", "monkey"] > pairs.loc["robin", "salmon"]


@pytest.mark.parametrize(("count", "units"), [(2, 3), (40, 2), (350, 6)])
def test_the_tree_is_scipys(count, units):
    def clusters(merges):
        members = [frozenset([item]) for item in range(count)]
        for left, right in merges:
            members.append(members[int(left)] | members[int(right)])
        return set(members)

    points = np.random.default_rng(count).normal(size=(count, units)) * 1e-3 + 5
    assert clusters(_ward_merges(points)[0]) == clusters(linkage(points, "ward")[:, :2])


@pytest.mark.parametrize("points", [np.zeros((150, 2)), np.eye(150)])
def test_items_that_are_all_equally_far_apart_still_make_a_tree(points):
    merges, sizes = _ward_merges(points)
    assert sorted(np.ravel(merges)) == list(range(298)) and sizes[-1] == 150


def test_distances_are_correlated_block_by_block_as_all_at_once():
    run = dl.learn(dl.Dataset(targets=np.random.default_rng(0).random((700, 5))))
    expected = np.corrcoef(pdist(run.hidden()), pdist(run.outputs()))[0, 1]
    assert dl.semantics.compare_behaviour(run)["correlation"] == pytest.approx(expected, abs=1e-10)


def test_development_is_written_without_dissimilarities_where_memory_is_short(monkeypatch):
    run = dl.learn(dl.Dataset(targets=np.random.default_rng(0).random((1100, 3))))
    assert "dissimilarities.h5" in dl.semantics.develop(run).files
    monkeypatch.setattr("deeplinear.semantics.development.available_memory", lambda: 1e7)
    found = dl.semantics.develop(run)
    assert "dissimilarities.h5" not in found.files and "too large" in " ".join(found.notes)


def test_items_split_although_the_rare_ones_are_never_learned(examples):
    table = dl.read_table(examples / "living_things.csv")
    plants = table.targets[:, table.output_names.index("has roots")] > 0
    data = dl.Dataset(targets=table.targets, weights=np.where(plants, 1e-6, 1))
    run = dl.learn(data, dl.Network(hidden=32, pi0=1e-6), time=60, rate=0.05)
    found, own = semantics.splits(run), semantics.splits(semantics.representations(run))
    assert len(found) > 1 and found["groups"][0] == own["groups"][0]
    for weights in (None, data.weights):
        noisy = dl.Network(hidden=32, init_scale=0.1)
        early = dl.learn(dl.Dataset(targets=table.targets, weights=weights), noisy, epochs=3)
        assert semantics.splits(early).empty
