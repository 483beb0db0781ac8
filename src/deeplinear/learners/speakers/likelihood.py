"""The probability that a speaker gives to people's answers."""

import copy
import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

import numpy as np

from deeplinear import kernels
from deeplinear.arrays import Bools, Floats, Ints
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
        written = []
        for lesson, person, order in zip(lessons, people, orders, strict=True):
            said = [word for row in order if (word := person.symbols[row]) is not None]
            written.append(alphabet.write(lesson.spoken, taught, longest))
            written.append(alphabet.write(said, size, longest))
        self._words, self._lengths = map(np.concatenate, zip(*written, strict=True))
        self._sizes = self._lengths.reshape(len(people), -1)[:, taught:] + 1
        self.counts = np.count_nonzero(self._sizes, axis=1)
        require_memory(
            18 * (taught + size) * self._sizes.sum(),
            f"Scoring {self.counts.sum():,} answers",
            "Use fewer chains.",
        )
        words = np.split(self._words, len(people))
        same = np.array([(one[taught:, None] == one).all(axis=2) for one in words])
        # Summing over it gives the weight of the words that equal an answer, and that of all.
        self._same_or_any = np.stack([same, np.ones(same.shape)], axis=3)
        self._kinds, self._kind_of = self._cases(taught, size)
        self._kept: dict[tuple[str, str], tuple[list[Any], Any]] = {}

    def _cases(self, taught: int, size: int) -> tuple[Ints, Ints]:
        """A case of each kind that `count_votes` tells apart, and each position's kind by source.

        Few kinds occur, so few votes have to be counted again when the gains change.
        """
        sizes, rows = self._sizes.ravel(), taught + size
        answers = np.repeat(np.arange(len(sizes)), sizes)[:, None]
        positions = np.arange(len(answers))[:, None] - (np.cumsum(sizes) - sizes)[answers]
        firsts = answers // size * rows
        own, sources = firsts + taught + answers % size, firsts + np.arange(rows)
        counted = (sources < own) & (self._lengths[sources] >= 0)
        cases = np.stack([one[counted] for one in np.broadcast_arrays(own, positions, sources)], 1)
        rng = np.random.default_rng(0)
        gains = rng.random(weights.GAINS_SHAPE)
        marks = kernels.spelling.count_votes(self._words, self._lengths, cases, gains)
        _, one_each, kinds = np.unique(marks @ rng.random(3), True, True)
        kind_of = np.full(counted.shape, -1, np.int32)
        kind_of[counted] = kinds
        return cases[one_each], kind_of

    def of(self, people: Bools) -> Self:
        """The answers of some of the people, in the same orders."""
        part = copy.copy(self)
        for name in ("_sizes", "_same_or_any", "counts"):
            setattr(part, name, getattr(self, name)[people])
        part._kind_of = self._kind_of[np.repeat(people, self._sizes.sum(axis=1))]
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
        weighing = weights.Weighing(speaker, self._lessons, weights.ABILITIES[None])
        (people, size), taught = self._sizes.shape, self._lessons.known.shape[1]
        starts = np.append(0, np.cumsum(self._sizes))

        def kept(part: str, names: Sequence[str], compute: Callable[[], _Result]) -> _Result:
            return self._cached(part, [getattr(speaker, name) for name in names], compute)

        def found() -> tuple[Floats, Floats]:
            return kept("found", weights.RELEVANCE, weighing.relevance)

        def votes() -> Floats:
            gains = weights.gains(speaker)
            return kernels.spelling.count_votes(self._words, self._lengths, self._kinds, gains)

        def summed(
            part: str, names: Sequence[str], sources: slice, shares_of: Callable[[], Floats]
        ) -> tuple[Floats, Floats]:
            """The sums over some sources, for recalling and for spelling."""
            shares = kept(part, names, shares_of)
            same = kept(f"{part} same", names, lambda: shares @ self._same_or_any[:, :, sources])
            return same, kept(
                f"{part} votes",
                (*names, *weights.GAINS),
                lambda: kernels.spelling.sum_votes(
                    kept("votes", weights.GAINS, votes),
                    self._kind_of[:, sources],
                    starts,
                    shares.reshape(-1, *shares.shape[2:]),
                ),
            )

        recall, repeat, echo = (one[0, :, None] for one in weighing.factors())
        same, sums = summed(
            "taught", weights.TAUGHT, slice(taught), lambda: weighing.taught_shares(found()[0])
        )
        odds = recall * same
        if in_turn:
            heard, said = np.tri(size, k=-1), slice(taught, None)
            same, more = summed(
                "said", weights.SAID, said, lambda: weighing.said_shares(found()[1], heard)
            )
            odds, sums = odds + repeat * same, sums + echo[..., None] * more
        endings = weighing.endings(self._words.shape[1])
        spelled = kernels.spelling.log_spelling_chances(
            sums, starts, endings, speaker.noise, self._signs
        ).reshape(people, size, -1)
        with np.errstate(divide="ignore"):
            logs = np.logaddexp(np.log(odds[..., 0]), spelled) - np.log1p(odds[..., 1])
        return np.asarray(logs * (self._sizes > 0)[..., None])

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
