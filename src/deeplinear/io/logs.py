"""A learner's log, as an array or a long table."""

import io
from typing import Any

import numpy as np

from deeplinear.errors import InputError
from deeplinear.io.cells.reader import read_cells
from deeplinear.io.formats.opening import read_bytes
from deeplinear.io.tables.roles import text_columns


def read_log(source: Any, **file_options: Any) -> Any:
    """The array of an .npy file; or any table as a DataFrame, with numbers where it has them."""
    import pandas as pd

    if str(source).lower().endswith(".npy"):
        raw = read_bytes(source)
        try:
            return np.load(io.BytesIO(raw), allow_pickle=False)
        except (ValueError, EOFError):
            raise InputError(f"{source} is damaged, or is no plain array of numbers.") from None
    cells, columns = read_cells(source, **file_options), {}
    texts = text_columns(cells, list(range(len(cells.header))))
    for place, heading in enumerate(cells.header):
        places, names = cells.levels(place) if place in texts else (None, ())
        columns[heading] = (
            cells.numbers(place, gaps=True)
            if places is None
            else np.array([name or None for name in names], dtype=object)[places]
        )
    return pd.DataFrame(columns).convert_dtypes(convert_string=False)
