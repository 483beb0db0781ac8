"""The probability that a speaker gives to people's answers."""

import copy
import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

import numpy as np

from deeplinear import kernels
from deeplinear.arrays import Bools, Floats
from deeplinear.learners.speakers import weights
from deeplinear.learners.speakers.lessons import Alphabet, Lessons
from deeplinear.lexicon.lexicons import Lexicon
from deeplinear.machine import require_memory

if TYPE_CHECKING:
    from deeplinear.learners.speakers.speaker import Speaker

_Result = TypeVar("_Result")


class Answers:
    """People's lessons and answers, ready to be scored under many speakers.

    The order in which a person answered is seldom recorded, so it is drawn at random.

    Attributes:
        counts: Each person's number of answers.
    """

    def __init__(
        self,
        lessons: Sequence[Lexicon],
        people: Sequence[Lexicon],
        alphabet: Alphabet,
        rng: np.random.Generator,
    ) -> None:
        # Missing answers come last, where nothing draws on them.
        orders = [np.argsort(rng.random(len(one)) + ~one.answered) for one in people]
        self._lessons, self._signs = Lessons.of(lessons, orders), alphabet.signs
        taught, size = self._lessons.known.shape[1], self._lessons.exists.shape[1]
        longest = max(len(word) for one in (*lessons, *people) for word in one.spoken)
        words, lengths = [], []
        for lesson, person, order in zip(lessons, people, orders, strict=True):
            said = [word for row in order if (word := person.symbols[row]) is not None]
            parts = (
                alphabet.write(lesson.spoken, taught, longest),
                alphabet.write(said, size, longest),
            )
            words.append(np.concatenate([part[0] for part in parts]))
            lengths.append(np.concatenate([part[1] for part in parts]))
        self._words, self._lengths = np.array(words), np.array(lengths)
        self._answered = self._lengths[:, taught:] >= 0
        self.counts = self._answered.sum(axis=1)
        require_memory(
            18 * (taught + size) * (self._lengths[:, taught:] + 1).sum(),
            f"Scoring {self.counts.sum():,} answers",
            "Use fewer chains.",
        )
        self._same = np.array(
            [(one[taught:, None] == one).all(axis=2) for one in self._words], float
        )
        self._kept: dict[tuple[str, str], tuple[list[Any], Any]] = {}

    def of(self, people: Bools) -> Self:
        """The answers of some of the people, in the same orders."""
        part = copy.copy(self)
        for name in ("_words", "_lengths", "_answered", "_same", "counts"):
            setattr(part, name, getattr(self, name)[people])
        part._lessons, part._kept = self._lessons.only(people), {}
        return part

    def bits_alone(self, speaker: "Speaker") -> Floats:
        """For each person, Σ −log2 P(answer | lesson, meaning), as if each were the first."""
        logs = _log_mean(self._log_chances(speaker, in_turn=False))
        return np.asarray(-np.sum(logs, axis=1) / math.log(2))

    def bits_in_turn(self, speaker: "Speaker") -> Floats:
        """For each person, −log2 P(all the answers | lesson)."""
        logs = self._log_chances(speaker, in_turn=True)
        return np.asarray(-_log_mean(logs.sum(axis=1)) / math.log(2))

    def _log_chances(self, speaker: "Speaker", in_turn: bool) -> Floats:
        """Shape (people, answers, kinds of person); 0 for a missing answer."""
        lessons, words, lengths = self._lessons, self._words, self._lengths
        taught, gains = lessons.known.shape[1], weights.gains(speaker)
        votes = self._cached(
            "votes",
            [getattr(speaker, name) for name in weights.GAINS],
            lambda: kernels.spelling.count_all_votes(words, lengths, taught, gains),
        )
        drawn_on, recalled, total = self._cached(
            "weights",
            [in_turn, *(getattr(speaker, name) for name in weights.WEIGHTS)],
            lambda: self._weights(speaker, in_turn),
        )
        endings = weights.endings(speaker, lessons, words.shape[2])
        spelled = kernels.spelling.all_log_spelling_chances(
            votes, lengths, drawn_on, endings, speaker.noise, self._signs
        )
        return np.asarray((np.logaddexp(recalled, spelled) - total) * self._answered[..., None])

    def _weights(self, speaker: "Speaker", in_turn: bool) -> tuple[Floats, Floats, Floats]:
        """The weights in spelling, the log odds of recalling each answer, and ln(1 + all odds)."""
        found = self._cached(
            "relevance",
            [getattr(speaker, name) for name in weights.RELEVANCE],
            lambda: weights.relevance(speaker, self._lessons),
        )
        heard = np.tri(self._answered.shape[1], k=-1) * in_turn
        recalling, drawn_on = weights.word_weights(
            speaker, self._lessons, found, weights.ABILITIES[None], heard
        )
        with np.errstate(divide="ignore"):
            recalled = np.log(np.einsum("pakw,paw->pak", recalling, self._same))
        return drawn_on, recalled, np.log1p(np.einsum("pakw->pak", recalling))

    def _cached(self, part: str, values: list[Any], compute: Callable[[], _Result]) -> _Result:
        """Keep a part's last result and the last that was used twice.

        A gradient nudges one parameter at a time, so it keeps coming back to the latter.
        """
        for slot in ("reused", "last"):
            if (kept := self._kept.get((part, slot))) is not None and kept[0] == values:
                self._kept[part, "reused"] = kept
                return cast(_Result, kept[1])
        result = compute()
        self._kept[part, "last"] = values, result
        return result


def _log_mean(logs: Floats) -> Floats:
    return np.asarray(np.logaddexp.reduce(logs, axis=-1) - math.log(logs.shape[-1]))
