"""Refuse a job before it allocates more memory than the machine has."""

import math
import sys

from deeplinear.core import cgroups
from deeplinear.errors import TooLargeError

_ALWAYS_FITS = 50e6


def available_memory() -> float:
    """Bytes that a new allocation can expect to get, within the limits of this process."""
    import psutil

    return float(min(psutil.virtual_memory().available, cgroups.memory_left(), _ulimit_left()))


def _ulimit_left() -> float:
    """What `ulimit -v` and `ulimit -d` leave. Only Linux enforces them."""
    if sys.platform != "linux":
        return math.inf
    import resource

    import psutil

    used, left = psutil.Process().memory_info(), math.inf
    for kind, taken in ((resource.RLIMIT_AS, used.vms), (resource.RLIMIT_DATA, used.data)):
        if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            left = min(left, max(limit - taken, 0))
    return left


def require_memory(numbers: float, what: str, cure: str) -> None:
    """Raise `TooLargeError` unless `numbers` float64 values fit in the free memory."""
    needed = 8 * numbers
    if needed > _ALWAYS_FITS and needed > (free := available_memory()):
        raise TooLargeError(
            f"{what} needs about {needed / 1e9:,.1f} GB of memory, "
            f"and {free / 1e9:,.1f} GB is free. {cure}"
        )
