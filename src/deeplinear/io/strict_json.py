"""Results as the plain values that strict JSON allows."""

import math
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any


def to_plain(value: Any) -> Any:
    """Arrays become lists, DataFrames lists of rows, and NaN and infinity None."""
    if hasattr(value, "columns") and hasattr(value, "to_dict"):
        value = value.to_dict("records")
    elif hasattr(value, "to_numpy"):
        value = value.to_numpy().tolist()
    elif hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): to_plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [to_plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or type(value).__name__ == "NAType":
        return None
    if isinstance(value, str | int):
        return value
    return str(value) if isinstance(value, PurePath) else repr(value)
