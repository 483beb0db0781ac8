from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import optimize, stats

import deeplinear as dl
from deeplinear.language.fitting import fitter, search
from deeplinear.language.replay.lessons import find_trials, symbols_in
from deeplinear.language.replay.model_chains import Design
from deeplinear.language.replay.teaching import Teaching
from deeplinear.learners.speakers.lessons import Alphabet, restricted
from deeplinear.learners.speakers.likelihood import Answers
from deeplinear.learners.speakers.person import answer_all
from deeplinear.lexicon import Experiment

pytestmark = pytest.mark.slow


def simulated_people(speaker, chains, generations):
    """Chains of speakers, each taught four of six meanings."""
    made, rng = {}, np.random.default_rng(0)
    for chain in range(chains):
        lexicons = [dl.lexicon.random_language((2, 3), lengths=[2], seed=chain)]
        for _ in range(generations):
            lesson = restricted(lexicons[-1], rng.permutation(6) < 4)
            lexicons += answer_all(speaker, [lesson], (), rng)
        made[(chain,)] = dict(enumerate(lexicons))
    return Experiment(made)


@pytest.fixture(scope="module")
def small():
    return simulated_people(dl.Speaker(focus=8), 6, 2)


@pytest.fixture(scope="module")
def small_fit(small):
    return dl.language.fit(small, tune=False, folds=2)


@pytest.fixture
def few_chains(monkeypatch):
    for name in ("THOROUGH", "ROUGH"):
        monkeypatch.setattr(fitter, name, (6, 6))
    monkeypatch.setattr(fitter, "SPEAKER_CHAINS", 6)


def test_known_parameters_are_recovered():
    names, rng = ["shape", "colour"], np.random.default_rng(0)
    truth = dl.Speaker(
        "exemplar", salience={"shape": 1.5, "colour": 0.5}, focus=7, echo_focus=2.5, recall=1,
        repeat=0.1, echo=0.7, context=7.5, onset=4, behind=1.6, noise=0.04, recall_spread=0.7,
        selectivity=1, trust=1.2,
    )  # fmt: skip
    lessons = [
        restricted(
            dl.lexicon.random_language(dict.fromkeys(names, 3), lengths=[2, 3], seed=seed),
            rng.permutation(9) < 5,
        )
        for seed in range(600)
    ]
    alphabet = Alphabet(symbol for one in lessons for word in one.spoken for symbol in word)
    people = answer_all(truth, lessons, alphabet.symbols, np.random.default_rng(1))
    # The same seed gives the scorer the orders in which these people were asked.
    asked = np.random.default_rng(1)
    ranks = SimpleNamespace(random=lambda size: np.argsort(asked.permutation(size)) / size)
    answers = Answers(lessons, people, alphabet, ranks)
    space = search.Coordinates("exemplar", names)
    point = search.minimise(lambda at: answers.bits_in_turn(space.speaker(at)), space.start())
    found = space.speaker(point)
    # Each of these lies outside its margin at the defaults, from which the search starts.
    margins = {"focus": 0.25, "recall": 0.25, "context": 0.1, "onset": 0.15, "behind": 0.25}
    margins |= {"selectivity": 0.4, "trust": 0.4}
    for name, margin in (margins | {"noise": 0.25, "echo": 0.4, "recall_spread": 0.3}).items():
        assert getattr(found, name) == pytest.approx(getattr(truth, name), rel=margin), name
    assert found.attention(names) == pytest.approx([0.75, 0.25], abs=0.05)
    # Twice the gain in log likelihood over the truth is χ², with a degree for each parameter.
    gain = 2 * np.log(2) * (answers.bits_in_turn(truth) - answers.bits_in_turn(found)).sum()
    assert 0 < gain < stats.chi2.ppf(0.999, len(point))


def test_the_search_finds_what_scipy_finds():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(400, 5))
    signs = np.sign(inputs @ [2, -1, 0.5, 0, 1] + rng.logistic(size=400))

    def bits(point):
        return np.logaddexp2(0, -signs * (inputs @ point))

    def total(point):
        return bits(point).sum() + point @ point / (8 * np.log(2))

    found = search.minimise(bits, np.zeros(5))
    assert total(found) == pytest.approx(optimize.minimize(total, np.zeros(5)).fun, abs=1.5)


