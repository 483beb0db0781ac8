"""An experiment's measures as arrays by condition, and the tables of statistics made from them."""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from deeplinear.arrays import Floats
from deeplinear.language import measures, statistics
from deeplinear.language.statistics import estimate
from deeplinear.lexicon.experiments import (
    Experiment,
    Label,
    chain_name,
    generation_number,
    natural_order,
)

#: The least and the most that each measure can be.
Limits = dict[str, tuple[float, float]]

# The last generation is the latest that so many of the chains reach.
_SHARED = 0.75
# Two starting languages are one if they agree on this share of the meanings.
_SAME = 0.85
# Starting languages are at chance if their structures' combined z is below this.
_CHANCE_Z = 3.0
_CARRY_OVER = ("carry_over", "carry_over_low", "carry_over_high")
_CONTRAST_COLUMNS = [
    "condition", "other", "measure", "at", "difference", "low", "high", "t", "df", "p", "g", "n",
    "other_n", "paired",
]  # fmt: skip


@dataclass(frozen=True, eq=False)
class Condition:
    """One condition's measures, each as chains × generations with NaN where it is undefined.

    Attributes:
        levels: Its values in the contrasted columns.
        stratum: Those in the other `by` columns. Conditions are contrasted only within one.
        shared: The generations that most of its chains have.
        starts: Each chain's first words, by which chains are paired across conditions.
        teaches: False for the partners in pairs, whose parents are in another condition.
    """

    label: Label
    levels: tuple[Label, ...]
    stratum: tuple[Label, ...]
    generations: list[Label]
    values: dict[str, Floats]
    shared: list[Label]
    starts: tuple[Any, ...]
    random_start: bool
    teaches: bool

    @property
    def times(self) -> Floats:
        """The generations' numbers. A start that has only a name comes just before the next."""
        times = np.array(list(map(generation_number, self.generations)), dtype=float)
        if not np.isfinite(times[0]):
            times[0] = min(times[1] - 1, 0) if len(times) > 1 else 0
        return times

    def summary(self, name: str, at: Label) -> Floats:
        """One number from each chain. The experimenter's language is no part of a mean or slope."""
        values, learners = self.values[name], slice(int(self.random_start), None)
        if at == "slope":
            return statistics.slopes(values[:, learners], self.times[learners])
        if at == "mean":
            return np.asarray(pd.DataFrame(values[:, learners]).mean(axis=1), dtype=float)
        if at not in self.generations:
            return np.full(len(values), np.nan)
        return values[:, self.generations.index(at)]


def starts_at_random(experiment: Experiment) -> bool:
    """Whether the first generation is the experimenter's, to judge by its words.

    It is if chains share it, if its structure is at chance, or if every chain begins with the same
    number of distinct words and they then part.
    """
    chains = [list(lexicons.values()) for lexicons in experiment.chains.values()]
    if not (chains := [lexicons for lexicons in chains if len(lexicons) > 1]):
        return False
    starts, heirs = ([lexicons[place] for lexicons in chains] for place in (0, 1))
    counts = [{measures.distinct(lexicon) for lexicon in side} for side in (starts, heirs)]
    shared = len({tuple(start.words) for start in starts}) < len(starts)
    if shared or len(counts[0]) == 1 < len(counts[1]):
        return True
    scores = [z for start in starts[:50] if not math.isnan(z := measures.exact_z(start))]
    return not scores or sum(scores) / math.sqrt(len(scores)) < _CHANCE_Z


def conditions_of(
    table: pd.DataFrame,
    experiment: Experiment,
    contrasted: list[str],
    names: list[str],
    random_start: bool,
) -> list[Condition]:
    """The conditions in the `table` of the experiment's measures."""
    apart = [name for name in experiment.by_columns if name not in contrasted]
    groups: dict[tuple[Label, ...], dict[tuple[Label, ...], dict[Label, Any]]] = {}
    for row in table.to_dict("records"):
        chains = groups.setdefault(tuple(row[name] for name in (*contrasted, *apart)), {})
        chain = chains.setdefault(tuple(row[name] for name in experiment.chain_columns), {})
        chain[row.get(experiment.generation_column or "", 0)] = [row[name] for name in names]
    absent, found = [math.nan] * len(names), []
    for labels, chains in groups.items():
        generations = sorted(set().union(*chains.values()), key=natural_order)
        cube = [[chain.get(one, absent) for one in generations] for chain in chains.values()]
        shares = np.mean([[one in chain for one in generations] for chain in chains.values()], 0)
        starts = [next(iter(experiment.chains[key].values())) for key in chains]
        levels = dict(zip((*contrasted, *apart), labels, strict=True))
        speaker, teacher = experiment.teacher or ("", None)
        teaches = levels.get(speaker, teacher) == teacher
        has_start = teaches or generations[0] == experiment.generations[0]
        found.append(
            Condition(
                labels[0] if len(labels) == 1 else chain_name(labels) or "all",
                labels[: len(contrasted)],
                labels[len(contrasted) :],
                generations,
                dict(zip(names, np.moveaxis(np.array(cube, dtype=float), 2, 0), strict=True)),
                list(itertools.compress(generations, shares >= min(_SHARED, shares.max()))),
                tuple(frozenset(zip(one.meanings.rows, one.words, strict=True)) for one in starts),
                random_start and has_start and len(generations) > 1,
                teaches,
            )
        )
    return found


