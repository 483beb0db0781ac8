"""Time `inflect`, and score its learners on English verbs.

Usage: python benchmarks/inflection.py [FOLDER]. The folder of published tables may also be named
by DEEPLINEAR_DATA. Without it, only a generated table of paradigms is timed.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
import zlib
from pathlib import Path

import numpy as np
import pandas as pd

import deeplinear as dl
from deeplinear.language.inflection.regularity import held_out_choices

COLUMNS = {"stem": "present_orth", "form": "past_orth", "weight": "freq"}


def time_command(what, *arguments):
    start, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "deeplinear", "inflect", *map(str, arguments)]
        subprocess.run([*command, "--out", folder], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(
        f"{what}: {time.perf_counter() - start:.1f} s (CPU {cpu:.1f} s), "
        f"peak so far {after.ru_maxrss / 1e3:.0f} MB"
    )


def score(path, learner, chains):
    """Accuracy and change by CELEX's own classes. The settings were chosen on the other half."""
    result = dl.inflect(dl.read_paradigms(path, **COLUMNS), learner, chains=chains)
    keys = [COLUMNS["stem"], COLUMNS["form"]]
    table = pd.read_csv(path, sep="\t", keep_default_na=False).drop_duplicates(keys)
    rows = result.words.join(table.set_index(keys)["class"], on=["stem", "form"])
    coding = result.coding
    guesses = held_out_choices(coding, learner, folds=5)[coding.item_of]
    rows["held_out"] = coding.same_form(guesses, coding.own_choice)
    unseen = np.array([zlib.crc32(stem.encode()) % 2 == 1 for stem in rows["stem"]])
    print(f"\n{learner!r}, {chains} chains: {result.power_law}")
    for name, part in (("all verbs", rows), ("the half not tuned on", rows[unseen])):
        means = part.groupby("class")[["held_out", "changed", "regularised"]].mean()
        print(name, means.loc[["reg", "irreg"]].round(4), sep="\n")
    return result


def generated_paradigms(path, stems, cells):
    """Three classes of suffixes, and one stem in twenty with a changed vowel."""
    rng = np.random.default_rng(0)

    def syllables(count):
        return "".join(rng.choice(list(kind)) for kind in ("bdgklmnprst", "aeiou") * count)

    endings = [[syllables(1) + syllables(1)[0] for _ in range(cells)] for _ in range(3)]
    lines = []
    for _ in range(stems):
        root, kind = syllables(3)[:-1], rng.integers(3)
        changed = root[:-2] + "y" + root[-1] if rng.random() < 0.05 else root
        for cell, ending in enumerate(endings[kind]):
            lines.append(f"{root}{'aei'[kind]}r\t{changed}{ending}\tV;T{cell // 6};P{cell % 6}\n")
    path.write_text("".join(lines))


def main():
    folder = sys.argv[1] if len(sys.argv) > 1 else os.environ.get("DEEPLINEAR_DATA")
    verbs = Path(folder) / "verbs" / "CELEXmod.txt" if folder else None
    if verbs:
        flags = [part for name, column in COLUMNS.items() for part in (f"--{name}", column)]
        time_command("Compiling, if need be", verbs, *flags, "--chains", 1, "--generations", 1)
        time_command("CELEX, 10 chains of 40 generations", verbs, *flags)
    with tempfile.TemporaryDirectory() as scratch:
        generated_paradigms(path := Path(scratch) / "paradigms.tsv", 1000, 30)
        time_command("1,000 stems × 30 cells, 10 chains of 40 generations", path)
    if verbs:
        result = score(verbs, dl.Ridge(), 10)
        print(dl.language.overregularisation(result).summary)
        score(verbs, dl.OnlineNetwork(2), 1)


if __name__ == "__main__":
    main()
