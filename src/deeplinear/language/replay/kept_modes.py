"""The share of each mode of a lesson that is found again in the answers."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from deeplinear.arrays import Floats
from deeplinear.language.replay.lessons import Trial
from deeplinear.language.statistics import estimate
from deeplinear.learners.speakers.lessons import pair_counts
from deeplinear.lexicon.symbols import Word

#: A word, or None, for each of a trial's meanings.
Said = Sequence[Word | None]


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


def kept_mode_table(
    trials: Sequence[Trial], models: Mapping[str, Sequence[Sequence[Said]]]
) -> pd.DataFrame:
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
