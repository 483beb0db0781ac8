"""`replay`: teach a model what each person was taught, and score its words against theirs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from deeplinear.core.dataset import Dataset
from deeplinear.core.progress import progress
from deeplinear.core.schedule import Schedule
from deeplinear.errors import invalid, whole_number
from deeplinear.language.replay.lessons import Trial, baseline_errors, find_trials, lesson_for
from deeplinear.language.replay.pupils import Pupil, make_pupils
from deeplinear.language.replay.result import Replay
from deeplinear.learners.protocol import Learner
from deeplinear.lexicon.codes import Code
from deeplinear.lexicon.decoding import coding_of, decode
from deeplinear.lexicon.experiments import Experiment, Label, chain_name, parents_in
from deeplinear.lexicon.lexicons import Lexicon
from deeplinear.lexicon.symbols import Word, join, paired_distances
from deeplinear.transmission.randomness import stream

_CodeChoice = str | type[Code]

_SCORING, _CHAINS = 0, 1


@dataclass(frozen=True)
class _Setting:
    family: str
    code: str
    epochs: int


def replay(
    experiment: Experiment,
    learner: Learner | None = None,
    *,
    epochs: int | Iterable[int] | None = None,
    rate: float | None = None,
    code: _CodeChoice | Sequence[_CodeChoice] = ("aligned", "position"),
    holistic: float = 1.0,
    batch_size: int | None = None,
    seed: int = 0,
) -> Replay:
    """Teach a fresh learner what each person was taught, and score it on the untaught meanings.

    Each chain is scored with the code and epochs that did best on the other chains. A code is
    fitted to the taught words alone, so a model sees nothing that the person did not. Defaults
    come from the chains' first lessons, which hold no scored answer.

    Args:
        experiment: From `read_experiment`, with `seen`.
        learner: A `Network` (the default), or any other `Learner`.
        epochs: One number, or those to choose among. By default, nine around the default
            of `language.iterate_words`.
        rate: By default one that is stable for the first lessons, and at most 0.1. A lesson with
            far longer words then gets the same training time in smaller steps.
        code: One code for words, or those to choose among.
        holistic: As in `Lexicon.dataset`.
        batch_size: As in `learn`.
        seed: The seed of the starting weights.
    """
    if not isinstance(experiment, Experiment):
        raise invalid("experiment", "an Experiment from read_experiment", type(experiment).__name__)
    seed = whole_number("seed", seed, minimum=0)
    trials, notes = find_trials(experiment)
    listed = [code] if isinstance(code, str | type) else code
    codes = {one if isinstance(one, str) else one.name: one for one in listed}
    if not codes:
        raise invalid("code", "at least one code", code)
    lessons = [
        {name: trial.lesson.dataset(one, holistic) for name, one in codes.items()}
        for trial in trials
    ]
    first = {trial.chain: trial.lesson for trial in reversed(trials)}
    openings = [
        first[chain].dataset("position", holistic) for chain in experiment.chains if chain in first
    ]
    pupils = make_pupils(openings, learner, epochs, rate, batch_size)
    guesses, description = _guesses(trials, lessons, pupils, seed)

    errors = {
        setting: [paired_distances(w, t.answers).mean() for w, t in zip(words, trials, strict=True)]
        for setting, words in guesses.items()
    }
    names = pd.Index([chain_name(trial.chain) or experiment.name for trial in trials], name="chain")
    table = pd.DataFrame(errors, names).groupby("chain", sort=False).mean()
    groups = {"model": [one for one in errors if one.family == "model"]}
    for one in errors:
        if one.family != "model" or len(codes) > 1:
            groups.setdefault(f"{one.family}, {one.code}", []).append(one)
    choices = {group: _chosen(table, settings) for group, settings in groups.items()}
    scores = pd.DataFrame(
        {g: {c: table.at[c, s] for c, s in chosen.items()} for g, chosen in choices.items()}
    )
    baselines = pd.DataFrame(map(baseline_errors, trials), names).groupby("chain").mean()
    if len(table) == 1:
        notes.append(
            "With one chain there are no intervals, and no other chains on which to choose "
            "settings. The first code and the middle number of epochs are used."
        )

    best = [choices["model"][name] for name in names]
    by_chain = {trial.chain: setting for trial, setting in zip(trials, best, strict=True)}
    schedule = pupils["model"].schedule
    models = _model_chains(experiment, by_chain, pupils["model"], codes, holistic, seed)
    if short := sum(len(one) < len(experiment.chains[name]) for name, one in models.chains.items()):
        notes.append(
            f"Chains of models that stop early, at a generation that is absent or was taught "
            f"nothing: {short:,}."
        )
    return Replay(
        scores.join(baselines).rename_axis("chain"),
        pd.DataFrame(
            [(name, one.code, one.epochs) for name, one in choices["model"].items()],
            columns=["chain", "code", "epochs"],
        ),
        _answers(trials, [guesses[setting][number] for number, setting in enumerate(best)]),
        experiment,
        models,
        description
        | {"codes": list(codes), "epochs": list(schedule.records), "rate": schedule.rate}
        | {"holistic": holistic, "batch_size": batch_size, "seed": seed},
        tuple(notes),
    )


def _guesses(
    trials: Sequence[Trial],
    lessons: Sequence[dict[str, Dataset]],
    pupils: dict[str, Pupil],
    seed: int,
) -> tuple[dict[_Setting, list[list[Word]]], dict[str, Any]]:
    """For each setting, every trial's guessed words; and the model's description."""
    guesses: dict[_Setting, list[list[Word]]] = {}
    descriptions = {}
    with progress("Replaying", len(trials) * len(pupils) * len(lessons[0])) as advance:
        for number, (trial, coded) in enumerate(zip(trials, lessons, strict=True)):
            for family, pupil in pupils.items():
                for name, lesson in coded.items():
                    run = pupil.taught(lesson, stream(seed, number, _SCORING))
                    descriptions[family] = run.description
                    for epoch, own in zip(
                        pupil.schedule.records, run.schedule.records, strict=True
                    ):
                        words = coding_of(lesson).code.decode(run.outputs(own)[trial.scored])
                        guesses.setdefault(_Setting(family, name, epoch), []).append(words)
                    advance(1)
    return guesses, dict(descriptions["model"])


def _chosen(errors: pd.DataFrame, settings: list[_Setting]) -> dict[str, _Setting]:
    """For each chain, the setting with the least error on all the others."""
    if len(errors) == 1:
        first = [one for one in settings if one.code == settings[0].code]
        return {errors.index[0]: first[len(first) // 2]}
    return {chain: errors[settings].drop(index=chain).mean().idxmin() for chain in errors.index}


def _answers(trials: Sequence[Trial], guesses: Sequence[list[Word]]) -> pd.DataFrame:
    rows = []
    for trial, words in zip(trials, guesses, strict=True):
        person, errors = trial.person, paired_distances(words, trial.answers)
        said = person.words
        for row, word, error in zip(trial.scored, words, errors, strict=True):
            pair = said[row], join(word, person.separator)
            rows.append((*trial.labels.values(), *person.meanings.rows[row], *pair, error))
    attributes = trials[0].person.meanings.attributes
    return pd.DataFrame(rows, columns=[*trials[0].labels, *attributes, "person", "model", "error"])


def _model_chains(
    experiment: Experiment,
    settings: dict[tuple[Label, ...], _Setting],
    pupil: Pupil,
    codes: dict[str, _CodeChoice],
    holistic: float,
    seed: int,
) -> Experiment:
    chains: dict[tuple[Label, ...], dict[Label, Lexicon]] = {}
    with progress("Running model chains", len(settings)) as advance:
        for number, (chain, setting) in enumerate(settings.items()):
            old = pupil.schedule
            own = replace(pupil, schedule=Schedule(setting.epochs, old.rate, 1, old.batch_size))
            (first, parent), *later = experiment.chains[chain].items()
            linked = parents_in(experiment.chains[chain])
            chains[chain], rng = {first: parent}, stream(seed, number, _CHAINS)
            for generation, person in later:
                if generation not in linked or person.taught is None:
                    break
                if not any((lesson := lesson_for(person, parent)).spoken):
                    break
                parent = decode(own.taught(lesson.dataset(codes[setting.code], holistic), rng))
                chains[chain][generation] = parent
            advance(1)
    return replace(experiment, chains=chains, name=f"models of {experiment.name}", notes=())
