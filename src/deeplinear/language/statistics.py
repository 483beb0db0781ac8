"""Statistics of chains. The chain is the unit: each function takes a value, or a row, for each.

Intervals are 95%. tests/calibration/languages.py checks that they, and the tests, hold their level.
"""

import bisect
import functools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy import special

from deeplinear.arrays import Floats
from deeplinear.errors import invalid, positive_number, share

if TYPE_CHECKING:
    import pandas as pd

_MOST_CHAINS, _MOST_PLANNED = 10**9, 200
# A spread below this share of the values' size is rounding.
_ROUNDING = 1e-12
# Up to so many chains every pattern of signs is tried, and beyond it as many are drawn.
_MOST_FLIPPED = 14
_CARRY_OVERS = np.linspace(-1, 1, 401)


class Estimate(NamedTuple):
    """A mean over `n` chains, with its interval and the chains' standard deviation."""

    mean: float
    low: float
    high: float
    sd: float
    n: int


class Effect(NamedTuple):
    """An F-test of conditions' means. One contrast also has a `difference`, with its interval."""

    difference: float
    low: float
    high: float
    f: float
    df_effect: float
    df: float
    p: float


def estimate(values: Floats, limits: tuple[float, float] = (-math.inf, math.inf)) -> Estimate:
    """The mean of the values that are not NaN. Values that are all the same give no interval.

    The interval is Student's, cut to the measure's `limits`. Values that crowd against a limit are
    skewed, so there its far end is taken on the logarithm of the distance from that limit, up
    to three times as far. A limit that some value passes is none.
    """
    values = values[~np.isnan(values)]
    count = len(values)
    mean = float(values.mean()) if count else math.nan
    sd = float(values.std(ddof=1)) if count > 1 else math.nan
    if not sd > _ROUNDING * abs(mean):
        return Estimate(mean, math.nan, math.nan, 0 * sd, count)
    reach = float(special.stdtrit(count - 1, 0.975)) * sd / math.sqrt(count)
    least = limits[0] if values.min() >= limits[0] - 1e-9 else -math.inf
    most = limits[1] if values.max() <= limits[1] + 1e-9 else math.inf
    up, down = (
        reach * min(float(special.exprel(reach / room)), 3) if 0 < room < 2.5 * sd else reach
        for room in (mean - least, most - mean)
    )
    return Estimate(mean, max(mean - down, least), min(mean + up, most), sd, count)


def effect(groups: Sequence[Floats], contrasts: Floats) -> Effect:
    """Test that `contrasts` of the conditions' means are 0, whether or not their spreads differ.

    This is the ANOVA-type test of Brunner, Dette and Munk. For two conditions it is Welch's t-test,
    or the paired t-test if they are in one group.

    Args:
        groups: Each is chains × conditions, without NaN. A row's chains share a starting language,
            and the groups are independent.
        contrasts: Orthogonal rows of one length, with a weight for each of the groups' conditions.
    """
    parts = np.split(contrasts, np.cumsum([group.shape[1] for group in groups])[:-1], axis=1)
    scores = [group @ part.T for group, part in zip(groups, parts, strict=True)]
    fewest = min(map(len, scores))
    gaps = np.sum([one.mean(axis=0) for one in scores], axis=0) if fewest else np.full(1, np.nan)
    difference = float(gaps[0]) if len(contrasts) == 1 else math.nan
    if fewest < 2:
        return Effect(difference, *[math.nan] * 6)
    spreads = [np.atleast_2d(np.cov(one.T)) / len(one) for one in scores]
    total = np.sum(spreads, axis=0)
    if (variance := float(np.trace(total))) <= (_ROUNDING * max(abs(g).max() for g in groups)) ** 2:
        return Effect(difference, *[math.nan] * 6)
    df_effect = variance**2 / float(np.sum(total**2))
    df = variance**2 / sum(
        float(np.sum(spread**2)) / (len(one) - 1)
        for spread, one in zip(spreads, scores, strict=True)
    )
    f, reach = float(gaps @ gaps) / variance, float(special.stdtrit(df, 0.975)) * variance**0.5
    p = float(special.fdtrc(df_effect, df, f))
    return Effect(difference, difference - reach, difference + reach, f, df_effect, df, p)


