"""A recipe: everything that makes a run or a chain, but for the data."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self, cast

from deeplinear.chains import recipe_format, run_files
from deeplinear.chains.loop import carry_out
from deeplinear.chains.population import Population
from deeplinear.channels.pipeline import Pipeline, as_pipeline, channel_from
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import Chain, Run
from deeplinear.core.schedule import Schedule
from deeplinear.errors import InputError, NotApplicableError, invalid
from deeplinear.learners.estimators import Estimator, is_estimator
from deeplinear.learners.linear.network import Network
from deeplinear.learners.protocol import Learner, require_descent, with_hooks
from deeplinear.options import parts
from deeplinear.options.declaring import UNRECORDED
from deeplinear.options.parts import DeclaredGroup, DeclaredNetwork, DeclaredPopulation, Training
from deeplinear.results.parts import Detail

DEFAULT_GENERATIONS = 10


@dataclass(frozen=True)
class Recipe(parts.DeclaredRecipe):
    """Everything that makes a run or a chain, but for the data. Immutable.

    Every run and chain has its own as `.recipe`, with all defaults worked out.

    Args:
        learner: A `Network` (the default), a scikit-learn estimator, or any other `Learner`.
        schedule: A `Schedule`, or a `Training` whose open settings follow from the data.
        channel: What passes between generations, as in `iterate`. It is kept as a `Pipeline`.
        population: A `Population`, or the number of learners in each generation.
        generations: How many learners in turn. With None there is one learner, and no chain.
        same_start: Reuse the first generation's random weights, in place of new ones.
        seed: Each generation and channel draws from a stream of its own, made from this.
        place: The generation and member whose random start a single learner takes. It lets one
            learner of a chain be repeated by itself.
        notes: Remarks for the result's notes. They are no part of the recipe's identity.

    Examples:
        >>> import dataclasses
        >>> import deeplinear as dl
        >>> data = dl.datasets.compositional()
        >>> chain = dl.iterate(data, dl.Network(hidden=16), generations=3)
        >>> again = dl.Recipe.from_dict(chain.recipe.to_dict()).run(data)
        >>> bool((again.final_strengths == chain.final_strengths).all())
        True
        >>> len(dataclasses.replace(chain.recipe, seed=1, generations=5).run(data))
        5
    """

    learner: Learner = field(default_factory=Network)
    schedule: Schedule | Training = field(default_factory=Training)
    channel: Pipeline = field(default_factory=Pipeline)
    population: Population = field(default_factory=Population)
    place: tuple[int, int] = field(default=(0, 0), kw_only=True)
    notes: tuple[str, ...] = field(
        default=(), kw_only=True, repr=False, compare=False, metadata=UNRECORDED
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if is_estimator(self.learner):
            object.__setattr__(self, "learner", Estimator(self.learner))
        with_hooks(self.learner)  # Refuses whatever cannot be fitted.
        if not isinstance(self.schedule, Schedule | Training):
            raise invalid("schedule", "a Schedule or a Training", self.schedule)
        object.__setattr__(self, "channel", as_pipeline(self.channel))
        object.__setattr__(self, "place", tuple(self.place))
        if not isinstance(self.population, Population):
            object.__setattr__(self, "population", Population(self.population))

    def run(self, data: Dataset, *, method: str | None = None) -> Run | Chain:
        """Carry the recipe out.

        Args:
            data: What the first learner is taught.
            method: How to solve the learner, in place of its own method.

        Returns:
            A `Chain` if the recipe has `generations`, else a `Run`.

        Raises:
            NotApplicableError: If the recipe was saved, and `needs` objects of the user's own.
        """
        if self.needs:
            raise NotApplicableError(
                f"This recipe needs {' and '.join(self.needs)}, which a file cannot hold. "
                "In Python, pass them to deeplinear.load or Recipe.from_dict as own=[…], or put "
                "them in with dataclasses.replace."
            )
        chain_only = self.channel != Pipeline() or self.population.size > 1 or self.same_start
        if self.generations is None and chain_only:
            raise InputError(
                "A channel, a population and `same_start` are for chains. Give `generations`."
            )
        return carry_out(self, data, method)

    def run_chain(self, data: Dataset, *, method: str | None = None) -> Chain:
        """`run`, for ten generations if the recipe does not say how many."""
        recipe = self if self.generations else replace(self, generations=DEFAULT_GENERATIONS)
        return cast(Chain, recipe.run(data, method=method))

    @property
    def needs(self) -> list[str]:
        """The objects of the user's own that were left behind when the recipe was saved."""
        return list(dict.fromkeys(one.description for one in recipe_format.absent_parts(self)))

    def place_of(self, generation: int, member: int) -> tuple[int, int]:
        """The generation and member whose random start this learner takes."""
        if self.generations is None:
            return self.place
        return (0 if self.same_start else generation, member)

    def of_one_learner(self, place: tuple[int, int]) -> "Recipe":
        """The recipe of the learner that takes the random start of `place`, given its lesson."""
        if self.population.shares_lesson:
            raise NotApplicableError(
                "One member of a group that talks cannot be run alone. Use the chain's recipe."
            )
        return Recipe(self.learner, self.schedule, seed=self.seed, place=place)

    @staticmethod
    def save(result: Run | Chain, path: str | os.PathLike[str]) -> Path:
        """Write a result with its recipe. Runs and chains save themselves through this."""
        return run_files.save(result, path)

    def to_dict(self) -> dict[str, Any]:
        """The recipe as plain JSON. An object of your own is named there, but not held."""
        return cast(dict[str, Any], recipe_format.encode(self))

    @classmethod
    def from_dict(cls, entries: Mapping[str, Any], *, own: Iterable[Any] = ()) -> "Recipe":
        """The inverse of `to_dict`.

        Args:
            entries: What `to_dict` gave.
            own: The learners, steps and functions of your own that the recipe names.

        Returns:
            The recipe. If an object of your own is lacking, it `needs` that, and refuses to run.
        """
        if not isinstance(entries, Mapping) or entries.get("kind", "Recipe") != "Recipe":
            raise invalid("entries", "a dictionary from Recipe.to_dict", entries)
        return cast(Recipe, recipe_format.decode({"kind": "Recipe", **entries}, own=list(own)))

    @classmethod
    def from_options(
        cls,
        *,
        words: bool = False,
        learner: Learner | None = None,
        steps: Sequence[Any] = (),
        **options: Any,
    ) -> Self:
        """The recipe that the command line makes of its flags, and a sweep of its keys.

        Args:
            words: Whether the data are a lexicon, whose outputs are decoded unless `decode=False`.
            learner: A learner of your own, in place of the network's options.
            steps: Steps of your own, which follow those that the options ask for.
            **options: By their names as flags, with _ for -.

        Returns:
            The recipe. Its `notes` name the options that have no effect.

        Examples:
            >>> import deeplinear as dl
            >>> dl.Recipe.from_options(hidden=32, mix=0.1, generations=5).channel.steps
            (Mix(share=0.1),)
        """
        given = parts.given_options(options, as_text=True)
        if words:
            given.setdefault("decode", True)
        channel, notes = channel_from(given)
        if not words and given.get("decode") is False:
            notes.append("`decode=False` has no effect on a table, which is decoded only if asked.")
        talks = parts.is_asked_for(DeclaredGroup, given, but=parts.keys_of(DeclaredPopulation))
        if talks and learner is None and not given.keys() & parts.GROUPS["network"].keys():
            learner = parts.public_class(parts.DeclaredSpeaker.public_name)()
            notes.append(Detail("The pairs talk as the default speaker. `speaker` gives another."))
        return cls(
            learner_from(given, learner),
            parts.build(Training, given),
            as_pipeline([channel, as_pipeline(steps)]),
            parts.build(DeclaredGroup if talks else DeclaredPopulation, given),
            notes=tuple(notes),
            **{key: given[key] for key in parts.keys_of(parts.DeclaredRecipe) if key in given},
        )


