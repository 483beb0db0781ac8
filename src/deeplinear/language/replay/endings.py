"""How chains of people and of models end."""

import numpy as np
import pandas as pd

from deeplinear.arrays import Floats
from deeplinear.language import measures
from deeplinear.language.replay.lessons import conditions
from deeplinear.language.statistics import estimate
from deeplinear.lexicon.experiments import Experiment, Label, parents_in

MEASURES = ("structure", "distinct", "transmission_error")


def last_measures(
    experiment: Experiment, ends: dict[tuple[Label, ...], Label], count: int = 1
) -> Floats:
    """`MEASURES` of `count` generations up to each chain's end, shape (chains, count, measures).

    The end comes first. A starting language counts only if the chain ends with it.
    """
    values = np.full((len(ends), count, len(MEASURES)), np.nan)
    for row, (chain, end) in enumerate(ends.items()):
        lexicons = experiment.chains[chain]
        labels, parents = list(lexicons), parents_in(lexicons)
        for column, label in enumerate(labels[labels.index(end) : 0 : -1][:count] or [end]):
            own, parent = lexicons[label], parents.get(label)
            error = np.nan if parent is None else measures.transmission_error(own, parent)
            values[row, column] = measures.structure(own), measures.distinct(own), error
    return values


def ends_of(people: Experiment, models: Experiment) -> list[dict[tuple[Label, ...], Label]]:
    """For people and for models, the last generation that each chain's models reached."""
    ends = {chain: list(lexicons)[-1] for chain, lexicons in models.chains.items()}
    return [{chain[: len(people.chain_columns)]: end for chain, end in ends.items()}, ends]


def ending_table(people: Experiment, models: Experiment) -> pd.DataFrame:
    """For each condition, "People" and "Models", and measure: the `mean`, `low`, `high`, `sd`, `n`.

    The column of conditions is left out if there is only one.
    """
    rows, several = [], len(conditions(people)) > 1
    for name, experiment, ends in zip(
        ("People", "Models"), (people, models), ends_of(people, models), strict=True
    ):
        for condition, chains in conditions(experiment).items():
            values = last_measures(experiment, {one: ends[one] for one in chains if one in ends})
            labels = dict(zip(people.by_columns, condition, strict=True)) if several else {}
            rows += [
                {**labels, "of": name, "measure": measure, **estimate(column)._asdict()}
                for measure, column in zip(MEASURES, values[:, 0].T, strict=True)
            ]
    return pd.DataFrame(rows)
