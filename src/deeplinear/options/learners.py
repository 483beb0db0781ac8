"""The learners that flags and sweeps offer. Each class here is a base of the learner itself."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from deeplinear.errors import invalid
from deeplinear.options.declaring import UNRECORDED, Declared, Option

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
class DeclaredOnlineNetwork(Declared):
    public_name = "OnlineNetwork"

    depth: Annotated[int, Option("Weight matrices; 1 is shallow.", least=1, most=10)] = 2
    hidden: Annotated[int | None, Option("Hidden units in each layer.", least=1)] = None
    init_scale: Annotated[
        float | None, Option("The starting weights' standard deviation.", above=0)
    ] = None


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
