"""Words as symbols, the edit distances between them, and the codes that make vectors of them."""

import unicodedata
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import regex
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from deeplinear.arrays import Floats, Ints
from deeplinear.errors import InputError, unknown_name
from deeplinear.machine import require_memory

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


def normalised_distances(words: Sequence[Word], others: Sequence[Word]) -> Floats:
    """Edit distance ÷ the longer length between all pairs, shape (words, others)."""
    scorer = Levenshtein.normalized_distance
    return np.asarray(process.cdist(words, others, scorer=scorer, dtype=np.float64))


def paired_distances(words: Sequence[Word], others: Sequence[Word]) -> Floats:
    """Edit distance ÷ the longer length between each word and its counterpart."""
    pairs = zip(words, others, strict=True)
    return np.array([Levenshtein.normalized_distance(word, other) for word, other in pairs])


END_MARK = "∅"

_CODES: dict[str, type["Code"]] = {}


@dataclass(frozen=True)
class Code(ABC):
    """A way to write words as vectors.

    A subclass is a frozen dataclass with a `name` and fields fit for JSON. They are saved with a
    run, so a loaded run decodes wherever the class is defined.
    """

    name: ClassVar[str]

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            _CODES[cls.name] = cls

    @classmethod
    @abstractmethod
    def fit(cls, words: Sequence[Word]) -> Self:
        """The code for a lexicon with these words, each a tuple of symbols."""

    @abstractmethod
    def output_names(self) -> list[str]:
        """A name for each column of `encode`."""

    @abstractmethod
    def encode(self, words: Sequence[Word]) -> Floats:
        """Targets, shape (words, outputs). It must take any word that `decode` gives."""

    @abstractmethod
    def decode(self, outputs: Floats) -> list[Word]:
        """The best word for each row of `outputs`."""

    def sample(self, outputs: Floats, temperature: float, rng: np.random.Generator) -> list[Word]:
        """Random words, nearer the best at lower `temperature`.

        Gumbel noise makes each choice of a largest output a draw from softmax(outputs/temperature).
        """
        return self.decode(outputs + temperature * rng.gumbel(size=outputs.shape))

    def description(self) -> dict[str, Any]:
        """The code as a dataset's `info` holds it."""
        return {"name": self.name, **asdict(self)}


@dataclass(frozen=True)
class PositionCode(Code):
    """One-hot for each (position, symbol), with words padded on the right by an end mark.

    Decoding takes the largest output at each position, and drops the end marks.

    Attributes:
        symbols: The alphabet, without the end mark.
        length: The number of positions.

    Examples:
        >>> import deeplinear as dl
        >>> code = dl.lexicon.PositionCode.fit([("a", "b"), ("b",)])
        >>> code.encode([("b",)]).tolist()
        [[0.0, 1.0, 0.0, 0.0, 0.0, 1.0]]
    """

    name: ClassVar[str] = "position"
    symbols: Sequence[str]
    length: int

    @classmethod
    def fit(cls, words: Sequence[Word]) -> Self:
        return cls(alphabet(words), max(map(len, words)))

    def output_names(self) -> list[str]:
        symbols = (*self.symbols, END_MARK)
        return [f"{place}:{symbol}" for place in range(1, self.length + 1) for symbol in symbols]

    def encode(self, words: Sequence[Word]) -> Floats:
        width = len(self.symbols) + 1
        require_memory(3 * len(words) * self.length * width, "Encoding the words", "Use fewer.")
        slots = np.array([self._slots(word) for word in words], dtype=np.int64)
        return np.asarray(slots[..., None] == np.arange(width), float).reshape(len(words), -1)

    def decode(self, outputs: Floats) -> list[Word]:
        symbols = np.array([*self.symbols, None], dtype=object)
        best: Ints = outputs.reshape(len(outputs), self.length, len(symbols)).argmax(axis=2)
        return [tuple(filter(None, row)) for row in symbols[best].tolist()]

    def _slots(self, word: Word) -> list[int]:
        """The number of the symbol at each position."""
        return self._numbered(word) + [len(self.symbols)] * (self.length - len(word))

    def _numbered(self, word: Word) -> list[int]:
        if len(word) > self.length or not self._numbers.keys() >= set(word):
            raise InputError(
                f"The word {''.join(word)!r} does not fit a code of {self.length} positions and "
                f"the symbols {' '.join(self.symbols)}. Fit the code to all the words."
            )
        return [self._numbers[symbol] for symbol in word]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {symbol: number for number, symbol in enumerate(self.symbols)}


