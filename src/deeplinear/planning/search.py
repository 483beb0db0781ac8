"""Finding a plan: from the closed form, or for real networks by trial chains from many seeds."""

import itertools
import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import IntEnum, auto
from statistics import median
from typing import cast

import numpy as np

from deeplinear import theory
from deeplinear.chains.loop import generations_of
from deeplinear.chains.recipe import Recipe
from deeplinear.channels.pipeline import Mix, as_pipeline
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import LinearRun
from deeplinear.core.schedule import Schedule
from deeplinear.errors import TooLargeError
from deeplinear.learners.defaults import bottleneck_time, round_down
from deeplinear.planning.goal import SHORT_CHAIN, Goal, Request
from deeplinear.planning.result import Plan
from deeplinear.progress import no_progress
from deeplinear.results.parts import Detail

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
# A leftover is put down to kept modes that still turn if under this share lies beyond their rank.
_TURNING = 0.1
# The first step in looking for an edge, and how finely it is found, as one part in so many.
_FINE, _ROUGH = (50, 1000), (12, 50)


class Outcome(IntEnum):
    """How one chain ends. With more epochs it moves down this list."""

    TOO_SHORT = auto()
    MET = auto()
    TOO_LONG = auto()


@dataclass(frozen=True, eq=False)
class Trials:
    """Chains of one length from one kind of network."""

    request: Request
    generations: int
    known: dict[tuple[int, int], Outcome] = field(default_factory=dict, init=False)

    def outcome(self, seed: int, epochs: int) -> Outcome:
        """How the chain that `iterate` runs with this seed ends."""
        if (seed, epochs) not in self.known:
            self.known[seed, epochs] = self._run(seed, epochs)
        return self.known[seed, epochs]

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
        turning = not goal.aim and goal.surplus(run) * goal.tolerance < _TURNING * verdict.leftover
        return Outcome.TOO_SHORT if turning else Outcome.TOO_LONG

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
        edge = self._edge(seed, Outcome.MET, near, most)
        return None if edge is None else edge[1]

    def _last(self, seed: int, near: float, first: int) -> float:
        """The most epochs that remove the others, as far as is worth looking."""
        goal, most = self.request.goal, _WIDEST_WINDOW * first
        if goal.cut == len(goal.modes):
            return math.inf
        edge = self._edge(seed, Outcome.TOO_LONG, int(near), most)
        if edge is None:
            return most
        # A rough edge must err towards the inside of the window.
        return edge[0] if self.request.rough else edge[1] - 1

    def _edge(self, seed: int, least: Outcome, near: int, most: int) -> tuple[int, int] | None:
        """Epochs on either side of those, up to `most`, from which the outcome is at `least` so."""

        def holds(epochs: int) -> bool:
            return self.outcome(seed, epochs) >= least

        first_step, precision = _ROUGH if self.request.rough else _FINE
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


# The powers of ten below which a start is not lowered. Beyond depth 2 the wait grows as a power of
# 1/π0, so that lower starts could never be trained.
_LOWEST_POWER, _LOWEST_DEEP_POWER = -280, -20


def solve_exactly(request: Request) -> Plan | None:
    """The plan with the fewest generations, from a lower start if need be and if allowed."""
    if (solution := _at_start(request)) or not request.may_lower:
        return solution
    short = replace(request, max_generations=min(SHORT_CHAIN, request.max_generations))
    return _lowered(short, same_rate=True) or _lowered(request, same_rate=False)


