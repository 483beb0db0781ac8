"""Save and load runs and chains."""

import hashlib
import io
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from deeplinear.core.chain import Chain
from deeplinear.core.memory import require_memory
from deeplinear.core.run import Run
from deeplinear.errors import DeeplinearError, InputError
from deeplinear.io.strict_json import to_plain
from deeplinear.io.writing import atomic
from deeplinear.storage.manifest import decode, encode
from deeplinear.storage.pool import PoolReader, PoolWriter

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
        "checksum": (("checksum_byte",), _checksum(manifest, numbers)),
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


def load(path: str | os.PathLike[str], *, own: Iterable[Any] = ()) -> Run | Chain:
    """Read what `save` wrote. Every analysis works on the result as it did on the original.

    Args:
        path: A run file of any format version.
        own: The learners, steps and functions of your own that made the result. A file only names
            them, so without them the result cannot be run again.

    Returns:
        The run or chain, with its `recipe`.

    Examples:
        >>> import tempfile
        >>> import deeplinear as dl
        >>> chain = dl.iterate(dl.datasets.compositional())
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     dl.load(chain.save(f"{folder}/run.nc")).recipe == chain.recipe
        True
    """
    import h5py

    path = Path(path).expanduser()
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the run file in it, such as {path / 'run.nc'}.")
    if not path.is_file():
        raise InputError(f"There is no run file {str(path)!r}. Check the path.")
    require_memory(path.stat().st_size / 8, f"Opening {path}", "Use a machine with more memory.")
    try:
        # h5py leaves netCDF's dimension links unread; HDF5 can loop for ever on damaged ones.
        with h5py.File(path, "r", locking=False) as file:
            version = int(np.ravel(file.attrs["format_version"])[0])
            if version > FORMAT_VERSION:
                raise InputError(
                    f"{path} has format version {version}, and this deeplinear reads up to "
                    f"{FORMAT_VERSION}. Upgrade deeplinear."
                )
            manifest, numbers = file["manifest"][...], file["numbers"][...]
            if not np.array_equal(file["checksum"][...], _checksum(manifest, numbers)):
                raise ValueError("the checksum does not match")
    except DeeplinearError:
        raise
    except PermissionError as error:
        raise InputError(f"Cannot read {path}: permission denied.") from error
    except (OSError, KeyError, ValueError, TypeError, RuntimeError, MemoryError) as error:
        if path.suffix.lower() != ".nc" and not h5py.is_hdf5(path):
            raise InputError(
                f"{path} is not a deeplinear run file. Give the run.nc that `deeplinear learn` or "
                "`deeplinear iterate` writes."
            ) from error
        raise InputError(
            f"{path} is damaged, or is not a deeplinear run file. "
            "Restore it from a copy, or repeat the run."
        ) from error
    pool = PoolReader(numbers.astype(float, copy=False))
    return decode(json.loads(manifest.tobytes()), pool, list(own))


def _checksum(manifest: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    digest = hashlib.sha256(manifest.data)
    digest.update(numbers.astype("<f8", copy=False).data)
    return np.frombuffer(digest.digest(), np.uint8)
