"""The order of splits agrees with the modes."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import brentq

import deeplinear as dl
from deeplinear import semantics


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
