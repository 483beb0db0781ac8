import runpy
import tracemalloc

import numpy as np
import oracles
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import deeplinear as dl
from deeplinear.io.streams import parquet as parquet_stream
from deeplinear.io.streams import reader as tall

RNG = np.random.default_rng(0)
X = RNG.integers(0, 9, (103, 5)).astype(float)
Y = X @ RNG.integers(-2, 3, (5, 3)) + RNG.integers(0, 4, (103, 3))
LABELS = np.array([10] * 40 + [2, 7, 10] * 21)
INPUTS, TARGETS = [f"x{n}" for n in range(5)], [f"y{n}" for n in range(3)]


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch, tmp_path):
    monkeypatch.setattr(tall, "_MOST_ROWS_IN_CHUNK", 16)
    monkeypatch.chdir(tmp_path)


def frame():
    return pd.DataFrame(np.hstack([X, Y]), columns=INPUTS + TARGETS)


def assert_holds(data, x, y, weights=None):
    shares = np.ones(len(x)) if weights is None else weights
    shares = shares / shares.sum()
    assert (data.known_by, data.item_count) == ("covariances", len(x))
    np.testing.assert_allclose(data.input_covariance, x.T * shares @ x, atol=1e-10)
    np.testing.assert_allclose(data.cross_covariance, y.T * shares @ x, atol=1e-10)
    assert data.target_power == pytest.approx(shares @ np.sum(y**2, axis=1))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["<f8", ">f4", "f2", "i1", ">i8"])
def test_npy_of_any_order_and_type(order, dtype):
    np.save("x.npy", np.array(X, dtype, order=order))
    np.save("y.npy", np.array(Y, dtype, order=order))
    assert_holds(dl.read_tall("x.npy", "y.npy"), X, Y)


def test_shards_of_uneven_sizes_keep_in_step():
    for number, part in enumerate(np.array_split(X, 11)):
        np.save(f"x-{number}.npy", part)
    for number, part in enumerate(np.split(Y, [0, 50, 51])):
        np.save(f"y-{number}.npy", part)
    assert_holds(dl.read_tall("x-*.npy", "y-*.npy"), X, Y)


@pytest.mark.parametrize("band", [64, 2])
def test_parquet_columns_with_and_without_temporary_files(band, monkeypatch):
    monkeypatch.setattr(parquet_stream, "_BAND", band)
    monkeypatch.setattr(parquet_stream, "_SMALL_GROUP", 0)
    table = frame().assign(note="text").astype({"x1": "int8", "x2": "float32"})
    table.set_axis([f"row {n}" for n in range(103)]).to_parquet("t.parquet", row_group_size=37)
    data = dl.read_tall("t.parquet", "y0:y2", drop="note")
    assert_holds(data, X, Y)
    assert (list(data.input_names), list(data.output_names)) == (INPUTS, TARGETS)
    assert_holds(dl.read_tall("t.parquet", TARGETS, inputs="x3,x0"), X[:, [3, 0]], Y)


def test_a_folder_of_embeddings_with_text_labels(tmp_path):
    names = np.array([f"class {label}" for label in LABELS])
    table = pa.table({"vector": list(X), "label": pa.array(names).dictionary_encode()})
    (tmp_path / "parts").mkdir()
    pq.write_table(table[:60], "parts/0.parquet")
    pq.write_table(table[60:], "parts/1.parquet")
    data = dl.read_data("parts", targets="label")
    assert data.output_names == ("class 10", "class 2", "class 7")
    assert_holds(data, X, 1.0 * (names[:, None] == np.array(data.output_names)))


@pytest.mark.parametrize("dtype", ["i8", ">i2", "u1"])
def test_integers_are_classes_even_if_they_first_occur_late(dtype):
    np.save("labels.npy", LABELS.astype(dtype))
    data = dl.read_tall(X, "labels.npy")
    assert data.output_names == ("2", "7", "10")
    assert_holds(data, X, 1.0 * (LABELS[:, None] == [2, 7, 10]))
    assert_holds(dl.read_tall(X, "labels.npy", classes=False), X, LABELS[:, None])
    assert dl.read_tall(X, LABELS * 1.0, classes=True).output_names == data.output_names


@pytest.mark.parametrize("labelled", [False, True])
def test_weights_centring_and_whitening_match_the_rows(labelled):
    weights = np.arange(103.0) % 4
    y = 1.0 * (LABELS[:, None] == [2, 7, 10]) if labelled else Y
    x = np.column_stack([X, np.full(103, 0.1), X[:, 0]])
    rows = dl.center(dl.Dataset(x, y, weights=weights))
    for whiten, expected in ((False, rows), (True, dl.whiten(rows))):
        data = dl.read_tall(
            x, LABELS if labelled else Y, weight=weights, center=True, whiten=whiten
        )
        assert_holds(data, expected.inputs, expected.targets, weights)
        assert data.spectrum.aligned == whiten
    assert data.info["input_mean"] == pytest.approx(np.average(x, 0, weights))
    assert data.info["target_mean"] == pytest.approx(np.average(y, 0, weights))


