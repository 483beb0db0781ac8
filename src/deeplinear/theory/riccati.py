"""Exact learning at depth 2 from balanced weights of any size and alignment, where Σx = δI.

With Q = [W1ᵀ; W2] and W2ᵀW2 − W1W1ᵀ = bI, the matrix Z = QQᵀ obeys the Riccati equation
dZ/du = FZ + ZF − δZ², where F = [[−(δb/2)·I, Σyxᵀ], [Σyx, (δb/2)·I]]. Sources: Fukumizu (1998);
Braun, Dominé, Fitzgerald and Saxe (2022); Dominé and colleagues (2025), whose λ is b here.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from deeplinear.arrays import Floats
from deeplinear.errors import NotApplicableError, invalid, positive_number

#: Weights are balanced if W2ᵀW2 − W1W1ᵀ is this near to bI, relative to their squared size.
BALANCED = 1e-8
# The largest |f|·t of one hop. Every hop is exact; this only keeps e^(ft) within float64.
_LONGEST_HOP = 200.0
_MOST_HOPS = 10_000


def riccati_weights(
    time: float,
    cross_covariance: ArrayLike,
    input_variance: float,
    initial_weights: Sequence[ArrayLike],
) -> list[Floats]:
    """The weights of a two-layer network after gradient flow from a balanced start.

    The start may be large, unaligned with the modes, and narrower than their number. For a second
    task, pass the result back in with that task's Σyx.

    Args:
        time: u = rate × epochs.
        cross_covariance: Σyx, outputs × inputs.
        input_variance: δ, where Σx = δI on the whole input space.
        initial_weights: [W1, W2], with W2ᵀW2 − W1W1ᵀ = bI for some b.

    Returns:
        [W1, W2]. The map W2W1 and the similarities W1ᵀW1 and W2W2ᵀ are exact. The weights are so
        up to a rotation of the hidden layer, and are turned to lie nearest to the start.

    Raises:
        NotApplicableError: If the start is not balanced.

    Examples:
        >>> from deeplinear import theory
        >>> start = [[[0.6, -0.8]], [[0.0], [0.0], [1.0]]]
        >>> first, second = theory.riccati_weights(4.0, [[1, 0.5], [0, 1], [0.5, -0.5]], 1.0, start)
        >>> (second @ first)[1].round(4).tolist()
        [-0.2998, 0.8519]
    """
    cross = np.asarray(cross_covariance, dtype=float)
    layers = [np.asarray(layer, dtype=float) for layer in initial_weights]
    if not 0 <= time < math.inf:
        raise invalid("time", "finite, and 0 or more", time)
    if cross.ndim != 2 or not np.isfinite(cross).all():
        raise invalid("cross_covariance", "a matrix of finite numbers", cross.shape)
    shapes, width = [layer.shape for layer in layers], len(layers[0]) if layers else 0
    if shapes != [(width, cross.shape[1]), (len(cross), width)]:
        raise invalid("initial_weights", f"[W1, W2] with a product of shape {cross.shape}", shapes)
    outputs, values, inputs = np.linalg.svd(cross, full_matrices=False)
    variance = positive_number("input_variance", input_variance)
    flow = RiccatiFlow((outputs, values, inputs.T), variance, layers)
    return flow.weights(flow.state_at(time))


def measured_imbalance(weights: Sequence[Floats]) -> tuple[float, float]:
    """The b for which bI is nearest to W2ᵀW2 − W1W1ᵀ, and how far off that is, relatively."""
    first, second = weights
    below, above = first @ first.T, second.T @ second
    imbalance = float(np.trace(above - below)) / len(first)
    residual = np.linalg.norm(above - below - imbalance * np.eye(len(first)))
    size = np.linalg.norm(above + below)
    return imbalance, float(residual / size) if size else 0.0


class RiccatiFlow:
    """The flow in the eigenbasis of F, on the span of the modes and the starting weights.

    A state is C = OᵀQ, where F = O·diag(f)·Oᵀ. Its rows are each mode's growing part, each mode's
    fading part, the unused inputs and the unused outputs.

    Attributes:
        inputs: V, followed by the other input directions that the start reaches.
        outputs: U, followed likewise.
        turn: The cosine and sine by which each mode's (output, input) pair turns into its
            (growing, fading) one.
        growth: f, for each row of a state.
        variance: δ.
        start: The state at u = 0.
    """

    def __init__(
        self, task: tuple[Floats, Floats, Floats], variance: float, weights: Sequence[Floats]
    ) -> None:
        """The flow from `weights` on the `task` (U, λ, V), for which Σyx = U·diag(λ)·Vᵀ."""
        output_vectors, singular_values, input_vectors = task
        imbalance, residual = measured_imbalance(weights)
        if not residual <= BALANCED:
            raise NotApplicableError(
                "The Riccati solution needs balanced weights, with W2ᵀW2 − W1W1ᵀ = bI. "
                f"These are off by {residual:.2g} of their squared size."
            )
        count, shift = len(singular_values), variance * imbalance / 2
        self.inputs = completed(input_vectors, weights[0].T)
        self.outputs = completed(output_vectors, weights[1])
        angles = np.arctan2(singular_values, shift) / 2
        cos, sin = np.cos(angles)[:, None], np.sin(angles)[:, None]
        below, above = self.inputs.T @ weights[0].T, self.outputs.T @ weights[1]
        growing = cos * above[:count] + sin * below[:count]
        fading = cos * below[:count] - sin * above[:count]
        rates = np.hypot(singular_values, shift)
        unused = np.repeat([-shift, shift], [len(below) - count, len(above) - count])
        self.start = np.vstack([growing, fading, below[count:], above[count:]])
        self.growth = np.hstack([rates, -rates, unused])
        self.turn, self.variance = (cos, sin), variance
        # The state after the latest number of whole hops, so that a run's records cost one pass.
        self._latest = 0, self.start

    def state_at(self, time: float) -> Floats:
        """The state at `time`. It is reached by the same hops, whatever was asked for before."""
        longest = _LONGEST_HOP / max(np.abs(self.growth).max(), 1e-300)
        if time > _MOST_HOPS * longest:
            raise NotApplicableError(
                "The Riccati solution follows this task up to a time of "
                f"{_MOST_HOPS * longest:.3g}, and {time:.3g} was asked for. Lower `epochs`."
            )
        hops, rest = divmod(time, longest)
        done, state = self._latest if self._latest[0] <= hops else (0, self.start)
        for _ in range(done, int(hops)):
            state = self._hop(state, longest)
        self._latest = int(hops), state
        return self._hop(state, rest) if rest else state

    def weights(self, state: Floats) -> list[Floats]:
        """[W1, W2], turned to lie nearest to the start so that they change smoothly in time."""
        left, _, right = np.linalg.svd(state.T @ self.start)
        second, first = self.factors(state @ (left @ right))
        return [first, second]

    def factors(self, state: Floats) -> tuple[Floats, Floats]:
        """W2 and W1, in any basis of the hidden layer."""
        cos, sin = self.turn
        count = len(cos)
        ends = [count, 2 * count, count + self.inputs.shape[1]]
        growing, fading, unused_inputs, unused_outputs = np.split(state, ends)
        below = np.vstack([sin * growing + cos * fading, unused_inputs])
        above = np.vstack([cos * growing - sin * fading, unused_outputs])
        return self.outputs @ above, (self.inputs @ below).T

    def _hop(self, state: Floats, time: float) -> Floats:
        """Z = e^(Ft)·C·M⁻¹·Cᵀ·e^(Ft), with M = I + δ·Cᵀ·[∫e^(2Fs) ds]·C.

        M spans hundreds of orders of magnitude, and forming it would lose the weaker modes. It is
        AᵀA for the stack A below, whose pivoted QR with sorted rows keeps every row accurate.
        """
        from scipy.linalg import qr

        exponents = self.growth[:, None] * time
        decays = np.maximum(2 * np.abs(exponents), 1e-300)
        roots = np.sqrt(self.variance * time * (-np.expm1(-decays) / decays))
        grown = roots * np.exp(np.maximum(exponents, 0)) * state
        stack = np.vstack([grown, np.eye(state.shape[1])])
        order = np.argsort(-np.abs(stack).max(axis=1), kind="stable")
        basis = np.empty_like(stack)
        basis[order] = qr(stack[order], mode="economic", pivoting=True)[0]
        return np.asarray(np.exp(np.minimum(exponents, 0)) / roots * basis[: len(state)])


def completed(vectors: Floats, others: Floats) -> Floats:
    """The orthonormal `vectors`, followed by enough further ones to span `others`."""
    basis = np.linalg.qr(np.hstack([vectors, others]))[0]
    return np.hstack([vectors, basis[:, vectors.shape[1] :]])
