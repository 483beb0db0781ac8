"""Trial chains from many seeds, and the epochs at which they all meet a goal."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from statistics import median
from typing import cast

import numpy as np

from deeplinear.chains.loop import generations_of
from deeplinear.chains.recipe import Recipe
from deeplinear.channels.pipeline import Mix, as_pipeline
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import LinearRun
from deeplinear.core.schedule import Schedule
from deeplinear.planning.goal import Goal
from deeplinear.planning.request import Request
from deeplinear.progress import no_progress

# The seeds whose own windows are found in full, to learn what is typical.
_TYPICAL_SEEDS = 5
# The worst of 40 seeds is about two standard deviations out; this moves an edge to over three.
_MARGIN = 0.5
# How many times the estimated epochs, and then the least epochs, an edge is looked for.
_LONGEST_WAIT, _WIDEST_WINDOW = 16, 3
# Modes after the cut that can decide a trial: how many at most, and how strong against the first.
_RIVALS, _RIVAL_SHARE = 12, 0.6
# Forgetting speeds up, but a mode that would lose less than this share at its pace so far stays.
_STALLED = 1e-3
# The first step in looking for an edge, and how finely it is found, as one part in so many.
_FINE, _ROUGH = (50, 1000), (12, 50)


class Outcome(Enum):
    """How one chain ends. With more epochs it moves down this list."""

    TOO_SHORT = auto()
    MET = auto()
    TOO_LONG = auto()


@dataclass(frozen=True, eq=False)
class Trials:
    """Chains of one length from one kind of network."""

    request: Request
    generations: int
    _known: dict[tuple[int, int], Outcome] = field(default_factory=dict, init=False)

    def outcome(self, seed: int, epochs: int) -> Outcome:
        """How the chain that `iterate` runs with this seed ends."""
        if (seed, epochs) not in self._known:
            self._known[seed, epochs] = self._run(seed, epochs)
        return self._known[seed, epochs]

    def window(self, seeds: range, estimate: int) -> tuple[int, float] | None:
        """The first and last epochs at which all `seeds` meet the goal, less a margin."""
        own: list[tuple[int, float]] = []
        for seed in seeds[:_TYPICAL_SEEDS]:
            first = self._first(seed, estimate, _LONGEST_WAIT * estimate)
            if first is None:
                return None
            own.append((first, self._last(seed, own[0][1] if own else first, first)))
            estimate, (firsts, lasts) = first, zip(*own, strict=True)
            if max(firsts) > min(lasts):
                return None
        low, high = max(firsts), min(lasts)

        def narrowed() -> tuple[int, float] | None:
            start = math.ceil(low + _MARGIN * (low - median(firsts)))
            end = high if math.isinf(high) else math.floor(high - _MARGIN * (median(lasts) - high))
            return (start, end) if start <= end else None

        # Only a seed that fails at an edge moves it, so most cost two chains.
        for seed in seeds[_TYPICAL_SEEDS:]:
            if narrowed() is None:
                return None
            if self.outcome(seed, low) is Outcome.TOO_SHORT:
                moved = self._first(seed, low, int(min(high, _WIDEST_WINDOW * low)))
                if moved is None:
                    return None
                low = moved
            if math.isfinite(high) and self.outcome(seed, int(high)) is Outcome.TOO_LONG:
                high = self._last(seed, high, low)
        return narrowed()

    def generations_needed(self, seed: int, estimate: int, limit: int) -> int:
        """How many it takes to remove the others, at the least epochs that keep the kept modes.

        Longer chains need no fewer epochs, so no length from this one up to the answer can work.
        It is `limit` + 1 if it is more than `limit`.
        """
        goal, epochs = self.request.goal, self._first(seed, estimate, _LONGEST_WAIT * estimate)
        if epochs is None:
            return limit + 1
        before = math.inf
        for count, run in enumerate(itertools.islice(self._chain(seed, epochs), limit), 1):
            if (surplus := goal.surplus(run)) < 2:
                return count
            if abs(before - surplus) * limit < _STALLED * surplus:
                break
            before = surplus
        return limit + 1

    def operations(self, epochs: int) -> float:
        """About how many multiplications one chain takes. Unlike a timing, it is repeatable."""
        data, network = self.request.goal.data, self.request.network
        rank, width = len(data.spectrum), max(network.widths, default=1)
        inputs, outputs = len(data.eigenbasis.variances), min(len(data.output_names), rank + width)
        if network.depth == 2:
            width = min(width, inputs + outputs)
        inner = max(network.depth - 2, 0) * width
        # Multiplications in an epoch: through the map itself, or through the layers' Gram matrices.
        work = width * min(inputs * (outputs + inner), width * (inputs + outputs + inner))
        if self.request.batch_size:
            work = 5 * len(data.item_names) * width * (inputs + outputs + inner)
        steps = {"forecast": 10, "flow": 2 * epochs}.get(network.method, epochs)
        overhead = 2.5e8 if network.method == "flow" else 5e6
        return self.generations * (overhead + steps * (2500 + work))

    def spent(self) -> float:
        """The operations of the chains run so far."""
        return sum(self.operations(epochs) for _, epochs in self._known)

    def on_leading_modes(self) -> "Trials":
        """The same trials on aligned data cut down to the modes that can decide them."""
        request = self.request
        goal, network, modes = request.goal, request.network, request.goal.data.spectrum
        if not modes.aligned or network.initial_weights is not None or request.batch_size:
            return self
        values = modes.singular_values
        rivals = values[goal.cut :][:_RIVALS]
        last = goal.cut + np.count_nonzero(rivals >= _RIVAL_SHARE * rivals.max(initial=0.0))
        count = next(group.stop for group in modes.groups if group.stop >= last)
        data = Dataset.from_covariances(
            np.diag(modes.input_variances[:count]), np.diag(values[:count])
        )
        if network.start == "aligned":
            network = replace(network, hidden=[min(width, count) for width in network.widths])
        smaller = Goal.of(data, goal.keep, goal.tolerance)
        request = replace(request, goal=smaller, learner=network, rate=request.step)
        return Trials(request, self.generations)

    def _run(self, seed: int, epochs: int) -> Outcome:
        goal = self.request.goal
        for run in itertools.islice(self._chain(seed, epochs), self.generations):
            if (verdict := goal.verdict(run)).too_little:
                return Outcome.TOO_SHORT
        if verdict.met:
            return Outcome.MET
        return Outcome.TOO_SHORT if goal.still_turning(run, verdict) else Outcome.TOO_LONG

    def _chain(self, seed: int, epochs: int) -> Iterator[LinearRun]:
        request = self.request
        schedule = Schedule(epochs, request.step, 1, request.batch_size)
        channel = as_pipeline(Mix(request.mix) if request.mix else None)
        recipe = Recipe(channel=channel, generations=1, same_start=request.same_start, seed=seed)
        runs = generations_of(recipe, request.network, request.goal.data, schedule)
        while True:
            with no_progress():
                (run,) = next(runs)
            yield cast(LinearRun, run)

    def _first(self, seed: int, near: int, most: int) -> int | None:
        """The fewest epochs that keep the kept modes."""
        edge = self._edge(seed, {Outcome.MET, Outcome.TOO_LONG}, near, most)
        return None if edge is None else edge[1]

    def _last(self, seed: int, near: float, first: int) -> float:
        """The most epochs that remove the others, as far as is worth looking."""
        goal, most = self.request.goal, _WIDEST_WINDOW * first
        if goal.cut == len(goal.modes):
            return math.inf
        edge = self._edge(seed, {Outcome.TOO_LONG}, int(near), most)
        if edge is None:
            return most
        # A rough edge must err towards the inside of the window.
        return edge[0] if self.request.rough else edge[1] - 1

    def _edge(
        self, seed: int, beyond: set[Outcome], near: int, most: int
    ) -> tuple[int, int] | None:
        steps = _ROUGH if self.request.rough else _FINE
        return _bracket(lambda count: self.outcome(seed, count) in beyond, near, most, *steps)


def _bracket(
    holds: Callable[[int], bool], near: int, most: int, first_step: int, precision: int
) -> tuple[int, int] | None:
    """Counts on either side of the one, up to `most`, from which `holds` is true."""
    low = high = min(near, most)
    step = max(1, near // first_step)
    if holds(high):
        while (low := max(high - step, 0)) and holds(low):
            high, step = low, 2 * step
    else:
        while not holds(high := min(low + step, most)):
            if high == most:
                return None
            low, step = high, 2 * step
    while high - low > max(1, high // precision):
        half = (low + high) // 2
        low, high = (low, half) if holds(half) else (half, high)
    return low, high
