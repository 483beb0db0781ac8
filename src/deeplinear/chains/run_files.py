"""Run files: netCDF with a JSON manifest and a pool of arrays. docs/run-files.md has the layout.

A file never holds code, so that opening one is safe. The run of a learner that it cannot rebuild is
kept as what that did at the recorded epochs.
"""

import hashlib
import io
import json
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.chains import recipe_format
from deeplinear.chains.stored_data import PoolWriter, encode_data
from deeplinear.core.chain import Chain
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import LinearRun, Run
from deeplinear.errors import InputError, NotApplicableError
from deeplinear.learners.linear.closed_form import ImbalancedTheoryRun, RiccatiRun, TheoryRun
from deeplinear.learners.linear.forecast import ForecastRun
from deeplinear.learners.linear.simulation import SimulatedRun
from deeplinear.learners.modular import ModularRun
from deeplinear.learners.rules import RuleRun
from deeplinear.machine import require_memory
from deeplinear.results.parts import Detail
from deeplinear.results.wording import to_plain
from deeplinear.results.writing import atomic

# A learner that ignores `layer` would never say that it has no more.
_MOST_UNDECLARED_LAYERS = 4
_TRAINED = "trained_"


def record(run: Run) -> dict[str, Floats]:
    """A linear run's weights, or another's outputs and hidden activity, at each recorded epoch.

    Of a nonlinear network it also keeps the final weights.
    """
    last = _snapshot(run, run.schedule.epochs)
    size = sum(array.size for array in last.values()) * len(run.epochs)
    require_memory(3 * size, "Saving the run", "Record fewer epochs (`records`).")
    snapshots = [*(_snapshot(run, epoch) for epoch in run.epochs[:-1]), last]
    arrays = {name: np.array([snapshot[name] for snapshot in snapshots]) for name in last}
    if hasattr(run, "trained_arrays"):
        arrays |= {f"{_TRAINED}{n}": array for n, array in enumerate(run.trained_arrays())}
    return arrays


def _snapshot(run: Run, epoch: int) -> dict[str, Floats]:
    if isinstance(run, LinearRun):
        return {f"layer_{number}": layer for number, layer in enumerate(run.weights(epoch), 1)}
    arrays = {"outputs": run.outputs(epoch)}
    with suppress(NotApplicableError, InputError):
        for layer in range(1, max(run.settings.get("depth", 0), _MOST_UNDECLARED_LAYERS)):
            arrays[f"hidden_{layer}"] = run.hidden(epoch, layer)
    return arrays


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _Recording(Run):
    arrays: Mapping[str, Floats]

    def _at(self, name: str, epoch: int | None) -> Floats:
        if (epoch := self.schedule.epoch(epoch)) not in self.epochs:
            nearest = min(self.epochs, key=lambda recorded: abs(recorded - epoch))
            raise NotApplicableError(
                f"This saved run holds only its recorded epochs. Nearest to {epoch}: {nearest}."
            )
        return np.asarray(self.arrays[name][self.epochs.index(epoch)])


class RecordedWeights(_Recording, LinearRun):
    """A saved linear run that is known by its weights."""

    def weights(self, epoch: int | None = None) -> list[Floats]:
        return [self._at(f"layer_{number + 1}", epoch) for number in range(len(self.arrays))]


class RecordedOutputs(_Recording):
    """A saved run that is known by its outputs for the original items."""

    def outputs(self, epoch: int | None = None) -> Floats:
        return self._at("outputs", epoch)

    def hidden(self, epoch: int | None = None, layer: int = 1) -> Floats:
        if f"hidden_{layer}" not in self.arrays:
            raise NotApplicableError(f"This saved run holds no activity of hidden layer {layer}.")
        return self._at(f"hidden_{layer}", epoch)

    def predict(self, inputs: Any, epoch: int | None = None) -> Floats:
        items = {(row + 0.0).tobytes(): item for item, row in enumerate(self.data.origin.inputs)}
        rows, epoch = self._input_rows(inputs), self.schedule.epoch(epoch)
        known = [items.get((row + 0.0).tobytes(), -1) for row in rows]
        if -1 not in known:
            outputs = self.outputs(epoch)[known]
        elif epoch == self.schedule.epochs and self.trained_arrays():
            outputs = self._predictor(rows)
        else:
            outputs = self._trained_again.predict(rows, epoch)
        return np.asarray(outputs[0] if np.ndim(inputs) == 1 else outputs)

    def trained_arrays(self) -> list[Floats]:
        """A nonlinear network's final weights; none for another learner, or in format 1."""
        return [array for name, array in self.arrays.items() if name.startswith(_TRAINED)]

    @cached_property
    def _predictor(self) -> Callable[[Floats], Floats]:
        learner = self.recipe.learner
        if not hasattr(learner, "predictor"):
            return self._trained_again.predict
        return cast(
            Callable[[Floats], Floats], learner.predictor(self.data.origin, self.trained_arrays())
        )

    @cached_property
    def _trained_again(self) -> Run:
        try:
            return cast(Run, self.recipe.run(self.data))
        except NotApplicableError as error:
            raise NotApplicableError(
                "This saved run holds its outputs for the original items only, and must be "
                f"trained again to predict for others. {error}"
            ) from error


