"""However a table was saved, it reads as the clean one does."""

import bz2
import csv
import datetime
import gzip
import io
import lzma
import string
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from hypothesis import assume, example, given
from hypothesis import strategies as st

from deeplinear.errors import DeeplinearError, InputError, TooLargeError
from deeplinear.io.formats import delimited
from deeplinear.io.formats import files as formats
from deeplinear.io.formats.files import decode
from deeplinear.io.tables.reader import read_table
from deeplinear.results.writing import write_csv

ITEMS, FEATURES = ("émeu", "big dog", "bat"), ("flies", "size", "has fur")
VALUES = [[0, 2.5, 0], [0, 1.25, 1], [1, 0.125, 1]]
CLEAN = "animal,flies,size,has fur\némeu,0,2.5,0\nbig dog,0,1.25,1\nbat,1,0.125,1\n"
HEAD, BODY = CLEAN.split("\n", 1)
SAVED = {
    "semicolons, decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": 'animal flies size "has fur"\némeu  0 2.5 0\n"big dog" 0 1.25\t1\n bat 1 .125 1 ',
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "sep line": "sep=|\n" + CLEAN.replace(",", "|"),
    "title": "Animal norms\n\n" + CLEAN,
    "padded title": "Animal norms,,,\nYear,2020,,\n" + CLEAN,
    "title with as many commas": "Norms, by Ann, Bo, and Cy\n\n" + CLEAN,
    "group headings": ",body,,coat\n" + CLEAN,
    "comments": f"# saved, by hand\n{HEAD}\n# birds first\n{BODY}",
    "footnote": CLEAN + "\nSource: our lab, 2020\n",
    "total row": CLEAN + "Total,1,3.875,2\n",
    "total column": "animal,flies,size,has fur,Sum\némeu,0,2.5,0,2.5\nbig dog,0,1.25,1,2.25\n"
    "bat,1,0.125,1,2.125",
    "mean and spread": CLEAN + "Mean,0.33,1.29,0.67\nSD,0.58,1.19,0.58\nN,3,3,3\n",
    "total and mean columns": "animal,Total,flies,size,has fur,mean\némeu,2.5,0,2.5,0,0.83\n"
    "big dog,2.25,0,1.25,1,0.75\nbat,2.125,1,0.125,1,0.71",
    "header again": CLEAN.replace("bat,", HEAD + "\nbat,"),
    "blank columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "trailing commas on rows": HEAD + "\n" + BODY.replace("\n", ",\n"),
    "stray spaces": CLEAN.replace(",", " , "),
    "R write.csv": CLEAN.replace("animal", '""'),
    "R write.table": CLEAN.replace("animal,", ""),
    "pandas index": "".join(
        f"{n},{row}\n" for n, row in zip(["", 0, 1, 2], CLEAN.splitlines(), strict=True)
    ),
    "names last": "flies,size,has fur,animal\n0,2.5,0,émeu\n0,1.25,1,big dog\n1,0.125,1,bat",
    "words": HEAD + "\némeu,No,2.5,FALSE\nbig dog,no,1.25,TRUE\nbat,YES,12.5%,true",
    "ticks": "animal,flies,size,has fur\némeu,,2.5,\nbig dog,,1.25,X\nbat,x,0.125,x",
    "signs": "animal,flies,size,has fur\némeu,-,2.5,-\nbig dog,-,1.25,+\nbat,+,0.125,+",
}


def assert_clean(data):
    assert (data.item_names, data.output_names) == (ITEMS, FEATURES)
    assert data.targets.tolist() == VALUES


def read_bytes(folder, raw, **options):
    (folder / "norms.dat").write_bytes(raw)
    return read_table(folder / "norms.dat", **options)


@pytest.mark.parametrize("form", SAVED)
def test_text_as_people_save_it(tmp_path, form):
    assert_clean(read_bytes(tmp_path, SAVED[form].encode()))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_encodings(tmp_path, encoding):
    data = read_bytes(tmp_path, CLEAN.encode(encoding))
    assert_clean(data)
    assert any("`encoding`" in note for note in data.notes) == (encoding == "cp1252")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "w,a,b,c\ndog,✓,,✓\ncat,,✓,✓\nrat,✓,✓,\n",
        "w,a\nσκύλος,1\nγάτα,0\n",
        "item,a,b\nсобака,1,0\nкошка,0,1\n",
        "■▲●,a\n▲▲■,b\n",
        'encoding = "cp1252"\nitem = "Bär"\n',
    ],
)
def test_unicode_that_looks_unlike_prose_is_still_unicode(text, encoding):
    assert decode(text.encode(encoding), "t") == (text, [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_the_first_character_does_not_sway_the_encoding(encoding):
    for first in [*string.printable, *"é€×“"]:
        text = f"{first} Größe,a\nBär,1\n"
        assert decode(text.encode(encoding), "t")[0] == text


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("cp1251", "собака"),
        ("koi8-r", "собака"),
        ("cp932", "ねこ、犬"),
        ("gb18030", "知更鸟"),
        ("mac_roman", "émeu"),
        ("cp1250", "żółw"),
        ("utf-16-le", "émeu"),
        ("utf-16-be", "emu"),
    ],
)
def test_another_encoding_is_asked_for_and_can_be_named(tmp_path, encoding, name):
    raw = f"item,a,b\n{name},1,0\ncat,0,1\n".encode(encoding)
    try:
        message = read_bytes(tmp_path, raw).notes[0]
    except InputError as error:
        message = str(error)
    assert "`encoding`" in message
    assert read_bytes(tmp_path, raw, encoding=encoding).item_names == (name, "cat")


