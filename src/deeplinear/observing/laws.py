"""What a course of shares says: half-times, their power law, and the deep or the shallow law."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special, stats

from deeplinear.arrays import Floats

#: No law describes a real learner more closely than this, in shares. It is added to their noise.
_MISFIT = 0.05
_FOLDS = 4
# A gain in χ² that is smaller than this is no evidence, however steady it is.
_LEAST_GAIN = 4.0


def half_times(steps: Floats, shares: Floats, errors: Floats) -> Floats:
    """When each column of `shares` reaches a half, on the nearest rising curve.

    That is 0 if it had a half at the first step, and infinite if it had none at the last.
    """
    times = []
    for course, error in zip(shares.T, errors.T, strict=True):
        rising = optimize.isotonic_regression(course, weights=1 / (error**2 + _MISFIT**2)).x
        times.append(np.interp(0.5, rising, steps, left=0, right=np.inf))
    return np.array(times)


def exponent(
    sizes: Floats, times: Floats, steps: Floats, interval: bool = True
) -> tuple[float, float, float]:
    """The p of half-time ∝ size^(−p), and its 95% interval; NaN where too few were timed.

    It is a normal regression of logarithms. A time outside the `steps` is censored there. The
    interval is the profile likelihood's, set so that it is Student's if nothing is censored.
    """
    timed = (times > 0) & np.isfinite(times)
    if (count := int(timed.sum())) < 2:
        return np.nan, np.nan, np.nan
    # Of a dimension learned before a first step of 0, nothing is known.
    known = (times > 0) | (steps[0] > 0)
    x, timed, side = np.log(sizes[known]), timed[known], np.where(times[known] > 0, 1.0, -1.0)
    x, y = x - x[timed].mean(), np.log(times[known].clip(steps[0], steps[-1]))
    plain = -float(np.polyfit(x[timed], y[timed], 1)[0])

    def misfit(p: float) -> float:
        """−2 log likelihood, at the best level and spread. A spread under 0.1% is rounding."""
        left = y + p * x

        def at(point: Floats) -> float:
            z = (left - point[0]) / np.exp(point[1])
            censored = special.log_ndtr(-side[~timed] * z[~timed]).sum()
            return float(z[timed] @ z[timed] + 2 * count * point[1] - 2 * censored)

        start = [left[timed].mean(), np.log(left[timed].std() + 1e-3)]
        return float(optimize.minimize(at, start, bounds=[(None, None), (np.log(1e-3), 5)]).fun)

    best = optimize.minimize_scalar(misfit, bounds=(plain - 3, plain + 3), method="bounded")
    if count < 3 or not interval:
        return best.x, np.nan, np.nan
    limit = best.fun + count * np.log1p(stats.t.ppf(0.975, count - 2) ** 2 / (count - 2))

    def end(reach: float) -> float:
        if misfit(best.x + reach) < limit:
            return float(np.sign(reach) * np.inf)
        return float(
            optimize.brentq(lambda p: misfit(p) - limit, best.x, best.x + reach, xtol=1e-4)
        )

    return best.x, end(-50), end(50)


@dataclass(frozen=True)
class Law:
    """A family of learning curves.

    Attributes:
        curves: Gives shares, steps × dimensions, for steps and the law's parameters.
        starts: Rows of parameters, the best of which a fit starts from.
    """

    curves: Callable[[Floats, Floats], Floats]
    starts: Floats

    def fitted(self, steps: Floats, shares: Floats, errors: Floats) -> "Fit":
        """The least-squares fit, with the level at which the curves end."""
        scale = np.hypot(errors, _MISFIT)

        def misses(point: Floats) -> Floats:
            missed = (point[0] * self.curves(steps, point[1:]) - shares) / scale
            # Unless some curve levels off, the data say nothing of the level. It then stays at 1.
            return np.append(missed, (point[0] - 1) / 0.3)

        start = min(
            (np.r_[0.9, row] for row in self.starts), key=lambda at: np.sum(misses(at) ** 2)
        )
        bounds = np.r_[0.3, self.starts.min(0) - 3], np.r_[1.0, self.starts.max(0) + 3]
        best = optimize.least_squares(misses, start, bounds=bounds, xtol=1e-5, ftol=1e-5)
        return Fit(lambda at: best.x[0] * self.curves(at, best.x[1:]), best.x[0], best.cost)


@dataclass(frozen=True)
class Fit:
    """A law's `curves` for any steps, which end at `level`, and half their χ²."""

    curves: Callable[[Floats], Floats]
    level: float
    misfit: float


