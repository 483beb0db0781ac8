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
    assert "names that are not among the items: 'wug'." in " ".join(data.notes)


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


def test_labels_that_look_the_same_or_differ_in_case_are_one():
    table = pd.read_csv("wide.csv")
    for kinds, count in (
        (["bête", "be\u0302te", "x1"], 2),
        (["Beast", "beast.", "x1"], 2),
        (["A", "a", "b1"], 3),
    ):
        labels = table[["animal"]].assign(kind=kinds)
        for data in (
            dl.read_table(table, join=labels, categories="kind"),
            dl.read_table(table.merge(labels), categories="kind"),
            dl.read_table(labels.assign(feature="f"), item="animal", **LONG, categories="kind"),
        ):
            assert len(set(data.categories["kind"])) == count


def notes_of(table, **options):
    return " ".join(dl.read_data(table, **options).notes)


BY_PART_OF_SPEECH = pd.DataFrame(
    [
        ("robin", "noun", 90), ("Robin", "name", 10), ("OTTER", "noun", 4), ("Otter", "noun", 4),
        ("big dog", "noun", 1), ("big dog", "verb", 3),
    ],
    columns=["word", "pos", "n"],
)  # fmt: skip


@pytest.mark.parametrize(
    ("table", "options"), [("wide.csv", {}), ("long.csv", LONG), ("long.csv", {**LONG, "top": 2})]
)
def test_a_word_that_is_listed_twice_is_refused_with_a_cure_that_works(table, options):
    options = {**options, "join": BY_PART_OF_SPEECH, "weight": "n"}
    with pytest.raises(dl.InputError, match=r"'big dog' has different.*`repeats='sum'`"):
        dl.read_data(table, **options)
    data = dl.read_data(table, repeats="sum", **options)
    assert data.weights * 112 == pytest.approx([100, 8, 4])
    assert "have their sum: 'robin', 'otter', 'big dog'" in " ".join(data.notes)


@pytest.mark.parametrize(("repeats", "counts"), [("sum", [100, 8, 4]), ("mean", [50, 4, 2])])
def test_rows_are_merged_as_frequencies_and_not_as_logarithms(repeats, counts):
    logs = BY_PART_OF_SPEECH.assign(n=np.log2(BY_PART_OF_SPEECH["n"]) + 1)
    data = dl.read_table(
        "wide.csv", join=logs, weight="n", weight_log=2, weight_power=0.5, repeats=repeats
    )
    assert data.weights == pytest.approx(np.sqrt(counts) / np.sqrt(counts).sum())


def test_rows_in_another_case_are_not_passed_over_in_silence():
    options = {"join": BY_PART_OF_SPEECH[:5], "weight": "n"}
    passed = "not used: 'Robin', 'OTTER', 'Otter'. To count them too, give `repeats='sum'`"
    assert passed in notes_of("wide.csv", missing="mean", **options)
    with pytest.raises(dl.InputError, match=passed):
        dl.read_table("wide.csv", **options)


def test_a_folder_stands_for_its_files():
    Path("lists").mkdir()
    for name in ("freq-birds.csv", "freq-beasts.csv"):
        Path(name).rename(f"lists/{name}")
    Path("lists/~$open.xlsx").write_bytes(b"\0\1")
    data = dl.read_table("wide.csv", join="lists", weight="n")
    assert data.weights * 111 == pytest.approx([100, 10, 1])


def in_each_layout(heading, cells):
    """Arguments for `read_data` with a further column: in a wide or long table, or joined."""
    wide, long = (pd.read_csv(name).assign(**{heading: cells}) for name in ("wide.csv", "long.csv"))
    wide.to_csv("wider.csv", index=False)
    long.to_csv("longer.csv", index=False)
    joined = {"join": wide[["animal", heading]]}
    return [("wider.csv", {}), ("longer.csv", LONG), ("wide.csv", joined)]


@pytest.mark.parametrize(
    ("heading", "cure"),
    [
        ("log(lemmaFreq)", {"weight_log": 10}),
        ("Lg10WF", {"weight_log": 10}),
        ("Zipf-value", {"weight_log": 10}),
        ("freq_rank", {"weight_power": -1}),
        ("logins", None),
        ("frankness", None),
    ],
)
def test_logarithms_and_ranks_that_are_taken_for_frequencies_are_refused(heading, cure):
    for table, options in in_each_layout(heading, [3, 1, 2]):
        for name, value in (cure or {}).items():
            with pytest.raises(dl.InputError, match=f"looks like.*`{name}={value}`"):
                dl.read_table(table, weight=heading, **options)
        plain = {"weight_power": 1} if cure else {}
        data = dl.read_table(table, weight=heading, **options, **plain)
        assert data.weights * 6 == pytest.approx([3, 1, 2])


def test_items_that_weigh_nothing_are_named():
    for table, options in in_each_layout("n", [3, 0, 2]):
        assert "never taught: 'otter'." in notes_of(table, weight="n", **options)


def test_words_for_a_gap_are_not_labels_in_silence():
    for table, options in in_each_layout("kind", ["bird", "#N/A", "NA"]):
        data = dl.read_data(table, categories="kind", **options)
        assert data.categories["kind"] == ("bird", "", "NA")
        assert "items with '#N/A' have no label" in " ".join(data.notes)
        assert "'NA' counts as a label" in " ".join(data.notes)
        data = dl.read_data(table, categories="kind", na="NA", **options)
        assert data.categories["kind"] == ("bird", "", "")


def test_a_wrong_column_leads_to_the_joined_ones():
    with pytest.raises(dl.InputError, match="The joined columns are 'name', 'kind', 'size'"):
        dl.read_table("wide.csv", join="labels.csv", weight="frequency")
    for part in ("weight", "categories"):
        with pytest.raises(dl.InputError, match="Give the file to `join`"):
            dl.read_table("wide.csv", **{part: "labels.csv"})


@pytest.mark.parametrize(("repeats", "ratios"), [("mean", [5.5, 2.5, 1]), ("sum", [22, 10, 1])])
def test_equal_rows_count_each_time(repeats, ratios):
    table = pd.DataFrame({"item": ["dog", "cat", "eel"], "a": [1, 0, 1], "b": [0, 1, 1]})
    rated = pd.DataFrame(
        {"word": ["dog"] * 4 + ["cat"] * 4 + ["eel"], "n": [7, 7, 7, 1, 1, 1, 1, 7, 1]}
    )
    weights = dl.read_table(table, join=rated, weight="n", repeats=repeats).weights
    assert (weights / weights[-1]).tolist() == pytest.approx(ratios)


def test_a_folders_readme_is_not_joined():
    Path("corpus").mkdir()
    Path("corpus/counts.csv").write_text("word,n\ndog,3\ncat,1\n")
    Path("corpus/README.txt").write_text("Counts from a corpus.\nPlease cite it.\n")
    table = pd.DataFrame({"item": ["dog", "cat"], "a": [1, 0], "b": [0, 1]})
    assert dl.read_table(table, join="corpus", weight="n").weights.tolist() == [0.75, 0.25]
