"""Independent pieces of work on several cores, under one progress bar."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

import cloudpickle

from deeplinear.errors import TooLargeError
from deeplinear.machine import cores
from deeplinear.progress import Advice, no_progress, progress, tracked

_Value = TypeVar("_Value")

# Each worker holds its own arrays.
_MOST_WORKERS = 4
# These keep threads that a forked process would lack, and wait for.
_UNFORKABLE = ("jax", "torch", "tensorflow", "sklearn", "distributed")
# In a forked worker, the function that gives each result by its number.
_work: list[Callable[[int], Any]] = []


def run_many(
    description: str,
    function: Callable[..., _Value],
    *arguments: Sequence[Any],
    advice: Advice = "",
    together: bool = True,
    thread_safe: bool = False,
) -> list[_Value]:
    """`map`, for calls whose only effect is their result.

    On Linux they run in forked processes, which start at once and need nothing sent to them.
    Elsewhere they run in threads if they are `thread_safe`, since the kernels release the
    interpreter's lock. Users' own code may survive neither, and is not run `together`.
    """
    calls = [partial(function, *own) for own in zip(*arguments, strict=True)]
    with started(calls, together=together and len(calls) > 1, thread_safe=thread_safe) as finish:
        return finish(description, advice)


@contextmanager
def started(
    calls: Sequence[Callable[[], _Value]], *, together: bool = True, thread_safe: bool = False
) -> Iterator[Callable[[str, Advice], list[_Value]]]:
    """Begin `calls` as `run_many` does, and yield a function that waits for their results.

    Meanwhile this process is free for other work.
    """
    forks = sys.platform == "linux" and sys.modules.keys().isdisjoint(_UNFORKABLE)
    forks &= not multiprocessing.current_process().daemon
    workers = min(cores(), len(calls), _MOST_WORKERS)
    if not (together and calls and cores() > 1 and (forks or thread_safe)) or _work:
        yield lambda description, advice: [call() for call in tracked(description, calls, advice)]
        return
    from threadpoolctl import threadpool_limits

    def quietly(number: int) -> _Value:
        with no_progress():
            return calls[number]()

    def finish(description: str, advice: Advice) -> list[_Value]:
        with progress(description, len(calls), advice) as advance:
            for future in as_completed(futures):
                future.result()
                advance(1)
        return [pickle.loads(one.result()) if forks else one.result() for one in futures]

    # BLAS's threads wait for each other, so they crawl where other work has the cores.
    with threadpool_limits(1), (_processes if forks else _threads)(workers, quietly) as submit:
        futures = list(map(submit, range(len(calls))))
        yield finish


def has_spare_core() -> bool:
    """Whether a second thread would have a core. Workers of all kinds are told to use one."""
    limited = any(os.environ.get(f"{name}_NUM_THREADS") == "1" for name in ("OMP", "OPENBLAS"))
    return not limited and threading.current_thread() is threading.main_thread() and cores() > 1


@contextmanager
def _threads(workers: int, call: Callable[[int], Any]) -> Iterator[Callable[[int], Any]]:
    pool = ThreadPoolExecutor(workers)
    try:
        yield lambda number: pool.submit(call, number)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def _processes(workers: int, call: Callable[[int], Any]) -> Iterator[Callable[[int], Any]]:
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start, (call,))

    def submit(number: int) -> Any:
        # Python warns of any thread. Ours only draws the bar, and BLAS stops its own for a fork.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            return pool.submit(_answer, number)

    try:
        yield submit
    except BrokenExecutor:
        raise TooLargeError(
            "A worker was killed, as when memory runs out. Use less data."
        ) from None
    finally:
        for child in set(multiprocessing.active_children()) - others:
            child.kill()
        # One that was killed while it answered leaves half a message, and the pool would wait.
        pool._result_queue._writer.close()  # type: ignore[attr-defined]
        pool.shutdown(cancel_futures=True)


def _start(call: Callable[[int], Any]) -> None:
    def end_with_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    _work.append(call)
    # Ctrl-C reaches the parent too, which then ends this process.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
    os.environ.update(OPENBLAS_NUM_THREADS="1", MPLBACKEND="Agg")
    if "matplotlib.pyplot" in sys.modules:
        # A window toolkit's connection cannot be shared with the parent.
        sys.modules["matplotlib"].use("agg")


def _answer(number: int) -> bytes:
    return bytes(cloudpickle.dumps(_work[0](number)))
