"""Chains of models that stand in for an experiment's chains of people, and the course of both."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from deeplinear.arrays import Floats
from deeplinear.errors import InputError
from deeplinear.language import measures
from deeplinear.language.replay.lessons import Round, Trial, conditions
from deeplinear.language.replay.teaching import Teaching
from deeplinear.language.statistics import course_of, estimate
from deeplinear.lexicon.codes import Word
from deeplinear.lexicon.experiments import Experiment, Label, parents_in
from deeplinear.lexicon.lexicons import Lexicon
from deeplinear.progress import tracked

MEASURES = ("structure", "distinct", "transmission_error")
#: The column that tells apart several chains of models for one chain of people.
REPEAT = "repeat"


def courses(people: Experiment, models: Experiment) -> Iterator[dict[tuple[Label, ...], Floats]]:
    """For people and then models, `MEASURES` of each chain as far as its models reached.

    The shape is (generations, measures). NaN follows the end of a chain that is not the longest.
    """
    longest = max(map(len, models.chains.values()))
    for experiment in (people, models):
        width, found = len(experiment.chain_columns), {}
        for chain, reached in {key[:width]: len(own) for key, own in models.chains.items()}.items():
            values = found[chain] = np.full((longest, len(MEASURES)), np.nan)
            parents = parents_in(lexicons := experiment.chains[chain])
            for row, (label, own) in enumerate(list(lexicons.items())[:reached]):
                parent = parents.get(label)
                error = np.nan if parent is None else measures.transmission_error(own, parent)
                values[row] = measures.structure(own), measures.distinct(own), error
        yield found


def side_by_side(people: Experiment, models: Experiment) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Two tables with a row for each condition, "People" and "Models", and measure.

    The first describes the last generation, and the second the whole course. The column of
    conditions is left out if there is only one.
    """
    endings, wholes, several = [], [], len(conditions(people)) > 1
    sides = {"People": people, "Models": models}
    for (name, experiment), found in zip(sides.items(), courses(people, models), strict=True):
        for condition, chains in conditions(experiment).items():
            shape = (-1, *next(iter(found.values())).shape)
            values = np.reshape([found[one] for one in chains if one in found], shape)
            # Every lexicon has a number of words, so that shows where its chain ends.
            last = values[np.arange(len(values)), np.isfinite(values[..., 1]).sum(axis=1) - 1]
            labels = dict(zip(people.by_columns, condition, strict=True)) if several else {}
            times = np.arange(values.shape[1], dtype=float)
            for place, measure in enumerate(MEASURES):
                row = {**labels, "of": name, "measure": measure}
                endings.append(row | estimate(last[:, place])._asdict())
                wholes.append(row | course_of(values[..., place], times, True))
    return pd.DataFrame(endings), pd.DataFrame(wholes)


@dataclass(frozen=True, eq=False)
class Place:
    """A model's place: the people's `chain`, the `person` it stands in for, and its `lesson`."""

    chain: tuple[Label, ...]
    repeat: int
    person: Lexicon
    lesson: Lexicon


#: Gives the words of a new model in each place.
Generation = Callable[[Sequence[Place]], Sequence[Lexicon]]


@dataclass(frozen=True)
class Design:
    """What models need to stand in for people: their `trials`, and how lessons are drawn.

    `people` holds only the teachers, and `symbols` are those of their partners too.
    """

    people: Experiment
    trials: Sequence[Trial]
    symbols: Sequence[str]
    teaching: Teaching

    @property
    def chains(self) -> list[tuple[Label, ...]]:
        """The chains of people that have trials."""
        return list(dict.fromkeys(trial.chain for trial in self.trials))


class Predictions(NamedTuple):
    """The part of a replay that depends on the kind of model.

    Attributes:
        guesses: For "model" and any rivals, each trial's words for the scored meanings.
        rounds: One or more rounds of the model's words for all meanings of each trial.
        generation: Makes the chains of such models.
        settings: As in `Replay`.
        chosen: The rows of `Replay.chosen`.
    """

    guesses: Mapping[str, Sequence[Sequence[Word]]]
    rounds: Sequence[Round]
    generation: Generation
    settings: Mapping[str, Any]
    chosen: Sequence[tuple[str, str, int]] = ()


def model_chains(
    design: Design, generation: Generation, repeats: int, rng: np.random.Generator
) -> Experiment:
    """`repeats` chains of models for each chain of people, from the same starting languages.

    A chain stops at a generation that is absent or was taught nothing.
    """
    people = design.people
    if repeats > 1 and REPEAT in people.chain_columns:
        raise InputError(f"The chains of models need the name {REPEAT!r}. Rename that column.")
    waiting = {chain: _unbroken(people.chains[chain]) for chain in design.chains}
    made = {
        (chain, repeat): dict([next(iter(people.chains[chain].items()))])
        for repeat, chain in itertools.product(range(repeats), waiting)
    }
    longest = range(max(map(len, waiting.values())))
    for done in tracked("Running the chains of models", longest, "Use fewer `repeats`."):
        places = []
        for (chain, repeat), models in made.items():
            if len(models) == done + 1 <= len(waiting[chain]):
                person = people.chains[chain][waiting[chain][done]]
                lesson = design.teaching.lesson(person, next(reversed(models.values())), rng)
                places += [Place(chain, repeat, person, lesson)] if any(lesson.spoken) else []
        for place, words in zip(places, generation(places), strict=True):
            made[place.chain, place.repeat][waiting[place.chain][done]] = words
    several = repeats > 1
    return replace(
        people,
        chains={(*chain, *[repeat + 1] * several): one for (chain, repeat), one in made.items()},
        chain_columns=(*people.chain_columns, *[REPEAT] * several),
        name=f"models of {people.name}",
        notes=(),
    )


def _unbroken(lexicons: Mapping[Label, Lexicon]) -> list[Label]:
    """A chain's generations after the first, up to a gap."""
    linked = {label for label in parents_in(lexicons) if lexicons[label].taught is not None}
    return list(itertools.takewhile(linked.__contains__, list(lexicons)[1:]))
