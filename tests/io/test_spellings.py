"""Columns in another order, and names or numbers written another way, change no result."""

import pytest

import deeplinear as dl


@pytest.mark.parametrize(
    "text",
    [
        "parent,child,flip/root,big émeu,0.5/big émeu,cat,0.25",
        "flip,child,parent/0.5,big émeu,root/0.25,cat,big émeu",
        "Parent,Child,Remarks,flip/root,big émeu,checked,0.5/big émeu,cat,,0.25",
        "parent,child,flip/root,big\u00a0e\u0301meu,0.5/big émeu,cat,0.25",
        "parent,child,flip/root,Big Émeu,0.5/big émeu,cat,0.25",
    ],
)
def test_edges(saved, text):
    assert dl.read_edges(saved(text)) == [("root", "big émeu", 0.5), ("big émeu", "cat", 0.25)]


def test_an_item_of_a_list_of_pairs_is_one_item_in_both_columns(saved):
    path = saved("a,b,d/dog,Cat,1/dog,eel,2/cat,eel,2/dog,rat,3/cat,rat,3/eel,rat,3")
    assert dl.read_table(path, matrix="distance").item_names == ("dog", "cat", "eel", "rat")


def test_an_item_goes_by_its_commonest_spelling(saved):
    path = saved("item,feature/DOG,barks/dog,runs/dog,bites/cat,runs")
    assert dl.read_table(path, feature="feature").item_names == ("dog", "cat")


@pytest.mark.parametrize("one", ["1", "1.0", "1E+00", "１"])
def test_chains_and_generations_are_numbers_however_they_are_written(saved, one):
    path = saved(f"chain,gen,shape,word/{one},{one},dot,ka/{one},{one},box,lu")
    found = dl.read_experiment(path, meaning="shape", signal="word", by="chain,gen")
    assert [labels for labels, *_ in found] == [{"chain": 1, "gen": 1}]


def test_unimorph_columns_in_reverse(saved):
    rows = [f"V;{tag}\t{s}{end}\t{s}" for s in ("walk", "jump") for tag, end in ("As", "By")]
    words = dl.read_paradigms(saved("/".join(rows)))
    assert (words.text(words.stems[0]), words.text(words.forms[0])) == ("walk", "walks")
