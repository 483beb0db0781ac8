"""Networks in plain NumPy, as a user's own model would be: nothing of the package trains them."""

from itertools import pairwise

import numpy as np

import deeplinear as dl

UNITS = {
    "linear": (lambda z: z, lambda h: 1.0),
    "tanh": (np.tanh, lambda h: 1 - h**2),
    "relu": (lambda z: np.maximum(z, 0), lambda h: h > 0),
}


def train(
    targets, epochs, rate, rng, units="linear", depth=2, scale=None, adam=False, weights=None
):
    """Full-batch training on one-hot items. Yields the outputs at each epoch, from 0.

    Weights have the standard deviation `scale`, or else PyTorch's default range and biases.
    """
    items, (squash, slope) = len(targets), UNITS[units]
    weights = np.full(items, 1 / items) if weights is None else weights
    sizes = [items, *[64] * (depth - 1), targets.shape[1]]
    layers = [
        rng.normal(0, scale, (a, b)) if scale else rng.uniform(-1, 1, (a, b)) / a**0.5
        for a, b in pairwise(sizes)
    ]
    biases = [np.zeros(b) if scale else rng.uniform(-1, 1, b) / a**0.5 for a, b in pairwise(sizes)]
    trained = layers if scale else layers + biases
    means, squares = [0.0] * len(trained), [0.0] * len(trained)
    for epoch in range(1, epochs + 2):
        activity = [np.eye(items)]
        for number, (layer, bias) in enumerate(zip(layers, biases, strict=True), 1):
            summed = activity[-1] @ layer + bias
            activity.append(summed if number == depth else squash(summed))
        yield activity[-1]
        error, slopes, bias_slopes = weights[:, None] * (activity[-1] - targets), [], []
        for number in reversed(range(depth)):
            slopes.insert(0, activity[number].T @ error)
            bias_slopes.insert(0, error.sum(axis=0))
            if number:
                error = error @ layers[number].T * slope(activity[number])
        for number, (array, step) in enumerate(zip(trained, slopes + bias_slopes, strict=False)):
            if adam:
                means[number] = 0.9 * means[number] + 0.1 * step
                squares[number] = 0.999 * squares[number] + 0.001 * step**2
                spread = np.sqrt(squares[number] / (1 - 0.999**epoch)) + 1e-8
                step = means[number] / (1 - 0.9**epoch) / spread
            array -= rate * step


def log(targets, epochs, rate, rng, records=60, **options):
    """The outputs at unevenly spaced epochs, and those epochs."""
    steps = np.unique(np.rint(np.linspace(0, 1, records) ** 2 * epochs).astype(int))
    wanted = set(steps.tolist())
    course = train(targets, epochs, rate, rng, **options)
    return np.array([outputs for epoch, outputs in enumerate(course) if epoch in wanted]), steps


def answers(outputs, rng, guess=0.1, lapse=0.1):
    """Yes/no answers of someone who guesses and lapses."""
    return rng.random(outputs.shape) < guess + (1 - guess - lapse) * outputs.clip(0, 1)


class Model:
    """Such a network as a learner of `dl.iterate`, on one-hot items."""

    def __init__(self, epochs, rate, **options):
        self.epochs, self.rate, self.options = epochs, rate, options

    def fit(self, data, schedule, rng):
        for outputs in train(data.targets, self.epochs, self.rate, rng, **self.options):  # noqa: B007
            pass
        return Table(data, schedule, outputs)


class Table(dl.Run):
    def __init__(self, data, schedule, outputs):
        super().__init__(data, schedule)
        vars(self)["table"] = outputs

    def predict(self, inputs, epoch=None):
        return np.asarray(inputs) @ self.table
