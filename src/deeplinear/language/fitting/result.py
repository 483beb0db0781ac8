"""The outcome of fitting a speaker."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from deeplinear.errors import one_of
from deeplinear.language.replay.result import ChainsCompared
from deeplinear.language.statistics import estimate
from deeplinear.learners.speakers.speaker import Speaker

#: The name of the speaker that was tuned to the chains, beside those of the four models.
TUNED = "tuned"


@dataclass(frozen=True, eq=False, repr=False)
class SpeakerFit(ChainsCompared):
    """A fitted speaker, the models that it was compared with, and its chains.

    Attributes:
        speaker: The speaker to save and to use.
        name: Its row in `table()`: "tuned", or its model if it was not tuned.
        likeliest: For each model, the speaker under which the answers are likeliest.
        by_chain: A row for each `chain` and `speaker`, with the number of `answers` and their mean
            `bits` and `bits_in_turn`, all under parameters that were fitted without that chain.
        settings: The folds, the rule of the lessons, and the seed.
        notes: Choices made for the user, and cautions.
    """

    speaker: Speaker
    name: str
    likeliest: Mapping[str, Speaker]
    by_chain: pd.DataFrame
    settings: Mapping[str, Any]
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        return f"SpeakerFit({self.speaker.model!r}, bits={self.bits:.2f})"

    @property
    def bits(self) -> float:
        """The cross-validated mean of −log2 P(word | lesson, meaning) under `speaker`."""
        return float(self.table().set_index("speaker").at[self.name, "bits"])

    def table(self, measure: str = "bits", against: str = "exemplar") -> pd.DataFrame:
        """Each `speaker`'s cross-validated `bits` a word, and its `gain` over another.

        The means are over answers. The 95% intervals around them are Student's, over chains, and
        paired for the gain.

        Args:
            measure: "bits", or "bits_in_turn", which is given the person's earlier answers too.
            against: The speaker to compare with.
        """
        by_speaker = self.by_chain.set_index(["speaker", "chain"])
        bits = by_speaker[one_of("measure", measure, ("bits", "bits_in_turn"))].unstack(sort=False)
        other = bits.loc[one_of("against", against, bits.index)]
        counts = by_speaker.loc[against, "answers"]
        rows = [
            (name, *_pooled(own, counts), *_pooled(other - own, counts))
            for name, own in bits.iterrows()
        ]
        columns = ["speaker", "bits", "low", "high", "gain", "gain_low", "gain_high"]
        return pd.DataFrame(rows, columns=columns)


def _pooled(values: pd.Series, counts: pd.Series) -> tuple[float, float, float]:
    mean, found = float(values @ counts / counts.sum()), estimate(values.to_numpy())
    return mean, mean + found.low - found.mean, mean + found.high - found.mean
