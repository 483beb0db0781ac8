"""How far a run's strengths vary with the random starting weights."""

from typing import TYPE_CHECKING

import numpy as np

from deeplinear.core.machine import require_memory
from deeplinear.core.progress import progress
from deeplinear.errors import NotApplicableError, one_of, share, whole_number
from deeplinear.learners.linear.network import Network
from deeplinear.measures.agreement import Result, rerun

if TYPE_CHECKING:
    import xarray as xr


def bands(
    result: Result, seeds: int = 40, *, coverage: float = 0.9, method: str = "auto"
) -> "xr.DataArray":
    """The range of strengths that the same recipe gives from other seeds.

    Args:
        result: Any run or chain. Its recipe is carried out again, channel and all.
        seeds: How many starts to draw: those of the seeds that follow the result's own.
        coverage: The share of them that lies inside the band, at each epoch and mode.
        method: "forecast", "descent", or "auto": the forecast where it holds, else descent.

    Returns:
        The lower edge, median and upper edge along the dimension `quantile`, followed by the
        dimensions of `result.strengths`. Its `attrs` hold `method`, `seeds` and `coverage`.
    """
    seeds, coverage = whole_number("seeds", seeds, minimum=2), share("coverage", coverage)
    one_of("method", method, ("auto", "forecast", "descent"))
    if result.data.known_by == "spectrum":
        raise NotApplicableError(
            f"Bands need starting weights, and {result.data.name!r} is known only by its spectrum. "
            "Use data small enough to write down."
        )
    _require_randomness(result)
    own: xr.DataArray = result.strengths
    require_memory(
        2 * seeds * own.size, f"A band over {seeds:,} seeds", "Use fewer seeds or `records`."
    )
    if method == "auto" and result.schedule.batch_size is not None:
        method = "descent"
    first, draws = result.recipe.seed + 1, np.empty((seeds, *own.shape))
    if method == "auto":
        method = "forecast" if _can_forecast(result, first) else "descent"
    advice = (
        f"Each of the {seeds:,} seeds repeats the whole run, by {method}. "
        "Fewer `seeds`, `epochs` or `records` would shorten it."
    )
    with progress("Finding the bands", seeds, advice) as advance:
        for draw in range(seeds):
            draws[draw] = rerun(result, method, first + draw).strengths
            advance(1)
    levels = np.round([(1 - coverage) / 2, 0.5, (1 + coverage) / 2], 12)
    edges = own.expand_dims(quantile=levels).copy(data=np.quantile(draws, levels, axis=0))
    return edges.assign_attrs(method=method, seeds=seeds, coverage=coverage)


def _can_forecast(result: Result, seed: int) -> bool:
    """Some conditions show only in trying. With the final strengths alone, that is quick."""
    try:
        _ = rerun(result, "forecast", seed).final_strengths
    except NotApplicableError:
        return False
    return True


def _require_randomness(result: Result) -> None:
    recipe = result.recipe
    drawn = recipe.schedule.batch_size is not None or not recipe.channel.keeps_modes
    if drawn or not isinstance(recipe.learner, Network):
        return
    if recipe.learner.initial_weights is not None:
        raise NotApplicableError("Bands need random starting weights, and these were given.")
    start = recipe.learner.prepare(result.data, "descent")[0].start
    if start == "aligned" and result.data.origin.spectrum.aligned:
        raise NotApplicableError(
            "Every seed gives the same strengths from the aligned start, so there is no band. "
            "Use `start='random'`."
        )
