import pytest

import deeplinear as dl
from deeplinear import semantics
from deeplinear.reproduction import runner

pytestmark = pytest.mark.slow

#: semantic-fig2 needs an extra, and is tested with the nonlinear networks.
STUDIES = [name for name in runner.studies("semantic") if name != "semantic-fig2"]
OVERSTATED = {"semantic-fig7": 2}


@pytest.mark.parametrize("name", STUDIES)
def test_the_claims_hold_and_the_figure_is_drawn(name, tmp_path):
    result = dl.reproduce(name, out=tmp_path)
    assert len(result.claims) >= 2
    assert result.holds, result.claims[~result.claims["holds"]].to_string()
    assert (result.claims["verdict"] == "overstated").sum() == OVERSTATED.get(name, 0)
    assert (tmp_path / f"{name}.png").stat().st_size > 10_000


def test_a_claim_fails_when_the_measure_is_wrong(monkeypatch):
    right = semantics.project_feature
    monkeypatch.setattr(semantics, "project_feature", lambda *a, **k: right(*a, **k) ** 3)
    assert not dl.reproduce("semantic-fig10").holds
