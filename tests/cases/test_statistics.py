"""Experiments on which a careless test gives the wrong answer."""

import pytest

FOLDER = "statistics"
COLUMNS = "--signal word --chain chain --generation generation --meaning shape,colour"
ONE, TWO = f"{COLUMNS},motion", f"{COLUMNS} --condition condition"


def of(rows, measure="structure"):
    return [row for row in rows if row["measure"] == measure]


def test_a_first_step_is_no_slope(answer):
    for row in of(answer(f"compare step.csv {TWO}")["trends"]):
        assert row["slope_low"] < 0 < row["slope_high"]
        assert row["first_step_low"] > 0


@pytest.mark.parametrize("start", [0, 1])
def test_the_mean_leaves_out_the_starting_lexicon(answer, start):
    keys = answer(f"compare generations_from_{start}.csv {ONE} --condition cond --at mean")
    assert abs(of(keys["contrasts"])[0]["difference"]) == pytest.approx(0.073, abs=6e-4)


def test_the_contrast_is_at_the_last_generation_that_chains_share(answer):
    (row,) = of(answer(f"compare extra_generation.csv {TWO}")["contrasts"])
    assert row["p"] == pytest.approx(0.001, abs=6e-4)


def test_each_mean_has_its_own_n(answer):
    keys = answer(f"compare collapsed.csv {TWO}")
    assert 3 in [row["n"] for row in of(keys["summaries"])]
    assert "one word" in keys["summary"]


def test_gaps_between_generations_give_the_change(answer):
    assert of(answer(f"compare generations_0_2_5.csv {ONE}")["summaries"], "change")[0]["mean"] > 0


def test_na_is_no_chain(run):
    result = run(f"compare chain_NA.csv {ONE}")
    assert (result.code, "line 163" in result.err) == (2, True)


def test_a_file_for_each_rater_is_the_long_table(answer):
    files, long = (
        answer(f"score norms30.csv --kind typicality --against {name}")
        for name in ("raters", "raters_long.csv")
    )
    assert files["summary"] == long["summary"]
    assert "no clear lead" in long["summary"]
    assert 0 < long["noise_ceiling"] <= 1
