"""The work of a worker: run a batch of cells, and measure each one's chain."""

import functools
import pickle
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, Literal

import numpy as np
from threadpoolctl import ThreadpoolController

from deeplinear.chains.recipe import Recipe
from deeplinear.core.dataset import Dataset
from deeplinear.core.dimensions import end_strengths
from deeplinear.core.run import Chain, LinearRun, Run, loss_of_map
from deeplinear.errors import (
    DeeplinearError,
    InputError,
    MissingExtraError,
    TooLargeError,
    positive_number,
)
from deeplinear.language.catalogue import WordMeasure, word_measures
from deeplinear.language.pairs import checked_permutations
from deeplinear.lexicon.lexicons import has_words
from deeplinear.measures.dimensions import held_dimensions
from deeplinear.options.parts import OPTIONS
from deeplinear.progress import no_progress
from deeplinear.results.parts import cautions
from deeplinear.results.wording import to_plain
from deeplinear.sweeps.data import DataRecipe
from deeplinear.sweeps.keys import KEYS, WORKED_OUT, Check, Pickled, count, number, of_type
from deeplinear.version import __version__

_MOST_STRENGTHS = 10_000


@dataclass(frozen=True)
class Measuring:
    """The keys of [table].

    Attributes:
        rows: "cells" for the last generation alone, or "generations" for all.
        modes: How many modes get a column of strengths, and dimensions one of shares.
        tolerance: ρ, for the counts of kept and lost modes; without it they are left out. They
            judge one generation alone, so unlike `survival` they make no allowance for noise.
        permutations: For a lexicon's Mantel test; 0 leaves it out. By default z is exact.
        measures: A lexicon's measures. They travel to the workers, a user's own among them.
    """

    rows: str = "cells"
    modes: int = 8
    tolerance: float | None = None
    permutations: int | None = None
    measures: tuple[WordMeasure, ...] = field(default_factory=lambda: _word_measures(None))

    @classmethod
    def checked(cls, keys: Mapping[str, Any]) -> "Measuring":
        """From the keys as the user wrote them."""
        checks: dict[str, Check] = {
            "rows": of_type(Literal["cells", "generations"]),
            "modes": lambda key, value: min(count(key, value), _MOST_STRENGTHS),
            "tolerance": lambda key, value: positive_number(key, number(key, value)),
            "permutations": lambda key, value: checked_permutations(count(key, value)),
            "measures": lambda key, value: _word_measures(value),
        }
        return cls(**{key: checks[key](key, value) for key, value in keys.items()})

    def names(self, words: bool = True) -> list[str]:
        """Every measure that a table may have, in the order of its columns."""
        return [
            *(one.name for one in self.measures if words),
            "surviving_dimensions",
            "surviving_modes",
            *(("kept_modes", "lost_modes") if self.tolerance else ()),
            "error",
            "loss",
            *(f"strength_{mode + 1}" for mode in range(self.modes)),
            *(f"share_{dimension + 1}" for dimension in range(self.modes)),
        ]

    def measure(self, chain: Chain) -> list[dict[str, Any]]:
        """A row for each generation wanted. In a population it is the mean over the learners."""
        ends = end_strengths(chain.data)
        first = 0 if self.rows == "generations" else len(chain) - 1
        rows = []
        for generation, runs in enumerate(chain.populations[first:], first):
            each = [self._of_run(run, ends) for run in runs]
            means = {name: sum(one[name] for one in each) / len(each) for name in each[0]}
            rows.append({"generation": generation, **(means if each[1:] else each[0])})
        if has_words(chain.data):
            for row, measures in zip(rows, self._of_words(chain, first), strict=True):
                row |= measures
        return rows

    def _of_run(self, run: Run, ends: Any) -> dict[str, Any]:
        strengths, loss = run.measured(None)
        chosen = {"surviving_modes": strengths >= ends / 2}
        if self.tolerance:
            lost = strengths < self.tolerance
            kept = ~lost & (np.abs(strengths - ends) <= self.tolerance)
            chosen |= {"kept_modes": kept, "lost_modes": lost}
        sizes = run.data.origin.spectrum.multiplicities
        found = {name: sum(compress(sizes, mask)) for name, mask in chosen.items()}
        # A spectrum alone knows a dimension only as one of a tied group.
        if run.data.origin.known_by != "spectrum" and run.data.origin.has_modes:
            shares = run.shares()
            found["surviving_dimensions"] = int(held_dimensions(run, shares).sum())
            found |= {f"share_{d}": one for d, one in enumerate(shares[: self.modes].tolist(), 1)}
        found |= {f"strength_{m}": s for m, s in enumerate(strengths[: self.modes].tolist(), 1)}
        return found | {"error": _error(run), "loss": loss}

    def _of_words(self, chain: Chain, first: int) -> list[dict[str, Any]]:
        from deeplinear.language.tables import means, measure

        # The generation before the first one wanted is needed for the transmission error.
        tail = Chain(chain.populations[max(first - 1, 0) :], chain.description)
        table = measure(tail, self.permutations, chain[0].seed or 0, measures=self.measures)
        table = means(table) if len(chain.populations[0]) > 1 else table
        names = [one.name for one in self.measures if one.name in table]
        if self.permutations == 0:
            names = [name for name in names if name != "mantel_z"]
        return list(table[names].iloc[first - len(chain) :].to_dict("records"))


