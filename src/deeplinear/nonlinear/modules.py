"""The built-in networks, as Equinox modules. Each maps one input vector to one output vector."""

from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp

_FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    "tanh": jnp.tanh,
    "relu": jax.nn.relu,
    "logistic": jax.nn.sigmoid,
    "identity": lambda drive: drive,
}


class Perceptron(eqx.Module):
    """Fully connected layers with a linear read-out. Weights are outputs × inputs."""

    weights: list[Any]
    biases: list[Any] | None
    activation: str = eqx.field(static=True)

    def __call__(self, inputs: Any) -> Any:
        return self._drive(-1, [inputs, *self.activities(inputs)][-1])

    def activities(self, inputs: Any) -> list[Any]:
        """Each hidden layer's activity."""
        layers = [inputs]
        for number in range(len(self.weights) - 1):
            layers.append(_FUNCTIONS[self.activation](self._drive(number, layers[-1])))
        return layers[1:]

    def _drive(self, number: int, below: Any) -> Any:
        drive = below @ self.weights[number].T
        return drive if self.biases is None else drive + self.biases[number]


class ItemRelationNetwork(eqx.Module):
    """Item → representation; representation and relation → hidden → attributes. All logistic."""

    to_representation: Any
    to_hidden: Any
    to_attributes: Any
    item_columns: Any
    relation_columns: Any
    bias: float = eqx.field(static=True)

    def __call__(self, inputs: Any) -> Any:
        return self._units(self.to_attributes, self.activities(inputs)[-1])

    def activities(self, inputs: Any) -> list[Any]:
        """The representation layer's activity, and the hidden layer's."""
        representation = self._units(self.to_representation, inputs[self.item_columns])
        both = jnp.concatenate([representation, inputs[self.relation_columns]])
        return [representation, self._units(self.to_hidden, both)]

    def _units(self, weights: Any, below: Any) -> Any:
        return jax.nn.sigmoid(below @ weights.T + self.bias)


class Towers(eqx.Module):
    """Stacks of unpadded ReLU convolutions on one image, each with a linear read-out of its own.

    Kernels are rows × columns × channels in × channels out; read-outs are inputs × outputs.
    """

    kernels: list[list[Any]]
    readouts: list[Any]
    image: tuple[int, int] = eqx.field(static=True)

    def __call__(self, inputs: Any) -> Any:
        pairs = zip(self.kernels, self.readouts, strict=True)
        return jnp.concatenate([self._tower(inputs, stack)[-1] @ out for stack, out in pairs])

    def activities(self, inputs: Any) -> list[Any]:
        """Each convolution's activity, with the towers side by side."""
        towers = [self._tower(inputs, stack) for stack in self.kernels]
        return [jnp.concatenate(layer) for layer in zip(*towers, strict=True)]

    def _tower(self, inputs: Any, stack: list[Any]) -> list[Any]:
        layers = [inputs.reshape(1, *self.image, 1)]
        for kernel in stack:
            drive = jax.lax.conv_general_dilated(
                layers[-1], kernel, (1, 1), "VALID", dimension_numbers=("NHWC", "HWIO", "NHWC")
            )
            layers.append(jax.nn.relu(drive))
        return [layer.ravel() for layer in layers[1:]]