def laws(sizes: Floats, variances: Floats, spreads: Floats, steps: Floats) -> dict[str, Law]:
    """The deep and the shallow law, each with a free rate and a free start.

    Args:
        sizes: The dimensions' sizes.
        variances: The eigenvalues of Σx.
        spreads: How much of each dimension lies along each eigenvector; columns sum to 1.
        steps: The steps of the log, which bound the rates that are worth trying.
    """
    roots = np.sqrt(variances @ spreads)
    speeds, ends = sizes * roots / (sizes * roots).max(), sizes / roots / (sizes / roots).max()
    distinct, which = np.unique(np.round(variances / variances.max(), 9), return_inverse=True)
    along = np.zeros((len(distinct), len(sizes)))
    np.add.at(along, which, spreads)
    rates = np.linspace(-np.log(steps[-1]) - 2, 3 - np.log(steps[steps > 0][0]), 30)

    def deep(at: Floats, point: Floats) -> Floats:
        # The sigmoid of Saxe et al., from a start that is at most the smallest asymptote.
        start = ends.min() * special.expit(point[1])
        return np.asarray(
            special.expit(np.outer(at, speeds) * np.exp(point[0]) - np.log(ends / start - 1))
        )

    def shallow(at: Floats, point: Floats) -> Floats:
        left = np.exp(-np.outer(at, distinct) * np.exp(point[0])) @ along
        return np.asarray(1 - special.expit(-point[1]) * left)

    starts = np.array([(rate, start) for rate in rates for start in (-16, -11, -7, -4, -1.0)])
    return {"deep": Law(deep, starts), "shallow": Law(shallow, starts)}


def held_out_misses(law: Law, steps: Floats, groups: Floats, errors: Floats) -> Floats:
    """The law's χ² on each held-out part: each group of participants, or each step if one group.

    Args:
        law: The family that is fitted to the other parts.
        steps: Rising.
        groups: Shares, groups × steps × dimensions.
        errors: The standard errors of their mean over groups.
    """
    scale = np.hypot(errors, _MISFIT)
    if len(groups) > 1:
        fits = [law.fitted(steps, others, errors) for others in leaving_one_out(groups)]
        misses = (np.array([fit.curves(steps) for fit in fits]) - groups) / scale
        return np.asarray(np.sum(misses**2, axis=(1, 2)) / len(groups))
    shares, predicted = groups[0], np.empty_like(groups[0])
    for fold in range(_FOLDS):
        held = np.arange(len(steps)) % _FOLDS == fold
        predicted[held] = law.fitted(steps[~held], shares[~held], errors[~held]).curves(steps[held])
    return np.asarray(np.sum(((predicted - shares) / scale) ** 2, axis=1))


def better_law(misses: dict[str, Floats]) -> str | None:
    """The law that misses the held-out parts less, by a paired t test at 5%; else None."""
    gain = misses["shallow"] - misses["deep"]
    error = stats.sem(gain) * stats.t.ppf(0.975, len(gain) - 1)
    if abs(gain.sum()) < _LEAST_GAIN or abs(gain.mean()) <= error:
        return None
    return "deep" if gain.mean() > 0 else "shallow"


def leaving_one_out(groups: Floats) -> Floats:
    """For each group, the mean of the others."""
    return np.asarray((groups.sum(axis=0) - groups) / (len(groups) - 1))
