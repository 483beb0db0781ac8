"""Two-layer linear networks that learn by rules other than gradient descent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from deeplinear.arrays import Floats, frozen
from deeplinear.core.dataset import Dataset
from deeplinear.core.progress import progress, progress_through
from deeplinear.core.run import LinearRun
from deeplinear.core.schedule import Schedule
from deeplinear.errors import DivergenceError, InputError, invalid
from deeplinear.kernels import small_rules
from deeplinear.kernels.compile import INTERPRETED
from deeplinear.kernels.rules import follow_rule
from deeplinear.learners.linear.network import Network
from deeplinear.learners.pacing import Pace
from deeplinear.learners.protocol import Filled, Learner, require_descent
from deeplinear.learners.rule_pace import rule_pace
from deeplinear.options.declaring import UNRECORDED
from deeplinear.options.learners import DeclaredRuleNetwork

#: Each rule's (γ, κ).
RULES = {
    "contrastive-hebbian": (1.0, 0.0),
    "predictive-coding": (-1.0, 0.0),
    "hebbian": (0.0, 0.1),
    "anti-hebbian": (0.0, -0.1),
}
# How many numbers a run may spend on keeping the weights of its recorded epochs.
_SNAPSHOT_BUDGET = 1e6
# Work between returns to Python, which answers Ctrl-C and moves the progress bar.
_CHUNK = 2e8
# Above this much arithmetic in a step, BLAS beats the compiled products.
_SMALL_STEP = 1e7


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
        network: Its width and start. A seed gives it the weights that it gives that network.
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
        what = f"The {self.rule} rule"
        require_descent(what, method or self.network.method)
        data.require_rows(what)
        # The network's own notes describe gradient descent.
        learner = RuleNetwork(self.rule, self.network.prepare(data, "descent")[0], self.strength)
        assert learner.pi0 is not None
        object.__setattr__(learner, "_pace", rule_pace(data, *self.coefficients, learner.pi0))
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

    def fit(self, data: Dataset, schedule: Schedule, rng: np.random.Generator) -> "RuleRun":
        """Train a fresh network on `data`."""
        if self._pace is None:
            return self.prepare(data)[0].fit(data, schedule, rng)
        gamma, kappa = self.coefficients
        own = {"learner": "rule", "rule": self.rule, "gamma": gamma, "kappa": kappa}
        start = self.network.starting_weights(data, rng)
        seed = int(rng.integers(2**52)) if schedule.batch_size else 0
        description = self.network.description() | own
        return RuleRun(data, schedule, description, start=start, shuffle_seed=seed).train()


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RuleRun(LinearRun):
    """A network trained by a rule. Any epoch's weights are rebuilt from the nearest one kept."""

    start: list[Floats]
    shuffle_seed: int = 0
    _kept: dict[int, list[Floats]] = field(default_factory=dict)
    # The latest epoch asked for, so that stepping through the records costs one pass.
    _cursor: dict[int, list[Floats]] = field(default_factory=dict)

    def train(self) -> Self:
        """Run the whole schedule now, so that divergence is reported at once."""
        keep_all = sum(layer.size for layer in self.start) * len(self.epochs) <= _SNAPSHOT_BUDGET
        with progress_through("Training", self.epochs) as epochs:
            for epoch in epochs:
                layers = self.weights(epoch)
                if keep_all or epoch == self.schedule.epochs:
                    self._kept[epoch] = layers
                else:
                    self.measured(epoch)
        self._require_settling(layers)
        return self

    def state(self) -> dict[str, Floats]:
        """The arrays that `restore` needs."""
        names = ("start_1", "start_2", "end_1", "end_2")
        arrays = dict(zip(names, [*self.start, *self.weights()], strict=True))
        return arrays | {"shuffle_seed": np.array([self.shuffle_seed], dtype=float)}

    @classmethod
    def restore(
        cls,
        data: Dataset,
        schedule: Schedule,
        description: Mapping[str, Any],
        state: Mapping[str, Floats],
    ) -> Self:
        """Rebuild a saved run."""
        return cls(
            data,
            schedule,
            description,
            start=[state["start_1"], state["start_2"]],
            shuffle_seed=int(state["shuffle_seed"][0]),
            _kept={schedule.epochs: [state["end_1"], state["end_2"]]},
        )

    def weights(self, epoch: int | None = None) -> list[Floats]:
        epoch = self.schedule.epoch(epoch)
        known = {0: self.start, **self._kept, **self._cursor}
        now = max(reached for reached in known if reached <= epoch)
        layers = known[now]
        if now < epoch:
            work = len(self._rows[0]) * sum(layer.size for layer in layers)
            chunk = max(1, int(_CHUNK / max(work, 1e4)))
            with progress("Training", epoch - now) as advance:
                for first in range(now, epoch, chunk):
                    epochs = range(first, min(first + chunk, epoch))
                    layers = self._advanced(layers, epochs, self.schedule.batch_size)
                    advance(len(epochs))
            self._cursor.clear()
            self._cursor[epoch] = layers
        return [frozen(layer.view()) for layer in layers]

    def _advanced(self, layers: list[Floats], epochs: range, batch: int | None) -> list[Floats]:
        rule = self.schedule.rate, *self._coefficients
        if batch is None and self._diagonal is not None:
            basis, moments = self._diagonal
            turned = [layers[0] @ basis, layers[1]]
            first, second = small_rules.follow_rule(turned, moments, *rule, len(epochs))
            with np.errstate(all="ignore"):
                first = first @ basis.T
        else:
            first, second = (np.array(layer, order="C") for layer in layers)
            order = batch or 0, self.shuffle_seed, epochs.start, len(epochs)
            follow_rule(first, second, *self._rows, *rule, *order)
        if not np.vdot(first, first) + np.vdot(second, second) < 1e150:
            raise self._divergence()
        return [first, second]

    def _require_settling(self, layers: list[Floats]) -> None:
        """Steps that are too large may stay finite, and swing to and fro."""
        once = self._advanced(layers, range(1), None)
        twice = self._advanced(once, range(1), None)
        before, between, after = (np.hstack([w1, w2.T]) for w1, w2 in (layers, once, twice))
        step, following = between - before, after - between
        moving = np.linalg.norm(step) > 1e-6 * np.linalg.norm(before)
        if moving and not self.schedule.batch_size and np.vdot(step, following) < 0:
            raise self._divergence()

    def _divergence(self) -> DivergenceError:
        return DivergenceError(
            f"Training by the {self.description['rule']} rule does not settle at rate "
            f"{self.schedule.rate:g}. Lower `rate` or `rule_strength`, or leave both out."
        )

    @property
    def _coefficients(self) -> tuple[float, float]:
        return float(self.description["gamma"]), float(self.description["kappa"])

    @cached_property
    def _diagonal(self) -> tuple[Floats, tuple[Floats, Floats, Floats]] | None:
        """Σx's eigenvectors and the covariances on them, if those are faster than the rows."""
        (hidden, width), (inputs, targets) = self.start[0].shape, self._rows
        cost = small_rules.step_cost(width, hidden, targets.shape[1], self._coefficients[0])
        by_rows = 4 * len(inputs) * sum(layer.size for layer in self.start)
        # Σy is written out even where the rule does not use it.
        largest = max(cost, width**3, targets.shape[1] ** 2)
        if INTERPRETED or self.schedule.batch_size:
            return None
        if cost > 3 * by_rows or largest > _SMALL_STEP:
            return None
        variances, basis = np.linalg.eigh(inputs.T @ inputs)
        return basis, (variances, targets.T @ inputs @ basis, targets.T @ targets)

    @cached_property
    def _rows(self) -> tuple[Floats, Floats]:
        """Inputs and targets whose plain products are the weighted covariances."""
        data = self.data
        rows = np.hstack([data.inputs, data.targets]) * np.sqrt(data.weights)[:, None]
        if self.schedule.batch_size is None and len(rows) > rows.shape[1]:
            rows = np.asarray(np.linalg.qr(rows, mode="r"))
        inputs, targets = np.split(rows, [len(data.input_names)], axis=1)
        return np.array(inputs, order="C"), np.array(targets, order="C")
