"""Ways to the same answer sooner, where the user left the width, rate or method open."""

from dataclasses import replace

import numpy as np

from deeplinear import theory
from deeplinear.core.dataset import Dataset
from deeplinear.core.dimensions import learning_curves
from deeplinear.core.schedule import Schedule
from deeplinear.learners.defaults import round_down
from deeplinear.learners.linear.cost import Cost
from deeplinear.learners.linear.network import Network
from deeplinear.learners.linear.stability import rate_limit
from deeplinear.learners.protocol import Learner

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
