"""Score the learners of `inflect` on English verbs.

Usage: python benchmarks/inflection.py [FOLDER]. The folder of published tables may also be named
by DEEPLINEAR_DATA.
"""

import os
import sys
import zlib
from pathlib import Path

import numpy as np
import pandas as pd

import deeplinear as dl
from deeplinear.language.inflection.regularity import held_out_choices

COLUMNS = {"stem": "present_orth", "form": "past_orth", "weight": "freq"}


def score(path, learner, chains):
    """Accuracy and change by CELEX's own classes. The settings were chosen on the other half."""
    result = dl.inflect(dl.read_paradigms(path, **COLUMNS), learner, chains=chains)
    keys = [COLUMNS["stem"], COLUMNS["form"]]
    table = pd.read_csv(path, sep="\t", keep_default_na=False).drop_duplicates(keys)
    rows = result.words.join(table.set_index(keys)["class"], on=["stem", "form"])
    coding = result.coding
    guesses = held_out_choices(coding, learner, folds=5)[coding.item_of]
    rows["held_out"] = coding.same_form(guesses, coding.own_choice)
    rows.loc[coding.has_rival, "changed"] = np.nan
    unseen = np.array([zlib.crc32(stem.encode()) % 2 == 1 for stem in rows["stem"]])
    print(f"\n{learner!r}, {chains} chains: {result.power_law}")
    for name, part in (("all verbs", rows), ("the half not tuned on", rows[unseen])):
        means = part.groupby("class")[["held_out", "changed", "regularised"]].mean()
        print(name, means.loc[["reg", "irreg"]].round(4), sep="\n")
    return result


def main():
    folder = sys.argv[1] if len(sys.argv) > 1 else os.environ.get("DEEPLINEAR_DATA")
    if folder is None:
        raise SystemExit(__doc__)
    verbs = Path(folder) / "verbs" / "CELEXmod.txt"
    result = score(verbs, dl.Ridge(), 10)
    print(dl.language.overregularisation(result).summary)
    score(verbs, dl.OnlineNetwork(2), 1)


if __name__ == "__main__":
    main()
