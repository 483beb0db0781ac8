"""Work out what a recipe leaves open: the learner's settings, the schedule and the method."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from deeplinear import theory
from deeplinear.chains.recipe_format import is_built_in
from deeplinear.core.dataset import Dataset
from deeplinear.core.dimensions import learning_curves
from deeplinear.core.schedule import Schedule
from deeplinear.learners.defaults import make_schedule, round_down
from deeplinear.learners.linear import conditions
from deeplinear.learners.linear.conditions import rate_limit
from deeplinear.learners.linear.cost import Cost
from deeplinear.learners.linear.network import Network
from deeplinear.learners.protocol import Learner, prepare, with_hooks
from deeplinear.learners.rules import RuleNetwork

if TYPE_CHECKING:
    from deeplinear.chains.recipe import Recipe

_Notes = tuple[str, ...]


def settle(
    recipe: "Recipe", data: Dataset, seen: Dataset, method: str | None
) -> tuple[Learner, Schedule, _Notes]:
    """The prepared learner, its schedule, and notes on the choices.

    The defaults follow from `seen`, which is `data` without any items that are held out.
    """
    learner, notes = prepare(recipe.learner, seen, method, why_simulate(recipe, data))
    schedule, on_schedule = _schedule(recipe, seen, learner)
    on_width: _Notes = ()
    if narrowing := _may_narrow(recipe, learner, data):
        given, faithful = cast(Network, recipe.learner), recipe.channel.keeps_modes
        learner, on_width = narrowed(
            given, cast(Network, learner), data, schedule.time, faithful=faithful
        )
    if not (narrowing or type(learner) is RuleNetwork) or not _all_left_open(recipe, method):
        return learner, schedule, notes + on_schedule + on_width

    flowing = learner.prepare(seen, "flow")[0]
    # A flow may go further than steps would by default.
    further, said = _schedule(recipe, seen, flowing)
    if flow_is_quicker(learner, flowing, data, further):
        learner, schedule = flowing, further
        notes = tuple(note.replace("Method: descent", "Method: flow") for note in notes)
        on_schedule = (
            *said,
            f"The {schedule.epochs:,} steps of descent would follow nearly the same course as "
            "the flow, more slowly. Use `method='descent'` to take them.",
        )
    elif (
        isinstance(learner, Network)
        and not recipe.channel.steps
        and (rate := quicker_rate(learner, data, schedule, recipe.generations or 1))
    ):
        quicker, said = _schedule(recipe, seen, learner, rate=rate)
        # A given rate lifts the limit on the default epochs.
        if quicker.epochs < schedule.epochs:
            why = f"A rate of {rate:g}, in place of the usual {schedule.rate:g}, shortens the wait."
            schedule, on_schedule = quicker, (*said, why)
    return learner, schedule, notes + on_schedule + on_width


def as_recorded(prepared: Learner, given: Learner) -> Learner:
    """The learner that a result's recipe holds."""
    if not is_built_in(prepared):
        # Preparing a user's learner a second time might change it.
        return given
    if isinstance(prepared, Network) and isinstance(given, Network) and prepared.init_scale:
        # One of these follows from the other and the width, so it would clash with a new width.
        if given.init_scale is None:
            return replace(prepared, init_scale=None)
        return replace(prepared, pi0=given.pi0)
    return prepared


def why_simulate(recipe: "Recipe", data: Dataset) -> str | None:
    """The reason why no closed form applies to the recipe, if there is one."""
    if not recipe.channel.keeps_modes:
        return conditions.CHANNEL
    if data.contents.inputs is not data.origin.contents.inputs:
        return "only some of the items are taught"
    return conditions.BATCHES if recipe.schedule.batch_size else None


def _schedule(
    recipe: "Recipe", seen: Dataset, learner: Learner, **chosen: Any
) -> tuple[Schedule, _Notes]:
    if isinstance(recipe.schedule, Schedule):
        return recipe.schedule, ()
    settings: dict[str, Any] = vars(recipe.schedule) | chosen
    chained = recipe.generations is not None
    return make_schedule(seen, with_hooks(learner), bottleneck=chained, **settings)


