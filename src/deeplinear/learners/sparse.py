"""Learners of large sparse tables, in which each item chooses among a few outputs."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np

from deeplinear.arrays import Floats, Ints, frozen
from deeplinear.core.dataset import Dataset, per_dataset
from deeplinear.core.inputs import Sparse, is_sparse, with_entries
from deeplinear.core.run import LinearRun
from deeplinear.core.schedule import Schedule
from deeplinear.errors import DivergenceError, InputError, NotApplicableError
from deeplinear.kernels import sparse as kernels
from deeplinear.kernels.sparse import Compressed
from deeplinear.learners.defaults import round_down
from deeplinear.learners.protocol import Filled, Learner
from deeplinear.machine import require_memory
from deeplinear.options.declaring import Declared, Option
from deeplinear.options.parts import DeclaredRidge
from deeplinear.progress import progress

#: The level of `categories` that names, for each item, the one output block that it is taught.
HEAD = "head"


@dataclass(frozen=True, eq=False)
class Head:
    """Items that are taught the same outputs, those from `span[0]` up to `span[1]`."""

    items: Ints
    span: Ints
    inputs: Sparse

    @cached_property
    def fewest_inputs(self) -> tuple[Compressed, Floats]:
        """Inputs with the same inner products: those that items share, and each one's own square.

        Columns that are alike become one, as do those that only one item has.
        """
        uses = np.bincount(self.inputs.indices, minlength=self.inputs.shape[1])
        shared = self.inputs[:, uses > 1]
        marks = np.random.default_rng(0).random((2, len(self.items))) @ shared
        _, firsts, copies = np.unique(marks, axis=1, return_index=True, return_counts=True)
        bounds, columns, values = compressed(shared[:, firsts])
        own = self.inputs[:, uses == 1].power(2).sum(axis=1)
        return (bounds, columns, values * np.sqrt(copies)[columns]), own


class Layout:
    """What all generations share: the original items' inputs, and their heads."""

    def __init__(self, origin: Dataset) -> None:
        origin.require_rows("Learning from tokens")
        self.inputs, self.output_count = origin.sparse_inputs, len(origin.output_names)
        self.heads = list(_heads(origin, self.inputs))
        #: Each item's outputs, shape (items, 2).
        self.spans = np.zeros((self.inputs.shape[0], 2), dtype=np.int64)
        for head in self.heads:
            self.spans[head.items] = head.span

    def zero_mapping(self) -> Floats:
        """A single layer in full, outputs × inputs."""
        shape = self.output_count, self.inputs.shape[1]
        require_memory(shape[0] * shape[1], "Writing out the weights", "Use less data.")
        return np.zeros(shape)


#: The layout of the first generation's data.
layout_of = per_dataset(Layout)


def _heads(data: Dataset, inputs: Sparse) -> Iterator[Head]:
    if HEAD not in data.categories:
        yield Head(np.arange(len(data.weights)), np.array([0, len(data.output_names)]), inputs)
        return
    names, numbers = np.unique(data.categories[HEAD], return_inverse=True)
    targets = data.sparse_targets
    for number, name in enumerate(names.tolist()):
        items, columns = np.flatnonzero(numbers == number), data.output_columns(name)
        if np.ptp(columns) >= len(columns) or not np.isin(targets[items].indices, columns).all():
            raise InputError(
                f"The output block {name!r} must be one stretch of outputs that holds all the "
                "targets of its items."
            )
        yield Head(items, np.array([columns[0], columns[-1] + 1]), inputs[items])


def compressed(matrix: Sparse) -> Compressed:
    """The three arrays of a matrix in compressed rows, in the types that are compiled."""
    bounds, columns = (np.asarray(part, dtype=np.int64) for part in (matrix.indptr, matrix.indices))
    return bounds, columns, matrix.data


