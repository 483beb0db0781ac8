"""Files as Excel, MATLAB, R, SPSS, Spark and programs for word vectors save them."""

import pickle
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io

import deeplinear as dl
from deeplinear.io.formats.variables import grid_of_variables

CASES = Path(__file__).parents[2] / "cases"
ITEMS, FEATURES = ("émeu", "big dog", "bat"), ("flies", "size")
VALUES = [[0, 2.5], [0, 1.25], [1, 0.125]]
FRAME = pd.DataFrame(VALUES, pd.Index(ITEMS, name="animal"), FEATURES)


def assert_clean(data):
    assert (data.item_names, data.output_names) == (ITEMS, FEATURES)
    assert data.targets.tolist() == VALUES


@pytest.mark.parametrize(
    ("file", "options", "expected"),
    [
        ("beside_strings.mat", {}, [1.3333, 0.3333, 0.3333]),
        ("inf_missing.mat", {"na": "inf", "missing": "mean"}, [0.6396, 0.3202, 0.2666]),
        ("far_format.xlsx", {}, [0.7676, 0.4343]),
    ],
)
def test_cases(file, options, expected):
    values = dl.read_table(CASES / file, **options).spectrum.singular_values
    assert values[:3] == pytest.approx(expected, abs=5e-5)


def test_an_error_cell_is_named_and_can_be_called_missing():
    with pytest.raises(dl.InputError, match="row 3, column 'a', has '#REF!'"):
        dl.read_table(CASES / "error_cell.xlsx")
    data = dl.read_table(CASES / "error_cell.xlsx", na="#REF!", missing="mean")
    assert data.targets[1, 0] == 1


def test_error_cells_come_from_the_sheet_that_is_read(tmp_path):
    book = openpyxl.Workbook()
    for sheet, cell in ((book.active, 1), (book.create_sheet("R&D"), "#DIV/0!")):
        for row in (["item", "a", "b"], ["wug", 1, None], ["dax", 1, 1], ["fep", None, cell]):
            sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert dl.read_table(tmp_path / "a.xlsx").targets[2, 1] == 1
    with pytest.raises(dl.InputError, match="row 4, column 'b', has '#DIV/0!'"):
        dl.read_table(tmp_path / "a.xlsx", sheet="R&D")


def test_a_long_table_is_advised_by_its_finest_column_of_items(cli):
    path = CASES / "long_domain_first.tsv"
    advice = "--item concept --feature feature --value pf"
    assert advice in cli("modes", path).err
    found = cli("modes", path, *advice.split(), "--json").json()["lambda"]
    assert found[:3] == pytest.approx([3.0516, 2.5039, 1.4209], abs=5e-5)
    renamed = pd.read_csv(path, sep="\t").rename(columns={"concept": "animal"})
    with pytest.raises(dl.InputError, match="item='animal'"):
        dl.read_table(renamed)


def test_numbers_before_names_are_left_out_only_where_they_count_the_lines(tmp_path):
    data = dl.read_table(CASES / "bare.txt", item_names=CASES / "numbered_names.txt")
    assert data.item_names == ("wug", "dax", "fep", "tiv")
    names = ("1 leg", "2 legs", "4 legs", "6 legs")
    (tmp_path / "names.txt").write_text("\n".join(names))
    assert dl.read_table(CASES / "bare.txt", item_names=tmp_path / "names.txt").item_names == names


def test_a_quotation_mark_is_a_word_among_word_vectors():
    data = dl.read_table(CASES / "vectors_quote.txt")
    assert (data.targets.shape, data.item_names[3]) == ((10, 4), '"')
    assert data.targets[3].tolist() == [-2.325, -0.219, -1.246, -0.732]


def test_the_matrices_of_a_struct_array_are_offered():
    with pytest.raises(dl.InputError, match=r"rdms\(1\)\.RDM \(4 × 4\), rdms\(2\).*`variable`"):
        dl.read_table(CASES / "struct_rdm.mat")
    chosen = dl.read_table(CASES / "struct_rdm.mat", variable="rdms(2).RDM", matrix="features")
    assert chosen.targets[0, 1] == 2


def test_matrices_in_cells_and_stacks_yield_to_a_plain_one(tmp_path):
    cells = np.empty(2, dtype=object)
    cells[:] = np.eye(2), np.ones((3, 2))
    stack = np.arange(12.0).reshape(2, 2, 3)
    scipy.io.savemat(tmp_path / "a.mat", {"data": VALUES, "cells": cells, "stack": stack})
    assert dl.read_table(tmp_path / "a.mat").targets.tolist() == VALUES
    assert dl.read_table(tmp_path / "a.mat", variable="cells{2}").targets.shape == (3, 2)
    third = dl.read_table(tmp_path / "a.mat", variable="stack(3)")
    assert third.targets.tolist() == stack[:, :, 2].tolist()


@pytest.mark.parametrize("version", ["v7", "v7.3"])
def test_matlab_strings_and_tables(tmp_path, version):
    matio = pytest.importorskip("matio")
    text = np.dtypes.StringDType(na_object=np.nan)
    names = {"names": np.array(ITEMS, dtype=text), "features": np.array(FEATURES, dtype=text)}
    matio.save_to_mat(str(tmp_path / "a.mat"), {"data": np.array(VALUES), **names}, version)
    table = FRAME.reset_index().astype({"animal": "string"})
    matio.save_to_mat(str(tmp_path / "b.mat"), {"norms": table}, version)
    assert_clean(dl.read_table(tmp_path / "a.mat"))
    assert_clean(dl.read_table(tmp_path / "b.mat"))


