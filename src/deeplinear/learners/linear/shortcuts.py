"""Ways to the same answer sooner, for a slow simulation of which the user left everything open."""

from deeplinear.core.dataset import Dataset
from deeplinear.core.schedule import Schedule
from deeplinear.learners.defaults import round_down
from deeplinear.learners.linear.cost import Cost
from deeplinear.learners.linear.network import Network
from deeplinear.learners.linear.stability import rate_limit
from deeplinear.learners.protocol import Learner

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
