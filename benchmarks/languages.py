"""Time the language measures, large lexicons, and many chains on a lexicon.

Usage: python benchmarks/languages.py [FOLDER]. The folder of published tables may also be named
by DEEPLINEAR_DATA. Without it, generated languages stand in for Beckner's.
"""

import itertools
import os
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein
from scipy.stats import spearmanr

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
    command = [sys.executable, "-m", "deeplinear", "language", path]
    command += [f"--{flag}={value}" for flag, value in COLUMNS.items()]
    for what, more in (("--json", ["--json"]), ("table, CSV and figure", ["--out", scratch])):
        timed(
            f"  the whole command, {what}",
            lambda more=more: subprocess.run(command + more, check=True, capture_output=True),
        )


def command_cost(what, *arguments, status=0):
    """Run a command to its end, and print its time and peak memory."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "deeplinear", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, ended, used = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(ended)
    if process.returncode != status:
        sys.exit(f"{what} ended with status {process.returncode}")
    megabytes = used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(
        f"{what}: {time.perf_counter() - start:.1f} s "
        f"(CPU {used.ru_utime + used.ru_stime:.1f} s), {megabytes:,.0f} MB"
    )


def large_lexicons(scratch):
    def lexicon_flags(*sizes):
        path = Path(scratch) / f"{np.prod(sizes)}.csv"
        dl.lexicon.random_language(sizes, syllables=20).table().to_csv(path, index=False)
        columns = ["--meaning", f"attribute1:attribute{len(sizes)}", "--signal", "word"]
        return [path, *columns, "--out", Path(scratch) / f"results-{path.stem}"]

    command_cost("language on 1,000 meanings", "language", *lexicon_flags(10, 10, 10))
    flags = lexicon_flags(10, 10, 10, 10)
    command_cost("language on 10,000 meanings, with z", "language", *flags)
    command_cost(
        "  refusing 10¹¹ permutations", "language", *flags, "--permutations", 10**11, status=2
    )
    command_cost("iterate on 270 meanings, ten generations", "iterate", *lexicon_flags(3, 10, 9))
    command_cost("iterate on 2,700 meanings, ten generations", "iterate", *lexicon_flags(30, 10, 9))


def plain_topsim(meanings, words):
    """A loop over the pairs, with RapidFuzz's edit distance and SciPy's Spearman."""
    apart, edits = [], []
    for (m, v), (n, w) in itertools.combinations(zip(meanings, words, strict=True), 2):
        apart.append(sum(a != b for a, b in zip(m, n, strict=True)))
        edits.append(Levenshtein.distance(v, w) / ((len(v) + len(w)) / 2))
    return spearmanr(apart, edits).statistic


def topsim_against_a_loop():
    lexicon = dl.lexicon.random_language((10, 10, 10), syllables=20)
    jobs = (
        lambda: dl.language.topsim(lexicon),
        lambda: plain_topsim(lexicon.meanings.rows, lexicon.words),
    )
    assert np.isclose(jobs[0](), jobs[1](), rtol=0, atol=1e-12)
    ours, loop = (
        min(timeit.repeat(job, timer=time.process_time, number=1, repeat=3)) for job in jobs
    )
    print(
        f"topsim on 1,000 meanings: CPU {ours:.4f} s; a loop {loop:.2f} s; {loop / ours:.0f} times"
    )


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
        large_lexicons(scratch)
    topsim_against_a_loop()
    chains()
