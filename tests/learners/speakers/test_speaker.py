import itertools
import json
import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import deeplinear as dl
from deeplinear.learners.speakers import weights
from deeplinear.learners.speakers.lessons import Alphabet, pair_counts, restricted
from deeplinear.learners.speakers.likelihood import Answers
from deeplinear.learners.speakers.person import Person, answer_all
from deeplinear.learners.speakers.speaker import MODELS
from deeplinear.lexicon import Lexicon, Meanings

MEANINGS = Meanings({"shape": "xxyy", "colour": "pqpq"})
LESSON = Lexicon(MEANINGS, ["ab", "b", None, "aab"])
# Words end promptly, so that those of up to eight symbols hold all but 1e-9 of the probability.
BRIEF = {"length": 8.0, "span": 2.0}


def all_words(symbols, longest):
    sizes = range(longest + 1)
    return ["".join(word) for size in sizes for word in itertools.product(symbols, repeat=size)]


def plain_chance(speaker, lesson, earlier, meaning, word, ability, signs):
    """P(word) for an exemplar speaker, by loops over the formulas of the manual."""
    rows, attention = lesson.meanings.rows, speaker.attention(list(lesson.meanings.attributes))
    taught = [(row, one) for row, one in enumerate(lesson.words) if one is not None]

    def share(row, among, focus):
        def pull(other):
            same = sum(attention[np.equal(rows[meaning], rows[other])])
            alike = (same + speaker.holistic * (other == meaning)) / (1 + speaker.holistic)
            return math.exp(focus * math.exp(speaker.focus_spread * ability) * alike)

        return (1 - speaker.lapse) * pull(row) / sum(map(pull, among)) + speaker.lapse / len(among)

    memory, sources = math.exp(speaker.recall_spread * ability), []
    for row, one in taught:
        weight = share(row, [row for row, _ in taught], speaker.focus)
        sources.append((one, speaker.recall * memory * weight, weight))
    others = [row for row in range(len(rows)) if row != meaning]
    for row, one in earlier:
        weight = share(row, others, speaker.echo_focus) * len(others) / len(taught)
        echo = speaker.echo / math.exp(speaker.echo_spread * ability)
        sources.append((one, speaker.repeat * memory * weight, echo * weight))
    spelled, mean = 1.0, np.mean([len(one) for _, one in taught])
    for position, symbol in enumerate(word + "$"):
        votes = Counter()
        for one, _, weight in sources:
            for place, voted in enumerate(one + "$"):
                ends = range(min(place, position, 4) + 1)
                run = max(
                    n for n in ends if one[place - n : place] == word[position - n : position]
                )
                gain = speaker.context * math.sqrt(run / 4)
                gain = speaker.onset if one[:place] == word[:position] else gain
                cost = speaker.ahead if place > position else speaker.behind
                votes[voted] += weight * math.exp(gain - cost * min(abs(place - position), 2))
        chances = {
            sign: (1 - speaker.noise) * votes[sign] / votes.total() + speaker.noise / len(signs)
            for sign in signs
        }
        chances["$"] *= speaker.ending * ((position + 1) / (mean + 1)) ** speaker.length
        chances["$"] *= 1 + (position / speaker.span) ** 4
        spelled *= chances[symbol] / sum(chances.values())
    recalled = sum(odds for one, odds, _ in sources if one == word)
    return (recalled + spelled) / (1 + sum(odds for _, odds, _ in sources))


@pytest.mark.parametrize("model", MODELS)
def test_probabilities_sum_to_one(model):
    chances = dl.Speaker(model, **BRIEF).probabilities(LESSON, all_words("ab", 8))
    assert chances.min() > 0 and chances.sum(axis=0) == pytest.approx(np.ones(4), abs=1e-9)


def test_probabilities_sum_to_one_after_hearing_words():
    person = Person(dl.Speaker(**BRIEF), LESSON, Alphabet("ab"), 8, 1.0)
    for meaning, word in ((2, "bb"), (0, "ab"), (2, "bb")):
        person.hear(meaning, tuple(word))
    total = sum(np.exp(person.log_chances(tuple(word))) for word in all_words("ab", 8))
    assert total == pytest.approx(np.ones(4), abs=1e-9)


