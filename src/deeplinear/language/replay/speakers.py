"""A speaker in the place of each person."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from deeplinear.language.replay.lessons import Predictions, Said, Trial, symbols_in
from deeplinear.language.replay.model_chains import model_chains, speaker_generation
from deeplinear.language.replay.teaching import Teaching
from deeplinear.learners.speakers.lessons import Alphabet
from deeplinear.learners.speakers.likelihood import Answers
from deeplinear.learners.speakers.own import OwnSpeaker
from deeplinear.learners.speakers.person import answer_all, first_answers
from deeplinear.learners.speakers.speaker import Speaker
from deeplinear.lexicon.codes import Word, normalised_distances, paired_distances
from deeplinear.lexicon.experiments import Experiment
from deeplinear.progress import progress

# Of each ability, the draws from which a best word is found.
_DRAWS = 20
# So many simulated people have each person's lesson, for the share of the modes kept.
_ROUNDS = 4


def answers_of(
    trials: Sequence[Trial], symbols: Sequence[str], rng: np.random.Generator
) -> Answers:
    """The trials' lessons and answers, ready to be scored in bits."""
    lessons, people = [one.lesson for one in trials], [one.person for one in trials]
    return Answers(lessons, people, Alphabet(symbols), rng)


def mean_bits(
    speaker: Speaker, trials: Sequence[Trial], symbols: Sequence[str], rng: np.random.Generator
) -> dict[str, float]:
    """The `bits` and `bits_in_turn` that one of people's answers costs on average."""
    answers = answers_of(trials, symbols, rng)
    totals = {"bits": answers.bits_alone(speaker), "bits_in_turn": answers.bits_in_turn(speaker)}
    return {name: float(each.sum() / answers.counts.sum()) for name, each in totals.items()}


def simulated_answers(
    speaker: Speaker, trials: Sequence[Trial], symbols: Sequence[str], rng: np.random.Generator
) -> list[list[Said]]:
    """Several rounds of a new speaker's words for each person's lesson."""
    lessons = [trial.lesson for trial in trials]
    return [
        [one.symbols for one in answer_all(speaker, lessons, symbols, rng)] for _ in range(_ROUNDS)
    ]


def speaker_chains(
    speaker: Speaker,
    people: Experiment,
    trials: Sequence[Trial],
    teaching: Teaching,
    repeats: int,
    rng: np.random.Generator,
) -> Experiment:
    """`repeats` chains of speakers for each chain of `people` that has a trial."""
    chains = [one for one in dict.fromkeys(trial.chain for trial in trials) if one in people.chains]
    answers = partial(answer_all, speaker, symbols=symbols_in(people), rng=rng)
    generation = speaker_generation(answers, teaching, rng)
    return model_chains(people, chains, generation, teaching, repeats, rng)


def speaker_predictions(
    speaker: Speaker,
    trials: Sequence[Trial],
    names: pd.Index,
    symbols: Sequence[str],
    rng: np.random.Generator,
) -> Predictions:
    """The speaker's best word for each untaught meaning, and its errors."""
    guesses, alphabet = [], Alphabet(symbols)
    with progress("Replaying", len(trials)) as advance:
        for trial in trials:
            draws = first_answers(speaker, trial.lesson, trial.scored, _DRAWS, alphabet, rng)
            guesses.append([_most_central(words, trial.lesson.spoken) for words in draws])
            advance(1)
    rounds = simulated_answers(speaker, trials, symbols, rng)
    settings = {"learner": "Speaker", "speaker": speaker.model, "parameters": speaker.parameters}
    return _predictions(trials, names, guesses, rounds, settings)


def own_predictions(
    speaker: OwnSpeaker, trials: Sequence[Trial], names: pd.Index, rng: np.random.Generator
) -> Predictions:
    """The words that a user's speaker says for each lesson, once, and their errors."""
    said = []
    with progress("Replaying", len(trials)) as advance:
        for trial in trials:
            said.append(speaker.answers(trial.lesson, rng).spoken)
            advance(1)
    guesses = [[words[row] for row in t.scored] for words, t in zip(said, trials, strict=True)]
    return _predictions(trials, names, guesses, [said], {"learner": repr(speaker)})


def _predictions(
    trials: Sequence[Trial],
    names: pd.Index,
    guesses: Sequence[Sequence[Word]],
    rounds: Sequence[Sequence[Said]],
    settings: dict[str, Any],
) -> Predictions:
    errors = [paired_distances(w, t.answers).mean() for w, t in zip(guesses, trials, strict=True)]
    by_chain = pd.DataFrame({"model": errors}, names).groupby("chain", sort=False).mean()
    chosen = pd.DataFrame(columns=["chain", "code", "epochs"])
    return Predictions(by_chain, chosen, guesses, rounds, settings)


def _most_central(draws: Sequence[Word], taught: Sequence[Word]) -> Word:
    """Of the words drawn or taught, the one with the least mean edit distance to the draws."""
    counts = Counter(draws)
    candidates = list(dict.fromkeys([*counts, *taught]))
    distances = normalised_distances(candidates, list(counts)) @ np.array(list(counts.values()))
    return candidates[int(distances.argmin())]