def test_a_large_mean_costs_no_digits():
    assert_holds(dl.read_tall(X + 1e9, Y - 1e9, center=True), X - X.mean(0), Y - Y.mean(0))


def test_the_chain_on_covariances_is_the_chain_on_rows():
    start = [0.01 * RNG.standard_normal(shape) for shape in ((4, 5), (3, 4))]
    chain = dl.iterate(
        dl.read_tall(X, Y), initial_weights=start, generations=3, epochs=60, rate=1e-3
    )
    targets = Y
    for run in chain:
        mapping = oracles.product(oracles.descend(start, X, targets, 1e-3, 60), 5)
        np.testing.assert_allclose(run.mapping(), mapping, rtol=1e-8)
        assert run.loss[-1] == pytest.approx(np.mean(np.sum((targets - X @ mapping.T) ** 2, 1)) / 2)
        targets = X @ mapping.T


def test_gaps_are_named_or_filled():
    gappy = X.copy()
    gappy[70, 3] = np.nan
    np.save("x-0.npy", gappy[:50])
    np.save("x-1.npy", gappy[50:])
    with pytest.raises(dl.InputError, match=r"x-1.npy, row 21, column 4 .*is missing"):
        dl.read_tall("x-*.npy", Y)
    frame().assign(x3=pd.array(gappy[:, 3], "Int64")).to_parquet("t.parquet")
    with pytest.raises(dl.InputError, match=r"t.parquet, row 71, column 'x3'"):
        dl.read_tall("t.parquet", TARGETS)
    for missing, filler in (("zero", 0), ("mean", np.nanmean(gappy[:, 3]))):
        data = dl.read_tall("t.parquet", TARGETS, missing=missing)
        assert_holds(data, np.nan_to_num(gappy, nan=filler), Y)
        assert "(1) were filled" in data.notes[-1]


def test_bad_input_is_named(tmp_path):
    np.save("x.npy", X)
    np.save("objects.npy", np.array([{}] * 103))
    (tmp_path / "short.npy").write_bytes((tmp_path / "x.npy").read_bytes()[:-8])
    (tmp_path / "broken.parquet").write_bytes(b"PAR1" + bytes(50))
    (tmp_path / "t.csv").write_text("a,b\n1,2\n")
    frame().assign(word=["a"] * 50 + [None] * 53).to_parquet("t.parquet")
    pq.write_table(pa.table({"v": [[1.0, 2.0], [1.0]], "y": [1.0, 2.0]}), "ragged.parquet")
    pq.write_table(pa.table({"v": [None, [1.0]], "y": [1.0, 2.0]}), "null.parquet")
    with (tmp_path / "batches.npy").open("wb") as file:
        np.save(file, X)
        np.save(file, X)
    frame().to_parquet("part-0.parquet")
    frame().drop(columns="x1").to_parquet("part-1.parquet")
    frame().assign(x5=1.0).to_parquet("part-2.parquet")
    for source, targets, options, message in [
        ("batches.npy", Y, {}, "goes on after its 103 rows"),
        ("null.parquet", "y", {}, "row 1 .*'v', has no numbers"),
        ("part-[01].parquet", "y0", {}, "part-1.parquet lacks 'x1'"),
        ("part-[02].parquet", "y0", {}, "part-2.parquet has 'x5'"),
        (np.ma.masked_equal(X, 8), Y, {}, "is missing"),
        (X, np.ma.masked_equal(LABELS, 7), {"classes": True}, "row 42, .*no class label"),
        ([[1, 2], [1]], [0, 1], {}, "differ in length"),
        (X, None, {}, "a dense array or a path"),
        ("x.npy", Y[:-1], {}, "103 rows and .* has 102"),
        ("x.npy", "y.npy", {}, "Cannot read y.npy"),
        ("short.npy", Y, {}, "cut short"),
        ("x.npy", "objects.npy", {}, "type object"),
        ("broken.parquet", "y", {}, "damaged Parquet"),
        ("t.csv", "b", {}, "not a .npy or Parquet"),
        ("t.parquet", "y0", {}, "column 'word', holds .*`drop`"),
        ("t.parquet", "wrod", {}, "Nearest: 'word'"),
        ("t.parquet", "word", {}, "row 51, column 'word' .*no class label"),
        ("t.parquet", "y0", {"drop": "x0:word"}, "no column left"),
        ("ragged.parquet", "y", {}, "row 2 .*has 1 numbers"),
        ("x.npy", Y, {"drop": "x0"}, "used whole"),
        (X.reshape(103, 5, 1), Y, {}, "reshape"),
        (X[:0], Y[:0], {}, "empty"),
        (np.where(X == 8, np.inf, X), Y, {"missing": "zero"}, "has inf"),
        (X, Y, {"weight": -np.ones(103)}, "0 or more"),
        (X, Y, {"classes": True}, "one column"),
        (np.full((103, 2), 0.1), Y, {"center": True}, "Every input is constant"),
        (X, np.ones(103, int), {"center": True}, "Every target is constant"),
    ]:
        with pytest.raises(dl.InputError, match=message):
            dl.read_tall(source, targets, **options)


