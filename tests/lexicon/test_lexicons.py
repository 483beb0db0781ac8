import pickle
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import deeplinear as dl
from deeplinear.lexicon import AlignedCode, Code, Lexicon, Meanings, PositionCode, decode

TWO_BY_TWO = {"shape": "sscc", "colour": "rbrb"}


def test_a_lexicon_as_vectors_by_hand():
    data = Lexicon(TWO_BY_TWO, ["a", "ab", "b", "ba"]).dataset(holistic=2)
    attributes = [[1, 0, 1, 0], [1, 0, 0, 1], [0, 1, 1, 0], [0, 1, 0, 1]]
    assert np.array_equal(data.inputs, np.hstack([attributes, 2 * np.eye(4)]))
    assert data.output_names == ("1:a", "1:b", "1:∅", "2:a", "2:b", "2:∅")
    assert data.targets.tolist() == [
        [1, 0, 0, 0, 0, 1], [1, 0, 0, 0, 1, 0], [0, 1, 0, 0, 0, 1], [0, 1, 0, 1, 0, 0],
    ]  # fmt: skip
    assert data.input_columns("holistic").tolist() == [4, 5, 6, 7]


def test_no_holistic_block(holistic):
    data = holistic.dataset(holistic=0)
    assert data.input_count == 9 and list(data.input_blocks) == ["compositional"]


def test_decoding_takes_the_largest_and_drops_end_marks():
    outputs = np.array([[0.1, 0.3, 0.2, 0, 0, 0.1, 0.5, 0.4, -1]])
    assert PositionCode(["a", "b"], 3).decode(outputs) == [("b", "a")]


@pytest.mark.parametrize("code", ["position", "aligned"])
@settings(max_examples=30)
@given(words=st.lists(st.text("abé👍語", min_size=1, max_size=6), min_size=1, max_size=8))
def test_words_survive_coding(code, words):
    lexicon = Lexicon({"number": range(len(words))}, words)
    assert decode(lexicon.dataset(code)).words == tuple(words)


def test_symbols_are_graphemes_or_tokens():
    family = "👨‍👩‍👧"
    lexicon = Lexicon(TWO_BY_TWO, ["e\u0301a", "\u00e9a", family + "x", "किताब"])
    assert lexicon.symbols[0] == lexicon.symbols[1] == ("é", "a")
    assert lexicon.symbols[2:] == ((family, "x"), ("कि", "ता", "ब"))
    tokens = Lexicon(TWO_BY_TWO, ["ka-lu", "ka", "mi - lu", None], separator="-")
    assert tokens.symbols == (("ka", "lu"), ("ka",), ("mi", "lu"), None)
    assert decode(tokens.dataset()).words == ("ka-lu", "ka", "mi-lu", None)


def test_the_aligned_code_sees_a_shifted_morpheme():
    words = [tuple(word) for word in ("kalu", "mikalu", "mipo", "po")]
    shared = {}
    for code in (PositionCode, AlignedCode):
        fitted = code.fit(words)
        first, second = fitted.encode(words[:2])
        names = np.array(fitted.output_names())[(first * second) > 0]
        shared[code] = "".join(name[-1] for name in names).replace("∅", "")
    assert shared == {PositionCode: "", AlignedCode: "kalu"}


def test_the_aligned_code_generalises_to_a_word_whose_suffix_shifts():
    stems, suffixes = ["ba", "tigre", "monk"], ["su", "lof", "yx"]
    words = [stem + suffix for stem in stems for suffix in suffixes]
    lexicon = Lexicon({"stem": "aaabbbccc", "suffix": "xyz" * 3}, [*words[:-1], None])
    said = {
        code: decode(dl.learn(lexicon.dataset(code, holistic=0), epochs=4000, rate=0.05)).words[-1]
        for code in ("position", "aligned")
    }
    assert said["aligned"] == words[-1] != said["position"]


