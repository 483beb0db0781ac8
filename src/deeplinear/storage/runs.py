"""Save and load runs and chains."""

import hashlib
import json
import os
from pathlib import Path

import numpy as np

from deeplinear.core.chain import Chain
from deeplinear.core.memory import require_memory
from deeplinear.core.run import Run
from deeplinear.errors import DeeplinearError, InputError
from deeplinear.io.plain import to_plain
from deeplinear.io.writing import atomic
from deeplinear.storage.manifest import decode, encode
from deeplinear.storage.pool import PoolReader, PoolWriter

FORMAT_VERSION = 1


def save(result: Run | Chain, path: str | os.PathLike[str]) -> Path:
    """Write a run or chain as netCDF, whole or not at all."""
    import xarray as xr

    modes, pool = result.data.origin.spectrum, PoolWriter()
    manifest = np.frombuffer(json.dumps(to_plain(encode(result, pool))).encode(), np.uint8)
    numbers = pool.numbers()
    contents = xr.Dataset(
        {
            "strengths": result.strengths,
            "loss": result.loss,
            "singular_values": ("mode", modes.singular_values),
            "input_variances": ("mode", modes.input_variances),
            "manifest": ("byte", manifest),
            "numbers": ("number", numbers),
            "checksum": ("checksum_byte", _checksum(manifest, numbers)),
        },
        attrs={"format_version": FORMAT_VERSION, "settings": json.dumps(to_plain(result.settings))},
    )
    with atomic(path) as temporary:
        # HDF5 turns a full disk into errors of many kinds, so Python does the writing.
        temporary.write_bytes(contents.to_netcdf(engine="h5netcdf"))
    return Path(path)


def load(path: str | os.PathLike[str]) -> Run | Chain:
    """Read what `save` wrote. Every analysis works on the result as it did on the original."""
    import h5py

    path = Path(path).expanduser()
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
        raise InputError(
            f"{path} is damaged, or is not a deeplinear run file. "
            "Restore it from a copy, or repeat the run."
        ) from error
    return decode(json.loads(manifest.tobytes()), PoolReader(numbers.astype(float, copy=False)))


def _checksum(manifest: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    digest = hashlib.sha256(manifest.data)
    digest.update(numbers.astype("<f8", copy=False).data)
    return np.frombuffer(digest.digest(), np.uint8)
