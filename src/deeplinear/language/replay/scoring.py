"""`replay`: teach a model what each person was taught, and score its words against theirs."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from deeplinear.chains.loop import stream
from deeplinear.channels.pipeline import Channel
from deeplinear.errors import InputError, whole_number
from deeplinear.language.replay import speakers
from deeplinear.language.replay.lessons import (
    Trial,
    baseline_errors,
    chain_names,
    find_trials,
    kept_mode_table,
    symbols_in,
)
from deeplinear.language.replay.model_chains import model_chains, speaker_generation
from deeplinear.language.replay.networks import CodeChoice, Networks
from deeplinear.language.replay.result import Replay
from deeplinear.language.replay.teaching import Teaching
from deeplinear.learners.speakers.own import OwnSpeaker, is_own_speaker
from deeplinear.learners.speakers.speaker import Speaker
from deeplinear.lexicon.codes import Word, join, paired_distances
from deeplinear.lexicon.experiments import Experiment
from deeplinear.machine import require_memory
from deeplinear.progress import progress

_CODES = ("aligned", "position")
# The least room that a lexicon and its measures take.
_NUMBERS_A_LEXICON = 200
#: Speakers are cheap and random, so they make enough chains for their mean to be steady.
SPEAKER_CHAINS = 120
# Streams of random numbers, after the two that the networks' weights take.
_ORDERS, _DRAWS, _CHANNEL = 2, 3, 4


def replay(
    experiment: Experiment,
    learner: Any = None,
    *,
    epochs: int | Iterable[int] | None = None,
    rate: float | None = None,
    code: CodeChoice | Sequence[CodeChoice] = _CODES,
    holistic: float = 1.0,
    batch_size: int | None = None,
    seed: int = 0,
    channel: Channel | Sequence[Channel] | None = None,
    repeats: int | None = None,
    lessons: str | None = None,
) -> Replay:
    """Teach a fresh learner what each person was taught, and score it on the untaught meanings.

    With a network, each chain is scored with the code and epochs that did best on the other
    chains. A code is fitted to the taught words alone, so a model sees nothing that the person did
    not. Defaults come from the chains' first lessons, which hold no scored answer. A `Speaker` is
    scored by the word with the least expected edit distance, and in bits.

    Chains of models then start from the people's starting languages. Their lessons follow the
    experiment's own rule.

    Args:
        experiment: From `read_experiment`, with `seen`.
        learner: A `Network` (the default), a `Speaker`, any other `Learner`, or an object with
            `speak(lesson, seed=)`, as in `iterate_words`.
        epochs: One number, or those to choose among. By default, nine around the default
            of `language.iterate_words`.
        rate: By default one that is stable for the first lessons, and at most 0.1. A lesson with
            far longer words then gets the same training time in smaller steps.
        code: One code for words, or those to choose among.
        holistic: As in `Lexicon.dataset`.
        batch_size: As in `learn`.
        seed: The seed of all randomness.
        channel: Steps for the chains of models, which change what is said or choose what is
            taught. `Sample` sets the lessons' size.
        repeats: Chains of models for each chain of people. By default 1, or for a speaker enough
            to make 120.
        lessons: "same" teaches a model its person's meanings, and "distinct" draws meanings with
            different words. By default it is the rule that people's lessons show.

    Returns:
        The errors, the chains of models, and the share of each mode that was kept.

    Examples:
        >>> import deeplinear as dl
        >>> experiment = dl.read_experiment(
        ...     "examples/simulated_experiment.csv", meaning="shape,colour,motion", signal="word",
        ...     chain="chain", generation="generation", seen="seen",
        ... )
        >>> result = dl.replay(experiment, dl.Speaker(), repeats=2)
        >>> result.errors["model"] < result.errors["random"]
        True
        >>> list(result.endings().index)
        ['People', 'Models']
    """
    trials, notes = find_trials(experiment)
    seed = whole_number("seed", seed, minimum=0)
    people, names = experiment.teachers(), chain_names(experiment, trials)
    chains = [one for one in dict.fromkeys(trial.chain for trial in trials) if one in people.chains]
    if repeats is None:
        repeats = -(-SPEAKER_CHAINS // max(len(chains), 1)) if isinstance(learner, Speaker) else 1
    repeats = whole_number("repeats", repeats)
    require_memory(
        _NUMBERS_A_LEXICON * repeats * len(trials),
        f"Keeping {repeats:,} chains of models for each chain of people",
        "Use fewer `repeats`.",
    )
    teaching, rng = Teaching.of(trials, channel, lessons), stream(seed, 0, _CHANNEL)
    bits: dict[str, float] = {}
    if hasattr(learner, "speak"):
        _refuse_for_speaker(
            epochs=epochs is not None, rate=rate is not None, code=code != _CODES,
            holistic=holistic != 1, batch_size=batch_size is not None,
        )  # fmt: skip
    if is_own_speaker(learner):
        own = OwnSpeaker(learner)
        found = speakers.own_predictions(own, trials, names, stream(seed, 0, _DRAWS))
        generation = speaker_generation(
            lambda lessons: [own.answers(lesson, rng) for lesson in lessons], teaching, rng
        )
        models = model_chains(people, chains, generation, teaching, repeats, rng)
    elif isinstance(learner, Speaker):
        symbols = symbols_in(experiment)
        notes += learner.salience_notes(list(trials[0].person.meanings.attributes))
        with progress("Replaying", 2, "Use fewer `repeats`.") as advance:
            bits = speakers.mean_bits(learner, trials, symbols, stream(seed, 0, _ORDERS))
            found = speakers.speaker_predictions(
                learner, trials, names, symbols, stream(seed, 0, _DRAWS)
            )
            advance(1)
            models = speakers.speaker_chains(learner, people, trials, teaching, repeats, rng)
    else:
        networks = Networks(
            trials, names, learner, epochs=epochs, rate=rate, code=code, holistic=holistic,
            batch_size=batch_size, seed=seed,
        )  # fmt: skip
        with progress("Replaying", 2, "Use fewer `epochs` or `repeats`, or one `code`.") as advance:
            found = networks.predict()
            advance(1)
            generation = networks.generation(teaching, rng)
            models = model_chains(people, chains, generation, teaching, repeats, rng)
    if names.nunique() == 1:
        notes.append("With one chain there are no intervals.")
        if len(found.chosen):
            notes[-1] += (
                " Nor are there other chains on which to choose settings, so the first code and "
                "the middle number of epochs are used."
            )
    baselines = pd.DataFrame(map(baseline_errors, trials), names).groupby("chain").mean()
    return Replay(
        people=people,
        models=models,
        rule=teaching.sentence,
        kept_modes=kept_mode_table(trials, {"model": found.rounds}),
        by_chain=found.errors.join(baselines).rename_axis("chain"),
        chosen=found.chosen,
        answers=_answer_table(trials, found.guesses),
        settings={**found.settings, **teaching.description(), "repeats": repeats, "seed": seed},
        notes=(*notes, *teaching.notes, *_early_stops(people, models)),
        **bits,
    )


def _refuse_for_speaker(**given: bool) -> None:
    for name, is_given in given.items():
        if is_given:
            raise InputError(
                f"`{name}` has no effect on a speaker, which has its own settings. Leave it out."
            )


def _early_stops(people: Experiment, models: Experiment) -> list[str]:
    width = len(people.chain_columns)
    short = sum(len(one) < len(people.chains[name[:width]]) for name, one in models.chains.items())
    note = "Chains of models that stop early, at a generation that is absent or was taught nothing"
    return [f"{note}: {short:,}."] if short else []


def _answer_table(trials: Sequence[Trial], guesses: Sequence[Sequence[Word]]) -> pd.DataFrame:
    rows = []
    for trial, words in zip(trials, guesses, strict=True):
        person, errors = trial.person, paired_distances(words, trial.answers)
        said = person.words
        for row, word, error in zip(trial.scored, words, errors, strict=True):
            pair = said[row], join(word, person.separator)
            rows.append((*trial.labels.values(), *person.meanings.rows[row], *pair, error))
    attributes = trials[0].person.meanings.attributes
    return pd.DataFrame(rows, columns=[*trials[0].labels, *attributes, "person", "model", "error"])
