"""A study that passes with a broken learner tests nothing."""

import matplotlib.pyplot as plt
import pytest

import deeplinear as dl
from deeplinear.reproduction import categories, generations, runner
from deeplinear.reproduction.studies import Claims

pytestmark = pytest.mark.slow

#: Proposition 1 is about the data alone. The study of communication has speakers, which
#: test_languages.py breaks.
WITHOUT_DESCENT = ("iterated-proposition1", "languages-communication")
WITH_NETWORKS = [name for name in runner.studies() if name not in WITHOUT_DESCENT]


@pytest.mark.usefixtures("frozen_learner")
@pytest.mark.parametrize("name", WITH_NETWORKS)
def test_a_learner_that_never_learns_fails_every_study_and_crashes_none(name, monkeypatch):
    if name == "semantic-fig2":
        pytest.importorskip("jax")
        monkeypatch.setattr("deeplinear.reproduction.development.SEEDS", 1)
    # Smaller studies fail in the same way, and sooner.
    smaller = {"_DRAWS": 1, "_COHERENCES": (0.6, 2.0), "_ITEMS": 400, "_FEATURES": 640}
    for setting, value in smaller.items():
        monkeypatch.setattr(categories, setting, value)
    monkeypatch.setattr(generations, "SEEDS", 1)
    monkeypatch.setattr(generations, "_LONG", 20)
    draw = runner.STUDIES[name][0](claims := Claims(""))
    assert "fails" in [claim.verdict for claim in claims.made]
    if draw is not None:
        draw()
        plt.close("all")


@pytest.mark.usefixtures("frozen_learner")
def test_a_failure_is_not_blamed_on_the_paper(cli):
    result = cli("reproduce", "iterated-theorem1", "--json")
    assert result.code == 1
    assert {row["verdict"] for row in result.json()} == {"fails"}
    printed = cli("reproduce", "iterated-theorem1", "--out", "claims.csv").out
    assert "not in a paper" in printed
    assert "overstated" not in printed


def test_a_study_that_breaks_down_fails_and_the_others_run(monkeypatch):
    chosen = {
        "iterated-broken": (lambda claim: [][0], "Fig 1"),
        "iterated-sound": (lambda claim: claim.close("One", 1, 1, 0), "Fig 2"),
    }
    monkeypatch.setattr(runner, "STUDIES", chosen)
    assert dl.reproduce().claims["verdict"].tolist() == ["fails", "holds"]
