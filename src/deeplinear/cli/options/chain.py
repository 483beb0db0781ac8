"""The flags that describe a chain."""

from typing import Annotated, Any

import typer

from deeplinear.cli.options.declared import DeclaredFlags, with_keys
from deeplinear.options.chains import DeclaredPopulation, DeclaredRecipe
from deeplinear.options.table import GROUPS, keys_of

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
        from deeplinear.options.table import given_options

        return given_options(self.given(), as_text=True)
