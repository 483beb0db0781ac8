"""Peak memory and time of the command line on tall and wide data, each in a process of its own.

    python benchmarks/large_data.py [npy] [parquet] [wide] [--ten-times] [--folder DIR]

Tall: 2,000,000 rows × 256 inputs × 100 outputs in float32, about 3 GB a format.
Wide: a long CSV of 5,000 items × 20,000 features with a million entries.

--ten-times compares 2,000,000 rows with 20,000,000 instead, each in one file. To fit in 8 GB of
disk the cells are single bytes, which the reader widens to float64 as it does float32. The Parquet
file also has only 72 inputs and 8 outputs, for time: still enough to be read in bands.

The generated files are deleted after each case. Needs Linux or macOS.
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROWS = 2_000_000
# Inputs, outputs and the type of the cells.
FULL = 256, 100, "<f4"
COMPACT = {"npy": (256, 100, "|i1"), "parquet": (72, 8, "|i1")}
ITEMS, FEATURES, ENTRIES = 5_000, 20_000, 1_000_000
# The writer's default, so that the file is as hard to stream as most are.
ROW_GROUP = 1_000_000


def tall_rows(rows, width, outputs, dtype):
    """One generated block, as often as it takes. The modes of any number of copies are its own."""
    import numpy as np

    rng = np.random.default_rng(0)
    mapping = rng.standard_normal((width, outputs)) / 16 / np.arange(1, outputs + 1) ** 0.5
    inputs, targets = np.empty((ROW_GROUP, width), dtype), np.empty((ROW_GROUP, outputs), dtype)
    # Whole numbers need a wider spread to keep any detail.
    scale, cross = 1 if inputs.dtype.kind == "f" else 8, np.zeros((outputs, width))
    for x, y in zip(np.array_split(inputs, 100), np.array_split(targets, 100), strict=True):
        x[:] = scale * rng.standard_normal(x.shape, dtype=np.float32)
        y[:] = x @ mapping + scale * rng.standard_normal(y.shape, dtype=np.float32)
        cross += y.astype(float).T @ x.astype(float) / ROW_GROUP
    return inputs, targets, rows // ROW_GROUP, np.linalg.svd(cross, compute_uv=False)


def write_npy(folder, *layout):
    import numpy as np

    *blocks, copies, values = tall_rows(*layout)
    for name, block in zip(("inputs.npy", "targets.npy"), blocks, strict=True):
        with (folder / name).open("wb") as file:
            shape = (copies * len(block), block.shape[1])
            header = {"descr": block.dtype.str, "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(file, header)
            for _ in range(copies):
                block.tofile(file)
    return [folder / "inputs.npy", "--targets", folder / "targets.npy"], values.tolist()


def write_parquet(folder, *layout):
    import pyarrow as pa
    import pyarrow.parquet as pq

    inputs, targets, copies, values = tall_rows(*layout)
    table = pa.table(
        {f"x{n}": column for n, column in enumerate(inputs.T)}
        | {f"y{n}": column for n, column in enumerate(targets.T)}
    )
    with pq.ParquetWriter(folder / "table.parquet", table.schema) as writer:
        for _ in range(copies):
            writer.write_table(table)
    return [folder / "table.parquet", "--targets", f"y0:y{targets.shape[1] - 1}"], values.tolist()


def write_wide(folder, *_):
    """Uniformly scattered counts: a flat spectrum is the hardest case for the eigensolver."""
    import numpy as np
    import pandas as pd
    from scipy.sparse import coo_array
    from scipy.sparse.linalg import svds

    rng = np.random.default_rng(0)
    items, features = np.divmod(rng.choice(ITEMS * FEATURES, ENTRIES, replace=False), FEATURES)
    counts = rng.integers(1, 30, ENTRIES)
    table = pd.DataFrame({"item": items, "feature": features}).astype(str)
    table = table.assign(item="item " + table["item"], feature="has " + table["feature"], n=counts)
    table.to_csv(folder / "long.csv", index=False)
    values = svds(coo_array((counts / ITEMS, (items, features))).tocsr(), 50)[1][::-1]
    flags = ["--item", "item", "--feature", "feature", "--value", "n", "--top", "50"]
    return [folder / "long.csv", *flags], values.tolist()


def measure(label, command, arguments, values):
    start = time.perf_counter()
    line = [sys.executable, "-m", "deeplinear", command, *map(str, arguments), "--json"]
    process = subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"Failed: {' '.join(line)}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    cpu = usage.ru_utime + usage.ru_stime
    print(f"{label:<26}{command:<8}{seconds:7.1f} s  {cpu:7.1f} s CPU  {peak:6.0f} MB", flush=True)
    if command == "modes":
        found = json.loads(output)["lambda"]
        if max(abs(a - b) for a, b in zip(found, values, strict=True)) > 1e-9 * values[0]:
            sys.exit("The modes differ from those of a direct SVD.")
    return peak


WRITERS = {"npy": write_npy, "parquet": write_parquet, "wide": write_wide}


def run(case, rows, layout, commands, place):
    """The peak memory of each command on a freshly generated file."""
    with tempfile.TemporaryDirectory(dir=place) as folder:
        # A child's peak starts from its parent's size, so this process stays small.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            arguments, values = pool.apply(WRITERS[case], (Path(folder), rows, *layout))
        label = "wide, top 50" if case == "wide" else f"{case}, {rows:,} rows"
        return [measure(label, command, arguments, values) for command in commands]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", help=", ".join(WRITERS))
    parser.add_argument("--ten-times", action="store_true", help="compare with ten times the rows")
    parser.add_argument("--folder", help="where to generate the files")
    options = parser.parse_args()
    cases = COMPACT if options.ten_times else WRITERS
    if unknown := set(options.cases) - set(cases):
        parser.error(f"choose among {', '.join(cases)}; got {unknown.pop()}")
    print("Targets: under 1,000 MB for all; under 10 s for the modes of the wide table.")
    for case in options.cases or cases:
        if not options.ten_times:
            run(case, ROWS, FULL, ("modes", "iterate"), options.folder)
            continue
        (once,), (tenfold,) = (
            run(case, rows, COMPACT[case], ("modes",), options.folder) for rows in (ROWS, 10 * ROWS)
        )
        print(f"{case}: ten times the rows take {tenfold / once:.2f}× the memory", flush=True)


if __name__ == "__main__":
    main()
