import tracemalloc

import pytest

import deeplinear as dl
from deeplinear.channels.pipeline import History
from deeplinear.reproduction import beyond

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", ["beyond-imbalance", "beyond-accumulation"])
def test_the_claims_hold_and_the_figure_is_drawn(name, tmp_path):
    result = dl.reproduce(name, out=tmp_path)
    assert result.claims["verdict"].tolist() == ["holds"] * 5
    assert (tmp_path / f"{name}.png").stat().st_size > 10_000


def test_a_channel_that_forgets_its_history_fails(monkeypatch):
    monkeypatch.setattr(History, "behind", lambda parents, original: History(original))
    monkeypatch.setattr("deeplinear.reproduction.beyond._LONG", 10)
    claims = dl.reproduce("beyond-accumulation").claims
    assert claims["holds"].tolist()[2:] == [True, True, False]


def test_the_noisy_chains_are_not_all_held_at_once():
    tracemalloc.start()
    try:
        beyond._noisy_errors()
        assert tracemalloc.get_traced_memory()[1] < 300e6
    finally:
        tracemalloc.stop()
