import pytest


@pytest.fixture
def saved(tmp_path):
    """Save a table whose lines are parted by slashes."""

    def save(text):
        (tmp_path / "t.csv").write_text(text.replace("/", "\n"), encoding="utf-8")
        return tmp_path / "t.csv"

    return save
