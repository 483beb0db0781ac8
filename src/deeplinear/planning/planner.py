"""`plan`: the training and generations that leave only K modes; or why none do, and the cures."""

import math
import operator
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from deeplinear.chains.loop import as_origin
from deeplinear.chains.recipe import Recipe
from deeplinear.chains.settling import units_for, why_simulate
from deeplinear.channels.pipeline import Channel, as_pipeline
from deeplinear.core.dataset import Dataset
from deeplinear.core.schedule import Schedule
from deeplinear.errors import (
    DeeplinearError,
    InputError,
    NotApplicableError,
    invalid,
    positive_number,
    share,
    whole_number,
)
from deeplinear.learners.defaults import round_down
from deeplinear.learners.linear.conditions import require_schedule, require_stable
from deeplinear.learners.linear.network import Network
from deeplinear.options.parts import Training
from deeplinear.planning.goal import AIMS, REMOVED, SHORT_CHAIN, Goal, Request, cuts, taught_items
from deeplinear.planning.result import PLAN_COLUMNS, Plan, Remedy, tabulate
from deeplinear.planning.search import operations_of_a_learner, solve_by_simulation, solve_exactly
from deeplinear.progress import progress, tracked
from deeplinear.results.parts import Detail, Table
from deeplinear.results.result import Result
from deeplinear.results.wording import counted

_USUAL_LIMIT, _MOST_GENERATIONS = 100, 100_000
# Beyond this rank, trials on misaligned data with a layer as wide as the rank take many minutes.
_LARGEST_FULL_WIDTH = 64
# With a learner of more multiplications than this, a fine search for every aim is too slow.
_SLOW_LEARNER = 2.5e8
_ADVICE = "It trains chains from dozens of seeds. Give `keep`, to plan for one cut alone."
_CUTS = 5
_LONG_CHAINS = (200, 500, 1000, 2000, 5000, 10_000, 20_000)
# Beyond depth 2 each generation of the closed form costs a root search.
_LONGEST_DEEP_CHAIN = 1000

#: Requests to try in turn until one has a plan, each with the changes that it makes.
_Options = list[tuple[dict[str, Any], Request]]


