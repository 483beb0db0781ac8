"""What each person was taught and answered, and how a model's answers are set beside theirs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from deeplinear.arrays import Bools, Floats, Ints
from deeplinear.errors import InputError, invalid
from deeplinear.language.statistics import estimate
from deeplinear.learners.speakers.lessons import pair_counts
from deeplinear.lexicon.codes import Word, alphabet, join, normalised_distances, paired_distances
from deeplinear.lexicon.experiments import Experiment, Label, chain_name
from deeplinear.lexicon.lexicons import Lexicon

#: A word, or None, for each of a trial's meanings.
Said = Sequence[Word | None]
#: What is said in each trial.
Round = Sequence[Said]


@dataclass(frozen=True, eq=False)
class Trial:
    """One person: `lesson` has only the words they were taught, and `scored` rows are untaught.

    Partners in one generation have the same `chain`, and `name` is its name.
    """

    chain: tuple[Label, ...]
    name: str
    labels: dict[str, Label]
    person: Lexicon
    parent: Lexicon
    lesson: Lexicon
    scored: Ints

    @property
    def answers(self) -> list[Word]:
        """The person's words for the scored meanings."""
        return self.scored_in(self.person.symbols)

    def scored_in(self, said: Said) -> list[Word]:
        """Those of the words `said` that are for the scored meanings."""
        return [said[row] or () for row in self.scored]

    def error(self, guesses: Sequence[Word]) -> float:
        """The mean distance of `guesses` from the person's `answers`."""
        return float(paired_distances(guesses, self.answers).mean())


def lesson_for(person: Lexicon, parent: Lexicon, taught: Bools | None = None) -> Lexicon:
    """The parent's words for the meanings `taught`, by default those that `person` was taught."""
    taught = person.taught if taught is None else taught
    assert taught is not None
    words = [
        join(word, parent.separator) if kept and word is not None else None
        for word, kept in zip(parent.symbols_for(person.meanings), taught, strict=True)
    ]
    return Lexicon(person.meanings, words, separator=parent.separator, name=person.name)


def find_trials(experiment: Experiment, *, untaught: bool = True) -> tuple[list[Trial], list[str]]:
    """Everyone who can be scored, and notes. If `untaught`, that takes an untaught answer."""
    if not isinstance(experiment, Experiment):
        raise invalid("experiment", "an Experiment from read_experiment", type(experiment).__name__)
    trials, people = [], 0
    for labels, person, parent in experiment:
        people += parent is not None
        if parent is None or person.taught is None:
            continue
        lesson = lesson_for(person, parent)
        scored = np.flatnonzero(~person.taught & person.answered)
        if (len(scored) if untaught else person.spoken) and any(lesson.spoken):
            chain = experiment.lineage(tuple(labels[name] for name in experiment.chain_columns))
            name = chain_name(chain) or experiment.name
            trials.append(Trial(chain, name, labels, person, parent, lesson, scored))
    if not people:
        raise InputError(
            "This needs successive generations. Name their column with `generation`. In a wide "
            "file, write `signal='Form.{generation}'` and `seen='Seen.{generation}'`."
        )
    if not trials:
        others = "answered others" if untaught else "answered any"
        raise InputError(
            f"Nobody was taught some meanings and {others}, so there is nothing to score. "
            "`seen` must mark the meanings that each generation was taught."
        )
    notes, answer = [], "an untaught answer" if untaught else "an answer"
    if left := len(experiment) - len(experiment.teachers().chains) - len(trials):
        notes.append(f"People without a parent, a taught word or {answer} are left out: {left:,}.")
    if len(conditions(experiment.teachers())) > 1:
        notes.append(
            "One model stands for all conditions, and its scores are taken over them all. "
            "Choose one condition with `where`."
        )
    if any(trial.person.variants is not None for trial in trials):
        notes.append(
            "People's chains are measured with all their variants, but a model has one word for a "
            "meaning. Use `answers='last'` to compare like with like."
        )
    return trials, notes


def conditions(experiment: Experiment) -> dict[tuple[Label, ...], list[tuple[Label, ...]]]:
    """The chains of each condition. Without `by_columns` there is one, with no labels."""
    places = [experiment.chain_columns.index(name) for name in experiment.by_columns]
    groups: dict[tuple[Label, ...], list[tuple[Label, ...]]] = {}
    for chain in experiment.chains:
        groups.setdefault(tuple(chain[place] for place in places), []).append(chain)
    return groups


def by_chain(trials: Sequence[Trial], values: Any) -> Any:
    """Columns of `values`, with a row for each trial, grouped by the chains' names."""
    names = pd.Index([trial.name for trial in trials], name="chain")
    return pd.DataFrame(values, names).groupby("chain", sort=False)


def symbols_in(experiment: Experiment) -> list[str]:
    """The experiment's alphabet: every symbol that anyone was taught or said."""
    return alphabet([word for _, lexicon, _ in experiment for word in lexicon.spoken])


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


def kept_shares(trial: Trial, said: Said, *, shuffled: bool = False) -> Floats:
    """U_kᵀ·B·V_k/s_k for each mode k, strongest first.

    U·diag(s)·Vᵀ is the SVD of the taught words' counts of symbol pairs, and B holds those of the
    words `said` for the same meanings. A taught meaning without an answer is left out. If
    `shuffled`, the result is the exact mean over all ways to deal the answers to the meanings.
    """
    both = zip(trial.lesson.symbols, said, strict=True)
    pairs = [(taught, word) for taught, word in both if taught is not None and word is not None]
    if not pairs:
        return np.zeros(0)
    answers = [word for word in said if word is not None] if shuffled else [one for _, one in pairs]
    lesson, coded = np.split(pair_counts([*(one for one, _ in pairs), *answers]), [len(pairs)])
    if shuffled:
        coded = np.broadcast_to(coded.mean(axis=0), lesson.shape)
    left, values, right = np.linalg.svd(lesson, full_matrices=False)
    real = values > 1e-9 * values[0]
    return np.asarray(np.einsum("ik,ij,kj->k", left, coded, right)[real] / values[real])


def kept_mode_table(trials: Sequence[Trial], models: Mapping[str, Sequence[Round]]) -> pd.DataFrame:
    """Rows of `of`, `mode`, the mean `share`, and its 95% interval over chains (`low`, `high`).

    `models` gives, for each name, one or more rounds of words for every trial. People and their
    "shuffled" answers are added.
    """
    people = [[trial.person.symbols for trial in trials]]
    records = [
        (name, mode, trial.chain, share)
        for name, rounds in {"people": people, **models, "shuffled": people}.items()
        for words in rounds
        for trial, said in zip(trials, words, strict=True)
        for mode, share in enumerate(kept_shares(trial, said, shuffled=name == "shuffled"), 1)
    ]
    shares = pd.DataFrame(records, columns=["of", "mode", "chain", "share"])
    by_chain = shares.groupby(["of", "mode", "chain"], sort=False)["share"].mean()
    rows = [
        (*key, *estimate(values.to_numpy())[:3])
        for key, values in by_chain.groupby(["of", "mode"], sort=False)
    ]
    return pd.DataFrame(rows, columns=["of", "mode", "share", "low", "high"])
