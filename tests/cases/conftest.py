import shlex
from pathlib import Path

import pytest

FILES = Path(__file__).parent / "files"


@pytest.fixture
def run(cli, monkeypatch, examples, request):
    """Run a line, with --json, among the made-up files of the test's module."""
    monkeypatch.chdir(FILES / request.module.FOLDER)
    things = shlex.quote(str(examples / "living_things.csv"))
    return lambda line: cli(*shlex.split(line.replace("THINGS", things)), "--json")


@pytest.fixture
def answer(run):
    def keys(line):
        result = run(line)
        assert result.code == 0, result.err
        return result.json()

    return keys
