"""A multilayer perceptron that differs from the linear network only in its units."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from deeplinear.core.dataset import Dataset
from deeplinear.errors import InputError, positive_number
from deeplinear.learners.linear.conditions import require_stable
from deeplinear.learners.linear.network import Network
from deeplinear.learners.protocol import Filled, require_descent
from deeplinear.nonlinear.learner import NonlinearLearner, guide_for
from deeplinear.options.parts import DeclaredMLP


@dataclass(frozen=True)
class MLP(DeclaredMLP, NonlinearLearner):
    """Hidden layers h_l = f(W_l·h_(l−1)), and a linear read-out ŷ = W_L·h_(L−1).

    With the same start and seed it starts from the same weights as `Network` and sees the same
    batches, so with the identity for f it is that network's `descent`.

    On a lexicon the default rate is the linear network's for words, and at most 4/n for a layer of
    n logistic units. The default epochs are the linear network's, rescaled by how long a pilot
    takes to reach the same loss. For XOR, give tanh units `bias=True` and `init_scale=1`.

    Args:
        depth: L, the number of weight matrices.
        hidden: The width of every hidden layer, or of each.
        init_scale: The standard deviation of the random starting weights, or one for each layer.
        pi0: The starting strength of the linear network with these weights, in place of
            `init_scale`.
        start: "random", or "aligned" with the modes. With nonlinear units the default is
            "random" at every depth.
        activation: f: "tanh", "relu", "logistic" or "identity".
        bias: Whether every layer also has a trained bias, which starts at 0.
        initial_weights: [W_1, …, W_L], each outputs × inputs. They set the depth and widths.
    """

    initial_weights: Sequence[Any] | None = field(default=None, repr=False, compare=False)

    _title = "An MLP"

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, value in _shape(self.network).items():
            object.__setattr__(self, name, value)

    @classmethod
    def from_options(cls, **values: Any) -> Self:
        """There a bias alone leaves the units linear."""
        return cls(**{"activation": "identity", **values})

    @classmethod
    def like(cls, network: Network, activation: str = "tanh", **options: Any) -> Self:
        """The MLP with the shape and start of a linear `network`; `options` go to `MLP`."""
        require_descent(cls._title, network.method)
        if network.imbalance is not None:
            raise InputError("`imbalance` is for linear networks. Leave it out for an MLP.")
        return cls(activation=activation, **_shape(network), **options)

    @property
    def network(self) -> Network:
        """The linear network of the same shape and start."""
        return Network(method="descent", **_shape(self))

    @property
    def largest_rate(self) -> float:  # type: ignore[override]
        if self.activation != "logistic" or self._linear or self.hidden is None:
            return super().largest_rate
        # n logistic units start near ½, so the layer above them is stable only below 8/n.
        return 4 / int(np.max(self.hidden))

    def matching_time(self, data: Dataset, time: float, rate: float) -> float:
        return time if self._plain else super().matching_time(data, time, rate)

    def prepare(
        self, data: Dataset, method: str | None = None, must_simulate: str | None = None
    ) -> tuple[Self, tuple[str, ...]]:
        super().prepare(data, method, must_simulate)
        if self._linear:
            network, notes = self.network.prepare(data)
            if self.activation != "identity":
                notes = ("At depth 1 there is no hidden layer, so the activation has no effect.",)
            return replace(self, **_shape(network)), notes
        guide = guide_for(data.origin)
        network, _ = replace(self.network, start=self.start or "random").prepare(guide)
        unsized = self.init_scale is None and self.pi0 is None
        if self.activation == "logistic" and self.depth > 2 and unsized and network.scales:
            # Each logistic layer passes on a quarter of the signal, and deep ones would stall.
            first, *later = network.scales
            scales = [first, *(4 * scale for scale in later)]
            network, _ = replace(network, init_scale=scales, pi0=None).prepare(guide)
        return replace(self, **_shape(network)), ()

    def fill_schedule(
        self,
        data: Dataset,
        bottleneck: bool,
        epochs: int | None,
        rate: float | None,
        batch_size: int | None,
    ) -> Filled:
        if self._plain:
            if rate is not None and data.spectrum.aligned:
                require_stable(data, self.depth, positive_number("rate", rate))
            return epochs, rate, batch_size, ()
        return super().fill_schedule(data, bottleneck, epochs, rate, batch_size)

    def starting_model(self, data: Dataset, rng: np.random.Generator) -> Any:
        from deeplinear.nonlinear.engine import Perceptron

        layers = self.network.starting_weights(guide_for(data.origin), rng)
        biases = [np.zeros(len(layer)) for layer in layers] if self.bias else None
        return Perceptron(layers, biases, self.activation)

    def description(self) -> dict[str, Any]:
        own = {"learner": "mlp", "activation": self.activation, "bias": self.bias}
        return self.network.description() | own

    @property
    def _linear(self) -> bool:
        return self.activation == "identity" or self.depth == 1

    @property
    def _plain(self) -> bool:
        """Whether it trains exactly as `network` does."""
        return self._linear and not self.bias and self.optimizer is None


def _shape(network: Network | MLP) -> dict[str, Any]:
    names = ("depth", "hidden", "init_scale", "pi0", "start", "initial_weights")
    return {name: getattr(network, name) for name in names}
