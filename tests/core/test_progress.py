"""Progress and the refusal of endless work, on a clock that the tests move."""

import io
import time
from types import SimpleNamespace

import pytest

from deeplinear import progress as module
from deeplinear.errors import InputError, TooLargeError
from deeplinear.progress import duration_text, no_progress, progress, progress_through


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


@pytest.fixture
def first_line(monkeypatch):
    """Waits for the next line on a piped stderr that comes after the call."""
    monkeypatch.setattr(module, "_LINE_AFTER", 0.001)
    monkeypatch.setattr(module, "_LINE_EVERY", 0.001)
    monkeypatch.setattr(module, "sys", SimpleNamespace(stderr=(stream := io.StringIO())))

    def wait():
        # One line may have been half made already.
        wanted = stream.getvalue().count("\n") + 2
        for _ in range(10_000):
            if stream.getvalue().count("\n") >= wanted:
                return stream.getvalue().splitlines()[wanted - 1]
            time.sleep(0.001)
        pytest.fail("no line came")

    wait.stream = stream
    return wait


def steps(clock, advance, seconds):
    for step in seconds:
        clock.now += step
        advance(1)


def test_a_pipe_gets_the_time_left_and_the_advice_once(clock, first_line):
    with progress("Counting", 2400, lambda: "Count less.") as advance:
        steps(clock, advance, [0.25] * 600)
        assert first_line().startswith("Counting: 25% done, about 8 minutes left.")
        first_line()
    assert first_line.stream.getvalue().count("Count less.") == 1


def test_compiling_does_not_count_towards_the_time_left(clock, first_line):
    with progress("Counting", 100) as advance:
        steps(clock, advance, [20] + [0.5] * 9)
        assert first_line().startswith("Counting: 10% done, about 45 seconds left.")


def test_one_long_step_says_how_long_it_has_taken(clock, first_line):
    with progress("Solving", 1):
        clock.now += 40
        assert first_line() == "Solving: 40 seconds so far."


def test_parts_fill_the_steps_of_the_whole(clock, first_line):
    with progress("The chain", 20), progress("Training", 12) as advance:
        steps(clock, advance, [0.5] * 12)
        assert first_line().startswith("The chain: 5% done, about 2 minutes left.")


def test_uneven_marks_count_by_their_distance(clock, first_line):
    with progress_through("Training", [0, 10, 100]) as marks:
        for mark in marks:
            if mark == 100:
                assert first_line().startswith("Training: 10% done, about 3 minutes left.")
            clock.now += 2 * mark


def test_a_terminal_gets_a_bar(clock, monkeypatch):
    terminal = type("Terminal", (io.StringIO,), {"isatty": lambda self: True})()
    monkeypatch.setattr("sys.stderr", terminal)
    monkeypatch.setattr(module, "_BAR_AFTER", 0)
    monkeypatch.setenv("TERM", "xterm")
    with progress("Counting [b]", 100) as advance:
        steps(clock, advance, [1] * 50)
        deadline = time.monotonic() + 10
        while "left" not in terminal.getvalue() and time.monotonic() < deadline:
            time.sleep(0.01)
    assert "Counting [b]" in terminal.getvalue()
    assert "50% done, about 50 seconds left" in terminal.getvalue()


def test_a_worker_is_silent_but_still_refuses(clock, first_line):
    with no_progress(), pytest.raises(TooLargeError), progress("Counting", 1e6) as advance:
        time.sleep(0.02)
        steps(clock, advance, [1] * 10)
    assert not first_line.stream.getvalue()


def test_a_job_of_days_is_refused_in_its_first_seconds_unless_allowed(clock, monkeypatch):
    def endless(**keywords):
        with progress("Counting", 1e6, "Count less.", **keywords) as advance:
            steps(clock, advance, [0.25] * 10)

    with pytest.raises(TooLargeError, match=r"would take about 3 days\. Count less\."):
        endless()
    assert clock.now == 1.5
    endless(unlimited=True)
    monkeypatch.setenv("DEEPLINEAR_MOST_HOURS", "inf")
    endless()
    monkeypatch.setenv("DEEPLINEAR_MOST_HOURS", "long")
    with pytest.raises(InputError, match="a number of hours"):
        endless()
    assert duration_text(1e11) == "3,200 years"