def plan(
    data: Dataset,
    learner: Network | None = None,
    *,
    keep: int | None = None,
    tolerance: float | None = None,
    generations: int | None = None,
    max_generations: int = _USUAL_LIMIT,
    rate: float | None = None,
    method: str | None = None,
    mix: float = 0.0,
    same_start: bool = False,
    batch_size: int | None = None,
    channel: Channel | Sequence[Channel] | None = None,
) -> Plan:
    """Find the fewest generations, and the training time, that keep `keep` modes and no others.

    After the last generation each kept mode is within the tolerance ρ of its first asymptote, and
    each other mode is below ρ. With the method "theory" the window is the closed form's. By
    default it is for real networks: found from many seeds' chains, narrowed by a margin, and
    confirmed on new seeds; the aim is that at least 19 of 20 seeds meet it. If the learner has no
    `pi0`, `init_scale` or `initial_weights`, the plan lowers the start where that is needed.

    On misaligned data, such as items of unequal frequency, the plan counts `dimensions` unless a
    `tolerance` is given. It keeps 99% of each if a short chain can, else 90%, else a half, and
    leaves under 1% of the next. Where trials are slow, it aims at a half at once.

    Args:
        data: Any dataset. The spectrum alone is enough for the closed form.
        learner: A `Network` of any depth.
        keep: K, counting single modes. By default, those before the widest gap in λ.
        tolerance: ρ. By default 1% of the weakest kept asymptote.
        generations: Plan for exactly this many, in place of the fewest.
        max_generations: Where the search for the fewest stops.
        rate: As in `learn`. The default is lowered if no epoch would end inside the window.
        method: "descent" by default; "theory" for the closed form.
        mix: The original data's share of each child's targets.
        same_start: Plan for `iterate(same_start=True)`.
        batch_size: Plan for training in batches of this size.
        channel: The channel that the chain will have. If it changes the modes, the plan is made
            for simulated networks, as the chain's must be. Of its steps only `Mix` and `HoldOut`
            are allowed for. The plan then counts the modes of the taught items alone.

    Returns:
        A `Plan`. If none exists it is not `feasible`, and has a `reason` and `remedies`. The usual
        causes, with their cures: K splits a tied group (cut at either end of it); λ falls too
        little at the cut (a smaller start, or more generations); the network is shallow, or
        narrower than K; the start is not below ρ; mixing brings the other modes back (a smaller
        share); the data are misaligned (flatter frequencies, or whitening).

    Examples:
        >>> import deeplinear as dl
        >>> data = dl.read_table("examples/living_things.csv")
        >>> plan = dl.plan(data, keep=3)
        >>> plan.check(dl.iterate(data, plan=plan)).met
        True
    """
    whole, learner = checked(data, learner)
    pipeline, notes = as_pipeline(channel), list[str]()
    holding_out = tuple(step for step in pipeline.steps if step.withheld(whole) is not None)
    data = taught_items(whole, pipeline)
    if holding_out:
        notes.append("The plan is made without the held-out items, and counts what the rest teach.")
    if keep is None:
        keep = widest_gaps(data)[0]
        notes.append(Detail(f"The singular values fall most after mode {keep}."))
    goal = Goal.of(data, keep, tolerance)
    training = Training(batch_size=batch_size)
    if pipeline.mix and mix not in (0, pipeline.mix):
        raise InputError("The channel mixes already. Leave out `mix`.")
    reason = why_simulate(Recipe(schedule=training, channel=pipeline), data)
    if (method or learner.method) == "auto" and data.known_by != "spectrum":
        # Advice has to work when someone trains it, which the closed form's may not.
        method = "descent"
    prepared, choices = learner.prepare(data, method, reason)
    learner = replace(learner, method=prepared.method)
    notes += choices
    large = not data.spectrum.aligned and data.spectrum.rank > _LARGEST_FULL_WIDTH
    if large and learner.hidden is None and learner.depth > 1:
        learner = replace(learner, hidden=min(units_for(goal.keep), *prepared.widths))
        notes.append(
            Detail(f"The network has {learner.hidden} hidden units, to keep trials quick.")
        )
    fixed = (learner.pi0, learner.init_scale, learner.initial_weights)
    request = Request(
        goal,
        learner,
        all(setting is None for setting in fixed),
        None if tolerance is None else goal.tolerance,
        None if generations is None else _length("generations", generations),
        _length("max_generations", max_generations),
        None if rate is None else positive_number("rate", rate),
        pipeline.mix or share("mix", mix),
        same_start,
        training.batch_size,
        holding_out=holding_out,
    )
    require_stable(data, learner.depth, request.step)
    one_epoch = Schedule(1, request.step, 1, batch_size)
    notes += require_schedule(learner.method, data, learner.depth, one_epoch)
    if goal.modes is not data.spectrum and not goal.aim:
        notes.append(
            f"The data are too misaligned for a network to hold the first {goal.keep} modes alone. "
            f"So the plan aims at the best map of rank {goal.keep}, and is judged on that map's "
            "modes. The strengths that a run lists are still those of the data's own modes."
        )
    rough = bool(goal.aim) and operations_of_a_learner(request) > _SLOW_LEARNER
    with progress("Planning", 1, _ADVICE):
        return _answer(replace(request, rough=rough), notes)


def _length(parameter: str, value: int) -> int:
    if (count := whole_number(parameter, value)) > _MOST_GENERATIONS:
        raise invalid(parameter, f"at most {_MOST_GENERATIONS:,}", value)
    return count


def checked(data: Dataset, learner: Network | None) -> tuple[Dataset, Network]:
    """The data as the start of a chain, and the network; or an error if they are something else."""
    if not isinstance(data, Dataset):
        allowed = "a Dataset, such as read_table(path) or Dataset.from_spectrum(spectrum)"
        raise invalid("data", allowed, type(data).__name__)
    learner = Network() if learner is None else learner
    if not hasattr(learner, "fit"):
        raise invalid("learner", "a Network (give the number of modes as keep=)", learner)
    if type(learner) is not Network:
        raise NotApplicableError(
            f"Plans are for plain linear networks, not {type(learner).__name__}. "
            "Set the epochs and generations yourself."
        )
    if learner.imbalance:
        raise NotApplicableError(
            "Plans need balanced layers, which learn modes in turn. Leave out `imbalance`."
        )
    return as_origin(data), learner


