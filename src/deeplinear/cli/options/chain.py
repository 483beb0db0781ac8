"""The flags that describe a chain."""

from dataclasses import dataclass
from typing import Annotated, Any

import typer


def _chain(text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="The chain")


Tolerance = Annotated[
    float | None, _chain("How near a kept mode stays to its asymptote, and a lost one to 0.")
]


@dataclass(frozen=True)
class ChainOptions:
    """Generations, and who teaches whom."""

    generations: Annotated[int | None, _chain("Learners in turn; 10 by default.")] = None
    mix: Annotated[float, _chain("The original data's share of each child's targets.")] = 0.0
    same_start: Annotated[
        bool, _chain("Start every generation from the same weights.", "--same-start")
    ] = False
    population: Annotated[int, _chain("Learners in each generation.")] = 1
    parents: Annotated[int | None, _chain("How many of them teach each child; all if unset.")] = (
        None
    )

    def keywords(self) -> dict[str, Any]:
        """The arguments for `iterate`, but for the channel."""
        from deeplinear.transmission.population import Population

        return {
            "generations": self.generations,
            "same_start": self.same_start,
            "population": Population(self.population, self.parents),
        }
