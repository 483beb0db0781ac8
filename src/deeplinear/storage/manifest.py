"""A run or chain as a JSON manifest whose arrays lie in a pool, and back."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from deeplinear.core.chain import Chain
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import LinearRun, Run
from deeplinear.core.schedule import Schedule
from deeplinear.learners.linear.closed_form import ImbalancedTheoryRun, TheoryRun
from deeplinear.learners.linear.forecast import ForecastRun
from deeplinear.learners.linear.riccati import RiccatiRun
from deeplinear.learners.linear.simulation import SimulatedRun
from deeplinear.learners.modular import ModularRun
from deeplinear.learners.rules.run import RuleRun
from deeplinear.storage.data import decode_data, encode_data
from deeplinear.storage.pool import PoolReader, PoolWriter
from deeplinear.storage.recordings import RecordedOutputs, RecordedWeights, record
from deeplinear.transmission import recipe_format

_REBUILT: dict[str, Any] = {
    "theory": TheoryRun,
    "imbalanced theory": ImbalancedTheoryRun,
    "forecast": ForecastRun,
    "riccati": RiccatiRun,
    "simulated": SimulatedRun,
    "modular": ModularRun,
    "rule": RuleRun,
}
_NEED_MODES = ("theory", "imbalanced theory", "forecast", "riccati")
_RECORDED: dict[str, Any] = {"weights": RecordedWeights, "outputs": RecordedOutputs}


def encode(result: Run | Chain, pool: PoolWriter) -> dict[str, Any]:
    """The manifest of `result`."""
    populations = Chain.of(result).populations
    parents: list[Run | None] = [None, *(runs[0] for runs in populations)]
    schedule = result.schedule
    return {
        "chain": isinstance(result, Chain),
        "description": result.description,
        "notes": result.notes,
        "schedule": [schedule.epochs, schedule.rate, schedule.records, schedule.batch_size],
        "recipe": recipe_format.encode(result.recipe, pool.add),
        "data": encode_data(result.data.origin, pool, with_modes=True),
        "runs": [
            [_encode_run(run, parent, pool) for run in runs]
            for runs, parent in zip(populations, parents, strict=False)
        ],
    }


def decode(manifest: dict[str, Any], pool: PoolReader, own: Sequence[Any] = ()) -> Run | Chain:
    """The inverse of `encode`. The user's `own` objects complete the recipe."""
    recipe = None
    if "recipe" in manifest:
        recipe = recipe_format.decode(manifest["recipe"], own, pool.get)
    origin, schedule = decode_data(manifest["data"], pool, None), Schedule(*manifest["schedule"])
    populations: list[tuple[Run, ...]] = []
    for entries in manifest["runs"]:
        runs = []
        for entry in entries:
            if entry["data"] == "original":
                data = origin
            elif entry["data"] == "inherited":
                data = populations[-1][0].as_dataset()
            else:
                data = decode_data(entry["data"], pool, origin)
            runs.append(_decode_run(entry, data, schedule, pool))
        populations.append(tuple(runs))
    chain = Chain(tuple(populations), manifest["description"], tuple(manifest["notes"]))
    result = chain if manifest["chain"] else chain[0]
    if recipe is None:
        # Format 1 has only the flat settings.
        recipe = recipe_format.decode(recipe_format.encode(result.recipe), own)
    for generation, learners in enumerate(populations):
        for member, run in enumerate(learners):
            run.made_by(recipe, recipe.place_of(generation, member))
    return result


def _encode_run(run: Any, parent: Run | None, pool: PoolWriter) -> dict[str, Any]:
    kind = next((name for name, known in _REBUILT.items() if type(run) is known), None)
    state = run.state() if kind else record(run)
    data: Any
    if run.data is run.data.origin:
        data = "original"
    elif kind == "simulated" and _inherited(run.data, parent):
        data = "inherited"
    else:
        data = encode_data(run.data, pool, with_modes=kind in _NEED_MODES)
    return {
        "kind": kind or ("weights" if isinstance(run, LinearRun) else "outputs"),
        "description": {"version": run.settings["version"], **run.description},
        "notes": run.notes,
        "data": data,
        "state": {name: pool.add(array) for name, array in state.items()},
        "history": [pool.add(array) for array in run.history],
    }


def _inherited(data: Dataset, parent: Run | None) -> bool:
    """Whether `data` is the parent's final map, which the file already holds."""
    mapping = data.contents.mapping
    if mapping is None or type(parent) is not SimulatedRun:
        return False
    return all(map(np.array_equal, mapping, parent.factors()))


def _decode_run(entry: dict[str, Any], data: Dataset, schedule: Schedule, pool: PoolReader) -> Run:
    state = {name: pool.get(place) for name, place in entry["state"].items()}
    kind, shared = entry["kind"], (data, schedule, entry["description"])
    run: Run = (
        _REBUILT[kind].restore(*shared, state)
        if kind in _REBUILT
        else _RECORDED[kind](*shared, arrays=state)
    )
    run.remember(*map(pool.get, entry["history"]))
    return run.annotated(entry["notes"])
