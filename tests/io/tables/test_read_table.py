"""What each column is taken for, and what is refused."""

import numpy as np
import pytest
import typer
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from deeplinear import machine
from deeplinear.cli.app import _for_typer
from deeplinear.cli.flags.reading import FileOptions, TableOptions
from deeplinear.errors import InputError, TooLargeError
from deeplinear.io.cells.reader import read_cells
from deeplinear.io.tables.reader import read_items, read_table


@pytest.mark.parametrize(
    ("text", "options", "items", "values"),
    [
        ("1,0/0,1", {}, "item0 item1", [[1, 0], [0, 1]]),
        ("dog,1,0/cat,0,1", {}, "dog cat", [[1, 0], [0, 1]]),
        ("dog,x,,/cat,x,x,x/rat,,x,", {}, "dog cat rat", [[1, 0, 0], [1, 1, 1], [0, 1, 0]]),
        ("w,a,b/dog,1,/cat,,1/rat,,", {}, "dog cat rat", [[1, 0], [0, 1], [0, 0]]),
        ("w,x,y/dog,1,2/cat,3,4", {}, "dog cat", [[1, 2], [3, 4]]),
        ("w,a/007,1/12,2/1e3,3", {}, "007 12 1e3", [[1], [2], [3]]),
        ("w,NA,null/dog,1,0/cat,0,1", {}, "dog cat", [[1, 0], [0, 1]]),
        ("w,007,1e3/dog,1,0/cat,0,1", {}, "dog cat", [[1, 0], [0, 1]]),
        ("w,x,y/dog,yes,no/cat,no,yes", {}, "dog cat", [[1, 0], [0, 1]]),
        ("# a b/1 2/3 5", {}, "item0 item1", [[1, 2], [3, 5]]),
        ("w,a/NA,1/null,2", {}, "NA null", [[1], [2]]),
        ("w,a/x,1/y,2/z,3", {}, "x y z", [[1], [2], [3]]),
        ("id,a/17,1/4,2/9,3", {}, "17 4 9", [[1], [2], [3]]),
        ("k,a/1,1/2,0/3,1/4,1/5,0", {}, "1 2 3 4 5", [[1], [0], [1], [1], [0]]),
        ("id,w,a/17,dog,1/4,cat,2/9,rat,3", {}, "dog cat rat", [[1], [2], [3]]),
        ("id,a/17,1/4,2", {"item": False}, "item0 item1", [[17, 1], [4, 2]]),
        (",0,1/0,5,5/1,7,8", {}, "0 1", [[5, 5], [7, 8]]),
        ("name,1990,2000/dog,3,1/cat,4,2", {}, "dog cat", [[3, 1], [4, 2]]),
        ("w,a/dog,1/cat,2/total,9", {}, "dog cat total", [[1], [2], [9]]),
        ("w,a/Rex,1/Bo,2/Max,2/Total,5", {}, "Rex Bo Max", [[1], [2], [2]]),
        ("w,größe,b/dog,1,2", {"drop": "gr\udcc3\udcb6\udcc3\udc9fe"}, "dog", [[2]]),
        ("w;a/dog;1.234/cat;0,5", {}, "dog cat", [[1234], [0.5]]),
        ("w;a/dog;1,234/cat;2", {"decimal": "comma"}, "dog cat", [[1.234], [2]]),
        ('w,a/dog,"1,234"/cat,−2.5', {}, "dog cat", [[1234], [-2.5]]),
        ("w,a/dog,1/cat,/rat,3", {"missing": "Mean"}, "dog cat rat", [[1], [2], [3]]),
        ("w,a/dog,1/cat,-99.0", {"missing": "zero", "na": -99}, "dog cat", [[1], [0]]),
        ('w,"a, b",c,d/dog,1,2,3', {"drop": "a, b,D"}, "dog", [[2]]),
        ("w,a,b,c/dog,1,2,3", {"columns": "b:c"}, "dog", [[2, 3]]),
        ("w,a/dog,1/cat,2/dog,5", {"repeats": "mean"}, "dog cat", [[3], [2]]),
        ("a,b,c/w,p,q/dog,1,2", {"skip": 1}, "dog", [[1, 2]]),
        ("w,f/dog,a1/dog,a1/cat,b1", {"feature": "f"}, "dog cat", [[1, 0], [0, 1]]),
        (
            "w,f,v/dog,a,1/dog,a,2/cat,b,4",
            {"feature": "F", "value": "v"},
            "dog cat",
            [[3, 0], [0, 4]],
        ),
        ("dog,a/dog,b/cat,a", {"item": "1", "feature": "2"}, "dog cat", [[1, 1], [1, 0]]),
        ("w,f/é,a/e\u0301,b", {"feature": "f"}, "é", [[1, 1]]),
    ],
)
def test_tables_read_by_hand(saved, text, options, items, values):
    data = read_table(saved(text), **options)
    assert (data.item_names, data.targets.tolist()) == (tuple(items.split()), values)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("Title//w,a,b/dog,1,0/cat,oops,1/rat,0,0", {}, "line 5, column 'a', has 'oops'"),
        ("w,a,b/dog,1,0/cat,x,1/rat,0,0", {}, "line 3, column 'a', has 'x'"),
        ("a,b/0.1,1/oops,2/0.7,3", {}, "line 3, column 'a', has 'oops'"),
        ("dog,1,oops,1/cat,0,1,1/rat,0,0,1", {}, "line 1, column 3, has 'oops'"),
        ("w,a,b/dog,1,0/cat,,1", {}, "line 3, column 'a', is blank for 'cat'.*`missing="),
        ("w,a,b/dog,yes,/cat,no,yes", {}, "line 2, column 'b', is blank"),
        ("w,a,b/dog,1,0/cat,0,1//big rat,1", {}, "line 5, column 'b', is blank"),
        ("w,10,5,3/dog,1,0,0/cat,0,1,1", {}, "`header=True` or `header=False`"),
        ("w,a/dog,1/cat,inf", {}, "has 'inf'"),
        ("w,a/dog,0/cat,0", {}, "all zero"),
        ("w,kind,a/dog,pet,1/rat,pest,0", {}, "column 'kind'.*`categories`.*`drop`"),
        ("w;a/dog;1,234/cat;2", {}, "1.234 or 1234.*`decimal="),
        ("w;a/dog;1.234/cat;2", {}, "`decimal="),
        ("w,1,2,3/dog,4,4,2/cat,5,1,1", {}, "`header=True` or `header=False`"),
        ("k,a/101,1/205,0/307,1", {}, "item='k'.*item=False"),
        ("w,f,v/dog,a,1/dog,b,2/cat,a,4", {}, "`item='w'` `feature='f'` `value='v'`"),
        ("w,f,v/dog,a,1/cat,b,2", {}, "`feature`"),
        ("w,k,v/aa,1,5/aa,2,3/bb,1,4/bb,3,1/cc,2,2/cc,3,2", {}, "feature='k'"),
        ("w,f/dog,a/,b", {"feature": "f"}, "line 3, column 'w', is blank"),
        ("w,f,n/dog,a,1/dog,b,2", {"feature": "f", "weight": "n"}, "line 3.*same item"),
        ("w,size/dog,1", {"drop": "sise"}, "Nearest: 'size'"),
        ("w,a/dog,1", {"value": "a"}, "`feature`"),
        ("w,a,n/dog,1,-2", {"weight": "n"}, "line 2, column 'n'.*`weight`"),
        ("w,a/dog,1", {"feature_names": ["p", "q"]}, "gives 2 names"),
    ],
)
def test_refusals_name_the_place_and_the_cure(saved, text, options, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(text), **options)