def holm(p: Floats) -> Floats:
    """Holm's correction of a family of p-values. A NaN is no test, and stays NaN."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    corrected = np.full(len(p), np.nan)
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1))
    return np.asarray(np.minimum(corrected, 1))


def course(
    table: "pd.DataFrame",
    measure: str,
    chain: str | Sequence[str] = "chain",
    generation: str = "generation",
    *,
    random_start: bool = True,
) -> dict[str, float]:
    """Whether a measure accumulates: its first step, its slope after that, and its carry-over.

    Args:
        table: A row for each chain and generation of one condition. Values may be missing.
        measure: The column of values.
        chain: The column, or columns, that tell chains apart.
        generation: The column of the generations' numbers.
        random_start: Whether the first generation is the experimenter's language, and no learner's.

    Returns:
        `first_step`, `slope` and `carry_over`, each with `_low` and `_high`; the one-sided `p` of a
        rise over the learners and `p_fall`; and the `n` chains that have a slope. What the data
        cannot tell is NaN.

    Examples:
        >>> import deeplinear as dl, pandas as pd
        >>> table = pd.DataFrame({"chain": 1, "generation": [0, 1, 2], "words": [27, 20, 18]})
        >>> found = dl.language.course(table, "words")
        >>> found["first_step"], found["slope"]
        (-7.0, -2.0)
    """
    wide = table.pivot(index=chain, columns=generation, values=measure)
    return course_of(wide.to_numpy(float), wide.columns.to_numpy(float), random_start)


def course_of(values: Floats, times: Floats, random_start: bool) -> dict[str, float]:
    """`course`, of chains × generations."""
    has_step = random_start and len(times) > 1
    step = estimate(values[:, 1] - values[:, 0] if has_step else np.empty(0))
    values, times = values[:, int(random_start) :], times[int(random_start) :]
    slope = estimate(slopes(values, times))
    found = dict(zip(("p", "p_fall"), trend_test(values), strict=True)) | {"n": slope.n}
    parts = {"first_step": step[:3], "slope": slope[:3], "carry_over": carry_over(values, times)}
    for name, numbers in parts.items():
        found |= zip((name, f"{name}_low", f"{name}_high"), numbers, strict=True)
    return found


def slopes(values: Floats, times: Floats) -> Floats:
    """Each row's least-squares slope over the times at which it is not NaN."""
    across, down = _centred(times + 0 * values), _centred(values)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.sum(across * down, axis=1) / np.sum(across**2, axis=1))


def trend_test(values: Floats) -> tuple[float, float]:
    """One-sided p-values of a rise and of a fall, from flipping the signs of the chains' trends.

    Page's own p takes a chain's generations to be exchangeable, and so mistakes drift for a trend.
    """
    trends = _page_statistics(values)
    if len(trends) < 2:
        return math.nan, math.nan
    return float(_flip_test(trends, _MOST_FLIPPED)), float(_flip_test(-trends, _MOST_FLIPPED))


def page_test(values: Floats) -> dict[str, float | str | None]:
    """Page's (1963) own L and p in both directions, on the chains that have every generation."""
    from scipy.stats import page_trend_test

    # No chain has an error in its first generation, and that must not cost them all.
    values = values[:, ~np.isnan(values).all(axis=0)]
    values = values[~np.isnan(values).any(axis=1)]
    names = ("page_l", "page_l_fall", "page_p", "page_p_fall")
    if len(values) < 2 or values.shape[1] < 3:
        return {**dict.fromkeys(names, math.nan), "page_n": 0, "method": None}
    rise, fall = page_trend_test(_tied(values)), page_trend_test(_tied(values)[:, ::-1])
    numbers = map(float, (rise.statistic, fall.statistic, rise.pvalue, fall.pvalue))
    return {**dict(zip(names, numbers, strict=True)), "page_n": len(values), "method": rise.method}


def carry_over(values: Floats, times: Floats) -> tuple[float, float, float]:
    """The slope of a learner's value on its parent's, by pooled least squares, and its interval.

    Chains that differ for good inflate that slope. So only the upper end is the jackknife's over
    chains, and the lower end comes from the changes within each chain.
    """
    follows = np.diff(times) == 1
    parents, children = values[:, :-1][:, follows], values[:, 1:][:, follows]
    pairs = np.stack([parents + 0 * children, children + 0 * parents])
    pairs = pairs[:, ~np.isnan(pairs[0]).all(axis=1)]
    count = pairs.shape[1]
    slope = pooled_carry_over(pairs)
    # In more than 20 parts the jackknife would take long, and gain little.
    parts = np.array_split(np.arange(count), min(max(count, 1), 20))
    others = np.array([pooled_carry_over(np.delete(pairs, part, axis=1)) for part in parts])
    least = _least_carry_over(pairs, times[1:][follows])
    if count < 4 or math.isnan(least + others.sum()):
        return slope, math.nan, math.nan
    # Skewed values bias the slope down and hide its spread, so this end is set at 1%.
    reach = float(special.stdtrit(len(parts) - 1, 0.99) * others.std() * (len(parts) - 1) ** 0.5)
    return slope, min(least, max(slope - reach, -1), slope), max(min(slope + reach, 1), slope)


