"""The flags that describe a learner and its training."""

from typing import TYPE_CHECKING, Any, cast

from deeplinear.cli.options.declared import DeclaredFlags, flag_for, with_keys
from deeplinear.options.learners import DeclaredNetwork
from deeplinear.options.table import GROUPS, keys_of

if TYPE_CHECKING:
    from deeplinear.learners.linear.network import Network
    from deeplinear.learners.protocol import Learner

    Depth = int
    Pi0 = float | None
    Seed = int
else:
    Depth, Pi0, Seed = map(flag_for, ("depth", "pi0", "seed"))


@with_keys(keys_of(DeclaredNetwork))
class NetworkOptions(DeclaredFlags):
    """A linear network."""

    def network(self) -> "Network":
        """The network that the flags describe."""
        return cast("Network", self.recipe().learner)


@with_keys(GROUPS["network"])
class LearnerOptions(DeclaredFlags):
    """Any learner that the command line offers."""

    def learner(self) -> "Learner":
        """The learner that the flags describe."""
        return self.recipe().learner


@with_keys([*GROUPS["training"], "seed"])
class TrainingOptions(DeclaredFlags):
    """A schedule and a seed."""

    seed: int

    def keywords(self) -> dict[str, Any]:
        """The arguments for `learn` or `iterate`."""
        recipe = self.recipe()
        return {**vars(recipe.schedule), "seed": recipe.seed}
