"""Refuse a learning rate that cannot settle, and name one that can."""

from weakref import WeakKeyDictionary

from deeplinear.core.dataset import Dataset
from deeplinear.errors import DivergenceError
from deeplinear.learners.defaults import default_rate, round_down, stable_rate

# Every generation of a chain asks about the same original data.
_limits: WeakKeyDictionary[Dataset, dict[int, float]] = WeakKeyDictionary()


def rate_limit(data: Dataset, depth: int) -> float:
    """`stable_rate`, remembered for each dataset."""
    known = _limits.setdefault(data, {})
    if depth not in known:
        known[depth] = stable_rate(data, depth)
    return known[depth]


def require_stable(data: Dataset, depth: int, rate: float) -> None:
    """Raise `DivergenceError` if `rate` is too large for `data`."""
    if rate >= rate_limit(data, depth):
        raise divergence(data, depth, rate)


def divergence(data: Dataset, depth: int, rate: float) -> DivergenceError:
    """The error for training that has diverged, or would."""
    limit = rate_limit(data, depth)
    if rate >= limit:
        return DivergenceError(
            f"Training diverges at rate {rate:g}. The largest stable rate for this data at depth "
            f"{depth} is {limit:.4g}. Use a smaller `rate`, such as "
            f"{round_down(min(default_rate(data, depth), limit / 2), 2):g}, or leave it out."
        )
    return DivergenceError(
        f"Training diverged at rate {rate:g}, although the largest stable rate near the solution "
        f"is {limit:.4g}: the starting weights are too large for it, or the batches too small. "
        "Lower `rate` or `init_scale`."
    )