def means(conditions: list[Condition], limits: Limits, at: Label | None = None) -> pd.DataFrame:
    """Each measure's mean in each condition: in every generation, or of the summaries `at`."""
    rows = []
    for one in conditions:
        ats = one.generations if at is None else [one.shared[-1] if at == "last" else at]
        for where, name in itertools.product(ats, limits):
            own = (-math.inf, math.inf) if at == "slope" else limits[name]
            rows.append((one.label, where, name, *estimate(one.summary(name, where), own)))
    labels = ["condition", "generation" if at is None else "at", "measure"]
    return pd.DataFrame(rows, columns=[*labels, *statistics.Estimate._fields])


def trends(conditions: list[Condition]) -> pd.DataFrame:
    """Each measure's course in each condition, beside Page's own test."""
    return pd.DataFrame(
        {
            "condition": condition.label,
            "measure": name,
            **statistics.course_of(values, condition.times, condition.random_start),
            **({} if condition.teaches else dict.fromkeys(_CARRY_OVER, math.nan)),
            **statistics.page_test(values),
        }
        for condition in conditions
        for name, values in condition.values.items()
    )


def side_by_side(
    conditions: Sequence[Condition], name: str, at: Label
) -> tuple[list[Floats], Label]:
    """The chains' summaries as `statistics.effect` takes them, and the generation that `at` means.

    They are one group if most chains have a partner with the same start in every condition.
    """
    first = conditions[0]
    if at == "last":
        shared = [one for one in first.shared if all(one in other.shared for other in conditions)]
        at = (shared or first.shared)[-1]
    columns = [condition.summary(name, at) for condition in conditions]
    groups = [column[:, None] for column in columns]
    orders = np.array([_partners(first.starts, one.starts) for one in conditions])
    orders = orders[:, (orders >= 0).all(axis=0)]
    if len(first.generations) > 1 and orders.shape[1] >= max(2, _SHARED * max(map(len, columns))):
        groups = [np.transpose([own[order] for own, order in zip(columns, orders, strict=True)])]
    return [group[~np.isnan(group).any(axis=1)] for group in groups], at


@functools.lru_cache(maxsize=64)
def _partners(starts: tuple[Any, ...], others: tuple[Any, ...]) -> list[int]:
    """For each start, the only one of `others` that is the same but for a slip; else −1."""
    alike = np.array([[len(one & other) >= _SAME * len(one) for other in others] for one in starts])
    alone = alike & (alike.sum(axis=0) == 1) & (alike.sum(axis=1, keepdims=True) == 1)
    return list(np.where(alone.any(axis=1), alone.argmax(axis=1), -1))


def pairs(conditions: list[Condition]) -> Iterator[tuple[Condition, Condition]]:
    """The conditions that can be contrasted."""
    for first, second in itertools.combinations(conditions, 2):
        if first.stratum == second.stratum and set(first.generations) & set(second.generations):
            yield first, second


def contrasts(conditions: list[Condition], *ats: Label) -> pd.DataFrame:
    """Each pair's difference in each measure, with Holm's correction over the pairs."""
    rows = []
    for at, (first, second) in itertools.product(ats, pairs(conditions)):
        for name in first.values:
            groups, where = side_by_side((first, second), name, at)
            found = statistics.effect(groups, np.array([[1.0, -1.0]]))
            one, other = (estimate(column) for group in groups for column in group.T)
            t = np.sign(found.difference) * math.sqrt(found.f)
            test = (*found[:3], t, found.df, found.p, statistics.hedges_g(one, other))
            labels = first.label, second.label, name, where
            rows.append((*labels, *test, one.n, other.n, len(groups) == 1))
    table = pd.DataFrame(rows, columns=_CONTRAST_COLUMNS)
    families = table.groupby(["measure", *["at"] * (len(ats) > 1)])["p"]
    table["p_holm"] = families.transform(lambda p: statistics.holm(p.to_numpy(float)))
    return table


def effects(conditions: list[Condition], factors: list[str], *ats: Label) -> pd.DataFrame:
    """The main effects and interactions, if two or more `factors` are fully crossed."""
    from scipy.linalg import helmert

    levels = [list(dict.fromkeys(one.levels[n] for one in conditions)) for n in range(len(factors))]
    cells, rows = {one.levels: one for one in conditions}, []
    crossed = len(cells) == len(conditions) == math.prod(map(len, levels))
    if len(factors) > 1 and crossed and min(map(len, levels)) > 1:
        ordered = [cells[cell] for cell in itertools.product(*levels)]
        terms = sorted(itertools.product((True, False), repeat=len(factors)), key=sum)[1:]
        for at, name, term in itertools.product(ats, ordered[0].values, terms):
            weights = np.ones((1, 1))
            for own, varies in zip(levels, term, strict=True):
                mean = np.full((1, len(own)), 1 / len(own))
                weights = np.kron(weights, helmert(len(own)) * math.sqrt(2) if varies else mean)
            groups, where = side_by_side(ordered, name, at)
            label = " × ".join(itertools.compress(factors, term))
            rows.append((label, name, where, *statistics.effect(groups, weights), len(groups) == 1))
    columns = ["effect", "measure", "at", *statistics.Effect._fields, "paired"]
    return pd.DataFrame(rows, columns=columns)
