"""The course of a learner's shares, freed of guessing and lapses, and the theory's fit to it."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
from scipy import optimize, special, stats

from deeplinear.arrays import Floats, equal_stretches
from deeplinear.core.dataset import Dataset
from deeplinear.core.dimensions import dimensions_of, fitted_along
from deeplinear.errors import InputError
from deeplinear.measures.dimensions import is_shared
from deeplinear.observing.log import Log, measure_shares

# Further dimensions are left out once their patterns hold so many numbers.
_PATTERN_NUMBERS = 3e7
# A floor under this part of the table's largest value is none.
_NO_FLOOR = 0.02
# No guessing gives one above this.
_HIGHEST_FLOOR = 0.8
# A dimension is timed if its mean share over a quarter of the steps is known this closely.
_LARGEST_ERROR = 0.1
# The laws are fitted to so many dimensions. Smaller ones are moved by every nonlinearity.
_LAWFUL = 8
#: With fewer participants, steps are held out.
FEWEST_HELD_OUT = 5
_FEWEST_STEPS_HELD_OUT, _FOLDS = 6, 4
#: No law describes a real learner more closely than this, in shares. It is added to their noise.
_MISFIT = 0.05
# A gain in χ² that is smaller than this is no evidence, however steady it is.
_LEAST_GAIN = 4.0
# An exponent up to this is as good as 0.
_FLAT = 0.05

#: A family of learning curves: it gives shares, steps × dimensions, for steps, a rate and a start.
_Law = Callable[[Floats, float, float], Floats]


class Course:
    """A log's shares of a table's dimensions. Tied dimensions count as one.

    A value is taken as floor + range × Σ share × dimension. The floor is fitted at each step, since
    people guess more at first. The range is where the curves level off, and 1 if they reach it.

    Attributes:
        ties: The dimensions that each column of the arrays stands for.
        steps: The mean step of each stretch of the log.
        floors: At each of those.
        measurable: Which dimensions the log has values enough to time.
        lawful: Which dimensions the exponent and the laws are fitted to. One that all items share
            takes no part.
        fitted: The shares by each law, fitted to the lawful dimensions.
        range: The raw share that counts as the whole of a dimension.
        shares: Steps × dimensions.
        errors: The shares' standard errors, from the scatter of the values alone.
        half_times: As `_half_times` gives them, and NaN where a dimension is not `measurable`.
    """

    def __init__(self, log: Log, data: Dataset) -> None:
        self.log, self.data, found = log, data, dimensions_of(data)
        cells = len(data.item_names) * len(data.output_names)
        self.ties = equal_stretches(found.sizes, 1e-6)[: max(int(_PATTERN_NUMBERS / cells), 8)]
        self.sizes = found.sizes[[tie.start for tie in self.ties]]
        loadings = fitted_along(data, found.output_vectors[:, : self.ties[-1].stop])
        self.top = float(np.abs(data.targets).max())
        # A yes stands for the table's largest value, whatever its units.
        self.unit = self.top if log.yes_no else 1.0
        self.patterns = np.stack(
            [(loadings[:, tie] @ found.output_vectors[:, tie].T).ravel() for tie in self.ties], 1
        )
        self.stretches = log.stretches(len(self.ties) + 1, len(data.output_names))
        self.steps = np.array([log.mean_step(stretch) for stretch in self.stretches])
        self.floors, self._groups, self._errors = self._measured()
        raw, errors = self._groups.mean(axis=0), self._errors
        self._require_same_scale(raw[-1, 0], errors[-1, 0])

        self.measurable = np.sum(1 / (errors**2 + 1e-12), axis=0) / 4 > _LARGEST_ERROR**-2
        places = np.arange(len(self.ties)) - (self.ties[0].stop == 1 and is_shared(loadings))
        self.lawful = lawful = self.measurable & (places >= 0) & (places < _LAWFUL)
        spreads = np.stack([np.mean(found.whitened_vectors[:, t] ** 2, 1) for t in self.ties], 1)
        self._laws = _laws(self.sizes[lawful], found.roots**2, spreads[:, lawful])
        fits = {name: self._fit(law, raw[:, lawful]) for name, law in self._laws.items()}
        best = min(fits.values(), key=lambda fit: fit.cost, default=None)
        self.range = self._range(raw, 1.0 if best is None else best.x[0])
        self.fitted = {name: fit.curves / self.range for name, fit in fits.items()}
        self.shares, self.errors = raw / self.range, errors / self.range
        times = _half_times(self.steps, self.shares, self.errors)
        self.half_times = np.where(self.measurable, times, np.nan)

    def _measured(self) -> tuple[Floats, Floats, Floats]:
        """The floors, and the raw shares and their errors as `measure_shares` gives them."""
        weights = np.repeat(self.data.weights, len(self.data.output_names))
        patterns = np.c_[np.full(len(weights), self.top), self.patterns] / self.unit
        groups, errors = measure_shares(self.log, self.stretches, patterns, weights)
        floors = groups[..., 0].mean(axis=0)
        raised = max(abs(floors[0]), abs(np.median(floors))) > _NO_FLOOR
        if raised and np.median(errors[:, 0]) < 1:
            return floors * self.top, groups[..., 1:], errors[:, 1:]
        return 0 * floors, *measure_shares(self.log, self.stretches, patterns[:, 1:], weights)

    def _require_same_scale(self, last: float, error: float) -> None:
        if np.median(self.floors) > _HIGHEST_FLOOR * self.top:
            raise InputError(
                f"The log gives about {np.median(self.floors) / self.unit:.3g} to features that "
                "the items lack, so it is not on the table's scale. Code a no as 0 and a yes as 1."
            )
        if last - 3 * error > 1.5:
            raise InputError(
                f"The log ends at {last:.3g} times the table's largest dimension, so the two are "
                f"on different scales. Give outputs in the table's units: probabilities, not "
                f"logits."
            )

    def _fit(self, law: _Law, shares: Floats, taken: Any = slice(None)) -> Any:
        """The least-squares fit to the steps `taken`, with its `curves` at all the steps.

        Its parameters are the level at which the curves end, the rate and the start.
        """
        steps, scale = self.steps[taken], np.hypot(self._errors[taken][:, self.lawful], _MISFIT)

        def misses(point: Floats) -> Floats:
            missed = (point[0] * law(steps, *point[1:]) - shares[taken]) / scale
            # Unless some curve levels off, the data say nothing of the level. It then stays at 1.
            return np.append(missed, (point[0] - 1) / 0.3)

        # The log's steps bound the rates that are worth trying.
        first, last = np.log(self.steps[self.steps > 0][[0, -1]])
        rates = np.linspace(-last - 2, 3 - first, 30)
        starts = np.array(list(product([0.9], rates, (-16, -11, -7, -4, -1))))
        start = min(starts, key=lambda at: np.sum(misses(at) ** 2))
        bounds = np.r_[0.3, starts.min(0)[1:] - 3], np.r_[1.0, starts.max(0)[1:] + 3]
        best = optimize.least_squares(misses, start, bounds=bounds, xtol=1e-5, ftol=1e-5)
        best.curves = best.x[0] * law(self.steps, *best.x[1:])
        return best

    def _range(self, raw: Floats, level: float) -> float:
        """The `level` at which the better fit ends, unless the shares clearly pass it."""
        late = slice(-max(len(self.steps) // 4, 1), None)
        errors = np.sqrt(np.mean(self._errors[late] ** 2, axis=0) / len(raw[late]))
        reached = np.maximum(raw[-1] - 2 * self._errors[-1], raw[late].mean(axis=0) - 2 * errors)
        level = max(level, reached.max())
        # Nobody says yes more often than always.
        most = 1 - max(float(np.median(self.floors)) / self.top, 0.0) * self.log.yes_no
        return min(1.0 if level > 1 - _NO_FLOOR else float(level), most)

    def mean_outputs(self) -> tuple[Floats, Floats]:
        """Steps × items × features in the table's units, freed of guessing; and standard errors.

        A cell without a value at some step takes the one that the shares predict.
        """
        means, errors, size = [], [], len(self.patterns)
        for stretch, floor, shares in zip(self.stretches, self.floors, self.shares, strict=True):
            cells, values = self.log.cells[stretch], self.log.values[stretch] * self.unit
            counts, fitted = np.bincount(cells, minlength=size), self.patterns @ shares
            mean = (np.bincount(cells, values, size) / np.maximum(counts, 1) - floor) / self.range
            means.append(np.where(counts > 0, mean, fitted))
            noise = np.std(values - floor - self.range * fitted[cells]) / self.range
            noise = self.top / 2 / self.range if self.log.yes_no else noise
            errors.append(np.where(counts > 0, noise / np.sqrt(np.maximum(counts, 1)), np.inf))
        shape = -1, *self.data.targets.shape
        outputs, spreads = np.reshape(means, shape), np.reshape(errors, shape)
        if self.log.participants == 1 and not self.log.yes_no:
            # One learner's steady departure from the shares is real. Only its jitter is noise.
            left, seen = outputs - (self.shares @ self.patterns.T).reshape(shape), spreads < np.inf
            bends = np.abs(np.diff(np.where(seen, left, np.nan), 2, axis=0))
            if len(bends := bends[~np.isnan(bends)]):
                spreads[seen] = spreads[seen].clip(None, bends.mean() * np.sqrt(np.pi / 12))
        return outputs, spreads

    def exponent(self) -> tuple[float, float, float]:
        """p and its 95% interval, which allows for the scatter of dimensions and participants."""
        sizes, groups = self.sizes[self.lawful], self._groups[..., self.lawful] / self.range
        p, low, high = _exponent(sizes, self.half_times[self.lawful], self.steps)
        if len(groups) == 1 or np.isnan(low):
            return p, low, high
        errors = self.errors[:, self.lawful]
        others = [
            _exponent(sizes, _half_times(self.steps, one, errors), self.steps, False)[0]
            for one in _leaving_one_out(groups)
        ]
        between = stats.t.ppf(0.975, len(groups) - 1) * np.sqrt((len(groups) - 1) * np.var(others))
        return p, p - np.hypot(p - low, between), p + np.hypot(high - p, between)

    def better_law(self, least_exponent: float) -> str | None:
        """The law that misses the held-out parts less, by a paired t test at 5%; else None.

        Any S-shaped curve suits the deep law better, so larger dimensions must also come sooner.
        """
        too_few = len(self._groups) < FEWEST_HELD_OUT and len(self.steps) < _FEWEST_STEPS_HELD_OUT
        if too_few or not self._laws:
            return None
        gain = self._misses(self._laws["shallow"]) - self._misses(self._laws["deep"])
        error = stats.sem(gain) * stats.t.ppf(0.975, len(gain) - 1)
        if abs(gain.sum()) < _LEAST_GAIN or abs(gain.mean()) <= error:
            return None
        return "shallow" if gain.mean() < 0 else "deep" if least_exponent > _FLAT else None

    def _misses(self, law: _Law) -> Floats:
        """The law's χ² on each held-out part: each group of participants, or each step if few."""
        groups = self._groups[..., self.lawful]
        scale = np.hypot(self._errors[:, self.lawful], _MISFIT)
        if len(groups) >= FEWEST_HELD_OUT:
            curves = [self._fit(law, others).curves for others in _leaving_one_out(groups)]
            return np.asarray(np.sum(((groups - curves) / scale) ** 2, axis=(1, 2)) / len(groups))
        shares, predicted = groups.mean(axis=0), np.empty_like(groups[0])
        for fold in range(_FOLDS):
            held = np.arange(len(shares)) % _FOLDS == fold
            predicted[held] = self._fit(law, shares, ~held).curves[held]
        return np.asarray(np.sum(((predicted - shares) / scale) ** 2, axis=1))


