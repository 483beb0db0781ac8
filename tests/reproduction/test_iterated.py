import pytest

import deeplinear as dl
from deeplinear.learners.linear import simulation
from deeplinear.learners.rules import RULES
from deeplinear.reproduction import runner

pytestmark = pytest.mark.slow

STUDIES = runner.studies("iterated")
SIGNATURES = {"png": b"\x89PNG", "pdf": b"%PDF", "svg": b"<?xml"}


def test_every_claim_holds_and_every_figure_is_drawn(cli, tmp_path):
    result = cli("reproduce", "iterated", "--json", "--out", "figures")
    rows = result.json()
    assert [row for row in rows if not row["holds"]] == []
    assert result.code == 0
    assert {row["study"] for row in rows} == set(STUDIES)
    assert all(row["expected"] is not None and row["measured"] is not None for row in rows)
    rough = [row for row in rows if row["verdict"] == "overstated"]
    assert [row["study"] for row in rough] == ["iterated-depth", "iterated-observation7"]
    assert all(row["overstated"] and row["source"].startswith("Jarvis") for row in rough)
    assert all(row["source"].startswith(("Jarvis et al., ", "deeplinear")) for row in rows)
    figures = "fig1 fig2 fig3 fig4 norm-paths early-stopping theorem1 observation7 rules bayesian"
    figures += " depth"
    drawn = {path.stem for path in (tmp_path / "figures").glob("*.png")}
    assert drawn == {f"iterated-{name}" for name in figures.split()}


@pytest.mark.parametrize("kind", SIGNATURES)
def test_the_formats(cli, tmp_path, kind):
    result = cli("reproduce", "iterated-theorem1", "--out", ".", "--format", kind)
    assert "Of 5 claims, 5 hold as stated." in result.out
    assert (tmp_path / f"iterated-theorem1.{kind}").read_bytes().startswith(SIGNATURES[kind])


def test_an_overstatement_is_told_apart_from_a_failure(cli):
    result = cli("reproduce", "iterated-observation7", "--out", "claims.csv")
    assert result.code == 0
    assert "1 hold as stated and 1 hold only in a weaker form" in result.out
    assert "overstated" in result.out and "Observation 7" in result.out
    assert "fails" not in result.out


def test_a_learner_whose_steps_are_slightly_off_fails_and_is_still_drawn(
    cli, monkeypatch, tmp_path
):
    descend = simulation.descend
    monkeypatch.setattr(
        simulation,
        "descend",
        lambda layers, epochs, cross, variances, rate: descend(
            layers, epochs, cross, variances, 0.98 * rate
        ),
    )
    assert cli("reproduce", "iterated-fig2", "--out", "fig.png").code == 1
    assert (tmp_path / "fig.png").exists()


def test_a_broken_rule_fails(monkeypatch):
    monkeypatch.setitem(RULES, "hebbian", (0.0, 0.0))
    claims = dl.reproduce("iterated-rules").claims
    assert [name.split(":")[0] for name in claims["name"][~claims["holds"]]] == ["hebbian"]
    (gap,) = claims["measured"][claims["name"].str.contains("authors' divisor")]
    assert gap == pytest.approx(0.0067, abs=5e-4)


def test_the_list_follows_the_names(cli):
    assert cli("reproduce", "iterated", "--list", "--json").json() == list(STUDIES)
    assert cli("reproduce", "nothing", "--list").code == 2
    listed = dict(line.split(maxsplit=1) for line in cli("reproduce", "--list").out.splitlines())
    assert listed["iterated-proposition1"].endswith("never raises λ1.")
    assert all(summary.endswith(".") for summary in listed.values())


def test_one_file_for_several_figures_says_which_it_holds(cli):
    result = cli("reproduce", "iterated-theorem1", "iterated-fig1", "--out", "one.svg")
    assert "holds only iterated-theorem1" in result.err
