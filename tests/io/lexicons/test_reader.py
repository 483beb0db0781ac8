import runpy
from contextlib import nullcontext

import pandas as pd
import pytest

import deeplinear as dl

LONG = """chain,gen,shape,colour,word,seen
A,10,dot,red,NA,1
A,10,dot,blue,na,0
A,9,dot,red,007,
A,9,dot,blue,null,
B,9,dot,red,貓,
B,9,dot,blue,,
"""
WIDE = """line,shape,colour,W0,S1,W1
1,dot,red,ka,x,ka
1,dot,blue,lu,,ko
"""


@pytest.fixture
def read(tmp_path):
    def read(text, reader=dl.read_experiment, encoding_used="utf-8", **options):
        (path := tmp_path / "words.csv").write_text(text, encoding=encoding_used)
        return reader(path, **{"meaning": "shape,colour", "signal": "word"} | options)

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_long_file(read, encoding):
    experiment = read(LONG, encoding_used=encoding, chain="chain", generation="gen", seen="seen")
    assert [(labels, one.words, parent is not None) for labels, one, parent in experiment] == [
        ({"chain": "A", "gen": 9}, ("007", "null"), False),
        ({"chain": "A", "gen": 10}, (None, "na"), True),
        ({"chain": "B", "gen": 9}, ("貓", None), False),
    ]
    assert experiment.lexicon("A", 10).taught.tolist() == [True, False]
    assert "2 of 6" in experiment.notes[-1]


def test_other_marks_for_missing_answers(read):
    experiment = read(LONG, by="chain,gen", na="null")
    assert experiment.generation_column == "gen"
    assert experiment.lexicon("A", 10).words == ("NA", "na")
    assert experiment.lexicon("A", 9).words == ("007", None)


def test_a_wide_file_equals_its_long_form(read):
    wide = read(WIDE, signal="W{generation}", seen="S{generation}", chain="line")
    table = wide.table()
    assert table["word"].tolist() == ["ka", "lu", "ka", "ko"]
    long = dl.read_experiment(
        table, meaning=["shape", "colour"], signal="word", chain="line", generation="generation"
    )
    assert dl.language.word_table(long).equals(dl.language.word_table(wide))
    assert wide.lexicon(1, 1).taught.tolist() == [True, False]


def test_a_generation_without_any_answer(read):
    experiment = read(
        "shape,colour,W0,W1,W2\ndot,red,a,,c\ndot,blue,b,,d\n", signal="W{generation}"
    )
    assert dl.language.measure(experiment)["answered"].tolist() == [2, 0, 2]


def test_a_skipped_generation_leaves_no_parent(read):
    rows = "".join(f"{n},dot,red,ka\n" for n in (0, 1, 3))
    experiment = read("g,shape,colour,word\n" + rows, generation="g")
    assert [parent is not None for *_, parent in experiment] == [False, True, False]


def test_named_generations_are_in_natural_order(read):
    rows = "".join(f"{name},dot,red,ka\n" for name in ("g10", "g2", "initial"))
    experiment = read("g,shape,colour,word\n" + rows, generation="g")
    assert experiment.generations == ["initial", "g2", "g10"]


def test_a_table_of_nothing_but_text(read):
    lexicon = read("shape,colour,word\ndot,red,ka\nbox,blue,lu\n", dl.read_lexicon)
    assert lexicon.words == ("ka", "lu") and lexicon.meanings.names == ("dot red", "box blue")


def test_picking_one_lexicon(read):
    first = read(LONG, dl.read_lexicon, chain="chain", generation="gen")
    assert first.words == ("007", "null") and "`where='chain=A,gen=9'`" in first.notes[-1]
    assert read(LONG, dl.read_lexicon, where={"chain": "B"}).words == ("貓", None)
    picked = read(WIDE, dl.read_lexicon, signal="W{generation}", where={"generation": 1})
    assert picked.words == ("ka", "ko")


