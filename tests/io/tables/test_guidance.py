"""A file that is read without the right flags leads the user to them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import deeplinear as dl

WIDE_EXPERIMENT = "shape,size,Form.0,Form.1\na,x,ka,ki\na,y,lo,ki\nb,x,mu,pe\nb,y,ni,po\n"


@pytest.mark.parametrize(
    ("contents", "arguments", "hint"),
    [
        (WIDE_EXPERIMENT, ["modes"], "--meaning and --signal"),
        (
            WIDE_EXPERIMENT,
            ["language", "--meaning", "shape,size", "--signal", "form"],
            "'Form.{generation}'",
        ),
        (
            WIDE_EXPERIMENT,
            ["language", "--meaning", "shape,size", "--signal", "Form.0"],
            "'Form.{generation}'",
        ),
        (
            "angle,word\n" + "".join(f"{30 * i},{'ab' * i}\n" for i in range(1, 9)),
            ["language", "--meaning", "angle", "--signal", "word"],
            "--circular 'angle=360'",
        ),
        ("i,a,b,c,d,legs\nx,1,0,1,0,4\ny,0,1,1,1,2\n", ["modes"], "numbers in 'legs' weigh more"),
        ("1 0 1 1\n0 1 0 1\n", ["modes"], "give --inputs"),
    ],
)
def test_the_message_or_note_names_the_flag(cli, contents, arguments, hint):
    Path("a.csv").write_text(contents)
    assert hint in cli(arguments[0], "a.csv", *arguments[1:], "--json").err


def test_arrays_saved_one_after_another_are_not_cut_to_the_first(tmp_path):
    with (tmp_path / "a.npy").open("wb") as file:
        np.save(file, np.eye(3))
        np.save(file, np.eye(3))
    with pytest.raises(dl.InputError, match="several arrays"):
        dl.read_table(tmp_path / "a.npy")


def test_a_column_of_embeddings_points_to_targets(tmp_path):
    pd.DataFrame({"e": [[1.0, 2.0], [3.0, 4.0]], "y": [1, 2]}).to_parquet(tmp_path / "a.parquet")
    assert "`targets`" in dl.read_table(tmp_path / "a.parquet").notes[0]
