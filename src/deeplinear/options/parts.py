"""The learners, steps and chains that flags and sweeps offer, and their options by key.

Each class is a base of its part. A key is an option's name as a flag and in a sweep.
"""

import importlib
import types
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal, get_args

from deeplinear.errors import InputError, invalid, unknown_name
from deeplinear.options.declaring import UNRECORDED, Declared, Option, options_of, required_fields

Method = Literal["auto", "theory", "forecast", "descent", "flow", "riccati"]
Start = Literal["random", "aligned"]
Activation = Literal["tanh", "relu", "logistic", "identity"]
Rule = Literal["contrastive-hebbian", "predictive-coding", "hebbian", "anti-hebbian"]


@dataclass(frozen=True)
class DeclaredLayers(Declared):
    """The shape and start that linear networks and MLPs share."""

    depth: Annotated[int, Option("Weight matrices; 1 is shallow.", least=1, most=1000)] = 2
    hidden: Annotated[
        int | Sequence[int] | None,
        Option("Hidden units, or a list with one for each layer.", least=1, metavar="N"),
    ] = None
    init_scale: Annotated[
        float | Sequence[float] | None,
        Option("The starting weights' standard deviation, or a list.", above=0, metavar="SD"),
    ] = None
    pi0: Annotated[float | None, Option("The starting strength of every mode.", above=0)] = None
    start: Annotated[
        str | None, Option("random, or aligned with the modes.", kind=Start | None)
    ] = None


@dataclass(frozen=True)
class DeclaredNetwork(DeclaredLayers):
    public_name = "Network"

    method: Annotated[
        str, Option("theory, forecast, riccati, descent, flow or auto.", kind=Method)
    ] = "auto"
    imbalance: Annotated[
        float | None,
        Option("Start two layers with W2ᵀW2 − W1W1ᵀ = B·I; 0 balances them.", metavar="B"),
    ] = field(default=None, kw_only=True)


@dataclass(frozen=True)
class DeclaredMLP(DeclaredLayers):
    public_name = "MLP"

    activation: Annotated[
        str,
        Option(
            "tanh, relu, logistic or identity (the extra 'nonlinear').",
            off="linear",
            kind=Activation,
        ),
    ] = "tanh"
    bias: Annotated[bool, Option("Train a bias for each unit.")] = False


@dataclass(frozen=True)
class DeclaredRuleNetwork(Declared):
    public_name = "RuleNetwork"

    rule: Annotated[
        str,
        Option(
            "contrastive-hebbian, predictive-coding, hebbian or anti-hebbian.",
            off="backpropagation",
            kind=Rule,
        ),
    ]
    network: Any = None
    strength: Annotated[
        float | None,
        Option("The size of the rule's γ or κ.", key="rule_strength", least=0, metavar="SIZE"),
    ] = None


@dataclass(frozen=True)
class DeclaredModular(Declared):
    public_name = "Modular"

    modules: Annotated[
        Any,
        Option(
            "A module between blocks, such as all:a+b. Repeat it.",
            metavar="IN:OUT",
            repeated_flag="--module",
        ),
    ]


@dataclass(frozen=True)
class DeclaredRidge(Declared):
    public_name = "Ridge"

    penalty: Annotated[float, Option("The weight decay, in tokens.", above=0)] = 0.3
    tolerance: Annotated[float, Option("The error left in solving for an item.", above=0)] = 0.01


@dataclass(frozen=True)
class DeclaredSpeaker(Declared):
    public_name = "Speaker"

    file: Annotated[
        str | None,
        Option("Learn words as this fitted speaker does.", "speaker", metavar="SPEAKER.json"),
    ] = field(default=None, kw_only=True, compare=False, repr=False, metadata=UNRECORDED)


#: Learners other than the linear network. Giving an option of its own chooses one. It is built
#: with the network's options too: as its field `network`, or else as fields of their names.
LEARNERS: tuple[type[Declared], ...] = (
    DeclaredMLP,
    DeclaredRuleNetwork,
    DeclaredModular,
    DeclaredSpeaker,
)


