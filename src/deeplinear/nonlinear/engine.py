"""All that needs JAX: gradient descent on an Equinox model, and the built-in models.

A model maps one input vector to one output vector, on whichever device JAX chooses. The rate, the
number of steps and the data are arguments of the compiled loop, and a later generation's items are
padded to the first one's number, so a chain compiles once.
"""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax

from deeplinear.arrays import Floats, Ints
from deeplinear.core.dataset import Dataset
from deeplinear.errors import InputError, invalid
from deeplinear.kernels.batches import epoch_order
from deeplinear.nonlinear.learner import NonlinearLearner, Seed
from deeplinear.progress import progress

# A call of the compiled loop is kept to about this long, to answer Ctrl-C and move the bar.
_CALL_SECONDS = 0.5
_MOST_STEPS, _MOST_SLOTS = 2048, 2**16
# Inputs that are evaluated together; a convolution's activities are far larger than its inputs.
_NUMBERS_AT_ONCE = 2**17


@dataclass(frozen=True)
class State:
    """A model part-way through training.

    Attributes:
        weights: The model's floating-point arrays.
        memory: The optimizer's state.
        loss: The least loss met during any epoch so far.
        rise: The most by which an epoch's loss has exceeded the least before it.
    """

    weights: list[jax.Array]
    memory: Any
    loss: float = math.inf
    rise: float = 0.0


