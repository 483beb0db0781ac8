"""Steps that choose which items a child is taught."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from deeplinear.arrays import Floats, Ints
from deeplinear.channels.pipeline import Step
from deeplinear.channels.production import nearest_values
from deeplinear.core.dataset import Dataset, item_weights
from deeplinear.core.labels import are_placeholders, by_name, labels_of
from deeplinear.errors import InputError
from deeplinear.lexicon.decoding import coding_of, has_words
from deeplinear.lexicon.meanings import numbered
from deeplinear.options.parts import (
    DeclaredFilter,
    DeclaredListen,
    DeclaredRealRows,
    DeclaredSample,
    DeclaredTokens,
)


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
        return _only(lesson, first_distinct(rows, _signals(lesson, original, rng)))


@dataclass(frozen=True)
class Listen(DeclaredListen, Step):
    """Teach only the meanings for which the parent is understood.

    A listener who knows the parent's words hears each one, and picks at random among the meanings
    that have it in a context. This is a graded pressure for expressivity, for any learner. If
    nothing is understood, one meaning is taught all the same.

    Args:
        choices: The meanings in a context: the one that is meant, and others drawn at random.
    """

    applies_at_start: ClassVar[bool] = True

    def apply(self, lesson: Dataset, original: Dataset, rng: np.random.Generator) -> Dataset:
        original.require_rows("A listener")
        rows = np.flatnonzero(lesson.weights)
        signals, understood = _signals(lesson, original, rng)[rows], []
        for place, row in enumerate(rows):
            context = draw_context(place, len(rows), self.choices, rng)
            if rng.random() * np.count_nonzero(signals[context] == signals[place]) < 1:
                understood.append(row)
        return _only(lesson, np.array(understood or [rng.choice(rows)]))


@dataclass(frozen=True, repr=False)
class Sample(DeclaredSample, Step):
    """Teach `taught` of the items, drawn without replacement; all, if no more are left.

    Args:
        taught: m, the transmission bottleneck.
        by: "uniform"; "frequency", for chances in proportion to the data's weights; or a
            frequency for each of the original items, which a Series or dictionary gives by name.
            Weights count in training too, and frequencies given here do not.
        distinct: Pass over an item whose word is in the lesson already, as Beckner, Pierrehumbert
            and Hay (2017) did. Unlike `Filter`, this favours words that name many meanings.
    """

    applies_at_start: ClassVar[bool] = True

    #: The items that the frequencies in `by` belong to, if they came with labels.
    names: tuple[str, ...] | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        given: Any = self.by
        labels = tuple(map(str, given)) if isinstance(given, Mapping) else labels_of(given)
        if labels is not None:
            object.__setattr__(self, "by", list(by_name(given, labels, "by")))
            object.__setattr__(self, "names", None if are_placeholders(labels) else labels)
        elif self.names is not None:
            object.__setattr__(self, "names", tuple(self.names))
        super().__post_init__()
        if not isinstance(self.by, str):
            item_weights(self.by, len(self.by))

    def __repr__(self) -> str:
        by = repr(self.by) if isinstance(self.by, str) else "[…]"
        more = f", by={by}" * (self.by != "uniform") + ", distinct=True" * self.distinct
        return f"Sample(taught={self.taught}{more})"

    def apply(self, lesson: Dataset, original: Dataset, rng: np.random.Generator) -> Dataset:
        original.require_rows("Sampling")
        chances = self._chances(lesson, original) * (lesson.weights > 0)
        rows = np.flatnonzero(chances)
        if self.distinct:
            order = rng.choice(len(chances), len(rows), replace=False, p=chances / chances.sum())
            rows = first_distinct(order, _signals(lesson, original, rng))[: self.taught]
        elif len(rows) > self.taught:
            rows = rng.choice(len(chances), self.taught, replace=False, p=chances / chances.sum())
        return _only(lesson, rows)

    def _chances(self, lesson: Dataset, original: Dataset) -> Floats:
        if not isinstance(self.by, str):
            frequencies: Any = self.by
            if self.names is not None:
                import pandas as pd

                frequencies = original.in_items_order(pd.Series(self.by, list(self.names)), "by")
            return item_weights(frequencies, len(original.weights))[lesson.origin_rows]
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


def first_distinct(order: Ints, signals: Ints) -> Ints:
    """The rows of `order`, in that order, without those whose signal has come before."""
    return np.asarray(order[np.sort(np.unique(signals[order], return_index=True)[1])])


def draw_context(meaning: int, count: int, choices: int | None, rng: np.random.Generator) -> Ints:
    """`meaning` and others of the `count` meanings: `choices` in all, or every one for None."""
    others = rng.permutation(np.delete(np.arange(count), meaning))
    return np.append(meaning, others)[:choices]


def _signals(lesson: Dataset, original: Dataset, rng: np.random.Generator) -> Ints:
    """A number for each row, which is the same for rows that decode alike."""
    if has_words(original):
        return numbered(coding_of(original).code.decode(lesson.targets))
    return numbered(map(tuple, nearest_values(lesson.targets, original, 0.0, rng).tolist()))


def _only(lesson: Dataset, rows: Ints) -> Dataset:
    return lesson if len(rows) == len(lesson.weights) else lesson.subset(np.sort(rows))


@dataclass(frozen=True)
class RealRows(DeclaredRealRows, Step):
    """Teach some items their original rows, and the rest their parents' outputs.

    This is how generated data are mixed with real ones in practice; `Mix` averages them instead.

    Args:
        share: The share of the items, which are drawn afresh for each child.
    """

    def apply(self, lesson: Dataset, original: Dataset, rng: np.random.Generator) -> Dataset:
        original.require_rows("Teaching real rows")
        count = len(lesson.item_names)
        # The number is rounded at random, so that its mean is the share.
        real = rng.permutation(count) < int(self.share * count + rng.random())
        truth = original.targets[lesson.origin_rows]
        return lesson.with_targets(np.where(real[:, None], truth, lesson.targets))
