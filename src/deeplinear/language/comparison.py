"""`compare`: whether structure accumulates, how conditions differ, and the chains needed next."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from deeplinear import plot
from deeplinear.core.labels import first_few
from deeplinear.errors import InputError, invalid, unknown_name
from deeplinear.io.cells.selection import ColumnFinder
from deeplinear.language import conditions as by_condition
from deeplinear.language.catalogue import NO_PARENT, Choice, WordMeasure, word_measures
from deeplinear.language.conditions import Condition
from deeplinear.language.statistics import chains_needed, estimate, upper_sd
from deeplinear.language.tables import measure, measure_columns, undefined_notes
from deeplinear.lexicon.experiments import Experiment, Label, generation_number
from deeplinear.results.parts import Column, Detail, Figure, Table
from deeplinear.results.result import LazyResult, Result
from deeplinear.results.wording import (
    between,
    counted,
    decimals,
    interval_text,
    joined,
    p_text,
    rough,
)

_WHEN = {"mean": "Over all learners", "slope": "In the slopes"}
_NEEDED = ("chains", "cautious_chains")
_MOST_CONTRASTED, _LEVEL = 50, 0.05
# With fewer chains no pattern of their signs is rare enough for a two-sided test at 5%.
_FEWEST_FOR_A_TREND = 6
_THREE = decimals(3)
#: How the interval of a mean over chains is shown.
INTERVAL = Column("Interval", "Its 95% interval, over chains.", between(".3f"))
COLUMNS: dict[Any, Column] = {
    "measure": Column("Measure", "What is measured of each lexicon."),
    "effect": Column("Effect", "A column of conditions, an interaction, or a planned difference."),
    "condition": Column("Condition", "A group of chains.", str),
    "other": Column("Less", "The condition that is subtracted.", str),
    "generation": Column("Generation", "The learner's place in its chain.", str),
    "at": Column("At", "A generation, or the mean or slope over a chain's learners.", str),
    "mean": Column("Mean", "Over the chains.", _THREE),
    "difference": Column("Difference", "Between the conditions' means.", _THREE),
    ("low", "high"): INTERVAL,
    "sd": Column("SD", "The standard deviation between chains.", rough),
    "n": Column("n", "How many chains have a value."),
    "other_n": Column("Other n", "The same in the other condition."),
    "p": Column("p", "Two-sided, by Welch's test, or the paired test.", p_text),
    "p_holm": Column("p, Holm", "The same, corrected for the number of pairs.", p_text),
    "paired": Column("Paired", "Whether chains with one starting language are paired."),
    "chains": Column("Needed", "Chains in each condition, for a power of 80% at the 5% level."),
    "cautious_chains": Column("Cautious", "The same at the upper 95% limit of the SD."),
}
TRENDS: dict[Any, Column] = {key: COLUMNS[key] for key in ("measure", "condition", "n")} | {
    "first_step": Column(
        "First step", "From the experimenter's language to the first learner's.", _THREE
    ),
    "slope": Column("Slope", "The change with each later learner.", _THREE),
    ("slope_low", "slope_high"): INTERVAL,
    "p": Column("p, rise", "One-sided, from flipping the signs of the chains' trends.", p_text),
    "p_fall": Column("p, fall", "The same for a fall.", p_text),
    "carry_over": Column(
        "Carry-over", "The slope of a learner's value on its parent's.", decimals(2)
    ),
}
_PAGE: dict[Any, Column] = {key: COLUMNS[key] for key in ("measure", "condition")} | {
    ("first_step_low", "first_step_high"): replace(INTERVAL, heading="First step"),
    ("carry_over_low", "carry_over_high"): replace(INTERVAL, heading="Carry-over", text=between()),
    "page_l": Column(
        "Page's L", "For a rise over all generations, as papers report it.", decimals(1)
    ),
    "page_l_fall": Column("L, fall", "The same for a fall.", decimals(1)),
    "page_p": Column(
        "Page's p", "It takes drift for a trend, so use it only to check a paper.", p_text
    ),
}
_TIDY = {
    "chain_id": Column("Chain", "Unique across conditions."),
    "time": Column("Time", "The learner, from 0."),
}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(LazyResult):
    """What `compare` found. The chain is the unit throughout, and intervals are 95%.

    Attributes:
        means: For each `condition`, `generation` and `measure`, the `mean` with its interval
            (`low`, `high`), and the `sd` and number `n` of the chains in which it is defined.
        trends: For each `condition` and `measure`, what `course` gives. Then Page's own test over
            all generations: `page_l`, `page_p`, the same for a fall, `page_n` and its `method`.
        contrasts: For each `condition`, `other` condition and `measure`, the `difference` (the
            first less the other) `at` a generation, with `low`, `high`, `t`, `df` and `p`, Hedges'
            `g`, the chains `n` and `other_n`, and `p_holm`, corrected over the pairs. The test is
            Welch's, or the `paired` one where the conditions share their starting languages.
        course_contrasts: The same for each chain's mean and slope over its learners.
        effects: For fully crossed conditions, each main `effect` and interaction, with `f` and `p`.
        summaries: As `means`, for the one number a chain that contrasts and `power` use.
        chains: Each lexicon's measures, as `measure` gives them.
        tidy: The same for a mixed model: `chain_id` is unique across conditions, and `time` counts
            the learners from 0. The experimenter's language, if there is one, has `is_start` 1.
        measures: The measures that were compared.
        shown: The names of those that the answer and the figure show.
        random_start: Whether the first generation was taken as the experimenter's.
        planned: The table of `power`, if `planning` added one.
        look: Arguments for `plot.conditions`.
    """

    means: pd.DataFrame
    trends: pd.DataFrame
    contrasts: pd.DataFrame
    course_contrasts: pd.DataFrame
    effects: pd.DataFrame
    summaries: pd.DataFrame
    chains: pd.DataFrame
    tidy: pd.DataFrame
    measures: tuple[WordMeasure, ...]
    shown: tuple[str, ...]
    random_start: bool
    conditions: list[Condition]
    at: Label
    name: str
    notes: tuple[str, ...]
    planned: pd.DataFrame | None = None
    look: Mapping[str, Any] | None = None

    def present(self) -> Result:
        caption = (
            "Means over chains with their 95% intervals, which are in means.csv. Where conditions "
            "have panels of their own, thin lines are single chains, which are in measures.csv."
        )
        figure = Figure("Conditions", caption, lambda: plot.conditions(self, **(self.look or {})))
        return Result(
            title=f"{self.name}: trends and contrasts",
            answer=list(filter(None, (self._course(), self._differences(), self._plan()))),
            tables=self._tables(),
            figures={"conditions": figure},
            values={"random_start": self.random_start},
        )

    def _tables(self) -> dict[str, Table]:
        """The attributes' tables, and the main measure's rows for the terminal."""
        source, title, brief = self.trends, "Trends", TRENDS
        if self.trends["slope"].isna().all():
            source, title, brief = self.summaries, "Means by condition", COLUMNS
        main = pd.concat(source[source["measure"] == one.name] for one in self._headline)
        headers = {one.name: one.header for one in self.measures}
        brief = brief | {"measure": replace(COLUMNS["measure"], text=headers.__getitem__)}
        if len(self.conditions) == 1:
            del brief["condition"]
        whole, lexicons = "Contrasts of the whole course", measure_columns(self.chains)
        tables = {
            "means": Table("Means", self.means, COLUMNS),
            "trends": Table("Trends: intervals, and Page's own test", self.trends, _PAGE),
            "main": Table(title, main, brief, leads=True, in_json=False),
            "summaries": Table("What is contrasted", self.summaries, COLUMNS),
            "contrasts": Table("Contrasts", self.contrasts, COLUMNS),
            "course_contrasts": Table(whole, self.course_contrasts, COLUMNS),
            "effects": Table("Main effects and interactions", self.effects, COLUMNS),
            "measures": Table("Each lexicon", self.chains, lexicons, in_json=False),
            "tidy": Table("For a mixed model", self.tidy, _TIDY, in_json=False),
        }
        if self.planned is not None:
            tables["power"] = Table("Chains needed", self.planned, COLUMNS)
        return tables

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
            the chains do not vary. Where conditions share their starting languages, a row is for a
            pair of them, and `sd` is that of the paired differences.
        """
        names = [one.name for one in self.measures]
        if not hasattr(effect, "items"):
            effect = {names[0] if len(names) == 1 else "structure": effect}
        rows = []
        for name, size in effect.items():
            if name not in names:
                raise unknown_name("compared measure", name, names)
            for label, at, sd, count, paired in self._spreads(name):
                row = {"measure": name, "condition": label, "at": at, "sd": sd, "n": count}
                needed = {
                    key: chains_needed(size, one, power, alpha, paired=paired) if sd > 0 else None
                    for key, one in zip(_NEEDED, (sd, upper_sd(sd, max(count, 2))), strict=True)
                }
                rows.append({**row, "effect": size, **needed, "paired": paired})
        if not rows:
            raise invalid("effect", "a difference for at least one measure", effect)
        return pd.DataFrame(rows).astype(dict.fromkeys(_NEEDED, "Int64"))

    def planning(self, effect: float | Mapping[str, float]) -> "Comparison":
        """The same comparison, with `power` for this `effect` in its answer and tables."""
        return replace(self, planned=self.power(effect))

    def drawn_as(self, order: Mapping[str, str], **look: Any) -> "Comparison":
        """The same comparison, whose figure has these arguments of `plot.conditions`."""
        known = {_spoken(one.label): str(one.label) for one in self.conditions}
        for name in order.keys() - known.keys():
            raise unknown_name("condition", name, known)
        return replace(self, look=look | {"order": {known[n]: new for n, new in order.items()}})

    def _spreads(self, name: str) -> list[tuple[Label, Label, float, int, bool]]:
        """Each paired difference, or else each condition, with its `at`, `sd`, `n` and `paired`."""
        found: list[Any] = []
        for first, second in by_condition.pairs(self.conditions[:_MOST_CONTRASTED]):
            groups, at = by_condition.side_by_side((first, second), name, self.at)
            if len(groups) == 1:
                gaps = estimate(groups[0][:, 0] - groups[0][:, 1])
                found.append((f"{first.label} − {second.label}", at, gaps.sd, gaps.n, True))
        own = self.summaries[self.summaries["measure"] == name]
        return found or [(row.condition, row.at, row.sd, row.n, False) for row in own.itertuples()]

    @property
    def _headline(self) -> list[WordMeasure]:
        """The measures that are shown. The answer is about the first."""
        shown = (one for one in self.measures if one.name in self.shown)
        return sorted(shown, key=lambda one: one.name != "structure")

    def _course(self) -> str:
        lineages = [one for one in self.conditions if one.teaches] or self.conditions
        main, count = self._headline[0], sum(len(one.starts) for one in lineages)
        said = [f"{self.name} has {counted(count, 'chain')}"]
        said[0] += f" in {len(lineages):,} conditions." if len(lineages) > 1 else "."
        if all(len(one.generations) < 2 for one in self.conditions):
            return said[0]
        first = self.conditions[0].generations[0]
        whose = "the experimenter's language" if self.random_start else "a learner's, like the rest"
        said.append(f"Generation {first} is taken as {whose}.")
        counted_in = self.summaries["condition"].isin([one.label for one in lineages])
        last = self.summaries[counted_in & (self.summaries["measure"] == main.name)]["n"].sum()
        if last < count:
            reasons = (part for text in self.chains["undefined"] for part in text.split("; "))
            why = {part.partition(": ")[2] for part in reasons if main.name in part} - {NO_PARENT}
            said.append(
                f"Only {last:,} of the chains have a value of {main.label.lower()} to compare"
                + (f"; in the others, {' or '.join(sorted(why))}." if why else ".")
            )
        rows = self.trends[self.trends["measure"] == main.name]
        return " ".join([*said, *self._trends(rows, main.label)])

    def _trends(self, rows: pd.DataFrame, label: str) -> Iterator[str]:
        rises, falls = (rows[name] <= _LEVEL / 2 for name in ("p", "p_fall"))
        few = rows["n"] < _FEWEST_FOR_A_TREND
        changes = {"rises": rises, "falls": falls, "has no clear trend": ~(rises | falls | few)}
        changes[f"is not tested (a trend takes {_FEWEST_FOR_A_TREND} chains of 2 learners)"] = few
        changes = {verb: rows["condition"][own] for verb, own in changes.items() if own.any()}
        subject, row = label + " after the first learner" * self.random_start, rows.iloc[0]
        if len(rows) > 1:
            parts = (f"{verb} in {joined(map(_spoken, own), 4)}" for verb, own in changes.items())
            too_short = "A trend takes at least two learners in a chain."
            yield too_short if rows["slope"].isna().all() else f"{subject} {'; it '.join(parts)}."
            return
        if pd.notna(row["first_step"]):
            yield f"The first learner changes {label.lower()} by {_quoted(row, 'first_step')}."
        if pd.notna(row["slope"]):
            p, slope = min(row["p"], row["p_fall"]), _quoted(row, "slope")
            test = f" (one-sided {_p_clause(p)})" * (pd.notna(p) and not few.any())
            yield f"{subject} {next(iter(changes))}{test}: it changes by {slope} a generation."
        if pd.notna(row["carry_over"]):
            yield f"The carry-over from parent to child is {_quoted(row, 'carry_over', 2)}."

    def _differences(self) -> str:
        main, said = self._headline[0], []
        course = self.course_contrasts[self.course_contrasts["at"] == "mean"]
        for table in (self.contrasts, course[: len(course) * (self.at == "last")]):
            rows = table[table["measure"] == main.name].dropna(subset="p").sort_values("p")
            if rows.empty:
                continue
            row = rows.iloc[0]
            when = _WHEN.get(row["at"], f"In generation {row['at']}")
            if self.chains.attrs["generation_column"] is None:
                when = "Between the conditions"
            sizes = f"{row['n']} pairs" if row["paired"] else f"n = {row['n']} and {row['other_n']}"
            test = _p_clause(row["p_holm"])
            pair = " less ".join(map(_spoken, row[["condition", "other"]]))
            gap = f"{pair} is {_quoted(row, 'difference', stem='')}"
            if len(rows) == 1:
                said.append(f"{when}, {main.label.lower()} in {gap}, with {test} ({sizes}).")
            else:
                count = int((rows["p_holm"] <= _LEVEL).sum())
                said.append(
                    f"{when}, {count or 'none'} of the {len(rows)} pairs of conditions differ in "
                    f"{main.label.lower()} after Holm's correction"
                    + f"; most clearly, {gap}" * bool(count)
                    + "."
                )
        crossed = self.effects[self.effects["measure"] == main.name].dropna(subset="p")
        if len(crossed := crossed[crossed["at"] == "mean"]):
            tests = joined(f"{row.effect} {p_text(row.p)}" for row in crossed.itertuples())
            said.append(f"The p-values of the crossed effects over all learners are: {tests}.")
        return " ".join(said)

    def _plan(self) -> str:
        if self.planned is None:
            return ""
        said = []
        for (name, size), rows in self.planned.groupby(["measure", "effect"], sort=False):
            if (rows := rows.dropna(subset="chains")).empty:
                said.append(
                    f"The chains do not vary in {name}, so they cannot tell how many are needed."
                )
                continue
            low, high = rows["chains"].min(), rows["chains"].max()
            said.append(
                f"To show a difference of {size:g} in {name} takes {low:,}"
                + f" to {high:,}" * bool(high > low)
                + f" chains a condition, or {rows['cautious_chains'].max():,} to be safe."
            )
        return " ".join(said)


