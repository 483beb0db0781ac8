"""Telling the user about long work: a warning that it will be long, and one progress bar.

A task's length is known from its sizes, or else from the time of its first steps. If the whole will
take over half a minute, it says so on stderr, terminal or not, with the advice of the outermost
task that has any. If it would take days, it is refused. The bar is drawn only on a terminal.
"""

import os
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from deeplinear.errors import TooLargeError, invalid

if TYPE_CHECKING:
    from rich.progress import Progress

#: Sentences on why a task is long and what would shorten it; or a function that works them out.
Advice = str | Callable[[], str]

#: A job that will take more seconds than this says so.
LONG_SECONDS = 30.0
# An estimate from sizes can be half the truth, and a command has further stages.
_LONG_ESTIMATE = LONG_SECONDS / 2
# A job that would take more hours than this is refused, unless the variable allows more.
_MOST_HOURS, _HOURS_VARIABLE = 24, "DEEPLINEAR_MOST_HOURS"
_PATIENCE_SECONDS = 1.0
# The pace is taken from the fastest of so many stretches, of at least so many seconds.
_STRETCHES, _STRETCH_SECONDS = 3, 0.5
# Without an estimate, one stretch that does this share of the work is believed.
_LARGE_STEP = 0.05


def _print_note(text: str) -> None:
    if sys.stderr:
        print(f"Note: {text}", file=sys.stderr, flush=True)


@dataclass(frozen=True)
class _Enclosing:
    """`report` takes the finished share of the enclosing task's current step; None is silence."""

    report: Callable[[float], None] | None
    advice: Advice = ""
    unlimited: bool = False


_enclosing: ContextVar[_Enclosing | None] = ContextVar("enclosing", default=None)
_announcer: ContextVar[Callable[[str], None]] = ContextVar("announcer", default=_print_note)


def announce_with(write: Callable[[str], None]) -> None:
    """Hand the warnings of long jobs to `write`, in place of printing them."""
    _announcer.set(write)


def announce_if_long(description: str, seconds: float, advice: Advice = "") -> None:
    """Warn of a job that is expected to take `seconds`, if that is long.

    `progress` does this by itself. Call it directly for work that cannot report its progress.
    """
    if seconds > LONG_SECONDS:
        _announce(description, seconds, advice)


def _announce(description: str, seconds: float, advice: Advice) -> None:
    if (enclosing := _enclosing.get()) and enclosing.report is None:
        return
    cure = _cure(advice)
    _announcer.get()(f"{description} will take about {duration_text(seconds)}. {cure}".strip())


def require_time(description: str, seconds: float, advice: Advice = "") -> None:
    """Raise `TooLargeError` if a job that is expected to take `seconds` is too long to wait for."""
    enclosing = _enclosing.get()
    if seconds <= LONG_SECONDS or (enclosing and enclosing.unlimited):
        return
    given = os.environ.get(_HOURS_VARIABLE) or _MOST_HOURS
    try:
        hours = float(given)
    except ValueError:
        raise invalid(_HOURS_VARIABLE, "a number of hours, or inf", given) from None
    if seconds > 3600 * hours:
        said = [f"{description} would take about {duration_text(seconds)}.", _cure(advice)]
        said.append(f"To wait over {hours:g} hours, raise the environment's {_HOURS_VARIABLE}.")
        raise TooLargeError(" ".join(filter(None, said)))


def _cure(own: Advice) -> str:
    enclosing = _enclosing.get()
    chosen = (enclosing and enclosing.advice) or own
    return chosen() if callable(chosen) else chosen


