"""`fit`: the speaker that is most like an experiment's people."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd

from deeplinear.arrays import Ints
from deeplinear.chains.loop import stream
from deeplinear.core.progress import progress
from deeplinear.errors import InputError, one_of, whole_number
from deeplinear.language.fitting.result import TUNED, SpeakerFit
from deeplinear.language.fitting.search import Coordinates, minimise
from deeplinear.language.fitting.tuning import FEWEST_CHAINS, ROUGH, THOROUGH, Tuner
from deeplinear.language.replay.kept_modes import kept_mode_table
from deeplinear.language.replay.lessons import Trial, chain_names, find_trials, symbols_in
from deeplinear.language.replay.scoring import SPEAKER_CHAINS
from deeplinear.language.replay.speakers import (
    answers_of,
    simulated_answers,
    speaker_chains,
)
from deeplinear.language.replay.teaching import Teaching
from deeplinear.learners.speakers.speaker import MODELS, Speaker
from deeplinear.lexicon.experiments import Experiment

_NETWORKS = ("shallow", "deep")
_ORDERS, _TUNING, _CHAINS = range(3)


def fit(
    experiment: Experiment,
    *,
    model: str | None = None,
    tune: bool = True,
    folds: int = 4,
    seed: int = 0,
) -> SpeakerFit:
    """Fit a `Speaker` to people's answers, and compare four models of how meaning guides it.

    The deep, shallow, exemplar and blind speakers are each fitted by maximum likelihood of all a
    person's answers together. One is then tuned so that its chains end as the people's do: in the
    mean, and the spread between chains, of the words, structure and transmission error of the last
    three generations. Every score in bits is for chains that were left out of both steps.

    Args:
        experiment: From `read_experiment`, with `seen`.
        model: The model of the speaker that is kept; by default the better of the two networks.
        tune: Whether to tune it to the chains. The likeliest speaker predicts single answers
            better, but its chains gain less structure than people's.
        folds: Into how many groups the chains are dealt, each to be left out in turn.
        seed: The seed of the folds, the order of people's answers, and the simulated chains.

    Returns:
        The speaker, its cross-validated bits beside the others', and its chains beside people's.

    Examples:
        >>> import deeplinear as dl
        >>> experiment = dl.read_experiment(
        ...     "examples/simulated_experiment.csv", meaning="shape,colour,motion", signal="word",
        ...     chain="chain", generation="generation", seen="seen",
        ... )
        >>> found = dl.language.fit(experiment, tune=False, folds=2)
        >>> bits = found.table().set_index("speaker")["bits"]
        >>> bool(bits["shallow"] < bits["blind"])
        True
    """
    trials, notes = find_trials(experiment, untaught=False)
    seed = whole_number("seed", seed, minimum=0)
    folds = whole_number("folds", folds, minimum=2)
    model = None if model is None else one_of("model", model, MODELS)
    people, symbols = experiment.teachers(), symbols_in(experiment)
    names = chain_names(experiment, trials)
    if len(trials) < 2:
        raise InputError("A fit needs at least two people, so that one can be left out to test it.")
    if names.nunique() == 1:
        notes.append("With one chain, people are left out in turn, and there are no intervals.")
    units = pd.factorize(names)[0] if names.nunique() > 1 else np.arange(len(trials))
    count, rng = int(units.max()) + 1, stream(seed, 0, _ORDERS)
    fold_of = (rng.permutation(count) % folds)[units]
    fewest = min(len(set(names[fold_of != fold])) for fold in set(fold_of))
    if tune and fewest < FEWEST_CHAINS:
        tune = False
        notes.append(
            f"The speaker is not tuned to the chains: that needs {FEWEST_CHAINS} of them besides "
            "those that are left out."
        )

    advice = "Fewer `folds` would shorten it, or one condition chosen with `where`."
    with progress("Fitting", len(MODELS) + 2 * tune, advice) as advance:
        study = _Study(people, trials, symbols, fold_of, rng)
        # The exemplar speaker is quick to fit, and a good start for the others.
        fitted = {"exemplar": study.likeliest("exemplar")}
        for name in ("blind", *_NETWORKS):
            advance(1)
            fitted[name] = study.likeliest(name, fitted["exemplar"])
        advance(1)
        fitted = {name: fitted[name] for name in MODELS}
        likeliest = {name: speakers[0] for name, speakers in fitted.items()}
        scores = {name: study.held_out(speakers[1:], names) for name, speakers in fitted.items()}
        kept = model or min(_NETWORKS, key=lambda name: scores[name]["bits"].sum())
        if tune:
            fitted[TUNED] = study.tuned(fitted[kept], stream(seed, 0, _TUNING))
            scores[TUNED], kept = study.held_out(fitted[TUNED][1:], names), TUNED
            advance(2)
        speaker, teaching, rng = fitted[kept][0], Teaching.of(trials), stream(seed, 0, _CHAINS)
        repeats = -(-SPEAKER_CHAINS // names.nunique())
        rounds = {
            name: simulated_answers(one[0], trials, symbols, rng) for name, one in fitted.items()
        }
        models = speaker_chains(speaker, people, trials, teaching, repeats, rng)
    notes.append(
        f"The speaker was {'fitted and tuned' if tune else 'fitted'} to these people, so its "
        "chains and kept modes are no test on new ones. Only the bits are cross-validated."
    )

    by_chain = pd.concat(scores, names=["speaker"])
    by_chain[["bits", "bits_in_turn"]] /= by_chain[["answers"]].to_numpy()
    return SpeakerFit(
        people=people,
        models=models,
        kept_modes=kept_mode_table(trials, rounds),
        speaker=speaker,
        kept=kept,
        likeliest=likeliest,
        by_chain=by_chain.reset_index(),
        settings={"folds": min(folds, count), **teaching.description(), "seed": seed},
        notes=(*notes, *teaching.notes),
    )


class _Study:
    """Fits to all trials, and then to those outside each fold. Its lists are in that order."""

    def __init__(
        self,
        people: Experiment,
        trials: Sequence[Trial],
        symbols: Sequence[str],
        fold_of: Ints,
        rng: np.random.Generator,
    ) -> None:
        self._people, self._trials, self._fold_of = people, trials, fold_of
        self._answers = answers_of(trials, symbols, rng)
        # Compile the kernels once, before two threads need them.
        self._answers.bits_in_turn(Speaker())
        self._folds = np.unique(fold_of).tolist()

    def likeliest(self, model: str, like: Sequence[Speaker] = ()) -> list[Speaker]:
        """The speakers of greatest likelihood. Each search starts near its speaker in `like`.

        No fold starts from the fit to all trials: a parameter that its own trials say little
        about would then stay where the left-out ones had put it.
        """
        space = Coordinates(model, list(self._trials[0].person.meanings.attributes))

        def without(fold: int, near: Speaker | None) -> Speaker:
            answers = self._answers.of(self._fold_of != fold)
            point = minimise(lambda at: answers.bits_in_turn(space.speaker(at)), space.start(near))
            return space.speaker(point)

        # No trial is in the fold −1.
        folds, found = [-1, *self._folds], []
        # The kernels and NumPy release the interpreter's lock, so two searches can run at once.
        with progress("Fitting", len(folds)) as advance, ThreadPoolExecutor(2) as threads:
            for speaker in threads.map(without, folds, like or [None] * len(folds)):
                found.append(speaker)
                advance(1)
        return found

    def tuned(self, speakers: Sequence[Speaker], rng: np.random.Generator) -> list[Speaker]:
        """Each of the `likeliest`, tuned from scratch to the chains that it was fitted to."""
        found = [Tuner(self._people, self._trials, self._answers, rng).tune(speakers[0], THOROUGH)]
        streams = rng.spawn(len(self._folds))
        for fold, speaker, draws in zip(self._folds, speakers[1:], streams, strict=True):
            outside = self._fold_of != fold
            trials = [trial for trial, kept in zip(self._trials, outside, strict=True) if kept]
            tuner = Tuner(self._people, trials, self._answers.of(outside), draws)
            found.append(tuner.tune(speaker, ROUGH))
        return found

    def held_out(self, speakers: Sequence[Speaker], names: pd.Index) -> pd.DataFrame:
        """Each chain's answers, and their total bits under the speaker fitted without them."""
        totals = np.zeros((2, len(names)))
        for fold, speaker in zip(self._folds, speakers, strict=True):
            inside = self._fold_of == fold
            answers = self._answers.of(inside)
            totals[:, inside] = answers.bits_alone(speaker), answers.bits_in_turn(speaker)
        columns = {"answers": self._answers.counts, "bits": totals[0], "bits_in_turn": totals[1]}
        return pd.DataFrame(columns, names).groupby("chain", sort=False).sum()