def _word_measures(choice: Any) -> tuple[WordMeasure, ...]:
    """A sweep's table is averaged over seeds and learners, so it has no p-values."""
    return tuple(one for one in word_measures(choice) if one.averaged)


def _error(run: Run) -> float:
    """Half the mean squared error on the original data."""
    data = run.data.origin
    if data.known_by == "spectrum":
        modes = data.spectrum
        return float(modes.total_variances @ (modes.asymptotes - run.final_strengths) ** 2) / 2
    if isinstance(run, LinearRun):
        return loss_of_map(data.moments, *run.factors())
    return float(data.weights @ np.sum((data.targets - run.outputs()) ** 2, axis=1)) / 2


#: A worker reports back once it has worked this long, so that a kill loses next to nothing.
BATCH_SECONDS = 0.1

#: `rows`, `settings` and `notes`; or a `reason` for failing, and `retry` if that may not last.
CellResult = dict[str, Any]


@dataclass(frozen=True)
class Cell:
    """One chain. `key` stands for everything that its result depends on."""

    key: str
    data: DataRecipe
    settings: Mapping[str, Any]


# Each thread's latest dataset: cells come in its order, and it fills its caches without a lock.
_held = threading.local()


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
            if digest and digest not in pickles and repr(cell.data) != vars(_held).get("recipe"):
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
        if (held := vars(_held)).get("recipe") != repr(cell.data):
            held.clear()
            held.update(data=cell.data.dataset(pickles), recipe=repr(cell.data))
        chain = run_chain(held["data"], cell.settings)
        settings = chain.settings
        shown = {key: _one(settings.get(key)) for key in WORKED_OUT} | {"solved_by": chain.method}
        rows = measuring.measure(chain)
        return dict(to_plain({"rows": rows, "settings": shown, "notes": cautions(chain.notes)}))
    except DeeplinearError as error:
        return {"reason": str(error), "retry": isinstance(error, TooLargeError | MissingExtraError)}
    except Exception as error:
        return {"reason": f"{type(error).__name__}: {error}", "retry": True}


def _one(value: Any) -> Any:
    """A value that is the same for every layer, once."""
    if isinstance(value, list | tuple) and all(one == value[0] for one in value):
        return value[0] if value else None
    return value


def run_chain(data: Dataset, settings: Mapping[str, Any]) -> Chain:
    """The chain of one cell: what the command `iterate` gives for the same options."""
    options = dict(settings)
    options |= {k: pickle.loads(v.contents) for k, v in options.items() if isinstance(v, Pickled)}
    steps, notes = [options.pop("step")] if "step" in options else [], []
    if "speaker" in options:
        for key in options.keys() & KEYS["network"].keys() - {"speaker"}:
            raise InputError(f"`{key}` has no effect on the Speaker. Leave it out.")
        options["learner"] = options.pop("speaker")
    if options.get("rule") == OPTIONS["rule"].off and options.pop("rule_strength", None):
        notes.append("`rule_strength` has no effect on backpropagation.")
    recipe = Recipe.from_options(words=has_words(data), steps=steps, records=1, **options)
    recipe = replace(recipe, notes=(*recipe.notes, *notes))
    if has_words(data):
        from deeplinear.language.chains import with_word_defaults

        recipe = with_word_defaults(recipe, data)
    return recipe.run_chain(data)
