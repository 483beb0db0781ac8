"""A planning problem, and an answer to it."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

from deeplinear import theory
from deeplinear.channels.pipeline import Step
from deeplinear.errors import NotApplicableError
from deeplinear.learners.defaults import default_rate
from deeplinear.learners.linear.conditions import BATCHES
from deeplinear.learners.linear.network import Network
from deeplinear.planning.goal import Goal

#: Where the start may be lowered, it is lowered until this many generations are enough.
SHORT_CHAIN = 10


@dataclass(frozen=True, eq=False)
class Request:
    """A goal, and the settings that the user fixed. See `deeplinear.plan`.

    Attributes:
        learner: The network as the user described it, with its method settled.
        may_lower: Whether the plan may choose a smaller start than the learner's.
        chose_method: Whether the user left the method open.
        rough: Whether trials are so slow that the edges of a window are found only to 2%.
        holding_out: The chain's steps that hold items out. The goal's data give those no weight.
    """

    goal: Goal
    learner: Network
    may_lower: bool
    tolerance: float | None
    generations: int | None
    max_generations: int
    rate: float | None
    mix: float
    same_start: bool
    batch_size: int | None
    chose_method: bool = False
    rough: bool = False
    holding_out: tuple[Step, ...] = ()

    @cached_property
    def network(self) -> Network:
        """The learner with every setting worked out."""
        return self.learner.prepare(self.goal.data, None, BATCHES if self.batch_size else None)[0]

    @property
    def pi0(self) -> float:
        """The network's starting strength."""
        assert self.network.pi0 is not None
        return self.network.pi0

    @cached_property
    def step(self) -> float:
        """The user's rate, or else the default one."""
        return self.rate or default_rate(self.goal.data, self.learner.depth)

    @property
    def simulated(self) -> bool:
        """Whether the plan is for real networks, not the closed form."""
        return self.learner.method != "theory"

    @cached_property
    def closed_form_holds(self) -> bool:
        """Whether `window` describes this network, but for its spread and its finite steps."""
        try:
            self.learner.prepare(self.goal.data, "theory")
        except NotApplicableError:
            return False
        return True

    def window(self, generations: int, pi0: float | None = None) -> tuple[float, float]:
        """The closed form's window of time. On misaligned data it is only an estimate."""
        goal, spectrum = self.goal, self.goal.data.spectrum
        values, variances = spectrum.singular_values, spectrum.input_variances
        return theory.window(
            generations, goal.cut, goal.tolerance, values, variances, pi0 or self.pi0,
            self.learner.depth, self.mix,
        )  # fmt: skip

    def starting_at(self, *, pi0: float | None = None, scale: float | None = None) -> "Request":
        """The same request with the start fixed at a strength, or at a scale of weights."""
        learner = replace(self.learner, pi0=pi0, init_scale=scale)
        return replace(self, learner=learner, may_lower=False)


@dataclass(frozen=True)
class Solution:
    """A bottleneck that meets a request.

    Attributes:
        request: The request that it meets, with the start as chosen.
        confirmed: How many new seeds were tried, all meeting the goal.
    """

    request: Request
    generations: int
    time_min: float
    time_max: float
    epochs: int
    rate: float
    confirmed: int = 0
    notes: tuple[str, ...] = ()


def middle(low: float, high: float) -> float:
    """Where to stop within a window: halfway, but not far into a very wide one."""
    return min((low + high) / 2, 1.5 * low) if low else min(high / 2, 1.0)


def whole_epochs(low: float, high: float, rate: float) -> int | None:
    """A number of epochs well inside a window of time; None if the steps pass over it."""
    epochs = max(1, round(middle(low, high) / rate), math.ceil(low / rate))
    return epochs if low <= epochs * rate < high else None
