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
from deeplinear.cli.printing.results import settings_line
from deeplinear.reporting import findings, mode_tables
from deeplinear.reporting import page as pages
from deeplinear.reporting import slider_stops as frames
from deeplinear.reporting.frames import spread_generations
from deeplinear.reporting.terms import Terms

GENERATOR = "compositional:nx=3,ny=2,kx=3,ky=1,r=2"


def part(path, name):
    """The text of the element with this id."""
    found = re.search(rf'<(\w+)[^>]* id="{name}">(.*?)</\1>', path.read_text("utf-8"), re.S)
    return html.unescape(re.sub(r"<[^>]*>", "", found[2]))


@pytest.fixture
def page(tmp_path):
    return lambda result, **options: dl.report(result, tmp_path / "page.html", **options)


def test_findings_come_first_and_settings_last(page, living):
    text = page(dl.learn(living)).read_text("utf-8")
    assert re.findall(r'<section id="(\w+)"', text) == [
        "findings",
        "figures",
        "explorer",
        "settings",
    ]


def test_the_findings_match_a_chain_solved_by_hand(page):
    values, pi0, rate, epochs = np.array([3.0, 2.0, 1.0, 0.1]), 1e-6, 0.01, 700
    data = dl.Dataset.from_spectrum(dl.Spectrum.of_values(values))
    chain = dl.iterate(data, dl.Network(pi0=pi0), rate=rate, epochs=epochs)
    strength, gone = 1.0, -1
    while strength >= 0.01:
        strength /= 1 + (strength / pi0 - 1) * np.exp(-2 * strength * rate * epochs)
        gone += 1
    half = np.log(3 / pi0 - 1) / 6 / rate
    said = part(page(chain, tolerance=0.01), "findings")
    assert f"Mode 1 is first, half learned at epoch {half:.0f}." in said
    assert "takes 3 of the 4 modes" in said
    assert "modes 1–2 are at full strength" in said
    assert gone > 0 and f"Mode 3 is lost in generation {gone}." in said
    assert "Mode 4 is never learned" in said


def test_the_half_life_is_explained_and_names_its_generation(page, living):
    chain = dl.iterate(living)
    halved = int(np.argmax(chain.final_strengths[:, 4] < living.spectrum.asymptotes[4] / 2))
    for shown in (part(page(chain), "figures"), chain._repr_html_()):
        assert f"{halved + 1} (generation {halved})" in shown
        assert "Lost in generation" in shown and "counts the learners until" in shown


def test_a_mode_that_grew_is_not_called_weakened(page, living):
    chain = dl.iterate(living, channel=dl.channels.Decode(1.0), records=1)
    said = part(page(chain, tolerance=0.1), "findings")
    assert re.search(r"Mode 1 \([^)]*\) is strengthened, at 1\d\d%", said)


def test_figures_say_how_many_modes_they_leave_out(page):
    data = dl.Dataset.from_spectrum(dl.Spectrum.of_values(np.linspace(2, 1, 50)))
    chain = dl.iterate(data, generations=31, records=3)
    assert part(page(chain), "figures").count("strongest 32 of the 50 modes") == 2
    ax = dl.plot.strengths(chain)
    assert ax.get_legend().get_texts()[-1].get_text() == "weaker\n(30 of 41)"
    assert "the first 30 of 31" in ax.get_xlabel()


def test_a_lexicons_figure_numbers_its_learners_as_the_page_does():
    chain = dl.language.iterate_words(dl.lexicon.random_language((2, 3)), generations=2, records=3)
    strengths, _, survival = dl.plot.overview(chain)
    assert [label.get_text() for label in strengths.get_xticklabels()] == ["1", "2"]
    assert survival.lines[0].get_xdata().tolist() == [1, 2]


@pytest.mark.parametrize(
    ("options", "verdict"),
    [
        ({}, "It applies, and these results come from it"),
        ({"method": "descent"}, "It applies. These results come from training"),
        ({"batch_size": 4}, "only a guide, because training is in batches"),
        ({"learner": dl.Network(hidden=3)}, "It does not, because a hidden layer of 3"),
        ({"channel": dl.channels.Noise(0.1)}, "It does not, because the channel"),
        ({"learner": dl.Network(depth=1)}, "with no stages"),
        ({"epochs": 2}, "takes no mode to half"),
        ({"method": "descent", "records": 1}, "Too few epochs were recorded"),
    ],
)
def test_the_findings_say_what_holds(page, options, verdict):
    chain = dl.iterate(dl.datasets.toy(), generations=2, **options)
    assert verdict in part(page(chain), "findings")


@pytest.mark.parametrize("method", ["theory", "descent"])
def test_modes_that_start_above_half_strength_count_as_learned(page, method):
    data = dl.Dataset(targets=np.diag([8.0, 1.0, 0.9]))
    network = dl.Network(pi0=0.8, start="aligned")
    said = part(page(dl.learn(data, network, method=method, epochs=400, rate=0.02)), "findings")
    assert "Mode 1 " in said and "takes all 3 modes" in said
    assert "Modes 2–3 are there from the start." in said


