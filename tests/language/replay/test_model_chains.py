import itertools
from dataclasses import replace

import numpy as np
import pytest

import deeplinear as dl
from deeplinear.channels import Filter, Mix, Mutate, Sample
from deeplinear.language.replay.lessons import find_trials, kept_shares, lesson_for
from deeplinear.language.replay.teaching import Teaching
from deeplinear.lexicon import Experiment, Lexicon

QUICK = {"epochs": 100, "code": "position"}


def lessons_of(experiment):
    return [lesson_for(own, parent).spoken for _, own, parent in experiment if parent is not None]


@pytest.fixture(scope="module")
def short(simulated):
    """Two chains of three people."""
    chains = {(n,): {g: simulated.chains[(n,)][g] for g in range(4)} for n in (1, 2)}
    return replace(simulated, chains=chains)


def test_beckners_models_are_taught_twelve_distinct_words(beckner):
    two = replace(beckner, chains=dict(list(beckner.chains.items())[:2]))
    found = dl.replay(two, dl.Speaker(recall=2), repeats=3)
    assert {(len(one), len(set(one))) for one in lessons_of(found.models)} == {(12, 12)}
    assert found.settings["lessons"] == "distinct words" and len(found.models.chains) == 6
    assert any("a speaker who does is replaced" in note for note in found.notes)
    networks = lessons_of(dl.replay(two, **QUICK).models)
    assert all(len(one) == len(set(one)) for one in networks)
    longer = dl.replay(two, dl.Speaker(), channel=Sample(15), repeats=1)
    assert {(len(one), len(set(one))) for one in lessons_of(longer.models)} == {(15, 15)}


def test_the_rule_does_not_hang_on_a_few_lessons(beckner):
    trials, _ = find_trials(beckner)
    for trial in trials[:3]:
        first, second = np.flatnonzero(trial.lesson.answered)[:2]
        words = list(trial.lesson.symbols)
        words[second] = words[first]
        trial.lesson.symbols = tuple(words)
    rule = Teaching.of(trials)
    assert rule.distinct and rule.full and "hold 3 pairs of equal words" in rule.sentence
    assert not Teaching.of(trials, lessons="same").distinct


def test_distinct_lessons_are_no_rule_where_chance_would_give_them(holistic):
    person = Lexicon(holistic.meanings, holistic.words, taught=np.arange(27) < 12)
    trials, _ = find_trials(Experiment({(1,): {0: holistic, 1: person, 2: person}}))
    assert not Teaching.of(trials).distinct


def test_peoples_variants_are_said_to_be_unlike_a_models_one_word():
    parent = Lexicon({"a": "xy"}, ["ka", "mu"])
    for variants, count in ((None, 0), ([["ka", "ki"], ["mu"]], 1)):
        person = Lexicon(parent.meanings, parent.words, taught=[1, 0], variants=variants)
        _, notes = find_trials(Experiment({(1,): {0: parent, 1: person}}))
        assert sum("like with like" in note for note in notes) == count


@pytest.mark.parametrize("model", [{"learner": dl.Speaker(), "repeats": 1}, QUICK])
def test_the_channel_acts_on_the_chains_and_not_on_the_scores(short, model):
    plain = dl.replay(short, **model)
    chosen = dl.replay(short, channel=Filter() >> Sample(5), **model)
    assert {len(one) for one in lessons_of(plain.models)} == {12}
    assert all(len(one) == len(set(one)) <= 5 for one in lessons_of(chosen.models))
    few = dl.replay(short, channel=dl.channels.Tokens(3), **model)
    assert max(map(len, lessons_of(few.models))) <= 3
    noisy = dl.replay(short, channel=Mutate(0.9), **model)
    errors = [one.endings().at["Models", "transmission_error"] for one in (plain, noisy)]
    assert errors[1] > errors[0] + 0.15 and plain.errors == chosen.errors == noisy.errors


def test_what_a_replay_cannot_take(short):
    with pytest.raises(dl.InputError, match="cannot use Mix"):
        dl.replay(short, channel=Mix(0.1))
    with pytest.raises(dl.InputError, match="`epochs` has no effect on a speaker"):
        dl.replay(short, dl.Speaker(), epochs=100)


def test_the_flags_of_the_channel(cli, simulated_file):
    found = cli(
        "replay", simulated_file, "--meaning", "shape,colour,motion", "--signal", "word", "--seen",
        "seen", "--generation", "generation", "--where", "chain=1", "--epochs", 100, "--code",
        "position", "--temperature", 0.1, "--taught", 9, "--json",
    ).json()  # fmt: skip
    assert found["settings"]["channel"] == ["Decode(temperature=0.1)", "Sample(taught=9)"]


def test_partners_are_one_chain_and_conditions_end_apart(published):
    experiment = dl.read_experiment(
        published / "hethom" / "words.csv", meaning="shape,colour", signal="word", seen="seen",
        chain="chain", generation="generation", by="condition", teacher="who=A",
        where={"chain": 0},
    )  # fmt: skip
    found = dl.replay(experiment, dl.Speaker(), repeats=2)
    assert len(found.by_chain) == 5 and set(found.answers["who"]) == {"A", "B"}
    teacher = experiment.lexicon(("dif_com", 0, "A"), 9)
    assert found.endings().at[("dif_com", "People"), "distinct"] == dl.language.distinct(teacher)
    assert any("all conditions" in note for note in found.notes)
    ends, said = found.endings().loc["dif_com", "structure"], " ".join(found.answer)
    assert f"{ends['Models']:.2f} for people's {ends['People']:.2f} in dif_com" in said
    assert f"({min(found.errors[name] for name in ('nearest', 'central', 'random')):.3f})" in said
    lines = [one for one in dl.plot.replay_chains(found)[0].lines if one.get_label()[0] != "_"]
    assert len({(one.get_color(), one.get_linestyle()) for one in lines}) == len(lines) == 10


def test_kept_shares_of_a_copy_and_of_every_shuffle():
    parent = Lexicon({"a": "xxyy", "b": "pqpq"}, ["kalu", "kami", "solu", "so"])
    person = Lexicon(parent.meanings, ["kalu", "kamu", "so", "lu"], taught=[1, 1, 1, 0])
    (trial,), _ = find_trials(Experiment({(1,): {0: parent, 1: person}}))
    assert kept_shares(trial, parent.symbols) == pytest.approx(np.ones(3))
    every = [kept_shares(trial, words) for words in itertools.permutations(person.symbols)]
    assert kept_shares(trial, person.symbols, shuffled=True) == pytest.approx(
        np.mean(every, axis=0)
    )
