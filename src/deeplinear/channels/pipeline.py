"""Channels: how a generation's outputs become the next one's data.

The history travels with each child's lesson, so no step holds any, and no two chains can share one.
"""

import math
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, ClassVar

import numpy as np

from deeplinear.arrays import Bools
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import Run
from deeplinear.core.transforms import blend
from deeplinear.errors import InputError, NotApplicableError, invalid, unknown_name
from deeplinear.options.parts import (
    GROUPS,
    STEPS,
    DeclaredAccumulate,
    DeclaredFilter,
    DeclaredMix,
    DeclaredSample,
    build,
    given_options,
    is_asked_for,
)
from deeplinear.results.parts import Idle


@dataclass(frozen=True)
class History:
    """The `mean` targets of `count` tables on the same items: the original and ancestors'."""

    mean: Dataset
    count: int = 1

    @classmethod
    def behind(cls, parents: Sequence[Run], original: Dataset) -> "History":
        """What the `parents` were taught from. Several parents' histories count equally."""
        histories = []
        for parent in parents:
            if isinstance(parent.data, _Lesson):
                histories.append(parent.data.history)
            elif parent.data is parent.data.origin:
                histories.append(cls(original))
            else:
                raise NotApplicableError(
                    "Accumulating needs each parent's ancestors, and this parent's data do not "
                    "name them. Use Accumulate as a step of the chain's channel, with a learner "
                    "whose run keeps the data that it was given."
                )
        first, *others = histories
        if all(other.mean is first.mean for other in others):
            return first
        return cls(_mean([history.mean for history in histories]), first.count)

    def extended(self, outputs: Dataset) -> "History":
        """This history with one more table."""
        if not _same_items(outputs, self.mean):
            raise NotApplicableError(
                "Accumulating needs outputs for all the original items, or the mean targets would "
                "not stand for the grown table. Put Accumulate before any step that chooses items."
            )
        count = self.count + 1
        return History(blend([outputs, self.mean], [1 / count, 1 - 1 / count]), count)

    def carried_by(self, lesson: Dataset) -> Dataset:
        """The same `lesson`, from which `behind` can find this history again."""
        if lesson is lesson.origin:
            return lesson
        carrier = _Lesson.__new__(_Lesson)
        vars(carrier).update(vars(lesson), history=self)
        return carrier


class _Lesson(Dataset):
    history: History


def _same_items(one: Dataset, other: Dataset) -> bool:
    if one.contents.inputs is other.contents.inputs:
        return True
    if not np.array_equal(one.weights, other.weights):
        return False
    return not (one.held_inputs != other.held_inputs).sum()


#: Any function (parents, original data, rng) -> the child's data.
Channel = Callable[[Sequence[Run], Dataset, np.random.Generator], Dataset]


def pool(parents: Sequence[Run]) -> Dataset:
    """The parents' mean outputs for all the original items.

    Args:
        parents: The runs of the learners that teach.

    Returns:
        The data from which a child's lesson is made.
    """
    return _mean([parent.as_dataset() for parent in parents])


def _mean(lessons: Sequence[Dataset]) -> Dataset:
    return lessons[0] if len(lessons) == 1 else blend(lessons, [1 / len(lessons)] * len(lessons))


class Step(ABC):
    """One change to what a child is taught. A step is a channel, and `a >> b` runs both in turn.

    Examples:
        >>> import dataclasses
        >>> import deeplinear as dl
        >>> @dataclasses.dataclass(frozen=True)
        ... class Shrink(dl.channels.Step):
        ...     factor: float
        ...     def apply(self, lesson, original, rng):
        ...         return lesson.with_targets(self.factor * lesson.targets)
        >>> dl.iterate(dl.datasets.compositional(), channel=Shrink(0.9)).recipe.channel.steps
        (Shrink(factor=0.9),)
    """

    #: Whether the closed forms still hold after this step.
    keeps_modes: ClassVar[bool] = False
    #: Whether the step also limits what the first generation is taught.
    applies_at_start: ClassVar[bool] = False
    #: Whether the step, at the head of a channel, acts on each parent before they are pooled.
    each_parent: ClassVar[bool] = False

    @abstractmethod
    def apply(self, lesson: Dataset, original: Dataset, rng: np.random.Generator) -> Dataset:
        """The `lesson` after this step."""

    def withheld(self, original: Dataset) -> Bools | None:
        """The items, if any, that must leave no trace in any generation's data or settings."""
        return None

    def __call__(
        self, parents: Sequence[Run], original: Dataset, rng: np.random.Generator
    ) -> Dataset:
        return Pipeline(None, (self,))(parents, original, rng)

    def __rshift__(self, other: "Step | Pipeline") -> "Pipeline":
        return as_pipeline([self, other])

    def __rrshift__(self, other: Channel) -> "Pipeline":
        return as_pipeline([other, self])


