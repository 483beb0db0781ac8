"""Typicality, prototypes, coherence and recovery."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.sparse.linalg import eigsh

import deeplinear as dl
from deeplinear import datasets, semantics
from deeplinear.reproduction.categories import birds_and_fish
from deeplinear.theory import block_coherence, block_recovery

ANIMALS = birds_and_fish()
ITEMS, FEATURES = list(ANIMALS.item_names), list(ANIMALS.output_names)


@pytest.mark.parametrize("inputs", [None, np.sqrt(6) * np.eye(6)])
def test_typicality_and_prototype_give_each_other(inputs):
    data = dl.Dataset(inputs, ANIMALS.targets, item_names=ITEMS, output_names=FEATURES)
    found = semantics.mode_typicality(data, 2, members=ITEMS[:3])
    scale = 6 if inputs is None else np.sqrt(6)
    assert found.strength * scale / 6 == pytest.approx(0.393665, abs=1e-6)
    items, prototype = found.items[ITEMS], found.prototype[FEATURES]
    assert_allclose(items, [0.6344, 0.5207, 0.1808, -0.349, -0.349, -0.2239], atol=6e-5)
    assert_allclose(data.targets @ prototype / (scale * found.strength), items, atol=1e-14)
    assert_allclose(data.targets.T @ items / (scale * found.strength), prototype, atol=1e-14)
    assert_allclose(semantics.mode_typicality(data, 2, members="eel").items[ITEMS], -items)


def test_a_named_category():
    found = semantics.typicality(ANIMALS, ITEMS[:3])
    wanted = [0.5663, 0.4873, 0.1712, -0.4609, -0.4609, -0.3029]
    assert_allclose(found.items["typicality"][ITEMS], wanted, atol=6e-5)
    assert found.strength == pytest.approx(0.378838, abs=1e-6)
    assert found.alignment["2"] == pytest.approx(0.8496, abs=6e-5)
    assert list(found.members.index) == ITEMS[:3]
    assert found.prototype["feathers"] == pytest.approx(0.538816, abs=1e-6)


def test_a_contrast_that_is_a_mode(toy):
    found, mode = semantics.typicality(toy, "animal"), semantics.mode_typicality(toy, 2)
    pd.testing.assert_series_equal(found.items["typicality"], mode.items)
    assert_allclose(found.prototype, mode.prototype, atol=1e-14)
    assert found.strength == pytest.approx(mode.strength)
    siblings = semantics.typicality(toy, "canary", against="salmon")
    assert_allclose(siblings.items["typicality"], [0.5**0.5, 0, 0, -(0.5**0.5)], atol=1e-14)
    assert siblings.alignment["3–4"] == pytest.approx(1)


def test_tied_modes_are_a_group(toy):
    found = semantics.mode_typicality(toy, 4)
    assert (found.mode, found.tied) == ("3–4", True)
    projector = np.kron(np.eye(2), [[0.5, -0.5], [-0.5, 0.5]])
    assert_allclose(found.item_projector(), projector, atol=1e-14)
    assert_allclose(found.pattern(), projector @ toy.targets, atol=1e-14)
    assert_allclose(found.feature_projector().iloc[3:, 3:], projector, atol=1e-14)


@pytest.mark.parametrize("weights", [None, [1, 2, 3, 1, 2, 3]])
def test_a_trained_network_has_the_tables_typicalities(weights):
    data = dl.Dataset(targets=ANIMALS.targets, item_names=ITEMS, weights=weights)
    run = dl.learn(data, method="descent", epochs=5000)
    learned, given = (semantics.mode_typicality(source, 2) for source in (run, data))
    assert_allclose(learned.items[ITEMS], given.items[ITEMS], atol=1e-6)
    assert learned.strength == pytest.approx(given.strength)
    learned, given = (semantics.typicality(source, ITEMS[:3]) for source in (run, data))
    assert_allclose(learned.members, given.members, atol=1e-6)
    assert semantics.typicality(run, ITEMS[:3], epoch=10).strength < given.strength / 100


def test_ways_to_name_a_category(living):
    birds = semantics.typicality(living, "bird").members
    for name in ("BIRD", "kind=bird", list(birds.index)):
        pd.testing.assert_series_equal(semantics.typicality(living, name).members, birds)
    assert len(semantics.typicality(living, ["bird", "bat"]).members) == 5
    with pytest.raises(dl.InputError, match="Nearest: 'bird'"):
        semantics.typicality(living, "brid")
    with pytest.raises(dl.InputError, match="no item to contrast"):
        semantics.typicality(living, ["animal", "plant"])
    twice = dl.Dataset(targets=np.eye(3), categories={"a": "xxy", "b": "xyy"})
    with pytest.raises(dl.InputError, match="a=x or b=x"):
        semantics.typicality(twice, "x")
    with pytest.raises(dl.NotApplicableError, match="same mean features"):
        semantics.typicality(dl.Dataset(targets=[[1], [0], [2]]), "item0")


@pytest.mark.parametrize("method", ["theory", "descent"])
def test_each_categorys_time(living, aligned, method):
    run = aligned(living, 300, method, rate=0.01)
    table = semantics.categories(run)
    assert table["level"].tolist() == ["kingdom"] * 2 + ["kind"] * 5
    for row in table.itertuples():
        inside = np.array(living.categories[row.level]) == row.category
        end, then = (
            t[inside].mean(0) - t[~inside].mean(0)
            for t in (living.targets, run.outputs(round(row.half_epoch)))
        )
        assert then @ end / (end @ end) == pytest.approx(0.5, abs=0.002)
        named = semantics.typicality(living, row.category)
        assert row.strength == pytest.approx(named.strength)
        assert row.typical == list(named.members.index[:3])


def test_levels_need_not_be_nested_or_complete():
    table = semantics.levels(datasets.cross_cutting()).set_index("level")
    assert table["distinctions"].to_dict() == {
        "attribute": 1,
        "level 1": 1,
        "level 2": 2,
        "item": 3,
    }
    assert_allclose((8 * table["strength"]) ** 2, [0.7640, 0.6707, 0.6118, 0.4444], atol=6e-5)
    assert semantics.categories(datasets.planted(30, 40))["category"].tolist() == ["A"]
    with pytest.raises(dl.NotApplicableError, match="`categories`"):
        semantics.levels(ANIMALS)


@pytest.mark.parametrize("coherence", [1, 4])
def test_coherence_is_estimated_from_the_labels(coherence):
    tables = (
        datasets.planted(100, 160, size=20, width=40, coherence=coherence, seed=s)
        for s in range(40)
    )
    found = [semantics.categories(data)["coherence"][0] for data in tables]
    assert np.mean(found) == pytest.approx(coherence, rel=0.1)


def test_the_recovery_formula():
    found = block_recovery([0.5, 1, 1.5, 2, 4], 1000 / 1600)
    assert_allclose(found.items, [0, 0, 0.364, 0.538, 0.783], atol=6e-4)
    assert_allclose(found.features, [0, 0, 0.301, 0.459, 0.712], atol=6e-4)
    assert_allclose(found.singular_value, [1.791, 1.791, 1.827, 1.898, 2.233], atol=6e-4)
    assert_allclose(block_recovery(2, 200 / 3200)[:2], [0.667, 0.25], atol=6e-4)
    easy = block_coherence(1, 0.5, (40, 40), (1000, 1600))
    assert easy == pytest.approx(1.265, abs=6e-4)
    assert_allclose(block_recovery(easy, 0.625)[:2], [0.231, 0.188], atol=6e-4)


LARGE = {"items": 1000, "features": 1600, "q": 0.5}
SMALL_BLOCK = {"size": 40, "width": 40}


# Reference means of 30 draws, with the standard deviations of one draw.
@pytest.mark.parametrize(
    ("coherence", "table", "means", "spreads"),
    [
        (0.5, {}, (0.004, 0.003, 1.785), (0.0044, 0.0026, 0.0054)),
        (1, {}, (0.057, 0.044, 1.787), (0.059, 0.046, 0.0073)),
        (1.5, {}, (0.351, 0.293, 1.824), (0.055, 0.048, 0.016)),
        (2, {}, (0.543, 0.468, 1.894), (0.021, 0.017, 0.014)),
        (4, {}, (0.785, 0.715, 2.227), (0.011, 0.013, 0.016)),
        (1.2649, SMALL_BLOCK | {"q": 0.1}, (0.270, 0.223, 1.815), (0.084, 0.070, 0.013)),
        (1.2649, SMALL_BLOCK | {"q": 0.3}, (0.218, 0.180, 1.806), (0.080, 0.065, 0.014)),
        (1.2649, SMALL_BLOCK, (0.207, 0.168, 1.801), (0.064, 0.049, 0.0093)),
        (2, {"q": 0.1}, (0.548, 0.465, 1.929), (0.031, 0.029, 0.023)),
        (4, SMALL_BLOCK | {"q": 0.1}, (0.777, 0.709, 2.249), (0.014, 0.012, 0.032)),
        (
            2,
            {"items": 200, "features": 3200, "size": 40},
            (0.649, 0.244, 1.291),
            (0.044, 0.020, 0.011),
        ),
        (
            1,
            {"items": 125, "features": 200, "size": 25, "width": 40},
            (0.138, 0.111, 1.770),
            (0.109, 0.089, 0.026),
        ),
    ],
)
def test_sampled_recovery(coherence, table, means, spreads):
    draws = 3
    found = semantics.recovery_curve([coherence], draws=draws, **(LARGE | table)).iloc[0]
    errors = (found[["items", "features", "singular_value"]] - np.array(means)) / np.array(spreads)
    assert errors.abs().max() < 3 * np.sqrt(1 / draws + 1 / 30)


def test_centring():
    overlaps = []
    for seed in range(3):
        table = datasets.planted(**LARGE, coherence=2, seed=seed).targets
        centred, raw = (eigsh(t @ t.T, 2, v0=t[:, 0])[1] for t in (table - table.mean(), table))
        overlaps.append([v[:100].sum() ** 2 / 100 for v in (centred[:, -1], raw[:, -2])])
    assert_allclose(np.mean(overlaps, axis=0), [0.534, 0.370], atol=0.05)


def test_equal_blocks_are_found_in_the_span():
    data = datasets.planted(**LARGE, categories=3, coherence=3, standardize=True)
    found = semantics.recovery(data)
    assert found["predicted_items"][0] == pytest.approx(0.704, abs=6e-4)
    assert found["items"].mean() == pytest.approx(0.707, abs=0.03)
    vectors = np.linalg.eigh(data.targets @ data.targets.T)[1][:300, -3:]
    single = (vectors.reshape(3, 100, 3).sum(axis=1) ** 2 / 100).max(axis=1)
    assert single.mean() < found["items"].mean() - 0.05


def test_one_hidden_unit_finds_the_top_mode():
    data = datasets.planted(100, 160, size=20, width=32, q=0.5, coherence=3, standardize=True)
    run = dl.learn(data, dl.Network(hidden=1), epochs=4000, records=1)
    left, _, right = np.linalg.svd(data.targets)
    wanted = left[:20, 0].sum() ** 2 / 20, right[0, :32].sum() ** 2 / 32
    for source in (run, data):
        assert_allclose(
            semantics.recovery(source).loc[0, ["items", "features"]].tolist(), wanted, atol=1e-6
        )
    with pytest.raises(dl.NotApplicableError, match="true blocks"):
        semantics.recovery(ANIMALS)


@pytest.mark.parametrize(
    ("category", "by_mode", "named"),
    [
        ("mammal", 0.71, 0.63),
        ("reptile", 0.58, 0.40),
        ("fish", 0.50, 0.59),
        ("insect", 0.47, 0.57),
        ("bird", 0.05, 0.80),
    ],
)
def test_the_leuven_ratings(published, category, by_mode, named):
    folder = published / "leuven"
    full = dl.read_table(folder / "animal_exemplar_features_sum.csv")
    own = dl.read_table(folder / "by_category" / f"{category}_exemplar_features_sum.csv")
    path = folder / "typicality" / f"{category}_typicality_ratings.csv"
    ratings = pd.read_csv(path, index_col=0)["mean"]
    scores = (
        semantics.mode_typicality(own, 1).items,
        semantics.typicality(full, own.item_names).members,
    )
    assert_allclose(
        [s.corr(ratings, method="spearman") for s in scores], [by_mode, named], atol=0.005
    )


def test_levels_of_many_items_need_no_square_table():
    rng = np.random.default_rng(0)
    table, kinds = rng.random((2000, 4)), rng.integers(3, size=2000)
    run = dl.learn(dl.Dataset(targets=table, categories={"kind": kinds, "none": [""] * 2000}))
    tracemalloc.start()
    found = semantics.levels(run)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 2000**2 / 4
    within = sum(
        table[kinds == kind].var(axis=0).sum() * np.sum(kinds == kind) for kind in range(3)
    )
    assert found["distinctions"].tolist() == [2, 1997]
    assert found["strength"][1] == pytest.approx(np.sqrt(within / 1997) / 2000)


def test_identical_items_have_no_basic_level():
    found = semantics.levels(dl.Dataset(targets=np.full((6, 2), 0.3), categories={"k": "aabbcc"}))
    assert found["strength"].tolist() == [0, 0]
    assert not found["basic"].any()


def test_a_feature_stands_for_the_items_that_have_it():
    data = dl.Dataset(
        targets=[[20, 9, 0, 0], [5, 0, 1, 0], [0, 0, 7, 0]],
        item_names=["robin", "emu", "cow"],
        output_names=["a_bird", "flies", "is_large", "a_fish"],
    )
    listed = semantics.typicality(data, ["robin", "emu"])
    pd.testing.assert_frame_equal(semantics.typicality(data, "a bird").items, listed.items)
    with pytest.raises(dl.InputError, match=r"such as 'a_bird'\. .*`categories`"):
        semantics.typicality(data, "bird")
    with pytest.raises(dl.InputError, match="No item has"):
        semantics.typicality(data, "a_fish")


def test_an_item_that_hardly_lies_on_a_mode_is_not_named_as_its_end():
    data = dl.Dataset(targets=[[1], [0.9], [0.01], [-1]], item_names=["a", "b", "c", "d"])
    assert dl.modes(data).loc[0, ["items", "opposite_items"]].tolist() == [["a", "b"], ["d"]]
