"""Time the fit of a speaker to Beckner's chains, its replay, and the study of communication.

Usage: python benchmarks/speakers.py data/beckner/Supplemental_Data_Size12.txt
"""

import sys
import time
from functools import partial

import pandas as pd

import deeplinear as dl


def timed(name, job):
    wall, cpu = time.perf_counter(), time.process_time()
    result = job()
    print(f"{name}: {time.perf_counter() - wall:.1f} s, {time.process_time() - cpu:.1f} s of CPU")
    return result


if __name__ == "__main__":
    pd.set_option("display.max_columns", None, "display.width", 200)
    experiment = dl.read_experiment(
        sys.argv[1],
        meaning="Shape,Number,Color",
        signal="Form.{generation}",
        seen="Seen.{generation}",
        chain="DiffusionChain",
    )
    found = timed("fit", lambda: dl.language.fit(experiment))
    print(
        found.table().round(3), found.ending_intervals().round(3), found.course().round(3), sep="\n"
    )
    print(found.kept_modes.pivot(index="of", columns="mode", values="share").round(2))
    print(dl.language.means(dl.language.measure(found.models, measures="structure")).round(3))
    for name, model in {"the speaker": found.speaker, "a network": None}.items():
        replay = timed(f"replay of {name}", partial(dl.replay, experiment, model))
        print(replay.table().round(3), replay.ending_intervals().round(3), sep="\n")
    print(timed("communication", lambda: dl.reproduce("languages-communication")).claims)
