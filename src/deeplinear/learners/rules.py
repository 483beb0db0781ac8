"""A two-layer linear network that learns by another rule than gradient descent.

Gradient descent is the same in any units. These rules are not: γ multiplies the square of the
targets, and κ drives the first layer towards weights of size 1, however small the targets are.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from deeplinear import kernels
from deeplinear.arrays import Floats, largest_singular_value
from deeplinear.core.dataset import Dataset
from deeplinear.core.schedule import Schedule
from deeplinear.core.spectrum import Spectrum
from deeplinear.errors import DivergenceError, InputError, NotApplicableError, invalid
from deeplinear.learners import defaults
from deeplinear.learners.defaults import MOST_SIMULATED, Pace, PacedLearner, round_down
from deeplinear.learners.linear import cost, reduction
from deeplinear.learners.linear.conditions import rate_limit, require_schedule
from deeplinear.learners.linear.network import Network
from deeplinear.learners.linear.reduction import from_basis, shared_span, within_eigenspaces
from deeplinear.learners.linear.simulation import Solver, SteppedRun
from deeplinear.learners.linear.steppers import Advance, StiffFlow
from deeplinear.options.declaring import UNRECORDED
from deeplinear.options.parts import DeclaredRuleNetwork

# A multiplication in a rule's own loops costs so many operations of a plain product of matrices.
_LOOPS = 2.3


def step_multiplications(inputs: int, hidden: int, outputs: int, gamma: float) -> int:
    """About how many multiplications a full-batch epoch takes."""
    further = outputs**2 * (inputs + hidden) if gamma else 2 * inputs * hidden**2
    return 3 * inputs * hidden * outputs + further


def _rule_operations(
    data: Dataset, hidden: int, gamma: float, schedule: Schedule, method: str
) -> float:
    """The arithmetic of one learner by `method`, which is "descent" or "flow"."""
    items, outputs = len(data.item_names), len(data.output_names)
    if (batch_size := schedule.batch_size) is not None:
        weights = hidden * (len(data.input_names) + outputs)
        # Each batch passes over the weights several times, whatever its size.
        batch = 60 * cost.AROUND_A_STEP + 4 * _LOOPS * (min(batch_size, items) + 4) * weights
        return schedule.epochs * max(items / batch_size, 1) * batch
    outputs = min(outputs, items + hidden)
    inputs = cost.reduced_inputs(data, hidden + outputs)
    step = _LOOPS * step_multiplications(inputs, hidden, outputs, gamma)
    if method == "flow":
        curvature = abs(gamma) * data.target_power + 2 / rate_limit(data, 2)
        each = cost.AROUND_AN_EVALUATION + 2 * step
        return cost.stiff_evaluations(curvature * schedule.time) * each
    return schedule.epochs * (6 * cost.AROUND_A_STEP + step)


# Multiplications between returns to Python, which answers Ctrl-C and moves the progress bar.
_CHUNK = 2e9
# Above this many in a step, BLAS beats the compiled products.
_SMALL_STEP = 1e7


class RuleReduction:
    """A problem with Σx = diag(`variances`), Σyx = `cross` and Σy = `power`, and the way back.

    Unlike descent's reduction, the outputs must span Σy, and not only Σyx. The Hebbian terms also
    move the weights from inputs that no item has. And the anti-Hebbian term treats each hidden
    unit apart, so the units cannot be turned.

    Attributes:
        input_basis: Shape (inputs, reduced inputs with a variance). None is the identity.
        unseen_basis: The further reduced inputs, which come last and have no variance.
    """

    def __init__(self, data: Dataset, layers: list[Floats], rule: "kernels.rules.Rule") -> None:
        """The smallest problem whose training is that of `layers` on `data`."""
        eigenbasis, (first, second) = data.eigenbasis, layers
        roots = data.targets.T * np.sqrt(data.weights)
        if roots.shape[1] > len(roots):
            roots = np.asarray(np.linalg.qr(roots.T, mode="r")).T
        self.output_basis, roots, second = shared_span(roots, second)
        cross = reduction.in_basis(self.output_basis, data.moments.cross)

        seen = eigenbasis.enter(first)
        self.input_basis, variances, rows = within_eigenspaces(eigenbasis, np.vstack([seen, cross]))
        self.unseen_basis, unseen = np.zeros((first.shape[1], 0)), np.zeros((0, len(first)))
        if len(eigenbasis.variances) < first.shape[1]:
            self.unseen_basis, unseen = np.linalg.qr((first - eigenbasis.leave(seen)).T)
        self.start = [np.hstack([rows[: len(first)], unseen.T]), second]
        self.variances = np.pad(variances, (0, len(unseen)))
        self.cross = np.pad(rows[len(first) :], ((0, 0), (0, len(unseen))))
        self.power, self.rule = roots @ roots.T, rule
        self.work = step_multiplications(len(self.variances), len(first), len(self.cross), rule[1])

    def expand(self, layers: list[Floats]) -> list[Floats]:
        """Reduced layers as the full network's weights."""
        seen, unseen = np.split(layers[0].T, [len(self.variances) - self.unseen_basis.shape[1]])
        first = from_basis(self.input_basis, seen) + self.unseen_basis @ unseen
        return [first.T, from_basis(self.output_basis, layers[1])]

    def velocity(self, layers: list[Floats]) -> list[Floats]:
        """Each layer's change in one epoch, over the rate."""
        (first, second), (_, gamma, kappa) = layers, self.rule
        mapping = second @ first
        fitted = mapping * self.variances
        error = self.cross - fitted
        lower, upper = second.T @ error, error @ first.T
        if gamma:
            upper += gamma * ((self.power - fitted @ mapping.T) @ second)
        if kappa:
            hebbian = kappa * self.variances * first
            if kappa > 0:
                lower += hebbian - hebbian @ first.T @ first
            else:
                lower += hebbian / (1 + np.sum(first**2, axis=1, keepdims=True))
        return [lower, upper]

    def advance(self, layers: list[Floats], epochs: range) -> list[Floats]:
        if self.work < _SMALL_STEP and not kernels.compile.INTERPRETED:
            moments = self.variances, self.cross, self.power
            return kernels.rules.follow_rule(layers, moments, self.rule, len(epochs))
        for _ in epochs:
            changes = zip(layers, self.velocity(layers), strict=True)
            layers = [layer + self.rule[0] * change for layer, change in changes]
        return layers


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RuleRun(SteppedRun):
    """Its description holds the rule's `gamma` and `kappa`."""

    def train(self) -> Self:
        """Run the whole schedule now, so that divergence is reported at once."""
        for epoch in self._passing_epochs():
            self.measured(epoch)
        if self.method != "flow" and not self.schedule.batch_size and self._swings():
            raise self._divergence()
        return self

    @property
    def _operations(self) -> float:
        hidden, gamma = len(self.start[0]), self.description["gamma"]
        return _rule_operations(self.data.origin, hidden, gamma, self.schedule, self.method)

    @cached_property
    def _solver(self) -> Solver:
        data, rate = self.data, self.schedule.rate
        rule = rate, float(self.description["gamma"]), float(self.description["kappa"])
        advance: Advance
        if size := self.schedule.batch_size:
            roots = np.sqrt(data.weights)[:, None]
            rows = tuple(np.ascontiguousarray(side * roots) for side in (data.inputs, data.targets))
            order: Any = {"rows": rows, "batch_size": size, "seed": self.shuffle_seed}
            advance = partial(kernels.rules.follow_in_batches, rule=rule, **order)
            work = 10 * len(roots) * max(sum(layer.size for layer in self.start), 1000)
            # In batches the layers are the network's own.
            return Solver(self.start, list, advance, _CHUNK / work)
        problem = RuleReduction(data, self.start, rule)
        advance = problem.advance
        if self.method == "flow":
            advance = StiffFlow(problem.velocity, problem.start, rate)
        return Solver(problem.start, problem.expand, advance, _CHUNK / max(problem.work, 1e4))

    def _swings(self) -> bool:
        """Steps that are too large may stay finite, and go to and fro."""
        end = self._reduced(self.schedule.epochs)
        once = self._advanced(end, range(1))
        twice = self._advanced(once, range(1))
        before, between, after = (np.hstack([w1, w2.T]) for w1, w2 in (end, once, twice))
        step, following = between - before, after - between
        moving = np.linalg.norm(step) > 1e-6 * np.linalg.norm(before)
        return bool(moving and np.vdot(step, following) < 0)

    def _divergence(self) -> DivergenceError:
        return DivergenceError(
            f"Training by the {self.description['rule']} rule does not settle at rate "
            f"{self.schedule.rate:g}. Lower `rate` or `rule_strength`, or leave both out."
        )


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

    times = defaults.learning_times(speeds, speeds / ends, pi0, 2)
    if kappa < 0:
        times = times + _CREEP * -kappa / (values * ends)
    if gamma < 0:
        # The final approach is at half the speed of the rise.
        times = times + 2 / variances
    time = float(times[defaults.awaited_modes(modes)].max())

    delay = (1 + 3 * abs(kappa)) / defaults.default_rate(data)
    if kappa:
        # However small the targets, squared weights reach 1 (κ > 0) or several times |κ|.
        reached = 1 + 2 * kappa if kappa > 0 else -12 * kappa
        delay = max(delay, 5 * reached * data.eigenbasis.variances.max())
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
class RuleNetwork(DeclaredRuleNetwork, PacedLearner):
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

    def operations(self, data: Dataset, schedule: Schedule) -> float:
        """The arithmetic of simulating the prepared network."""
        hidden = self.network.widths[0]
        return _rule_operations(data.origin, hidden, self.coefficients[0], schedule, self.method)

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
