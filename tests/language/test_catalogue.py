import numpy as np
import pytest

import deeplinear as dl
from deeplinear import language

GRID = {"dataset": "random_language", "bottleneck": {"generations": 2}, "seeds": [0]}


@pytest.fixture
def own_measures():
    """Local functions, which a worker can no more import than those of a user's script."""

    def length(lexicon):
        return np.mean([len(word) for word in lexicon.spoken])

    language.add_measure("length", length, "Letters a word")
    language.add_measure("growth", lambda lexicon, parent: length(lexicon) - length(parent))
    yield
    language.remove_measure("length")
    language.remove_measure("growth")


def test_added_measures_reach_tables_figures_and_the_page(own_measures, holistic, tmp_path):
    chain = language.iterate_words(holistic, generations=2, records=2)
    table = language.measure(chain, 0)
    lengths = language.word_table(chain).map(len).mean()
    assert table["length"].tolist() == pytest.approx(lengths.tolist())
    assert table["growth"].tolist() == pytest.approx(lengths.diff().tolist(), nan_ok=True)
    assert "growth: there is no parent" in table["undefined"][0]
    titles = [ax.get_title("left") for ax in dl.plot.language_measures(table)]
    assert any(title.endswith("  Letters a word") for title in titles)
    assert titles[1].startswith(r"$\bf{B}$")
    dl.report(chain, tmp_path / "page.html")
    assert "Letters a word" in (tmp_path / "page.html").read_text()


def test_added_measures_travel_to_a_sweeps_workers(own_measures):
    row = dl.sweep(GRID, workers=1).iloc[0]
    chain = language.iterate_words(dl.lexicon.random_language(), generations=2)
    expected = language.measure(chain, 0).iloc[-1]
    assert (row["length"], row["growth"]) == pytest.approx((expected["length"], expected["growth"]))


def test_a_measure_cannot_take_the_column_of_a_sweeps_setting():
    rate = language.add_measure("rate", len)
    language.remove_measure("rate")
    with pytest.raises(dl.InputError, match="Rename that measure"):
        dl.sweep(GRID | {"table": {"measures": [rate]}})


def test_only_the_chosen_measures_are_computed(holistic):
    table = language.measure(holistic, measures="topsim, distinct")
    assert list(table) == ["answered", "missing", "topsim", "distinct", "undefined"]
    with pytest.raises(dl.InputError, match="Nearest: 'topsim'"):
        language.measure(holistic, measures=["topsym"])
    with pytest.raises(dl.InputError, match="Nearest: 'topsim'"):
        dl.sweep(GRID | {"table": {"measures": ["topsym"]}})


@pytest.mark.parametrize(
    ("name", "function", "message"),
    [
        ("structure", len, "already have a column"),
        ("loss", len, "already have a column"),
        ("two words", len, "letters, digits"),
        ("mine", 3, "function of a lexicon"),
        ("mine", lambda a, b, c: 0, "function of a lexicon"),
    ],
)
def test_bad_measures_are_refused(name, function, message):
    with pytest.raises(dl.InputError, match=message):
        language.add_measure(name, function)


def test_a_measure_must_give_a_number(holistic):
    wordy = language.add_measure("wordy", lambda lexicon: "many")
    language.remove_measure("wordy")
    with pytest.raises(dl.InputError, match="'wordy' must be a number"):
        language.measure(holistic, measures=[wordy])