def _leaving_one_out(groups: Floats) -> Floats:
    """For each group, the mean of the others."""
    return np.asarray((groups.sum(axis=0) - groups) / (len(groups) - 1))


def _half_times(steps: Floats, shares: Floats, errors: Floats) -> Floats:
    """When each column of `shares` reaches a half, on the nearest rising curve.

    That is 0 if it had a half at the first step, and infinite if it had none at the last.
    """
    times = []
    for course, error in zip(shares.T, errors.T, strict=True):
        rising = optimize.isotonic_regression(course, weights=1 / (error**2 + _MISFIT**2)).x
        times.append(np.interp(0.5, rising, steps, left=0, right=np.inf))
    return np.array(times)


def _exponent(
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
        root = optimize.brentq(lambda p: misfit(p) - limit, best.x, best.x + reach, xtol=1e-4)
        return float(root)

    return best.x, end(-50), end(50)


def _laws(sizes: Floats, variances: Floats, spreads: Floats) -> dict[str, _Law]:
    """The deep and the shallow law, each with a free rate and a free start.

    Args:
        sizes: The dimensions' sizes. Without any there are no laws.
        variances: The eigenvalues of Σx.
        spreads: How much of each dimension lies along each eigenvector; columns sum to 1.
    """
    if not len(sizes):
        return {}
    roots = np.sqrt(variances @ spreads)
    speeds, ends = sizes * roots / (sizes * roots).max(), sizes / roots / (sizes / roots).max()
    distinct, which = np.unique(np.round(variances / variances.max(), 9), return_inverse=True)
    along = np.zeros((len(distinct), len(sizes)))
    np.add.at(along, which, spreads)

    def deep(at: Floats, rate: float, start: float) -> Floats:
        # The sigmoid of Saxe et al., from a start that is at most the smallest asymptote.
        waits = np.log(ends / (ends.min() * special.expit(start)) - 1)
        return np.asarray(special.expit(np.outer(at, speeds) * np.exp(rate) - waits))

    def shallow(at: Floats, rate: float, start: float) -> Floats:
        left = np.exp(-np.outer(at, distinct) * np.exp(rate)) @ along
        return np.asarray(1 - special.expit(-start) * left)

    return {"deep": deep, "shallow": shallow}
