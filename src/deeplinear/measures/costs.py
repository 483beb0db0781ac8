"""Whether the analyses that look at a run's outputs again and again would be quick."""

from deeplinear.core.run import Run
from deeplinear.learners.linear.simulation import SimulatedRun

# Multiplications in one look at the outputs, and in training again to take those looks.
_LARGEST_CLOSED_FORM, _LARGEST_SIMULATION, _LONGEST_TRAINING = 3e9, 2e8, 5e10


def quick_to_analyse(run: Run) -> bool:
    """Whether illusions, categories and ages of acquisition take seconds at the most.

    Args:
        run: A run on data with rows.

    Returns:
        False where `deeplinear learn` leaves those analyses out.
    """
    data = run.data.origin
    rank = len(data.spectrum)
    look = len(data.item_names) * (len(data.output_names) + len(data.input_names)) * rank
    if run.method == "theory":
        return look <= _LARGEST_CLOSED_FORM
    training = run.schedule.epochs * sum(run.settings.get("hidden") or [1]) * rank**2
    return bool(look <= _LARGEST_SIMULATION and training <= _LONGEST_TRAINING)


def quick_to_follow_dimensions(run: Run) -> bool:
    """Whether `dimension_stages` takes seconds at the most on a run that was just trained.

    A simulated linear network measures its dimensions as it trains, if it learns the whole data.
    """
    if isinstance(run, SimulatedRun) and run.data is run.data.origin:
        return True
    return run.data.origin.known_by == "rows" and quick_to_analyse(run)