def test_a_chain_is_scored_by_parameters_that_it_did_not_shape():
    """One chain's people say what nobody else does, which only a fit that saw them could expect."""
    odd = simulated_people(dl.Speaker(recall=0, repeat=0, noise=0.9), 1, 6)
    usual = simulated_people(dl.Speaker(recall=1000, noise=1e-4), 2, 6)
    both = Experiment({(0,): odd.chains[(0,)], (1,): usual.chains[(1,)]})
    found = dl.language.fit(both, model="blind")
    left_out = found.by_chain.set_index(["speaker", "chain"]).at[("blind", "0"), "bits"]
    seen = dl.replay(odd, found.speaker, repeats=1).bits
    assert left_out > seen + 5 and "not tuned" in found.notes[0]


def test_a_folds_tuning_owes_nothing_to_the_chains_left_out(small, few_chains):
    def tuned(people):
        trials, _ = find_trials(people, untaught=False)
        fold_of = np.array([trial.chain[0] // 3 for trial in trials])
        design = Design(people, trials, symbols_in(people), Teaching())
        study = fitter._Study(design, fold_of, np.random.default_rng(0))
        return study.tuned([dl.Speaker("exemplar")] * 3, np.random.default_rng(0))

    # Those chains are swapped for others with the same starts, and so the same alphabet.
    copying = simulated_people(dl.Speaker(recall=1000, focus=50), 3, 2)
    whole, without_them, with_them = tuned(replace(small, chains=small.chains | copying.chains))
    before = tuned(small)
    assert without_them == before[1]
    assert whole != before[0] and with_them != before[2]


def test_intervals_are_students_and_paired_by_chain(small_fit):
    for measure in ("bits", "bits_in_turn"):
        bits = small_fit.by_chain.pivot(index="chain", columns="speaker", values=measure)
        row = small_fit.table(measure, against="blind").set_index("speaker").loc["deep"]
        own = stats.ttest_1samp(bits["deep"], 0).confidence_interval()
        gain = stats.ttest_rel(bits["blind"], bits["deep"]).confidence_interval()
        assert row[["low", "high", "gain_low", "gain_high"]].tolist() == pytest.approx(
            [*own, *gain]
        )
    table = small_fit.table().set_index("speaker")["bits"]
    assert small_fit.speaker == small_fit.likeliest["exemplar"]
    assert small_fit.bits == table[small_fit.kept]


def test_one_chain_and_one_person(small):
    lexicons = small.chains[(0,)]
    found = dl.language.fit(replace(small, chains={(0,): lexicons}))
    assert np.isfinite(found.bits) and found.table()["low"].isna().all()
    assert "people are left out in turn" in found.notes[0]
    with pytest.raises(dl.InputError, match="at least two people"):
        dl.language.fit(replace(small, chains={(0,): {0: lexicons[0], 1: lexicons[1]}}))
    with pytest.raises(dl.InputError, match="model must be one of"):
        dl.language.fit(small, model="wide")


def test_the_command_writes_a_speaker_that_replay_takes(cli, small, few_chains):
    small.table().to_csv("people.csv", index=False)
    attributes = ",".join(small.starts[0].meanings.attributes)
    flags = [
        "people.csv", "--meaning", attributes, "--signal", "word", "--seen", "taught",
        "--chain", "chain", "--generation", "generation", "--json",
    ]  # fmt: skip
    found = cli("fit", *flags, "--folds", 2, "--out", "speaker.json").json()
    assert dl.Speaker.load("speaker.json").parameters == found["parameters"]
    assert {row["speaker"]: row["bits"] for row in found["speakers"]}["tuned"] == found["bits"]
    assert any("fitted and tuned to these people" in note for note in found["notes"])
    replayed = cli("replay", *flags, "--speaker", "speaker.json", "--repeats", 2).json()
    assert replayed["bits"] == dl.replay(small, dl.Speaker.load("speaker.json"), repeats=2).bits
    assert [row["of"] for row in replayed["endings"]] == ["People", "Models"]


def test_figures(small_fit):
    ax = dl.plot.speaker_bits(small_fit)
    dots = [line.get_xdata()[0] for line in ax.lines if line.get_marker() == "o"]
    assert dots == pytest.approx(small_fit.table()["gain"].tolist())
    lines = {line.get_label(): line.get_ydata() for line in dl.plot.kept_modes(small_fit).lines}
    shares = small_fit.kept_modes.query("of == 'people'")["share"]
    assert list(lines["people"]) == shares.tolist() and "people, shuffled" in lines


@pytest.fixture(scope="module")
def beckner_fit(beckner):
    # The folds do not enter the speaker that is kept. Two are quicker, and no kinder to the bits.
    return dl.language.fit(beckner, folds=2)


def test_beckner_in_bits(beckner_fit):
    """The bounds are those of an n-gram speaker that was fitted and scored on all the chains."""
    table = beckner_fit.table(against="blind").set_index("speaker")
    bounds = {"blind": 13.67, "exemplar": 13.37, "shallow": 13.38, "deep": 13.38, "tuned": 13.38}
    assert all(table.at[name, "bits"] < bound for name, bound in bounds.items())
    assert table.loc[["deep", "shallow", "exemplar"], "gain_low"].min() > 0


def test_beckners_chains_end_like_peoples(beckner_fit):
    table = beckner_fit.ending_intervals().set_index(["of", "measure"])
    people, models = table.loc["People"], table.loc["Models"]
    assert people["mean"].tolist() == pytest.approx([0.19, 16.9, 0.40], rel=0.012)
    assert (people["high"] - people["mean"]).tolist() == pytest.approx([0.08, 2.3, 0.09], rel=0.06)
    assert models["mean"].between(people["low"], people["high"]).all()
    assert (models["sd"] / people["sd"]).between(0.7, 1.4).all()


def test_structure_accumulates_in_beckners_speaker(beckner_fit):
    tables = beckner_fit.measured("structure,distinct,transmission_error")
    names = ["structure", "distinct", "transmission_error"]
    people, models = (
        table.query("generation > 7").groupby(list(one.chain_columns))[names].mean()
        for table, one in zip(
            tables.values(), (beckner_fit.people, beckner_fit.models), strict=True
        )
    )
    low, high = stats.ttest_1samp(people, 0).confidence_interval()
    assert models.mean().between(low, high).all()
    assert tables["Models"].query("generation == 1")["structure"].mean() <= 0.15
    carried = beckner_fit.course().query("measure == 'structure'").set_index("of")["carry_over"]
    assert carried["People"] == pytest.approx(0.62, abs=0.01) and 0.5 < carried["Models"] < 0.8
    assert beckner_fit.bits <= 13.04
    assert 12 < beckner_fit.chains_needed() <= 200


def test_beckners_speaker_gains_words_from_longer_lessons(beckner, beckner_fit):
    longer = dl.replay(beckner, beckner_fit.speaker, channel=dl.channels.Sample(15), repeats=5)
    words = [one.endings().at["Models", "distinct"] for one in (beckner_fit, longer)]
    assert words[1] > words[0] + 0.5
    # The best of the taught words under an n-gram speaker has 0.502. Draws add noise of 0.003.
    assert longer.errors["model"] < 0.502 + 0.006


def test_the_modes_that_beckners_people_keep(beckner_fit):
    shares = beckner_fit.kept_modes.set_index(["of", "mode"])["share"].unstack()
    people = shares.loc["people"]
    assert people[:5].tolist() == pytest.approx([0.79, 0.44, 0.35, 0.29, 0.23], abs=0.006)
    assert people[5:].mean() == pytest.approx(0.25, abs=0.03)
    # A speaker without any network keeps strong modes better too.
    assert shares.at["exemplar", 1] > shares.at["exemplar", 2] > shares.loc["exemplar"][5:].mean()
