"""Which of its products `iterate` writes to a single file."""

from pathlib import Path

import pandas as pd


def test_a_noisy_chain_writes_its_language_as_csv_and_its_dimensions_as_a_figure(cli, examples):
    command = "iterate", examples / "living_things.csv", "--noise", 0.05, "--generations", 2
    assert cli(*command, "--out", "one.csv").code == 0
    assert pd.read_csv("one.csv", index_col="item").shape == (16, 28)
    assert cli(*command, "--out", "one.svg").code == 0
    assert "Share of the dimension" in Path("one.svg").read_text(encoding="utf-8")
