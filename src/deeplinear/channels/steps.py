"""The steps of a channel: what parents say, and which items a child is taught."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, ClassVar

import numpy as np

from deeplinear.arrays import Floats, Ints
from deeplinear.channels.pipeline import Step
from deeplinear.core.dataset import Dataset
from deeplinear.core.labels import are_placeholders, by_name, item_weights, labels_of
from deeplinear.core.run import Chain, Run
from deeplinear.errors import InputError, NotApplicableError
from deeplinear.lexicon.codes import paired_distances
from deeplinear.lexicon.lexicons import coding_of, decode, has_words
from deeplinear.lexicon.meanings import numbered
from deeplinear.lexicon.paradigms import chosen, has_choices
from deeplinear.options.parts import (
    DeclaredDecode,
    DeclaredFilter,
    DeclaredListen,
    DeclaredMutate,
    DeclaredNoise,
    DeclaredRealRows,
    DeclaredSample,
    DeclaredTokens,
)


@dataclass(frozen=True)
class Noise(DeclaredNoise, Step):
    """Add Gaussian noise to every output.

    Args:
        scale: Its standard deviation.
    """

    each_parent: ClassVar[bool] = True

    def apply(self, lesson: Dataset, original: Dataset, rng: np.random.Generator) -> Dataset:
        original.require_rows("Noise")
        targets = lesson.targets
        return lesson.with_targets(targets + rng.normal(0.0, self.scale, targets.shape))


@dataclass(frozen=True)
class Decode(DeclaredDecode, Step):
    """Make the outputs discrete, as speaking does.

    Outputs for a lexicon become words. A stem of `inflect` takes the rule with the largest output
    among those that can apply to it. In any other table each output becomes the nearest value that
    its feature has in the original, such as 0 or 1.

    Args:
        temperature: T. Above 0, the symbol or value v is drawn with probability proportional to
            exp(−‖output − v‖²/2T), which for symbols is softmax(outputs/T).
    """

    each_parent: ClassVar[bool] = True

    def apply(self, lesson: Dataset, original: Dataset, rng: np.random.Generator) -> Dataset:
        original.require_rows("Decoding")
        if has_choices(original):
            return lesson.with_targets(chosen(lesson, self.temperature, rng))
        outputs = lesson.targets
        if not has_words(original):
            return lesson.with_targets(nearest_values(outputs, original, self.temperature, rng))
        code = coding_of(original).code
        if self.temperature:
            return lesson.with_targets(code.encode(code.sample(outputs, self.temperature, rng)))
        return lesson.with_targets(code.encode(code.decode(outputs)))


@dataclass(frozen=True)
class Mutate(DeclaredMutate, Step):
    """Decode to words, and replace symbols by others at random.

    Args:
        rate: The chance that each symbol is replaced.
    """

    each_parent: ClassVar[bool] = True

    def apply(self, lesson: Dataset, original: Dataset, rng: np.random.Generator) -> Dataset:
        coding = coding_of(original)

        def heard(symbol: str) -> str:
            if rng.random() >= self.rate:
                return symbol
            others = [other for other in coding.symbols if other != symbol] or [symbol]
            return others[rng.integers(len(others))]

        words = [tuple(map(heard, word)) for word in coding.code.decode(lesson.targets)]
        return lesson.with_targets(coding.code.encode(words))


def nearest_values(
    outputs: Floats, original: Dataset, temperature: float, rng: np.random.Generator
) -> Floats:
    """Each output as one of the values that its feature takes in `original`'s taught items."""
    chosen = np.empty_like(outputs)
    for feature, column in enumerate(original.targets[original.weights > 0].T):
        values = np.unique(column)
        costs = (outputs[:, feature, None] - values) ** 2 / 2
        if temperature:
            costs -= temperature * rng.gumbel(size=costs.shape)
        chosen[:, feature] = values[costs.argmin(axis=1)]
    return chosen


def population_agreement(chain: Chain) -> Floats:
    """For each generation of learners, their mean agreement over pairs. 1 is complete agreement.

    For words it is 1 − the mean normalised edit distance between two learners' words for a
    meaning. For other outputs it is 1 − ‖Y − Y′‖²/(‖Y‖² + ‖Y′‖²), which is 0 for unrelated ones.

    Args:
        chain: A chain with a population of two or more.

    Returns:
        One value for each generation.
    """
    if len(chain.populations[0]) < 2:
        raise NotApplicableError("Agreement needs several learners. Set `population` to 2 or more.")
    return np.array([np.mean(1 - np.array(_differences(runs))) for runs in chain.populations])


def _differences(runs: Sequence[Run]) -> list[float]:
    """For each pair of learners, 1 − their agreement."""
    if has_words(runs[0].data):
        words = [decode(run).spoken for run in runs]
        return [paired_distances(*pair).mean() for pair in combinations(words, 2)]
    pairs = combinations(map(_outputs, runs), 2)
    return [np.sum((a - b) ** 2) / (np.sum(a**2) + np.sum(b**2) or 1.0) for a, b in pairs]


def _outputs(run: Run) -> Floats:
    """An array whose distances are those of the outputs, weighted over the items."""
    data = run.data.origin
    if data.known_by == "rows":
        return np.asarray(run.outputs() * np.sqrt(data.weights)[:, None])
    if data.known_by == "covariances":
        return np.asarray(run.as_dataset().moments.cross / np.sqrt(data.eigenbasis.variances))
    modes = data.spectrum
    sizes = np.array(modes.multiplicities, dtype=float)
    return np.asarray(run.final_strengths * np.sqrt(modes.input_variances * sizes / sizes.max()))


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
