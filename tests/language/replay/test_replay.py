from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import deeplinear as dl
from deeplinear.lexicon import Experiment, Lexicon

QUICK = {"epochs": [100, 400], "rate": 0.08}


@pytest.fixture(scope="module")
def result(simulated):
    return dl.replay(simulated, **QUICK)


def two_generations(parent, words, taught):
    return Experiment({(1,): {0: parent, 1: Lexicon(parent.meanings, words, taught=taught)}})


def test_baselines_by_hand():
    parent = Lexicon({"a": "xxyyz", "b": "pqpqq"}, ["aa", "ab", "bb", "zzzz", "ac"])
    # The meaning (y, q) is nearest to those of "ab", "bb" and "ac", of which "ab" is central.
    experiment = two_generations(parent, ["", "", "", "ab", ""], [1, 1, 1, 0, 1])
    found = dl.replay(experiment, **QUICK)
    expected = {"random": 1.5 / 4, "nearest": 1 / 3, "central": 0}
    assert {name: found.errors[name] for name in expected} == pytest.approx(expected)
    assert found.table()["low"].isna().all() and "one chain" in found.notes[0]


def test_a_regular_speaker_is_predicted_exactly(compositional):
    taught = np.arange(27) % 2 == 0
    found = dl.replay(two_generations(compositional, compositional.words, taught), epochs=1500)
    assert found.errors["model"] == 0 and found.errors["nearest"] == pytest.approx(1 / 3)
    assert found.models.lexicon(1, 1).words == compositional.words


def test_the_model_never_sees_an_untaught_word(holistic):
    taught = np.arange(27) % 2 == 0
    hidden = [word if seen else "x" * 20 for word, seen in zip(holistic.words, taught, strict=True)]
    answers = [
        dl.replay(two_generations(parent, holistic.words, taught)).answers
        for parent in (holistic, Lexicon(holistic.meanings, hidden))
    ]
    assert len(answers[0]) == 13 and answers[0].equals(answers[1])


def test_settings_are_chosen_on_the_other_chains(simulated, result):
    fixed = {
        (code, epochs): dl.replay(simulated, code=code, epochs=epochs, rate=0.08).by_chain["model"]
        for code in ("aligned", "position")
        for epochs in QUICK["epochs"]
    }
    for chain, code, epochs in result.chosen.itertuples(index=False):
        assert (code, epochs) == min(fixed, key=lambda setting: fixed[setting].drop(chain).mean())
        assert result.by_chain.at[chain, "model"] == pytest.approx(fixed[code, epochs][chain])


def test_a_chain_cannot_choose_its_own_setting(holistic):
    """Each chain is fitted best by the setting that fits the other worst."""
    taught = np.arange(27) % 2 == 0
    blank = two_generations(holistic, holistic.words, taught)
    chains = {}
    for epochs in (60, 900):
        said = iter(dl.replay(blank, code="position", epochs=epochs).answers["model"])
        words = [None if seen else next(said) for seen in taught]
        chains[(epochs,)] = two_generations(holistic, words, taught).chains[(1,)]
    found = dl.replay(Experiment(chains), code="position", epochs=[60, 900])
    assert found.chosen["epochs"].tolist() == [900, 60] and found.errors["model"] > 0.1


def test_intervals_are_students_by_chain(result):
    row, errors = result.table().iloc[0], result.by_chain
    own = stats.ttest_1samp(errors["model"], 0).confidence_interval()
    gain = stats.ttest_rel(errors["nearest"], errors["model"]).confidence_interval()
    assert row[["low", "high", "gain_low", "gain_high"]].tolist() == pytest.approx([*own, *gain])
    people = result.answers.groupby(["chain", "generation"])["error"].mean()
    assert people.groupby("chain").mean().tolist() == pytest.approx(errors["model"].tolist())


