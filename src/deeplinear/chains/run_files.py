"""Run files: netCDF with a JSON manifest and a pool of arrays. docs/run-files.md has the layout.

A file never holds code, so that opening one is safe. The run of a learner that it cannot rebuild is
kept as what that did at the recorded epochs.
"""

import hashlib
import io
import json
import math
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.chains import recipe_format
from deeplinear.core.dataset import Contents, Dataset
from deeplinear.core.inputs import Eigenbasis, Inputs, Moments, is_sparse
from deeplinear.core.run import Chain, LinearRun, Run
from deeplinear.core.spectrum import Spectrum
from deeplinear.errors import InputError, NotApplicableError
from deeplinear.learners.linear.closed_form import ImbalancedTheoryRun, RiccatiRun, TheoryRun
from deeplinear.learners.linear.forecast import ForecastRun
from deeplinear.learners.linear.simulation import SimulatedRun, SteppedRun
from deeplinear.learners.modular import ModularRun
from deeplinear.learners.rules import RuleRun
from deeplinear.machine import require_memory
from deeplinear.results.parts import Detail
from deeplinear.results.wording import to_plain
from deeplinear.results.writing import atomic

#: Gives the array at a place in the pool.
Fetch = Callable[[Any], Any]


class Pool:
    """Collects arrays. One that is added twice is stored once."""

    def __init__(self) -> None:
        self._arrays: list[np.ndarray] = []
        self._places: dict[int, list[int]] = {}
        self._size = 0

    def add(self, array: Any) -> Any:
        """Store `array` and return its place: its offset and shape; three, if it is sparse."""
        if array is None:
            return None
        if is_sparse(array):
            parts = [self.add(part) for part in (array.data, array.indices, array.indptr)]
            return {"sparse": parts, "shape": list(array.shape)}
        if id(array) not in self._places:
            self._places[id(array)] = [self._size, *array.shape]
            self._arrays.append(array)
            self._size += array.size
        return self._places[id(array)]

    def numbers(self) -> Floats:
        """All the arrays, end to end."""
        require_memory(2 * self._size, "Saving the run", "Record fewer epochs (`records`).")
        return np.concatenate([array.ravel() for array in self._arrays], dtype=np.float64)


def array_at(numbers: Floats, place: Any) -> Any:
    """The array at `place` among a pool's `numbers`; None for None."""
    if isinstance(place, dict):
        from scipy.sparse import csr_array

        values, columns, bounds = (np.array(array_at(numbers, part)) for part in place["sparse"])
        rows = csr_array((values, columns.astype(int), bounds.astype(int)), tuple(place["shape"]))
        # The compiled loops trust these indices, and a file may be damaged.
        rows.check_format(full_check=True)
        return rows
    if place is None:
        return None
    offset, *shape = place
    return numbers[offset : offset + math.prod(shape)].reshape(shape)


_VALUES = ("item_count", "input_count", "output_count", "name", "info")
_NAMES = ("item_names", "input_names", "output_names", "notes")
_BLOCKS = ("input_blocks", "output_blocks")


def encode_data(data: Dataset, pool: Pool, with_modes: bool) -> dict[str, Any]:
    """`data` as an entry of the manifest. Modes are kept where results depend on their signs."""
    known, first = data.contents, data.origin.contents if data.origin is not data else Contents()
    entry = {
        key: getattr(known, key)
        for key in (*_VALUES, *_NAMES, *_BLOCKS, "categories")
        if getattr(known, key) is not getattr(first, key)
    }
    if known.inputs is not None and known.inputs is not first.inputs:
        entry["inputs"] = [pool.add(known.inputs.held), pool.add(known.inputs.weights)]
    if known.eigenbasis is not None and known.eigenbasis is not first.eigenbasis:
        entry["frame"] = [pool.add(known.eigenbasis.vectors), pool.add(known.eigenbasis.variances)]
    if known.mapping is not None:
        entry["mapping"] = [pool.add(factor) for factor in known.mapping]
    if known.moments is not None:
        entry["moments"] = [pool.add(known.moments.cross), known.moments.power]
    entry |= {"targets": pool.add(known.targets), "origin_rows": known.origin_rows}
    if data.origin is not data and data.keeps_modes:
        entry["singular_values"] = pool.add(data.spectrum.singular_values)
    elif with_modes or known.spectrum is not None:
        modes = data.modes_if_any
        entry["spectrum"] = {
            "singular_values": pool.add(modes.singular_values),
            "input_variances": pool.add(modes.input_variances),
            "multiplicities": modes.multiplicities,
            "misalignment": modes.misalignment,
            "vectors": modes.vectors and [pool.add(side) for side in modes.vectors],
        }
    return entry