@dataclass(frozen=True)
class WholeWords(Code):
    name = "whole-words"
    words: list

    @classmethod
    def fit(cls, words):
        return cls(sorted(map(list, set(words))))

    def output_names(self):
        return ["".join(word) for word in self.words]

    def encode(self, words):
        return np.eye(len(self.words))[[self.words.index(list(word)) for word in words]]

    def decode(self, outputs):
        return [tuple(self.words[best]) for best in outputs.argmax(axis=1)]


@pytest.mark.parametrize("code", ["position", "aligned", WholeWords])
def test_a_loaded_chain_has_the_same_words_and_measures(code, holistic, tmp_path):
    channel = dl.channels.build_channel(decode=True, taught=12)
    chain = dl.language.iterate_words(holistic.dataset(code), channel=channel, generations=2)
    loaded = dl.load(chain.save(tmp_path / "run.nc"))
    tables = [dl.language.as_experiment(one).table() for one in (chain, loaded)]
    assert tables[0].equals(tables[1]) and tables[1]["taught"].sum() == 24
    assert dl.language.measure(chain, 20).equals(dl.language.measure(loaded, 20))


def test_a_missing_word_is_never_taught_but_always_named(holistic):
    lexicon = Lexicon(holistic.meanings, [float("nan"), *holistic.words[1:]])
    chain = dl.language.iterate_words(lexicon, generations=2, channel=dl.channels.Sample(26))
    assert "1 of 27" in chain.data.notes[0]
    assert all(decode(run).taught.tolist() == [False] + [True] * 26 for run in chain)
    assert decode(chain.data).words[0] is None and decode(chain[-1]).words[0]


def test_numeric_and_circular_attributes():
    meanings = Meanings({"size": [0, 1, 4], "angle": [350, 10, 170]}, "size", {"angle": 360})
    expected = [(1 / 4 + 20 / 180) / 2, (1 + 1) / 2, (3 / 4 + 160 / 180) / 2]
    assert meanings.distances[np.triu_indices(3, 1)] == pytest.approx(expected)
    data = Lexicon(meanings, "abc").dataset(holistic=0)
    assert data.inputs[1] == pytest.approx([0.75, 0.25, np.cos(np.pi / 18), np.sin(np.pi / 18)])
    assert np.array_equal(decode(data).meanings.distances, meanings.distances)
    assert np.array_equal(pickle.loads(pickle.dumps(meanings)).distances, meanings.distances)


def test_random_languages_are_seeded_and_holistic():
    first, again, other = (dl.lexicon.random_language((2, 5), seed=seed) for seed in (3, 3, 4))
    assert first.words == again.words != other.words
    assert len(set(first.words)) == 10 and {len(word) for word in first.words} <= {4, 6, 8}


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Lexicon(TWO_BY_TWO, "abc"), "length of words"),
        (lambda: Lexicon(TWO_BY_TWO, [1, 2, 3, 4]), "text"),
        (lambda: Lexicon({"shape": "ss"}, "ab"), "occurs 2 times"),
        (lambda: Lexicon(TWO_BY_TWO, [None] * 4).dataset(), "no words"),
        (lambda: Lexicon(TWO_BY_TWO, "abcd").dataset("positon"), "Nearest: 'position'"),
        (lambda: Lexicon(TWO_BY_TWO, "abcd").dataset(PositionCode("ab", 1)), "does not fit"),
        (lambda: Lexicon(TWO_BY_TWO, "abcd").dataset(holistic=-1), "holistic"),
        (lambda: Meanings(TWO_BY_TWO, numeric="shape"), "a number"),
        (lambda: dl.lexicon.random_language(syllables=1), "too few words"),
        (lambda: decode(dl.datasets.compositional()), "no words"),
        (lambda: decode(dl.center(Lexicon(TWO_BY_TWO, "abcd").dataset())), "Centred"),
    ],
)
def test_bad_lexicons(attempt, message):
    with pytest.raises(dl.DeeplinearError, match=message):
        attempt()
