import csv

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from deeplinear.results.writing import write_csv


@pytest.mark.parametrize("features", [3, 20_000])
def test_small_and_large_tables_are_written_exactly_with_names_as_text(tmp_path, features):
    names = ["=1+1", 'a,"b"\r', "007", "犬"]
    values = np.random.default_rng(0).normal(size=(4, features)) * 1e-7
    columns = ["@x", *(f"f{number}" for number in range(1, features))]
    table = pd.DataFrame(values, pd.Index(names, name="item"), columns)
    with write_csv(table, tmp_path / "a.csv", index=True).open(
        encoding="utf-8-sig", newline=""
    ) as file:
        header, *rows = csv.reader(file)
    assert header == ["item", "'@x", *columns[1:]]
    assert [row[0] for row in rows] == ["'=1+1", *names[1:]]
    assert [[float(cell) for cell in row[1:]] for row in rows] == values.tolist()


def test_arrow_strings_are_kept_as_text_too(tmp_path):
    table = pd.DataFrame({"item": pd.Series(["=1+1"], dtype=pd.ArrowDtype(pa.string()))})
    assert write_csv(table, tmp_path / "a.csv").read_text().split() == ["item", "'=1+1"]


def test_a_percentage_claims_none_or_all_only_if_that_is_nearly_so():
    from deeplinear.results.wording import percent

    shares = 0, 1e-9, 0.0043, 0.25, 0.995, 1.003
    assert list(map(percent, shares)) == ["0%", "0%", "0.4%", "25%", "99.5%", "100%"]
