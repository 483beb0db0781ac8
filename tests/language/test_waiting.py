"""A long job says so from its sizes, before any of its work; an endless one is refused."""

import itertools

import numpy as np
import pandas as pd
import pytest

import deeplinear as dl
from deeplinear.core import progress
from deeplinear.errors import TooLargeError
from deeplinear.language import pairs, regions, tables
from deeplinear.language.fitting import fitter
from deeplinear.language.inflection import chains, development
from deeplinear.language.replay import pupils, speakers

FIRST_STEPS = [
    (tables, "_row"),
    (pairs, "_edits"),
    (regions, "iterate_words"),
    (fitter, "_Study"),
    (pupils, "fit"),
    (speakers, "answers_of"),
    (chains.Regularity, "of"),
    (development, "learn"),
]


class WorkBeganError(Exception):
    pass


@pytest.fixture
def said_before(monkeypatch):
    """What a job announces before its first step of work, where it is stopped."""

    def stop(*arguments, **keywords):
        raise WorkBeganError

    def run(job, *arguments, **keywords):
        for owner, name in FIRST_STEPS:
            monkeypatch.setattr(owner, name, stop)
        with pytest.raises(WorkBeganError):
            job(*arguments, **keywords)
        return " | ".join(said)

    said = []
    token = progress._announcer.set(said.append)
    yield run
    progress._announcer.reset(token)


@pytest.fixture(scope="module")
def verbs(examples):
    return dl.read_paradigms(examples / "verbs.csv", form="past", weight="frequency")


@pytest.fixture(scope="module")
def huge():
    meanings = list(itertools.product(range(40), repeat=3))
    return dl.lexicon.Lexicon(pd.DataFrame(meanings, columns=list("abc")), np.array(meanings))


def test_small_jobs_are_silent(said_before, simulated, verbs):
    assert not said_before(dl.language.compare, simulated)
    assert not said_before(dl.language.fit, simulated, tune=False, folds=2)
    assert not said_before(dl.replay, simulated)
    assert not said_before(dl.replay, simulated, dl.Speaker())
    assert not said_before(dl.language.bottlenecks, times=[15, 80], taught=[4, 27], chains=2)
    assert not said_before(dl.inflect, verbs)


def test_many_meanings_name_the_measures_that_compare_pairs(said_before, huge):
    assert not said_before(dl.language.measure, huge, measures="distinct,posdis")
    said = said_before(dl.language.measure, huge, measures="distinct,topsim")
    assert "All pairs of 64,000 meanings are compared for topsim." in said


def test_a_single_measure_warns_too(said_before, huge):
    assert "all pairs of 64,000 meanings" in said_before(dl.language.structure, huge)


def test_permutations_count_only_where_they_are_drawn(said_before, simulated):
    assert not said_before(dl.language.measure, simulated, 10**7, measures="structure")
    said = said_before(dl.language.compare, simulated, permutations=10**7)
    assert "10,000,000 permutations. Use fewer `permutations`." in said


def test_a_fit_names_its_answers_and_the_share_of_tuning(said_before, beckner):
    said = said_before(dl.language.fit, beckner)
    for part in ("about 2 minutes", "5 times, to up to 3,235 answers", "`tune=False`", "`folds`"):
        assert part in said


@pytest.mark.parametrize(
    ("learner", "options", "cause"),
    [
        (None, {"epochs": 10**6}, "1,000,000 epochs. Give fewer `epochs`."),
        (None, {"repeats": 1000}, "20,000 networks. Use fewer `repeats`."),
        (dl.Speaker(), {"repeats": 5000}, "100,000 speakers. Use fewer `repeats`."),
    ],
)
def test_a_replay_names_its_longer_part(said_before, simulated, learner, options, cause):
    assert cause in said_before(dl.replay, simulated, learner, **options)


def test_a_grid_counts_its_networks(said_before):
    grid = {"times": [50, 100], "taught": [9, 14, 27], "generations": 100, "population": 5}
    said = said_before(dl.language.bottlenecks, **grid)
    assert "It trains 18,000 networks, for up to 1,000 epochs." in said


def test_tokens_slow_only_a_learner_that_hears_them_in_turn(said_before, verbs):
    assert not said_before(dl.inflect, verbs, tokens=10**6)
    said = said_before(dl.inflect, verbs, dl.OnlineNetwork(2), tokens=10**6)
    assert "400 learners each hear 1,000,000 tokens of 216 forms" in said and "`tokens`" in said


def test_a_long_life_of_one_learner(said_before, verbs):
    result = dl.inflect(verbs, chains=1, generations=1)
    said = said_before(dl.language.overregularisation, result, tokens=10**8)
    assert "Each hears 100,000,000 tokens" in said


def test_endless_jobs_are_refused_before_any_work(said_before, simulated, verbs):
    for job, source, options in [
        (dl.replay, simulated, {"epochs": 10**10}),
        (dl.language.bottlenecks, None, {"times": 1e9}),
        (dl.inflect, verbs, {"learner": dl.OnlineNetwork(), "epochs": 10**8}),
    ]:
        with pytest.raises(TooLargeError, match="would take about"):
            said_before(job, source, **options)
