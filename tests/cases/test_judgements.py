"""People's judgements, as labs keep them."""

import pytest

FOLDER = "judgements"
AGES = "../tables/norms.csv --kind acquisition --against"
TYPICAL = "THINGS --kind typicality --against"


def rho(keys):
    return (keys["overall"] or keys["scores"])[0]["spearman"]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (f"{AGES} ages_by_language.csv --where language=Alpha --where measure=says", -0.441),
        (f"{AGES} ages.feather --where language=Alpha,measure=says", -0.441),
        ("../tables/norms.csv --kind similarity --against arrangement.mat --reverse", 0.982),
        (f"{TYPICAL} ratings.sav", 0.88),
        (f"{TYPICAL} ratings.csv", 0.88),
    ],
)
def test_the_correlation(answer, line, expected):
    assert rho(answer(f"score {line}")) == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"{AGES} ages_by_language.csv", "'language', 'measure'"),
        (f"{TYPICAL} raters_dont_know.csv", "'dk'"),
        (f"{TYPICAL} merged_category.csv", "is blank"),
    ],
)
def test_the_refusals(run, line, cause):
    result = run(f"score {line}")
    assert (result.code, cause in result.err) == (2, True), result.err


@pytest.mark.parametrize(
    "line",
    ["THINGS --kind similarity --against distance_vector.csv", f"{TYPICAL} typicality_ranks.csv"],
)
def test_a_heading_settles_the_sign(answer, line):
    own = rho(answer(f"score {line}"))
    assert own > 0
    assert rho(answer(f"score {line} --no-reverse")) == pytest.approx(-own)
