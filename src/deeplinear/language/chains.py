"""Iterated learning of a lexicon, with defaults that suit words."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from deeplinear import theory
from deeplinear.chains.generations import iterate
from deeplinear.chains.recipe import Recipe
from deeplinear.channels.pipeline import Channel, as_pipeline
from deeplinear.channels.steps import Decode, Sample
from deeplinear.core.dataset import Dataset
from deeplinear.core.inputs import Inputs
from deeplinear.core.run import Chain
from deeplinear.core.schedule import Schedule
from deeplinear.errors import invalid
from deeplinear.learners.defaults import default_pi0, round_down
from deeplinear.learners.estimators import Estimator
from deeplinear.learners.linear.network import Network
from deeplinear.learners.protocol import Learner, prepare, with_hooks
from deeplinear.learners.speakers.lessons import lesson_in
from deeplinear.learners.speakers.own import OutgrownError, OwnSpeaker, is_own_speaker
from deeplinear.learners.speakers.run import WordLearner
from deeplinear.lexicon.lexicons import Lexicon, coding_of
from deeplinear.options.parts import Training
from deeplinear.results.parts import Detail

_LARGEST_RATE = 0.1
# A mode weaker than this share of λ1 is an accident of the words, and is not waited for.
_WEAKEST_AWAITED = 0.03
# Default training times as multiples of `word_time`. Found by trial on random languages: with all
# meanings taught, shorter ones collapse the vocabulary and longer ones keep it holistic.
_ALL_TAUGHT, _SOME_TAUGHT = 0.9, 2.0
# A structured language has no modes to spare, and loses whole attributes unless training is longer.
_EXPLAINED, _STRUCTURED = (0.2, 0.5), 1.2


def iterate_words(
    lexicon: Lexicon | Dataset,
    learner: Any = None,
    *,
    channel: Channel | Sequence[Channel] | None = None,
    epochs: int | None = None,
    rate: float | None = None,
    **options: Any,
) -> Chain:
    """`deeplinear.iterate` on a lexicon, with defaults that suit words.

    Args:
        lexicon: The starting lexicon, or its `dataset()`.
        learner: A `Network` (the default), any other `Learner`, or an object with
            `speak(lesson, seed=)`. That gets a `Lexicon` whose untaught words are None, and returns
            a `Lexicon` or a string for each meaning, in any symbols and of any length.
        channel: By default `Decode()`, so that words are passed on. `[]` passes raw outputs.
        epochs: By default, enough to learn what the attributes explain, and little by rote. If
            the channel teaches only some meanings, that is the bottleneck, and training is longer.
        rate: By default one that is stable however few meanings are taught, and at most 0.1.
        **options: Further arguments of `deeplinear.iterate`.

    Returns:
        The chain. `word_table` and `measure` give its words and their measures.

    Examples:
        >>> import deeplinear as dl
        >>> chain = dl.language.iterate_words(dl.lexicon.random_language(seed=0), generations=3)
        >>> chain.recipe.channel.steps
        (Decode(temperature=0.0),)
    """
    data = as_dataset(lexicon)
    steps = as_pipeline(Decode() if channel is None else channel)
    training = Training(epochs, rate, time=options.pop("time", None))
    learner = Network() if learner is None else learner
    learner = OwnSpeaker(learner) if is_own_speaker(learner) else learner
    recipe = with_word_defaults(Recipe(learner, training, steps), data)
    options |= {name: getattr(recipe.schedule, name) for name in ("epochs", "rate", "time")}
    while True:
        try:
            chain = iterate(data, recipe.learner, channel=steps, **options)
        except OutgrownError as outgrown:
            # The speaker remembers its answers, so the earlier generations cost nothing again.
            start = lesson_in(data)
            start.weights, start.name = data.weights, data.name
            data = start.dataset(outgrown.code, data.info["lexicon"]["holistic"])
        else:
            return replace(chain, notes=(*chain.notes, *recipe.notes))


def with_word_defaults(recipe: Recipe, data: Dataset) -> Recipe:
    """`recipe` with the rate and epochs that suit the lexicon `data`, where it leaves them open."""
    learner, schedule, notes = recipe.learner, recipe.schedule, recipe.notes
    if isinstance(learner, WordLearner | Estimator) or isinstance(schedule, Schedule):
        return recipe
    rate = schedule.rate or word_rate(data, learner)
    if (epochs := schedule.epochs_at(rate)) is None:
        sampled = [step.taught for step in recipe.channel.steps if isinstance(step, Sample)]
        some = min(sampled, default=math.inf) < np.count_nonzero(data.weights)
        whole = _EXPLAINED, (_ALL_TAUGHT, _STRUCTURED)
        multiple = _SOME_TAUGHT if some else float(np.interp(_explained(data), *whole))
        epochs = math.ceil(multiple * word_time(data, learner) / rate)
        aim = (
            "most of what it is taught" if some else "what the attributes explain, and little more"
        )
        notes += (Detail(f"The default of {epochs:,} epochs lets a learner learn {aim}."),)
    schedule = replace(schedule, epochs=epochs, rate=rate, time=None)
    return replace(recipe, schedule=schedule, notes=notes)


def _explained(data: Dataset) -> float:
    """The share of the words' variance that the attributes explain beyond chance: adjusted R²."""
    count = np.count_nonzero(taught := data.weights > 0)
    attributes = Inputs(data.held_inputs[:, data.input_columns("compositional")], taught / count)
    words, basis = data.targets - attributes.weights @ data.targets, attributes.eigenbasis
    total = attributes.weights @ np.einsum("ij,ij->i", words, words)
    fitted = np.sum(basis.enter(attributes.summed(words)) ** 2 / basis.variances)
    free = count - len(basis.variances)
    return float(1 - (1 - fitted / total) * (count - 1) / free) if free and total > 1e-12 else 0.0


