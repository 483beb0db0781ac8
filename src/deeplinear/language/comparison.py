"""An experiment's measures by condition: means, trends, contrasts, and the chains needed next."""

import functools
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from deeplinear.arrays import Floats
from deeplinear.core.labels import first_few
from deeplinear.errors import InputError, invalid, unknown_name
from deeplinear.io.cells.columns import ColumnFinder
from deeplinear.language import statistics
from deeplinear.language.catalogue import NO_PARENT, Choice, WordMeasure, word_measures
from deeplinear.language.statistics import Difference, Estimate
from deeplinear.language.tables import measure, undefined_counts
from deeplinear.lexicon.experiments import (
    Experiment,
    Label,
    chain_name,
    generation_number,
    natural_order,
)

_SUMMARIES = ("last", "mean", "slope")
_MOST_CONTRASTED = 50
_CONTRAST_COLUMNS = ["condition", "other", "measure", "at", *Difference._fields, "n", "other_n"]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What `compare` found. The chain is the unit throughout, and intervals are 95%.

    Attributes:
        means: For each `condition`, `generation` and `measure`, the `mean` with its interval
            (`low`, `high`), and the `sd` and number `n` of the chains in which it is defined.
        trends: For each `condition` and `measure`, Page's test over the generations: `page_l`,
            `p` for a rise, `p_fall`, its `method`, and the `n` chains that have every generation.
            Then the chains' mean `slope` a generation, with `slope_low` and `slope_high`.
        contrasts: For each `condition`, `other` condition and `measure`, the `difference` (the
            first less the other) `at` a generation, with `low`, `high`, Welch's `t`, `df` and `p`,
            Hedges' `g`, the chains `n` and `other_n`, and `p_holm`, corrected over the pairs.
        summaries: As `means`, for the one number a chain that contrasts and `power` use.
        chains: Each lexicon's measures, as `measure` gives them.
        measures: The measures that were compared.
        shown: The names of those that the figure and the terminal show.
        name: The experiment's.
        notes: What was left out, or could not be tested.
    """

    means: pd.DataFrame
    trends: pd.DataFrame
    contrasts: pd.DataFrame
    summaries: pd.DataFrame
    chains: pd.DataFrame
    measures: tuple[WordMeasure, ...]
    shown: tuple[str, ...]
    name: str
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        count = self.means["condition"].nunique()
        return f"Comparison({self.name!r}, {count} conditions, {len(self.measures)} measures)"

    def power(
        self, effect: float | Mapping[str, float], power: float = 0.8, alpha: float = 0.05
    ) -> pd.DataFrame:
        """The chains that each of two conditions needs, if they vary as this experiment's do.

        Args:
            effect: The difference to be shown, in each measure's own units: {"structure": 0.1}. A
                lone number is for structure, or for the one measure that was compared.
            power: The wanted chance of a significant result.
            alpha: The level of the two-sided t-test.

        Returns:
            For each `measure` and `condition`: the `effect`, the `sd` among its `n` chains, and the
            `chains` needed (see `chains_needed`). A few chains tell their spread only roughly, so
            `cautious_chains` takes the upper 95% confidence limit of `sd`. Both are missing where
            the chains do not vary.
        """
        names = [one.name for one in self.measures]
        if not hasattr(effect, "items"):
            effect = {names[0] if len(names) == 1 else "structure": effect}
        rows = []
        for name, size in effect.items():
            if name not in names:
                raise unknown_name("compared measure", name, names)
            for row in self.summaries[self.summaries["measure"] == name].to_dict("records"):
                needed: list[int | None] = [None, None]
                if row["sd"] > 0:
                    spreads = row["sd"], statistics.upper_sd(row["sd"], row["n"])
                    needed = [statistics.chains_needed(size, sd, power, alpha) for sd in spreads]
                kept = {key: row[key] for key in ("measure", "condition", "at", "sd", "n")}
                rows.append(
                    kept | {"effect": size, "chains": needed[0], "cautious_chains": needed[1]}
                )
        if not rows:
            raise invalid("effect", "a difference for at least one measure", effect)
        return pd.DataFrame(rows).astype({"chains": "Int64", "cautious_chains": "Int64"})


@dataclass(frozen=True, eq=False)
class _Condition:
    """One condition's measures, each as chains × generations with NaN where it is undefined.

    Conditions are contrasted only within a `stratum`: the same values of the other `by` columns.
    """

    label: Label
    stratum: tuple[Label, ...]
    generations: list[Label]
    values: dict[str, Floats]

    @property
    def times(self) -> Floats:
        """The generations' numbers. A start that has only a name comes just before the next."""
        times = np.array(list(map(generation_number, self.generations)), dtype=float)
        if not np.isfinite(times[0]):
            times[0] = min(times[1] - 1, 0) if len(times) > 1 else 0
        return times

    def summary(self, name: str, at: Label) -> Estimate:
        """The mean over chains of one number from each."""
        values = self.values[name]
        if at == "slope":
            return statistics.estimate(statistics.slopes(values, self.times))
        # The starting lexicon is the experimenter's, so it is no part of a chain's mean.
        columns = self.times > 0 if at == "mean" else [one == at for one in self.generations]
        return statistics.estimate(pd.DataFrame(values[:, columns]).mean(axis=1).to_numpy(float))


