import pytest

from deeplinear.learners.linear import simulation


@pytest.fixture
def frozen_learner(monkeypatch):
    """Gradient descent that never changes a weight."""
    monkeypatch.setattr(simulation, "descend", lambda layers, *_, **task: layers)
