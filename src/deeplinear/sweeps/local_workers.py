"""An executor of fresh Python processes on this machine.

`ProcessPoolExecutor` would run the user's script again in each worker, break as a whole when one
worker is killed, and leave its workers running when the driver is.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from deeplinear.errors import DeeplinearError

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
