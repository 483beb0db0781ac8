"""Hand cells to local processes, an executor or a Dask cluster, and go on if a worker dies."""

import logging
import math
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
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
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
#: An executor, and a function that says how many calls it can run at once just now.
Engine = tuple[Any, Callable[[], int]]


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


def engine(
    ending: ExitStack, workers: int | None, executor: Any, scheduler: str | None, cells: int
) -> Engine:
    """The engine that the arguments of `sweep` ask for. `ending` ends what is started here."""
    if scheduler is not None:
        executor = _client(ending, scheduler)
    if hasattr(executor, "get_executor"):
        return _on_dask(executor)
    count = int(workers or getattr(executor, "_max_workers", None) or machine.cores())
    if executor is None:
        executor = ending.enter_context(LocalWorkers(count := min(count, cells)))
    return executor, lambda: count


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
    return client.get_executor(pure=False), capacity


def _require_version(process: str, found: str | ImportError) -> None:
    if found != __version__:
        has = f"has deeplinear {found}" if isinstance(found, str) else "cannot import deeplinear"
        raise InputError(
            f"The Dask {process} {has}. Install deeplinear {__version__} for the scheduler and "
            "every worker, and start them again."
        )


def _client(ending: ExitStack, address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise MissingExtraError.of("cluster", "`scheduler`") from None
    if not isinstance(address, str) or not address.rpartition(":")[2].rstrip("/").isdecimal():
        raise invalid("scheduler", "an address with a port, such as tcp://HOST:8786", address)
    # Dask logs a traceback for each broken connection; the sweep says so in one line.
    for logger in map(logging.getLogger, ("distributed", "distributed.client")):
        ending.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL + 1)
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address} ({error}). Check the address and "
            "that `dask scheduler` is running, or leave out `scheduler`."
        ) from None

    @ending.callback
    def close() -> None:
        with suppress(OSError, RuntimeError):
            client.close()

    return client


# Data up to this many bytes go with every batch; larger data only to a worker that lacks them.
_SMALL_DATA = 200_000
# A cell is blamed once its worker has died this often; the first deaths may be anyone's doing.
# Dask has tried several workers already by the time that it reports one.
_MOST_DEATHS = {"WorkerDiedError": 3, "KilledWorker": 1}
_DEADLY = (
    "Its worker died each time that it ran, most likely for lack of memory. "
    "Use fewer workers, or a smaller network or dataset."
)
_RECOUNT_SECONDS = 2.0


def dispatched(
    cells: Sequence[Cell],
    measuring: Measuring,
    pickles: Mapping[str, bytes],
    engine: Engine,
    notify: Callable[[str], None],
) -> Generator[dict[str, CellResult], None, None]:
    """Results by their cells' keys, as they arrive.

    It keeps every worker supplied with batches that take about `BATCH_SECONDS`.
    """
    (executor, count_workers), waiting, deaths = engine, deque(cells), Counter[str]()
    running: dict[Future[Any], list[Cell]] = {}
    arrived: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()
    batch_size, capacity, recount_due = 1, -1, 0.0

    def submit(batch: list[Cell], most_bytes: float) -> None:
        digests = filter(None, {cell.data.digest for cell in batch})
        sent = {key: pickles[key] for key in digests if len(pickles[key]) <= most_bytes}
        future = executor.submit(run_cells, batch, measuring, sent, __version__)
        running[future] = batch
        future.add_done_callback(arrived.put)

    try:
        while waiting or running:
            if time.monotonic() >= recount_due:
                before, capacity = capacity, count_workers()
                recount_due = time.monotonic() + _RECOUNT_SECONDS
                if before and not capacity:
                    notify("The cluster has no workers now. The sweep waits for one to join.")
            while waiting and len(running) < 2 * capacity:
                # Near the end the batches shrink, so that the workers finish together.
                size = min(batch_size, -(-len(waiting) // (2 * capacity)))
                batch = [waiting.popleft()]
                # A cell under suspicion runs alone.
                while len(batch) < size and not (deaths[batch[0].key] or deaths[waiting[0].key]):
                    batch.append(waiting.popleft())
                submit(batch, _SMALL_DATA)
            try:
                future = arrived.get(timeout=_RECOUNT_SECONDS)
            except queue.Empty:
                continue
            batch, results = running.pop(future), []
            if enough := _MOST_DEATHS.get(type(future.exception()).__name__):
                deaths.update(cell.key for cell in batch)
                if len(batch) == 1 and deaths[batch[0].key] >= enough:
                    results = [{"reason": _DEADLY, "retry": True}]
            else:
                results, seconds = future.result()
                if not results:
                    submit(batch, math.inf)
                    continue
                batch_size = max(1, int(BATCH_SECONDS * len(results) / max(seconds, 1e-3)))
            waiting.extendleft(reversed(batch[len(results) :]))
            yield {cell.key: result for cell, result in zip(batch, results, strict=False)}
    except DeeplinearError:
        raise
    except (Exception, CancelledError) as error:
        cause = f"{type(error).__name__}: {error}".removesuffix(": ")
        raise DeeplinearError(
            f"The workers stopped answering ({cause}). Check that they and their scheduler "
            f"are running, with deeplinear {__version__}, then start the same sweep again."
        ) from error
    finally:
        for future in running:
            future.cancel()
