"""Why a request has no plan, and which changes give it one."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from deeplinear import theory
from deeplinear.core.dimensions import learning_curves
from deeplinear.errors import DeeplinearError
from deeplinear.learners.defaults import round_down
from deeplinear.planning.goal import DimensionGoal, Request, cuts, goal_for
from deeplinear.planning.result import Plan, Remedy
from deeplinear.results.wording import counted

_LONG_CHAINS = (200, 500, 1000, 2000, 5000, 10_000, 20_000)
# Beyond depth 2 each generation of the closed form costs a root search.
_LONGEST_DEEP_CHAIN = 1000

#: Requests to try in turn until one has a plan, each with the changes that it makes.
_Options = list[tuple[dict[str, Any], Request]]


def ruled_out(request: Request) -> str | None:
    """A reason that holds whatever the generations and the training time."""
    goal = request.goal
    if (group := goal.split_group) is not None:
        return (
            f"Modes {goal.modes.label(group)} are tied: they are learned together, so no "
            "bottleneck keeps some of them and removes the others."
        )
    if (width := min(request.network.widths, default=goal.keep)) < goal.keep:
        return f"A hidden layer of {width} cannot hold {goal.keep} modes."
    return None


def reason(request: Request) -> str:
    """Why the search found nothing."""
    goal, count = request.goal, request.generations
    if known := ruled_out(request):
        return known
    longest = count or request.max_generations
    chains = f"With {'up to ' * (not count)}{counted(longest, 'generation')}"
    tried = f"{chains}, no training time that was simulated met the goal for every seed."
    if isinstance(goal, DimensionGoal):
        return f"{tried} {_why_not_apart(request)}"
    if request.pi0 >= goal.tolerance:
        return (
            f"The starting strength, {request.pi0:.3g}, is where a removed mode ends, and it is "
            f"not below the tolerance, {goal.tolerance:.3g}."
        )
    if not goal.data.spectrum.aligned:
        return f"{tried} Misaligned modes are not learned apart; `whiten` aligns them."
    if not request.closed_form_holds:
        return tried
    low, high = request.window(longest)
    if low < high:
        if request.simulated:
            return (
                f"{chains}, the closed form has a window, but it is too narrow for the spread of "
                "starting weights and for steps of this size."
            )
        return f"The window, times from {low:.5g} to {high:.5g}, falls between two epochs."
    if request.learner.depth == 1:
        cause = "A shallow network learns its modes together, whether they are strong or weak."
    elif goal.cut == len(goal.modes):
        cause = "The weakest mode is too slow to learn."
    elif request.mix:
        cause = f"Mixing in {request.mix:g} of the original data brings the other modes back."
    else:
        kept, lost = goal.modes.singular_values[goal.cut - 1 : goal.cut + 1]
        cause = (
            f"The next mode is only {100 * (1 - lost / kept):.2g}% weaker than the last kept one."
        )
    return (
        f"{cause} {chains}, the kept modes need a training time (rate × epochs) of {low:.5g} or "
        f"more, and the others go only below {high:.5g}."
    )


def _why_not_apart(request: Request) -> str:
    """Set the last kept dimension's estimated learning time beside the next one's."""
    keep, curves = request.goal.keep, learning_curves(request.goal.data)
    if request.learner.depth == 1:
        return "A shallow network learns frequent items first, and not dimensions in turn."
    if keep == len(curves):
        return "The last dimension is too slow to learn."
    pair = slice(keep - 1, keep + 1)
    kept, following = theory.half_time(
        curves.singular_values[pair],
        curves.input_variances[pair],
        request.pi0,
        request.learner.depth,
    )
    return (
        f"Dimension {keep} is half learned at a training time of about {kept:.3g}, and the next at "
        f"{following:.3g}. Rare items converge slowly, so the one may still be incomplete when the "
        "other rises. Flatter frequencies, as from `weight_power=0.5`, lessen that."
    )


def remedies(request: Request, solve: Callable[[Request], Plan | None]) -> tuple[Remedy, ...]:
    """Changes to the request for which `solve` finds a plan."""
    found = []
    for options in _alternatives(request):
        for changes, changed in options:
            solution = None
            with suppress(DeeplinearError):
                solution = solve(changed)
            if solution is not None and solution.generations:
                changes = changes | _lowered_start(changed, solution)
                if request.rate not in (None, solution.rate):
                    changes["rate"] = solution.rate
                if request.generations not in (None, solution.generations):
                    changes["generations"] = solution.generations
                found.append(Remedy(changes, solution.generations))
                break
    return tuple(found)


def _alternatives(request: Request) -> Iterator[_Options]:
    goal, learner = request.goal, request.learner
    if goal.split_group is not None:
        yield from _other_cuts(request, freed=True)
        return
    narrow = min(request.network.widths, default=math.inf) <= goal.keep
    if narrow and learner.initial_weights is None:
        wider = replace(request, learner=replace(learner, hidden=max(16, 2 * goal.keep)))
        yield [({"hidden": max(16, 2 * goal.keep)}, step) for step in (wider, _freed(wider))]
    if narrow:
        return
    if learner.depth == 1:
        if learner.initial_weights is None:
            # A list with a width or a scale for each layer fits only its own depth.
            hidden = learner.hidden if isinstance(learner.hidden, int) else None
            scale = next(iter(learner.scales), None)
            deeper = replace(learner, depth=2, hidden=hidden, init_scale=scale)
            yield [({"depth": 2}, _freed(replace(request, learner=deeper)))]
    elif not request.may_lower and learner.initial_weights is None:
        yield [({}, replace(request, may_lower=True)), ({}, _freed(request))]
    if request.generations:
        yield [({}, replace(request, generations=None))]
    if request.mix:
        shares = (*(round_down(request.mix / 10**power, 1) for power in range(1, 7)), 0.0)
        shares = shares[-1:] if request.simulated else shares
        yield [({"mix": mix}, replace(request, mix=mix)) for mix in shares]
    if isinstance(goal, DimensionGoal):
        yield from _other_cuts(request, freed=False, nearest=1)
    elif not goal.data.spectrum.aligned:
        looser = (round_down(factor * goal.tolerance, 2) for factor in (5, 20))
        yield [
            ({"tolerance": value}, _aiming(request, goal.keep, value))
            for value in looser
            if value < goal.weakest / 3
        ]
    if request.simulated:
        return
    if request.rate is not None:
        yield [({}, replace(request, rate=None))]
    longest = _LONG_CHAINS[-1] if learner.depth <= 2 else _LONGEST_DEEP_CHAIN
    if not request.generations and _neighbours_part(request, longest):
        yield [
            ({"generations": count}, replace(request, generations=count, may_lower=False))
            for count in _LONG_CHAINS
            if request.max_generations < count <= longest
        ]
    yield from _other_cuts(request, freed=False)


def _other_cuts(request: Request, *, freed: bool, nearest: int = 3) -> Iterator[_Options]:
    """The nearest cuts on each side; `freed` also lets the start and the generations change."""
    goal = request.goal
    counts = cuts(goal.modes)
    fewer = [count for count in counts if count < goal.keep][::-1]
    # Keeping every mode is no bottleneck, so it is offered only as the end of a tied group.
    more = [count for count in counts[: None if freed else -1] if count > goal.keep]
    for side in (fewer, more):
        options: _Options = []
        for keep in side[: 1 if freed else nearest]:
            with suppress(DeeplinearError):
                other = _aiming(request, keep, request.tolerance)
                options += [({"keep": keep}, step) for step in (other, _freed(other))[: 1 + freed]]
        yield options


def _neighbours_part(request: Request, generations: int) -> bool:
    """Whether the two modes beside the cut have a window. It is quick, and they usually decide."""
    goal, modes = request.goal, request.goal.modes
    pair = slice(goal.cut - 1, goal.cut + 1)
    low, high = theory.window(
        generations, 1, goal.tolerance, modes.singular_values[pair], modes.input_variances[pair],
        request.pi0, request.learner.depth, request.mix,
    )  # fmt: skip
    return low < high


def _aiming(request: Request, keep: int, tolerance: float | None) -> Request:
    return replace(request, goal=goal_for(request.goal.data, keep, tolerance), tolerance=tolerance)


def _freed(request: Request) -> Request:
    return replace(request, may_lower=request.learner.initial_weights is None, generations=None)


def _lowered_start(request: Request, solution: Plan) -> dict[str, Any]:
    """The start of `solution` if the search moved it, named so as to replace the user's flag."""
    learner = solution.request.learner
    if learner == request.learner:
        return {}
    if learner.scales and request.learner.pi0 is None:
        return {"init_scale": learner.scales[0]}
    changes: dict[str, Any] = {"pi0": solution.request.pi0}
    if (start := solution.request.network.start) not in (None, request.network.start):
        changes["start"] = start
    return changes | ({"init_scale": None} if request.learner.scales else {})
