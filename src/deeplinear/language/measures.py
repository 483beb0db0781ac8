"""Measures of one lexicon.

Missing answers are left out, and pairs are those with i < j. A meaning with variants counts once,
shared among them by their use.
"""

import functools
import math
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple, Self

import numpy as np
from rapidfuzz.distance import Levenshtein

from deeplinear.arrays import Floats, Ints
from deeplinear.errors import whole_number
from deeplinear.language import pairs
from deeplinear.language.pairs import Moments, Pairs
from deeplinear.lexicon.codes import Word, alphabet
from deeplinear.lexicon.lexicons import Lexicon
from deeplinear.lexicon.meanings import numbered
from deeplinear.machine import require_memory

#: Unless told otherwise, p takes so many permutations, in lexicons of up to so many meanings.
USUAL_PERMUTATIONS, MOST_PERMUTED = 1000, 300
_NO_SPREAD = "every permutation gives the same correlation"
_NO_WORDS = "there are no words"


class Undefined(float):
    """The NaN that stands for a measure which does not exist, with the `reason`."""

    reason: str

    def __new__(cls, reason: str) -> Self:
        value = super().__new__(cls, math.nan)
        value.reason = reason
        return value

    def __getnewargs__(self) -> tuple[str]:  # type: ignore[override]
        return (self.reason,)

    def __repr__(self) -> str:
        return f"Undefined({self.reason!r})"


class Mantel(NamedTuple):
    """The observed `structure`, its z-score among the permutations, and its one-sided p-value."""

    structure: float
    z: float
    p: float


def distinct(lexicon: Lexicon) -> int:
    """The number of different words.

    Args:
        lexicon: The lexicon. Each variant of a word counts.

    Returns:
        The count. Missing answers are left out.
    """
    return len(set().union(*lexicon.usage))


def structure(lexicon: Lexicon, *, normalised: bool = True) -> float:
    """Pearson's r between meaning distance and edit distance, over all pairs of meanings.

    This is the structure score of Kirby, Cornish and Smith (2008), before it is made a z-score.

    Args:
        lexicon: The lexicon.
        normalised: Whether each edit distance is divided by the longer word's length.

    Returns:
        r, or `Undefined` with the reason.

    Examples:
        >>> import deeplinear as dl
        >>> meanings = {"shape": ["dot", "dot", "box", "box"], "colour": ["red", "blue"] * 2}
        >>> lexicon = dl.lexicon.Lexicon(meanings, ["kalu", "kami", "polu", "pomi"])
        >>> round(dl.language.structure(lexicon), 6)
        1.0
    """
    moments = _moments(lexicon, normalised)
    return moments if isinstance(moments, Undefined) else pairs.pearson(moments.products)


def mantel(lexicon: Lexicon, permutations: int | None = None, seed: int = 0) -> Mantel:
    """`structure`, tested against random assignments of the same words to the meanings.

    z = (r − their mean)/their standard deviation, and p = (1 + those at least r)/(1 + their count).

    Args:
        lexicon: The lexicon.
        permutations: How many assignments to draw, for both z and p. By default z is exact, from
            the mean and variance over all of them (Mantel 1967), and p takes 1,000; beyond 300
            meanings p is then left out.
        seed: The seed of the permutations.

    Returns:
        `structure`, `z` and `p`. One that does not exist is `Undefined`.

    Examples:
        >>> import deeplinear as dl
        >>> dl.language.mantel(dl.lexicon.random_language(seed=1)).p > 0.05
        True
    """
    count = pairs.checked_permutations(permutations)
    seed = whole_number("seed", seed, minimum=0)
    if isinstance(observed := structure(lexicon), Undefined):
        return Mantel(observed, observed, observed)
    if count is None and len(lexicon.spoken) > MOST_PERMUTED:
        untested = Undefined(f"beyond {MOST_PERMUTED} meanings it needs `permutations`")
        return Mantel(observed, exact_z(lexicon), untested)
    if count is not None and count < 2:
        untested = Undefined("it needs at least two permutations")
        return Mantel(observed, untested, untested)
    rng = np.random.default_rng(seed)
    chance = pairs.permuted(Pairs(lexicon, "longer"), count or USUAL_PERMUTATIONS, rng)
    p = float((1 + np.count_nonzero(chance >= observed - 1e-12)) / (1 + len(chance)))
    if count is None:
        return Mantel(observed, exact_z(lexicon), p)
    if (spread := float(chance.std(ddof=1))) < 1e-12:
        return Mantel(observed, Undefined(_NO_SPREAD), p)
    return Mantel(observed, float(observed - chance.mean()) / spread, p)