def pooled_carry_over(pairs: Floats) -> float:
    """The slope alone, of parents' values stacked on their children's."""
    across, down = _centred((pairs + 0 * pairs[::-1]).reshape(2, -1))
    spread = float(across @ across)
    varies = spread > (_ROUNDING * np.nanmax(np.abs(pairs), initial=0)) ** 2
    return float(across @ down) / spread if varies else math.nan


def _least_carry_over(pairs: Floats, times: Floats) -> float:
    """The least carry-over ρ that a t-test over chains allows, each with a level of its own.

    Within a chain, a parent's value and its child's residual are uncorrelated but for a known bias
    that comes from taking out the chain's mean (Nickell 1981). Each chain's score is their product
    less that bias, so its expectation is 0 at the true ρ.
    """
    pairs = pairs[:, np.sum(~np.isnan(pairs[0]), axis=1) > 1]
    known, count = ~np.isnan(pairs[0]), pairs.shape[1]
    if count < 2:
        return math.nan
    across, down = _centred(pairs[0]), _centred(pairs[1])
    xx, xy, yy = (np.sum(one, axis=1)[:, None] for one in (across**2, across * down, down**2))
    rho, sizes = _CARRY_OVERS, known.sum(axis=1)[:, None]
    lags = np.rint(times[:, None] - times).astype(int)
    between = [lags[np.ix_(row, row)].ravel() for row in known]
    echoes = np.array([np.polyval(np.bincount(one[one > 0] - 1)[::-1], rho) for one in between])
    noise = (yy - 2 * rho * xy + rho**2 * xx) / (sizes - 1)
    scores = xy - rho * xx + noise * echoes / sizes
    reach = special.stdtrit(count - 1, 0.975) * scores.std(axis=0, ddof=1) / math.sqrt(count)
    return float(rho[scores.mean(axis=0) <= reach].min(initial=1.0))


def _centred(rows: Floats) -> Floats:
    """Each row less its mean, with 0 in place of NaN."""
    counts = np.maximum(np.sum(~np.isnan(rows), axis=1, keepdims=True), 1)
    return np.asarray(np.nan_to_num(rows - np.nansum(rows, axis=1, keepdims=True) / counts))


def _tied(values: Floats) -> Floats:
    """Equal values must tie when they are ranked, whatever the order of the sums that gave them."""
    return np.asarray(np.round(values / (np.nanmax(np.abs(values), initial=0) or 1.0), 12))


def _page_statistics(values: Floats) -> Floats:
    """Σ (rank − mean)·(place − mean) over the generations, for each chain with two values."""
    from scipy.stats import rankdata

    values = values[np.sum(~np.isnan(values), axis=1) > 1]
    gaps = 0 * values
    ranks = rankdata(np.nan_to_num(_tied(values), nan=np.inf), axis=1) if values.size else gaps
    places = np.cumsum(~np.isnan(values), axis=1)
    return np.asarray(np.sum(_centred(ranks + gaps) * _centred(places + gaps), axis=1))


def _flip_test(trends: Floats, doublings: int) -> Floats:
    """For each row of chains' trends, the share of the patterns of signs that sum as high."""
    sums = trends @ _signs(trends.shape[-1], doublings)
    return np.asarray(np.mean(sums >= sums[..., :1], axis=-1))


@functools.lru_cache(maxsize=4)
def _signs(count: int, doublings: int) -> Floats:
    """Chains × patterns of signs, at most 2**doublings of them. The first pattern flips none."""
    if count <= doublings:
        return np.asarray(1.0 - 2 * (np.arange(2**count) >> np.arange(count)[:, None] & 1))
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (count, 2**doublings))
    signs[:, 0] = 1
    return signs


