"""The flags that describe a learner and its training."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

from deeplinear.cli.options.groups import numbers
from deeplinear.cli.options.linear_variants import VariantOptions
from deeplinear.cli.options.nonlinear import NonlinearOptions
from deeplinear.errors import InputError

if TYPE_CHECKING:
    from deeplinear.learners.linear.network import Network
    from deeplinear.learners.protocol import Learner


def _network(text: str, *names: str, **options: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="The network", **options)


def _training(text: str, **options: Any) -> Any:
    return typer.Option(help=text, rich_help_panel="Training", **options)


Depth = Annotated[int, _network("Weight matrices; 1 is shallow.")]
Pi0 = Annotated[float | None, _network("The starting strength of every mode.")]
Seed = Annotated[int, _training("The seed of all randomness.")]


@dataclass(frozen=True)
class NetworkOptions:
    """A linear network."""

    depth: Depth = 2
    hidden: Annotated[
        str | None, _network("Hidden units, or a list with one for each layer.", metavar="N")
    ] = None
    init_scale: Annotated[
        str | None, _network("The starting weights' standard deviation, or a list.", metavar="SD")
    ] = None
    pi0: Pi0 = None
    start: Annotated[str | None, _network("random, or aligned with the modes.")] = None
    method: Annotated[str, _network("theory, forecast, descent, flow or auto.")] = "auto"

    def network(self) -> "Network":
        """The network that the flags describe."""
        from deeplinear.learners.linear.network import Network

        return Network(
            self.depth,
            numbers("--hidden", self.hidden),
            numbers("--init-scale", self.init_scale),
            self.pi0,
            self.start and self.start.strip().lower(),
            self.method.strip().lower(),
        )


@dataclass(frozen=True)
class LearnerOptions:
    """Any learner that the command line offers."""

    linear: NetworkOptions
    variants: VariantOptions
    nonlinear: NonlinearOptions

    def learner(self) -> "Learner":
        """The learner that the flags describe."""
        network = self.linear.network()
        variant, nonlinear = self.variants.learner(network), self.nonlinear.learner(network)
        if variant is not None and nonlinear is not None:
            raise InputError("--module and --rule are for linear networks. Leave out --activation.")
        return variant or nonlinear or network


@dataclass(frozen=True)
class TrainingOptions:
    """A schedule and a seed."""

    epochs: Annotated[int | None, _training("Passes through the data for each learner.")] = None
    rate: Annotated[float | None, _training("The learning rate.")] = None
    batch_size: Annotated[int | None, _training("Items in a step; 1 is online learning.")] = None
    records: Annotated[
        str | None, _training("How many epochs to record, or a list of them.", metavar="N")
    ] = None
    seed: Seed = 0

    def keywords(self) -> dict[str, Any]:
        """The arguments for `learn` or `iterate`."""
        return {**vars(self), "records": numbers("--records", self.records)}
