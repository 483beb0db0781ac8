"""What this process may use of the machine, and the refusal of a job that would not fit.

A limit may be set on the process's own group or on any above it, as SLURM does.
"""

import math
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path, PurePosixPath
from typing import Any

import cloudpickle

from deeplinear.errors import TooLargeError

_MEMBERSHIPS, _ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# For each version: the files with the limit and the use, and the prefix of a group's totals.
_MEMORY_FILES = (
    ("memory.max", "memory.current", ""),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
)
_ALWAYS_FITS = 50e6


def memory_left() -> float:
    """Bytes until the tightest limit is reached; infinite if there is none."""
    left = math.inf
    for group in _groups("memory"):
        for limit, usage, prefix in _MEMORY_FILES:
            # A group with no limit has no such file, or the word "max" in it.
            with suppress(OSError, ValueError):
                most = int((group / limit).read_text())
                left = min(left, max(most - _held(group, usage, prefix), 0))
    return left


def core_limit() -> float:
    """The tightest quota, in cores; infinite if there is none."""
    cores = math.inf
    for group in _groups("cpu"):
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            with suppress(OSError, ValueError):
                text = " ".join((group / name).read_text() for name in names)
                quota, period = map(int, text.split())
                if quota > 0:
                    cores = min(cores, quota / period)
    return cores


def cores() -> int:
    """Those that this process may use, which a container or a job's allocation may limit."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return math.ceil(min(count or 1, core_limit()))


def _held(group: Path, usage: str, prefix: str) -> int:
    """The group's use of memory, less the cached files that the kernel would drop for us."""
    try:
        used = int((group / usage).read_text())
        counts = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
    except (OSError, ValueError):
        return 0
    return used - sum(int(counts.get(f"{prefix}{kind}_file", 0)) for kind in ("active", "inactive"))


def _groups(controller: str) -> Iterator[Path]:
    """The folders of this process's group and those above it. A container shows only some."""
    try:
        lines = _MEMBERSHIPS.read_text().splitlines()
    except OSError:
        return
    for line in lines:
        _, controllers, path = line.split(":", 2)
        # Version 2 names no controllers, and version 1 mounts each set under its own name.
        if not controllers or controller in controllers.split(","):
            own = PurePosixPath(path.lstrip("/"))
            for group in (own, *own.parents):
                yield _ROOT / controllers / group


def available_memory() -> float:
    """Bytes that a new allocation can expect to get, within the limits of this process."""
    import psutil

    left = min(psutil.virtual_memory().available, memory_left())
    # Only Linux enforces `ulimit -v` and `ulimit -d`.
    if sys.platform == "linux":
        import resource

        used = psutil.Process().memory_info()
        for kind, taken in ((resource.RLIMIT_AS, used.vms), (resource.RLIMIT_DATA, used.data)):
            if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
                left = min(left, max(limit - taken, 0))
    return float(left)


def require_memory(numbers: float, what: str, cure: str) -> None:
    """Raise `TooLargeError` unless `numbers` float64 values fit in the free memory."""
    needed = 8 * numbers
    if needed > _ALWAYS_FITS and needed > (free := available_memory()):
        raise TooLargeError(
            f"{what} needs about {needed / 1e9:,.1f} GB of memory, "
            f"and {free / 1e9:,.1f} GB is free. {cure}"
        )


def pickle_with_code(value: Any, parts: Iterable[Any]) -> bytes:
    """`value`, with the code of the modules that define `parts`. `pickle.loads` reads it."""
    names = {getattr(part, "__module__", None) or "builtins" for part in parts}
    own = [
        sys.modules[name]
        for name in (names & sys.modules.keys()) - cloudpickle.list_registry_pickle_by_value()
        if name.partition(".")[0] not in {"deeplinear", *sys.stdlib_module_names}
    ]
    with ExitStack() as undo:
        for module in own:
            cloudpickle.register_pickle_by_value(module)
            undo.callback(cloudpickle.unregister_pickle_by_value, module)
        return bytes(cloudpickle.dumps(value))
