"""The options of training, and of the chain around the learners."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from deeplinear.options.declaring import Declared, Option

#: Beyond this, epochs are no longer exact as float64.
MOST_EPOCHS = 10**15


@dataclass(frozen=True)
class Training(Declared):
    """A schedule in which whatever is None is worked out from the data, as `learn` describes.

    Args:
        epochs: Passes through the data.
        rate: η, the total step of one epoch.
        records: How many evenly spaced epochs to record, or which.
        batch_size: Items in a step: 1 is online learning, and None the full batch.
    """

    public_name = "Training"

    epochs: Annotated[
        int | None, Option("Passes through the data for each learner.", least=1, most=MOST_EPOCHS)
    ] = None
    rate: Annotated[float | None, Option("The learning rate.", above=0)] = None
    records: Annotated[
        int | Sequence[int] | None,
        Option("How many epochs to record, or a list of them.", least=0, metavar="N"),
    ] = None
    batch_size: Annotated[int | None, Option("Items in a step; 1 is online learning.", least=1)] = (
        None
    )


TIME = Option("Rate × epochs, in place of the epochs.", key="time", above=0, kind=float | None)


@dataclass(frozen=True)
class DeclaredPopulation(Declared):
    public_name = "Population"

    size: Annotated[int, Option("Learners in each generation.", key="population", least=1)] = 1
    parents: Annotated[
        int | None, Option("How many of them teach each child; all if unset.", least=1)
    ] = None


@dataclass(frozen=True)
class DeclaredGroup(DeclaredPopulation):
    public_name = "Group"

    size: Annotated[int, Option(key="population", least=1)] = 2
    rounds: Annotated[
        int,
        Option("Pairs of speakers talk, and each names every meaning so often.", least=1, off=None),
    ] = 2
    choices: Annotated[
        int | None,
        Option("In talking, the meanings that a listener picks from; all if unset.", least=2),
    ] = None
    clarity: Annotated[
        float, Option("In talking, γ: the wish to be understood; 2 if unset.", least=0, off=None)
    ] = 2.0
    closed: Annotated[bool, Option("The same speakers go on talking, with no new learners.")] = (
        False
    )


@dataclass(frozen=True, kw_only=True)
class DeclaredRecipe(Declared):
    public_name = "Recipe"

    generations: Annotated[int | None, Option("Learners in turn; 10 by default.", least=1)] = None
    same_start: Annotated[bool, Option("Start every generation from the same weights.")] = False
    seed: Annotated[int, Option("The seed of all randomness.", least=0)] = 0
