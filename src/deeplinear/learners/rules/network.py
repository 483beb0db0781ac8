"""A network that learns by another rule than gradient descent, and its default schedule.

Gradient descent is the same in any units. These rules are not: γ multiplies the square of the
targets, and κ drives the first layer towards weights of size 1, however small the targets are.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from deeplinear.arrays import largest_singular_value
from deeplinear.core.dataset import Dataset
from deeplinear.core.schedule import Schedule
from deeplinear.core.spectrum import Spectrum
from deeplinear.errors import InputError, NotApplicableError, invalid
from deeplinear.learners.defaults import (
    MOST_SIMULATED,
    Pace,
    awaited_modes,
    default_rate,
    learning_times,
    round_down,
)
from deeplinear.learners.linear.conditions import require_schedule
from deeplinear.learners.linear.network import Network
from deeplinear.learners.protocol import Filled, Learner
from deeplinear.learners.rules.training import RuleRun, rule_seconds
from deeplinear.options.declaring import UNRECORDED
from deeplinear.options.learners import DeclaredRuleNetwork

# η·|γ|·‖Σy‖. With γ > 0 it is the first mode's growth in one step, and is stable below 2/3. With
# γ < 0 it only damps, which needs no accuracy, and is stable below 1.
_CAREFUL, _BOLD_GROWTH, _BOLD_DAMPING = 0.1, 0.25, 0.8
# With κ < 0 a mode creeps up on its asymptote: four fifths take a time of about 8|κ|/δa².
_CREEP = 8
# Outside this range of the top asymptote, a rule is far slower than it is in other units.
_NATURAL = (1, 20)
# The flow's cost grows as the root of the epochs, and up to here it is a matter of seconds.
_MOST_FLOWED = 10_000_000


def rule_pace(data: Dataset, gamma: float, kappa: float, pi0: float, *, flow: bool) -> Pace:
    """The pace of the rule (γ, κ) on `data` from the strength `pi0`, by steps or by `flow`."""
    modes = data.spectrum
    values, variances, ends = modes.singular_values, modes.input_variances, modes.asymptotes
    targets = data.targets * np.sqrt(data.weights)[:, None]
    powers = np.sum((targets @ modes.output_vectors) ** 2, axis=0)

    # Small weights on a mode grow by the top eigenvalue of [[κδ, λ], [λ, γ·UᵀΣyU]].
    mean = (kappa * variances + gamma * powers) / 2
    spread = np.abs(mean) + np.hypot(mean, values)
    growth = np.where(mean >= 0, spread, values**2 / spread)
    # One layer outgrows the other, and has further to go than √a.
    squared_size = np.maximum(ends, np.maximum(abs(gamma) * powers / variances, abs(kappa)))
    speeds = growth * np.log(math.e + ends / pi0) / np.log(math.e + squared_size / pi0)

    times = learning_times(speeds, speeds / ends, pi0, 2)
    if kappa < 0:
        times = times + _CREEP * -kappa / (values * ends)
    if gamma < 0:
        # The final approach is at half the speed of the rise.
        times = times + 2 / variances
    time = float(times[awaited_modes(modes)].max())

    delay = (1 + 3 * abs(kappa)) / default_rate(data)
    if kappa:
        # However small the targets, squared weights reach 1 (κ > 0) or several times |κ|.
        reached = 1 + 2 * kappa if kappa > 0 else -12 * kappa
        delay = max(delay, 5 * reached * data.frame.variances.max())
    if kappa < 0:
        # W2 never stops growing: its squared size nears a·(1 + 2√(δ|κ|u)), and sharpens the loss.
        drift = 1 + 2 * np.sqrt(variances * -kappa * min(time, MOST_SIMULATED / delay))
        delay = max(delay, float(np.max(values * drift)))
    stiffness = abs(gamma) * largest_singular_value(targets) ** 2 if gamma else 0.0
    bold = _BOLD_GROWTH if gamma > 0 else _BOLD_DAMPING
    rate, largest = (round_down(1 / (delay + stiffness / step), 2) for step in (_CAREFUL, bold))
    spectrum, cure = Spectrum.of_values(speeds, speeds / ends), _cure(ends.max(), gamma, kappa)
    most = _MOST_FLOWED if flow else MOST_SIMULATED
    return Pace(spectrum, 2, pi0, rate, time, largest_rate=largest, most_epochs=most, cure=cure)


def _cure(top: float, gamma: float, kappa: float) -> str:
    if not ((gamma and top > _NATURAL[1]) or (kappa < 0 and top < _NATURAL[0])):
        return ""
    return (
        f"This rule's speed depends on the targets' units, and the top asymptote is {top:.3g}. "
        f"Multiply the targets by about {10.0 ** -round(np.log10(top) - 0.3):g}. "
        f"Or use `strength={round_down(abs(gamma) / top if gamma else -kappa * top / 10, 1):g}`."
    )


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
