"""About how long a rule trains on one core of a laptop, from the sizes alone."""

from deeplinear.core.dataset import Dataset
from deeplinear.core.schedule import Schedule
from deeplinear.learners.linear.cost import reduced_inputs, stiff_evaluations
from deeplinear.learners.linear.stability import rate_limit

# Measured: multiplications a second, and seconds around a step, a batch and a flow's evaluation.
_SPEED, _PER_STEP, _PER_BATCH, _PER_EVALUATION = 1.5e10, 3e-7, 3e-6, 4e-5


def step_multiplications(inputs: int, hidden: int, outputs: int, gamma: float) -> int:
    """About how many multiplications a full-batch epoch takes."""
    further = outputs**2 * (inputs + hidden) if gamma else 2 * inputs * hidden**2
    return 3 * inputs * hidden * outputs + further


def rule_seconds(
    data: Dataset, hidden: int, gamma: float, schedule: Schedule, method: str
) -> float:
    """The time of one learner by `method`, which is "descent" or "flow"."""
    items, outputs = len(data.item_names), len(data.output_names)
    if (batch_size := schedule.batch_size) is not None:
        weights = hidden * (len(data.input_names) + outputs)
        # Each batch passes over the weights several times, whatever its size.
        batch = _PER_BATCH + 4 * (min(batch_size, items) + 4) * weights / _SPEED
        return schedule.epochs * max(items / batch_size, 1) * batch
    outputs = min(outputs, items + hidden)
    inputs = reduced_inputs(data, hidden + outputs)
    arithmetic = step_multiplications(inputs, hidden, outputs, gamma) / _SPEED
    if method == "flow":
        curvature = abs(gamma) * data.target_power + 2 / rate_limit(data, 2)
        return stiff_evaluations(curvature * schedule.time) * (_PER_EVALUATION + 2 * arithmetic)
    return schedule.epochs * (_PER_STEP + arithmetic)