@dataclass(frozen=True)
class Mix(DeclaredMix, Step):
    """Targets = m × the original + (1 − m) × the parents' outputs.

    Args:
        share: m, the original data's share, from 0 to 1.
    """

    keeps_modes: ClassVar[bool] = True

    def apply(self, lesson: Dataset, original: Dataset, rng: np.random.Generator) -> Dataset:
        return blend([lesson, original], [1 - self.share, self.share]) if self.share else lesson


@dataclass(frozen=True)
class Accumulate(DeclaredAccumulate, Step):
    """Teach the original data and every ancestor's outputs, in place of only the parents'.

    This is the remedy for model collapse of Gerstgrasser and colleagues (2024). Every table has
    the same inputs, so full-batch learning sees only their mean targets, and no table grows:
    Y_(g+1) = Y_g + (Ŷ_g − Y_g)/(g + 2). The loss is that on the mean, which is lower than on the
    grown table by a constant in each generation. Training in batches is refused.

    Examples:
        >>> import deeplinear as dl
        >>> data, network = dl.datasets.compositional(), dl.Network(pi0=1e-6)
        >>> for channel in (None, dl.channels.Accumulate()):
        ...     chain = dl.iterate(data, network, epochs=1250, rate=0.008, channel=channel)
        ...     print(chain.final_strengths[-1, -1].round(3))
        0.0
        0.534
    """

    keeps_modes: ClassVar[bool] = True

    def apply(self, lesson: Dataset, original: Dataset, rng: np.random.Generator) -> Dataset:
        raise NotApplicableError(
            "Accumulate needs the parents' ancestors, which a lesson alone does not give. "
            "Use it as a step of the chain's channel."
        )


@dataclass(frozen=True)
class Pipeline:
    """A channel that produces a lesson, by `source` or else `pool`, and passes it through steps."""

    source: Channel | None = None
    steps: tuple[Step, ...] = ()

    def __post_init__(self) -> None:
        if sum(isinstance(step, Accumulate) for step in self.steps) > 1:
            raise InputError("A channel can accumulate only once. Leave out one Accumulate.")

    def __call__(
        self, parents: Sequence[Run], original: Dataset, rng: np.random.Generator
    ) -> Dataset:
        early = () if self.source else tuple(takewhile(lambda step: step.each_parent, self.steps))
        if self.source is None:
            lessons = [parent.as_dataset() for parent in parents]
            for step in early:
                lessons = [self._apply(step, lesson, original, rng) for lesson in lessons]
            lesson = _mean(lessons)
        else:
            lesson = self.source(parents, original, rng)
        if not isinstance(lesson, Dataset):
            raise InputError(
                "A channel must return a Dataset, such as original.with_targets(outputs); "
                f"got {type(lesson).__name__}."
            )
        history = None
        for step in self.steps[len(early) :]:
            if isinstance(step, Accumulate):
                history = History.behind(parents, original)
                history = history.extended(lesson.descended_from(original))
                lesson = history.mean
            else:
                lesson = self._apply(step, lesson, original, rng)
        lesson = lesson.descended_from(original)
        return lesson if history is None else history.carried_by(lesson)

    def __rshift__(self, other: "Step | Pipeline") -> "Pipeline":
        return as_pipeline([self, other])

    def withheld(self, original: Dataset) -> Bools | None:
        """The items, if any, that some step withholds."""
        masks = [mask for step in self.steps if (mask := step.withheld(original)) is not None]
        return np.asarray(np.any(masks, axis=0)) if masks else None

    def first_lesson(self, original: Dataset, rng: np.random.Generator) -> Dataset:
        """What the first generation is taught."""
        lesson = original
        for step in self.steps:
            if step.applies_at_start:
                lesson = self._apply(step, lesson, original, rng)
        return History(original).carried_by(lesson) if self.accumulates else lesson

    def _apply(
        self, step: Step, lesson: Dataset, original: Dataset, rng: np.random.Generator
    ) -> Dataset:
        """Apply `step`, so that items which another step withholds have no say in it.

        They would otherwise take the place of other items in a lesson, and lend their values to
        decoding.
        """
        unseen = self.withheld(original) if step.applies_at_start or step.each_parent else None
        if unseen is None or step.withheld(original) is not None:
            return step.apply(lesson, original, rng)
        if step.applies_at_start:
            for other in self.steps:
                if other.withheld(original) is not None:
                    lesson = other.apply(lesson, original, rng)
        return step.apply(lesson, original.with_weights(original.weights * ~unseen), rng)

    @property
    def keeps_modes(self) -> bool:
        """Whether the closed forms hold along a chain with this channel."""
        return self.source is None and all(step.keeps_modes for step in self.steps)

    @property
    def accumulates(self) -> bool:
        """Whether a child is taught all its ancestors' outputs."""
        return any(isinstance(step, Accumulate) for step in self.steps)

    @property
    def only_averages(self) -> bool:
        """Whether it does nothing but mix and accumulate, as `theory.chain_strengths` assumes."""
        return self.source is None and all(type(step) in (Mix, Accumulate) for step in self.steps)

    @property
    def mix(self) -> float:
        """The original data's share after all the `Mix` steps."""
        passed = math.prod(1.0 - step.share for step in self.steps if isinstance(step, Mix))
        return round(1 - passed, 15)

    def description(self) -> dict[str, Any]:
        """The channel as a chain's settings list it."""
        names = [repr(step) for step in self.steps]
        if self.source is not None:
            names.insert(0, getattr(self.source, "__name__", repr(self.source)))
        return {"channel": names, "keeps_modes": self.keeps_modes, "mix": self.mix}


