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
# In a forked worker, all the calls. It is told which to make by their numbers.
_work: list[Callable[[], Any]] = []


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

    def finish(description: str, advice: Advice) -> list[_Value]:
        with progress(description, len(calls), advice) as advance:
            for future in as_completed(futures):
                future.result()
                advance(1)
        return [pickle.loads(one.result()) if forks else one.result() for one in futures]

    # BLAS's threads wait for each other, so they crawl where other work has the cores.
    with threadpool_limits(1), (_processes if forks else _threads)(workers, calls) as futures:
        yield finish


def has_spare_core() -> bool:
    """Whether a second thread would have a core. Workers of all kinds are told to use one."""
    limited = any(os.environ.get(f"{name}_NUM_THREADS") == "1" for name in ("OMP", "OPENBLAS"))
    return not limited and threading.current_thread() is threading.main_thread() and cores() > 1


@contextmanager
def _threads(workers: int, calls: Sequence[Callable[[], Any]]) -> Iterator[list[Any]]:
    pool = ThreadPoolExecutor(workers)
    try:
        yield [pool.submit(_quietly, call) for call in calls]
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def _processes(workers: int, calls: Sequence[Callable[[], Any]]) -> Iterator[list[Any]]:
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start, (calls,))
    try:
        # Python warns of any thread. Ours only draws the bar, and BLAS stops its own for a fork.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            futures = [pool.submit(_answer, number) for number in range(len(calls))]
        yield futures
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


def _start(calls: Sequence[Callable[[], Any]]) -> None:
    def end_with_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    _work.extend(calls)
    # Ctrl-C reaches the parent too, which then ends this process.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
    os.environ.update(OPENBLAS_NUM_THREADS="1", MPLBACKEND="Agg")
    if "matplotlib.pyplot" in sys.modules:
        # A window toolkit's connection cannot be shared with the parent.
        sys.modules["matplotlib"].use("agg")


def _answer(number: int) -> bytes:
    return bytes(cloudpickle.dumps(_quietly(_work[number])))


def _quietly(call: Callable[[], _Value]) -> _Value:
    with no_progress():
        return call()
