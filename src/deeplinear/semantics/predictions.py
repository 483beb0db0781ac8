"""The model's predictions for each category, at a measure and age picked on the others."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from deeplinear.arrays import Floats, Ints
from deeplinear.chains.generations import learn
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import Run
from deeplinear.errors import NotApplicableError, one_of
from deeplinear.io.tables.judgements import Judgements
from deeplinear.measures.ages import chosen_epochs, visiting
from deeplinear.measures.hidden import activity
from deeplinear.semantics.correlation import spearman
from deeplinear.semantics.predictors import BASELINES, MEASURES, Cases

#: In place of an epoch: the items' inner products, averaged over development.
ALL_AGES = "all"

_AGES = 20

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
    """The model's and the baselines' predictions of similarity, typicality or induction."""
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
    found, spread = [], data.targets.std(axis=0)
    standard = (data.targets - data.targets.mean(axis=0)) / np.where(spread > 0, spread, np.inf)
    for own, values, fit in zip(cases, options, fits, strict=True):
        others = [f for f, part in zip(fits, parts, strict=True) if are_apart(part, own.judgements)]
        choices = {"model": _pick(others, allowed, default, values)}
        choices["default model"] = default
        columns = {name: values[choice] for name, choice in choices.items()}
        plain, scored = own.products(data.targets), own.products(standard)
        for name, formula in BASELINES[kind].items():
            columns[name] = formula(scored if name.startswith("z-scored") else plain, own)
        if kind == "typicality":
            columns |= frequency_of(data, judged_rows(own.judgements))
        columns = {n: column for n, column in columns.items() if n in choices or np.ptp(column)}
        by_age = [(*choice, value) for choice, value in fit.items() if choice[1] != ALL_AGES]
        found.append(Predicted(columns, choices, age_table(by_age)))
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
    epochs = sorted({*scored_ages(run), age})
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


def are_apart(one: Judgements, other: Judgements) -> bool:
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


def frequency_of(data: Dataset, rows: Ints) -> dict[str, Floats]:
    """The baseline of frequency, if these items differ in it."""
    weights = data.weights[rows]
    return {"frequency": weights} if np.ptp(weights) > 1e-9 * weights.max() else {}


def judged_rows(part: Judgements) -> Ints:
    """The table's row for each judgement of a single item."""
    return part.items[Cases(part).first]


def scored_ages(run: Run) -> list[int]:
    """Epochs that span development. An untrained network predicts nothing, or noise."""
    return [epoch for epoch in chosen_epochs(run, None, _AGES + 1) if epoch]


def age_table(rows: Sequence[tuple[str, object, float]]) -> pd.DataFrame:
    """The fit of each measure at each epoch."""
    return pd.DataFrame(rows, columns=["measure", "epoch", "spearman"])
