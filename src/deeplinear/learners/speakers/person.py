"""Draw a speaker's words: for one person who goes on learning, or for many lessons at once."""

import copy
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from deeplinear import kernels
from deeplinear.arrays import Floats, Ints
from deeplinear.learners.speakers.lessons import Alphabet, Lessons
from deeplinear.learners.speakers.weights import ABILITIES, Weighing
from deeplinear.lexicon.codes import Word, join
from deeplinear.lexicon.lexicons import Lexicon

if TYPE_CHECKING:
    from deeplinear.kernels.spelling import Habits, Written
    from deeplinear.learners.speakers.speaker import Speaker


class Person:
    """A speaker of one `ability`, who says words of at most `longest` symbols.

    Each different word is remembered once, with its weights for every meaning.
    """

    def __init__(
        self, speaker: "Speaker", lesson: Lexicon, alphabet: Alphabet, longest: int, ability: float
    ) -> None:
        weighing = Weighing(speaker, Lessons.of([lesson]), np.array([[ability]]))
        # For recalling and for spelling: meanings × (the taught words, then a word for a meaning).
        self._columns = np.array(weighing.word_weights(1.0))[:, 0, :, 0]
        self._alphabet, self._longest, self._taught = alphabet, longest, len(lesson.spoken)
        (self._habits,) = weighing.habits(longest, alphabet.signs)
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
        odds = np.repeat(self._weights[:, meaning, None], count, axis=1)
        known = self._words, self._lengths
        return self._alphabet.read(_draw(known, odds, self._habits, False, rng))

    def log_chances(self, word: Word) -> Floats:
        """ln P(`word` | meaning) for every meaning."""
        (recalling, drawn_on), (gains, endings, noise, signs) = self._weights, self._habits
        words = np.concatenate([self._words, self._alphabet.write([word], 1, self._longest)[0]])
        count, starts = len(self._words), np.array([0, len(word) + 1])
        cases = np.full((count, len(word) + 1, 3), count)
        cases[..., 1], cases[..., 2] = np.arange(len(word) + 1), np.arange(count)[:, None]
        votes = kernels.spelling.count_votes(words, self._lengths, cases.reshape(-1, 3), gains)
        sums = (drawn_on @ votes.reshape(count, -1)).reshape(len(drawn_on), -1, 3)
        logs = kernels.spelling.log_spelling_chances(sums, starts, endings[None], noise, signs)[0]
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


def room_for(lessons: Sequence[Lexicon]) -> int:
    """A length of word that a speaker of these lessons hardly ever reaches."""
    return 2 * max(len(word) for lesson in lessons for word in lesson.spoken or [()]) + 4


def answer_all(
    speaker: "Speaker", lessons: Sequence[Lexicon], symbols: Iterable[str], rng: np.random.Generator
) -> list[Lexicon]:
    """For each lesson, a new person's word for every meaning, asked in random order.

    The alphabet is the `symbols` and those of the lessons.
    """
    alphabet = Alphabet(chain(symbols, *(word for one in lessons for word in one.spoken)))
    orders = [rng.permutation(len(lesson)) for lesson in lessons]
    abilities = rng.choice(ABILITIES, (len(lessons), 1))
    arrays, longest = Lessons.of(lessons, orders), room_for(lessons)
    weighing = Weighing(speaker, arrays, abilities)
    recalling, drawn_on = weighing.word_weights(np.tri(arrays.exists.shape[1], k=-1))
    habits, answers = weighing.habits(longest, alphabet.signs), []
    for person, (lesson, order) in enumerate(zip(lessons, orders, strict=True)):
        own = recalling[person, : len(order), 0], drawn_on[person, : len(order), 0]
        known = alphabet.write(lesson.spoken, arrays.known.shape[1], longest)
        said = _draw(known, own, habits[person], True, rng)
        words = [join(word, lesson.separator) for word in alphabet.read(said[np.argsort(order)])]
        answers.append(
            Lexicon(lesson.meanings, words, separator=lesson.separator, taught=lesson.answered)
        )
    return answers


def first_answers(
    speaker: "Speaker",
    lesson: Lexicon,
    rows: Ints,
    count: int,
    alphabet: Alphabet,
    rng: np.random.Generator,
) -> list[list[Word]]:
    """For each of `rows`, the words of people asked for it first: `count` of each ability."""
    weighing, longest = Weighing(speaker, Lessons.of([lesson]), ABILITIES[None]), room_for([lesson])
    both = weighing.word_weights(0.0)
    odds = [np.repeat(np.concatenate(one[0, rows]), count, axis=0) for one in both]
    known = alphabet.write(lesson.spoken, len(lesson.spoken), longest)
    said = _draw(known, odds, weighing.habits(longest, alphabet.signs)[0], False, rng)
    return [alphabet.read(part) for part in np.split(said, len(rows))]


def _draw(
    known: "Written", odds: Any, habits: "Habits", remembered: bool, rng: np.random.Generator
) -> Ints:
    """A new word for each row of the `odds` of recalling and of spelling from the `known` words."""
    draws = rng.random((len(odds[0]), known[0].shape[1]))
    words = np.concatenate([known[0], np.zeros(draws.shape, np.int64)])
    lengths = np.concatenate([known[1], np.zeros(len(draws), np.int64)])
    kernels.spelling.draw_answers((words, lengths), (odds[0], odds[1]), habits, draws, remembered)
    return words[len(known[0]) :]
