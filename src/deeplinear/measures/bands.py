"""How far a run's strengths vary with the random starting weights."""

from typing import TYPE_CHECKING

import numpy as np

from deeplinear.core.memory import require_memory
from deeplinear.core.progress import progress
from deeplinear.errors import NotApplicableError, one_of, share, whole_number
from deeplinear.measures.agreement import Result, network_of, rerun

if TYPE_CHECKING:
    import xarray as xr


def bands(
    result: Result, seeds: int = 40, *, coverage: float = 0.9, method: str = "auto"
) -> "xr.DataArray":
    """The range of strengths that the same network and schedule give from other random starts.

    Args:
        result: A run or chain of a linear network, solved by any method.
        seeds: How many starts to draw: those of the seeds that follow the result's own.
        coverage: The share of them that lies inside the band, at each epoch and mode.
        method: "forecast", "descent", or "auto": the forecast where it holds, else descent.

    Returns:
        The lower edge, median and upper edge along the dimension `quantile`, followed by the
        dimensions of `result.strengths`. Its `attrs` hold `method`, `seeds` and `coverage`.
    """
    seeds, coverage = whole_number("seeds", seeds, minimum=2), share("coverage", coverage)
    one_of("method", method, ("auto", "forecast", "descent"))
    if result.settings.get("start") == "given":
        raise NotApplicableError("Bands need random starting weights, and these were given.")
    if result.settings.get("learner") != "linear" or not result.settings.get("keeps_modes", True):
        raise NotApplicableError(
            "Bands are for plain linear networks, with no channel but mixing. "
            "Leave them out, and compare runs with several seeds (`sweep`)."
        )
    if result.data.known_by == "spectrum":
        raise NotApplicableError(
            f"Bands need starting weights, and {result.data.name!r} is known only by its spectrum. "
            "Use data small enough to write down."
        )
    seeded = result.schedule.batch_size is not None or not result.data.origin.spectrum.aligned
    if not seeded and network_of(result).prepare(result.data, "descent")[0].start == "aligned":
        raise NotApplicableError(
            "Every seed gives the same strengths from the aligned start, so there is no band. "
            "Use --start random."
        )
    own: xr.DataArray = result.strengths
    require_memory(
        2 * seeds * own.size, f"A band over {seeds:,} seeds", "Use fewer seeds or --records."
    )
    if method == "auto" and result.schedule.batch_size is not None:
        method = "descent"
    first, draws = result.settings.get("seed", 0) + 1, np.empty((seeds, *own.shape))
    with progress("Bands", seeds) as advance:
        for draw in range(seeds):
            method, draws[draw] = _strengths(result, method, first + draw)
            advance(1)
    levels = np.round([(1 - coverage) / 2, 0.5, (1 + coverage) / 2], 12)
    edges = own.expand_dims(quantile=levels).copy(data=np.quantile(draws, levels, axis=0))
    return edges.assign_attrs(method=method, seeds=seeds, coverage=coverage)


def _strengths(result: Result, method: str, seed: int) -> tuple[str, "xr.DataArray"]:
    if method == "auto":
        try:
            return _strengths(result, "forecast", seed)
        except NotApplicableError:
            method = "descent"
    return method, rerun(result, method, seed).strengths
