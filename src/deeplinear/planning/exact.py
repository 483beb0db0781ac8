"""Plans from the closed form."""

import math
from bisect import bisect_left
from dataclasses import replace

from deeplinear import theory
from deeplinear.learners.defaults import round_down
from deeplinear.planning.request import SHORT_CHAIN, Request, Solution, whole_epochs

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
