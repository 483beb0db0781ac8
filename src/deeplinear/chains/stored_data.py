"""A run file's arrays: many in one pool, and the datasets that they make up."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from deeplinear.arrays import Floats, frozen
from deeplinear.core.dataset import Contents, Dataset
from deeplinear.core.inputs import Eigenbasis, Moments
from deeplinear.core.sparse import inputs_of, is_sparse
from deeplinear.core.spectrum import Spectrum
from deeplinear.machine import require_memory

#: Where an array lies in the pool: its offset, then its shape.
Place = list[int]


class PoolWriter:
    """Collects arrays. One that is added twice is stored once."""

    def __init__(self) -> None:
        self._arrays: list[np.ndarray] = []
        self._places: dict[int, Place] = {}
        self._size = 0

    def add(self, array: np.ndarray | None) -> Place | None:
        """Store `array` and return its place."""
        if array is None:
            return None
        if id(array) not in self._places:
            self._places[id(array)] = [self._size, *array.shape]
            self._arrays.append(array)
            self._size += array.size
        return self._places[id(array)]

    def numbers(self) -> Floats:
        """All the arrays, end to end."""
        require_memory(2 * self._size, "Saving the run", "Record fewer epochs (`records`).")
        return np.concatenate([array.ravel() for array in self._arrays], dtype=np.float64)


class PoolReader:
    """Hands the arrays back."""

    def __init__(self, numbers: Floats) -> None:
        self._numbers = frozen(numbers)

    def get(self, place: Place | None) -> Any:
        """The array at `place`; None for None."""
        if place is None:
            return None
        offset, *shape = place
        return self._numbers[offset : offset + math.prod(shape)].reshape(shape)


_VALUES = ("item_count", "input_count", "output_count", "name", "info")
_NAMES = ("item_names", "input_names", "output_names", "notes")
_BLOCKS = ("input_blocks", "output_blocks")


def encode_data(data: Dataset, pool: PoolWriter, with_modes: bool) -> dict[str, Any]:
    """`data` as an entry of the manifest. Modes are kept where results depend on their signs."""
    known, first = data.contents, data.origin.contents if data.origin is not data else Contents()
    entry = {
        key: getattr(known, key)
        for key in (*_VALUES, *_NAMES, *_BLOCKS, "categories")
        if getattr(known, key) is not getattr(first, key)
    }
    if known.inputs is not None and known.inputs is not first.inputs:
        entry["inputs"] = [_add_rows(pool, known.inputs.held), pool.add(known.inputs.weights)]
    if known.eigenbasis is not None and known.eigenbasis is not first.eigenbasis:
        entry["frame"] = [pool.add(known.eigenbasis.vectors), pool.add(known.eigenbasis.variances)]
    if known.mapping is not None:
        entry["mapping"] = [pool.add(factor) for factor in known.mapping]
    if known.moments is not None:
        entry["moments"] = [pool.add(known.moments.cross), known.moments.power]
    entry |= {"targets": _add_rows(pool, known.targets), "origin_rows": known.origin_rows}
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


def decode_data(entry: dict[str, Any], pool: PoolReader, origin: Dataset | None) -> Dataset:
    """The inverse of `encode_data`."""
    first = Contents() if origin is None else origin.contents
    known: dict[str, Any] = {key: entry[key] for key in _VALUES if key in entry}
    known |= {key: tuple(entry[key]) for key in _NAMES if key in entry}
    for key in set(_BLOCKS) & set(entry):
        known[key] = {name: np.array(columns, np.int64) for name, columns in entry[key].items()}
    if "categories" in entry:
        known["categories"] = {level: tuple(names) for level, names in entry["categories"].items()}
    if "inputs" in entry:
        rows, weights = (_get_rows(pool, place) for place in entry["inputs"])
        known["inputs"] = inputs_of(rows, weights)
    if "frame" in entry:
        known["eigenbasis"] = Eigenbasis(*map(pool.get, entry["frame"]))
    known |= {"mapping": None, "moments": None, "spectrum": None, "origin_rows": None}
    if "mapping" in entry:
        known["mapping"] = tuple(map(pool.get, entry["mapping"]))
    if "moments" in entry:
        cross, power = entry["moments"]
        known["moments"] = Moments(
            known["eigenbasis"] if origin is None else origin.eigenbasis,
            pool.get(cross),
            None,
            power,
        )
    if entry["origin_rows"] is not None:
        known["origin_rows"] = np.array(entry["origin_rows"], np.int64)
    if origin is not None and "singular_values" in entry:
        values = pool.get(entry["singular_values"])
        known["spectrum"] = replace(origin.spectrum, singular_values=values)
    if modes := entry.get("spectrum"):
        vectors = modes["vectors"]
        known["spectrum"] = Spectrum(
            pool.get(modes["singular_values"]),
            pool.get(modes["input_variances"]),
            tuple(modes["multiplicities"]),
            modes["misalignment"],
            vectors and (pool.get(vectors[0]), pool.get(vectors[1])),
        )
    return Dataset.of(
        replace(first, targets=_get_rows(pool, entry["targets"]), origin=origin, **known)
    )


def _add_rows(pool: PoolWriter, rows: Any) -> Any:
    if not is_sparse(rows):
        return pool.add(rows)
    parts = [pool.add(part) for part in (rows.data, rows.indices, rows.indptr)]
    return {"sparse": parts, "shape": list(rows.shape)}


def _get_rows(pool: PoolReader, place: Any) -> Any:
    if not isinstance(place, dict):
        return pool.get(place)
    from scipy.sparse import csr_array

    values, columns, bounds = (np.array(pool.get(part)) for part in place["sparse"])
    rows = csr_array((values, columns.astype(int), bounds.astype(int)), tuple(place["shape"]))
    # The compiled loops trust these indices, and a file may be damaged.
    rows.check_format(full_check=True)
    return rows
