"""Bootstrap intervals over features and raters."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import t as student

import deeplinear as dl
from deeplinear import semantics


def interval(own, samples, units):
    """Student's, on a logarithmic scale, and stretched to cover the samples' bias."""
    logs = np.log(samples)
    reach = student.ppf(0.975, units - 1) * logs.std() * np.sqrt(units / (units - 1))
    ends = np.log(own), 2 * np.log(own) - logs.mean()
    return np.exp([min(ends) - reach, max(ends) + reach])


def test_estimates_are_the_librarys_own(living):
    found = semantics.bootstrap(living, 20, modes=3, category="bird", members="plant")
    assert_allclose(
        found.modes[["lambda", "half_time"]], dl.modes(living)[["lambda", "half_time"]][:3]
    )
    second = found.items[found.items["mode"] == "2"]
    assert_allclose(
        second["typicality"], semantics.mode_typicality(living, 2, members="plant").items
    )
    assert_allclose(
        found.category["typicality"], semantics.typicality(living, "bird").items["typicality"]
    )


def test_feature_intervals_are_those_of_a_plain_loop(living):
    rng, table = np.random.default_rng(1), living.targets
    draws = [table[:, rng.integers(28, size=28)] for _ in range(2000)]
    own = np.linalg.svd(table)[0][:, 0]
    modes = [np.linalg.svd(draw, full_matrices=False) for draw in draws]
    values = [sizes[np.abs(own @ items).argmax()] / 16 for items, sizes, _ in modes]
    first = semantics.bootstrap(living, 1000, modes=1).modes.iloc[0]
    assert_allclose(
        first[["lambda_low", "lambda_high"]].tolist(),
        interval(np.linalg.norm(table, 2) / 16, values, 28),
        rtol=0.04,
    )


def test_modes_that_swap_places_are_matched():
    # Two unrelated groups of nearly one strength: either is the stronger in many samples.
    table = np.zeros((4, 41))
    table[:2, :21], table[2:, 21:] = 1, 1
    found = semantics.bootstrap(dl.Dataset(targets=table), 100)
    assert_allclose(found.modes["stability"], 1)
    assert_allclose(found.items["low"], found.items["high"], atol=1e-9)
    # Taken in order of size, the first could never fall below the mean of the two.
    assert found.modes["lambda_low"][0] < 0.9 * found.modes["lambda"][1]


def test_ties_and_misaligned_data(toy):
    assert semantics.bootstrap(toy, 20, modes=3).modes["mode"].tolist() == ["1", "2", "3–4"]
    wide = np.tile(toy.targets, 200)
    found = semantics.bootstrap(dl.Dataset(targets=wide, weights=[1, 2, 3, 4]), 20, modes=2).modes
    assert found["half_time_low"].isna().all()
    assert found["lambda_low"].notna().all()


@pytest.fixture
def long():
    rng = np.random.default_rng(0)
    index = pd.MultiIndex.from_product([range(8), list("abcd"), list("uvwxy")])
    scores = pd.Series(rng.random(len(index)) * np.repeat(rng.uniform(1, 3, 8), 20), index)
    return scores.rename_axis(["who", "concept", "feature"]).rename("score").reset_index()


def test_rater_intervals_are_those_of_a_plain_loop(long):
    data = dl.read_table(long, feature="feature", value="score", item="concept")
    raters = semantics.read_raters(long, data, rater="who", feature="feature", value="score")
    rng, each = np.random.default_rng(1), long["score"].to_numpy().reshape(8, 4, 5)
    values = [np.linalg.norm(each[rng.integers(8, size=8)].sum(axis=0), 2) / 4 for _ in range(2000)]
    found = semantics.bootstrap(raters, 600, modes=1)
    assert found.over == "raters"
    assert_allclose(
        found.modes[["lambda_low", "lambda_high"]].iloc[0],
        interval(np.linalg.norm(each.sum(axis=0), 2) / 4, values, 8),
        rtol=0.04,
    )
    with pytest.raises(dl.InputError, match="do not add up"):
        semantics.read_raters(long, dl.center(data), rater="who", feature="feature", value="score")


def test_raters_who_saw_only_some_items(long):
    long = long[(long["who"] < 4) == (long["concept"] < "c")].assign(score=1.0)
    data = dl.read_table(long, feature="feature", value="score", item="concept")
    raters = semantics.read_raters(long, data, rater="who", feature="feature", value="score")
    for counts in ([5, 1, 1, 0, 1, 0, 0, 0], [8, 0, 0, 0, 0, 0, 0, 0]):
        assert_allclose(raters.table(np.array(counts, dtype=float)), data.targets)
