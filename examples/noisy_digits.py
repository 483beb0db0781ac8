"""Does retraining a classifier on its own outputs undo corrupted labels?

    python examples/noisy_digits.py [SPLITS]

The images are the 1,797 handwritten digits of Alpaydin and Kaynak (UCI repository), as shipped
with scikit-learn. Half of the training and validation labels are redrawn at random. Every setting
is chosen on those validation labels; only the test labels are clean.
"""

import sys

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits

import deeplinear as dl

CORRUPTED, TRAINING, VALIDATION = 0.5, 900, 350
GENERATIONS, RATE = 10, 0.5
BOTTLENECKS = np.geomspace(100, 10_000, 15).round().astype(int)
PENALTIES = np.geomspace(1e-4, 10, 15)
NETWORK = dl.Network(hidden=20, init_scale=0.01)


def one_split(seed):
    """The test accuracy of each method, on one random split and corruption."""
    images, labels = load_digits(return_X_y=True)
    images, rng = images / 16, np.random.default_rng(seed)
    train, valid, test = np.split(rng.permutation(len(labels)), [TRAINING, TRAINING + VALIDATION])
    redrawn = rng.integers(10, size=len(labels))
    noisy = np.where(rng.random(len(labels)) < CORRUPTED, redrawn, labels)
    data = dl.read_tall(images[train], noisy[train], center=True)

    def outputs(mapping, rows):
        return (images[rows] - data.info["input_mean"]) @ mapping.T + data.info["target_mean"]

    def validation_error(mapping):
        return np.mean((outputs(mapping, valid) - np.eye(10)[noisy[valid]]) ** 2)

    def accuracy(mapping):
        return 100 * np.mean(outputs(mapping, test).argmax(axis=1) == labels[test])

    def ridge(penalty):
        return data.cross_covariance @ np.linalg.inv(data.input_covariance + penalty * np.eye(64))

    chains = []
    for epochs in BOTTLENECKS:
        chain = dl.iterate(
            data, NETWORK, generations=GENERATIONS, epochs=epochs, rate=RATE, seed=seed, records=1
        )
        chains.append([run.mapping() for run in chain])
    # The bottleneck is chosen for the last generation; the early stop, for the first.
    chosen = min(chains, key=lambda maps: validation_error(maps[-1]))
    early_stop = min((maps[0] for maps in chains), key=validation_error)
    least_squares = data.cross_covariance @ np.linalg.pinv(data.input_covariance, hermitian=True)
    return {
        **{f"generation {number}": accuracy(mapping) for number, mapping in enumerate(chosen)},
        "best single early stop": accuracy(early_stop),
        "ridge regression": accuracy(min(map(ridge, PENALTIES), key=validation_error)),
        "least squares": accuracy(least_squares),
    }


def compare(splits=20):
    """Mean test accuracy (%), and the mean gap to ridge regression with its standard error."""
    accuracies = pd.DataFrame([one_split(seed) for seed in range(splits)])
    gaps = accuracies.sub(accuracies["ridge regression"], axis=0)
    return pd.DataFrame({"accuracy": accuracies.mean(), "gap": gaps.mean(), "error": gaps.sem()})


if __name__ == "__main__":
    print(compare(*map(int, sys.argv[1:2])).round(1).to_string())
