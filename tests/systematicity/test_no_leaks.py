"""A held-out item leaves no trace in what is learned."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import deeplinear as dl
from deeplinear.channels import Decode, Filter, Listen, Sample
from deeplinear.systematicity import HoldOut, held_out_error, with_blocks

CASES = Path(__file__).parents[1] / "cases"
TABLE = pd.read_csv(CASES / "held_out_1.csv", index_col=0)
X, Y = TABLE.loc[:, "a":"d"].to_numpy(), TABLE.loc[:, "v":"z"].to_numpy()
HOLD = HoldOut(["i0"])


def read(tmp_path, table, **options):
    table.to_csv(tmp_path / "a.csv")
    return dl.read_data(tmp_path / "a.csv", **options)


@pytest.mark.parametrize("flags", ["--top 2", "--center", "--whiten", "--center --whiten --top 2"])
def test_the_two_cases_give_the_same_outputs(cli, flags):
    fixed = "--inputs a:d --hold-out i0 --generations 1 --epochs 300 --rate 0.02 --pi0 1e-4"
    for number in (1, 2):
        arguments = f"{fixed} {flags} --out {number}.nc --json".split()
        assert cli("iterate", CASES / f"held_out_{number}.csv", *arguments).code == 0
    assert np.allclose(*(dl.load(f"{number}.nc")[0].outputs() for number in (1, 2)), atol=1e-12)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"top": 2},
        {"center": True, "whiten": True},
        {"missing": "mean"},
        {"missing": "mean", "repeats": "sum", "center": True, "top": 2},
    ],
    ids=str,
)
def test_the_lesson_and_the_defaults_are_those_of_a_table_without_the_item(tmp_path, options):
    table = TABLE.copy()
    table.iloc[0] = 30 * table.iloc[0]
    if "missing" in options:
        table.loc["i2", "w"] = table.loc["i3", "b"] = np.nan
        table = pd.concat([table, table.loc[["i2"]], table.loc[["i4"]].assign(w=np.nan)])
    whole = with_blocks(read(tmp_path, table, inputs="a:d", **options), outputs={"first": "v"})
    without = read(tmp_path, table.drop("i0"), inputs="a:d", **options)
    chain = dl.iterate(pickle.loads(pickle.dumps(whole)), channel=HOLD, generations=2)
    for lesson in (HOLD.taught(whole), chain[0].data):
        assert np.allclose(lesson.inputs, without.inputs)
        assert np.allclose(lesson.targets, without.targets)
        assert list(lesson.output_blocks) == ["first"]
    alone = dl.iterate(without, generations=2, method="descent")
    assert chain[0].schedule == alone[0].schedule
    assert np.allclose(chain[-1].mapping(), alone[-1].mapping())
    run, run_alone = dl.learn(HOLD.taught(whole)), dl.learn(without, method="descent")
    assert run.schedule == run_alone.schedule
    assert np.allclose(run.mapping(), run_alone.mapping())


@pytest.mark.parametrize("options", [{}, {"top": 2}, {"top": 2, "center": True}], ids=str)
def test_long_tables(tmp_path, options):
    long = TABLE.loc[:, "v":"z"].stack().rename_axis(["item", "feature"]).rename("n")
    long["i2", "w"] = np.nan
    options = {"item": "item", "feature": "feature", "value": "n", "missing": "mean", **options}
    lesson = HOLD.taught(read(tmp_path, long, **options))
    assert np.allclose(lesson.targets, read(tmp_path, long.drop("i0"), **options).targets)
    mean = read(tmp_path, long.drop("i0"), **options | {"top": None, "center": False}).targets.mean(
        0
    )
    assert np.allclose(lesson.origin.targets[0], Y[0] - mean * ("center" in options))


def test_the_error_is_against_the_true_targets_also_when_saved_or_rerun(tmp_path):
    data = dl.top_modes(dl.center(dl.Dataset(X, Y, item_names=TABLE.index)), 2)
    chain = dl.iterate(data, channel=HOLD, generations=1, epochs=300, rate=0.02)
    assert "fitted again" in " ".join(chain.notes)
    answer = chain[0].mapping() @ (X[0] - X[1:].mean(axis=0)) + Y[1:].mean(axis=0)
    chain.save(tmp_path / "a.nc")
    saved = dl.load(tmp_path / "a.nc")
    for result in (chain, dl.rerun(chain), saved, dl.rerun(saved)):
        error = held_out_error(result)["held_out_error"][0]
        assert error == pytest.approx(((answer - Y[0]) ** 2).sum() / 2)


def test_an_item_with_a_weight_of_0_is_left_out_of_the_means_that_fill_gaps():
    table = pd.DataFrame({"item": list("pqr"), "a": [90, 2, None], "n": [0, 1, 1]})
    assert dl.read_table(table, weight="n", missing="mean").targets[:, 0].tolist() == [90, 2, 2]


def test_a_part_of_fitted_data_cannot_be_fitted_again():
    part = dl.center(dl.Dataset(X, Y, item_names=TABLE.index)).subset([0, 1, 2])
    with pytest.raises(dl.NotApplicableError, match="out of those first"):
        HOLD.taught(part)


def test_the_modes_that_a_command_names_are_those_of_the_taught_items(cli):
    flags = [
        "--inputs",
        "a:d",
        "--hold-out",
        "i0",
        "--center",
        "--out",
        "a.nc",
        "--force",
        "--json",
    ]
    results = [cli("learn", CASES / f"held_out_{number}.csv", *flags) for number in (1, 2)]
    assert results[0].json()["typical"] == results[1].json()["typical"]
    assert "fitted again" in results[0].err


@pytest.mark.parametrize("held_out_targets", [0.4, Y[1].round()], ids=["new values", "a homonym"])
@pytest.mark.parametrize(
    "step", [Decode(), Filter(), Listen(12), Sample(6, distinct=True)], ids=str
)
def test_no_step_looks_at_a_held_out_item(step, held_out_targets):
    targets = Y.round()
    targets[0] = held_out_targets
    steps = [step, HoldOut([0])]
    for seed in range(4):
        options = {"generations": 2, "epochs": 300, "rate": 0.02, "seed": seed}
        one = dl.iterate(dl.Dataset(X, Y.round()), channel=steps, **options)
        other = dl.iterate(dl.Dataset(X, targets), channel=steps, **options)
        assert np.allclose(one[-1].mapping(), other[-1].mapping(), atol=1e-12)


def test_a_lesson_is_drawn_from_the_items_that_may_be_taught():
    chain = dl.iterate(dl.Dataset(X, Y), channel=[Sample(6), HoldOut([0, 1, 2, 3])], epochs=5)
    for run in chain:
        assert len(run.data.origin_rows) == 6 and run.data.origin_rows.min() > 3
