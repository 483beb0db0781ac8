"""Fates, on strengths that are written down and on real chains."""

from dataclasses import dataclass

import numpy as np
import pytest

import deeplinear as dl


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Diagonal(dl.LinearRun):
    diagonal: tuple

    def weights(self, epoch=None):
        return [np.diag(self.diagonal)]


def fates(asymptotes, *histories, tolerance=0.01):
    """The survival of a chain whose modes end their generations with these strengths."""
    data, schedule = dl.Dataset(targets=np.diag(asymptotes)), dl.Schedule(1, 0.1, 1)
    runs = [(Diagonal(data, schedule, diagonal=row),) for row in zip(*histories, strict=True)]
    return dl.survival(dl.Chain(tuple(runs)), tolerance)


def test_each_fate_follows_from_the_strengths():
    histories = {
        "kept": [6, 6, 5.995],
        "strengthened": [5, 5.2, 5.5],
        "weakened": [4, 3, 2.5],
        "partly learned": [1, 1.5, 2],
        "lost": [2, 0.5, 0.005],
        "never learned": [0.001, 0, 0],
    }
    table = fates([6, 5, 4, 3, 2, 1], *histories.values())
    assert table["fate"].tolist() == list(histories)
    assert table["lost_in"].dropna().to_dict() == {4: 2}
    assert table["half_life"][4] == 2
    assert not table.attrs["noisy"]


def test_noise_around_zero_neither_delays_a_loss_nor_undoes_it():
    falling = [3, 2, 1, 0.02, -0.05, 0.06, -0.04, 0.07, -0.03, 0.04]
    wandering = [0, 0.04, -0.06, 0.03, -0.02, 0.05, -0.05, 0.01, -0.04, 0.06]
    table = fates([4, 3, 2, 0.05], [0.6] * 10, falling, wandering, [0.05] * 10)
    assert table["fate"].tolist() == ["weakened", "lost", "never learned", "kept"]
    assert table["lost_in"][1] == 3
    assert table.attrs["noisy"]


def test_a_mode_that_comes_back_is_lost_only_when_it_goes_for_good():
    assert fates([2], [2, 0, 1.5, 1, 0, 0])["lost_in"].tolist() == [4]


def test_sampled_outputs_strengthen_the_mean_and_drown_the_rest(examples):
    data = dl.read_table(examples / "living_things.csv")
    table = dl.survival(dl.iterate(data, channel=dl.channels.Decode(1.0), records=1))
    assert table["fate"][0] == "strengthened" and table["last"][0] > table["asymptote"][0]
    assert not (table["fate"].eq("weakened") & (table["last"] > table["first"])).any()
    # Mode 2 hovers at a fifth of its strength, and never changes sign.
    assert table["fate"][1:5].tolist() == ["weakened", "lost", "lost", "lost"]
    assert table["lost_in"].max() <= 2
    assert "weakened" not in set(table["fate"][8:])


def test_a_lexicons_learners_count_from_one():
    lexicon = dl.lexicon.random_language((2, 3), seed=0)
    chain = dl.language.iterate_words(lexicon, channel=[], records=1)
    table = dl.survival(chain)
    mode = table["lost_in"].idxmax()
    learner, tolerance = int(table["lost_in"][mode]) - 1, table.attrs["tolerance"]
    assert chain[learner].final_strengths[mode] < tolerance
    assert chain[learner - 1].final_strengths[mode] >= tolerance


def test_a_run_is_refused():
    with pytest.raises(dl.InputError, match="iterate"):
        dl.survival(dl.learn(dl.datasets.toy()))
