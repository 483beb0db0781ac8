from pathlib import Path

import pandas as pd
import pytest

import deeplinear as dl

WORDS = ["--meaning", "shape,colour,motion", "--signal", "word"]
ALL = [*WORDS, "--chain", "chain", "--generation", "generation"]
QUICK = ["--generations", 2, "--records", 2]


def written(folder):
    return {path.name for path in Path(folder).glob("[!.]*")}


def test_language(cli, simulated_file, simulated):
    rows = cli("language", simulated_file, *WORDS, "--by", "chain,generation", "--json").json()
    table = dl.language.measure(simulated)
    assert [row["mantel_z"] for row in rows] == table["mantel_z"].tolist()
    assert (rows[1]["chain"], rows[1]["generation"], rows[0]["transmission_error"]) == (1, 1, None)
    assert not Path("out").exists()
    shown = cli("language", simulated_file, *ALL, "--out", "here")
    assert "means over the chains" in shown.out and "Missing answers" in shown.err
    assert written("here") == {"measures.csv", "means.csv", "measures.png", "report.html"}
    assert pd.read_csv("here/measures.csv")["topsim"].tolist() == pytest.approx(table["topsim"])


def test_language_on_a_wide_file(cli, beckner_file):
    flags = ["--meaning", "Shape,Number,Color", "--signal", "Form.{generation}"]
    rows = cli("language", beckner_file, *flags, "--chain", "DiffusionChain", "--json").json()
    assert len(rows) == 132
    assert (rows[21]["DiffusionChain"], rows[21]["generation"], rows[21]["distinct"]) == (2, 10, 22)
    forgotten = cli("language", beckner_file, *flags).err
    assert "--chain DiffusionChain" in forgotten and "--teacher" not in forgotten
    quick = ["--chain", "DiffusionChain", "--measures", "distinct", "--out", "words.csv"]
    shown = cli("language", beckner_file, *flags, *quick).out
    assert "132 lexicons" in shown and "16.9" in shown and len(shown.splitlines()) < 25


@pytest.mark.parametrize("command", ["language", "compare", "fit", "replay", "bottlenecks"])
def test_without_flags_the_columns_are_listed(cli, command):
    Path("wide.csv").write_text("shape,W0,S1,W1,S2,W2\ndot,ka,1,ka,0,ko\nbox,lu,0,lo,1,lo\n")
    said = " ".join(cli(command, "wide.csv").err.split())
    assert "wide.csv has the columns 'shape', 'W0' to 'W2', 'S1', 'S2'." in said
    assert "--meaning" in said and "--signal" in said and "'W{generation}'" in said
    assert ("--seen" in said) == (command in ("fit", "replay"))


def test_only_the_missing_columns_are_asked_for(cli):
    Path("text.csv").write_text("shape,word\ndot,ka\nbox,lu\n")
    said = cli("iterate", "text.csv", "--signal", "word").err
    assert "'shape', 'word'" in said and "--meaning" in said and "--signal" not in said
    said = cli("inflect", "text.csv").err
    assert "--stem" in said and "--form" in said


def test_an_error_without_generations_says_what_it_needs(cli):
    Path("one.csv").write_text("shape,colour,motion,word\na,b,c,na\na,d,c,nu\n")
    flags = ["--measures", "distinct,transmission_error", "--json"]
    assert "needs --generation" in cli("language", "one.csv", *WORDS, *flags).err


def test_undefined_measures_are_explained(cli):
    Path("one.csv").write_text("shape,colour,motion,word\na,b,c,na\na,d,c,na\ne,d,f,na\n")
    assert cli("language", "one.csv", *WORDS, "--json").json()[0]["structure"] is None
    assert "one word names everything" in cli("language", "one.csv", *WORDS).err


def test_iterate_prints_words_and_writes_files(cli, simulated_file, simulated):
    shown = cli(
        "iterate", simulated_file, *ALL, *QUICK, "--taught", 12, "--out", "here", "--details"
    )
    start, learned = simulated.lexicon(1, 0), dl.lexicon.decode(dl.load("here/run.nc")[0])
    assert all(word in shown.out for word in (start.words[0], learned.words[0]))
    assert {"words.csv", "measures.csv", "measures.png", "run.nc"} <= written("here")
    again = cli("language", "here/words.csv", *WORDS, "--generation", "generation", "--json")
    structures = pd.read_csv("here/measures.csv")["structure"].tolist()
    assert [row["structure"] for row in again.json()] == pytest.approx(structures)


