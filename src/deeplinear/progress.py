"""Telling the user about long work, from its measured pace.

A terminal gets a bar with the time left, and a pipe or a notebook a plain line now and then. Work
that would take days is refused in its first seconds.
"""

import _thread
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from deeplinear.errors import TooLargeError, invalid

_Item = TypeVar("_Item")

#: Sentences on why a task is long and what would shorten it; or a function that works them out.
Advice = str | Callable[[], str]

# A job that would take more hours than this is refused, unless the variable allows more.
_MOST_HOURS, _HOURS_VARIABLE = 24, "DEEPLINEAR_MOST_HOURS"
# Seconds before the bar appears, before the first plain line, and between plain lines at most.
_BAR_AFTER, _LINE_AFTER, _LINE_EVERY = 1.0, 10.0, 300.0
# Advice is given once the time left is over so many seconds.
_WORTH_SHORTENING = 30.0
# The pace is that of the fastest of so many stretches, since some go on importing and compiling.
_STRETCHES, _STRETCH_SECONDS = 3, 0.5

# Takes the finished share of the enclosing task's current step.
_enclosing: ContextVar[Callable[[float], None] | None] = ContextVar("enclosing", default=None)
_shown: ContextVar[bool] = ContextVar("shown", default=True)
_reword: ContextVar[Callable[[str], str]] = ContextVar("reword", default=str)


def reword_advice_with(reword: Callable[[str], str]) -> None:
    """Pass all advice through `reword`, as the command line does to name its flags."""
    _reword.set(reword)


