"""A learner, a step and a word measure that are defined here, outside the package."""

import html
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import deeplinear as dl


class RidgeRun(dl.LinearRun):
    def weights(self, epoch=None):
        data = self.data
        penalty = self.description["penalty"] * np.eye(data.input_count)
        return [np.linalg.solve(data.input_covariance + penalty, data.cross_covariance.T).T]


@dataclass(frozen=True)
class Ridge:
    penalty: float

    def fit(self, data, schedule, rng):
        return RidgeRun(data, schedule, {"penalty": self.penalty})


@dataclass(frozen=True)
class Shrink(dl.channels.Step):
    factor: float
    keeps_modes = True

    def apply(self, lesson, original, rng):
        return lesson.with_targets(self.factor * lesson.targets)


def longest_word(lexicon):
    return max(map(len, lexicon.words))


@pytest.fixture
def measure():
    dl.language.add_measure("longest", lambda one: max(map(len, one.words)), "Longest word")
    yield "longest"
    dl.language.remove_measure("longest")


@pytest.fixture(scope="module")
def words():
    return dl.lexicon.random_language(seed=0).dataset()


SETTINGS = {"generations": 3, "epochs": 10, "rate": 0.1, "records": 2}
CHANNEL = [dl.channels.Decode(), Shrink(0.8)]


def test_they_work_in_a_chain_and_a_rerun(words, measure):
    chain = dl.iterate(words, Ridge(0.1), channel=CHANNEL, **SETTINGS)
    assert_allclose(np.unique(chain[1].data.targets), [0, 0.8])
    assert chain.recipe.learner == Ridge(0.1)
    assert_array_equal(dl.rerun(chain).final_strengths, chain.final_strengths)
    last = dl.lexicon.decode(chain[-1])
    assert dl.language.measure(chain)[measure].iloc[-1] == longest_word(last)


def test_they_work_in_a_sweep_on_other_processes(words, measure):
    grid = {
        "dataset": words,
        "network": {"learner": [Ridge(0.1), Ridge(1.0)]},
        "bottleneck": {key: SETTINGS[key] for key in ("generations", "epochs", "rate")},
        "channel": {"step": Shrink(0.8)},
    }
    table = dl.sweep(grid, workers=2)
    assert table["learner"].tolist() == ["Ridge(penalty=0.1)", "Ridge(penalty=1.0)"]
    for penalty, row in zip((0.1, 1.0), table.to_dict("records"), strict=True):
        chain = dl.iterate(words, Ridge(penalty), channel=CHANNEL, **SETTINGS)
        assert row["strength_1"] == pytest.approx(chain.final_strengths[-1, 0], rel=1e-10)
        assert row[measure] == longest_word(dl.lexicon.decode(chain[-1]))


def test_a_saved_run_says_what_it_needs_and_is_never_run_without(words, measure, tmp_path):
    chain = dl.iterate(words, Ridge(0.1), channel=CHANNEL, **SETTINGS)
    path = chain.save(tmp_path / "run.nc")
    loaded = dl.load(path)
    assert loaded.recipe.needs == ["Ridge(penalty=0.1)", "Shrink(factor=0.8)"]
    assert dl.language.measure(loaded)[measure].equals(dl.language.measure(chain)[measure])
    for repeat in (dl.rerun, dl.bands):
        with pytest.raises(dl.NotApplicableError, match=r"needs Ridge\(penalty=0.1\) and Shrink"):
            repeat(loaded)
    with pytest.raises(dl.InputError, match=r"not made with Ridge\(penalty=0.2\)"):
        dl.load(path, own=[Ridge(0.2), Shrink(0.8)])
    whole = dl.load(path, own=[Ridge(0.1), Shrink(0.8)])
    assert_allclose(dl.rerun(whole).final_strengths, chain.final_strengths, atol=1e-12)


def test_the_page_shows_them_and_its_code_repeats_the_chain(words, measure, tmp_path):
    chain = dl.iterate(words, Ridge(0.1), channel=CHANNEL, **SETTINGS)
    page = dl.report(chain, tmp_path / "page.html").read_text(encoding="utf-8")
    assert "Longest word" in page
    code = html.unescape(re.sub("<.*?>", "", re.search('id="repeat">(.*?)</pre', page, re.S)[1]))
    assert "# learner: Ridge(penalty=0.1)\n# step: Shrink(factor=0.8)" in code
    names = {"data": words, "learner": Ridge(0.1), "step": Shrink(0.8)}
    exec(code, names)
    assert_array_equal(names["result"].strengths, chain.strengths)


def test_rerun_check_and_bands_keep_a_step_that_keeps_the_modes(tmp_path):
    data = dl.datasets.compositional()
    chain = dl.iterate(data, channel=Shrink(0.5), generations=6)
    plain = dl.iterate(data, generations=6).final_strengths[-1, 0]
    assert chain.method == "theory"
    assert chain.final_strengths[-1, 0] < 1e-3 * plain
    assert_array_equal(dl.rerun(chain, "theory").final_strengths, chain.final_strengths)
    assert dl.check(chain).simulation.final_strengths[-1, 0] < 1e-3 * plain
    assert dl.bands(chain, 4).isel(generation=-1, epoch=-1, mode=0).max() < 1e-3 * plain
    with pytest.raises(dl.NotApplicableError, match="needs Shrink"):
        dl.check(dl.load(chain.save(tmp_path / "run.nc")))


def test_a_learner_may_have_any_of_the_hooks():
    class Paced(Ridge):
        def fill_schedule(self, data, bottleneck, epochs, rate, batch_size):
            return 2 * epochs, 0.5, None, ["Twice as long."]

    run = dl.learn(dl.datasets.compositional(), Paced(0.1), epochs=7)
    assert (run.schedule.epochs, run.schedule.rate, run.notes) == (14, 0.5, ("Twice as long.",))
    assert dl.rerun(run).schedule == run.schedule


class Scale(dl.channels.Step):
    def __init__(self, factor):
        self.factor = factor

    def apply(self, lesson, original, rng):
        return lesson.with_targets(self.factor * lesson.targets)


def test_a_sweep_tells_steps_without_a_repr_apart():
    grid = {"dataset": "toy", "channel": {"step": [Scale(0.5), Scale(1)]}}
    with ThreadPoolExecutor(1) as executor:
        table = dl.sweep(grid, executor=executor, workers=1)
    assert table["step"].tolist() == ["Scale(factor=0.5)", "Scale(factor=1)"]
    assert table["strength_1"][0] < table["strength_1"][1] / 10
