"""Work out what a recipe leaves open: the learner's settings, the schedule and the method."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, cast

import numpy as np

from deeplinear import theory
from deeplinear.chains.recipe_format import is_built_in
from deeplinear.core.dataset import Dataset
from deeplinear.core.dimensions import learning_curves
from deeplinear.core.run import Run
from deeplinear.core.schedule import Schedule
from deeplinear.learners import defaults
from deeplinear.learners.linear.conditions import BATCHES, CHANNEL, rate_limit
from deeplinear.learners.linear.cost import QUICK, Cost
from deeplinear.learners.linear.network import Network
from deeplinear.learners.protocol import Learner, prepare, with_hooks
from deeplinear.learners.rules import RuleNetwork
from deeplinear.lexicon.lexicons import has_words
from deeplinear.options.parts import Training
from deeplinear.results.parts import Detail

if TYPE_CHECKING:
    from deeplinear.chains.recipe import Recipe

_Notes = tuple[str, ...]
# Descent at the usual rate stays unless another way is so much faster.
_LEAST_GAIN = 1.25
_FLOW = Detail(
    "Method: flow, which the steps of descent would follow closely, but more slowly. "
    "Use `method='descent'` to take them."
)


def settle(
    recipe: "Recipe", data: Dataset, seen: Dataset, method: str | None
) -> tuple[Learner, Schedule, _Notes]:
    """The prepared learner, its schedule, and notes on the choices.

    The defaults follow from `seen`, which is `data` without any items that are held out. Each is
    the same whether or not the others are typed, so that typing a printed setting changes nothing.
    """
    given, asked, reason = recipe.learner, recipe.schedule, why_simulate(recipe, data)
    learner, notes = prepare(given, seen, method, reason)
    network = given.network if isinstance(given, RuleNetwork) else given
    narrows = _may_narrow(recipe, learner, data)
    if narrows and isinstance(given, Network) and given.scales and given.hidden is None:
        # A scale that is given belongs to the full width, unless it is the narrow layer's own.
        unscaled = replace(recipe, learner=replace(given, init_scale=None))
        settled = settle(unscaled, data, seen, method)
        narrow = cast(Network, settled[0])
        if narrow.widths != cast(Network, learner).widths and np.allclose(
            given.scales, narrow.scales or 0, 1e-5, 0
        ):
            return settled
    flows = False
    if isinstance(network, Network) and isinstance(asked, Training) and not asked.batch_size:
        usual = None
        if narrows and not network.imbalance and network.initial_weights is None:
            usual, flows = _usual_steps(recipe, data, seen, Network(network.depth))
        elif isinstance(given, RuleNetwork) and network.initial_weights is None:
            usual, flows = _usual_steps(recipe, data, seen, replace(given, network=Network()))
        may_flow = (method or network.method) == "auto" and asked.rate in (None, usual)
        if usual and narrows and not asked.rate:
            recipe = replace(recipe, schedule=replace(asked, rate=usual))
        if usual and may_flow and narrows and not flows and (asked.epochs or asked.time):
            # Long training can grow a map that the usual steps would overshoot.
            time = asked.time or usual * cast(int, asked.epochs)
            bearable = defaults.stable_until(seen, network.depth, time)
            flows = usual > 0.75 * max(bearable, rate_limit(seen, network.depth))
        if flows := flows and may_flow:
            learner, notes = prepare(given, seen, "flow", reason)
    schedule, said = _schedule(recipe, seen, learner)
    # A channel that changes the outputs can add dimensions that no estimate foresees. Speaking adds
    # few, so words get half the usual width, and `outgrown` checks that afterwards.
    if narrows and (recipe.channel.keeps_modes or has_words(data)):
        full = cast(Network, learner)
        least = 0 if recipe.channel.keeps_modes else min(full.widths, default=0) // 2
        learner, on_width = narrowed(cast(Network, given), full, data, schedule, least)
        said += on_width
    return learner, schedule, notes + said + (_FLOW,) * flows


def _usual_steps(
    recipe: "Recipe", data: Dataset, seen: Dataset, plain: Network | RuleNetwork
) -> tuple[float, bool]:
    """The rate of the job with nothing set, and whether the flow then saves a wait."""
    asked = cast(Training, recipe.schedule)
    recipe = replace(recipe, learner=plain, schedule=Training(records=1))
    stepped, flowing = (plain.prepare(seen, method)[0] for method in ("descent", "flow"))
    schedule = _schedule(recipe, seen, flowing)[0]
    if isinstance(plain, Network):
        stepped, flowing = (
            narrowed(plain, cast(Network, one), data, schedule)[0] for one in (stepped, flowing)
        )
    steps, flow = (one.operations(data, schedule) for one in (stepped, flowing))
    if steps > max(QUICK, _LEAST_GAIN * flow):
        # A much shorter training is quick enough by steps.
        return schedule.rate, 2 * (asked.epochs_at(schedule.rate) or math.inf) >= schedule.epochs
    # A channel may make the targets larger, or items more frequent, which larger steps cannot bear.
    if isinstance(stepped, Network) and not recipe.channel.steps:
        cost, modes, depth = Cost(data, stepped.widths, schedule), data.spectrum, stepped.depth
        # λ1 sets the pace at depth 2, and this takes its place at any other.
        fastest = float(modes.singular_values[0] * modes.asymptotes[0] ** (1 - 2 / depth))
        rate = defaults.printable(min(0.2 / (depth * fastest), rate_limit(data, depth) / 2))
        slow = cost.operations("descent", 10 if recipe.generations else 1) >= QUICK
        if slow and rate > _LEAST_GAIN * schedule.rate:
            return rate, False
    return schedule.rate, False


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
        return CHANNEL
    if data.contents.inputs is not data.origin.contents.inputs:
        return "only some of the items are taught"
    return BATCHES if recipe.schedule.batch_size else None


def _schedule(recipe: "Recipe", seen: Dataset, learner: Learner) -> tuple[Schedule, _Notes]:
    if isinstance(recipe.schedule, Schedule):
        return recipe.schedule, ()
    chained = recipe.generations is not None
    return defaults.make_schedule(seen, with_hooks(learner), recipe.schedule, bottleneck=chained)


def _may_narrow(recipe: "Recipe", learner: Learner, data: Dataset) -> bool:
    """Whether no closed form needs the full rank, and the data set every generation's pace."""
    channel = recipe.channel
    if type(learner) is not Network or learner.method not in ("descent", "flow"):
        return False
    some_items = data is not data.origin or any(step.applies_at_start for step in channel.steps)
    changed = not channel.keeps_modes or not data.spectrum.aligned
    return changed and not some_items and channel.source is None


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


