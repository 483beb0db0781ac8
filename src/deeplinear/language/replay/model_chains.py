"""Chains of models that stand in for an experiment's chains of people, and the course of both."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from deeplinear.arrays import Floats
from deeplinear.errors import InputError
from deeplinear.language import measures
from deeplinear.language.replay.lessons import conditions
from deeplinear.language.replay.teaching import Teaching
from deeplinear.language.statistics import course_of, estimate
from deeplinear.lexicon.experiments import Experiment, Label, parents_in
from deeplinear.lexicon.lexicons import Lexicon
from deeplinear.progress import progress

MEASURES = ("structure", "distinct", "transmission_error")


def courses(experiment: Experiment, ends: dict[tuple[Label, ...], Label]) -> Floats:
    """`MEASURES` of each chain up to its end, shape (chains, generations, measures).

    NaN follows the end of a chain that is shorter than others.
    """
    lengths = [list(experiment.chains[chain]).index(end) + 1 for chain, end in ends.items()]
    values = np.full((len(ends), max(lengths, default=1), len(MEASURES)), np.nan)
    for row, (chain, length) in enumerate(zip(ends, lengths, strict=True)):
        lexicons = experiment.chains[chain]
        parents = parents_in(lexicons)
        for column, (label, own) in enumerate(list(lexicons.items())[:length]):
            parent = parents.get(label)
            error = np.nan if parent is None else measures.transmission_error(own, parent)
            values[row, column] = measures.structure(own), measures.distinct(own), error
    return values


def ends_of(people: Experiment, models: Experiment) -> list[dict[tuple[Label, ...], Label]]:
    """For people and for models, the last generation that each chain's models reached."""
    ends = {chain: list(lexicons)[-1] for chain, lexicons in models.chains.items()}
    return [{chain[: len(people.chain_columns)]: end for chain, end in ends.items()}, ends]


def side_by_side(people: Experiment, models: Experiment) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Two tables with a row for each condition, "People" and "Models", and measure.

    The first describes the last generation, and the second the whole course. The column of
    conditions is left out if there is only one.
    """
    endings, wholes, several = [], [], len(conditions(people)) > 1
    for name, experiment, ends in zip(
        ("People", "Models"), (people, models), ends_of(people, models), strict=True
    ):
        for condition, chains in conditions(experiment).items():
            values = courses(experiment, {one: ends[one] for one in chains if one in ends})
            # Every lexicon has a number of words, so that shows where its chain ends.
            last = values[np.arange(len(values)), np.isfinite(values[..., 1]).sum(axis=1) - 1]
            labels = dict(zip(people.by_columns, condition, strict=True)) if several else {}
            times = np.arange(values.shape[1], dtype=float)
            for place, measure in enumerate(MEASURES):
                row = {**labels, "of": name, "measure": measure}
                endings.append(row | estimate(last[:, place])._asdict())
                wholes.append(row | course_of(values[..., place], times, True))
    return pd.DataFrame(endings), pd.DataFrame(wholes)


#: The column that tells apart several chains of models for one chain of people.
REPEAT = "repeat"
_MOST_REPLACEMENTS = 20
# Speakers are drawn together, in batches of about so many pairs of meanings.
_BATCH = 200_000


@dataclass(frozen=True, eq=False)
class Place:
    """A model's place: the people's `chain`, the `person` it stands in for, and its `lesson`."""

    chain: tuple[Label, ...]
    repeat: int
    person: Lexicon
    lesson: Lexicon


#: Gives the words of a new model in each place.
Generation = Callable[[Sequence[Place]], Sequence[Lexicon]]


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
            places = []
            for (chain, repeat), models in made.items():
                if len(models) == done + 1 <= len(waiting[chain]):
                    person = people.chains[chain][waiting[chain][done]]
                    lesson = teaching.lesson(person, next(reversed(models.values())), rng)
                    places += [Place(chain, repeat, person, lesson)] if any(lesson.spoken) else []
            for place, words in zip(places, generation(places), strict=True):
                made[place.chain, place.repeat][waiting[place.chain][done]] = words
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
    answers: Callable[[Sequence[Lexicon]], list[Lexicon]],
    teaching: Teaching,
    rng: np.random.Generator,
) -> Generation:
    """Generations that give these `answers`. One who leaves too few words is replaced."""

    def speak(places: Sequence[Place]) -> list[Lexicon]:
        lessons = [place.lesson for place in places]
        step, said = max(1, _BATCH // max(map(len, lessons)) ** 2), []
        for start in range(0, len(lessons), step):
            said += answers(lessons[start : start + step])
        if not teaching.production:
            return said
        pairs = zip(said, lessons, strict=True)
        return [teaching.heard(words.dataset(), lesson, rng) for words, lesson in pairs]

    def generation(places: Sequence[Place]) -> list[Lexicon]:
        words: dict[Place, Lexicon] = {}
        unfilled = list(places)
        for _ in range(_MOST_REPLACEMENTS):
            if not unfilled:
                break
            words.update(zip(unfilled, speak(unfilled), strict=True))
            unfilled = [
                place
                for place in unfilled
                if len(set(words[place].spoken)) < teaching.words_needed(place.person)
            ]
        return [words[place] for place in places]

    return generation
