"""Words as sequences of symbols, and the edit distances between them."""

import unicodedata
from collections.abc import Sequence

import numpy as np
import regex
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from deeplinear.arrays import Floats

Word = tuple[str, ...]

_GRAPHEME = regex.compile(r"\X")


def split(text: str, separator: str | None = None) -> Word:
    """A word's Unicode graphemes, or the tokens between its separators."""
    text = unicodedata.normalize("NFC", text)
    if separator is not None:
        return tuple(token for part in text.split(separator) if (token := part.strip()))
    return tuple(text) if text.isascii() else tuple(_GRAPHEME.findall(text))


def join(word: Word, separator: str | None = None) -> str:
    """The inverse of `split`."""
    return (separator or "").join(word)


def edit_distances(words: Sequence[Word], others: Sequence[Word]) -> Floats:
    """Insertions, deletions and substitutions between all pairs, shape (words, others)."""
    return np.asarray(process.cdist(words, others, scorer=Levenshtein.distance, dtype=np.float64))


def normalised_distances(words: Sequence[Word], others: Sequence[Word]) -> Floats:
    """Edit distance ÷ the longer length between all pairs, shape (words, others)."""
    longer = np.maximum.outer(lengths(words), lengths(others))
    return np.asarray(edit_distances(words, others) / np.maximum(longer, 1))


def paired_distances(words: Sequence[Word], others: Sequence[Word]) -> Floats:
    """Edit distance ÷ the longer length between each word and its counterpart."""
    pairs = zip(words, others, strict=True)
    return np.array([Levenshtein.normalized_distance(word, other) for word, other in pairs])


def lengths(words: Sequence[Word]) -> Floats:
    """The number of symbols in each word."""
    return np.array([len(word) for word in words], dtype=float)