def _p_clause(p: float) -> str:
    return f"p = {p_text(p)}".replace("= <", "< ")


def _quoted(row: Any, key: str, places: int = 3, stem: str | None = None) -> str:
    low, high = (row[f"{key}_{end}" if stem is None else end] for end in ("low", "high"))
    return f"{row[key]:z.{places}f}{interval_text(low, high, places)}"


def compare(
    experiment: Experiment,
    condition: str | Sequence[str] | None = None,
    *,
    measures: Choice = None,
    at: Label = "last",
    random_start: bool | None = None,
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
        at: What contrasts take from each chain: a generation, the "last" one, the "mean" over its
            learners, or their "slope".
        random_start: Whether the first generation is the experimenter's language. By default it is
            if chains share it, its structure is at chance, or all begin with equally many words.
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
        >>> dl.language.compare(experiment, measures="structure").random_start
        True
    """
    if not isinstance(experiment, Experiment):
        allowed = "an Experiment, from read_experiment"
        raise invalid("experiment", allowed, type(experiment).__name__)
    whole = ("mean", "slope") if len(experiment.generations) > 1 else ()
    known = {str(one): one for one in ("last", *whole, *experiment.generations)}
    if str(at) not in known:
        raise invalid("at", f"one of {first_few(list(known), 16)}", at)
    at = known[str(at)]
    contrasted, notes = _columns(experiment, condition), list(experiment.notes)
    if experiment.teacher is not None:
        speaker, teacher = experiment.teacher
        if speaker in contrasted:
            # Partners are not independent, so they are listed and not contrasted.
            contrasted.remove(speaker)
        else:
            experiment = experiment.teachers()
            notes.append(
                Detail(
                    f"Each generation's lexicon is its teacher's ({speaker} = {teacher}). To list "
                    f"the partners too, add {speaker!r} to `condition`."
                )
            )
    chosen = [one for one in word_measures(measures or "usual,raw_error") if one.averaged]
    if not chosen:
        raise InputError("A mean of p-values tests nothing. Put mantel_z in `measures`.")
    table = measure(experiment, permutations, seed, measures=chosen)
    chosen = [one for one in chosen if one.name in table and table[one.name].notna().any()]
    if not chosen:
        why = table["undefined"][0] or NO_PARENT
        raise InputError(f"None of these measures is defined ({why}). Choose other `measures`.")
    if random_start is None:
        random_start = by_condition.starts_at_random(experiment.teachers())
    names = [one.name for one in chosen]
    conditions = by_condition.conditions_of(table, experiment, contrasted, names, random_start)
    compared = conditions if len(conditions) <= _MOST_CONTRASTED else conditions[:1]
    headline = [one.name for one in chosen if one.headline or measures is not None]
    meanings = max(map(len, experiment.starts))
    sized = {"distinct": (1.0, meanings), "communicative_cost": (0.0, math.log2(meanings))}
    limits = {one.name: sized.get(one.name, one.limits) for one in chosen}
    return Comparison(
        by_condition.means(conditions, limits),
        by_condition.trends(conditions),
        by_condition.contrasts(compared, at),
        by_condition.contrasts(compared, *whole),
        by_condition.effects(compared, contrasted, *dict.fromkeys((at, *whole))),
        by_condition.means(conditions, limits, at),
        table,
        _tidy(table, names, random_start),
        tuple(chosen),
        tuple(headline or names),
        random_start,
        conditions,
        at,
        experiment.name,
        (*notes, *undefined_notes(table), *_design_notes(conditions)),
    )


def _spoken(label: Label) -> str:
    """A crossed condition as one word, such as child/learn, since commas divide the conditions."""
    return str(label).replace(", ", "/")


def _columns(experiment: Experiment, condition: str | Sequence[str] | None) -> list[str]:
    if condition is None:
        speaker = (experiment.teacher or ())[:1]
        return [name for name in experiment.by_columns if name not in speaker]
    columns = experiment.chain_columns
    try:
        places = ColumnFinder(columns or ("",), frozenset()).indices(condition)
    except InputError:
        known = first_few(columns) or "none"
        raise InputError(
            f"`condition` must be among the columns that tell chains apart ({known}); got "
            f"{condition!r}. Read the experiment with that column in `by`."
        ) from None
    return [columns[place] for place in places]


def _tidy(table: pd.DataFrame, names: list[str], random_start: bool) -> pd.DataFrame:
    keys, column = table.attrs["chain_columns"], table.attrs["generation_column"]
    numbers = table[column].map(generation_number) if column else 0 * table["answered"]
    is_start = (numbers == numbers.min()) & random_start
    first = numbers[~is_start].min()
    return table[[*keys, *[column] * bool(column)]].assign(
        chain_id=table.groupby(keys, sort=False).ngroup() + 1 if keys else 1,
        time=(numbers - first).where(~is_start, -1),
        is_start=is_start.astype(int),
        **table[names],
    )


def _design_notes(conditions: list[Condition]) -> Iterator[str]:
    sizes = {str(one.label): len(one.starts) for one in conditions}
    if lone := [label for label, size in sizes.items() if size < 2]:
        yield (
            f"One chain gives no interval and no test, as in {first_few(lone)}. Name the column of "
            "chains, or of independent participants, with `chain`."
        )
    if len(conditions) > _MOST_CONTRASTED:
        yield f"Beyond {_MOST_CONTRASTED} conditions there are no contrasts. Narrow with `where`."
