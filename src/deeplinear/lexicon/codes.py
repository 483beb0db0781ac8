"""Codes: how words become output vectors, and outputs become words."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from deeplinear.arrays import Floats, Ints
from deeplinear.core.memory import require_memory
from deeplinear.errors import InputError, unknown_name
from deeplinear.lexicon.symbols import Word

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
        symbols, end = self.symbols, len(self.symbols)
        best: Ints = outputs.reshape(len(outputs), self.length, end + 1).argmax(axis=2)
        return [tuple(symbols[slot] for slot in row if slot != end) for row in best.tolist()]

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


def fitted_code(code: str | type[Code] | Code, words: Sequence[Word]) -> Code:
    """`code` itself, or the code of that name or class fitted to `words`."""
    if isinstance(code, Code):
        return code
    return (code if isinstance(code, type) and issubclass(code, Code) else _named(code)).fit(words)


def restored_code(description: Mapping[str, Any]) -> Code:
    """The inverse of `Code.description`."""
    fields = dict(description)
    return _named(fields.pop("name"))(**fields)


def _named(name: object) -> type[Code]:
    if name not in _CODES:
        raise unknown_name("code", name, _CODES)
    return _CODES[str(name)]
