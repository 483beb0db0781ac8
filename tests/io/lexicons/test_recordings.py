"""Experiments as they are recorded: pairs, trials, lists of integers and a user's distances."""

import io
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import pdist, squareform

import deeplinear as dl
from deeplinear import language

CASES = Path(__file__).parents[2] / "cases"
COLUMNS = {"meaning": "shape,colour", "signal": "word"}
PAIRS = COLUMNS | {"chain": "chain", "generation": "generation"}
TRIALS = """round,shape,colour,word,seen
1,dot,red,ka,1
1,box,red,mi,0
2,dot,red,ka,0
2,box,red,mo,0
3,dot,red,ko,0
3,box,red,,0
"""


def frame(text):
    return pd.read_csv(io.StringIO(text), keep_default_na=False)


def errors(experiment):
    table = language.measure(experiment, 0).set_index(["generation", "who"])
    return table["transmission_error"].dropna().to_dict()


@pytest.mark.parametrize("options", [{"teacher": "who=A", "by": "who"}, {"teacher": {"who": "A"}}])
def test_both_partners_learn_from_the_teacher(options):
    experiment = dl.read_experiment(CASES / "pairs.csv", **PAIRS, **options)
    assert errors(experiment) == {(2, "A"): 0, (2, "B"): 0} and not experiment.notes
    assert [one.words for _, one, _ in experiment.teachers()] == [("ka", "mo")] * 2
    assert {experiment.lineage(chain) for chain in experiment.chains} == {(1,)}


def test_without_a_teacher_a_note_says_who_the_parent_is():
    experiment = dl.read_experiment(CASES / "pairs.csv", **PAIRS, by="who")
    assert errors(experiment) == {(2, "A"): 0, (2, "B"): 1}
    assert "same 'who'" in experiment.notes[0] and "`teacher='who=A'`" in experiment.notes[0]


def test_a_lone_start_is_passed_on_but_a_lone_partner_is_not():
    rows = [(0, "seed", "ka"), (1, "A", "ko"), (1, "B", "ka"), (2, "B", "ko"), (3, "A", "ko")]
    table = pd.DataFrame(rows, columns=["generation", "who", "word"]).assign(shape="dot")
    options = {"meaning": "shape", "signal": "word", "generation": "generation"}
    experiment = dl.read_experiment(table, **options, teacher="who=A")
    assert errors(experiment) == {(1, "A"): 0.5, (1, "B"): 0, (2, "B"): 0}
    assert experiment.notes[0].endswith("who = A in the generation before: 1.")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"teacher": "who=C"}, "no row with who = 'C'"),
        ({"teacher": "A"}, "COL=VALUE"),
        ({"teacher": "who=A", "generation": None}, "with `generation`"),
        ({"teacher": "who=A", "where": "who=B"}, "leaves out the rows of the teacher"),
        ({"answers": "first"}, "last, commonest, all"),
    ],
)
def test_bad_settings(options, message):
    with pytest.raises(dl.InputError, match=message):
        dl.read_experiment(CASES / "pairs.csv", **PAIRS | options)


@pytest.mark.parametrize(
    ("rule", "words"), [("last", ("ko", "mo")), ("commonest", ("ka", "mo")), ("all", ("ka", "mo"))]
)
def test_a_meaning_answered_several_times(rule, words):
    lexicon = dl.read_lexicon(frame(TRIALS), **COLUMNS, seen="seen", answers=rule)
    assert lexicon.words == words and lexicon.taught.tolist() == [True, False]
    assert [len(one) for one in lexicon.usage] == ([2, 2] if rule == "all" else [1, 1])
    assert "up to 3 rows" in lexicon.notes[0] and "If 'round' tells" in lexicon.notes[0]


def test_a_forgotten_condition_is_named_among_repeated_trials():
    trials = frame(TRIALS).drop(columns="round")
    both = pd.concat([trials.assign(group=name) for name in "AB"], ignore_index=True)
    assert (
        "If 'group' tells" in dl.read_lexicon(both, **COLUMNS, seen="seen", answers="last").notes[0]
    )


def test_trials_need_a_rule_and_a_rule_needs_trials():
    with pytest.raises(dl.InputError, match="`answers='last'`"):
        dl.read_experiment(frame(TRIALS), **COLUMNS)
    notes = dl.read_experiment(frame(TRIALS), **COLUMNS, by="round", answers="last").notes
    assert "`answers` has no effect" in notes[0]


@pytest.mark.parametrize(
    "written",
    [
        lambda numbers: " ".join(map(str, numbers)),
        lambda numbers: "-".join(map(str, numbers)),
        lambda numbers: f"tensor({numbers})",
        lambda numbers: list(np.array(numbers)),
        lambda numbers: np.array(numbers, dtype=float),
        np.array,
        tuple,
        list,
    ],
)
def test_lists_of_integers(written):
    table = pd.read_csv(CASES / "integer_messages.csv")
    table["msg"] = [written(list(map(int, text.split()))) for text in table["msg"]]
    lexicon = dl.read_lexicon(table, meaning="a0,a1", signal="msg")
    assert language.posdis(lexicon) == pytest.approx(0.2337, abs=5e-5)
    assert "lists of integers" in " ".join(lexicon.notes)


def test_an_array_of_messages_is_a_lexicon():
    table = pd.read_csv(CASES / "integer_messages.csv")
    messages = np.array([text.split() for text in table["msg"]], dtype=int)
    lexicon = dl.lexicon.Lexicon(table[["a0", "a1"]], messages)
    assert lexicon.words == tuple(table["msg"])
    assert language.posdis(lexicon) == pytest.approx(0.2337, abs=5e-5)


