"""How a chain of models is taught: by the experiment's own rule, and by the user's channel."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from deeplinear.channels.pipeline import Channel, Step, as_pipeline
from deeplinear.channels.steps import Decode, Filter, Sample, first_distinct
from deeplinear.core.dataset import Dataset
from deeplinear.errors import InputError, one_of
from deeplinear.language.replay.lessons import Trial, lesson_for
from deeplinear.learners.speakers.lessons import lesson_in, restricted
from deeplinear.lexicon.codes import Word
from deeplinear.lexicon.lexicons import Lexicon, decode
from deeplinear.lexicon.meanings import numbered
from deeplinear.results.parts import Detail
from deeplinear.results.wording import counted

RULES = ("same", "distinct")
# Lessons drawn blindly would all miss so many expected pairs of equal words in under 1% of cases.
_TELLING_PAIRS = 5
# With fewer than this share of the expected pairs, a rule with a few slips is likelier than none.
_MOST_SLIPS = 0.25
# A rule holds if it holds for this share of the people.
_NEARLY_ALL = 0.95


@dataclass(frozen=True)
class Teaching:
    """The rule for a model's lesson.

    Attributes:
        distinct: Whether meanings are drawn anew, passing over any whose word is in the lesson.
            Otherwise a model is taught the meanings that the person was.
        full: Whether a speaker who leaves too few different words for such a lesson is replaced.
        size: How many meanings a lesson of distinct words holds, if not as many as the person's.
        production: Steps that change what a model says.
        selection: Steps that choose among its words. A `Sample` stands in for the person's lesson.
        evidence: Why the rule was taken, as a sentence.
    """

    distinct: bool = False
    full: bool = False
    size: int | None = None
    production: tuple[Step, ...] = ()
    selection: tuple[Step, ...] = ()
    evidence: str = ""

    @classmethod
    def of(
        cls,
        trials: Sequence[Trial],
        channel: Channel | Sequence[Channel] | None = None,
        lessons: str | None = None,
    ) -> "Teaching":
        """The rule `lessons`, or that which people's lessons show, with the steps of `channel`."""
        pipeline = as_pipeline(channel)
        others = [one for one in pipeline.steps if not (one.each_parent or one.applies_at_start)]
        if pipeline.source is not None or others:
            raise InputError(
                f"A replay cannot use {pipeline.source or others[0]!r}. Its channel may change "
                "what a model says, or choose which words are taught."
            )
        production = tuple(one for one in pipeline.steps if one.each_parent and one != Decode())
        selection = tuple(one for one in pipeline.steps if not one.each_parent)
        expected = sum(map(_expected_equal_pairs, trials))
        found = sum(_equal_pairs(trial.lesson.spoken) for trial in trials)
        distinct = expected >= _TELLING_PAIRS and found <= _MOST_SLIPS * expected
        evidence = (
            f"People's lessons hold {counted(found, 'pair')} of equal words, where chance would "
            f"give {expected:,.0f}."
        )
        if lessons is not None:
            distinct = one_of("lessons", lessons, RULES) == "distinct"
        usual, count = Counter(len(trial.lesson.spoken) for trial in trials).most_common(1)[0]
        enough = sum(len(set(trial.person.spoken)) >= usual for trial in trials)
        full = min(count, enough) >= _NEARLY_ALL * len(trials)
        match selection:
            case (Sample(taught=size, by="uniform"),) if distinct:
                return cls(distinct, full, size, production, (), evidence)
        if any(isinstance(step, Sample) for step in selection):
            return cls(production=production, selection=selection)
        return cls(distinct, distinct and full, None, production, selection, evidence)

    @property
    def sentence(self) -> str:
        """Which rule the models' lessons follow, and why."""
        if not self.evidence:
            return "The models' lessons are drawn by the channel."
        if self.distinct:
            return f"The models' lessons hold distinct words. {self.evidence}"
        return f"Each model is taught the same meanings as its person. {self.evidence}"

    @property
    def notes(self) -> list[str]:
        """What else the user should know of the rule."""
        note = "Hardly anyone left too few words for a lesson, so a speaker who does is replaced."
        notes: list[str] = [Detail(note)] if self.full else []
        if self.distinct and Filter() in self.selection:
            notes.append("`filter` has no effect, since the lessons hold distinct words already.")
        return notes

    def description(self) -> dict[str, object]:
        """The rule as a replay's settings list it."""
        sampled = any(isinstance(step, Sample) for step in self.selection)
        rule = "distinct words" if self.distinct else "the channel's" if sampled else "the people's"
        steps = [repr(step) for step in (*self.production, *self.selection)]
        return {"lessons": rule, "lesson_size": self.size, "channel": steps}

    def is_enough(self, said: Lexicon, person: Lexicon) -> bool:
        """Whether a model in the place of `person` leaves enough different words."""
        return not self.full or len(set(said.spoken)) >= min(self._size(person), len(person))

    def lesson(self, person: Lexicon, parent: Lexicon, rng: np.random.Generator) -> Lexicon:
        """What the model in the place of `person` is taught of its own `parent`'s words."""
        taught = person.taught
        if self.distinct:
            words = parent.symbols_for(person.meanings)
            order = rng.permutation(np.flatnonzero([word is not None for word in words]))
            taught = np.zeros(len(person), dtype=bool)
            taught[first_distinct(order, numbered(words))[: self._size(person)]] = True
        elif any(isinstance(step, Sample) for step in self.selection):
            taught = np.ones(len(person), dtype=bool)
        lesson = lesson_for(person, parent, taught)
        if not self.selection or not any(lesson.spoken):
            return lesson
        whole = Lexicon(
            lesson.meanings, lesson.words, separator=lesson.separator, weights=person.weights
        ).dataset()
        return restricted(lesson, lesson_in(_after(self.selection, whole, rng)).answered)

    def heard(self, outputs: Dataset, lesson: Lexicon, rng: np.random.Generator) -> Lexicon:
        """The words of a model with these `outputs` for all meanings, after `production`."""
        words = decode(_after(self.production, outputs, rng)).words
        return Lexicon(lesson.meanings, words, separator=lesson.separator, taught=lesson.answered)

    def _size(self, person: Lexicon) -> int:
        assert person.taught is not None
        return self.size or int(person.taught.sum())


def _after(steps: Sequence[Step], data: Dataset, rng: np.random.Generator) -> Dataset:
    original = data.origin
    for step in steps:
        data = step.apply(data, original, rng)
    return data


def _equal_pairs(words: Sequence[Word]) -> int:
    return sum(math.comb(count, 2) for count in Counter(words).values())


def _expected_equal_pairs(trial: Trial) -> float:
    """The pairs of equal words that a blindly drawn lesson of this size would hold."""
    words, size = trial.parent.spoken, len(trial.lesson.spoken)
    return _equal_pairs(words) * size * (size - 1) / max(len(words) * (len(words) - 1), 1)
