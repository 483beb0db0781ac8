"""Steps that change what a parent says: noise, decoding and mutation."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.channels.pipeline import Step
from deeplinear.core.dataset import Dataset
from deeplinear.lexicon.decoding import coding_of, has_words
from deeplinear.lexicon.paradigms import chosen, has_choices
from deeplinear.options.steps import DeclaredDecode, DeclaredMutate, DeclaredNoise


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
