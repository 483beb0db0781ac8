"""`fit`: the speaker that is most like an experiment's people."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from deeplinear import plot
from deeplinear.arrays import Ints
from deeplinear.chains.loop import stream
from deeplinear.errors import InputError, one_of, whole_number
from deeplinear.language.comparison import INTERVAL
from deeplinear.language.fitting.search import Coordinates, minimise
from deeplinear.language.fitting.tuning import FEWEST_CHAINS, ROUGH, THOROUGH, tune_to
from deeplinear.language.replay.lessons import by_chain, find_trials, kept_mode_table, symbols_in
from deeplinear.language.replay.model_chains import Design, model_chains
from deeplinear.language.replay.result import ChainsCompared
from deeplinear.language.replay.scoring import SPEAKER_CHAINS
from deeplinear.language.replay.speakers import answers_of, simulated_answers, speaker_generation
from deeplinear.language.replay.teaching import Teaching
from deeplinear.language.statistics import estimate
from deeplinear.learners.speakers.speaker import MODELS, Speaker
from deeplinear.lexicon.experiments import Experiment
from deeplinear.parallel import run_many
from deeplinear.progress import progress
from deeplinear.results.parts import Column, Figure, Table
from deeplinear.results.result import Result, part
from deeplinear.results.wording import counted, decimals
from deeplinear.results.writing import write_csv

#: The name of the speaker that was tuned to the chains, beside those of the four models.
TUNED = "tuned"
_ORDERS, _TUNING, _CHAINS = range(3)
_BITS = {
    "speaker": Column("Speaker", "A model of how people answer."),
    "bits": Column("Bits", "The mean of −log2 of the chance of a person's word.", decimals(2)),
    ("low", "high"): INTERVAL,
    "gain": Column("Gain", "How much lower that is than the exemplar speaker's.", decimals(3)),
    ("gain_low", "gain_high"): INTERVAL,
}


@dataclass(frozen=True, eq=False, repr=False)
class SpeakerFit(ChainsCompared):
    """A fitted speaker, the models that it was compared with, and its chains.

    Attributes:
        speaker: The speaker to save and to use.
        kept: Its row in `table()`: "tuned", or its model if it was not tuned.
        likeliest: For each model, the speaker under which the answers are likeliest.
        by_chain: A row for each `chain` and `speaker`, with the number of `answers` and their mean
            `bits` and `bits_in_turn`, all under parameters that were fitted without that chain.
        settings: The folds, the rule of the lessons, and the seed.
        notes: Choices made for the user, and cautions.
    """

    speaker: Speaker
    kept: str
    likeliest: Mapping[str, Speaker]
    by_chain: pd.DataFrame
    settings: Mapping[str, Any]
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        return f"SpeakerFit({self.speaker.model!r}, bits={self.bits:.2f})"

    def present(self) -> Result:
        own, table = self.by_chain[self.by_chain["speaker"] == self.kept], self.table()
        which = f"the {self.speaker.model} one" + ", tuned to the chains" * (self.kept == TUNED)
        caption = "Bits a word on chains that were left out of the fit; lower is better."
        bits = Table("Bits a word; lower is better", table, _BITS, leads=True, file="bits.csv")
        in_turn = "The same, given the person's earlier answers"
        fitted = part(
            f"{self.people.name} has {counted(own['answers'].sum(), 'answer')} in "
            f"{counted(len(own), 'chain')}. The speaker that is kept is {which}. On chains left "
            f"out of the fit, a person's word costs it {self.bits:.2f} bits.",
            tables={
                "speakers": bits,
                "speakers_in_turn": Table(in_turn, self.table("bits_in_turn"), _BITS),
            },
            figures={"bits": Figure("Bits", caption, lambda: plot.speaker_bits(self))},
            files={
                "speaker.json": self.speaker.save,
                "bits.csv": lambda path: write_csv(table, path),
                "by_chain.csv": lambda path: write_csv(self.by_chain, path),
            },
            values={
                "bits": self.bits,
                "parameters": self.speaker.parameters,
                "likeliest": {name: one.parameters for name, one in self.likeliest.items()},
                "by_chain": self.by_chain,
                "settings": self.settings,
            },
        )
        return self._with_chains("a fitted speaker", fitted)

    @property
    def bits(self) -> float:
        """The cross-validated mean of −log2 P(word | lesson, meaning) under `speaker`."""
        return float(self.table().set_index("speaker").at[self.kept, "bits"])

    def table(self, measure: str = "bits", against: str = "exemplar") -> pd.DataFrame:
        """Each `speaker`'s cross-validated `bits` a word, and its `gain` over another.

        The means are over answers. The 95% intervals around them are Student's, over chains, and
        paired for the gain.

        Args:
            measure: "bits", or "bits_in_turn", which is given the person's earlier answers too.
            against: The speaker to compare with.
        """
        by_speaker = self.by_chain.set_index(["speaker", "chain"])
        bits = by_speaker[one_of("measure", measure, ("bits", "bits_in_turn"))].unstack(sort=False)
        other = bits.loc[one_of("against", against, bits.index)]
        counts = by_speaker.loc[against, "answers"]
        rows = [
            (name, *_pooled(own, counts), *_pooled(other - own, counts))
            for name, own in bits.iterrows()
        ]
        columns = ["speaker", "bits", "low", "high", "gain", "gain_low", "gain_high"]
        return pd.DataFrame(rows, columns=columns)


def _pooled(values: pd.Series, counts: pd.Series) -> tuple[float, float, float]:
    mean, found = float(values @ counts / counts.sum()), estimate(values.to_numpy())
    return mean, mean + found.low - found.mean, mean + found.high - found.mean


def fit(
    experiment: Experiment,
    *,
    model: str | None = None,
    lessons: str | None = None,
    tune: bool = True,
    folds: int = 4,
    seed: int = 0,
) -> SpeakerFit:
    """Fit a `Speaker` to people's answers, and compare four models of how meaning guides it.

    The deep, shallow, exemplar and blind speakers are each fitted by maximum likelihood of all a
    person's answers together. One is then tuned so that its chains run as the people's do: in
    structure, words and transmission error from the first learner to the last, and in the
    carry-over of structure. Every score in bits is for chains that were left out of both steps.

    Args:
        experiment: From `read_experiment`, with `seen`.
        model: The model of the speaker that is kept; by default the exemplar speaker, which is
            the simplest that attends to meaning.
        lessons: The rule of the simulated chains' lessons, as in `replay`.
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
    kept = one_of("model", model or "exemplar", MODELS)
    teaching = Teaching.of(trials, None, lessons)
    design = Design(experiment.teachers(), trials, symbols_in(experiment), teaching)
    names = pd.Index([trial.name for trial in trials])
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
        study = _Study(design, fold_of, rng)
        # The exemplar speaker is quick to fit, and a good start for the others.
        fitted = study.likeliest(["exemplar"])
        advance(1)
        fitted |= study.likeliest(["deep", "shallow", "blind"], fitted["exemplar"])
        advance(3)
        fitted = {name: fitted[name] for name in MODELS}
        likeliest = {name: speakers[0] for name, speakers in fitted.items()}
        if tune:
            fitted[TUNED] = study.tuned(fitted[kept], stream(seed, 0, _TUNING))
            kept = TUNED
            advance(2)
        scores = {name: study.held_out(speakers[1:]) for name, speakers in fitted.items()}
        speaker, rng = fitted[kept][0], stream(seed, 0, _CHAINS)
        rounds = {name: simulated_answers(one[0], design, rng) for name, one in fitted.items()}
        models = _simulated(design, rng, speaker, SPEAKER_CHAINS)
    notes.append(
        f"The speaker was {'fitted and tuned' if tune else 'fitted'} to these people, so its "
        "chains and kept modes are no test on new ones. Only the bits are cross-validated."
    )

    return SpeakerFit(
        people=design.people,
        models=models,
        rule=teaching.sentence,
        kept_modes=kept_mode_table(trials, rounds),
        speaker=speaker,
        kept=kept,
        likeliest=likeliest,
        by_chain=pd.concat(scores, names=["speaker"]).reset_index(),
        settings={"folds": min(folds, count), **teaching.description(), "seed": seed},
        notes=(*notes, *teaching.notes),
    )


