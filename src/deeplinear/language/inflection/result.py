"""What became of a table's forms."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from deeplinear import plot
from deeplinear.arrays import Bools, Floats, Ints
from deeplinear.chains.recipe import Recipe
from deeplinear.core.dataset import Dataset
from deeplinear.core.labels import first_few
from deeplinear.errors import NotApplicableError
from deeplinear.language.inflection.coding import FORM_COLUMNS, RuleCoding
from deeplinear.language.inflection.half_lives import PowerLaw, fit_power_law, half_lives
from deeplinear.language.inflection.regularity import Regularity
from deeplinear.lexicon.codes import Word
from deeplinear.lexicon.meanings import numbered
from deeplinear.results.parts import Column, Figure, Table
from deeplinear.results.result import LazyResult, Result
from deeplinear.results.wording import between, counted, decimals, joined, percent, rough

# With more of its forms in doublets than this, a table has cells that were not told apart.
_MOST_RIVALS = 0.5
# In tokens heard. A half-life grows by a factor of e from one to the next.
_BAND_EDGES, _BEYOND = (1, 2, 3, 4, 5), 1e18

_CAPTION = "The forms that are unchanged, and the irregular ones' half-lives against frequency."
_WORDS = FORM_COLUMNS | {
    "weight": Column("Frequency", "As the table gives it."),
    "regular": Column("Regular", "Whether a learner that never met the stem gives this form."),
    "final_form": Column("Becomes", "The commonest form at the end of the chains."),
    "half_life": Column("Half-life", "The generation by which half the chains have changed it."),
}
_KINDS = {
    "forms": Column("Forms", "Regular or irregular."),
    "number": Column("Count", "How many have no rival."),
    "changed": Column("Changed", "The share that ends with another form.", percent),
    "regularised": Column("Regularised", "Of those, the share made by a main rule.", percent),
}
_CHANGES = {
    "chain": Column("Chain", "Counted from 1."),
    "generation": Column("Generation", "The learner who made the change."),
    **FORM_COLUMNS,
    "old": Column("From", "Its parent's form."),
    "new": Column("To", "Its own."),
}
_SURVIVAL = {"generation": _CHANGES["generation"]} | {
    kind: Column(kind.capitalize(), "The share of those forms that is unchanged.", percent)
    for kind in ("regular", "irregular")
}
_WUGS = FORM_COLUMNS | {
    "first": Column(
        "First learners", "The share of the chains' first learners who say it.", percent
    ),
    "last": Column("Last learners", "The same for their last.", percent),
    "score": Column("Score", "The first learners' mean output for it.", decimals(2)),
}
_BANDS = {
    ("low", "high"): Column(
        "Frequency", "As the table gives it.", lambda low, high: f"{rough(low)} to {rough(high)}"
    ),
    "forms": Column("Forms", "How many irregular forms lie in the band."),
    "heard": Column("Heard", "How often a learner hears the median one, Np.", rough),
    "half_life": Column("Half-life", "The median; a dash if most outlive the run."),
    "formula": Column("Formula", "ln 2 · exp(Np), if a form is lost once it goes unheard.", rough),
}
_LAW = {
    "exponent": Column("Exponent", "For comparison with the literature; it is no law.", rough),
    ("low", "high"): Column("Interval", "Its 95% interval, over stems.", between()),
}


@dataclass(frozen=True, eq=False, repr=False)
class Inflection(LazyResult):
    """The result of `inflect`. Generations count from 1, the first learner.

    Attributes:
        recipes: Each chain's recipe. `recipes[0].run(result.data)` gives the first chain's runs.
        tokens: How many forms each learner heard.
        seed: The seed from which the chains' own were made.
    """

    regularity: Regularity
    #: Shape (chains, generations, items).
    choices: Ints
    #: The first learners' mean output for each choice.
    outputs: Floats
    recipes: tuple[Recipe, ...]
    tokens: int
    seed: int
    new_stems: tuple[Word, ...]
    chain_notes: tuple[str, ...]

    def __repr__(self) -> str:
        return (
            f"Inflection({self.data.name!r}, {self.chains} chains, {self.generations} generations)"
        )

    def present(self) -> Result:
        """Which forms change, and how soon."""
        table, words, bands = self.coding.words, self.words, self.bands
        shares = [
            f"{percent(row.changed)} of the {row.number:,} {row.forms} forms"
            for row in self.summary.itertuples()
            if row.number and row.forms != "unclassed"
        ]
        changed = words[(words["final_form"] != words["form"]) & ~self.coding.has_rival]
        changed = changed.sort_values(["weight", "half_life"], ascending=[False, True])
        pairs = joined(f"{row.form} → {row.final_form}" for row in changed[:3].itertuples())
        none = "No form changes in the same way in most chains. Fewer `tokens` let more change."
        said = (
            f"{table.name} has {counted(len(table), 'form')} of "
            f"{counted(len(set(table.stems)), 'stem')}. Each of {counted(self.chains, 'chain')} "
            f"has {counted(self.generations, 'learner')}, who each hear "
            f"{counted(self.tokens, 'token')} from the one before. In the end {joined(shares)} "
            f"have changed. {f'The commonest of them are {pairs}.' if pairs else none}"
        )
        if len(timed := bands.dropna(subset="half_life")) > 1:
            rare, common = timed.iloc[[0, -1]].itertuples()
            said += (
                f" Irregular forms that a learner hears {rare.heard:.1f} times on average have a "
                f"half-life of {rare.half_life:g} generation{'s' * (rare.half_life != 1)}, and "
                f"those heard {common.heard:.1f} times one of {common.half_life:g}. If a form "
                f"were lost as soon as it went unheard, those would be {rare.formula:,.1f} and "
                f"{common.formula:,.1f}."
            )
        law = self.power_law and vars(self.power_law)
        line = pd.DataFrame([law] if law else [])
        tables = {
            "words": Table("Every form", words, _WORDS),
            "by_kind": Table("Regular and irregular forms", self.summary, _KINDS),
            "wugs": Table("New stems", self.wugs, _WUGS, leads=True),
            "wug_scores": Table("New stems: every candidate", self.wug_scores, _WUGS),
            "bands": Table("Half-lives of irregular forms", bands, _BANDS, leads=table.weighted),
            "power_law": Table("Half-life as a power of frequency", line, _LAW, in_json=False),
            "changed": Table(
                "Forms that change, commonest first", changed, _WORDS, leads=True, in_json=False
            ),
            "changes": Table("Every change", lambda: self.changes, _CHANGES, in_json=False),
            "survival": Table("Unchanged forms", self.survival, _SURVIVAL),
        }
        return Result(
            f"{table.name}: which forms become regular",
            [said],
            name=table.name,
            tables=tables,
            figures={"change": Figure("Change", _CAPTION, lambda: plot.form_change(self))},
            values={"power_law": law, "settings": self.settings},
        )

    @property
    def coding(self) -> RuleCoding:
        """How the table became inputs and rules."""
        return self.regularity.coding

    @property
    def data(self) -> Dataset:
        """The sparse dataset from which every chain starts."""
        return self.coding.data

    @property
    def chains(self) -> int:
        """The number of chains."""
        return len(self.choices)

    @property
    def generations(self) -> int:
        """The number of learners in each chain."""
        return int(self.choices.shape[1])

    @property
    def settings(self) -> dict[str, Any]:
        """What made the result, fit for JSON. The recipe is the first chain's."""
        counts = {"tokens": self.tokens, "generations": self.generations, "chains": self.chains}
        return {**counts, "seed": self.seed, "recipe": self.recipes[0].to_dict()}

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What a reader of the results should know, beyond the table's own notes."""
        return (*self.chain_notes, *self._cautions(), *filter(None, [self._fit[1]]))

    @cached_property
    def changed(self) -> Bools:
        """Whether a learner's form is not the table's; shape (chains, generations, rows)."""
        coding = self.coding
        return np.array(
            [~coding.same_form(one[:, coding.item_of], coding.own_choice) for one in self.choices]
        )

    @cached_property
    def words(self) -> pd.DataFrame:
        """A row for each form of the table.

        Beside `stem`, `form`, `meaning` (its cell) and `weight`, the columns are:

        - `rule`: the edit that makes the form.
        - `regular`: whether a learner that never met the stem gives the form; or, if the table
          has classes, whether it is of the regular one.
        - `guess`: what that learner gives.
        - `half_life`: the generation by which half the chains have changed the form; NaN if it
          outlives the run.
        - `changed`: the share of the chains that end with another form.
        - `final_form`: the commonest form at the end; in a tie, the table's own.
        - `regularised`: whether that is a new form, made by one of the cell's main rules.
        """
        coding, known, items = self.coding, self.regularity, self.coding.item_of
        last, changed = self.choices[:, -1, items], self.changed[:, -1]
        # The choice with which most chains end.
        counts = np.bincount(coding.form_numbers(self.choices[:, -1]).ravel() + 1)
        votes = 2 * counts[coding.form_numbers(last) + 1] + ~changed
        final = last[votes.argmax(axis=0), np.arange(len(items))]
        return coding.table(range(len(items))).assign(
            rule=list(map(coding.rule_text, coding.outputs[coding.own_choice])),
            regular=known.regular,
            guess=list(map(coding.form, items.tolist(), known.guesses.tolist())),
            half_life=self._half_lives,
            changed=changed.mean(axis=0),
            final_form=list(map(coding.form, items.tolist(), final.tolist())),
            regularised=~coding.same_form(final, coding.own_choice) & known.by_main_rule(final),
        )

    @cached_property
    def summary(self) -> pd.DataFrame:
        """For regular and irregular `forms`, or each class: their `number`, and two shares.

        `changed` is the share that ends with another form, and `regularised` the share of those
        whose new form is made by one of its cell's main rules. Forms with a rival are left out,
        since a learner keeps only one of them.
        """
        changed, regular, rows = self.changed[:, -1], self.regularity.regular, []
        main = changed & self.regularity.by_main_rule(self.choices[:, -1, self.coding.item_of])
        kinds = {"regular": regular, "irregular": ~regular}
        if classes := self.coding.words.classes:
            kinds = {one or "unclassed": np.array(classes) == one for one in dict.fromkeys(classes)}
        for name, forms in ((name, own & ~self.coding.has_rival) for name, own in kinds.items()):
            total, new = changed[:, forms].size or np.nan, changed[:, forms].sum()
            rows.append((name, forms.sum(), new / total, main[:, forms].sum() / (new or np.nan)))
        return pd.DataFrame(rows, columns=["forms", "number", "changed", "regularised"])

    @cached_property
    def changes(self) -> pd.DataFrame:
        """Every change: `chain`, `generation`, `stem`, `meaning`, `weight`, `old` and `new`.

        Where the table has two forms, the first learner's choice of either is no change.
        """
        coding, rows = self.coding, []
        weights = np.bincount(coding.item_of, coding.words.weights)
        first_rows = np.unique(coding.item_of, return_index=True)[1]
        for chain, choices in enumerate(self.choices[:, :, : len(weights)]):
            start = coding.own_choice[first_rows]
            kept = ~self.changed[chain, 0]
            start[coding.item_of[kept]] = coding.own_choice[kept]
            course = np.vstack([start, choices])
            for step, item in np.argwhere(~coding.same_form(course[:-1], course[1:])).tolist():
                old, new = (coding.form(item, choice) for choice in course[step : step + 2, item])
                rows.append((chain + 1, step + 1, *coding.label(item), weights[item], old, new))
        columns = ["chain", "generation", "stem", "meaning", "weight", "old", "new"]
        return pd.DataFrame(rows, columns=columns)

    @cached_property
    def survival(self) -> pd.DataFrame:
        """By `generation`, the shares of `regular` and `irregular` forms that are unchanged.

        They are means over the chains. Generation 0 is the table.
        """
        kept = np.vstack([np.ones(len(self.coding.words)), 1 - self.changed.mean(axis=0)])
        regular, alone = self.regularity.regular, ~self.coding.has_rival
        shares = {
            name: kept[:, rows].mean(axis=1) if rows.any() else np.nan
            for name, rows in (("regular", regular & alone), ("irregular", ~regular & alone))
        }
        return pd.DataFrame({"generation": np.arange(len(kept)), **shares})

    @cached_property
    def wug_scores(self) -> pd.DataFrame:
        """Every `form` that a rule gives each new `stem` in each `meaning`, best first.

        `first` and `last` are the shares of the chains' first and last learners who say it. `score`
        is the first learners' mean output for it, which is graded as people's ratings are. The form
        is missing if no rule applies.
        """
        coding, rows = self.coding, []
        for stem, cell in itertools.product(self.new_stems, coding.cells):
            item = coding.numbers[stem, cell]
            first, last = coding.form_numbers(self.choices[:, [0, -1], item]).T
            own = np.arange(len(self.outputs))[coding.span(item)]
            forms, outputs = coding.form_numbers(own), self.outputs[own]
            found = {
                one: ((first == one).mean(), (last == one).mean(), outputs @ (forms == one))
                for one in {*first, *forms}
            }
            for choice in sorted(found, key=lambda one: (found[one], -one), reverse=True):
                rows.append((*coding.label(item), coding.form(item, choice), *found[choice]))
        return pd.DataFrame(rows, columns=["stem", "meaning", "form", "first", "last", "score"])

    @property
    def wugs(self) -> pd.DataFrame:
        """The rows of `wug_scores` whose form some learner says."""
        return self.wug_scores.query("first + last > 0").reset_index(drop=True)

    @cached_property
    def bands(self) -> pd.DataFrame:
        """The irregular forms' half-lives by band of frequency, beside the formula ln 2 · exp(Np).

        A band holds the `forms` from frequency `low` to `high`, of which a learner hears about
        `heard` = Np tokens each. `half_life` and `formula` are medians; the first is missing if
        most of the forms outlive the run.
        """
        weights, rows = self.coding.words.weights, self.regularity.exceptions
        heard = self.tokens * weights[rows] / weights.sum()
        table = pd.DataFrame(
            {"weight": weights[rows], "heard": heard, "life": self._half_lives[rows]}
        ).fillna(_BEYOND)
        bands = table.groupby(np.digitize(heard, _BAND_EDGES)).agg(
            low=("weight", "min"),
            high=("weight", "max"),
            forms=("weight", "size"),
            heard=("heard", "median"),
            half_life=("life", "median"),
        )
        bands["half_life"] = bands["half_life"].where(bands["half_life"] <= self.generations)
        formula = np.log(2) * np.exp(bands["heard"].where(bands["heard"] < 12))
        return bands.assign(formula=formula).reset_index(drop=True)

    @property
    def power_law(self) -> PowerLaw | None:
        """The irregular forms' half-lives as a power of frequency; if None, `notes` say why."""
        return self._fit[0]

    @cached_property
    def _half_lives(self) -> Floats:
        return half_lives(self.changed)

    @cached_property
    def _fit(self) -> tuple[PowerLaw | None, str]:
        table, rows = self.coding.words, self.regularity.exceptions
        if not table.weighted:
            return None, (
                "All forms are equally frequent, so no exponent is fitted. "
                "Name a column of frequencies with `weight`."
            )
        stems, lives = numbered(table.stems), self._half_lives[rows]
        try:
            return fit_power_law(table.weights[rows], lives, self.generations, stems[rows]), ""
        except NotApplicableError as reason:
            return None, str(reason)

    def _cautions(self) -> Iterator[str]:
        coding, table = self.coding, self.coding.words
        stems = [table.text(stem) for stem in table.stems]
        if coding.has_rival.mean() > _MOST_RIVALS:
            yield (
                "Most stems have several forms for one meaning. If these are the cells of a "
                "paradigm, name the columns that tell them apart with `meaning`."
            )
        elif rivals := list(dict.fromkeys(np.array(stems)[coding.has_rival].tolist())):
            yield (
                f"Stems with several forms for one meaning ({len(rivals):,}: {first_few(rivals)}) "
                "keep one of them, and are neither counted nor fitted."
            )
        if silent := np.count_nonzero(table.weights == 0):
            yield f"Forms of frequency 0 ({silent:,}) are never heard, and are not fitted."
        if known := [table.text(stem) for stem in self.new_stems if stem in set(table.stems)]:
            yield f"These stems of `wug` are in the table, and so are not new: {first_few(known)}."