def compare(
    experiment: Experiment,
    condition: str | Sequence[str] | None = None,
    *,
    measures: Choice = None,
    at: Label = "last",
    permutations: int | None = None,
    seed: int = 0,
) -> Comparison:
    """Means, trends and contrasts of an experiment's measures, by condition.

    The chain is the unit, and conditions are never pooled. In pairs, a generation's lexicon is its
    teacher's, unless the column of speakers is among the conditions.

    Args:
        experiment: From `read_experiment`, with the conditions' columns in `by`.
        condition: The columns whose values are contrasted; by default all of `by`. The rest of
            `by` is kept apart, and not contrasted.
        measures: Which to compare; by default the usual ones, your own, and `raw_error`.
        at: What contrasts take from each chain: a generation, the "last" one, the "mean" over those
            after the start, or the "slope".
        permutations: For `mantel_z`, as in `measure`.
        seed: The seed of the permutations.

    Returns:
        The tables, and `power` for the size of the next experiment.

    Examples:
        >>> import deeplinear as dl
        >>> experiment = dl.read_experiment(
        ...     "examples/simulated_experiment.csv",
        ...     meaning="shape,colour,motion",
        ...     signal="word",
        ...     chain="chain",
        ...     generation="generation",
        ... )
        >>> trends = dl.language.compare(experiment, measures="structure").trends
        >>> bool(trends["p"][0] < 0.05)
        True
    """
    if not isinstance(experiment, Experiment):
        raise invalid(
            "experiment", "an Experiment, from read_experiment", type(experiment).__name__
        )
    at = _checked_at(at, experiment)
    contrasted, notes = _columns(experiment, condition), []
    if experiment.teacher is not None:
        speaker, teacher = experiment.teacher
        if speaker in contrasted:
            # Partners are not independent, so they are listed and not contrasted.
            contrasted.remove(speaker)
        else:
            experiment = experiment.teachers()
            notes.append(
                f"Each generation's lexicon is its teacher's ({speaker} = {teacher}). To list the "
                f"partners too, add {speaker!r} to `condition`."
            )
    chosen = [one for one in word_measures(measures or "usual,raw_error") if one.averaged]
    if not chosen:
        raise InputError("A mean of p-values tests nothing. Put mantel_z in `measures`.")
    table = measure(experiment, permutations, seed, measures=chosen)
    chosen = [one for one in chosen if one.name in table and table[one.name].notna().any()]
    notes += [
        f"Left out of {count:,} of {len(table):,} lexicons, as undefined: {why}."
        for why, count in undefined_counts(table).items()
    ]
    if not chosen:
        why = table["undefined"][0] or NO_PARENT
        raise InputError(f"None of these measures is defined ({why}). Choose other `measures`.")
    names = [one.name for one in chosen]
    conditions = list(_conditions(table, contrasted, names))
    trends = pd.DataFrame(_trends(conditions))
    summaries = pd.DataFrame(_summaries(conditions, at))
    headline = [one.name for one in chosen if one.headline or measures is not None]
    return Comparison(
        pd.DataFrame(_means(conditions)),
        trends,
        _contrasts(conditions, at),
        summaries,
        table,
        tuple(chosen),
        tuple(headline or names),
        experiment.name,
        (*notes, *_design_notes(conditions, trends)),
    )


def _checked_at(at: Label, experiment: Experiment) -> Label:
    known: dict[str, Label] = {name: name for name in _SUMMARIES}
    if len(experiment.generations) < 2:
        known = {"last": "last"}
    known |= {str(generation): generation for generation in experiment.generations}
    if str(at) not in known:
        raise invalid("at", f"one of {first_few(list(known), 16)}", at)
    return known[str(at)]


