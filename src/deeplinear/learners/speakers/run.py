"""What one speaker of a chain learned and said."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import Run
from deeplinear.errors import InputError, NotApplicableError
from deeplinear.learners.protocol import Filled, Learner
from deeplinear.learners.speakers.person import Person
from deeplinear.lexicon.codes import PositionCode, Word
from deeplinear.lexicon.lexicons import coding_of


class WordLearner(Learner):
    """A learner that is taught words and says words, in no steps that could be counted."""

    def fill_schedule(
        self,
        data: Dataset,
        bottleneck: bool,
        epochs: int | None,
        rate: float | None,
        batch_size: int | None,
    ) -> Filled:
        for name, value in {"epochs": epochs, "rate": rate, "batch_size": batch_size}.items():
            if value is not None and (value != 1 or name == "batch_size"):
                raise InputError(
                    f"`{name}` has no effect on a speaker, which has its own training time. "
                    "Leave it out."
                )
        return 1, 1.0, None, ()


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class WordsRun(Run):
    """A run whose outputs are the codes of its last `words`, and 0 before its lesson."""

    words: tuple[Word, ...]

    def outputs(self, epoch: int | None = None) -> Floats:
        return position_code(self.data).encode(self.words) * (self.schedule.epoch(epoch) > 0)

    def predict(self, inputs: Any, epoch: int | None = None) -> Floats:
        known = {row.tobytes(): number for number, row in enumerate(self.data.origin.inputs + 0.0)}
        rows = [known.get(row.tobytes(), -1) for row in self._input_rows(inputs) + 0.0]
        if -1 in rows:
            raise NotApplicableError("A speaker has words only for the meanings of its lexicon.")
        outputs = self.outputs(epoch)[rows]
        return np.asarray(outputs[0] if np.ndim(inputs) == 1 else outputs)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SpeakerRun(WordsRun):
    """A `Speaker`'s run. A conversation goes on from `person`, its state before it was asked."""

    person: Person


def position_code(data: Dataset) -> PositionCode:
    """The code of `data`, which must hold any word up to its length."""
    code = coding_of(data).code
    if type(code) is not PositionCode:
        raise NotApplicableError(
            f"A speaker's words need not fit the {code.name} code. Use `code='position'`."
        )
    return code
