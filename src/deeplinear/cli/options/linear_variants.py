"""The flags for modular networks and other learning rules."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

from deeplinear.errors import InputError, invalid

if TYPE_CHECKING:
    from deeplinear.learners.linear.network import Network
    from deeplinear.learners.protocol import Learner


def _variant(flag: str, metavar: str, text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=text, rich_help_panel="The network")


@dataclass(frozen=True)
class VariantOptions:
    """Linear networks that are split into modules, or that learn by another rule."""

    module: Annotated[
        list[str] | None,
        _variant("--module", "IN:OUT", "A module between blocks, such as all:a+b. Repeat it."),
    ] = None
    rule: Annotated[
        str | None,
        _variant(
            "--rule", "NAME", "contrastive-hebbian, predictive-coding, hebbian, anti-hebbian."
        ),
    ] = None
    rule_strength: Annotated[
        float | None, _variant("--rule-strength", "SIZE", "The size of the rule's γ or κ.")
    ] = None

    def learner(self, network: "Network") -> "Learner | None":
        """The learner that the flags make of `network`; None if none of them is set."""
        if self.rule is not None and self.module:
            raise InputError(
                "Modules learn by gradient descent. Give --module or --rule, not both."
            )
        if self.rule is not None:
            from deeplinear.learners.rules import RuleNetwork

            return RuleNetwork(self.rule, network, self.rule_strength)
        if self.rule_strength is not None:
            raise InputError("--rule-strength is the size of a rule's term. Give --rule as well.")
        if self.module:
            from deeplinear.learners.modular import Modular, Module

            return Modular([Module(*block_pair("--module", one)) for one in self.module], network)
        return None


def block_pair(flag: str, text: str) -> tuple[list[str] | None, list[str] | None]:
    """IN:OUT as input blocks and output blocks. A side is `all` (None), or names joined by +."""
    sides = [[name.strip() for name in side.split("+")] for side in text.split(":")]
    if len(sides) != 2 or not all(name for side in sides for name in side):
        raise invalid(
            flag, "INPUT_BLOCKS:OUTPUT_BLOCKS, such as compositional:all or all:a+b", text
        )
    inputs, outputs = (None if side == ["all"] else side for side in sides)
    return inputs, outputs
