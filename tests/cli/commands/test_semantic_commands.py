"""`learn`, `typicality`, `induce` and `develop`, and the illusions of `iterate`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import deeplinear as dl


@pytest.fixture
def labelled(examples):
    return examples / "living_things_labelled.csv", "--categories", "kingdom,kind"


def test_learn_reports_and_exports(cli, labelled, living):
    result = cli("learn", *labelled, "--out", "run", "--details")
    for title in ("When each dimension", "most typical items", "Illusions", "Categories", "Levels"):
        assert title in result.out
    wanted = dl.semantics.acquisition(dl.learn(living))
    pd.testing.assert_frame_equal(pd.read_csv("run/acquisition.csv"), wanted)
    keys = cli("learn", *labelled, "--json").json()
    assert (keys["illusions"][0]["item"], keys["illusions"][0]["feature"]) == ("pine", "has leaves")
    assert [row["level"] for row in keys["levels"] if row["basic"]] == ["kingdom"]


@pytest.mark.parametrize(
    ("arguments", "illusions"),
    [
        (["compositional:nx=50"], False),
        (["compositional"], True),
        (["toy", "--depth", "1"], True),
        (["toy", "--center"], True),
        (["toy", "--hold-out", "oak"], True),
        (["toy", "--bands", "3"], True),
        (["toy", "--hidden", "1"], True),
        (["toy", "--epochs", "1"], True),
        (["toy", "--batch-size", "1", "--records", "1"], True),
        (["spectrum:singular_values=2"], True),
    ],
)
def test_learn_on_any_run(cli, arguments, illusions):
    assert cli("learn", *arguments, "--out", "outputs.nc").code == 0
    assert ("illusions" in cli("learn", *arguments, "--json").json()) == illusions


def test_typicality(cli, labelled):
    keys = cli("typicality", *labelled, "bird", "--json").json()
    assert [row["item"] for row in keys["items"] if row["member"]][-1] == "penguin"
    listed = cli("typicality", *labelled, "robin,canary,eagle,penguin", "--json").json()
    assert listed["items"] == keys["items"]
    young = cli("typicality", *labelled, "bird", "--age", "100", "--json").json()
    assert young["strength"] < keys["strength"] / 2
    assert "These modes are tied" in cli("typicality", "toy", "--mode", "3").out


def test_induce(cli):
    keys = cli(
        "induce", "toy", "canary", "--pi0", "1e-4", "--rate", "0.01", "--ages", "800,1400", "--json"
    ).json()
    np.testing.assert_allclose(
        np.array(keys["projection"])[:, 1:3], [[0.987, 0.88], [0.911, 0.24]], atol=6e-4
    )
    result = cli("induce", "toy", "--new-item", "fly,swim=0", "--out", "new")
    assert "A new item with fly, swim = 0" in result.out
    assert sorted(path.name for path in Path("new").glob("[!.]*")) == [
        "by_age.csv",
        "induction.csv",
        "induction.png",
        "induction_long.csv",
        "report.html",
    ]


def test_develop_from_a_saved_run(cli):
    cli("learn", "toy", "--out", "run.nc")
    keys = cli("develop", "run.nc", "--about", "salmon", "--seeds", "2", "--json").json()
    assert keys["splits"][0]["groups"] == [["canary", "salmon"], ["oak", "rose"]]
    assert {row["item"] for row in keys["illusions"]} == {"salmon"}
    assert len(keys["seeds"]) == 1
    assert "Order of splits" in cli("develop", "run.nc", "--out", "all").out
    assert {"trajectories.png", "dissimilarities.h5", "splits.csv"} < {
        p.name for p in Path("all").iterdir()
    }
    assert "Leave out --epochs" in cli("develop", "run.nc", "--epochs", "5").err
    assert "left out" in cli("develop", "toy", "--depth", "1").err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["induce", "toy", "canery"], "Nearest: 'canary'"),
        (["induce", "toy", "--new-item", "flies"], "Nearest: 'fly'"),
        (["induce", "toy", "canary=much"], "a number"),
        (["induce", "toy", "canary=nan"], "finite"),
        (["induce", "toy", "canary,canary=0"], "stated twice"),
        (["induce", "toy"], "Name the item"),
        (["induce", "toy", "oak", "--ages", "99999"], "from 0 to"),
        (["typicality", "toy", "animals"], "Nearest: 'animal'"),
        (["typicality", "toy"], "Name a category"),
        (["typicality", "toy", "--mode", "9"], "from 1 to 4"),
        (["develop", "toy", "--about", "oka"], "Nearest: 'oak'"),
        (["develop", "compositional:nx=50"], "rows"),
    ],
)
def test_bad_input(cli, arguments, message):
    result = cli(*arguments)
    assert result.code == 2
    assert message in result.err


def test_the_illusions_of_a_chain(living):
    chain = dl.iterate(living)
    found = dl.summarise(chain)
    assert found.values["illusion_count"] == len(dl.semantics.inherited_illusions(chain))
    assert "is large" in str(found)
    assert "illusions" not in dl.summarise(dl.iterate(dl.datasets.compositional(50))).tables


@pytest.mark.parametrize("order", [[0, 1, 2, 3], [3, 2, 1, 0]])
def test_develop_draws_the_illusion_of_the_right_namesake(cli, monkeypatch, order):
    rows = np.array(["frog,1,1,1", "newt,1,1,1", "toad,1,1,1", "frog,1,1,0"])[order]
    Path("pond.csv").write_text("\n".join(["name,swims,jumps,croaks", *rows]))
    drawn, draw = [], dl.plot.belief
    monkeypatch.setattr(dl.plot, "belief", lambda table: drawn.append(table) or draw(table))
    strongest = cli("develop", "pond.csv", "--json", "--out", "pond").json()["illusions"][0]
    assert (strongest["item"], drawn[0].attrs["target"]) == ("frog", 0)
    assert drawn[0]["output"].max() == pytest.approx(strongest["peak"], abs=0.01)


def test_labels_that_make_no_category_get_a_note(cli):
    Path("pets.csv").write_text("name,kind,barks,purrs\ndog,pet,1,0\ncat,pet,0,1\n")
    assert "No label sets" in cli("learn", "pets.csv", "--categories", "kind", "--json").err
    assert "left out" not in cli("learn", "pets.csv", "--drop", "kind", "--json").err


def test_a_folder_of_results_stands_for_its_run(cli, labelled):
    cli("learn", *labelled, "--out", "run", "--details")
    for command, name in (("typicality", "bird"), ("induce", "canary")):
        assert cli(command, "run", name).out == cli(command, "run/run.nc", name).out != ""
    assert cli("induce", "run", "canary", "--out", "run").code == 0
    assert Path("run/run.nc").exists()
    assert "named as a saved run" in cli("modes", "run/run.nc").err
    wrong = cli("report", "run/outputs.csv").err
    assert "Give the run.nc" in wrong and "damaged" not in wrong


def test_premises_may_stand_between_semicolons_as_in_a_file_of_arguments(cli):
    assert cli("induce", "toy", "oak;rose=0", "--json").json()["stated"] == {"oak": 1, "rose": 0}


def test_typicality_draws_its_figure(cli, labelled):
    assert cli("typicality", *labelled, "bird", "--bootstrap", 20, "--out", "bird.svg").code == 0
    drawn = Path("bird.svg").read_text("utf-8")
    assert drawn.index(">robin<") < drawn.index(">penguin<") and "95% interval" in drawn


@pytest.mark.parametrize("depth", [2, 3])
def test_a_depth_that_gives_way_to_the_earlier_runs_gets_a_note(cli, depth):
    dl.learn(dl.datasets.toy(), dl.Network(depth=3)).save("deep.nc")
    shown = cli(
        "learn", "toy", "--start-from", "deep.nc", "--depth", depth, "--epochs", 5, "--json"
    )
    assert shown.json()["settings"]["depth"] == 3
    assert ("depth of 3, whatever --depth says" in shown.err) == (depth == 2)
