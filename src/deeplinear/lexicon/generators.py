"""Generated lexicons."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from deeplinear.core.memory import require_memory
from deeplinear.errors import InputError, invalid, whole_number
from deeplinear.lexicon.lexicons import Lexicon
from deeplinear.lexicon.meanings import Meanings

Attributes = Sequence[int] | Mapping[str, int | Sequence[object]]

_CONSONANTS, _VOWELS = "ghklmnpw", "aeiou"


def all_meanings(attributes: Attributes = (3, 3, 3)) -> Meanings:
    """Every combination of values. Give each attribute's values, or only how many it has."""
    named: Any = attributes
    if not isinstance(attributes, Mapping):
        named = {f"attribute{number}": size for number, size in enumerate(attributes, 1)}
    values: dict[str, Any] = {
        name: given if np.iterable(given) else range(1, whole_number("attributes", given) + 1)
        for name, given in named.items()
    }
    count = math.prod(map(len, values.values()))
    if not values or not count:
        raise invalid("attributes", "at least one attribute, each with a value", attributes)
    require_memory(30 * count * len(values), f"{count:,} meanings", "Use fewer values.")
    columns = zip(*itertools.product(*values.values()), strict=True)
    return Meanings(dict(zip(values, columns, strict=True)))


def random_language(
    attributes: Attributes = (3, 3, 3),
    *,
    syllables: int | Sequence[str] = 9,
    lengths: Sequence[int] = (2, 3, 4),
    seed: int = 0,
) -> Lexicon:
    """A holistic lexicon: every meaning has a random word of its own.

    Args:
        attributes: Each attribute's values, or how many it has.
        syllables: The syllables, or how many consonant–vowel syllables to draw (up to 40).
        lengths: The numbers of syllables that a word may have, all equally likely.
        seed: The seed of the draws.

    Returns:
        A lexicon of every combination of the attributes' values.

    Examples:
        >>> import deeplinear as dl
        >>> dl.lexicon.random_language({"shape": ["dot", "box"], "colour": 3})
        Lexicon('random language 0', 6 meanings, 6 words)
    """
    meanings = all_meanings(attributes)
    rng = np.random.default_rng(whole_number("seed", seed, minimum=0))
    if not isinstance(syllables, Sequence):
        stock = [consonant + vowel for consonant in _CONSONANTS for vowel in _VOWELS]
        if whole_number("syllables", syllables) > len(stock):
            raise invalid("syllables", f"at most {len(stock)}, or a list of them", syllables)
        syllables = rng.choice(stock, syllables, replace=False).tolist()
    assert isinstance(syllables, Sequence)
    sizes = [whole_number("lengths", length) for length in lengths]
    words: dict[str, None] = {}
    for _ in range(1000 * len(meanings) if syllables and sizes else 0):
        picks = rng.integers(len(syllables), size=sizes[rng.integers(len(sizes))])
        words["".join(syllables[pick] for pick in picks)] = None
        if len(words) == len(meanings):
            return Lexicon(meanings, list(words), name=f"random language {seed}")
    raise InputError(
        f"These syllables make too few words for {len(meanings):,} meanings. "
        "Use more syllables or greater lengths."
    )