def taught(data: Dataset) -> tuple[Floats, Compressed]:
    """For each original item, how many tokens of it `data` holds, and its targets there."""
    inputs, rows = layout_of(data.origin).inputs, data.origin_rows
    if data.sparse_inputs is not inputs and (data.sparse_inputs != inputs[rows]).nnz:
        raise NotApplicableError("This learner needs a channel that keeps the items' inputs.")
    # The tokens are those that a channel drew, or else one of each item.
    tokens = int(data.info.get("tokens") or np.count_nonzero(data.weights))
    counts = np.bincount(rows, tokens * data.weights, minlength=inputs.shape[0])
    targets = data.sparse_targets
    if data.contents.origin_rows is not None:
        # An item that is not taught has no tokens, so any row will do for it.
        places = np.zeros(inputs.shape[0], dtype=np.int64)
        places[rows] = np.arange(len(rows))
        targets = targets[places]
    return np.asarray(counts, dtype=float), compressed(targets)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SparseRun(LinearRun):
    """A run that keeps its last outputs, and trains again when asked for its weights.

    A chain of such runs is small. With sparse targets it passes on only the outputs for which the
    original stores a target, be that 0.
    """

    @property
    @abstractmethod
    def stored_outputs(self) -> Floats:
        """The last outputs at the entries of the original's `sparse_targets`."""

    def as_dataset(self) -> Dataset:
        origin = self.data.origin
        if not is_sparse(origin.contents.targets):
            return super().as_dataset()
        return origin.with_targets(with_entries(origin.sparse_targets, self.stored_outputs))


class _SparseLearner(Learner):
    def default_records(self, data: Dataset, epochs: int, rate: float) -> int:
        """Only the end, since any other epoch means training again."""
        return 1

    def numbers_kept(self, data: Dataset, schedule: Schedule) -> float:
        """About how many numbers a `SparseRun` and its lesson hold."""
        return 1000.0 + int(data.sparse_targets.nnz) + 4 * len(data.weights)


_MOST_SWEEPS = 5000


@dataclass(frozen=True)
class Ridge(DeclaredRidge, _SparseLearner):
    """A shallow linear network with weight decay, trained to the end: ridge regression.

    It minimises Σ n_i·‖y_i − W·x_i‖² + penalty·‖W‖², where n_i counts item i's tokens. Those are
    the weights times `data.info["tokens"]`, which `channels.Tokens` sets; without that there are
    as many tokens as items. The cost follows the inputs that are not 0.

    If the data have a category called "head", it names for each item the one output block that the
    item is taught.

    Args:
        penalty: The weight decay, in tokens.
        tolerance: The largest error that may be left in the equation of any one item, as a
            share of the largest target.

    Examples:
        >>> import deeplinear as dl
        >>> data = dl.Dataset(targets=[[3.0], [6.0]])
        >>> dl.learn(data, dl.Ridge(penalty=0.5)).outputs().round(6).tolist()
        [[2.0], [4.0]]
    """

    depth = 1

    def fill_schedule(
        self,
        data: Dataset,
        bottleneck: bool,
        epochs: int | None,
        rate: float | None,
        batch_size: int | None,
    ) -> Filled:
        """Its one epoch stands for all of training."""
        for name, value in {"epochs": epochs, "rate": rate, "batch_size": batch_size}.items():
            if value is not None:
                raise InputError(f"`{name}` has no effect on Ridge, which trains to the end.")
        return 1, 1.0, None, ()

    def fit(self, data: Dataset, schedule: Schedule, rng: np.random.Generator) -> "RidgeRun":
        """The solution for `data`, which is worked out when first needed."""
        description = {"learner": "ridge", "method": "ridge", "depth": 1, "penalty": self.penalty}
        return RidgeRun(data, schedule, description, learner=self)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RidgeRun(SparseRun):
    """Its weights are 0 at epoch 0, and the solution after that."""

    learner: Ridge

    @cached_property
    def stored_outputs(self) -> Floats:
        return frozen(self._solve())

    def weights(self, epoch: int | None = None) -> list[Floats]:
        mapping = layout_of(self.data.origin).zero_mapping()
        if self.schedule.epoch(epoch):
            self._solve(mapping)
        return [mapping]

    def _solve(self, mapping: Floats | None = None) -> Floats:
        """The stored outputs. A `mapping` is filled with the weights."""
        (counts, targets), wanted = taught(self.data), compressed(self.data.origin.sparse_targets)
        tolerance = self.learner.tolerance * float(np.abs(targets[2]).max(initial=0.0))
        outputs = np.zeros(len(wanted[2]))
        with np.errstate(divide="ignore"):
            slack = self.learner.penalty / counts
        for head in layout_of(self.data.origin).heads:
            (shared, own), width = head.fewest_inputs, int(np.ptp(head.span))
            rows = len(own) + shared[1].max(initial=0)
            require_memory(width * rows, "Training this network", "Use less data.")
            duals, settled = kernels.solve_ridge(
                shared, own, slack[head.items], head.items, head.span, targets, tolerance,
                _MOST_SWEEPS, wanted, outputs,
            )  # fmt: skip
            if not settled:
                raise NotApplicableError(
                    f"Ridge did not settle in {_MOST_SWEEPS:,} passes, as when items with nearly "
                    "the same inputs have different targets. Raise `penalty`."
                )
            if mapping is not None:
                mapping[slice(*head.span)] = duals[:, :width].T @ head.inputs
        return outputs


