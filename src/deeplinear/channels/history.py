"""What a lineage has produced so far, for accumulated data.

The history travels with each child's lesson, so no step holds any, and no two chains can share one.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from deeplinear.core.dataset import Dataset
from deeplinear.core.run import Run
from deeplinear.core.transforms import blend
from deeplinear.errors import NotApplicableError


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
        means = [history.mean for history in histories]
        return cls(blend(means, [1 / len(means)] * len(means)), first.count)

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
