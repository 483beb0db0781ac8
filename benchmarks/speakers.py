"""The speaker and plain networks on Beckner's chains: the figures of docs/findings.md.

Usage: python benchmarks/speakers.py data/beckner/Supplemental_Data_Size12.txt
"""

import sys
from functools import partial

import pandas as pd

import deeplinear as dl

MEASURES = ["structure", "distinct", "transmission_error"]
CHAIN = "DiffusionChain"


def held_out_chains(read):
    """Each quarter of the chains, run by a speaker that was fitted and tuned to the others."""
    names, tables = dl.language.measure(read(), measures=MEASURES)[CHAIN].unique().tolist(), []
    for fold in range(4):
        held = names[fold::4]
        others = read(where={CHAIN: [name for name in names if name not in held]})
        speaker = dl.language.fit(others, folds=2).speaker
        replay = dl.replay(read(where={CHAIN: held}), speaker, lessons="distinct")
        tables.append(dl.language.measure(replay.models, measures=MEASURES))
    return pd.concat(tables)


def print_course(table, chain):
    print("Generation 1:", table.query("generation == 1")[MEASURES].mean().round(3).to_dict())
    print(
        "Generations 8 to 10:", table.query("generation >= 8")[MEASURES].mean().round(3).to_dict()
    )
    print(pd.Series(dl.language.course(table, "structure", chain)).round(3).to_dict())


if __name__ == "__main__":
    pd.set_option("display.max_columns", None, "display.width", 200)
    read = partial(
        dl.read_experiment,
        sys.argv[1],
        meaning="Shape,Number,Color",
        signal="Form.{generation}",
        seen="Seen.{generation}",
        chain=CHAIN,
    )
    print("People")
    print_course(dl.language.measure(read(), measures=MEASURES), CHAIN)
    print("Speakers, on chains that they were not fitted to")
    print_course(held_out_chains(read), [CHAIN, "repeat"])
    found = dl.language.fit(read())
    print(found.table().round(3))
    print(found.kept_modes.pivot(index="of", columns="mode", values="share").round(2))
    for model in (found.speaker, None):
        replay = dl.replay(read(), model)
        print(replay.table().round(3), replay.ending_intervals().round(3), sep="\n")
