"""Several learners in each generation, who may talk before their words are passed on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from deeplinear.arrays import Floats, Ints
from deeplinear.channels.steps import draw_context
from deeplinear.core.run import Run
from deeplinear.errors import InputError, NotApplicableError, invalid
from deeplinear.learners.speakers.person import Person
from deeplinear.learners.speakers.run import SpeakerRun
from deeplinear.lexicon.codes import Word
from deeplinear.options.parts import DeclaredGroup, DeclaredPopulation
from deeplinear.progress import progress


@dataclass(frozen=True)
class Population(DeclaredPopulation):
    """Several learners in each generation, each taught the mean of its parents' outputs.

    Args:
        size: Learners in each generation.
        parents: How many of the last generation teach each child; all, for None.
    """

    #: Whether all members of a generation have one lesson, and then `meet`.
    shares_lesson: ClassVar[bool] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.parents is not None and self.parents > self.size:
            raise invalid("parents", f"at most the population, {self.size}", self.parents)

    @property
    def renewed(self) -> bool:
        """Whether each generation is made of new learners."""
        return True

    def meet(self, runs: Sequence[Run], rng: np.random.Generator) -> Sequence[Run]:
        """The members of a generation after whatever they do together; here, nothing."""
        return runs

    def teachers(self, generation: Sequence[Run], rng: np.random.Generator) -> Sequence[Run]:
        """One child's parents, drawn without replacement."""
        if self.parents in (None, self.size):
            return generation
        chosen = rng.choice(self.size, self.parents, replace=False)
        return [generation[index] for index in np.sort(chosen)]


# A speaker chooses among so many draws, since there are too many words to weigh them all.
_CANDIDATES = 16


@dataclass(frozen=True)
class Group(DeclaredGroup, Population):
    """Speakers who have one lesson, and then take turns to name meanings for each other.

    A listener picks a meaning from a context with P(meaning | word) ∝ P(word | meaning). A speaker
    weights each word by the chance that a listener like itself would pick the right one of all the
    meanings, to the power γ. Both then learn the word with the meaning that was meant. The first
    member's last words are the next group's lesson (Kirby, Tamariz, Cornish and Smith 2015).

    Each member's `settings["success"]` is the share of its words that were understood.

    Args:
        size: The members, at least 2. In a larger group each word goes to a random listener.
        rounds: How often each member names each meaning in one generation.
        choices: How many meanings a listener chooses among; all, for None.
        clarity: γ. With 0 a speaker takes no care to be understood.
        closed: Whether the same members go on talking, in place of new learners.

    Examples:
        >>> import deeplinear as dl
        >>> lexicon = dl.lexicon.random_language()
        >>> pair = dl.Group(rounds=1, choices=6)
        >>> chain = dl.language.iterate_words(lexicon, dl.Speaker(), population=pair, generations=2)
        >>> 1 / 6 < chain[-1].settings["success"] <= 1
        True
    """

    shares_lesson: ClassVar[bool] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.size < 2:
            raise invalid("size (population)", "at least 2 in a group that talks", self.size)
        if self.parents is not None:
            raise InputError("A group that talks is taught by one member. Leave out `parents`.")

    @property
    def renewed(self) -> bool:
        return not self.closed

    def teachers(self, generation: Sequence[Run], rng: np.random.Generator) -> Sequence[Run]:
        return generation[:1]

    def meet(self, runs: Sequence[Run], rng: np.random.Generator) -> Sequence[Run]:
        members = [run for run in runs if isinstance(run, SpeakerRun)]
        if len(members) < len(runs):
            raise NotApplicableError(
                "Talking takes a Speaker, whose words have probabilities. Give `speaker`. "
                "For a network, `listener` teaches only the words that are understood."
            )
        people = [run.person.copy() for run in members]
        words = [list(run.words) for run in members]
        count, understood = len(words[0]), np.zeros(self.size)
        turns = (
            turn
            for _ in range(self.rounds)
            for topics in zip(*(rng.permutation(count).tolist() for _ in people), strict=True)
            for turn in enumerate(topics)
        )
        with progress("Talking", self.rounds * count * self.size) as advance:
            for member, meaning in turns:
                partner = people[(member + rng.integers(1, self.size)) % self.size]
                word = words[member][meaning] = speak(people[member], meaning, self.clarity, rng)
                context = draw_context(meaning, count, self.choices, rng)
                understood[member] += listen(partner, word, context, rng) == meaning
                people[member].hear(meaning, word)
                partner.hear(meaning, word)
                advance(1)
        successes = (understood / (self.rounds * count)).tolist()
        return [
            replace(run, person=person, words=tuple(said)).annotated(success=success)
            for run, person, said, success in zip(members, people, words, successes, strict=True)
        ]


def speak(person: Person, meaning: int, clarity: float, rng: np.random.Generator) -> Word:
    """A word drawn by P(word | meaning)·P(meaning | word)^`clarity`, by resampling."""
    if not clarity:
        return person.say(meaning, 1, rng)[0]
    words = person.say(meaning, _CANDIDATES, rng)
    logs = {word: person.log_chances(word) for word in dict.fromkeys(words)}
    clear = {word: own[meaning] - np.logaddexp.reduce(own) for word, own in logs.items()}
    return words[_draw(clarity * np.array([clear[word] for word in words]), rng)]


def listen(person: Person, word: Word, context: Ints, rng: np.random.Generator) -> int:
    """One of the meanings in `context`, drawn by P(word | meaning)."""
    return int(context[_draw(person.log_chances(word)[context], rng)])


def _draw(logs: Floats, rng: np.random.Generator) -> int:
    """An index with a chance in proportion to exp(`logs`)."""
    return int(np.argmax(logs + rng.gumbel(size=len(logs))))
