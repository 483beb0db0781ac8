"""Which taught words a linear network draws on.

After training on the words Y, the output for a meaning x is Σ_j H(x, j)·y_j. With inputs X the map
is W = YᵀAX, so H = (the inner products of x with the taught inputs)·Aᵀ. The functions here give A
for many lessons at once, from the inner products XXᵀ and YYᵀ alone.
"""

import math

import numpy as np

from deeplinear.arrays import Floats

#: A deep network starts with W1ᵀW1 = W2W2ᵀ = START·I and W = 0, as a wide random one nearly does.
START = 0.01
_FEWEST_STEPS = 32
# Inputs and words have unit mean square, so any step below 1 is stable.
_LONGEST_STEP = 0.75


def shallow_coefficients(inputs: Floats, counts: Floats, time: float) -> Floats:
    """A after gradient flow from zero weights: (1 − exp(−uXXᵀ/P))/XXᵀ, for `counts` P."""
    values, vectors = np.linalg.eigh(inputs)
    values = np.maximum(values, 1e-12)
    learned = -np.expm1(-time * values / counts[:, None]) / values
    return np.asarray((vectors * learned[:, None]) @ vectors.mT)


def deep_coefficients(
    inputs: Floats, words: Floats, counts: Floats, time: float, steps: int | None = None
) -> Floats:
    """A for two layers, by Euler steps along the gradient flow.

    With E = Σyx − WΣx, dW = E·W1ᵀW1 + W2W2ᵀ·E. The error is YᵀeX, and the layers' Gram matrices
    stay START·I + XᵀpX and START·I + YᵀqY, so only matrices of the lesson's size are needed.
    """
    steps = steps or max(_FEWEST_STEPS, math.ceil(time / _LONGEST_STEP))
    shares, identity = (time / steps / counts)[:, None, None], np.eye(inputs.shape[1])
    coefficients, p, q = np.zeros((3, *inputs.shape))
    for _ in range(steps):
        error = shares * (identity - coefficients @ inputs)
        on_inputs, on_words = error @ inputs, words @ error
        dp, dq = coefficients.mT @ on_words, on_inputs @ coefficients.mT
        coefficients = coefficients + 2 * START * error + on_inputs @ p + q @ on_words
        p, q = p + dp + dp.mT, q + dq + dq.mT
    return np.asarray(coefficients)