def test_a_folder_is_read_without_its_empty_and_unfinished_parts(tmp_path):
    table = pa.table({"vector": list(X), "y": Y[:, 0]})
    (tmp_path / "parts" / "_temporary").mkdir(parents=True)
    for name, part in {"0": table[:0], "1": table, "_temporary/1": table, ".1": table}.items():
        pq.write_table(part, f"parts/{name}.parquet")
    assert_holds(dl.read_tall("parts", "y"), X, Y[:, :1])


def test_columns_with_similar_names_are_all_read():
    frame().rename(columns={"x1": " x0", "x2": "X0", "x3": "x0,x4"}).to_parquet("t.parquet")
    assert_holds(dl.read_tall("t.parquet", TARGETS), X, Y)


def test_drop_thins_the_targets_but_does_not_empty_them():
    frame().to_parquet("t.parquet")
    assert_holds(dl.read_tall("t.parquet", "y0:y2", drop="y1"), X, Y[:, [0, 2]])
    assert_holds(dl.read_tall("t.parquet", "y0:y2", drop="y0:y2"), X, Y)


def test_likely_misreadings_get_a_note():
    ids, amounts = np.arange(103), Y + 0.5
    pq.write_table(pa.table({"vector": list(X), "id": ids * 1.0}), "lists.parquet")
    frame().assign(id=ids).to_parquet("columns.parquet")
    pd.DataFrame({"id": ids, "label": LABELS}).to_parquet("labels.parquet")
    for name, array, cut in (("x", X, 50), ("y", Y, 53)):
        for number, part in enumerate(np.split(array, [cut])):
            np.save(f"{name}-{number}.npy", part)
    for source, targets, options, message in [
        ("lists.parquet", Y, {}, "The inputs include 'id'."),
        ("columns.parquet", TARGETS, {}, "The inputs include 'id'."),
        ("columns.parquet", "y1,y2", {"inputs": "x0:y1"}, "both inputs and targets: 'y1'."),
        (X, "labels.parquet", {}, "columns of labels.parquet: 'id', 'label'."),
        (X, LABELS * 1.0, {}, "give `classes=True`"),
        ("x-*.npy", "y-*.npy", {}, "x-0.npy has 50 rows and y-0.npy has 53"),
        (np.column_stack([X, 1.7e12 + ids]), Y, {}, "Beside input 6 (counting from 1), 5 of"),
    ]:
        (note,) = dl.read_tall(source, targets, **options).notes
        assert message in note
    for source, targets, options in [
        ("columns.parquet", TARGETS, {"drop": "id"}),
        (X, amounts[:, 0], {}),
        (X, LABELS * 1.0, {"classes": False}),
        (np.column_stack([X, np.full(103, 0.1), np.zeros(103)]), Y, {"center": True}),
    ]:
        assert not dl.read_tall(source, targets, **options).notes


def test_ten_times_the_rows_take_no_more_memory(monkeypatch):
    monkeypatch.setattr(tall, "_MOST_ROWS_IN_CHUNK", 1000)
    peaks = []
    for rows in (4_000, 4_000, 40_000):
        np.save("x.npy", RNG.random((rows, 30)))
        tracemalloc.start()
        dl.read_tall("x.npy", "x.npy")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.1 * peaks[1]


def test_the_commands_take_tall_data(cli):
    np.save("x.npy", X)
    np.save("y.npy", Y)
    source = ["x.npy", "--targets", "y.npy", "--center"]
    modes = cli("modes", *source, "--json").json()
    cross = (Y - Y.mean(0)).T @ X / 103
    assert modes["lambda"] == pytest.approx(np.linalg.svd(cross, compute_uv=False))
    assert (modes["items"], modes["inputs"], modes["outputs"]) == (103, 5, 3)
    assert cli("learn", *source, "--whiten", "--json").json()["method"] == "theory"
    result = cli("iterate", *source, "--mix", 0.1, "--out", "run.nc", "--json").json()
    np.testing.assert_allclose(dl.load("run.nc").final_strengths, result["final_strengths"])
    assert "--sheet does not apply" in cli("modes", *source, "--sheet", "A").err
    assert "applies only with --targets" in cli("modes", "x.npy", "--classes").err


def test_the_digits_example_improves_on_least_squares(examples):
    one_split = runpy.run_path(examples / "noisy_digits.py")["one_split"]
    # The long bottlenecks take most of the time.
    one_split.__globals__["BOTTLENECKS"] = [100, 300, 1000]
    accuracy = one_split(0)
    assert 50 < accuracy["least squares"] < accuracy["generation 9"]
    assert accuracy["least squares"] < accuracy["ridge regression"]