def as_pipeline(channel: Channel | Sequence[Channel] | None) -> Pipeline:
    """One channel from none, one, or a list in which only the first may be a plain function."""
    parts = [] if channel is None else channel if isinstance(channel, Sequence) else [channel]
    source: Channel | None = None
    steps: list[Step] = []
    for part in parts:
        if not callable(part):
            raise invalid("channel", "a step, or a function (parents, original, rng)", part)
        if isinstance(part, Step):
            steps.append(part)
            continue
        inner = part if isinstance(part, Pipeline) else Pipeline(part)
        if inner.source is not None and (steps or source is not None):
            raise InputError(
                "A channel that reads the parents must come first. "
                "To change the lesson later on, subclass deeplinear.channels.Step."
            )
        source = source or inner.source
        steps += inner.steps
    return Pipeline(source, tuple(steps))


def build_channel(**options: Any) -> Pipeline:
    """The steps that the keywords ask for, in the order listed.

    Args:
        **options: The keywords below, and those of any other step, by their names as flags.

    Keyword Args:
        noise (float): The standard deviation of Gaussian noise on each parent's outputs.
        decode (bool | None): Turn outputs into words. None does so only for a `temperature`.
        temperature (float): Sample the symbols at this temperature, and do not take the largest.
        mutate (float): The chance that each symbol is replaced by another.
        mix (float): The original data's share of the child's targets.
        filter (bool): Of meanings that share a word, teach only one.
        taught (int | None): How many meanings the child is taught; all by default.
        sample (str | Sequence[float]): Draw as "uniform", by "frequency", or by these numbers.
        order (str): "filter-first", or "sample-first" as Kirby, Cornish and Smith (2008) did.

    Returns:
        The channel. With no keywords it is that of the plain chain.

    Examples:
        >>> import deeplinear as dl
        >>> dl.channels.build_channel(decode=True, taught=12).steps
        (Decode(temperature=0.0), Sample(taught=12))
    """
    channel, notes = checked_channel(options)
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return channel


def checked_channel(keywords: Mapping[str, Any]) -> tuple[Pipeline, list[str]]:
    """`channel_from` for keywords as a user gave them."""
    for key in keywords.keys() - GROUPS["channel"].keys():
        raise unknown_name("option of a channel", key, GROUPS["channel"])
    return channel_from(given_options(keywords))


def channel_from(given: Mapping[str, Any]) -> tuple[Pipeline, list[str]]:
    """The channel of the `given` options, and notes on any that have no effect."""
    if given.get("decode") is False and {"temperature", "mutate"} & set(given):
        raise InputError("`temperature` and `mutate` act on words, so leave out `decode=False`.")
    asked, notes = [step for step in STEPS if is_asked_for(step, given)], list[str]()
    if "order" in given and {DeclaredFilter, DeclaredSample} <= set(asked):
        asked.remove(DeclaredSample)
        asked.insert(asked.index(DeclaredFilter), DeclaredSample)
    elif "order" in given:
        notes.append(Idle("`order` has no effect without both `filter` and `taught`."))
    return Pipeline(None, tuple(build(step, given) for step in asked)), notes
