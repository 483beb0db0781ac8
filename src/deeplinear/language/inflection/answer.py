"""What became of a table's forms, in sentences, tables and figures."""

from typing import TYPE_CHECKING

import pandas as pd

from deeplinear import plot
from deeplinear.results.parts import Column, Figure, Table
from deeplinear.results.result import Result, part
from deeplinear.results.wording import between, counted, decimals, joined, percent, rough

if TYPE_CHECKING:
    from deeplinear.language.inflection.development import Overregularisation
    from deeplinear.language.inflection.result import Inflection

_FORM = {
    "stem": Column("Stem", "A citation form."),
    "meaning": Column("Meaning", "The cell of the paradigm."),
    "form": Column("Form", "Its inflected form."),
}
_WORDS = _FORM | {
    "weight": Column("Frequency", "As the table gives it."),
    "regular": Column("Regular", "Whether a learner that never met the stem gives this form."),
    "final_form": Column("Becomes", "The commonest form at the end of the chains."),
    "half_life": Column("Half-life", "The generation by which half the chains have changed it."),
}
_KINDS = {
    "forms": Column("Forms", "Regular or irregular."),
    "number": Column("Count", "How many the table has."),
    "changed": Column("Changed", "The share that ends with another form.", percent),
    "regularised": Column("Regularised", "Of those, the share made by a main rule.", percent),
}
_CHANGES = {
    "chain": Column("Chain", "Counted from 1."),
    "generation": Column("Generation", "The learner who made the change."),
    **_FORM,
    "old": Column("From", "Its parent's form."),
    "new": Column("To", "Its own."),
}
_SURVIVAL = {"generation": _CHANGES["generation"]} | {
    kind: Column(kind.capitalize(), "The share of those forms that is unchanged.", percent)
    for kind in ("regular", "irregular")
}
_WUGS = _FORM | {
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
_COURSES = _FORM | {
    "depth": Column("Depth", "The learner's number of weight matrices."),
    "course": Column("Course", "How the form was learned."),
    "regularised": Column("Regularised", "The wrong form that the learner gave on the way."),
}


def presented(result: "Inflection") -> Result:
    """Which forms change, and how soon."""
    table, kinds, words = result.coding.words, result.summary.set_index("forms"), result.words
    said = [
        f"{table.name} has {counted(len(table), 'form')} of "
        f"{counted(len(set(table.stems)), 'stem')}. Each of {counted(result.chains, 'chain')} has "
        f"{counted(result.generations, 'learner')}, who each hear "
        f"{counted(result.tokens, 'token')} from the one before."
    ]
    shares = [
        f"{percent(row.changed)} of the {row.number:,} {row.Index} forms"
        for row in kinds.itertuples()
        if row.number and row.Index != "unclassed"
    ]
    said.append(f"In the end {joined(shares)} have changed.")
    changed = words[(words["final_form"] != words["form"]) & ~result.coding.has_rival]
    changed = changed.sort_values(["weight", "half_life"], ascending=[False, True])
    if len(changed):
        pairs = (f"{row.form} → {row.final_form}" for row in changed[:3].itertuples())
        said.append(f"The commonest of them are {joined(pairs)}.")
    else:
        said.append(
            "No form changes in the same way in most chains. Fewer `tokens` let more change."
        )
    bands = result.bands
    if len(timed := bands.dropna(subset="half_life")) > 1:
        rare, common = timed.iloc[[0, -1]].itertuples()
        said.append(
            f"Irregular forms that a learner hears {rare.heard:.1f} times on average have a "
            f"half-life of {counted(round(rare.half_life), 'generation')}, and those heard "
            f"{common.heard:.1f} times one of {common.half_life:,.0f}. If a form were lost as soon "
            f"as it went unheard, those would be {rare.formula:,.1f} and {common.formula:,.1f}."
        )
    law = pd.DataFrame([vars(result.power_law)] if result.power_law else [])
    caption = "The forms that are unchanged, and the irregular ones' half-lives against frequency."
    return Result(
        f"{table.name}: which forms become regular",
        [" ".join(said)],
        name=table.name,
        tables={
            "words": Table("Every form", words, _WORDS),
            "by_kind": Table("Regular and irregular forms", result.summary, _KINDS),
            "wugs": Table("New stems", result.wugs, _WUGS, leads=True),
            "wug_scores": Table("New stems: every candidate", result.wug_scores, _WUGS),
            "bands": Table("Half-lives of irregular forms", bands, _BANDS, leads=table.weighted),
            "power_law": Table("Half-life as a power of frequency", law, _LAW, in_json=False),
            "changed": Table(
                "Forms that change, commonest first", changed, _WORDS, leads=True, in_json=False
            ),
            "changes": Table("Every change", lambda: result.changes, _CHANGES, in_json=False),
            "survival": Table("Unchanged forms", result.survival, _SURVIVAL),
        },
        figures={"change": Figure("Change", caption, lambda: plot.form_change(result))},
        values={
            "power_law": result.power_law and vars(result.power_law),
            "settings": result.settings,
        },
    )


def development(growth: "Overregularisation") -> Result:
    """One learner's irregular forms: whether they are right, then regularised, then right again."""
    row = growth.summary.iloc[-1]
    caption = "The share of irregular tokens that one learner regularises, as it hears more."
    return part(
        f"In its first {counted(growth.tokens[-1], 'token')}, one learner of depth "
        f"{row['depth']:.0f} goes from right to regularised and back on {int(row['u_shaped']):,} "
        f"of {counted(len(growth.forms), 'irregular form')}. At its worst it regularises "
        f"{percent(row['peak'])} of the irregular tokens.",
        tables={
            "overregularisation": Table(
                "One learner's irregular forms", growth.courses, _COURSES, in_json=False
            )
        },
        figures={
            "overregularisation": Figure(
                "One learner", caption, lambda: plot.overregularisation(growth)
            )
        },
        values={"overregularisation": {"summary": growth.summary, "curves": growth.curves}},
    )
