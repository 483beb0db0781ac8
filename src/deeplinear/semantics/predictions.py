"""The model's predictions for each category, at a measure and age picked on the others."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from deeplinear import theory
from deeplinear.arrays import Floats, Ints
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import Run
from deeplinear.errors import NotApplicableError, one_of
from deeplinear.io.tables.judgements import Judgements
from deeplinear.learners.defaults import default_pi0, default_rate
from deeplinear.semantics.ages import chosen_epochs, final_outputs, visiting
from deeplinear.semantics.correlation import ranks, spearman
from deeplinear.semantics.hidden import activity, squared_distances
from deeplinear.semantics.predictors import BASELINES, MEASURES, Cases
from deeplinear.semantics.timing import acquisition_times
from deeplinear.transmission.generations import learn

#: The predictors that should fall as the age of acquisition rises.
FALLING = ("frequency", "feature count", "distinctiveness")
#: In place of an epoch: the items' inner products, averaged over development.
ALL_AGES = "all"

_AGES = 20
# Most items are half learned well before the modes that hold this share of the table are.
_EARLY_SHARE = 0.8

#: A measure, and an epoch or `ALL_AGES`.
Choice = tuple[str, int | str | None]


@dataclass(frozen=True)
class Predicted:
    """One category's predictions by predictor, the model's choices, and its fit at each age."""

    columns: dict[str, Floats]
    choices: dict[str, Choice]
    by_age: pd.DataFrame


def predict(
    source: Dataset | Run,
    kind: str,
    parts: Sequence[Judgements],
    measure: str | None,
    age: int | None,
    seed: int,
) -> list[Predicted]:
    """The model's and the baselines' predictions for each of `parts`."""
    if kind == "acquisition":
        return _of_acquisition(
            _young(source, seed) if isinstance(source, Dataset) else source, parts
        )
    names = (
        list(MEASURES[kind]) if measure is None else [one_of("measure", measure, MEASURES[kind])]
    )
    run = learn(source, seed=seed) if isinstance(source, Dataset) else source
    data, cases = run.data.origin, [Cases(part) for part in parts]
    default: Choice = names[0], run.schedule.epoch(age)
    options = _options(run, kind, names, cases, run.schedule.epoch(age))
    fits = [
        {choice: spearman(values, part.values) for choice, values in own.items()}
        for part, own in zip(parts, options, strict=True)
    ]
    allowed = [choice for choice in fits[0] if age is None or choice[1] == age]
    found = []
    for own, values, fit in zip(cases, options, fits, strict=True):
        others = [f for f, part in zip(fits, parts, strict=True) if _apart(part, own.judgements)]
        choices = {"model": _pick(others, allowed, default, values)}
        choices["default model"] = default
        columns = {name: values[choice] for name, choice in choices.items()}
        products = own.products(data.targets)
        columns |= {name: formula(products, own) for name, formula in BASELINES[kind].items()}
        if kind == "typicality":
            columns |= _frequency(data, _rows(own.judgements))
        columns = {n: column for n, column in columns.items() if n in choices or np.ptp(column)}
        by_age = [(*choice, value) for choice, value in fit.items() if choice[1] != ALL_AGES]
        found.append(Predicted(columns, choices, _age_table(by_age)))
    if all(part.choices["model"] == default for part in found):
        for predicted in found:
            del predicted.columns["default model"]
    return found


def _options(
    run: Run, kind: str, names: list[str], cases: list[Cases], age: int
) -> list[dict[Choice, Floats]]:
    """For each category, the predictions of every measure at every age."""
    options: list[dict[Choice, Floats]] = [{} for _ in cases]
    means: list[Floats] = [np.zeros(()) for _ in cases]
    epochs = sorted({*_ages(run), age})
    for epoch in visiting(epochs, "Scoring"):
        try:
            patterns = activity(run, epoch)
        except NotApplicableError:
            patterns = run.outputs(epoch)
        for number, own in enumerate(cases):
            products = own.products(patterns)
            means[number] = means[number] + products / len(epochs)
            options[number] |= {(n, epoch): MEASURES[kind][n](products, own) for n in names}
    for own, products, found in zip(cases, means, options, strict=True):
        found |= {(name, ALL_AGES): MEASURES[kind][name](products, own) for name in names}
    return options


def _apart(one: Judgements, other: Judgements) -> bool:
    """Whether these are like judgements of different categories, and so can pick for each other."""
    shared = len(np.intersect1d(one.items, other.items))
    return one.general == other.general and 2 * shared < min(len(one.items), len(other.items))


def _pick(
    others: list[dict[Choice, float]],
    allowed: list[Choice],
    default: Choice,
    own: dict[Choice, Floats],
) -> Choice:
    """The choice that gains most over the default on the other categories, if any surely gains.

    That takes a one-sided t test at 5%: with few categories, the best mean alone is mostly luck.
    """
    from scipy.special import stdtrit

    if len(others) < 2:
        return default
    allowed = [choice for choice in allowed if choice == default or np.ptp(own[choice])]
    gains = np.array([[fit[choice] - fit[default] for choice in allowed] for fit in others])
    error = gains.std(axis=0, ddof=1) / math.sqrt(len(gains))
    sure = gains.mean(axis=0) > stdtrit(len(gains) - 1, 0.95) * error
    return allowed[int(np.where(sure, gains.mean(axis=0), 0).argmax())] if sure.any() else default


def _young(data: Dataset, seed: int) -> Run:
    """The default network; one that has to be simulated, only until most of the table is in."""
    spectrum = data.spectrum
    if spectrum.aligned:
        return learn(data)
    power = np.cumsum(spectrum.singular_values * spectrum.asymptotes)
    mode = int(np.searchsorted(power, _EARLY_SHARE * power[-1]))
    time = theory.time_to_reach(
        0.99 * spectrum.asymptotes[mode],
        spectrum.singular_values[mode],
        spectrum.input_variances[mode],
        default_pi0(spectrum, 2),
        2,
    )
    return learn(data, epochs=math.ceil(float(time) / default_rate(data, 2)), seed=seed)


def _of_acquisition(run: Run, parts: Sequence[Judgements]) -> list[Predicted]:
    data, rows = run.data.origin, [_rows(part) for part in parts]
    frequency = _frequency(data, np.arange(len(data.item_names)))
    runs = {"model": run}
    if frequency and data.one_hot:
        runs["unweighted"] = learn(Dataset(targets=data.targets))
    columns: list[dict[str, Floats]] = [{} for _ in parts]
    choices: list[dict[str, Choice]] = [{} for _ in parts]
    apart, fits = np.array([[_apart(one, other) for other in parts] for one in parts]), {}
    for name, own in runs.items():
        times, unlearned = _item_times(own), _unlearned(own)
        fits[name] = pd.DataFrame(
            {age: spearman(order[chosen], part.values) for age, order in unlearned.items()}
            for part, chosen in zip(parts, rows, strict=True)
        )
        for number, chosen in enumerate(rows):
            columns[number][name], choices[number][name] = times[chosen], ("half learned", None)
            if apart.sum(axis=1).min() >= 2:
                age = int(fits[name][apart[number]].mean().fillna(-1).idxmax())
                columns[number][f"{name} at picked age"] = unlearned[age][chosen]
                choices[number][f"{name} at picked age"] = "unlearned", age
    baselines = frequency | {
        "feature count": np.count_nonzero(data.targets, axis=1).astype(float),
        "distinctiveness": _distance_to_nearest(data.targets),
    }
    if not data.has_features:
        del baselines["feature count"]
    baselines = {name: values for name, values in baselines.items() if np.ptp(values)}
    return [
        Predicted(
            columns[number] | {name: values[chosen] for name, values in baselines.items()},
            choices[number],
            _age_table(
                [("unlearned", age, fit) for age, fit in fits["model"].iloc[number].items()]
            ),
        )
        for number, chosen in enumerate(rows)
    ]


def _distance_to_nearest(table: Floats) -> Floats:
    """How far each row lies from the nearest other one."""
    blocks = np.array_split(table, math.ceil(len(table) ** 2 / 1e7))
    squares = [np.partition(squared_distances(block, table), 1, axis=1)[:, 1] for block in blocks]
    return np.asarray(np.sqrt(np.concatenate(squares)))


def _unlearned(run: Run) -> dict[int, Floats]:
    """At each age, the items' ranks by the share still unlearned, so that ages share a scale."""
    final = final_outputs(run)
    sizes = np.maximum(np.sum(final**2, axis=1), 1e-20 * run.data.target_power)
    return {
        epoch: ranks(-np.sum(run.outputs(epoch) * final, axis=1) / sizes, np.ones(len(final)))
        for epoch in visiting(_ages(run), "Scoring")
    }


def _item_times(run: Run) -> Floats:
    """When each item is half learned. The rest follow the run's end, the least learned last."""
    count = len(run.data.origin.item_names)
    times, shares = (values[:count] for values in acquisition_times(run, 0.5))
    return np.where(np.isnan(times), 2 * run.schedule.time * (1 - np.nan_to_num(shares)), times)


def _frequency(data: Dataset, rows: Ints) -> dict[str, Floats]:
    weights = data.weights[rows]
    return {"frequency": weights} if np.ptp(weights) > 1e-9 * weights.max() else {}


def _rows(part: Judgements) -> Ints:
    return part.items[Cases(part).first]


def _ages(run: Run) -> list[int]:
    """Epochs that span development. An untrained network predicts nothing, or noise."""
    return [epoch for epoch in chosen_epochs(run, None, _AGES + 1) if epoch]


def _age_table(rows: Sequence[tuple[str, object, float]]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=["measure", "epoch", "spearman"])
