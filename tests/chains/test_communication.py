from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

import deeplinear as dl
from deeplinear import progress
from deeplinear.chains.population import listen, speak
from deeplinear.learners.speakers.lessons import Alphabet
from deeplinear.learners.speakers.person import Person
from deeplinear.lexicon import Lexicon

LANGUAGE = dl.lexicon.random_language(seed=0)
HOMONYMS = Lexicon({"shape": "xxyy", "colour": "pqpq"}, ["ka", "ka", "ka", "mu"])


def talk(speaker=None, lexicon=LANGUAGE, generations=2, channel=None, **group):
    return dl.language.iterate_words(
        lexicon, speaker or dl.Speaker(), population=dl.Group(**{"rounds": 1, **group}),
        generations=generations, channel=channel,
    )  # fmt: skip


def success(chain):
    return np.array([[run.settings["success"] for run in runs] for runs in chain.populations])


def test_a_listener_picks_from_the_context_by_the_words_probability():
    person, rng = Person(dl.Speaker(), HOMONYMS, Alphabet("kamu"), 6, 0.0), np.random.default_rng(0)
    context = np.array([3, 0, 1])
    picks = Counter(listen(person, tuple("mu"), context, rng) for _ in range(2000))
    chances = np.exp(person.log_chances(tuple("mu"))[context])
    assert set(picks) == {0, 1, 3}
    expected = 2000 * chances / chances.sum()
    assert stats.chisquare([picks[meaning] for meaning in context], expected).pvalue > 0.001


@pytest.mark.parametrize("clarity", [0, 1, 2])
def test_a_speaker_weights_words_by_the_chance_of_being_understood(clarity):
    # It only ever recalls, so there are just two words to weigh.
    speaker = dl.Speaker(recall=1e6, focus=2)
    person, rng = Person(speaker, HOMONYMS, Alphabet("kamu"), 6, 0.0), np.random.default_rng(0)
    chances = np.exp([person.log_chances(tuple(word)) for word in ("mu", "ka")])
    weights = chances[:, 3] * (chances[:, 3] / chances.sum(axis=1)) ** clarity
    share = np.mean([speak(person, 3, clarity, rng) == tuple("mu") for _ in range(1000)])
    # Three standard errors are 0.05 at most; resampling 16 draws falls short by about 0.01.
    assert share == pytest.approx(weights[0] / weights.sum(), abs=0.05)


def test_success_is_complete_for_perfect_memory_and_chance_for_the_blind():
    perfect = talk(dl.Speaker(recall=1e6, repeat=0, focus=500, lapse=0))
    assert success(perfect).min() == 1 and perfect[-1].words == LANGUAGE.symbols
    blind = success(talk(dl.Speaker("blind"), generations=6, choices=4, clarity=0))
    assert blind.mean() == pytest.approx(1 / 4, abs=3 * np.sqrt(3 / 16 / (27 * blind.size)))


def test_a_pair_has_one_lesson_which_is_the_first_partners_last_words():
    chain = talk(channel=dl.channels.Sample(12))
    (teacher, partner), (first, second) = chain.populations
    lesson = dl.lexicon.decode(first.data)
    assert first.data is second.data and teacher.words != partner.words
    assert lesson.spoken == [teacher.words[row] for row in np.flatnonzero(lesson.answered)]
    table = dl.language.measure(chain).set_index(["learner", "generation"])
    error = dl.language.transmission_error(*map(dl.lexicon.decode, (second, teacher)))
    assert table.loc[(1, 2), ["success", "transmission_error"]].tolist() == pytest.approx(
        [second.settings["success"], error]
    )


@pytest.mark.parametrize("size", [2, 3])
def test_a_closed_group_goes_on_learning(size):
    chain = talk(dl.Speaker(echo_focus=10, focus_spread=0), generations=5, size=size, closed=True)
    assert chain[-1].data is chain[0].data
    failures = 1 - success(chain).mean(axis=1)
    assert failures[-1] < failures[0] / 2
    assert dl.channels.population_agreement(chain)[-1] > 0.8


def test_a_saved_conversation_is_run_again(tmp_path):
    chain = talk(closed=True, choices=5)
    loaded = dl.load(chain.save(tmp_path / "run.nc"))
    assert loaded.recipe.population == dl.Group(rounds=1, choices=5, closed=True)
    for again in (loaded, dl.rerun(loaded)):
        assert dl.language.measure(again).equals(dl.language.measure(chain))
    with pytest.raises(dl.NotApplicableError, match="cannot be run alone"):
        dl.rerun(chain[1])


def test_what_a_group_cannot_take():
    with pytest.raises(dl.NotApplicableError, match="takes a Speaker"):
        talk(dl.Network(), HOMONYMS)
    with pytest.raises(dl.InputError, match="at least 2"):
        dl.Group(1)
    with pytest.raises(dl.InputError, match="parents"):
        dl.Group(3, parents=2)
    notes = " ".join(
        talk(None, HOMONYMS, channel=dl.channels.Mutate(0.1), closed=True, choices=9).notes
    )
    assert "closed group has only its first lesson" in notes and "`choices` has no effect" in notes


def test_flags_and_sweeps_ask_for_a_group(cli, simulated_file, simulated):
    expected = success(talk(lexicon=simulated.starts[0], choices=6))[-1].mean()
    found = cli(
        "iterate", simulated_file, "--meaning", "shape,colour,motion", "--signal", "word",
        "--where", "chain=1,generation=0", "--rounds", 1, "--choices", 6, "--generations", 2,
        "--json",
    )  # fmt: skip
    last = [row["success"] for row in found.json()["measures"] if row["generation"] == 2]
    assert np.mean(last) == pytest.approx(expected)
    assert "talk as the default speaker" in " ".join(found.json()["notes"])
    grid = {
        "dataset": {"source": simulated.starts[0].dataset()},
        "bottleneck": {"generations": 2},
        "channel": {"rounds": 1, "choices": 6, "closed": [False, True]},
    }
    table = dl.sweep(grid, workers=1)
    assert table["success"][0] == pytest.approx(expected) != table["success"][1]


def kept_shares(step, draws=1500):
    data, rng = HOMONYMS.dataset(), np.random.default_rng(0)
    lessons = [step.apply(data, data, rng).origin_rows for _ in range(draws)]
    return np.bincount(np.concatenate(lessons), minlength=4) / draws


def test_a_listener_passes_on_what_it_picks_out():
    # The other meaning of a context has the same word in two cases of three.
    assert kept_shares(dl.channels.Listen(2)) == pytest.approx([2 / 3] * 3 + [1], abs=0.04)
    assert kept_shares(dl.channels.Listen(9)) == pytest.approx([1 / 3] * 3 + [1], abs=0.04)


def test_a_lesson_of_distinct_words_favours_the_common_ones():
    one, three = (kept_shares(dl.channels.Sample(size, distinct=True)) for size in (1, 3))
    assert one == pytest.approx([1 / 4] * 4, abs=0.04)
    assert three == pytest.approx([1 / 3] * 3 + [1], abs=0.04) and three.sum() == pytest.approx(2)


def test_endless_talk_is_refused_within_its_first_turns(monkeypatch):
    ticks = iter(range(10**6))
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: next(ticks)))
    group = dl.Group(rounds=10**5)
    with pytest.raises(dl.TooLargeError, match="Fewer `rounds`"):
        dl.language.iterate_words(dl.lexicon.random_language(), dl.Speaker(), population=group)
    assert next(ticks) < 100
