"""Whatever carries labels is matched by them, or refused."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import deeplinear as dl
from deeplinear.core.labels import match_names
from deeplinear.semantics import project_feature, project_item

ITEMS = ["robin", "otter", "big dog"]
TABLE = pd.DataFrame({"flies": [1.0, 0, 0], "swims": [0.0, 2, 1]}, ITEMS)
INPUTS = pd.DataFrame({"size": [1.0, 3, 5], "legs": [2.0, 4, 4]}, ITEMS)
COUNTS = pd.Series([5, 2, 3], ITEMS)
KINDS = pd.Series(["bird", "wild", "pet"], ITEMS, name="kind")


def test_spelling_counts_only_where_it_tells_names_apart():
    match = match_names(
        ["Bat", "bat", "sperm whale", "Émeu", "robbin", "1.5"],
        ["bat", "Sperm_Whale", "e\u0301meu", "robin", "1 5"],
    )
    assert match.places.tolist() == [-1, 0, 1, 2, -1, -1]
    assert match.unused == ("robin", "1 5")
    assert match.missing_text(2) == "'Bat', 'robbin' (nearest: 'robin') and 1 more"


@pytest.mark.parametrize(
    "form",
    [
        lambda series: series.sort_values(),
        lambda series: series[::-1].to_dict(),
        lambda series: xr.DataArray(series[::-1]),
        lambda series: pd.concat([pd.Series({"wug": series.iloc[0]}), series]),
        lambda series: series.set_axis(pd.Index(ITEMS, dtype="string[pyarrow]"))[::-1],
        lambda series: series.reset_index(drop=True),
        lambda series: series.set_axis([2, 5, 9]),
    ],
)
def test_weights_and_categories(form):
    data = dl.Dataset(targets=TABLE, weights=form(COUNTS), categories={"kind": form(KINDS)})
    assert data.weights.tolist() == [0.5, 0.2, 0.3]
    assert data.categories == {"kind": ("bird", "wild", "pet")}
    assert data.with_weights(form(COUNTS * [1, 2, 1 / 3])).weights.tolist() == [0.5, 0.4, 0.1]


def test_inputs_and_whole_tables_of_categories():
    for categories in (KINDS[::-1], KINDS[::-1].to_frame()):
        data = dl.Dataset(INPUTS[::-1], TABLE, categories=categories)
        assert data.categories == {"kind": ("bird", "wild", "pet")}
        assert data.inputs.tolist() == INPUTS.to_numpy().tolist()


def test_columns_of_one_frame_stay_together_however_it_is_sorted():
    frame = TABLE.assign(count=COUNTS).reset_index()
    for rows in (frame, frame[::-1]):
        data = dl.Dataset(
            targets=rows[["flies", "swims"]],
            item_names=frame["index"][[1, 2, 0]],
            weights=frame["count"].sort_values(),
        )
        assert data.item_names == tuple(rows["index"])
        assert (10 * data.weights).tolist() == rows["count"].tolist()


def test_labels_that_do_not_match_are_named():
    with pytest.raises(dl.InputError, match=r"`weights`.*'otter' \(nearest: 'oter'\)"):
        dl.Dataset(targets=TABLE, weights=COUNTS.rename({"otter": "oter"}))
    with pytest.raises(dl.InputError, match="'robin' twice"):
        dl.Dataset(targets=TABLE, weights=pd.concat([COUNTS, COUNTS[:1]]))
    with pytest.raises(dl.InputError, match="feature 'swims'"):
        dl.Dataset(targets=TABLE).with_targets(TABLE.rename(columns={"swims": "dives"}))


def test_items_without_names_go_by_position_with_a_note():
    data = dl.Dataset(targets=TABLE.to_numpy(), weights=COUNTS[::-1])
    assert data.weights.tolist() == [0.3, 0.2, 0.5]
    assert "`weights` went by position" in data.notes[0]
    assert dl.Dataset(INPUTS, TABLE.reset_index(drop=True)).item_names == tuple(ITEMS)


def test_new_targets_by_row_and_column():
    data = dl.Dataset(targets=TABLE).with_targets(2 * TABLE.iloc[::-1, ::-1])
    assert data.targets.tolist() == (2 * TABLE).to_numpy().tolist()


def test_covariances_and_tall_frames():
    whole = dl.Dataset(INPUTS, TABLE, weights=COUNTS)
    sigma_x = pd.DataFrame(whole.input_covariance, INPUTS.columns, INPUTS.columns)
    sigma_yx = pd.DataFrame(whole.cross_covariance, TABLE.columns, INPUTS.columns)
    for data in (
        dl.Dataset.from_covariances(sigma_x.iloc[::-1, ::-1], sigma_yx),
        dl.read_tall(INPUTS, TABLE[::-1], weight=COUNTS.sort_values()),
    ):
        assert data.input_names == ("size", "legs")
        assert np.allclose(data.input_covariance, whole.input_covariance)
        assert np.allclose(data.cross_covariance, whole.cross_covariance)


def test_predictions():
    run = dl.learn(dl.Dataset(INPUTS, TABLE), epochs=50, rate=0.01)
    expected = INPUTS.to_numpy() @ run.mapping().T
    assert np.allclose(run.predict(INPUTS.iloc[:, ::-1].assign(other=0)), expected, atol=0)
    assert np.allclose(run.predict(INPUTS.loc["otter"][::-1]), expected[1], atol=0)
    with pytest.raises(dl.InputError, match="input 'legs'"):
        run.predict(INPUTS.rename(columns={"legs": "wings"}))


def test_the_rank_ratio_of_frames():
    inputs = pd.DataFrame([[1, 0], [0, 1], [1, 1], [1, -1], [2, 5]], list("abcde"))
    outputs = pd.DataFrame({"y": inputs[0], "z": 2 * inputs[0]})
    ratio = dl.systematicity.rank_cardinality_ratio
    assert ratio(inputs[::-1], outputs, tolerance=1e-6) == pytest.approx(1 / 3)


def test_a_mask_and_stated_values():
    data = dl.Dataset(targets=TABLE)
    assert data.subset(COUNTS.sort_values() > 2).item_names == ("robin", "big dog")
    run, facts = dl.learn(data), {"big dog": 1.0, "robin": 0.0}
    for project, stated in ((project_feature, facts), (project_item, {"swims": 1.0, "flies": 0.5})):
        assert project(run, pd.Series(stated)).equals(project(run, stated))


def test_paradigms_go_by_their_stems_or_by_their_index():
    table = pd.DataFrame({"stem": ["go", "walk"], "form": ["went", "walked"], "n": [40, 3]})
    for weights in (table["n"].sort_values(), {"walk": 3, "go": 40}):
        words = dl.Paradigms(table["stem"], table["form"][::-1], weights=weights)
        assert ("".join(words.forms[0]), words.weights.tolist()) == ("went", [40, 3])


def test_a_mask_as_a_block_marks_columns_by_name():
    table = pd.DataFrame(np.eye(3), columns=list("abc"))
    for mask in (pd.Series({"c": True, "b": False, "a": False}), [False, False, True]):
        made = dl.Dataset(targets=table, output_blocks={"last": mask})
        named = dl.systematicity.with_blocks(dl.Dataset(targets=table), outputs={"last": mask})
        assert made.output_blocks["last"].tolist() == named.output_blocks["last"].tolist() == [2]
    assert made.subset([False, False, True]).item_names == ("item2",)


def test_sparse_data_keep_the_names_of_their_tables():
    table = pd.DataFrame([[1, 2], [3, 4]], list("pq"), list("ab"))
    data = dl.Dataset(table, table[::-1], sparse=True)
    assert (data.item_names, data.input_names) == (("q", "p"), ("a", "b"))
    assert data.with_targets(table[["b", "a"]]).targets.tolist() == [[3, 4], [1, 2]]
