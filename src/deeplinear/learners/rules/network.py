"""The learner: its rule, its network and its defaults."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from deeplinear.core.dataset import Dataset
from deeplinear.core.schedule import Schedule
from deeplinear.errors import InputError, NotApplicableError, invalid
from deeplinear.learners.linear.conditions import require_schedule
from deeplinear.learners.linear.network import Network
from deeplinear.learners.pacing import Pace
from deeplinear.learners.protocol import Filled, Learner
from deeplinear.learners.rules.cost import rule_seconds
from deeplinear.learners.rules.pace import rule_pace
from deeplinear.learners.rules.run import RuleRun
from deeplinear.options.declaring import UNRECORDED
from deeplinear.options.learners import DeclaredRuleNetwork

#: Each rule's (γ, κ).
RULES = {
    "contrastive-hebbian": (1.0, 0.0),
    "predictive-coding": (-1.0, 0.0),
    "hebbian": (0.0, 0.1),
    "anti-hebbian": (0.0, -0.1),
}


@dataclass(frozen=True)
class RuleNetwork(DeclaredRuleNetwork, Learner):
    """A network of depth 2 that learns by a rule other than gradient descent. Always simulated.

    With E = Σyx − WΣx and H = W1Σx, one epoch adds

        ΔW2 = η[E·W1ᵀ + γ(Σy − WΣxWᵀ)W2],    ΔW1 = η[W2ᵀE + Q].

    Q = κ(H − H·W1ᵀW1) for κ > 0; otherwise row i of Q is κ·H_i/(1 + ‖row i of W1‖²).
    At γ = κ = 0 this is gradient descent.

    Args:
        rule: "contrastive-hebbian" (γ = 1), "predictive-coding" (γ = −1), "hebbian" (κ = 0.1) or
            "anti-hebbian" (κ = −0.1).
        network: Its width, start and method, which is "descent" for these steps or "flow" for their
            limit. A seed gives it the weights that it gives that network.
        strength: The size of γ or κ, in place of 1 or 0.1. The rule sets the sign.
        initial_weights: [W_1, W_2], each outputs × inputs.
    """

    network: Network = field(default_factory=Network)
    initial_weights: Sequence[Any] | None = field(
        default=None, repr=False, compare=False, metadata=UNRECORDED
    )
    _pace: Pace | None = field(default=None, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.network, Network):
            raise invalid("network", "a Network", self.network)
        if self.initial_weights is not None:
            given = replace(self.network, initial_weights=self.initial_weights)
            object.__setattr__(self, "network", given)
        if self.depth != 2:
            raise InputError(
                f"The {self.rule} rule is defined for depth 2, and the depth is {self.depth}. "
                "Use `depth=2`."
            )

    @property
    def depth(self) -> int:  # type: ignore[override]
        """Always 2."""
        return self.network.depth

    @property
    def pi0(self) -> float | None:  # type: ignore[override]
        """The network's starting strength."""
        return self.network.pi0

    @property
    def method(self) -> str:
        """The network's method."""
        return self.network.method

    @property
    def coefficients(self) -> tuple[float, float]:
        """(γ, κ)."""
        gamma, kappa = RULES[self.rule]
        if self.strength is None:
            return gamma, kappa
        return float(np.sign(gamma) * self.strength), float(np.sign(kappa) * self.strength)

    def prepare(
        self, data: Dataset, method: str | None = None, must_simulate: str | None = None
    ) -> tuple["RuleNetwork", tuple[str, ...]]:
        """The learner with every setting worked out for `data`, and notes on the choices."""
        what, method = f"The {self.rule} rule", method or self.method
        if method not in ("auto", "descent", "flow"):
            raise NotApplicableError(
                f"{what} cannot be solved by {method!r}. Use `method='descent'` or `method='flow'`."
            )
        method = "descent" if method == "auto" else method
        data.require_rows(what)
        # The network's own notes describe gradient descent.
        learner = RuleNetwork(self.rule, self.network.prepare(data, method)[0], self.strength)
        assert learner.pi0 is not None
        pace = rule_pace(data, *self.coefficients, learner.pi0, flow=method == "flow")
        object.__setattr__(learner, "_pace", pace)
        return learner, ()

    def fill_schedule(
        self,
        data: Dataset,
        bottleneck: bool,
        epochs: int | None,
        rate: float | None,
        batch_size: int | None,
    ) -> Filled:
        """The default rate and epochs allow for the rule's further terms."""
        pace = self._pace or self.prepare(data)[0]._pace
        assert pace is not None
        return pace.fill(data, bottleneck, epochs, rate, batch_size)

    def expected_seconds(self, data: Dataset, schedule: Schedule, later: bool = False) -> float:
        """It is always simulated."""
        hidden = self.network.widths[0]
        return rule_seconds(data.origin, hidden, self.coefficients[0], schedule, self.method)

    def fit(self, data: Dataset, schedule: Schedule, rng: np.random.Generator) -> "RuleRun":
        """Train a fresh network on `data`."""
        if self._pace is None:
            return self.prepare(data)[0].fit(data, schedule, rng)
        require_schedule(self.method, data, self.depth, schedule)
        gamma, kappa = self.coefficients
        own = {"learner": "rule", "rule": self.rule, "gamma": gamma, "kappa": kappa}
        start = self.network.starting_weights(data, rng)
        seed = int(rng.integers(2**52)) if schedule.batch_size else 0
        description = self.network.description() | own
        return RuleRun(data, schedule, description, start=start, shuffle_seed=seed).train()
