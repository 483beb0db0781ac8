import shlex
import subprocess
import sys

import pytest

from deeplinear.cli.app import build
from deeplinear.cli.catalogue import COMMANDS, FIELDS


def test_the_commands_are_grouped_by_field(cli):
    shown = cli("--help").out
    places = [
        shown.index(text)
        for field, names in FIELDS.items()
        for text in (field, f"│ {next(iter(names))} ")
    ]
    assert places == sorted(places)
    assert "bool" not in shown


@pytest.mark.parametrize("name", COMMANDS)
def test_help_opens_with_two_examples_and_the_usual_flags(cli, name):
    shown = cli(name, "--help").out
    opening, usual, *_ = shown.replace("╭─ Arguments", "").split("╭─")
    assert opening.count(f"\n deeplinear {name} ") == 2
    assert usual.startswith(" Usual flags")
    assert all(f"--{flag} " in usual for flag in COMMANDS[name].usual.split())
    assert "<bool>" not in shown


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
