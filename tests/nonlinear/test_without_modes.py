"""Nonlinear networks on data that no linear map fits, and on awkward scales."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import deeplinear as dl

pytest.importorskip("equinox")

XOR = Path(__file__).parents[1] / "cases" / "xor.csv"
RELU = ["--inputs", "a,b", "--activation", "relu", "--hidden", 16]


@pytest.mark.parametrize(("command", "table"), [("learn", "outputs"), ("iterate", "language")])
def test_a_relu_network_learns_xor(cli, command, table):
    chain = ["--generations", 2] * (command == "iterate")
    result = cli(command, XOR, *RELU, "--out", "xor", "--records", 5, *chain)
    assert result.code == 0 and "no dimensions" in result.out, result.err
    assert "unlearned" not in result.err
    said = pd.read_csv(f"xor/{table}.csv")["y"]
    np.testing.assert_allclose(said, [1, 1, -1, -1], atol=0.02)
    assert cli("report", "xor").code == 0
    assert "fits 100.0% of" in Path("xor/report.html").read_text("utf-8")
    loaded = dl.load("xor/run.nc")
    np.testing.assert_allclose(dl.output_table(dl.rerun(loaded))["y"], said)
    assert "activation relu" in loaded._repr_html_()


def test_a_linear_network_is_still_refused_and_pointed_to_a_nonlinear_one(cli):
    result = cli("learn", XOR, "--inputs", "a,b")
    assert result.code == 2 and "--activation relu" in result.err


def test_a_trace_of_a_linear_relation_does_not_set_the_pace():
    data = dl.Dataset([[1, 0], [-1, 0], [0, 1], [0, -1]], [[1 + 1e-7], [1], [-1], [-1]])
    run = dl.learn(data, dl.MLP(hidden=16, activation="relu"), records=2)
    np.testing.assert_allclose(run.outputs(), data.targets, atol=0.02)
    exact = dl.learn(dl.read_table(XOR, inputs=["a", "b"]), run.recipe.learner, records=2)
    assert run.schedule.epochs == pytest.approx(exact.schedule.epochs, rel=0.1)


def test_a_start_that_fails_where_the_pilots_did_not_says_so():
    data, learner = dl.read_table(XOR, inputs=["a", "b"]), dl.MLP(hidden=16, activation="relu")
    runs = [dl.learn(data, learner, seed=seed, records=2) for seed in (0, 18)]
    failed = [np.abs(run.outputs() - data.targets).max() > 0.5 for run in runs]
    assert ["power unlearned" in " ".join(run.notes) for run in runs] == failed
    assert failed == [False, True]


def test_units_that_cannot_fit_xor_say_so():
    run = dl.learn(dl.read_table(XOR, inputs=["a", "b"]), dl.MLP(activation="tanh"), records=2)
    assert "gave up" in run.notes[0] and "`bias=True`" in run.notes[0]


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_logistic_units_run_on_any_scale_and_advise_rescaling(scale):
    data = dl.Dataset(targets=scale * dl.datasets.toy().targets)
    run = dl.learn(data, dl.MLP(activation="logistic"), records=2)
    assert "rescale them" in " ".join(run.notes)
