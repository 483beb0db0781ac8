"""The outcome of a replay."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from deeplinear.language.replay.endings import MEASURES, ending_table
from deeplinear.language.statistics import estimate
from deeplinear.lexicon.experiments import Experiment


@dataclass(frozen=True, eq=False, repr=False)
class ChainsCompared:
    """Chains of people, and of models that start from the same languages.

    Attributes:
        people: The experiment. Where generations are pairs, it holds the teachers.
        models: The chains of models. Each model learns its own parent's words. Several chains for
            one of people are told apart by the column "repeat".
        kept_modes: Rows of `of`, `mode`, `share`, `low` and `high`: how much of each mode of their
            lessons people kept, beside models that had the same lessons, and "shuffled" answers.
    """

    people: Experiment
    models: Experiment
    kept_modes: pd.DataFrame

    def endings(self) -> pd.DataFrame:
        """Mean `structure`, `distinct` and `transmission_error` for "People" and "Models".

        Both are taken at the last generation of each chain of models. Conditions are kept apart.
        """
        table = self._endings
        keys = list(table.columns[: table.columns.get_loc("measure")])
        means = table.set_index([*keys, "measure"])["mean"].unstack(sort=False)
        return means[list(MEASURES)].rename_axis(columns=None)

    def ending_intervals(self) -> pd.DataFrame:
        """`endings` with a row for each `measure`.

        It has the `mean`, Student's 95% interval (`low`, `high`), the standard deviation `sd`
        between chains, and their number `n`.
        """
        return self._endings.copy()

    @cached_property
    def _endings(self) -> pd.DataFrame:
        return ending_table(self.people, self.models)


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
