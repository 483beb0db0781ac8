"""Statistics of chains. Each function takes one value, or one row, for each chain."""

import bisect
import math
from typing import NamedTuple

import numpy as np
from scipy import special

from deeplinear.arrays import Floats
from deeplinear.errors import invalid, positive_number, share

_MOST_CHAINS = 10**9
# A spread below this share of the values' size is rounding.
_ROUNDING = 1e-12


class Estimate(NamedTuple):
    """A mean over `n` chains, with Student's 95% interval and the chains' standard deviation."""

    mean: float
    low: float
    high: float
    sd: float
    n: int


class Difference(NamedTuple):
    """A difference of two means, with Welch's 95% interval and two-sided test, and Hedges' g."""

    difference: float
    low: float
    high: float
    t: float
    df: float
    p: float
    g: float


class PageTest(NamedTuple):
    """Page's L, and the one-sided p-values of a rise (`p`) and of a fall."""

    page_l: float
    p: float
    p_fall: float
    method: str | None


def estimate(values: Floats) -> Estimate:
    """The mean of the values that are not NaN. One value has no interval."""
    values = values[~np.isnan(values)]
    count = len(values)
    if count < 2:
        only = float(values[0]) if count else math.nan
        return Estimate(only, math.nan, math.nan, math.nan, count)
    mean, sd = float(values.mean()), float(values.std(ddof=1))
    sd *= sd > _ROUNDING * abs(mean)
    reach = float(special.stdtrit(count - 1, 0.975)) * sd / math.sqrt(count)
    return Estimate(mean, mean - reach, mean + reach, sd, count)


def difference(first: Estimate, second: Estimate) -> Difference:
    """`first` less `second`, for independent chains. It has no test if neither of them varies."""
    gap, both = first.mean - second.mean, (first, second)
    if min(first.n, second.n) < 2 or first.sd == second.sd == 0:
        return Difference(gap, *[math.nan] * 6)
    variance = sum(one.sd**2 / one.n for one in both)
    df = variance**2 / sum((one.sd**2 / one.n) ** 2 / (one.n - 1) for one in both)
    t, reach = gap / math.sqrt(variance), float(special.stdtrit(df, 0.975)) * math.sqrt(variance)
    free = first.n + second.n - 2
    pooled = math.sqrt(sum((one.n - 1) * one.sd**2 for one in both) / free)
    g = gap / pooled * (1 - 3 / (4 * free - 1))
    return Difference(gap, gap - reach, gap + reach, t, df, 2 * special.stdtr(df, -abs(t)), g)


def holm(p: Floats) -> Floats:
    """Holm's correction of a family of p-values. A NaN is no test, and stays NaN."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    corrected = np.full(len(p), np.nan)
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1))
    return np.asarray(np.minimum(corrected, 1))


def page_test(values: Floats) -> PageTest:
    """Page's (1963) test on chains × generations, which needs two chains and three generations."""
    from scipy.stats import page_trend_test

    if len(values) < 2 or values.shape[1] < 3:
        return PageTest(math.nan, math.nan, math.nan, None)
    # Equal values must tie when they are ranked, whatever the order of the sums that gave them.
    rounded = np.round(values / (np.abs(values).max() or 1.0), 12)
    rise, fall = page_trend_test(rounded), page_trend_test(rounded[:, ::-1])
    return PageTest(float(rise.statistic), float(rise.pvalue), float(fall.pvalue), rise.method)


def slopes(values: Floats, times: Floats) -> Floats:
    """Each row's least-squares slope over the times at which it is not NaN."""
    known = ~np.isnan(values)
    return np.array(
        [
            np.cov(times[kept], row[kept])[0, 1] / times[kept].var(ddof=1)
            if kept.sum() > 1
            else np.nan
            for row, kept in zip(values, known, strict=True)
        ]
    )


def upper_sd(sd: float, count: int) -> float:
    """The upper 95% confidence limit (one-sided) of a standard deviation from `count` chains."""
    return sd * math.sqrt((count - 1) / special.chdtri(count - 1, 0.95))


def chains_needed(effect: float, sd: float, power: float = 0.8, alpha: float = 0.05) -> int:
    """How many chains each of two conditions needs, to show a difference between their means.

    It is the least n at which a two-sided t-test has this power, from the noncentral t
    distribution with 2n − 2 degrees of freedom and the noncentrality (effect/sd)·√(n/2).

    Args:
        effect: The difference, in the measure's own units.
        sd: The standard deviation between the chains of one condition.
        power: The wanted chance of a significant result.
        alpha: The test's level.

    Returns:
        The number of chains in each condition, at least 2.

    Examples:
        >>> import deeplinear as dl
        >>> dl.language.chains_needed(effect=0.1, sd=0.12)
        24
    """
    from scipy.stats import nct

    size = positive_number("effect", effect) / positive_number("sd", sd)
    for name, value in (("power", power), ("alpha", alpha)):
        if share(name, value) in (0, 1):
            raise invalid(name, "above 0 and below 1", value)

    def enough(count: int) -> bool:
        df, shift = 2 * count - 2, size * math.sqrt(count / 2)
        critical = special.stdtrit(df, 1 - alpha / 2)
        # Far out in its tails, where the power is 1, SciPy's distribution can give NaN.
        return not nct.sf(critical, df, shift) + np.nan_to_num(nct.sf(critical, df, -shift)) < power

    most = 2
    while not enough(most):
        if (most := 2 * most) > _MOST_CHAINS:
            raise invalid(
                "effect", f"large enough to be shown with {_MOST_CHAINS:,} chains", effect
            )
    return bisect.bisect_left(range(most), True, max(2, most // 2), key=enough)
