"""10,000 simulated Fig 2 chains through the command line, on two workers and on one.

    python benchmarks/sweep.py [CHAINS]

The times run from starting the command to its exit, with the table and the figure written.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

GRID = """
seeds = {seeds}
dataset = "compositional:nx=3,ny=2,kx=3,ky=1,r=2"
network = {{ hidden = 50, init_scale = 2e-4, method = "descent" }}
bottleneck = {{ epochs = 1250, rate = 0.008, generations = 10 }}
"""


def timed(folder, chains, workers, out):
    """The seconds that the sweep took, and its table's bytes."""
    grid = folder / "grid.toml"
    grid.write_text(GRID.format(seeds=chains))
    command = ["sweep", grid, "--workers", workers, "--out", folder / out, "--json"]
    start = time.perf_counter()
    output = subprocess.check_output([sys.executable, "-m", "deeplinear", *map(str, command)])
    seconds, result = time.perf_counter() - start, json.loads(output)
    if result["done"] != chains:
        sys.exit(f"Only {result['done']:,} of {chains:,} chains were done: {result['reasons']}")
    return seconds, Path(result["table"]).read_bytes()


def main(chains=10_000):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # This also fills Numba's cache, so that neither timed run compiles.
        timed(folder, 2, 1, "warm")
        two, table = timed(folder, chains, 2, "two")
        print(f"{chains:,} chains, two workers {two:7.1f} s (target for 10,000: 180 s)", flush=True)
        one, same = timed(folder, chains, 1, "one")
        print(
            f"{chains:,} chains, one worker  {one:7.1f} s; speed-up {one / two:.2f}× (target 1.7×)"
        )
        again, stored = timed(folder, chains, 2, "two")
        print(f"{chains:,} chains, all stored  {again:7.1f} s")
    if not table == same == stored:
        sys.exit("The tables differ.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:2]))
