import itertools
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import pdist
from sklearn.metrics import mutual_info_score

import deeplinear as dl
from deeplinear import language
from deeplinear.errors import TooLargeError
from deeplinear.lexicon import Lexicon

TWO_BY_TWO = {"shape": "sscc", "colour": "rbrb"}


def edit(first, second):
    row = list(range(len(second) + 1))
    for i, a in enumerate(first, 1):
        above, row = row, [i]
        for j, b in enumerate(second, 1):
            row.append(min(above[j] + 1, row[-1] + 1, above[j - 1] + (a != b)))
    return row[-1]


def pairs(rows, words, length):
    both = list(itertools.combinations(zip(rows, words, strict=True), 2))
    meanings = [np.mean(np.array(m) != np.array(n)) for (m, _), (n, _) in both]
    return meanings, [edit(v, w) / length([len(v), len(w)]) for (_, v), (_, w) in both]


def gap(rows, parts):
    gaps = []
    for part in parts:
        if len(set(part)) > 1:
            shared = sorted(mutual_info_score(one, part) for one in zip(*rows, strict=True))
            gaps.append((shared[-1] - shared[-2]) / mutual_info_score(part, part))
    return np.mean(gaps)


def test_measures_equal_plain_loops_on_the_answered_meanings(simulated):
    lexicon = next(one for _, one, _ in simulated if None in one.words)
    parent = simulated.lexicon(1, 0)
    kept = [row for row, word in enumerate(lexicon.words) if word]
    rows, words = (
        [values[row] for row in kept] for values in (lexicon.meanings.rows, lexicon.words)
    )
    padded = [word.ljust(8, "#") for word in words]
    counts = [[word.count(symbol) for word in words] for symbol in set("".join(words))]
    before = [parent.words[row] for row in kept]
    data = Lexicon({"row": kept}, words).dataset()
    expected = {
        "answered": len(kept),
        "missing": 27 - len(kept),
        "distinct": len(set(words)),
        "structure": stats.pearsonr(*pairs(rows, words, max))[0],
        "topsim": stats.spearmanr(*pairs(rows, words, np.mean))[0],
        "posdis": gap(rows, list(zip(*padded, strict=True))),
        "bosdis": gap(rows, counts),
        "communicative_cost": np.mean([math.log2(words.count(word)) for word in words]),
        "rcr": np.linalg.matrix_rank(data.targets.T @ data.inputs) / len(set(words)),
    }
    found = language.measure(lexicon).iloc[0]
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-12)
    errors = [edit(v, w) / max(len(v), len(w)) for v, w in zip(words, before, strict=True)]
    assert language.transmission_error(lexicon, parent) == pytest.approx(np.mean(errors))


def test_a_perfectly_compositional_language(compositional):
    found = language.measure(compositional, 999).iloc[0]
    assert found[["structure", "topsim", "posdis", "bosdis"]].tolist() == pytest.approx([1] * 4)
    assert (found["mantel_p"], found["communicative_cost"]) == (0.001, 0)
    assert found["rcr"] == pytest.approx(7 / 27)


def test_mantel_approaches_the_exact_permutation_test():
    lexicon = Lexicon({"a": "xxxyyy", "b": "pqrpqr"}, ["ka", "kol", "mi", "ta", "tolu", "kimi"])
    exact = np.array(
        [
            np.corrcoef(*pairs(lexicon.meanings.rows, order, max))[0, 1]
            for order in itertools.permutations(lexicon.words)
        ]
    )
    test = language.mantel(lexicon, 40_000, seed=1)
    assert test.structure == pytest.approx(exact[0])
    assert test.z == pytest.approx((exact[0] - exact.mean()) / exact.std(), abs=0.03)
    assert test.p == pytest.approx(np.mean(exact >= exact[0] - 1e-12), abs=0.005)
    assert test == language.mantel(lexicon, 40_000, seed=1) != language.mantel(lexicon, 40_000)


@pytest.mark.parametrize("size", [3, 4, 6])
def test_the_closed_form_is_the_z_over_all_permutations(size):
    rows = list(zip("xxyyzx", "pqqrpr", strict=True))[:size]
    words = ["ka", "kol", "mila", "ta", "tolu", "kimi"][:size]
    exact = [np.corrcoef(*pairs(rows, order, max))[0, 1] for order in itertools.permutations(words)]
    lexicon = Lexicon(pd.DataFrame(rows), words)
    assert language.mantel(lexicon).z == pytest.approx(stats.zscore(exact)[0], abs=1e-10)


def test_no_z_where_every_permutation_gives_the_same_correlation():
    lexicon = Lexicon(TWO_BY_TWO, ["a", "a", "a", "b"])
    assert "same correlation" in language.mantel(lexicon).z.reason