def exact_z(lexicon: Lexicon) -> float:
    """The z of `mantel` over all permutations, without the time that p takes."""
    if isinstance(moments := _moments(lexicon, True), Undefined):
        return moments
    spread = pairs.permutation_spread(moments, len(lexicon.spoken))
    return pairs.pearson(moments.products) / spread if spread else Undefined(_NO_SPREAD)


def topsim(lexicon: Lexicon, *, padded: bool = False) -> float:
    """Topographic similarity: Spearman's ρ between meaning distance and edit distance.

    Each edit distance is divided by the two words' mean length, and ties get their average rank.

    Args:
        lexicon: The lexicon.
        padded: Whether all words are first padded to one length, as the EGG toolkit's messages
            are. The two values differ wherever the words' lengths vary.

    Returns:
        ρ, or `Undefined` with the reason.

    Examples:
        >>> import deeplinear as dl
        >>> meanings = {"shape": [0, 0, 1, 1], "colour": [0, 1, 0, 1]}
        >>> messages = [[1, 7], [1, 12], [2, 7], [2, 12]]
        >>> round(dl.language.topsim(dl.lexicon.Lexicon(meanings, messages)), 6)
        1.0
    """
    if (undefined := _too_few(lexicon)) is not None:
        return undefined
    tally = Pairs(lexicon, "mean", padded=padded).tally()
    undefined = _constant(lexicon, np.ptp(tally.meanings), np.ptp(tally.forms))
    return pairs.spearman(tally) if undefined is None else undefined


def posdis(lexicon: Lexicon) -> float:
    """Positional disentanglement: how far each position of the padded words names one attribute.

    It is (largest − second largest mutual information with an attribute) ÷ the position's
    entropy, averaged over the positions that vary (Chaabouni and colleagues 2020).

    Args:
        lexicon: The lexicon, with at least two attributes that vary.

    Returns:
        A number from 0 to 1, or `Undefined` with the reason.
    """
    words, shares = pairs.uses(lexicon)
    places = range(max(map(len, words), default=0))
    return _gap(lexicon, shares, [numbered(word[n : n + 1] for word in words) for n in places])


def bosdis(lexicon: Lexicon) -> float:
    """Bag-of-symbols disentanglement: as `posdis`, over each symbol's count in the word.

    Args:
        lexicon: The lexicon, with at least two attributes that vary.

    Returns:
        A number from 0 to 1, or `Undefined` with the reason.
    """
    words, shares = pairs.uses(lexicon)
    counts = {symbol: np.zeros(len(words), np.int64) for symbol in alphabet(words)}
    for row, word in enumerate(words):
        for symbol in set(word):
            counts[symbol][row] = word.count(symbol)
    return _gap(lexicon, shares, list(counts.values()))


def transmission_error(lexicon: Lexicon, parent: Lexicon, *, normalised: bool = True) -> float:
    """The mean edit distance to the parent's word for the same meaning.

    Args:
        lexicon: The learner's lexicon.
        parent: The one that it was learned from. Of its variants, the nearest counts.
        normalised: Whether each distance is divided by the longer word's length.

    Returns:
        The mean over the meanings that have a word in both, or `Undefined` if there are none.

    Examples:
        >>> import deeplinear as dl
        >>> parent = dl.lexicon.Lexicon({"shape": ["dot", "box"]}, ["kalu", "pomi"])
        >>> child = dl.lexicon.Lexicon({"shape": ["dot", "box"]}, ["kalu", "po"])
        >>> dl.language.transmission_error(child, parent)
        0.25
        >>> dl.language.transmission_error(child, parent, normalised=False)
        1.0
    """
    distance = Levenshtein.normalized_distance if normalised else Levenshtein.distance
    rows = np.flatnonzero(parent.answered).tolist()
    taught: dict[int | None, dict[Word, float]] = dict(zip(rows, parent.usage, strict=True))
    places = compress(parent.meanings.places_of(lexicon.meanings), lexicon.answered)
    total = count = 0.0
    for variants, olds in zip(lexicon.usage, map(taught.get, places), strict=True):
        count += bool(olds)
        for word, share in variants.items():
            if olds and word not in olds:
                total += share * min([distance(word, old) for old in olds])
    return total / count if count else Undefined("no meaning has a word in both generations")


