"""The flags that turn the linear network into an MLP."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from deeplinear.learners.linear.network import Network
    from deeplinear.nonlinear.mlp import MLP

_PANEL = "Nonlinear units (the extra 'nonlinear')"


@dataclass(frozen=True)
class NonlinearOptions:
    """The hidden units' function, and biases."""

    activation: Annotated[
        str | None, typer.Option(help="tanh, relu, logistic or identity.", rich_help_panel=_PANEL)
    ] = None
    bias: Annotated[
        bool, typer.Option("--bias", help="Train a bias for each unit.", rich_help_panel=_PANEL)
    ] = False

    def learner(self, network: "Network") -> "MLP | None":
        """The MLP of the shape of `network`; None if neither flag was given."""
        if self.activation is None and not self.bias:
            return None
        from deeplinear.nonlinear.mlp import MLP

        activation = "identity" if self.activation is None else self.activation.strip().lower()
        return MLP.like(network, activation, bias=self.bias)
