"""Chains of models that stand in for an experiment's chains of people."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from deeplinear.core.progress import progress
from deeplinear.errors import InputError
from deeplinear.language.replay.teaching import Teaching
from deeplinear.learners.speakers.speaker import Speaker
from deeplinear.learners.speakers.speaking import answer_all
from deeplinear.lexicon.experiments import Experiment, Label, parents_in
from deeplinear.lexicon.lexicons import Lexicon

#: The column that tells apart several chains of models for one chain of people.
REPEAT = "repeat"
_MOST_REPLACEMENTS = 20
# Speakers are drawn together, in batches of about so many pairs of meanings.
_BATCH = 200_000


@dataclass(frozen=True, eq=False)
class Seat:
    """A model's place: the people's `chain`, the `person` it stands in for, and its `lesson`."""

    chain: tuple[Label, ...]
    repeat: int
    person: Lexicon
    lesson: Lexicon


#: Gives the words of a new model in each seat.
Generation = Callable[[Sequence[Seat]], Sequence[Lexicon]]


def model_chains(
    people: Experiment,
    chains: Sequence[tuple[Label, ...]],
    generation: Generation,
    teaching: Teaching,
    repeats: int,
    rng: np.random.Generator,
) -> Experiment:
    """`repeats` chains of models for each of `chains`, from the same starting languages.

    A chain stops at a generation that is absent or was taught nothing.
    """
    if repeats > 1 and REPEAT in people.chain_columns:
        raise InputError(f"The chains of models need the name {REPEAT!r}. Rename that column.")
    waiting = {chain: _unbroken(people, chain) for chain in chains}
    made = {
        (chain, repeat): dict([next(iter(people.chains[chain].items()))])
        for repeat in range(repeats)
        for chain in chains
    }
    longest = max(map(len, waiting.values()), default=0)
    with progress("Running the chains of models", longest, "Use fewer `repeats`.") as advance:
        for done in range(longest):
            seats = []
            for (chain, repeat), models in made.items():
                if len(models) == done + 1 <= len(waiting[chain]):
                    person = people.chains[chain][waiting[chain][done]]
                    lesson = teaching.lesson(person, next(reversed(models.values())), rng)
                    seats += [Seat(chain, repeat, person, lesson)] if any(lesson.spoken) else []
            for seat, words in zip(seats, generation(seats), strict=True):
                made[seat.chain, seat.repeat][waiting[seat.chain][done]] = words
            advance(1)
    several = repeats > 1
    return replace(
        people,
        chains={(*chain, *[repeat + 1] * several): one for (chain, repeat), one in made.items()},
        chain_columns=(*people.chain_columns, *[REPEAT] * several),
        name=f"models of {people.name}",
        notes=(),
    )


def _unbroken(people: Experiment, chain: tuple[Label, ...]) -> list[Label]:
    """The generations after the first, up to a gap."""
    lexicons, found = people.chains[chain], []
    linked = parents_in(lexicons)
    for label in list(lexicons)[1:]:
        if label not in linked or lexicons[label].taught is None:
            break
        found.append(label)
    return found


def speaker_generation(
    speaker: Speaker, symbols: Sequence[str], teaching: Teaching, rng: np.random.Generator
) -> Generation:
    """Generations of a speaker. One who leaves too few words for the rule is replaced."""

    def speak(seats: Sequence[Seat]) -> list[Lexicon]:
        lessons = [seat.lesson for seat in seats]
        step, said = max(1, _BATCH // max(map(len, lessons)) ** 2), []
        for start in range(0, len(lessons), step):
            said += answer_all(speaker, lessons[start : start + step], symbols, rng)
        if not teaching.production:
            return said
        pairs = zip(said, lessons, strict=True)
        return [teaching.heard(words.dataset(), lesson, rng) for words, lesson in pairs]

    def generation(seats: Sequence[Seat]) -> list[Lexicon]:
        words: dict[Seat, Lexicon] = {}
        unfilled = list(seats)
        for _ in range(_MOST_REPLACEMENTS):
            if not unfilled:
                break
            words.update(zip(unfilled, speak(unfilled), strict=True))
            unfilled = [
                seat
                for seat in unfilled
                if len(set(words[seat].spoken)) < teaching.words_needed(seat.person)
            ]
        return [words[seat] for seat in seats]

    return generation