def communicative_cost(lexicon: Lexicon) -> float:
    """The bits that a listener still lacks after a word: H(meaning | word), for even meanings.

    It is the mean over meanings of log2(the number of meanings that share its word).

    Args:
        lexicon: The lexicon.

    Returns:
        0 if every meaning has a word of its own, and log2(meanings) if one word names them all.
    """
    words, shares = pairs.uses(lexicon)
    if not words:
        return Undefined(_NO_WORDS)
    numbers = numbered(words)
    return float(shares @ np.log2(np.bincount(numbers, shares)[numbers] / shares) / shares.sum())


def rcr(lexicon: Lexicon) -> float:
    """The rank-cardinality ratio: the rank of the position-coded words ÷ the distinct words.

    It is rank(YXᵀ)/min(distinct inputs, distinct outputs) for `lexicon.dataset()`, whose inputs
    have full rank.

    Args:
        lexicon: The lexicon.

    Returns:
        1 for holistic words, and less where they share parts.
    """
    words = list(dict.fromkeys(pairs.uses(lexicon)[0]))
    if not any(words):
        return Undefined(_NO_WORDS)
    # Only the (position, symbol) pairs that occur get a column; the others would be all zeros.
    places = range(max(map(len, words)))
    columns = numbered((place, word[place : place + 1]) for word in words for place in places)
    width = int(columns.max()) + 1
    require_memory(3 * len(words) * width, "The words' rank", "Leave rcr out of `measures`.")
    coded = np.zeros((len(words), width))
    np.put_along_axis(coded, columns.reshape(len(words), -1), 1.0, axis=1)
    return int(np.linalg.matrix_rank(coded)) / len(words)


def _too_few(lexicon: Lexicon, *, of_pairs: bool = True) -> Undefined | None:
    """Why there is nothing to measure: too few words, or for a measure `of_pairs`, meanings."""
    if (count := distinct(lexicon)) < 2:
        return Undefined("one word names everything" if count else _NO_WORDS)
    too_few = of_pairs and len(lexicon.spoken) < 3
    return Undefined("fewer than three meanings have a word") if too_few else None


# Structure, z and p are asked for in turn, and share one pass over the pairs.
@functools.lru_cache(maxsize=1)
def _moments(lexicon: Lexicon, normalised: bool) -> Moments | Undefined:
    if (undefined := _too_few(lexicon)) is not None:
        return undefined
    moments = Pairs(lexicon, "longer" if normalised else "raw").moments()
    undefined = _constant(lexicon, *moments.products.diagonal())
    return moments if undefined is None else undefined


def _constant(lexicon: Lexicon, meaning_spread: float, form_spread: float) -> Undefined | None:
    if meaning_spread <= 0:
        single = len(lexicon.meanings.attributes) == 1
        return Undefined("all meanings are equally far apart" + " (one attribute)" * single)
    return Undefined("all words are equally far apart") if form_spread <= 0 else None


def _gap(lexicon: Lexicon, weights: Floats, parts: Sequence[Ints]) -> float:
    if (undefined := _too_few(lexicon, of_pairs=False)) is not None:
        return undefined

    def entropy(values: Ints) -> float:
        counts = np.bincount(values, weights)
        shares = counts[counts > 0] / counts.sum()
        return float(-shares @ np.log2(shares))

    rows = np.repeat(np.flatnonzero(lexicon.answered), list(map(len, lexicon.usage)))
    attributes = [(one, entropy(one)) for one in lexicon.meanings.levels[rows].T]
    if sum(own > 0 for _, own in attributes) < 2:
        return Undefined("it needs two attributes that vary")
    gaps = []
    for part in parts:
        if np.ptp(part):
            own, size = entropy(part), part.max() + 1
            shared = sorted(own + other - entropy(one * size + part) for one, other in attributes)
            gaps.append((shared[-1] - shared[-2]) / own)
    return float(np.mean(gaps)) if gaps else Undefined("all words have the same symbols")