def test_one_odd_message_does_not_pass_in_silence():
    table = pd.read_csv(CASES / "integer_messages.csv")
    table.loc[3, "msg"] = "timed out"
    with pytest.raises(dl.InputError, match=r"but not 'timed out'.*`separator`"):
        dl.read_lexicon(table, meaning="a0,a1", signal="msg")


def test_stray_text_among_numbers_gets_a_note():
    lexicon = dl.read_lexicon(frame("shape,colour,word\n0,a,ka\n1,a,mi\ninf,b,lu\n"), **COLUMNS)
    assert "'inf' is read as a value" in lexicon.notes[0]


def test_bare_digits_stay_letters(tmp_path):
    (path := tmp_path / "bits.csv").write_text("shape,colour,word\na,b,0110\na,c,10\n")
    assert dl.read_lexicon(path, **COLUMNS).symbols == (tuple("0110"), tuple("10"))


@pytest.mark.parametrize("mark", ["NaN", "nan", "n/a", "NA", "#DIV/0!", "#N/A", "#NAME?"])
def test_a_missing_attribute_is_no_new_value(tmp_path, mark):
    (path := tmp_path / "words.csv").write_text(f"shape,colour,word\na,b,ka\na,{mark},mi\n")
    with pytest.raises(dl.InputError, match=r"line 3, column 'colour'.*missing value"):
        dl.read_lexicon(path, **COLUMNS)


def test_values_that_only_look_missing(tmp_path):
    (path := tmp_path / "words.csv").write_text("shape,colour,word\nnone,NA,ka\n-,EU,mi\n")
    lexicon = dl.read_lexicon(path, **COLUMNS, na="?")
    assert lexicon.meanings.names == ("none NA", "- EU") and "'NA' is read" in lexicon.notes[0]


WORDS = frame("shape,colour,word\ndot,red,ka\ndot,blue,kami\nbox,red,lumi\nbox,blue,lu\n")
NAMES = ["dot_red", "Dot blue", "box-red", "box blue", "unused"]
DISTANCES = pd.DataFrame(squareform(pdist([[0], [1], [3], [7], [9]])), NAMES, NAMES)


@pytest.mark.parametrize("form", ["shuffled", "triangle", "file"])
def test_own_distances_are_matched_by_name(tmp_path, form):
    given = DISTANCES.iloc[[3, 0, 4, 2, 1], ::-1]
    if form == "triangle":
        given = DISTANCES.where(np.tri(5, k=-1, dtype=bool))
    if form != "shuffled":
        given.to_csv(tmp_path / "distances.csv")
        given = tmp_path / "distances.csv"
    lexicon = dl.read_lexicon(WORDS, **COLUMNS, distances=given)
    expected = stats.pearsonr([1, 3, 7, 2, 6, 4], [0.5, 1, 1, 0.5, 1, 0.5])[0]
    assert language.structure(lexicon) == pytest.approx(expected)


def test_encoding_and_decimal_reach_the_distances(tmp_path):
    words, apart = tmp_path / "words.csv", tmp_path / "apart.csv"
    words.write_text("форма,слово\nкруг,ка\nкуб,ми\nшар,ку\n", encoding="cp1251")
    apart.write_text("\tкруг\tкуб\tшар\nкруг\t0\t1,500\t3\nкуб\t\t0\t2\nшар\t\t\t0\n", "cp1251")
    options = {"meaning": "форма", "signal": "слово", "encoding": "cp1251", "distances": apart}
    with pytest.raises(dl.InputError, match="decimal"):
        dl.read_lexicon(words, **options)
    found = dl.read_lexicon(words, **options, decimal="comma", delimiter="comma").meanings.distances
    assert found[0, 1] / found[0, 2] == pytest.approx(0.5)


def test_own_distances_are_saved_with_a_chain(tmp_path):
    lexicon = dl.read_lexicon(WORDS, **COLUMNS, distances=DISTANCES)
    language.iterate_words(lexicon, generations=1, records=1).save(tmp_path / "run.nc")
    table = language.measure(dl.load(tmp_path / "run.nc"), 0)
    assert table["structure"][0] == pytest.approx(language.structure(lexicon))


def test_a_sweep_finds_the_distances_beside_its_file(tmp_path):
    WORDS.to_csv(tmp_path / "words.csv", index=False)
    DISTANCES.to_csv(tmp_path / "apart.csv")
    (tmp_path / "grid.toml").write_text(
        '[dataset]\nsource = "words.csv"\nmeaning = "shape,colour"\nsignal = "word"\n'
        'distances = "apart.csv"\n[bottleneck]\ngenerations = 1\nepochs = 2000\n'
    )
    with ThreadPoolExecutor(1) as executor:
        row = dl.sweep(tmp_path / "grid.toml", executor=executor).iloc[0]
    lexicon = dl.read_lexicon(WORDS, **COLUMNS, distances=DISTANCES)
    assert (row["transmission_error"], row["structure"]) == (0, language.structure(lexicon))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (DISTANCES.iloc[1:, 1:], "no distances for 'dot red'"),
        (DISTANCES.iloc[1:], "square table"),
        (9 - DISTANCES, "similarities"),
        (DISTANCES + np.tri(5, k=-1), "both directions"),
        (DISTANCES.where(DISTANCES != 3), "from 'dot red' to 'box red' is nan"),
        (DISTANCES.to_numpy(), "needs the meanings' names"),
    ],
)
def test_bad_distances(given, message):
    with pytest.raises(dl.InputError, match=message):
        dl.read_lexicon(WORDS, **COLUMNS, distances=given)
