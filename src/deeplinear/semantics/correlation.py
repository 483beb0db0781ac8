"""Rank correlations with people's judgements, and their intervals from the jackknife."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from deeplinear.arrays import Floats, Ints
from deeplinear.parallel import run_many

#: With more judgements than this, the work is worth sharing among cores.
MANY = 50_000
#: With fewer items, no interval that was tried holds its level.
FEWEST_ITEMS = 8
# Judgements × groups at one time.
_BLOCK = 1e6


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


def spearman_with(fixed: Floats) -> Callable[[Floats], float]:
    """Spearman's ρ of any values with the `fixed` ones, which are ranked once."""
    count = len(fixed)
    ranked = Ranking(fixed).within(np.ones(count)) - count / 2

    def correlation(values: Floats) -> float:
        # Tied values share a rank, so only the sums of the other side's ranks are needed.
        own = Ranking(values)
        sizes = np.diff(own.starts, append=count)
        middles = own.starts + (sizes - count) / 2
        scale = math.sqrt((sizes @ middles**2) * (ranked @ ranked))
        total = middles @ np.add.reduceat(ranked[own.order], own.starts)
        return float(total / scale) if scale else math.nan

    return correlation


#: By statistic ("spearman", "partial" or "pearson") and predictor, its value in some samples.
Samples = dict[tuple[str, str], Floats]


@dataclass(frozen=True)
class Fit:
    """Correlations with people, by predictor: first in the data, and then without each group.

    Attributes:
        items: Those that are judged.
        own: Which of the groups hold any of them.
        error: The least standard error of an atanh(ρ), where each item is judged once.
    """

    samples: Samples
    count: int
    items: Ints
    own: Ints
    error: float

    @classmethod
    def of(cls, people: Floats, columns: dict[str, Floats], units: Ints, groups: Ints) -> "Fit":
        """`units` has each judgement's items as a row, and `groups` each item's group."""
        involved, once = groups[units], np.ones((1, len(people)))
        own, step = np.unique(involved), math.ceil(_BLOCK / len(people))
        judged, orders = Ranking(people), {name: Ranking(one) for name, one in columns.items()}

        def without(left_out: Ints) -> Samples:
            kept = np.all([row != left_out[:, None] for row in involved.T], axis=0)
            return _correlations(judged, orders, kept.astype(float))

        blocks = np.split(own, range(step, len(own), step))
        found = [_correlations(judged, orders, once)]
        found += run_many("Scoring", without, blocks, together=len(people) > MANY)
        # Leaving out a group that holds none of these items leaves the data as they are.
        places = np.zeros(groups.max() + 2, dtype=int)
        places[own + 1] = np.arange(len(own)) + 1
        samples = {key: np.concatenate([one[key] for one in found])[places] for key in found[0]}
        samples |= {("pearson", name): pearson(one, people, once) for name, one in columns.items()}
        return cls(samples, len(people), np.unique(units), own, max(len(people) - 2, 1) ** -0.5)

    @classmethod
    def mean(cls, fits: Sequence["Fit"]) -> "Fit":
        """The mean of each correlation that all of `fits` have."""
        shared = [key for key in fits[0].samples if all(key in fit.samples for fit in fits)]
        return cls(
            {key: np.mean([fit.samples[key] for fit in fits], axis=0) for key in shared},
            sum(fit.count for fit in fits),
            np.unique(np.concatenate([fit.items for fit in fits])),
            np.unique(np.concatenate([fit.own for fit in fits])),
            math.hypot(*(fit.error for fit in fits)) / len(fits),
        )

    def table(self, falling: Collection[str] = ()) -> pd.DataFrame:
        """A row for each predictor. Those that are `falling` enter the lead with a turned sign."""
        rows, samples = [], self.samples
        for name in (name for statistic, name in samples if statistic == "spearman"):
            rho = samples["spearman", name]
            rival = np.nan if name == "model" else -rho if name in falling else rho
            row = {"predictor": name, **self._estimate("spearman", "", rho), "n": self.count}
            row["pearson"] = samples["pearson", name][0]
            row |= self._estimate("lead", "lead_", samples["spearman", "model"] - rival)
            if ("partial", name) in samples:
                row |= self._estimate("partial", "partial_", samples["partial", name])
            rows.append(row)
        return pd.DataFrame(rows)

    def _estimate(self, name: str, stem: str, values: Floats) -> dict[str, float]:
        if name == "lead":
            # Two predictors can rank a few items alike by chance, and then show no spread.
            low, high = self._jackknife(values, self.error**2)
        else:
            most = 1 - self.error**2 / 4
            ends = np.tanh(self._jackknife(np.arctanh(np.clip(values, -most, most)), self.error))
            low, high = np.minimum(ends[0], values[0]), np.maximum(ends[1], values[0])
        return {name: values[0], f"{stem}low": low, f"{stem}high": high}

    def _jackknife(self, values: Floats, least_error: float) -> tuple[float, float]:
        """The 95% interval of `values[0]`, from its value with each group left out in turn."""
        from scipy.special import stdtrit

        others = values[self.own + 1]
        others = others[~np.isnan(others)]
        if (count := len(others)) < 2 or len(self.items) < FEWEST_ITEMS:
            return math.nan, math.nan
        reach = stdtrit(count - 1, 0.975) * max(others.std() * math.sqrt(count - 1), least_error)
        return values[0] - reach, values[0] + reach


def _correlations(people: Ranking, predictors: dict[str, Ranking], counts: Floats) -> Samples:
    """Each predictor's ρ in each sample, and its ρ given frequency if that is among them."""
    judged = people.within(counts)
    ranks = {name: one.within(counts) for name, one in predictors.items()}
    found = {("spearman", name): pearson(own, judged, counts) for name, own in ranks.items()}
    if (frequency := ranks.pop("frequency", None)) is not None:
        for name, own in ranks.items():
            its, theirs = pearson(own, frequency, counts), found["spearman", "frequency"]
            left = (1 - its**2) * (1 - theirs**2)
            scale = np.sqrt(np.where(left > 1e-12, left, np.nan))
            found["partial", name] = (found["spearman", name] - its * theirs) / scale
    return found
