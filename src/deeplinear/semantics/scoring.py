"""Score a network against people's judgements, beside baselines that need no network."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from deeplinear import plot
from deeplinear.arrays import Floats, Ints
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import Run
from deeplinear.errors import InputError, invalid, one_of, whole_number
from deeplinear.io.cells.selection import Selection
from deeplinear.io.judgements import KINDS, Case, Judgements, coded, read_judgements
from deeplinear.machine import require_memory
from deeplinear.measures.ages import require_run
from deeplinear.results.parts import Column, Figure, Table
from deeplinear.results.result import LazyResult, Result
from deeplinear.results.wording import between, decimals, interval_text
from deeplinear.semantics.correlation import FEWEST_ITEMS, Fit
from deeplinear.semantics.predictions import FALLING, Predicted, predict, predict_acquisition

# The jackknife leaves out each item in turn; of many, each of so many groups.
_USUAL_GROUPS, _FEWEST_GROUPS, _MOST_GROUPS = 1000, 20, 100_000
# Judgements × groups, by default.
_BUDGET = 2e7

_INTERVAL = Column("Interval", "Its 95% interval.", between())
_COLUMNS = {
    "source": Column("File", "Where the judgements come from.", lambda path: Path(path).name),
    "category": Column("Category", "A part of that file."),
    "predictor": Column("Predictor", "The model, or a baseline that needs no network."),
    "item": Column("Item", "What was judged; for an argument, its premises."),
    "other": Column("Other", "The second of a pair, or a conclusion."),
    "people": Column("People", "Their mean judgement."),
    "model": Column("Model", "Its prediction."),
    "epoch": Column("Epoch", "The model's age."),
    "spearman": Column("ρ", "Spearman's correlation with people.", decimals(2)),
    ("low", "high"): _INTERVAL,
    "lead": Column(
        "Model's lead",
        "The model's ρ less this one's, turned if it should be negative.",
        decimals(2),
    ),
    ("lead_low", "lead_high"): _INTERVAL,
    "partial": Column("Given frequency", "ρ with frequency held constant.", decimals(2)),
    "n": Column("n", "How many judgements there are."),
    "measure": Column(
        "Measure", "How the hidden layer is read, as picked on the other categories."
    ),
    "age": Column("Age", "The epoch at which it is read."),
}


@dataclass(frozen=True, eq=False, repr=False)
class Scores(LazyResult):
    """How well a network and some baselines predict people's judgements.

    Attributes:
        kind: The kind of judgement.
        scores: A row for each `source` (the file), `category` within it, and `predictor`. It has
            `spearman` with its 95% interval from `low` to `high`, `pearson`, and the number `n` of
            judgements. `lead`, from `lead_low` to `lead_high`, is the model's ρ less this
            predictor's in the same samples; baselines that should fall as the age of acquisition
            rises, such as frequency, enter it with their sign turned. Where items differ in
            frequency, `partial` (with `partial_low` and `partial_high`) is ρ with frequency held
            constant. The model's rows name its `measure` and `age`.
        overall: The same over all categories; empty if there is one. Ages of acquisition are on
            one scale, so they are pooled. For other kinds these are means of the correlations.
        by_age: The model's `spearman` for each `source`, `category`, `measure` and `epoch`.
        predictions: A row for each judgement: what was judged (`item` and `other`; for an argument
            its premises and conclusion), `people`, and a column for each predictor.
        unmatched: Each name that is not in the table, with the nearest that is, or None.
        notes: What was guessed or left out.
        noise_ceiling: The most that any predictor's ρ can be expected to be, given how far the
            raters agree. It is missing without raters.
    """

    kind: str
    scores: pd.DataFrame = field(repr=False)
    overall: pd.DataFrame = field(repr=False)
    by_age: pd.DataFrame = field(repr=False)
    predictions: pd.DataFrame = field(repr=False)
    unmatched: dict[str, str | None]
    notes: tuple[str, ...]
    noise_ceiling: float = math.nan

    def present(self) -> Result:
        several = not self.overall.empty
        tables = {
            "scores": Table("Each category", self.scores, _COLUMNS, leads=not several),
            "overall": Table("Over all categories", self.overall, _COLUMNS, leads=several),
            "by_age": Table("The model at each age", self.by_age, _COLUMNS),
            "predictions": Table("Every judgement", self.predictions, _COLUMNS, in_json=False),
        }
        caption = "People against the model, the model beside the baselines, and its fit by age."
        values = {"kind": self.kind, "verdict": self.verdict, "noise_ceiling": self.noise_ceiling}
        return Result(
            title=f"The model against people's {self.kind}",
            name=self.kind,
            answer=[self.verdict],
            tables=tables,
            figures={"scores": Figure("Scores", caption, lambda: plot.scores(self))},
            values=values | {"unmatched": list(self.unmatched), "nearest": self.unmatched},
        )

    @property
    def verdict(self) -> str:
        """How the model does against the best baseline, over all categories."""
        table = (self.overall if len(self.overall) else self.scores).set_index("predictor")
        if np.isnan((own := table.loc["model"])["spearman"]):
            return "The model's predictions do not vary, so it cannot be set against the baselines."
        scope = "Over all categories, the" if len(self.overall) else "The"
        said = [f"{scope} model's ρ with people is {own['spearman']:z.2f}{_within(own, '')}."]
        baselines = table[~table.index.str.contains("model|unweighted")].dropna(subset="lead")
        if len(baselines):
            best = baselines.loc[baselines["lead"].round(9).idxmin()]
            if np.isnan(best["lead_low"]):
                outcome = "There are too few items to tell them apart"
            elif (baselines["lead_low"] > 0).all():
                outcome = "The model beats it, and every other"
            elif best["lead_high"] < 0:
                outcome = "The model does worse"
            else:
                outcome = "The model has no clear lead over the baselines"
            reverse = ", which counts in reverse" * bool(
                best["spearman"] < 0 < own["spearman"] - best["lead"]
            )
            said += [
                f"The best baseline, which needs no network, is {best.name} "
                f"({best['spearman']:z.2f}{reverse}).",
                f"{outcome}: the difference is {best['lead']:z.2f}{_within(best, 'lead_')}.",
            ]
        if self.noise_ceiling > 0:
            said.append(f"The raters agree enough to allow a ρ of about {self.noise_ceiling:.2f}.")
        return " ".join(said)


def score(
    source: Dataset | Run,
    against: Any,
    kind: str,
    *,
    rating: Selection | None = None,
    names: Selection | None = None,
    by: str | int | None = None,
    reverse: bool | None = None,
    measure: str | None = None,
    age: int | None = None,
    samples: int | None = None,
    seed: int = 0,
    against_sheet: str | int | None = None,
    against_variable: str | None = None,
    **file_options: Any,
) -> Scores:
    """Does the network predict people's judgements, and better than the bare table does?

    With h an item's hidden activity, the default model is the fully trained network's:

    - "similarity": h_i·h_j.
    - "typicality": the mean of h_i·h_j over the category's members j.
    - "acquisition": the time at which the item is half learned, as in `acquisition`.
    - "induction": the projection from premises to conclusion, as in `project_feature`.

    Each file is a category. With three or more, each is scored by the measure and age that gain
    most over the default on the others, if any surely gains. Files that judge the same items are
    taken as raters, and averaged. Intervals come from leaving out each item in turn, with all the
    pairs or arguments that it is in.

    Args:
        source: A table, for the default network, or any run on one.
        against: People's judgements: a file, folder, pattern, DataFrame or Series, a list of
            them, or a dictionary of them by name. Similarities are a matrix, an RDM or a list
            of pairs. Rows that repeat a judgement, as in a long table by rater, are averaged.
        kind: "similarity", "typicality", "acquisition" or "induction".
        rating: The column of judgements, or several to average. Found by its heading.
        names: The column of items, the two of pairs, or those of premises and then conclusion.
        by: A column that parts a file into categories; by default one headed "category" or
            "domain", except for acquisition.
        reverse: Whether small numbers mean more, as with distances or ranks. By default only for
            a matrix with a diagonal of zeros, or a column headed as distances or ranks.
        measure: Use this way to read the hidden layer, and pick no other. For acquisition,
            "unlearned" adds the share still to learn, at the age that fits other categories best.
        age: Use this epoch, and pick no other.
        samples: Of more items than this, so many groups are left out in turn. By default 1,000,
            and fewer for over 20,000 judgements.
        seed: The seed of those groups, and of the default network if that is simulated.
        against_sheet: The sheet that holds the judgements, in a workbook.
        against_variable: Their matrix, in a file of MATLAB, NumPy, R or rsatoolbox with several.
        **file_options: How the files were saved, as in `read_table`; and `where`, to choose rows.

    Returns:
        The scores, the fit across ages, every prediction, and the names that did not match.

    Examples:
        >>> import deeplinear as dl
        >>> import pandas as pd
        >>> data = dl.read_table("examples/living_things.csv")
        >>> birds = pd.Series({"robin": 7, "canary": 6, "eagle": 5, "penguin": 2, "dodo": 1})
        >>> found = dl.semantics.score(data, birds, "typicality")
        >>> found.scores["predictor"].tolist()[:3]
        ['model', 'family resemblance', 'feature contrast']
        >>> list(found.unmatched)
        ['dodo']
    """
    kind = one_of("kind", kind, KINDS)
    data = source if isinstance(source, Dataset) else require_run(source, "Scoring").data
    data.require_rows("Scoring")
    rng = np.random.default_rng(whole_number("seed", seed, minimum=0))
    if samples is not None and whole_number("samples", samples, minimum=20) > _MOST_GROUPS:
        raise invalid("samples", f"at most {_MOST_GROUPS:,}", samples)
    if kind == "acquisition" and (measure not in (None, "unlearned") or age is not None):
        raise InputError("Acquisition is scored by learning times. Leave out `measure` and `age`.")
    reading = read_judgements(
        against, kind, data.origin, rating=rating, names=names, by=by, reverse=reverse,
        **{"sheet": against_sheet, "variable": against_variable, **file_options},
    )  # fmt: skip
    sets = _rater_sets(reading.parts)
    parts = [_averaged(alike) if alike[1:] else alike[0] for alike in sets]
    notes = reading.notes + [
        f"The {len(alike):,} files {part.source} judge the same items, so they are averaged as "
        "raters."
        for part, alike in zip(parts, sets, strict=True)
        if alike[1:]
    ]
    if kind == "acquisition":
        predicted = predict_acquisition(source, parts, seed, picks_age=measure is not None)
    else:
        squares = sum(len(part.items) ** 2 for part in parts)
        require_memory(6 * squares, "Comparing the judged items", "Part them with `by`.")
        predicted = predict(source, kind, parts, measure, age, seed)
    units = [_units(part) for part in parts]
    if samples is None:
        affordable = _BUDGET / sum(len(part.values) for part in parts)
        samples = int(np.clip(affordable, _FEWEST_GROUPS, _USUAL_GROUPS))
    # An item is left out of every file at once, since it is the same item in each.
    judged = np.unique(np.concatenate(units, axis=None))
    groups = np.zeros(judged.max() + 1, dtype=int)
    groups[rng.permutation(judged)] = np.arange(len(judged)) % samples
    falling, fits, tables = FALLING if kind == "acquisition" else (), [], []
    for part, own, own_units in zip(parts, predicted, units, strict=True):
        fits.append(Fit.of(part.values, own.columns, own_units, groups))
        tables.append(_tables(part, own, fits[-1].table(falling)))
    keys, levels = [(part.source, part.category) for part in parts], ["source", "category"]
    scores, by_age, predictions = (
        pd.concat(alike, keys=keys, names=levels).reset_index(levels).reset_index(drop=True)
        for alike in zip(*tables, strict=True)
    )
    whole = Fit.mean(fits)
    if len(parts) > 1 and kind == "acquisition":
        columns = {name: predictions[name].to_numpy() for name in predicted[0].columns}
        whole = Fit.of(predictions["people"].to_numpy(), columns, np.vstack(units), groups)
    overall = whole.table(falling)[: None if len(parts) > 1 else 0]
    if few := sum(len(fit.items) < FEWEST_ITEMS for fit in fits):
        notes.append(
            f"{few:,} of {len(fits):,} sets of judgements concern fewer than {FEWEST_ITEMS} "
            f"items, which is too few for an interval that can be trusted."
        )
    said = tuple(dict.fromkeys([*notes, *_cautions(kind, scores)]))
    ceiling = float(np.mean([_noise_ceiling(part.by_rater) for part in parts]))
    return Scores(kind, scores, overall, by_age, predictions, reading.unmatched, said, ceiling)


def _within(row: Any, stem: str) -> str:
    return interval_text(row[f"{stem}low"], row[f"{stem}high"])


def _rater_sets(parts: list[Judgements]) -> list[list[Judgements]]:
    """Gather the files that judge mostly the same things, as one file for each rater does."""
    if len(parts) < 2:
        return [parts]
    sets: list[tuple[set[Case], list[Judgements]]] = []
    for part in parts:
        for cases, alike in sets:
            kin = (alike[0].category, alike[0].general) == (part.category, part.general)
            if kin and 2 * len(cases.intersection(part.cases)) >= min(len(cases), len(part.cases)):
                cases.update(part.cases)
                alike.append(part)
                break
        else:
            sets.append((set(part.cases), [part]))
    return [alike for _, alike in sets]


def _averaged(raters: list[Judgements]) -> Judgements:
    cases = list(dict.fromkeys(case for part in raters for case in part.cases))
    given = (dict(zip(part.cases, part.values, strict=True)) for part in raters)
    by_rater = np.array([[own.get(case, np.nan) for case in cases] for own in given])
    rows = {name: own for part in raters for name, own in part.rows.items()}
    first, means = raters[0], np.nanmean(by_rater, axis=0)
    source = str(Path(first.source).with_name("*"))
    return Judgements(source, first.category, *coded(cases), means, rows, first.general, by_rater)


def _noise_ceiling(by_rater: Floats | None) -> float:
    """The root of the reliability of the raters' mean, from split halves (Spearman and Brown)."""
    if by_rater is None or len(by_rater) < 2:
        return math.nan
    rng, table = np.random.default_rng(0), pd.DataFrame(by_rater)
    halves = (table.groupby(rng.permutation(len(table)) % 2).mean().T for _ in range(20))
    agreement = pd.Series([pair.corr("spearman").iloc[0, 1] for pair in halves]).mean()
    return math.sqrt(2 * agreement / (1 + agreement)) if agreement > 0 else math.nan


