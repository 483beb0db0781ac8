"""A learner's log, as an array or a long table."""

from pathlib import Path
from typing import Any


def read_log(path: Path) -> tuple[Any, Any]:
    """The outputs, and their steps if an .npz file has them."""
    import numpy as np
    import pandas as pd

    return (np.load(path) if path.suffix == ".npy" else pd.read_csv(path)), None
