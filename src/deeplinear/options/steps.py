"""The steps that flags and sweeps offer. Each class here is a base of the step itself."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal

from deeplinear.options.declaring import Declared, Option


@dataclass(frozen=True)
class DeclaredNoise(Declared):
    public_name = "channels.Noise"

    scale: Annotated[
        float, Option("Gaussian noise on the outputs.", key="noise", least=0, off=0.0, metavar="SD")
    ]


@dataclass(frozen=True)
class DeclaredDecode(Declared):
    public_name = "channels.Decode"
    switch = Option(
        "Pass on words, or a table's own values. The default for a lexicon.",
        key="decode",
        kind=bool | None,
    )

    temperature: Annotated[float, Option("Decode by sampling at this temperature.", least=0)] = 0.0


@dataclass(frozen=True)
class DeclaredMutate(Declared):
    public_name = "channels.Mutate"

    rate: Annotated[
        float,
        Option("The chance that a word's symbol is replaced.", "mutate", least=0, most=1, off=0.0),
    ]


@dataclass(frozen=True)
class DeclaredAccumulate(Declared):
    public_name = "channels.Accumulate"
    switch = Option(
        "Teach the original data and every ancestor's outputs.",
        key="accumulate",
        kind=bool,
        default=False,
    )


@dataclass(frozen=True)
class DeclaredMix(Declared):
    public_name = "channels.Mix"

    share: Annotated[
        float,
        Option("The original data's share of a child's targets.", "mix", least=0, most=1, off=0.0),
    ]


@dataclass(frozen=True)
class DeclaredFilter(Declared):
    public_name = "channels.Filter"
    switch = Option("Of meanings that share a word, teach one.", "filter", kind=bool, default=False)


@dataclass(frozen=True)
class DeclaredListen(Declared):
    public_name = "channels.Listen"

    choices: Annotated[
        int,
        Option("Teach only what a listener picks out among so many meanings.", "listener", least=2),
    ]


@dataclass(frozen=True)
class DeclaredSample(Declared):
    public_name = "channels.Sample"

    taught: Annotated[int, Option("How many meanings each child is taught.", least=1)]
    by: Annotated[
        str | Sequence[float],
        Option(
            "How they are drawn: uniform, or by frequency.",
            key="sample",
            least=0,
            kind=Literal["uniform", "frequency"] | Sequence[float],
        ),
    ] = "uniform"
    distinct: Annotated[
        bool, Option("In drawing them, pass over a word that is already taught.", "distinct_words")
    ] = field(default=False, kw_only=True)


@dataclass(frozen=True)
class DeclaredTokens(Declared):
    public_name = "channels.Tokens"

    count: Annotated[
        int, Option("How many tokens each child hears.", key="tokens", least=1, most=10**12)
    ]


#: In the order in which they act. Giving a step's switch, or any of its options, asks for it.
STEPS: tuple[type[Declared], ...] = (
    DeclaredNoise,
    DeclaredDecode,
    DeclaredMutate,
    DeclaredAccumulate,
    DeclaredMix,
    DeclaredListen,
    DeclaredFilter,
    DeclaredSample,
    DeclaredTokens,
)
ORDER = Option(
    "filter-first or sample-first.",
    key="order",
    kind=Literal["filter-first", "sample-first"],
    default="filter-first",
)
