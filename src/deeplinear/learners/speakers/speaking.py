"""Draw a speaker's words for many lessons at once."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from deeplinear import kernels
from deeplinear.arrays import Floats, Ints
from deeplinear.learners.speakers import weights
from deeplinear.learners.speakers.lessons import Alphabet, Lessons
from deeplinear.lexicon.lexicons import Lexicon
from deeplinear.lexicon.symbols import Word, join

if TYPE_CHECKING:
    from deeplinear.learners.speakers.speaker import Speaker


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
    abilities = rng.choice(weights.ABILITIES, (len(lessons), 1))
    arrays, longest = Lessons.of(lessons, orders), room_for(lessons)
    heard = np.tri(arrays.exists.shape[1], k=-1)
    found = weights.relevance(speaker, arrays)
    recalling, drawn_on = weights.word_weights(speaker, arrays, found, abilities, heard)
    endings, answers = weights.endings(speaker, arrays, longest), []
    for person, (lesson, order) in enumerate(zip(lessons, orders, strict=True)):
        own = recalling[person, : len(order), 0], drawn_on[person, : len(order), 0]
        taught = arrays.known.shape[1]
        said = _draw(speaker, lesson, alphabet, taught, *own, endings[person], True, rng)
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
    arrays = Lessons.of([lesson])
    found = weights.relevance(speaker, arrays)
    both = weights.word_weights(speaker, arrays, found, weights.ABILITIES[None], 0.0)
    recalling, drawn_on = (np.repeat(np.concatenate(one[0, rows]), count, axis=0) for one in both)
    endings, taught = weights.endings(speaker, arrays, room_for([lesson]))[0], len(lesson.spoken)
    said = _draw(speaker, lesson, alphabet, taught, recalling, drawn_on, endings, False, rng)
    return [alphabet.read(part) for part in np.split(said, len(rows))]


def _draw(
    speaker: "Speaker",
    lesson: Lexicon,
    alphabet: Alphabet,
    taught: int,
    recalling: Floats,
    drawn_on: Floats,
    endings: Floats,
    remembered: bool,
    rng: np.random.Generator,
) -> Ints:
    words, lengths = alphabet.write(lesson.spoken, taught + len(drawn_on), len(endings) - 1)
    uniforms = rng.random((len(drawn_on), len(endings)))
    kernels.spelling.draw_answers(
        words, lengths, recalling, drawn_on, weights.gains(speaker), endings, speaker.noise,
        alphabet.signs, uniforms, remembered,
    )  # fmt: skip
    return words[taught:]
