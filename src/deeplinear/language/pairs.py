"""Distances between all pairs of a lexicon's meanings and words, a block of rows at a time.

No table of all pairs is held, so memory grows with the number of meanings and not its square.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from deeplinear.arrays import Floats, Ints
from deeplinear.errors import InputError, whole_number
from deeplinear.lexicon.lexicons import Lexicon
from deeplinear.lexicon.meanings import numbered
from deeplinear.machine import require_memory
from deeplinear.progress import progress

#: What an edit distance is divided by: the longer word's length, the mean length, or nothing.
Scale = Literal["longer", "mean", "raw"]

_BLOCK_ROWS = 64
_LARGEST_TABLE = 2**18
#: Beyond so many meanings, it is their pairs that make a job long.
MANY_MEANINGS = 1000


@dataclass(frozen=True)
class Spread:
    """Sums of one kind of distance, less its mean, over the ordered pairs i ≠ j.

    Attributes:
        squares: The sum of their squares.
        row_squares: The sum over i of the square of row i's sum.
    """

    squares: float
    row_squares: float


class Moments(NamedTuple):
    """All that Pearson's r and Mantel's z need. `products` is over ordered pairs too."""

    meanings: Spread
    forms: Spread
    products: float


class Tally(NamedTuple):
    """How many pairs have each meaning distance and word distance. An entry may repeat."""

    meanings: Floats
    forms: Floats
    counts: Ints


class _Kinds(NamedTuple):
    """How many pairs have each two lengths, number of edits and number of differing attributes."""

    lengths: Ints
    other_lengths: Ints
    edits: Ints
    differing: Ints
    counts: Ints


# What was counted for a lexicon's `moments` serves for its `tally` too.
_counted: WeakKeyDictionary[Lexicon, _Kinds] = WeakKeyDictionary()


class Pairs:
    """The pairs among a lexicon's answered meanings.

    Where meanings have variants, the distance between their words is the mean over their answers.

    Args:
        lexicon: The lexicon.
        scale: What edit distances are divided by.
        padded: Whether words are first padded on the right to one length.
    """

    def __init__(self, lexicon: Lexicon, scale: Scale, *, padded: bool = False) -> None:
        self._meanings, self._rows = lexicon.meanings, np.flatnonzero(lexicon.answered)
        self._lexicon, self._padded = lexicon, padded
        self._scale, usage = scale, lexicon.usage
        words = [word for variants in usage for word in variants]
        self._shares = np.array([share for variants in usage for share in variants.values()])
        # Where each meaning's variants begin among the words.
        self._starts = np.cumsum([0, *map(len, usage)])
        # As one character a symbol, RapidFuzz compares many words with each instruction.
        letters = {symbol: chr(number) for number, symbol in enumerate(set().union(*words), 1)}
        width = max(map(len, words), default=0) * padded
        self._texts = ["".join(map(letters.__getitem__, word)).ljust(width, "\0") for word in words]
        self._lengths = np.array(list(map(len, self._texts)), dtype=np.int64)

    def __len__(self) -> int:
        """The number of meanings."""
        return len(self._rows)

    def block(self, start: int, stop: int) -> tuple[Floats, Floats]:
        """The distances of meanings and of words: rows `start` to `stop`, columns `start` on."""
        meanings = self._meanings.between(self._rows[start:stop], self._rows[start:])
        first, last = self._starts[start], self._starts[stop]
        lengths = self._lengths[first:]
        edits = _edits(self._texts[first:last], self._texts[first:])
        forms = self._scaled(edits, lengths[: last - first, None], lengths)
        if len(self._texts) > len(self):
            shares, starts = self._shares[first:], self._starts[start:-1] - first
            forms = np.add.reduceat(forms * shares[: last - first, None], starts[: stop - start])
            # Equal distances must tie when they are ranked.
            forms = np.add.reduceat(forms * shares, starts, axis=1).round(13)
        return meanings, forms

    def moments(self) -> Moments:
        """Sums over all pairs. It needs two meanings."""
        size = len(self)
        if size > MANY_MEANINGS and self._table_shape is not None:
            return self._moments_by_counting()
        row_sums, products = np.zeros((2, size)), np.zeros((2, 2))
        origins = None
        for start, stop in _spans(self._lexicon):
            both = np.stack(self.block(start, stop))
            # Measured from one pair's distances, distances that are all equal give exactly 0.
            origins = both[:, :1, 1:2].copy() if origins is None else origins
            both -= origins
            both[:, :, : stop - start] *= ~np.tri(stop - start, dtype=bool)
            row_sums[:, start:stop] += both.sum(axis=2)
            row_sums[:, start:] += both.sum(axis=1)
            meanings, forms = both.reshape(2, -1)
            shared = meanings @ forms
            products += 2 * np.array([[meanings @ meanings, shared], [shared, forms @ forms]])
        means = row_sums.sum(axis=1) / (size * (size - 1))
        products -= size * (size - 1) * np.outer(means, means)
        rows = np.sum((row_sums - (size - 1) * means[:, None]) ** 2, axis=1)
        spreads = (Spread(float(products[k, k]), float(rows[k])) for k in range(2))
        return Moments(next(spreads), next(spreads), float(products[0, 1]))

    def tally(self) -> Tally:
        """The table of counts, which is all that a rank correlation needs."""
        if self._table_shape is not None:
            known = None if self._padded else _counted.get(self._lexicon)
            return self._as_tally(known or self._kinds())
        parts: list[Tally] = []
        for start, stop in _spans(self._lexicon):
            meanings, forms = self.block(start, stop)
            above = np.triu(np.ones(forms.shape, dtype=bool), 1)
            parts.append(_tallied(meanings[above], forms[above]))
            if start == 0:
                # Distances that seldom repeat need an entry for nearly every pair.
                entries = len(parts[0].counts) * len(self) / (2 * (stop - start))
                what = f"Ranking the distances between {len(self):,} meanings"
                require_memory(12 * entries, what, "Leave topsim out of `measures`.")
        return Tally(*map(np.concatenate, zip(*parts, strict=True)))

    @cached_property
    def _table_shape(self) -> tuple[int, ...] | None:
        """That of a table of all `_Kinds`; None if the pairs do not fall into few enough."""
        if not self._meanings.categorical or len(self._texts) > len(self):
            return None
        sizes = np.unique(self._lengths)
        shape = (len(sizes), len(sizes), int(sizes[-1]) + 1, len(self._meanings.attributes) + 1)
        return shape if np.prod(shape) <= _LARGEST_TABLE else None

    def _kinds(self, form_sums: Floats | None = None) -> _Kinds:
        """Count the pairs. Each word's distances to the others are added to any `form_sums`."""
        sizes, shape = np.unique(self._lengths), self._table_shape
        assert shape is not None
        cells = int(np.prod(shape))
        by_column = np.searchsorted(sizes, self._lengths).astype(np.int32) * (shape[2] * shape[3])
        by_row, counts = by_column * shape[1], np.zeros(cells + 1, dtype=np.int64)
        words = numbered(self._texts)
        _, firsts, uses = np.unique(words, return_index=True, return_counts=True)
        # A chain's later lexicons have few words, which are compared once and then looked up.
        few, vocabulary = 4 * len(firsts) < len(self), [self._texts[first] for first in firsts]
        for start, stop in _spans(self._lexicon):
            rows, columns = slice(start, stop), firsts if few else np.s_[start:]
            keys = _edits(self._texts[rows], vocabulary if few else self._texts[start:])
            if form_sums is not None:
                forms = self._scaled(keys, self._lengths[rows, None], self._lengths[columns])
                if few:
                    form_sums[rows] += forms @ uses
                else:
                    form_sums[rows] += forms.sum(axis=1)
                    form_sums[stop:] += forms[:, stop - start :].sum(axis=0)
            keys *= shape[3]
            keys += by_row[rows, None]
            keys += by_column[columns]
            if few:
                keys = keys.take(words[start:], axis=1)
            keys += self._meanings.differing(self._rows[rows], self._rows[start:])
            # The spare last cell takes each meaning with itself, and each pair's second visit.
            keys[:, : stop - start][np.tri(stop - start, dtype=bool)] = cells
            counts += np.bincount(keys.ravel(), minlength=cells + 1)
        filled = np.flatnonzero(counts[:cells])
        first, second, edits, differing = np.unravel_index(filled, shape)
        return _Kinds(sizes[first], sizes[second], edits, differing, counts[filled])

    def _as_tally(self, kinds: _Kinds) -> Tally:
        forms = self._scaled(kinds.edits, kinds.lengths, kinds.other_lengths)
        return Tally(kinds.differing / len(self._meanings.attributes), forms, kinds.counts)

    def _moments_by_counting(self) -> Moments:
        form_sums = np.zeros(len(self))
        kinds = self._kinds(form_sums)
        if not self._padded:
            _counted[self._lexicon] = kinds
        *distances, counts = self._as_tally(kinds)
        # Measured from one pair's distances, distances that are all equal give exactly 0.
        both = np.array([values - values[0] for values in distances])
        both -= (both @ counts / counts.sum())[:, None]
        products = 2 * (both * counts) @ both.T
        # A meaning differs in an attribute from all but those that have its value.
        alike = [np.bincount(levels)[levels] for levels in self._meanings.levels[self._rows].T]
        row_sums = len(self) - np.mean(alike, axis=0), form_sums
        meanings, forms = (
            Spread(float(products[k, k]), len(self) * float(np.var(row_sums[k]))) for k in range(2)
        )
        return Moments(meanings, forms, float(products[0, 1]))

    def _scaled(self, edits: Ints, lengths: Ints, others: Ints) -> Floats:
        if self._scale == "raw":
            return edits.astype(float)
        if self._scale == "longer":
            return np.asarray(edits / np.maximum(np.maximum(lengths, 1.0), others))
        return np.asarray(2 * edits / np.maximum(lengths + others, 1))


