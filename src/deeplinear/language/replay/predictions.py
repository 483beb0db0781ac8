"""What a model says in each person's place."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from deeplinear.language.replay.kept_modes import Said
from deeplinear.lexicon.symbols import Word


@dataclass(frozen=True, eq=False)
class Predictions:
    """The part of a replay that depends on the kind of model.

    Attributes:
        errors: Chains × the model's predictors.
        chosen: As in `Replay`.
        guesses: For each trial, the model's words for the scored meanings.
        rounds: One or more rounds of its words for all meanings of each trial.
        settings: As in `Replay`.
    """

    errors: pd.DataFrame
    chosen: pd.DataFrame
    guesses: Sequence[Sequence[Word]]
    rounds: Sequence[Sequence[Said]]
    settings: Mapping[str, Any]
