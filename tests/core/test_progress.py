"""The warning of a long job, on a clock that the tests move."""

from types import SimpleNamespace

import pytest

from deeplinear.core import progress as module
from deeplinear.core.progress import (
    announce_if_long,
    duration_text,
    no_progress,
    progress,
    progress_through,
)
from deeplinear.errors import InputError, TooLargeError


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, said=[])
    monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: clock.now))
    token = module._announcer.set(lambda text: clock.said.append((clock.now, text)))
    yield clock
    module._announcer.reset(token)


def work(clock, seconds, advice=""):
    with progress("Counting", len(seconds), advice) as advance:
        for step in seconds:
            clock.now += step
            advance(1)


def test_a_long_job_says_so_once_in_its_first_seconds(clock):
    work(clock, [0.25] * 2400, lambda: "Count less.")
    assert clock.said == [(1.5, "Counting will take about 10 minutes. Count less.")]


@pytest.mark.parametrize("seconds", [[0.25] * 100, [20] + [0.01] * 999, [2, 8] + [0.01] * 999])
def test_a_short_job_is_silent_even_if_it_begins_by_compiling(clock, seconds):
    work(clock, seconds)
    assert not clock.said


def test_short_parts_add_up_under_the_advice_of_the_whole(clock):
    with progress("The chain", 20, "Use fewer.") as advance:
        for _ in range(20):
            work(clock, [0.25] * 12, "Count less.")
            advance(1)
    assert clock.said == [(1.5, "The chain will take about 60 seconds. Use fewer.")]


def test_uneven_marks_count_by_their_distance(clock):
    reached = 0
    with progress_through("Training", [n**2 for n in range(41)]) as marks:
        for mark in marks:
            work(clock, [0.25] * (mark - reached))
            reached = mark
    assert clock.said == [(1.5, "Training will take about 7 minutes.")]


def test_a_worker_is_silent(clock):
    with no_progress():
        work(clock, [1] * 100)
        announce_if_long("Solving", 1e6)
    assert not clock.said


def test_a_known_cost_is_announced_on_stderr_without_a_terminal(capsys):
    announce_if_long("Solving", 29, "Never said.")
    announce_if_long("Solving", 7200, "Use less.")
    assert capsys.readouterr() == ("", "Note: Solving will take about 2 hours. Use less.\n")
    assert duration_text(1e11) == "3,200 years"


def test_a_known_length_is_announced_once_before_the_work(clock):
    with progress("Counting", 400, "Count less.", seconds=100) as advance:
        assert clock.said == [(0, "Counting will take about 2 minutes. Count less.")]
        for _ in range(400):
            clock.now += 0.25
            advance(1)
    assert len(clock.said) == 1


@pytest.mark.parametrize(
    ("seconds", "said"), [(14, []), (18, ["Counting will take about 20 seconds."])]
)
def test_an_estimate_is_announced_if_twice_as_much_would_be_long(clock, seconds, said):
    with progress("Counting", 1, seconds=seconds):
        assert [text for _, text in clock.said] == said


def test_an_estimate_that_proves_far_too_short_is_corrected(clock):
    with progress("Counting", 1200, "Count less.", seconds=40) as advance:
        for _ in range(1200):
            clock.now += 0.25
            advance(1)
    assert clock.said[1:] == [(40.5, "Counting will take about 5 minutes. Count less.")]


def test_compiling_does_not_overrule_the_sizes(clock):
    with progress("Counting", 100, seconds=1) as advance:
        for step in [20] + [0.01] * 99:
            clock.now += step
            advance(1)
    assert not clock.said


def test_a_job_of_days_is_refused_in_its_first_seconds_unless_allowed(clock, monkeypatch):
    def endless(**keywords):
        with progress("Counting", 1e6, "Count less.", **keywords) as advance:
            for _ in range(10):
                clock.now += 0.25
                advance(1)

    with pytest.raises(TooLargeError, match=r"would take about 3 days\. Count less\."):
        endless()
    assert clock.now == 1.5
    endless(unlimited=True)
    monkeypatch.setenv("DEEPLINEAR_MOST_HOURS", "inf")
    endless()
    assert len(clock.said) == 2
    monkeypatch.setenv("DEEPLINEAR_MOST_HOURS", "long")
    with pytest.raises(InputError, match="a number of hours"):
        endless()
