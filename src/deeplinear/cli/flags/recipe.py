"""The flags of a recipe, made from the declarations in `deeplinear.options`."""

import dataclasses
import typing
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from deeplinear.cli.flags.declaring import Flags, flag, listed
from deeplinear.options.declaring import Option
from deeplinear.options.parts import GROUPS, OPTIONS, DeclaredNetwork, DeclaredPopulation, keys_of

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
    """A set of flags, each a key of `Recipe.from_options`. A subclass names its `keys`."""

    def __init_subclass__(cls, keys: Iterable[str], but: Sequence[str] = ()) -> None:
        cls.__annotations__ = {key: _typed_as(OPTIONS[key]) for key in keys if key not in but}
        for key in cls.__annotations__:
            setattr(cls, key, flag_for(key))
        dataclasses.dataclass(frozen=True)(cls)

    def given(self) -> dict[str, Any]:
        """The options whose flags were set, with lists split at their commas."""
        given = super().given()
        for key, value in given.items():
            kinds = typing.get_args(OPTIONS[key].kind)
            takes_list = any(typing.get_origin(one) is Sequence for one in kinds)
            if takes_list and isinstance(value, str) and listed(value)[1:]:
                given[key] = listed(value)
        return given

    def recipe(self, *others: "DeclaredFlags", **more: Any) -> "Recipe":
        """The recipe of these flags and the `others`; `more` goes to `Recipe.from_options`."""
        from deeplinear.chains.recipe import Recipe

        given = {key: value for flags in (self, *others) for key, value in flags.given().items()}
        return Recipe.from_options(**given, **more)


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


class NetworkOptions(DeclaredFlags, keys=keys_of(DeclaredNetwork)):
    """A linear network."""


class LearnerOptions(DeclaredFlags, keys=GROUPS["network"]):
    """Any learner that the command line offers."""


class TrainingOptions(DeclaredFlags, keys=[*GROUPS["training"], "seed"]):
    """A schedule and a seed."""

    seed: int


class ChainOptions(DeclaredFlags, keys=GROUPS["chain"], but=["seed"]):
    """Generations, and who teaches whom."""


class NetworkChainOptions(
    DeclaredFlags, keys=["generations", "same_start", *keys_of(DeclaredPopulation)]
):
    """The same without the talking, for a command whose learners are networks."""


class ChannelOptions(DeclaredFlags, keys=GROUPS["channel"]):
    """What passes between generations."""


class SpeechOptions(DeclaredFlags, keys=GROUPS["channel"], but=["taught"]):
    """The channel, for a command that sets the size of the lessons itself."""