@pytest.mark.parametrize("name", ["clean.xls", "clean.ods"])
def test_other_workbook_formats(name):
    # The table above, written by xlwt and by odfpy.
    assert_clean(read_table(Path(__file__).parent / name))


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress])
def test_a_clean_file_has_no_notes_and_its_stem_as_name(tmp_path, pack):
    data = read_bytes(tmp_path, pack(CLEAN.encode()))
    assert_clean(data)
    assert (data.name, data.notes) == ("norms", ())


def test_transposed_under_a_title(tmp_path):
    text = "Norms\nfeature,émeu,big dog,bat\nflies,0,0,1\nsize,2.5,1.25,0.125\nhas fur,0,1,1"
    assert_clean(read_bytes(tmp_path, text.encode(), transpose=True))
    with pytest.raises(InputError, match="`transpose="):
        read_bytes(tmp_path, text.encode())


def test_workbook_with_notes_first_and_typed_cells(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "Read me"
    for row in (["Column", "Meaning"], ["size", "in metres"]):
        book.active.append(row)
    sheet = book.create_sheet("Norms")
    rows = [["Norms"], [], ["item", "a", 2020], [7, True, 1.234], ["007", False, "0,5"]]
    for row in [*rows, [datetime.date(2020, 3, 1), True, 3]]:
        sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    data = read_table(tmp_path / "book.xlsx")
    assert (data.item_names, data.output_names) == (("7", "007", "2020-03-01"), ("a", "2020"))
    assert data.targets.tolist() == [[1, 1.234], [0, 0.5], [1, 3]]
    assert "'Norms'" in data.notes[0]
    for name in (" norms", "2", 1):
        assert read_table(tmp_path / "book.xlsx", sheet=name).item_count == 3
    with pytest.raises(InputError, match=r"Nearest: 'Norms'.*`sheet`"):
        read_table(tmp_path / "book.xlsx", sheet="Norm")


def test_merged_cells_label_each_of_their_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in (["item", "feature"], ["dog", "barks"], [None, "runs"], ["cat", "runs"]):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "long.xlsx")
    assert read_table(tmp_path / "long.xlsx", feature="feature").targets.tolist() == [
        [1, 1],
        [0, 1],
    ]


def test_frames_and_parquet(tmp_path):
    frame = pd.DataFrame(VALUES, index=ITEMS, columns=FEATURES).astype({"flies": bool})
    frame.to_parquet(tmp_path / "norms.parquet")
    for source in (frame, frame.reset_index(), tmp_path / "norms.parquet"):
        assert_clean(read_table(source))
    assert_clean(read_table(frame.T, transpose=True))
    assert read_table(frame.reset_index(drop=True)).targets.tolist() == VALUES


def test_mat_and_npz_with_names(tmp_path):
    cells = {"features": np.array(FEATURES, dtype=object), "names": np.array(ITEMS, dtype=object)}
    scipy.io.savemat(tmp_path / "a.mat", {"data": scipy.sparse.csc_array(VALUES), **cells})
    scipy.io.savemat(tmp_path / "b.mat", {"norms": {"data": VALUES, **cells}})
    np.savez(tmp_path / "c.npz", table=VALUES, features=FEATURES, items=ITEMS)
    for name in ("a.mat", "b.mat", "c.npz"):
        assert_clean(read_table(tmp_path / name))


def test_npz_with_several_matrices(tmp_path):
    np.savez(tmp_path / "two.npz", early=np.eye(3)[:, :2], late=VALUES)
    np.savez(tmp_path / "pair.npz", inputs=np.eye(3)[:, :2], targets=VALUES)
    with pytest.raises(InputError, match=r"late \(3 × 3\).*`variable`"):
        read_table(tmp_path / "two.npz")
    flipped = read_table(tmp_path / "two.npz", variable="late", transpose=True)
    assert flipped.targets.T.tolist() == VALUES
    pair = read_table(tmp_path / "pair.npz")
    assert (pair.input_count, pair.targets.tolist()) == (2, VALUES)


def test_pickled_arrays_are_not_loaded(tmp_path):
    np.savez(tmp_path / "a.npz", data=VALUES, names=np.array(ITEMS, dtype=object))
    data = read_table(tmp_path / "a.npz")
    assert "pickled" in data.notes[0]
    assert data.item_names != ITEMS


def test_exported_names_read_back(tmp_path):
    names = ("=1+1", "-ing", "@home", "'tis")
    write_csv(pd.DataFrame(np.eye(4), names, names), tmp_path / "out.csv", index=True)
    data = read_table(tmp_path / "out.csv", matrix="features")
    assert data.item_names == data.output_names == names


