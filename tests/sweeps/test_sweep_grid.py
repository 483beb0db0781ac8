import pandas as pd
import pytest

import deeplinear as dl
from deeplinear.sweeps.grid import make_grid

TEXT = """seeds = 2
[dataset]
source = "compositional"
r = [1, 2]
[network]
method = "descent"
[bottleneck]
epochs = { from = 100, to = 300, step = 100 }
"""


def values(section, key, given):
    grid = make_grid({"dataset": "compositional", section: {key: given}})
    return [point.settings[key] for point in grid.points[section]]


def layout(grid):
    return grid.seeds, [[point.settings for point in points] for points in grid.points.values()]


@pytest.mark.parametrize(
    ("section", "key", "given", "expected"),
    [
        ("channel", "mix", {"from": 0, "to": 0.3, "step": 0.1}, [0, 0.1, 0.2, 0.3]),
        ("channel", "mix", {"from": 0, "to": 1, "count": 3}, [0, 0.5, 1]),
        ("network", "pi0", {"from": 1e-6, "to": 1e-4, "count": 3, "log": True}, [1e-6, 1e-5, 1e-4]),
        ("bottleneck", "epochs", {"from": 10, "to": 100, "count": 3, "log": True}, [10, 32, 100]),
        ("bottleneck", "epochs", {"from": 9, "to": 2, "step": -3}, [9, 6, 3]),
        ("bottleneck", "epochs", range(1, 3), [1, 2]),
        ("bottleneck", "epochs", pd.Series([5, 7]), [5, 7]),
        ("network", "hidden", [[8, 4], 6], [[8, 4], 6]),
        ("network", "modules", [["all", "a"], ["all", "b"]], [[["all", "a"], ["all", "b"]]]),
    ],
)
def test_lists_and_ranges(section, key, given, expected):
    assert values(section, key, given) == expected


def test_a_key_that_takes_a_list_is_swept_only_by_a_list_of_lists():
    one = make_grid({"dataset": {"source": "spectrum", "singular_values": [3, 2]}})
    two = make_grid({"dataset": {"source": "spectrum", "singular_values": [[3, 2], [3, 1]]}})
    assert (len(one), one.axes, len(two), two.axes) == (1, [], 2, ["singular_values"])


