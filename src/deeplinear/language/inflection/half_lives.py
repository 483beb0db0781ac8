"""Half-lives of forms, and the power of frequency with which they grow."""

from dataclasses import dataclass

import numpy as np

from deeplinear.arrays import Bools, Floats, Ints
from deeplinear.errors import NotApplicableError

_FEWEST_TIMED = 5


def half_lives(changed: Bools) -> Floats:
    """The generation, from 1, by which half the chains have changed each form; NaN if none.

    `changed` has the shape (chains, generations, forms). A change counts even if it is undone.
    """
    ever = np.logical_or.accumulate(changed, axis=1)
    reached = 2 * ever.sum(axis=0) >= len(changed)
    return np.where(reached[-1], reached.argmax(axis=0) + 1.0, np.nan)


@dataclass(frozen=True)
class PowerLaw:
    """Half-life = `scale` × frequency^`exponent`.

    Attributes:
        exponent: The fitted power.
        low: The lower end of its 95% interval.
        high: The upper end.
        scale: The median half-life at a frequency of 1.
        spread: The standard deviation of the half-lives' logarithms about the line.
        forms: How many forms were fitted.
        censored: How many of them outlived the run.
    """

    exponent: float
    low: float
    high: float
    scale: float
    spread: float
    forms: int
    censored: int


def fit_power_law(frequencies: Floats, lives: Floats, generations: int, stems: Ints) -> PowerLaw:
    """Fit log half-life = a + b·log frequency + normal noise, by maximum likelihood.

    A half-life of h lies between h − 1 and h, and one of NaN is only known to exceed `generations`.
    Leaving those out would flatten the line. The interval is the sandwich estimate, in which the
    forms of one stem count as one observation.

    Raises:
        NotApplicableError: If the half-lives do not determine a line.
    """
    from scipy import optimize, special

    outlives, logs = np.isnan(lives), np.log(frequencies)
    timed = ~outlives & (lives > 1)
    if len(set(stems[timed])) < _FEWEST_TIMED:
        raise NotApplicableError(
            f"No exponent is fitted, since fewer than {_FEWEST_TIMED} irregular stems change "
            "between the second generation and the last. Try other `tokens`, or more `generations`."
        )
    if np.ptp(logs[timed]) == 0:
        raise NotApplicableError("No exponent is fitted: the forms that change have one frequency.")
    with np.errstate(divide="ignore"):
        lower = np.log(np.where(outlives, generations, lives - 1))
    upper = np.where(outlives, np.inf, np.log(lives))
    centre = logs[timed].mean()
    logs = logs - centre

    def terms(parameters: Floats) -> tuple[Floats, Floats]:
        """Each form's log likelihood, and its gradient in the level, slope and log spread."""
        mean, spread = parameters[0] + parameters[1] * logs, np.exp(parameters[2])
        ends = (np.array([lower, upper]) - mean) / spread
        # Far in the upper tail, a difference of probabilities is exact only when mirrored.
        near, far = special.log_ndtr(np.where(ends[0] > 0, -ends, ends[::-1]))
        values = near + np.log1p(-np.exp(np.minimum(far - near, -1e-15)))
        densities = np.exp(-(ends**2 + np.log(2 * np.pi)) / 2 - values)
        by_mean = (densities[0] - densities[1]) / spread
        moments = densities * np.where(np.isfinite(ends), ends, 0.0)
        return values, np.column_stack([by_mean, by_mean * logs, moments[0] - moments[1]])

    def cost(parameters: Floats) -> tuple[float, Floats]:
        values, gradients = terms(parameters)
        return -float(values.mean()), -gradients.mean(axis=0)

    best = optimize.minimize(cost, [upper[timed].mean(), 0.0, 0.0], jac=True, method="BFGS")
    curvature = len(lives) * optimize.approx_fprime(best.x, lambda point: cost(point)[1], 1e-6)
    if np.abs(best.jac).max() > 1e-3 or np.linalg.eigvalsh(curvature).min() < 1e-2:
        raise NotApplicableError("No exponent is fitted: the half-lives do not determine one.")
    groups = np.unique(stems, return_inverse=True)[1]
    count = int(groups.max()) + 1
    influence = terms(best.x)[1] @ np.linalg.inv(curvature)[:, 1]
    variance = np.sum(np.bincount(groups, influence) ** 2) * count / (count - 3)
    margin = float(special.stdtrit(count - 3, 0.975) * np.sqrt(variance))
    level, slope, log_spread = best.x.tolist()
    scale, spread = np.exp([level - slope * centre, log_spread]).tolist()
    return PowerLaw(
        slope, slope - margin, slope + margin, scale, spread, len(lives), int(outlives.sum())
    )