def test_weights_and_decimal_commas(read):
    text = "shape;colour;word;count\n0,5;red;ka;3\n1,5;red;lu;1\n2,5;red;mi;4\n"
    lexicon = read(text, dl.read_lexicon, numeric="shape", weight="count")
    assert lexicon.meanings.distances[0].tolist() == [0, 0.25, 0.5]
    assert lexicon.dataset().weights.tolist() == [3 / 8, 1 / 8, 4 / 8]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (LONG, {}, r"line 4, answers the meaning 'dot red' a second time.*`by="),
        (LONG, {"generation": "gen"}, "column 'chain' tells such rows apart.*`chain='chain'`"),
        (LONG, {"signal": "wrd"}, "Nearest: 'word'"),
        (LONG, {"meaning": "shape,word"}, "two parts"),
        (LONG, {"meaning": []}, "`meaning="),
        (LONG, {"where": {"chain": "C"}}, "no row with chain = 'C'"),
        (LONG, {"by": "chain,gen", "numeric": "shape"}, "line 2.*a number is needed"),
        (LONG, {"circular": {"gen": 360}}, "add it to `meaning`"),
        (LONG.replace("B,9,dot,red", "B,9,,red"), {"by": "chain,gen"}, "line 6.*blank"),
        (WIDE, {"signal": "Form.{generation}"}, "No column fits"),
        (WIDE, {"signal": "W{generation}", "seen": "S1"}, "both `signal` and `seen`"),
        (WIDE, {"signal": "W{generation}", "generation": "line"}, "leave out `generation`"),
        (WIDE, {"signal": "W0", "seen": "W1"}, "1 or 0"),
        ("shape,colour,word\ndot,red,NA\n", {}, "no words"),
    ],
)
def test_bad_files(read, text, options, message):
    with pytest.raises(dl.InputError, match=message):
        read(text, **options)


def test_the_workbook_equals_the_text_file(beckner, beckner_file):
    workbook = dl.read_experiment(
        beckner_file.with_suffix(".xlsx"),
        meaning="Shape,Number,Color",
        signal="Form.{generation}",
        seen="Seen.{generation}",
        chain="DiffusionChain",
    )
    assert workbook.table().equals(beckner.table())
    assert {one.taught.sum() for _, one, parent in beckner if parent} == {12}


def test_the_example_comes_from_its_script(simulated_file):
    header, *rows = runpy.run_path(simulated_file.with_suffix(".py"))["rows"]()
    saved = pd.read_csv(simulated_file, keep_default_na=False)
    assert (header, rows) == (list(saved.columns), saved.to_numpy().tolist())


def generations(*names):
    return "g,shape,colour,word\n" + "".join(f"{name},dot,red,w{name}\n" for name in names)


@pytest.mark.parametrize(
    ("names", "parents"),
    [
        (["2nd", "Initial", "1st"], [None, "wInitial", "w1st"]),
        (["g0", "g1", "g3"], [None, "wg0", None]),
        (["seed", "2", "3"], [None, None, "w2"]),
    ],
)
def test_a_named_generations_parent_has_the_number_before(read, names, parents):
    experiment = read(generations(*names), generation="g")
    assert [parent and parent.words[0] for *_, parent in experiment] == parents


@pytest.mark.parametrize(
    "names", [("first", "second"), ("initial", "1", "final"), ("1a", "1b"), ("0.5", "1.7")]
)
def test_generations_whose_order_is_unknown_are_refused(read, names):
    with pytest.raises(dl.InputError, match="its own number"):
        read(generations(*names), generation="g")


def test_a_wide_file_whose_start_has_a_name(read):
    text = WIDE.replace("W0", "Winitial")
    _, (labels, person, parent) = read(text, signal="W{generation}", seen="S{generation}")
    assert labels == {"generation": 1} and parent.words == ("ka", "lu")
    assert person.taught.tolist() == [True, False]
    with pytest.raises(dl.InputError, match="Rename it"):
        read(WIDE.replace("line", "generation"), signal="W{generation}", chain="generation")


def test_rows_that_where_leaves_out_may_hold_anything(read):
    text = "phase,shape,colour,word,seen\nintro,,,,\ntést,1,red,ka,1\nsurvey,big,,ok,maybe\n"
    options = {"where": {"phase": "te\u0301st"}, "seen": "seen", "numeric": "shape"}
    assert read(text, dl.read_lexicon, **options).words == ("ka",)
    with pytest.raises(dl.InputError, match="line 5"):
        read(text + "tést,2,,lu,0\n", **options)


def test_both_unicode_forms_of_a_value_are_one_meaning(read):
    experiment = read("g,shape,colour,word\n0,é,red,ka\n1,e\u0301,red,ki\n", generation="g")
    assert dl.language.measure(experiment)["transmission_error"][1] == 0.5


