import numpy as np
import pytest

import deeplinear as dl


@pytest.fixture(scope="session")
def toy():
    return dl.datasets.toy()


@pytest.fixture(scope="session")
def aligned():
    """A run from the aligned start with π0 = 1e-4, until u = `time`."""

    def run(data, time=60, method="descent", depth=2, rate=0.001, pi0=1e-4, **more):
        network = dl.Network(depth, pi0=pi0, start="aligned")
        epochs = round(time / rate)
        return dl.learn(data, network, epochs=epochs, rate=rate, method=method, **more)

    return run


@pytest.fixture(scope="session")
def living(examples):
    return dl.read_table(examples / "living_things_labelled.csv", categories="kingdom,kind")


@pytest.fixture(scope="session")
def shuffled():
    def shuffle(data, seed):
        rng = np.random.default_rng(seed)
        rows, columns = rng.permutation(data.item_count), rng.permutation(data.output_count)
        return dl.Dataset(
            targets=data.targets[np.ix_(rows, columns)],
            item_names=np.array(data.item_names)[rows],
            output_names=np.array(data.output_names)[columns],
            categories={level: np.array(labels)[rows] for level, labels in data.categories.items()},
        )

    return shuffle