@pytest.mark.parametrize("scale", [1e-4, 1e5])
def test_an_illusion_has_three_digits_at_any_scale(page, living, scale):
    run = dl.learn(dl.Dataset(targets=scale * living.targets))
    value = re.search(r"the value (\S+) for", part(page(run), "findings"))[1].replace(",", "")
    peak = dl.semantics.illusions(run)["peak"][0]
    assert float(value) == pytest.approx(peak, rel=5e-3)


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
    first = {name: part(path, name) for name in ("findings", "settings", "repeat")}
    assert shlex.split(first["repeat"]) == ["deeplinear", *words]
    assert ("within 0.25 of" in first["findings"]) == ("--tolerance" in words)
    path.unlink()
    assert cli("report", "my run/run.nc", "--json").json()["page"] == "my run/report.html"
    assert {name: part(path, name) for name in first} == first


def test_report_takes_a_folder_and_shows_the_tolerance_that_it_used(cli, tmp_path):
    assert cli("iterate", "toy", "--tolerance", "0.25", "--out", "chain").code == 0
    assert cli("report", "chain", "--tolerance", "-1").code == 2
    assert cli("report", "chain", "--tolerance", "0.125").code == 0
    assert "tolerance0.125" in part(tmp_path / "chain" / "report.html", "settings")


def test_the_page_gives_the_result_of_a_check_and_keeps_it(cli, tmp_path):
    keys = cli("iterate", "toy", "--generations", "2", "--check", "--out", "a", "--json").json()
    (gap,) = [row["final_gap"] for row in keys["check"]["gaps"] if row["method"] == "theory"]
    said = part(tmp_path / "a" / "report.html", "findings")
    assert f"differ by up to {gap:.2g}," in said and "No network was trained" not in said
    assert cli("report", "a", "--out", "again.html").code == 0
    assert part(tmp_path / "again.html", "findings") == said


def test_tables_that_a_command_has_found_are_not_found_again(page, living, tmp_path, monkeypatch):
    chain = dl.iterate(living)
    found = {
        "modes": dl.modes(living),
        "survival": dl.survival(chain),
        "illusions": dl.semantics.inherited_illusions(chain),
    }
    alone, columns = page(chain).read_bytes(), list(found["survival"])
    monkeypatch.delattr(pages, "modes")
    monkeypatch.delattr(mode_tables, "survival")
    monkeypatch.delattr(findings, "inherited_illusions")
    assert pages.write_page(chain, tmp_path / "shared.html", found).read_bytes() == alone
    assert list(found["survival"]) == columns


def test_the_settings_line_shows_a_bias_only_if_there_is_one(living):
    run = dl.learn(living)
    assert "bias yes" in settings_line(run.annotated(bias=True))
    assert "bias" not in settings_line(run.annotated(bias=False))


def test_report_refuses_bad_input_and_writes_nothing(cli, tmp_path):
    run = dl.learn(dl.datasets.toy())
    saved = run.save("a.nc").read_bytes()
    (tmp_path / "cut.nc").write_bytes(saved[:500])
    for words, cause in [
        (["none.nc"], "no run file"),
        (["cut.nc"], "damaged"),
        (["a.nc", "--out", "a.nc"], "must end in .html"),
        (["a.nc", "--out", "a.nc/page.html"], "Cannot write"),
        (["a.nc", "--tolerance", "0.1"], "Leave it out for one learner"),
        (["."], "no run file"),
    ]:
        result = cli("report", *words)
        assert (result.code, cause in result.err) == (2, True), result.err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.nc", "cut.nc"]
    assert (tmp_path / "a.nc").read_bytes() == saved
    with pytest.raises(dl.InputError, match="a Run or Chain"):
        dl.report(run.data, "page.html")


def test_a_costly_simulation_is_trained_again_only_when_asked(page, living, monkeypatch):
    monkeypatch.setattr(frames, "_REPLAYING", 0)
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
    assert part(again, "findings") == part(first, "findings")
    assert "tolerance=0.25" in part(again, "repeat")


def test_the_command_on_the_page_keeps_the_tolerance_of_report(cli, tmp_path):
    assert cli("iterate", GENERATOR, "--out", "run").code == 0
    assert cli("report", "run", "--tolerance", 0.25).code == 0
    shown = part(tmp_path / "run" / "report.html", "repeat")
    assert shown.endswith("deeplinear report run.nc --tolerance 0.25")


@pytest.mark.parametrize("tolerance", [None, 0.1])
def test_fates_by_mode_stand_under_those_by_dimension_only_if_asked_for(tmp_path, tolerance):
    data = dl.Dataset(targets=dl.datasets.toy().targets, weights=[8, 4, 2, 1])
    path = dl.report(dl.iterate(data, generations=2), tmp_path / "page.html", tolerance=tolerance)
    said = part(path, "findings")
    assert "dimensions survive" in said
    assert ("What is lost, and when" in said) == (tolerance is not None)
    assert "A mode is kept, at full strength" in path.read_text("utf-8")