def test_inputs_weights_and_categories(saved):
    path = saved("w,kind,ask,size,n,a/dog,pet,is,2,1,1/rat,pest,can,5,3,0")
    data = read_table(path, inputs=["ask", "size"], weight="n", categories="kind")
    assert data.input_names == ("ask=is", "ask=can", "size")
    assert data.inputs.tolist() == [[1, 0, 2], [0, 1, 5]]
    assert data.weights.tolist() == [0.25, 0.75]
    assert dict(data.categories) == {"kind": ("pet", "pest")}


def test_centring_and_whitening(saved):
    path = saved("w,p,q,a/dog,1,2,1/cat,3,1,0/rat,4,7,5")
    data = read_table(path, inputs="p,q", center=True, whiten=True)
    assert data.targets[:, 0].tolist() == pytest.approx([-1, -2, 3])
    assert np.allclose(data.inputs.T @ data.inputs / 3, np.eye(2))


def test_repeated_names_are_kept_and_noted(saved):
    data = read_table(saved("w,a,a/dog,1,0/dog,0,1"))
    assert (data.item_names, data.output_names) == (("dog", "dog"), ("a", "a (2)"))
    assert len(data.notes) == 2


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5), st.integers(1, 9)), min_size=1))
def test_a_long_table_sums_its_pairs(saved, triples):
    path = saved("item,feature,n/" + "/".join(f"{i:03},f{f},{n}" for i, f, n in triples))
    table = read_table(path, feature="feature", value="n")
    expected = np.zeros(table.targets.shape)
    for i, f, n in triples:
        expected[table.item_names.index(f"{i:03}"), table.output_names.index(f"f{f}")] += n
    assert np.array_equal(table.targets, expected)


