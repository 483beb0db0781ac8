"""The outcome of a replay."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from deeplinear.arrays import Floats
from deeplinear.language import measures
from deeplinear.lexicon.experiments import Experiment, parents_in


@dataclass(frozen=True, eq=False, repr=False)
class Replay:
    """A model's errors on people's untaught meanings, beside the baselines'.

    An error is the normalised edit distance to the person's word, averaged over their untaught
    meanings, then over the people of a chain.

    Attributes:
        by_chain: Chains × predictors. "model" has its code and epochs chosen on the other chains;
            "model, CODE" and "shallow, CODE" have only their epochs chosen so; "central",
            "nearest" and "random" guess a taught word.
        chosen: For each chain, the `code` and `epochs` that were best on the other chains.
        answers: A row for each scored meaning: the `person`'s word, the `model`'s, and the `error`.
        people: The experiment.
        models: A chain of models for each human chain. It starts from the same language, has the
            chosen settings, and is taught the same meanings, but learns its own parent's words.
        settings: The learner, and the settings among which the choice was made.
        notes: Choices made for the user, and cautions.
    """

    by_chain: pd.DataFrame
    chosen: pd.DataFrame
    answers: pd.DataFrame
    people: Experiment
    models: Experiment
    settings: Mapping[str, Any]
    notes: tuple[str, ...]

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
            (name, *_interval(errors.to_numpy()), *_interval(nearest - errors.to_numpy()))
            for name, errors in self.by_chain.items()
        ]
        columns = ["predictor", "error", "low", "high", "gain", "gain_low", "gain_high"]
        return pd.DataFrame(rows, columns=columns)

    def endings(self) -> pd.DataFrame:
        """Mean `structure`, `distinct` and `transmission_error` for "People" and "Models".

        Both are taken at the last generation of each chain of models.
        """
        rows = []
        for name, experiment in (("People", self.people), ("Models", self.models)):
            for chain, models in self.models.chains.items():
                lexicons, generation = experiment.chains[chain], list(models)[-1]
                last, parent = lexicons[generation], parents_in(lexicons).get(generation)
                error = np.nan if parent is None else measures.transmission_error(last, parent)
                rows.append((name, float(measures.structure(last)), measures.distinct(last), error))
        table = pd.DataFrame(rows, columns=["of", "structure", "distinct", "transmission_error"])
        return table.groupby("of", sort=False).mean()


def _interval(values: Floats) -> tuple[float, float, float]:
    mean, count = float(values.mean()), len(values)
    if count < 2:
        return mean, np.nan, np.nan
    reach = float(stdtrit(count - 1, 0.975) * values.std(ddof=1) / np.sqrt(count))
    return mean, mean - reach, mean + reach
