"""Several learners in each generation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from deeplinear.core.run import Run
from deeplinear.errors import invalid, whole_number


@dataclass(frozen=True)
class Population:
    """`size` learners a generation, each taught by `parents` of the last (by all, for None)."""

    size: int = 1
    parents: int | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "size", whole_number("population", self.size))
        if self.parents is not None and whole_number("parents", self.parents) > self.size:
            raise invalid("parents", f"at most the population, {self.size}", self.parents)

    def teachers(self, generation: Sequence[Run], rng: np.random.Generator) -> Sequence[Run]:
        """One child's parents, drawn without replacement."""
        if self.parents in (None, self.size):
            return generation
        chosen = rng.choice(self.size, self.parents, replace=False)
        return [generation[index] for index in np.sort(chosen)]
