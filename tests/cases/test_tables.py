"""Tables as other programs save them: read rightly, or refused with the cause."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata
import scipy.io
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import deeplinear as dl

FOLDER = "tables"


@pytest.mark.parametrize(
    ("line", "sizes"),
    [
        ("melted.csv --item item --feature feature", [0.463, 0.316]),
        ("r_dist.rds", [0.561]),
        ("rdm_calc.h5", [0.225]),
        ("rdm_unbal.h5 --matrix distance", [0.225]),
        ("similarity_dist.rds --matrix similarity", [0.2797, 0.2029, 0.1573]),
        ("self_distance.csv --matrix distance", [0.2029, 0.1024]),
        ("yesno_scale.sav", [0.346]),
        ("empty_cases.sav", [1.010]),
        ("empty_cases.csv", [1.010]),
        ("norms.csv --join counts_two_cases.csv --weight count --missing zero", [1.551]),
    ],
)
def test_the_modes(answer, line, sizes):
    found = [row["lambda"] for row in answer(f"modes {line}")["modes"]]
    assert found[: len(sizes)] == pytest.approx(sizes, abs=6e-4)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("THINGS --join freq_forms.csv --weight rank", "--weight-power -1"),
        ("THINGS --join freq_forms.csv --weight Zipf", "--weight-log 10"),
        ("r_haven.rds", "--missing"),
        ("r_na.rds", "--missing"),
        ("na.parquet", "--missing"),
        ("r_date.rds", "'2020-03-01'"),
        ("r_sparse.RData", "--variable"),
        ("error.ods", "#REF!"),
        ("error.xls", "row 4, column 'swims', has '#REF!'"),
        ("uncached.xlsx", "no stored value"),
        ("self_distance.csv", "--matrix"),
    ],
)
def test_the_refusals(run, line, cause):
    result = run(f"modes {line}")
    assert (result.code, cause in result.err) == (2, True), result.err


@pytest.mark.usefixtures("run")
def test_what_r_and_numpy_store():
    assert len(dl.read_table("r_dup.rds").output_names) == 3
    assert dl.read_table("r_int64.rds").targets.max() == 3e9
    assert dl.read_table("r_numid.rds").item_names[:2] == ("101", "205")
    assert dl.read_table("r_sparse.RData", variable="norms").output_names == ("a", "b", "c")
    assert dl.read_table("r_table.rds").targets.tolist() == [[1, 0, 0], [0, 0, 1], [1, 1, 0]]
    assert dl.read_table("r_scale.rds").item_names[0] == "robin"
    assert dl.read_table("r_work_fun.RData").item_names[0] == "robin"
    pairs = np.load("pdist.npy")
    count = dl.read_table("pdist.npy", matrix="distance").item_count
    assert count * (count - 1) == 2 * len(pairs)


@pytest.mark.usefixtures("run")
def test_repeated_totals_are_averaged_when_asked():
    options = {"item": "concept", "feature": "feature", "value": "total", "repeats": "mean"}
    targets = dl.read_table("totals_repeated.csv", **options).targets
    assert sorted(targets[targets > 0]) == [1, 1, 2, 3, 3]


def test_the_default_width_changes_nothing(answer):
    line = "iterate zipf70.csv --weight w --depth 3 --start random --generations 4"
    assert answer(line)["dimensions"] == answer(f"{line} --hidden 140")["dimensions"]


def test_a_folder_is_stacked_and_rows_are_chosen(tmp_path):
    table = pd.DataFrame(
        {"item": list("pqrstu"), "set": list("aabbcc"), "f": [1, 0, 1, 0, 1, 1], "g": range(2, 8)}
    )
    table[:3].to_csv(tmp_path / "one.csv", index=False)
    table[3:][["item", "g", "f", "set"]].to_excel(tmp_path / "two.xlsx", index=False)
    whole = dl.read_table(tmp_path, categories="set,file")
    assert whole.targets.tolist() == table[["f", "g"]].to_numpy().tolist()
    assert whole.categories["file"] == ("one.csv",) * 3 + ("two.xlsx",) * 3
    chosen = dl.read_table(tmp_path / "*", where="set=a,c,g>2")
    assert (chosen.item_names, chosen.output_names) == (("q", "t", "u"), ("f", "g"))
    assert dl.read_table(table, where=["set!=a", "g<=5"]).item_names == ("r", "s")
    with pytest.raises(dl.InputError, match="set = 'd'"):
        dl.read_table(table, where={"set": ["a", "d"]})
    (tmp_path / "other.csv").write_text("word,count\np,1\nq,2\n")
    with pytest.raises(dl.InputError, match="cannot be stacked"):
        dl.read_table(tmp_path)


@settings(max_examples=8)
@given(
    arrays(float, (5, 3), elements=st.integers(-4000, 4000).map(lambda n: n / 16)), st.booleans()
)
def test_one_table_is_the_same_in_every_format(tmp_path_factory, values, with_gap):
    folder, names = tmp_path_factory.mktemp("formats"), ["wug", "dax", "fép", "NA", "tiv tree"]
    values = values + np.array([0, 0, 0.5])
    values[0, 0] = np.nan if with_gap else 2
    table = pd.DataFrame(values, columns=["big", "red", "hard"])
    table.insert(0, "item", np.array(names, dtype=object))
    variables = {"norms": values, "items": names, "features": ["big", "red", "hard"]}
    table.to_csv(folder / "t.csv", index=False)
    table.to_csv(folder / "t.txt", index=False, sep=";", decimal=",", encoding="utf-16")
    table.to_excel(folder / "t.xlsx", index=False)
    table.to_parquet(folder / "t.parquet")
    table.to_feather(folder / "t.feather")
    pyreadstat.write_sav(table, str(folder / "t.sav"))
    with pd.option_context("future.infer_string", False, "mode.string_storage", "python"):
        rdata.write_rds(folder / "t.rds", pd.DataFrame(table.to_dict("list")))
    np.savez(folder / "t.npz", **variables)
    scipy.io.savemat(folder / "t.mat", variables)
    for source in (table, *folder.iterdir()):
        data = dl.read_table(source, missing="zero")
        assert (list(data.item_names), data.output_names) == (names, ("big", "red", "hard")), source
        assert data.targets.tolist() == np.nan_to_num(values).tolist(), source