def _at_start(request: Request) -> Plan | None:
    goal, modes = request.goal, request.goal.data.spectrum
    if request.pi0 >= goal.weakest:
        return None
    first = request.generations or theory.least_generations(
        goal.cut, goal.tolerance, modes.singular_values, modes.input_variances, request.pi0,
        request.learner.depth, request.mix, request.max_generations,
    )  # fmt: skip
    if first is None:
        return None
    # With a fixed rate, a window that no whole epoch falls in may be widened by more generations.
    last = request.generations or min(request.max_generations, first + 100)
    for generations in range(first, last + 1):
        low, high = request.window(generations)
        if low >= high:
            continue
        rate, notes = request.step, []
        if request.rate is None and _whole_epochs(low, high, rate) is None:
            rate = round_down((high - low) / 3, 1)
            notes.append(f"The rate is lowered to {rate:g}, so that an epoch ends in the window.")
        if generations > first:
            notes.append(f"At a lower rate {first} generations would do.")
        if (epochs := _whole_epochs(low, high, rate)) is not None:
            return Plan(request, generations, low, high, epochs, rate, notes=tuple(notes))
    return None


def _lowered(request: Request, *, same_rate: bool) -> Plan | None:
    """The plan from the largest power of ten that has one, if asked without lowering the rate."""
    lowest = _LOWEST_POWER if request.learner.depth <= 2 else _LOWEST_DEEP_POWER
    powers = range(math.ceil(math.log10(request.pi0)) - 1, lowest - 1, -1)

    def attempt(power: int) -> Plan | None:
        solution = _at_start(request.starting_at(pi0=float(f"1e{power}")))
        return None if solution and same_rate and solution.rate != request.step else solution

    found = bisect_left(powers, True, key=lambda power: attempt(power) is not None)
    return attempt(powers[found]) if found < len(powers) else None


# Far from any seed that a user would type, so that a user's run is a fresh test of the plan.
_SEARCH_SEED, _CONFIRMING_SEED = 2**48, 2**49
_MOST_SEEDS, _FEWEST_SEEDS = 40, 5
# Multiplications: for each of the search and the confirmation, and for one chain at the most.
_ALLOWANCE, _LONGEST_CHAIN = 7.5e10, 1e11
# The multiplications of failed trials after which the search gives up.
_PATIENCE = 6e11
_SPARE_GENERATIONS = 4
# By how many powers of ten the weights are lowered. Past the last, rounding outweighs the start.
_LOWERINGS = (1, 2, 4, 6, 8, 10, 12, 14, 16)
# Beyond depth 2 each power of ten in π0 multiplies the training time.
_DEEP_LOWERINGS = (1, 2, 3)


def solve_by_simulation(request: Request) -> Plan | None:
    """The first plan that holds across seeds: a short chain from any start, or else a long one."""
    starts = [request, *_lower_starts(request)] if request.may_lower else [request]
    lengths = [request.generations] if request.generations else list(_lengths(request))
    candidates = [(start, count) for start in starts for count in lengths]
    candidates.sort(key=lambda candidate: candidate[1] > SHORT_CHAIN)
    # For each start, the least length that its trials so far leave open.
    needed, spent = dict.fromkeys(starts, 1.0), 0.0
    for start, count in candidates:
        if spent > _PATIENCE or count < needed[start] or not _may_work(start, count):
            continue
        trials = Trials(start, count)
        estimate, smaller = _estimate(start, count), trials.on_leading_modes()
        if (cost := smaller.operations(estimate)) > _LONGEST_CHAIN:
            if not spent:
                raise TooLargeError(
                    f"Planning for this network needs dozens of trial chains of {cost:.0e} "
                    "multiplications each. Use fewer `hidden` units, a larger `pi0` or less data; "
                    "or plan by the closed form (`method='theory'`, with `whiten` if need be)."
                )
            continue
        needed[start] = smaller.generations_needed(_SEARCH_SEED, estimate, lengths[-1])
        if needed[start] <= count and (solution := _search(trials, smaller, estimate)):
            return solution
        spent += sum(smaller.operations(epochs) for _, epochs in smaller.known)
        if count >= 2 * needed[start] + _SPARE_GENERATIONS:
            # The others are long gone by now, so something else is in the way.
            needed[start] = math.inf
    return None


def operations_of_a_learner(request: Request) -> float:
    """The rough cost of one generation of a trial."""
    return Trials(request, 1).operations(_estimate(request, 1))


