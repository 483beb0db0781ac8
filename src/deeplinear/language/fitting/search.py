"""Find the parameters under which people's answers cost the fewest bits."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.learners.speakers.speaker import NUMBERS, Speaker

# The search starts from a speaker whose attention follows the evidence.
_ATTENTIVE: dict[str, Any] = {"selectivity": 2.0, "trust": 2.0}
_IDLE = {
    "exemplar": ("time",),
    "blind": ("time", "holistic", "focus", "echo_focus", "focus_spread", "lapse", *_ATTENTIVE),
}
# A weak prior around the default speaker holds a parameter that the answers say nothing about.
_PRIOR_WIDTH, _FARTHEST = 2.0, 6.0
_STIFFNESS = 1 / (_PRIOR_WIDTH**2 * math.log(2))
_NUDGE, _LONGEST_STEP, _MOST_STEPS, _MOST_HALVINGS = 1e-5, 1.5, 60, 10
# The search ends when a step would save fewer bits than this over all answers together.
_NEGLIGIBLE = 1.0


class Coordinates:
    """The parameters that matter to one model, as logarithms of factors on their defaults."""

    def __init__(self, model: str, attributes: Sequence[str]) -> None:
        self._model = model
        self._names = [name for name in NUMBERS if name not in _IDLE.get(model, ())]
        self._weighed = attributes if model != "blind" and len(attributes) > 1 else ()

    def start(self, like: Speaker | None = None) -> Floats:
        """The defaults, or the values of another speaker but for its training time."""
        default = Speaker(**_ATTENTIVE)
        like = replace(like or default, time=default.time)
        ratios = [getattr(like, name) / getattr(default, name) for name in self._names]
        return np.log([*ratios, *(dict(like.salience).get(name, 1.0) for name in self._weighed)])

    def speaker(self, point: Floats) -> Speaker:
        """The speaker at `point`."""
        factors = np.exp(np.clip(point, -_FARTHEST, _FARTHEST)).tolist()
        salience = dict(zip(self._weighed, factors[len(self._names) :], strict=True))
        attention = {name: value for name, value in _ATTENTIVE.items() if name in self._names}
        centre = Speaker(self._model, salience=salience, **attention)
        return centre.scaled(**dict(zip(self._names, factors, strict=False)), salience=1.0)


def minimise(bits: Callable[[Floats], Floats], point: Floats) -> Floats:
    """Minimise the sum of each person's `bits`, with the prior, by BFGS from `point`.

    The first curvature is the covariance of people's gradients, which is the information matrix.
    It saves most of the steps that a general optimiser would need.
    """

    def cost(point: Floats) -> tuple[Floats, float]:
        each = bits(point)
        return each, float(each.sum() + _STIFFNESS * point @ point / 2)

    curvature = None
    each, total = cost(point)
    axes = np.eye(len(point))
    step = gradient = np.zeros(len(point))
    for _ in range(_MOST_STEPS):
        slopes = np.array([bits(point + _NUDGE * axis) - each for axis in axes]) / _NUDGE
        before, gradient = gradient, slopes.sum(axis=1) + _STIFFNESS * point
        if curvature is None:
            centred = slopes - slopes.mean(axis=1, keepdims=True)
            curvature = centred @ centred.T / 2 + (1 + _STIFFNESS) * axes
        elif (change := gradient - before) @ step > 0:
            bent = curvature @ step
            curvature = curvature + np.outer(change, change) / (change @ step)
            curvature -= np.outer(bent, bent) / (step @ bent)
        step = -np.linalg.solve(curvature, gradient)
        if -gradient @ step / 2 < _NEGLIGIBLE:
            break
        step /= max(1.0, np.abs(step).max() / _LONGEST_STEP)
        for _ in range(_MOST_HALVINGS):
            tried, lower = cost(point + step)
            if lower < total:
                break
            step = step / 2
        else:
            break
        point, each, total = point + step, tried, lower
    return point
