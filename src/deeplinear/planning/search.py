"""Finding a plan: from the closed form, or for real networks by simulation."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace

from deeplinear import theory
from deeplinear.core.dimensions import learning_curves
from deeplinear.errors import TooLargeError
from deeplinear.learners.defaults import bottleneck_time, round_down
from deeplinear.planning.request import SHORT_CHAIN, Request, Solution, middle, whole_epochs
from deeplinear.planning.trials import Outcome, Trials
from deeplinear.results.parts import Detail

# The powers of ten below which a start is not lowered. Beyond depth 2 the wait grows as a power of
# 1/π0, so that lower starts could never be trained.
_LOWEST_POWER, _LOWEST_DEEP_POWER = -280, -20


def solve_exactly(request: Request) -> Solution | None:
    """The plan with the fewest generations, from a lower start if need be and if allowed."""
    solution = _at_start(request)
    if solution is None and request.may_lower:
        longest = min(SHORT_CHAIN, request.max_generations)
        short = replace(request, max_generations=longest)
        return _lowered(short, same_rate=True) or _lowered(request, same_rate=False)
    return solution


def _least_generations(request: Request) -> int | None:
    """The fewest generations, up to the request's limit, whose window is open."""
    goal, modes = request.goal, request.goal.data.spectrum
    return theory.least_generations(
        goal.cut, goal.tolerance, modes.singular_values, modes.input_variances, request.pi0,
        request.learner.depth, request.mix, request.max_generations,
    )  # fmt: skip


def _at_start(request: Request) -> Solution | None:
    if request.pi0 >= request.goal.weakest:
        return None
    first = request.generations or _least_generations(request)
    if first is None:
        return None
    # With a fixed rate, a window that no whole epoch falls in may be widened by more generations.
    last = request.generations or min(request.max_generations, first + 100)
    for generations in range(first, last + 1):
        low, high = request.window(generations)
        if low >= high:
            continue
        rate, notes = request.step, []
        if request.rate is None and whole_epochs(low, high, rate) is None:
            rate = round_down((high - low) / 3, 1)
            notes.append(f"The rate is lowered to {rate:g}, so that an epoch ends in the window.")
        if generations > first:
            notes.append(f"At a lower rate {first} generations would do; at this one none fits.")
        if (epochs := whole_epochs(low, high, rate)) is not None:
            return Solution(request, generations, low, high, epochs, rate, notes=tuple(notes))
    return None


def _lowered(request: Request, *, same_rate: bool) -> Solution | None:
    """The plan from the largest power of ten that has one, if asked without lowering the rate."""
    lowest = _LOWEST_POWER if request.learner.depth <= 2 else _LOWEST_DEEP_POWER
    powers = range(math.ceil(math.log10(request.pi0)) - 1, lowest - 1, -1)

    def attempt(power: int) -> Solution | None:
        solution = _at_start(request.starting_at(pi0=float(f"1e{power}")))
        return None if solution and same_rate and solution.rate != request.step else solution

    found = bisect_left(powers, True, key=lambda power: attempt(power) is not None)
    return attempt(powers[found]) if found < len(powers) else None


# Far from any seed that a user would type, so that a user's run is a fresh test of the plan.
_SEARCH_SEED, _CONFIRMING_SEED = 2**48, 2**49
_MOST_SEEDS, _FEWEST_SEEDS = 40, 5
# Multiplications: for each of the search and the confirmation, and for one chain at the most.
_ALLOWANCE, _LONGEST_CHAIN = 7.5e10, 1e11
#: The multiplications of failed trials after which the search gives up.
PATIENCE = 6e11
_SPARE_GENERATIONS = 4
# By how many powers of ten the weights are lowered. Past the last, rounding outweighs the start.
_LOWERINGS = (1, 2, 4, 6, 8, 10, 12, 14, 16)
# Beyond depth 2 each power of ten in π0 multiplies the training time.
_DEEP_LOWERINGS = (1, 2, 3)


def solve_by_simulation(request: Request) -> Solution | None:
    """The first plan that holds across seeds: a short chain from any start, or else a long one."""
    starts = [request, *_lower_starts(request)] if request.may_lower else [request]
    lengths = [request.generations] if request.generations else list(_lengths(request))
    candidates = [(start, count) for start in starts for count in lengths]
    candidates.sort(key=lambda candidate: candidate[1] > SHORT_CHAIN)
    # For each start, the least length that its trials so far leave open.
    needed, spent = dict.fromkeys(starts, 1.0), 0.0
    for start, count in candidates:
        if spent > PATIENCE or count < needed[start] or not _may_work(start, count):
            continue
        trials = Trials(start, count)
        estimate, smaller = _estimate(trials), trials.on_leading_modes()
        if (cost := smaller.operations(estimate)) > _LONGEST_CHAIN:
            if not spent:
                raise _too_slow(cost)
            continue
        needed[start] = smaller.generations_needed(_SEARCH_SEED, estimate, lengths[-1])
        if needed[start] <= count and (solution := _search(trials, smaller, estimate)):
            return solution
        spent += smaller.spent()
        if count >= 2 * needed[start] + _SPARE_GENERATIONS:
            # The others are long gone by now, so something else is in the way.
            needed[start] = math.inf
    return None


def operations_of_a_learner(request: Request) -> float:
    """The rough cost of one generation of a trial."""
    trials = Trials(request, 1)
    return trials.operations(_estimate(trials))


def _too_slow(operations: float) -> TooLargeError:
    return TooLargeError(
        f"Planning for this network needs dozens of trial chains of {operations:.0e} "
        "multiplications each. Use fewer `hidden` units, a larger `pi0` or less data; or plan by "
        "the closed form (`method='theory'`, with `whiten` if need be)."
    )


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


def _estimate(trials: Trials) -> int:
    """Roughly the fewest epochs that keep the kept modes."""
    request = trials.request
    time = request.window(trials.generations)[0]
    if request.goal.unit == "dimension":
        curves, last = learning_curves(request.goal.data), request.goal.keep - 1
        values, variances = curves.singular_values[last], curves.input_variances[last]
        time = float(theory.half_time(values, variances, request.pi0, request.learner.depth))
    if not time:
        time = bottleneck_time(request.goal.data.spectrum, request.pi0, request.learner.depth)[0]
    return math.ceil(time / request.step)


def _search(trials: Trials, smaller: Trials, estimate: int) -> Solution | None:
    request, rate = trials.request, trials.request.step
    searched = _seed_count(request, 3 * smaller.operations(estimate))
    window = smaller.window(range(_SEARCH_SEED, _SEARCH_SEED + searched), estimate)
    if window is None:
        return None
    epochs, notes = round(middle(*window)), list[str]()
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
    return Solution(request, trials.generations, *times, epochs, rate, tried, tuple(notes))


def _seed_count(request: Request, operations: float) -> int:
    """One where the seed changes nothing; else as many as the allowance affords."""
    start, aligned = request.network.start, request.goal.data.spectrum.aligned
    if start != "random" and aligned and not request.batch_size:
        return 1
    most = _MOST_SEEDS // 2 if request.rough else _MOST_SEEDS
    return max(_FEWEST_SEEDS, min(most, int(_ALLOWANCE / operations)))