REBUILT: dict[str, Any] = {
    "theory": TheoryRun,
    "imbalanced theory": ImbalancedTheoryRun,
    "forecast": ForecastRun,
    "riccati": RiccatiRun,
    "simulated": SimulatedRun,
    "modular": ModularRun,
    "rule": RuleRun,
}
_NEED_MODES = ("theory", "imbalanced theory", "forecast", "riccati")
RECORDED: dict[str, Any] = {"weights": RecordedWeights, "outputs": RecordedOutputs}


def encode(result: Run | Chain, pool: PoolWriter) -> dict[str, Any]:
    """The manifest of `result`."""
    populations = Chain.of(result).populations
    parents: list[Run | None] = [None, *(runs[0] for runs in populations)]
    schedule = result.schedule
    return {
        "chain": isinstance(result, Chain),
        "description": result.description,
        "notes": result.notes,
        "details": [note for note in result.notes if isinstance(note, Detail)],
        "schedule": [schedule.epochs, schedule.rate, schedule.records, schedule.batch_size],
        "recipe": recipe_format.encode(result.recipe, pool.add),
        "data": encode_data(result.data.origin, pool, with_modes=True),
        "runs": [
            [_encode_run(run, parent, pool) for run in runs]
            for runs, parent in zip(populations, parents, strict=False)
        ],
    }


def _encode_run(run: Any, parent: Run | None, pool: PoolWriter) -> dict[str, Any]:
    kind = next((name for name, known in REBUILT.items() if type(run) is known), None)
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


FORMAT_VERSION = 2


def save(result: Run | Chain, path: str | os.PathLike[str]) -> Path:
    """Write a run or chain as netCDF, whole or not at all. The file holds no code.

    Args:
        result: Any run or chain.
        path: The file, which usually ends in .nc.

    Returns:
        The path.
    """
    import h5netcdf

    modes, pool = result.data.origin.modes_if_any, PoolWriter()
    manifest = np.frombuffer(json.dumps(to_plain(encode(result, pool))).encode(), np.uint8)
    numbers = pool.numbers()
    runs = list(Chain.of(result))
    strengths, loss = (np.array([run.history[part] for run in runs]) for part in (0, 1))
    variables: dict[str, tuple[tuple[str, ...], np.ndarray]] = {}
    steps: tuple[str, ...] = ("epoch",)
    if isinstance(result, Chain):
        steps = ("generation", "epoch")
        variables["generation"] = ("generation",), np.arange(len(runs))
    else:
        strengths, loss = strengths[0], loss[0]
    variables |= {
        "epoch": (("epoch",), np.array(runs[0].epochs)),
        "mode": (("mode",), np.arange(1, len(modes) + 1)),
        "time": (("epoch",), runs[0].times),
        "strengths": ((*steps, "mode"), strengths),
        "loss": (steps, loss),
        "singular_values": (("mode",), modes.singular_values),
        "input_variances": (("mode",), modes.input_variances),
        "manifest": (("byte",), manifest),
        "numbers": (("number",), numbers),
        "checksum": (("checksum_byte",), checksum(manifest, numbers)),
    }
    # HDF5 turns a full disk into errors of many kinds, so it writes to memory. Going through
    # xarray would import Dask, if that is installed, and take longer than the rest.
    with h5netcdf.File(contents := io.BytesIO(), "w") as file:
        file.attrs["format_version"] = FORMAT_VERSION
        file.attrs["settings"] = json.dumps(to_plain(result.settings))
        for name, (dimensions, values) in variables.items():
            for dimension, size in zip(dimensions, values.shape, strict=True):
                if dimension not in file.dimensions:
                    file.dimensions[dimension] = size
            file.create_variable(name, dimensions, data=values)
        for name in ("strengths", "loss"):
            file[name].attrs["coordinates"] = "time"
    with atomic(path) as temporary:
        temporary.write_bytes(contents.getvalue())
    return Path(path)


def checksum(manifest: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """The digest by which a damaged file is known."""
    digest = hashlib.sha256(manifest.data)
    digest.update(numbers.astype("<f8", copy=False).data)
    return np.frombuffer(digest.digest(), np.uint8)
