"""Every command gives one short answer, the same in the terminal, the JSON and its folder."""

import shlex
import shutil
from pathlib import Path

import pytest
from results.rendered import assert_one_answer

import deeplinear.cli.app  # noqa: F401 (it lists the commands)
from deeplinear.cli.command import COMMANDS, EXPERIMENT

pytestmark = pytest.mark.slow

# Smaller jobs, in place of examples that take long or need another command's file.
QUICKER = {
    "mnist": ["--generations 1 --epochs 1 --images 16 --test-images 16 --channels 4"],
    "fit": [f"{EXPERIMENT} --seen seen --folds 2 --no-tune"],
    "report": ["run.nc --out folder"],
    "sweep": ["examples/sweep.toml --workers 1 --out folder"],
    "reproduce": ["iterated-observation5"],
}
LINES = [
    pytest.param(name, line, id=f"{name}-{number}")
    for name, entry in COMMANDS.items()
    for number, line in enumerate(QUICKER.get(name, entry.examples))
    if (name in QUICKER or "--out" not in line) and "speaker.json" not in line
]


def test_no_command_is_left_out():
    assert {line.values[0] for line in LINES} == set(COMMANDS)


@pytest.mark.parametrize(("name", "line"), LINES)
def test_one_answer_everywhere(cli, monkeypatch, examples, name, line):
    shutil.copytree(examples, "examples")
    if name == "report":
        shutil.copy(Path(__file__).parents[1] / "chains/run_files/format-2/theory.nc", "run.nc")
    assert_one_answer(cli, monkeypatch, name, *shlex.split(line))
