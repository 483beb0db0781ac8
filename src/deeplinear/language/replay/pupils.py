"""The learners of a replay, and the settings among which it chooses."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from deeplinear.core.dataset import Dataset
from deeplinear.core.run import Run
from deeplinear.core.schedule import Schedule
from deeplinear.errors import positive_number, whole_number
from deeplinear.language.chains import word_rate, word_time
from deeplinear.learners.defaults import round_down
from deeplinear.learners.linear.network import Network
from deeplinear.learners.protocol import Learner, fit, prepare

# Candidate training times: for the model as multiples of `word_time`, and for the
# shallow network as times u. Where nothing can be chosen, the middle one is taken.
_MULTIPLES = np.geomspace(0.25, 4.0, 9)
_SHALLOW_TIMES = (1.0, 3.0, 10.0, 30.0, 100.0)
# `word_rate` is at most 60% of the stable rate, so this multiple of it is still stable.
_HEADROOM = 1.5
_SIMULATE = "the words are decoded"


@dataclass(frozen=True)
class Pupil:
    """A learner with the epochs at which it is tested.

    Attributes:
        own_rate: Whether the user gave the rate. A default one is split into smaller steps, over
            the same training time, for a lesson on which it might not be stable.
    """

    learner: Learner
    schedule: Schedule
    own_rate: bool = False

    def taught(self, lesson: Dataset, rng: np.random.Generator) -> Run:
        """A fresh learner's run, which has a record for each of the schedule's."""
        usual, most = self.schedule, _HEADROOM * word_rate(lesson, self.learner)
        parts = 1 if self.own_rate else math.ceil(usual.rate / most)
        records = [parts * epoch for epoch in usual.records]
        schedule = Schedule(parts * usual.epochs, usual.rate / parts, records, usual.batch_size)
        return fit(prepare(self.learner, lesson, None, _SIMULATE)[0], lesson, schedule, rng)

    def stopping_at(self, epochs: int) -> "Pupil":
        """The same learner, trained for `epochs` and tested only then."""
        usual = self.schedule
        return replace(self, schedule=Schedule(epochs, usual.rate, 1, usual.batch_size))


def make_pupils(
    openings: Sequence[Dataset],
    learner: Learner | None,
    epochs: int | Iterable[int] | None,
    rate: float | None,
    batch_size: int | None,
) -> dict[str, Pupil]:
    """The model and the shallow baseline, with the same settings for every person.

    Args:
        openings: Each chain's first lesson, from which the defaults are worked out. A later lesson
            would not do, since it holds answers on which the model is scored.
        learner: As in `replay`.
        epochs: As in `replay`.
        rate: As in `replay`.
        batch_size: As in `replay`.
    """
    richest = max(openings, key=lambda lesson: lesson.spectrum.rank)
    learner = Network() if learner is None else learner
    if isinstance(learner, Network):
        learner = learner.prepare(richest, None, _SIMULATE)[0]
    shallow = Network(depth=1, init_scale=1e-3)
    shallow_rate = min(word_rate(lesson, shallow) for lesson in openings)
    own_rate = rate is not None
    if rate is None:
        rate = min(word_rate(lesson, learner) for lesson in openings)
    rate = positive_number("rate", rate)
    if epochs is None:
        usual = word_time(richest, learner) / rate
        epochs = [math.ceil(round_down(multiple * usual, 2)) for multiple in _MULTIPLES]
    listed = list(epochs) if isinstance(epochs, Iterable) else [epochs]
    counts = [whole_number("epochs", count) for count in listed or [0]]
    short = [math.ceil(time / shallow_rate) for time in _SHALLOW_TIMES]
    return {
        "model": Pupil(learner, Schedule(max(counts), rate, counts, batch_size), own_rate),
        "shallow": Pupil(shallow, Schedule(max(short), shallow_rate, short)),
    }