def widest_gaps(data: Dataset) -> list[int]:
    """The numbers of modes to keep, by the fall in λ after them; all modes if they are tied."""
    spectrum = data.spectrum
    gaps = -np.diff(spectrum.singular_values[[group.start for group in spectrum.groups]])
    counts = cuts(spectrum)
    return [counts[index] for index in np.argsort(-gaps, kind="stable")] or counts


def _answer(request: Request, notes: list[str]) -> Plan:
    found = _solve(request)
    if found is None:
        reason, remedies = _reason(request), tuple(_remedies(request))
        return Plan(request, reason=reason, remedies=remedies, notes=tuple(notes))
    if found.request.pi0 != request.pi0:
        scales = found.request.learner.scales
        start = f"`init_scale={scales[0]:g}`" if scales else f"`pi0={found.request.pi0:g}`"
        notes.append(Detail(f"The start is lowered to {start}, as this cut needs."))
    return replace(found, notes=(*notes, *found.notes))


def _solve(request: Request) -> Plan | None:
    """In dimensions, a short chain that keeps as much as any can; else any that keeps half."""
    goal = request.goal
    if goal.split_group is not None or any(width < goal.keep for width in request.network.widths):
        return None
    if not goal.aim:
        return solve_by_simulation(request) if request.simulated else solve_exactly(request)
    for aim in AIMS[-1:] if request.rough else AIMS:
        modest = aim == AIMS[-1]
        longest = request.max_generations if modest else min(request.max_generations, SHORT_CHAIN)
        aimed = replace(request, goal=replace(goal, aim=aim), max_generations=longest)
        # A lower start multiplies the search, so it is kept for when nothing else works.
        aimed = replace(aimed, may_lower=request.may_lower and modest)
        if found := solve_by_simulation(aimed):
            note = (
                f"The data are misaligned, so the plan counts the rank. It keeps at least "
                f"{aim:.0%} of each kept direction, and under {REMOVED:.0%} of the next."
            )
            if request.rough:
                note += " Trials are slow here, so no larger share was tried."
            elif aim < AIMS[0]:
                note += " In the short chains tried, the next rose before they could keep more."
            return replace(found, notes=(note, *found.notes))
    return None


def _reason(request: Request) -> str:
    """Why the search found nothing."""
    goal, count = request.goal, request.generations
    if (group := goal.split_group) is not None:
        return (
            f"Modes {goal.modes.label(group)} are tied: they are learned together, so no "
            "bottleneck keeps some of them and removes the others."
        )
    if (width := min(request.network.widths, default=goal.keep)) < goal.keep:
        return f"A hidden layer of {width} cannot hold {goal.keep} modes."
    longest = count or request.max_generations
    chains = f"With {'up to ' * (not count)}{counted(longest, 'generation')}"
    tried = f"{chains}, no training time that was simulated met the goal for every seed."
    if goal.aim:
        if request.learner.depth == 1:
            cause = "A shallow network learns frequent items first, and not dimensions in turn."
            return f"{tried} {cause}"
        if goal.keep == len(request.half_times):
            return f"{tried} The last dimension is too slow to learn."
        kept, following = request.half_times[goal.keep - 1 : goal.keep + 1]
        return (
            f"{tried} Dimension {goal.keep} is half learned at a training time of about "
            f"{kept:.3g}, and the next at {following:.3g}. Rare items converge slowly, so the one "
            "may still be incomplete when the other rises. Flatter frequencies, as from "
            "`weight_power=0.5`, lessen that."
        )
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


