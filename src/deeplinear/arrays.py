"""Array types and the few array helpers that every layer uses."""

from functools import reduce
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

_Array = TypeVar("_Array", bound=NDArray[Any])

#: From this many entries on, a whole SVD takes longer than loading an iterative solver.
LARGE_MATRIX = 500_000


def frozen(array: _Array) -> _Array:
    """Make `array` read-only, so that cached results cannot go stale."""
    array.flags.writeable = False
    return array


def equal_stretches(values: Floats, tolerance: float) -> list[slice]:
    """The stretches of neighbouring `values` that agree to a relative `tolerance`."""
    if len(values) < 2:
        return [slice(0, 1)] * len(values)
    sizes = np.maximum(np.abs(values[1:]), np.abs(values[:-1]))
    breaks = (np.flatnonzero(np.abs(values[1:] - values[:-1]) > tolerance * sizes) + 1).tolist()
    return [slice(*ends) for ends in zip([0, *breaks], [*breaks, len(values)], strict=True)]


def product(layers: list[Floats]) -> Floats:
    """W_L ⋯ W_1 for `layers` = [W_1, …, W_L]."""
    return reduce(lambda below, layer: layer @ below, layers)


def largest_singular_value(matrix: Floats) -> float:
    """The spectral norm. For a large matrix it comes from Lanczos's method, not a whole SVD."""
    if matrix.size < LARGE_MATRIX or min(matrix.shape) < 3 or not matrix.any():
        return float(np.linalg.norm(matrix, 2))
    from scipy.sparse.linalg import svds

    start = np.random.default_rng(0).standard_normal(min(matrix.shape))
    return float(svds(matrix, 1, v0=start, return_singular_vectors=False)[0])


def product_singular_values(left: Floats, right: Floats) -> Floats:
    """The singular values of `left` @ `right`, which is not written out."""
    return np.linalg.svd(np.linalg.qr(left, mode="r") @ right, compute_uv=False)
