"""A learner's log, as an array or a long table."""

import io
from typing import Any

import numpy as np

from deeplinear.errors import InputError
from deeplinear.io.cells.reader import read_cells
from deeplinear.io.formats.files import read_bytes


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
    texts = cells.text_columns(range(len(cells.header)))
    for place, heading in enumerate(cells.header):
        if place in texts:
            places, names = cells.levels(place)
            columns[heading] = np.array([name or None for name in names], dtype=object)[places]
        else:
            columns[heading] = pd.Series(cells.numbers(place, gaps=True)).convert_dtypes()
    return pd.DataFrame(columns)
