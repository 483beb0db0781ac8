import dataclasses

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import deeplinear as dl
from deeplinear import language

COLUMNS = {"meaning": "shape,colour,motion", "signal": "word", "generation": "generation"}


@pytest.fixture(scope="module")
def rows(simulated):
    table = simulated.table()
    return table.assign(group=np.where(table["chain"] < 3, "early", "late"))


@pytest.fixture(scope="module")
def grouped(rows):
    return dl.read_experiment(rows, **COLUMNS, chain="chain", by="group")


@pytest.fixture(scope="module")
def hethom(published):
    return dl.read_experiment(
        published / "hethom" / "words.csv", meaning="shape,colour", signal="word", chain="chain",
        generation="generation", by="condition", teacher="who=A",
    )  # fmt: skip


def test_beckner(beckner):
    result = language.compare(beckner, measures="distinct,structure,transmission_error")
    trend = result.trends.set_index("measure").loc["structure"]
    assert (trend["page_l"], trend["n"]) == (5355, 12)
    assert trend["page_p"] == pytest.approx(2.8e-7, abs=5e-9)
    found = trend[["p", "slope", "slope_low", "slope_high", "first_step", "carry_over"]].tolist()
    assert found == pytest.approx([0.0144, 0.0106, -0.0011, 0.0223, 0.089, 0.625], abs=5e-4)
    whole = language.compare(beckner, measures="structure", random_start=False).trends.iloc[0]
    assert [whole.p, whole.slope, whole.slope_low] == pytest.approx(
        [0.0022, 0.015, 0.0049], abs=1e-4
    )
    last = result.means[result.means["generation"] == 10]
    for row, (mean, reach, digits) in zip(
        last.itertuples(), [(16.9, 2.3, 1), (0.19, 0.08, 2), (0.40, 0.09, 2)], strict=True
    ):
        assert (round(row.mean, digits), round(row.high - row.mean, digits)) == (mean, reach)
    assert result.power(0.1)["sd"][0] == pytest.approx(0.12, abs=0.005)


def test_hethom_gives_its_authors_cost_and_error(hethom, published):
    result = language.compare(hethom, measures="communicative_cost,raw_error")
    keys = ["condition", "chain", "generation"]
    theirs = pd.read_csv(published / "hethom" / "exp.csv").set_index(keys)[["cost", "error"]]
    ours = result.chains.set_index(keys).loc[theirs.index, ["communicative_cost", "raw_error"]]
    assert len(result.chains) == 500
    np.testing.assert_allclose(ours, theirs, atol=1e-12)
    last = result.means.query("generation == 9 and measure == 'communicative_cost'")
    costs = last.set_index("condition")["mean"].round(3)
    assert (costs["dif_lrn"], costs["dif_com"]) == (1.401, 0.992)


def test_partners_are_listed_on_request_and_never_contrasted(hethom):
    contrasts = language.compare(hethom, "condition,who", measures="distinct").contrasts
    assert len(contrasts) == 10 + 3
    assert (contrasts["condition"].str[-1] == contrasts["other"].str[-1]).all()


def test_conditions_are_never_pooled(grouped):
    table = language.measure(grouped, measures="structure")
    expected = table.groupby(["group", "generation"])["structure"].mean().tolist()
    assert language.means(table)["structure"].tolist() == pytest.approx(expected)
    means = language.compare(grouped, measures="structure").means
    assert means["mean"].tolist() == pytest.approx(expected) and set(means["n"]) == {2}
    (ax,) = dl.plot.language_measures(table, "structure")
    drawn = [line.get_ydata() for line in ax.lines if line.get_label() in ("early", "late")]
    assert np.concatenate(drawn).tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("at", "summary"),
    [
        ("last", lambda values: values[:, -1]),
        ("2", lambda values: values[:, 2]),
        ("mean", lambda values: values[:, 1:].mean(axis=1)),
        ("slope", lambda values: np.polyfit(range(1, values.shape[1]), values.T[1:], 1)[0]),
    ],
)
def test_contrasts_and_power_take_one_number_from_each_chain(grouped, at, summary):
    result = language.compare(grouped, "GROUP", measures="topsim", at=at)
    each = summary(result.chains["topsim"].to_numpy().reshape(4, -1))
    (row,) = result.contrasts.itertuples()
    assert (row.condition, row.other, row.n) == ("early", "late", 2)
    assert row.difference == pytest.approx(each[:2].mean() - each[2:].mean())
    assert row.p == pytest.approx(stats.ttest_ind(each[:2], each[2:], equal_var=False).pvalue)
    plan = result.power(0.05)
    assert plan["chains"][1] == language.chains_needed(0.05, each[2:].std(ddof=1))
    assert (plan["cautious_chains"] > plan["chains"]).all()