def as_dataset(lexicon: Lexicon | Dataset) -> Dataset:
    """A lexicon's dataset, or a dataset that was made from one."""
    if not isinstance(lexicon, Lexicon | Dataset):
        allowed = "a Lexicon, such as read_lexicon(path, …) or experiment.lexicon(chain)"
        raise invalid("lexicon", allowed, type(lexicon).__name__)
    data = lexicon.dataset() if isinstance(lexicon, Lexicon) else lexicon
    coding_of(data)
    return data


def word_rate(data: Dataset, learner: Learner) -> float:
    """60% of the stable rate for one meaning taught alone, which is the sharpest lesson."""
    variance = float((data.held_inputs**2).sum(axis=1).max())
    asymptote = math.sqrt(np.max(np.sum(data.targets**2, axis=1)) / variance)
    stable = theory.stable_rate(asymptote, variance, with_hooks(learner).depth)
    largest = min(_LARGEST_RATE, _prepared(learner, data).largest_rate)
    return round_down(min(0.6 * stable, largest), 2)


def word_time(data: Dataset, learner: Learner) -> float:
    """The time at which the last mode that the attributes can carry is half learned."""
    modes, depth = data.spectrum, with_hooks(learner).depth
    pi0 = _prepared(learner, data).pi0
    attributes = data.held_inputs[:, data.input_columns("compositional")]
    carried = len(Inputs(attributes, np.ones(len(data.weights))).eigenbasis.variances)
    values = modes.singular_values[:carried]
    count = np.count_nonzero(values >= _WEAKEST_AWAITED * values[0])
    values, variances = values[:count], modes.input_variances[:count]
    halves = theory.half_time(values, variances, pi0 or default_pi0(modes, depth), depth)
    # A network that starts large has no plateau to wait out, only the approach.
    time = float(max(halves.max(), 2 / variances.min()))
    return float(with_hooks(learner).matching_time(data, time, word_rate(data, learner)))


def _prepared(learner: Learner, data: Dataset) -> Learner:
    """The learner with its defaults worked out for the lexicon `data`, and with every hook."""
    return with_hooks(prepare(learner, data, None, "the words are decoded")[0])
