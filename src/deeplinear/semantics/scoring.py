"""Score a network against people's judgements, beside baselines that need no network."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from deeplinear import plot
from deeplinear.arrays import Floats, Ints
from deeplinear.core.dataset import Dataset
from deeplinear.core.machine import require_memory
from deeplinear.core.run import Run
from deeplinear.errors import InputError, invalid, one_of, whole_number
from deeplinear.io.cells.columns import Selection
from deeplinear.io.tables.judgements import KINDS, Judgements, read_judgements
from deeplinear.measures.ages import require_run
from deeplinear.results.parts import Column, Figure, Table
from deeplinear.results.result import LazyResult, Result
from deeplinear.results.wording import between, decimals
from deeplinear.semantics import correlation
from deeplinear.semantics.item_ages import FALLING, predict_acquisition
from deeplinear.semantics.predictions import Predicted, predict
from deeplinear.semantics.predictors import Cases

_USUAL_SAMPLES, _FEWEST_SAMPLES, _MOST_SAMPLES = 1000, 100, 100_000
# Judgements × samples: in all, by default, and at one time.
_BUDGET, _BLOCK = 2e7, 1e6

_INTERVAL = "Its 95% interval."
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
    ("low", "high"): Column("Interval", _INTERVAL, between()),
    "lead": Column(
        "Model's lead",
        "The model's ρ less this one's, turned if it should be negative.",
        decimals(2),
    ),
    ("lead_low", "lead_high"): Column("Interval", _INTERVAL, between()),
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
    """

    kind: str
    scores: pd.DataFrame = field(repr=False)
    overall: pd.DataFrame = field(repr=False)
    by_age: pd.DataFrame = field(repr=False)
    predictions: pd.DataFrame = field(repr=False)
    unmatched: dict[str, str | None]
    notes: tuple[str, ...]

    def present(self) -> Result:
        main = "overall" if len(self.overall) else "scores"
        titles = {
            "scores": "Each category",
            "overall": "Over all categories",
            "by_age": "The model at each age",
            "predictions": "Every judgement",
        }
        tables = {
            name: Table(
                title,
                getattr(self, name),
                _COLUMNS,
                leads=name == main,
                in_json=name != "predictions",
            )
            for name, title in titles.items()
        }
        caption = "People against the model, the model beside the baselines, and its fit by age."
        unmatched = {"unmatched": list(self.unmatched), "nearest": self.unmatched}
        return Result(
            title=f"The model against people's {self.kind}",
            name=self.kind,
            answer=[self.verdict],
            tables=tables,
            figures={"scores": Figure("Scores", caption, lambda: plot.scores(self))},
            values={"kind": self.kind, "verdict": self.verdict, **unmatched},
        )

    @property
    def verdict(self) -> str:
        """Which baselines the model beats over all categories, by the interval of its lead."""
        table = (self.overall if len(self.overall) else self.scores).set_index("predictor")
        if np.isnan(own := table["spearman"]["model"]):
            return "The model's predictions do not vary, so it cannot be set against the baselines."
        baselines = table[~table.index.str.contains("model|unweighted")].dropna(subset="lead")
        ahead, behind = baselines["lead_low"] > 0, baselines["lead_high"] < 0
        outcomes = {"beats": ahead, "cannot be told from": ~ahead & ~behind, "loses to": behind}
        said = []
        for outcome, chosen in outcomes.items():
            named = [f"{name} ({rho:z.2f})" for name, rho in baselines["spearman"][chosen].items()]
            if named:
                listed = " and ".join(filter(None, [", ".join(named[:-1]), named[-1]]))
                said.append(f"It {outcome} {listed}.")
        scope = "Over all categories, the" if len(self.overall) else "The"
        return " ".join([f"{scope} model's ρ with people is {own:z.2f}.", *said])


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
    most over the default on the others, if any surely gains. For acquisition the model stays as it
    is, and a further row has the share unlearned at the age that fits the other categories best.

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
            a matrix with a diagonal of zeros, or a column headed as distances.
        measure: Use this way to read the hidden layer, and pick no other.
        age: Use this epoch, and pick no other.
        samples: Bootstrap samples of the items; for induction, of the arguments. By default
            1,000, and fewer for over 20,000 judgements.
        seed: The seed of the samples, and of the default network if that is simulated.
        against_sheet: The sheet that holds the judgements, in a workbook.
        against_variable: Their matrix, in a file of MATLAB, NumPy, R or rsatoolbox with several.
        **file_options: How the files were saved: `encoding`, `decimal`, `na` and the like.

    Returns:
        The scores, the fit across ages, every prediction, and the names that did not match.

    Examples:
        >>> import deeplinear as dl
        >>> import pandas as pd
        >>> data = dl.read_table("examples/living_things.csv")
        >>> birds = pd.Series({"robin": 7, "canary": 6, "eagle": 5, "penguin": 2, "dodo": 1})
        >>> found = dl.semantics.score(data, birds, "typicality")
        >>> found.scores["predictor"].tolist()
        ['model', 'family resemblance', 'feature contrast']
        >>> list(found.unmatched)
        ['dodo']
    """
    kind = one_of("kind", kind, KINDS)
    data = source if isinstance(source, Dataset) else require_run(source, "Scoring").data
    data.require_rows("Scoring")
    rng = np.random.default_rng(whole_number("seed", seed, minimum=0))
    if samples is not None and whole_number("samples", samples, minimum=20) > _MOST_SAMPLES:
        raise invalid("samples", f"at most {_MOST_SAMPLES:,}", samples)
    if kind == "acquisition" and (measure is not None or age is not None):
        raise InputError("Acquisition is scored by learning times. Leave out `measure` and `age`.")
    reading = read_judgements(
        against, kind, data.origin, rating=rating, names=names, by=by, reverse=reverse,
        **{"sheet": against_sheet, "variable": against_variable, **file_options},
    )  # fmt: skip
    parts = reading.parts
    if kind != "acquisition":
        squares = sum(len(part.items) ** 2 for part in parts)
        require_memory(6 * squares, "Comparing the judged items", "Part them with `by`.")
    if samples is None:
        affordable = _BUDGET / sum(len(part.values) for part in parts)
        samples = int(np.clip(affordable, _FEWEST_SAMPLES, _USUAL_SAMPLES))

    if kind == "acquisition":
        predicted = predict_acquisition(source, parts, seed)
    else:
        predicted = predict(source, kind, parts, measure, age, seed)
    fits = [
        _Fit.of(part.values, own.columns, _units(kind, part), samples, rng)
        for part, own in zip(parts, predicted, strict=True)
    ]
    scores = _by_part(
        parts,
        [_with_choice(fit.table(kind), own) for fit, own in zip(fits, predicted, strict=True)],
    )
    predictions = _by_part(parts, list(map(_prediction_table, parts, predicted)))
    overall = fits[0].table(kind)[:0]
    if len(parts) > 1 and kind == "acquisition":
        columns = {name: predictions[name].to_numpy() for name in predicted[0].columns}
        items = pd.factorize(predictions["item"])[0][None]
        overall = _Fit.of(predictions["people"].to_numpy(), columns, items, samples, rng).table(
            kind
        )
    elif len(parts) > 1:
        overall = _Fit.mean(fits).table(kind)
    return Scores(
        kind,
        scores,
        overall,
        _by_part(parts, [own.by_age for own in predicted]),
        predictions,
        reading.unmatched,
        tuple(dict.fromkeys([*reading.notes, *_cautions(kind, scores)])),
    )


@dataclass(frozen=True)
class _Fit:
    """Correlations with people, by predictor: first in the data, and then in each sample."""

    spearman: dict[str, Floats]
    partial: dict[str, Floats]
    pearson: dict[str, float]
    count: int

    @classmethod
    def of(
        cls,
        people: Floats,
        columns: dict[str, Floats],
        units: Ints,
        samples: int,
        rng: np.random.Generator,
    ) -> "_Fit":
        """`units` has a row for each side of a judgement: which resampled thing stands there."""
        size, once = int(units.max()) + 1, np.ones((1, len(people)))
        step = math.ceil(_BLOCK / len(people))
        blocks = [_correlations(people, columns, once)]
        for done in range(0, samples, step):
            drawn = rng.multinomial(size, np.full(size, 1 / size), min(step, samples - done))
            # A pair is in a sample once for each copy of one item and each copy of the other.
            blocks.append(_correlations(people, columns, drawn[:, units].prod(axis=1, dtype=float)))
        spearman, partial = (
            {name: np.concatenate([block[name] for block in side]) for name in side[0]}
            for side in zip(*blocks, strict=True)
        )
        pearson = {n: float(correlation.pearson(v, people, once)[0]) for n, v in columns.items()}
        return cls(spearman, partial, pearson, len(people))

    @classmethod
    def mean(cls, fits: Sequence["_Fit"]) -> "_Fit":
        def means(tables: list[dict[str, Any]]) -> dict[str, Any]:
            shared = [name for name in tables[0] if all(name in table for table in tables)]
            return {name: np.mean([table[name] for table in tables], axis=0) for name in shared}

        return cls(
            means([fit.spearman for fit in fits]),
            means([fit.partial for fit in fits]),
            means([fit.pearson for fit in fits]),
            sum(fit.count for fit in fits),
        )

    def table(self, kind: str) -> pd.DataFrame:
        def estimate(name: str, stem: str, values: Floats) -> dict[str, float]:
            low, high = correlation.interval(values[1:])
            return {name: values[0], f"{stem}low": low, f"{stem}high": high}

        rows = []
        for name, values in self.spearman.items():
            row = {"predictor": name, **estimate("spearman", "", values), "n": self.count}
            sign = -1 if kind == "acquisition" and name in FALLING else 1
            lead = self.spearman["model"] - (np.nan if name == "model" else sign * values)
            row |= {"pearson": self.pearson[name], **estimate("lead", "lead_", lead)}
            if name in self.partial:
                row |= estimate("partial", "partial_", self.partial[name])
            rows.append(row)
        return pd.DataFrame(rows)


def _correlations(
    people: Floats, columns: dict[str, Floats], counts: Floats
) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """Each predictor's ρ in each sample, and its ρ given frequency if that is among them."""
    judged = correlation.ranks(people, counts)
    ranks = {name: correlation.ranks(values, counts) for name, values in columns.items()}
    plain = {name: correlation.pearson(own, judged, counts) for name, own in ranks.items()}
    if (frequency := ranks.pop("frequency", None)) is None:
        return plain, {}
    return plain, {
        name: correlation.partial(
            plain[name], correlation.pearson(own, frequency, counts), plain["frequency"]
        )
        for name, own in ranks.items()
    }


def _units(kind: str, part: Judgements) -> Ints:
    if kind != "similarity":
        return np.arange(len(part.values))[None]
    cases = Cases(part)
    return np.array([cases.first, cases.second])


def _with_choice(table: pd.DataFrame, predicted: Predicted) -> pd.DataFrame:
    chosen = [predicted.choices.get(name, (None, None)) for name in table["predictor"]]
    return table.join(pd.DataFrame(chosen, columns=["measure", "age"], dtype=object))


def _prediction_table(part: Judgements, predicted: Predicted) -> pd.DataFrame:
    judged = {
        "item": ["; ".join(first) for first, _ in part.cases],
        "other": [end for _, end in part.cases],
    }
    return pd.DataFrame({**judged, "people": part.values, **predicted.columns})


def _by_part(parts: Sequence[Judgements], tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    keys = [(part.source, part.category) for part in parts]
    joined = pd.concat(tables, keys=keys, names=["source", "category"])
    return joined.reset_index(["source", "category"]).reset_index(drop=True)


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
