"""Released flags, JSON keys and seeded numbers stay as they were.

`recorded/` holds what release d812fdb did, as `record.py` wrote it, and `manual/` the blocks of the
manual of release 38f8782. A record changes only for a break that CHANGELOG.md lists.
"""

import json

import numpy as np
import pytest
from release import commands, results


def recorded(name):
    return json.loads((commands.HERE / "recorded" / f"{name}.json").read_text())


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def assert_same(actual, expected, tolerance=1e-8, what=""):
    if np.asarray(expected, dtype=object).flat[0].__class__ in (int, float):
        actual = np.asarray(actual, dtype=float)
        assert actual.shape == np.shape(expected), what
        np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance, err_msg=what)
    else:
        assert np.asarray(actual, dtype=object).tolist() == np.array(expected, object).tolist(), (
            what
        )


@pytest.mark.parametrize(("command", "flags"), recorded("flags").items(), ids=recorded("flags"))
def test_flags(command, flags):
    # Flags are parsed before the help is shown, so an unknown one is still an error.
    given = [f"{flag}1" if flag.endswith("=") else flag for flag in flags.split()]
    assert commands.run(command, *given, "--help")[0] == 0
    assert commands.run(command, "--no-such-flag", "--help")[0] == 2


@pytest.mark.parametrize("job", recorded("json_keys"))
def test_json_keys(job):
    keys = commands.key_paths(commands.printed_json(job))
    assert sorted(set(recorded("json_keys")[job]) - keys) == []


def test_sweep_keys_and_columns():
    columns = results.sweep_columns()
    for grid, expected in recorded("sweep_columns").items():
        assert [name for name in expected if name not in columns[grid]] == [], grid


@pytest.mark.parametrize("name", recorded("chains"))
def test_seeded_chains_from_the_command_line(name):
    assert_same(commands.saved_chain(name), recorded("chains")[name])


@pytest.mark.parametrize("name", recorded("results"))
def test_seeded_results(name):
    # Flow is integrated, and a plan's window searched for, to a tolerance of their own.
    tolerance = 1e-5 if name in ("flow", "plan") else 1e-8
    actual = results.RESULTS[name]()
    for key, expected in recorded("results")[name].items():
        assert_same(actual[key], expected, tolerance, key)