def _spans(lexicon: Lexicon) -> Iterator[tuple[int, int]]:
    """Blocks of rows, each to be compared with itself and all later rows."""
    size = len(lexicon.spoken)
    if size <= _BLOCK_ROWS:
        yield 0, size
        return
    advice = f"It compares all pairs of {size:,} meanings." * (size > MANY_MEANINGS)
    with progress("Comparing words", size * size, advice) as advance:
        for start in range(0, size, _BLOCK_ROWS):
            stop = min(start + _BLOCK_ROWS, size)
            yield start, stop
            advance((size - start) ** 2 - (size - stop) ** 2)


def _edits(texts: list[str], others: list[str]) -> Ints:
    edits: Ints = process.cdist(texts, others, scorer=Levenshtein.distance, dtype=np.int32)
    return edits


def _tallied(meanings: Floats, forms: Floats) -> Tally:
    across, down = np.unique(meanings), np.unique(forms)
    keys = np.searchsorted(across, meanings) * len(down) + np.searchsorted(down, forms)
    filled, counts = np.unique(keys, return_counts=True)
    return Tally(across[filled // len(down)], down[filled % len(down)], counts)


# Permuted distances held at a time.
_BLOCK = 2**18
# Each one's correlation is held.
_MOST_PERMUTATIONS = 10**8


def checked_permutations(permutations: int | None) -> int | None:
    """`permutations`, or an error if it is no count, or past the limit."""
    if permutations is None:
        return None
    count = whole_number("permutations", permutations, minimum=0)
    if count > _MOST_PERMUTATIONS:
        raise InputError(
            f"{count:,} permutations would take too long; the limit is {_MOST_PERMUTATIONS:,}. "
            "Lower `permutations`, or leave it out: z is then exact, and takes none."
        )
    return count


def spearman(tally: Tally) -> float:
    """Spearman's ρ, with average ranks for ties."""
    meanings, forms, counts = tally
    across, down = _centred_ranks(meanings, counts), _centred_ranks(forms, counts)
    spread = math.sqrt((counts @ across**2) * (counts @ down**2))
    return float(np.clip(counts @ (across * down) / spread, -1, 1))


def pearson(moments: Moments) -> float:
    """Pearson's r."""
    r = moments.products / math.sqrt(moments.meanings.squares * moments.forms.squares)
    return max(-1.0, min(r, 1.0))


def permutation_spread(moments: Moments, size: int) -> float:
    """r's standard deviation over all permutations of `size` words; its mean is 0 (Mantel 1967).

    The variance has a term for each way in which two pairs can overlap: in both meanings, in one,
    or in neither.
    """

    def overlaps(spread: Spread) -> tuple[float, float, float]:
        rows = spread.row_squares / spread.squares
        return 1.0, rows - 1, 2 - 4 * rows

    terms = zip((2, 4, 1), overlaps(moments.meanings), overlaps(moments.forms), strict=True)
    variance = sum(
        ways * of_meanings * of_forms / math.perm(size, involved)
        for involved, (ways, of_meanings, of_forms) in enumerate(terms, 2)
        if involved <= size
    )
    return math.sqrt(variance) if variance * size**2 > 1e-9 else 0.0


def permuted(pairs: Pairs, count: int, rng: np.random.Generator) -> Floats:
    """The correlations under `count` random assignments of the words."""
    size = len(pairs)
    require_memory(5 * size**2, f"Permuting {size:,} words", "Leave out `permutations`.")
    distances, forms = pairs.block(0, size)
    rows, columns = np.triu_indices(size, 1)
    forms = forms[rows, columns]
    # A permutation changes neither mean nor spread, so each correlation is one dot product.
    forms = (forms - forms.mean()) / (forms.std() * distances[rows, columns].std() * len(forms))
    parts, step = [], max(1, _BLOCK // len(forms))
    with progress("Permuting", count, "Use fewer `permutations`.") as advance:
        for done in range(0, count, step):
            orders = rng.permuted(np.tile(np.arange(size), (min(step, count - done), 1)), axis=1)
            parts.append(distances.take((orders * size)[:, rows] + orders[:, columns]) @ forms)
            advance(len(orders))
    return np.concatenate(parts)


def _centred_ranks(values: Floats, counts: Ints) -> Floats:
    """Average ranks, less their mean, of values that occur `counts` times each."""
    places = np.unique(values, return_inverse=True)[1]
    tied = np.bincount(places, counts)
    return np.asarray((np.cumsum(tied) - tied / 2 - tied.sum() / 2)[places])
