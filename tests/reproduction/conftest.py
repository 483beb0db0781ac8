import pytest

from deeplinear.learners.linear import steppers


@pytest.fixture
def frozen_learner(monkeypatch):
    """Gradient descent that never changes a weight."""
    monkeypatch.setattr(steppers.FullBatch, "advance", lambda self, layers, epochs: layers)
