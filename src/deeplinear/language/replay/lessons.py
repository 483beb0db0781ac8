"""What each person was taught and what they answered, and baselines that need no network."""

from dataclasses import dataclass

import numpy as np

from deeplinear.arrays import Ints
from deeplinear.errors import InputError
from deeplinear.lexicon.experiments import Experiment, Label
from deeplinear.lexicon.lexicons import Lexicon
from deeplinear.lexicon.symbols import Word, join, normalised_distances


@dataclass(frozen=True, eq=False)
class Trial:
    """One person: `lesson` has only the words they were taught, and `scored` rows are untaught."""

    chain: tuple[Label, ...]
    labels: dict[str, Label]
    person: Lexicon
    lesson: Lexicon
    scored: Ints

    @property
    def answers(self) -> list[Word]:
        """The person's words for the scored meanings."""
        return [self.person.symbols[row] or () for row in self.scored]


def lesson_for(person: Lexicon, parent: Lexicon) -> Lexicon:
    """The parent's words for the meanings that `person` was taught; the rest are missing."""
    assert person.taught is not None
    words = [
        join(word, parent.separator) if taught and word is not None else None
        for word, taught in zip(parent.symbols_for(person.meanings), person.taught, strict=True)
    ]
    return Lexicon(person.meanings, words, separator=parent.separator, name=person.name)


def find_trials(experiment: Experiment) -> tuple[list[Trial], list[str]]:
    """Everyone who can be scored, and a note on those who cannot."""
    trials, people = [], 0
    for labels, person, parent in experiment:
        people += parent is not None
        if parent is None or person.taught is None:
            continue
        lesson = lesson_for(person, parent)
        scored = np.flatnonzero(~person.taught & person.answered)
        if len(scored) and any(lesson.spoken):
            chain = tuple(labels[column] for column in experiment.chain_columns)
            trials.append(Trial(chain, labels, person, lesson, scored))
    if not people:
        raise InputError(
            "Replay needs successive generations. Name their column with --generation, or in a "
            "wide file write --signal 'Form.{generation}' --seen 'Seen.{generation}'."
        )
    if not trials:
        raise InputError(
            "Nobody was taught some meanings and answered others, so there is nothing to score. "
            "--seen must mark the meanings that each generation was taught."
        )
    left = len(experiment) - len(experiment.chains) - len(trials)
    note = f"People without a parent, a taught word or an untaught answer are left out: {left:,}."
    return trials, [note] if left else []


def baseline_errors(trial: Trial) -> dict[str, float]:
    """The mean errors of guessing a taught word. Random choices are averaged exactly.

    "random" is any of them, and "nearest" that of a nearest taught meaning. "central" breaks the
    ties of "nearest" in favour of the word that is most like the other tied ones.
    """
    taught = trial.lesson.spoken
    errors = normalised_distances(trial.answers, taught)
    distances = trial.person.meanings.distances[trial.scored][:, trial.lesson.answered]
    nearest = distances == distances.min(axis=1, keepdims=True)
    between = normalised_distances(taught, taught)
    # Two tied words are equally like each other, so all the taught words have a casting vote.
    remoteness = np.where(nearest, (nearest + 1e-6) @ between, np.inf)
    central = remoteness <= remoteness.min(axis=1, keepdims=True) + 1e-12
    return {
        "central": float(errors.mean(axis=1, where=central).mean()),
        "nearest": float(errors.mean(axis=1, where=nearest).mean()),
        "random": float(errors.mean()),
    }
