"""Results as long tables, with one observation in each row."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from deeplinear.core.machine import require_memory
from deeplinear.core.run import Run
from deeplinear.errors import invalid

if TYPE_CHECKING:
    import xarray as xr


def long_table(result: "Run | xr.DataArray | pd.DataFrame") -> pd.DataFrame:
    """A result with one observation in each row, as R and plotting libraries want it.

    Args:
        result: A run, or the result of `dissimilarities`, `project_feature`, `project_item` or
            `splits`.

    Returns:
        For a run: `epoch`, `time`, `mode` and `strength`. For dissimilarities: `epoch`, `time`,
        `item`, `other` and `dissimilarity`, with each pair once. For a projection: `epoch`, `item`
        or `feature`, `stated` and `projection`. For splits: `split` (from 1), `epoch`, `time`,
        `branch` (from 1) and `item`.

    Examples:
        >>> import deeplinear as dl
        >>> splits = dl.semantics.splits(dl.learn(dl.datasets.toy()))
        >>> dl.semantics.long_table(splits)[["split", "branch", "item"]].head(3)
           split  branch    item
        0      1       1  canary
        1      1       1  salmon
        2      1       2     oak
    """
    if isinstance(result, Run):
        return result.strengths.to_dataframe().reset_index()[["epoch", "time", "mode", "strength"]]
    if isinstance(result, pd.DataFrame):
        if "stated" in result.attrs:
            return _projections(result)
        if "groups" in result:
            return _splits(result)
    elif getattr(result, "dims", None) == ("epoch", "item", "other"):
        return _pairs(result)
    allowed = "a run, or the result of dissimilarities, splits or a projection"
    raise invalid("result", allowed, type(result).__name__)


def _projections(table: pd.DataFrame) -> pd.DataFrame:
    names = np.tile(table.columns.to_numpy(), len(table))
    return pd.DataFrame(
        {
            "epoch": np.repeat(table.index, table.shape[1]),
            table.columns.name: names,
            "stated": np.isin(names, list(table.attrs["stated"])),
            "projection": table.to_numpy().ravel(),
        }
    )


def _splits(table: pd.DataFrame) -> pd.DataFrame:
    rows = [
        (split, epoch, time, branch, item)
        for split, (epoch, time, groups) in enumerate(table[["epoch", "time", "groups"]].values, 1)
        for branch, group in enumerate(groups, 1)
        for item in group
    ]
    return pd.DataFrame(rows, columns=["split", "epoch", "time", "branch", "item"])


def _pairs(matrices: "xr.DataArray") -> pd.DataFrame:
    require_memory(5 * matrices.size, "A row for each pair", "Ask for fewer epochs.")
    items, others = matrices["item"].to_numpy(), matrices["other"].to_numpy()
    square = np.array_equal(items, others)
    rows, columns = np.nonzero(
        ~np.tri(len(items), dtype=bool) if square else items[:, None] != others
    )
    return pd.DataFrame(
        {
            **{name: np.repeat(matrices[name].to_numpy(), len(rows)) for name in ("epoch", "time")},
            "item": np.tile(items[rows], len(matrices)),
            "other": np.tile(others[columns], len(matrices)),
            "dissimilarity": matrices.to_numpy()[:, rows, columns].ravel(),
        }
    )
