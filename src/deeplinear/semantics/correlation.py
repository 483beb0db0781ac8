"""Rank correlations in many resamples at once."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from deeplinear.arrays import Floats, Ints

#: With more judgements than this, the work is worth sharing among cores.
MANY = 50_000


def pearson(first: Floats, second: Floats, counts: Floats) -> Floats:
    """Pearson's r for each row of `counts`, which says how often each value is in that sample.

    It is missing where either side is constant.
    """
    total = np.maximum(counts.sum(axis=-1), 1)
    one, other = (side - (np.vecdot(counts, side) / total)[..., None] for side in (first, second))
    weighted = counts * one
    spreads = np.sqrt([np.vecdot(weighted, one), np.vecdot(counts * other, other)] / total)
    least = [1e-12 * max(side.max(), -side.min()) for side in (first, second)]
    scale = np.where((spreads[0] > least[0]) & (spreads[1] > least[1]), spreads.prod(0), np.nan)
    return np.asarray(np.vecdot(weighted, other) / total / scale)


class Ranking:
    """Values sorted once, to be ranked within many resamples. Values equal to rounding tie."""

    def __init__(self, values: Floats) -> None:
        scaled = np.round(values / (np.abs(values).max() or 1.0), 11)
        self.order = np.argsort(scaled)
        self._changes = np.append(True, np.diff(scaled[self.order]) > 0)
        #: Where each set of tied values starts in that `order`.
        self.starts = np.flatnonzero(self._changes)

    @cached_property
    def _ties(self) -> Ints:
        ties = np.empty(len(self.order), dtype=int)
        ties[self.order] = np.cumsum(self._changes) - 1
        return ties

    def within(self, counts: Floats) -> Floats:
        """Each value's mean rank, less ½, for each row of `counts`."""
        sizes = np.add.reduceat(counts.take(self.order, axis=-1), self.starts, axis=-1)
        return np.asarray((np.cumsum(sizes, axis=-1) - sizes / 2).take(self._ties, axis=-1))


def ranks(values: Floats, counts: Floats) -> Floats:
    """`Ranking.within`, for values that are ranked once."""
    return Ranking(values).within(counts)


def spearman(first: Floats, second: Floats) -> float:
    """Spearman's ρ of the values as they are."""
    return spearman_with(second)(first)


def spearman_with(fixed: Floats) -> Callable[[Floats], float]:
    """`spearman` with one side that is ranked once."""
    count = len(fixed)
    ranked = ranks(fixed, np.ones(count)) - count / 2

    def correlation(values: Floats) -> float:
        # Tied values share a rank, so only the sums of the other side's ranks are needed.
        own = Ranking(values)
        sizes = np.diff(own.starts, append=count)
        middles = own.starts + (sizes - count) / 2
        scale = math.sqrt((sizes @ middles**2) * (ranked @ ranked))
        total = middles @ np.add.reduceat(ranked[own.order], own.starts)
        return float(total / scale) if scale else math.nan

    return correlation


def partial(both: Floats, first_with_third: Floats, second_with_third: Floats) -> Floats:
    """The correlation `both` of two things, with a third held constant."""
    left = (1 - first_with_third**2) * (1 - second_with_third**2)
    scale = np.sqrt(np.where(left > 1e-12, left, np.nan))
    return np.asarray((both - first_with_third * second_with_third) / scale)


def jackknife(values: Floats, *, least_error: float = 0.0) -> tuple[float, float]:
    """The 95% interval of `values[0]`, from the rest: its value with each unit left out in turn."""
    from scipy.special import stdtrit

    others = values[1:][~np.isnan(values[1:])]
    if (count := len(others)) < 2:
        return math.nan, math.nan
    reach = stdtrit(count - 1, 0.975) * max(others.std() * math.sqrt(count - 1), least_error)
    return float(values[0] - reach), float(values[0] + reach)
