"""What a network, or the bare table, predicts for each of people's judgements."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import or_
from typing import Any

import numpy as np
import pandas as pd

from deeplinear import theory
from deeplinear.arrays import Floats, Ints
from deeplinear.chains.generations import learn
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import Run
from deeplinear.errors import NotApplicableError, one_of
from deeplinear.io.judgements import Judgements
from deeplinear.learners.defaults import default_pi0, default_rate, round_down
from deeplinear.learners.linear.closed_form import TheoryRun
from deeplinear.learners.linear.network import Network
from deeplinear.measures.ages import chosen_epochs, final_outputs, resolving_epochs
from deeplinear.measures.hidden import activity, squared_distances
from deeplinear.measures.stages import crossing_times
from deeplinear.parallel import run_many
from deeplinear.progress import tracked
from deeplinear.semantics.correlation import MANY, Ranking, spearman_with
from deeplinear.semantics.timing import acquisition_times


class _Cases:
    """Judgements, with each name as its place among the items that they concern.

    Attributes:
        places: Where each name, or each member of a general conclusion, stands.
        first: Each judgement's item, or the first of its pair.
        second: The second of each pair.
    """

    def __init__(self, part: Judgements) -> None:
        self.part = part
        self.places = {name: np.searchsorted(part.items, rows) for name, rows in part.rows.items()}
        named = np.array([self.places[name][0] for name in part.names])
        self.first, self.second = named[part.codes[:, 0]], named[part.codes[:, -1]]

    @cached_property
    def arguments(self) -> list[tuple[Ints, Ints]]:
        """Each argument's premises, and the items of its conclusion."""
        return [
            (np.concatenate([self.places[name] for name in premises]), self.places[end])
            for premises, end in self.part.cases
        ]

    def products(self, patterns: Floats) -> Floats:
        """Inner products among the items concerned and, in the last place, the mean of all."""
        chosen = np.vstack([patterns[self.part.items], patterns.mean(axis=0)])
        return chosen @ chosen.T

    def inner_product(self, products: Floats) -> Floats:
        return np.asarray(products[self.first, self.second])

    def centred_product(self, products: Floats) -> Floats:
        return self.inner_product(products - products[-1] - products[:, -1:] + products[-1, -1])

    def closeness(self, products: Floats) -> Floats:
        sizes = np.diag(products)
        squares = sizes[self.first] + sizes[self.second] - 2 * self.inner_product(products)
        return np.asarray(-np.sqrt(np.maximum(squares, 0)))

    def resemblance(self, products: Floats) -> Floats:
        return np.asarray(products[self.first, :-1].mean(axis=1))

    def contrast(self, products: Floats) -> Floats:
        lead = self.resemblance(products) - products[self.first, -1]
        # A category of all the items has nothing to contrast with, but rounding.
        return np.where(np.abs(lead) > 1e-12 * np.abs(products).max(), lead, 0.0)

    def projection(self, products: Floats) -> Floats:
        """As `project_feature`: the least-norm weights that give each premise an output of 1."""
        strengths = []
        for premises, conclusion in self.arguments:
            among = products[np.ix_(premises, premises)]
            weights = np.linalg.lstsq(among, np.ones(len(premises)), rcond=1e-13)[0]
            strengths.append(np.mean(products[np.ix_(conclusion, premises)] @ weights))
        return np.array(strengths)

    def nearest_premise(self, products: Floats) -> Floats:
        blocks = (products[np.ix_(end, premises)] for premises, end in self.arguments)
        return np.array([block.max(axis=1).mean() for block in blocks])

    def similarity_coverage(self, products: Floats) -> Floats:
        """Osherson and colleagues' (1990) model, with equal weights on its two terms."""
        coverage = [products[:-1, premises].max(axis=1).mean() for premises, _ in self.arguments]
        return np.asarray((self.nearest_premise(products) + coverage) / 2)

    def premises(self, products: Floats) -> Floats:
        return np.array([len(premises) for premises, _ in self.arguments], dtype=float)


#: From `_Cases.products`, a prediction for each judgement.
Measure = Callable[[_Cases, Floats], Floats]


def _of_cosines(measure: Measure) -> Measure:
    """The same measure, of patterns that are scaled to unit length."""

    def scaled(cases: _Cases, products: Floats) -> Floats:
        lengths = np.sqrt(np.diag(products))
        lengths = np.where(lengths > 1e-12 * lengths.max(), lengths, np.inf)
        return measure(cases, products / np.outer(lengths, lengths))

    return scaled


#: The ways to read a hidden layer, for each kind of judgement. The first is the default.
MEASURES: dict[str, dict[str, Measure]] = {
    "similarity": {
        "product": _Cases.inner_product,
        "cosine": _of_cosines(_Cases.inner_product),
        "centred": _Cases.centred_product,
        "distance": _Cases.closeness,
    },
    "typicality": {
        "resemblance": _Cases.resemblance,
        "contrast": _Cases.contrast,
        "cosine": _of_cosines(_Cases.resemblance),
    },
    "induction": {
        "projection": _Cases.projection,
        "unit-projection": _of_cosines(_Cases.projection),
        "nearest": _of_cosines(_Cases.nearest_premise),
        "coverage": _of_cosines(_Cases.similarity_coverage),
    },
}

