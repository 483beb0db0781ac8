"""Over-regularisation in one learner's life: does "went" come before "goed", and return?"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import multimode
from typing import cast

import numpy as np
import pandas as pd

from deeplinear import plot
from deeplinear.arrays import Floats, Ints
from deeplinear.chains.generations import learn
from deeplinear.errors import NotApplicableError, invalid, whole_number
from deeplinear.language.inflection.coding import FORM_COLUMNS, RuleCoding
from deeplinear.language.inflection.regularity import Regularity
from deeplinear.language.inflection.result import Inflection
from deeplinear.learners.sparse import OnlineNetwork, OnlineRun
from deeplinear.lexicon.paradigms import Paradigms, largest_entries
from deeplinear.parallel import run_many
from deeplinear.results.parts import Column, Figure, Table
from deeplinear.results.result import Result, part
from deeplinear.results.wording import counted, percent

STATES = ("silent", "right", "regularised", "other")
SILENT, RIGHT, REGULARISED, OTHER = range(len(STATES))
COURSES = ("u_shaped", "regularised_first", "never_regularised", "not_learned")

# A weaker output is no answer, so that random starting weights are never right by chance.
_WEAKEST_ANSWER = 0.25
_TOKENS_PER_FORM, _FEWEST_TOKENS, _MOST_TOKENS = 100, 100_000, 1_000_000
_RECORDS = 100
_COLUMNS = FORM_COLUMNS | {
    "depth": Column("Depth", "The learner's number of weight matrices."),
    "course": Column("Course", "How the form was learned."),
    "regularised": Column("Regularised", "The wrong form that the learner gave on the way."),
}


@dataclass(frozen=True, eq=False, repr=False)
class Overregularisation:
    """What learners say for the irregular forms as they grow up.

    At each record a form is *right*, *regularised* (made by one of its cell's main rules), of some
    *other* kind, or the learner is *silent*: no rule has an output of a quarter yet.

    Attributes:
        depths: The learners' depths.
        tokens: How many tokens they had heard at each record.
        forms: The irregular forms that no main rule makes, commonest first: `stem`, `form`,
            `meaning` and `weight`.
        states: Places in ("silent", "right", "regularised", "other"), of shape
            (learners, records, forms).
        said: The commonest regularised form, by learner and form; None if there was none.
    """

    depths: tuple[int, ...]
    tokens: Ints
    forms: pd.DataFrame
    states: Ints
    said: tuple[tuple[str | None, ...], ...]

    def __repr__(self) -> str:
        return f"Overregularisation({len(self.forms):,} irregular forms, depths={self.depths})"

    def present(self) -> Result:
        """One learner's irregular forms: whether they are right, then regularised, then right."""
        row = self.summary.iloc[-1]
        caption = "The share of irregular tokens that one learner regularises, as it hears more."
        table = Table("One learner's irregular forms", self.courses, _COLUMNS, in_json=False)
        figure = Figure("One learner", caption, lambda: plot.overregularisation(self))
        return part(
            f"In its first {counted(self.tokens[-1], 'token')}, one learner of depth "
            f"{row['depth']:.0f} goes from right to regularised and back on "
            f"{int(row['u_shaped']):,} of {counted(len(self.forms), 'irregular form')}. At its "
            f"worst it regularises {percent(row['peak'])} of the irregular tokens.",
            tables={"overregularisation": table},
            figures={"overregularisation": figure},
            values={"overregularisation": {"summary": self.summary, "curves": self.curves}},
        )

    @cached_property
    def curves(self) -> pd.DataFrame:
        """By `depth` and `tokens`, each state's share of the irregular forms' tokens."""
        weights = self.forms["weight"].to_numpy() / self.forms["weight"].sum()
        shares = {name: ((self.states == n) @ weights).ravel() for n, name in enumerate(STATES)}
        depths, tokens = np.meshgrid(self.depths, self.tokens, indexing="ij")
        return pd.DataFrame({"depth": depths.ravel(), "tokens": tokens.ravel(), **shares})

    @cached_property
    def courses(self) -> pd.DataFrame:
        """For each `depth` and form, its `course`, and when it was first right or regularised.

        The course is "u_shaped" (right, later regularised, and right at the end),
        "regularised_first" (but not after it was right), "never_regularised", or "not_learned"
        (wrong at the end). `first_right`, `first_regularised` and `last_regularised` are in tokens.
        """
        tables = []
        for depth, states, said in zip(self.depths, self.states, self.said, strict=True):
            right, regularised = states == RIGHT, states == REGULARISED
            relapsed = (regularised & np.logical_or.accumulate(right)).any(axis=0)
            course = np.select([~right[-1], relapsed, regularised.any(axis=0)], [3, 0, 1], 2)
            times = {
                "first_right": (right, self.tokens),
                "first_regularised": (regularised, self.tokens),
                "last_regularised": (regularised[::-1], self.tokens[::-1]),
            }
            found = {
                name: np.where(marks.any(axis=0), tokens[marks.argmax(axis=0)], np.nan)
                for name, (marks, tokens) in times.items()
            }
            names = np.array(COURSES)[course]
            tables.append(self.forms.assign(depth=depth, course=names, regularised=said, **found))
        return pd.concat(tables, ignore_index=True)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """For each `depth`, how many forms take each course, and the `peak` regularised share."""
        counts = pd.crosstab(self.courses["depth"], self.courses["course"])
        counts = counts.reindex(index=list(self.depths), columns=list(COURSES), fill_value=0)
        peaks = self.curves.groupby("depth")["regularised"].max()
        return counts.assign(peak=peaks).reset_index().rename_axis(columns=None)


def overregularisation(
    source: Paradigms | Inflection,
    learners: Sequence[OnlineNetwork] | None = None,
    *,
    tokens: int | None = None,
    rate: float | None = None,
    seed: int = 0,
) -> Overregularisation:
    """Follow single learners as they hear the table's own forms, token by token.

    They are tested at about 100 times, evenly spaced in the logarithm of the tokens heard. A lapse
    between two tests is missed.

    Args:
        source: A table, or the result of `inflect` for it.
        learners: One for each depth; by default a shallow one and a deep one, which is that of
            the chains if theirs is deep, and otherwise of depth 2.
        tokens: How many each hears in all; by default 100 for each form, within 100,000 and
            1,000,000.
        rate: The step for each token; by default each learner's own.
        seed: The seed of the weights and the tokens.

    Returns:
        The state of every irregular form at each time, and tables of them.

    Raises:
        NotApplicableError: If the table has no such forms.

    Examples:
        >>> import deeplinear as dl
        >>> words = dl.read_paradigms("examples/verbs.csv", form="past", weight="frequency")
        >>> dl.language.overregularisation(words).summary["depth"].tolist()
        [1, 2]
    """
    known = source.regularity if isinstance(source, Inflection) else Regularity(RuleCoding(source))
    coding, words = known.coding, known.coding.words
    if learners is None:
        own = source.recipes[0].learner if isinstance(source, Inflection) else None
        deep = own if isinstance(own, OnlineNetwork) and own.depth > 1 else OnlineNetwork(2)
        learners = [OnlineNetwork(1), deep]
    learners = list(learners)
    depths = tuple(one.depth for one in learners if isinstance(one, OnlineNetwork))
    if not learners or len(set(depths)) < len(learners):
        raise invalid("learners", "OnlineNetworks of different depths", learners)
    if tokens is None:
        tokens = min(max(_TOKENS_PER_FORM * len(words), _FEWEST_TOKENS), _MOST_TOKENS)
    tokens = whole_number("tokens", tokens)
    records = np.unique(np.geomspace(1, tokens, _RECORDS).round().astype(int))
    # A main rule that is merely hard to predict, as in travelled, cannot give way to one.
    rows = np.flatnonzero(known.exceptions & ~known.by_main_rule(coding.own_choice))
    if not len(rows):
        raise NotApplicableError(
            "No form that occurs is an exception, so none is over-regularised."
        )
    rows = rows[np.argsort(-words.weights[rows], kind="stable")]
    # An epoch is then one token.
    data, items = coding.data.annotated(tokens=1), coding.item_of[rows]
    bounds, firsts = data.sparse_targets[items].indptr, data.sparse_targets.indptr[items]

    def answers(outputs: Floats) -> Ints:
        best = largest_entries(bounds, outputs)
        return np.where(outputs[best] >= _WEAKEST_ANSWER, firsts + best - bounds[:-1], -1)

    def follow(learner: OnlineNetwork) -> tuple[Ints, tuple[str | None, ...]]:
        run = learn(data, learner, epochs=tokens, rate=rate, records=records, seed=seed)
        course = np.array(list(map(answers, cast(OnlineRun, run).course(items))))
        right = coding.same_form(course, coding.own_choice[rows])
        conditions = [course < 0, right, known.by_main_rule(course)]
        states = np.select(conditions, [SILENT, RIGHT, REGULARISED], OTHER)
        columns = zip(course.T, states.T == REGULARISED, strict=True)
        commonest = [min(multimode(made[lapses]), default=-1) for made, lapses in columns]
        return states, tuple(map(coding.form, items.tolist(), commonest))

    advice = f"Each hears {tokens:,} tokens, and is tested on {len(rows):,} forms."
    found = run_many("Following single learners", follow, learners, advice=advice)
    states, said = zip(*found, strict=True)
    return Overregularisation(depths, records, coding.table(rows.tolist()), np.array(states), said)