def _lengths(request: Request) -> Iterator[int]:
    count = 1
    while count < request.max_generations:
        yield count
        count = max(count + 1, round(count * (1.25 if count < SHORT_CHAIN else 1.6)))
    yield request.max_generations


def _lower_starts(request: Request) -> Iterator[Request]:
    network = request.network
    if network.depth == 2 and network.scales:
        for power in _LOWERINGS:
            yield request.starting_at(scale=round_down(min(network.scales) * 10.0**-power, 1))
    elif network.depth > 1:
        powers = [2 * power for power in _LOWERINGS] if network.depth == 2 else _DEEP_LOWERINGS
        for power in powers:
            yield request.starting_at(pi0=round_down(request.pi0 * 10.0**-power, 1))


def _may_work(request: Request, generations: int) -> bool:
    """False if the closed form holds and has no window for starts well within the usual spread."""
    network = request.network
    if network.start is None or not request.closed_form_holds:
        return True
    width, random = min(network.widths, default=math.inf), network.start == "random"
    # A starting strength is π0·χ²(h)/h, whose logarithm has a standard deviation near √(2/h).
    spread = math.exp(1.5 * math.sqrt(2 / width)) if random else 1.0
    low = request.window(generations, request.pi0 / spread)[0]
    return low < request.window(generations, request.pi0 * spread)[1]


def _estimate(request: Request, generations: int) -> int:
    """Roughly the fewest epochs that keep the kept modes."""
    goal = request.goal
    time = request.half_times[goal.keep - 1] if goal.aim else request.window(generations)[0]
    if not time:
        time = bottleneck_time(goal.data.spectrum, request.pi0, request.learner.depth)[0]
    return math.ceil(time / request.step)


def _search(trials: Trials, smaller: Trials, estimate: int) -> Plan | None:
    request, rate = trials.request, trials.request.step
    searched = _seed_count(request, 3 * smaller.operations(estimate))
    window = smaller.window(range(_SEARCH_SEED, _SEARCH_SEED + searched), estimate)
    if window is None:
        return None
    epochs, notes = round(_middle(*window)), list[str]()
    if _FEWEST_SEEDS * trials.operations(epochs) > _ALLOWANCE and smaller is not trials:
        trials = smaller
        notes.append(
            Detail(
                f"The trial networks were trained on the {len(smaller.request.goal.modes)} "
                "strongest modes alone, because training on all of them is slow."
            )
        )
    tried = _seed_count(request, trials.operations(epochs))
    for seed in range(_CONFIRMING_SEED, _CONFIRMING_SEED + tried):
        if trials.outcome(seed, epochs) is not Outcome.MET:
            return None
    if 1 < searched < _MOST_SEEDS / 2:
        notes.append(
            f"Trials are slow here, so the window rests on only {searched} seeds, and more than "
            "1 run in 20 may miss it."
        )
    times = window[0] * rate, window[1] * rate
    return Plan(request, trials.generations, *times, epochs, rate, tried, notes=tuple(notes))


def _seed_count(request: Request, operations: float) -> int:
    """One where the seed changes nothing; else as many as the allowance affords."""
    start, aligned = request.network.start, request.goal.data.spectrum.aligned
    if start != "random" and aligned and not request.batch_size:
        return 1
    most = _MOST_SEEDS // 2 if request.rough else _MOST_SEEDS
    return max(_FEWEST_SEEDS, min(most, int(_ALLOWANCE / operations)))


def _middle(low: float, high: float) -> float:
    """Where to stop within a window: halfway, but not far into a very wide one."""
    return min((low + high) / 2, 1.5 * low) if low else min(high / 2, 1.0)


def _whole_epochs(low: float, high: float, rate: float) -> int | None:
    """A number of epochs well inside a window of time; None if the steps pass over it."""
    epochs = max(1, round(_middle(low, high) / rate), math.ceil(low / rate))
    return epochs if low <= epochs * rate < high else None