def test_files_of_r(tmp_path):
    rdata = pytest.importorskip("rdata")
    table = FRAME.reset_index().astype({"animal": object})
    table.index += 1
    rdata.write_rds(tmp_path / "a.rds", table)
    rdata.write_rds(tmp_path / "text.rds", table, file_format="ascii", compression=None)
    rdata.write_rda(tmp_path / "b.RData", {"norms": table, "year": 2020})
    rdata.write_rda(tmp_path / "two.RData", {"norms": table, "other": np.eye(2)})
    for name in ("a.rds", "text.rds", "b.RData"):
        assert_clean(dl.read_table(tmp_path / name))
    with pytest.raises(dl.InputError, match=r"norms \(3 × 3\), other"):
        dl.read_table(tmp_path / "two.RData")
    assert_clean(dl.read_table(tmp_path / "two.RData", variable="norms"))


def test_named_inputs_and_targets_are_paired_by_name():
    grid = grid_of_variables({"X": FRAME[["size"]][::-1], "Y": FRAME[["flies"]]}, "a", None, [])
    assert grid.pool.values[grid.codes[1:, [2, 1]]].tolist() == VALUES
    assert grid.inputs == (1,)


def test_a_matrix_that_r_itself_saved():
    rdata = pytest.importorskip("rdata")
    data = dl.read_table(
        rdata.TESTDATA_PATH / "generated" / "test_full_named_matrix__xdr__version_3.rds"
    )
    assert (data.item_names, data.targets.tolist()) == (
        ("dim0_0", "dim0_1"),
        [[1, 2, 3], [4, 5, 6]],
    )


def test_spss_labels_name_the_items_and_its_missing_values_are_gaps(tmp_path):
    pyreadstat = pytest.importorskip("pyreadstat")
    table = FRAME.reset_index().assign(animal=[7, 8, 9])
    about = {
        "variable_value_labels": {
            "animal": dict(zip([7, 8, 9], ITEMS, strict=True)),
            "flies": {0: "never", 1: "often"},
        },
        "variable_measure": {"animal": "nominal", "flies": "nominal", "size": "scale"},
    }
    pyreadstat.write_sav(table, str(tmp_path / "a.sav"), **about)
    assert_clean(dl.read_table(tmp_path / "a.sav"))
    pyreadstat.write_sav(table, str(tmp_path / "b.sav"), missing_ranges={"size": [2.5]}, **about)
    with pytest.raises(dl.InputError, match="column 'size', is blank for 'émeu'"):
        dl.read_table(tmp_path / "b.sav")


@pytest.mark.parametrize(
    ("library", "start"),
    [
        ("rdata", b"RDX3\nX\n"),
        ("pyreadstat", b"$FL2@(#)"),
        ("matio", b"MATLAB 7.3".ljust(124) + b"\0\2IM"),
    ],
)
def test_a_damaged_file_and_a_missing_extra_are_told_apart(tmp_path, monkeypatch, library, start):
    pytest.importorskip(library)
    (tmp_path / "a").write_bytes(start + b"\1" * 200)
    with pytest.raises(dl.InputError, match="cannot be read as"):
        dl.read_table(tmp_path / "a")
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(dl.MissingExtraError, match="'formats' extra"):
        dl.read_table(tmp_path / "a")


def test_matlab_numbers_beside_strings_need_no_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "matio", None)
    data = dl.read_table(CASES / "beside_strings.mat")
    assert data.targets.shape == (3, 3)
    assert "were left out" in data.notes[0]


def test_a_pickle_is_refused(tmp_path):
    (tmp_path / "a.pkl").write_bytes(pickle.dumps(FRAME))
    with pytest.raises(dl.InputError, match="is a pickle"):
        dl.read_table(tmp_path / "a.pkl")


def test_a_partitioned_folder_is_the_table_that_was_saved(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(40, 2)), columns=["a", "b"])
    table = table.assign(dose=rng.choice([0.5, 2], 40), kind=rng.choice(["big cat", "a/b"], 40))
    table.to_parquet(tmp_path / "whole.parquet")
    table.to_parquet(tmp_path / "parts", partition_cols=["dose", "kind"])
    whole = dl.read_tall(tmp_path / "whole.parquet", "kind")
    for source in (tmp_path / "parts", tmp_path / "parts/*/*/*.parquet"):
        data = dl.read_tall(source, "kind")
        assert (data.input_names, data.output_names) == (("a", "b", "dose"), ("a/b", "big cat"))
        assert np.allclose(data.cross_covariance, whole.cross_covariance)
        assert "give the inputs 'dose'" in data.notes[0]
    assert "'kind', left out" in dl.read_tall(tmp_path / "parts", "a").notes[0]

    FRAME.to_parquet(tmp_path / "norms", partition_cols=["flies"])
    data = dl.read_table(tmp_path / "norms", columns=FEATURES)
    assert_clean(data)


def test_strings_backed_by_arrow_name_the_items_of_a_filtered_frame():
    table = FRAME.reset_index().convert_dtypes(dtype_backend="pyarrow").set_axis([4, 2, 9])
    assert_clean(dl.read_table(table))
