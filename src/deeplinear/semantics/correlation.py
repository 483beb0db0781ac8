"""Rank correlations in many bootstrap samples at once."""

import warnings

import numpy as np

from deeplinear.arrays import Floats


def pearson(first: Floats, second: Floats, counts: Floats) -> Floats:
    """Pearson's r for each row of `counts`, which says how often each value is in that sample.

    It is missing where either side is constant.
    """
    shares = counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1)
    sides, spreads = [], []
    for values in (first, second):
        centred = values - np.sum(shares * values, axis=-1, keepdims=True)
        spread = np.sqrt(np.sum(shares * centred**2, axis=-1))
        sides.append(centred)
        spreads.append(np.where(spread > 1e-12 * np.abs(values).max(), spread, np.nan))
    return np.asarray(np.sum(shares * sides[0] * sides[1], axis=-1) / (spreads[0] * spreads[1]))


def ranks(values: Floats, counts: Floats) -> Floats:
    """Each value's mean rank in each sample, less ½. Values equal to rounding tie."""
    scaled = np.round(values / (np.abs(values).max() or 1.0), 11)
    order = np.argsort(scaled)
    _, starts, ties = np.unique(scaled[order], return_index=True, return_inverse=True)
    sizes = np.add.reduceat(counts[..., order], starts, axis=-1)
    return np.asarray((np.cumsum(sizes, axis=-1) - sizes / 2)[..., ties[np.argsort(order)]])


def spearman(first: Floats, second: Floats) -> float:
    """Spearman's ρ of the values as they are."""
    once = np.ones(len(first))
    return float(pearson(ranks(first, once), ranks(second, once), once))


def partial(both: Floats, first_with_third: Floats, second_with_third: Floats) -> Floats:
    """The correlation `both` of two things, with a third held constant."""
    left = (1 - first_with_third**2) * (1 - second_with_third**2)
    scale = np.sqrt(np.where(left > 1e-12, left, np.nan))
    return np.asarray((both - first_with_third * second_with_third) / scale)


def interval(samples: Floats) -> Floats:
    """The 2.5th and 97.5th percentiles over the first axis; missing samples are passed over."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "All-NaN")
        return np.asarray(np.nanpercentile(samples, [2.5, 97.5], axis=0))
