"""Lexicons, messages and paradigms, as experiments and toolkits save them."""

import pandas as pd
import pytest

import deeplinear as dl

FOLDER = "words"


@pytest.mark.parametrize(
    ("line", "measure", "expected"),
    [
        (
            "json_answers.csv --meaning shape,colour --signal response --chain chain "
            "--generation generation",
            "transmission_error",
            [None, 0.333],
        ),
        ("after_eos.csv --meaning a0,a1 --signal message --end 0", "topsim", [1]),
        ("egg.csv --meaning a,b --signal message --end 0", "bosdis", [1]),
        ("egg.csv --meaning a,b --signal message", "bosdis", [1]),
        ("logs --meaning shape,colour --signal word --by participant", "structure", [1, 0.568]),
        (
            "'logs/p*.csv' --meaning shape,colour --signal word --by file --where participant=1,2",
            "structure",
            [1, 0.568],
        ),
    ],
)
def test_the_measure(answer, line, measure, expected):
    rows = answer(f"language {line} --measures {measure}")
    assert [row[measure] for row in rows] == pytest.approx(expected, abs=6e-4)


def test_a_last_symbol_that_carries_meaning_is_no_padding():
    table = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]})
    table["message"] = ["[1, 5]", "[1, 6]", "[2, 5]", "[2, 6]"]
    assert dl.read_lexicon(table, meaning="a,b", signal="message").words[0] == "1 5"


def test_a_slip_of_case_is_no_new_value_but_letters_stay_apart():
    table = pd.DataFrame({"colour": ["red", "Red", "blue", "blue"], "size": ["A", "a", "A", "a"]})
    table["word"] = ["ka", "ku", "ma", "mu"]
    meanings = dl.read_lexicon(table, meaning="colour,size", signal="word").meanings
    assert list(meanings.rows) == [("red", "A"), ("red", "a"), ("blue", "A"), ("blue", "a")]


@pytest.mark.usefixtures("run")
def test_tags_in_any_order_and_stems_with_capitals():
    one, same = (dl.read_paradigms(name) for name in ("tag_order.tsv", "tag_order_same.tsv"))
    assert len(set(one.cells)) == len(set(same.cells)) == 2
    words = dl.read_paradigms("verbs_capital_stems.csv", form="past", weight="frequency")
    assert dl.inflect(words, chains=1, generations=1).summary["number"].tolist() == [144, 72]


def test_inflect_joins_as_modes_does(run):
    line = "verbs_no_freq.csv --weight frequency --join freq_b.csv --join freq_a.csv"
    result = run(f"inflect {line} --form past")
    assert (result.code, "is a column both of" in result.err) == (2, True)


def test_held_out_forms(answer):
    keys = answer("inflect split.train --test split.test")
    assert keys["accuracy"] == pytest.approx(2 / 3)
    assert [row["predicted"] for row in keys["predictions"]] == ["drellen", "skornas", "flumen"]
