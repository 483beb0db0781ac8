import pytest
from hypothesis import given
from hypothesis import strategies as st

from deeplinear.language.inflection.cues import Cues, find_vowels
from deeplinear.language.inflection.rules import choose_rules
from deeplinear.lexicon.codes import join, split

WORDS = st.text("abc", min_size=1, max_size=7).map(tuple)


@given(st.lists(st.tuples(WORDS, WORDS), min_size=1, max_size=6))
def test_every_rule_makes_its_own_form(pairs):
    stems, forms = zip(*pairs, strict=True)
    rules = choose_rules(stems, forms)
    assert tuple(rule.apply(stem) for rule, stem in zip(rules, stems, strict=True)) == forms


@pytest.mark.parametrize(
    ("examples", "text", "stem", "form"),
    [
        ("try tried, cry cried", "…y → …ied", "spy", "spied"),
        ("stop stopped, rub rubbed", "… → …²ed", "wug", "wugged"),
        ("sing sang, swim swam", "…i… → …a…", "begin", "began"),
        ("machen gemacht, sagen gesagt", "…en → ge…t", "lernen", "gelernt"),
        ("trinken getrunken, binden gebunden", "…i… → ge…u…", "singen", "gesungen"),
        ("aufmachen aufgemacht, aufhören aufgehört", "auf…en → aufge…t", "aufsagen", "aufgesagt"),
        ("Hand Hände, Ball Bälle", "…a… → …ä…e", "Gast", "Gäste"),
        ("pensar pienso, cerrar cierro", "…e…ar → …ie…o", "sentar", "siento"),
        ("kitabu vitabu, kiti viti", "k… → v…", "kisu", "visu"),
        ("читать читал, делать делал", "…ть → …л", "играть", "играл"),
        ("書く 書いた, 聞く 聞いた", "…く → …いた", "歩く", "歩いた"),
        ("put put", "… → …", "cut", "cut"),
        ("go went", "…go → …went", "walk", None),
    ],
)
def test_examples_share_a_rule_that_reaches_a_new_stem(examples, text, stem, form):
    pairs = [map(split, pair.split()) for pair in examples.split(", ")]
    (rule,) = set(choose_rules(*zip(*pairs, strict=True)))
    made = rule.apply(split(stem))
    assert (rule.text(), made and join(made)) == (text, form)


def test_vowels_are_found_in_any_alphabet(examples):
    stems = [line.split(",")[0] for line in (examples / "verbs.csv").read_text().split()[1:]]
    # So few stems leave the letters of "ch" and "th" in doubt.
    assert set("aeiou") <= (vowels := find_vowels(map(tuple, stems))) <= set("aeiouych")
    cipher = {letter: chr(0x10D0 + 25 - n) for n, letter in enumerate("abcdefghijklmnopqrstuvwxyz")}
    written = [tuple(cipher[letter] for letter in stem) for stem in stems]
    assert find_vowels(written) == {cipher[vowel] for vowel in vowels}
    assert find_vowels([("a",), ("b", "b")]) == set()


def test_a_productive_prefix_is_no_syllable():
    roots = [first + vowel + "t" for first in "bfkm" for vowel in "aio"]
    cues = Cues(map(tuple, [*roots, *("re" + root for root in roots), "pafit"]))
    counts = [
        {cue[0] for cue in cues.of(tuple(stem)) if "syllables" in cue}
        for stem in ("fit", "refit", "pafit")
    ]
    assert counts == [{"1"}, {"1"}, {"2"}]
