"""What a network, or the bare table, predicts for ages of acquisition."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from deeplinear import theory
from deeplinear.arrays import Floats
from deeplinear.chains.generations import learn
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import Run
from deeplinear.io.judgements import Judgements
from deeplinear.learners.defaults import default_pi0, default_rate, round_down
from deeplinear.learners.linear.closed_form import TheoryRun
from deeplinear.learners.linear.network import Network
from deeplinear.measures.ages import final_outputs, resolving_epochs
from deeplinear.measures.hidden import squared_distances
from deeplinear.measures.stages import crossing_times
from deeplinear.progress import tracked
from deeplinear.semantics.correlation import ranks, spearman
from deeplinear.semantics.predictions import (
    Choice,
    Predicted,
    age_table,
    are_apart,
    frequency_of,
    judged_rows,
    scored_ages,
)
from deeplinear.semantics.timing import acquisition_times

#: The baselines, which should fall as the age of acquisition rises.
FALLING = ("frequency", "feature count", "distinctiveness")

# Most items are half learned well before the modes that hold this share of the table are.
_EARLY_SHARE = 0.8
_SPARE_UNITS = 32


@dataclass(frozen=True)
class _Course:
    """When each item is half learned; and at some ages, its rank by the share still unlearned."""

    times: Floats
    unlearned: dict[int, Floats]

    @classmethod
    def of(cls, run: Run, final: Floats) -> "_Course":
        ages, exact = scored_ages(run), isinstance(run, TheoryRun)
        epochs = ages if exact else resolving_epochs(run)
        sizes = np.maximum(np.sum(final**2, axis=1), 1e-20 * run.data.target_power)
        shares = {
            epoch: np.sum(run.outputs(epoch) * final, axis=1) / sizes
            for epoch in tracked("Scoring", epochs)
        }
        if exact:
            times = acquisition_times(run, 0.5)[0][: len(final)]
        else:
            moments, values = run.schedule.rate * np.array(epochs), np.array(list(shares.values()))
            times = crossing_times(moments, values, np.full(len(final), 0.5))
        # What is not learned follows the run's end, the least learned last.
        late = 2 * run.schedule.time * (1 - shares[epochs[-1]])
        order = {age: ranks(-shares[age], np.ones(len(final))) for age in ages}
        return cls(np.where(np.isnan(times), late, times), order)


def predict_acquisition(
    source: Dataset | Run, parts: Sequence[Judgements], seed: int, picks_age: bool
) -> list[Predicted]:
    """The model's and the baselines' predictions for each of `parts`."""
    data = source.origin if isinstance(source, Dataset) else source.data.origin
    if isinstance(source, Dataset):
        courses = {"model": _default_course(source, seed)}
    else:
        courses = {"model": _Course.of(source, final_outputs(source))}
    baselines = frequency_of(data, np.arange(len(data.item_names)))
    if baselines and data.one_hot:
        courses["unweighted"] = _default_course(Dataset(targets=data.targets), seed)
    if data.has_features:
        baselines["feature count"] = np.count_nonzero(data.targets, axis=1).astype(float)
    baselines["distinctiveness"] = _distance_to_nearest(data.targets)

    rows = [judged_rows(part) for part in parts]
    apart = np.array([[are_apart(one, other) for other in parts] for one in parts])
    fits = {
        name: pd.DataFrame(
            {age: spearman(order[own], part.values) for age, order in course.unlearned.items()}
            for part, own in zip(parts, rows, strict=True)
        )
        for name, course in courses.items()
    }
    found = []
    for number, own in enumerate(rows):
        columns: dict[str, Floats] = {}
        choices: dict[str, Choice] = {}
        for name, course in courses.items():
            columns[name], choices[name] = course.times[own], ("half learned", None)
            if picks_age and apart.sum(axis=1).min() >= 2:
                age = int(fits[name][apart[number]].mean().fillna(-1).idxmax())
                columns[f"{name} at picked age"] = course.unlearned[age][own]
                choices[f"{name} at picked age"] = "unlearned", age
        columns |= {name: values[own] for name, values in baselines.items() if np.ptp(values)}
        by_age = [("unlearned", age, fit) for age, fit in fits["model"].iloc[number].items()]
        found.append(Predicted(columns, choices, age_table(by_age)))
    return found


def _default_course(data: Dataset, seed: int) -> _Course:
    """That of the default network; for weighted items, as long and wide as the first modes need."""
    spectrum = data.spectrum
    if spectrum.aligned or not data.one_hot:
        run = learn(data, seed=seed)
        return _Course.of(run, final_outputs(run))
    power = np.cumsum(spectrum.singular_values * spectrum.asymptotes)
    mode = int(np.searchsorted(power, _EARLY_SHARE * power[-1]))
    time = theory.time_to_reach(
        0.99 * spectrum.asymptotes[mode],
        spectrum.singular_values[mode],
        spectrum.input_variances[mode],
        default_pi0(spectrum, 2),
        2,
    )
    # By then a mode of half that strength has barely begun, so weaker ones need no units.
    values = spectrum.singular_values
    network = Network(hidden=int(np.count_nonzero(values > values[mode] / 2)) + _SPARE_UNITS)
    # An item's share depends only on inner products, which fewer columns can hold.
    lesson = Dataset(targets=data.targets @ spectrum.output_vectors, weights=data.weights)
    # The order of the items bears larger steps than curves for a figure do.
    stable = theory.stable_rate(float(np.linalg.norm(lesson.targets, 2)), data.weights.max(), 2)
    rate = max(default_rate(data, 2), round_down(min(0.2 / values[0], 0.8 * float(stable)), 2))
    epochs = math.ceil(float(time) / rate)
    run = learn(lesson, network, epochs=epochs, rate=rate, records=1, seed=seed)
    return _Course.of(run, lesson.targets)


def _distance_to_nearest(table: Floats) -> Floats:
    """How far each row lies from the nearest other one."""
    blocks = np.array_split(table, math.ceil(len(table) ** 2 / 1e7))
    squares = [np.partition(squared_distances(block, table), 1, axis=1)[:, 1] for block in blocks]
    return np.asarray(np.sqrt(np.concatenate(squares)))