_EPOCHS = 5
# A token's step times the squared length of the longest input. A shallow network is stable up to 2.
_SHALLOW_STEP, _DEEP_STEP = 0.5, 0.25
_HIDDEN = 64
# The typical weight of the whole map at the start, at any depth.
_STARTING_MAP = 0.007
_CHUNK = 2**20
_ADVICE = "Use fewer `epochs` or `tokens`."


@dataclass(frozen=True)
class OnlineNetwork(Declared, _SparseLearner):
    """A linear network of any depth that takes one step of gradient descent for each token.

    It is `Network` with a batch of one, for sparse data. An epoch is one pass through the tokens
    in a new order, and `rate` is the step for one token. Tokens and heads are as for `Ridge`; all
    heads share the hidden layers. If the counts are not whole, each epoch draws its tokens afresh.

    Args:
        depth: The number of weight matrices; 1 is shallow.
        hidden: The width of every hidden layer.
        init_scale: The standard deviation of the starting weights.

    Examples:
        >>> import deeplinear as dl
        >>> data = dl.Dataset(targets=[[1.0, 0.0], [0.0, 1.0]])
        >>> run = dl.learn(data, dl.OnlineNetwork(depth=2), epochs=200)
        >>> abs(run.outputs().round(3)).tolist()
        [[1.0, 0.0], [0.0, 1.0]]
    """

    public_name = "OnlineNetwork"

    depth: Annotated[int, Option(least=1, most=10)] = 2
    hidden: Annotated[int | None, Option(least=1)] = None
    init_scale: Annotated[float | None, Option(above=0)] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.depth == 1 and self.hidden is not None:
            raise InputError("`hidden` has no effect at depth 1. Use `depth=2`.")

    def fill_schedule(
        self,
        data: Dataset,
        bottleneck: bool,
        epochs: int | None,
        rate: float | None,
        batch_size: int | None,
    ) -> Filled:
        """Five passes, at a rate that suits the longest input."""
        if batch_size not in (None, 1):
            raise InputError(
                "OnlineNetwork learns from one token at a time. Leave out `batch_size`."
            )
        if rate is None:
            longest = layout_of(data.origin).inputs.power(2).sum(axis=1).max()
            step = _SHALLOW_STEP if self.depth == 1 else _DEEP_STEP / (self.depth - 1)
            rate = round_down(step / longest, 2)
        return _EPOCHS if epochs is None else epochs, rate, None, ()

    def fit(self, data: Dataset, schedule: Schedule, rng: np.random.Generator) -> "OnlineRun":
        """A fresh network for `data`, which trains when first needed."""
        widths = [self.hidden or _HIDDEN] * (self.depth - 1)
        scale = (_STARTING_MAP / math.sqrt(math.prod(widths))) ** (1 / self.depth)
        description = {
            "learner": "online",
            "method": "descent",
            "depth": self.depth,
            "hidden": widths,
            "init_scale": self.init_scale or scale,
        }
        return OnlineRun(data, schedule, description, own_seed=int(rng.integers(2**52)))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class OnlineRun(SparseRun):
    """`own_seed` gives the starting weights and the order of the tokens."""

    own_seed: int

    @cached_property
    def stored_outputs(self) -> Floats:
        wanted = compressed(self.data.origin.sparse_targets)
        network = next(self._train([self.schedule.epochs]))
        return frozen(network.outputs(np.arange(len(wanted[0]) - 1), wanted))

    def course(self, items: Ints) -> Iterator[Floats]:
        """The stored outputs of some `items` at each recorded epoch, from one training."""
        wanted = compressed(self.data.origin.sparse_targets[items])
        return (network.outputs(items, wanted) for network in self._train(self.epochs))

    def weights(self, epoch: int | None = None) -> list[Floats]:
        return next(self._train([self.schedule.epoch(epoch)])).weights()

    def _train(self, stops: Iterable[int]) -> Iterator["_Shallow | _Deep"]:
        """The network, which changes in place, at each of the rising epochs `stops`."""
        rng, (counts, targets) = np.random.default_rng(self.own_seed), taught(self.data)
        widths, scale = self.description["hidden"], self.description["init_scale"]
        layout = layout_of(self.data.origin)
        network = _Deep(layout, widths, scale, rng) if widths else _Shallow(layout, scale, rng)
        done = 0
        for stop in stops:
            with progress("Training", (stop - done) * round(counts.sum()), _ADVICE) as advance:
                for tokens in _tokens(counts, stop - done, rng):
                    network.hear(tokens, targets, self.schedule.rate)
                    advance(len(tokens))
            if not max(network.first.max(), -network.first.min()) < 1e6:
                raise DivergenceError(
                    f"Learning diverged at a step of {self.schedule.rate:g} for each token. "
                    "Lower `rate`."
                )
            done = stop
            yield network


