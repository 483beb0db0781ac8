"""Steps that choose which items a child is taught."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from deeplinear.arrays import Floats, Ints
from deeplinear.channels.pipeline import Step
from deeplinear.channels.production import nearest_values
from deeplinear.core.dataset import Dataset, item_weights
from deeplinear.errors import InputError
from deeplinear.lexicon.decoding import coding_of, has_words
from deeplinear.lexicon.meanings import numbered
from deeplinear.options.steps import DeclaredFilter, DeclaredSample, DeclaredTokens


@dataclass(frozen=True)
class Filter(DeclaredFilter, Step):
    """Of the meanings that share a word, keep one at random.

    This is the pressure for expressivity of Kirby, Cornish and Smith (2008). In a table without
    words, items count as the same if `Decode` would give them the same row.
    """

    applies_at_start: ClassVar[bool] = True

    def apply(self, lesson: Dataset, original: Dataset, rng: np.random.Generator) -> Dataset:
        original.require_rows("The expressivity filter")
        rows = rng.permutation(np.flatnonzero(lesson.weights))
        outputs = lesson.targets[rows]
        if has_words(original):
            signals = numbered(coding_of(original).code.decode(outputs))
        else:
            signals = numbered(map(tuple, nearest_values(outputs, original, 0.0, rng).tolist()))
        return _only(lesson, rows[np.unique(signals, return_index=True)[1]])


@dataclass(frozen=True, repr=False)
class Sample(DeclaredSample, Step):
    """Teach `taught` of the items, drawn without replacement; all, if no more are left.

    Args:
        taught: m, the transmission bottleneck.
        by: "uniform"; "frequency", for chances in proportion to the data's weights; or a
            frequency for each of the original items. Weights count in training too, and a list
            given here does not.
    """

    applies_at_start: ClassVar[bool] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.by, str):
            item_weights(self.by, len(self.by))

    def __repr__(self) -> str:
        by = repr(self.by) if isinstance(self.by, str) else "[…]"
        return f"Sample(taught={self.taught}{'' if self.by == 'uniform' else f', by={by}'})"

    def apply(self, lesson: Dataset, original: Dataset, rng: np.random.Generator) -> Dataset:
        original.require_rows("Sampling")
        chances = self._chances(lesson, original) * (lesson.weights > 0)
        rows = np.flatnonzero(chances)
        if len(rows) > self.taught:
            rows = rng.choice(len(chances), self.taught, replace=False, p=chances / chances.sum())
        return _only(lesson, rows)

    def _chances(self, lesson: Dataset, original: Dataset) -> Floats:
        if not isinstance(self.by, str):
            return item_weights(self.by, len(original.weights))[lesson.origin_rows]
        if self.by == "uniform":
            return np.ones(len(lesson.weights))
        # A meaning without a word has weight 0, which is no frequency.
        if np.ptp(original.weights[original.weights > 0]) == 0:
            raise InputError(
                "Sampling by frequency needs frequencies, and all items have the same weight. "
                "Name their column with `weight`, or sample uniformly."
            )
        return lesson.weights


@dataclass(frozen=True)
class Tokens(DeclaredTokens, Step):
    """Let the child hear `count` tokens, drawn with replacement by the items' weights.

    An item's new weight is its share of the tokens, so a rare one may not be taught at all. The
    lesson's `info["tokens"]` is `count`.

    Args:
        count: N, the transmission bottleneck.
    """

    applies_at_start: ClassVar[bool] = True

    def apply(self, lesson: Dataset, original: Dataset, rng: np.random.Generator) -> Dataset:
        original.require_rows("Drawing tokens")
        heard = rng.multinomial(self.count, lesson.weights)
        return lesson.with_weights(heard).annotated(tokens=self.count)


def _only(lesson: Dataset, rows: Ints) -> Dataset:
    return lesson if len(rows) == len(lesson.weights) else lesson.subset(np.sort(rows))