def test_a_short_chain_leaves_pages_test_but_not_the_trend(rows):
    kept = rows[(rows["chain"] != 2) | (rows["generation"] < 3)]
    experiment = dl.read_experiment(kept, **COLUMNS, chain="chain")
    result = language.compare(experiment, measures="transmission_error")
    full = result.chains.query("chain != 2 and generation > 0")["transmission_error"]
    expected = stats.page_trend_test(full.to_numpy().reshape(3, -1)[:, ::-1])
    assert result.trends.loc[0, ["n", "page_n", "page_p_fall"]].tolist() == [4, 3, expected.pvalue]


def test_one_chain_a_condition_gives_no_tests(rows):
    experiment = dl.read_experiment(rows.rename(columns={"chain": "line"}), **COLUMNS, by="line")
    result = language.compare(experiment, measures="structure")
    assert result.contrasts["p"].isna().all() and result.trends["p"].isna().all()
    assert result.power(0.1)["chains"].isna().all() and "`chain`" in result.notes[-1]


def test_participants_without_generations(rows):
    last = rows[rows["generation"] == 3].drop(columns="generation")
    options = COLUMNS | {"generation": None}
    result = language.compare(dl.read_experiment(last, **options, chain="chain", by="group"))
    assert "transmission_error" not in set(result.means["measure"])
    assert result.contrasts["p"].notna().any()
    assert [tick.get_text() for tick in dl.plot.conditions(result)[0].get_xticklabels()] == [
        "early",
        "late",
    ]


def test_the_figure_draws_the_means_and_their_intervals(grouped):
    result = language.compare(grouped, measures="structure,distinct")
    ax = dl.plot.conditions(result)[0]
    late = result.means.query("condition == 'late' and measure == 'structure'")
    assert ax.lines[1].get_ydata() == pytest.approx(late["mean"])
    band = ax.collections[1].get_paths()[0].vertices[:, 1]
    assert (band.min(), band.max()) == pytest.approx((late["low"].min(), late["high"].max()))


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"condition": "shape"}, "tell chains apart"),
        ({"at": 99}, "'last', 'mean', 'slope', '0'"),
        ({"measures": "mantel_p"}, "mantel_z"),
        ({"measures": "agreement"}, "None of these"),
    ],
)
def test_bad_requests(grouped, keywords, message):
    with pytest.raises(dl.InputError, match=message):
        language.compare(grouped, **keywords)


def test_conditions_must_be_columns_of_the_experiment(grouped):
    with pytest.raises(dl.InputError, match="Nearest: 'group'"):
        dataclasses.replace(grouped, by_columns=("grop",))


def test_a_partners_first_words_are_not_the_experimenters(hethom):
    found = language.compare(hethom, "condition,who", measures="distinct")
    row = found.trends.set_index("condition").loc["dif_com, B"]
    own = found.chains.query("condition == 'dif_com' and who == 'B'")
    assert row["slope"] == pytest.approx(np.polyfit(own["generation"], own["distinct"], 1)[0])
    assert row[["first_step", "carry_over"]].isna().all()
    assert "has 50 chains in 5 conditions" in found.answer[0]


def test_too_few_chains_are_not_said_to_lack_a_trend(simulated):
    said = language.compare(simulated, measures="structure").answer[0]
    assert "is not tested (a trend takes 6 chains" in said and "no clear trend" not in said
