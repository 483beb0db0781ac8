"""A code that lines words up first, so that it sees a morpheme wherever it stands."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from deeplinear.core.memory import require_memory
from deeplinear.lexicon.codes import PositionCode, alphabet
from deeplinear.lexicon.symbols import Word, normalised_distances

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
