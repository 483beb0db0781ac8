"""The flags that say what passes between generations."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from deeplinear.channels.pipeline import Pipeline


def _channel(text: str, *names: str, **options: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="The channel", **options)


@dataclass(frozen=True)
class ProductionOptions:
    """What a parent says."""

    noise: Annotated[float, _channel("Gaussian noise on the outputs.", metavar="SD")] = 0.0
    decode: Annotated[
        bool | None,
        _channel(
            "Pass on words, or a table's own values. The default for a lexicon.",
            "--decode/--no-decode",
            show_default=False,
        ),
    ] = None
    temperature: Annotated[float, _channel("Decode by sampling at this temperature.")] = 0.0
    mutate: Annotated[float, _channel("The chance that a word's symbol is replaced.")] = 0.0

    def keywords(self, words: bool) -> dict[str, Any]:
        """The arguments for `build_channel`. A lexicon's `words` are decoded unless refused."""
        return vars(self) | ({"decode": True} if words and self.decode is None else {})


@dataclass(frozen=True)
class SelectionOptions:
    """How a child's meanings are chosen."""

    filter: Annotated[bool, _channel("Of meanings that share a word, teach one.", "--filter")] = (
        False
    )
    sample: Annotated[str, _channel("uniform, or by frequency (--weight).")] = "uniform"
    order: Annotated[str, _channel("filter-first or sample-first.")] = "filter-first"


@dataclass(frozen=True)
class ChannelOptions:
    """All the steps but mixing, which is among the chain's flags."""

    production: ProductionOptions
    selection: SelectionOptions
    taught: Annotated[int | None, _channel("How many meanings each child is taught.")] = None

    def channel(self, mix: float = 0.0, *, words: bool = False) -> "Pipeline":
        """The channel that the flags describe."""
        from deeplinear.channels.building import build_channel

        spoken = self.production.keywords(words)
        return build_channel(**spoken, **vars(self.selection), mix=mix, taught=self.taught)
