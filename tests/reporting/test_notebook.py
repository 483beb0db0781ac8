import base64
import html
import inspect
import re

import matplotlib.pyplot as plt
import pytest

import deeplinear as dl


def cells(shown):
    rows = re.findall(r"<tr>(.*?)</tr>", shown._repr_html_(), re.S)
    return [list(map(html.unescape, re.findall(r"<t[dh][^>]*>(.*?)</t[dh]>", row))) for row in rows]


def test_a_dataset_shows_the_corner_of_its_table(living):
    header, *rows = cells(living)
    assert header[1:] == list(living.output_names[:12])
    assert [row[0] for row in rows] == list(living.item_names[:10])
    assert [list(map(float, row[1:])) for row in rows] == living.targets[:10, :12].tolist()
    assert "16 items" in living._repr_html_()


def test_a_spectrum_shows_a_row_for_each_tied_group():
    spectrum = dl.Spectrum.of_values([3, 1], [2, 4], [1, 5])
    expected = [["1", "3", "2", "1.5"], ["2–6", "1", "4", "0.25"]]
    assert cells(spectrum)[1:] == cells(dl.Dataset.from_spectrum(spectrum))[1:] == expected


@pytest.mark.parametrize(("make", "column"), [(dl.learn, "Last share"), (dl.iterate, "Last share")])
def test_runs_and_chains_show_one_figure_and_their_modes(make, column):
    result, open_figures = make(dl.datasets.toy()), plt.get_fignums()
    (image,) = re.findall(r'base64,([^"]+)', result._repr_html_())
    assert base64.b64decode(image).startswith(b"\x89PNG")
    assert column in cells(result)[0]
    assert plt.get_fignums() == open_figures


def test_a_plan_shows_its_numbers_or_why_there_is_none():
    plan = dl.plan(dl.datasets.toy(), keep=2)
    assert f"{plan.epochs:,} epochs" in plan._repr_html_()
    assert "No plan keeps" in dl.plan(dl.datasets.toy(), keep=3)._repr_html_()


def test_names_stay_text(awkward):
    assert [row[0] for row in cells(awkward)[1:]] == list(awkward.item_names)
    for shown in (awkward, dl.learn(awkward), dl.plan(awkward, keep=1)):
        text = shown._repr_html_()
        assert awkward.name in html.unescape(text)
        assert not re.search("<b>|script>|</title>", text)
        assert "mathjax_ignore" in text


@pytest.mark.parametrize("name", sorted(set(dl.plot.__all__) - {"save"}))
def test_every_drawing_function_takes_axes(name):
    parameter = inspect.signature(getattr(dl.plot, name)).parameters["ax"]
    assert parameter.default is None