def upper_sd(sd: float, count: int) -> float:
    """The upper 95% confidence limit (one-sided) of a standard deviation from `count` chains."""
    return sd * math.sqrt((count - 1) / special.chdtri(count - 1, 0.95))


def chains_needed(
    effect: float, sd: float, power: float = 0.8, alpha: float = 0.05, *, paired: bool = False
) -> int:
    """How many chains each of two conditions needs, to show a difference between their means.

    It is the least n at which the two-sided test that `compare` runs has this power: Welch's
    t-test, whose degrees of freedom vary with the chains' spreads, or the paired t-test.

    Args:
        effect: The difference, in the measure's own units.
        sd: The standard deviation between the chains of one condition; if `paired`, that of the
            differences within pairs.
        power: The wanted chance of a significant result.
        alpha: The test's level.
        paired: Whether the conditions will share their starting languages.

    Returns:
        The number of chains in each condition, at least 2.

    Examples:
        >>> import deeplinear as dl
        >>> dl.language.chains_needed(effect=0.1, sd=0.12)
        24
    """
    from scipy.stats import nct

    size = positive_number("effect", effect) / positive_number("sd", sd)
    _require_chances(power, alpha)

    def enough(count: int) -> bool:
        free, groups = count - 1, 1 if paired else 2
        # Quantiles of the first condition's share of the variance, which is independent of t.
        shares = special.betaincinv(free / 2, free / 2, (np.arange(64) + 0.5) / 128)
        df = free if paired else free / (shares**2 + (1 - shares) ** 2)
        critical, shift = special.stdtrit(df, 1 - alpha / 2), size * math.sqrt(count / groups)
        rise, fall = (nct.sf(critical, groups * free, one) for one in (shift, -shift))
        # Far out in its tails, where the power is 1, SciPy's distribution can give NaN.
        return not np.mean(rise + np.nan_to_num(fall)) < power

    most = 2
    while not enough(most):
        if (most := 2 * most) > _MOST_CHAINS:
            allowed = f"large enough to be shown with {_MOST_CHAINS:,} chains"
            raise invalid("effect", allowed, effect)
    return bisect.bisect_left(range(most), True, max(2, most // 2), key=enough)


def chains_for_trend(
    table: "pd.DataFrame",
    measure: str,
    chain: str | Sequence[str] = "chain",
    generation: str = "generation",
    *,
    random_start: bool = True,
    power: float = 0.8,
    alpha: float = 0.05,
) -> int | None:
    """How many chains an experiment needs to show the trend that simulated chains have.

    Experiments are drawn from the simulated chains, and given the test that `compare` runs.

    Args:
        table: As in `course`, of a hundred chains or more, as long as the planned ones.
        measure: The column of values.
        chain: The column, or columns, that tell chains apart.
        generation: The column of the generations' numbers.
        random_start: Whether the first generation is the experimenter's language.
        power: The wanted chance of a significant result.
        alpha: The two-sided level, half of which goes to each direction.

    Returns:
        The number of chains; None if 200 would not do, or if the simulated chains themselves show
        no trend.
    """
    _require_chances(power, alpha)
    wide = table.pivot(index=chain, columns=generation, values=measure).to_numpy(float)
    if not min(trend_test(learners := wide[:, int(random_start) :])) <= alpha / 2:
        return None
    trends = _page_statistics(learners)
    drawn = np.random.default_rng(0).choice(trends * np.sign(trends.sum()), (1000, _MOST_PLANNED))

    def enough(count: int) -> bool:
        return bool(np.mean(_flip_test(drawn[:, :count], 11) <= alpha / 2) >= power)

    count = bisect.bisect_left(range(_MOST_PLANNED + 1), True, 2, key=enough)
    return count if count <= _MOST_PLANNED else None


def _require_chances(power: float, alpha: float) -> None:
    for name, value in (("power", power), ("alpha", alpha)):
        if share(name, value) in (0, 1):
            raise invalid(name, "above 0 and below 1", value)


def hedges_g(first: Estimate, second: Estimate) -> float:
    """The difference of two means in pooled standard deviations, corrected for its bias."""
    free = first.n + second.n - 2
    if min(first.n, second.n) < 2 or first.sd == second.sd == 0:
        return math.nan
    pooled = math.sqrt(sum((one.n - 1) * one.sd**2 for one in (first, second)) / free)
    return (first.mean - second.mean) / pooled * (1 - 3 / (4 * free - 1))
