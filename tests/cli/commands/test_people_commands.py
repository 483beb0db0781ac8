"""`score`, and damage, intervals and long tables in the other semantic commands."""

from pathlib import Path

import pandas as pd
import pytest

import deeplinear as dl

BIRDS = "word,rating\nrobin,7\ncanary,6\neagle,5\npenguin,2\npengiun,1\n"


@pytest.fixture
def scoring(cli, examples):
    Path("birds.csv").write_text(BIRDS)
    return "score", examples / "living_things.csv", "--against", "birds.csv"


def test_score(cli, scoring):
    Path("trees.csv").write_text("word,rating\noak,7\npine,6\nrose,2\ndaisy,1\n")
    keys = cli(*scoring, "--against", "trees.csv", "--kind", "typicality", "--json").json()
    model = [row for row in keys["scores"] if row["predictor"] == "model"]
    assert [(row["source"], row["n"]) for row in model] == [("birds.csv", 4), ("trees.csv", 4)]
    assert model[0]["low"] is None and "too few for an interval" in " ".join(keys["notes"])
    assert (keys["unmatched"], len(keys["overall"])) == (["pengiun"], 5)
    result = cli(*scoring, "--kind", "acquisition", "--out", "all")
    assert "'pengiun'" in result.err
    assert "feature count" in result.out
    assert pd.read_csv("all/predictions.csv")["people"].tolist() == [6, 5, 2, 7]
    assert Path("all/scores.png").stat().st_size


def test_score_a_saved_run(cli, scoring):
    cli("learn", scoring[1], "--out", "run.nc")
    fresh, saved = (
        cli("score", data, *scoring[2:], "--kind", "typicality", "--seed", "3", "--json").json()
        for data in (scoring[1], "run.nc")
    )
    assert saved["scores"] == fresh["scores"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--kind", "beauty"], "one of similarity"),
        (["--kind", "typicality", "--rating", "ratin"], "Nearest: 'rating'"),
        (["--kind", "typicality", "--measure", "magic"], "one of resemblance"),
        (["--kind", "typicality", "--samples", "100000000000"], "--samples must be at most"),
        (["--kind", "acquisition", "--age", "5"], "Leave out --measure and --age"),
        (["--kind", "typicality", "--against", "absent.csv"], "absent.csv"),
    ],
)
def test_bad_scoring(cli, scoring, flags, message):
    result = cli(*scoring, *flags)
    assert result.code == 2
    assert message in result.err


def test_develop_damages_and_writes_long_tables(cli, toy):
    result = cli(
        "develop", "toy", "--damage", "units", "--amounts", "0.5", "--out", "all", "--details"
    )
    assert "rotated at random" in result.out
    assert set(pd.read_csv("all/damage.csv")["amount"]) == {0.5}
    run = dl.learn(toy)
    strengths = pd.read_csv("all/strengths_long.csv").pivot(index="epoch", columns="mode")
    assert strengths["strength"].to_numpy() == pytest.approx(run.strengths.values)
    splits = pd.read_csv("all/splits_long.csv").query("split == 1")
    assert splits.groupby("branch")["item"].agg(list).tolist() == [
        ["canary", "salmon"],
        ["oak", "rose"],
    ]
    pairs = pd.read_csv("all/dissimilarities_long.csv").set_index(["epoch", "item", "other"])
    wanted = dl.semantics.dissimilarities(run).sel(item="salmon", other="rose").item()
    assert pairs["dissimilarity"][run.schedule.epochs, "salmon", "rose"] == pytest.approx(wanted)
    assert len(pairs) == 6 * 10
    assert "--damage must be one of" in cli("develop", "toy", "--damage", "hammer").err
    assert "Also give --damage" in cli("develop", "toy", "--amounts", "0.5").err


def test_induce_writes_a_long_table(cli):
    cli("induce", "toy", "canary", "--out", "new")
    long, wide = (
        pd.read_csv("new/induction_long.csv"),
        pd.read_csv("new/induction.csv", index_col=0),
    )
    turned = long.pivot(index="epoch", columns="item", values="projection")[wide.columns]
    assert turned.to_numpy() == pytest.approx(wide.to_numpy())
    assert set(long["item"][long["stated"]]) == {"canary"}


def test_intervals(cli, examples):
    table = examples / "living_things_labelled.csv", "--categories", "kingdom,kind"
    assert "Stability" in cli("modes", *table, "--bootstrap", "20", "--show", "3").out
    for asked in (["bird"], ["--mode", "1"]):
        plain = cli("typicality", *table, *asked, "--json").json()["items"]
        first = cli("typicality", *table, *asked, "--bootstrap", "50", "--json").json()["items"][0]
        assert first["typicality"] == pytest.approx(plain[0]["typicality"])
        assert first["low"] < first["typicality"] < first["high"]
    assert "--bootstrap must be" in cli("modes", "toy", "--bootstrap", "3").err
    assert (
        "resamples a table"
        in cli("typicality", "toy", "oak", "--age", "9", "--bootstrap", "20").err
    )


def test_intervals_over_raters(cli):
    rows = [
        f"{who},{item},{f},{who + len(item + f)}"
        for who in range(1, 10)
        for item in ("ox", "cat")
        for f in ("big", "furry")
    ]
    Path("long.csv").write_text("\n".join(["who,concept,feature,score", *rows]))
    flags = "--feature", "feature", "--value", "score", "--rater", "who"
    first = cli("modes", "long.csv", *flags, "--bootstrap", "50", "--json").json()[
        "mode_intervals"
    ][0]
    assert first["lambda_low"] < first["lambda"] < first["lambda_high"]
    assert "Also give --bootstrap" in cli("modes", "long.csv", *flags).err


def test_similarities_alone_answer_for_items_and_not_for_features(cli, toy):
    dl.semantics.similarity(dl.learn(toy), "output").to_csv("alike.csv")
    table = "alike.csv", "--matrix", "similarity"
    keys = cli("develop", *table, "--json").json()
    assert keys["splits"][0]["groups"] == [["canary", "salmon"], ["oak", "rose"]]
    assert {row["kind"] for row in keys["acquisition"]} == {"item"}
    assert "illusions" not in keys
    keys = cli("typicality", *table, "oak,rose", "--json").json()
    assert (len(keys["items"]), keys["prototype"]) == (4, [])
    for asked in (
        ["develop", "--damage", "units"],
        ["modes", "--bootstrap", "20"],
        ["induce", "--new-item", "x"],
    ):
        assert "needs the items' features" in cli(asked[0], *table, *asked[1:]).err


def test_a_continued_run_answers_for_the_earlier_items_too(cli, examples):
    cli("learn", examples / "living_things.csv", "--out", "run.nc")
    taught = cli("learn", examples / "ostrich.csv", "--start-from", "run.nc", "--out", "later.nc")
    assert "ostrich (17 items" in taught.out