def _columns(experiment: Experiment, condition: str | Sequence[str] | None) -> list[str]:
    if condition is None:
        speaker = (experiment.teacher or ())[:1]
        return [name for name in experiment.by_columns if name not in speaker]
    columns = experiment.chain_columns
    try:
        places = ColumnFinder(columns or ("",), frozenset()).several(condition)
    except InputError:
        known = first_few(columns) or "none"
        raise InputError(
            f"`condition` must be among the columns that tell chains apart ({known}); got "
            f"{condition!r}. Read the experiment with that column in `by`."
        ) from None
    return [columns[place] for place in places]


def _conditions(
    table: pd.DataFrame, contrasted: list[str], names: list[str]
) -> Iterator[_Condition]:
    apart = [name for name in table.attrs["by_columns"] if name not in contrasted]
    groups: dict[tuple[Label, ...], dict[tuple[Label, ...], dict[Label, Any]]] = {}
    for row in table.to_dict("records"):
        chains = groups.setdefault(tuple(row[name] for name in (*contrasted, *apart)), {})
        chain = chains.setdefault(tuple(row[name] for name in table.attrs["chain_columns"]), {})
        chain[row.get(table.attrs["generation_column"], 0)] = [row[name] for name in names]
    absent = [math.nan] * len(names)
    for labels, chains in groups.items():
        generations = sorted(set().union(*chains.values()), key=natural_order)
        cube = [[chain.get(one, absent) for one in generations] for chain in chains.values()]
        values = dict(zip(names, np.moveaxis(np.array(cube, dtype=float), 2, 0), strict=True))
        label = labels[0] if len(labels) == 1 else chain_name(labels) or "all"
        yield _Condition(label, labels[len(contrasted) :], generations, values)


def _means(conditions: list[_Condition]) -> Iterator[dict[str, Any]]:
    for condition in conditions:
        for place, generation in enumerate(condition.generations):
            for name, values in condition.values.items():
                labels = {"condition": condition.label, "generation": generation, "measure": name}
                yield labels | statistics.estimate(values[:, place])._asdict()


def _trends(conditions: list[_Condition]) -> Iterator[dict[str, Any]]:
    for condition in conditions:
        for name, values in condition.values.items():
            # No chain has an error in its first generation, and that must not cost them all.
            defined = values[:, ~np.isnan(values).all(axis=0)]
            complete = defined[~np.isnan(defined).any(axis=1)]
            slope = condition.summary(name, "slope")
            yield {
                "condition": condition.label,
                "measure": name,
                **statistics.page_test(complete),
                **statistics.course_of(values, condition.times, random_start=True),
                "n": len(complete) if defined.size else 0,
                "slope": slope.mean,
                "slope_low": slope.low,
                "slope_high": slope.high,
            }


def _summaries(conditions: list[_Condition], at: Label) -> Iterator[dict[str, Any]]:
    for condition in conditions:
        where = condition.generations[-1] if at == "last" else at
        for name in condition.values:
            labels = {"condition": condition.label, "at": where, "measure": name}
            yield labels | condition.summary(name, where)._asdict()


def _contrasts(conditions: list[_Condition], at: Label) -> pd.DataFrame:
    if len(conditions) > _MOST_CONTRASTED:
        conditions = []
    summary = functools.cache(_Condition.summary)
    rows = []
    for first, second in itertools.combinations(conditions, 2):
        shared = [one for one in first.generations if one in second.generations]
        if first.stratum != second.stratum or not shared:
            continue
        where = shared[-1] if at == "last" else at
        for name in first.values:
            one, other = summary(first, name, where), summary(second, name, where)
            found = statistics.difference(one, other)
            rows.append((first.label, second.label, name, where, *found, one.n, other.n))
    table = pd.DataFrame(rows, columns=_CONTRAST_COLUMNS)
    families = table.groupby("measure")["p"]
    table["p_holm"] = families.transform(lambda p: statistics.holm(p.to_numpy(float)))
    return table


def _design_notes(conditions: list[_Condition], trends: pd.DataFrame) -> Iterator[str]:
    sizes = {one.label: len(next(iter(one.values.values()))) for one in conditions}
    if lone := [str(label) for label, size in sizes.items() if size < 2]:
        yield (
            f"One chain gives no interval and no test, as in {first_few(lone)}. Name the column of "
            "chains, or of independent participants, with `chain`."
        )
    if len(conditions) > _MOST_CONTRASTED:
        yield f"Beyond {_MOST_CONTRASTED} conditions there are no contrasts. Narrow with `where`."
    short = trends[(trends["n"] < trends["condition"].map(sizes)) & (trends["n"] > 0)]
    if len(short):
        yield (
            "Page's test takes only the chains that have a value in every generation, which leaves "
            f"some out for {first_few(list(dict.fromkeys(short['measure'])))}."
        )
