"""A request that cannot end is refused at once, and a long one says so before it starts."""

import subprocess
import sys
from pathlib import Path

import pytest

from deeplinear.learners.linear.simulation import SimulatedRun

HUGE = 10**12
ROOT = Path(__file__).parents[2]
THINGS = ROOT / "examples/living_things.csv"
VERBS = [ROOT / "examples/verbs.csv", "--stem", "stem", "--form", "past"]


@pytest.mark.parametrize(
    ("arguments", "flag"),
    [
        (["learn", THINGS, "--hidden", 32], "--epochs"),
        (["learn", THINGS, "--batch-size", 1], "--epochs"),
        (["learn", THINGS, "--epochs", HUGE], "--records"),
        (["iterate", THINGS], "--generations"),
        (["iterate", THINGS], "--population"),
        (["modes", THINGS], "--bootstrap"),
        (["bottlenecks"], "--chains"),
        (["inflect", *VERBS], "--chains"),
        (["inflect", *VERBS], "--generations"),
    ],
)
def test_a_huge_count_is_refused_by_its_flag(cli, arguments, flag):
    result = cli(*arguments, flag, HUGE)
    assert result.code == 2
    assert flag in result.err.rpartition("Error:")[2]


def test_huge_bands_are_refused(cli):
    result = cli("learn", THINGS, "--hidden", 32, "--bands", HUGE)
    assert result.code == 2
    assert "fewer seeds" in result.err


def test_any_number_of_tokens_is_one_draw(cli):
    assert cli("iterate", THINGS, "--tokens", HUGE, "--generations", 2, "--json").code == 0


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces ulimit -v")
def test_a_long_table_of_400_million_cells_is_refused_under_a_cap_on_memory(tmp_path):
    table = tmp_path / "long.csv"
    table.write_text("item,feature\n" + "".join(f"i{n},f{n}\n" for n in range(20_000)))
    command = [
        sys.executable,
        "-m",
        "deeplinear",
        "modes",
        table,
        "--item=item",
        "--feature=feature",
    ]
    capped = ["sh", "-c", 'ulimit -v 4000000 && OPENBLAS_NUM_THREADS=1 exec "$@"', "sh", *command]
    result = subprocess.run(capped, capture_output=True, text=True, check=False)
    assert result.returncode == 2
    assert "20,000 items and 20,000 features needs about" in result.stderr


def test_a_long_training_names_its_cause_before_the_first_step(cli, monkeypatch):
    monkeypatch.setattr(SimulatedRun, "train", lambda run: sys.exit(7))
    result = cli("iterate", ROOT / "tests/cases/one_large_column.csv", "--hidden", 32)
    assert (result.code, result.out) == (7, "")
    for words in ("will take about", "minutes", "'mass'", "--drop", "--method theory"):
        assert words in " ".join(result.err.split())
