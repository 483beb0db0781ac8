"""Measures of one lexicon. Missing answers are left out, and pairs are those with i < j."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from deeplinear.arrays import Floats, Ints
from deeplinear.core.progress import progress
from deeplinear.errors import whole_number
from deeplinear.lexicon.codes import PositionCode, alphabet
from deeplinear.lexicon.lexicons import Lexicon
from deeplinear.lexicon.meanings import numbered
from deeplinear.lexicon.symbols import (
    edit_distances,
    lengths,
    normalised_distances,
    paired_distances,
)
from deeplinear.measures.rank import rank_cardinality_ratio

# Permuted distances held at a time.
_BLOCK = 2**18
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
    """The number of different words."""
    return len(set(lexicon.spoken))


def structure(lexicon: Lexicon) -> float:
    """Pearson's r between meaning distance and edit distance ÷ the longer word's length."""
    return mantel(lexicon, permutations=0).structure


def mantel(lexicon: Lexicon, permutations: int = 1000, seed: int = 0) -> Mantel:
    """`structure`, tested against random assignments of the same words to the meanings.

    z = (r − their mean)/their standard deviation, and p = (1 + those at least r)/(1 + their count).
    """
    count = whole_number("permutations", permutations, minimum=0)
    seed = whole_number("seed", seed, minimum=0)
    words, distances = lexicon.spoken, _meaning_distances(lexicon)
    rows, columns = np.triu_indices(len(words), 1)
    meanings, forms = distances[rows, columns], normalised_distances(words, words)[rows, columns]
    observed = _correlation(lexicon, meanings, forms)
    if isinstance(observed, Undefined):
        return Mantel(observed, observed, observed)
    if count < 2:
        untested = Undefined("it needs at least two permutations")
        return Mantel(observed, untested, untested)
    rng = np.random.default_rng(seed)
    # A permutation changes neither mean nor spread, so each correlation is one dot product.
    forms = (forms - forms.mean()) / (forms.std() * meanings.std() * len(forms))
    parts, step = [], max(1, _BLOCK // len(forms))
    with progress("Permuting", count) as advance:
        for done in range(0, count, step):
            size = min(step, count - done)
            orders = rng.permuted(np.tile(np.arange(len(words)), (size, 1)), axis=1)
            parts.append(
                distances.take((orders * len(words))[:, rows] + orders[:, columns]) @ forms
            )
            advance(size)
    chance = np.concatenate(parts)
    p = (1 + np.count_nonzero(chance >= observed - 1e-12)) / (1 + count)
    if (spread := float(chance.std(ddof=1))) < 1e-12:
        return Mantel(observed, Undefined("every permutation gives the same correlation"), float(p))
    return Mantel(observed, float(observed - chance.mean()) / spread, float(p))


def topsim(lexicon: Lexicon) -> float:
    """Spearman's ρ (average ranks) between meaning distance and edit distance ÷ mean length."""
    words = lexicon.spoken
    pairs = np.triu_indices(len(words), 1)
    means = np.add.outer(lengths(words), lengths(words)) / 2
    forms = (edit_distances(words, words) / np.maximum(means, 0.5))[pairs]
    return _correlation(lexicon, _ranks(_meaning_distances(lexicon)[pairs]), _ranks(forms))


def posdis(lexicon: Lexicon) -> float:
    """Positional disentanglement: how far each position of the padded words names one attribute.

    It is (largest − second largest mutual information with an attribute) ÷ the position's
    entropy, averaged over the positions that vary.
    """
    words = lexicon.spoken
    places = range(max(map(len, words), default=0))
    return _gap(lexicon, [numbered(word[place : place + 1] for word in words) for place in places])


def bosdis(lexicon: Lexicon) -> float:
    """Bag-of-symbols disentanglement: as `posdis`, over each symbol's count in the word."""
    words = lexicon.spoken
    counts = [numbered(word.count(symbol) for word in words) for symbol in alphabet(words)]
    return _gap(lexicon, counts)


def transmission_error(lexicon: Lexicon, parent: Lexicon) -> float:
    """The mean normalised edit distance to the parent's word for the same meaning."""
    both = zip(lexicon.symbols, parent.symbols_for(lexicon.meanings), strict=True)
    pairs = [(word, other) for word, other in both if word is not None and other is not None]
    if not pairs:
        return Undefined("no meaning has a word in both generations")
    return float(paired_distances(*zip(*pairs, strict=True)).mean())


def communicative_cost(lexicon: Lexicon) -> float:
    """The mean over meanings of log2(the number of meanings that share its word), in bits."""
    counts = np.array(list(Counter(lexicon.spoken).values()))
    return float(counts @ np.log2(counts) / counts.sum()) if len(counts) else Undefined(_NO_WORDS)


def rcr(lexicon: Lexicon) -> float:
    """The rank-cardinality ratio: the rank of the position-coded words ÷ the distinct words.

    It is rank(YXᵀ)/min(distinct inputs, distinct outputs) for `lexicon.dataset()`, whose inputs
    have full rank. Holistic words give 1, and shared parts lower it.
    """
    words = list(dict.fromkeys(lexicon.spoken))
    if not any(words):
        return Undefined(_NO_WORDS)
    return float(rank_cardinality_ratio(np.eye(len(words)), PositionCode.fit(words).encode(words)))


def _meaning_distances(lexicon: Lexicon) -> Floats:
    answered = lexicon.answered
    return lexicon.meanings.distances[np.ix_(answered, answered)]


def _too_few_words(lexicon: Lexicon) -> Undefined | None:
    count = distinct(lexicon)
    return None if count > 1 else Undefined("one word names everything" if count else _NO_WORDS)


def _correlation(lexicon: Lexicon, meanings: Floats, forms: Floats) -> float:
    if (undefined := _too_few_words(lexicon)) is not None:
        return undefined
    if len(forms) < 3:
        return Undefined("fewer than three meanings have a word")
    if np.ptp(meanings) == 0:
        single = len(lexicon.meanings.attributes) == 1
        return Undefined("all meanings are equally far apart" + " (one attribute)" * single)
    if np.ptp(forms) == 0:
        return Undefined("all words are equally far apart")
    return float(np.corrcoef(meanings, forms)[0, 1])


def _ranks(values: Floats) -> Floats:
    """Average ranks. SciPy's `rankdata` takes longer to import than an experiment to measure."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - (counts - 1) / 2)[places])


def _gap(lexicon: Lexicon, parts: Sequence[Ints]) -> float:
    if (undefined := _too_few_words(lexicon)) is not None:
        return undefined
    attributes = [(one, _entropy(one)) for one in lexicon.meanings.levels[lexicon.answered].T]
    if sum(entropy > 0 for _, entropy in attributes) < 2:
        return Undefined("it needs two attributes that vary")
    gaps = []
    for part in parts:
        if part.any():
            own, size = _entropy(part), part.max() + 1
            shared = sorted(own + other - _entropy(one * size + part) for one, other in attributes)
            gaps.append((shared[-1] - shared[-2]) / own)
    return float(np.mean(gaps)) if gaps else Undefined("all words have the same symbols")


def _entropy(values: Ints) -> float:
    counts = np.bincount(values)
    shares = counts[counts > 0] / len(values)
    return float(-shares @ np.log2(shares))
