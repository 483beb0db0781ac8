"""How well the leading modes recover categories that were planted in noise."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from deeplinear.arrays import Floats
from deeplinear.core.dataset import Dataset
from deeplinear.core.progress import progress
from deeplinear.core.run import Run
from deeplinear.datasets.making import as_list, planted
from deeplinear.errors import NotApplicableError, invalid, whole_number
from deeplinear.semantics.prototypes import known_table
from deeplinear.theory.structure import block_recovery

_MEASURES = ("items", "features", "singular_value")


def recovery(source: Dataset | Run, *, epoch: int | None = None) -> pd.DataFrame:
    """The overlap of each planted category with the top modes of the centred and scaled table.

    Equally coherent blocks mix, so each is projected on the span of as many modes as there are
    blocks.

    Args:
        source: Data from `datasets.planted`, or a run on it, whose outputs stand for the table.
        epoch: The age of the run; its last by default.

    Returns:
        A row for each category. Columns `category`, `coherence` (C), the squared overlaps `items`
        and `features`, the `singular_value` (the mean of those modes'), and the formula's value
        of those three after `predicted_`. The formula is for large tables, away from C = 1.
    """
    data, table = known_table(source, epoch, "Recovery")
    if (facts := data.info.get("planted")) is None or not data.one_hot:
        raise NotApplicableError(
            "Recovery needs the true blocks in a table as `planted` makes it. For your own "
            "labels, `categories` gives each one's coherence and alignment."
        )
    if not facts["standardized"]:
        q = facts["q"]
        table = (table - q) / np.sqrt(table.shape[1] * q * (1 - q))
    blocks, labels = data.output_blocks, np.array(data.categories["category"])
    items, values, features = leading_modes(table, len(blocks))
    predicted = block_recovery(facts["coherence"], table.shape[0] / table.shape[1])
    rows = [
        (label, facts["coherence"], _overlap(items[labels == label]), _overlap(features[columns]))
        for label, columns in blocks.items()
    ]
    result = pd.DataFrame(rows, columns=["category", "coherence", "items", "features"])
    formula = {f"predicted_{name}": float(getattr(predicted, name)) for name in _MEASURES}
    return result.assign(singular_value=values.mean(), **formula)


def recovery_curve(
    coherences: Sequence[float] = (0.25, 0.5, 1, 1.5, 2, 3, 4),
    *,
    draws: int = 5,
    seed: int = 0,
    **table: Any,
) -> pd.DataFrame:
    """`recovery` against coherence, averaged over sampled tables.

    Args:
        coherences: The values of C.
        draws: Tables for each.
        seed: The seed of them all.
        **table: `items`, `features`, `size`, `width`, `q` and `categories` of `datasets.planted`.

    Returns:
        A row for each C, with the mean of each column of `recovery`, and the standard deviation
        of one draw's overlaps in `items_sd` and `features_sd`.
    """
    if not (values := as_list(coherences)):
        raise invalid("coherences", "one or more numbers", coherences)
    rng = np.random.default_rng(whole_number("seed", seed, minimum=0))
    rows = []
    with progress("Sampling", len(values) * whole_number("draws", draws)) as advance:
        for coherence in values:
            found = []
            for own in rng.integers(2**52, size=int(draws)):
                found.append(recovery(planted(coherence=coherence, seed=int(own), **table)))
                advance(1)
            drawn = pd.concat(found).drop(columns="category")
            spreads = drawn[["items", "features"]].std().add_suffix("_sd")
            rows.append({**drawn.mean(), "coherence": float(coherence), **spreads})
    return pd.DataFrame(rows)


def leading_modes(table: Floats, count: int) -> tuple[Floats, Floats, Floats]:
    """The item vectors, singular values and feature vectors of a table's `count` top modes."""
    from scipy.linalg import eigh

    if table.shape[0] > table.shape[1]:
        return leading_modes(table.T, count)[::-1]
    squares, items = eigh(table @ table.T, subset_by_index=(len(table) - count, len(table) - 1))
    # A narrow network's outputs may have fewer modes.
    real = squares > 1e-13 * squares[-1]
    values, items = np.sqrt(squares[real])[::-1], items[:, real][:, ::-1]
    return items, values, table.T @ items / values


def _overlap(rows: Floats) -> float:
    return float(np.sum(rows.sum(axis=0) ** 2) / len(rows))
