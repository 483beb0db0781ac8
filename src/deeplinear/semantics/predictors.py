"""What a network, or the bare table, predicts for each of people's judgements."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from deeplinear.arrays import Floats, Ints
from deeplinear.io.tables.judgements import Judgements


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
        return np.array([self.places[first[0]][0] for first, _ in self.judgements.cases])

    @cached_property
    def second(self) -> Ints:
        """The second of each pair."""
        return np.array([self.places[end][0] for _, end in self.judgements.cases])

    @cached_property
    def arguments(self) -> list[tuple[Ints, Ints]]:
        """Each argument's premises, and the items of its conclusion."""
        return [
            (np.concatenate([self.places[name] for name in premises]), self.places[end])
            for premises, end in self.judgements.cases
        ]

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