def duration_text(seconds: float) -> str:
    """Such as "40 seconds" or "3 hours"."""
    for unit, size in (("years", 31_557_600), ("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 1.5 * size:
            return f"{float(f'{seconds / size:.2g}'):,.0f} {unit}"
    return f"{max(5 * round(seconds / 5), 5)} seconds"


class _Pace:
    """How far a task is, and how long the rest takes at the pace of its latest stretches."""

    def __init__(self, description: str, advice: Advice, unlimited: bool) -> None:
        self.description, self.advice, self._unlimited = description, advice, unlimited
        self.started = self._since = time.monotonic()
        self.share = self._marked = 0.0
        self.seconds_left: float | None = None
        self._paces: deque[float] = deque(maxlen=_STRETCHES)

    def update(self, share: float) -> None:
        now, self.share = time.monotonic(), share
        if share <= self._marked or now - self._since < _STRETCH_SECONDS:
            return
        self._paces.append((now - self._since) / (share - self._marked))
        self._since, self._marked = now, share
        self.seconds_left = (1 - share) * min(self._paces)
        if len(self._paces) == _STRETCHES and not self._unlimited:
            self._refuse_if_endless(self.seconds_left)

    def cure(self) -> str:
        return self.advice() if callable(self.advice) else self.advice

    def state(self) -> str:
        if (left := self.seconds_left) is None:
            return f"{duration_text(time.monotonic() - self.started)} so far"
        return f"{self.share:.0%} done, about {duration_text(left)} left"

    def _refuse_if_endless(self, seconds: float) -> None:
        given = os.environ.get(_HOURS_VARIABLE) or _MOST_HOURS
        try:
            hours = float(given)
        except ValueError:
            raise invalid(_HOURS_VARIABLE, "a number of hours, or inf", given) from None
        if seconds > 3600 * hours:
            said = [f"{self.description} would take about {duration_text(seconds)}.", self.cure()]
            said.append(f"To wait over {hours:g} hours, raise the environment's {_HOURS_VARIABLE}.")
            raise TooLargeError(" ".join(filter(None, said)))


class _Display:
    """Shows a pace on stderr. It has a thread, so that one long step does not look like a hang."""

    def __init__(self, pace: _Pace) -> None:
        self.finished, self._showing = threading.Event(), threading.Lock()
        self._pace, self._reword, self._advised = pace, _reword.get(), False
        # Waiting for a `Thread` to start and to end would take longer than many a task does.
        _thread.start_new_thread(self._run, ())

    def finish(self) -> None:
        self.finished.set()
        self._showing.acquire()
        self._showing.release()

    def _run(self) -> None:
        bar = sys.stderr and sys.stderr.isatty()
        if sys.stderr and not self.finished.wait(_BAR_AFTER if bar else _LINE_AFTER):
            with self._showing:
                if not self.finished.is_set():
                    (self._draw_bar if bar else self._print_lines)()

    def _print_lines(self) -> None:
        pause = _LINE_AFTER
        while not self.finished.is_set():
            line = f"{self._pace.description}: {self._pace.state()}. {self._new_advice()}"
            print(line.strip(), file=sys.stderr, flush=True)
            self.finished.wait(pause := min(2 * pause, _LINE_EVERY))

    def _draw_bar(self) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn

        name = TextColumn("{task.description}", markup=False)
        state = TextColumn("{task.fields[state]}", markup=False)
        console = Console(stderr=True)
        with Progress(name, BarColumn(), state, console=console, transient=True) as bar:
            task = bar.add_task(self._pace.description, total=1.0, state="")
            while not self.finished.wait(0.1):
                bar.update(task, completed=self._pace.share, state=self._pace.state())
                if advice := self._new_advice():
                    console.print(advice, markup=False, highlight=False)

    def _new_advice(self) -> str:
        if self._advised or (self._pace.seconds_left or 0) < _WORTH_SHORTENING:
            return ""
        self._advised = True
        # The first sentence is always kept, and advice that the command cannot take is dropped.
        return self._reword(f"This is a long job. {self._pace.cure()}".strip())


@contextmanager
def progress(
    description: str, total: float, advice: Advice = "", *, unlimited: bool = False
) -> Iterator[Callable[[float], None]]:
    """Yield `advance(units)`. A task opened inside another fills one unit of the outer one.

    Args:
        description: What is being done. It begins the sentence "… would take about 3 days."
        total: The number of units, which should all take about as long.
        advice: What to say if the outermost task proves long: its cause, and what shortens it.
        unlimited: Whether no length is too long: it keeps its results as it goes, or the user
            asked for it by a name that means days.
    """
    outer, display, done = _enclosing.get(), None, 0.0
    if outer is None:
        pace = _Pace(description, advice, unlimited)
        outer = pace.update
        if _shown.get():
            display = _Display(pace)

    def fill(part: float) -> None:
        outer(min((done + part) / total, 1.0) if total else 1.0)

    def advance(units: float) -> None:
        nonlocal done
        done += units
        fill(0.0)

    token = _enclosing.set(fill)
    try:
        yield advance
    finally:
        _enclosing.reset(token)
        if display is not None:
            display.finish()


@contextmanager
def progress_through(
    description: str, marks: Sequence[int], power: float = 1, advice: Advice = ""
) -> Iterator[Iterator[int]]:
    """Yield rising `marks` to loop over, such as recorded epochs, which need not be evenly spaced.

    A task opened inside the loop fills the way from the mark before to the current one. The work
    of reaching a mark grows as that `power` of it.
    """
    if len(marks) == 1 and _enclosing.get() is not None:
        # It fills the enclosing step as it stands, and a fast chain makes thousands of these.
        yield iter(marks)
        return
    last, start, stop = marks[-1] or 1, 0, 0
    with progress(description, 1, advice):
        whole = _enclosing.get()
        assert whole is not None

        def fill(part: float) -> None:
            whole(((start + part * (stop - start)) / last) ** power)

        def visit() -> Iterator[int]:
            nonlocal start, stop
            for mark in marks:
                start, stop = stop, mark
                yield mark
                fill(1.0)

        # Leaving `progress` undoes this too.
        _enclosing.set(fill)
        yield visit()


@contextmanager
def no_progress() -> Iterator[None]:
    """Neither show the block's tasks nor count them in an outer one. Endless ones are refused."""
    enclosing, shown = _enclosing.set(None), _shown.set(False)
    try:
        yield
    finally:
        _enclosing.reset(enclosing)
        _shown.reset(shown)


def tracked(description: str, items: Collection[_Item], advice: Advice = "") -> Iterator[_Item]:
    """`items` in turn, each as one unit of a `progress` task."""
    with progress(description, len(items), advice) as advance:
        for item in items:
            yield item
            advance(1)