def _may_narrow(recipe: "Recipe", learner: Learner, data: Dataset) -> bool:
    """Whether no closed form needs the full rank, and the data set every generation's pace."""
    channel = recipe.channel
    if type(learner) is not Network or learner.method not in ("descent", "flow"):
        return False
    some_items = data is not data.origin or any(step.applies_at_start for step in channel.steps)
    changed = not channel.keeps_modes or not data.spectrum.aligned
    return changed and not some_items and channel.source is None


def _all_left_open(recipe: "Recipe", method: str | None) -> bool:
    """Whether nothing was said of the method, the starting weights or the steps."""
    given, schedule = recipe.learner, recipe.schedule
    network = given.network if isinstance(given, RuleNetwork) else cast(Network, given)
    steps = schedule.epochs, schedule.rate, schedule.batch_size
    return (method or network.method) == "auto" and not (network.is_specified or any(steps))


# The learning times are estimates, so dimensions that are due somewhat later get room too.
_LATER = 1.5
# Those that really come in time are due by about this share of it.
_IN_TIME = 1.15
# The spread of the starting strengths grows as the layer narrows, and is modest from 32 units.
_UNITS_EACH, _FEWEST_UNITS = 4, 32
# A dimension starts from the units that earlier ones leave free, so this many to spare will do.
_MOST_SPARE = 40


def units_for(dimensions: int) -> int:
    """A width in which so many dimensions are learned as they are in a far wider layer."""
    return max(_FEWEST_UNITS, min(_UNITS_EACH * dimensions, dimensions + _MOST_SPARE))


def narrowed(
    given: Network, prepared: Network, data: Dataset, time: float, *, faithful: bool
) -> tuple[Network, tuple[str, ...]]:
    """`prepared` with room to spare for the dimensions that it can begin to learn by `time`.

    It is left as it is if that would not halve its width, or if the width or anything that depends
    on it was `given`. Use it only where no closed form holds, since those need the full rank.
    A channel that is not `faithful` to the outputs can add dimensions that no estimate foresees.
    """
    sized = (given.hidden, given.init_scale, given.imbalance)
    if sized != (None, None, None) or min(prepared.widths, default=0) < 2 * _FEWEST_UNITS:
        return prepared, ()
    curves = learning_curves(data)
    assert prepared.pi0 is not None
    halves = theory.half_time(
        curves.singular_values, curves.input_variances, prepared.pi0, prepared.depth
    )
    due = int(np.count_nonzero(halves <= _LATER * time))
    # The units to spare leave room for those too, so they are counted from the earlier ones.
    in_time = int(np.count_nonzero(halves <= _IN_TIME * time))
    width = min(units_for(due), max(due, in_time + _MOST_SPARE))
    if 2 * width > min(prepared.widths):
        return prepared, ()
    note = (
        f"The network has {width} hidden units, since the bottleneck lets at most about "
        f"{max(due, 1)} of the data's dimensions through. "
    )
    if faithful:
        note += "More would give the same answer, more slowly."
    else:
        note += "The channel may add others. If many survive, raise `hidden`."
    return replace(prepared, hidden=width, init_scale=None).prepare(data)[0], (note,)


# Descent at the usual rate stays unless it is this slow, and the other way so much faster.
_SLOW_SECONDS, _LEAST_GAIN = 2.0, 1.25


def quicker_rate(
    prepared: Network, data: Dataset, schedule: Schedule, generations: int
) -> float | None:
    """Half the largest stable rate, within ηλ1 ≤ 0.1; None where that would save no wait.

    It leaves no room for a channel that makes the targets larger, or items more frequent.
    """
    cost = Cost(data, prepared.widths, schedule)
    if cost.chain_seconds("descent", generations, plain=True) < _SLOW_SECONDS:
        return None
    rate = min(0.1 / data.spectrum.singular_values[0], rate_limit(data, prepared.depth) / 2)
    return round_down(rate, 2) if rate > _LEAST_GAIN * schedule.rate else None


def flow_is_quicker(stepped: Learner, flowing: Learner, data: Dataset, schedule: Schedule) -> bool:
    """Whether the flow, which steps of a default rate follow closely, would save a wait."""
    steps, flow = (learner.expected_seconds(data, schedule) or 0 for learner in (stepped, flowing))
    return steps > max(_SLOW_SECONDS, _LEAST_GAIN * flow)
