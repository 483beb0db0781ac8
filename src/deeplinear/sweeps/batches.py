"""The work of a worker: run a batch of cells, whatever the engine."""

import functools
import threading
import time
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from threadpoolctl import ThreadpoolController

from deeplinear.core.dataset import Dataset
from deeplinear.errors import DeeplinearError, InputError, MissingExtraError, TooLargeError
from deeplinear.progress import no_progress
from deeplinear.results.parts import cautions
from deeplinear.results.wording import to_plain
from deeplinear.sweeps.data import DataRecipe
from deeplinear.sweeps.measuring import Measuring
from deeplinear.sweeps.settings import WORKED_OUT, run_chain
from deeplinear.version import __version__

#: A worker reports back once it has worked this long, so that a kill loses next to nothing.
BATCH_SECONDS = 0.1
_DATASETS_KEPT = 2

#: `rows`, `settings` and `notes`; or a `reason` for failing, and `retry` if that may not last.
CellResult = dict[str, Any]


@dataclass(frozen=True)
class Cell:
    """One chain. `key` stands for everything that its result depends on."""

    key: str
    data: DataRecipe
    settings: Mapping[str, Any]


class _Held(threading.local):
    """Each thread's own datasets, since a dataset fills its caches without a lock."""

    def __init__(self) -> None:
        self.datasets: OrderedDict[str, Dataset] = OrderedDict()


_held = _Held()


def run_cells(
    cells: Sequence[Cell], measuring: Measuring, pickles: Mapping[str, bytes], version: str
) -> tuple[list[CellResult], float]:
    """The results of as many of `cells` as fit in `BATCH_SECONDS`, and the seconds taken.

    It also stops at a cell whose data it neither holds nor finds among the `pickles`.
    """
    if version != __version__:
        raise InputError(
            f"A worker has deeplinear {__version__}, and this sweep was started with {version}. "
            "Install the same version everywhere."
        )
    results, start = [], time.perf_counter()
    # Never lifted here: other threads may be running cells, and only one can set the limit.
    one_blas_thread()
    with no_progress():
        for cell in cells:
            digest = cell.data.digest
            if digest and digest not in pickles and repr(cell.data) not in _held.datasets:
                break
            results.append(_result(cell, measuring, pickles))
            if time.perf_counter() - start > BATCH_SECONDS:
                break
    return results, time.perf_counter() - start


def one_blas_thread() -> Any:
    """Limit this process's BLAS from now on; or, used in a `with`, until the block ends.

    Sums split over threads round differently, so results would depend on the machine's cores.
    """
    return _controller().limit(limits=1, user_api="blas")


@functools.cache
def _controller() -> Any:
    import scipy.linalg  # noqa: F401 (it has a BLAS of its own, which must be loaded to be found)

    return ThreadpoolController()


def _result(cell: Cell, measuring: Measuring, pickles: Mapping[str, bytes]) -> CellResult:
    try:
        chain = run_chain(_dataset(cell.data, pickles), cell.settings)
        settings = chain.settings
        result: CellResult = to_plain(
            {
                "rows": measuring.measure(chain),
                "settings": {key: _one(settings.get(key)) for key in WORKED_OUT}
                | {"solved_by": chain.method},
                "notes": cautions(chain.notes),
            }
        )
    except DeeplinearError as error:
        return {"reason": str(error), "retry": isinstance(error, TooLargeError | MissingExtraError)}
    except Exception as error:
        return {"reason": f"{type(error).__name__}: {error}", "retry": True}
    return result


def _one(value: Any) -> Any:
    """A value that is the same for every layer, once."""
    if isinstance(value, list | tuple) and all(one == value[0] for one in value):
        return value[0] if value else None
    return value


def _dataset(recipe: DataRecipe, pickles: Mapping[str, bytes]) -> Dataset:
    held, key = _held.datasets, repr(recipe)
    if key not in held:
        while len(held) >= _DATASETS_KEPT:
            held.popitem(last=False)
        held[key] = recipe.dataset(pickles)
    held.move_to_end(key)
    return held[key]
