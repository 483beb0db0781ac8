"""`deeplinear plan`, and `iterate --keep` and `--bands`."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

PAPER = ("compositional", "--pi0", 1e-6, "--tolerance", 0.005)


def test_a_plan_as_json(cli):
    plan = cli("plan", *PAPER, "--keep", 3, "--method", "theory", "--json").json()
    assert (plan["feasible"], plan["generations"]) == (True, 3)
    assert [plan["time_min"], plan["time_max"]] == pytest.approx([8.3450, 8.8642], abs=5e-5)
    assert plan["time_min"] < plan["epochs"] * plan["rate"] < plan["time_max"]


def test_no_plan_is_an_answer_for_plan_and_an_error_for_iterate(cli):
    result = cli("plan", *PAPER, "--keep", 1, "--json")
    assert (result.code, result.json()["feasible"], result.json()["epochs"]) == (0, False, None)
    assert result.json()["remedies"][0]["changes"] == {"keep": 2}
    run = cli("iterate", *PAPER, "--keep", 1)
    assert run.code == 2
    assert "tied" in run.err


def test_the_printed_flags_run_the_planned_chain(cli):
    printed = cli("plan", "compositional", "--keep", 3).out
    chain = cli("iterate", "compositional", *printed.split("and: ")[1].split(), "--json").json()
    assert chain["method"] == "descent"
    assert [row["fate"] for row in chain["survival"]] == ["kept", "kept", "lost"]


def test_cuts_and_depths(cli):
    assert [row["keep"] for row in cli("plan", *PAPER, "--json").json()["cuts"]] == [2, 3]
    rows = cli(
        "plan", *PAPER, "--keep", 3, "--depths", "1,2", "--method", "theory", "--json"
    ).json()["depths"]
    assert [row["generations"] for row in rows] == [None, 3]
    assert (
        "shallow"
        in cli(
            "plan", *PAPER, "--keep", 3, "--depths", "1,2", "--method", "theory", "--details"
        ).err
    )


def test_the_files(cli):
    assert cli("plan", *PAPER, "--keep", 3, "--out", "here", "--format", "svg").code == 0
    assert "window (theory)" in Path("here/plan.svg").read_text(encoding="utf-8")
    assert Path("here/plan.csv").read_text(encoding="utf-8-sig").startswith("keep,gap,feasible")


def test_the_least_mix_is_printed_rounded_up(cli):
    arguments = ("plan", *PAPER, "--least-mix", 3, "--epochs", 1250, "--rate", 0.008)
    least = cli(*arguments, "--json").json()["least_mix"]
    assert least <= float(cli(*arguments).out.split("--mix ")[1].split()[0]) < 1.001 * least


def test_iterate_says_whether_it_met_its_plan(cli):
    arguments = ("iterate", "compositional", "--keep", 2, "--hidden", 50, "--records", 1, "--json")
    met = cli(*arguments, "--bands", 4).json()
    assert met["met_plan"] is True
    assert len(met["final_strengths"]) == len(met["bands"]["low"]) == met["plan"]["generations"]
    assert cli(*arguments, "--epochs", 500).json()["met_plan"] is False


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (("--keep", 0), "keep"),
        (("--keep", 2, "--epochs", 10), "--epochs"),
        (("--depths", "two"), "--depths"),
        (("--depths", "0"), "depth"),
        (("--least-mix", 9), "mode"),
        (("--least-mix", 2, "--keep", 2), "--keep"),
        (("--least-mix", 2, "--keep", 0), "--keep"),
        (("--least-mix", 2, "--max-generations", 5), "--max-generations"),
        (("--depths", "2,3", "--depth", 5), "--depths"),
    ],
)
def test_bad_flags(cli, flags, named):
    result = cli("plan", "compositional", *flags)
    assert result.code == 2
    assert named in result.err


@pytest.mark.parametrize(
    ("flags", "named", "method"),
    [
        (("--noise", 0.01), "Noise", "descent"),
        (("--hold-out", "000"), None, "descent"),
        (("--population", 3), "a population of 3", "descent"),
        (("--mix", 0.1), None, "descent"),
    ],
)
def test_iterate_says_what_its_plan_leaves_out(cli, flags, named, method):
    result = cli("iterate", "compositional", "--keep", 2, "--records", 1, "--json", *flags)
    assert result.json()["method"] == result.json()["plan"]["method"] == method
    said = " ".join(result.err.split())
    assert f"does not allow for {named}" in said if named else "does not allow" not in said


def test_a_limit_on_a_plan_needs_a_plan(cli):
    result = cli("iterate", "compositional", "--max-generations", 3)
    assert (result.code, "--keep" in result.err) == (2, True)
    assert not cli("plan", *PAPER, "--keep", 3, "--max-generations", 2, "--json").json()["feasible"]
