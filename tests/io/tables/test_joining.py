"""Frequencies and labels that come in files of their own."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import deeplinear as dl

FILES = {
    "wide.csv": "animal,flies,swims/robin,1,0/otter,0,1/big dog,0,1",
    "long.csv": "animal,feature/robin,flies/otter,swims/big dog,swims",
    "freq-birds.csv": "rank,word,n/2,Robin,100/9,wug,oops",
    "freq-beasts.csv": "word;n;rank/big_dog;1;4/otter;10;1",
    "labels.csv": "name,kind,size/otter,beast,3/big dog,beast,5/robin,bird,1",
    "slip.csv": "word,n/robbin,7/otter,1/big dog,3",
    "again.csv": "word,n/robin,4/otter,2",
    "bare.txt": "otter 1/robin 3/big_dog 4",
}
LONG = {"feature": "feature"}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text.replace("/", "\n"))


@pytest.mark.parametrize(
    ("table", "options"), [("wide.csv", {}), ("long.csv", LONG), ("long.csv", {**LONG, "top": 2})]
)
def test_files_stack_and_join_by_name(table, options):
    data = dl.read_data(
        table, join=["freq-*.csv", "labels.csv"], weight="n", categories="kind", **options
    )
    assert data.weights * 111 == pytest.approx([100, 10, 1])
    assert data.categories == {"kind": ("bird", "beast", "beast")}
    assert data.output_names == ("flies", "swims")
    assert "3 of 3 items. Named there, but no items: 'wug'." in " ".join(data.notes)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"weight": "rank", "weight_log": 10}, [100, 10, 10_000]),
        ({"weight": "rank", "weight_log": "e", "weight_power": 2}, np.exp([4, 2, 8])),
        ({"weight": "rank", "weight_power": -1}, [1 / 2, 1, 1 / 4]),
        ({"weight": "n", "weight_power": 0}, [1, 1, 1]),
    ],
)
def test_logarithms_and_powers(options, expected):
    own = pd.read_csv("wide.csv").assign(rank=[2, 1, 4], n=[100, 10, 1])
    for data in (
        dl.read_table("wide.csv", join="freq-*", **options),
        dl.read_table(own, columns="flies,swims", **options),
        dl.read_table(own.assign(feature="f"), item="animal", **LONG, **options),
    ):
        assert data.weights == pytest.approx(np.array(expected) / np.sum(expected))


def test_joined_inputs_and_features():
    data = dl.read_table("wide.csv", join="labels.csv", inputs="swims,kind", columns="flies,size")
    assert data.input_names == ("swims", "kind=bird", "kind=beast")
    assert data.inputs.tolist() == [[0, 1, 0], [1, 0, 1], [1, 0, 1]]
    assert data.targets.tolist() == [[1, 1], [0, 3], [0, 5]]


def test_a_list_without_a_header_and_a_series():
    series = pd.Series({"otter": 1, "robin": 3, "big dog": 4}, name="n")
    for join, weight in (("bare.txt", "2"), (series, "n")):
        data = dl.read_table("wide.csv", join=join, weight=weight)
        assert (8 * data.weights).tolist() == [3, 1, 4]
        assert "header=" not in " ".join(data.notes)


def test_no_item_is_dropped_in_silence():
    with pytest.raises(dl.InputError, match=r"1 of the 3 items: 'robin' \(nearest: 'robbin'\)"):
        dl.read_table("wide.csv", join="slip.csv", weight="n")
    for missing, expected in (("zero", [0, 1 / 4, 3 / 4]), ("mean", [2 / 6, 1 / 6, 3 / 6])):
        data = dl.read_table("wide.csv", join="slip.csv", weight="n", missing=missing)
        assert data.weights == pytest.approx(expected)
        assert data.notes[-1].endswith(": 'robin'.")
    labelled = dl.read_table("wide.csv", join="slip.csv", categories="n")
    assert labelled.categories["n"] == ("", "1", "3")
    assert "Not found there: 'robin' (nearest: 'robbin')" in labelled.notes[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"join": ["slip.csv", "again.csv"], "weight": "n"}, "'otter' has different.*again.csv"),
        ({"join": ["slip.csv", "freq-*"], "weight": "n"}, "'n' is a column both of"),
        ({"join": "labels.csv", "weight": "sise"}, "Nearest: 'size'"),
        ({"join": "labels.csv", "weight": "kind"}, "labels.csv, line 2, column 'kind'"),
        ({"join": "label.csv"}, "Nearest: 'labels.csv'"),
        ({"join": pd.DataFrame({"w": ["dax", "fep"], "n": [1, 2]})}, "names any of the items"),
        ({"weight_log": 10}, "Name it with `weight`"),
        ({"join": "freq-*", "weight": "n", "weight_log": 10}, "has 100.*holds counts"),
        ({"weight": "swims", "weight_log": "ten"}, "weight_log must be"),
        ({"weight": "swims", "weight_power": -1}, "line 2.*more than 0"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(dl.InputError, match=message):
        dl.read_table("wide.csv", **options)


def test_a_file_that_is_not_used_is_noted(cli):
    result = cli("modes", "wide.csv", "--join", "labels.csv", "--json")
    assert "No column of labels.csv is used" in result.err
    assert result.json()["output_names"] == ["flies", "swims"]


def test_leuven_with_its_frequencies(published, cli):
    table = published / "leuven" / "animal_exemplar_features_sum.csv"
    lists = sorted((published / "leuven" / "frequency").glob("*.csv"))
    features = pd.read_csv(table, index_col=0)
    counts = 10 ** pd.concat(pd.read_csv(path, index_col=0) for path in lists).iloc[:, 0]
    expected = np.linalg.svd(features.mul(counts / counts.sum(), axis=0), compute_uv=False)
    joins = [word for path in lists for word in ("--join", path)]
    weight = ["--weight", "log(lemmaFreq)", "--weight-log", 10]
    assert cli("modes", table, *joins, *weight, "--json").json()["lambda"] == pytest.approx(
        expected
    )


def test_labels_that_look_the_same_are_one_and_near_ones_are_noted():
    table = pd.read_csv("wide.csv")
    for kinds, count in ((["bête", "be\u0302te", "x1"], 2), (["Beast", "beast.", "x1"], 3)):
        labels = table[["animal"]].assign(kind=kinds)
        for data in (
            dl.read_table(table, join=labels, categories="kind"),
            dl.read_table(table.merge(labels), categories="kind"),
            dl.read_table(labels.assign(feature="f"), item="animal", **LONG, categories="kind"),
        ):
            assert len(set(data.categories["kind"])) == count
            assert ("kept apart" in " ".join(data.notes)) == (count == 3)
