"""Untrained networks have structure, and must not be credited with it."""

from pathlib import Path

import numpy as np
import pytest

import deeplinear as dl
from deeplinear.learners.cautions import is_untrained

LEXICON = Path(__file__).parents[1] / "cases" / "random_lexicon.csv"
COLUMNS = ["--meaning", "shape,colour,motion", "--signal", "word"]


@pytest.fixture(scope="module")
def lexicon():
    return dl.read_lexicon(LEXICON, meaning=["shape", "colour", "motion"], signal="word")


def test_one_epoch_leaves_a_deep_network_untrained(lexicon):
    assert is_untrained(dl.language.iterate_words(lexicon, epochs=1, generations=1)[0])
    assert not is_untrained(dl.language.iterate_words(lexicon, generations=1)[0])


def test_faint_outputs_that_come_from_the_lesson_are_trained(lexicon):
    run = dl.learn(lexicon.dataset(), dl.Network(depth=1, init_scale=1e-9), epochs=1, rate=1e-3)
    assert run.loss[-1] > 0.99 * run.loss[0]
    assert not is_untrained(run)


def test_bottlenecks_gives_untrained_cells_a_region_of_their_own(cli):
    grid = ["--times", "0.1,0.3,80", "--taught", "14", "--chains", 2]
    result = cli("bottlenecks", LEXICON, *COLUMNS, *grid, "--json", "--out", "map.svg")
    regions = [cell["region"] for cell in result.json()["regions"]]
    assert regions == ["untrained", "untrained", "compositional"]
    assert "times up to 0.3" in result.err and "longer --times" in result.json()["notes"][0]
    assert "untrained" in Path("map.svg").read_text()


def test_a_narrow_random_layer_is_not_systematic():
    data, network = dl.Dataset(targets=np.eye(8)), dl.Network(hidden=3, init_scale=1.0)
    row = dl.systematicity.verdicts(dl.learn(data, network, epochs=1, rate=1e-3)).iloc[0]
    assert row["output_rcr"] < row["whole_output_rcr"]
    assert row["holds"] is False and "untrained" in row["reason"]


def test_the_page_does_not_credit_untrained_words(lexicon, tmp_path):
    chain = dl.language.iterate_words(lexicon, epochs=1, generations=2)
    findings = dl.report(chain, tmp_path / "a.html").read_text("utf-8").split('id="figures"')[0]
    assert "comes from the starting weights" in findings


@pytest.mark.parametrize("command", ["learn", "iterate"])
def test_commands_say_that_nothing_was_learned(cli, command):
    result = cli(command, LEXICON, *COLUMNS, "--epochs", 1, "--json")
    assert "comes from the starting weights" in result.err
    assert any(note.endswith("Raise --epochs.") for note in result.json()["notes"])
