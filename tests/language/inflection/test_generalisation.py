"""Held-out forms, the user's own classes, graded wugs and bands of frequency."""

from collections import Counter
from itertools import product

import numpy as np
import pytest

import deeplinear as dl

STEMS = ["".join(letters) for letters in product("bdkm", "aiu", "lnrst")]
SLOTS = [
    {"SG": "", "PL": "ler"},
    {"NPOSS": "", "POSS": "om"},
    {"NOM": "", "LOC": "do", "ABL": "fen"},
]


def paradigms(stems, cells, prefixing):
    def form(stem, cell):
        parts = [stem, *(slot[tag] for slot, tag in zip(SLOTS, cell, strict=True))]
        return "".join(parts[::-1] if prefixing else parts)

    rows = [(stem, form(stem, cell), ";".join(cell)) for stem in stems for cell in cells]
    stems, forms, tags = zip(*rows, strict=True)
    return dl.Paradigms(stems, forms, {"features": tags})


@pytest.mark.parametrize("prefixing", [False, True])
@pytest.mark.parametrize("unseen", [("PL", "POSS", "ABL"), ("PL", "NPOSS", "LOC")])
def test_a_cell_that_was_never_taught_comes_by_analogy(unseen, prefixing):
    taught = paradigms(STEMS[::2], set(product(*SLOTS)) - {unseen}, prefixing)
    test = paradigms(STEMS[1::2], [unseen], prefixing)
    assert dl.language.generalise(taught, test).values["accuracy"] == 1


def test_the_tests_forms_never_reach_the_learner():
    taught = dl.Paradigms(STEMS[:30], [f"{stem}en" for stem in STEMS[:30]])
    test = dl.Paradigms(STEMS[30:], [f"{stem}os" for stem in STEMS[30:]])
    assert dl.language.generalise(taught, test).values["accuracy"] == 0


def test_both_orders_of_the_columns(cli, tmp_path):
    (tmp_path / "a").write_text("".join(f"{stem}\tN;PL\t{stem}en\n" for stem in STEMS[:9]))
    (tmp_path / "b").write_text("".join(f"{stem}\t{stem}en\tPL;N\n" for stem in STEMS[9:12]))
    assert cli("inflect", "./a", "--test", "./b", "--json").json()["accuracy"] == 1


def test_celex_by_its_own_classes_and_by_band(published):
    words = dl.read_paradigms(
        published / "verbs/CELEXmod.txt",
        stem="present_orth",
        form="past_orth",
        weight="freq",
        classes="class",
    )
    result = dl.inflect(words, chains=2, generations=6, wug="spling")
    uses = Counter(words.stems)
    alone = [name for name, stem in zip(words.classes, words.stems, strict=True) if uses[stem] == 1]
    assert dict(result.summary[["forms", "number"]].to_numpy()) == {
        name or "unclassed": alone.count(name) for name in ("irreg", "reg", "")
    }
    assert result.words["regular"].tolist() == [name == "reg" for name in words.classes]
    bands = result.bands
    assert bands["forms"].sum() == result.regularity.exceptions.sum()
    assert bands["formula"][0] == pytest.approx(np.log(2) * np.exp(bands["heard"][0]))
    scores = result.wug_scores.set_index("form")["score"]
    assert min(scores["splung"], scores["splinged"]) > scores["splingt"]
