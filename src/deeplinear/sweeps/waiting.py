"""About how long a sweep's cells take, from the sizes of a few of them."""

import random
import time
from collections.abc import Mapping, Sequence
from statistics import fmean

from deeplinear.chains.loop import expected_seconds
from deeplinear.chains.settling import settle
from deeplinear.results.wording import counted
from deeplinear.sweeps.batches import Cell
from deeplinear.sweeps.settings import Shipped, recipe_of

_SAMPLED = 20
# Sampling decomposes the cells' data, so on large data it stops after this long.
_SAMPLING_SECONDS = 1.0
# Measured: the seconds to set a cell up and measure it, and to pass on one generation.
_PER_CELL, _PER_GENERATION = 2e-3, 2e-4


def serial_seconds(cells: Sequence[Cell], pickles: Mapping[str, bytes]) -> float:
    """The time of all `cells` on one core. It is a lower bound where their sizes do not tell."""
    # At random, since an even stride may meet only one value of an axis.
    sample = random.Random(0).sample(cells, min(_SAMPLED, len(cells)))
    due, seconds = time.monotonic() + _SAMPLING_SECONDS, []
    for cell in sample:
        try:
            seconds.append(_PER_CELL + _chain_seconds(cell, pickles))
        except Exception:
            # Whatever is wrong with a cell becomes its row, when a worker meets it.
            seconds.append(_PER_CELL)
        if time.monotonic() > due:
            break
    return len(cells) * fmean(seconds)


def why_long(cells: int, workers: int, stored: bool) -> str:
    """The cause of a long sweep, and what would shorten it."""
    said = [
        f"Each cell is a whole chain, and {counted(workers, 'worker')} will run them.",
        "Fewer seeds, values, `epochs` or `generations` would shorten it.",
    ]
    if workers < cells:
        said.append("So would more `workers`, or a `scheduler`.")
    if stored:
        said.append("If it is stopped, it resumes where it was.")
    return " ".join(said)


def _chain_seconds(cell: Cell, pickles: Mapping[str, bytes]) -> float:
    settings = cell.settings
    if any(isinstance(value, Shipped) for value in settings.values()):
        # The user's own code runs in the workers alone.
        return 0.0
    given = "rate" in settings and ("epochs" in settings or "time" in settings)
    nonlinear = settings.get("activation", "linear") != "linear" or settings.get("bias")
    if nonlinear and not given:
        # Its schedule takes a pilot run to find.
        return 0.0
    data = cell.data.dataset(pickles)
    recipe = recipe_of(data, settings)
    learner, schedule, _ = settle(recipe, data, data, None)
    passing = (recipe.generations or 1) * recipe.population.size * _PER_GENERATION
    return passing + (expected_seconds(recipe, learner, data, schedule) or 0.0)
