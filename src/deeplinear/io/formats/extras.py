"""Read the files of R and SPSS into a grid, with the libraries of the extra `formats`."""

import importlib
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from deeplinear.core.labels import first_few
from deeplinear.errors import InputError, MissingExtraError
from deeplinear.io.formats.dataframes import read_frame
from deeplinear.io.formats.grid import Grid
from deeplinear.io.formats.variables import grid_of_variables


@contextmanager
def reading_with(library: str, source: str, kind: str) -> Iterator[Any]:
    """Yield a library of the extra, and word its failures for the user."""
    try:
        module = importlib.import_module(library)
    except ImportError:
        raise MissingExtraError.of("formats", f"Reading {source}") from None
    try:
        # They warn of every class that they do not know, wanted or not.
        with warnings.catch_warnings(action="ignore"):
            yield module
    except MemoryError:
        raise
    except Exception as error:  # These parsers let any type of error through.
        raise InputError(
            f"{source} cannot be read as {kind} ({error}). Save the table again, alone or as CSV."
        ) from None


@contextmanager
def as_file(raw: bytes) -> Iterator[str]:
    """The path of a temporary copy, for a library that reads only from disk."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "copy").write_bytes(raw)
        yield str(path)


def read_r(raw: bytes, source: str, variable: str | None) -> Grid:
    """The grid of a data frame, matrix or `dist` in an .rds or .RData file. No R code is run."""
    with reading_with("rdata", source, "a file of R") as rdata:
        classes = {**rdata.conversion.DEFAULT_CLASS_MAP, "dist": _square_of_dist}
        found = _with_frames(rdata.conversion.convert(rdata.parser.parse_data(raw), classes))
    return grid_of_variables(
        found if isinstance(found, dict) else {"data": found}, source, variable, []
    )


def _square_of_dist(pairs: Any, attributes: Mapping[str, Any]) -> Any:
    import pandas as pd
    from scipy.spatial.distance import squareform

    square = squareform(np.ma.filled(pairs.astype(float), np.nan), checks=False)
    labels = attributes.get("Labels")
    return square if labels is None else pd.DataFrame(square, labels, labels)


def _with_frames(value: Any) -> Any:
    """`value` with DataFrames for matrices that have names, and NaN for NA in other matrices."""
    if isinstance(value, dict):
        return {str(name): _with_frames(part) for name, part in value.items()}
    if isinstance(value, list):
        return list(map(_with_frames, value))
    if hasattr(value, "dims") and value.ndim == 2:
        return value.to_pandas()
    if np.ma.isMaskedArray(value) and value.dtype.kind in "biuf":
        return np.ma.filled(value.astype(float), np.nan)
    return value


def read_spss(raw: bytes, source: str) -> Grid:
    """The grid of a .sav file. What SPSS counts as missing is blank."""
    with reading_with("pyreadstat", source, "an SPSS file") as pyreadstat, as_file(raw) as path:
        frame, about = pyreadstat.read_sav(path)
    # Codes of a nominal variable are names; but 0 and 1 are a feature's absence and presence.
    named = [
        column
        for column, labels in about.variable_value_labels.items()
        if about.variable_measure[column] == "nominal"
        and frame[column].dropna().isin(list(labels)).all()
        and not frame[column].dropna().isin((0, 1)).all()
    ]
    for column in named:
        frame[column] = frame[column].map(about.variable_value_labels[column])
    note = (
        f"The nominal variables {first_few(named)} were read by their value labels. "
        "For a variable's numbers, set its measure in SPSS to ordinal or scale."
    )
    return replace(read_frame(frame, source), notes=(note,) if named else ())
