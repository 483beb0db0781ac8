"""Hand cells to an engine in batches, and carry on when a worker dies."""

import queue
import time
from collections import Counter, deque
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import CancelledError, Future
from typing import Any

from deeplinear.errors import DeeplinearError
from deeplinear.sweeps.batches import BATCH_SECONDS, Cell, CellResult, run_cells
from deeplinear.sweeps.engines import Engine
from deeplinear.sweeps.measuring import Measuring
from deeplinear.version import __version__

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
