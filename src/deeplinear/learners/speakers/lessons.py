"""Many people's lessons as arrays, so that all are worked on at once."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from deeplinear.arrays import Bools, Floats, Ints
from deeplinear.core.dataset import Dataset
from deeplinear.errors import InputError
from deeplinear.lexicon.codes import Word, normalised_distances
from deeplinear.lexicon.lexicons import Lexicon, coding_of, decode
from deeplinear.lexicon.meanings import Meanings, numbered
from deeplinear.machine import require_memory

#: A speaker weighs every pair of meanings, and every answer against all before it.
MOST_MEANINGS = 1000


class Alphabet:
    """Symbols and their numbers, from 1. The number 0 ends a word."""

    def __init__(self, symbols: Iterable[str]) -> None:
        self.symbols = sorted(set(symbols))
        #: The number of symbols, with the end mark.
        self.signs = len(self.symbols) + 1
        self._numbers = {symbol: number for number, symbol in enumerate(self.symbols, 1)}

    def write(self, words: Sequence[Word], rows: int, longest: int) -> tuple[Ints, Ints]:
        """`words` as padded rows of numbers, and their lengths; −1 for the rows left over."""
        numbers, lengths = np.zeros((rows, longest + 1), np.int64), np.full(rows, -1)
        for row, word in enumerate(words):
            numbers[row, : len(word)] = [self._numbers[symbol] for symbol in word]
            lengths[row] = len(word)
        return numbers, lengths

    def read(self, numbers: Ints) -> list[Word]:
        """The inverse of `write`."""
        symbol, lengths = ["", *self.symbols].__getitem__, np.count_nonzero(numbers, axis=1)
        rows = zip(numbers.tolist(), lengths.tolist(), strict=True)
        return [tuple(map(symbol, row[:length])) for row, length in rows]


@dataclass(frozen=True, eq=False)
class Lessons:
    """What people were taught, and the order in which they are asked. Shorter rows are padded.

    Attributes:
        attributes: The attributes' names.
        likeness: 1 − the distance between two meanings in an attribute, shape (people, meanings,
            meanings, attributes). The meanings stand in the order of asking.
        exists: Which meanings are no padding, shape (people, meanings).
        taught: Each taught word's meaning, shape (people, words).
        known: Which of those are no padding.
        words: Each person's list of taught words.
        mean_lengths: The mean length of each person's taught words.
        evidence: For each person and attribute, the correlation over pairs of taught words between
            their edit distance and their meanings' distance in that attribute.
    """

    attributes: tuple[str, ...]
    likeness: Floats
    exists: Bools
    taught: Ints
    known: Bools
    words: NDArray[np.object_]
    mean_lengths: Floats
    evidence: Floats

    @classmethod
    def of(cls, lessons: Sequence[Lexicon], orders: Sequence[Ints] | None = None) -> "Lessons":
        """From lexicons whose untaught words are missing, and each one's rows in asking order."""
        attributes = tuple(lessons[0].meanings.attributes)
        people, size = len(lessons), max(map(len, lessons))
        if size > MOST_MEANINGS:
            raise InputError(f"A speaker names at most {MOST_MEANINGS:,} meanings; got {size:,}.")
        require_memory(
            people * size**2 * (len(attributes) + 40),
            f"Weighing {size:,} meanings for {people:,} speakers",
            "Use fewer chains.",
        )
        longest = max(len(lesson.spoken) for lesson in lessons)
        made = cls(
            attributes,
            np.zeros((people, size, size, len(attributes))),
            np.zeros((people, size), bool),
            np.zeros((people, longest), np.int64),
            np.zeros((people, longest), bool),
            np.empty(people, object),
            np.zeros(people),
            np.zeros((people, len(attributes))),
        )
        for person, lesson in enumerate(lessons):
            order = np.arange(len(lesson)) if orders is None else orders[person]
            made._fill(person, lesson, order)
        return made

    def only(self, people: Bools) -> "Lessons":
        """The lessons of some of the people."""
        arrays = (getattr(self, field.name)[people] for field in fields(self)[1:])
        return Lessons(self.attributes, *arrays)

    def _fill(self, person: int, lesson: Lexicon, order: Ints) -> None:
        words = lesson.spoken
        if not words:
            raise InputError(f"{lesson.name} has no word to learn from.")
        size, count, rows = len(lesson), len(words), np.flatnonzero(lesson.answered)
        likeness = attribute_likeness(lesson.meanings)
        self.likeness[person, :size, :size] = likeness.take(order, 0).take(order, 1)
        self.exists[person, :size] = True
        self.taught[person, :count] = np.argsort(order)[rows]
        self.known[person, :count] = True
        self.words[person] = words
        self.mean_lengths[person] = sum(map(len, words)) / count
        if count > 2:
            apart = ~np.eye(count, dtype=bool)
            alike = likeness.take(rows, 0).take(rows, 1)[apart]
            distances = normalised_distances(words, words)[apart]
            alike -= alike.sum(axis=0) / len(alike)
            distances -= distances.sum() / len(distances)
            scale = np.sqrt((alike * alike).sum(axis=0) * (distances @ distances))
            self.evidence[person] = -distances @ alike / np.maximum(scale, 1e-9)

    @functools.cached_property
    def overlaps(self) -> Floats:
        """Inner products of the taught words' `pair_counts`, with a mean diagonal of 1."""
        products = np.zeros((*self.known.shape, self.known.shape[1]))
        for own, pairs in zip(products, map(pair_counts, self.words), strict=True):
            own[: len(pairs), : len(pairs)] = pairs @ pairs.T * len(pairs) / np.sum(pairs**2)
        return products


