"""Commands neither destroy the user's files nor mix their results."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

from deeplinear.chains import generations
from deeplinear.sweeps import engines

TABLE = "item,a,b,c\nx,1,0,1\ny,1,1,0\nz,0,1,1\n"
QUICK = ["--generations", 2, "--records", 3]


@pytest.fixture
def mine(cli):
    Path("mine.csv").write_text(TABLE)
    return Path("mine.csv")


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("out", ["mine.csv", "new/../mine.csv", "soft.csv", "hard.csv", "here"])
def test_data_is_not_replaced_under_any_name_even_by_force(cli, mine, out):
    Path("here").mkdir()
    Path("here/modes.csv").symlink_to(mine.absolute())
    Path("soft.csv").symlink_to(mine)
    Path("hard.csv").hardlink_to(mine)
    before = contents()
    result = cli("modes", mine, "--out", out, "--force")
    assert (result.code, "was read" in result.err) == (2, True)
    assert contents() == before


def test_an_experiment_and_a_list_of_names_are_not_replaced(cli, mine):
    Path("words.csv").write_text("shape,word\nring,wug\nbox,dax\nstar,fep\n")
    Path("names.csv").write_text("p\nq\nr\n")
    before = contents()
    words = ["words.csv", "--meaning", "shape", "--signal", "word"]
    assert "was read" in cli("language", *words, "--out", "words.csv").err
    assert (
        "was read" in cli("modes", mine, "--feature-names", "names.csv", "--out", "names.csv").err
    )
    assert contents() == before


def test_a_chain_from_its_own_language_is_refused_before_it_runs(cli, mine, monkeypatch):
    cli("iterate", mine, *QUICK, "--out", "chain")
    before = contents()
    with monkeypatch.context() as patch:
        patch.setattr(generations, "iterate", lambda *_, **__: pytest.fail("The chain ran."))
        assert "was read" in cli("iterate", "chain/language.csv", "--out", "chain", "--force").err
    assert contents() == before
    # Without the record, the clash is found when the files are named.
    Path("chain/.deeplinear.json").unlink()
    before = contents()
    assert "was read" in cli("iterate", "chain/language.csv", *QUICK, "--out", "chain").err
    assert contents() == before


def test_the_same_analysis_may_be_repeated_but_other_data_move_it_aside(cli, mine):
    cli("modes", mine, "--out", "here")
    first = Path("here/modes.csv").read_bytes()
    again = cli("modes", mine.absolute(), "--out", "here", "--json")
    assert again.json()["files"] == [
        f"here/{name}" for name in ("modes.csv", "dimensions.csv", "modes.png", "report.html")
    ]
    assert not Path("here/earlier-1").exists()
    mine.write_text(TABLE + "w,1,1,1\n")
    changed = cli("modes", mine, "--out", "here")
    assert "to here/earlier-1. Use --force" in changed.err
    assert Path("here/earlier-1/modes.csv").read_bytes() == first
    assert Path("here/modes.csv").read_bytes() != first


@pytest.mark.parametrize("force", [False, True])
def test_another_commands_results_are_not_mixed_in(cli, mine, force):
    cli("modes", mine, "--out", "here")
    cli("typicality", mine, "x,y", "--out", "here", *["--force"] * force)
    aside = set() if force else {"earlier-1"}
    assert {p.name for p in Path("here").glob("[!.]*")} == {
        "typicality.csv",
        "typicality.png",
        "prototype.csv",
        "report.html",
        *aside,
    }
    assert Path("here/earlier-1/modes.png").exists() != force


def test_a_saved_run_stays_where_it_is_analysed(cli, mine):
    cli("learn", mine, "--records", 3, "--out", "here")
    before = contents("here")
    assert cli("typicality", "here/run.nc", "x,y", "--out", "here", "--force").code == 0
    assert before[Path("here/run.nc")] == Path("here/run.nc").read_bytes()
    assert Path("here/strengths.png").exists()
    Path("here/page.html").symlink_to("run.nc")
    assert "was read" in cli("report", "here", "--out", "here/page.html", "--force").err


@pytest.mark.parametrize("name", ["one.csv", "one.pdf", "one.svg"])
def test_one_file_moves_aside_only_a_different_file_of_its_name(cli, mine, name):
    Path(name).write_text("my own")
    for _ in range(2):
        assert cli("modes", mine, "--out", name).code == 0
    assert set(contents()) == {mine, Path(name), Path("earlier-1", name)}
    assert Path("earlier-1", name).read_text() == "my own"


def test_force_alone_says_that_it_does_nothing(cli):
    assert "--force has no effect" in cli("modes", "toy", "--force").err


@pytest.mark.parametrize(("out", "table"), [("here", "sweep.csv"), ("here/t.csv", "t.csv")])
def test_a_second_sweep_keeps_the_table_that_it_does_not_extend(cli, monkeypatch, out, table):
    monkeypatch.setattr(engines, "LocalWorkers", ThreadPoolExecutor)

    def sweep(mixes, *flags):
        Path("grid.toml").write_text(f'dataset = "toy"\nchannel.mix = {mixes}')
        return cli("sweep", "grid.toml", "--out", out, *flags)

    sweep([0, 0.1])
    assert "Moved" not in sweep([0, 0.1, 0.2]).err
    assert "here/earlier-1" in sweep([0.3, 0.4]).err
    assert pd.read_csv(f"here/earlier-1/{table}")["mix"].tolist() == [0, 0.1, 0.2]
    assert "Moved" not in sweep([0, 0.1], "--force").err
    assert pd.read_csv(f"here/{table}")["mix"].tolist() == [0, 0.1]


@pytest.mark.parametrize(
    ("out", "idle"), [([], True), (["--out", "a.csv"], True), (["--out", "a"], False)]
)
def test_a_format_that_no_figure_takes_says_so(cli, out, idle):
    assert ("--format has no effect" in cli("modes", "toy", "--format", "svg", *out).err) == idle
