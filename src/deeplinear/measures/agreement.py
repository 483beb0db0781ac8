"""Solve the same run by other methods and from other seeds, and measure how far they agree."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Generic, TypeVar, cast

import numpy as np
import pandas as pd

from deeplinear.arrays import Floats
from deeplinear.chains.settling import narrowed
from deeplinear.core.dimensions import end_strengths
from deeplinear.core.run import Chain, Run
from deeplinear.errors import NotApplicableError, one_of, share, whole_number, without_cure
from deeplinear.learners.defaults import training_advice
from deeplinear.learners.linear.network import Network
from deeplinear.machine import require_memory
from deeplinear.parallel import run_many
from deeplinear.progress import progress, tracked

if TYPE_CHECKING:
    import xarray as xr


_Solved = TypeVar("_Solved", Run, Chain)

_PREDICTIONS = ("theory", "forecast", "riccati")
_MANY_MODES = 50


@dataclass(frozen=True)
class Agreement(Generic[_Solved]):
    """The closed form and the forecast beside a simulation.

    Attributes:
        simulation: The trained network or chain.
        predictions: The results of "theory" and "forecast", where they hold; of "riccati" too, for
            a network with an `imbalance`.
        refusals: Why a method does not hold, where it does not.
        gaps: For each prediction: the largest difference in strength to the simulation over all
            recorded epochs (`gap`) and over final epochs (`final_gap`), and each of those as a
            share of the top asymptote (`relative_gap`, `relative_final_gap`).
    """

    simulation: _Solved
    predictions: Mapping[str, _Solved]
    refusals: Mapping[str, str]
    gaps: pd.DataFrame


def check(result: _Solved) -> Agreement[_Solved]:
    """Simulate `result`, unless it is a simulation, and compare theory and forecast with that.

    Args:
        result: Any run or chain. All methods follow its `recipe`.

    Returns:
        The simulation, the predictions that hold, and their gaps to it.

    Examples:
        >>> import deeplinear as dl
        >>> agreement = dl.check(dl.learn(dl.read_table("examples/living_things.csv")))
        >>> agreement.gaps["method"].tolist()
        ['theory', 'forecast']
    """
    if result.data.known_by == "spectrum":
        raise NotApplicableError(
            f"{result.data.name!r} is known only by its spectrum, so no network can be trained on "
            "it. Leave out `check`, or use data small enough to write down."
        )
    simulation = _simulated(result) if result.method in _PREDICTIONS else result
    simulated, top = _strengths(simulation), end_strengths(result.data.origin).max()
    predictions, refusals, rows = {}, {}, []
    balanced = result.method == "riccati" or "imbalance" in result.settings
    for method in _PREDICTIONS if balanced else ("theory", "forecast"):
        try:
            prediction = result if result.method == method else rerun(simulation, method)
            gaps = np.abs(_strengths(prediction) - simulated)
        except NotApplicableError as error:
            # The cure that follows is to simulate, which has been done.
            refusals[method] = without_cure(error)
            continue
        predictions[method] = prediction
        worst, final = gaps.max(), gaps[..., -1, :].max()
        rows.append((method, worst, worst / top, final, final / top))
    columns = ["method", "gap", "relative_gap", "final_gap", "relative_final_gap"]
    return Agreement(simulation, predictions, refusals, pd.DataFrame(rows, columns=columns))


def _strengths(result: Run | Chain) -> Floats:
    """By generation, epoch and mode. A large forecast's generations are measured side by side."""
    runs = Chain.of(result)
    slow = result.method == "forecast" and len(result.data.origin.spectrum) > _MANY_MODES
    return np.array(run_many("Measuring", lambda run: run.history[0], runs, together=slow))


def _simulated(result: _Solved) -> _Solved:
    def advice() -> str:
        learners = sum(map(len, Chain.of(result).populations))
        cause = training_advice(result.data, result.schedule, learners)
        return f"It trains real networks. {cause} Or leave out `check`."

    recipe, data = result.recipe, result.data
    if type(given := recipe.learner) is Network and not given.is_specified:
        # Units beyond the rank matter only if nearly all the modes are learned in time.
        prepared, rank = given.prepare(data, "descent")[0], data.spectrum.rank
        narrow, changed = narrowed(given, prepared, data, result.schedule, rank)
        if changed:
            recipe = replace(recipe, learner=replace(given, hidden=narrow.hidden))
    with progress("The check", 1, advice):
        return cast(_Solved, recipe.run(data, method="descent"))


def rerun(result: _Solved, method: str | None = None, seed: int | None = None) -> _Solved:
    """Carry out the recipe of a run or chain again, on the same data.

    Args:
        result: Any run or chain, fresh or loaded.
        method: Another way to solve it. Only "descent" trains in batches.
        seed: Another seed.

    Returns:
        A result of the same kind. With neither `method` nor `seed` it has the same numbers.

    Raises:
        NotApplicableError: If the method does not hold, or if a saved recipe lacks a learner or
            step of your own.
    """
    recipe = result.recipe if seed is None else replace(result.recipe, seed=seed)
    if method not in (None, "auto", "descent"):
        recipe = replace(recipe, schedule=replace(result.schedule, batch_size=None))
    again = recipe.run(result.data, method=method)
    if method in _PREDICTIONS and again.method != method:
        # A learner of the user's own may pay no heed to the method.
        raise NotApplicableError(f"The method {method!r} describes linear networks only.")
    return cast(_Solved, again)


def bands(
    result: _Solved, seeds: int = 40, *, coverage: float = 0.9, method: str = "auto"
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
    recipe, learner = result.recipe, result.recipe.learner
    batched = recipe.schedule.batch_size is not None
    if isinstance(learner, Network) and recipe.channel.keeps_modes and not batched:
        if learner.initial_weights is not None:
            raise NotApplicableError("Bands need random starting weights, and these were given.")
        start = learner.prepare(result.data, "descent")[0].start
        if start == "aligned" and result.data.origin.spectrum.aligned:
            raise NotApplicableError(
                "Every seed gives the same strengths from the aligned start, so there is no band. "
                "Use `start='random'`."
            )
    own: xr.DataArray = result.strengths
    require_memory(
        2 * seeds * own.size, f"A band over {seeds:,} seeds", "Use fewer seeds or `records`."
    )
    first, draws = recipe.seed + 1, np.empty((seeds, *own.shape))
    if method == "auto" and not batched:
        # Some conditions show only in trying. With the final strengths alone, that is quick.
        with suppress(NotApplicableError):
            _ = rerun(result, "forecast", first).final_strengths
            method = "forecast"
    method = "descent" if method == "auto" else method
    advice = (
        f"Each of the {seeds:,} seeds repeats the whole run, by {method}. "
        "Fewer `seeds`, `epochs` or `records` would shorten it."
    )
    for draw in tracked("Finding the bands", range(seeds), advice):
        draws[draw] = rerun(result, method, first + draw).strengths
    levels = np.round([(1 - coverage) / 2, 0.5, (1 + coverage) / 2], 12)
    edges = own.expand_dims(quantile=levels).copy(data=np.quantile(draws, levels, axis=0))
    return edges.assign_attrs(method=method, seeds=seeds, coverage=coverage)
