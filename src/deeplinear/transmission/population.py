"""Several learners in each generation."""

from collections.abc import Sequence
from dataclasses import dataclass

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

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.parents is not None and self.parents > self.size:
            raise invalid("parents", f"at most the population, {self.size}", self.parents)

    def teachers(self, generation: Sequence[Run], rng: np.random.Generator) -> Sequence[Run]:
        """One child's parents, drawn without replacement."""
        if self.parents in (None, self.size):
            return generation
        chosen = rng.choice(self.size, self.parents, replace=False)
        return [generation[index] for index in np.sort(chosen)]
