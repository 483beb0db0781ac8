"""The outcome of a replay."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from deeplinear import plot
from deeplinear.language.catalogue import Choice
from deeplinear.language.comparison import COLUMNS, INTERVAL, TRENDS
from deeplinear.language.replay.model_chains import MEASURES, side_by_side
from deeplinear.language.statistics import chains_for_trend, estimate
from deeplinear.language.tables import measure as measure_words
from deeplinear.lexicon.experiments import Experiment
from deeplinear.results.parts import Column, Figure, Table
from deeplinear.results.result import LazyResult, Result, combined, part
from deeplinear.results.wording import counted, decimals, joined
from deeplinear.results.writing import write_csv

_OF = {"of": Column("Of", "People, models, or people's answers shuffled among the meanings.")}
_ENDINGS = _OF | {key: COLUMNS[key] for key in ("measure", "mean", ("low", "high"), "n")}
_FROM_THE_SAME = "From the same starting languages, chains of models end with"
_ENDS = (("structure", "structure", 2), ("distinct", "distinct words", 1))
_COURSE = (
    ("first_step", "a first step", 2),
    ("slope", "a later slope", 3),
    ("carry_over", "a carry-over", 2),
)
_COURSES: dict[Any, Column] = _OF | {"measure": COLUMNS["measure"]}
_COURSES |= {
    key: column
    for name, *_ in _COURSE
    for key, column in ((name, TRENDS[name]), ((f"{name}_low", f"{name}_high"), INTERVAL))
}
_KEPT = _OF | {
    "mode": Column("Mode", "A mode of the lesson, from the strongest."),
    "share": Column("Kept", "Its strength in the answers, over that in the lesson.", decimals(2)),
    ("low", "high"): INTERVAL,
}
_BASELINES = {
    "nearest": "the word of a nearest taught meaning",
    "central": "the most central word of the nearest taught meanings",
    "random": "any taught word",
}
_ERRORS = {
    "predictor": Column("Predictor", "A model, or a baseline."),
    "error": Column(
        "Error", "The edit distance to the person's word, over its length.", decimals(3)
    ),
    ("low", "high"): INTERVAL,
    "gain": Column("Gain", "How much lower that is than the nearest meaning's.", decimals(3)),
    ("gain_low", "gain_high"): INTERVAL,
}


@dataclass(frozen=True, eq=False, repr=False)
class ChainsCompared(LazyResult):
    """Chains of people, and of models that start from the same languages.

    Attributes:
        people: The experiment. Where generations are pairs, it holds the teachers.
        models: The chains of models. Each model learns its own parent's words. Several chains for
            one of people are told apart by the column "repeat".
        rule: How the models' lessons were drawn, and why.
        kept_modes: Rows of `of`, `mode`, `share`, `low` and `high`: how much of each mode of their
            lessons people kept, beside models that had the same lessons, and "shuffled" answers.
    """

    people: Experiment
    models: Experiment
    rule: str
    kept_modes: pd.DataFrame

    def endings(self) -> pd.DataFrame:
        """Mean `structure`, `distinct` and `transmission_error` for "People" and "Models".

        Both are taken at the last generation of each chain of models. Conditions are kept apart.
        """
        table = self._tables[0]
        keys = list(table.columns[: table.columns.get_loc("measure")])
        means = table.set_index([*keys, "measure"])["mean"].unstack(sort=False)
        return means[list(MEASURES)].rename_axis(columns=None)

    def ending_intervals(self) -> pd.DataFrame:
        """`endings` with a row for each `measure`.

        It has the `mean`, Student's 95% interval (`low`, `high`), the standard deviation `sd`
        between chains, and their number `n`.
        """
        return self._tables[0].copy()

    def course(self) -> pd.DataFrame:
        """Likewise the `first_step`, `slope` and `carry_over`, as `language.course` gives them."""
        return self._tables[1].copy()

    def chains_needed(self, measure: str = "structure", power: float = 0.8) -> int | None:
        """How many chains a new experiment needs to show the trend that the models' chains have.

        It is None if 200 would not do. Change the design with `replay`'s `channel`.
        """
        table = measure_words(self.models, measures=[measure])
        chain, generation = list(self.models.chain_columns), str(self.models.generation_column)
        return chains_for_trend(table, measure, chain, generation, power=power) if chain else None

    def measured(self, measures: Choice = None) -> dict[str, pd.DataFrame]:
        """The tables of `language.measure` for "People" and for "Models"."""
        sides = {"People": self.people, "Models": self.models}
        return {name: measure_words(one, measures=measures) for name, one in sides.items()}

    def _with_chains(self, title: str, own: Result) -> Result:
        """A subclass's `own` part of its result, and then the chains side by side."""
        endings, courses = self._tables
        labels = {key: Column(str(key), "A condition.", str) for key in self.people.by_columns}
        keys = list(endings.columns[: endings.columns.get_loc("of")])
        said = _in_each(endings, keys) if keys else _in_one(endings, courses)
        last = Table("The last generation", endings, labels | _ENDINGS, file="endings.csv")
        modes = Table("The modes of the lesson that are kept", self.kept_modes, _KEPT)
        both = "Chains of people and of models, from the same starting languages."
        kept = "How much of each mode of its lesson a learner keeps, strongest first."
        chains = part(
            *said,
            self.rule,
            tables={
                "ending_intervals": last,
                "course": Table("The whole course", self.course(), labels | _COURSES),
                "kept_modes": modes,
            },
            figures={
                "chains": Figure("The chains", both, lambda: plot.replay_chains(self)),
                "kept_modes": Figure("Modes kept", kept, lambda: plot.kept_modes(self)),
            },
            files={"model_words.csv": lambda path: write_csv(self.models.table(), path)},
            values={"endings": self.endings().reset_index()},
        )
        return combined(f"{self.people.name}: {title}", self.people.name, [own, chains])

    @cached_property
    def _tables(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        return side_by_side(self.people, self.models)


def _in_one(endings: pd.DataFrame, courses: pd.DataFrame) -> Iterator[str]:
    """Sentences on the models' chains beside people's, where there is one condition."""
    means = endings.pivot(index="measure", columns="of", values="mean").dropna()
    ends = [
        f"{means['Models'][name]:z.{places}f} for people's "
        f"{means['People'][name]:z.{places}f} in {what}"
        for name, what, places in _ENDS
        if name in means.index
    ]
    rows = courses[courses["measure"] == "structure"].set_index("of")
    pairs = [
        f"{what} of {rows[name]['Models']:z.{places}f} (people: {rows[name]['People']:z.{places}f})"
        for name, what, places in _COURSE
        if rows[name].notna().all()
    ]
    yield f"{_FROM_THE_SAME} {joined(ends)}." * bool(ends)
    yield f"Their structure has {joined(pairs)}." * bool(pairs)


def _in_each(endings: pd.DataFrame, keys: list[str]) -> Iterator[str]:
    """The same for several conditions, across which no mean is taken."""
    means = endings[endings["measure"] == "structure"].pivot_table("mean", keys, "of")
    ends = [
        f"{models:z.2f} for people's {people:z.2f} in {'/'.join(map(str, labels))}"
        for *labels, models, people in (
            means.reindex(columns=["Models", "People"]).dropna().reset_index().to_numpy(object)
        )
    ]
    yield f"{_FROM_THE_SAME} a structure of {joined(ends, 5)}." * bool(ends)


@dataclass(frozen=True, eq=False, repr=False)
class Replay(ChainsCompared):
    """A model's errors on people's untaught meanings, beside the baselines'.

    An error is the normalised edit distance to the person's word, averaged over their untaught
    meanings, then over the people of a chain.

    Attributes:
        by_chain: Chains × predictors. "model" has its code and epochs chosen on the other chains;
            "model, CODE" and "shallow, CODE" have only their epochs chosen so; "central",
            "nearest" and "random" guess a taught word. With a speaker, "model" is its best word.
        chosen: For each chain, the `code` and `epochs` that were best on the other chains. A
            speaker has none.
        answers: A row for each scored meaning: the `person`'s word, the `model`'s, and the `error`.
        settings: The learner, and the settings among which the choice was made.
        notes: Choices made for the user, and cautions.
        bits: For a speaker, the mean of −log2 P(the person's word | lesson, meaning) over all
            answers, taught or not.
        bits_in_turn: Likewise, given also the person's earlier answers in a random order.
    """

    by_chain: pd.DataFrame
    chosen: pd.DataFrame
    answers: pd.DataFrame
    settings: Mapping[str, Any]
    notes: tuple[str, ...]
    bits: float | None = None
    bits_in_turn: float | None = None

    def __repr__(self) -> str:
        errors = self.errors
        return f"Replay(model={errors['model']:.3f}, nearest={errors['nearest']:.3f})"

    def present(self) -> Result:
        table, best = self.table(), min(_BASELINES, key=self.errors.__getitem__)
        gain = estimate((self.by_chain[best] - self.by_chain["model"]).to_numpy())
        verdict = "better than" if gain.low > 0 else "not clearly different from"
        verdict = "worse than" if gain.high < 0 else verdict
        footnote = (
            "The baselines guess a taught word: that of a nearest meaning, the most central of "
            "those, or any at random."
        )
        caption = "Each predictor's distance from people's untaught words; lower is better."
        errors = Table("Distance to people's words", table, _ERRORS, footnote, True, "errors.csv")
        values = {key: getattr(self, key) for key in ("chosen", "bits", "bits_in_turn", "settings")}
        own = part(
            f"On {counted(len(self.answers), 'untaught answer')} in "
            f"{counted(len(self.by_chain), 'chain')}, the model's word is "
            f"{self.errors['model']:.3f} from the person's, by normalised edit distance. That is "
            f"{verdict} the best baseline, which takes {_BASELINES[best]} "
            f"({self.errors[best]:.3f}).",
            f"All answers, taught or not, cost {self.bits:.2f} bits a word."
            if self.bits is not None
            else "",
            tables={"intervals": errors},
            figures={"errors": Figure("Errors", caption, lambda: plot.replay_errors(self))},
            files={
                "errors.csv": lambda path: write_csv(table, path),
                "by_chain.csv": lambda path: write_csv(self.by_chain, path, index=True),
                "answers.csv": lambda path: write_csv(self.answers, path),
            },
            values={"errors": self.errors, "by_chain": self.by_chain.reset_index(), **values},
        )
        return self._with_chains("models in people's place", own)

    @property
    def errors(self) -> dict[str, float]:
        """Each predictor's mean error over the chains."""
        return {name: float(error) for name, error in self.by_chain.mean().items()}

    def table(self) -> pd.DataFrame:
        """Each `predictor`'s `error`, and its `gain` over "nearest", with 95% intervals.

        The intervals are Student's, over chains, and paired for the gain. One chain gives none.
        """
        nearest = self.by_chain["nearest"].to_numpy()
        rows = [
            (name, *estimate(errors.to_numpy())[:3], *estimate(nearest - errors.to_numpy())[:3])
            for name, errors in self.by_chain.items()
        ]
        columns = ["predictor", "error", "low", "high", "gain", "gain_low", "gain_high"]
        return pd.DataFrame(rows, columns=columns)
