"""The linear network that learns token by token."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from deeplinear.arrays import Floats, Ints, frozen
from deeplinear.core.dataset import Dataset
from deeplinear.core.machine import require_memory
from deeplinear.core.progress import progress
from deeplinear.core.schedule import Schedule
from deeplinear.core.sparse import with_entries
from deeplinear.errors import DivergenceError, InputError
from deeplinear.kernels import sparse as kernels
from deeplinear.learners.defaults import round_down
from deeplinear.learners.protocol import Filled, Learner
from deeplinear.learners.sparse.layout import compressed, layout_of, taught
from deeplinear.learners.sparse.run import SparseRun, numbers_in_run
from deeplinear.options.parts import DeclaredOnlineNetwork

_EPOCHS = 5
# A token's step times the squared length of the longest input. A shallow network is stable up to 2.
_SHALLOW_STEP, _DEEP_STEP = 0.5, 0.25
_HIDDEN = 64
# The typical weight of the whole map at the start, at any depth.
_STARTING_MAP = 0.007
_CHUNK = 2**20
_ADVICE = "Use fewer `epochs` or `tokens`."


@dataclass(frozen=True)
class OnlineNetwork(DeclaredOnlineNetwork, Learner):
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
            longest = layout_of(data).inputs.power(2).sum(axis=1).max()
            step = _SHALLOW_STEP if self.depth == 1 else _DEEP_STEP / (self.depth - 1)
            rate = round_down(step / longest, 2)
        return _EPOCHS if epochs is None else epochs, rate, None, ()

    def default_records(self, data: Dataset, epochs: int, rate: float) -> int:
        """Only the end, since any other epoch means training again."""
        return 1

    def numbers_kept(self, data: Dataset, schedule: Schedule) -> float:
        """About how many numbers one of its runs holds."""
        return numbers_in_run(data, schedule)

    def fit(self, data: Dataset, schedule: Schedule, rng: np.random.Generator) -> "OnlineRun":
        """A fresh network for `data`, which trains when first needed."""
        widths = self._widths
        scale = (_STARTING_MAP / math.sqrt(math.prod(widths))) ** (1 / self.depth)
        description = {
            "learner": "online",
            "method": "descent",
            "depth": self.depth,
            "hidden": widths,
            "init_scale": self.init_scale or scale,
        }
        return OnlineRun(data, schedule, description, own_seed=int(rng.integers(2**52)))

    @property
    def _widths(self) -> list[int]:
        return [self.hidden or _HIDDEN] * (self.depth - 1)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class OnlineRun(SparseRun):
    """`own_seed` gives the starting weights and the order of the tokens."""

    own_seed: int

    @cached_property
    def stored_outputs(self) -> Floats:
        return frozen(next(self._train([self.schedule.epochs])).stored_outputs())

    def datasets(self) -> Iterator[Dataset]:
        """What `as_dataset` would give at each recorded epoch, from one course of training."""
        origin = self.data.origin
        for network in self._train(self.epochs):
            yield origin.with_targets(with_entries(origin.sparse_targets, network.stored_outputs()))

    def weights(self, epoch: int | None = None) -> list[Floats]:
        return next(self._train([self.schedule.epoch(epoch)])).weights()

    def _train(self, stops: Iterable[int]) -> Iterator["_Shallow | _Deep"]:
        """The network, which changes in place, at each of the rising epochs `stops`."""
        rng, (counts, targets) = np.random.default_rng(self.own_seed), taught(self.data)
        widths, scale = self.description["hidden"], self.description["init_scale"]
        network = (
            _Deep(self.data, widths, scale, rng) if widths else _Shallow(self.data, scale, rng)
        )
        done = 0
        for stop in stops:
            with progress("Training", (stop - done) * round(counts.sum()), _ADVICE) as advance:
                for tokens in _tokens(counts, stop - done, rng):
                    network.hear(tokens, targets, self.schedule.rate)
                    advance(len(tokens))
            if not np.abs(network.first).max() < 1e6:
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
    def __init__(self, data: Dataset, scale: float, rng: np.random.Generator) -> None:
        self.layout, self.wanted = layout_of(data), compressed(data.origin.sparse_targets)
        self.first = self.layout.shallow_zeros()
        self.first += rng.normal(0.0, scale, len(self.first))

    def hear(self, tokens: Ints, targets: kernels.Compressed, rate: float) -> None:
        rows, spans = self.layout.shallow_rows, self.layout.spans
        kernels.descend_shallow(self.first, rows, targets, spans, tokens, rate)

    def stored_outputs(self) -> Floats:
        rows, spans = self.layout.shallow_rows, self.layout.spans
        return kernels.shallow_outputs(self.first, rows, spans, self.wanted)

    def weights(self) -> list[Floats]:
        return [self.layout.shallow_matrix(self.first)]


class _Deep:
    def __init__(
        self, data: Dataset, widths: list[int], scale: float, rng: np.random.Generator
    ) -> None:
        self.layout, self.wanted = layout_of(data), compressed(data.origin.sparse_targets)
        (items, inputs), outputs = self.layout.inputs.shape, self.layout.output_count
        width = widths[0]
        require_memory(
            2 * width * (items + inputs + outputs + sum(widths)),
            "Training this network",
            "Use fewer `hidden` units.",
        )
        self.rows = self.layout.deep_rows(width)
        self.first = rng.normal(0.0, scale, (inputs, width))
        self.middle = rng.normal(0.0, scale, (len(widths) - 1, width, width))
        self.last = rng.normal(0.0, scale, (outputs, width))

    def hear(self, tokens: Ints, targets: kernels.Compressed, rate: float) -> None:
        layers = self.first.reshape(-1), self.middle, self.last
        kernels.descend_deep(*layers, self.rows, targets, self.layout.spans, tokens, rate)

    def stored_outputs(self) -> Floats:
        hidden = self.layout.inputs @ self.first
        for layer in self.middle:
            hidden = hidden @ layer.T
        return kernels.deep_outputs(hidden, self.last, self.wanted)

    def weights(self) -> list[Floats]:
        return [self.first.T, *self.middle, self.last]
