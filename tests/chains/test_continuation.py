"""`learn(data, start_from=run)`, and what it disturbs."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import deeplinear as dl


def frame(data):
    return pd.DataFrame(data.targets, data.item_names, data.output_names)


@pytest.fixture(scope="module")
def table(living):
    return frame(living)


@pytest.fixture(scope="module")
def before(table):
    return dl.learn(dl.Dataset(targets=table.drop("penguin")))


@pytest.fixture(scope="module")
def after(table, before):
    return dl.learn(dl.Dataset(targets=table.loc[["penguin"]]), start_from=before)


def test_two_halves_make_the_whole(toy):
    network, settings = dl.Network(hidden=8), {"rate": 0.05, "seed": 3}
    half = dl.learn(toy, network, epochs=150, **settings)
    both = dl.learn(toy, start_from=half, epochs=150, **settings)
    assert_allclose(
        both.mapping(), dl.learn(toy, network, epochs=300, **settings).mapping(), atol=1e-10
    )


def test_new_learning_is_plain_descent_from_the_carried_weights(table, before, after):
    names = after.data.origin.item_names
    assert_allclose(after.outputs(0)[:15], before.outputs(), atol=1e-5)
    first, second = map(np.array, after.weights(0))
    assert_allclose(first @ first.T, second.T @ second, atol=1e-12)
    x, y = np.eye(16)[names.index("penguin")], table.loc["penguin"].to_numpy()
    for _ in range(after.schedule.epochs):
        step = after.schedule.rate * np.outer(y - second @ first @ x, x)
        first, second = first + second.T @ step, second + step @ first.T
    assert_allclose(after.mapping(), second @ first, atol=1e-10)
    assert_allclose(after.outputs()[-1], y, atol=1e-3)


def test_the_penguin_harms_the_other_birds_most(before, after):
    found = dl.semantics.disturbance(before, after)
    assert set(found.items["item"][:3]) == {"robin", "canary", "eagle"}
    assert not found.items["taught"].any()
    assert found.features.set_index("feature")["shift"]["swims"] > 0


def test_on_leuven_too(published):
    table = frame(dl.read_table(published / "leuven" / "animal_exemplar_features_sum.csv"))
    birds = dl.read_table(published / "leuven" / "by_category" / "bird_exemplar_features_sum.csv")
    before = dl.learn(dl.Dataset(targets=table.drop("penguin")))
    after = dl.learn(dl.Dataset(targets=table.loc[["penguin"]]), start_from=before)
    items = dl.semantics.disturbance(before, after).items
    kinds = items["item"].isin(birds.item_names)
    assert items["item"][:2].tolist() == ["pelican", "swan"]
    assert items["harm"][kinds].mean() > 1.5 * items["harm"][~kinds].mean()


def test_rehearsing_the_old_items_spares_them(table, before, after):
    mixed = dl.learn(dl.Dataset(targets=table), start_from=before)
    assert_allclose(mixed.outputs(), table.loc[list(mixed.data.item_names)], atol=0.01)
    harms = [dl.semantics.disturbance(before, run).items["harm"].max() for run in (mixed, after)]
    assert harms[0] < 0.1 * harms[1]


def test_names_are_carried_over_in_any_order(table, before, after):
    row = table.loc[["penguin"]].iloc[:, ::-1].rename(columns=str.upper)
    # Left out, a new item's features are 0.
    again = dl.learn(dl.Dataset(targets=row.loc[:, row.iloc[0] > 0]), start_from=before)
    assert_allclose(again.outputs(), after.outputs(), atol=1e-9)


@pytest.mark.parametrize(
    "learner", [dl.Network(), dl.Network(1), dl.Network(3), dl.Network(hidden=12), "rule", "mlp"]
)
def test_a_new_feature_of_old_and_new_items(toy, learner, tmp_path):
    if learner == "rule":
        learner = dl.RuleNetwork("predictive-coding", strength=0.1)
    elif learner == "mlp":
        pytest.importorskip("jax")
        learner = dl.MLP(hidden=12)
    first = dl.load(dl.learn(toy, learner, records=2).save(tmp_path / "first.nc"))
    new = pd.DataFrame({"sing": [1.0, 0], "spores": [0, 1.0]}, ["canary", "fern"])
    run = dl.learn(dl.Dataset(targets=new), start_from=first, records=2)
    assert run.settings["learner"] == first.settings["learner"]
    outputs = dl.output_table(run)
    assert_allclose(outputs.loc[new.index, new.columns], new, atol=0.03)
    assert_allclose(outputs.loc["canary"][:7], first.outputs()[0], atol=0.03)


def test_columns_of_inputs_are_matched_by_name():
    inputs = pd.DataFrame(np.eye(3), columns=list("abc"))
    first = dl.learn(dl.Dataset(inputs, pd.DataFrame({"y": [1.0, 2, 3]})))
    new = dl.Dataset(pd.DataFrame({"d": [1.0], "b": [1.0]}), pd.DataFrame({"y": [5.0]}))
    run = dl.learn(new, start_from=first)
    assert run.data.input_names == ("a", "b", "c", "d")
    assert_allclose(run.mapping(0), [[1, 2, 3, 0]], atol=0.01)
    assert_allclose(run.outputs(), [[5]], atol=0.01)


def test_the_recipe_and_the_file_repeat_it(after, tmp_path):
    recipe = dl.Recipe.from_dict(after.recipe.to_dict())
    for again in (recipe.run(after.data), dl.rerun(dl.load(after.save(tmp_path / "run.nc")))):
        assert_allclose(again.outputs(), after.outputs(), atol=1e-12)
        assert_array_equal(again.epochs, after.epochs)


def test_what_cannot_go_on(toy, before):
    with pytest.raises(dl.InputError, match="shares no item and no feature"):
        dl.learn(dl.Dataset(targets=np.eye(2)), start_from=before)
    with pytest.raises(dl.InputError, match="start_from must be a run"):
        dl.learn(toy, start_from="run.nc")
    with pytest.raises(dl.InputError, match="as in the earlier run"):
        dl.learn(toy, dl.Network(3), start_from=before)
    with pytest.raises(dl.InputError, match="only one of"):
        dl.learn(toy, start_from=before, initial_weights=before.weights())


def test_from_the_command_line(cli, table, before, after):
    before.save("before.nc")
    table.loc[["penguin"]].to_csv("penguin.csv")
    result = cli("learn", "penguin.csv", "--start-from", "before.nc", "--out", "after")
    assert "learning disturbs" in result.out
    wanted = dl.semantics.disturbance(before, after).items
    assert_allclose(pd.read_csv("after/disturbed_items.csv")["harm"], wanted["harm"])
    assert Path("after/report.html").exists()
    assert cli("learn", "penguin.csv", "--start-from", "before.nc", "--json").json()[
        "disturbed_items"
    ]


def test_what_an_untaught_item_is_left_believing_is_no_passing_illusion(examples):
    earlier = dl.learn(dl.read_table(examples / "living_things.csv"))
    run = dl.learn(dl.read_table(examples / "ostrich.csv"), start_from=earlier)
    assert run.outputs()[:-1, -1].max() > 0.5
    assert "runs fast" not in set(dl.semantics.illusions(run)["feature"])
    assert "half learns are “ostrich”" in dl.semantics.develop(run).answer[0]