def _simulated(
    design: Design, rng: np.random.Generator, speaker: Speaker, count: int
) -> Experiment:
    """At least `count` chains of speakers, equally many for each chain of people."""
    repeats = -(-count // len(design.chains))
    return model_chains(design, speaker_generation(speaker, design, rng), repeats, rng)


class _Study:
    """Fits to all trials, and then to those outside each fold. Its lists are in that order."""

    def __init__(self, design: Design, fold_of: Ints, rng: np.random.Generator) -> None:
        self._design, self._trials, self._fold_of = design, design.trials, fold_of
        self._answers = answers_of(design, rng)
        # Compile the kernels once, before several workers need them.
        self._answers.bits_in_turn(Speaker())
        # No trial is in the fold −1.
        self._folds = [-1, *np.unique(fold_of).tolist()]

    def likeliest(
        self, models: list[str], like: Sequence[Speaker] = ()
    ) -> dict[str, list[Speaker]]:
        """The speakers of greatest likelihood. Each search starts near its speaker in `like`.

        No fold starts from the fit to all trials: a parameter that its own trials say little
        about would then stay where the left-out ones had put it.
        """

        def without(model: str, place: int) -> Speaker:
            space = Coordinates(model, list(self._trials[0].person.meanings.attributes))
            fold, near = self._folds[place], like[place] if like else None
            answers = self._answers.of(self._fold_of != fold)
            point = minimise(lambda at: answers.bits_in_turn(space.speaker(at)), space.start(near))
            return space.speaker(point)

        jobs = itertools.product(models, range(len(self._folds)))
        found = iter(run_many("Fitting", without, *zip(*jobs, strict=True), thread_safe=True))
        return {model: [next(found) for _ in self._folds] for model in models}

    def tuned(self, speakers: Sequence[Speaker], rng: np.random.Generator) -> list[Speaker]:
        """Each of the `likeliest`, tuned from scratch to the chains that it was fitted to."""

        def without(fold: int, speaker: Speaker, draws: np.random.Generator) -> Speaker:
            outside = self._fold_of != fold
            design = replace(self._design, trials=list(itertools.compress(self._trials, outside)))
            simulate, chains = partial(_simulated, design, draws), ROUGH if fold >= 0 else THOROUGH
            return tune_to(design.people, speaker, simulate, self._answers.of(outside), chains)

        return run_many("Tuning", without, self._folds, speakers, rng.spawn(len(speakers)))

    def held_out(self, speakers: Sequence[Speaker]) -> pd.DataFrame:
        """Each chain's answers, and their mean bits under the speaker fitted without them."""
        totals = np.zeros((2, len(self._trials)))
        for fold, speaker in zip(self._folds[1:], speakers, strict=True):
            inside = self._fold_of == fold
            answers = self._answers.of(inside)
            totals[:, inside] = answers.bits_alone(speaker), answers.bits_in_turn(speaker)
        columns = {"answers": self._answers.counts, "bits": totals[0], "bits_in_turn": totals[1]}
        sums = by_chain(self._trials, columns).sum()
        sums[["bits", "bits_in_turn"]] /= sums[["answers"]].to_numpy()
        return sums
