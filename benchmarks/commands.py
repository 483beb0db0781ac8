"""Whole commands, from a cold process with compiled loops cached: wall time and peak memory.

DEEPLINEAR_DATA=... python benchmarks/commands.py
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

DATA = Path(os.environ["DEEPLINEAR_DATA"]).resolve()
MCRAE = [DATA / "mcrae/CONCS_FEATS_concstats_brm.xlsx", "--item", "Concept", "--feature", "Feature"]
COMMANDS = {
    "--help": (["--help"], 11),
    "mcrae, closed-form chain, to the figure": (["iterate", *MCRAE, "--out", "a.png"], 3),
    "mcrae, closed-form chain, all files": (["iterate", *MCRAE], 3),
    "leuven, --check": (
        ["iterate", DATA / "leuven/animal_exemplar_features_sum.csv", "--check"],
        1,
    ),
    "reproduce iterated": (["reproduce", "iterated"], 1),
    "reproduce": (["reproduce"], 1),
}
THOUSAND_BITS = """
import time, deeplinear as dl
dl.iterate, dl.datasets, dl.survival
start = time.perf_counter()
dl.survival(dl.iterate(dl.datasets.compositional(nx=1000)))
print(f"nx = 1000, chain and half-lives, after import: {time.perf_counter() - start:.2f} s")
"""


def measure(arguments):
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        child = subprocess.Popen(
            [sys.executable, "-m", "deeplinear", *arguments], cwd=folder, **quiet
        )
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            sys.exit(f"Failed: {arguments}")
        return time.perf_counter() - start, usage.ru_maxrss / 1024


if __name__ == "__main__":
    for name, (arguments, repeats) in COMMANDS.items():
        seconds, memory = zip(*(measure(arguments) for _ in range(repeats)), strict=True)
        print(f"{name}: {statistics.median(seconds):.2f} s, {max(memory):.0f} MB", flush=True)
    subprocess.run([sys.executable, "-c", THOUSAND_BITS], check=True)
