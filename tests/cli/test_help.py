import re
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from deeplinear.cli import app
from deeplinear.cli.app import build
from deeplinear.cli.command import COMMANDS, FIELDS


def test_the_commands_are_grouped_by_field(cli):
    shown = cli("--help").out
    first = {entry.field: name for name, entry in reversed(COMMANDS.items())}
    places = [shown.index(text) for field in FIELDS for text in (field, f"│ {first[field]} ")]
    assert places == sorted(places)
    assert "bool" not in shown


@pytest.mark.parametrize("name", COMMANDS)
def test_help_opens_with_two_examples_and_the_usual_flags(cli, name):
    shown = cli(name, "--help").out
    opening, usual, *_ = shown.replace("╭─ Arguments", "").split("╭─")
    assert opening.count(f"\n deeplinear {name} ") == 2
    assert usual.startswith(" Usual flags")
    assert all(f"--{flag} " in usual for flag in COMMANDS[name].usual)
    assert "<bool>" not in shown


@pytest.mark.parametrize("name", [None, *COMMANDS])
def test_help_fits_a_screen_and_the_rest_is_under_help_all(cli, monkeypatch, name):
    monkeypatch.setenv("COLUMNS", "100")
    words = [name] if name else []
    short, whole = (cli(*words, flag).out for flag in ("--help", "--help-all"))
    assert len(short.splitlines()) <= 50 and max(map(len, short.splitlines())) <= 100
    if name:
        flags = [one.opts[0] for one in build(name).commands[name].params if "--" in one.opts[0]]
        assert [flag for flag in flags if f"{flag} " not in whole] == []


@pytest.mark.parametrize("name", COMMANDS)
def test_the_examples_are_whole_commands(name, examples):
    for example in COMMANDS[name].examples:
        words = shlex.split(example)
        command = build(name).commands[name]
        # A wrong flag, or a missing argument, raises.
        assert command.make_context(name, list(words)).params
        assert all(
            (examples.parent / word).exists() for word in words if word.startswith("examples/")
        )


def test_no_help_imports_the_numerical_libraries():
    code = (
        "import sys; from deeplinear.cli.app import COMMANDS, build; [build(c) for c in COMMANDS];"
        "print(sorted({'numpy', 'pandas', 'pydantic'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


@pytest.mark.parametrize("name", COMMANDS)
def test_a_missing_argument_is_explained_with_an_example(cli, name):
    required = [one for one in build(name).commands[name].params if one.required]
    shown = cli(name) if required else cli(name, "--no-such-flag")
    assert shown.code == 2 and shown.err.startswith("Error: ") and shown.err.count("\n") == 1
    assert (COMMANDS[name].examples[0] if required else f"{name} --help") in shown.err


@pytest.mark.parametrize(
    ("line", "cure"),
    [
        ("score toy --against a.csv", "needs --kind: similarity, typicality, acquisition or"),
        ("score toy --kind similarity", "needs --against: people's judgements"),
        ("induce toy oak rose", "Put commas between several names"),
        ("modes toy --wieght n", "--weight"),
        ("modes toy --show many", "'--show'"),
        ("modes toy --show", "'--show' requires"),
        ("norms.csv", "lists the commands"),
        ("--json", "lists the commands"),
    ],
)
def test_a_line_that_cannot_be_parsed_gets_one_message(cli, line, cure):
    shown = cli(*line.split())
    assert shown.code == 2 and shown.err.startswith("Error: ") and shown.err.count("\n") == 1
    assert cure in shown.err


def test_a_flag_is_declared_once():
    source = "".join(path.read_text() for path in Path(app.__file__).parent.rglob("*.py"))
    counts = Counter(re.findall(r'(\w+): [^=\n]+ = (?!flag_for)\w+\(\s*"', source))
    # Each of these means something of its own in each command that declares it.
    assert {name: count for name, count in counts.items() if count > 1} == {
        **dict.fromkeys(("against", "age", "by", "chains", "classes", "init_scale", "repeats"), 2),
        **{"epochs": 4, "generations": 3, "rate": 3},
    }