def alphabet(words: Sequence[Word]) -> list[str]:
    """The symbols that occur in `words`, sorted."""
    return sorted({symbol for word in words for symbol in word})


def code_class(code: object) -> type[Code]:
    """The kind of code that a name or a class stands for."""
    if isinstance(code, type) and issubclass(code, Code):
        return code
    if code not in _CODES:
        raise unknown_name("code", code, _CODES)
    return _CODES[str(code)]


_MATCH, _GAP, _NEW_COLUMN = range(3)


@dataclass(frozen=True)
class AlignedCode(PositionCode):
    """One-hot for each (column, symbol) of a multiple alignment of the words.

    Position coding takes "kalu" and "mikalu" to have nothing in common. Here they become
    "∅∅kalu" and "mikalu": end marks may stand anywhere, and decoding drops them. The alignment is
    progressive, from the most central word outwards, and then places each word once more.

    Attributes:
        profile: For each column, how many of the fitted words have each symbol there.
        count: How many words were fitted.
    """

    name: ClassVar[str] = "aligned"
    profile: Sequence[Mapping[str, int]]
    count: int

    @classmethod
    def fit(cls, words: Sequence[Word]) -> Self:
        require_memory(4 * len(words) ** 2, "Aligning the words", "Use the position code.")
        order = np.argsort(normalised_distances(words, words).mean(axis=1), kind="stable").tolist()
        columns: list[Counter[str]] = []
        placed: dict[int, list[Counter[str]]] = {}
        for number in order * 2:
            word = words[number]
            for symbol, column in zip(word, placed.pop(number, ()), strict=False):
                column[symbol] -= 1
            columns = [column for column in columns if column.total()]
            moves = _cheapest_moves(word, columns, len(placed), may_grow=True)
            old = iter(columns)
            columns = [Counter() if move == _NEW_COLUMN else next(old) for move in moves]
            placed[number] = [columns[place] for place, move in enumerate(moves) if move != _GAP]
            for symbol, column in zip(word, placed[number], strict=True):
                column[symbol] += 1
        return cls(alphabet(words), len(columns), [dict(+one) for one in columns], len(words))

    def _slots(self, word: Word) -> list[int]:
        if word not in self._known:
            numbers, end = iter(self._numbered(word)), len(self.symbols)
            moves = _cheapest_moves(word, self.profile, self.count, may_grow=False)
            self._known[word] = [next(numbers) if move == _MATCH else end for move in moves]
        return self._known[word]

    @cached_property
    def _known(self) -> dict[Word, list[int]]:
        return {}


def _cheapest_moves(
    word: Word, columns: Sequence[Mapping[str, int]], count: int, *, may_grow: bool
) -> list[int]:
    """Needleman–Wunsch against a profile. A move costs the number of words that it differs from."""
    filled = [sum(column.values()) for column in columns]
    growth = count if may_grow else np.inf
    best: dict[tuple[int, int], tuple[float, int]] = {(0, 0): (0, _MATCH)}
    for used in range(len(word) + 1):
        for passed in range(0 if used else 1, len(columns) + 1):
            options = []
            if used and passed:
                differing = count - columns[passed - 1].get(word[used - 1], 0)
                options.append((best[used - 1, passed - 1][0] + differing, _MATCH))
            if passed:
                options.append((best[used, passed - 1][0] + filled[passed - 1], _GAP))
            if used:
                options.append((best[used - 1, passed][0] + growth, _NEW_COLUMN))
            best[used, passed] = min(options)
    moves, used, passed = [], len(word), len(columns)
    while used or passed:
        moves.append(move := best[used, passed][1])
        used, passed = used - (move != _GAP), passed - (move != _NEW_COLUMN)
    return moves[::-1]