def test_model_chains_share_the_peoples_starts_and_lessons(simulated, result):
    for (labels, person, parent), (same, model, _) in zip(simulated, result.models, strict=True):
        assert labels == same
        if parent is None:
            assert model.words == person.words
        else:
            assert np.array_equal(model.taught, person.taught)
    ax = dl.plot.replay_chains(result)[0]
    people, models = (line.get_ydata() for line in ax.lines if not line.get_label().startswith("_"))
    assert people[0] == models[0] and people[-1] != models[-1]


def test_what_cannot_be_replayed(simulated, holistic):
    with pytest.raises(dl.InputError, match="`generation`"):
        dl.replay(replace(simulated, chains={(1,): {0: holistic}}))
    with pytest.raises(dl.InputError, match="nothing to score"):
        dl.replay(two_generations(holistic, holistic.words, [True] * 27))
    with pytest.raises(dl.InputError, match="epochs"):
        dl.replay(simulated, epochs=[0])


def test_beckner_with_position_coding(beckner):
    network = dl.Network(hidden=16, init_scale=1e-3)
    errors = dl.replay(beckner, network, code="position", epochs=200, rate=0.1).errors
    # The expected baselines drew one word for each of 1,796 answers, a standard error of 0.005.
    assert errors["random"] == pytest.approx(0.615, abs=0.01)
    assert errors["nearest"] == pytest.approx(0.552, abs=0.005)
    assert errors["shallow, position"] == pytest.approx(0.538, abs=0.005)
    assert errors["model"] == pytest.approx(0.534, abs=0.005)


@pytest.mark.slow
def test_beckner_with_the_aligned_code(beckner):
    found = dl.replay(beckner)
    assert set(found.chosen["code"]) == {"aligned"} and found.errors["model"] < 0.515
    errors = found.by_chain
    assert stats.ttest_rel(errors["model, position"], errors["model"]).confidence_interval().low > 0


def three_generations(start, words):
    """The first person's untaught answers are `words`, and the second is taught just those."""
    taught = np.arange(27) % 2 == 0
    said = [old if seen else new for old, new, seen in zip(start.words, words, taught, strict=True)]
    first = Lexicon(start.meanings, said, taught=taught)
    return {0: start, 1: first, 2: Lexicon(start.meanings, said, taught=~taught)}


def test_scored_answers_shape_no_setting_and_no_earlier_guess(holistic):
    long = dl.lexicon.random_language(lengths=[40], seed=2).words
    short, wordy = (
        dl.replay(Experiment({(1,): three_generations(holistic, words)}), code="position")
        for words in (holistic.words, long)
    )
    assert short.settings == wordy.settings
    guesses = [one.answers.query("generation == 1")["model"].tolist() for one in (short, wordy)]
    assert guesses[0] == guesses[1]


def test_a_default_rate_is_split_for_a_lesson_of_far_longer_words(holistic):
    first = Lexicon(holistic.meanings, ["ka" * 100] * 27, taught=np.arange(27) < 20)
    second = Lexicon(holistic.meanings, first.words, taught=np.arange(27) == 0)
    experiment = Experiment({(1,): {0: holistic, 1: first, 2: second}})
    found = dl.replay(experiment, code="position", epochs=200)
    assert found.answers.query("generation == 2")["error"].iloc[0] == 0
    with pytest.raises(dl.DeeplinearError, match="stable rate"):
        dl.replay(experiment, code="position", epochs=200, rate=found.settings["rate"])


def test_model_chains_stop_at_a_gap_and_are_compared_there(simulated):
    people = {n: one for n, one in simulated.chains[(1,)].items() if n != 3}
    found = dl.replay(replace(simulated, chains={(1,): people}), **QUICK)
    assert list(found.models.chains[(1,)]) == [0, 1, 2] and "stop early" in found.notes[-1]
    names = list(found.endings().columns)
    for name, experiment in (("People", found.people), ("Models", found.models)):
        expected = dl.language.measure(experiment, 0).loc[2, names].tolist()
        assert found.endings().loc[name].tolist() == pytest.approx(expected)
