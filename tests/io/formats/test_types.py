"""A source that stores types is believed: its numbers, labels and missing values stay such."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import deeplinear as dl

ANIMALS = pd.DataFrame({"animal": ["dog", "cat", "eel"], "legs": [4.0, 4.0, 0.0]})


@pytest.fixture(params=["frame", "parquet", "feather"])
def saved(request, tmp_path):
    def save(frame):
        if request.param == "frame":
            return frame
        getattr(frame, f"to_{request.param}")(tmp_path / "table")
        return tmp_path / "table"

    return save


def test_categories_that_are_digits_are_labels(saved):
    source = saved(ANIMALS.assign(kind=pd.Categorical(["3", "7", "3"])))
    with pytest.raises(dl.InputError, match=r"column 'kind'.*`categories`"):
        dl.read_table(source)
    with pytest.raises(dl.InputError, match="stored as a label"):
        dl.read_table(source, weight="kind")
    assert dl.read_table(source, inputs="kind").input_names == ("kind=3", "kind=7")
    assert dl.read_table(source, categories="kind").categories["kind"] == ("3", "7", "3")


def test_ordered_categories_and_those_of_yes_and_no_are_features(saved):
    more = {
        "size": pd.Categorical(["3", "2", "1"], ordered=True),
        "fur": pd.Categorical(["yes", "yes", "no"]),
        "wet": pd.Categorical(["0", "0", "1"]),
    }
    targets = dl.read_table(saved(ANIMALS.assign(**more))).targets
    assert targets.tolist() == [[4, 3, 1, 0], [4, 2, 1, 0], [0, 1, 0, 1]]


def test_digits_that_are_stored_as_text_name_the_items(saved):
    data = dl.read_table(saved(ANIMALS.assign(animal=["12", "5", "9"])))
    assert (data.item_names, data.output_names) == (("12", "5", "9"), ("legs",))


def test_a_stored_number_never_depends_on_a_decimal_mark(saved):
    source = saved(ANIMALS.assign(size=[Decimal("1.234"), Decimal("2.5"), Decimal(3)]))
    assert dl.read_table(source, decimal="comma").targets[:, 1].tolist() == [1.234, 2.5, 3]


def test_long_ids_keep_their_digits_beside_a_gap(saved):
    ids = pd.array([2**60 + 1, 2**60 + 2, None], dtype="Int64")
    data = dl.read_table(saved(ANIMALS.assign(owner=ids)), categories="owner")
    assert data.categories["owner"] == (str(2**60 + 1), str(2**60 + 2), "")


def test_na_is_a_word_where_missing_values_are_stored(saved):
    source = saved(pd.DataFrame({"region": ["NA", "EU", "AS"], "word": ["KA", "NA", None]}))
    lexicon = dl.read_lexicon(source, meaning="region", signal="word")
    assert (lexicon.meanings.names, lexicon.words) == (("NA", "EU", "AS"), ("KA", "NA", None))


def test_a_factor_of_r_is_labels(tmp_path):
    rdata = pytest.importorskip("rdata")
    table = ANIMALS.astype({"animal": object}).assign(kind=pd.Categorical(["3", "7", "3"]))
    table["kind"] = table["kind"].cat.set_categories(pd.Index(["3", "7"], dtype=object))
    rdata.write_rds(tmp_path / "a.rds", table)
    assert dl.read_table(tmp_path / "a.rds", inputs="kind").input_names == ("kind=3", "kind=7")


def test_a_column_that_one_stacked_file_lacks_is_missing_there(tmp_path):
    (tmp_path / "a.csv").write_text("shape,size,word\ndot,big,ka\ndot,small,lu\n")
    (tmp_path / "b.csv").write_text("shape,size\nbox,big\nbox,small\n")
    options = {"meaning": "shape,size", "signal": "word", "na": "?"}
    assert dl.read_lexicon(tmp_path, **options).words == ("ka", "lu", None, None)


def test_a_matrix_keeps_a_row_that_is_all_missing(tmp_path):
    np.save(tmp_path / "a.npy", [[1, 2], [np.nan, np.nan], [3, 4]])
    assert dl.read_table(tmp_path / "a.npy", missing="mean").targets[1].tolist() == [2, 3]
