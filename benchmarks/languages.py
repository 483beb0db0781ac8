"""Time the language measures, and many chains on a lexicon.

Usage: python benchmarks/languages.py [FOLDER]. The folder of published tables may also be named
by DEEPLINEAR_DATA. Without it, generated languages stand in for Beckner's.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import deeplinear as dl

CHAINS = 1000
COLUMNS = {
    "meaning": "Shape,Number,Color",
    "signal": "Form.{generation}",
    "chain": "DiffusionChain",
}


def timed(what, job):
    wall, cpu = time.perf_counter(), time.process_time()
    result = job()
    print(
        f"{what}: {time.perf_counter() - wall:.2f} s (CPU here {time.process_time() - cpu:.2f} s)"
    )
    return result


def experiment_file(scratch):
    folder = sys.argv[1] if len(sys.argv) > 1 else os.environ.get("DEEPLINEAR_DATA")
    if folder:
        return Path(folder) / "beckner" / "Supplemental_Data_Size12.txt"
    print("No published data: using generated languages of the same size.")
    lines = ["DiffusionChain,Shape,Number,Color," + ",".join(f"Form.{n}" for n in range(11))]
    for chain in range(12):
        languages = [dl.lexicon.random_language(seed=11 * chain + n) for n in range(11)]
        rows = zip(languages[0].meanings.rows, *(one.words for one in languages), strict=True)
        lines += [",".join([str(chain), *meaning, *words]) for meaning, *words in rows]
    path = Path(scratch) / "generated.csv"
    path.write_text("\n".join(lines))
    return path


def measures(scratch):
    path = experiment_file(scratch)
    experiment, measure = dl.read_experiment(path, **COLUMNS), dl.language.measure
    timed(f"{len(experiment)} languages × 1,000 permutations", lambda: measure(experiment))


def last_language(seed):
    chain = dl.language.iterate_words(
        dl.lexicon.random_language(seed=seed),
        dl.Network(hidden=16, init_scale=1e-3),
        channel=dl.channels.build_channel(decode=True, taught=12),
        generations=10, epochs=600, rate=0.1, records=1, seed=seed,
    )  # fmt: skip
    words = dl.lexicon.decode(chain[-1])
    return dl.language.structure(words), dl.language.distinct(words)


def chains():
    last_language(0)
    what = f"{CHAINS:,} chains of 10 generations (27 meanings, 12 taught, u = 60), one process"
    structure, words = np.nanmean(timed(what, lambda: list(map(last_language, range(CHAINS)))), 0)
    print(f"  mean structure {structure:.3f}, mean words {words:.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measures(scratch)
    chains()
