"""The library's messages as the command line words them."""

import pytest

from deeplinear.cli.app import build
from deeplinear.cli.printing.flags import use_flags_of, with_flags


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
    ],
)
def test_parameters_become_the_flags_that_the_command_has(command, message, expected):
    use_flags_of(build(command).commands[command].params)
    assert with_flags(message) == expected
