"""The command and the figures."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import deeplinear as dl
from deeplinear.sweeps import engines


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(engines, "LocalWorkers", ThreadPoolExecutor)
    yield
    plt.close("all")


@pytest.fixture
def table():
    """loss = 10a + b ± 1 over two seeds, with the cells at a = 2, b = 3 failed."""
    rows = [(a, b, s, 10 * a + b + 2 * s - 1.0) for a in (2, 1) for b in (1, 2, 3) for s in (0, 1)]
    table = pd.DataFrame(rows, columns=["a", "b", "seed", "loss"]).assign(status="done")
    table.loc[(table["a"] == 2) & (table["b"] == 3), ["loss", "status"]] = np.nan, "failed"
    table.attrs["axes"] = ["a", "b"]
    return table


def test_the_example_runs_and_the_same_command_resumes(cli, examples):
    first = cli("sweep", examples / "sweep.toml", "--json").json()
    assert (first["done"], first["failed"], first["reused"]) == (150, 0, 0)
    assert len(pd.read_csv(first["table"])) == 150
    assert Path(first["figure"]).stat().st_size > 5000
    second = cli("sweep", examples / "sweep.toml", "--format", "svg")
    assert "150 were stored" in second.out
    assert Path(first["figure"]).with_suffix(".svg").exists()


def test_failures_are_counted_and_only_all_of_them_are_an_error(cli):
    Path("some.toml").write_text('dataset = "toy"\nbottleneck.rate = [0.01, 99]')
    result = cli("sweep", "some.toml")
    assert (result.code, "1 are done and 1 failed" in result.out) == (0, True)
    Path("some.toml").write_text('dataset = "toy"\nbottleneck.rate = 99')
    result = cli("sweep", "some.toml", "--json")
    assert (result.code, result.json()["failed"], result.json()["figure"]) == (2, 1, None)
    assert "diverges" in result.err
    assert list(Path("out").rglob("*.png")) == [Path("out/sweep-some/earlier-1/sweep.png")]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--workers", 0], "--workers must be"),
        (["--workers", 2, "--scheduler", ""], "Leave out --workers"),
        (["--format", "gif"], "--format must be"),
        (["--out", "fig.pdf"], "no .pdf table"),
        (["--out", "grid.toml/inside"], "Cannot write"),
    ],
)
def test_bad_flags(cli, flags, message):
    Path("grid.toml").write_text('dataset = "toy"')
    result = cli("sweep", "grid.toml", *flags)
    assert result.code == 2
    assert message in result.err


def test_the_heat_map_holds_the_means_and_leaves_failures_blank(table):
    ax = dl.plot.sweep_map(table, "b", "a", "loss")
    drawn = ax.images[0].get_array().filled(np.nan)
    np.testing.assert_array_equal(drawn, [[11, 12, 13], [21, 22, np.nan]])
    assert ax.get_title("left") == "Mean over 2 seeds; 2 failed cells left out"


def test_lines_hold_the_means_and_say_what_was_averaged(table):
    given = plt.subplots()[1]
    assert dl.plot.sweep_lines(table, "b", "loss", by="a", ax=given) is given
    drawn = [line.get_ydata() for line in given.lines]
    np.testing.assert_array_equal(drawn, [[11, 12, 13], [21, 22, np.nan]])
    assert "2 values of a" in dl.plot.sweep_lines(table, "b", "loss").get_title("left")


def test_further_axes_become_panels(run):
    grid = {
        "dataset": {"source": "compositional", "r": [1, 2]},
        "bottleneck": {"epochs": [100, 200, 300], "generations": 2},
        "table": {"rows": "generations"},
    }
    table = run(grid)
    drawn = dl.plot.sweep_figure(table, measure="error")
    assert [ax.get_title("left") for ax in drawn] == ["r = 1", "r = 2"]
    expected = table.query("r == 2 and epochs == 300")["error"]
    np.testing.assert_array_equal(drawn[1].lines[2].get_ydata(), expected)
    last = dl.plot.sweep_lines(table, "epochs", "error", by="r").lines[1].get_ydata()
    np.testing.assert_array_equal(last, table.query("r == 2 and generation == 1")["error"])


def test_a_table_read_back_from_csv_is_drawn_as_it_was(run, tmp_path):
    grid = {
        "dataset": {"source": "compositional", "r": [1, 2]},
        "network": [{"depth": 1}, {"depth": 2}],
        "bottleneck": {"epochs": [100, 200, 300], "generations": 1},
    }
    tables = run(grid, out=tmp_path), pd.read_csv(tmp_path / "sweep.csv")
    for table in tables:
        title = dl.plot.sweep_lines(table, "epochs", "error").get_title("left")
        assert title.endswith("over 2 values of r, 2 values of network")
        assert len(dl.plot.sweep_figure(table)) == 2
