"""The linear network: its shape, its start, and how it is solved."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, TypeVar, get_args

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import LinearRun
from deeplinear.core.schedule import Schedule
from deeplinear.errors import InputError, NotApplicableError, invalid, one_of
from deeplinear.learners.defaults import default_pi0, default_width
from deeplinear.learners.linear import conditions, imbalance, starts
from deeplinear.learners.linear.closed_form import ImbalancedTheoryRun, RiccatiRun, TheoryRun
from deeplinear.learners.linear.cost import Cost
from deeplinear.learners.linear.forecast import ForecastRun
from deeplinear.learners.linear.simulation import SimulatedRun
from deeplinear.learners.protocol import Filled, Learner
from deeplinear.machine import require_memory
from deeplinear.options.parts import DeclaredNetwork, Method
from deeplinear.results.parts import Detail

METHODS = get_args(Method)

_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Network(DeclaredNetwork, Learner):
    """A deep linear network, W = W_L ⋯ W_1. What is left as None is worked out from the data.

    Args:
        depth: L, the number of weight matrices; 1 is shallow.
        hidden: The width of every hidden layer, or of each.
        init_scale: The standard deviation σ of the random starting weights, or one for each layer.
        pi0: The starting strength π0, in place of `init_scale`. At depth 2, π0 = hσ²/2.
        start: "random", or "aligned" with the modes at strength `pi0`. Beyond depth 2 only the
            aligned start follows the closed form, so it is the default there.
        method: "theory", "forecast", "riccati", "descent", "flow" or "auto". "auto" takes the
            closed form where the data are aligned and no particular network is described, else
            descent. "riccati" is the flow in closed form, from balanced weights where Σx = δI.
        imbalance: b, at depth 2. The start keeps its map, but its weights are split so that
            W2ᵀW2 − W1W1ᵀ = bI. So 0 balances them, and a large |b| makes learning shallow.
        initial_weights: [W_1, …, W_L], each outputs × inputs. They set the depth and widths.

    Examples:
        >>> import deeplinear as dl
        >>> run = dl.learn(dl.datasets.compositional(), dl.Network(hidden=16), seed=1)
        >>> run.method, len(run.weights()[0])
        ('descent', 16)
    """

    initial_weights: Sequence[Any] | None = field(default=None, repr=False, compare=False)
    _prepared: bool = field(default=False, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.initial_weights is not None:
            layers = starts.given_weights(self.initial_weights)
            widths = tuple(len(layer) for layer in layers[:-1])
            if self.hidden is not None and _each(self.hidden, len(widths), "hidden") != widths:
                raise invalid("hidden", f"{widths}, as in the starting weights", self.hidden)
            self._set(initial_weights=layers, depth=len(layers), hidden=widths)
        _each(self.hidden, self.depth - 1, "hidden")
        _each(self.init_scale, self.depth, "init_scale")
        if self.imbalance is not None and self.depth != 2:
            raise InputError(f"`imbalance` is for depth 2, and the depth is {self.depth}.")
        if self.init_scale is not None and self.start == "aligned":
            raise InputError("The aligned start takes its size from `pi0`, not `init_scale`.")

    @property
    def widths(self) -> tuple[int, ...]:
        """Each hidden layer's width; empty if still open."""
        return () if self.hidden is None else _each(self.hidden, self.depth - 1, "hidden")

    @property
    def scales(self) -> tuple[float, ...]:
        """Each layer's σ; empty if still open, or if the start is not random."""
        return () if self.init_scale is None else _each(self.init_scale, self.depth, "init_scale")

    @property
    def is_specified(self) -> bool:
        """Whether a width, a scale, an imbalance, weights or a random start were asked for."""
        settings = self.hidden, self.init_scale, self.imbalance, self.initial_weights
        return any(setting is not None for setting in settings) or self.start == "random"

    def prepare(
        self, data: Dataset, method: str | None = None, must_simulate: str | None = None
    ) -> tuple["Network", tuple[str, ...]]:
        """The network with every setting worked out for `data`, and notes on the choices."""
        data, notes = data.origin, list[str]()
        method = self.method if method is None else one_of("method", method, METHODS)
        if method == "auto":
            method, reason = conditions.choose_method(data, self.is_specified, must_simulate)
            notes.append(Detail(f"Method: {method}, because {reason}."))
        if method != "theory" and data.known_by == "spectrum":
            raise NotApplicableError(
                f"{data.name!r} is known only by its spectrum, so it cannot be solved by "
                f"{method!r}. Use `method='theory'`, or data small enough to write down."
            )
        drawn = self.init_scale is None and self.initial_weights is None and self.start is None
        if method == "riccati" and drawn and self.imbalance is None and self.depth == 2:
            network, more = replace(self, imbalance=0.0).prepare(data, method, must_simulate)
            return network, (Detail("The random start is balanced, as by `imbalance=0`."), *more)
        network = self._filled(data, method)
        conditions.require_method(network, data, must_simulate)
        if self.depth == 1 and self.hidden:
            notes.append("A network of depth 1 has no hidden layer, so `hidden` has no effect.")
        if drawn and self.depth > 2 and not self._prepared and data.known_by != "spectrum":
            notes.append(
                "Beyond depth 2 the network starts aligned with the modes. Random weights can "
                "learn much sooner, and keep more: try `start='random'` with `method='descent'`."
            )
        if self.initial_weights is not None:
            settings = ("init_scale", "pi0", "start", "imbalance")
            idle = [name for name in settings if getattr(self, name) is not None]
            if idle and not self._prepared and (idle != ["pi0"] or self.pi0 != network.pi0):
                notes.append(f"The starting weights are given, so `{idle[0]}` has no effect.")
        if (width := min(network.widths, default=np.inf)) < (rank := data.spectrum.rank):
            notes.append(
                f"A hidden layer of {width} is narrower than the rank, {rank}. The network first "
                f"learns the {width} modes of largest λ, and ends with the {width} of largest λ²/δ."
            )
        network._set(_prepared=True)
        return network, tuple(notes)

    def starting_weights(self, data: Dataset, rng: np.random.Generator) -> list[Floats]:
        """The weights from which every method but `theory` starts, given the same `rng`."""
        if not self._prepared or self.method == "theory":
            return self.prepare(data, "descent")[0].starting_weights(data, rng)
        if self.initial_weights is not None:
            return list(self.initial_weights)
        sizes = [len(data.input_names), *self.widths, len(data.output_names)]
        require_memory(
            6 * sum(below * above for below, above in pairwise(sizes)),
            "Training this network",
            "Use narrower `hidden` layers.",
        )
        if self.start == "aligned":
            # It is balanced, on every mode that the narrowest layer can hold.
            rank = min(len(data.spectrum), *sizes)
            bases = [np.linalg.qr(rng.standard_normal((width, rank)))[0] for width in self.widths]
            layers = starts.balanced_weights(data.spectrum, np.full(rank, self.pi0), bases)
        else:
            rank, shapes = min(sizes), zip(self.scales, pairwise(sizes), strict=True)
            layers = [rng.normal(0.0, scale, (above, below)) for scale, (below, above) in shapes]
        if self.imbalance is None:
            return layers
        return imbalance.rebalanced(layers, rank, self.imbalance, rng)

    def fill_schedule(
        self,
        data: Dataset,
        bottleneck: bool,
        epochs: int | None,
        rate: float | None,
        batch_size: int | None,
    ) -> Filled:
        """Imbalanced layers learn sooner than the data alone would say, and need smaller steps."""
        if not self.imbalance:
            return epochs, rate, batch_size, ()
        rate = imbalance.default_rate(data, self.imbalance) if rate is None else rate
        if epochs is not None:
            return epochs, rate, batch_size, ()
        epochs, notes = imbalance.default_epochs(self, data, rate, bottleneck=bottleneck)
        return epochs, rate, batch_size, notes

    def fit(self, data: Dataset, schedule: Schedule, rng: np.random.Generator) -> LinearRun:
        """Train a fresh network on `data`."""
        if not self._prepared:
            reason = conditions.BATCHES if schedule.batch_size else None
            network, notes = self.prepare(data, None, reason)
            return network.fit(data, schedule, rng).annotated(notes)
        description = self.description()
        notes = conditions.require_schedule(self.method, data, self.depth, schedule)
        if self.imbalance and self.method in ("theory", "descent"):
            imbalance.require_stable(data.origin, self.imbalance, schedule.rate)
        if self.method == "theory":
            kind = ImbalancedTheoryRun if self.imbalance else TheoryRun
            return kind(data, schedule, description, notes)
        layers = self.starting_weights(data, rng)
        if self.method == "riccati":
            run = RiccatiRun(data, schedule, description, start=layers)
            run.factors()  # Too long a time is refused at once.
            return run
        if self.method == "forecast":
            growing = starts.growing_parts(layers, data.spectrum)
            return ForecastRun(data, schedule, description, notes, growing=growing)
        seed = int(rng.integers(2**52)) if schedule.batch_size else 0
        return SimulatedRun(data, schedule, description, start=layers, shuffle_seed=seed).train()

    def operations(self, data: Dataset, schedule: Schedule) -> float:
        """The arithmetic of simulating the prepared network."""
        return Cost(data.origin, self.widths, schedule).operations(self.method)

    def numbers_kept(self, data: Dataset, schedule: Schedule) -> float:
        """A simulation also keeps its weights, at several epochs if they are few."""
        numbers = super().numbers_kept(data, schedule)
        if self.method == "theory":
            return numbers
        sizes = [len(data.input_names), *self.widths, len(data.output_names)]
        weights = float(np.dot(np.array(sizes[1:], dtype=float), sizes[:-1]))
        if data.sparse:
            # With an input for each item, a lesson's targets, Σyx and span outweigh the weights.
            numbers += 3 * len(data.item_names) * len(data.output_names)
        return numbers + 5 * weights + min(1e6, weights * len(schedule.records))

    def description(self) -> dict[str, Any]:
        """The network as a run's settings list it."""
        return {
            "learner": "linear",
            "method": self.method,
            "depth": self.depth,
            "hidden": list(self.widths),
            "start": "given" if self.initial_weights is not None else self.start,
            "init_scale": list(self.scales) or None,
            "pi0": self.pi0,
            **({} if self.imbalance is None else {"imbalance": self.imbalance}),
        }

    def _filled(self, data: Dataset, method: str) -> "Network":
        spectrum, depth = data.spectrum, self.depth
        if (layers := self.initial_weights) is not None:
            shape = len(layers[-1]), layers[0].shape[1]
            if shape != (wanted := (data.output_count, data.input_count)):
                raise invalid("The shape of the product of initial_weights", str(wanted), shape)
            pi0 = starts.measured_start(layers, spectrum) or default_pi0(spectrum, depth)
            return replace(
                self, method=method, pi0=pi0, init_scale=None, start=None, imbalance=None
            )

        pi0, scales = self.pi0 or default_pi0(spectrum, depth), self.scales
        if method == "theory" and not self.is_specified:
            return replace(self, method=method, pi0=pi0)
        needs_aligned = depth > 2 or (method == "theory" and bool(self.imbalance))
        start = self.start or ("aligned" if needs_aligned and not scales else "random")
        if start == "aligned" and spectrum.aligned:
            needed = spectrum.rank
        elif self.imbalance is None or data.known_by == "spectrum":
            needed = default_width(spectrum)
        else:
            needed = imbalance.default_width(data, self.imbalance)
        widths = self.widths or (needed,) * (depth - 1)
        if scales:
            pi0 = starts.mean_start(widths, scales)
            if not 0 < pi0 < np.inf:
                allowed = "a size whose starting strength fits in float64, such as 0.001"
                raise invalid("init_scale", allowed, self.init_scale)
            if self.pi0 is not None and not np.isclose(self.pi0, pi0, rtol=1e-9, atol=0):
                raise InputError(
                    f"init_scale gives a starting strength of {pi0:.3g}, and pi0 says "
                    f"{self.pi0:.3g}. Give only one of `init_scale` and `pi0`."
                )
            # Preparing a prepared network must not move its start by a rounding error.
            pi0 = self.pi0 or pi0
        elif start == "random":
            unit = starts.mean_start(widths, [1.0] * depth)
            scales = (float((pi0 / unit) ** (1 / depth)),) * depth
        return Network(depth, widths, scales or None, pi0, start, method, imbalance=self.imbalance)

    def _set(self, **values: Any) -> None:
        for name, value in values.items():
            object.__setattr__(self, name, value)


def _each(value: _Value | Sequence[_Value], count: int, parameter: str) -> tuple[_Value, ...]:
    if not isinstance(value, Iterable):
        return (value,) * count
    if len(values := tuple(value)) != count:
        raise invalid(parameter, f"one number, or a list of {count} at this depth", value)
    return values
