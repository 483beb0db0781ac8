"""One person who has had a lesson, and goes on learning from what is said."""

import copy
from collections import Counter
from typing import TYPE_CHECKING, Self

import numpy as np

from deeplinear import kernels
from deeplinear.arrays import Floats
from deeplinear.learners.speakers import weights
from deeplinear.learners.speakers.lessons import Alphabet, Lessons
from deeplinear.lexicon.lexicons import Lexicon
from deeplinear.lexicon.symbols import Word

if TYPE_CHECKING:
    from deeplinear.learners.speakers.speaker import Speaker


class Person:
    """A speaker of one `ability`, who says words of at most `longest` symbols.

    Each different word is remembered once, with its weights for every meaning.
    """

    def __init__(
        self, speaker: "Speaker", lesson: Lexicon, alphabet: Alphabet, longest: int, ability: float
    ) -> None:
        arrays, taught = Lessons.of([lesson]), len(lesson.spoken)
        found = weights.relevance(speaker, arrays)
        both = weights.word_weights(speaker, arrays, found, np.array([[ability]]), 1.0)
        # For recalling and for spelling: meanings × (the taught words, then a word for a meaning).
        self._columns, self._taught = np.array(both)[:, 0, :, 0], taught
        self._alphabet, self._longest = alphabet, longest
        endings = weights.endings(speaker, arrays, longest)[0]
        self._gains, self._choosing = (
            weights.gains(speaker),
            (endings, speaker.noise, alphabet.signs),
        )
        self._blind = speaker.model == "blind"
        self._places: dict[Word, int] = {}
        self._words, self._lengths = alphabet.write([], 0, longest)
        self._weights = np.zeros((2, len(lesson), 0))
        self._heard: dict[int, tuple[int, ...]] = {}
        for column, word in enumerate(lesson.spoken):
            place = self._place_of(word)
            self._weights[:, :, place] += self._columns[:, :, column]

    def copy(self) -> Self:
        """The same person, whose further learning leaves this one as it is."""
        other = copy.copy(self)
        other._places, other._heard = dict(self._places), dict(self._heard)
        other._weights = self._weights.copy()
        return other

    def hear(self, meaning: int, word: Word) -> None:
        """Learn that someone, perhaps this person, said `word` for the row `meaning`.

        For that meaning every hearing adds up, so practice makes it sure. Towards other meanings
        all its words together count as one answer. To a blind speaker all meanings are others.
        """
        place, column = self._place_of(word), self._columns[:, :, self._taught + meaning]
        before = self._heard.get(meaning, ())
        self._heard[meaning] = (*before, place)
        towards_others = column / (len(before) + 1)
        own = [] if self._blind else [meaning]
        towards_others[:, own] = 0.0
        for earlier, count in Counter(before).items():
            self._weights[:, :, earlier] -= towards_others * count / len(before)
        towards_others[:, own] = column[:, own]
        self._weights[:, :, place] += towards_others

    def say(self, meaning: int, count: int, rng: np.random.Generator) -> list[Word]:
        """`count` independent draws of a word for the row `meaning`."""
        said, lengths = self._alphabet.write([], count, self._longest)
        words = np.concatenate([self._words, said])
        recalling, drawn_on = np.repeat(self._weights[:, meaning, None], count, axis=1)
        kernels.spelling.draw_answers(
            words, np.concatenate([self._lengths, lengths]), recalling, drawn_on, self._gains,
            *self._choosing, rng.random(said.shape), False,
        )  # fmt: skip
        return self._alphabet.read(words[-count:])

    def log_chances(self, word: Word) -> Floats:
        """ln P(`word` | meaning) for every meaning."""
        recalling, drawn_on = self._weights
        numbers = self._alphabet.write([word], 1, self._longest)[0][0]
        votes = kernels.spelling.count_votes(
            numbers, len(word), self._words, self._lengths, self._gains
        )
        logs = kernels.spelling.log_spelling_chances(votes, drawn_on, *self._choosing)
        if word in self._places:
            with np.errstate(divide="ignore"):
                logs = np.logaddexp(logs, np.log(recalling[:, self._places[word]]))
        return np.asarray(logs - np.log1p(recalling.sum(axis=1)))

    def _place_of(self, word: Word) -> int:
        """Where `word` is remembered. A new one gets a place, with no weight yet."""
        if word not in self._places:
            self._places[word] = len(self._places)
            numbers, length = self._alphabet.write([word], 1, self._longest)
            self._words = np.concatenate([self._words, numbers])
            self._lengths = np.concatenate([self._lengths, length])
            self._weights = np.dstack([self._weights, np.zeros(self._weights.shape[:2])])
        return self._places[word]
