"""What a network, or the bare table, predicts for each of people's judgements."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import or_
from typing import Any

import numpy as np
import pandas as pd

from deeplinear.arrays import Floats, Ints
from deeplinear.chains.generations import learn
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import Run
from deeplinear.errors import NotApplicableError, one_of
from deeplinear.io.judgements import Judgements
from deeplinear.measures.ages import chosen_epochs
from deeplinear.measures.hidden import activity
from deeplinear.parallel import run_many
from deeplinear.progress import tracked
from deeplinear.semantics.correlation import MANY, spearman_with


@dataclass(frozen=True, eq=False)
class Cases:
    """Judgements, with each name as its place among the items that they concern."""

    judgements: Judgements

    @cached_property
    def places(self) -> dict[str, Ints]:
        """Where each name, or each member of a general conclusion, stands."""
        items = self.judgements.items
        return {name: np.searchsorted(items, rows) for name, rows in self.judgements.rows.items()}

    @cached_property
    def first(self) -> Ints:
        """Each judgement's item, or the first of its pair."""
        return self._coded(0)

    @cached_property
    def second(self) -> Ints:
        """The second of each pair."""
        return self._coded(-1)

    @cached_property
    def arguments(self) -> list[tuple[Ints, Ints]]:
        """Each argument's premises, and the items of its conclusion."""
        return [
            (np.concatenate([self.places[name] for name in premises]), self.places[end])
            for premises, end in self.judgements.cases
        ]

    def _coded(self, column: int) -> Ints:
        places = np.array([self.places[name][0] for name in self.judgements.names])
        return np.asarray(places[self.judgements.codes[:, column]])

    def products(self, patterns: Floats) -> Floats:
        """Inner products among the items concerned and, in the last place, the mean of all."""
        chosen = np.vstack([patterns[self.judgements.items], patterns.mean(axis=0)])
        return chosen @ chosen.T


#: From `Cases.products`, a prediction for each judgement.
Measure = Callable[[Floats, Cases], Floats]


def _cosines(products: Floats) -> Floats:
    lengths = np.sqrt(np.diag(products))
    lengths = np.where(lengths > 1e-12 * lengths.max(), lengths, np.inf)
    return np.asarray(products / np.outer(lengths, lengths))


def _inner_product(products: Floats, cases: Cases) -> Floats:
    return products[cases.first, cases.second]


def _cosine(products: Floats, cases: Cases) -> Floats:
    return _inner_product(_cosines(products), cases)


def _centred_product(products: Floats, cases: Cases) -> Floats:
    centred = products - products[-1] - products[:, -1:] + products[-1, -1]
    return _inner_product(centred, cases)


def _closeness(products: Floats, cases: Cases) -> Floats:
    sizes = np.diag(products)
    squares = sizes[cases.first] + sizes[cases.second] - 2 * _inner_product(products, cases)
    return np.asarray(-np.sqrt(np.maximum(squares, 0)))


def _resemblance(products: Floats, cases: Cases) -> Floats:
    return np.asarray(products[cases.first, :-1].mean(axis=1))


def _mean_cosine(products: Floats, cases: Cases) -> Floats:
    return _resemblance(_cosines(products), cases)


def _contrast(products: Floats, cases: Cases) -> Floats:
    lead = _resemblance(products, cases) - products[cases.first, -1]
    # A category of all the items has nothing to contrast with, but rounding.
    return np.where(np.abs(lead) > 1e-12 * np.abs(products).max(), lead, 0.0)


def _projection(products: Floats, cases: Cases) -> Floats:
    """As `project_feature`: the least-norm weights that give each premise an output of 1."""
    strengths = []
    for premises, conclusion in cases.arguments:
        among = products[np.ix_(premises, premises)]
        weights = np.linalg.lstsq(among, np.ones(len(premises)), rcond=1e-13)[0]
        strengths.append(np.mean(products[np.ix_(conclusion, premises)] @ weights))
    return np.array(strengths)


def _unit_projection(products: Floats, cases: Cases) -> Floats:
    return _projection(_cosines(products), cases)


def _nearest_premise(products: Floats, cases: Cases) -> Floats:
    cosines = _cosines(products)
    return np.array(
        [cosines[np.ix_(end, premises)].max(axis=1).mean() for premises, end in cases.arguments]
    )


def _similarity_coverage(products: Floats, cases: Cases) -> Floats:
    """Osherson and colleagues' (1990) model, with equal weights on its two terms."""
    cosines = _cosines(products)[:-1]
    coverage = [cosines[:, premises].max(axis=1).mean() for premises, _ in cases.arguments]
    return np.asarray((_nearest_premise(products, cases) + coverage) / 2)


