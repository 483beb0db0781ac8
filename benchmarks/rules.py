"""The time of `deeplinear learn` with each learning rule, on a table of ratings from 1 to 7.

Run it from the repository's root. The first run of each rule fills the compiled cache, and is not
counted.
"""

import subprocess
import sys
import tempfile
import time

from deeplinear.learners.rules import RULES

TABLE = "tests/cases/ratings.csv"


def seconds(rule: str) -> float:
    """The wall time of the whole command, with its figure and page."""
    with tempfile.TemporaryDirectory() as folder:
        command = ["-m", "deeplinear", "learn", TABLE, "--rule", rule, "--out", folder]
        started = time.perf_counter()
        subprocess.run([sys.executable, *command], check=True, capture_output=True)
        return time.perf_counter() - started


if __name__ == "__main__":
    for name in RULES:
        seconds(name)
        print(f"{name:20} {min(seconds(name) for _ in range(3)):.1f} s")
