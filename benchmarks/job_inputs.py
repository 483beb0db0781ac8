"""Write the input of a job in `jobs.py`, at `scale` times its usual size, and print its arguments.

    python benchmarks/job_inputs.py NAME SCALE FOLDER

A published table grows by copies of its items, each of which trades a tenth of its cells with
other items, so that the rank grows too.
"""

import json
import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import deeplinear as dl

ROOT = Path(__file__).parents[1]
LEUVEN, FREQUENCIES = "leuven/animal_exemplar_features_sum.csv", "leuven/frequency/*.csv"
MCRAE = "mcrae/CONCS_FEATS_concstats_brm.xlsx"


def published(name):
    return Path(os.environ["DEEPLINEAR_DATA"]).resolve() / name


def enlarged(data, scale, folder):
    rng, table = np.random.default_rng(0), data.targets
    copies = [table] + [
        np.where(rng.random(table.shape) < 0.1, rng.permuted(table, axis=0), table)
        for _ in range(scale - 1)
    ]
    names = [f"{name} {copy + 1}" for copy in range(scale) for name in data.item_names]
    frame = pd.DataFrame(np.vstack(copies), pd.Index(names, name="item"), data.output_names)
    frame.to_csv(folder / "table.csv", float_format="%g")
    return [folder / "table.csv"], names


def weighted(names, weights, folder):
    pd.DataFrame({"item": names, "weight": weights}).to_csv(folder / "weights.csv", index=False)
    return ["--join", folder / "weights.csv", "--weight", "weight"]


def published_table(name, columns, scale, folder, zipf):
    data = dl.read_table(published(name), **columns)
    if scale == 1:
        flags = [f"--{flag}={value}" for flag, value in columns.items()]
        arguments, names = [published(name), *flags], data.item_names
    else:
        arguments, names = enlarged(data, scale, folder)
    return arguments + (weighted(names, 1 / np.arange(1, len(names) + 1), folder) if zipf else [])


def leuven(scale, folder, zipf=False):
    return published_table(LEUVEN, {}, scale, folder, zipf)


def leuven_zipf(scale, folder):
    return leuven(scale, folder, zipf=True)


def leuven_frequencies(scale, folder):
    files, column = published(FREQUENCIES), "log(lemmaFreq)"
    if scale == 1:
        return [published(LEUVEN), "--join", files, "--weight", column, "--weight-log", 10]
    data = dl.read_table(published(LEUVEN), join=str(files), weight=column, weight_log=10)
    arguments, names = enlarged(data, scale, folder)
    return arguments + weighted(names, np.tile(data.weights, scale), folder)


def mcrae(scale, folder, zipf=False):
    return published_table(MCRAE, {"item": "Concept", "feature": "Feature"}, scale, folder, zipf)


def mcrae_zipf(scale, folder):
    return mcrae(scale, folder, zipf=True)


def ratings(scale, folder):
    path = ROOT / "tests/cases/ratings.csv"
    return [path] if scale == 1 else enlarged(dl.read_table(path), scale, folder)[0]


def things(scale, folder):
    path = ROOT / "examples/living_things.csv"
    return [path] if scale == 1 else enlarged(dl.read_table(path), scale, folder)[0]


def similarities(scale, folder):
    """All pairs of 1,300 items of 300 features; at ten times the size, ten times the pairs."""
    rng, count = np.random.default_rng(0), round(1300 * scale**0.5)
    table = (rng.random((20, 300)) < 0.15)[rng.integers(20, size=count)]
    table = (table ^ (rng.random(table.shape) < 0.03)).astype(int)
    names = pd.Index([f"item {number}" for number in range(count)], name="item")
    pd.DataFrame(table, names).add_prefix("feature ").to_csv(folder / "table.csv")
    noise = rng.normal(0, 5, (count, count))
    rated = pd.DataFrame(table @ table.T + noise + noise.T, names, names)
    rated.to_csv(folder / "rated.csv", float_format="%.2f")
    return [folder / "table.csv", "--against", folder / "rated.csv"]


def many_items(scale, folder):
    """3,000 items × 30 features, around ten prototypes."""
    rng, count = np.random.default_rng(0), 3000 * scale
    table = (rng.random((10, 30)) < 0.5)[rng.integers(10, size=count)]
    table ^= rng.random(table.shape) < 0.1
    names = pd.Index([f"item {number}" for number in range(count)], name="item")
    features = [f"feature {number}" for number in range(30)]
    pd.DataFrame(table.astype(int), names, features).to_csv(folder / "table.csv")
    return [folder / "table.csv"]


def random_lexicon(sizes, scale, folder):
    sizes = (*sizes, scale) if scale > 1 else sizes
    lexicon = dl.lexicon.random_language(sizes, syllables=20)
    lexicon.table().to_csv(folder / "lexicon.csv", index=False)
    meaning = f"attribute1:attribute{len(sizes)}"
    return [folder / "lexicon.csv", "--meaning", meaning, "--signal", "word"]


def meanings_2700(scale, folder):
    return random_lexicon((30, 10, 9), scale, folder)


def meanings_10000(scale, folder):
    return random_lexicon((10, 10, 10, 10), scale, folder)


def beckner(scale, folder):
    columns = ["--meaning=Shape,Number,Color", "--signal=Form.{generation}"]
    return [published("beckner/Supplemental_Data_Size12.txt"), *columns, "--chain=DiffusionChain"]


def beckner_lessons(scale, folder):
    path, *flags = beckner(scale, folder)
    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    copies = [table.assign(DiffusionChain=table["DiffusionChain"] + f"_{n}") for n in range(scale)]
    pd.concat(copies).to_csv(folder / "chains.csv", index=False)
    return [folder / "chains.csv", *flags, "--seen=Seen.{generation}"]


def verbs(scale, folder):
    table = pd.read_csv(published("verbs/CELEXmod.txt"), sep="\t", keep_default_na=False)
    words, starts = ["present_orth", "past_orth"], ["", *(f"z{letter}" for letter in "bcdfghjkl")]
    copies = [
        table.assign(**{key: start + table[key] for key in words}) for start in starts[:scale]
    ]
    pd.concat(copies).to_csv(folder / "verbs.csv", index=False)
    return [folder / "verbs.csv", "--stem=present_orth", "--form=past_orth", "--weight=freq"]


def many_stems(scale, folder):
    """As many stems and forms as UniMorph's Dutch has."""
    return paradigms(5 * scale, folder, cells=11)


def paradigms(scale, folder, cells=30):
    """1,000 stems × 30 cells: three classes of suffixes, and a changed vowel in one stem of 20."""
    rng = np.random.default_rng(0)

    def syllables(count):
        return "".join(rng.choice(list(kind)) for kind in ("bdgklmnprst", "aeiou") * count)

    endings = [[syllables(1) + syllables(1)[0] for _ in range(cells)] for _ in range(3)]
    lines = []
    for _ in range(1000 * scale):
        root, kind = syllables(3)[:-1], rng.integers(3)
        changed = root[:-2] + "y" + root[-1] if rng.random() < 0.05 else root
        for cell, ending in enumerate(endings[kind]):
            lines.append(f"{root}{'aei'[kind]}r\t{changed}{ending}\tV;T{cell // 6};P{cell % 6}\n")
    (folder / "paradigms.tsv").write_text("".join(lines))
    return [folder / "paradigms.tsv"]


if __name__ == "__main__":
    name, scale, folder = sys.argv[1:]
    print(json.dumps(list(map(str, globals()[name](int(scale), Path(folder))))))
