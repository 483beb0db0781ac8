"""Read the files of R into a grid, by what their classes declare."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from deeplinear.core.labels import told_apart
from deeplinear.io.formats.dataframes import reading_with, with_value_labels
from deeplinear.io.formats.grid import Grid, require_room
from deeplinear.io.formats.variables import grid_of_variables, square_of_pairs


def read_r(raw: bytes, source: str, variable: str | None) -> Grid:
    """The grid of a data frame, matrix or `dist` in an .rds or .RData file. No R code is run."""
    with reading_with("rdata", source, "a file of R") as rdata:
        parsed = rdata.parser.parse_data(raw)
        _make_convertible(parsed.object)
        classes = _RClasses(rdata.conversion.DEFAULT_CLASS_MAP, **_R_CLASSES)
        found = _with_frames(rdata.conversion.convert(parsed, classes))
    variables = found if isinstance(found, dict) else {"data": found}
    return grid_of_variables(variables, source, variable, [])


def _make_convertible(node: Any) -> None:
    """Blank out code, and number repeated names, since `rdata` fails on both or drops columns."""
    if node.info.type.name in ("CLO", "ENV", "LANG", "BCODE", "PROM", "EXTPTR"):
        node.info.type, node.info.object = type(node.info.type).NILVALUE, False
        node.value = node.attributes = None
    if node.info.type.name == "LIST" and node.tag is not None:
        tag, names = (node.tag.referenced_object or node.tag).value.value, node.value[0]
        if tag == b"names" and names.info.type.name == "STR":
            # Latin-1 keeps any bytes as they are.
            texts = told_apart([(name.value or b"").decode("latin-1") for name in names.value])
            for place, text in enumerate(texts):
                names.value[place] = replace(names.value[place], value=text.encode("latin-1"))
    parts = node.value if node.info.type.name in ("LIST", "VEC") else ()
    for part in filter(None, [*parts, node.attributes]):
        _make_convertible(part)


def _data_frame(columns: Any, attributes: Mapping[str, Any]) -> Any:
    from rdata.conversion import dataframe_constructor

    flat: dict[str, Any] = {}
    for name, column in columns.items():
        # `scale` leaves a matrix in a column.
        parts = np.asarray(column).T if getattr(column, "ndim", 1) == 2 else [column]
        flat |= {f"{name}.{n}" if len(parts) > 1 else name: one for n, one in enumerate(parts, 1)}
    frame = dataframe_constructor(flat, attributes)
    # Row names say nothing if they only count the rows, or repeat a column.
    idle = [range(1, len(frame) + 1), *(frame[name] for name in frame.select_dtypes("string"))]
    return frame.reset_index(drop=True) if list(frame.index) in map(list, idle) else frame


def _times(unit: str, values: Any, attributes: Mapping[str, Any]) -> Any:
    import pandas as pd

    return pd.to_datetime(np.ma.filled(values.astype(float), np.nan), unit=unit)


def _integer64(values: Any, attributes: Mapping[str, Any]) -> Any:
    whole = np.asarray(values).view(np.int64)
    return [None if number == np.iinfo(np.int64).min else number for number in whole.tolist()]


def _labelled(values: Any, attributes: Mapping[str, Any]) -> Any:
    """A column that haven took from SPSS or Stata."""
    import pandas as pd

    column = pd.Series(np.asarray(_with_frames(values)))
    missing = column.isin(attributes.get("na_values", ()))
    if "na_range" in attributes:
        missing |= column.between(*attributes["na_range"])
    labels: Any = attributes.get("labels")
    named = {} if not hasattr(labels, "to_series") else labels.to_series().to_dict()
    # It does not say which variables are nominal; but one with a code for each row names the rows.
    by_code = {code: text for text, code in named.items()}
    return with_value_labels(column.mask(missing), by_code, column.is_unique).array


def _sparse(slots: Any, attributes: Mapping[str, Any]) -> Any:
    import pandas as pd
    from scipy.sparse import csc_array

    require_room("The sparse matrix", int(slots.Dim[0]), int(slots.Dim[1]), 8)
    values = getattr(slots, "x", np.ones(len(slots.i)))
    dense = csc_array((values, slots.i, slots.p), shape=tuple(slots.Dim)).toarray()
    return pd.DataFrame(dense, *slots.Dimnames)


_R_CLASSES = {
    "data.frame": _data_frame,
    "dist": lambda pairs, attributes: square_of_pairs(pairs, attributes.get("Labels")),
    "Date": partial(_times, "D"),
    "POSIXct": partial(_times, "s"),
    "integer64": _integer64,
    "haven_labelled": _labelled,
    **dict.fromkeys(("dgCMatrix", "lgCMatrix", "ngCMatrix"), _sparse),
}
# The stored numbers of these classes are their values.
_PLAIN = {"AsIs", "labelled", "table", "matrix", "array", "numeric", "double", "integer"}
_PLAIN |= {"difftime", "units", "ts"}


class _RClasses(dict[str, Any]):
    """Numbers of an unknown class may stand for anything, so they become text that names it."""

    def get(self, name: str, default: Any = None) -> Any:
        def unknown(values: Any, attributes: Mapping[str, Any]) -> Any:
            known = {*self, *_PLAIN}.intersection(attributes["class"])
            if known or not isinstance(values, np.ndarray) or values.dtype.kind not in "iuf":
                return NotImplemented
            return np.char.add(f"{name} ", np.asarray(values).astype(str))

        return super().get(name, unknown)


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