def duration_text(seconds: float) -> str:
    """Such as "40 seconds" or "3 hours"."""
    for unit, size in (("years", 31_557_600), ("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 1.5 * size:
            return f"{float(f'{seconds / size:.2g}'):,.0f} {unit}"
    return f"{round(seconds, -1):.0f} seconds"


class _Estimate:
    """Warns when several stretches in a row are slow enough to make the job long.

    One or two are not enough: they may have been spent in importing and compiling. It warns again
    only if the job proves far longer than was said.
    """

    def __init__(self, description: str, expected: float, unlimited: bool) -> None:
        self._description, self._expected, self._unlimited = description, expected, unlimited
        self._started = self._since = time.monotonic()
        self._share = 0.0
        self._paces: deque[float] = deque(maxlen=_STRETCHES)

    def update(self, share: float) -> None:
        now = time.monotonic()
        if share <= self._share or now - self._since < _STRETCH_SECONDS:
            return
        self._paces.append((now - self._since) / (share - self._share))
        self._since, self._share = now, share
        spent, left = now - self._started, (1 - share) * min(self._paces)
        # A task of few, long steps cannot wait for all the stretches.
        alone = not self._expected and share >= _LARGE_STEP
        few = spent > LONG_SECONDS / 2 and (len(self._paces) > 1 or alone)
        # Early steps can be the slowest, so they do not overrule an estimate until it has run out.
        sure = (len(self._paces) == _STRETCHES or few) and spent > self._expected
        notable = max(2 * self._expected, LONG_SECONDS)
        if sure and spent + left > notable and left > LONG_SECONDS / 3:
            self._expected = spent + left
            if not self._unlimited:
                require_time(self._description, left)
            announce_if_long(self._description, spent + left)


class _Bar:
    def __init__(self, description: str) -> None:
        self._description = description
        self._due = time.monotonic() + _PATIENCE_SECONDS
        self._display: Progress | None = None

    def show(self, share: float) -> None:
        if self._display is None:
            if time.monotonic() < self._due or not (sys.stderr and sys.stderr.isatty()):
                return
            from rich.console import Console
            from rich.markup import escape
            from rich.progress import Progress

            self._display = Progress(console=Console(stderr=True), transient=True)
            self._display.add_task(escape(self._description), total=1.0)
            self._display.start()
        self._display.update(self._display.task_ids[0], completed=share)

    def close(self) -> None:
        if self._display is not None:
            self._display.stop()


@contextmanager
def progress(
    description: str,
    total: float,
    advice: Advice = "",
    seconds: float | None = None,
    *,
    unlimited: bool = False,
) -> Iterator[Callable[[float], None]]:
    """Yield `advance(units)`. A task opened inside another fills one unit of the outer one.

    Args:
        description: What is being done. It begins the sentence "… will take about 3 minutes."
        total: The number of units, which should all take about as long.
        advice: What to say if the task proves long: its cause, and the option that shortens it.
        seconds: How long it will take, if its sizes tell. The warning then comes before the work.
        unlimited: Whether no length is too long, for it or its parts: it keeps its results as it
            goes, or the user asked for it by a name that means days.
    """
    if seconds is not None:
        if not unlimited:
            require_time(description, seconds, advice)
        if _enclosing.get() is None and seconds > _LONG_ESTIMATE:
            _announce(description, seconds, advice)
    bar, estimate = _Bar(description), _Estimate(description, seconds or 0.0, unlimited)

    def show(share: float) -> None:
        estimate.update(share)
        bar.show(share)

    outer, done = _enclosing.get() or _Enclosing(show), 0.0

    def fill(part: float) -> None:
        if outer.report is not None:
            outer.report(min((done + part) / total, 1.0) if total else 1.0)

    def advance(units: float) -> None:
        nonlocal done
        done += units
        fill(0.0)

    inner = _Enclosing(outer.report and fill, outer.advice or advice, outer.unlimited or unlimited)
    token = _enclosing.set(inner)
    try:
        yield advance
    finally:
        _enclosing.reset(token)
        bar.close()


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
            if whole.report is not None:
                whole.report(((start + part * (stop - start)) / last) ** power)

        def visit() -> Iterator[int]:
            nonlocal start, stop
            for mark in marks:
                start, stop = stop, mark
                yield mark
                fill(1.0)

        # Leaving `progress` undoes this too.
        _enclosing.set(replace(whole, report=whole.report and fill))
        yield visit()


@contextmanager
def no_progress() -> Iterator[None]:
    """Draw no bar and give no warning within the block, as in a worker that shares its terminal."""
    token = _enclosing.set(_Enclosing(None))
    try:
        yield
    finally:
        _enclosing.reset(token)