def units_needed(data: Dataset, pi0: float, time: float) -> tuple[int, int]:
    """The width in which two layers learn `data` for so long, and the dimensions that are due."""
    curves = learning_curves(data)
    halves = theory.half_time(curves.singular_values, curves.input_variances, pi0, 2)
    due = int(np.count_nonzero(halves <= _LATER * time))
    # The units to spare leave room for those too, so they are counted from the earlier ones.
    in_time = int(np.count_nonzero(halves <= _IN_TIME * time))
    return min(units_for(due), max(due, in_time + _MOST_SPARE)), due


def narrowed(
    given: Network, prepared: Network, data: Dataset, schedule: Schedule, least: int = 0
) -> tuple[Network, _Notes]:
    """`prepared` with room to spare for the dimensions that it can begin to learn in time.

    It is left as it is if that would not halve its width, or if the width or anything that depends
    on it was `given`. The closed forms need the rank as the `least` width.
    Beyond depth 2 the width changes how soon a dimension is learned, so nothing is narrowed there.
    """
    sized = given.hidden is not None or given.imbalance is not None or given.scales
    if sized or prepared.depth != 2 or prepared.widths[0] < 2 * _FEWEST_UNITS:
        return prepared, ()
    pi0 = given.pi0 or defaults.default_pi0(data.spectrum, 2)
    width, due = units_needed(data, pi0, schedule.time)
    width = max(width, least)
    if 2 * width > prepared.widths[0]:
        return prepared, ()
    narrow = replace(prepared, hidden=width, pi0=pi0, init_scale=None).prepare(data)[0]
    note = Detail(
        f"The network has {width} hidden units, since at most about {max(due, 1)} of the data's "
        "dimensions can be learned in this time."
    )
    return narrow, (note,)


def outgrown(recipe: "Recipe", prepared: Learner, runs: Sequence[Run]) -> "Recipe | None":
    """The recipe at full width, if the default narrow layer was too narrow for a lesson."""
    given, origin, time = recipe.learner, runs[0].data.origin, runs[0].schedule.time
    if recipe.channel.keeps_modes or not _may_narrow(recipe, prepared, origin):
        return None
    assert isinstance(given, Network) and isinstance(prepared, Network) and prepared.pi0
    full = defaults.default_width(origin.spectrum)
    if given.hidden is not None or given.imbalance is not None or prepared.widths != (full // 2,):
        return None
    needs = (units_needed(run.data, prepared.pi0, time)[0] for run in runs if run.data.has_modes)
    return replace(recipe, learner=replace(given, hidden=full)) if max(needs) > full // 2 else None
