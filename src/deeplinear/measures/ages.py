"""Which moments of a run to look at, and what it would say after endless training."""

from collections.abc import Iterable, Sequence

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.dimensions import dimensions_of
from deeplinear.core.labels import as_list
from deeplinear.core.run import Chain, LinearRun, Run
from deeplinear.core.spectrum import TIE
from deeplinear.errors import invalid
from deeplinear.learners.linear.closed_form import ImbalancedTheoryRun, RiccatiRun, TheoryRun
from deeplinear.learners.linear.forecast import ForecastRun
from deeplinear.learners.linear.simulation import SimulatedRun

Epochs = int | Iterable[int] | None
_AT_ANY_EPOCH = TheoryRun | ImbalancedTheoryRun | ForecastRun | RiccatiRun | SimulatedRun

# One look at a run costs about a multiplication for each item, feature and mode.
_BUDGET, _FEWEST_LOOKS, _MOST_LOOKS = 2e9, 80, 600


def require_run(run: object, what: str, *, rows: bool = True) -> Run:
    """`run`, or an error that says how to get one. `what` is the analysis that needs it."""
    if not isinstance(run, Run):
        cure = "chain[0] or chain[-1]" if isinstance(run, Chain) else "deeplinear.learn(data)"
        raise invalid("run", f"one learner's run, such as {cure}", type(run).__name__)
    if rows:
        run.data.origin.require_rows(what)
    return run


def resolving_epochs(run: Run) -> list[int]:
    """Epochs close enough to follow every transition; the recorded ones if a run has no others."""
    if not isinstance(run, _AT_ANY_EPOCH):
        return list(run.epochs)
    data = run.data.origin
    size = max(len(data.item_names), len(data.input_names)) * len(data.output_names)
    count = int(np.clip(_BUDGET / max(size * len(data.spectrum), 1), _FEWEST_LOOKS, _MOST_LOOKS))
    slow = isinstance(run, SimulatedRun) and run.slow_to_train
    if slow and len(run.epochs) >= _FEWEST_LOOKS and run.epochs[0] == 0:
        # The weights of the recorded epochs may still be at hand.
        return spread(run.epochs, count)
    times = resolving_times(run, count) if isinstance(run, TheoryRun) else _widening(run, count)
    epochs = np.rint(times / run.schedule.rate).astype(int).tolist()
    return sorted({0, *epochs[:-1], run.schedule.epochs})


def resolving_times(run: TheoryRun, count: int | None = None, step: float = 0.15) -> Floats:
    """Times between which the fastest-moving mode always gains the same share of its asymptote.

    There are `count` of them, or as many as make that share `step`.
    """
    times = _widening(run, 1500)
    strengths = run.curves(times)
    scales = np.maximum(run.data.spectrum.asymptotes, strengths[0])
    moves = (np.abs(np.diff(strengths, axis=0)) / np.maximum(scales, 1e-300)).max(axis=1)
    # A little for time itself keeps some points on the plateaus.
    path = np.concatenate([[0], np.cumsum(moves + 1 / len(times))])
    count = count or int(path[-1] / step) + 2
    return np.asarray(np.interp(np.linspace(0, path[-1], count), path, times))


def _widening(run: Run, count: int) -> Floats:
    """Times that are even at first and geometric later, as weaker modes take longer to rise."""
    spectrum, depth = run.data.origin.spectrum, run.settings.get("depth", 2)
    speeds = spectrum.input_variances * spectrum.asymptotes ** (2 - 2 / depth)
    first = 2 / speeds.max()
    times = first * np.expm1(np.linspace(0, np.log1p(run.schedule.time / first), count))
    return np.asarray(np.minimum(times, run.schedule.time))


def chosen_epochs(run: Run, epochs: Epochs, count: int) -> list[int]:
    """The epochs that the user listed, in order; without any, `count` that span development."""
    if epochs is None:
        return spread(resolving_epochs(run), count)
    if not (listed := as_list(epochs)):
        raise invalid("epochs", "an epoch, or a list of some", epochs)
    return sorted({run.schedule.epoch(epoch) for epoch in listed})


def spread(values: Sequence[int], count: int) -> list[int]:
    """At most `count` of `values`, evenly by position, with the first and the last."""
    places = np.unique(np.rint(np.linspace(0, len(values) - 1, count)).astype(int))
    return [values[place] for place in places]


def early_first(total: int, count: int) -> list[int]:
    """At most `count` of the numbers below `total`: all the early ones, then ever fewer."""
    rising = np.rint(np.geomspace(1, total, min(total, count))).astype(int) - 1
    return list(np.maximum(rising, np.arange(len(rising))).tolist())


def final_factors(run: Run) -> tuple[Floats, Floats] | None:
    """Factors of the map on which a plain linear network settles; None for any other learner.

    It is the least-squares map, cut to the rank of the narrowest layer.
    """
    if not isinstance(run, LinearRun) or run.settings.get("learner") != "linear":
        return None
    data, width = run.data, min(run.settings.get("hidden") or [np.inf])
    spectrum, basis = data.spectrum, data.eigenbasis
    if spectrum.aligned and width >= len(spectrum):
        return spectrum.output_vectors * spectrum.asymptotes, spectrum.input_vectors.T
    dimensions, kept = dimensions_of(data), int(min(width, len(spectrum)))
    values, right = dimensions.sizes, dimensions.whitened_vectors.T
    if kept < len(spectrum) and values[kept] >= values[kept - 1] * (1 - TIE):
        # The layer holds only part of a tied group, and the start decides which.
        return None
    left = dimensions.output_vectors[:, :kept] * values[:kept]
    return left, basis.leave(right[:kept] / dimensions.roots)


def final_outputs(run: Run) -> Floats:
    """ŷ(∞), shape (items, outputs).

    A nonlinear learner is taken to end at its targets, and a linear one whose limit has no
    formula at its last outputs.
    """
    origin = run.data.origin
    if (factors := final_factors(run)) is not None:
        return origin.project(factors[1].T) @ factors[0].T
    if isinstance(run, LinearRun):
        return run.outputs()
    whole = run.data.item_count == origin.item_count
    targets = np.array(origin.targets if whole else run.outputs())
    targets[run.data.origin_rows] = run.data.targets
    return targets
