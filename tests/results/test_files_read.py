"""No writer replaces a file that was read."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import deeplinear as dl
from deeplinear.results.writing import write_csv

TABLE = "item,a,b\nx,1,0\ny,1,1\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "table.csv").write_text(TABLE)
    (tmp_path / "bare.txt").write_text("1 0\n1 1\n")
    (tmp_path / "names.txt").write_text("x\ny\n")
    (tmp_path / "edges.csv").write_text("parent,child\nlife,moss\nlife,cat\n")
    np.save("inputs.npy", np.eye(3))
    np.save("targets.npy", np.tri(3))
    sparse.save_npz("sparse.npz", sparse.csr_array(np.tri(4)))
    return tmp_path


@pytest.mark.parametrize(
    ("name", "source", "options"),
    [
        ("table.csv", "table.csv", {}),
        ("names.txt", "bare.txt", {"item_names": "names.txt"}),
        ("edges.csv", "diffusion:edges=edges.csv", {}),
        ("inputs.npy", "inputs.npy", {"targets": "targets.npy"}),
        ("targets.npy", "inputs.npy", {"targets": "targets.npy"}),
        ("sparse.npz", "sparse.npz", {"top": 2}),
    ],
)
def test_each_kind_of_file_that_is_read_is_protected(folder, name, source, options):
    before = (folder / name).read_bytes()
    run = dl.learn(dl.read_data(source, **options), epochs=1, records=1)
    with pytest.raises(dl.InputError, match=f"{name} was read"):
        run.save(name)
    assert (folder / name).read_bytes() == before


def test_a_file_that_was_changed_since_may_be_replaced(folder):
    dl.read_table("table.csv")
    (folder / "table.csv").write_text("scratch")
    write_csv(pd.DataFrame({"a": [1]}), "table.csv")
    assert (folder / "table.csv").read_text().split() == ["a", "1"]


def test_a_loaded_run_may_be_saved_to_its_own_file():
    dl.learn(dl.datasets.toy(), epochs=7, records=2).save("run.nc")
    dl.load("run.nc").save("run.nc")
    assert dl.load("run.nc").schedule.epochs == 7
