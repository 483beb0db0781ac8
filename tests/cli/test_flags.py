"""The library's messages as the command line words them."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from deeplinear.cli.app import build
from deeplinear.cli.terminal import use_flags_of, with_flags
from deeplinear.sweeps import engines


@pytest.mark.parametrize(
    ("command", "message", "expected"),
    [
        ("learn", "Lower `init_scale`.", "Lower --init-scale."),
        ("learn", "batch_size must be small.", "--batch-size must be small."),
        ("learn", "No. Use `method='descent'`.", "No. Use --method descent."),
        ("learn", "No. Give `item='my name'`.", "No. Give --item 'my name'."),
        ("learn", "No. Give `header=False`.", "No. Give --no-header."),
        ("learn", "No. Give `transpose=True`.", "No. Give --transpose."),
        ("learn", "Too large. Try `top`. Or stop.", "Too large. Try --top. Or stop."),
        ("language", "Too large. Try `top`. Or stop.", "Too large. Or stop."),
        ("language", "Too many `epochs`.", "Too many epochs."),
        (
            "inflect",
            "No. Use fewer `generations` or `records`.",
            "No. Use fewer --generations or records.",
        ),
    ],
)
def test_parameters_become_the_flags_that_the_command_has(command, message, expected):
    use_flags_of(build(command).commands[command].params)
    assert with_flags(message) == expected


def test_a_sweep_keeps_the_cause_and_the_advice_that_name_its_keys(cli, monkeypatch):
    monkeypatch.setattr(engines, "LocalWorkers", ThreadPoolExecutor)
    Path("a.toml").write_text('dataset = "toy"\nnetwork.method = "theory"\nchannel.noise = 1')
    result = cli("sweep", "a.toml")
    assert "the channel changes the modes. Use method='descent'." in result.err
    assert "`" not in result.out + result.err