def test_a_long_table_is_not_made_dense_past_the_memory(saved, monkeypatch):
    monkeypatch.setattr(machine, "available_memory", lambda: 1e8)
    path = saved("item,feature/" + "/".join(f"i{n},f{n}" for n in range(5000)))
    assert read_items(path, feature="feature").targets.values.nnz == 5000
    with pytest.raises(TooLargeError, match="5,000 items"):
        read_table(path, feature="feature")


def test_cells_of_a_lexicon(saved):
    path = saved('Lexicon//Shape; Word ;Seen;Angle/1;NA;x;0,5//2;"n/a";;90/3;na;x;')
    cells = read_cells(path)
    assert cells.header == ("Shape", "Word", "Seen", "Angle")
    assert cells.lines.tolist() == [4, 6, 8]
    assert [cells.text(0, place) for place in cells.places] == ["1", "NA", "x", "0,5"]
    assert cells.words("WORD") == (None, "n\na", "na")
    assert read_cells(path, na="na").words("word") == ("NA", "n\na", None)
    assert cells.flags("seen").tolist() == [True, False, True]
    np.testing.assert_array_equal(cells.numbers("angle", gaps=True), [0.5, 90, np.nan])
    with pytest.raises(InputError, match="line 8, column 'Angle'"):
        cells.numbers("angle")
    with pytest.raises(InputError, match="line 6, column 'Shape', has '2'"):
        cells.flags("shape")


def test_flags_give_only_the_keywords_that_were_set():
    app, seen = typer.Typer(), []

    def command(file: FileOptions, table: TableOptions) -> None:
        seen.append(file.given() | table.keywords())

    app.command()(_for_typer(command))
    for arguments in ("", "--no-header --no-item --drop a,b --drop c"):
        assert CliRunner().invoke(app, arguments).exit_code == 0
    assert seen == [{}, {"header": False, "item": False, "drop": ["a,b", "c"]}]


MCRAE, LONG = "mcrae/CONCS_FEATS_concstats_brm.xlsx", {"item": "Concept", "feature": "Feature"}
SUMMED = {"inputs": "1-8", "drop": "9-12", "repeats": "sum"}


@pytest.mark.parametrize(
    ("file", "options", "shape", "leading"),
    [
        ("zoo/zoo.data", {"drop": ["legs", "type"]}, (101, 15), [0.199096, 0.095786, 0.075002]),
        ("leuven/animal_exemplar_features_sum.csv", {}, (129, 764), [2.091477, 0.78826, 0.719681]),
        (MCRAE, LONG, (541, 2526), [0.036269, 0.029177, 0.026383]),
        (MCRAE, LONG | {"value": "Prod_Freq"}, (541, 2526), [0.459417, 0.380321, 0.346344]),
        ("kemp/animals.mat", {}, (33, 102), [0.7163, 0.2950, 0.2350]),
        ("rumelhart/sem_data.txt", SUMMED, (8, 36), [0.8507, 0.5592, 0.3805]),
    ],
)
def test_published_tables(published, file, options, shape, leading):
    data = read_table(published / file, **options)
    assert data.targets.shape == shape
    found = np.linalg.svd(data.targets.T @ data.inputs / shape[0], compute_uv=False)
    assert found[:3] == pytest.approx(leading, rel=2e-4)


def test_names_from_files(published):
    items, relations, attributes, table = (
        published / f"rumelhart/sem_{part}.txt"
        for part in ("items", "relations", "attributes", "data")
    )
    data = read_table(
        table, inputs=range(12), input_names=[items, relations], feature_names=attributes
    )
    assert (data.item_names[0], data.output_names[1]) == ("Pine ISA", "Plant")


def test_an_experiment_reads_alike_as_text_and_as_a_workbook(published):
    text, book = (
        read_cells(published / f"beckner/Supplemental_Data_Size12.{x}") for x in ("txt", "xlsx")
    )
    assert text.header == book.header
    assert all(text.column(place) == book.column(place) for place in text.places)


def test_an_item_without_features_is_noted(saved):
    long = {"feature": "f", "value": "v"}
    for text, options in (("w,a,b/dog,1,0/cat,0,0", {}), ("w,f,v/dog,a,1/cat,b,0", long)):
        assert "Every feature is 0 for 'cat'" in read_table(saved(text), **options).notes[-1]


def test_a_blank_among_inputs_of_text_is_missing_and_no_value_of_its_own(saved):
    path = saved("w,kind,a/dog,pet,1/cat,,3/eel,fish,2")
    with pytest.raises(InputError, match="column 'kind', is blank for 'cat'"):
        read_table(path, inputs="kind")
    for missing, row in (("zero", [0, 0]), ("mean", [0.5, 0.5])):
        assert read_table(path, inputs="kind", missing=missing).inputs[1].tolist() == row
