"""What `fate_ranges` costs on default chains, beside the estimate by which it is left out."""

import os
import time
from pathlib import Path

import deeplinear as dl
from deeplinear.measures.survival import _ensemble

ROOT = Path(__file__).parents[1]


def main() -> None:
    tables = [dl.read_table(ROOT / "examples" / "living_things.csv")]
    if folder := os.environ.get("DEEPLINEAR_DATA"):
        tables += [
            dl.read_table(Path(folder, "zoo", "zoo.data"), drop=["legs", "type"]),
            dl.read_table(Path(folder, "leuven", "animal_exemplar_features_sum.csv")),
            dl.read_table(
                Path(folder, "mcrae", "CONCS_FEATS_concstats_brm.xlsx"),
                item="Concept",
                feature="Feature",
            ),
        ]
    for data in tables:
        chain = dl.iterate(data)
        dl.fate_ranges(chain, networks=2)  # Loads the compiled loops.
        start = time.process_time()
        ranges = dl.fate_ranges(chain)
        spent = time.process_time() - start
        estimate = ranges.networks * _ensemble(chain, ranges.tolerance).cost / 1e9
        print(f"{data.name}: {ranges.networks} chains, {spent:.2f} s, estimated {estimate:.2f} s")


if __name__ == "__main__":
    main()
