"""Time and memory of every semantic analysis on the McRae norms (541 items × 2,526 features).

Usage: python benchmarks/semantics.py [DATA_FOLDER] [--method descent]

The folder holds `mcrae/`, and defaults to the variable DEEPLINEAR_DATA. The norms have no column
of categories, so two levels of labels are generated from their taxonomic features.

Last, it times the whole command `develop` on a random table of 3,000 items × 30 features.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import deeplinear as dl

LEVELS = {
    "domain": {
        "creature": ["an_animal", "a_bird", "a_fish", "an_insect", "a_mammal"],
        "food": ["a_fruit", "a_vegetable"],
        "artefact": ["a_tool", "a_weapon", "clothing", "furniture", "a_musical_instrument"],
    },
}
LEVELS["kind"] = {
    feature: [feature] for group in LEVELS["domain"].values() for feature in group[::-1]
}


def labelled(data):
    """The data, with each item labelled by the first group of features of which it has one."""
    categories = {}
    for level, groups in LEVELS.items():
        has = [
            data.targets[:, list(map(data.output_index, g))].any(axis=1) for g in groups.values()
        ]
        categories[level] = np.select(has, list(groups), "")
    return dl.Dataset(
        targets=data.targets,
        item_names=data.item_names,
        output_names=data.output_names,
        categories=categories,
    )


def time_develop(items=3000, features=30):
    """The command with all its files, from the start of its process."""
    rng = np.random.default_rng(0)
    table = rng.random((items, features)) < rng.uniform(0.05, 0.6, features)
    frame = pd.DataFrame(table.astype(int)).add_prefix("f").add_prefix("item", axis=0)
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(Path(folder) / "table.csv", index_label="item")
        command = [sys.executable, "-m", "deeplinear", "develop", "table.csv"]
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        wall = time.perf_counter() - start
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    name = f"develop, {items:,} items × {features} features"
    print(f"{name:44}{wall:8.2f}{used.ru_utime + used.ru_stime:8.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", default=os.environ.get("DEEPLINEAR_DATA"))
    parser.add_argument("--method", default="theory", help="theory, or descent with 64 units")
    options = parser.parse_args()
    if options.folder is None:
        parser.error("give the folder of published tables, or set DEEPLINEAR_DATA")
    path = Path(options.folder) / "mcrae" / "CONCS_FEATS_concstats_brm.xlsx"
    simulated = options.method != "theory"
    network = dl.Network(hidden=64 if simulated else None, method=options.method)
    start = time.perf_counter(), time.process_time()

    def timed(name, job):
        wall, cpu = time.perf_counter(), time.process_time()
        result = job()
        print(f"{name:44}{time.perf_counter() - wall:8.2f}{time.process_time() - cpu:8.2f}")
        return result

    print(f"{'':44}{'wall s':>8}{'CPU s':>8}")
    data = timed("read", lambda: labelled(dl.read_table(path, item="Concept", feature="Feature")))
    run = timed("learn", lambda: dl.learn(data, network, epochs=1000 if simulated else None))
    semantics = timed("import", lambda: dl.semantics)
    found = timed("illusions, all", lambda: semantics.illusions(run))
    with tempfile.TemporaryDirectory() as folder:
        jobs = {
            "learning times": lambda: semantics.learning_times(run),
            "deep and shallow": lambda: semantics.deep_and_shallow(data),
            "acquisition": lambda: semantics.acquisition(run),
            "trajectories of all items": lambda: semantics.trajectories(run),
            "splits of all items": lambda: semantics.splits(run),
            "one belief": lambda: semantics.belief(run, "penguin", "beh_-_flies"),
            "typicality of a category": lambda: semantics.typicality(run, "a_bird"),
            "typicality on a mode": lambda: semantics.mode_typicality(run, 2),
            "categories": lambda: semantics.categories(run),
            "levels": lambda: semantics.levels(run),
            "a new feature, at 60 ages": lambda: semantics.project_feature(run, "canary"),
            "a new item, at 60 ages": lambda: semantics.project_item(run, "beh_-_flies"),
            "hidden layer against behaviour": lambda: semantics.compare_behaviour(run),
            "two seeds (64 units, 1,000 epochs)": lambda: semantics.compare_seeds(
                [
                    dl.learn(data, dl.Network(hidden=64), epochs=1000, seed=seed, records=1)
                    for seed in (0, 1)
                ]
            ),
            "export for rsatoolbox": lambda: semantics.save_dissimilarities(
                semantics.dissimilarities(run), Path(folder) / "hidden.h5"
            ),
            "damage, 20 lesions of each of 4 sizes": lambda: semantics.damage(run),
            "200 samples of the features": lambda: semantics.bootstrap(data),
            "a chain, and its illusions": lambda: semantics.inherited_illusions(dl.iterate(data)),
        }
        for name, job in jobs.items():
            timed(name, job)
    wall, cpu = time.perf_counter() - start[0], time.process_time() - start[1]
    # Linux counts kibibytes, and macOS bytes.
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
    print(f"{'all together':44}{wall:8.2f}{cpu:8.2f}")
    print(f"Peak memory {peak / 1e9:.2f} GB; {len(found):,} illusions.")
    time_develop()


if __name__ == "__main__":
    main()