def _premises(products: Floats, cases: Cases) -> Floats:
    return np.array([len(premises) for premises, _ in cases.arguments], dtype=float)


#: The ways to read a hidden layer, for each kind of judgement. The first is the default.
MEASURES: dict[str, dict[str, Measure]] = {
    "similarity": {
        "product": _inner_product,
        "cosine": _cosine,
        "centred": _centred_product,
        "distance": _closeness,
    },
    "typicality": {"resemblance": _resemblance, "contrast": _contrast, "cosine": _mean_cosine},
    "induction": {
        "projection": _projection,
        "unit-projection": _unit_projection,
        "nearest": _nearest_premise,
        "coverage": _similarity_coverage,
    },
}

#: Each of the model's formulas on the table's own rows, and others that need no network.
BASELINES: dict[str, dict[str, Measure]] = {
    "similarity": {
        "feature cosine": _cosine,
        "shared features": _inner_product,
        "centred features": _centred_product,
        "feature distance": _closeness,
        "z-scored cosine": _cosine,
    },
    "typicality": {
        "family resemblance": _resemblance,
        "feature contrast": _contrast,
        "feature cosine": _mean_cosine,
        "z-scored cosine": _mean_cosine,
    },
    "induction": {
        "nearest premise": _nearest_premise,
        "similarity-coverage": _similarity_coverage,
        "feature projection": _projection,
        "cosine projection": _unit_projection,
        "number of premises": _premises,
    },
}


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
    options = _Options(run, kind, names, cases, run.schedule.epoch(age))
    fits = options.fits()
    allowed = [choice for choice in fits[0] if age is None or choice[1] == age]
    found, spread = [], data.targets.std(axis=0)
    standard = (data.targets - data.targets.mean(axis=0)) / np.where(spread > 0, spread, np.inf)
    for own, fit in zip(cases, fits, strict=True):
        others = [f for f, part in zip(fits, parts, strict=True) if are_apart(part, own.judgements)]
        choices = {"model": _pick(others, allowed, default, fit)}
        choices["default model"] = default
        columns = {name: options.values(own, choice) for name, choice in choices.items()}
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


class _Options:
    """The predictions of every measure at every age. They are made when asked for, being large."""

    def __init__(self, run: Run, kind: str, names: list[str], cases: list[Cases], age: int) -> None:
        self._measures, self._cases = {name: MEASURES[kind][name] for name in names}, cases
        self._patterns: dict[Any, Floats] = {}
        for epoch in tracked("Scoring", sorted({*scored_ages(run), age})):
            try:
                self._patterns[epoch] = activity(run, epoch)
            except NotApplicableError:
                self._patterns[epoch] = run.outputs(epoch)

    def values(self, cases: Cases, choice: Choice) -> Floats:
        """One category's predictions."""
        return self._measures[choice[0]](self._products(cases, choice[1]), cases)

    def fits(self) -> list[dict[Choice, float]]:
        """For each category, every choice's ρ with people."""
        people = [spearman_with(own.judgements.values) for own in self._cases]

        def at(age: int | str) -> list[dict[Choice, float]]:
            return [
                {(name, age): rho(one(products, own)) for name, one in self._measures.items()}
                for own, rho in zip(self._cases, people, strict=True)
                for products in [self._products(own, age)]
            ]

        large = sum(len(own.judgements.values) for own in self._cases) > MANY
        by_age = run_many("Scoring", at, [*self._patterns, ALL_AGES], together=large)
        return [reduce(or_, own) for own in zip(*by_age, strict=True)]

    def _products(self, cases: Cases, age: int | str | None) -> Floats:
        patterns = self._patterns.values() if age == ALL_AGES else [self._patterns[age]]
        return np.asarray(sum(map(cases.products, patterns)) / len(patterns))


def are_apart(one: Judgements, other: Judgements) -> bool:
    """Whether these are like judgements of different categories, and so can pick for each other."""
    shared = len(np.intersect1d(one.items, other.items))
    return one.general == other.general and 2 * shared < min(len(one.items), len(other.items))


def _pick(
    others: list[dict[Choice, float]],
    allowed: list[Choice],
    default: Choice,
    own: dict[Choice, float],
) -> Choice:
    """The choice that gains most over the default on the other categories, if any surely gains.

    That takes a one-sided t test at 5%: with few categories, the best mean alone is mostly luck.
    """
    from scipy.special import stdtrit

    if len(others) < 2:
        return default
    allowed = [choice for choice in allowed if choice == default or not np.isnan(own[choice])]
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