#: Each of the model's formulas on the table's own rows, and others that need no network.
BASELINES: dict[str, dict[str, Measure]] = {
    "similarity": {
        "feature cosine": _of_cosines(_Cases.inner_product),
        "shared features": _Cases.inner_product,
        "centred features": _Cases.centred_product,
        "feature distance": _Cases.closeness,
        "z-scored cosine": _of_cosines(_Cases.inner_product),
    },
    "typicality": {
        "family resemblance": _Cases.resemblance,
        "feature contrast": _Cases.contrast,
        "feature cosine": _of_cosines(_Cases.resemblance),
        "z-scored cosine": _of_cosines(_Cases.resemblance),
    },
    "induction": {
        "nearest premise": _of_cosines(_Cases.nearest_premise),
        "similarity-coverage": _of_cosines(_Cases.similarity_coverage),
        "feature projection": _Cases.projection,
        "cosine projection": _of_cosines(_Cases.projection),
        "number of premises": _Cases.premises,
    },
}


#: In place of an epoch: the items' inner products, averaged over development.
ALL_AGES = "all"

_AGES = 20
#: The baselines of acquisition, which should fall as its age rises.
FALLING = ("frequency", "feature count", "distinctiveness")
# Most items are half learned well before the modes that hold this share of the table are.
_EARLY_SHARE = 0.8
_SPARE_UNITS = 32

#: A measure, and an epoch or `ALL_AGES`.
Choice = tuple[str, int | str | None]


@dataclass(frozen=True)
class Predicted:
    """One category's predictions by predictor, the model's choices, and its fit at each age."""

    columns: dict[str, Floats]
    choices: dict[str, Choice]
    by_age: dict[Choice, float]


def predict(
    source: Dataset | Run,
    kind: str,
    parts: Sequence[Judgements],
    measure: str | None,
    age: int | None,
    seed: int,
) -> list[Predicted]:
    """The model's and the baselines' predictions of similarity, typicality or induction."""
    measures = MEASURES[kind]
    if measure is not None:
        measures = {measure: measures[one_of("measure", measure, measures)]}
    run = learn(source, seed=seed) if isinstance(source, Dataset) else source
    data, cases = run.data.origin, [_Cases(part) for part in parts]
    default: Choice = next(iter(measures)), run.schedule.epoch(age)
    epochs = sorted({*_scored_ages(run), run.schedule.epoch(age)})
    patterns: dict[Any, Floats] = {one: _pattern(run, one) for one in tracked("Scoring", epochs)}
    people = [spearman_with(part.values) for part in parts]

    def products(own: _Cases, when: int | str | None) -> Floats:
        """They are made when asked for, being large."""
        chosen = patterns.values() if when == ALL_AGES else [patterns[when]]
        return np.asarray(sum(map(own.products, chosen)) / len(chosen))

    def fits_at(when: int | str) -> list[dict[Choice, float]]:
        """For each category, every measure's ρ with people."""
        return [
            {(name, when): rho(one(own, among)) for name, one in measures.items()}
            for own, rho in zip(cases, people, strict=True)
            for among in [products(own, when)]
        ]

    large = sum(len(part.values) for part in parts) > MANY
    by_age = run_many("Scoring", fits_at, [*epochs, ALL_AGES], together=large)
    fits = [reduce(or_, own) for own in zip(*by_age, strict=True)]
    allowed = [choice for choice in fits[0] if age is None or choice[1] == age]
    picks = [
        _pick([fits[other] for other in _apart(part, parts)], allowed, default, fit)
        for part, fit in zip(parts, fits, strict=True)
    ]
    found, spread = [], data.targets.std(axis=0)
    standard = (data.targets - data.targets.mean(axis=0)) / np.where(spread > 0, spread, np.inf)
    for own, fit, pick in zip(cases, fits, picks, strict=True):
        choices = {"model": pick} | ({} if set(picks) == {default} else {"default model": default})
        columns = {
            name: measures[way](own, products(own, when)) for name, (way, when) in choices.items()
        }
        plain, scored = own.products(data.targets), own.products(standard)
        for name, formula in BASELINES[kind].items():
            if np.ptp(values := formula(own, scored if name.startswith("z-scored") else plain)):
                columns[name] = values
        if kind == "typicality":
            columns |= _frequency(data.weights[own.part.items[own.first]])
        at_epochs = {choice: rho for choice, rho in fit.items() if choice[1] != ALL_AGES}
        found.append(Predicted(columns, choices, at_epochs))
    return found


def _pattern(run: Run, epoch: int) -> Floats:
    try:
        return activity(run, epoch)
    except NotApplicableError:
        return run.outputs(epoch)


