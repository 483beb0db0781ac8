"""Designs with a slip or a gap, and crossed conditions."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

import deeplinear as dl

READING = {"meaning": "shape,colour", "signal": "word", "chain": "chain", "generation": "gen"}


@pytest.fixture(scope="module")
def rows():
    """Six starting languages, each given to 2 × 2 conditions."""
    rng, found = np.random.default_rng(0), []
    starts = rng.choice(list("abcdefg"), (6, 9, 4))
    for age, task, chain, gen in np.ndindex(2, 2, 6, 3):
        for place, signs in enumerate(rng.choice(list("ab"), (9, 3)) if gen else starts[chain]):
            labels = ["child", "adult"][age], ["learn", "talk"][task], chain, gen
            found.append((*labels, "xyz"[place // 3], "rgb"[place % 3], "".join(signs)))
    return pd.DataFrame(found, columns=["age", "task", "chain", "gen", "shape", "colour", "word"])


@pytest.mark.parametrize(("flaw", "pairs"), [("typo", 6), ("lost chain", 5)])
def test_one_flaw_does_not_end_the_pairing(rows, flaw, pairs):
    own = rows[rows["task"] == "learn"].drop(columns="task")
    if flaw == "typo":
        own.loc[0, "word"] = "oops"
    else:
        own = own[(own["age"] != "adult") | (own["chain"] != 2)]
    found = dl.language.compare(dl.read_experiment(own, by="age", **READING), measures="structure")
    last = found.chains.query("gen == 2").pivot(index="chain", columns="age", values="structure")
    row = found.contrasts.iloc[0]
    assert row["paired"] and row["n"] == pairs
    assert row["p"] == pytest.approx(ttest_rel(*last.dropna().to_numpy().T).pvalue)


def test_a_mean_has_one_interval(rows):
    found = dl.language.compare(dl.read_experiment(rows, by="age,task", **READING))
    ends = [one[["low", "high"]] for one in (found.summaries, found.means.query("generation == 2"))]
    np.testing.assert_array_equal(*ends)
    assert found.means.query("measure == 'rcr'")["high"].max() <= 1


def test_crossed_conditions_are_named_with_a_slash(rows, cli, tmp_path):
    rows.to_csv("x.csv", index=False)
    flags = [f"--{name}={value}" for name, value in READING.items()] + ["--condition=age,task"]
    done = cli("compare", "x.csv", *flags, "--labels=child/learn=Kids,adult/talk", "--out=f.svg")
    assert "adult/talk" in done.out and "Kids" in (tmp_path / "f.svg").read_text()
    assert cli("compare", "x.csv", *flags, "--labels=child", "--out=none").code == 2
    assert not (tmp_path / "none").exists()