@pytest.mark.parametrize(
    ("raw", "message"),
    [
        (b"", "is empty"),
        (b" \n,,\n", "is empty"),
        (b"item,a,b\n", "no rows"),
        (b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "binary"),
        (b"PK\x03\x04cut short", "damaged"),
        (b"<!DOCTYPE html><html>", "web page"),
        (b'item,a,b\n"dog,1,0\ncat,0,1\n', "line 2.*quotation mark"),
        (b"item,a,b\ndog,1,0\ncat, big,0,1\nrat,1,1\n", "line 3, has 4 cells"),
    ],
)
def test_files_that_hold_no_table(tmp_path, raw, message):
    with pytest.raises(InputError, match=message):
        read_bytes(tmp_path, raw)


def test_folders_absent_files_and_the_size_limit(tmp_path, monkeypatch):
    read_bytes(tmp_path, CLEAN.encode())
    assert read_table(tmp_path).item_names == read_table(tmp_path / "norms.dat").item_names
    with pytest.raises(InputError, match=r"Nearest: 'norms\.dat'"):
        read_table(tmp_path / "norm.dat")
    monkeypatch.setattr(formats, "MOST_BYTES", 1000)
    for raw in (CLEAN.encode() * 50, gzip.compress(CLEAN.encode() * 50)):
        with pytest.raises(TooLargeError, match="the most that is read"):
            read_bytes(tmp_path, raw)


ODD_NAMES = ["NA", "null", "007", "1e3", "a,b", "a;b", 'say "hi"', "два слова", "犬", "[red]", "x"]
WORDS = st.from_regex(r"[a-zé]{2,5}q( [a-z]{2,4})?", fullmatch=True)


@given(
    st.lists(WORDS | st.sampled_from(ODD_NAMES), min_size=2, max_size=7, unique=True),
    st.lists(WORDS, min_size=1, max_size=5, unique=True),
    st.sampled_from([",", ";", "\t", " "]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["", "My norms\n\n", "# by hand\n", "Norms\nSecond wave\n"]),
    st.sampled_from(["item", ""]),
    st.sampled_from(".,"),
    st.integers(0, 999),
)
def test_any_table_survives_any_way_of_saving(
    tmp_path, items, features, delimiter, end, encoding, title, corner, mark, seed
):
    # With spaces as delimiters, two words of title over two columns could be the header.
    assume(not (delimiter == " " and "Second" in title and len(features) == 1))
    values = np.random.default_rng(seed).integers(-9, 9, (len(items), len(features))) / 4
    values[0, 0] = 0.5
    text = io.StringIO(title.replace("\n", end), newline="")
    text.seek(0, io.SEEK_END)
    writer = csv.writer(text, delimiter=delimiter, lineterminator=end)
    writer.writerow([corner or ("item" if delimiter == " " else ""), *features])
    for item, row in zip(items, values, strict=True):
        writer.writerow([item, *(f"{value:g}".replace(".", mark) for value in row)])
    data = read_bytes(tmp_path, text.getvalue().encode(encoding))
    assert (list(data.item_names), list(data.output_names)) == (items, features)
    assert np.array_equal(data.targets, values)


@given(
    st.text('ab10x,;. \t\n"-#%', max_size=40).map(str.encode) | st.binary(max_size=40),
    st.booleans(),
)
@example(b"1", False)
def test_any_bytes_give_a_table_or_a_message(tmp_path, raw, transpose):
    try:
        data = read_bytes(tmp_path, raw, transpose=transpose)
    except DeeplinearError as error:
        assert str(error).endswith(".")
    else:
        assert np.isfinite(data.targets).all()


@given(st.lists(st.text('ab1 ,"\n\r', max_size=3), min_size=4, max_size=8), st.booleans())
@example(["a", "b", "", "1"], True)
def test_the_reader_of_large_files_agrees_with_the_plain_one(cells, quoted):
    cells = ['"' + cell.replace('"', '""') + '"' if quoted else cell for cell in cells]
    content = "\n".join(
        ["p,q", *map(",".join, zip(cells[::2], cells[1::2], strict=False))]
    ).encode()
    fast = delimited._read_even_rows(content, ",", "t")
    assume(fast is not None)

    def filled_rows(grid):
        rows = zip(grid.lines, grid.codes, strict=True)
        return {line: grid.pool.all_texts(codes) for line, codes in rows if codes.any()}

    assert filled_rows(fast) == filled_rows(delimited._read_rows(content, ",", "t"))


def test_a_stray_cell_in_the_far_corner_is_refused_unloaded(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "vast.xlsx")
    with pytest.raises(TooLargeError, match="XFD1048576"):
        read_table(tmp_path / "vast.xlsx")


def test_a_comment_with_as_many_words_as_the_table_has_columns_is_no_header(tmp_path):
    data = read_bytes(tmp_path, b"# my norms\nitem flies swims\nrobin 1 0\notter 0 1\n")
    assert data.output_names == ("flies", "swims")