def block_pair(parameter: str, text: str) -> tuple[list[str] | None, list[str] | None]:
    """IN:OUT as input blocks and output blocks. A side is `all` (None), or names joined by +."""
    sides = [[name.strip() for name in side.split("+")] for side in text.split(":")]
    if len(sides) != 2 or not all(name for side in sides for name in side):
        raise invalid(
            parameter, "INPUT_BLOCKS:OUTPUT_BLOCKS, such as compositional:all or all:a+b", text
        )
    inputs, outputs = (None if side == ["all"] else side for side in sides)
    return inputs, outputs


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
class DeclaredRealRows(Declared):
    public_name = "channels.RealRows"

    share: Annotated[
        float,
        Option(
            "The share of items taught from the original data.",
            "real_rows",
            least=0,
            most=1,
            off=0.0,
        ),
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
    DeclaredRealRows,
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
        time: u = rate × epochs, in place of the epochs.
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
    time: Annotated[
        float | None, Option("Each learner's training time, rate × epochs.", above=0)
    ] = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.time is not None and self.epochs is not None:
            raise InputError("`time` is rate × epochs. Give either it or `epochs`.")

    def epochs_at(self, rate: float | None) -> int | None:
        """The epochs that were asked for, or those that take the `time`; else None."""
        if self.time is None or rate is None:
            return self.epochs
        return max(1, round(min(self.time / rate, 2 * MOST_EPOCHS)))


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


def _by_key(*declared: type[Declared]) -> dict[str, Option]:
    """As a flag or key, an option may also be left out, or be set to the word that turns it off."""
    options = {option.key: option for one in declared for option in options_of(one)}
    for key, option in options.items():
        if isinstance(option.off, str):
            options[key] = replace(option, kind=Literal[(option.off, *get_args(option.kind))])
    return options


GROUPS: dict[str, dict[str, Option]] = {
    "network": _by_key(DeclaredNetwork, *LEARNERS),
    "training": _by_key(Training),
    "chain": _by_key(DeclaredRecipe, DeclaredGroup, DeclaredPopulation),
    "channel": _by_key(*STEPS) | {ORDER.key: ORDER},
}
OPTIONS = {key: option for group in GROUPS.values() for key, option in group.items()}


def keys_of(*declared: type[Declared]) -> list[str]:
    """The keys of these parts."""
    return list(_by_key(*declared))


def given_options(values: Mapping[str, Any], *, as_text: bool = False) -> dict[str, Any]:
    """The `values` that are not their keys' defaults, each checked under its key's name."""
    given = {}
    for key, value in values.items():
        if key not in OPTIONS:
            raise unknown_name("option", key, OPTIONS)
        option = OPTIONS[key]
        if value is not None and value is not option.default:
            from deeplinear.options.checking import checked

            if (value := checked(option, value, as_text=as_text)) != option.default:
                given[key] = value
    return given


def options_in(*parts: Any) -> dict[str, Any]:
    """The keys that ask for these parts: the values of their fields, where not the defaults."""
    return {
        option.key: value
        for part in parts
        for option in options_of(type(part))
        if option.field and (value := getattr(part, option.field)) not in (option.default, ())
    }


def is_asked_for(
    declared: type[Declared], given: Mapping[str, Any], but: Iterable[str] = ()
) -> bool:
    """Whether any option of the part is given, apart from those in `but`."""
    keys = {option.key for option in options_of(declared)} - set(but)
    return any(given[key] is not False for key in keys & set(given))


def build(declared: type[Declared], given: Mapping[str, Any], **more: Any) -> Any:
    """The part that the `given` options describe; `more` holds fields that are no options."""
    part, options = public_class(declared.public_name), options_of(declared)
    mentioned = [option for option in options if option.key in given]
    for option in options:
        if option.field in required_fields(part) and option.key not in given:
            idle = [one.key for one in mentioned if one.key not in keys_of(DeclaredNetwork)]
            raise InputError(f"`{idle[0]}` has no effect alone. Give `{option.key}` as well.")
    return part.from_options(
        **{one.field: given[one.key] for one in mentioned if one.field}, **more
    )


def public_class(name: str) -> Any:
    """The class whose `public_name` this is, or None. No name leads outside deeplinear."""
    found: Any = importlib.import_module("deeplinear")
    for word in name.split("."):
        if not isinstance(found, types.ModuleType) or word not in getattr(found, "__all__", ()):
            return None
        found = getattr(found, word)
    declared = isinstance(found, type) and issubclass(found, Declared)
    return found if declared and found.public_name == name else None
