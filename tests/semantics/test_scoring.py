"""Scoring against people: the statistics, the choice of measure and age, and published figures."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import sqrtm
from scipy.stats import rankdata, spearmanr
from scipy.stats import t as student

import deeplinear as dl
from deeplinear import semantics
from deeplinear.semantics import correlation, predictions

CLASSES = ["bird", "fish", "insect", "mammal", "reptile"]


def of(table, predictor, column="spearman"):
    return table[table["predictor"] == predictor][column].tolist()


@pytest.fixture(scope="module")
def data():
    """Four categories of eight items."""
    rng = np.random.default_rng(0)
    chances = np.repeat(rng.random((4, 60)), 8, axis=0)
    names = [f"{letter}{number}" for letter in "abcd" for number in range(8)]
    return dl.Dataset(targets=rng.random(chances.shape) < chances, item_names=names)


def blocks(matrix):
    return {letter: matrix.filter(regex=letter).filter(regex=letter, axis=0) for letter in "abcd"}


def test_weighted_ranks_are_those_of_the_repeated_values():
    rng = np.random.default_rng(0)
    first, second = rng.integers(5, size=(2, 15)).astype(float)
    counts = rng.integers(4, size=(6, 15))
    ranks = [correlation.Ranking(values).within(counts) for values in (first, second)]
    wanted = [spearmanr(np.repeat(first, n), np.repeat(second, n))[0] for n in counts]
    assert_allclose(correlation.pearson(*ranks, counts), wanted)


def test_similarity_intervals_are_those_of_a_plain_loop_over_items(data):
    rng, names = np.random.default_rng(1), data.item_names[:12]
    hidden = sqrtm(data.targets @ data.targets.T)[:12, :12]
    noise = rng.normal(0, 0.15, hidden.shape)
    people = hidden + noise + noise.T
    shared = (data.targets @ data.targets.T)[:12, :12]

    def correlations(rows):
        pairs = tuple(zip(*[(a, b) for a in rows for b in rows if a < b], strict=True))
        model, baseline = (spearmanr(m.round(9)[pairs], people[pairs])[0] for m in (hidden, shared))
        return np.arctanh(model), model - baseline

    without = np.array([correlations(np.delete(np.arange(12), item)) for item in range(12)])
    errors = np.maximum(np.sqrt(11 * without.var(axis=0)), [1 / 8, 1 / 64])
    wanted = correlations(range(12)) + np.outer([-1, 1], errors) * student.ppf(0.975, 11)
    found = semantics.score(data, pd.DataFrame(people, names, names), "similarity").scores
    upper = np.triu_indices(12, 1)
    model, baseline = found.iloc[0], found.set_index("predictor").loc["shared features"]
    assert model["spearman"] == pytest.approx(spearmanr(hidden[upper], people[upper])[0], abs=1e-3)
    assert model["n"] == 66
    assert_allclose([model["low"], model["high"]], np.tanh(wanted[:, 0]), atol=0.005)
    assert_allclose([baseline["lead_low"], baseline["lead_high"]], wanted[:, 1], atol=0.005)


def test_the_age_is_picked_on_the_other_categories_alone(data):
    run = dl.learn(data)
    grown = semantics.score(run, blocks(semantics.similarity(run)), "similarity", samples=20)
    assert of(grown.scores, "model", "age") == [run.schedule.epochs] * 4
    age = int(grown.by_age["epoch"].iloc[24])
    young = blocks(semantics.similarity(run, epoch=age))
    found = semantics.score(run, young, "similarity", samples=20).scores
    assert of(found, "model", "age") == [age] * 4
    assert_allclose(of(found, "model"), 1)
    assert max(of(found, "default model")) < 0.95
    # What people say of one category has no say in how it is scored.
    mixed = young | {"a": blocks(semantics.similarity(run))["a"]}
    assert semantics.score(run, mixed, "similarity", samples=20).scores["age"][0] == age
    for few in ({"a": young["a"]}, dict.fromkeys("xyz", young["a"])):
        alone = semantics.score(run, few, "similarity", samples=20).scores
        assert set(of(alone, "model", "age")) == {run.schedule.epochs}
    fixed = semantics.score(run, young, "similarity", measure="cosine", age=50, samples=20).scores
    assert set(zip(*(of(fixed, "model", c) for c in ("measure", "age")), strict=True)) == {
        ("cosine", 50)
    }


def test_arguments_are_projections(data):
    run = dl.learn(data)
    premises = [["a0"], ["a0", "b1"], ["a1", "c2", "d3"], ["a2", "b0", "b3", "c1", "d0"]]
    rows = [(";".join(p), end, len(p)) for end in ("a5", "all") for p in premises]
    table = pd.DataFrame(rows, columns=["premises", "conclusion", "strength"])
    found = semantics.score(run, table, "induction", samples=20).predictions
    named = sorted({"a5", *np.concatenate(premises)} - {"a5"})
    for row in found.itertuples():
        end = semantics.project_feature(run, row.item.split("; "), epochs=run.schedule.epochs)
        wanted = end["a5"] if row.category == "specific" else end[named].mean(axis=1)
        assert row.model == pytest.approx(wanted.iloc[0])


def test_frequency_is_held_constant(data):
    rng = np.random.default_rng(2)
    weights = rng.uniform(1, 5, 32)
    weighted = dl.Dataset(targets=data.targets, item_names=data.item_names, weights=weights)
    ages = pd.Series(rng.normal(-weights), data.item_names)
    found = semantics.score(weighted, ages, "acquisition", samples=20)
    whole = semantics.acquisition(dl.learn(weighted)).set_index("name")["time"][ages.index]
    model, people, frequency = map(rankdata, (whole, ages, weights))
    residuals = [v - np.polyval(np.polyfit(frequency, v, 1), frequency) for v in (model, people)]
    first = found.scores.iloc[0]
    assert first["spearman"] == pytest.approx(spearmanr(whole, ages)[0], abs=0.01)
    assert first["partial"] == pytest.approx(np.corrcoef(residuals)[0, 1], abs=0.02)
    assert of(found.scores, "frequency", "lead") == pytest.approx(
        [first["spearman"] + spearmanr(weights, ages)[0]]
    )


def test_weighted_items_get_no_more_units_than_their_modes_need(monkeypatch):
    rng, runs = np.random.default_rng(0), []
    data = dl.Dataset(targets=rng.random((80, 400)) < 0.02, weights=rng.uniform(1, 3, 80))
    monkeypatch.setattr(
        predictions, "learn", lambda *args, **more: runs.append(dl.learn(*args, **more)) or runs[-1]
    )
    semantics.score(data, pd.Series(rng.random(80), data.item_names), "acquisition", samples=20)
    assert runs[0].settings["hidden"][0] <= 80 + 32
    assert len(runs[0].data.output_names) <= 80


def test_the_figures_ticks_stand_apart_and_its_legend_names_black(data):
    ages = pd.Series(np.arange(32.0), data.item_names)
    found = semantics.score(data, {"x": ages[:16], "y": ages[16:]}, "acquisition", samples=20)
    found.predictions["model"] = np.geomspace(300, 3200, 32)
    scatter, _, by_age = dl.plot.scores(found)
    scatter.figure.draw_without_rendering()
    low, high = scatter.get_xlim()
    ticks = [t for t in scatter.get_xticklabels(which="both") if low < t.get_position()[0] < high]
    assert [tick.get_text() for tick in ticks if tick.get_text()] == ["300", "1000", "3000"]
    assert by_age.get_legend().get_texts()[-1].get_text() == "all together"
    plt.close("all")


@pytest.mark.parametrize("network", [dl.Network(1), dl.Network(3), dl.Network(hidden=4)])
def test_any_network_is_scored(living, network):
    ratings = pd.Series([7, 6, 5, 2], ["robin", "canary", "eagle", "penguin"])
    found = semantics.score(dl.learn(living, network), ratings, "typicality", samples=20)
    assert of(found.scores, "model")[0] > 0


@pytest.fixture(scope="module")
def leuven(published):
    return dl.read_table(published / "leuven" / "animal_exemplar_features_sum.csv")


def test_leuven_similarity(leuven, published):
    found = semantics.score(leuven, published / "leuven" / "similarity", "similarity", samples=20)
    assert [
        name in s for name, s in zip(CLASSES, of(found.scores, "model", "source"), strict=True)
    ] == [True] * 5
    assert_allclose(
        of(found.scores, "default model"), [0.776, 0.778, 0.672, 0.751, 0.725], atol=6e-4
    )
    assert_allclose(
        of(found.scores, "feature cosine"), [0.704, 0.710, 0.569, 0.720, 0.697], atol=6e-4
    )
    assert of(found.overall, "default model", "lead")[0] == pytest.approx(0, abs=0.004)
    assert not found.unmatched


def test_leuven_typicality(leuven, published):
    found = semantics.score(leuven, published / "leuven" / "typicality", "typicality", samples=20)
    assert_allclose(of(found.scores, "feature contrast"), [0.80, 0.59, 0.57, 0.63, 0.40], atol=6e-3)
    root = sqrtm(leuven.targets @ leuven.targets.T).real
    hidden = pd.DataFrame(root, leuven.item_names, leuven.item_names)
    wanted = [
        spearmanr(hidden.loc[part["item"], part["item"]].mean(), part["people"])[0]
        for _, part in found.predictions.groupby("source")
    ]
    assert_allclose(of(found.scores, "model"), wanted, atol=2e-3)
    assert of(found.overall, "model")[0] == pytest.approx(0.624, abs=1e-3)


def half_times(table, weights):
    """By a plain loop: when each item's output is half grown, and when half its error is gone."""
    rng, count = np.random.default_rng(0), len(table)
    table = sqrtm(table @ table.T).real
    first, second = rng.normal(0, 1e-4, (128, count)), rng.normal(0, 1e-4, (count, 128))
    rate, sizes, shares = 0.2 / np.linalg.norm(table * weights, 2), np.sum(table**2, axis=0), []
    for _ in range(600):
        errors = table - second @ first
        shares.append([1 - np.sum(errors * side, axis=0) / sizes for side in (table, errors)])
        step = rate * errors * weights
        first, second = first + second.T @ step, second + step @ first.T
    rising = np.maximum.accumulate(shares).transpose(1, 2, 0)
    return [[np.interp(0.5, item, range(600)) for item in measure] for measure in rising]