class Trainer:
    """Carries a fresh model through the epochs of one lesson."""

    def __init__(
        self, maker: NonlinearLearner, data: Dataset, rate: float, batch_size: int | None, rng: Seed
    ) -> None:
        # The draws come in the linear network's order, so one seed gives both the same batches.
        model = maker.starting_model(data, np.random.default_rng(rng))
        self._seed = int(rng.integers(2**52)) if batch_size and not isinstance(rng, int) else 0
        self._data, self._type = data, np.dtype(maker.precision)
        self._optimizer = maker.optimizer or optax.sgd
        self._count = len(data.weights)
        self._batch_size = batch_size and min(batch_size, len(data.origin.weights))
        # A batch of b of the P items steps by η·b/P on its mean gradient.
        self._share = min((self._batch_size or self._count) / self._count, 1.0)
        self._step = self._type.type(rate * self._share)
        self._stride = 1
        self.has_activities = hasattr(model, "activities")
        trained, rest = eqx.partition(model, eqx.is_inexact_array)
        leaves, structure = jax.tree.flatten(trained)
        # The model without its weights. Equal skeletons share their compiled code.
        self._skeleton = structure, rest
        with self._precision():
            weights = [self._placed(leaf) for leaf in leaves]
            self.start = State(weights, self._optimizer(self._step).init(weights))
            row = np.zeros(len(data.input_names), self._type)
            program = jax.make_jaxpr(lambda row: _filled(self._skeleton, weights)(row))(row)
        # Inside a compiled loop, XLA's convolutions on a CPU are about thirty times slower.
        self._convolves = "conv_general_dilated" in str(program)

    def model(self, state: State) -> Any:
        """The Equinox model, holding NumPy arrays, which keep their precision outside JAX."""
        return _filled(self._skeleton, [np.asarray(array) for array in state.weights])

    def state_with(self, weights: Sequence[Floats]) -> State:
        """The starting state, but with these trained arrays."""
        with self._precision():
            return State([self._placed(array) for array in weights], self.start.memory)

    def evaluate(self, state: State, inputs: Floats, layer: int = 0) -> Floats:
        """The outputs for each row of `inputs`, or the activity of a hidden `layer` (from 1)."""
        size = max(len(inputs), len(self._data.origin.weights))
        size = min(size, max(1, _NUMBERS_AT_ONCE // inputs.shape[1]))
        parts = []
        with self._precision():
            for first in range(0, len(inputs), size):
                rows = _padded(inputs[first : first + size].astype(self._type), size)
                parts.append(_evaluate(self._skeleton, layer, state.weights, rows))
        return np.concatenate(parts, dtype=np.float64)[: len(inputs)]

    def advance(self, state: State, epochs: range) -> State:
        """The state after `epochs`, given that before. It stops early if the loss is not finite."""
        size = self._batch_size
        room = 1 if self._convolves else max(1, min(_MOST_STEPS, _MOST_SLOTS // (size or 1)))
        each = math.ceil(self._count / size) if size else 1
        together = max(1, room // each)
        weights, memory, loss, rise = state.weights, state.memory, state.loss, state.rise
        with self._precision(), progress("Training", len(epochs) * each) as advance:
            for first in range(epochs.start, epochs.stop, together):
                block = range(first, min(first + together, epochs.stop))
                batches = self._batches(block, each * size).reshape(-1, size) if size else None
                losses, done = np.empty(len(block) * each), 0
                while done < len(losses):
                    count, began = min(self._stride, room, len(losses) - done), time.monotonic()
                    taken = None if batches is None else _padded(batches[done : done + count], room)
                    weights, memory, met = _descend(
                        self._skeleton, self._optimizer, room, weights, memory, self._lesson,
                        taken, np.asarray(self._step), np.asarray(count),
                    )  # fmt: skip
                    losses[done : done + count] = np.asarray(met)[:count]
                    pace = count / max(time.monotonic() - began, 1e-9)
                    self._stride = max(1, int(pace * _CALL_SECONDS))
                    if not np.isfinite(losses[done : done + count]).all():
                        return State(weights, memory, math.inf, math.inf)
                    done += count
                    advance(count)
                totals = self._share * losses.reshape(-1, each).sum(axis=1)
                least = np.minimum(np.minimum.accumulate(totals), loss)
                loss, rise = least[-1], max(rise, np.max(totals - least))
        return State(weights, memory, float(loss), float(rise))

    @cached_property
    def _lesson(self) -> tuple[jax.Array, ...]:
        """Inputs, targets and the items' shares. A last row of no weight fills short batches."""
        data = self._data
        rows = max(self._count, len(data.origin.weights)) + bool(self._batch_size)
        shares = np.pad(data.weights / self._share, (0, rows - self._count))
        arrays = _padded(data.inputs, rows), _padded(data.targets, rows), shares
        return tuple(map(self._placed, arrays))

    def _batches(self, epochs: range, slots: int) -> Ints:
        items = np.full((len(epochs), slots), self._count)
        for row, epoch in zip(items, epochs, strict=True):
            row[: self._count] = epoch_order(self._seed, epoch, self._count)
        return items

    def _placed(self, array: Any) -> jax.Array:
        placed: jax.Array = jax.device_put(np.asarray(array, self._type))
        return placed

    def _precision(self) -> Any:
        return jax.enable_x64(self._type == np.float64)


def own_model(maker: Any, data: Dataset, rng: np.random.Generator, precision: str) -> Any:
    """`maker` if it is a model; else the model that it makes from a key drawn from `rng`.

    It raises `InputError` unless the model has weights, and maps an input of `data` to a target.
    """
    try:
        with jax.enable_x64(precision == "float64"):
            is_model = isinstance(maker, eqx.Module)
            model = maker if is_model else maker(jax.random.key(rng.integers(2**31)))
    except TypeError as error:
        raise InputError(
            "The model's function must take a JAX key alone, as in "
            f"lambda key: eqx.nn.Linear(3, 2, key=key). It said: {error}"
        ) from error
    if not isinstance(model, eqx.Module):
        raise invalid("What the model's function returns", "an Equinox module", type(model))
    if not any(map(eqx.is_inexact_array, jax.tree.leaves(model))):
        raise InputError("The model holds no floating-point arrays, so it has nothing to train.")
    wanted = f"The model must map one vector of {data.input_count} inputs to {data.output_count}"
    with jax.enable_x64(precision == "float64"):
        row = np.zeros(len(data.input_names), precision)
        try:
            typed = jax.tree.map(
                lambda leaf: np.asarray(leaf, precision) if eqx.is_inexact_array(leaf) else leaf,
                model,
            )
            output = eqx.filter_eval_shape(lambda model, row: model(row), typed, row)
        except (TypeError, ValueError, RuntimeError, IndexError) as error:
            raise InputError(f"{wanted} outputs, with no key or state. It said: {error}") from error
    if (shape := getattr(output, "shape", type(output).__name__)) != (data.output_count,):
        raise InputError(f"{wanted} outputs; it gave {shape}.")
    return model


def _padded(rows: Any, count: int) -> Any:
    """`rows` with its first one repeated at the end, up to `count`."""
    missing = count - len(rows)
    return np.concatenate([rows, np.repeat(rows[:1], missing, axis=0)]) if missing else rows


def _filled(skeleton: Any, weights: list[Any]) -> Any:
    return eqx.combine(jax.tree.unflatten(skeleton[0], weights), skeleton[1])


@eqx.filter_jit
def _evaluate(skeleton: Any, layer: int, weights: Any, rows: Any) -> Any:
    model = _filled(skeleton, weights)
    if not layer:
        return jax.vmap(model)(rows)
    activities = jax.vmap(model.activities)(rows)
    if layer > len(activities):
        raise invalid("layer", f"from 1 to {len(activities)}", layer)
    return activities[layer - 1].reshape(len(rows), -1)


@eqx.filter_jit
def _descend(
    skeleton: Any,
    optimizer: Callable[[Any], Any],
    room: int,
    weights: Any,
    memory: Any,
    lesson: tuple[jax.Array, ...],
    batches: Any,
    step: Any,
    count: Any,
) -> Any:
    """Take `count` steps. Also gives the loss before each, in an array of length `room`."""
    rule = optimizer(step)

    def loss(weights: Any, inputs: Any, targets: Any, shares: Any) -> Any:
        errors = targets - jax.vmap(_filled(skeleton, weights))(inputs)
        return jnp.sum(shares[:, None] * errors**2) / 2

    def one_step(number: Any, carried: Any) -> Any:
        weights, memory, losses = carried
        batch = lesson if batches is None else [array[batches[number]] for array in lesson]
        value, gradient = jax.value_and_grad(loss)(weights, *batch)
        changes, memory = rule.update(gradient, memory, weights)
        return optax.apply_updates(weights, changes), memory, losses.at[number].set(value)

    carried = weights, memory, jnp.zeros(room, step.dtype)
    return one_step(0, carried) if room == 1 else jax.lax.fori_loop(0, count, one_step, carried)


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