@pytest.mark.parametrize("numeric", [(), "size"])
def test_many_blocks_of_pairs_equal_scipy_on_whole_tables(numeric):
    made = dl.lexicon.random_language({"shape": 5, "colour": 4, "size": 8}, lengths=(1, 2, 4))
    meanings = dl.lexicon.Meanings(made.meanings.attributes, numeric)
    words = [None if row % 17 == 0 else word for row, word in enumerate(made.words)]
    lexicon = Lexicon(meanings, words)
    values = np.array(meanings.rows, dtype=int)[lexicon.answered]
    sizes = pdist(values[:, 2:], "cityblock") / 7 if numeric else pdist(values[:, 2:], "hamming")
    apart = np.round(2 * pdist(values[:, :2], "hamming") + sizes, 12)
    both = list(itertools.combinations(filter(None, words), 2))
    edits = np.array([edit(*pair) for pair in both])
    lengths = np.array([(len(v), len(w)) for v, w in both])
    expected = {
        "structure": stats.pearsonr(apart, edits / lengths.max(axis=1))[0],
        "raw_structure": stats.pearsonr(apart, edits)[0],
        "topsim": stats.spearmanr(apart, edits / lengths.mean(axis=1))[0],
    }
    found = language.measure(lexicon, measures=list(expected)).iloc[0]
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-12)
    assert language.mantel(lexicon).z == pytest.approx(language.mantel(lexicon, 4000).z, abs=0.1)


@pytest.mark.parametrize("vocabulary", [5, 160])
def test_counting_kinds_of_pairs_equals_summing_their_distances(vocabulary, monkeypatch):
    made = dl.lexicon.random_language((5, 4, 8), lengths=(1, 2, 4))
    words = [None if row % 17 == 0 else made.words[row % vocabulary] for row in range(160)]
    names = ["structure", "raw_structure", "mantel_z", "topsim", "padded_topsim"]
    summed = language.measure(Lexicon(made.meanings, words), measures=names).iloc[0]
    monkeypatch.setattr("deeplinear.language.pairs.MANY_MEANINGS", 0)
    counted = language.measure(Lexicon(made.meanings, words), measures=names).iloc[0]
    assert list(counted[names]) == pytest.approx(list(summed[names]), abs=1e-10)
    both = list(itertools.combinations(filter(None, words), 2))
    apart = pdist(
        np.array(made.meanings.rows, dtype=int)[[w is not None for w in words]], "hamming"
    )
    forms = [2 * edit(v, w) / (len(v) + len(w)) for v, w in both]
    assert counted["topsim"] == pytest.approx(stats.spearmanr(apart, forms)[0], abs=1e-12)
    alone = language.structure(Lexicon({"concept": range(160)}, words))
    assert alone.reason == "all meanings are equally far apart (one attribute)"


def test_endless_measuring_is_refused(monkeypatch):
    lexicon = dl.lexicon.random_language((11, 10, 10), syllables=20)
    monkeypatch.setattr("deeplinear.progress._STRETCH_SECONDS", 0)
    monkeypatch.setattr("deeplinear.progress._STRETCHES", 1)
    monkeypatch.setenv("DEEPLINEAR_MOST_HOURS", "1e-12")
    with pytest.raises(TooLargeError, match=r"Measuring would take .* 1,100 meanings.*`measures`"):
        language.measure(lexicon)
    monkeypatch.undo()
    assert language.measure(lexicon, measures="distinct")["distinct"][0] == 1100


def test_a_large_lexicon_has_z_and_says_how_to_get_p():
    test = language.mantel(dl.lexicon.random_language((7, 7, 7)))
    assert abs(test.z) < 4 and "`permutations`" in test.p.reason


def test_permutations_that_could_not_end_are_refused(simulated):
    with pytest.raises(dl.InputError, match="too long"):
        language.measure(simulated, 100_000_000_000)


def test_padded_topsim_is_eggs(simulated):
    lexicon = simulated.lexicon(4, 3)
    assert language.topsim(lexicon) == pytest.approx(0.320, abs=5e-4)
    assert language.topsim(lexicon, padded=True) == pytest.approx(0.159, abs=5e-4)


