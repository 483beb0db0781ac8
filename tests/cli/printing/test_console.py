"""Printing where the stream is as on Windows."""

import errno
import io
import sys

import pytest

from deeplinear.cli.printing.console import print_table
from deeplinear.cli.terminal import say


@pytest.mark.parametrize("encoding", ["cp1252", "cp437", "ascii"])
def test_symbols_are_spelled_out_and_columns_stay_in_line(monkeypatch, encoding):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(sent := io.BytesIO(), encoding))
    print_table("Modes", ["λ", "Items"], [(0.5, "a ↔ b"), (0.25, "λυκος")])
    lines = sent.getvalue().decode(encoding).splitlines()
    header, first, second = (line for line in lines[2:] if any(map(str.isalpha, line)))
    assert header.startswith("lambda")
    assert header.index("Items") == first.index("a <-> b") == second.index(r"\u03bb\u03c5")


def test_the_help_is_spelled_out_too(cli, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(sent := io.BytesIO(), "cp1252"))
    assert cli("iterate", "--help").code == 0
    assert b"--generations" in sent.getvalue()
    assert b"\\u" not in sent.getvalue()


@pytest.mark.parametrize(("number", "closed"), [(errno.EINVAL, True), (errno.ENOSPC, False)])
def test_only_a_closed_pipe_is_passed_over(monkeypatch, tmp_path, number, closed):
    class Failing(io.TextIOWrapper):
        def write(self, text):
            raise OSError(number, "failed")

    with Failing((tmp_path / "out").open("wb")) as stream, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", stream)
        if closed:
            say("lost")
            stream.buffer.write(b"sent nowhere")
        else:
            with pytest.raises(OSError, match="failed"):
                say("lost")
    assert (tmp_path / "out").read_bytes() == b""
