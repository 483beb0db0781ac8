from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import deeplinear as dl
from deeplinear.results.wording import to_plain

CASES = Path(__file__).parents[2] / "cases"
WORDS = ["--signal", "word", "--chain", "chain", "--generation", "generation"]
ALL = ["groups.csv", "--meaning", "shape,colour,motion", *WORDS]


@pytest.fixture
def groups(cli, simulated):
    table = simulated.table()
    table.assign(group=np.where(table["chain"] < 3, "=a", "[b]")).to_csv("groups.csv", index=False)


def test_json_is_the_librarys(cli, groups):
    flags = ["--condition", "group", "--measures", "structure", "--at", "mean", "--power", 0.1]
    found = cli("compare", *ALL, *flags, "--json").json()
    experiment = dl.read_experiment(
        "groups.csv", meaning="shape,colour,motion", signal="word", by="group,chain,generation"
    )
    result = dl.language.compare(experiment, measures="structure", at="mean")
    for name in ("means", "trends", "contrasts"):
        assert found[name] == to_plain(getattr(result, name))
    assert found["power"] == result.power(0.1).to_dict("records")
    assert not any("teacher" in note for note in found["notes"]) and not Path("out").exists()


def test_tables_and_files(cli, groups):
    shown = cli("compare", *ALL, "--condition", "group", "--power", "distinct=3", "--out", "here")
    assert all(text in shown.out for text in ("=a less [b]", "chains a condition"))
    names = {"means", "trends", "contrasts", "power", "measures", "conditions", "tidy", "report"}
    assert {path.stem for path in Path("here").glob("[!.]*")} >= names
    assert pd.read_csv("here/trends.csv")["condition"][0] == "'=a"


def test_language_keeps_conditions_apart(cli, groups):
    shown = cli("language", *ALL, "--by", "group", "--measures", "distinct", "--out", "m.csv")
    means = shown.out.partition("\nMeans")[2]
    assert means.count("=a") == means.count("[b]") == 6 and "Structure" not in shown.out


def test_pairs(cli):
    command = ["language", CASES / "pairs.csv", "--meaning", "shape,colour", *WORDS, "--by", "who"]
    assert "--teacher 'who=A'" in cli(*command, "--json").err
    rows = cli(*command, "--teacher", "who=A", "--json").json()
    assert [row["transmission_error"] for row in rows if row["who"] == "B"] == [None, 0]


@pytest.mark.parametrize(
    ("command", "flags", "message"),
    [
        ("compare", ["--condition", "grup"], "Nearest: 'group'"),
        ("compare", ["--power", "much"], "--power must be"),
        ("compare", ["--power", "-1"], "--power must be"),
        ("compare", ["--power", "strcture=1"], "Nearest: 'structure'"),
        ("compare", ["--at", "end"], "--at must be"),
        ("language", ["--measures", "topsym"], "Nearest: 'topsim'"),
        ("language", ["--permutations", 100_000_000_000], "Lower --permutations"),
    ],
)
def test_bad_input_exits_2(cli, groups, command, flags, message):
    result = cli(command, *ALL, *flags)
    assert result.code == 2 and message in result.err and not Path("out").exists()


@pytest.mark.parametrize(
    ("command", "flags"),
    [("language", ["--seed", 1]), ("language", ["--permutations", 9]), ("compare", ["--seed", 1])],
)
def test_idle_options_say_so(cli, groups, command, flags):
    shown = cli(command, *ALL, "--measures", "distinct", *flags, "--json")
    assert f"{flags[0]} has no effect" in shown.err
