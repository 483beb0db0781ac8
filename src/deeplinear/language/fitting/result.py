"""The outcome of fitting a speaker."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from deeplinear import plot
from deeplinear.errors import one_of
from deeplinear.language.replay.result import INTERVAL, ChainsCompared
from deeplinear.language.statistics import estimate
from deeplinear.learners.speakers.speaker import Speaker
from deeplinear.results.parts import Column, Figure, Table
from deeplinear.results.result import Result, combined, part
from deeplinear.results.wording import counted, decimals
from deeplinear.results.writing import write_csv

#: The name of the speaker that was tuned to the chains, beside those of the four models.
TUNED = "tuned"
_BITS = {
    "speaker": Column("Speaker", "A model of how people answer."),
    "bits": Column("Bits", "The mean of −log2 of the chance of a person's word.", decimals(2)),
    ("low", "high"): INTERVAL,
    "gain": Column("Gain", "How much lower that is than the exemplar speaker's.", decimals(3)),
    ("gain_low", "gain_high"): INTERVAL,
}


@dataclass(frozen=True, eq=False, repr=False)
class SpeakerFit(ChainsCompared):
    """A fitted speaker, the models that it was compared with, and its chains.

    Attributes:
        speaker: The speaker to save and to use.
        kept: Its row in `table()`: "tuned", or its model if it was not tuned.
        likeliest: For each model, the speaker under which the answers are likeliest.
        by_chain: A row for each `chain` and `speaker`, with the number of `answers` and their mean
            `bits` and `bits_in_turn`, all under parameters that were fitted without that chain.
        settings: The folds, the rule of the lessons, and the seed.
        notes: Choices made for the user, and cautions.
    """

    speaker: Speaker
    kept: str
    likeliest: Mapping[str, Speaker]
    by_chain: pd.DataFrame
    settings: Mapping[str, Any]
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        return f"SpeakerFit({self.speaker.model!r}, bits={self.bits:.2f})"

    def present(self) -> Result:
        own, table = self.by_chain[self.by_chain["speaker"] == self.kept], self.table()
        which = f"the {self.speaker.model} one" + ", tuned to the chains" * (self.kept == TUNED)
        caption = "Bits a word on chains that were left out of the fit; lower is better."
        fitted = part(
            f"{self.people.name} has {counted(own['answers'].sum(), 'answer')} in "
            f"{counted(len(own), 'chain')}. The speaker that is kept is {which}. On chains left "
            f"out of the fit, a person's word costs it {self.bits:.2f} bits.",
            tables={
                "speakers": Table(
                    "Bits a word; lower is better", table, _BITS, leads=True, file="bits.csv"
                ),
                "speakers_in_turn": Table(
                    "The same, given the person's earlier answers",
                    self.table("bits_in_turn"),
                    _BITS,
                ),
            },
            figures={"bits": Figure("Bits", caption, lambda: plot.speaker_bits(self))},
            files={
                "speaker.json": self.speaker.save,
                "bits.csv": lambda path: write_csv(table, path),
                "by_chain.csv": lambda path: write_csv(self.by_chain, path),
            },
            values={
                "bits": self.bits,
                "parameters": self.speaker.parameters,
                "likeliest": {name: one.parameters for name, one in self.likeliest.items()},
                "by_chain": self.by_chain,
                "settings": self.settings,
            },
        )
        name = self.people.name
        return combined(f"{name}: a fitted speaker", name, [fitted, self._chains_side_by_side()])

    @property
    def bits(self) -> float:
        """The cross-validated mean of −log2 P(word | lesson, meaning) under `speaker`."""
        return float(self.table().set_index("speaker").at[self.kept, "bits"])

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
