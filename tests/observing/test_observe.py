"""Learners whose law is known, trained in plain NumPy, and yes/no answers drawn from them."""

import numpy as np
import pandas as pd
import pytest
from observing import networks

import deeplinear as dl


@pytest.fixture(scope="module")
def things(examples):
    return dl.read_table(examples / "living_things.csv")


@pytest.fixture(scope="module")
def logs(things):
    rng, small = np.random.default_rng(0), {"scale": 1e-3}
    return {
        "deep": networks.log(things.targets, 1200, 0.15, rng, **small),
        "shallow": networks.log(things.targets, 600, 0.15, rng, depth=1, **small),
    }


def long_table(outputs, steps, data):
    index = pd.MultiIndex.from_product(
        [steps, data.item_names, data.output_names], names=["step", "item", "feature"]
    )
    return pd.Series(outputs.ravel(), index, name="value").reset_index()


@pytest.mark.parametrize(("law", "power"), [("deep", 0.9), ("shallow", 0)])
def test_a_known_law_is_found(things, logs, law, power):
    outputs, steps = logs[law]
    found = dl.observe(outputs, things, steps=steps)
    assert found.better == law and found.exponent == pytest.approx(power, abs=0.1)
    items, sizes, features = np.linalg.svd(things.targets)
    for k in range(5):
        shares = items[:, k] @ outputs @ features[k] / sizes[k]
        crossing = np.interp(0.5, np.maximum.accumulate(shares), steps)
        assert found.stages["half_time"][k] == pytest.approx(crossing, rel=1e-3)


@pytest.mark.parametrize("law", ["deep", "shallow"])
def test_guesses_and_lapses_move_no_half_time(things, logs, law):
    outputs, steps = logs[law]
    truth = dl.observe(outputs, things, steps=steps).stages["half_time"]
    said = networks.answers(np.stack([outputs] * 10), np.random.default_rng(1))
    found = dl.observe(said, things, steps=steps)
    assert found.better == law
    # Each time is noisy, most of all on a shallow learner's slow rise, but none should be biased.
    assert (found.stages["half_time"] / truth)[:4].mean() == pytest.approx(1, abs=0.06)


def test_a_shuffled_table_with_gaps_says_what_the_array_does(things, logs):
    outputs, steps = logs["deep"]
    truth = dl.observe(outputs, things, steps=steps)
    rows = long_table(outputs, steps, things)
    whole = dl.observe(rows.sample(frac=1, random_state=0), things)
    pd.testing.assert_frame_equal(whole.stages, truth.stages)
    gappy = dl.observe(rows.sample(frac=0.7, random_state=0), things)
    np.testing.assert_allclose(gappy.stages["half_time"], truth.stages["half_time"], rtol=0.1)


def test_only_a_deep_learner_has_illusions_and_the_theory_has_the_same(things, logs):
    deep, shallow = (
        dl.observe(outputs, things, steps=steps).tables["illusions"].frame
        for outputs, steps in logs.values()
    )
    foreseen = dl.semantics.illusions(dl.learn(things), top=1).iloc[0]
    assert (foreseen["item"], foreseen["feature"]) in zip(
        deep["item"], deep["feature"], strict=True
    )
    assert shallow.empty


def test_answers_at_random_decide_nothing(things):
    noise = np.random.default_rng(0).random((20, 16, 28)) < 0.5
    found = dl.observe(noise, things, steps=10)
    assert found.better is None and np.isnan(found.exponent_low)
    assert found.values["ceiling"] <= 1
    words = long_table(np.where(noise, "Yes", "No"), 10 * np.arange(20), things)
    assert dl.observe(words, things).values["floor"] == pytest.approx(found.values["floor"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows.assign(value=rows["value"] * 5), "different scales"),
        (lambda rows: rows.replace({"item": {"oak": "okra"}}), "okra"),
        (lambda rows: rows.assign(value=1 + (rows["value"] < 0.5)), "Code a no as 0"),
        (lambda rows: rows.assign(group=rows.index % 2), "several values of 'group'"),
        (lambda rows: rows.drop(columns="step"), "no column for the step"),
        (lambda rows: rows[rows["step"] < 2], "3 steps or more"),
        (lambda rows: pd.concat([rows.assign(site=one) for one in "ab"]), "differ in 'site'"),
    ],
)
def test_a_log_that_does_not_fit_is_refused(things, logs, change, message):
    with pytest.raises(dl.InputError, match=message):
        dl.observe(change(long_table(*logs["deep"], things)), things)