def _units(part: Judgements) -> Ints:
    """For each judgement, the rows of the items that it rests on, repeated to fill a row."""
    codes = part.codes[:, :-1] if part.general or part.codes[0, -1] < 0 else part.codes
    rows = np.array([part.rows[name][0] for name in part.names])
    return np.asarray(rows[np.where(codes < 0, codes[:, :1], codes)])


def _tables(part: Judgements, predicted: Predicted, scores: pd.DataFrame) -> list[pd.DataFrame]:
    """One category's rows of `scores`, `by_age` and `predictions`."""
    chosen = [predicted.choices.get(name, (None, None)) for name in scores["predictor"]]
    by_age = [(*choice, rho) for choice, rho in predicted.by_age.items()]
    names = np.array([*part.names, ""], dtype=object)
    judged: dict[str, Any] = {"item": names[part.codes[:, 0]], "other": names[part.codes[:, -1]]}
    if part.codes.shape[1] > 2:
        judged["item"] = ["; ".join(first) for first, _ in part.cases]
    return [
        scores.join(pd.DataFrame(chosen, columns=["measure", "age"], dtype=object)),
        pd.DataFrame(by_age, columns=["measure", "epoch", "spearman"]),
        pd.DataFrame({**judged, "people": part.values, **predicted.columns}),
    ]


def _cautions(kind: str, scores: pd.DataFrame) -> list[str]:
    if kind == "acquisition":
        if "frequency" in set(scores["predictor"]):
            return []
        return [
            "The items are equally frequent, so the model lacks the best predictor of acquisition "
            "and frequency cannot be held constant. Give the table a `weight`, "
            "from a file of frequencies with `join`."
        ]
    highest = scores.groupby("source", sort=False)["high"].max()
    return [
        f"Every predictor runs against {source}. If its small numbers mean more, as ranks and "
        "distances do, change `reverse`."
        for source in highest.index[highest < 0]
    ]