def _tokens(counts: Floats, epochs: int, rng: np.random.Generator) -> Iterator[Ints]:
    """The items heard in so many epochs. The stream is the same however epochs are grouped."""
    whole, total = np.rint(counts).astype(np.int64), round(float(counts.sum()))
    if np.allclose(counts, whole, rtol=1e-9, atol=1e-9):
        require_memory(2 * total, "Listing the tokens", "Use fewer `tokens`.")
        listed = np.repeat(np.arange(len(counts)), whole)
        for _ in range(epochs):
            yield rng.permutation(listed)
    else:
        for start in range(0, epochs * total, _CHUNK):
            size = min(_CHUNK, epochs * total - start)
            yield rng.choice(len(counts), size, p=counts / counts.sum())


class _Shallow:
    """One layer, which holds for each head only the inputs that reach it."""

    def __init__(self, layout: Layout, scale: float, rng: np.random.Generator) -> None:
        bounds, columns, values = compressed(layout.inputs)
        offsets, self.parts, start = np.zeros_like(columns), [], 0
        numbered = with_entries(layout.inputs, np.arange(len(columns)))
        for head in layout.heads:
            entries, width = numbered[head.items].data, int(np.ptp(head.span))
            used, places = np.unique(columns[entries], return_inverse=True)
            offsets[entries] = start + places * width
            self.parts.append((head, used, slice(start, start := start + len(used) * width)))
        require_memory(start, "Training this network", "Use less data.")
        self.layout, self.rows = layout, (bounds, offsets, values)
        self.first = rng.normal(0.0, scale, start)

    def hear(self, tokens: Ints, targets: Compressed, rate: float) -> None:
        kernels.descend_shallow(self.first, self.rows, targets, self.layout.spans, tokens, rate)

    def outputs(self, items: Ints, wanted: Compressed) -> Floats:
        return kernels.shallow_outputs(self.first, self.rows, self.layout.spans, items, wanted)

    def weights(self) -> list[Floats]:
        mapping = self.layout.zero_mapping()
        for head, used, part in self.parts:
            mapping[slice(*head.span), used] = self.first[part].reshape(len(used), -1).T
        return [mapping]


class _Deep:
    def __init__(
        self, layout: Layout, widths: list[int], scale: float, rng: np.random.Generator
    ) -> None:
        (items, inputs), outputs, width = layout.inputs.shape, layout.output_count, widths[0]
        require_memory(
            2 * width * (items + inputs + outputs + sum(widths)),
            "Training this network",
            "Use fewer `hidden` units.",
        )
        bounds, columns, values = compressed(layout.inputs)
        self.layout, self.rows = layout, (bounds, columns * width, values)
        self.first = rng.normal(0.0, scale, (inputs, width))
        self.middle = rng.normal(0.0, scale, (len(widths) - 1, width, width))
        self.last = rng.normal(0.0, scale, (outputs, width))

    def hear(self, tokens: Ints, targets: Compressed, rate: float) -> None:
        layers = self.first.reshape(-1), self.middle, self.last
        kernels.descend_deep(*layers, self.rows, targets, self.layout.spans, tokens, rate)

    def outputs(self, items: Ints, wanted: Compressed) -> Floats:
        hidden = self.layout.inputs[items] @ self.first
        for layer in self.middle:
            hidden = hidden @ layer.T
        return kernels.deep_outputs(hidden, self.last, wanted)

    def weights(self) -> list[Floats]:
        return [self.first.T, *self.middle, self.last]
