"""The flags of a recipe, made from the declarations in `deeplinear.options`."""

import dataclasses
import typing
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from deeplinear.cli.flags.declaring import Flags, flag, listed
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
TOLERANCE = flag(
    "How near a kept mode stays to its asymptote, and a lost one to 0.", panel="The chain"
)


class DeclaredFlags(Flags):
    """A set of flags, each a key of `Recipe.from_options`. Give it its keys with `with_keys`."""

    def given(self) -> dict[str, Any]:
        """The options whose flags were set, with lists split at their commas."""
        return {key: _value(OPTIONS[key], value) for key, value in super().given().items()}

    def recipe(self, *others: "DeclaredFlags", **more: Any) -> "Recipe":
        """The recipe of these flags and the `others`; `more` goes to `Recipe.from_options`."""
        from deeplinear.chains.recipe import Recipe

        given = {key: value for flags in (self, *others) for key, value in flags.given().items()}
        return Recipe.from_options(**given, **more)


_Flags = TypeVar("_Flags", bound=DeclaredFlags)


def with_keys(keys: Iterable[str]) -> Callable[[type[_Flags]], type[_Flags]]:
    """Make the class a dataclass with a flag for each key."""

    def decorate(flags: type[_Flags]) -> type[_Flags]:
        flags.__annotations__ = {key: _typed_as(OPTIONS[key]) for key in keys}
        for key in flags.__annotations__:
            setattr(flags, key, flag_for(key))
        return dataclasses.dataclass(frozen=True)(flags)

    return decorate


def flag_for(key: str) -> Any:
    """The flag of an option."""
    option = OPTIONS[key]
    panel = next(_PANELS[group] for group, keys in GROUPS.items() if key in keys)
    return flag(
        option.help, option.metavar, default=option.default, name=option.repeated_flag, panel=panel
    )


def _typed_as(option: Option) -> Any:
    """The type that Typer parses. Choices and lists arrive as text."""
    if option.repeated_flag:
        return list[str] | None
    plain = option.kind in (bool, int, float, bool | None, int | None, float | None)
    return option.kind if plain else str | None


def _value(option: Option, value: Any) -> Any:
    takes_list = any(typing.get_origin(one) is Sequence for one in typing.get_args(option.kind))
    if takes_list and isinstance(value, str) and len(parts := listed(value)) > 1:
        return parts
    return value


@with_keys(keys_of(DeclaredNetwork))
class NetworkOptions(DeclaredFlags):
    """A linear network."""


@with_keys(GROUPS["network"])
class LearnerOptions(DeclaredFlags):
    """Any learner that the command line offers."""


@with_keys([*GROUPS["training"], "seed"])
class TrainingOptions(DeclaredFlags):
    """A schedule and a seed."""

    seed: int


@with_keys(key for key in GROUPS["chain"] if key != "seed")
class ChainOptions(DeclaredFlags):
    """Generations, and who teaches whom."""


@with_keys(key for key in keys_of(DeclaredRecipe, DeclaredPopulation) if key != "seed")
class NetworkChainOptions(DeclaredFlags):
    """The same without the talking, for a command whose learners are networks."""


@with_keys(GROUPS["channel"])
class ChannelOptions(DeclaredFlags):
    """What passes between generations."""


@with_keys(key for key in GROUPS["channel"] if key != "taught")
class SpeechOptions(DeclaredFlags):
    """The channel, for a command that sets the size of the lessons itself."""
