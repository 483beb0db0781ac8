"""Labelled arguments are matched by name."""

import numpy as np
import pandas as pd
import pytest

import deeplinear as dl
from deeplinear.lexicon import Lexicon, Meanings

TABLE = pd.DataFrame(
    {
        "shape": ["dot", "dot", "box"],
        "size": [1, 2, 1],
        "word": ["mi", "ka", "lu"],
        "count": [5, 1, 2],
        "seen": [True, False, False],
    }
)
ATTRIBUTES = ["shape", "size"]


@pytest.mark.parametrize(
    "labelled",
    [
        lambda name: TABLE[name].sort_values(),
        lambda name: TABLE.set_index(ATTRIBUTES)[name].sort_values(),
        lambda name: TABLE.set_index(ATTRIBUTES[::-1])[name].sort_values(),
        lambda name: TABLE.set_index(ATTRIBUTES)[name].sort_values().to_dict(),
        lambda name: TABLE[name].set_axis(["dot 1", "dot 2", "box 1"]).sort_values(),
        lambda name: TABLE[name].tolist(),
    ],
)
def test_words_weights_and_taught_follow_their_labels(labelled):
    lexicon = Lexicon(
        TABLE[ATTRIBUTES], labelled("word"), weights=labelled("count"), taught=labelled("seen")
    )
    assert lexicon.words == ("mi", "ka", "lu") and lexicon.taught.tolist() == [True, False, False]
    assert lexicon.weights.tolist() == [5 / 8, 1 / 8, 2 / 8]


def test_attributes_follow_their_index():
    meanings = Meanings({"shape": TABLE["shape"], "size": TABLE["size"][::-1]})
    assert meanings.names == ("dot 1", "dot 2", "box 1")


def test_row_numbers_are_not_the_values_of_a_numeric_attribute():
    table = pd.DataFrame({"n": [2, 0, 1], "word": ["two", "zero", "one"]})
    expected = ("two", "zero", "one")
    assert Lexicon({"n": [2, 0, 1]}, table["word"]).words == expected
    assert Lexicon(table[["n"]], table["word"].sort_values()).words == expected
    assert Lexicon(table[["n"]], table.set_index("n")["word"].sort_index()).words == expected


def test_labels_that_do_not_match_are_refused():
    with pytest.raises(dl.InputError, match=r"`words` is matched by name.*'box 1'"):
        Lexicon(TABLE[ATTRIBUTES], {"dot 1": "mi", "dot 2": "ka", "bag 1": "lu"})


def test_distances_follow_their_labels():
    given = pd.DataFrame([[0, 1, 4], [1, 0, 2], [4, 2, 0]], list("abc"), list("abc"))
    meanings = Meanings({"item": "cab"}, distances=given.iloc[::-1])
    assert meanings.distances[0].tolist() == [0, 1, 0.5]


def test_a_parent_may_list_the_attributes_in_another_order():
    parent = Lexicon({"b": "yx", "a": "xy"}, ["ka", "mi"])
    child = Lexicon({"a": "xy", "b": "yx"}, ["ka", "mi"])
    assert dl.language.transmission_error(child, parent) == 0


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA])
def test_a_missing_attribute_is_refused(gap):
    with pytest.raises(dl.InputError, match="'shape' has no value"):
        Meanings({"shape": ["dot", gap]})