def test_iterate_flags_reach_the_library(cli, simulated_file, simulated):
    keywords = {"noise": 0.01, "temperature": 0.05, "mutate": 0.02, "mix": 0.1, "taught": 14}
    flags = [f"--{name}={value}" for name, value in keywords.items()]
    flags += ["--filter", "--order", "sample-first", "--code", "aligned", "--holistic", 0.5]
    flags += ["--where", "chain=2,generation=1", "--population", 2, "--seed", 3]
    found = cli("iterate", simulated_file, *WORDS, *QUICK, *flags, "--json").json()
    chain = dl.language.iterate_words(
        simulated.lexicon(2, 1).dataset("aligned", 0.5), generations=2, population=2, seed=3,
        channel=dl.channels.build_channel(filter=True, order="sample-first", **keywords),
    )  # fmt: skip
    words = [row["word"] for row in found["words"] if (row["learner"], row["generation"]) == (1, 2)]
    assert tuple(words) == dl.lexicon.decode(chain.populations[1][1]).words
    assert found["measures"][-1]["agreement"] == dl.channels.population_agreement(chain)[-1]


def test_no_decode_is_the_plain_chain(cli, simulated_file, simulated):
    flags = ["--no-decode", "--epochs", 200, "--rate", 0.1, "--json"]
    found = cli("iterate", simulated_file, *ALL, *QUICK, *flags).json()
    plain = dl.iterate(simulated.lexicon().dataset(), generations=2, epochs=200, rate=0.1)
    assert found["final_strengths"] == plain.final_strengths.tolist()


def test_channel_flags_on_a_table(cli, examples):
    flags = ["--decode", "--taught", 12, "--population", 2, "--json"]
    found = cli("iterate", examples / "living_things.csv", *QUICK, *flags).json()
    assert found["settings"]["channel"] == ["Decode(temperature=0.0)", "Sample(taught=12)"]
    assert len(found["agreement"]) == 2 and max(found["agreement"]) < 1


def test_words_stay_text(cli):
    words = ["=1+1", "[bold]x", "$a$", "\x1b[2Jb"]
    rows = [f"{n // 2},{n % 2},z,{word}\n" for n, word in enumerate(words)]
    Path("odd.csv").write_text("shape,colour,motion,word\n" + "".join(rows))
    shown = cli("iterate", "odd.csv", *WORDS, *QUICK, "--out", "words.csv", "--details")
    assert "[bold]x" in shown.out and "\x1b" not in shown.out
    assert pd.read_csv("words.csv")["word"][0] == "'=1+1"


def test_replay(cli, simulated_file, simulated):
    command = ["replay", simulated_file, *ALL, "--seen", "seen", "--epochs", "100,300"]
    command += ["--code", "position"]
    expected = dl.replay(simulated, epochs=[100, 300], code="position").errors
    assert cli(*command, "--json").json()["errors"] == expected
    assert f"{expected['nearest']:.3f}" in cli(*command, "--out", "here").out
    assert {"errors.csv", "answers.csv", "chains.png", "errors.png"} <= written("here")


def test_bottlenecks(cli, simulated_file):
    grid = ["--times", "5,80", "--taught", "12,27", "--hidden", 16]
    cells = cli("bottlenecks", simulated_file, *ALL, *grid, "--chains", 2, "--json").json()
    regions = [cell["region"] for cell in cells["regions"]]
    assert regions == ["collapsed", "collapsed", "compositional", "holistic"]
    shown = cli("bottlenecks", *grid, "--chains", 1, "--filter", "--out", "map.svg", "--details")
    assert "Filter()" in shown.out and "compositional" in Path("map.svg").read_text()


@pytest.mark.parametrize(
    ("command", "flags", "message"),
    [
        ("language", WORDS, "--by"),
        ("language", ["--signal", "word"], "--meaning"),
        ("language", [*ALL, "--circular", "shape"], "COL=PERIOD"),
        ("language", [*ALL, "--circular", "shape=x"], "a number"),
        ("language", [*ALL, "--permutations", -1], "permutations"),
        ("language", [*ALL, "--separator", ""], "separator"),
        ("iterate", [*ALL, "--center"], "--center is for tables"),
        ("iterate", [*ALL, "--top", 3], "--top is for tables"),
        ("iterate", [*ALL, "--method", "theory"], "--method descent"),
        ("iterate", [*ALL, "--rate", 5], "stable rate"),
        ("iterate", [*ALL, "--taught", 5, "--sample", "frequency"], "--weight"),
        ("replay", ALL, "--seen"),
        ("replay", [*ALL, "--seen", "seen", "--code", "bag"], "no code 'bag'"),
        ("bottlenecks", [*ALL, "--times", "0"], "times"),
    ],
)
def test_bad_input_exits_2(cli, simulated_file, command, flags, message):
    result = cli(command, simulated_file, *flags)
    assert result.code == 2 and message in result.err and not Path("out").exists()


def test_bottlenecks_names_the_options_that_have_no_effect(cli, tmp_path):
    grid = ["bottlenecks", "--times", 15, "--taught", "14,27", "--chains", 1, "--generations", 2]
    idle = cli(*grid, "--order", "sample-first", "--population", 2, "--parents", 2, "--json")
    assert [note.split()[0] for note in idle.json()["notes"]] == ["--order", "--parents"]
    (tmp_path / "s.json").write_text('{"parameters": {}}')
    assert "a Speaker has none" in cli(*grid, "--speaker", "s.json").err
