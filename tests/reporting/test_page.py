"""What the page says, and the commands that write it."""

import base64
import html
import json
import re
import shlex

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import deeplinear as dl
from deeplinear.reporting.explorer import spread_generations
from deeplinear.reporting.terms import Terms

GENERATOR = "compositional:nx=3,ny=2,kx=3,ky=1,r=2"


def part(path, name):
    """The text of the element with this id."""
    found = re.search(rf'<(\w+)[^>]* id="{name}">(.*?)</\1>', path.read_text("utf-8"), re.S)
    return html.unescape(re.sub(r"<[^>]*>", "", found[2]))


@pytest.fixture
def page(tmp_path):
    return lambda result, **options: dl.report(result, tmp_path / "page.html", **options)


def test_a_later_generations_page_does_not_ask_for_the_first_ones_data(page, living):
    run = dl.iterate(living, generations=3)[2]
    code, names = part(page(run), "repeat"), {"data": run.data}
    exec(code, names)
    assert "what this learner was taught" in code
    np.testing.assert_allclose(names["result"].final_strengths, run.final_strengths, atol=1e-10)


CALLS = {
    "theory": lambda data: dl.learn(data, dl.Network(depth=3)),
    "batches": lambda data: dl.learn(data, dl.Network(hidden=9), batch_size=2, seed=5),
    "rule": lambda data: dl.learn(data, dl.RuleNetwork("anti-hebbian", strength=0.05), epochs=200),
    "modular": lambda data: dl.learn(
        data, dl.Modular(list(zip(data.input_blocks, data.output_blocks, strict=True)))
    ),
    "chain": lambda data: dl.iterate(
        data,
        generations=2,
        same_start=True,
        population=dl.Population(3, 2),
        channel=[dl.channels.Noise(0.1), dl.channels.Mix(0.2), dl.channels.Sample(6)],
        records=3,
    ),
}


@pytest.mark.parametrize("kind", CALLS)
def test_the_python_on_the_page_repeats_the_run(page, kind):
    names = {"data": dl.read_data(GENERATOR)}
    result = CALLS[kind](names["data"])
    exec(part(page(result), "repeat"), names)
    np.testing.assert_allclose(names["result"].final_strengths, result.final_strengths, atol=1e-10)


@pytest.mark.parametrize("words", [["learn"], ["iterate", "--tolerance", "0.25"]])
def test_commands_write_a_page_that_report_writes_again(cli, tmp_path, words):
    words = [*words, GENERATOR, "--method", "descent", "--records", "30", "--out", "my run"]
    assert cli(*words).code == 0
    path = tmp_path / "my run" / "report.html"
    first = {name: part(path, name) for name in ("answer", "settings", "repeat")}
    assert shlex.split(first["repeat"]) == ["deeplinear", *words]
    assert ("tolerance0.25" in first["settings"]) == ("--tolerance" in words)
    path.unlink()
    assert cli("report", "my run/run.nc", "--json").json()["page"] == "my run/report.html"
    assert {name: part(path, name) for name in first} == first


def test_report_takes_a_folder_and_shows_the_tolerance_that_it_used(cli, tmp_path):
    assert cli("iterate", "toy", "--tolerance", "0.25", "--out", "chain").code == 0
    assert cli("report", "chain", "--tolerance", "-1").code == 2
    assert cli("report", "chain", "--tolerance", "0.125").code == 0
    assert "tolerance0.125" in part(tmp_path / "chain" / "report.html", "settings")


def test_report_refuses_bad_input_and_writes_nothing(cli, tmp_path):
    run = dl.learn(dl.datasets.toy())
    saved = run.save("a.nc").read_bytes()
    (tmp_path / "cut.nc").write_bytes(saved[:500])
    for words, cause in [
        (["none.nc"], "no run file"),
        (["cut.nc"], "damaged"),
        (["a.nc", "--out", "a.png"], "must end in .html"),
        (["a.nc", "--out", "a.nc/page.html"], "Cannot write"),
        (["a.nc", "--tolerance", "0.1"], "Leave it out for one learner"),
        (["."], "is a folder"),
    ]:
        result = cli("report", *words)
        assert (result.code, cause in result.err) == (2, True), result.err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.nc", "cut.nc"]
    assert (tmp_path / "a.nc").read_bytes() == saved
    with pytest.raises(dl.InputError, match="a Run or Chain"):
        dl.report(run.data, "page.html")


def test_a_costly_simulation_is_trained_again_only_when_asked(page, living, monkeypatch):
    monkeypatch.setattr("deeplinear.reporting.explorer._REPLAYING", 0)
    chain = dl.iterate(living, generations=3, method="descent", records=30)

    def epoch_counts(**options):
        data = json.loads(part(page(chain, **options), "explorer-data"))
        return [len(generation["epochs"]) for generation in data["generations"]]

    assert epoch_counts() == [30, 2, 2]
    assert "--all-epochs" in part(page(chain), "limits")
    assert epoch_counts(all_epochs=True) == [30, 30, 30]


@given(st.integers(1, 100_000), st.integers(12, 400))
def test_the_generations_shown_are_distinct_and_hold_both_ends(count, most):
    shown = spread_generations(count, most)
    assert shown == sorted(set(shown)) and len(shown) == min(count, most)
    assert {0, max(count - 2, 0), count - 1} <= set(shown) <= set(range(count))


@given(st.integers(1, 20), st.integers(1, 20), st.integers(-6, 6), st.integers(0, 99))
def test_the_stated_error_bounds_the_real_one(rows, columns, power, seed):
    rng = np.random.default_rng(seed)
    table = rng.normal(size=(rows, 20)) * 0.4 ** np.arange(20) @ rng.normal(size=(20, columns))
    table *= 10.0**power
    terms = Terms(1e-4 * 10.0**power)
    terms.add_table(table)
    left, right, weights, _ = (
        np.frombuffer(base64.b64decode(array["text"]), array["kind"]).astype(float)
        for array in terms.payload().values()
    )
    rebuilt = left.reshape(-1, rows).T * weights @ right.reshape(-1, columns) / 32767**2
    assert np.abs(rebuilt - table).max() <= terms.error < 2e-3 * 10.0**power


@pytest.mark.parametrize("records", [7, [0, 3, 11], None])
def test_the_python_on_the_page_keeps_the_records_and_the_tolerance(tmp_path, monkeypatch, records):
    monkeypatch.chdir(tmp_path)
    names = {"data": dl.read_data(GENERATOR)}
    chain = dl.iterate(names["data"], generations=2, records=records)
    first = dl.report(chain, "first.html", tolerance=0.25)
    exec(part(first, "repeat"), names)
    assert names["result"].schedule == chain.schedule
    again = tmp_path / "report.html"
    assert part(again, "answer") == part(first, "answer")
    assert "tolerance=0.25" in part(again, "repeat")


def test_the_command_on_the_page_keeps_the_tolerance_of_report(cli, tmp_path):
    assert cli("iterate", GENERATOR, "--out", "run").code == 0
    assert cli("report", "run", "--tolerance", 0.25).code == 0
    shown = part(tmp_path / "run" / "report.html", "repeat")
    assert shown.endswith("deeplinear report run.nc --tolerance 0.25")