def decode_data(entry: dict[str, Any], fetch: Fetch, origin: Dataset | None) -> Dataset:
    """The inverse of `encode_data`."""
    first = Contents() if origin is None else origin.contents
    known: dict[str, Any] = {key: entry[key] for key in _VALUES if key in entry}
    known |= {key: tuple(entry[key]) for key in _NAMES if key in entry}
    for key in set(_BLOCKS) & set(entry):
        known[key] = {name: np.array(columns, np.int64) for name, columns in entry[key].items()}
    if "categories" in entry:
        known["categories"] = {level: tuple(names) for level, names in entry["categories"].items()}
    if "inputs" in entry:
        known["inputs"] = Inputs(*map(fetch, entry["inputs"]))
    if "frame" in entry:
        known["eigenbasis"] = Eigenbasis(*map(fetch, entry["frame"]))
    known |= {"mapping": None, "moments": None, "spectrum": None, "origin_rows": None}
    if "mapping" in entry:
        known["mapping"] = tuple(map(fetch, entry["mapping"]))
    if "moments" in entry:
        cross, power = entry["moments"]
        basis = known["eigenbasis"] if origin is None else origin.eigenbasis
        known["moments"] = Moments(basis, fetch(cross), None, power)
    if entry["origin_rows"] is not None:
        known["origin_rows"] = np.array(entry["origin_rows"], np.int64)
    if origin is not None and "singular_values" in entry:
        values = fetch(entry["singular_values"])
        known["spectrum"] = replace(origin.spectrum, singular_values=values)
    if modes := entry.get("spectrum"):
        known["spectrum"] = Spectrum(
            fetch(modes["singular_values"]),
            fetch(modes["input_variances"]),
            tuple(modes["multiplicities"]),
            modes["misalignment"],
            modes["vectors"] and tuple(map(fetch, modes["vectors"])),
        )
    return Dataset.of(replace(first, targets=fetch(entry["targets"]), origin=origin, **known))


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
        elif epoch == self.schedule.epochs and self._predictor:
            outputs = self._predictor(rows)
        else:
            outputs = self._trained_again.predict(rows, epoch)
        return np.asarray(outputs[0] if np.ndim(inputs) == 1 else outputs)

    def trained_arrays(self) -> list[Floats]:
        """A nonlinear network's final weights; none for another learner, or in format 1."""
        return [array for name, array in self.arrays.items() if name.startswith(_TRAINED)]

    @cached_property
    def _predictor(self) -> Any:
        """The function of a nonlinear network's final weights, if they are here."""
        make = self.trained_arrays() and getattr(self.recipe.learner, "predictor", None)
        return make(self.data.origin, self.trained_arrays()) if make else None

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


def _state(run: Run) -> dict[str, Floats]:
    """The arrays from which `load` rebuilds a run of a `REBUILT` kind."""
    if isinstance(run, ModularRun):
        parts = enumerate(map(_state, run.parts))
        return {f"{number}/{name}": array for number, own in parts for name, array in own.items()}
    if isinstance(run, ForecastRun):
        return {"growing": run.growing}
    if isinstance(run, RiccatiRun):
        return {"start_1": run.start[0], "start_2": run.start[1]}
    arrays = {}
    if isinstance(run, SteppedRun):
        arrays["shuffle_seed"] = np.array([run.shuffle_seed], dtype=float)
        for number, (first, last) in enumerate(zip(run.start, run.weights(), strict=True), 1):
            arrays |= {f"start_{number}": first, f"end_{number}": last}
    return arrays


def encode(result: Run | Chain, pool: Pool) -> dict[str, Any]:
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


def _encode_run(run: Run, parent: Run | None, pool: Pool) -> dict[str, Any]:
    kind = next((name for name, known in REBUILT.items() if type(run) is known), None)
    state = _state(run) if kind else record(run)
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

    modes, pool = result.data.origin.modes_if_any, Pool()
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