def learner_from(given: Mapping[str, Any], own: Learner | None = None) -> Learner:
    """The learner of the `given` options, or else the user's `own`."""
    named = [key for key in parts.GROUPS["network"] if key in given]
    if own is not None:
        if named:
            raise InputError(f"A learner of your own has its own settings. Leave out `{named[0]}`.")
        return own
    shared = parts.keys_of(DeclaredNetwork)
    asked = [one for one in parts.LEARNERS if parts.is_asked_for(one, given, but=shared)]
    if len(asked) > 1:
        one, other = (
            next(key for key in parts.keys_of(learner) if key in given and key not in shared)
            for learner in asked[:2]
        )
        raise InputError(
            f"`{one}` and `{other}` are for different learners. Give only one of them."
        )
    learner = asked[0] if asked else DeclaredNetwork
    if "network" in parts.public_class(learner.public_name).__dataclass_fields__:
        network = parts.build(DeclaredNetwork, given)
        return cast(Learner, parts.build(learner, given, network=network))
    name = learner.public_name.rpartition(".")[2]
    for key in set(named) - set(parts.keys_of(learner)):
        if key != "method" or learner is parts.DeclaredSpeaker:
            raise InputError(f"`{key}` has no effect on the {name}. Leave it out.")
        require_descent(f"The {name}", given[key])
    return cast(Learner, parts.build(learner, given))