def test_bits_agree_with_plain_loops():
    speaker, rng = dl.Speaker("exemplar", salience={"Shape": 3, "colour": 1}), np.random.default_rng
    # The second person has a shorter lesson, fewer meanings and a missing answer.
    few = Meanings({"shape": "xxy", "colour": "pqp"})
    lessons = [
        Lexicon(MEANINGS, ["abcabca", "bc", None, "cabcab"]),
        Lexicon(few, ["ab", None, "c"]),
    ]
    people = [Lexicon(MEANINGS, ["abcabcb", "bc", "dd", "dd"]), Lexicon(few, [None, "ab", "abd"])]
    answers, draws = Answers(lessons, people, Alphabet("abcd"), rng(3)), rng(3)
    for number, (lesson, person) in enumerate(zip(lessons, people, strict=True)):
        order = np.argsort(draws.random(len(person)))
        said = [(row, person.words[row]) for row in order if person.answered[row]]
        alone, in_turn = (
            np.array([
                [
                    plain_chance(speaker, lesson, said[: n * remembers], *said[n], z, "abcd$")
                    for n in range(len(said))
                ]
                for z in (-(1.5**0.5), 0, 1.5**0.5)
            ])
            for remembers in (False, True)
        )  # fmt: skip
        expected = -np.log2(alone.mean(axis=0)).sum(), -np.log2(in_turn.prod(axis=1).mean())
        found = answers.bits_alone(speaker)[number], answers.bits_in_turn(speaker)[number]
        assert found == pytest.approx(expected, rel=1e-10)


def test_kept_results_follow_every_parameter():
    def fresh():
        person = Lexicon(MEANINGS, ["ab", "ba", "ba", "a"])
        lesson = Lexicon(MEANINGS, ["ab", "aab", None, "b"])
        return Answers([lesson], [person], Alphabet("ab"), np.random.default_rng(0))

    salience, kept = {"shape": 2, "colour": 1}, fresh()
    speaker = dl.Speaker("deep", salience=salience, selectivity=1, trust=1)
    for name in speaker.parameters.keys() - {"model"}:
        other = speaker.scaled(**{name: 1.5})
        assert kept.bits_in_turn(speaker) != kept.bits_in_turn(other) == fresh().bits_in_turn(other)


@pytest.mark.parametrize("in_chain", [False, True])
def test_whole_lexicons_are_drawn_with_the_probability_that_is_scored(in_chain):
    speaker, rng = dl.Speaker(**BRIEF), np.random.default_rng(0)
    lesson = Lexicon({"shape": "xy"}, ["ab", "b"])
    if in_chain:
        data = lesson.dataset(dl.lexicon.PositionCode("ab", 8))
        drawn = [speaker.fit(data, dl.Schedule(1, 1), rng).words for _ in range(1000)]
    else:
        drawn = [one.symbols for one in answer_all(speaker, [lesson] * 3000, (), rng)]
    counts = Counter(drawn).most_common(6)
    # Over many random orders of asking, the mean is the probability of the lexicon.
    people = [Lexicon(lesson.meanings, map("".join, words)) for words, _ in counts] * 300
    bits = Answers([lesson] * len(people), people, Alphabet("ab"), rng).bits_in_turn(speaker)
    chances, seen = (2**-bits).reshape(300, -1).mean(axis=0), [count for _, count in counts]
    expected = len(drawn) * np.append(chances, 1 - chances.sum())
    assert stats.chisquare([*seen, len(drawn) - sum(seen)], expected).pvalue > 0.001


