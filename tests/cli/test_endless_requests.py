"""A request that cannot end is refused at once."""

import subprocess
import sys
from pathlib import Path

import pytest

import deeplinear as dl

pytestmark = pytest.mark.usefixtures("quick_to_judge")


@pytest.fixture
def quick_to_judge(monkeypatch):
    monkeypatch.setattr("deeplinear.progress._STRETCH_SECONDS", 0.02)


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
        (["learn", THINGS, "--activation", "tanh"], "--epochs"),
        (["iterate", THINGS, "--check"], "--epochs"),
        (["mnist"], "--images"),
        (["mnist", "--images", 32, "--test-images", 8, "--channels", 4], "--epochs"),
    ],
)
def test_a_huge_count_is_refused_by_its_flag(cli, arguments, flag):
    result = cli(*arguments, flag, HUGE)
    assert result.code == 2
    assert flag in result.err.rpartition("Error:")[2]


@pytest.mark.parametrize("job", ["replay", "bottlenecks", "inflect"])
def test_an_endless_job_on_words_is_refused(job, simulated):
    verbs = dl.read_paradigms(VERBS[0], stem="stem", form="past")
    with pytest.raises(dl.TooLargeError, match="would take about"):
        if job == "replay":
            dl.replay(simulated, epochs=10**10)
        elif job == "bottlenecks":
            dl.language.bottlenecks(times=1e9)
        else:
            dl.inflect(verbs, learner=dl.OnlineNetwork(), epochs=10**8)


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


def test_an_endless_training_names_its_cause(cli, monkeypatch):
    monkeypatch.setenv("DEEPLINEAR_MOST_HOURS", "0.001")
    result = cli(
        "iterate", ROOT / "tests/cases/one_large_column.csv", "--hidden", 32, "--generations", 1000
    )
    assert (result.code, result.out) == (2, "")
    for words in ("would take about", "'mass'", "--drop", "--method theory"):
        assert words in " ".join(result.err.split())
