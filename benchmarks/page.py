"""The time to write the HTML page of McRae's norms, and its size.

Usage: python benchmarks/page.py [FOLDER], where FOLDER (or DEEPLINEAR_DATA) holds mcrae/.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import deeplinear as dl


def main() -> None:
    folder = sys.argv[1] if len(sys.argv) > 1 else os.environ.get("DEEPLINEAR_DATA")
    if folder is None:
        raise SystemExit(__doc__)
    path = next(Path(folder, "mcrae").glob("*.xlsx"))
    data = dl.read_table(path, item="Concept", feature="Feature")
    with tempfile.TemporaryDirectory() as scratch:
        for make in (dl.iterate, dl.learn):
            result = make(data)
            # The commands save the run first, and that measures every recorded epoch.
            result.save(Path(scratch, "run.nc"))
            wall, cpu = time.perf_counter(), time.process_time()
            page = dl.report(result, Path(scratch, "report.html"))
            print(
                f"{make.__name__}: {time.perf_counter() - wall:.2f} s "
                f"({time.process_time() - cpu:.2f} s of CPU), {page.stat().st_size / 1e6:.1f} MB"
            )


if __name__ == "__main__":
    main()
