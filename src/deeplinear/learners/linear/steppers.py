"""Ways to carry reduced layers from one epoch to a later one.

Once the strong modes are learned, their curvature ρ holds an explicit solver to steps of about 1/ρ,
though only weak modes still move. Backward differentiation formulas (BDF) have no such limit, but
each step h is an equation to solve. A gradient flow's Jacobian is symmetric, so Chebyshev's
iteration solves it in about 2·√(hρ) evaluations of the gradient.
"""

import math
from collections.abc import Callable

import numpy as np

from deeplinear import kernels
from deeplinear.arrays import Floats
from deeplinear.errors import DivergenceError
from deeplinear.kernels import large_descent

_ORDER = 5
# A step's error may be this share of the distance moved. On a plateau that distance is the next
# mode's growth, so the time at which it rises stays right however small it still is.
_TOLERANCE = 1e-5
# Where almost nothing moves, it may be this share of the state.
_FLOOR = 1e-11
# Extrapolating six points multiplies their errors by up to 63, which the iteration must undo.
_CONTRACTION = 0.01
# Growing directions take the equation's eigenvalues below 1, but not far in an accurate step.
_LOWEST_EIGENVALUE = 0.85
_MOST_STIFFNESS = 1e6


class StiffSolver:
    """Solves y′ = `velocity`(y) from `start` at time 0, for minus a gradient as the velocity.

    That takes an array to fill as its second argument.
    """

    def __init__(self, velocity: Callable[..., Floats], start: Floats) -> None:
        self._velocity = velocity
        # The latest steps' times, newest first, and the rows of `_states` that hold them.
        self._times, self._rows = np.zeros(1), [0]
        self._states = np.tile(start, (_ORDER + 1, 1))
        self._stiffest = np.random.default_rng(0).standard_normal(len(start))
        self._curvature = self._measure_curvature(start, rounds=20)
        self._step = _TOLERANCE / self._curvature
        self._steps_alike = 0

    def at(self, time: float) -> Floats:
        """The state at `time`, which may not be earlier than the last one asked for."""
        while self._times[0] < time:
            self._try_step()
        return self._weighted(_interpolation(self._times, time))

    def _weighted(self, weights: Floats) -> Floats:
        """The sum of the latest states with these weights, newest first."""
        return np.bincount(self._rows[: len(weights)], weights, _ORDER + 1) @ self._states

    def _try_step(self) -> None:
        time = self._times[0] + self._step
        if time == self._times[0] or not math.isfinite(self._curvature):
            raise DivergenceError("The flow could not be followed. Lower `init_scale`.")
        guess = self._weighted(_interpolation(self._times, time))
        state = self._solve(time, guess)
        if len(self._times) == 1:
            # Nothing can be extrapolated yet, and the first step is too short to be wrong.
            error = 0.0
        else:
            moved = _norm(state - self._states[self._rows[0]])
            allowed = _TOLERANCE * moved + _FLOOR * _norm(guess)
            error = _norm(state - guess) * self._step / (time - self._times[-1]) / (allowed or 1.0)
        if not error <= 1:
            if math.isfinite(error):
                # If the curvature was sharper than thought, the error points that way.
                self._stiffest = state - guess
                self._curvature = max(self._curvature, self._measure_curvature(guess, rounds=5))
            self._resize(max(0.2, 0.8 * error ** (-1 / _ORDER)))
            return
        self._times = np.concatenate([[time], self._times[:_ORDER]])
        self._rows = [(self._rows[0] + 1) % (_ORDER + 1), *self._rows[:_ORDER]]
        self._states[self._rows[0]] = state
        self._steps_alike += 1
        # The formulas stay stable only if the step is seldom changed.
        if self._steps_alike > _ORDER:
            self._curvature = self._measure_curvature(state, rounds=2)
            self._resize(min(3.0, 0.8 * max(error, 1e-10) ** (-1 / _ORDER)))

    def _resize(self, factor: float) -> None:
        self._step = min(self._step * factor, _MOST_STIFFNESS / self._curvature)
        self._steps_alike = 0

    def _solve(self, time: float, guess: Floats) -> Floats:
        """The y at which the polynomial through it and the latest states has the slope v(y)."""
        times = self._times[:_ORDER]
        gain = 1 / np.sum(1 / (time - times))
        known = self._weighted(gain * _interpolation(times, time) / (time - times))
        # y = known + gain·v(y), whose Jacobian has its eigenvalues within `radius` of `centre`.
        highest = 1 + 1.15 * gain * self._curvature
        centre, radius = (highest + _LOWEST_EIGENVALUE) / 2, (highest - _LOWEST_EIGENVALUE) / 2
        rounds = math.ceil(math.acosh(1 / _CONTRACTION) / math.acosh(centre / radius))
        # Each iterate is one weighted sum of the last two, the velocity and `known`.
        rows, ratio = np.array([guess, guess, known, known]), radius / centre
        momentum, pace = 0.0, 1 / centre
        for turn in range(rounds):
            now, weights = turn % 2, np.array([-momentum, -momentum, pace * gain, pace])
            weights[now] = 1 + momentum - pace
            self._velocity(rows[now], rows[2])
            rows[1 - now] = weights @ rows
            before, ratio = ratio, 1 / (2 * centre / radius - ratio)
            momentum, pace = ratio * before, 2 * ratio / radius
        return np.asarray(rows[rounds % 2])

    def _measure_curvature(self, state: Floats, rounds: int) -> float:
        """The Jacobian's largest eigenvalue in size, by the power method from the last answer."""
        here, nudge = self._velocity(state), 1e-7 * (_norm(state) or 1.0)
        for _ in range(rounds):
            nudged = state + nudge / _norm(self._stiffest) * self._stiffest
            if not (change := self._velocity(nudged) - here).any():
                return 1.0
            self._stiffest = change
        return _norm(self._stiffest) / nudge


