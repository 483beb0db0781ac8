"""Read the files of MATLAB, NumPy and rsatoolbox into a grid. Nothing is unpickled."""

import io
import warnings
import zipfile
import zlib
from contextlib import suppress
from typing import Any

import numpy as np

from deeplinear.errors import InputError, MissingExtraError
from deeplinear.io.formats.dataframes import as_file, reading_with
from deeplinear.io.formats.grid import Grid, require_room
from deeplinear.io.formats.variables import grid_of_variables, square_of_pairs
from deeplinear.results.parts import Detail

_DAMAGE = (ValueError, TypeError, IndexError, OSError, EOFError, zlib.error, zipfile.BadZipFile)


def read_mat(raw: bytes, source: str, variable: str | None) -> Grid:
    """The grid of a MATLAB file's bytes."""
    notes = []
    try:
        found = _load_with_scipy(raw, source)
    except NotImplementedError:  # SciPy's word for format 7.3.
        found = _load_with_matio(raw, source)
    if "__function_workspace__" in found:
        # That is where MATLAB keeps strings, tables and other objects, which SciPy cannot read.
        try:
            found = _load_with_matio(raw, source)
        except (MissingExtraError, InputError) as error:
            notes.append(f"The strings and tables in {source} were left out. {error}")
    variables = {name: value for name, value in found.items() if not name.startswith("__")}
    return grid_of_variables(variables, source, variable, notes)


def _load_with_scipy(raw: bytes, source: str) -> dict[str, Any]:
    from scipy.io import loadmat, whosmat
    from scipy.io.matlab import MatReadError

    # It cannot list a file with objects in it; and damage is for `loadmat` to report.
    with suppress(*_DAMAGE, MatReadError):
        for _, shape, kind in whosmat(io.BytesIO(raw)):
            if kind != "sparse" and len(shape) > 1:
                require_room(source, shape[0], int(np.prod(shape[1:])), 8)
    try:
        # Older SciPy calls every object "None", and warns that the name repeats.
        with warnings.catch_warnings(action="ignore"):
            return dict(loadmat(io.BytesIO(raw)))
    except (*_DAMAGE, MatReadError) as error:
        raise InputError(f"{source} is a damaged MATLAB file ({error}). Save it again.") from None


def _load_with_matio(raw: bytes, source: str) -> dict[str, Any]:
    with reading_with("matio", source, "a MATLAB file") as matio, as_file(raw) as path:
        return dict(matio.load_from_mat(path))


def read_numpy(raw: bytes, source: str, variable: str | None) -> Grid:
    """The grid of the bytes of an .npz or .npy file."""
    arrays: dict[str, Any] = {}
    notes: list[str] = []
    try:
        loaded = np.load(stream := io.BytesIO(raw), allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            loaded = {"array": loaded}
        elif {"format", "shape", "data"} <= set(loaded):
            from scipy.sparse import load_npz

            loaded = {"array": load_npz(io.BytesIO(raw))}
        for name in loaded:
            try:
                arrays[name] = loaded[name]
            except ValueError:
                notes.append(
                    f"{name!r} in {source} was left out: it is damaged or holds pickled objects, "
                    "which are unsafe to load. Save names with dtype=str."
                )
    except _DAMAGE:
        raise InputError(
            f"{source} is a damaged NumPy file, or holds pickled objects, which are unsafe to "
            "load. Save it again with plain arrays of numbers and of text."
        ) from None
    if raw.startswith(b"\x93NUMPY") and stream.read(1):
        raise InputError(f"{source} holds several arrays, one after another. Save them as one.")
    return grid_of_variables(arrays, source, variable, notes)


def read_rdms(raw: bytes, source: str, variable: str | None) -> Grid:
    """The grid of one dissimilarity matrix in the HDF5 file that rsatoolbox saves."""
    import h5py

    try:
        with h5py.File(io.BytesIO(raw)) as file:
            pairs = file["dissimilarities"]
            require_room(source, len(pairs), 2 * pairs.shape[1], 8)
            stack, measure = pairs[:], str(file.attrs.get("dissimilarity_measure"))
            # `calc_rdm_unbalanced` leaves this descriptor, and does not call its squares so.
            unbalanced = "cv_descriptor" in {*file["descriptors"], *file["descriptors"].attrs}
            count = len(square_of_pairs(stack[0], None))
            patterns = file["pattern_descriptors"]
            # Other descriptors, such as a category, do not tell the patterns apart.
            labels = [
                [name.decode() if isinstance(name, bytes) else str(name) for name in names[:]]
                for key, names in (dict(patterns.attrs) | dict(patterns)).items()
                if key != "index" and getattr(names, "shape", None) == (count,)
            ]
    except (*_DAMAGE, KeyError):
        raise InputError(
            f"{source} is an HDF5 file, but not one of rsatoolbox's dissimilarity matrices. "
            "Save the table as CSV, Parquet or .npz."
        ) from None
    notes: list[str] = []
    squares = ("crossnobis", "euclidean", "mahalanobis") if unbalanced else ("crossnobis",)
    if "squared" in measure.lower() or measure in squares:
        stack = np.sqrt(np.maximum(stack, 0))
        taken = "their square roots were taken, and negative ones count as 0"
        notes.append(Detail(f"{source} holds squared distances ({measure}), so {taken}."))
    names = next((names for names in labels if len(set(names)) == len(names)), None)
    arrays = {f"rdm({n})": square_of_pairs(row, names) for n, row in enumerate(stack, 1)}
    return grid_of_variables(arrays, source, variable, notes)
