"""Several learners in each generation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from deeplinear.core.run import Run
from deeplinear.errors import invalid
from deeplinear.options.chains import DeclaredPopulation


@dataclass(frozen=True)
class Population(DeclaredPopulation):
    """Several learners in each generation, each taught the mean of its parents' outputs.

    Args:
        size: Learners in each generation.
        parents: How many of the last generation teach each child; all, for None.
    """

    #: Whether all members of a generation have one lesson, and then `meet`.
    shares_lesson: ClassVar[bool] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.parents is not None and self.parents > self.size:
            raise invalid("parents", f"at most the population, {self.size}", self.parents)

    @property
    def renewed(self) -> bool:
        """Whether each generation is made of new learners."""
        return True

    def meet(self, runs: Sequence[Run], rng: np.random.Generator) -> Sequence[Run]:
        """The members of a generation after whatever they do together; here, nothing."""
        return runs

    def teachers(self, generation: Sequence[Run], rng: np.random.Generator) -> Sequence[Run]:
        """One child's parents, drawn without replacement."""
        if self.parents in (None, self.size):
            return generation
        chosen = rng.choice(self.size, self.parents, replace=False)
        return [generation[index] for index in np.sort(chosen)]
