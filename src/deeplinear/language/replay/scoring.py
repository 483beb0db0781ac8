"""`replay`: teach a model what each person was taught, and score its words against theirs."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from deeplinear.chains.loop import stream
from deeplinear.channels.pipeline import Channel
from deeplinear.errors import InputError, whole_number
from deeplinear.language.replay.lessons import (
    Trial,
    baseline_errors,
    by_chain,
    find_trials,
    kept_mode_table,
    symbols_in,
)
from deeplinear.language.replay.model_chains import Design, model_chains
from deeplinear.language.replay.networks import CodeChoice, network_predictions
from deeplinear.language.replay.result import Replay
from deeplinear.language.replay.speakers import answers_of, speaker_generation, speaker_predictions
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
    people, chains = experiment.teachers(), len({trial.name for trial in trials})
    if repeats is None:
        repeats = -(-SPEAKER_CHAINS // chains) if isinstance(learner, Speaker) else 1
    repeats = whole_number("repeats", repeats)
    require_memory(
        _NUMBERS_A_LEXICON * repeats * len(trials),
        f"Keeping {repeats:,} chains of models for each chain of people",
        "Use fewer `repeats`.",
    )
    teaching, rng = Teaching.of(trials, channel, lessons), stream(seed, 0, _CHANNEL)
    design = Design(people, trials, symbols_in(experiment), teaching)
    speaker = OwnSpeaker(learner) if is_own_speaker(learner) else learner
    given = {"epochs": epochs is not None, "rate": rate is not None, "code": code != _CODES}
    given |= {"holistic": holistic != 1, "batch_size": batch_size is not None}
    if hasattr(learner, "speak") and (idle := next(filter(given.get, given), None)):
        raise InputError(
            f"`{idle}` has no effect on a speaker, which has its own settings. Leave it out."
        )
    bits, draws = {}, stream(seed, 0, _DRAWS)
    if isinstance(learner, Speaker):
        notes += learner.salience_notes(list(trials[0].person.meanings.attributes))
        answers = answers_of(design, stream(seed, 0, _ORDERS))
        for name, cost in (("bits", answers.bits_alone), ("bits_in_turn", answers.bits_in_turn)):
            bits[name] = float(cost(learner).sum() / answers.counts.sum())
    speaks = isinstance(speaker, Speaker | OwnSpeaker)
    advice = "Use fewer `repeats`." if speaks else "Use fewer `epochs` or `repeats`, or one `code`."
    with progress("Replaying", 2, advice) as advance:
        if speaks:
            generation = speaker_generation(speaker, design, rng)
            found = speaker_predictions(speaker, design, generation, draws)
        else:
            found = network_predictions(
                design, learner, rng, epochs=epochs, rate=rate, code=code,
                holistic=holistic, batch_size=batch_size, seed=seed,
            )  # fmt: skip
        advance(1)
        models = model_chains(design, found.generation, repeats, rng)
    if chains == 1:
        notes.append("With one chain there are no intervals.")
        if found.chosen:
            notes[-1] += (
                " Nor are there other chains on which to choose settings, so the first code and "
                "the middle number of epochs are used."
            )
    errors = [
        {name: trial.error(own[number]) for name, own in found.guesses.items()}
        | baseline_errors(trial)
        for number, trial in enumerate(trials)
    ]
    return Replay(
        people=people,
        models=models,
        rule=teaching.sentence,
        kept_modes=kept_mode_table(trials, {"model": found.rounds}),
        by_chain=by_chain(trials, errors).mean(),
        chosen=pd.DataFrame(found.chosen, columns=["chain", "code", "epochs"]),
        answers=_answer_table(trials, found.guesses["model"]),
        settings={**found.settings, **teaching.description(), "repeats": repeats, "seed": seed},
        notes=(*notes, *teaching.notes, *_early_stops(people, models)),
        **bits,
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
