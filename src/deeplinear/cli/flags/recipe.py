"""The flags of a recipe, made from the declarations in `deeplinear.options`."""

import dataclasses
import typing
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, cast

import typer

from deeplinear.cli.flags.declaring import listed
from deeplinear.options.declaring import Option
from deeplinear.options.parts import (
    GROUPS,
    OPTIONS,
    DeclaredNetwork,
    DeclaredPopulation,
    DeclaredRecipe,
    keys_of,
)

if TYPE_CHECKING:
    from deeplinear.chains.recipe import Recipe

_PANELS = {
    "network": "The network",
    "training": "Training",
    "chain": "The chain",
    "channel": "The channel",
}


class DeclaredFlags:
    """A set of flags, each a key of `Recipe.from_options`. Give it its keys with `with_keys`."""

    def given(self) -> dict[str, Any]:
        """The options whose flags were set, with lists split at their commas."""
        return {
            key: _value(OPTIONS[key], value)
            for key, value in vars(self).items()
            if value != OPTIONS[key].default
        }

    def recipe(self, *others: "DeclaredFlags", **more: Any) -> "Recipe":
        """The recipe of these flags and the `others`; `more` goes to `Recipe.from_options`."""
        from deeplinear.chains.recipe import Recipe

        given = {key: value for flags in (self, *others) for key, value in flags.given().items()}
        return Recipe.from_options(**given, **more)


_Flags = TypeVar("_Flags", bound=DeclaredFlags)


def with_keys(keys: Iterable[str]) -> Callable[[type[_Flags]], type[_Flags]]:
    """Make the class a dataclass with a flag for each key."""

    def decorate(flags: type[_Flags]) -> type[_Flags]:
        flags.__annotations__ = {key: flag_for(key) for key in keys}
        for key in flags.__annotations__:
            setattr(flags, key, OPTIONS[key].default)
        return dataclasses.dataclass(frozen=True)(flags)

    return decorate


def flag_for(key: str) -> Any:
    """The annotation from which Typer makes the flag of an option."""
    option, name = OPTIONS[key], "--" + key.replace("_", "-")
    kind = option.kind
    if option.repeated_flag:
        name, kind = option.repeated_flag, list[str] | None
    elif kind == bool | None:
        name += f"/--no-{name[2:]}"
    elif kind not in (bool, int, float, int | None, float | None):
        kind = str | None
    panel = next(_PANELS[group] for group, keys in GROUPS.items() if key in keys)
    return Annotated[
        kind,
        typer.Option(
            name,
            help=option.help,
            metavar=option.metavar,
            show_default=bool(option.default),
            rich_help_panel=panel,
        ),
    ]


def _value(option: Option, value: Any) -> Any:
    takes_list = any(typing.get_origin(one) is Sequence for one in typing.get_args(option.kind))
    if takes_list and isinstance(value, str) and len(parts := listed(value)) > 1:
        return parts
    return value


if TYPE_CHECKING:
    from deeplinear.learners.linear.network import Network
    from deeplinear.learners.protocol import Learner

    Depth = int
    Pi0 = float | None
    Seed = int
else:
    Depth, Pi0, Seed = map(flag_for, ("depth", "pi0", "seed"))


@with_keys(keys_of(DeclaredNetwork))
class NetworkOptions(DeclaredFlags):
    """A linear network."""

    def network(self) -> "Network":
        """The network that the flags describe."""
        return cast("Network", self.recipe().learner)


@with_keys(GROUPS["network"])
class LearnerOptions(DeclaredFlags):
    """Any learner that the command line offers."""

    def learner(self) -> "Learner":
        """The learner that the flags describe."""
        return self.recipe().learner


@with_keys([*GROUPS["training"], "seed"])
class TrainingOptions(DeclaredFlags):
    """A schedule and a seed."""

    seed: int

    def keywords(self) -> dict[str, Any]:
        """The arguments for `learn` or `iterate`."""
        recipe = self.recipe()
        return {**vars(recipe.schedule), "seed": recipe.seed}


Tolerance = Annotated[
    float | None,
    typer.Option(
        help="How near a kept mode stays to its asymptote, and a lost one to 0.",
        rich_help_panel="The chain",
    ),
]


@with_keys(key for key in GROUPS["chain"] if key != "seed")
class ChainOptions(DeclaredFlags):
    """Generations, and who teaches whom."""


@with_keys(key for key in keys_of(DeclaredRecipe, DeclaredPopulation) if key != "seed")
class NetworkChainOptions(DeclaredFlags):
    """The same without the talking, for a command whose learners are networks."""

    def keywords(self) -> dict[str, Any]:
        """The arguments for `iterate`, but for the channel."""
        recipe = self.recipe()
        return {key: getattr(recipe, key) for key in ("generations", "same_start", "population")}


@with_keys(GROUPS["channel"])
class ChannelOptions(DeclaredFlags):
    """What passes between generations."""


@with_keys(key for key in GROUPS["channel"] if key != "taught")
class SpeechOptions(DeclaredFlags):
    """The channel, for a command that sets the size of the lessons itself."""

    def keywords(self) -> dict[str, Any]:
        """The arguments for `build_channel`."""
        from deeplinear.options.parts import given_options

        return given_options(self.given(), as_text=True)