@pytest.mark.parametrize("depth", [1, 2])
def test_the_weights_of_taught_words_are_those_of_a_real_network(depth):
    language = dl.lexicon.random_language(seed=1)
    inputs, rows = language.dataset().inputs / 2, np.arange(0, 27, 3)
    words = pair_counts([language.symbols[row] for row in rows]) / 3
    size, outputs = inputs.shape[1], words.shape[1]
    products = (inputs[rows] @ inputs[rows].T)[None], (words @ words.T)[None], np.array([9])
    if depth == 1:
        start = [np.zeros((outputs, size))]
        found = weights.shallow_coefficients(products[0], products[2], 12.0)
    else:
        layers = weights.START**0.5 * np.eye(size + outputs)
        start = [layers[:, :size], layers[size:]]
        found = weights.deep_coefficients(*products, 12.0, steps=3000)
    data = dl.Dataset(inputs[rows], words)
    run = dl.learn(data, dl.Network(depth), epochs=3000, rate=0.004, initial_weights=start)
    expected = run.predict(inputs)
    assert np.abs(expected).max() > 0.1
    assert inputs @ inputs[rows].T @ found[0].T @ words == pytest.approx(expected, abs=5e-4)


def test_meaning_guides_all_but_the_blind_speaker():
    for model in MODELS:
        chances = dl.Speaker(model).probabilities(LESSON, ["ab"])[0]
        assert np.ptp(chances) < 1e-12 if model == "blind" else chances.argmax() == 0


def test_salience_is_matched_by_name():
    speaker = dl.Speaker(salience={"Shape": 3, "size": 1})
    assert speaker.attention(["colour", "shape"]) == pytest.approx([0.4, 0.6])
    assert "colour" in speaker.salience_notes(["colour", "shape"])[0]
    assert not speaker.salience_notes(["SIZE", "shape"])


def test_near_meanings_share_words_on_a_line_a_circle_or_by_own_distances():
    angles, words = {"angle": [0, 20, 180, 340]}, ["ka", None, "mu", None]
    apart = np.abs(np.subtract.outer(*[[0, 10, 9, 1]] * 2))
    for meanings, like_ka in (
        (Meanings(angles, numeric="angle"), [True, False]),
        (Meanings(angles, circular={"angle": 360}), [True, True]),
        (Meanings(angles, distances=apart), [False, True]),
    ):
        ka, mu = dl.Speaker("deep").probabilities(Lexicon(meanings, words), ["ka", "mu"])
        assert (ka > mu)[[1, 3]].tolist() == like_ka


def test_the_alphabet_makes_no_difference():
    tokens = {"a": "山-", "b": "12-"}
    words = [word and "".join(map(tokens.get, word)) for word in LESSON.words]
    other = Lexicon(MEANINGS, words, separator="-")
    expected = dl.Speaker().probabilities(LESSON, ["abb"])
    assert dl.Speaker().probabilities(other, ["山-12-12"]) == pytest.approx(expected)
    assert set().union(*dl.Speaker().speak(other).symbols) == {"山", "12"}


def test_one_meaning_and_the_widest_settings():
    assert dl.Speaker().speak(Lexicon({"shape": "x"}, ["kalu"])).words[0]
    lesson = restricted(dl.lexicon.random_language(), np.arange(27) < 12)
    for factor in (1e-9, 1e9):
        names = dl.Speaker().parameters.keys() - {"model", "salience"}
        speaker = dl.Speaker("deep").scaled(**dict.fromkeys(names, factor))
        assert np.isfinite(speaker.probabilities(lesson, ["ka"])).all()
        assert len(speaker.speak(lesson).spoken) == 27


def test_the_file_gives_the_same_speaker(tmp_path):
    speaker = dl.Speaker("deep", focus=1 / 3, salience={"形": 2, "colour": 1})
    path = speaker.save(tmp_path / "speaker.json")
    assert dl.Speaker.load(path) == speaker and path.stat().st_size < 1000
    path.write_text(path.read_text(encoding="utf-8"), encoding="utf-16")
    assert dl.Speaker.load(path) == speaker


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("shape,word", "not valid JSON"),
        ([], "holds no speaker"),
        ({"format": "deeplinear speaker 9", "parameters": {}}, "Upgrade"),
        ({"parameters": {"focuss": 1}}, "Nearest: 'focus'"),
        ({"parameters": {"focus": "high"}}, "In speaker.json, focus must be"),
        ({"parameters": {"noise": 2}}, "noise must be a number from 0 to 1"),
        ({"parameters": {"context": 1e4}}, "context must be at most"),
        ({"parameters": {"model": "wide"}}, "model must be one of"),
        ({"parameters": {"salience": 3}}, "salience must be"),
    ],
)
def test_a_bad_file_names_its_fault(tmp_path, contents, message):
    path = tmp_path / "speaker.json"
    path.write_text(contents if isinstance(contents, str) else json.dumps(contents))
    with pytest.raises(dl.InputError, match=message):
        dl.Speaker.load(path)