def _apart(one: Judgements, parts: Sequence[Judgements]) -> list[int]:
    """Which `parts` are like judgements of different categories, and so can pick for `one`."""
    return [
        place
        for place, other in enumerate(parts)
        if one.general == other.general
        and 2 * len(np.intersect1d(one.items, other.items)) < min(len(one.items), len(other.items))
    ]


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


def _frequency(weights: Floats) -> dict[str, Floats]:
    """The baseline of frequency, if these items differ in it."""
    return {"frequency": weights} if np.ptp(weights) > 1e-9 * weights.max() else {}


def _scored_ages(run: Run) -> list[int]:
    """Epochs that span development. An untrained network predicts nothing, or noise."""
    return [epoch for epoch in chosen_epochs(run, None, _AGES + 1) if epoch]


def predict_acquisition(
    source: Dataset | Run, parts: Sequence[Judgements], seed: int, picks_age: bool
) -> list[Predicted]:
    """The model's and the baselines' predictions for each of `parts`."""
    if isinstance(source, Dataset):
        data, courses = source.origin, {"model": _default_course(source, seed)}
    else:
        data, courses = source.data.origin, {"model": _course(source, final_outputs(source))}
    baselines = _frequency(data.weights)
    if baselines and data.one_hot:
        courses["unweighted"] = _default_course(Dataset(targets=data.targets), seed)
    if data.has_features:
        baselines["feature count"] = np.count_nonzero(data.targets, axis=1).astype(float)
    baselines["distinctiveness"] = _distance_to_nearest(data.targets)

    rows = [part.items[_Cases(part).first] for part in parts]
    apart = [_apart(part, parts) for part in parts]
    people = [spearman_with(part.values) for part in parts]
    found = [Predicted({}, {}, {}) for _ in parts]
    for name, (times, unlearned) in courses.items():
        fits = [
            {age: rho(order[own]) for age, order in unlearned.items()}
            for rho, own in zip(people, rows, strict=True)
        ]
        for one, own, others, fit in zip(found, rows, apart, fits, strict=True):
            one.columns[name], one.choices[name] = times[own], ("half learned", None)
            if picks_age and min(map(len, apart)) >= 2:
                age = int(pd.DataFrame(fits).iloc[others].mean().fillna(-1).idxmax())
                one.columns[f"{name} at picked age"] = unlearned[age][own]
                one.choices[f"{name} at picked age"] = "unlearned", age
            if name == "model":
                one.by_age.update({("unlearned", age): rho for age, rho in fit.items()})
    for one, own in zip(found, rows, strict=True):
        one.columns.update({name: each[own] for name, each in baselines.items() if np.ptp(each)})
    return found


def _course(run: Run, final: Floats) -> tuple[Floats, dict[int, Floats]]:
    """When each item is half learned; and at some ages, its rank by the share still unlearned."""
    ages, exact = _scored_ages(run), isinstance(run, TheoryRun)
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
        times = crossing_times(moments, values, 0.5)
    # What is not learned follows the run's end, the least learned last.
    late = 2 * run.schedule.time * (1 - shares[epochs[-1]])
    order = {age: Ranking(-shares[age]).within(np.ones(len(final))) for age in ages}
    return np.where(np.isnan(times), late, times), order


def _default_course(data: Dataset, seed: int) -> tuple[Floats, dict[int, Floats]]:
    """That of the default network; for weighted items, as long and wide as the first modes need."""
    spectrum = data.spectrum
    if spectrum.aligned or not data.one_hot:
        run = learn(data, seed=seed)
        return _course(run, final_outputs(run))
    power = np.cumsum(spectrum.singular_values * spectrum.asymptotes)
    mode = int(np.searchsorted(power, _EARLY_SHARE * power[-1]))
    values, variance = spectrum.singular_values, spectrum.input_variances[mode]
    goal, pi0 = 0.99 * spectrum.asymptotes[mode], default_pi0(spectrum, 2)
    time = theory.time_to_reach(goal, values[mode], variance, pi0, 2)
    # By then a mode of half that strength has barely begun, so weaker ones need no units.
    network = Network(hidden=int(np.count_nonzero(values > values[mode] / 2)) + _SPARE_UNITS)
    # An item's share depends only on inner products, which fewer columns can hold.
    lesson = Dataset(targets=data.targets @ spectrum.output_vectors, weights=data.weights)
    # The order of the items bears larger steps than curves for a figure do.
    stable = theory.stable_rate(float(np.linalg.norm(lesson.targets, 2)), data.weights.max(), 2)
    rate = max(default_rate(data, 2), round_down(min(0.2 / values[0], 0.8 * float(stable)), 2))
    epochs = math.ceil(float(time) / rate)
    run = learn(lesson, network, epochs=epochs, rate=rate, records=1, seed=seed)
    return _course(run, lesson.targets)


def _distance_to_nearest(table: Floats) -> Floats:
    """How far each row lies from the nearest other one."""
    blocks = np.array_split(table, math.ceil(len(table) ** 2 / 1e7))
    squares = [np.partition(squared_distances(block, table), 1, axis=1)[:, 1] for block in blocks]
    return np.asarray(np.sqrt(np.concatenate(squares)))
