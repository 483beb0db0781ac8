"""A learner's outputs as a labelled table, and how well they fit."""

import numpy as np
import pandas as pd

from deeplinear.core.chain import Chain
from deeplinear.core.run import Run


def output_table(result: Run | Chain, epoch: int | None = None) -> pd.DataFrame:
    """Items × features: what a run, or the last generation of a chain, says of every item.

    Args:
        result: A run or chain on data with rows.
        epoch: The moment of training; by default its end.

    Returns:
        A row for each of the original items, taught or not, and a column for each feature.

    Examples:
        >>> import deeplinear as dl
        >>> data = dl.Dataset(targets=[[1, 0], [1, 1]], item_names=["oak", "rose"])
        >>> dl.output_table(dl.learn(data)).loc["rose"].round(2).tolist()
        [1.0, 1.0]
    """
    run = Chain.of(result)[-1]
    data = run.data.origin
    data.require_rows("A table of outputs")
    items = pd.Index(data.item_names, name="item")
    return pd.DataFrame(run.outputs(epoch), index=items, columns=list(data.output_names))


def fit_table(result: Run | Chain) -> pd.DataFrame:
    """Each `generation`'s final `loss`, and the share of the original targets `explained`."""
    data, rows = result.data.origin, []
    for generation, run in enumerate(Chain.of(result)):
        left = data.weights @ np.sum((data.targets - run.outputs()) ** 2, axis=1)
        rows.append((generation, run.measured(None)[1], 1 - left / data.target_power))
    return pd.DataFrame(rows, columns=["generation", "loss", "explained"])
