"""Defaults on tables in awkward units: they learn, or say that they stop short and why."""

from pathlib import Path

import numpy as np
import pytest

import deeplinear as dl
from deeplinear.learners import defaults
from deeplinear.learners.rules import RULES

CASES = Path(__file__).parents[1] / "cases"
TOY = dl.datasets.toy()


def shares(run):
    return run.final_strengths / run.data.spectrum.asymptotes


@pytest.mark.parametrize("scale", [1e-6, 1e-3, 0.1, 10, 1e3, 1e6])
@pytest.mark.parametrize("rule", RULES)
def test_every_rule_at_every_scale(rule, scale):
    run = dl.learn(dl.Dataset(targets=scale * TOY.targets), dl.RuleNetwork(rule), records=2)
    hopeless = scale > 100 if rule == "predictive-coding" else rule[0] == "a" and scale < 0.01
    if not hopeless:
        assert shares(run).min() > 0.75 and not run.notes
        return
    assert "stops short" in run.notes[0]
    factor = float(run.notes[0].split("targets by about ")[1].split(". ")[0])
    strength = float(run.notes[0].split("`strength=")[1].split("`")[0])
    for cured, learner in (
        (factor * scale, dl.RuleNetwork(rule)),
        (scale, dl.RuleNetwork(rule, strength=strength)),
    ):
        assert shares(dl.learn(dl.Dataset(targets=cured * TOY.targets), learner)).min() > 0.75


@pytest.mark.parametrize(
    ("case", "rule"),
    [
        ("ratings", "contrastive-hebbian"),
        ("tiny_values", "hebbian"),
    ],
)
def test_the_defaults_learn_every_mode(case, rule):
    run = dl.learn(dl.read_table(CASES / f"{case}.csv"), dl.RuleNetwork(rule), records=2)
    np.testing.assert_allclose(shares(run), 1, atol=0.02)
    assert run.schedule.epochs < 350_000


@pytest.mark.parametrize("learner", [*map(dl.RuleNetwork, RULES), dl.Network(hidden=32)])
def test_one_large_column_is_named(learner):
    run = dl.learn(dl.read_table(CASES / "one_large_column.csv"), learner, records=2)
    assert any("The column 'mass'" in note for note in run.notes)


@pytest.mark.parametrize(("scale", "method"), [(1e-6, "theory"), (1e6, "theory"), (300, "descent")])
def test_the_default_waits_for_a_module_on_another_scale(scale, method):
    targets = np.hstack([TOY.targets, scale * TOY.targets])
    half = TOY.targets.shape[1]
    blocks = {"usual": slice(half), "scaled": slice(half, None)}
    data = dl.Dataset(targets=targets, output_blocks=blocks)
    run = dl.learn(data, dl.Modular([(None, "usual"), (None, "scaled")]), method=method, records=2)
    assert min(shares(part).min() for part in run.parts) > 0.99


def test_a_run_that_falls_short_of_the_default_says_so(monkeypatch):
    monkeypatch.setattr(defaults, "development_time", lambda *_: 14.0)
    run = dl.learn(TOY, method="descent")
    first = int(np.argmax(shares(run) < 0.75))
    assert f"mode {first + 1} has only {shares(run)[first]:.0%}" in " ".join(run.notes)
    given = dl.learn(TOY, method="descent", epochs=run.schedule.epochs)
    assert "has only" not in " ".join(given.notes)