@pytest.fixture(scope="module")
def people(things, logs):
    outputs, steps = logs["deep"]
    said = networks.answers(np.stack([outputs[::6]] * 4), np.random.default_rng(2))
    tables = [long_table(one, steps[::6], things).assign(subject=n) for n, one in enumerate(said)]
    return pd.concat(tables, ignore_index=True)


@pytest.mark.parametrize("labels", [["old", "young"], [1, 2], [0.1, 0.01], ["drug", None]])
def test_groups_of_participants_are_refused_under_any_heading(things, people, labels):
    rows = people.assign(cohort=[labels[n // 2] for n in people["subject"]])
    with pytest.raises(dl.InputError, match="several values of 'cohort'"):
        dl.observe(rows, things)


def test_models_that_were_logged_at_different_steps_are_refused(things, logs):
    rows = [
        long_table(outputs, steps + lag, things).assign(optimiser=name)
        for lag, (name, (outputs, steps)) in zip([0, 0.5], logs.items(), strict=True)
    ]
    with pytest.raises(dl.InputError, match="several values of 'optimiser'"):
        dl.observe(pd.concat(rows), things)


def test_only_the_columns_that_may_hold_conditions_get_a_caution(things, people):
    rng = np.random.default_rng(0)
    rows = people.assign(
        cue=rng.choice(["colour", "none"], len(people)),
        teacher=people["subject"].map("teacher {}".format),
        file=people["subject"].map("{}.csv".format),
        rt=rng.integers(300, 900, len(people)),
        initial=people["item"].str[0],
        phase=np.where(people["step"] < 300, "early", "late"),
        correct=people["value"] == np.resize(things.targets > 0, len(people)),
        lab="here",
    )
    pooled = [note.split("'")[1] for note in dl.observe(rows, things).notes if "pooled" in note]
    assert pooled == ["cue", "teacher"]


def test_two_generations_foretell_the_rest_better_than_the_simple_forecasts(things):
    model = networks.Model(330, 0.15, units="tanh", scale=1e-3)
    chain = dl.iterate(things, model, generations=8, epochs=1, records=1)
    truth = np.asarray(dl.dimension_shares(chain))
    simple = truth[0], truth[0].clip(0, 1) ** np.arange(1, 9)[:, None]
    ours, *others = (np.abs(one - truth).mean() for one in (dl.extrapolate(chain, 8), *simple))
    assert ours < min(others)


def test_a_forecast_says_when_it_has_too_little_to_go_on(things):
    with pytest.warns(UserWarning, match="too little to go on"):
        dl.extrapolate(dl.iterate(things, time=12, generations=2))
    with pytest.raises(dl.InputError, match="two generations"):
        dl.extrapolate(dl.iterate(things, generations=1))


def test_one_s_shaped_curve_for_all_dimensions_is_not_the_deep_law(things):
    rise = 1 / (1 + np.exp((30 - np.arange(60)) / 4))
    found = dl.observe(rise[:, None, None] * things.targets, things)
    assert found.better is None
    assert f"1 and {things.spectrum.rank - 1} others together at step 30" in found.answer[0]


def test_one_learners_jitter_is_no_illusion(things, logs):
    rng, found = np.random.default_rng(0), {}
    for law, spread in [("shallow", 0.2), ("deep", 0.01)]:
        outputs, steps = logs[law]
        seen = dl.observe(outputs + rng.normal(0, spread, outputs.shape), things, steps=steps)
        found[law] = len(seen.tables["illusions"].frame)
    assert found["shallow"] == 0 < found["deep"]


def test_a_log_that_starts_late_says_what_was_there_already(things, logs):
    outputs, steps = logs["deep"]
    halves = dl.observe(outputs, things, steps=steps).stages["half_time"]
    late = np.asarray(steps) > halves[1]
    known = int((halves < np.asarray(steps)[late][0]).sum())
    said = dl.observe(outputs[late], things, steps=np.asarray(steps)[late]).answer[0]
    assert f"{known} came before its first step. The next are dimension {known + 1}" in said


def test_a_perfect_learner_is_forecast_to_keep_everything(things):
    from sklearn.linear_model import LinearRegression

    chain = dl.iterate(things, LinearRegression(), generations=2)
    np.testing.assert_allclose(dl.extrapolate(chain, 1000)[-1], 1, atol=1e-6)


def test_no_forecast_is_made_through_noise(things):
    with pytest.raises(dl.NotApplicableError, match="channel"):
        dl.extrapolate(dl.iterate(things, channel=dl.channels.Noise(0.3), generations=2))
