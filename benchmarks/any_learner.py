"""`observe` and `extrapolate` on networks in plain NumPy.

python benchmarks/any_learner.py FOLDER_OF_PUBLISHED_DATA
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from observing import networks

import deeplinear as dl

LOGGED = {
    "linear, small weights": {"units": "linear", "scale": 1e-3},
    "tanh, small weights": {"units": "tanh", "scale": 1e-3},
    "ReLU, small weights": {"units": "relu", "scale": 1e-3},
    "ReLU, PyTorch's weights": {"units": "relu"},
    "the same with Adam": {"units": "relu", "adam": True},
}
KINDS = [
    *({"units": units, "scale": 1e-3} for units in networks.UNITS),
    *({"units": units, "depth": 3} for units in networks.UNITS),
    *({"units": "relu", "depth": depth, "adam": True} for depth in (2, 3)),
]


def rate_for(data, options):
    return 1e-3 if options.get("adam") else 0.1 / data.spectrum.singular_values[0]


def epochs_for(data, options):
    """Until the first learner has half of the sixth dimension."""
    course = networks.train(
        data.targets, 50_000, rate_for(data, options), np.random.default_rng(9), **options
    )
    items, sizes, features = np.linalg.svd(data.targets, full_matrices=False)
    return next(
        n for n, outputs in enumerate(course) if items[:, 5] @ outputs @ features[5] > sizes[5] / 2
    )


def main(folder):
    tables = [
        dl.read_table(next(Path(folder).glob("kemp/*.mat"))),
        dl.read_table("examples/living_things.csv"),
    ]
    for (name, options), data in product(LOGGED.items(), tables):
        rng, epochs = np.random.default_rng(0), 3 * epochs_for(data, options)
        outputs, steps = networks.log(data.targets, epochs, rate_for(data, options), rng, **options)
        found = dl.observe(outputs, data, steps=steps)
        print(f"{name}, {data.name}: exponent {found.exponent:.2f}, better law {found.better}")
    misses = []
    for data, options in product(tables, KINDS):
        model = networks.Model(epochs_for(data, options), rate_for(data, options), **options)
        chains = [
            dl.iterate(data, model, generations=8, epochs=1, records=1, seed=n) for n in range(3)
        ]
        truth = np.mean([dl.dimension_shares(chain) for chain in chains], axis=0)[:, :12]
        first = chains[0][0].shares()[:12]
        forecasts = (
            first,
            first.clip(0, 1) ** np.arange(1, 9)[:, None],
            dl.extrapolate(chains[0], 8)[:, :12],
        )
        misses.append([np.abs(forecast - truth)[2:].mean() for forecast in forecasts])
    nothing, same, ours = np.transpose(misses)
    print(
        f"Mean miss in generations 2 to 7, over {len(ours)} settings: no change "
        f"{nothing.mean():.3f},"
    )
    print(
        f"the same share kept {same.mean():.3f}, extrapolate {ours.mean():.3f} (worse in "
        f"{np.sum(ours > same)})."
    )
    rng, wrong = np.random.default_rng(0), []
    for data, _ in product(tables, range(8)):
        weights = rng.permutation(1 / np.arange(1, data.item_count + 1))
        chain = dl.iterate(dl.Dataset(targets=data.targets, weights=weights), records=1)
        wrong.append(np.any((dl.extrapolate(chain)[-1] > 0.5) != (chain[-1].shares() > 0.5)))
    print(f"With Zipf weights, some fate is wrong in {sum(wrong)} of {len(wrong)} chains.")


if __name__ == "__main__":
    main(sys.argv[1])