@pytest.mark.parametrize(
    ("row", "options", "words"),
    [
        ("1,box,Red,lu", {}, ("ka", "lu")),
        ("1.0,box,red,lu", {}, ("ka", "lu")),
        ("1,box,red,N/A", {}, ("ka", None)),
        ("1,box,red,?", {}, ("ka", None)),
        ("1,box,red,nan", {}, ("ka", "nan")),
        ("1,box,red,?", {"na": "NA"}, ("ka", "?")),
    ],
)
def test_likely_slips_are_read_as_they_were_meant(read, row, options, words):
    found = read(f"line,shape,colour,word\n1,dot,red,ka\n{row}\n", chain="line", **options)
    assert (len(found), tuple(found.lexicon().words)) == (1, words)
    assert set(found.lexicon().meanings.attributes["colour"]) == {"red"}


def test_two_spellings_of_one_meaning_are_refused(read):
    with pytest.raises(dl.InputError, match="has 'Red', and other rows have 'red'"):
        read("shape,colour,word\ndot,red,ka\ndot,Red,lu\n")


def test_an_empty_word_is_not_read_back_as_a_missing_answer(read):
    lexicon = dl.lexicon.Lexicon({"shape": "abc", "colour": "xyz"}, ["ka", "", None])
    assert read(lexicon.table().to_csv(index=False), dl.read_lexicon).words == ("ka", "", None)


def test_a_failed_formula_is_no_chain_or_condition():
    table = pd.DataFrame({"m": list("abab"), "word": list("wxyz"), "c": ["1", "1", "#N/A", "#N/A"]})
    with pytest.raises(dl.InputError, match="'#N/A', which marks a missing value"):
        dl.read_experiment(table, meaning="m", signal="word", chain="c")


def test_a_forgotten_column_is_named_with_the_parts_it_may_play(read):
    rows = [
        f"{gen},{half},{who},{shape},red,ka"
        for gen in (0, 1)
        for shape in ("dot", "box", "bar")
        for half, who in ("xA", "xB", "yC")
    ]
    with pytest.raises(dl.InputError) as caught:
        read("\n".join(["gen,half,who,shape,colour,word", *rows]), generation="gen")
    said = str(caught.value)
    assert "'who' tells such rows apart" in said and "`teacher='who=A'`" in said
    assert "half" not in said and "`generation=" not in said


def test_chains_that_are_given_as_conditions(read):
    text = LONG.replace("chain", "line")
    assert "`chain='line'`" in " ".join(read(text, by="line", generation="gen").notes)


@pytest.mark.parametrize(
    ("words", "doubted"), [("0 1", True), ("Yes no", True), ("no ka", False), ("ka ka", False)]
)
def test_a_column_of_marks_is_doubted_as_words(read, words, doubted):
    text = "shape,colour,word\ndot,red,{}\ndot,blue,{}\n".format(*words.split())
    assert any("`signal`" in note for note in read(text).notes) == doubted


@pytest.mark.parametrize(
    ("angle", "period", "doubted"),
    [(270, 360, False), (4.71, 6.28, False), (270, 6.28, True), (4.71, 360, True)],
)
def test_a_period_in_other_units_is_refused(read, angle, period, doubted):
    text = f"shape,colour,word\n0,red,ka\n{angle},red,lu\n"
    with pytest.raises(dl.InputError, match="`circular`") if doubted else nullcontext():
        assert len(read(text, circular={"shape": period})) == 1


def numbered(heading, values):
    return pd.DataFrame({heading: values, "word": [f"ka{'lu' * n}" for n in range(len(values))]})


@pytest.mark.parametrize(
    ("heading", "values"),
    [("x", range(0, 360, 30)), ("x", [n / 2 for n in range(8)]), ("angle", range(360))],
)
def test_an_attribute_of_many_numbers_must_be_declared(heading, values):
    table, options = numbered(heading, values), {"meaning": heading, "signal": "word"}
    with pytest.raises(dl.InputError, match=r"`numeric=.*`circular=.*`numeric='none'`"):
        dl.read_lexicon(table, **options)
    assert not dl.read_lexicon(table, **options, numeric=heading).meanings.categorical
    assert dl.read_lexicon(table, **options, numeric=["none"]).meanings.categorical
    assert dl.read_lexicon(table.astype({heading: "category"}), **options).meanings.categorical


@pytest.mark.parametrize("values", [[1, 2, 3], [10, 20, 40], range(100), range(1, 13)])
def test_few_numbers_and_numbered_categories_need_no_flag(values):
    lexicon = dl.read_lexicon(numbered("x", values), meaning="x", signal="word")
    assert lexicon.meanings.categorical