def restricted(lexicon: Lexicon, taught: Bools) -> Lexicon:
    """The lesson that holds the lexicon's words for the `taught` meanings alone."""
    words = [word if kept else None for word, kept in zip(lexicon.words, taught, strict=True)]
    return Lexicon(lexicon.meanings, words, separator=lexicon.separator, name=lexicon.name)


def lesson_in(data: Dataset) -> Lexicon:
    """The words that a dataset teaches. A row of weight 0 teaches none."""
    taught = np.zeros(len(coding_of(data).meanings), dtype=bool)
    taught[data.origin_rows] = data.weights > 0
    return restricted(decode(data), taught)


def pair_counts(words: Sequence[Word]) -> Floats:
    """How often each pair of neighbouring symbols occurs, shape (words, pairs that occur).

    Words are padded with one mark at each end.
    """
    rows = np.repeat(np.arange(len(words)), [len(word) + 1 for word in words])
    columns = numbered(pair for word in words for pair in pairwise(("", *word, "")))
    counts = np.zeros((len(words), columns.max(initial=-1) + 1))
    np.add.at(counts, (rows, columns), 1)
    return counts


@functools.lru_cache(maxsize=32)
def attribute_likeness(meanings: Meanings) -> Floats:
    """1 − the distance in each attribute, shape (meanings, meanings, attributes)."""
    if meanings.own_distances is not None:
        # A network needs inner products, so what no inputs could give is dropped.
        variances, vectors = np.linalg.eigh(1 - meanings.own_distances)
        products = (vectors * np.maximum(variances, 0)) @ vectors.T
        sizes = np.sqrt(products.diagonal())
        return np.stack([products / np.outer(sizes, sizes)] * len(meanings.attributes), axis=2)
    layers = []
    for (name, values), levels in zip(meanings.attributes.items(), meanings.levels.T, strict=True):
        alone = Meanings(
            {name: dict.fromkeys(values)},
            [name] if name in meanings.numeric else [],
            {name: meanings.circular[name]} if name in meanings.circular else None,
        )
        layers.append(1 - alone.distances[levels][:, levels])
    return np.stack(layers, axis=2)
