"""Hand cells to local processes, an executor or a Dask cluster, and go on if a worker dies."""

import logging
import os
import pickle
import pkgutil
import queue
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from deeplinear import machine
from deeplinear.errors import DeeplinearError, InputError, MissingExtraError, invalid, whole_number
from deeplinear.sweeps.cells import BATCH_SECONDS, Cell, CellResult, Measuring, run_cells
from deeplinear.version import __version__

_ONE_THREAD = (
    "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
)  # fmt: skip


class WorkerDiedError(Exception):
    """The process that ran a call ended without answering."""


class LocalWorkers(Executor):
    """Each of `count` threads hands its calls to a process, and replaces that if it dies."""

    def __init__(self, count: int) -> None:
        self._threads = ThreadPoolExecutor(count, "deeplinear-sweep")
        self._workers: dict[int, _Worker] = {}
        self._lock, self._closed = threading.Lock(), False

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **_: Any) -> Future[Any]:
        return self._threads.submit(self._call, function, arguments)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        """End the workers at once, whatever they are doing."""
        with self._lock:
            self._closed = True
            for worker in self._workers.values():
                worker.process.kill()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers.values():
            worker.close()

    def _call(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        thread = threading.get_ident()
        with self._lock:
            if self._closed:
                raise WorkerDiedError
            if thread not in self._workers:
                self._workers[thread] = _Worker()
            worker = self._workers[thread]
        try:
            return worker.call(function, arguments)
        except WorkerDiedError:
            with self._lock:
                self._workers.pop(thread).close()
            raise


class _Worker:
    def __init__(self) -> None:
        environment = {
            # Otherwise the first worker takes most of a GPU's memory.
            "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
            **os.environ,
            **dict.fromkeys(_ONE_THREAD, "1"),
            "PYTHONPATH": os.pathsep.join(filter(None, map(str, sys.path))),
        }
        self._ready = False
        try:
            self._log = tempfile.TemporaryFile()  # noqa: SIM115 (closed in `close`)
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "deeplinear.sweeps.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                env=environment,
            )
        except OSError as error:
            raise DeeplinearError(f"Cannot start a worker: {error}. Use fewer `workers`.") from None

    def call(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        assert self.process.stdin is not None and self.process.stdout is not None
        call = pickle.dumps((function, arguments))
        try:
            if not self._ready:
                pickle.load(self.process.stdout)
                self._ready = True
            pickle.dump(call, self.process.stdin)
            self.process.stdin.flush()
            answer = pickle.load(self.process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise self._ended() from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        for stream in (self.process.stdin, self.process.stdout, self._log):
            with suppress(OSError):
                assert stream is not None
                stream.close()

    def _ended(self) -> Exception:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(5)
        self.process.kill()
        status = self.process.wait()
        if self._ready or status < 0:
            return WorkerDiedError(f"signal {-status}" if status < 0 else f"status {status}")
        self._log.seek(0)
        last = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
        return DeeplinearError(f"A worker could not start ({last}). Install deeplinear again.")


_CONNECT_SECONDS = 10
# It is fetched by a function of the standard library, which a process without deeplinear has.
_VERSION = "deeplinear.version:__version__"


@dataclass(frozen=True)
class Engine:
    """An executor, and a function that says how many calls it can run at once just now."""

    executor: Any
    capacity: Callable[[], int]


def require_one_engine(workers: int | None, executor: Any, scheduler: str | None) -> None:
    """Refuse arguments of `sweep` that do not go together."""
    if workers is not None:
        whole_number("workers", workers)
    if scheduler is not None and (workers is not None or executor is not None):
        other = "`workers`" if executor is None else "`executor`"
        raise InputError(
            f"With `scheduler` the cluster's workers run the cells. Leave out {other}."
        )
    if executor is not None and not hasattr(executor, "submit"):
        raise invalid("executor", "a concurrent.futures.Executor, or a Dask Client", executor)


@contextmanager
def engine(
    workers: int | None, executor: Executor | None, scheduler: str | None, cells: int
) -> Iterator[Engine]:
    """The engine that the arguments of `sweep` ask for. What is started here is ended here."""
    if scheduler is not None:
        with _client(scheduler) as client:
            yield _on_dask(client)
    elif hasattr(executor, "get_executor"):
        yield _on_dask(executor)
    elif executor is not None:
        count = int(workers or getattr(executor, "_max_workers", None) or machine.cores())
        yield Engine(executor, lambda: count)
    else:
        count = min(int(workers or machine.cores()), cells)
        with LocalWorkers(count) as local:
            yield Engine(local, lambda: count)


def _on_dask(client: Any) -> Engine:
    """Dask reports no error for a call that cannot be unpickled, so each process is asked first."""
    try:
        found = client.run_on_scheduler(pkgutil.resolve_name, _VERSION)
    except ImportError as error:
        found = error
    _require_version("scheduler", found)
    checked: set[str] = set()

    def capacity() -> int:
        threads = client.nthreads()
        # On a cluster with a queue, workers join at any time.
        if new := list(threads.keys() - checked):
            answers = client.run(pkgutil.resolve_name, _VERSION, workers=new, on_error="return")
            for address, found in answers.items():
                # Any other error comes from a worker that has just gone.
                if isinstance(found, str | ImportError):
                    _require_version(f"worker at {address}", found)
                    checked.add(address)
        return sum(count for address, count in threads.items() if address in checked)

    # Hashing the arguments of a pure call would take longer than most cells.
    return Engine(client.get_executor(pure=False), capacity)


def _require_version(process: str, found: str | ImportError) -> None:
    if found != __version__:
        has = f"has deeplinear {found}" if isinstance(found, str) else "cannot import deeplinear"
        raise InputError(
            f"The Dask {process} {has}. Install deeplinear {__version__} for the scheduler and "
            "every worker, and start them again."
        )


@contextmanager
def _client(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError:
        raise MissingExtraError.of("cluster", "`scheduler`") from None
    if not isinstance(address, str) or not address.rpartition(":")[2].rstrip("/").isdecimal():
        raise invalid("scheduler", "an address with a port, such as tcp://HOST:8786", address)
    # Dask logs a traceback for each broken connection; the sweep says so in one line.
    loggers = map(logging.getLogger, ("distributed", "distributed.client"))
    levels = {logger: logger.level for logger in loggers}
    for logger in levels:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        try:
            client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise InputError(
                f"Cannot reach a Dask scheduler at {address} ({error}). Check the address and "
                "that `dask scheduler` is running, or leave out `scheduler`."
            ) from None
        try:
            yield client
        finally:
            with suppress(OSError, RuntimeError):
                client.close()
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)


# Data up to this many bytes go with every batch; larger data only to a worker that lacks them.
_SMALL_DATA = 200_000
# A cell is blamed once its worker has died this often; the first deaths may be anyone's doing.
_MOST_DEATHS = 3
_DEATHS = ("WorkerDiedError", "KilledWorker")
_RECOUNT_SECONDS = 2.0


class Dispatcher:
    """Keeps every worker supplied with batches that take about `BATCH_SECONDS`."""

    def __init__(
        self,
        cells: Sequence[Cell],
        measuring: Measuring,
        pickles: Mapping[str, bytes],
        engine: Engine,
        notify: Callable[[str], None],
    ) -> None:
        self._waiting, self._measuring, self._pickles = deque(cells), measuring, pickles
        self._engine, self._notify = engine, notify
        self._running: dict[Future[Any], list[Cell]] = {}
        self._arrived: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()
        self._deaths: Counter[str] = Counter()
        self._batch_size, self._capacity, self._recount_due = 1, -1, 0.0

    def results(self) -> Generator[dict[str, CellResult], None, None]:
        """Results by their cells' keys, as they arrive."""
        try:
            while self._waiting or self._running:
                self._supply()
                try:
                    future = self._arrived.get(timeout=_RECOUNT_SECONDS)
                except queue.Empty:
                    continue
                yield self._collect(future)
        except DeeplinearError:
            raise
        except (Exception, CancelledError) as error:
            cause = f"{type(error).__name__}: {error}".removesuffix(": ")
            raise DeeplinearError(
                f"The workers stopped answering ({cause}). Check that they and their scheduler "
                f"are running, with deeplinear {__version__}, then start the same sweep again."
            ) from error
        finally:
            for future in self._running:
                future.cancel()

    def _supply(self) -> None:
        if time.monotonic() >= self._recount_due:
            before, self._capacity = self._capacity, self._engine.capacity()
            self._recount_due = time.monotonic() + _RECOUNT_SECONDS
            if before and not self._capacity:
                self._notify("The cluster has no workers now. The sweep waits for one to join.")
        window = 2 * self._capacity
        while self._waiting and len(self._running) < window:
            # Near the end the batches shrink, so that the workers finish together.
            size = min(self._batch_size, -(-len(self._waiting) // window))
            batch = [self._waiting.popleft()]
            # A cell under suspicion runs alone.
            while len(batch) < size and not (
                self._deaths[batch[0].key] or self._deaths[self._waiting[0].key]
            ):
                batch.append(self._waiting.popleft())
            self._submit(batch, _SMALL_DATA)

    def _submit(self, batch: list[Cell], most_bytes: float) -> None:
        digests = filter(None, {cell.data.digest for cell in batch})
        pickles = {key: data for key in digests if len(data := self._pickles[key]) <= most_bytes}
        future = self._engine.executor.submit(
            run_cells, batch, self._measuring, pickles, __version__
        )
        self._running[future] = batch
        future.add_done_callback(self._arrived.put)

    def _collect(self, future: Future[Any]) -> dict[str, CellResult]:
        batch = self._running.pop(future)
        try:
            results, seconds = future.result()
        except Exception as error:
            if type(error).__name__ not in _DEATHS:
                raise
            return self._after_death(batch, error)
        if results:
            self._batch_size = max(1, int(BATCH_SECONDS * len(results) / max(seconds, 1e-3)))
            self._waiting.extendleft(reversed(batch[len(results) :]))
        else:
            self._submit(batch, float("inf"))
        return {cell.key: result for cell, result in zip(batch, results, strict=False)}

    def _after_death(self, batch: list[Cell], error: Exception) -> dict[str, CellResult]:
        self._deaths.update(cell.key for cell in batch)
        # Dask has tried several workers already by the time that it reports a death.
        enough = 1 if type(error).__name__ == "KilledWorker" else _MOST_DEATHS
        if len(batch) > 1 or self._deaths[batch[0].key] < enough:
            self._waiting.extendleft(reversed(batch))
            return {}
        reason = (
            "Its worker died each time that it ran, most likely for lack of memory. "
            "Use fewer workers, or a smaller network or dataset."
        )
        return {batch[0].key: {"reason": reason, "retry": True}}