def test_leuven_learning_times_add_nothing_to_frequency(leuven, published):
    folder = published / "leuven"
    logs = pd.concat(pd.read_csv(path, index_col=0) for path in (folder / "frequency").iterdir())
    weights = logs.iloc[:, 0][list(leuven.item_names)].to_numpy()
    data = dl.Dataset(targets=leuven.targets, item_names=leuven.item_names, weights=weights)
    found = semantics.score(data, folder / "acquisition", "acquisition", samples=200)
    rows = found.overall.set_index("predictor")
    people = found.predictions.set_index("item")["people"][list(data.item_names)]
    grown, error_gone = (spearmanr(t, people)[0] for t in half_times(data.targets, data.weights))
    assert (grown, error_gone) == pytest.approx((0.54, 0.41), abs=0.015)
    assert rows["spearman"]["frequency"] == pytest.approx(-0.709, abs=6e-4)
    assert rows["spearman"]["unweighted"] == pytest.approx(-0.25, abs=0.005)
    assert rows["spearman"]["model"] == pytest.approx(grown, abs=0.015)
    assert rows["partial"]["model"] == pytest.approx(0, abs=0.05)
    assert rows["partial_low"]["model"] < 0 < rows["partial_high"]["model"]


def test_osherson_induction(published):
    data = dl.read_table(published / "osherson" / "mammals_subset.mat")
    found = semantics.score(data, published / "osherson" / "arguments.csv", "induction", samples=20)
    assert of(found.scores, "model", "category") == ["specific", "general"]
    assert of(found.scores, "model", "n") == [36, 45]
    assert_allclose(of(found.scores, "model", "pearson"), [0.78, 0.71], atol=0.006)


def test_the_verdict_goes_by_the_intervals_and_leaves_out_other_models():
    rows = [
        ("model", 0.5, np.nan, np.nan, np.nan),
        ("default model", 0.4, 0.1, 0.05, 0.2),
        ("a", 0.2, 0.3, 0.1, 0.5),
        ("b", 0.4, 0.1, -0.1, 0.3),
        ("c", 0.6, -0.1, -0.3, 0.1),
        ("d", -0.8, -0.3, -0.5, -0.1),
    ]
    table = pd.DataFrame(rows, columns=["predictor", "spearman", "lead", "lead_low", "lead_high"])
    table = table.assign(low=0.3, high=0.6)
    assert semantics.Scores("acquisition", table, table[:0], table, table, {}, ()).verdict == (
        "The model's ρ with people is 0.50 (95% interval 0.30 to 0.60). The best baseline, which "
        "needs no network, is d (-0.80, which counts in reverse). The model does worse: the "
        "difference is -0.30 (95% "
        "interval -0.50 to -0.10)."
    )
