"""Solve the same run by other methods, and measure how far they agree."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, cast

import numpy as np
import pandas as pd

from deeplinear.channels.pipeline import Mix
from deeplinear.core.chain import Chain
from deeplinear.core.run import LinearRun, Run
from deeplinear.errors import NotApplicableError
from deeplinear.learners.linear.network import Network
from deeplinear.learners.modular import Modular, Module
from deeplinear.learners.protocol import Learner
from deeplinear.measures.stages import end_strengths
from deeplinear.transmission.generations import iterate, learn
from deeplinear.transmission.population import Population

Result = TypeVar("Result", Run, Chain)


@dataclass(frozen=True)
class Agreement(Generic[Result]):
    """The closed form and the forecast beside a simulation.

    Attributes:
        simulation: The trained network or chain.
        predictions: The results of "theory" and "forecast", where they hold.
        refusals: Why a method does not hold, where it does not.
        gaps: For each prediction: the largest difference in strength to the simulation over all
            recorded epochs (`gap`) and over final epochs (`final_gap`), and each of those as a
            share of the top asymptote (`relative_gap`, `relative_final_gap`).
    """

    simulation: Result
    predictions: Mapping[str, Result]
    refusals: Mapping[str, str]
    gaps: pd.DataFrame


def check(result: Result) -> Agreement[Result]:
    """Simulate `result`, unless it is a simulation, and compare theory and forecast with that."""
    if result.data.known_by == "spectrum":
        raise NotApplicableError(
            f"{result.data.name!r} is known only by its spectrum, so no network can be trained on "
            "it. Leave out --check, or use data small enough to write down."
        )
    simulation = result if result.method not in ("theory", "forecast") else rerun(result, "descent")
    simulated, top = simulation.strengths.to_numpy(), end_strengths(result.data.origin).max()
    predictions, refusals, rows = {}, {}, []
    for method in ("theory", "forecast"):
        try:
            prediction = result if result.method == method else rerun(simulation, method)
            gaps = np.abs(prediction.strengths.to_numpy() - simulated)
        except NotApplicableError as error:
            # The cure that follows is to simulate, which has been done.
            refusals[method] = str(error).partition(" Use --method descent")[0]
            continue
        predictions[method] = prediction
        worst, final = gaps.max(), gaps[..., -1, :].max()
        rows.append((method, worst, worst / top, final, final / top))
    columns = ["method", "gap", "relative_gap", "final_gap", "relative_final_gap"]
    return Agreement(simulation, predictions, refusals, pd.DataFrame(rows, columns=columns))


def rerun(result: Result, method: str, seed: int | None = None) -> Result:
    """The same run or chain solved by `method`, and optionally from another seed."""
    settings, schedule = result.settings, result.schedule
    shared: dict[str, Any] = {
        "epochs": schedule.epochs,
        "rate": schedule.rate,
        "records": schedule.records,
        "batch_size": schedule.batch_size if method == "descent" else None,
        "method": method,
        "seed": settings.get("seed", 0) if seed is None else seed,
    }
    learner: Learner
    if settings.get("learner") == "modular" and settings.get("keeps_modes", True):
        parts = settings["modules"]
        learner = Modular([Module(one["inputs"], one["outputs"], _network(one)) for one in parts])
    else:
        learner = network_of(result)
    if isinstance(result, Chain):
        shared |= {
            "generations": len(result),
            "same_start": settings["same_start"],
            "channel": Mix(settings["mix"]) if settings["mix"] else None,
            "population": Population(settings["population"], settings["parents"]),
        }
    solve: Any = iterate if isinstance(result, Chain) else learn
    again: Result = solve(result.data, learner, **shared)
    return again


def network_of(result: Run | Chain) -> Network:
    """The linear network that made `result`, if no channel but mixing came between generations."""
    settings = result.settings
    if settings.get("learner") != "linear":
        raise NotApplicableError("Theory and forecast describe plain linear networks only.")
    if not settings.get("keeps_modes", True):
        raise NotApplicableError("No closed form holds, because the channel changes the modes.")
    if settings["start"] == "given":
        if result.method in ("theory", "forecast"):
            raise NotApplicableError("Only a simulation keeps its given weights. Check that one.")
        first = cast(LinearRun, result[0] if isinstance(result, Chain) else result)
        return Network(initial_weights=first.weights(0))
    return _network(settings)


def _network(settings: Mapping[str, Any]) -> Network:
    return Network(
        settings["depth"],
        settings["hidden"] or None,
        settings["init_scale"],
        settings["pi0"],
        settings["start"],
    )
