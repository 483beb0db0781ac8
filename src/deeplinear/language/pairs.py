"""Distances between all pairs of a lexicon's meanings and words, a block of rows at a time.

No table of all pairs is held, so memory grows with the number of meanings and not its square.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from deeplinear.arrays import Floats, Ints
from deeplinear.core.memory import require_memory
from deeplinear.core.progress import progress
from deeplinear.lexicon.codes import alphabet
from deeplinear.lexicon.lexicons import Lexicon

#: What an edit distance is divided by: the longer word's length, the mean length, or nothing.
Scale = Literal["longer", "mean", "raw"]

_BLOCK_ROWS = 64
_LARGEST_TABLE = 2**18
# With fewer meanings than this, their pairs are not what makes a job long.
_MANY = 1000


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
        self._scale, usage = scale, lexicon.usage
        words = [word for variants in usage for word in variants]
        self._shares = np.array([share for variants in usage for share in variants.values()])
        # Where each meaning's variants begin among the words.
        self._starts = np.cumsum([0, *map(len, usage)])
        # As one character a symbol, RapidFuzz compares many words with each instruction.
        letters = {symbol: chr(number) for number, symbol in enumerate(alphabet(words), 1)}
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
        forms = self._scaled(self._edits(first, last), lengths[: last - first, None], lengths)
        if len(self._texts) > len(self):
            shares, starts = self._shares[first:], self._starts[start:-1] - first
            forms = np.add.reduceat(forms * shares[: last - first, None], starts[: stop - start])
            # Equal distances must tie when they are ranked.
            forms = np.add.reduceat(forms * shares, starts, axis=1).round(13)
        return meanings, forms

    def moments(self) -> Moments:
        """Sums over all pairs, in one pass. It needs two meanings."""
        size = len(self)
        row_sums, products = np.zeros((2, size)), np.zeros((2, 2))
        origins = None
        for start, stop in self._spans():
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
        sizes = np.unique(self._lengths)
        shape = (len(sizes), len(sizes), int(sizes[-1]) + 1, len(self._meanings.attributes) + 1)
        plain = self._meanings.categorical and len(self._texts) == len(self)
        if plain and np.prod(shape) <= _LARGEST_TABLE:
            return self._counted(sizes, shape)
        parts: list[Tally] = []
        for start, stop in self._spans():
            meanings, forms = self.block(start, stop)
            above = np.triu(np.ones(forms.shape, dtype=bool), 1)
            parts.append(_tallied(meanings[above], forms[above]))
            if start == 0:
                # Distances that seldom repeat need an entry for nearly every pair.
                entries = len(parts[0].counts) * len(self) / (2 * (stop - start))
                what = f"Ranking the distances between {len(self):,} meanings"
                require_memory(12 * entries, what, "Leave topsim out of `measures`.")
        return Tally(*map(np.concatenate, zip(*parts, strict=True)))

    def _counted(self, sizes: Ints, shape: tuple[int, ...]) -> Tally:
        """Count by the two lengths, the edits and the attributes that differ, without sorting."""
        cells = int(np.prod(shape))
        by_column = np.searchsorted(sizes, self._lengths).astype(np.int32) * (shape[2] * shape[3])
        by_row, counts = by_column * shape[1], np.zeros(cells + 1, dtype=np.int64)
        for start, stop in self._spans():
            keys = self._edits(start, stop)
            keys *= shape[3]
            keys += self._meanings.differing(self._rows[start:stop], self._rows[start:])
            keys += by_row[start:stop, None]
            keys += by_column[start:]
            # The spare last cell takes each meaning with itself, and each pair's second visit.
            keys[:, : stop - start][np.tri(stop - start, dtype=bool)] = cells
            counts += np.bincount(keys.ravel(), minlength=cells + 1)
        filled = np.flatnonzero(counts[:cells])
        first, second, edits, differing = np.unravel_index(filled, shape)
        forms = self._scaled(edits, sizes[first], sizes[second])
        return Tally(differing / (shape[3] - 1), forms, counts[filled])

    def _spans(self) -> Iterator[tuple[int, int]]:
        size = len(self)
        advice = f"It compares all pairs of {size:,} meanings. Choose fewer `measures`."
        with progress("Comparing words", size * size, advice if size > _MANY else "") as advance:
            for start in range(0, size, _BLOCK_ROWS):
                stop = min(start + _BLOCK_ROWS, size)
                yield start, stop
                advance((size - start) ** 2 - (size - stop) ** 2)

    def _edits(self, first: int, last: int) -> Ints:
        texts = self._texts[first:]
        scorer = Levenshtein.distance
        edits: Ints = process.cdist(texts[: last - first], texts, scorer=scorer, dtype=np.int32)
        return edits

    def _scaled(self, edits: Ints, lengths: Ints, others: Ints) -> Floats:
        if self._scale == "raw":
            return edits.astype(float)
        if self._scale == "longer":
            return np.asarray(edits / np.maximum(np.maximum(lengths, 1.0), others))
        return np.asarray(2 * edits / np.maximum(lengths + others, 1))


def _tallied(meanings: Floats, forms: Floats) -> Tally:
    across, down = np.unique(meanings), np.unique(forms)
    keys = np.searchsorted(across, meanings) * len(down) + np.searchsorted(down, forms)
    filled, counts = np.unique(keys, return_counts=True)
    return Tally(across[filled // len(down)], down[filled % len(down)], counts)
