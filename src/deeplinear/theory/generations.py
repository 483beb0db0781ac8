"""Strengths over generations: each learner's asymptote is its parent's final strength."""

import numpy as np
from numpy.typing import ArrayLike

from deeplinear.arrays import Floats
from deeplinear.errors import share, whole_number
from deeplinear.kernels import curves
from deeplinear.theory.learning import strength


def chain_strengths(
    generations: int,
    time: ArrayLike,
    singular_values: ArrayLike,
    input_variances: ArrayLike,
    pi0: ArrayLike,
    depth: int = 2,
    mix: float = 0.0,
) -> Floats:
    """Each generation's final strengths, stacked along a new first axis.

    The next asymptote is a ← m·a⁰ + (1 − m)·π(u), where m = `mix` is the original data's share.
    """
    mix, variances = share("mix", mix), np.asarray(input_variances, dtype=float)
    first = values = np.asarray(singular_values, dtype=float)
    finals = []
    for _ in range(whole_number("generations", generations)):
        finals.append(strength(time, values, variances, pi0, depth))
        values = mix * first + (1 - mix) * variances * finals[-1]
    return np.array(finals)


def half_life(
    time: float,
    singular_values: ArrayLike,
    input_variances: ArrayLike,
    pi0: float,
    depth: int = 2,
    mix: float = 0.0,
) -> Floats:
    """The number of generations run until each mode is below half its first asymptote.

    Exact up to 1,000 generations, and to about 0.1% beyond. Infinite where a generation takes
    less than 1e-13 of the mode, or where mixing holds it above half.
    """
    shape = strength(time, singular_values, input_variances, pi0, depth).shape
    values, variances = (
        np.broadcast_to(np.asarray(array, dtype=float), shape).flatten()
        for array in (singular_values, input_variances)
    )
    mix = share("mix", mix)
    lives = curves.half_lives(float(time), values / variances, variances, float(pi0), depth, mix)
    return lives.reshape(shape)
