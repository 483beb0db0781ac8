"""Studies that run in several processes give what they give in one."""

import pandas as pd
import pytest

import deeplinear as dl
from deeplinear.reproduction import runner
from deeplinear.sweeps import engines

pytestmark = pytest.mark.slow

NAMES = [f"iterated-{name}" for name in ("fig4", "fig3", "forgetting", "illusions", "eq14")]


def test_workers_change_no_row_and_no_figure(tmp_path):
    alone, shared = (dl.reproduce(NAMES, workers=count) for count in (1, 2))
    pd.testing.assert_frame_equal(alone.claims, shared.claims)
    assert list(alone.claims["study"].unique()) == NAMES
    # The PDF is drawn here, from what the worker measured.
    for kind in ("png", "pdf"):
        assert alone.figures[NAMES[0]].image(kind) == shared.figures[NAMES[0]].image(kind)


def test_the_study_of_a_worker_that_dies_is_run_again(monkeypatch):
    def die(*_):
        raise engines.WorkerDiedError

    monkeypatch.setattr(engines.LocalWorkers, "_call", die)
    result = dl.reproduce(NAMES, workers=2)
    assert result.holds and list(result.findings) == NAMES


def test_a_study_without_its_extra_is_left_out(monkeypatch):
    def lacking():
        raise dl.MissingExtraError.of("nonlinear", "This study")

    monkeypatch.setitem(runner.STUDIES, NAMES[0], (lacking, "Fig 4"))
    result = dl.reproduce(NAMES[:3])
    assert list(result.findings) == NAMES[1:3] and NAMES[0] in result.notes[0]


def test_no_workers_are_refused():
    with pytest.raises(dl.InputError, match="workers"):
        dl.reproduce(NAMES, workers=0)
