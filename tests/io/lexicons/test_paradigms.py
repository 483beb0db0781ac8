import pandas as pd
import pytest

import deeplinear as dl

UNIMORPH = """\
machen\tgemacht\tV.PTCP;PST
machen\tmachte\tV;IND;PST;1;SG
machen\tmachtest\tV;IND;PST;2;SG

aufhören\taufgehört\tV.PTCP;PST
aufhören\thörte auf\tV;IND;PST;1;SG
aufhören\thörtest auf\tV;IND;PST;2;SG
"""
ROWS = [line.split("\t") for line in UNIMORPH.splitlines() if line]


def rows(words):
    listed = zip(words.stems, words.forms, words.cells, strict=True)
    return [[words.text(stem), words.text(form), *cell] for stem, form, cell in listed]


@pytest.fixture
def read(tmp_path):
    def written(text, encoding="utf-8", **options):
        (tmp_path / "deu").write_bytes(text.encode(encoding))
        return dl.read_paradigms(tmp_path / "deu", **options)

    return written


@pytest.mark.parametrize("options", [{}, {"stem": "1", "form": "2", "meaning": "3"}])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [(UNIMORPH, "utf-8"), (UNIMORPH.replace("\n", "\r\n"), "utf-16"), (UNIMORPH, "utf-8-sig")],
)
def test_a_unimorph_file_keeps_its_first_row(read, text, encoding, options):
    assert rows(read(text, encoding, **options)) == ROWS


@pytest.mark.parametrize("layout", ["{0}\t{2}\t{1}", "{0}\t{1}\t{2}\t{0}|{1}"])
def test_features_may_stand_second_and_more_columns_may_follow(read, layout):
    assert rows(read("\n".join(layout.format(*row) for row in ROWS))) == ROWS


def test_three_columns_that_end_in_counts_are_not_unimorph(read):
    with pytest.raises(dl.InputError, match="`stem`"):
        read("go,went,50\nwalk,walked,7\nsee,saw,7\n")


def test_logarithms_of_frequencies(read):
    words = read(
        "stem,form,n\ngo,went,4\nsee,saw,-2\n", weight="n", weight_log=10, weight_power=0.5
    )
    assert words.weights.tolist() == pytest.approx([100, 0.1])


def test_semicolons_in_every_row_are_no_delimiter(read):
    lines = [f"{stem}\t{stem}ed\tV;IND;PST;{n};SG" for stem in ("walk", "talk") for n in (1, 2)]
    assert rows(read("\n".join(lines))) == [line.split("\t") for line in lines]


@pytest.mark.parametrize("options", [{}, {"stem": "Lemma", "form": "form"}, {"stem": 0, "form": 1}])
def test_a_header_is_not_a_word(read, options):
    assert rows(read("lemma\tform\ttags\n" + UNIMORPH, meaning="tags", **options)) == ROWS


def test_numbered_columns_with_frequencies(read):
    body = "go,went,50\nwalk,walked,7\nsee,saw,9\n"
    for text in (body, "present,past,n\n" + body):
        assert read(text, stem=0, form=1, weight=2).weights.tolist() == [50, 7, 9]


def test_gaps_repeats_and_two_forms_in_a_cell(read):
    text = (
        "stem,form,n\nput,,9\nlearn,learned/learnt,8\nnull,nulled,0\ngo,went,2\ngo,went,3\nbe,—,1"
    )
    words = read(text, weight="n")
    assert rows(words) == [
        ["learn", "learned"],
        ["learn", "learnt"],
        ["null", "nulled"],
        ["go", "went"],
    ]
    assert words.weights.tolist() == [4, 4, 0, 5]
    assert "2 rows ('put', 'be')" in words.notes[0]


def test_frequencies_from_a_list_of_their_own(read):
    counts = pd.DataFrame({"word": ["sein", "machen"], "count": [900, 70]})
    with pytest.raises(dl.InputError, match="no 'count' for 1 of the 2"):
        read(UNIMORPH, join=counts, weight="count")
    words = read(UNIMORPH, join=counts, weight="count", missing="zero")
    assert words.weights.tolist() == [70] * 3 + [0] * 3
    assert any("a weight of 0" in note for note in words.notes)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("present,past,n\ngo,went,1\nsee,saw,2\n", {}, "'present', 'past', 'n'.*`stem`"),
        ("stem,past\ngo,went\nsee,saw\n", {"form": "passt"}, "Nearest: 'past'"),
        ("stem,form\ngo,went\nsee,saw\n", {"form": "stem"}, "different columns"),
        ("stem,form,n\ngo,went,1\nsee,saw,-2\n", {"weight": "n"}, "line 3.*0 or more"),
        ("stem,form,n\ngo,went,1\nsee,saw,\n", {"weight": "n"}, "line 3.*no number"),
        ("stem,form,n\ngo,went,0\nsee,saw,0\n", {"weight": "n"}, "not all be 0"),
        ("stem,form\ngo,went\nsee,#N/A\n", {}, "line 3.*missing value"),
        ("stem,form,t\ngo,went,a\nsee,saw,#REF!\n", {"meaning": "t"}, "line 3.*missing value"),
        ("stem,form\ngo,NA\nsee,NA\n", {}, "No row"),
        ("stem,form\ngo,went\nsee," + "ab" * 999, {}, "line 3.*too long"),
    ],
)
def test_bad_tables_are_named(read, text, options, cause):
    with pytest.raises(dl.InputError, match=cause):
        read(text, **options)


def test_the_decimal_mark_and_missing_words_reach_a_joined_list(tmp_path):
    (tmp_path / "verbs.csv").write_text("stem,form\ngo,went\nwalk,walked\nhop,hopped\n")
    (tmp_path / "counts.tsv").write_text("word\tcount\ngo\t1,025\nwalk\t37\nhop\tunseen\n")
    words = dl.read_paradigms(
        tmp_path / "verbs.csv",
        join=tmp_path / "counts.tsv",
        weight="count",
        decimal="point",
        na=["unseen"],
        missing="zero",
    )
    assert words.weights.tolist() == [1025, 37, 0]


def test_marks_of_missing_values(read):
    words = read("stem,form,t\ngo,went,a\nsee,saw,n/a\nbe,#N/A,a\n", meaning="t", na="#N/A")
    assert words.cells == (("a",), ("n/a",))
    with pytest.raises(dl.InputError, match=r"'n/a'.*`na`"):
        read("stem,form,t\ngo,went,a\nsee,saw,n/a\n", meaning="t")


def test_an_unused_column_of_frequencies_is_pointed_out(examples):
    notes = dl.read_paradigms(examples / "verbs.csv", form="past").notes
    assert any("`weight='frequency'`" in note for note in notes)
    assert not dl.read_paradigms(examples / "verbs.csv", form="past", weight="frequency").notes
