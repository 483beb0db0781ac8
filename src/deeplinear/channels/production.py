"""What parents say: noise, decoding and mutation, and how far a generation's learners agree."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import ClassVar

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.channels.pipeline import Step
from deeplinear.core.chain import Chain
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import Run
from deeplinear.errors import NotApplicableError
from deeplinear.lexicon.decoding import coding_of, decode, has_words
from deeplinear.lexicon.paradigms import chosen, has_choices
from deeplinear.lexicon.symbols import paired_distances
from deeplinear.options.parts import DeclaredDecode, DeclaredMutate, DeclaredNoise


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
    pairs = _word_pairs if has_words(chain.data) else _output_pairs
    return np.array([np.mean(pairs(runs)) for runs in chain.populations])


def _word_pairs(runs: Sequence[Run]) -> list[float]:
    words = [decode(run).spoken for run in runs]
    return [1 - float(paired_distances(*pair).mean()) for pair in combinations(words, 2)]


def _output_pairs(runs: Sequence[Run]) -> list[float]:
    outputs = [_outputs(run) for run in runs]
    return [
        1 - float(np.sum((one - other) ** 2) / (np.sum(one**2) + np.sum(other**2) or 1.0))
        for one, other in combinations(outputs, 2)
    ]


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