def test_variants_are_weighed_by_their_use():
    variants = [["ka", "ka", "ko"], ["kami"], ["lu", "ka"], ["lumi", "lumi"]]
    lexicon = Lexicon(TWO_BY_TWO, [one[0] for one in variants], variants=variants)
    apart = pdist([[0, 0], [0, 1], [1, 0], [1, 1]], "hamming")

    def forms(length):
        return [
            np.mean([edit(v, w) / length([len(v), len(w)]) for v in one for w in other])
            for one, other in itertools.combinations(variants, 2)
        ]

    # Six answers a meaning give each variant its share, and each meaning the same weight.
    words = [word for one in variants for word in one * (6 // len(one))]
    numbers = np.repeat(range(4), 6)
    rows = [lexicon.meanings.rows[number] for number in numbers]
    expected = {
        "distinct": 5,
        "structure": stats.pearsonr(apart, forms(max))[0],
        "topsim": stats.spearmanr(apart, forms(np.mean))[0],
        "posdis": gap(rows, list(zip(*(word.ljust(4) for word in words), strict=True))),
        "communicative_cost": 2 - mutual_info_score(numbers, words) / math.log(2),
    }
    found = language.measure(lexicon).iloc[0]
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-12)
    assert language.transmission_error(lexicon, lexicon) == 0
    plain = Lexicon(TWO_BY_TWO, lexicon.words)
    assert language.transmission_error(lexicon, plain) == pytest.approx((0.5 / 3 + 1 / 2) / 4)


@pytest.mark.parametrize(
    ("lexicon", "undefined", "reason"),
    [
        (Lexicon(TWO_BY_TWO, ["na"] * 4), "structure mantel_z topsim posdis bosdis", "one word"),
        (Lexicon({"a": "wxyz"}, ["a", "ab", "b", "c"]), "structure topsim posdis", "one attribute"),
        (Lexicon(TWO_BY_TWO, "abcd"), "structure topsim", "words are equally far"),
        (Lexicon(TWO_BY_TWO, ["ab", "ba", "ab", "ba"]), "bosdis", "same symbols"),
        (Lexicon(TWO_BY_TWO, ["a", None, None, "b"]), "structure topsim", "fewer than three"),
        (Lexicon(TWO_BY_TWO, [None] * 4), "structure communicative_cost rcr", "no words"),
    ],
)
def test_undefined_measures_are_missing_with_the_reason(lexicon, undefined, reason):
    found = language.measure(lexicon).iloc[0]
    assert found[undefined.split()].isna().all()
    assert reason in found["undefined"]
    assert all(name in found["undefined"] for name in undefined.split())


def test_an_undefined_value_keeps_its_reason():
    value = pickle.loads(pickle.dumps(language.structure(Lexicon(TWO_BY_TWO, "aaaa"))))
    assert math.isnan(value) and value.reason == "one word names everything"


def test_transmission_error_matches_meanings_in_any_order():
    parent = Lexicon({"a": "xyz"}, ["ab", "cd", "ef"])
    assert language.transmission_error(Lexicon({"a": "wyx"}, ["q", "cd", "abcd"]), parent) == 0.25


@pytest.mark.parametrize(
    ("chain", "generation", "expected"),
    [
        (1, 0, [27, 0.100457, 0.117066, 0.065013, 0.056282]),
        (1, 10, [13, 0.062794, 0.075446, 0.049199, 0.036807]),
        (2, 10, [22, 0.339728, 0.329433, 0.242516, 0.305385]),
    ],
)
def test_beckner(beckner, chain, generation, expected):
    found = language.measure(beckner.lexicon(chain, generation), 0).iloc[0]
    names = ["distinct", "structure", "topsim", "posdis", "bosdis"]
    assert found[names].tolist() == pytest.approx(expected, abs=5e-7)


def test_beckners_exact_z(beckner):
    assert language.mantel(beckner.lexicon(2, 10)).z == pytest.approx(6.36, abs=0.03)


def test_beckner_means(beckner):
    table = language.measure(beckner, 0)
    assert (len(table), table["missing"].sum()) == (132, 5)
    first, *_, last = language.means(table).itertuples()
    assert (round(first.structure, 3), first.distinct) == (0.015, 27)
    assert (round(last.structure, 2), round(last.distinct, 1)) == (0.19, 16.9)


def test_a_real_lexicon_is_misaligned_and_refuses_the_closed_form(beckner):
    data = beckner.lexicon(1, 0).dataset()
    assert data.spectrum.misalignment == pytest.approx(0.22, abs=0.005)
    with pytest.raises(dl.NotApplicableError, match="misaligned"):
        language.iterate_words(data, channel=[], method="theory")


def test_raviv(published):
    path = published / "raviv" / "input_languages.csv"
    experiment = dl.read_experiment(
        path, meaning="Shape,Angle", signal="Word", by="InputCondition", circular={"Angle": 360}
    )
    found = language.measure(experiment, 0).set_index("InputCondition")["structure"]
    theirs = pd.read_csv(path).groupby("InputCondition")["StructureScore"].first()
    assert len(found) == 10
    assert found[theirs.index].tolist() == pytest.approx(theirs.tolist(), abs=5e-5)
