"""How far the learners of one generation agree."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.chain import Chain
from deeplinear.core.run import Run
from deeplinear.errors import NotApplicableError
from deeplinear.lexicon.decoding import decode, has_words
from deeplinear.lexicon.symbols import paired_distances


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
        return np.asarray(run.as_dataset().moments.cross / np.sqrt(data.frame.variances))
    modes = data.spectrum
    sizes = np.array(modes.multiplicities, dtype=float)
    return np.asarray(run.final_strengths * np.sqrt(modes.input_variances * sizes / sizes.max()))
