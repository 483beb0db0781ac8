"""One progress bar on stderr, shown only on a terminal and only once work proves long."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_PATIENCE_SECONDS = 1.0

# Takes the finished share of the enclosing task's current unit.
_enclosing: ContextVar[Callable[[float], None] | None] = ContextVar("enclosing", default=None)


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
def progress(description: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yield `advance(units)`. A task opened inside another fills one unit of the outer bar."""
    bar = _Bar(description)
    report = _enclosing.get() or bar.show
    done = 0.0

    def advance(units: float) -> None:
        nonlocal done
        done += units
        report(min(done / total, 1.0) if total else 1.0)

    token = _enclosing.set(lambda share: report(min((done + share) / (total or 1), 1.0)))
    try:
        yield advance
    finally:
        _enclosing.reset(token)
        bar.close()


@contextmanager
def no_progress() -> Iterator[None]:
    """Draw no bar within the block, as in a worker that shares its terminal."""
    token = _enclosing.set(lambda share: None)
    try:
        yield
    finally:
        _enclosing.reset(token)
