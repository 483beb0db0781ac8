"""Distances between all pairs of a lexicon's meanings and words, a block of rows at a time.

No table of all pairs is held, so memory grows with the number of meanings and not its square.
"""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from deeplinear.arrays import Floats, Ints
from deeplinear.errors import InputError, whole_number
from deeplinear.lexicon.codes import Word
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
# Permuted distances held at a time.
_BLOCK = 2**18
# Each one's correlation is held.
_MOST_PERMUTATIONS = 10**8


class Moments(NamedTuple):
    """All that Pearson's r and Mantel's z need, for the distances of meanings and then of words.

    Attributes:
        products: Their 2 × 2 sums of products, less their means, over the ordered pairs i ≠ j.
        row_squares: For each of the two, the sum over i of the square of row i's sum.
    """

    products: Floats
    row_squares: Floats


class Tally(NamedTuple):
    """How many pairs have each meaning distance and word distance. An entry may repeat."""

    meanings: Floats
    forms: Floats
    counts: Ints


# What was counted for a lexicon's `moments` serves for its `tally` too.
_counted: WeakKeyDictionary[Lexicon, tuple[Ints, Ints]] = WeakKeyDictionary()


def uses(lexicon: Lexicon) -> tuple[list[Word], Floats]:
    """Each word that a meaning has, and that word's share of the meaning's answers."""
    shares = [share for variants in lexicon.usage for share in variants.values()]
    return [word for variants in lexicon.usage for word in variants], np.array(shares)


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
        self._lexicon, self._padded, self._scale = lexicon, padded, scale
        words, self._shares = uses(lexicon)
        # Where each meaning's variants begin among the words.
        self._starts = np.cumsum([0, *map(len, lexicon.usage)])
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
        """Sums over all pairs. It needs two meanings, and words that are not padded."""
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
        return Moments(products, np.sum((row_sums - (size - 1) * means[:, None]) ** 2, axis=1))

    def tally(self) -> Tally:
        """The table of counts, which is all that a rank correlation needs."""
        if self._table_shape is not None:
            known = None if self._padded else _counted.get(self._lexicon)
            return self._as_tally(*(known or self._kinds()))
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
        """Pairs' kinds: two lengths × edits × differing attributes; None if there are too many."""
        if not self._meanings.categorical or len(self._texts) > len(self):
            return None
        sizes = np.unique(self._lengths)
        shape = (len(sizes), len(sizes), int(sizes[-1]) + 1, len(self._meanings.attributes) + 1)
        return shape if np.prod(shape) <= _LARGEST_TABLE else None

    def _kinds(self, form_sums: Floats | None = None) -> tuple[Ints, Ints]:
        """The cells of that table which hold pairs, and how many.

        Each word's distances to the others are added to any `form_sums`.
        """
        sizes, shape = np.unique(self._lengths), self._table_shape
        assert shape is not None
        cells = int(np.prod(shape))
        by_column = np.searchsorted(sizes, self._lengths).astype(np.int32) * (shape[2] * shape[3])
        by_row, counts = by_column * shape[1], np.zeros(cells + 1, dtype=np.int64)
        words = numbered(self._texts)
        _, firsts, repeats = np.unique(words, return_index=True, return_counts=True)
        # A chain's later lexicons have few words, which are compared once and then looked up.
        few, vocabulary = 4 * len(firsts) < len(self), [self._texts[first] for first in firsts]
        for start, stop in _spans(self._lexicon):
            rows, columns = slice(start, stop), firsts if few else np.s_[start:]
            keys = _edits(self._texts[rows], vocabulary if few else self._texts[start:])
            if form_sums is not None:
                forms = self._scaled(keys, self._lengths[rows, None], self._lengths[columns])
                if few:
                    form_sums[rows] += forms @ repeats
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
        return filled, counts[filled]

    def _as_tally(self, cells: Ints, counts: Ints) -> Tally:
        first, second, edits, differing = np.unravel_index(cells, self._table_shape or ())
        sizes = np.unique(self._lengths)
        forms = self._scaled(edits, sizes[first], sizes[second])
        return Tally(differing / len(self._meanings.attributes), forms, counts)

    def _moments_by_counting(self) -> Moments:
        form_sums = np.zeros(len(self))
        kinds = _counted[self._lexicon] = self._kinds(form_sums)
        *distances, counts = self._as_tally(*kinds)
        # Measured from one pair's distances, distances that are all equal give exactly 0.
        both = np.array([values - values[0] for values in distances])
        both -= (both @ counts / counts.sum())[:, None]
        # A meaning differs in an attribute from all but those that have its value.
        alike = [np.bincount(levels)[levels] for levels in self._meanings.levels[self._rows].T]
        row_sums = len(self) - np.mean(alike, axis=0), form_sums
        return Moments(2 * (both * counts) @ both.T, len(self) * np.var(row_sums, axis=1))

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
    ranks = np.array([_centred_ranks(values, tally.counts) for values in tally[:2]])
    return pearson(ranks * tally.counts @ ranks.T)


def pearson(products: Floats) -> float:
    """Pearson's r, from 2 × 2 sums of products."""
    return float(np.clip(products[0, 1] / math.sqrt(products[0, 0] * products[1, 1]), -1, 1))


def permutation_spread(moments: Moments, size: int) -> float:
    """r's standard deviation over all permutations of `size` words; its mean is 0 (Mantel 1967).

    The variance has a term for each way in which two pairs can overlap: in both meanings, in one,
    or in neither.
    """
    rows = moments.row_squares / moments.products.diagonal()
    terms = {2: 2.0, 3: 4 * np.prod(rows - 1), 4: np.prod(2 - 4 * rows)}
    variance = sum(term / math.perm(size, count) for count, term in terms.items() if count <= size)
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
