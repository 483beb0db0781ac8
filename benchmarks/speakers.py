"""Time the fit of a speaker to Beckner's chains, its replay, and the study of communication.

Usage: python benchmarks/speakers.py data/beckner/Supplemental_Data_Size12.txt
"""

import sys
import time

import deeplinear as dl


def timed(name, job):
    wall, cpu = time.perf_counter(), time.process_time()
    result = job()
    print(f"{name}: {time.perf_counter() - wall:.1f} s, {time.process_time() - cpu:.1f} s of CPU")
    return result


if __name__ == "__main__":
    experiment = dl.read_experiment(
        sys.argv[1],
        meaning="Shape,Number,Color",
        signal="Form.{generation}",
        seen="Seen.{generation}",
        chain="DiffusionChain",
    )
    found = timed("fit", lambda: dl.language.fit(experiment))
    print(found.table().round(3), found.ending_intervals().round(3), sep="\n")
    timed("replay", lambda: dl.replay(experiment, found.speaker))
    timed("communication", lambda: dl.reproduce("languages-communication"))