def _interpolation(times: Floats, time: float) -> Floats:
    """The weights of the values at `times` in the value of their polynomial at `time`."""
    apart = times[:, None] - times
    np.fill_diagonal(apart, 1.0)
    factors = (time - times) / apart
    np.fill_diagonal(factors, 1.0)
    return np.asarray(factors.prod(axis=1))


def _norm(vector: Floats) -> float:
    return math.sqrt(vector @ vector)


# Above this much arithmetic in a step, BLAS's blocking and threads beat the compiled loop.
_SMALL_STEP = 2e7

#: Gives the layers after some epochs, from those before.
Advance = Callable[[list[Floats], range], list[Floats]]


def descend(
    layers: list[Floats], epochs: range, cross: Floats, variances: Floats, rate: float
) -> list[Floats]:
    """The layers after these steps of descent, by the kernel that suits their sizes."""
    count = len(epochs)
    if len(layers) == 1:
        return [large_descent.descend_shallow(layers[0], cross, variances, rate, count)]
    by_mapping, by_grams = large_descent.step_costs(layers, cross)
    narrow = len(layers) == 2 and cross.ndim == 1 and by_grams < min(_SMALL_STEP, by_mapping)
    small = narrow or by_mapping < min(_SMALL_STEP, 2 * by_grams)
    if not small or kernels.compile.INTERPRETED:
        return large_descent.descend(layers, cross, variances, rate, count)
    if narrow:
        return kernels.narrow_descent.descend(layers, cross, variances, rate, count)
    cross = large_descent.written_out(cross, len(layers[-1]), len(variances))
    return kernels.small_descent.descend(layers, cross, variances, rate, count)


class Flow:
    """The limit of small steps, by an adaptive Runge–Kutta method of order 8.

    Args:
        velocity: Each layer's change in a unit of time, given the layers.
        start: The layers at epoch 0.
    """

    def __init__(
        self, velocity: Callable[[list[Floats]], list[Floats]], start: list[Floats], rate: float
    ) -> None:
        self._velocity, self._start, self._rate = velocity, start, rate

    def __call__(self, layers: list[Floats], epochs: range) -> list[Floats]:
        from scipy.integrate import DOP853

        # Errors must stay small against the starting weights, which set when each mode rises.
        size = max(np.abs(layer).max() for layer in self._start) or 1.0
        solver = DOP853(
            lambda _, flat: self._flat_velocity(flat),
            0.0,
            np.concatenate(layers, axis=None),
            self._rate * len(epochs),
            rtol=1e-10,
            atol=1e-10 * size,
        )
        while solver.status == "running":
            message = solver.step()
        if solver.status == "failed":
            raise DivergenceError(f"The flow could not be followed: {message} Lower `init_scale`.")
        return large_descent.split_like(solver.y, layers)

    def _flat_velocity(self, flat: Floats, out: Floats | None = None) -> Floats:
        layers = large_descent.split_like(flat, self._start)
        return np.concatenate(self._velocity(layers), axis=None, out=out)


class StiffFlow(Flow):
    """The same limit, where the strong modes' curvature would hold `Flow` to short steps."""

    _solver: StiffSolver | None = None
    _latest: list[Floats] | None = None
    _first_epoch = 0

    def __call__(self, layers: list[Floats], epochs: range) -> list[Floats]:
        # A solver builds on its last steps, so it goes on from its own answer where it can.
        if self._solver is None or layers is not self._latest:
            self._solver = StiffSolver(self._flat_velocity, np.concatenate(layers, axis=None))
            self._first_epoch = epochs.start
        flat = self._solver.at(self._rate * (epochs.stop - self._first_epoch))
        self._latest = large_descent.split_like(flat, layers)
        return self._latest