def test_alternatives_are_one_axis_and_are_not_crossed():
    networks = [{"depth": 1}, {"depth": 2, "hidden": [8, 16]}, {"depth": 3, "name": "deep"}]
    grid = make_grid({"dataset": "compositional", "network": networks})
    labels = [point.columns["network"] for point in grid.points["network"]]
    assert labels == ["depth 1", "depth 2", "depth 2", "deep"]
    assert grid.axes == ["network", "hidden"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"netwrok": {}}, "Nearest: 'network'"),
        ({"network": {"hiden": 3}}, r"'hiden' in \[network\]. Nearest: 'hidden'"),
        ({"network": {"epochs": 3}}, r"belongs in \[bottleneck\]"),
        ({"network": {"epoch": 3}}, r"Nearest: 'epochs', which belongs in \[bottleneck\]"),
        ({"channel": {"seeds": 3}}, "belongs at the top"),
        ({"network": {"method": ["descent", "forcast"]}}, "Nearest: 'forecast'"),
        ({"network": {"init-scale": 1, "init_scale": 2}}, "twice"),
        ({"dataset": {"source": "compositional", "nxx": 3}}, "Nearest: 'nx'"),
        ({"dataset": {"sorce": "compositional"}}, "in place of 'sorce'"),
        ({"dataset": {"source": "compositional.", "nx": 3}}, "Nearest: 'compositional'"),
        ({"dataset": {"source": "compositional:nx=2", "nx": 3}}, "both in source"),
        ({"dataset": {"source": ""}}, "source must be"),
        ({"dataset": {"source": __file__, "delimiter": 5}}, "delimiter must be text"),
        ({"dataset": {"source": __file__, "drop": [1.5]}}, "drop must be text"),
        ({"dataset": {"source": __file__, "meanign": "a"}}, "Nearest: 'meaning'"),
        ({"dataset": "spectrum"}, "needs the key 'singular_values'"),
        ({"bottleneck": {"epochs": []}}, "empty list"),
        ({"bottleneck": {"epochs": "many"}}, "epochs must be a whole number"),
        ({"bottleneck": {"rate": float("nan")}}, "rate must be a number"),
        ({"bottleneck": {"epochs": [5, 5.0]}}, "twice"),
        ({"bottleneck": {"epochs": {"from": 1, "to": 5, "stpe": 2}}}, "Nearest: 'step'"),
        ({"bottleneck": {"epochs": {"from": 5, "to": 1}}}, "leads from 5 to 1"),
        ({"channel": {"mix": {"from": 0, "to": 0.5}}}, "needs a step or a count"),
        ({"channel": {"mix": {"start": 0, "stop": 1}}}, "a range such as {from"),
        ({"table": {"tolerance": [0.1, 0.2]}}, "tolerance must be a number; got"),
        ({"dataset": {"source": "graph", "edges": pd.DataFrame([["a", "b"]])}}, "a path or a list"),
        ({"bottleneck": {"time": 10, "epochs": 5}}, "either it or epochs"),
        ({"bottleneck": {"epochs": range(1, 3000)}, "seeds": 3000}, "the limit is"),
        ({"seeds": 2, "seed": 1}, "not both"),
        ({"table": {"rows": "generation"}}, "Nearest: 'generations'"),
        ({"figure": {"measure": "los"}}, "Nearest: 'loss'"),
        ({"figure": {"measure": "structure"}}, "no measure 'structure'"),
        ({"figure": {"x": "epoch"}}, "Nearest: 'epochs'"),
        ({"figure": {"x": "generation"}}, "needs rows"),
    ],
)
def test_mistakes_are_refused_before_any_work(change, message, tmp_path):
    with pytest.raises(dl.InputError, match=message):
        dl.sweep({"dataset": "compositional", **change}, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "raw",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        ("# Größe\n" + TEXT).encode("cp1252"),
        TEXT.replace("\n", "\r").encode(),
        TEXT.replace("= ", "=\u00a0").encode(),
        f"```toml\n{TEXT}```\n".encode(),
        TEXT.replace("seeds = 2", 'Seeds = "2"').replace('"descent"', '"Descent"').encode(),
        TEXT.replace("descent", "ｄｅｓｃｅｎｔ").encode(),
    ],
)
def test_a_file_as_editors_save_it(raw, tmp_path):
    (tmp_path / "plain.toml").write_text(TEXT)
    (tmp_path / "other.toml").write_bytes(raw)
    assert layout(make_grid(tmp_path / "other.toml")) == layout(make_grid(tmp_path / "plain.toml"))
    assert len(make_grid(tmp_path / "other.toml")) == 12


@pytest.mark.parametrize(
    ("line", "cure"),
    [
        ("method = descent", "quotation marks"),
        ("method = “descent”", "straight"),
        ("bias = True", "lower case"),
        ("pi0 = 0,001", "decimals with a point"),
        ("pi0 = .001", "both sides"),
        ("depth: 2", "key = value"),
        ("[dataset]", "once"),
    ],
)
def test_a_slip_in_the_toml_is_named_with_its_cure(line, cure, tmp_path):
    (tmp_path / "grid.toml").write_text(TEXT.replace('method = "descent"', line), "utf-8")
    with pytest.raises(dl.InputError, match=f"line 6.*{cure}"):
        make_grid(tmp_path / "grid.toml")


def test_paths_start_at_the_file_and_may_have_backslashes(tmp_path, run):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "norms.csv").write_text("item,a,b\nx,1,0\ny,1,1\n")
    (tmp_path / "grid.toml").write_text('dataset = "data\\norms.csv"')
    assert run(tmp_path / "grid.toml")["status"].tolist() == ["done"]
