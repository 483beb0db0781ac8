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
# The Hangul syllables, and the blocks from Hebrew to Myanmar and of Khmer.
_SYLLABLE = regex.compile("[\uac00-\ud7a3\u0590-\u109f\u1780-\u17ff]")


def split(text: str, separator: str | None = None) -> Word:
    """A word's Unicode graphemes, or the tokens between its separators."""
    text = unicodedata.normalize("NFC", text)
    if separator is not None:
        return tuple(token for part in text.split(separator) if (token := part.strip()))
    return tuple(text) if text.isascii() else tuple(_GRAPHEME.findall(text))


def split_syllables(text: str) -> Word:
    """A word's graphemes, but with syllables parted into their consonants and vowel signs.

    That concerns Hangul, and the scripts that write vowels as marks on a consonant, such as Arabic,
    Hebrew, Devanagari and Thai. Other letters keep their accents.
    """
    return tuple(
        symbol
        for grapheme in split(text)
        for symbol in (
            unicodedata.normalize("NFD", grapheme) if _SYLLABLE.match(grapheme) else [grapheme]
        )
    )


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
