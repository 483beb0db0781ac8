import gc
import json
import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

os.environ.setdefault("MPLBACKEND", "Agg")
# As in the command: searching the libraries' many objects for garbage slows everything.
gc.set_threshold(50_000)
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")
# Hypothesis also draws on constants from whichever modules are loaded, so that even seeded
# examples would depend on the order of the tests.
providers._get_local_constants = providers.Constants

ROOT = Path(__file__).parents[1]
pytest_plugins = ["fixtures.frequencies", "fixtures.semantics", "fixtures.words"]


@pytest.fixture(scope="session", autouse=True)
def one_core():
    """The tests share out the cores themselves. test_parallel.py checks work on several."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("deeplinear.parallel.cores", lambda: 1)
        yield


@pytest.fixture(scope="session")
def published():
    """The folder of published tables, which the project may not redistribute."""
    folder = Path(os.environ.get("DEEPLINEAR_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        reason = "the published tables are absent; set DEEPLINEAR_DATA to their folder"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return folder


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run a command in an empty folder; gives `code`, `out`, `err` and strict `json()`."""
    from deeplinear.cli.app import main

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "200")
    # Whether a line of progress appears depends on the machine's load.
    monkeypatch.setattr("deeplinear.progress._LINE_AFTER", 1e6)

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(
            code=stop.value.code or 0,
            out=out,
            err=err,
            json=lambda: json.loads(out, parse_constant=pytest.fail),
        )

    run.printed = capsys.readouterr
    return run