def _remedies(request: Request) -> Iterator[Remedy]:
    """Changes to the request that give it a plan."""
    for options in _alternatives(request):
        for changes, changed in options:
            solution = None
            with suppress(DeeplinearError):
                solution = _solve(changed)
            if solution is not None and solution.generations:
                changes = changes | _lowered_start(changed, solution)
                for name in ("rate", "generations"):
                    if getattr(request, name) not in (None, getattr(solution, name)):
                        changes[name] = getattr(solution, name)
                yield Remedy(changes, solution.generations)
                break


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
    if goal.aim:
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
    # The window of the two modes beside the cut is quick to find, and they usually decide.
    pair = slice(goal.cut - 1, goal.cut + 1)
    if not request.generations and operator.lt(*request.window(longest, among=pair)):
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


def _aiming(request: Request, keep: int, tolerance: float | None) -> Request:
    return replace(request, goal=Goal.of(request.goal.data, keep, tolerance), tolerance=tolerance)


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


def best_cuts(
    data: Dataset, learner: Network | None = None, *, count: int = _CUTS, **options: Any
) -> pd.DataFrame:
    """Plans for the `count` widest gaps in λ, widest first, but with the infeasible ones last.

    A cut's two sides draw apart as exp(2·gap·u) at depth 2, so a wide gap means short training.

    Args:
        data: Any dataset.
        learner: A `Network`.
        count: How many cuts to plan for.
        **options: Further arguments of `plan`.

    Returns:
        A row for each plan, as in `Plan.table`.
    """
    return tabulate(plans_by_cut(data, learner, count, **options))


def compare_depths(
    data: Dataset, learner: Network | None = None, *, depths: Iterable[int], **options: Any
) -> pd.DataFrame:
    """The same goal planned at each of `depths`, with a row for each, as in `Plan.table`.

    Give the learner a `pi0` to compare like with like, since the default
    differs by depth.

    Args:
        data: Any dataset.
        learner: A `Network`.
        depths: The depths to compare.
        **options: Further arguments of `plan`.

    Returns:
        A row for each depth, as in `Plan.table`.
    """
    return tabulate(plans_by_depth(data, learner, depths, **options))


def plans_by_cut(
    data: Dataset, learner: Network | None, count: int = _CUTS, **options: Any
) -> list[Plan]:
    """The plans behind `best_cuts`."""
    data, learner = checked(data, learner)
    keeps = widest_gaps(taught_items(data, options.get("channel")))[: whole_number("count", count)]
    plans = [
        plan(data, learner, keep=keep, **options) for keep in tracked("Planning", keeps, _ADVICE)
    ]
    return sorted(plans, key=lambda made: not made.feasible)


def plans_by_depth(
    data: Dataset, learner: Network | None, depths: Iterable[int], **options: Any
) -> list[Plan]:
    """The plans behind `compare_depths`."""
    data, learner = checked(data, learner)
    if learner.initial_weights is not None:
        raise InputError("initial_weights fix the depth. Leave them out to compare depths.")
    if not isinstance(depths, Iterable) or not (listed := list(depths)):
        raise invalid("depths", "a list of depths, such as [1, 2, 3]", depths)
    networks = [replace(learner, depth=depth) for depth in listed]
    plans = [plan(data, network, **options) for network in tracked("Planning", networks, _ADVICE)]
    if learner.pi0 is None and len({made.learner.pi0 for made in plans}) > 1:
        caution = (
            "The starting strength differs by depth, and it bears on the plans as much as depth "
            "does. Give `pi0` to compare like with like."
        )
        plans[0] = replace(plans[0], notes=(*plans[0].notes, caution))
    return plans


def compared(plans: list[Plan], kind: str) -> Result:
    """Plans for several "cuts" or "depths" as one result, which leads with the first that works."""
    best = next((made for made in plans if made.feasible), plans[0])
    title = "The best cuts" if kind == "cuts" else "Each depth"
    failed = [
        f"At depth {made.learner.depth}: " * (kind == "depths") + str(made)
        for made in plans
        if not made.feasible and made is not best
    ]
    return Result(
        best.title,
        best.answer,
        name=best.name,
        tables={"plan": Table(title, tabulate(plans), PLAN_COLUMNS, leads=True, in_json=False)},
        figures=best.figures,
        values={**best.values, kind: [made.summary() for made in plans]},
        notes=[*(note for made in plans for note in made.notes), *map(Detail, failed)],
    )