def test_a_chain_of_speakers_is_saved_and_run_again(tmp_path):
    speaker = dl.Speaker(salience={"shape": 2})
    channel = dl.channels.Sample(12, distinct=True)
    chain = dl.language.iterate_words(
        dl.lexicon.random_language(), speaker, channel=channel, generations=3
    )
    words, loaded = dl.language.word_table(chain), dl.load(chain.save(tmp_path / "run.nc"))
    assert loaded.recipe.learner == speaker and not words[2].equals(words[3])
    assert dl.language.word_table(dl.rerun(loaded)).equals(words)
    assert not dl.language.word_table(replace(chain.recipe, seed=1).run(chain.data)).equals(words)
    assert np.array_equal(chain[0].predict(chain.data.inputs[3]), chain[0].outputs()[3])


def test_what_a_speaker_cannot_take():
    language = dl.lexicon.random_language()
    with pytest.raises(dl.NotApplicableError, match="no lexicon"):
        dl.iterate(dl.datasets.compositional(), dl.Speaker())
    with pytest.raises(dl.NotApplicableError, match="position"):
        dl.iterate(language.dataset("aligned"), dl.Speaker())
    with pytest.raises(dl.InputError, match="`epochs` has no effect"):
        dl.language.iterate_words(language, dl.Speaker(), epochs=100)
    with pytest.raises(dl.InputError, match="at most 1,000 meanings"):
        dl.Speaker().speak(Lexicon({"number": range(1001)}, ["ka"] * 1001))


def test_the_command_line_and_sweeps_take_the_file(cli, simulated_file, simulated, tmp_path):
    speaker, folder = dl.Speaker(recall=5), tmp_path / "grid"
    path = speaker.save(folder / "speaker.json")
    channel = dl.channels.Sample(12, distinct=True)
    chain = dl.language.iterate_words(simulated.starts[0], speaker, channel=channel, generations=2)
    command = [
        "iterate", simulated_file, "--meaning", "shape,colour,motion", "--signal", "word",
        "--where", "chain=1,generation=0", "--speaker", path, "--taught", 12, "--distinct-words",
        "--generations", 2, "--json",
    ]  # fmt: skip
    words = [row["word"] for row in cli(*command).json()["words"]]
    assert words == dl.language.as_experiment(chain).table()["word"].tolist()
    assert "--hidden has no effect" in cli(*command, "--hidden", 5).err
    (folder / "sweep.toml").write_text(
        f"[dataset]\nsource = '{simulated_file}'\nmeaning = 'shape,colour,motion'\n"
        "signal = 'word'\nwhere = {chain = 1, generation = 0}\n"
        "[network]\nspeaker = 'speaker.json'\n[bottleneck]\ngenerations = 2\n"
        "[channel]\ntaught = 12\ndistinct_words = true\n"
    )
    row = dl.sweep(folder / "sweep.toml", workers=1).iloc[0]
    assert row["structure"] == pytest.approx(dl.language.measure(chain)["structure"].iloc[-1])
    assert row["speaker"] == "speaker.json"


def test_practice_makes_a_meaning_sure_and_leaves_the_others_alone():
    person, word = Person(dl.Speaker(), LESSON, Alphabet("ab"), 8, 0.0), tuple("bba")
    person.hear(2, word)
    once = person.log_chances(word)
    for _ in range(30):
        person.hear(2, word)
    often = person.log_chances(word)
    assert np.delete(often, 2) == pytest.approx(np.delete(once, 2))
    assert np.exp(often[2]) > 0.9 > np.exp(once[2])


def test_a_speaker_has_checks_and_bands_and_is_not_called_an_unfinished_network():
    run = dl.learn(dl.lexicon.random_language().dataset(), dl.Speaker())
    assert not any("network" in note for note in run.notes)
    assert "not a speaker" in dl.check(run).refusals["theory"]
    low, _, high = dl.bands(run, 2)
    assert (high > low).any()
