"""Refuse a job before it allocates more memory than the machine has."""

from pathlib import Path

from deeplinear.errors import TooLargeError

_ALWAYS_FITS = 50e6
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def available_memory() -> float:
    """Bytes that a new allocation can expect to get."""
    import psutil

    free = float(psutil.virtual_memory().available)
    try:
        return min(free, float(_CONTAINER_LIMIT.read_text()))
    except (OSError, ValueError):
        return free


def require_memory(numbers: float, what: str, cure: str) -> None:
    """Raise `TooLargeError` unless `numbers` float64 values fit in the free memory."""
    needed = 8 * numbers
    if needed > _ALWAYS_FITS and needed > (free := available_memory()):
        raise TooLargeError(
            f"{what} needs about {needed / 1e9:,.1f} GB of memory, "
            f"and {free / 1e9:,.1f} GB is free. {cure}"
        )
