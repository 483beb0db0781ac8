"""The course of a learner's shares, freed of guessing and lapses, and the theory's fit to it."""

from functools import cached_property

import numpy as np
from scipy import stats

from deeplinear.arrays import Floats, equal_stretches
from deeplinear.core.dataset import Dataset
from deeplinear.core.dimensions import dimensions_of, fitted_along
from deeplinear.errors import InputError
from deeplinear.measures.dimensions import is_shared
from deeplinear.observing import laws
from deeplinear.observing.log import Log, Shares, measure_shares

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
_FEWEST_STEPS_HELD_OUT = 6


class Course:
    """A log's shares of a table's dimensions. Tied dimensions count as one.

    A value is taken as floor + range × Σ share × dimension. The floor is fitted at each step, since
    people guess more at first. The range is where the curves level off, and 1 if they reach it.

    Attributes:
        ties: The dimensions that each column of the arrays stands for.
        steps: The mean step of each stretch of the log.
        floors: At each of those.
        shared: Whether the first dimension is what all items share, and so takes no part in laws.
    """

    def __init__(self, log: Log, data: Dataset) -> None:
        self.log, self.data, found = log, data, dimensions_of(data)
        cells = len(data.item_names) * len(data.output_names)
        self.ties = equal_stretches(found.sizes, 1e-6)[: max(int(_PATTERN_NUMBERS / cells), 8)]
        self.sizes = found.sizes[[tie.start for tie in self.ties]]
        loadings = fitted_along(data, found.output_vectors[:, : self.ties[-1].stop])
        self.shared = self.ties[0].stop == 1 and is_shared(loadings)
        self.top = float(np.abs(data.targets).max())
        # A yes stands for the table's largest value, whatever its units.
        self.unit = self.top if log.yes_no else 1.0
        self.patterns = np.stack(
            [(loadings[:, tie] @ found.output_vectors[:, tie].T).ravel() for tie in self.ties], 1
        )
        self.stretches = log.stretches(len(self.ties) + 1, len(data.output_names))
        self.steps = np.array([log.mean_step(stretch) for stretch in self.stretches])
        self.floors, self._raw = self._measured()
        self._require_same_scale()

    def _measured(self) -> tuple[Floats, Shares]:
        weights = np.repeat(self.data.weights, len(self.data.output_names))
        patterns = np.c_[np.full(len(weights), self.top), self.patterns] / self.unit
        both = measure_shares(self.log, self.stretches, patterns, weights)
        floors = both.groups[..., 0].mean(axis=0)
        raised = max(abs(floors[0]), abs(np.median(floors))) > _NO_FLOOR
        if raised and np.median(both.errors[:, 0]) < 1:
            return floors * self.top, Shares(both.groups[..., 1:], both.errors[:, 1:])
        return 0 * floors, measure_shares(self.log, self.stretches, patterns[:, 1:], weights)

    def _require_same_scale(self) -> None:
        if np.median(self.floors) > _HIGHEST_FLOOR * self.top:
            raise InputError(
                f"The log gives about {np.median(self.floors) / self.unit:.3g} to features that "
                "the items lack, so it is not on the table's scale. Code a no as 0 and a yes as 1."
            )
        last = self._raw.groups[:, -1, 0].mean()
        if last - 3 * self._raw.errors[-1, 0] > 1.5:
            raise InputError(
                f"The log ends at {last:.3g} times the table's largest dimension, so the two are "
                f"on different scales. Give outputs in the table's units: probabilities, not "
                f"logits."
            )

    @cached_property
    def measurable(self) -> np.ndarray:
        """Which dimensions the log has values enough to time."""
        precision = np.sum(1 / (self._raw.errors**2 + 1e-12), axis=0) / 4
        return np.asarray(precision > _LARGEST_ERROR**-2)

    @cached_property
    def lawful(self) -> np.ndarray:
        """Which dimensions the exponent and the laws are fitted to."""
        places = np.arange(len(self.ties)) - self.shared
        return np.asarray(self.measurable & (places >= 0) & (places < _LAWFUL))

    @cached_property
    def _laws(self) -> dict[str, laws.Law]:
        if not self.lawful.any():
            return {}
        found = dimensions_of(self.data)
        spreads = np.stack([np.mean(found.whitened_vectors[:, t] ** 2, 1) for t in self.ties], 1)
        return laws.laws(
            self.sizes[self.lawful], found.roots**2, spreads[:, self.lawful], self.steps
        )

    @cached_property
    def fits(self) -> dict[str, laws.Fit]:
        """Each law, fitted to all the shares before they are divided by the `range`."""
        shares, errors = self._raw.groups.mean(0)[:, self.lawful], self._raw.errors[:, self.lawful]
        return {name: law.fitted(self.steps, shares, errors) for name, law in self._laws.items()}

    @cached_property
    def range(self) -> float:
        """The raw share that counts as the whole of a dimension."""
        raw, late = self._raw.groups.mean(axis=0), slice(-max(len(self.steps) // 4, 1), None)
        reached = raw[-1] - 2 * self._raw.errors[-1]
        errors = np.sqrt(np.mean(self._raw.errors[late] ** 2, axis=0) / len(raw[late]))
        reached = np.maximum(reached, raw[late].mean(axis=0) - 2 * errors).max()
        best = min(self.fits.values(), key=lambda fit: fit.misfit, default=None)
        level = max(1.0 if best is None else best.level, reached)
        # Nobody says yes more often than always.
        most = 1 - max(float(np.median(self.floors)) / self.top, 0.0) * self.log.yes_no
        return min(1.0 if level > 1 - _NO_FLOOR else float(level), most)

    @property
    def shares(self) -> Floats:
        """Steps × dimensions."""
        return np.asarray(self._raw.groups.mean(axis=0) / self.range)

    @property
    def errors(self) -> Floats:
        """The shares' standard errors, from the scatter of the values alone."""
        return self._raw.errors / self.range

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
            noise = (
                self.top / 2 / self.range
                if self.log.yes_no
                else noise * (self.log.participants > 1)
            )
            errors.append(np.where(counts > 0, noise / np.sqrt(np.maximum(counts, 1)), np.inf))
        shape = -1, *self.data.targets.shape
        return np.reshape(means, shape), np.reshape(errors, shape)

    @cached_property
    def half_times(self) -> Floats:
        """As `laws.half_times` gives them, and NaN where a dimension is not `measurable`."""
        times = laws.half_times(self.steps, self.shares, self.errors)
        return np.where(self.measurable, times, np.nan)

    @cached_property
    def exponent(self) -> tuple[float, float, float]:
        """p and its 95% interval, which allows for the scatter of dimensions and participants."""
        sizes, groups = self.sizes[self.lawful], self._raw.groups[..., self.lawful] / self.range
        p, low, high = laws.exponent(sizes, self.half_times[self.lawful], self.steps)
        if len(groups) == 1 or np.isnan(low):
            return p, low, high
        errors = self.errors[:, self.lawful]
        others = [
            laws.exponent(sizes, laws.half_times(self.steps, one, errors), self.steps, False)[0]
            for one in laws.leaving_one_out(groups)
        ]
        between = stats.t.ppf(0.975, len(groups) - 1) * np.sqrt((len(groups) - 1) * np.var(others))
        return p, p - np.hypot(p - low, between), p + np.hypot(high - p, between)

    @cached_property
    def misses(self) -> dict[str, Floats]:
        """Each law's χ² on each held-out part; empty if there is too little to hold out."""
        groups = self._raw.groups[..., self.lawful]
        if len(groups) < FEWEST_HELD_OUT:
            groups = groups.mean(axis=0, keepdims=True)
            if len(self.steps) < _FEWEST_STEPS_HELD_OUT:
                return {}
        errors = self._raw.errors[:, self.lawful]
        return {
            name: laws.held_out_misses(law, self.steps, groups, errors)
            for name, law in self._laws.items()
        }
